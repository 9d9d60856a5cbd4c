"""The .handsay file: safetensors arrays and one JSON document. docs/formats.md describes it."""

import hashlib
import json
import os
from pathlib import Path
from typing import Any

import safetensors
import safetensors.numpy

from edge.features.stored import Arrays
from edge.recognizers.base import Recognizer
from edge.recognizers.tasks import TASKS
from edge.store.atomic import write_atomically
from edge.store.catalog import ModelError, find_model
from firmware_bridge.errors import InputError

FORMAT = 1
MAX_BYTES = 1 << 30
_KEY = "handsay"


def save_model(model: Recognizer, path: str | os.PathLike[str]) -> None:
    description, arrays = model.to_parts()
    document = {"format": FORMAT, "task": model.task, "model": description}
    document["sha256"] = checksum(document, arrays)
    write_atomically(Path(path), safetensors.numpy.save(arrays, {_KEY: json.dumps(document)}))


def load_model(name: str | os.PathLike[str]) -> Recognizer:
    return read_model(find_model(name))


def read_model(path: Path) -> Recognizer:
    document, arrays = _open(path)
    if document["format"] > FORMAT:
        raise ModelError(
            f"{path} has model format {document['format']}, newer than {FORMAT}; upgrade handsay to use it"
        )
    if document.pop("sha256", None) != checksum(document, arrays):
        raise ModelError(f"{path} is damaged (its checksum is wrong); copy it again or retrain")
    if (task := str(document.get("task"))) not in TASKS:
        raise ModelError(f"{path} is a model for {task!r}, which this release lacks; upgrade handsay to use it")
    try:
        return TASKS[task].from_parts(document.get("model", {}), arrays)
    except InputError as error:
        raise ModelError(f"{path} is not a usable model ({error}); train it again") from None


def checksum(document: dict[str, Any], arrays: Arrays) -> str:
    digest = hashlib.sha256(json.dumps(document, sort_keys=True).encode())
    for key, array in sorted(arrays.items()):
        digest.update(f"{key} {array.dtype.str} {list(array.shape)}".encode() + array.tobytes())
    return digest.hexdigest()


def _open(path: Path) -> tuple[dict[str, Any], Arrays]:
    foreign = ModelError(f"{path} is not a handsay model; make one with handsay train")
    with path.open("rb") as file:
        ours = f'"{_KEY}":'.encode() in file.read(64)
    if not ours:
        raise foreign
    if path.stat().st_size > MAX_BYTES:
        raise ModelError(f"{path} is larger than {MAX_BYTES >> 30} GiB, the limit for a model")
    try:
        with safetensors.safe_open(path, "np") as file:  # type: ignore[no-untyped-call,unused-ignore]
            document = json.loads(file.metadata()[_KEY])
            arrays = {key: file.get_tensor(key) for key in file.keys()}  # noqa: SIM118 (it is not a dict)
    except (safetensors.SafetensorError, ValueError, TypeError, KeyError):
        raise ModelError(f"{path} is cut short or damaged; copy it again or retrain") from None
    if not isinstance(document, dict) or not isinstance(document.get("format"), int):
        raise foreign
    return document, arrays
