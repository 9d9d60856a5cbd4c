"""A program that runs one errand: the request on standard input, its replies on standard output."""

import os
import signal
import sys
from contextlib import suppress
from pathlib import Path

import msgspec

from edge.recordings.takes import clean_name
from edge.runtime import messages as m
from edge.runtime.plots import plot_of
from edge.runtime.studio import Studio
from edge.workflows.exchange import export_takes
from firmware_bridge.errors import HandsayError, InputError
from firmware_bridge.frames import Frames

NICENESS = 5


class Client:
    """Whoever asked. It is also the prompter's onlooker."""

    def send(self, reply: m.Reply) -> None:
        sys.stdout.buffer.write(msgspec.json.encode(reply) + b"\n")
        sys.stdout.flush()

    def note(self, message: str) -> None:
        self.send(m.Progress(message))

    def prompt(self, message: str) -> None:
        self.send(m.Cue(message))

    def count(self, seconds: int) -> None:
        self.send(m.Countdown(seconds))

    def taken(self, take: Frames) -> None:
        self.send(plot_of(take, len(take) // 2))


def carry_out(errand: m.Errand, client: Client) -> str:
    studio = Studio(note=client.note, onlooker=client)
    match errand:
        case m.Teach(sign, says, more):
            learned: list[str] = []
            studio.teach([_named(sign)], learned.append, more=more, meaning=(clean_name(says), None))
            return learned[0]
        case m.Calibrate():
            return studio.calibrate()
        case m.Assign(sign, says, does):
            return studio.assign(_named(sign), ("" if does else clean_name(says), does))
        case m.Rename(sign, name):
            return studio.rename(_named(sign), _named(name))
        case m.Forget(sign):
            return studio.forget(_named(sign))
        case m.Unforget():
            return studio.bring_back()
        case m.Wear(name, hand):
            return studio.switch_wearer(_named(name), hand)
        case m.Export(path, model):
            return f"Wrote {export_takes(studio.profile, model, Path(path), client.note)} takes."
        case m.Restore(path):
            try:
                return studio.teach_from([Path(path)])
            except InputError as error:  # an upload's path means nothing to the wearer
                raise InputError(str(error).replace(path, "that file")) from None


def _named(name: str) -> str:
    if not name.strip():
        raise InputError("a name is needed; type one")
    return clean_name(name)


if __name__ == "__main__":
    os.nice(NICENESS)
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a parent may have left it ignored
    with suppress(KeyboardInterrupt, BrokenPipeError):
        try:
            Client().send(m.Done(carry_out(msgspec.json.decode(sys.stdin.buffer.read(), type=m.Errand), Client())))
        except (HandsayError, OSError) as error:
            Client().send(m.Failure(str(error)))
