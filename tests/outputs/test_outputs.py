import io
import os
from dataclasses import replace
from threading import Event

import pytest
from rich.console import Console

from edge.outputs import outlet, speech
from edge.outputs.events import Guess, Recovered, Sign, Speaking, Status, Trouble
from edge.outputs.speech import Speaker, Voice
from edge.outputs.terminal import Terminal
from tests.support import is_speech_of, needs_speech, wait_until


def speak(*labels, voice=None):
    faults = []
    speaker = Speaker(voice or Voice(), labels, faults.append)
    for label in labels:
        speaker.say(label)
    speaker.close(lambda: False)
    return [event for event in faults if isinstance(event, Trouble)]


@pytest.fixture
def programs(tmp_path, monkeypatch):
    """Puts shell scripts first on the path."""

    def install(name, script):
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)

    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    return install


@needs_speech
def test_words_reach_alsa_in_order(sound_card):
    assert speak("hello", "THANK_YOU", "hello") == []
    assert is_speech_of(sound_card, ["hello", "thank you", "hello"])
    assert not is_speech_of(sound_card, ["hello", "hello", "thank you"])


@needs_speech
def test_a_label_is_never_an_option_or_markup(sound_card, tmp_path):
    speak(f"-w {tmp_path}/x", "[[h@l'oU]]", "<break time='9s'/>")
    assert is_speech_of(sound_card, [f"-w {tmp_path}/x".replace("_", " "), "h@l'oU", "<break time='9s'/>"])
    assert not (tmp_path / "x").exists()


@needs_speech
def test_no_sound_card_is_reported_once_in_one_line(no_sound_card):
    (fault,) = speak("one", "two", "three")
    assert "--audio-device" in fault.message
    assert "\n" not in fault.message


def test_a_missing_program_names_its_package(monkeypatch):
    monkeypatch.setenv("PATH", "")
    (fault,) = speak("one", "two")
    assert "install the espeak-ng package" in fault.message


def test_the_vocabulary_is_rendered_ahead_and_once(programs, tmp_path):
    programs("espeak-ng", f"tee -a {tmp_path}/rendered")
    programs("aplay", f"cat >>{tmp_path}/played")
    speaker = Speaker(Voice(), ["a", "b"], print)
    wait_until(lambda: (tmp_path / "rendered").exists() and (tmp_path / "rendered").read_text() == "a\nb\n")
    speaker.say("a")
    speaker.close(lambda: False)
    assert [(tmp_path / name).read_text() for name in ("rendered", "played")] == ["a\nb\n", "a\n"]


def test_other_text_is_not_kept(programs, tmp_path):
    programs("espeak-ng", f"tee -a {tmp_path}/rendered")
    programs("aplay", "cat")
    speaker = Speaker(Voice(), ["a"], print)
    for text in ("a", "typed") * 2:
        speaker.say(text)
    speaker.close(lambda: False)
    assert (tmp_path / "rendered").read_text().split() == ["a", "typed", "typed"]


def test_a_hung_player_blocks_neither_words_nor_the_end(programs, tmp_path):
    programs("espeak-ng", "cat")
    programs("aplay", f"echo $$ >{tmp_path}/pid; exec sleep 600")
    speaker = Speaker(Voice(), [], print)
    for _ in range(1000):
        speaker.say("a")
    wait_until(lambda: (tmp_path / "pid").exists() and (tmp_path / "pid").read_text())
    speaker.close(lambda: True)
    with pytest.raises(ProcessLookupError):
        os.kill(int((tmp_path / "pid").read_text()), 0)


def test_a_hung_program_is_given_up_on(programs, monkeypatch):
    programs("espeak-ng", "exec sleep 600")
    monkeypatch.setattr(speech, "SYNTHESIZER", replace(speech.SYNTHESIZER, timeout_s=0.05))
    assert "espeak-ng hung" in speak("a")[0].message


