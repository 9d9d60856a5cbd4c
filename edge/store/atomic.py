"""Writing a file so that a crash or a power cut leaves the old one or the new one, whole."""

import fcntl
import os
import secrets
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from firmware_bridge.errors import InputError


def check_replaceable(path: Path, suffix: str) -> None:
    """Raise before the work is done if its result has nowhere to go, or would replace a file of another kind."""
    _check_writable(path)
    if path.exists() and path.stat().st_size and path.suffix.lower() != suffix:
        raise InputError(f"{path} exists and is not a {suffix} file, so it was left alone; choose another name")


def _check_writable(path: Path) -> None:
    if path.exists() and not path.is_file():
        raise InputError(f"can't write {path}: it is not a regular file; give a file name")
    if not path.parent.is_dir() or not os.access(path.parent, os.W_OK):
        raise InputError(f"can't write {path}: its folder is missing or read-only; choose another")


def write_atomically(path: Path, data: bytes, private: bool = False, shared: bool = True) -> None:
    """A `private` file has mode 0600. In a setgid directory, a `shared` one also gets the directory's group rights."""
    _check_writable(path)
    path = path.resolve()
    temporary = path.with_name(f".handsay-{secrets.token_hex(6)}.tmp")
    try:
        with open(temporary, "xb", opener=partial(os.open, mode=0o600 if private else 0o666)) as file:
            if shared:
                _share(temporary)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        temporary.replace(path)
        _sync(path.parent)  # or the rename itself may not survive
    except OSError as error:
        raise InputError(f"can't write {path}: {error.strerror}") from None
    finally:
        temporary.unlink(missing_ok=True)


def make_folder(folder: Path) -> Path:
    """With any that are missing above it, closed to other users, and so that a power cut can't take them back."""
    if not folder.is_dir():
        try:
            make_folder(folder.parent)
            folder.mkdir(0o770, exist_ok=True)
            _share(folder)
            _sync(folder.parent)
        except OSError as error:
            raise InputError(f"can't make the folder {folder}: {error.strerror}") from None
    return folder


@contextmanager
def locked(folder: Path, wait: bool = True) -> Iterator[None]:
    """Against other processes. The lock dies with its holder. Raises BlockingIOError if it may not wait."""
    descriptor = os.open(make_folder(folder), os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
        yield
    finally:
        os.close(descriptor)


def _share(path: Path) -> None:
    """A setgid folder is shared by the service and its owner, so what is made there gets the folder's group rights."""
    above, mode = path.parent.stat().st_mode, path.stat().st_mode
    rights = above & (0o070 if stat.S_ISDIR(mode) else 0o060)
    if above & stat.S_ISGID and rights & ~mode:
        path.chmod(stat.S_IMODE(mode) | rights)


def _sync(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
