"""How a run of lines is laid out. Files and serial ports are both read through this."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from firmware_bridge.arrays import Doubles
from firmware_bridge.cells import SEPARATORS, is_word, read_number, split_cells, without_stamp
from firmware_bridge.checksum import has_checksum, verified
from firmware_bridge.columns import Role, clock_unit, role_of
from firmware_bridge.errors import InputError
from firmware_bridge.frames import are_unnamed, check_names, unnamed
from firmware_bridge.keyed import READERS
from firmware_bridge.timing import climbs, is_counter, looks_like_clock


@dataclass(frozen=True)
class Layout:
    """The separator or the name of a keyed format, and each column's name and role. `checked` lines have a checksum.

    `keys` are a keyed format's own names for the columns.
    """

    separator: str
    names: tuple[str, ...]
    roles: tuple[Role, ...]
    keys: tuple[str, ...] = ()
    checked: bool = False

    @cached_property
    def channels(self) -> tuple[str, ...]:
        return tuple(name for name, role in zip(self.names, self.roles, strict=True) if role == "channel")

    @cached_property
    def _numeric(self) -> list[int]:
        channels = [column for column, role in enumerate(self.roles) if role == "channel"]
        return [*channels, self.roles.index("clock")] if self.has_clock else channels

    @property
    def has_clock(self) -> bool:
        return "clock" in self.roles

    @property
    def unit(self) -> float | None:
        """Seconds per tick of the clock, if its name says."""
        return clock_unit(self.names[self.roles.index("clock")]) if self.has_clock else None

    def cells(self, line: str) -> list[str]:
        """None if the line's checksum is wrong, or it lacks a key."""
        line = verified(line) if self.checked else line
        if not self.keys:
            return split_cells(line, self.separator)
        found = READERS[self.separator](without_stamp(line))
        return [found[key] for key in self.keys] if all(key in found for key in self.keys) else []

    def is_header(self, line: str) -> bool:
        """Whether a line that is no row names as many columns."""
        return len(names := self._names_in(line)) == len(self.names) and not _count_numbers(names)

    def is_renamed_by(self, line: str) -> bool:
        return (
            self.separator != " "
            and self.is_header(line)
            and tuple(self._names_in(line)) != self.names
            and len(self.names) > 1
        )

    def _names_in(self, line: str) -> list[str]:
        return [] if self.keys else header_names(_unchecked(line) if self.checked else line, self.separator)

    def numbers(self, cells: list[str]) -> list[float] | None:
        """A row's channels, then its clock if there is one. None for a line that is not a whole row."""
        width = len(self.names)
        if len(cells) < width or any(cells[width:]) or not any(cells):
            return None
        row = []
        for column in self._numeric:
            if (value := read_number(cells[column])) is None:
                return None
            row.append(value)
        return None if self.has_clock and math.isnan(row[-1]) else row


def find_layout(lines: Sequence[str], columns: Sequence[str] = (), channels: int = 0) -> tuple[Layout, int]:
    """The layout that most of these lines share, and the index of the first row.

    `columns` replaces any header. `channels`, if known, settles whether the first of unnamed columns is a clock.
    """
    checked = 2 * sum(map(has_checksum, lines)) > len(lines)
    lines = list(map(_unchecked, lines)) if checked else lines
    layout, first = _keyed(lines, columns) or _delimited(lines, columns, channels)
    check_names(layout.channels)
    return replace(layout, checked=checked), first


def usual_keys(style: str, lines: Sequence[str]) -> tuple[str, ...]:
    """Those of most lines. Others, such as a battery level that is sent now and then, are left out."""
    found = _read_keyed(style, lines)
    counts = Counter(key for cells in found.values() for key in cells)
    return tuple(key for key, count in counts.items() if 4 * count > 3 * len(found))


def _read_keyed(style: str, lines: Sequence[str]) -> dict[int, dict[str, str]]:
    return {index: cells for index, line in enumerate(lines) if (cells := READERS[style](without_stamp(line)))}


def _unchecked(line: str) -> str:
    """A line's content, if its checksum is right. A header may go without one."""
    return verified(line) if has_checksum(line) or not header_names(line, ",") else line


def _keyed(lines: Sequence[str], columns: Sequence[str]) -> tuple[Layout, int] | None:
    for style in READERS:
        found = _read_keyed(style, lines)
        if 2 * len(found) > len(lines):
            keys = usual_keys(style, lines)
            rows = {index: [cells[key] for key in keys] for index, cells in found.items() if cells.keys() >= {*keys}}
            if len(keys) < 2 or not rows:
                raise InputError("its lines don't each name the same two values or more")
            if columns and len(columns) != len(keys):
                raise InputError(
                    f"its rows have {len(keys)} values but {len(columns)} were named; write - for each to leave out"
                )
            names, table = list(columns or keys), list(rows.values())
            layout = _unnamed(style, len(keys), table, 0) if are_unnamed(tuple(names)) else _named(style, names, table)
            return replace(layout, keys=keys), min(rows)
    return None


