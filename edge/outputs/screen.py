"""What a small display shows: a row of marks, and below it the transcript with the current guess, or else a prompt
or a reply, a page at a time.
"""

import copy
import math
import re
from collections import deque
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

from edge.outputs.events import (
    EDITS,
    MODES,
    Action,
    Event,
    Guess,
    Notice,
    Ready,
    Recovered,
    Sign,
    Speaking,
    Status,
    Trouble,
    Typed,
    Unsure,
)
from firmware_bridge.errors import InputError

Font = ImageFont.FreeTypeFont | ImageFont.ImageFont

FONTS = ("wqy-microhei.ttc", "wqy-zenhei.ttc", "NotoSansCJK-Regular.ttc", "DroidSansFallbackFull.ttf", "DejaVuSans.ttf")
"""The first that is installed is used. All but the last have Chinese."""
TEXT_SIZE, LINE, MARKS = 12, 13, 12
MOST_WORDS, MOST_LETTERS = 40, 200
SOURCE_MARKS = {
    "unavailable": "no input",
    "disconnected": "unplugged",
    "silent": "no data",
    "unreadable": "garbled",
    "format": "format",
    "channels": "wrong glove",
    "overflow": "too slow",
}
OTHER_MARKS = {"sensor": "sensor", "stuck": "stuck", "units": "units", "speech": "speech"}


def load_font(path: str, size: int) -> Font:
    for name in [path] if path else FONTS:
        try:
            return ImageFont.truetype(name, size)  # Pillow looks for a bare name in the system's font folders
        except OSError:
            if path:
                raise InputError(f"can't use the font {Path(path)}; give a .ttf, .ttc or .otf file") from None
    return ImageFont.load_default(size)


class Screen:
    def __init__(self, size: tuple[int, int], font: str = "") -> None:
        self._size, self._font, self._small = size, load_font(font, TEXT_SIZE), ImageFont.load_default_imagefont()
        self._words: deque[str] = deque(maxlen=MOST_WORDS)
        self._guess = self._prompt = ""
        self._marks = {"source": "starting"}
        self._speaking = self._muted = False
        self._mode, self._seconds = "both", 0

    def copy(self) -> "Screen":
        """To draw from while this one goes on changing."""
        other = copy.copy(self)
        other._words, other._marks = self._words.copy(), self._marks.copy()
        return other

    def update(self, event: Event) -> bool:
        """Whether it could have changed anything."""
        match event:
            case Sign(text):
                self._words.append(text)
                self._guess = self._prompt = ""
            case Guess(best) | Unsure(best):
                self._guess = best
            case Notice("prompt", message):
                self._prompt, self._seconds = message, 0
            case Typed(text, "other"):
                self._prompt, self._seconds = text and f"> {text}", 0
            case Typed(text):
                self._words, self._prompt = deque([text], MOST_WORDS), ""
            case Status() if self._prompt:
                self._seconds += 1
            case Action(action, text, muted):
                self._muted = muted
                self._mode = action if action in MODES else self._mode
                if action in EDITS:
                    self._words = deque([text] * bool(text), MOST_WORDS)
            case Speaking(now):
                self._speaking = now
            case Trouble(kind) if kind in SOURCE_MARKS:
                self._marks["source"], self._guess = SOURCE_MARKS[kind], ""
            case Trouble(kind) if kind in OTHER_MARKS:
                self._marks[kind] = OTHER_MARKS[kind]
            case Ready():
                self._marks.pop("source", None)
            case Recovered(kind):
                self._marks.pop(kind, None)
            case _:
                return False
        return True

    def draw(self) -> Image.Image:
        image = Image.new("1", self._size)
        pen = ImageDraw.Draw(image)
        self._draw_marks(pen)
        text = " ".join([*self._words, *[f"({self._guess}?)"] * bool(self._guess)])
        count = (self._size[1] - MARKS) // LINE
        lines = self._wrapped(self._prompt or text[-MOST_LETTERS:])
        page = self._seconds // max(count, 2) % math.ceil(len(lines) / count)  # a second for each line
        for number, line in enumerate(lines[page * count :][:count] if self._prompt else lines[-count:]):
            pen.text((1, MARKS + LINE * (number + 1) - 3), line, 1, self._font, anchor="ls")
        return image

    def _draw_marks(self, pen: ImageDraw.ImageDraw) -> None:
        if self._speaking or self._muted:
            pen.polygon([(0, 3), (2, 3), (5, 0), (5, 9), (2, 6), (0, 6)], 1)
        if self._muted:
            pen.line([(8, 2), (13, 7)], 1)
            pen.line([(8, 7), (13, 2)], 1)
        elif self._speaking:
            pen.arc((3, 2, 9, 7), -50, 50, 1)
            pen.arc((2, -1, 13, 10), -50, 50, 1)
        left, marks = 17, [*self._marks.values(), *[self._mode] * (self._mode != "both")]
        room = (self._size[0] - left) // max(len(marks), 1) - 5
        crowded = sum(self._small.getlength(mark) + 5 for mark in marks) > self._size[0] - left
        for mark in marks:
            while crowded and self._small.getlength(mark) > room:
                mark = mark[:-1]
            width = round(self._small.getlength(mark)) + 3
            pen.rectangle((left, 0, left + width - 1, MARKS - 2), 1)
            pen.text((left + 2, -1), mark, 0, self._small)
            left += width + 2

    def _wrapped(self, text: str) -> list[str]:
        """At spaces, between Chinese characters, and anywhere within a word that is too long for a line."""
        lines = [""]
        for word in re.findall(r"\s*(?:[\u2e80-\u9fff]|[^\s\u2e80-\u9fff]+)", text):
            for piece in [word] if self._fits(word.strip()) else word:
                if self._fits(lines[-1] + piece):
                    lines[-1] += piece
                else:
                    lines.append(piece.strip())
        return lines

    def _fits(self, line: str) -> bool:
        return self._font.getlength(line, "1") < self._size[0]
