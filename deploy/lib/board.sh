# shellcheck shell=sh
# What differs between boards. They are told by their files, so that an image can be built on another machine.

i2c_setting=dtparam=i2c_arm=on,i2c_arm_baudrate=400000

is_jetson() { [ -e /etc/nv_tegra_release ]; }

# Prints nothing on any board but a Pi.
pi_boot_config() {
    for file in /boot/firmware/config.txt /boot/config.txt; do
        if [ -f "$file" ]; then echo "$file" && return; fi
    done
}

is_board() { is_jetson || [ -n "$(pi_boot_config)" ]; }

is_i2c_enabled() { grep -qx "$i2c_setting" "$(pi_boot_config)"; }

enable_i2c() {
    mkdir -p /etc/modules-load.d
    echo i2c-dev >/etc/modules-load.d/handsay-i2c.conf
    boot_config=$(pi_boot_config)
    if [ -z "$boot_config" ]; then
        say "this is no Pi, so I2C runs at the speed that the board's device tree sets"
    elif ! is_i2c_enabled; then
        # [all] ends any section that is for one model alone.
        { cat "$boot_config" && printf '\n[all]\n%s\n' "$i2c_setting"; } >"$boot_config.new"
        sync
        mv "$boot_config.new" "$boot_config"
        say "I2C runs at 400 kHz from the next boot"
    fi
}

sound_cards() { aplay -L 2>/dev/null | grep -A 1 --no-group-separator '^plughw:' || true; }
