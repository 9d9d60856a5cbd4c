"""Listening to a source for a few seconds, and judging each of its channels."""

import math
from collections import Counter
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, field

import numpy as np

from edge.features.channels import infer_channels
from firmware_bridge.arrays import Floats
from firmware_bridge.clock import SYSTEM_CLOCK, Clock
from firmware_bridge.frames import Frames, concatenated
from firmware_bridge.intake import Intake
from firmware_bridge.source import Fault, Mishaps, Source

START_S, POLL_S = 10.0, 0.1
PINNED_SHARE, MISSING_SHARE, FEWEST_LEVELS = 0.1, 0.2, 12


@dataclass(frozen=True)
class Reading:
    """`flag` is empty for a channel that seems well."""

    name: str
    kind: str
    last: float
    least: float
    most: float
    flag: str


@dataclass
class Checkup:
    batches: list[Frames] = field(default_factory=list)
    counts: Counter[str] = field(default_factory=Counter)
    fault: Fault | None = None

    @classmethod
    def of(
        cls, source: Source, seconds: float, progress: Callable[["Checkup"], None], clock: Clock = SYSTEM_CLOCK
    ) -> "Checkup":
        """For this long from the first frame; or until a fault, if that comes first."""
        checkup, deadline = cls(), clock.now() + START_S
        with closing(Intake(source)) as intake:
            while clock.now() < deadline and not intake.exhausted and (checkup.batches or not checkup.fault):
                match item := intake.take(POLL_S):
                    case Frames():
                        deadline = deadline if checkup.batches else clock.now() + seconds
                        if checkup.batches and checkup.batches[-1].channels != item.channels:  # a header came
                            checkup.batches.clear()
                        checkup.batches.append(item)
                        progress(checkup)
                    case Mishaps():
                        checkup.counts.update(item.counts)
                    case Fault():
                        checkup.fault = item
                        checkup.counts[item.kind] += 1
        return checkup

    @property
    def frames(self) -> Frames:
        """Since the last time that they went back, as they do when a port is opened again."""
        starts = [n for n in range(1, len(self.batches)) if self.batches[n].times[0] < self.batches[n - 1].times[-1]]
        return concatenated(self.batches[max(starts, default=0) :])

    def readings(self) -> list[Reading]:
        frames = self.frames
        readings = []
        for channel, column in zip(infer_channels(frames.channels, frames.values, {}), frames.values.T, strict=True):
            seen = column[np.isfinite(column)]
            numbers = (seen[-1], seen.min(), seen.max()) if len(seen) else (math.nan,) * 3
            last, least, most = map(float, numbers)
            readings.append(Reading(channel.name, channel.kind, last, least, most, _flag(seen, len(column))))
        return readings


def _flag(seen: Floats, count: int) -> str:
    if len(seen) < (1 - MISSING_SHARE) * count:
        return "often missing: check its wires" if len(seen) else "dead: it gives no values"
    levels, repeats = np.unique(seen, return_counts=True)
    if len(levels) == 1:
        return "dead: it never changed"
    # Noise visits an extreme once or twice. Only a limit is hit again and again.
    if len(levels) >= FEWEST_LEVELS and max(repeats[0], repeats[-1]) > PINNED_SHARE * count:
        return f"saturated at {levels[0 if repeats[0] > repeats[-1] else -1]:g}"
    return ""
