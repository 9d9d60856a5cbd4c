"""The .npz layout: every take's frames in one array, cut by `offsets`."""

import io
import zipfile
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edge.recordings.takes import Note, ReadOptions, Take
from firmware_bridge.arrays import as_floats
from firmware_bridge.errors import InputError
from firmware_bridge.frames import Frames, check_names, unnamed

MAX_UNPACKED_BYTES = 2 << 30
_PER_TAKE = ("labels", "signers", "sessions")


def read_npz(path: Path, options: ReadOptions, note: Note) -> list[Take]:
    arrays = _unpack(path, ["frames", "offsets", "channels", "rate_hz", "times", "spans", *_PER_TAKE])
    if missing := [key for key in ("frames", "offsets") if key not in arrays]:
        raise InputError(f"it has no {' or '.join(missing)} array; see docs/recordings.md for the layout")
    values, offsets = as_floats(arrays["frames"], "frames", None, None), arrays["offsets"]
    rising = offsets.ndim == 1 and offsets.dtype.kind in "iu" and len(offsets) > 1 and all(offsets[1:] >= offsets[:-1])
    if not rising or offsets[0] != 0 or offsets[-1] != len(values):
        raise InputError(f"its offsets must be whole numbers that rise from 0 to {len(values)}, the number of frames")
    count, width = len(offsets) - 1, values.shape[1]
    channels = tuple(options.columns or _names(arrays, "channels", width) or unnamed(width))
    if len(channels) != width:
        raise InputError(f"it has {width} channels but {len(channels)} were named")
    check_names(channels)
    stated_hz = float(as_floats(np.ravel(arrays.get("rate_hz", 0)), "rate_hz", 1)[0])
    labels, signers, sessions = (_names(arrays, key, count) or [""] * count for key in _PER_TAKE)
    takes, spans = [], _spans(arrays, np.diff(offsets))
    if "times" in arrays and (arrays["times"].shape != (len(values),) or arrays["times"].dtype.kind not in "iuf"):
        raise InputError("its times must be one number of seconds for each frame")
    for index in range(count):
        rows = slice(offsets[index], offsets[index + 1])
        if "times" in arrays:
            frames = Frames(arrays["times"][rows], values[rows], channels)
        else:
            frames = Frames.at_rate(values[rows], stated_hz or options.rate_hz, channels)
        try:
            takes.append(
                Take(
                    frames, labels[index], signers[index], sessions[index], str(path), index, spans=tuple(spans[index])
                )
            )
        except InputError as error:
            note(f"skipped {path}, take {index + 1}: {error}")
    return takes


def read_remark(path: Path) -> str:
    return str(_unpack(path, ["remark"]).get("remark", ""))


def pack_npz(takes: Sequence[Take], remark: str = "") -> bytes:
    """Takes that share their channels, in their order."""
    frames, packed = [take.frames for take in takes], io.BytesIO()
    timed = all(each.timed or len(each) == 1 for each in frames) and any(each.timed for each in frames)
    arrays: dict[str, Any] = {
        "frames": np.concatenate([each.values for each in frames]),
        "offsets": np.cumsum([0, *map(len, frames)]),
        "channels": frames[0].channels,
        "rate_hz": round(float(np.median([each.rate_hz for each in frames])), 3) if timed else 0.0,
        **{key: [getattr(take, key[:-1]) for take in takes] for key in _PER_TAKE},
        **({"times": np.concatenate([each.times for each in frames])} if timed else {}),
        **({"remark": remark} if remark else {}),
    }
    np.savez_compressed(packed, **arrays)
    return packed.getvalue()


def _unpack(path: Path, wanted: Sequence[str]) -> dict[str, NDArray[Any]]:
    try:
        with zipfile.ZipFile(path) as archive:
            unpacked = sum(member.file_size for member in archive.infolist())
        if unpacked <= MAX_UNPACKED_BYTES:
            with np.load(path, allow_pickle=False) as arrays:
                return {key: np.asarray(arrays[key]) for key in wanted if key in arrays}
    except (zipfile.BadZipFile, zlib.error, EOFError, ValueError, MemoryError) as error:
        raise InputError(f"it is not a whole .npz of plain arrays ({error})") from None
    raise InputError(f"it unpacks to more than {MAX_UNPACKED_BYTES >> 30} GiB; split it into several files")


def _spans(arrays: dict[str, NDArray[Any]], lengths: NDArray[Any]) -> list[list[tuple[int, int]]]:
    rows, spans = arrays.get("spans", np.empty((0, 3), int)), [list[tuple[int, int]]() for _ in lengths]
    if rows.dtype.kind not in "iu" or rows.shape[1:] != (3,) or (rows < 0).any() or (rows[:, 0] >= len(spans)).any():
        raise InputError("its spans must be rows of three whole numbers: a take's index, a start and a stop")
    for take, start, stop in rows.tolist():
        spans[take].append((start, stop))
    return spans


def _names(arrays: dict[str, NDArray[Any]], key: str, count: int) -> Sequence[str]:
    if key not in arrays:
        return ()
    if arrays[key].shape != (count,):
        raise InputError(f"its {key} array must have {count} entries, not shape {arrays[key].shape}")
    return [name.decode(errors="replace") if isinstance(name, bytes) else str(name) for name in arrays[key].tolist()]
