"""Finding a model by its path or its name."""

import os
from pathlib import Path

from edge.recordings.takes import Note
from edge.store.atomic import make_folder, write_atomically
from edge.store.installed import Version, installed
from edge.store.places import SERVICE_HOME, SUFFIX, home
from firmware_bridge.errors import InputError

# A wheel has the checkout's models/ as edge/builtin.
_PACKAGE = Path(__file__).parents[1]
BUILT_IN = _PACKAGE / "builtin" if (_PACKAGE / "builtin").is_dir() else _PACKAGE.parent / "models"


class ModelError(InputError):
    """A model that can't be found, or a file that is not a whole model which this release can read."""


def named_models() -> dict[str, Path]:
    """What an update brought takes precedence."""
    return placed_models() | {name: version.path for name, version in installed().current.items()}


def placed_models() -> dict[str, Path]:
    """Built-in models, and those in the home's `models` folder, which take precedence."""
    folders = (BUILT_IN, home() / "models")
    return {path.stem: path for folder in folders for path in sorted(folder.glob(f"*{SUFFIX}"))}


def can_go_back(version: Version) -> bool:
    """Whether there would be a model of its name without it."""
    return sum(each.name == version.name for each in installed().versions) > 1 or version.name in placed_models()


def find_model(name: str | os.PathLike[str]) -> Path:
    """A .handsay file, or an installed or built-in model."""
    if Path(name).is_file():
        return Path(name)
    known = named_models()
    if str(name) not in known:
        raise ModelError(f"there is no model {name}; give a {SUFFIX} file or one of: {', '.join(known)}")
    return known[str(name)]


def within_reach(model: str, note: Note) -> str:
    """A name by which the service will find this model. It can't see into people's folders, so it gets a copy."""
    path = Path(model)
    if home() != SERVICE_HOME or not path.is_file() or path.is_relative_to(home()):
        return model
    copy, data = make_folder(home() / "models") / f"{path.name.removesuffix(SUFFIX)}{SUFFIX}", path.read_bytes()
    if not copy.exists():
        write_atomically(copy, data)
        note(f"The service has its own copy of {path.name}: {copy}")
    elif copy.read_bytes() != data:
        note(f"The service keeps to {copy}, which differs; copy {path} over it to change that.")
    return copy.stem


def find_list(name: str) -> Path:
    """A file of names, or a built-in one."""
    known = {path.stem: path for path in BUILT_IN.glob("*.txt")}
    if not Path(name).is_file() and name not in known:
        raise InputError(f"there is no list {name}; give a text file with a name on each line, or {', '.join(known)}")
    return Path(name) if Path(name).is_file() else known[name]
