"""The one reader for files and folders of recordings."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field, replace
from pathlib import Path

from edge.recordings.npz import read_npz
from edge.recordings.paths import FIELDS, by_convention, by_pattern, compile_pattern
from edge.recordings.takes import Note, ReadOptions, Take, warn
from edge.recordings.text import read_text
from firmware_bridge.errors import InputError, could_not
from firmware_bridge.frames import Frames, are_unnamed, listed

PHOTOS = {".jpg", ".jpeg", ".jfif", ".png", ".webp", ".bmp", ".tif", ".tiff", ".avif", ".heic", ".pgm", ".ppm"}
VIDEOS = {".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".mpg", ".mpeg", ".3gp", ".h264", ".mjpeg", ".gif"}
Watch = Callable[[Sequence[Path]], Sequence[Future[Frames]]]
"""Sets about turning photos and videos into frames."""

_LITTER = {"thumbs.db", "desktop.ini", "__macosx"}


def read_recordings(
    paths: Sequence[str | os.PathLike[str]], options: ReadOptions, note: Note = warn, watch: Watch | None = None
) -> list[Take]:
    """Every take in these files and folders, in sorted order. A bad file is noted, and fatal only if all are."""
    pattern = compile_pattern(options.pattern) if options.pattern else None
    files = [file for root in paths for file in _files(Path(root))]
    pictured = [number for number, (path, _) in enumerate(files) if watch and path.suffix.lower() in PHOTOS | VIDEOS]
    skipped = set(pictured)
    readings = [_Reading() if n in skipped else _read(*file, pattern, options) for n, file in enumerate(files)]
    if 0 < len(pictured) <= sum(reading.is_of_sensors for reading in readings):  # plots, or photos of the glove
        note(f"skipped {listed([files[n][0].name for n in pictured], 3)}: pictures among recordings of other sensors")
    elif watch and pictured:
        for number, watched in zip(pictured, watch([files[n][0] for n in pictured]), strict=True):
            readings[number] = _read(*files[number], pattern, options, watched)
    # A hand moving steadily can pass for a clock, and a stuttering clock for a sensor. Most files have it right.
    widths = Counter(reading.unnamed_channels for reading in readings if reading.unnamed_channels)
    if len(widths) > 1 and not options.channels:
        options = replace(options, channels=widths.most_common(1)[0][0])
        for number, reading in enumerate(readings):
            if reading.unnamed_channels not in (0, options.channels):
                readings[number] = _read(*files[number], pattern, options)
    if not any(reading.takes for reading in readings):
        if failures := [reading.failure for reading in readings if reading.failure]:
            raise could_not("read", failures)
        raise InputError(f"there are no recordings in {', '.join(map(str, paths))}")
    for reading in readings:
        for message in [f"skipped {reading.failure}"] if reading.failure else reading.notes:
            note(message)
    return [take for reading in readings for take in reading.takes]


@dataclass
class _Reading:
    """What came of one file."""

    takes: list[Take] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    failure: str = ""

    @property
    def is_of_sensors(self) -> bool:
        """Whether it has takes, of something that a camera doesn't give."""
        return bool(self.takes) and not any(".wrist." in name.lower() for name in self.takes[0].frames.channels)

    @property
    def unnamed_channels(self) -> int:
        channels = self.takes[0].frames.channels if self.takes else ()
        return len(channels) if are_unnamed(channels) else 0


def _read(
    path: Path,
    relative: Path,
    pattern: re.Pattern[str] | None,
    options: ReadOptions,
    watched: Future[Frames] | None = None,
) -> _Reading:
    notes: list[str] = []
    packed = path.suffix.lower() == ".npz"
    try:
        stated = by_pattern(path, pattern) if pattern else {}
        if watched:
            found = [Take(watched.result(), path=str(path), pictured=True)]
        else:
            found = (read_npz if packed else read_text)(path, options, notes.append)
        labelled = any(take.label for take in found)  # then rows left unlabelled are not signs, nor is the folder one
        implied = {} if pattern or packed or labelled else by_convention(relative)
        return _Reading([_named(take, stated, implied) for take in found], notes)
    except (InputError, OSError) as error:
        return _Reading(failure=f"{path}: {error.strerror if isinstance(error, OSError) else error}")


def _files(root: Path) -> Iterator[tuple[Path, Path]]:
    """Each file, and its path below `root`."""
    if not root.exists():
        raise InputError(f"there is no file or folder {root}; check the path")
    if root.is_file():
        yield root, Path(root.name)
    for path in sorted(root.rglob("*")):
        relative = path.relative_to(root)
        if path.is_file() and not any(part.startswith(".") or part.lower() in _LITTER for part in relative.parts):
            yield path, relative


def _named(take: Take, stated: dict[str, str], implied: dict[str, str]) -> Take:
    """What a pattern states outranks what the file says, which outranks what the folder convention implies."""
    label, signer, session = (stated.get(name) or getattr(take, name) or implied.get(name, "") for name in FIELDS)
    return replace(take, label=label, signer=signer, session=session)
