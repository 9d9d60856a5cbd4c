"""Speech: espeak-ng renders, aplay plays, and a worker keeps both away from recognition."""

import math
import os
import signal
import subprocess
import time
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from io import FileIO
from threading import Condition, Lock, Thread

from edge.outputs.events import Event, Notice, Recovered, Speaking, Trouble
from edge.outputs.voices import find_glosses, prepare_text, vocabulary_voice, voice_for
from firmware_bridge.errors import HandsayError

BACKLOG = 8
"""Words that may wait their turn. Beyond this the oldest is dropped: late speech is worse than none."""
RENDERED_AHEAD = 500
POLL_INTERVAL_S = 0.1
FINISH_S = 10.0


class SpeechError(HandsayError):
    """A word that could not be rendered or played."""


class _Hung(SpeechError):
    pass


class _Hushed(Exception):
    pass


@dataclass(frozen=True)
class Voice:
    """An espeak-ng voice, or none to go by the labels' language, and an ALSA device."""

    name: str = ""
    device: str = "default"


@dataclass(frozen=True)
class _Program:
    """It consumes at least `bytes_per_s` of its input, and has hung if it falls `timeout_s` behind that."""

    name: str
    package: str
    advice: str
    timeout_s: float
    bytes_per_s: float


SYNTHESIZER = _Program("espeak-ng", "espeak-ng", "check --voice", timeout_s=8.0, bytes_per_s=100)
PLAYER = _Program(
    "aplay",
    "alsa-utils",
    "plug in a sound card, or choose one from `aplay -L` with --audio-device",
    timeout_s=4.0,
    bytes_per_s=44_100,
)


