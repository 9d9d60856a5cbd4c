"""The installed commands that teach, with a simulated wearer at a real terminal and a real serial port."""

import json
import os
import socket
import stat

import numpy as np
import pytest

import edge
from edge.runtime.control import socket_address, socket_path
from edge.store.places import home
from tests.support import Running, handsay, is_speech_of, needs_speech, simulated_takes, wait_until, write_npz
from tests.wearer import Wearer, at_terminal, flex_alone, glove


def texts(running):
    return [event["text"] for event in running.of_kind("sign")]


def ok(*words):
    done = handsay(*words)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_from_an_empty_home_and_five_bare_numbers_to_a_recognized_sign():
    wearer = Wearer(1, {"hello": ["no"]}, flex_alone)
    assert not home().exists()
    with glove(wearer, bare=True) as source:
        status, shown = at_terminal(wearer, "teach", "hello", "--source", source)
        assert status == 0, shown
        assert all(f"Sign hello, then rest again ({n} of 3)." in shown for n in (1, 2, 3))
        with Running("run", "--json", "--mute") as running:
            wait_until(lambda: running.of_kind("ready"))
            wearer.sign("help", "no")
            wait_until(lambda: texts(running))
            assert texts(running) == ["hello"]
    assert ok("signs") == "my-glove\thello\tsays hello\n"


@needs_speech
def test_a_running_recognizer_is_taught_calibrated_and_made_to_forget(tmp_path, sound_card):
    labels = ["hello", "yes", "one", "two", "stop", "please"]
    edge.save(edge.train(simulated_takes(10, 3, labels)), base := tmp_path / "base.handsay")
    wearer = Wearer(60, {"drink": ["water"]})
    with glove(wearer) as source, Running("run", "--model", base, "--source", source, "--json") as running:

        def says(*signs):
            """What is said of these signs, as shown by a last one that is always known."""
            before = len(texts(running))
            wearer.sign(*signs, "yes")
            wait_until(lambda: "yes" in texts(running)[before:])
            return texts(running)[before:-1]

        wait_until(lambda: running.of_kind("ready"))
        assert stat.S_IMODE(socket_path().stat().st_mode) == 0o660
        assert says("water") == []
        status, shown = at_terminal(wearer, "teach", "drink", "--says", "Some water, please")
        assert (status, texts(running)) == (0, ["yes"]), shown
        assert says("water", "two") == ["Some water, please", "two"]
        assert running.of_kind("sign")[1]["name"] == "drink"
        assert {"Sign drink, then rest again (3 of 3).", "Now with 7 signs."} < {*running.notices()}

        status, shown = at_terminal(wearer, "calibrate")
        assert (status, shown.count("Sign ")) == (0, 6), shown
        assert says("water", "one") == ["Some water, please", "one"]

        ok("forget", "drink")
        assert says("water") == []
        ok("forget", "--undo")
        ok("assign", "stop", "--does", "mute")
        assert says("water") == ["Some water, please"]
        heard = [text.lower() for text in texts(running)]
        wait_until(lambda: is_speech_of(sound_card, heard), 20)
        assert says("stop", "two") == ["two"]
        assert running.of_kind("action")[0]["muted"]
        ok("act", "mute")
        wait_until(lambda: len(running.of_kind("action")) == 2)
        assert is_speech_of(sound_card, heard)

        ok("wearer", "Ann")
        assert says("water") == []
        running.process.terminate()
        assert running.finish()[0] == 0
    assert not socket_path().exists()


def test_the_socket_outlives_bad_clients_and_a_second_run():
    def exchange(line):
        with socket.socket(socket.AF_UNIX) as link, socket_address() as address:
            link.settimeout(30)
            link.connect(address)
            link.sendall(line)
            return json.loads(link.makefile().readline())

    with Running("run", "--source", "sim", "--json", "--mute") as running:
        wait_until(lambda: running.of_kind("ready"))
        assert exchange(b"\xff{\n")["type"] == exchange(b'{"type": "act", "action": "x"}\n')["type"] == "failure"
        with Running("run", "--source", "sim", "--json", "--mute") as second:
            wait_until(lambda: second.of_kind("ready"))
            assert "another handsay run" in second.of_kind("notice")[0]["message"]
        assert exchange(b'{"type": "borrow"}\n')["type"] in ("idle", "batch")
        count = len(texts(running))
        wait_until(lambda: len(texts(running)) > count)
        assert exchange(b'{"type": "inquiry"}\n')["models"] == ["sim-glove"]
    assert "no recognizer is running" in handsay("act", "undo").stderr


