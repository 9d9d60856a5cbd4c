"""The one transcript: what each sign adds to it or does to it, and when it is spoken."""

from collections import deque
from collections.abc import Callable

from msgspec.structs import replace

from edge.outputs.events import Action, Sign, Typed
from edge.store.profile import ActionName

MOST_WORDS = 200
PAUSE_S = 10.0
"""Signs that were said before a pause this long are not spoken again with those after it."""


class Utterance:
    """With `preview`, words are held until the speak action. Otherwise each is said at once, and speak repeats them."""

    def __init__(self, say: Callable[[str], None] | None = None, preview: bool = False, muted: bool = False) -> None:
        self.say, self.preview, self.muted = say, preview, muted
        self._words: deque[str] = deque(maxlen=MOST_WORDS)
        self._last_spoken, self._last_at = "", 0.0

    @property
    def text(self) -> str:
        return " ".join(self._words)

    def add(self, sign: Sign) -> Sign:
        self._append(sign.text, sign.t)
        return replace(sign, transcript=self.text)

    def correct(self, text: str, wrong: str, t: float) -> Action:
        """With no such word to replace, it stands for a sign that was made at `t`."""
        if wrong in self._words:
            self._words[-1 - [*reversed(self._words)].index(wrong)] = text
            self._speak("" if self.preview else text)
        else:
            self._append(text, t)
        return Action("correct", self.text, self.muted)

    def type(self, text: str) -> Typed:
        """It is said at once. Words that are held stay held."""
        self._speak(text)
        self._last_spoken = text
        if not self.preview:
            self._words.clear()
        return Typed(text, "wearer")

    def act(self, action: ActionName) -> Action:
        """Those that choose between signs and letters change nothing here."""
        match action:
            case "speak" if not self.muted:  # or what was held would be gone unheard
                self._last_spoken = self.text or self._last_spoken
                self._speak(self._last_spoken)
                self._words.clear()
            case "undo":
                self._last_spoken = ""
                if self._words:
                    self._words.pop()
            case "clear":
                self._words.clear()
                self._last_spoken = ""
            case "mute":
                self.muted = not self.muted
        return Action(action, self.text, self.muted)

    def _append(self, text: str, t: float) -> None:
        if not self.preview:
            if not 0 <= t - self._last_at <= PAUSE_S:
                self._words.clear()
            self._speak(text)
        self._words.append(text)
        self._last_spoken, self._last_at = "", t

    def _speak(self, text: str) -> None:
        if text and self.say and not self.muted:
            self.say(text)
