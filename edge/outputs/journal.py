"""Events for the system's log, which outlasts them, is on the SD card, and can be read by others."""

import os

from edge.outputs.events import Event, Notice, Ready, Sign, Trouble

MOST_MESSAGES = 1000


def is_journal() -> bool:
    """Whether standard output goes to systemd's journal."""
    output = os.fstat(1)
    return os.environ.get("JOURNAL_STREAM") == f"{output.st_dev}:{output.st_ino}"


class Journal:
    """Each message is logged once, or a glove that naps between signs would log all day. No text, unless asked."""

    def __init__(self, with_text: bool = False) -> None:
        self._with_text, self._logged = with_text, set[str]()

    def show(self, event: Event) -> None:
        match event:
            case Sign(text) if self._with_text:
                print(f"Said: {text}", flush=True)
            case Notice("reload", message):  # it answers the owner, each time
                print(message, flush=True)
            case Ready(source):
                self._log(f"Reading {source}.")
            case Trouble(kind, message) | Notice(kind, message) if kind != "prompt":
                self._log(message)

    def close(self) -> None:
        pass

    def _log(self, message: str) -> None:
        if message not in self._logged and len(self._logged) < MOST_MESSAGES:
            self._logged.add(message)
            print(message, flush=True)
