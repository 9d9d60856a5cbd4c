"""What a file's path says about its takes."""

import re
import unicodedata
from pathlib import Path

from firmware_bridge.errors import InputError

FIELDS = ("label", "signer", "session")
MAX_FILE_NAME = 120


def compile_pattern(pattern: str) -> re.Pattern[str]:
    """`{label}`, `{signer}` and `{session}` are kept; `{n}` is a number; `*` and other `{names}` are anything."""
    expression, seen = "", set()
    for part in re.split(r"(\{\w*\}|\*)", unicodedata.normalize("NFC", pattern).removeprefix("./")):
        name = part[1:-1].lower() if re.fullmatch(r"\{\w*\}", part) else None
        if name in FIELDS:
            expression += f"(?P={name})" if name in seen else f"(?P<{name}>[^/]+?)"
            seen.add(name)
        elif name == "n":
            expression += r"\d+"
        else:
            expression += "[^/]*?" if name is not None or part == "*" else re.escape(part)
    if not seen:
        raise InputError(f"the pattern {pattern} names nothing; use {{label}}, {{signer}} or {{session}} in it")
    return re.compile(f"(?:^|/){expression}$", re.IGNORECASE)


def by_pattern(path: Path, pattern: re.Pattern[str]) -> dict[str, str]:
    """The fields of a path whose end matches."""
    if match := pattern.search(unicodedata.normalize("NFC", path.absolute().as_posix())):
        return match.groupdict()
    raise InputError("its path does not match the pattern")


def by_convention(relative: Path) -> dict[str, str]:
    """`LABEL/SIGNER_N.csv`, or `LABEL_N.csv` for a file in no folder of its own."""
    numbered = re.fullmatch(r"(.+)[ _-]\(?\d+\)?", relative.stem)
    if len(relative.parts) == 1:
        return {"label": numbered[1] if numbered else re.sub(r"(?<=\D\D)\d+$", "", relative.stem)}
    label = relative.parent.name
    return {"label": label, "signer": numbered[1] if numbered and numbered[1] != label else ""}


def file_name(name: str) -> str:
    """A name as one visible part of a path, on any file system. `urllib.parse.unquote` gives it back."""
    escaped = re.sub(r'^\.|[%/\\:*?"<>|,]', lambda match: f"%{ord(match[0]):02X}", name)
    if len(escaped.encode()) > MAX_FILE_NAME:
        raise InputError(f"the name {name[:20]!r}... is too long for a file; shorten it")
    return escaped
