"""Loading any input: recordings as they are, and photos and videos through a view."""

import os
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from itertools import takewhile
from pathlib import Path
from threading import Event

from edge.recordings.reader import PHOTOS, read_recordings
from edge.recordings.takes import Note, ReadOptions, Take, warn
from edge.vision.view import View
from edge.workflows.hand_networks import camera_extra, open_networks
from firmware_bridge.errors import InputError
from firmware_bridge.frames import Frames


def load_takes(
    paths: Sequence[str | os.PathLike[str]], options: ReadOptions, view: View | None, note: Note = warn
) -> list[Take]:
    """OpenCV and the networks are loaded only if a photo or a video turns up."""
    with closing(_Watcher(view, note)) as watcher:
        return read_recordings(paths, options, note, watcher.watch)


class _Watcher:
    """Looks at pictures on every core."""

    def __init__(self, view: View | None, note: Note) -> None:
        self._view, self._note = view, note
        self._pool, self._closed = ThreadPoolExecutor(os.cpu_count()), Event()

    def watch(self, paths: Sequence[Path]) -> list[Future[Frames]]:
        if not (view := self._view):
            return [self._pool.submit(_refuse) for _ in paths]
        with camera_extra():
            from edge.vision.pictures import read_photo, read_video
            from edge.vision.sight import Sight
        networks = open_networks(self._note) if view.hands else None
        Sight(view, networks)  # what is wrong with the view is no file's fault

        def look_at(path: Path) -> Frames:
            sight = Sight(view, networks)
            if path.suffix.lower() in PHOTOS:
                return sight.photo(read_photo(path))
            return sight.video(takewhile(lambda _: not self._closed.is_set(), read_video(path, self._note)))

        return [self._pool.submit(look_at, path) for path in paths]

    def close(self) -> None:
        self._closed.set()
        self._pool.shutdown(cancel_futures=True)


def _refuse() -> Frames:
    raise InputError("it is a picture, and this model reads other sensors than a camera")
