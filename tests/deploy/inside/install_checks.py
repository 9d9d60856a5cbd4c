"""deploy/install and deploy/uninstall, as root in a clean Debian where no systemd runs."""

import os
import shutil
import stat
from contextlib import contextmanager
from pathlib import Path

from checking import CACHE, CHECKOUT, OWNERS_HOME, PREFIX, PYTHON, STATE, as_owner, changed, run, run_in_order, snapshot

INSTALL, UNITS = CHECKOUT / "deploy/install", Path("/etc/systemd/system")
CONFIGURATION, BOOT_CONFIG = STATE / "handsay.toml", Path("/boot/firmware/config.txt")


def install(*options, status=0):
    return as_owner("sudo", INSTALL, *options, status=status)


@contextmanager
def appended(path, text):
    before = path.read_text()
    path.write_text(before + text)
    yield
    path.write_text(before)


def the_wearers_data():
    return {path: path.read_bytes() for path in STATE.rglob("*") if path.is_file() and "cache" not in path.parts}


def still_knows_the_taught_sign():
    assert "base\tdrink" in as_owner("handsay", "signs")
    # As the service's user, to whom the owner's home is closed.
    assert "base\tdrink" in run("runuser", "-u", "handsay", "--", "env", f"NUMBA_CACHE_DIR={CACHE}", "handsay", "signs")


def a_32_bit_userland_is_refused_before_any_change():
    (fake := Path("/tmp/fake/getconf")).parent.mkdir()
    fake.write_text("#!/bin/sh\necho 32\n")
    fake.chmod(0o755)
    assert "32-bit" in run("env", f"PATH={fake.parent}:{os.environ['PATH']}", INSTALL, status=1)
    assert "needs root" in as_owner(INSTALL, status=1)
    assert not PREFIX.exists()
    assert not STATE.exists()


def it_installs_and_says_that_there_is_no_sound():
    assert "the service can't speak" in install("--source", "serial:auto")
    assert '\nsource = ["serial:auto"]\n' in CONFIGURATION.read_text()
    assert stat.S_IMODE(CACHE.stat().st_mode) == 0o700
    assert {"dialout", "i2c", "audio", "video"} <= {*run("id", "-nG", "handsay").split()}
    for unit in ("handsay.service", "handsay-update.timer"):
        assert run("systemctl", "is-enabled", unit) == "enabled\n"
    assert any(STATE.glob("networks/*/hand_landmark_full.onnx"))
    return f"{run('du', '-sm', PREFIX).split()[0]} MB"


def the_systems_numpy_is_kept():
    asking = "import numpy; print(numpy.__version__, numpy.__file__)"
    found = run(PYTHON, "-c", asking)
    assert found == run("/usr/bin/python3", "-c", asking)
    run(PYTHON, "-c", "import cv2, onnxruntime")
    return found.split()[0]


def the_image_holds_nothing_secret():
    """Anything in the state that is not known to be the same on every card fails this."""
    assert {path.name for path in STATE.iterdir()} == {"handsay.toml", "models", "networks"}
    assert {path.suffix for path in STATE.rglob("*") if path.is_file()} == {".toml", ".onnx"}
    assert {path.suffix for path in CACHE.rglob("*") if path.is_file()} == {".nbc"}
    assert {path.name for path in (OWNERS_HOME / ".cache").iterdir()} == {"handsay"}
    assert not (OWNERS_HOME / ".config").exists()
    assert not any(Path("/var/tmp").iterdir())


def the_owners_kernels_are_warm():
    before = snapshot(OWNERS_HOME / ".cache/handsay")
    assert "hello" in as_owner("handsay", "demo", "--mute")
    assert not [path for path in changed(before, snapshot(OWNERS_HOME / ".cache/handsay")) if ".nb" in path]


