"""An endless stream of bytes to frames."""

from collections import Counter, deque
from collections.abc import Iterator, Sequence

import numpy as np

from firmware_bridge.cells import MAX_LINE
from firmware_bridge.checksum import verified
from firmware_bridge.device_clock import DeviceClock, Row
from firmware_bridge.errors import InputError
from firmware_bridge.frames import Frames, are_unnamed
from firmware_bridge.keyed import alpha_cells
from firmware_bridge.layout import Layout, find_layout, usual_keys
from firmware_bridge.source import Fault, Mishaps
from firmware_bridge.timing import GAP_S, ArrivalTimes, guess_unit

ROWS_TO_LEARN = 8
PATIENCE_LINES = 48

Parsed = Frames | Fault | Mishaps


class LineStream:
    """Learns the layout from the first rows, skips lines that don't fit, and learns afresh when none do.

    The frames' times never go back. `owed` counts the lines that await a bare newline, as an OpenGloves glove's do.
    """

    def __init__(self, expected_hz: float, columns: Sequence[str] = (), expected_channels: int = 0) -> None:
        self.owed = 0
        self._columns, self._expected_channels = columns, expected_channels
        self._partial = b""
        self._unread: deque[str] = deque(maxlen=PATIENCE_LINES)
        self._misfits = 0
        self._mishaps: Counter[str] = Counter()
        self._arrivals = ArrivalTimes(expected_hz, self._mishaps)
        self._recent: list[str] = []
        self._sample = ""
        self._layout: Layout | None = None
        self._clock: DeviceClock | None = None

    def feed(self, data: bytes, now: float) -> Iterator[Parsed]:
        """The frames completed by bytes that arrived at host time `now`."""
        *lines, partial = (self._partial + data).replace(b"\r", b"\n").split(b"\n")
        self._partial = partial[: MAX_LINE + 1]
        if len(partial) > MAX_LINE:
            yield self.complaint("the bytes never end a line")
        rows: list[Row] = []
        for line in (line.decode("utf-8-sig", "replace") for line in lines if 0 < len(line) <= MAX_LINE):
            if self._keys_changed(line):
                yield from self._frames(rows, now)
                rows, self._layout, self._misfits = [], None, 0
                self._unread.clear()
            layout = self._layout
            self.owed += bool(layout.separator == "alpha" if layout else alpha_cells(line))
            if layout and (row := layout.numbers(layout.cells(line))):
                rows.append(row)
                self._misfits, self._sample = 0, ""
                self._unread.clear()
                continue
            if layout and not self._columns and layout.is_renamed_by(line):
                yield from self._frames(rows, now)
                rows, self._layout, self._misfits = [], None, 0
            elif layout and not layout.is_header(line):
                self._mishaps["bad checksums" if layout.checked and not verified(line) else "bad lines"] += 1
            self._unread.append(line)
            self._misfits += 1
            if self._misfits % ROWS_TO_LEARN == 0 and (not self._layout or self._misfits >= PATIENCE_LINES):
                yield from self._frames(rows, now)
                rows = []
                yield from self._learn(now)
        yield from self._frames(rows, now)
        if self._mishaps:
            yield Mishaps(dict(self._mishaps))
            self._mishaps.clear()

    def complaint(self, cause: str) -> Fault:
        """For bytes that give no frames. Text that can be read is no matter of the baud rate."""
        lines = [*self._unread, self._partial.decode(errors="replace")]
        text = "".join(lines).replace("\t", " ")
        if 10 * sum(letter == "\ufffd" or not letter.isprintable() for letter in text[-2000:]) > len(text[-2000:]):
            return Fault("unreadable", f"{cause}; check the baud rate")
        self._sample = self._sample or next((line[:60] for line in reversed(lines[:-1] or lines) if line), "")
        return Fault(
            "format",
            f"{cause}; it sent {self._sample!r}, and should print ten whole frames a second or more, one a line",
        )

    def _keys_changed(self, line: str) -> bool:
        """A sensor may start late, or a key that filled the first lines may turn out to be rare."""
        if not (self._layout and self._layout.keys):
            return False
        self._recent.append(line)
        if len(self._recent) < PATIENCE_LINES:
            return False
        keys, self._recent = usual_keys(self._layout.separator, self._recent[-2 * ROWS_TO_LEARN :]), []
        return len(keys) > 1 and {*keys} != {*self._layout.keys}

    def _learn(self, now: float) -> Iterator[Parsed]:
        lines = list(self._unread)
        try:
            layout, first = find_layout(lines, self._columns, self._expected_channels)
            rows = [row for line in lines[first:] if (row := layout.numbers(layout.cells(line)))]
            if len(rows) < ROWS_TO_LEARN - 1 or self._is_chatter(layout):
                raise InputError("its lines are not rows of numbers")
        except InputError as error:
            if self._misfits >= PATIENCE_LINES:
                yield self.complaint(str(error))
            return
        self._layout, self._misfits, ticks = layout, 0, np.array(rows)[:, -1]
        self._unread.clear()
        seconds, self._clock = self._clock.seconds if self._clock else 0.0, None
        with np.errstate(over="ignore", invalid="ignore"):
            if layout.has_clock and (unit := layout.unit or guess_unit(ticks)):
                usual = float(np.nan_to_num(np.median(np.diff(ticks)) * unit))
                if 0 < usual <= GAP_S / 2:  # one that ticks slower than the frames tells less than their arrival
                    self._clock = DeviceClock(unit, usual, seconds and seconds + 2 * GAP_S, self._mishaps)
        yield from self._frames(rows, now)

    def _is_chatter(self, layout: Layout) -> bool:
        """Whether these are lines such as `Calibrating 7`, which must not displace the real rows."""
        unfit = are_unnamed(layout.channels) and self._expected_channels not in (0, len(layout.channels))
        return unfit and ("label" in layout.roles or self._layout is not None)

    def _frames(self, rows: list[Row], now: float) -> Iterator[Frames]:
        if not (rows := list(self._clock.stamp(rows)) if self._clock else rows) or not self._layout:
            return
        table, channels = np.array(rows), self._layout.channels
        with np.errstate(over="ignore"):
            values = table[:, : len(channels)].astype(np.float32)
        if missing := int(np.isnan(values).sum()):
            self._mishaps["missing values"] += missing
        yield Frames(table[:, -1] if self._clock else self._arrivals.stamp(len(rows), now), values, channels)
