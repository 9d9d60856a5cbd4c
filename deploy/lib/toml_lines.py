"""Setting one key of a TOML text, and leaving its comments and order alone."""

import json
import re

import msgspec

Value = str | list[str]


def with_key(text: str, key: str, value: Value, table: str = "") -> str:
    """It takes the place of the key, or of a commented example of it, or else goes first in its table."""
    lines = text.splitlines()
    if table and _header(lines, table) is None:
        lines += ["", f"[{table}]"]
    start = _header(lines, table) + 1 if table else 0
    end = next((row for row in range(start, len(lines)) if re.match(r"\s*\[", lines[row])), len(lines))
    name = key.replace("_", "[_-]")

    def row_of(lead: str) -> int | None:
        return next((row for row in range(start, end) if re.match(rf"(?i){lead}{name}\s*=", lines[row])), None)

    if (first := row_of(r"\s*")) is not None:
        after = next(row for row in range(first + 1, len(lines) + 1) if _is_whole(lines[first:row]))
    elif (first := row_of("#")) is not None:
        after = first + 1
    else:
        first = after = start
    lines[first:after] = [f"{key} = {json.dumps(value, ensure_ascii=False)}"]
    return "\n".join(lines) + "\n"


def _header(lines: list[str], table: str) -> int | None:
    return next((row for row, line in enumerate(lines) if re.match(rf"(?i)\s*\[\s*{table}\s*\]", line)), None)


def _is_whole(lines: list[str]) -> bool:
    try:
        return bool(msgspec.toml.decode("\n".join(lines)))
    except msgspec.DecodeError:
        return False
