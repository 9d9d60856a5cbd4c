"""Small files that users write in an editor: the configuration, recipes and lists."""

from pathlib import Path

from firmware_bridge.errors import InputError


def read_typed(path: Path, kind: str, most_mib: int = 1) -> str:
    if path.stat().st_size > most_mib << 20:
        raise InputError(f"{path} is larger than {most_mib} MiB, the limit for a {kind}")
    try:
        text = path.read_text("utf-8-sig")
    except UnicodeError:
        text = "\0"
    if "\0" in text:
        raise InputError(f"{path} is not UTF-8 text; save it as that")
    return text
