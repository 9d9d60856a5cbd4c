"""Events for a person."""

from rich.console import Console
from rich.live import Live
from rich.text import Text

from edge.outputs.events import MODES, Action, Event, Guess, Notice, Ready, Sign, Status, Trouble, Typed, Unsure
from edge.outputs.qr import print_link

WORDS_A_LINE = 12


class Terminal:
    """On a terminal: the transcript, with the current guess and the frame rate below it. In a pipe: a sign a line."""

    def __init__(self, results: Console | None = None, notes: Console | None = None) -> None:
        self._results = results or Console()
        self._notes = notes or (self._results if self._results.is_terminal else Console(stderr=True))
        self._words: list[str] = []
        self._link = ""
        self._guess, self._unsure, self._rate_hz = "", "", 0.0
        self._muted, self._mode, self._counts = False, "both", ""
        self._live = (
            Live(console=self._results, auto_refresh=False, transient=True) if self._results.is_terminal else None
        )
        if self._live:
            self._live.start()

    def show(self, event: Event) -> None:
        match event:
            case Ready(source, _, link):
                if link not in ("", self._link):
                    self._link = link
                    self._notes.print(Text("Open this link on the phone. Whoever has it can read what is said.", "dim"))
                    print_link(self._notes, link)
                self._notes.print(Text(f"Reading {source}. Ctrl-C stops.", "dim"), soft_wrap=True)
            case Notice(kind, message) if kind != "prompt":
                self._notes.print(Text(message, "dim"), soft_wrap=True)
            case Trouble(_, message):
                self._notes.print(Text(message, "yellow"), soft_wrap=True)
            case Sign(text):
                self._words.append(text)
                self._unsure = ""
            case Action():
                self._act(event)
            case Typed(text, by):
                self._end_line()
                (self._results if by == "wearer" else self._notes).print(
                    Text(text if by == "wearer" else f"> {text}", "bold"), soft_wrap=True
                )
            case Unsure(best):
                self._unsure = f"{best}? (unsure, so not said)"
            case Guess(best):
                self._guess = best
            case Status(rate_hz, counts):
                self._rate_hz, self._counts = rate_hz, "".join(f"{kind}: {count}   " for kind, count in counts.items())
        if not self._live or len(self._words) >= WORDS_A_LINE:
            self._end_line()
        if self._live:
            marks = self._counts + "muted   " * self._muted + f"only {self._mode}   " * (self._mode != "both")
            status = f"\n{self._rate_hz:3.0f} frames/s   {marks}guess: {self._guess or self._unsure}"
            self._live.update(Text.assemble((" ".join(self._words), "bold"), (status, "dim")), refresh=True)

    def close(self) -> None:
        if self._live:
            self._live.stop()
        self._end_line()

    def _act(self, event: Action) -> None:
        self._muted = event.muted
        if event.action in MODES:
            self._mode = event.action
        elif event.action == "speak":
            self._end_line()
        elif event.action in ("undo", "clear") and self._words:
            del self._words[-1 if event.action == "undo" else 0 :]
        elif event.action != "mute":  # those words have left the line that can be redrawn
            self._notes.print(Text(f"({event.action}) {event.text}", "dim"), soft_wrap=True)

    def _end_line(self) -> None:
        if self._words:
            self._results.print(Text(" ".join(self._words), "bold"), soft_wrap=True)
            self._words.clear()
