# shellcheck shell=bash
# A disposable Debian root with this checkout in it, for check-install and check-service. Nothing is installed or
# booted outside it. SUITE and MIRROR choose the Debian. WORK names a folder to keep, whose root is used again.

checkout=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
export PATH=$PATH:/usr/sbin:/sbin

fail() { echo "$*" >&2; exit 1; }

[ "$(id -u)" = 0 ] || fail "this check needs root"
command -v debootstrap >/dev/null || fail "this check needs debootstrap"
work=$(realpath -m "${WORK:-$(mktemp -d)}")
mkdir -p "$work"
cgroup=$(findmnt -nt cgroup2 -o TARGET | sed -n 1p)$(sed -n 's/^0:://p' /proc/self/cgroup)/handsay-check-$$

clean_up() {
    [ ! -d "$cgroup" ] || find "$cgroup" -depth -type d -exec rmdir {} + || true
    if [ -n "${WORK:-}" ]; then rm -rf --one-file-system "$work/copy"; else rm -rf --one-file-system "$work"; fi
}
trap clean_up EXIT
trap 'sleep 1; exit 1' INT TERM # runs only once the root's processes have been killed

# copy_root FROM TO
copy_root() { rm -rf --one-file-system "$2" && cp -a "$1" "$2"; }

# As on Pi OS, it has apt's NumPy and a user who may sudo.
make_root() {
    local mirror setting
    [ ! -e "$1/home/owner" ] || return 0
    # shellcheck disable=SC2016
    mirror=${MIRROR:-$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)}
    echo "making a clean root in $1"
    timeout --foreground 30m unshare --mount debootstrap --variant=minbase \
        --include=systemd,systemd-sysv,udev,dbus,sudo,ca-certificates,python3 \
        "${SUITE:-bookworm}" "$1" ${mirror:+"$mirror"} >"$work/debootstrap.log" || fail "$(tail "$work/debootstrap.log")"

    # The host's ways of reaching apt's and pip's packages.
    apt-config dump | grep -Ei '^Acquire::(Check-|https?::Proxy)' >"$1/etc/apt/apt.conf.d/99host" || true
    [ ! -d /usr/local/share/ca-certificates ] || cp -RL /usr/local/share/ca-certificates "$1/usr/local/share"
    printf '[global]\ncert = /etc/ssl/certs/ca-certificates.crt\n' >"$1/etc/pip.conf"
    setting=${PIP_INDEX_URL:-$(python3 -m pip config get global.index-url 2>/dev/null || true)}
    [ -z "$setting" ] || echo "index-url = $setting" >>"$1/etc/pip.conf"

    echo 'owner ALL=(ALL) NOPASSWD: ALL' >"$1/etc/sudoers.d/owner"
    printf '127.0.0.1 localhost %s\n' "$(uname -n)" >"$1/etc/hosts"
    in_root "$1" sh -ec 'update-ca-certificates; apt-get update; apt-get install -y --no-install-recommends python3-numpy
        useradd --create-home --shell /bin/bash owner; chmod 700 /home/owner' >>"$work/debootstrap.log" 2>&1 ||
        fail "$(tail "$work/debootstrap.log")"
}

copy_checkout() {
    touch "$1/disposable-root"
    rm -rf "$1/home/owner/handsay"
    mkdir "$1/home/owner/handsay"
    tar -C "$checkout" -c --exclude __pycache__ \
        .python-version pyproject.toml README.md edge firmware_bridge models deploy tests/deploy |
        tar -C "$1/home/owner/handsay" -x
    chroot "$1" chown -R owner: /home/owner/handsay
}

# in_root ROOT COMMAND...
in_root() {
    timeout --foreground --kill-after 1 1h unshare --mount --pid --fork --kill-child \
        "$checkout/tests/deploy/enter-root" "$@" </dev/null
}

# Runs the root's systemd as PID 1, with no network but its own loopback, until it exits.
boot_root() {
    mkdir "$cgroup"
    (
        echo "$BASHPID" >"$cgroup/cgroup.procs"
        exec timeout --foreground --kill-after 1 30m unshare --mount --pid --fork --kill-child --net --uts --ipc --cgroup \
            "$checkout/tests/deploy/enter-root" "$1" env container=handsay-check /lib/systemd/systemd </dev/null
    ) || true
}
