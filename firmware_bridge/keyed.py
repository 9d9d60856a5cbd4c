"""Lines that name their own values: the Arduino plotter's, JSON, and the OpenGloves alpha encoding.

Each reader gives the line's cells by name, or nothing if the line is not wholly of its kind.
"""

import json
import re
from collections.abc import Callable, Iterator

from firmware_bridge.columns import words
from firmware_bridge.frames import MAX_CHANNELS

Cells = dict[str, str]

_PAIR = re.compile(r"[\s,;|]*([^\W\d][^:=,;|\t]{0,63}?) *[:=] *([^\s,;|:=]+(?:[\s,]+[-+.]?\d[^\s,;|:=]*)*)")
_LEADING_NUMBER = re.compile(r"\s*(\d[\d.]*)[\s,;|]")
_UNIT = re.compile(r"(?<=\d)(%|°|deg|[mu]?s|m?V|g)$")
_NOT_A_NUMBER = re.compile(r"(?<=[:,\[]) *-?(nan|inf|ovf)(?= *[,\]}])")
_ALPHA_FIELD = re.compile(r"(\([A-Z]{1,4}\)|[A-Z]) *(-?\d*)")
_ALPHA_LINE = re.compile(r"(?:(?:\([A-Z]{1,4}\)|[A-Z])(?: *-?\d+)?)+")
_FINGERS = dict(zip("ABCDE", ("thumb", "index", "middle", "ring", "little"), strict=True))
_ALPHA_NAMES = {
    **_FINGERS,
    **{f"({key}B)": f"{finger}_splay" for key, finger in _FINGERS.items()},
    **{
        f"({key}A{joint})": f"{finger}_joint_{n}"
        for key, finger in _FINGERS.items()
        for n, joint in enumerate("ABCD", 1)
    },
}
"""Joystick, trigger and buttons say nothing of a sign."""
_VECTOR = re.compile(r"[agm]|(acc|gyr|mag|grav|pos)\w*")
_QUATERNION = re.compile(r"q|quat\w*")


def plotter_cells(line: str) -> Cells:
    """`thumb:312,index:298`, also with spaces, tabs or semicolons between, or `=` for the colon.

    A name may have several numbers, as in `flex: 312,298`, and a bare number in front is `t`.
    """
    clock = _LEADING_NUMBER.match(line)
    named: dict[str, object] = {"t": clock[1]} if clock else {}
    done = clock.end() if clock else 0
    while pair := _PAIR.match(line, done):
        if pair[1] in named:  # two lines run together
            return {}
        values = [_UNIT.sub("", value) for value in re.split(r"\s+" if ";" in line else r"[\s,]+", pair[2])]
        named[pair[1]], done = values if len(values) > 1 else values[0], pair.end()
    return dict(_leaves("", named)) if len(named) > bool(clock) and not line[done:].strip(" \t,;|") else {}


def json_cells(line: str) -> Cells:
    """`{"flex": [1, 2], "imu": {"acc": [0, 0, 1]}}` has flex_1, flex_2, imu_acc_x... A bare array is unnamed."""
    if line.lstrip()[:1] not in ("{", "["):
        return {}
    try:
        document = json.loads(
            _NOT_A_NUMBER.sub("null", line.rstrip(", ")), parse_int=str, parse_float=str, parse_constant=str
        )
        leaves = list(_leaves("", document))
    except (ValueError, RecursionError):
        return {}
    if isinstance(document, list):
        leaves = [(f"col{number}", cell) for number, (_, cell) in enumerate(leaves, 1)]
    return dict(leaves) if len(leaves) <= MAX_CHANNELS else {}


def alpha_cells(line: str) -> Cells:
    """`A312B298C305D290E301F512G512P0L(AB)511`."""
    if not _ALPHA_LINE.fullmatch(line := line.strip()):
        return {}
    fields = _ALPHA_FIELD.findall(line)
    cells = {_ALPHA_NAMES[key]: value for key, value in fields if value and key in _ALPHA_NAMES}
    is_one_line = len({key for key, _ in fields}) == len(fields)
    return cells if is_one_line and len(cells) >= len(_FINGERS) else {}


READERS: dict[str, Callable[[str], Cells]] = {"json": json_cells, "alpha": alpha_cells, "plotter": plotter_cells}


def _leaves(name: str, value: object) -> Iterator[tuple[str, str]]:
    if isinstance(value, list):
        last = "".join(words(name)[-1:])
        axes = "xyz" if _VECTOR.fullmatch(last) else "wxyz" if _QUATERNION.fullmatch(last) else ""
        value = dict(zip(axes if len(axes) == len(value) else range(1, len(value) + 1), value, strict=True))
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _leaves(f"{name}_{key}" if name else str(key), inner)
    else:
        yield name, "null" if value is None else str(value)
