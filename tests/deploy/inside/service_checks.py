"""The shipped units under a real systemd, in the first boot of an installed image."""

import itertools
import json
import os
import re
import shutil
import stat
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

from checking import (
    CACHE,
    CHECKOUT,
    OWNERS_HOME,
    PREFIX,
    PYTHON,
    STATE,
    as_owner,
    changed,
    run,
    run_in_order,
    snapshot,
    wait_until,
)
from rig import Glove, asking, hang_main_thread, heard_until, inquire

UNITS, CONFIGURATION, REPOSITORY = Path("/etc/systemd/system"), STATE / "handsay.toml", OWNERS_HOME / "repository"
SIGNS = ("hello", "water", "thanks", "please")
DEVICES = {
    "ttyUSB": (188, "dialout"),
    "ttyACM": (166, "dialout"),
    "rfcomm": (216, "dialout"),
    "i2c": (89, "i2c"),
    "sound": (116, "audio"),
    "video": (81, "video"),
    "any-later-driver": (240, "video"),
}
NO_SUCH_MINOR = 0xFFFFF

glove = Glove()


def shown(key, unit="handsay"):
    return run("systemctl", "show", unit, "--value", "--property", key).strip()


def journal():
    run("journalctl", "--sync")
    return run("journalctl", "--unit", "handsay", "--output", "cat")


def said(*signs):
    wait_until(lambda: shown("StatusText").startswith("Reading"))
    with asking("watch", 10) as replies:
        next(replies)
        glove.to_sign += signs
        return heard_until(replies, lambda texts: len(texts) == len(signs), 60)


def reload_with(old, new):
    text = CONFIGURATION.read_text()
    assert old in text
    CONFIGURATION.write_text(text.replace(old, new))
    run("systemctl", "reload", "handsay")


def it_boots_ready_and_waits_for_a_glove():
    wait_until(lambda: shown("ActiveState") == "active", 300)
    wait_until(lambda: re.match("Waiting.*/dev/glove", shown("StatusText")))
    assert shown("ActiveState", "handsay-update.timer") == "active"
    run("systemctl", "stop", "handsay-update.timer")  # the checks choose when to update
    seconds = (int(shown("ActiveEnterTimestampMonotonic")) - int(shown("ExecMainStartTimestampMonotonic"))) / 1e6
    return f'ready in {seconds:.1f} s, "{shown("StatusText")}"'


def the_units_are_the_shipped_ones_and_are_tight():
    shipped, scores = sorted((CHECKOUT / "deploy/systemd").glob("handsay*")), []
    for unit in shipped:
        assert Path(shown("FragmentPath", unit.name)).read_text() == unit.read_text()
        assert not shown("DropInPaths", unit.name)
        assert not (complaints := run("systemd-analyze", "verify", UNITS / unit.name)), complaints
        if unit.suffix == ".service":
            scores.append(float(re.search(r"level for .*: ([\d.]+)", run("systemd-analyze", "security", unit.name))[1]))
    if "verify" in run("udevadm", "--help"):  # since systemd 254
        run("udevadm", "verify", "/etc/udev/rules.d/70-handsay.rules")
    assert max(scores) <= 3.0, scores
    return f"exposure {scores[1]}, and {scores[0]} for updates, in {run('systemctl', '--version').split(' (')[0]}"


def it_recognizes_from_a_pty_and_writes_nothing():
    before = snapshot(STATE, CACHE)
    glove.plug_in()
    wait_until(lambda: "Reading" in journal())
    logged = journal()
    assert (texts := said(*SIGNS)) == [*SIGNS], texts
    assert not (written := changed(before, snapshot(STATE, CACHE))), written
    assert journal() == logged
    assert not any(sign in logged for sign in SIGNS)
    assert re.fullmatch(r"Reading \S+ at \d+ frames/s", status := shown("StatusText")), status
    assert shown("NRestarts") == "0"
    memory = re.search(r"VmRSS:\s*(\d+)", Path(f"/proc/{shown('MainPID')}/status").read_text())[1]
    return f"{int(memory) >> 10} MB resident"


