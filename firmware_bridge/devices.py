"""What opening any device file shares: saying why it failed, and trying again."""

import errno
import grp
import os
from pathlib import Path
from threading import Event

from firmware_bridge.clock import Clock

FIRST_RETRY_S, LAST_RETRY_S = 0.05, 1.0


class Backoff:
    """Each wait is twice the last, up to a second, until `reset`."""

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self.reset()

    def reset(self) -> None:
        self._seconds = FIRST_RETRY_S

    def wait(self, stop: Event) -> None:
        self._clock.wait(self._seconds, stop)
        self._seconds = min(2 * self._seconds, LAST_RETRY_S)


def why_not(path: str, error: OSError, if_missing: str) -> str:
    """The cause and the cure."""
    match error.errno:
        case errno.ENOENT:
            return if_missing
        case errno.EACCES | errno.EPERM:
            group = _group_of(path)
            return f"permission denied; join the group {group} (sudo usermod -aG {group} $USER) and log in again"
        case errno.EAGAIN | errno.EBUSY:
            return "another program has it open; close that one"
    return os.strerror(error.errno) if error.errno else str(error)


def _group_of(path: str) -> str:
    """Never root, which is what a device has when no udev rule gave it one."""
    try:
        if group := Path(path).stat().st_gid:
            return grp.getgrgid(group).gr_name
    except (OSError, KeyError):
        pass
    return "i2c" if "i2c" in path else "dialout"