def test_hung_player_is_reported_and_waiting_words_are_dropped(programs, tmp_path, monkeypatch):
    programs("espeak-ng", "cat; head -c 2000000 /dev/zero")  # 45 s of sound, which must not delay the fault
    programs(
        "aplay", f"[ -e {tmp_path}/hung ] || {{ touch {tmp_path}/hung; sleep 600; }}; head -n 1 >>{tmp_path}/played"
    )
    monkeypatch.setattr(speech, "PLAYER", replace(speech.PLAYER, timeout_s=0.5))
    events = []
    speaker = Speaker(Voice(), [], events.append)
    for word in ("hangs", "stale", "outdated"):
        speaker.say(word)
    wait_until(lambda: any(isinstance(event, Trouble) for event in events), seconds=20)
    speaker.say("fresh")
    speaker.close(lambda: False)
    fault, recovery, notice = (event for event in events if not isinstance(event, Speaking))
    assert "aplay hung" in fault.message
    assert (recovery, notice.message) == (Recovered("speech"), "Speech fell behind, and skipped 2 words.")
    assert (tmp_path / "played").read_text() == "fresh\n"


def test_player_that_keeps_reading_may_outlast_its_timeout(programs, monkeypatch):
    programs("espeak-ng", "head -c 88200 /dev/zero")
    programs("aplay", "for n in 1 2 3 4; do head -c 22050 >/dev/null; sleep 0.4; done")
    monkeypatch.setattr(speech, "PLAYER", replace(speech.PLAYER, timeout_s=1.0))
    assert speak("long") == []


@needs_speech
def test_acronym_is_spelled_and_gloss_is_not(sound_card):
    speak("Take me to the ER", "hello")
    speak("US", "HELP")
    assert is_speech_of(sound_card, ["Take me to the ER", "hello", "us", "help"])
    assert not is_speech_of(sound_card, ["Take me to the er", "hello", "us", "help"])


def test_a_stalled_output_drops_events_and_holds_nothing_up():
    class Stalled:
        def __init__(self):
            self.release, self.shown = Event(), 0

        def show(self, _):
            self.release.wait(60)
            self.shown += 1

        def close(self):
            pass

    output = outlet.Outlet(stalled := Stalled())
    for _ in range(2 * outlet.CAPACITY):
        output.show(Guess(""))
    assert stalled.shown == 0
    stalled.release.set()
    wait_until(lambda: stalled.shown >= outlet.CAPACITY)
    output.close()
    assert stalled.shown <= outlet.CAPACITY + 1


def shown(is_terminal):
    results, notes = (Console(file=io.StringIO(), force_terminal=is_terminal, color_system=None) for _ in range(2))
    terminal = Terminal(results, notes)
    for event in (
        Sign("[red]a", 1, 0, 0, 0),
        Trouble("silent", "[/oops]"),
        Sign("b", 1, 0, 0, 0),
        Status(99.6),
        Guess("c"),
    ):
        terminal.show(event)
    terminal.close()
    return results.file.getvalue(), notes.file.getvalue()


def test_the_terminal_shows_the_transcript_the_guess_and_the_rate(monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    results, _ = shown(is_terminal=True)
    assert "[red]a b\n100 frames/s   guess: c" in results
    assert results.endswith("[red]a b\n")


def test_a_pipe_gets_only_the_signs():
    assert shown(is_terminal=False) == ("[red]a\nb\n", "[/oops]\n")


def test_hushing_stops_the_word_and_those_that_wait(programs, tmp_path):
    programs("espeak-ng", "cat")
    programs("aplay", f'read -r word; echo "$word" >>{tmp_path}/played; [ "$word" = last ] || exec sleep 600')
    speaker = Speaker(Voice(), [], (events := []).append)
    for word in ("long", "waiting"):
        speaker.say(word)
    wait_until((tmp_path / "played").exists)
    speaker.hush()
    speaker.say("last")
    speaker.close(lambda: False)
    assert (tmp_path / "played").read_text().split() == ["long", "last"]
    assert not any(isinstance(event, Trouble) for event in events)
