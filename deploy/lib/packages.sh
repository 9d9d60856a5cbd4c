# shellcheck shell=sh disable=SC2154
# Makes an environment and installs the pinned packages. The caller sets $root to the project's directory and $python to
# an interpreter, and has sourced environment.sh.

pins_path=$root/deploy/pins.txt

is_supported_python() { timeout 60 "$1" -c 'import sys; sys.exit(sys.version_info < (3, 10))' 2>/dev/null; }

require_supported_python() {
    is_supported_python "$python" || fail "needs Python 3.10 or newer, which $python is not; install one, or name it in PYTHON"
}

# Prints what pip must be asked for so that the system's own packages stay in use; nothing if none is to be kept.
requirements_beside_system() {
    ORT_DISABLE_TELEMETRY=1 timeout 600 "$python" -I "$root/deploy/lib/system_packages.py" "$@"
}

# make_environment DIRECTORY [REQUIREMENTS_BESIDE_SYSTEM]
make_environment() {
    "$python" -c 'import ensurepip' 2>/dev/null || apt_install python3-venv ||
        fail "couldn't install python3-venv; install it and try again"
    "$python" -m venv ${2:+--system-site-packages} "$1" || fail "couldn't make an environment in $1"
}

# run_pip_install ENVIRONMENT PIP_ARGUMENT...
run_pip_install() {
    pip_environment=$1
    shift
    timeout --foreground 2h "$pip_environment/bin/python" -m pip install --no-input --prefer-binary "$@" \
        >"$pip_environment/pip.log" 2>&1 && return
    tail -n 15 "$pip_environment/pip.log" >&2
    fail "couldn't install the Python packages; pip's last lines are above"
}

# install_packages ENVIRONMENT REQUIREMENTS_BESIDE_SYSTEM PIP_ARGUMENT...
# Installs the project, which a PIP_ARGUMENT names, with its dependencies at their pinned versions.
install_packages() {
    target_environment=$1
    echo "$2" >"$target_environment/beside-system.txt"
    # The system's NumPy overrides the pinned one.
    case $2 in
    numpy==*) grep -v '^numpy==' "$pins_path" ;;
    *) cat "$pins_path" ;;
    esac >"$target_environment/pins.txt"
    shift 2
    say "installing Python packages into $target_environment"
    # JetPack 6's pip 22.0 builds with the system's setuptools 59, which ignores [project] and makes an empty package.
    run_pip_install "$target_environment" --constraint "$pins_path" pip
    run_pip_install "$target_environment" --constraint "$target_environment/pins.txt" --build-constraint "$pins_path" \
        --requirement "$target_environment/beside-system.txt" "$@"
    [ -x "$target_environment/bin/handsay" ] || fail "pip succeeded, but made no $target_environment/bin/handsay"
}

# Fails, with one line of advice, if the environment $1 lacks onnxruntime because that has no build for its Python.
check_camera_runtime() {
    "$1/bin/python" -c 'import importlib.util, sys; sys.exit(not importlib.util.find_spec("onnxruntime"))' && return
    say "gloves work, but the camera needs Python $(cat "$root/.python-version"), since onnxruntime has no build for" \
        "$("$1/bin/python" --version); install that, or name it in PYTHON, and run this again"
    return 1
}
