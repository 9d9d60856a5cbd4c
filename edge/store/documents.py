"""The small JSON files in handsay's home."""

from pathlib import Path
from typing import TypeVar

import msgspec

from edge.store.atomic import make_folder, write_atomically
from firmware_bridge.errors import InputError

FORMAT = 1


class Document(msgspec.Struct, frozen=True):
    format: int = FORMAT


Kind = TypeVar("Kind", bound=Document)


def read_document(path: Path, kind: type[Kind]) -> Kind:
    """One that doesn't exist has its defaults."""
    try:
        data = path.read_bytes()
        if (found := msgspec.json.decode(data, type=Document).format) <= FORMAT:
            return msgspec.json.decode(data, type=kind)
    except (FileNotFoundError, NotADirectoryError):
        return kind()
    except (msgspec.MsgspecError, UnicodeError) as error:
        raise InputError(f"{path} is damaged ({error}); mend it, or move it away to start afresh") from None
    raise InputError(f"{path} has format {found}, newer than {FORMAT}; upgrade handsay to use it")


def write_document(path: Path, document: Document) -> None:
    make_folder(path.parent)
    write_atomically(path, msgspec.json.format(msgspec.json.encode(document)) + b"\n")
