# shellcheck shell=sh
# Messages and system packages, for all the scripts in deploy/.

say() { echo "handsay: $*" >&2; }
fail() { say "$@"; exit 1; }

# Asks the C library, since uname says aarch64 on a Pi whose kernel alone is 64-bit.
require_64_bits() {
    [ "$(getconf LONG_BIT)" = 64 ] ||
        fail "this system is 32-bit, and Numba needs a 64-bit one; on a Pi, write the card with 64-bit Raspberry Pi OS"
}

# Succeeds only if it could install these Debian packages. sudo may ask for a password when there is a terminal.
apt_install() {
    command -v apt-get >/dev/null || return 1
    as_root="env"
    if [ "$(id -u)" != 0 ]; then
        command -v sudo >/dev/null || return 1
        if [ -t 0 ]; then as_root=sudo; else as_root="sudo -n"; fi
    fi
    say "installing $*"
    $as_root apt-get update -qq >/dev/null 2>&1 || true
    apt_output=$($as_root env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -qq --no-install-recommends -o DPkg::Lock::Timeout=120 "$@" 2>&1) && return
    echo "$apt_output" | tail -n 3 >&2
    return 1
}

apt_install_missing() {
    for package; do
        shift
        [ "$(dpkg-query -Wf '${db:Status-Status}' "$package" 2>/dev/null)" = installed ] || set -- "$@" "$package"
    done
    [ $# = 0 ] || apt_install "$@"
}

install_speech() {
    set --
    command -v espeak-ng >/dev/null || set -- "$@" espeak-ng
    command -v aplay >/dev/null || set -- "$@" alsa-utils
    [ $# = 0 ] || apt_install "$@" || say "couldn't install $*, so there is no speech until you do"
}
