"""Where handsay keeps its state, and what its files are called."""

import os
from pathlib import Path

import platformdirs

from firmware_bridge.errors import InputError

SUFFIX = ".handsay"
SERVICE_HOME = Path("/var/lib/handsay")


def home() -> Path:
    """Once the service is installed, its state is everyone's."""
    if chosen := os.environ.get("HANDSAY_HOME") or os.environ.get("STATE_DIRECTORY", "").partition(":")[0]:
        return Path(chosen).absolute()
    if not SERVICE_HOME.is_dir():
        return platformdirs.user_data_path("handsay")
    if not os.access(SERVICE_HOME, os.R_OK | os.X_OK):
        raise InputError(f"{SERVICE_HOME} is closed to you; run sudo adduser $USER handsay, and log in again")
    return SERVICE_HOME