def a_second_install_brings_earlier_signs_along():
    as_owner(PYTHON, Path(__file__).with_name("make_samples.py"), OWNERS_HOME)
    earlier = f"HANDSAY_HOME={OWNERS_HOME}/.local/share/handsay"
    as_owner(earlier, "handsay", "teach", "--from", OWNERS_HOME / "drink.npz", "--model", OWNERS_HOME / "base.handsay")
    assert "drink" not in as_owner("handsay", "signs", status=None)
    environment = PYTHON.parent.resolve()
    assert "can't speak" not in install("--audio-device", "null")
    assert PYTHON.parent.resolve() == environment
    assert '\nsource = ["serial:auto"]\n' in CONFIGURATION.read_text()
    still_knows_the_taught_sign()
    for path in (STATE, *STATE.rglob("*")):
        wanted = 0o2070 if path.is_dir() else 0o060
        assert (path.group(), path.stat().st_mode & wanted) == ("handsay", wanted), path


def i2c_is_offered_on_a_pi_and_enabled_once():
    BOOT_CONFIG.parent.mkdir()
    BOOT_CONFIG.write_text("[cm4]\notg_mode=1")
    before = the_wearers_data()
    keyboard, terminal = os.openpty()
    os.write(keyboard, b"y\n")
    assert "Enable I2C at 400 kHz" in run(INSTALL, stdin=terminal)
    assert "400000" in BOOT_CONFIG.read_text()
    install("--i2c")
    assert BOOT_CONFIG.read_text() == "[cm4]\notg_mode=1\n[all]\ndtparam=i2c_arm=on,i2c_arm_baudrate=400000\n"
    assert the_wearers_data() == before
    shutil.rmtree(BOOT_CONFIG.parent)


def a_failed_upgrade_leaves_the_working_install():
    def installed():
        return the_wearers_data(), snapshot(PYTHON.parent.resolve(), PREFIX / "deploy", UNITS), [*PREFIX.iterdir()]

    before = installed()
    with appended(CHECKOUT / "pyproject.toml", "not TOML\n"):
        assert "earlier one is still in use" in install(status=1)
    assert "not a root.json" in install("--source", "camera", "--update-root", CHECKOUT / "README.md", status=1)
    assert installed() == before
    still_knows_the_taught_sign()


def an_upgrade_replaces_the_environment():
    old, before = PYTHON.parent.resolve(), the_wearers_data()
    with appended(CHECKOUT / "edge/__init__.py", "UPGRADED = True\n"):
        install("--no-camera")
    run(PYTHON, "-c", "from edge import UPGRADED")
    assert "No module named" in run(PYTHON, "-c", "import onnxruntime", status=1)
    assert not old.exists()
    assert len([*CACHE.glob("*/*")]) == 1
    assert the_wearers_data() == before
    still_knows_the_taught_sign()
    return f"{run('du', '-sm', PREFIX).split()[0]} MB without the camera"


def uninstalling_keeps_the_wearers_data():
    before = the_wearers_data()
    as_owner("sudo", PREFIX / "deploy/uninstall")
    assert the_wearers_data() == before
    assert any(STATE.glob("wearers/me/takes/*.npz"))
    left = [
        *UNITS.rglob("handsay*"),
        *Path("/etc/udev/rules.d").glob("*handsay*"),
        *Path("/usr/local/bin").iterdir(),
        *(folder for folder in (PREFIX, CACHE) if folder.exists()),
    ]
    assert not left, left


if __name__ == "__main__":
    run_in_order(
        a_32_bit_userland_is_refused_before_any_change,
        it_installs_and_says_that_there_is_no_sound,
        the_systems_numpy_is_kept,
        the_image_holds_nothing_secret,
        the_owners_kernels_are_warm,
        a_second_install_brings_earlier_signs_along,
        i2c_is_offered_on_a_pi_and_enabled_once,
        a_failed_upgrade_leaves_the_working_install,
        an_upgrade_replaces_the_environment,
        uninstalling_keeps_the_wearers_data,
    )