def test_recording_goes_back_a_take_and_resumes(tmp_path):
    wearer, folder = Wearer(2, {"a/b": ["no", "yes"], "=two": ["two"]}), tmp_path / "set"
    (tmp_path / "names.txt").write_bytes("\ufeffa/b\r\n\r\n=two\r\n".encode())
    with glove(wearer) as source:
        command = (
            "record",
            folder,
            "--list",
            tmp_path / "names.txt",
            "--signer",
            "Zoë",
            "--takes",
            2,
            "--source",
            source,
        )
        pressed = []

        def react(line, keyboard, process):
            if "(2 of 4)" in line and not pressed:
                return pressed.append(os.write(keyboard, b"\n")) or True
            return "(4 of 4)" in line and not process.send_signal(2)

        status, shown = at_terminal(wearer, *command, react=react)
        assert ("Back to a/b." in shown, "Traceback" in shown, bool(status)) == (True, False, True), shown
        assert len(edge.read(folder)) == 3
        status, shown = at_terminal(wearer, *command)
        assert (status, shown.count("Sign ")) == (0, 1), shown
    takes, model = edge.read(folder), edge.load("sim-glove")
    assert sorted((take.label, take.signer, edge.recognize(model, take).best) for take in takes) == [
        *[("=two", "Zoë", "two")] * 2,
        *[("a/b", "Zoë", "yes")] * 2,
    ]


def test_takes_are_exported_and_imported_whole(tmp_path):
    lesson = simulated_takes(1, 3, ["yes", "two"], first=7)
    ok("teach", "--from", write_npz(tmp_path / "in.npz", lesson))
    ok("export", tmp_path / "out.npz")
    for before, after in zip(lesson, edge.read(tmp_path / "out.npz"), strict=True):
        assert before.label == after.label
        np.testing.assert_array_equal(before.frames.values, after.frames.values)
    assert ok("wearer", "Bo", "--hand", "LEFT") == "* Bo\tleft hand\n  me\tright hand\n"
    assert "has not taught" in handsay("recognize", tmp_path / "in.npz", "--model", "my-glove").stderr
    ok("teach", "--from", tmp_path / "out.npz")
    answers = ok("recognize", tmp_path / "in.npz", "--model", "my-glove", "--json").splitlines()
    assert [json.loads(line)["text"] for line in answers] == ["yes", "two"] * 3


def test_teaching_into_a_file_changes_nothing_else(tmp_path):
    takes = [edge.Take(take.frames, "agua") for take in simulated_takes(1, 3, ["water"])]
    ok("teach", "--model", "sim-glove", "--from", write_npz(tmp_path / "x.npz", takes), "-o", tmp_path / "m.handsay")
    assert edge.load(tmp_path / "m.handsay").labels == (*edge.load("sim-glove").labels, "agua")
    assert not home().exists()


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        (["run"], "say where the signs come from"),
        (["run", "--source", "serial:/dev/null"], "no signs to recognize"),
        (["teach"], "say what to teach"),
        (["teach", "hi"], "say where the signs come from"),
        (["teach", "a", "b", "--says", "c"], "one name"),
        (["teach", "--list", "klingon"], "chinese-letters"),
        (["teach", "hi", "--wearer", "Zed"], "there is no wearer Zed"),
        (["calibrate", "--model", "asl-alphabet"], "only a glove's model"),
        (["calibrate", "yes", "maybe", "no", "--model", "sim-glove"], "these signs: hello"),
        (["forget", "hi"], "has no sign hi"),
        (["forget", "--undo"], "no undoing"),
        (["export", "x.npz"], "teach a sign first"),
    ],
)
def test_a_mistake_gets_one_sentence(words, complaint):
    done = handsay(*words)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1), done.stderr
    assert complaint in done.stderr


def test_each_wearer_keeps_their_models_and_a_replaced_sign_is_restored(tmp_path, monkeypatch):
    def lesson(name, label):
        return write_npz(tmp_path / f"{name}.npz", [edge.Take(t.frames, name) for t in simulated_takes(1, 3, [label])])

    monkeypatch.chdir(tmp_path)
    for name in ("base", "other"):
        edge.save(edge.load("sim-glove"), f"{name}.handsay")
    ok("forget", "HELLO", "--model", "base.handsay")
    ok("forget", "water", "--model", "base.handsay")
    ok("teach", "--model", "base.handsay", "--from", lesson("hello", "water"))
    ok("assign", "Hello", "--says", "Hi there")
    ok("export", "mine.npz")
    ok("wearer", "Bo")
    ok("teach", "--model", "other.handsay", "--from", "mine.npz")
    monkeypatch.chdir("/")
    for wearer, model in (("me", "base"), ("Bo", "other")):
        assert f"{tmp_path}/{model}.handsay\thello\tsays Hi there" in ok("signs", "--wearer", wearer)
        taught = edge.load(tmp_path / f"{model}.handsay", wearer)
        assert edge.recognize(taught, simulated_takes(1, 1, ["water"], first=3)[0]).text == "hello"
    (tmp_path / "other.handsay").unlink()
    assert "is gone, or has not come yet. Any takes are kept" in handsay("signs").stderr
