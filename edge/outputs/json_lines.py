"""Events for other programs."""

import os
import sys

import msgspec

from edge.outputs.events import Event, Trouble


class JsonLines:
    """One object a line on standard output, unbuffered. Faults are also put into words on standard error."""

    def show(self, event: Event) -> None:
        os.write(sys.stdout.fileno(), msgspec.json.encode(event) + b"\n")
        if isinstance(event, Trouble):
            print(event.message, file=sys.stderr, flush=True)

    def close(self) -> None:
        pass
