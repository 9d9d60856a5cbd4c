"""The installed command, end to end: a real pseudo-terminal in, real ALSA out."""

import signal
import subprocess

import numpy as np
import pytest

import edge
from edge.cli.live import DEMO
from firmware_bridge.simulated.signer import SimulatedSigner
from tests.support import HANDSAY, Running, handsay, is_speech_of, needs_speech, play, pty, wait_until, write_npz


def sign_down_a_pty(model_path, frames, labels, captured):
    with (
        pty() as (device, port),
        Running("run", "--model", model_path, "--source", f"serial:{port}", "--json") as running,
    ):
        play(running, device, frames)
        wait_until(lambda: len(running.of_kind("sign")) >= len(labels), seconds=10)
        assert [event["text"] for event in running.of_kind("sign")] == labels
        wait_until(lambda: is_speech_of(captured, labels), seconds=10)
        running.process.terminate()
        assert running.finish()[0] == 0
        assert running.events[0]["event"] == "ready"
        assert all(0.5 < event["confidence"] <= 1 and event["end"] <= event["t"] for event in running.of_kind("sign"))


@needs_speech
def test_simulated_takes_become_events_and_speech(model, tmp_path, sound_card):
    edge.save(model, tmp_path / "m.handsay")
    labels = ["hello", "two", "thanks"]
    sign_down_a_pty(tmp_path / "m.handsay", SimulatedSigner(90).perform(labels, 0.3).frames, labels, sound_card)


@needs_speech
def test_real_takes_become_events_and_speech(data, tmp_path, sound_card):
    takes = edge.read(data / "glove-auslan-days.npz")
    last_day = max(take.session for take in takes)
    edge.save(edge.train([take for take in takes if take.session != last_day]), tmp_path / "m.handsay")
    labels = ["hello", "drink", "cold", "thank"]
    chosen = [
        next(take.frames for take in takes if (take.label, take.session) == (label, last_day)) for label in labels
    ]
    rest = np.tile(chosen[0].values[-1], (80, 1))
    values = np.concatenate(
        [rest, *(part for take in chosen for part in (take.values, np.tile(take.values[-1], (80, 1))))]
    )
    sign_down_a_pty(tmp_path / "m.handsay", edge.Frames.at_rate(values, 100, chosen[0].channels), labels, sound_card)


@needs_speech
def test_the_demo_says_its_signs_and_that_they_are_simulated(sound_card):
    done = handsay("demo")
    assert (done.returncode, done.stdout.split()) == (0, list(DEMO))
    assert "simulated signer" in done.stderr
    assert is_speech_of(sound_card, DEMO)


@needs_speech
def test_with_no_sound_card_a_replay_goes_on_as_text(tmp_path, no_sound_card):
    takes = [edge.Take(SimulatedSigner(91).take(label)) for label in ("yes", "help")]
    done = handsay("run", "--model", "sim-glove", "--source", f"replay:{write_npz(tmp_path / 'x.npz', takes)}")
    assert (done.returncode, done.stdout, done.stderr.count("no speech")) == (0, "yes\nhelp\n", 1)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize(("source", "event"), [("sim", "ready"), ("serial:/no/such/port", "fault")])
def test_signals_end_it_cleanly(number, source, event):
    with Running("run", "--source", source, "--model", "sim-glove", "--json", "--mute") as running:
        wait_until(lambda: running.of_kind(event))
        running.process.send_signal(number)
        status, errors = running.finish()
        assert (status, "Traceback" in errors) == (0, False)


@pytest.mark.parametrize("options", [[], ["--json"]])
def test_a_closed_pipe_ends_it(options):
    pipe = subprocess.PIPE
    with subprocess.Popen([HANDSAY, "run", "--source", "sim", "--mute", *options], stdout=pipe, stderr=pipe) as process:
        process.stdout.close()
        try:
            assert process.wait(60) == 1
            assert b"Traceback" not in process.stderr.read()
        finally:
            process.kill()
