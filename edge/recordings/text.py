"""Delimited text files, as loggers and spreadsheets save them."""

import re
from array import array
from collections.abc import Iterator
from itertools import groupby, pairwise
from pathlib import Path

import numpy as np

from edge.recordings.takes import Note, ReadOptions, Take
from firmware_bridge.arrays import Doubles, Flags
from firmware_bridge.cells import MAX_LINE
from firmware_bridge.errors import InputError
from firmware_bridge.frames import Frames, channel_key
from firmware_bridge.layout import Layout, find_layout
from firmware_bridge.timing import GAP_S, guess_unit, spread_repeats

MAX_BYTES = 256 << 20
LINES_TO_LEARN = 120
MAX_BAD_SHARE = 0.1
PAUSE_FRAMES, SHORTEST_PAUSE_S = 20, 0.3
SLIP_ROWS = 2
_TAGS = ("label", "signer", "session", "take")
_GROUPED = re.compile(r"-?[1-9]\d{0,2}([.,])\d{3}")

Tags = tuple[str, ...]


def read_text(path: Path, options: ReadOptions, note: Note) -> list[Take]:
    """The file's takes. One ends where the clock jumps, or the label, signer, session or take column changes."""
    numbers, lines = _lines(path)
    layout, first = find_layout(lines[:LINES_TO_LEARN], options.columns, options.channels)
    heading = set(lines[:first])
    tagged = [layout.roles.index(role) if role in layout.roles else None for role in _TAGS]
    rows, tags, bad = array("d"), list[Tags](), []  # lists of floats would take several times the memory
    for number, line in zip(numbers[first:], lines[first:], strict=True):
        cells = layout.cells(line)
        if row := layout.numbers(cells):
            rows.extend(row)
            own = tuple("" if column is None else cells[column] for column in tagged)
            tags.append(tags[-1] if tags and tags[-1] == own else own)
        elif line not in heading and tuple(cells) != layout.names and not line.startswith("#"):
            bad.append(f"line {number}, {line[:80]!r}")
    trouble = (
        f"{len(bad)} of its {len(tags) + len(bad)} lines are not whole rows of plain numbers, first {bad[0]}"
        if bad
        else ""
    )
    if not rows or len(bad) > max(2, MAX_BAD_SHARE * len(tags)):
        raise InputError(f"it is damaged: {trouble}")
    _refuse_thousands(numbers[first:], lines[first:], layout)
    if bad:
        note(f"skipped part of {path}: {trouble}")
    return _split(path, layout, np.reshape(rows, (len(tags), -1)), _without_slips(tags), options)


def _lines(path: Path) -> tuple[list[int], list[str]]:
    """The lines that hold anything, and their numbers."""
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"it is larger than {MAX_BYTES >> 20} MiB; split it into several files")
    # Logs begin with boot noise, so bad bytes matter only where they land in a name or a number.
    text = path.read_text("utf-8-sig", errors="replace")
    if text.count("\0") > len(text) // 4 or text.count("\ufffd") > len(text) // 4:
        raise InputError("it is not UTF-8 text; save it as CSV in UTF-8")
    lines = {number: line for number, line in enumerate(text.split("\n"), 1) if line.strip(' \t,;|"\x1a')}
    if not lines:
        raise InputError("it is empty")
    if max(map(len, lines.values())) > MAX_LINE:
        raise InputError(f"it has a line of more than {MAX_LINE} characters; write one frame a line")
    return list(lines), list(lines.values())


def _refuse_thousands(numbers: list[int], lines: list[str], layout: Layout) -> None:
    """A comma in a number is read as the decimal mark, which is safe only if nothing suggests that it isn't."""
    if layout.keys or (layout.separator == "," and not any('"' in line for line in lines)):
        return
    if not any("," in line for line in lines):
        return

    def cells() -> Iterator[tuple[int, str]]:
        return ((number, cell) for number, line in zip(numbers, lines, strict=True) for cell in layout.cells(line))

    surely_decimal = any(re.fullmatch(r"-?\d+,\d+", cell) and not _GROUPED.fullmatch(cell) for _, cell in cells())
    for number, cell in cells():
        if (grouped := _GROUPED.fullmatch(cell)) and grouped[1] == ("." if surely_decimal else ","):
            raise InputError(
                f"{cell} on line {number} could be a decimal or thousands; save numbers ungrouped, with a point"
            )


def _without_slips(tags: list[Tags]) -> list[Tags]:
    """A row or two whose label is that of the take beside them, but for its case or form, belong to that take."""

    def plain(own: Tags) -> list[str]:
        return [channel_key(tag) for tag in own]

    runs, mended = [(own, len(list(run))) for own, run in groupby(tags)], list[Tags]()
    for number, (own, length) in enumerate(runs):
        beside = runs[max(number - 1, 0) : number + 2] if length <= SLIP_ROWS else []
        takes = (other for other, rows in beside if rows > 2 * SLIP_ROWS and plain(other) == plain(own))
        mended += [next(takes, own)] * length
    return mended


def _pauses(steps: Doubles, breaks: Flags) -> Flags:
    """The steps that part two takes: long ones, and short pauses if they cut several takes of like length.

    Any other short pause is a dropout within a take.
    """
    long = steps > GAP_S
    short = steps > max(PAUSE_FRAMES * np.median(steps), SHORTEST_PAUSE_S)
    lengths = np.diff([-1, *np.flatnonzero(breaks | long | short), len(steps)])
    return long | short if len(lengths) > 2 and lengths.min() >= np.median(lengths) / 2 else long


def _split(path: Path, layout: Layout, table: Doubles, tags: list[Tags], options: ReadOptions) -> list[Take]:
    ticks = table[:, -1]
    unit = (layout.unit or guess_unit(ticks)) if layout.has_clock and np.ptp(ticks) else None
    breaks = np.array([one != other for one, other in pairwise(tags)], bool)
    if layout.has_clock:
        breaks |= np.diff(ticks) < 0
    if unit:
        breaks |= _pauses(np.diff(spread_repeats(ticks)) * unit, breaks)
    with np.errstate(over="ignore"):
        values = table[:, : len(layout.channels)].astype(np.float32)
    takes = []
    for index, (start, stop) in enumerate(pairwise([0, *np.flatnonzero(breaks) + 1, len(table)])):
        if unit and ticks[stop - 1] > ticks[start]:
            frames = Frames(
                spread_repeats(ticks[start:stop] - ticks[start]) * unit, values[start:stop], layout.channels
            )
        else:
            frames = Frames.at_rate(values[start:stop], options.rate_hz, layout.channels)
        label, signer, session, _ = tags[start]
        takes.append(Take(frames, label, signer, session, str(path), index))
    return takes