class Speaker:
    """Says words in order, and renders the vocabulary ahead while idle. A failure is reported once, until one works."""

    def __init__(self, voice: Voice, vocabulary: Sequence[str], report: Callable[[Event], None]) -> None:
        self._voice, self._report = voice, report
        self._to_say: deque[str] = deque(maxlen=BACKLOG)
        self._render = lru_cache(RENDERED_AHEAD + BACKLOG)(self._synthesize)
        self._changed, self._launching = Condition(), Lock()
        self._closing = self._silenced = self._failing = self._is_aloud = False
        self._running: subprocess.Popen[bytes] | None = None
        self._hushed: subprocess.Popen[bytes] | None = None
        self._dropped_count = 0
        self.expect(vocabulary)
        self._thread = Thread(target=self._work, name="speech", daemon=True)
        self._thread.start()

    def expect(self, vocabulary: Sequence[str]) -> None:
        with self._changed:
            self._language, self._to_render = vocabulary_voice(vocabulary), deque(vocabulary[:RENDERED_AHEAD])
            self._vocabulary, self._glosses = {*vocabulary}, find_glosses(vocabulary)
            self._changed.notify()

    def say(self, label: str) -> None:
        with self._changed:
            self._dropped_count += len(self._to_say) == BACKLOG
            self._to_say.append(label)
            self._changed.notify()

    def hush(self) -> None:
        """Stop in mid-word, and drop what waits."""
        with self._changed:
            self._to_say.clear()
        with self._launching:
            if self._running and self._is_aloud:
                self._hushed = self._running
                self._running.kill()

    def close(self, interrupted: Callable[[], bool], seconds: float = FINISH_S) -> None:
        """Finish what is waiting, unless that takes too long or `interrupted` says to stop."""
        with self._changed:
            self._closing = True
            self._changed.notify()
        deadline = time.monotonic() + seconds
        while self._thread.is_alive() and not interrupted() and time.monotonic() < deadline:
            self._thread.join(0.05)
        with self._launching:
            self._silenced = True
            if self._running:
                self._running.kill()
        self._thread.join(1)

    def _work(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._to_say or self._to_render or self._closing)
                if self._silenced or (self._closing and not self._to_say):
                    return
                aloud = self._is_aloud = bool(self._to_say)
                label = (self._to_say if aloud else self._to_render).popleft()
                render = self._render if label in self._vocabulary else self._synthesize  # typed text would pile up
            try:
                sound = render(prepare_text(label, self._glosses), self._voice.name or voice_for(label, self._language))
                if aloud and sound:
                    self._play(sound)
            except _Hushed:
                pass
            except SpeechError as error:
                self._handle_failure(error, aloud)
            self._report_dropped_words()

    def _handle_failure(self, error: SpeechError, aloud: bool) -> None:
        with self._changed:
            if not aloud:
                self._to_render.clear()
            if isinstance(error, _Hung):  # what waited behind it is stale
                self._dropped_count += len(self._to_say)
                self._to_say.clear()
        if not (self._failing or self._silenced):
            self._report(Trouble("speech", f"no speech, so text only: {error}"))
        self._failing = True

    def _report_dropped_words(self) -> None:
        """Report once the queue is empty and speech works, so that a long outage gives one notice."""
        with self._changed:
            if self._to_say or self._failing:
                return
            count, self._dropped_count = self._dropped_count, 0
        if count:
            self._report(Notice("speech", f"Speech fell behind, and skipped {count} word{'s' * (count != 1)}."))

    def _synthesize(self, text: str, voice: str) -> bytes:
        # The text goes to standard input, where nothing can take it for an option.
        return self._run(SYNTHESIZER, ["-v", voice, "-b", "1", "-z", "--stdin", "--stdout"], f"{text}\n".encode())

    def _play(self, sound: bytes) -> None:
        self._report(Speaking(True))
        try:
            self._run(PLAYER, ["--quiet", f"--device={self._voice.device}", "-"], sound)
        finally:
            self._report(Speaking(False))
        if self._failing:
            self._report(Recovered("speech"))
        self._failing = False

    def _run(self, program: _Program, arguments: list[str], data: bytes) -> bytes:
        """Return the standard output of `program`, given `data` on its standard input."""
        read_descriptor, write_descriptor = os.pipe()
        with FileIO(write_descriptor, "w") as writer:
            with FileIO(read_descriptor, "r") as reader:
                process = self._start(program, arguments, reader)
            output, error_output = _communicate(program, process, writer, data)
        if process is self._hushed:
            raise _Hushed
        if process.returncode:
            reason = error_output.decode(errors="replace").strip().rpartition("\n")[2]
            raise SpeechError(f"{program.name} failed ({reason or process.returncode}); {program.advice}")
        return output

    def _start(self, program: _Program, arguments: list[str], reader: FileIO) -> subprocess.Popen[bytes]:
        command, pipe = [program.name, *arguments], subprocess.PIPE
        with self._launching:
            if self._silenced:
                raise SpeechError("stopped")
            try:  # in its own session, so that Ctrl-C reaches us and not it
                self._running = subprocess.Popen(
                    command, stdin=reader, stdout=pipe, stderr=pipe, start_new_session=True
                )
            except OSError as error:
                message = f"can't run {program.name} ({error.strerror}); install the {program.package} package"
                raise SpeechError(message) from None
            return self._running


def _communicate(
    program: _Program, process: subprocess.Popen[bytes], writer: FileIO, data: bytes
) -> tuple[bytes, bytes]:
    """Feed `data` to `process` through `writer`, and return its two outputs.

    The deadline moves with the bytes that it has accepted, so a hang is noticed as soon in a long sound as in a word.
    """
    os.set_blocking(writer.fileno(), False)
    start_time, written_count = time.monotonic(), 0
    while time.monotonic() - start_time < program.timeout_s + written_count / program.bytes_per_s:
        if not writer.closed:
            with suppress(BrokenPipeError):  # it has exited, and its status says why
                written_count += writer.write(memoryview(data)[written_count:]) or 0
            if written_count == len(data):
                writer.close()
        with suppress(subprocess.TimeoutExpired):
            return process.communicate(timeout=POLL_INTERVAL_S)
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    with suppress(subprocess.TimeoutExpired):  # a process that is blocked inside a driver outlives the signal
        process.communicate(timeout=POLL_INTERVAL_S)
    raise _Hung(f"{program.name} hung; {program.advice}")


def say_once(text: str, voice: Voice) -> None:
    """Returns when it has been said, and raises if it couldn't be."""
    events: list[Event] = []
    speaker = Speaker(voice, [], events.append)
    speaker.say(text)
    speaker.close(lambda: False, math.inf)  # each program has its own timeout
    for event in events:
        if isinstance(event, Trouble):
            raise SpeechError(event.message)
