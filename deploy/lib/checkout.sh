# shellcheck shell=sh disable=SC2154
# Keeps $venv, the environment of a checkout, up to date. The caller sets $root and $venv, and has sourced
# interpreter.sh.

# Marks a directory as made by this script. It is empty until an install succeeds, and then holds what the environment
# was made from.
marker_path=$venv/handsay-environment
backup_path=$venv/previous-environment

# Only such a directory may be cleared.
is_own_environment() {
    [ -f "$marker_path" ] || [ -d "$backup_path" ] || [ -z "$(ls -A "$venv")" ] ||
        { [ "$venv" = "$root/.venv" ] && [ ! -L "$venv" ] && [ -f "$venv/pyvenv.cfg" ]; }
}

# Sets $python. An environment that the user made keeps its interpreter.
set_python() {
    if is_own_environment; then
        current_python=""
        [ ! -s "$marker_path" ] || current_python=$(print_interpreter_path "$venv/bin/python" any) || true
        python=$(choose_python "$current_python")
        return
    fi
    if [ ! -f "$venv/pyvenv.cfg" ] || ! python=$(print_interpreter_path "$venv/bin/python" any); then
        fail "$venv is not empty, and is not an environment of Python 3.10 or newer; name another directory in HANDSAY_VENV"
    fi
    [ -z "${PYTHON:-}" ] || [ "$(choose_python)" = "$python" ] ||
        fail "$venv uses $python, not $PYTHON, and this script didn't make it; name another directory in HANDSAY_VENV"
}

# Moves the entries of the directory $1 into the directory $2, but for the backup itself.
move_entries() {
    find "$1/" -mindepth 1 -maxdepth 1 ! -name "$(basename "$backup_path")" -exec mv -t "$2" {} +
}

clear_environment() {
    find "$venv/" -mindepth 1 -maxdepth 1 ! -name "$(basename "$backup_path")" -exec rm -rf {} +
}

restore_environment() {
    clear_environment
    move_entries "$backup_path" "$venv"
    rmdir "$backup_path"
    say "$venv is as it was before"
}

# recreate_environment REQUIREMENTS_BESIDE_SYSTEM
# An environment that has the command is kept until the install succeeds, which it may not without a network.
recreate_environment() {
    [ -z "$(ls -A "$venv")" ] || say "making $venv again, since it is incomplete or was made for another Python or system"
    if [ -x "$venv/bin/handsay" ] && [ ! -d "$backup_path" ]; then
        mkdir "$backup_path"
        move_entries "$venv" "$backup_path"
    fi
    [ ! -d "$backup_path" ] || trap restore_environment EXIT
    clear_environment
    : >"$marker_path"
    make_environment "$venv" "$1"
}

# install_project [EXTRA]
install_project() {
    beside_system=$(requirements_beside_system --camera --only-on-boards)
    if is_own_environment; then
        # Of the requirements, the NumPy version and what pip need not supply show which system packages are in use.
        origin="$venv $python $("$python" --version | cut -d . -f 1,2) $beside_system"
        if [ "$(cat "$marker_path" 2>/dev/null)" != "$origin" ] || ! is_supported_python "$venv/bin/python"; then
            recreate_environment "$beside_system"
        fi
    elif ! grep -q 'system-site-packages = true' "$venv/pyvenv.cfg"; then
        [ -z "$beside_system" ] || say "$venv can't see the system's camera packages; make it with --system-site-packages"
        beside_system=""
    fi
    "$venv/bin/python" -m pip --version >/dev/null 2>&1 || "$venv/bin/python" -m ensurepip >/dev/null ||
        fail "couldn't install pip in $venv"
    if [ -n "$beside_system" ]; then extras=${1:-}; else extras=camera${1:+,$1}; fi
    install_packages "$venv" "$beside_system" --editable "$root${extras:+[$extras]}"
    "$venv/bin/python" -m compileall -q "$root/edge" "$root/firmware_bridge" >/dev/null || true
    [ ! -f "$marker_path" ] || echo "$origin" >"$marker_path"
    trap - EXIT
    rm -rf "$backup_path"
    check_camera_runtime "$venv" || true
}

# prepare_environment [EXTRA]
# Installs the project with the camera's packages and EXTRA, unless that was done since any input last changed.
prepare_environment() {
    require_64_bits
    mkdir -p "$venv" 2>/dev/null || fail "can't make the directory $venv; name another in HANDSAY_VENV"
    # Without the lock, a second command would take an install in progress for a failed one, and clear it.
    exec 9<"$venv"
    flock --nonblock 9 || { say "waiting for another command to finish with $venv" && flock --wait 7200 9; } ||
        fail "another command has held $venv for two hours; stop it"
    set_python
    stamp_path=$venv/installed${1:+-$1}
    system_fingerprint=$("$python" -I "$root/deploy/lib/system_packages.py" --fingerprint)
    stamp="$venv $root $python $(cat "$root/pyproject.toml" "$pins_path" | cksum) $system_fingerprint"
    if [ "$(cat "$stamp_path" 2>/dev/null)" != "$stamp" ] || [ ! -x "$venv/bin/handsay" ] || [ ! -x "$venv/bin/python" ]; then
        install_project "$@"
        echo "$stamp" >"$stamp_path"
    fi
    exec 9<&-
}
