"""What a column is for, going by its name."""

import re
from typing import Literal

Role = Literal["channel", "clock", "label", "signer", "session", "take", "skip"]

_UNITS = {
    **dict.fromkeys(("s", "sec", "secs", "seconds"), 1.0),
    **dict.fromkeys(("ms", "msec", "millis", "milliseconds"), 1e-3),
    **dict.fromkeys(("us", "usec", "μs", "micros", "microseconds"), 1e-6),
    **dict.fromkeys(("ns", "nanos", "nanoseconds"), 1e-9),
}
_CLOCK_WORDS = {"time", "timestamp", "datetime", "clock", "elapsed", "uptime", "epoch", "millis", "micros"}
_NAMES: dict[Role, str] = {
    "clock": "t|ts",
    "label": r"(\w+ )?(label|class|target)|sign|gesture|gloss|letter|word",
    "signer": "signer|user|subject|participant|person",
    "session": "session",
    "take": "take|trial|rep|repetition|recording",
    "skip": r"|-|id|idx|n|no|row|frame|sample|seq|sequence|count|counter|packet|date|dt|"
    r"crc|checksum|hz|fps|rate|sampl(e|ing) (hz|rate)|unnamed",
}


def words(name: str) -> list[str]:
    """`leftIndex_2 (raw)` is left, index, 2, raw."""
    return re.findall(r"[^\W\d_]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())


def role_of(name: str) -> Role:
    parts = words(name)
    if _CLOCK_WORDS.intersection(parts) or (parts and parts[-1] in _UNITS and parts[:-1] in ([], ["t"], ["ts"])):
        return "clock"
    stem = re.sub(r" (id|name|no|number|num|index|idx)$|(?<=^unnamed) \d+$", "", " ".join(parts))
    return next((role for role, pattern in _NAMES.items() if re.fullmatch(pattern, stem)), "channel")


def clock_unit(name: str) -> float | None:
    """Seconds per tick, if the name says."""
    return next((_UNITS[word] for word in words(name) if word in _UNITS), None)
