"""`handsay run` as systemd starts it, with a socket of ours in the place of systemd's."""

import hashlib
import os
import signal
import socket
import subprocess
import sys
from contextlib import closing, contextmanager
from threading import Event, Thread

import pytest

from edge.runtime.messages import Act, Heard, Watch
from edge.runtime.probation import PROVEN_S, Probation
from edge.runtime.remote import Remote, ask, replies
from edge.store.installed import Version, install, installed
from edge.store.places import home
from firmware_bridge.clock import ManualClock
from tests.maker import edition
from tests.support import HANDSAY, PATIENCE_S, handsay, wait_until
from tests.wearer import Wearer, glove

FAILING = """
import sys
from edge.cli import main
from edge.recognizers.signs.model import SignRecognizer
judge = SignRecognizer._judge
SignRecognizer._judge = lambda self, match: 1 / (self.labels[match.sign] != "water2") and judge(self, match)
main()
"""


class Service:
    def __init__(self, process, log):
        self.process, self.log, self.told, self.signs = process, log, [], []

    def await_status(self, text):
        def has_come():
            assert self.process.poll() is None, self.log.read_text()
            return text in next((line for line in reversed(self.told) if line.startswith("STATUS=")), "")

        wait_until(has_come)

    def watch(self):
        def listen():
            with closing(replies(Watch(), PATIENCE_S)) as heard:
                for reply in heard:
                    watching.set()
                    if isinstance(reply, Heard) and hasattr(reply.event, "start"):
                        self.signs.append(reply.event.text)

        watching = Event()
        Thread(target=listen, daemon=True).start()
        assert watching.wait(PATIENCE_S)


@contextmanager
def service(folder, configuration, command=(HANDSAY,)):
    configure(configuration)
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager, (log := folder / "journal").open("w") as journal:
        manager.bind("")
        environment = {
            "NOTIFY_SOCKET": "@" + manager.getsockname()[1:].decode(),
            "JOURNAL_STREAM": f"{log.stat().st_dev}:{log.stat().st_ino}",
            "RUNTIME_DIRECTORY": str(folder),
        }
        streams = {"stdin": subprocess.DEVNULL, "stdout": journal, "stderr": journal}
        with subprocess.Popen([*command, "run"], env=os.environ | environment, **streams) as process:
            running = Service(process, log)
            messages = iter(lambda: manager.recv(4096).decode(), "")
            (reader := Thread(target=lambda: [running.told.append(each) for each in messages], daemon=True)).start()
            try:
                yield running
                process.terminate()
                assert process.wait(PATIENCE_S) == 0, log.read_text()
            finally:
                process.kill()
                manager.sendto(b"", manager.getsockname())
                reader.join(PATIENCE_S)


def configure(text):
    home().mkdir(exist_ok=True)
    (home() / "handsay.toml").write_text(f"mute = true\n{text}")


def bring(number, model=None):
    model = model or edition(number)
    install(Version("acme", number, hashlib.sha256(model).hexdigest()), model)


def test_it_waits_for_a_glove_and_a_model_then_reloads_and_keeps_quiet(tmp_path):
    wearer = Wearer(3)
    with service(tmp_path, f'source = "serial:{tmp_path}/none"\nmodel = "acme"') as running, glove(wearer) as port:
        running.await_status("no such port")
        running.await_status("no signs to recognize yet")
        assert running.told[0] == "READY=1"
        wait_until(lambda: running.told.count("WATCHDOG=1") > 2)

        configure("sorce = 1")
        running.process.send_signal(signal.SIGHUP)
        wait_until(lambda: "Going on as before" in running.log.read_text())
        bring(1)
        configure(f'source = "{port}"\nmodel = "acme"')
        running.process.send_signal(signal.SIGHUP)
        running.await_status(f"Reading {port} at")

        running.watch()
        before = {path: path.stat().st_mtime_ns for path in (running.log, home(), *home().rglob("*"))}
        wearer.sign("water", "hello")
        wait_until(lambda: running.signs == ["water1", "hello"])
        assert {path: path.stat().st_mtime_ns for path in (running.log, home(), *home().rglob("*"))} == before
    assert "hello" not in running.log.read_text() + "".join(running.told)
    assert not (tmp_path / "running.json").exists()


