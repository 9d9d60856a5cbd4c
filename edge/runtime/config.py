"""The configuration file. docs/configuration.md explains each key."""

import os
import re
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, get_args

import msgspec
from msgspec import Meta
from msgspec.structs import replace

from edge.outputs.display_settings import DisplaySettings
from edge.recordings.typed import read_typed
from edge.store.places import SUFFIX, home
from edge.store.wearers import Hookup
from firmware_bridge.errors import InputError
from firmware_bridge.i2c.source import AnyChip


class UpdateSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    url: str = ""
    root: str = ""
    models: tuple[str, ...] = ()


class Config(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    source: tuple[str, ...] = ()
    model: tuple[str, ...] = ()
    baud: Annotated[int, Meta(ge=50, le=20_000_000)] | None = None
    columns: tuple[str, ...] | None = None
    rate: Annotated[float, Meta(ge=1, le=2000)] | None = None
    rotate: int | None = None
    mirrored: bool | None = None
    one_hand: bool = False
    words: str = ""
    voice: str = ""
    audio_device: str = "default"
    mute: bool = False
    preview: bool = False
    log_text: bool = False
    web: str = ""
    update: UpdateSettings = UpdateSettings()
    display: DisplaySettings | None = None
    chips: tuple[AnyChip, ...] = ()

    @property
    def hookup(self) -> Hookup:
        return Hookup(
            self.source or None, self.baud, self.columns, self.rate, self.rotate, self.mirrored, self.chips or None
        )


def config_path() -> Path:
    return home() / "handsay.toml"


def read_config(named: Path | None = None) -> Config:
    """With none named, the home's, if it has one. Files that it names are found from its own folder."""
    path = named or config_path()
    if not named and not path.exists():
        return Config()
    try:
        config = msgspec.convert(_tidied(msgspec.toml.decode(read_typed(path, "configuration"))), Config)
    except msgspec.MsgspecError as error:
        raise InputError(f"can't use {path}: {str(error).replace('`$.', '`')}; {_cure(str(error))}") from None

    def beside(name: str) -> str:
        return str(path.parent.absolute() / os.path.expanduser(name)) if name else ""  # noqa: PTH111 (it never raises)

    models = tuple(beside(name) if "/" in name or name.endswith(SUFFIX) else name for name in config.model)
    display = config.display and replace(config.display, font=beside(config.display.font))
    url = config.update.url
    update = replace(config.update, url=url if "://" in url else beside(url), root=beside(config.update.root))
    return replace(config, model=models, words=beside(config.words), update=update, display=display)


def _tidied(table: dict[str, Any]) -> dict[str, Any]:
    """As people type it: in any letter case, with an option's hyphens, and one value where several may go."""
    tidy: dict[str, Any] = {}
    for typed, value in table.items():
        if (key := typed.lower().replace("-", "_")) in tidy:
            raise msgspec.ValidationError(f"`{key}` is given twice")
        if isinstance(value, str) and not value.strip() and key in ("source", "model", "models", "columns"):
            continue
        if isinstance(value, str) and key in ("source", "model", "models", "columns", "inputs"):
            value = [value] if key in ("source", "model") else re.split(r"\s*[,;]\s*", value.strip())
        elif isinstance(value, str) and key == "type":
            value = re.sub(r"[\s_-]", "", value.lower())
        elif isinstance(value, str) and key in ("address", "mux") and re.fullmatch(r"(?i)0x[\da-f]+", value):
            value = int(value, 16)
        elif isinstance(value, list):
            value = [_tidied(each) if isinstance(each, dict) else each for each in value]
        tidy[key] = _tidied(value) if isinstance(value, dict) else value
    return tidy


def _cure(complaint: str) -> str:
    unknown = re.search(r"unknown field `(.*?)`", complaint)
    if unknown and unknown[1] in Config.__struct_fields__:
        return "move it above the first [table]"
    known = {
        key for kind in (Config, UpdateSettings, DisplaySettings, *get_args(AnyChip)) for key in kind.__struct_fields__
    }
    if unknown and (close := get_close_matches(unknown[1], known - {unknown[1]}, 1)):
        return f"perhaps you mean {close[0]}"
    return "docs/configuration.md lists the keys and their values"