def _delimited(lines: Sequence[str], columns: Sequence[str], channels: int) -> tuple[Layout, int]:
    candidates = {separator: _rows(lines, separator) for separator in SEPARATORS}
    separator = max(candidates, key=lambda each: sum(map(_count_numbers, candidates[each].values())))
    rows = candidates[separator]
    if not rows:
        raise InputError("it has no rows of numbers")
    first, filled = min(rows), max(map(_filled, rows.values()))
    if rows[first][:filled] == [str(column) for column in range(filled)] and len(rows) > 1 and filled > 2:
        del rows[first]  # pandas' header for unnamed columns
        first = min(rows)
    widths = range(filled, len(rows[first]) + 1)
    if columns and len(columns) not in widths:
        raise InputError(f"its rows have {filled} columns but {len(columns)} were named; write - for each to leave out")
    names = list(columns) or _header(lines, first, widths, separator)
    table = list(rows.values())
    return _named(separator, names, table) if names else _unnamed(separator, filled, table, channels), first


def header_names(line: str, separator: str) -> list[str]:
    """The cells of a line that is mostly words, and otherwise nothing."""
    cells = split_cells(line.lstrip("#/% "), separator)
    return cells[: _filled(cells)] if 2 * _count_numbers(cells) < _filled(cells) else []


def _count_numbers(cells: list[str]) -> int:
    return sum(value is not None and not math.isnan(value) for value in map(read_number, cells))


def _filled(cells: list[str]) -> int:
    """The number of cells up to the last that holds anything."""
    return max((column + 1 for column, cell in enumerate(cells) if cell), default=0)


def _rows(lines: Sequence[str], separator: str) -> dict[int, list[str]]:
    """By line, the cells of the rows: they begin with the first that has the usual width and number of words."""
    split = {index: cells for index, line in enumerate(lines) if _count_numbers(cells := split_cells(line, separator))}
    shapes = {index: (len(cells), sum(map(is_word, cells))) for index, cells in split.items()}
    counts = Counter(shapes.values())
    if not counts:
        return {}
    width, words = usual = max(counts, key=lambda shape: (counts[shape], shape[0] - shape[1]))
    first = min(index for index in shapes if shapes[index] == usual)
    alike = {index for index, (cells, worded) in shapes.items() if cells == width and worded <= words + 1}
    while first - 1 in alike:  # a label may be a word in one row and a digit in the next
        first -= 1
    return {index: split[index] for index in sorted(alike) if index >= first}


def _header(lines: Sequence[str], first: int, widths: range, separator: str) -> list[str]:
    """The nearest line above the rows that names each column, or else one among them, as a device repeats it.

    A row of units, which repeats itself, gives way.
    """
    above = [names for line in reversed(lines[:first]) if (names := header_names(line, separator))]
    below = [header_names(line, separator) for line in lines[first:] if separator != " "]
    candidates = above + [names for names in below if not _count_numbers(names) and len(names) > 1]
    if fitting := [names for names in candidates if len(names) in widths and all(names[1:])]:
        return next((names for names in fitting if len(set(names)) == len(names)), fitting[0])
    if above and separator != " " and len(above[0]) >= max(3, widths.start - 2):
        raise InputError(f"its header has {len(above[0])} names for {widths.start} columns; name them with --columns")
    return []


def _is_text(table: list[list[str]], column: int) -> bool:
    cells = [row[column] for row in table]
    return sum(map(is_word, cells)) > _count_numbers(cells)


def _named(separator: str, names: list[str], table: list[list[str]]) -> Layout:
    if any("\ufffd" in name for name in names):
        raise InputError("its header is not UTF-8 text; save it as UTF-8")
    roles = [role_of(name) for name in names]
    for column, name in enumerate(names):
        # T is a thumb unless it climbs, and `index` a finger unless it counts the rows.
        if roles[column] == "clock" and len(name) == 1 and not climbs(_numbers_in(table, column)):
            roles[column] = "channel"
        counts_rows = name.casefold() == "index" and column == 0 and is_counter(_numbers_in(table, 0))
        unreadable = roles[column] in ("channel", "clock") and _is_text(table, column)
        if unreadable or counts_rows or (roles[column] == "clock" and "clock" in roles[:column]):
            roles[column] = "skip"
    labels = [column for column, role in enumerate(roles) if role == "label"]
    for column in sorted(labels, key=lambda column: not _is_text(table, column))[1:]:  # a name beats a number
        roles[column] = "skip"
    return Layout(separator, tuple(names), tuple(roles))


def _unnamed(separator: str, width: int, table: list[list[str]], expected: int) -> Layout:
    """The first column may be the clock, and the first column of words is the label."""
    roles: list[Role] = ["skip" if _is_text(table, column) else "channel" for column in range(width)]
    if "skip" in roles:
        roles[roles.index("skip")] = "label"
    first, spare = _numbers_in(table, 0), roles.count("channel") - expected
    if roles.count("channel") > 1 and spare and (looks_like_clock(first) or (spare == 1 and climbs(first))):
        roles[0] = "clock"
    channels = iter(unnamed(width))
    return Layout(separator, tuple(next(channels) if role == "channel" else role for role in roles), tuple(roles))


def _numbers_in(table: list[list[str]], column: int) -> Doubles:
    return np.array([value for row in table if (value := read_number(row[column])) is not None], np.float64)
