# shellcheck shell=sh disable=SC2034
# Where an installed handsay lies. The units name these places too.

prefix=/opt/handsay
state=/var/lib/handsay
cache=/var/cache/handsay
command_link=/usr/local/bin/handsay
unit_folder=/etc/systemd/system
units="handsay.service handsay-update.service handsay-update.timer"
enabled_units="handsay.service handsay-update.timer"
jetson_drop_in=$unit_folder/handsay.service.d/jetson.conf
udev_rules=/etc/udev/rules.d/70-handsay.rules

# False while an image is built in a chroot, even one that shares the builder's /run.
is_booted() { [ -d /run/systemd/system ] && ! systemd-detect-virt --quiet --chroot; }

# Holds until the script ends.
take_lock() {
    [ "$(id -u)" = 0 ] || fail "needs root; run it with sudo"
    mkdir -p "$prefix"
    exec 9<"$prefix"
    flock --nonblock 9 || fail "another install is running; wait for it"
}