def test_an_update_in_mid_stream_loses_no_sign(tmp_path, updated):
    wearer, made = Wearer(3), 0
    updated.publish(2)
    with glove(wearer) as port, service(tmp_path, f'source = "{port}"\nmodel = "acme"\nlog_text = true') as running:
        running.await_status("frames/s")
        running.watch()
        with subprocess.Popen([HANDSAY, "update", "--url", updated.url, "--root", updated.first_root]) as updater:
            while running.signs[-1:] != ["water2"]:
                wearer.sign("hello", "water")
                wait_until(lambda expected=(made := made + 2): len(running.signs) >= expected)
        assert updater.returncode == 0
        assert [sign.rstrip("12") for sign in running.signs] == ["hello", "water"] * (made // 2)
        assert [version.number for version in Remote.find().state.versions] == [2]
        assert handsay("rollback").returncode == 0
        wearer.sign("water")
        wait_until(lambda: running.signs[made:] == ["water1"])
    assert "Said: hello" in running.log.read_text()


def test_models_that_fail_to_load_or_run_are_rolled_back(tmp_path):
    wearer = Wearer(3)
    for number, model in ((1, None), (3, b"no model")):
        bring(number, model)
    with (
        glove(wearer) as port,
        service(tmp_path, f'source = "{port}"\nmodel = "acme"', (sys.executable, "-c", FAILING)) as running,
    ):
        running.await_status("frames/s")
        ask(Act("mute"))
        bring(2)
        running.process.send_signal(signal.SIGHUP)
        wait_until(lambda: "models again" in running.log.read_text())
        wearer.sign("water")
        wait_until(lambda: "Rolled back acme version 2" in running.log.read_text())
        running.told.clear()
        running.await_status("frames/s")
        running.watch()
        wearer.sign("water")
        wait_until(lambda: running.signs[-1:] == ["water1"])
        state = Remote.find().state
        assert (state.standing.muted, state.last_update.message[:26]) == (True, "Rolled back acme version 2")
    assert [refusal.reason[:17] for refusal in installed().refused] == ["it failed to load", "it failed to run "]


def test_it_is_as_muted_after_a_restart_as_before(tmp_path):
    for muted in (False, True, False):
        with service(tmp_path, f'source = "serial:{tmp_path}/none"\nmodel = "sim-glove"') as running:
            running.await_status("no such port")
            assert Remote.find().state.standing.muted == muted
            ask(Act("mute"))
            wait_until(lambda before=muted: (tmp_path / "muted").exists() != before)


@pytest.mark.parametrize(("lifetime_s", "clean", "left"), [(5, False, 1), (PROVEN_S, False, 2), (5, True, 2)])
def test_only_a_new_model_that_keeps_killing_the_service_is_rolled_back(tmp_path, monkeypatch, lifetime_s, clean, left):
    monkeypatch.setenv("RUNTIME_DIRECTORY", str(tmp_path))
    clock, history = ManualClock(), []
    for number in (1, 2):
        bring(number, bytes([number]))
    for _ in range(9):
        (probation := Probation(lambda _: None, clock)).begin(["acme"])
        history.append(installed().current["acme"].number)
        clock.seconds += lifetime_s
        if clean:
            probation.close()
    assert history == [2] * 3 + [left] * 6


def test_deaths_alone_never_take_the_only_version(tmp_path, monkeypatch):
    monkeypatch.setenv("RUNTIME_DIRECTORY", str(tmp_path))
    bring(1, b"model")
    for _ in range(5):
        Probation(pytest.fail, ManualClock()).begin(["acme"])
    assert "acme" in installed().current
