"""Copy what the owner taught before the install into the service's home. Nothing there is ever overwritten.

The service can't see into /home, so files that are named by their paths are copied too, and named afresh.
"""

import shutil
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from msgspec.structs import replace
from toml_lines import with_key

from edge.runtime.config import read_config
from edge.store.atomic import make_folder, write_atomically
from edge.store.documents import read_document, write_document
from edge.store.places import SUFFIX, home
from edge.store.profile import Choices
from edge.store.wearers import Habits
from firmware_bridge.errors import HandsayError

Copier = Callable[[Path, Path], None]


def say(message: str) -> None:
    print(f"handsay: {message}", file=sys.stderr)


def copy_files(source: Path, target: Path) -> None:
    """By content, so that they take the group and the mode of their new place."""
    if source.is_dir():
        make_folder(target)
        for each in source.iterdir():
            copy_files(each, target / each.name)
    elif source.is_file():
        write_atomically(target, source.read_bytes())


def adopt(source: Path, folder: Path) -> None:
    target = make_folder(folder) / source.name
    if not source.is_file():
        say(f"{source} is gone; put it in {folder} to use it")
    elif not target.exists():
        copy_files(source, target)
    elif target.read_bytes() != source.read_bytes():
        say(f"{target} is used in place of {source}, which differs")


def model_name(model: str) -> str:
    """A profile files its takes under the stem, so they apply to the copy too."""
    if "/" not in model:
        return model
    path = Path(model)
    name = path.name.removesuffix(SUFFIX)
    target = make_folder(home() / "models") / f"{name}{SUFFIX}"
    if path.suffix == SUFFIX:
        adopt(path, target.parent)
    elif not target.exists():
        copy_files(path, target)
    return name


def copy_wearer(source: Path, target: Path) -> None:
    copy_files(source, target)
    choices = read_document(source / "profile.json", Choices)
    models = {
        sense: {task: model_name(model) for task, model in by_task.items()} for sense, by_task in choices.models.items()
    }
    write_document(target / "profile.json", replace(choices, models=models))


def copy_habits(source: Path, target: Path) -> None:
    """A recording that was last taught from is no source for a service."""
    habits = read_document(source, Habits)
    live = (each for each in habits.hookups if not any("replay:" in name.lower() for name in each.sources or ()))
    write_document(target, replace(habits, hookups=tuple(live)))


def copy_configuration(source: Path, target: Path) -> None:
    config, text = read_config(source), source.read_text("utf-8-sig")
    if (models := [*map(model_name, config.model)]) != [*config.model]:
        text = with_key(text, "model", models)
    for table, key, file in (
        ("", "words", config.words),
        ("display", "font", config.display and config.display.font),
        ("update", "root", config.update.root),
    ):
        if file and not file.startswith("/usr/"):
            adopt(Path(file), home())
            text = with_key(text, key, Path(file).name, table)
    write_atomically(target, text.encode())


def copy_whole(copier: Copier, source: Path, target: Path) -> None:
    """An interrupted copy must not pass for a finished one."""
    scratch = Path(tempfile.mkdtemp(prefix=".bringing-", dir=home()))
    try:
        copier(source, scratch / target.name)
        (scratch / target.name).rename(make_folder(target.parent) / target.name)
    finally:
        shutil.rmtree(scratch)


def bring_along(earlier: Path) -> None:
    # Without this record, each upgrade would bring back a wearer or a model that had been deleted since.
    record = home() / "brought-along.txt"
    brought = record.read_text().splitlines() if record.exists() else []
    for pattern, copier in (
        (f"models/*{SUFFIX}", copy_files),
        ("networks/*", copy_files),
        ("wearers/*", copy_wearer),
        ("habits.json", copy_habits),
        ("handsay.toml", copy_configuration),
    ):
        for source in sorted(path for path in earlier.glob(pattern) if str(path) not in brought):
            if (target := home() / source.relative_to(earlier)).exists():
                say(f"left {source} behind, since there is already a {target}")
                continue
            try:
                copy_whole(copier, source, target)
            except (HandsayError, OSError) as error:
                say(f"left {source} behind: {error}")
                continue
            brought.append(str(source))
            write_atomically(record, "".join(f"{line}\n" for line in brought).encode())
            say(f"brought along {source}")


if __name__ == "__main__":
    bring_along(Path(sys.argv[1]))
