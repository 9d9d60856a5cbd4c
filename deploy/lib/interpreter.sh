# shellcheck shell=sh disable=SC2154
# Finds a Python interpreter. The caller sets $root to the project's directory, and has sourced environment.sh,
# packages.sh and board.sh.

# The newest Python that every dependency has a build for.
preferred_version=$(cat "$root/.python-version")
system_python=/usr/bin/python3

# print_interpreter_path COMMAND VERSION
# Prints the real path of COMMAND's interpreter if it runs and is Python VERSION, or with "any", Python 3.10 or newer.
# It runs in /, because a pyenv shim fails where .python-version names a version that pyenv lacks.
print_interpreter_path() {
    (cd / && timeout 60 "$1" -I -c '
import os, sys
if sys.version_info < (3, 10) or sys.argv[1] not in ("any", "%d.%d" % sys.version_info[:2]):
    sys.exit(1)
print(os.path.realpath(sys._base_executable))' "$2" 2>/dev/null </dev/null)
}

# select_interpreter VERSION
# Reads commands, one a line, and prints the path of the first that is Python VERSION.
select_interpreter() {
    while IFS= read -r candidate; do
        if [ -x "$candidate" ] && print_interpreter_path "$candidate" "$1"; then return; fi
    done
    return 1
}

# Prints the path that the command $1 would have in each directory of PATH, since a shim can exist and still fail.
list_path_candidates() { echo "$PATH" | tr : '\n' | sed "s|\$|/$1|"; }

# Prints the path of an installed Python $1, from PATH, pyenv or uv.
find_installed_python() {
    {
        list_path_candidates "python$1"
        list_path_candidates python3
        printf '%s\n' "${PYENV_ROOT:-${HOME:-}/.pyenv}/versions/$1"*/bin/python3 \
            "${UV_PYTHON_INSTALL_DIR:-${XDG_DATA_HOME:-${HOME:-}/.local/share}/uv/python}/cpython-$1"*/bin/python3
    } | select_interpreter "$1"
}

find_default_python() { list_path_candidates python3 | select_interpreter any; }

# Has uv download the preferred Python, and prints its path. Without uv on the PATH, a temporary copy comes from pip.
download_preferred_python() (
    say "getting Python $preferred_version through uv, for the camera"
    uv=$(command -v uv) || {
        # shellcheck disable=SC2034  # make_environment reads $python
        python=$(find_default_python) && uv_environment=$(mktemp -d) || exit
        trap 'rm -rf "$uv_environment"' EXIT
        uv=$uv_environment/bin/uv
        (make_environment "$uv_environment" && run_pip_install "$uv_environment" --constraint "$pins_path" uv) \
            >/dev/null 2>&1 || exit
    }
    cd / && UV_PYTHON_INSTALL_BIN=0 timeout --foreground 15m "$uv" python install "$preferred_version" >/dev/null 2>&1
    timeout 60 "$uv" python find "$preferred_version" 2>/dev/null | select_interpreter "$preferred_version"
)

# choose_python [CURRENT_INTERPRETER]
# Prints the path of the interpreter for a checkout's environment. CURRENT_INTERPRETER is that of a working environment.
# With one, nothing is downloaded, so that a machine without a network doesn't wait at every start.
choose_python() {
    if [ -n "${PYTHON:-}" ]; then
        requested_python=$(command -v "$PYTHON") || fail "PYTHON names $PYTHON, which is not a command"
        print_interpreter_path "$(realpath -s -- "$requested_python")" any ||
            fail "PYTHON names $PYTHON, which doesn't run or is older than Python 3.10"
        return
    fi
    # picamera2, and JetPack's OpenCV and onnxruntime, are built for the system's Python.
    if is_board && print_interpreter_path "$system_python" any; then return; fi
    echo "${1:-}" | select_interpreter "$preferred_version" && return
    find_installed_python "$preferred_version" && return
    if [ -z "${1:-}" ] && download_preferred_python; then return; fi
    echo "${1:-}" | select_interpreter any && return
    find_default_python || fail "needs Python 3.10 or newer; install it, or name it in PYTHON"
}