def no_kernel_was_compiled_since_the_install():
    installed = (PREFIX / "current").lstat().st_mtime
    assert (kernels := [*CACHE.rglob("*.nb[ic]")])
    assert not (new := [path.name for path in kernels if path.stat().st_mtime > installed]), new


def a_reload_takes_up_the_configuration():
    pid = shown("MainPID")
    reload_with("#log_text = false", "log_text = true")
    time.sleep(5)
    assert said("hello") == ["hello"]
    wait_until(lambda: "hello" in journal())
    reload_with("log_text = true", "log_text = maybe")
    wait_until(lambda: "reload failed" in journal())
    reload_with("log_text = maybe", "#log_text = false")
    time.sleep(5)
    assert said("water") == ["water"]
    assert "water" not in journal()
    assert shown("MainPID") == pid


def the_owners_commands_reach_it():
    as_owner("handsay", "assign", "water", "--says", "Some water")
    assert said("water") == ["Some water"]
    as_owner("handsay", "assign", "water", "--says", "water")
    assert "closed to you" in run("runuser", "-u", "nobody", "--", "handsay", "act", "undo", status=1)


def the_sandbox_lets_devices_through_whose_drivers_load_later():
    """A node with no driver gives ENXIO or ENODEV if it may be opened, and EPERM or EACCES if not."""

    def probed(more=""):
        unit = (UNITS / "handsay.service").read_text()
        for key, value in {"ExecStart": f"{PYTHON} {probe} {' '.join(nodes)}", "Type": f"oneshot\n{more}"}.items():
            unit = re.sub(f"(?m)^{key}=.*", f"{key}={value}", unit)
        (UNITS / "probe.service").write_text(re.sub("(?m)^(Restart|Runtime).*", "", unit))
        run("systemctl", "daemon-reload")
        run("systemctl", "start", "probe")
        outcomes = json.loads((STATE / "probe.json").read_text())
        return {outcomes.pop(node) for node in nodes}, outcomes

    probe, nodes = shutil.copy(Path(__file__).with_name("probe_sandbox.py"), "/srv"), [f"/dev/{n}" for n in DEVICES]
    run("mkdir", "--mode=777", "/srv/open-to-all")
    for node, (major, group) in zip(nodes, DEVICES.values(), strict=True):
        os.mknod(node, stat.S_IFCHR, os.makedev(major, NO_SUCH_MINOR))
        run("chmod", "660", node)
        shutil.chown(node, "root", group)
    devices, others = probed()
    assert devices <= {"ENXIO", "ENODEV"}, devices
    allowed = dict.fromkeys(("serve", "IPv6", "netlink", "pty"), "ok")
    assert others == allowed | {"home": "EACCES", "write": "EROFS"}, others
    assert probed("DevicePolicy=closed")[0] == {"EPERM"}, "this kernel filters no devices, so nothing was shown"


def the_watchdog_kills_a_hung_loop_and_it_restarts():
    pid, began = int(shown("MainPID")), time.monotonic()
    hang_main_thread(pid)
    wait_until(lambda: os.waitpid(pid, os.WNOHANG)[0], 90)
    killed = time.monotonic()
    wait_until(lambda: shown("ActiveState") == "active" and shown("NRestarts") == "1")
    back = time.monotonic()
    assert "Failed with result 'watchdog'" in journal()
    assert "code=killed" in journal(), "it dumped core"
    assert said("thanks") == ["thanks"]
    return f"killed after {killed - began:.0f} s, ready {back - killed:.0f} s later"


def without_a_url_the_update_unit_does_nothing():
    before = snapshot(STATE)
    run("systemctl", "start", "handsay-update")
    assert shown("Result", "handsay-update") == "success"
    assert not (written := changed(before, snapshot(STATE))), written


def a_reinstall_that_cannot_start_is_undone():
    before, install = CONFIGURATION.read_text(), ("sudo", CHECKOUT / "deploy/install")
    assert "choose another --audio-device" in as_owner(*install, "--audio-device", "hw:7", status=1)
    assert "the service didn't start" in as_owner(*install, "--source", "nonsense", status=1)
    assert CONFIGURATION.read_text() == before
    assert said("please") == ["please"]


def a_reinstall_sets_up_updates():
    as_owner(PYTHON, Path(__file__).with_name("make_samples.py"), OWNERS_HOME)
    keys = OWNERS_HOME / "keys"
    as_owner("handsay", "publish", OWNERS_HOME / "sim-glove.handsay", "--repo", REPOSITORY, "--keys", keys)
    handler = type("Quiet", (SimpleHTTPRequestHandler,), {"log_message": lambda *_: None})
    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(handler, directory=REPOSITORY))
    Thread(target=server.serve_forever, daemon=True).start()
    url, root = f"http://127.0.0.1:{server.server_port}", REPOSITORY / "root.json"
    as_owner("sudo", CHECKOUT / "deploy/install", "--update-url", url, "--update-root", root)
    run("systemctl", "stop", "handsay-update.timer")
    assert said("hello") == ["hello"]


def it_is_updated_in_mid_stream_and_loses_no_sign():
    """The new model's labels are in capitals."""
    pid, made, signs = shown("MainPID"), [], itertools.cycle(SIGNS)

    def is_enough(texts):
        if not glove.to_sign and (len(texts) < 3 or not all(map(str.isupper, texts[-3:]))):
            made.append(next(signs))
            glove.to_sign.append(made[-1])
        if len(texts) == 2 and not updates:
            updates.append(pool.submit(run, "systemctl", "start", "handsay-update"))
        return len(texts) == len(made)

    with ThreadPoolExecutor() as pool, asking("watch", 10) as replies:
        next(replies)
        updates = []
        texts = heard_until(replies, is_enough)
        updates[0].result()
    old = sum(map(str.islower, texts))
    assert texts == made[:old] + [sign.upper() for sign in made[old:]], (texts, made)
    assert 2 <= old <= len(texts) - 3
    assert shown("MainPID") == pid
    return f"{old} signs by the old model, {len(texts) - old} by the new"


def the_owner_rolls_back_and_updates_from_a_folder():
    as_owner("handsay", "rollback")
    assert said("hello") == ["hello"]
    keys = OWNERS_HOME / "keys"
    as_owner("handsay", "publish", OWNERS_HOME / "base.handsay", "--repo", REPOSITORY, "--keys", keys)
    as_owner("sudo", PREFIX / "deploy/update", REPOSITORY)
    reload_with('model = ["sim-glove"]', 'model = ["base"]')
    wait_until(lambda: inquire()["models"] == ["base"])
    run("systemctl", "start", "handsay-update")  # among the files that the owner has made


def uninstalling_stops_it():
    pid = shown("MainPID")
    run(CHECKOUT / "deploy/uninstall")
    assert shown("LoadState") == "not-found"
    assert not Path("/proc", pid).exists()


if __name__ == "__main__":
    try:
        run_in_order(
            it_boots_ready_and_waits_for_a_glove,
            the_units_are_the_shipped_ones_and_are_tight,
            it_recognizes_from_a_pty_and_writes_nothing,
            no_kernel_was_compiled_since_the_install,
            a_reload_takes_up_the_configuration,
            the_owners_commands_reach_it,
            the_sandbox_lets_devices_through_whose_drivers_load_later,
            the_watchdog_kills_a_hung_loop_and_it_restarts,
            without_a_url_the_update_unit_does_nothing,
            a_reinstall_that_cannot_start_is_undone,
            a_reinstall_sets_up_updates,
            it_is_updated_in_mid_stream_and_loses_no_sign,
            the_owner_rolls_back_and_updates_from_a_folder,
            uninstalling_stops_it,
        )
    except Exception:
        print(run("journalctl", "--unit", "handsay*", "--unit", "probe", "--lines", "60", "--no-pager"))
        raise
