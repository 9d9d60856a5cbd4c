"""Finding a recipe of any task, by its name or in a file."""

from collections.abc import Mapping
from pathlib import Path
from typing import TypeVar

import msgspec

from edge.recordings.typed import read_typed
from firmware_bridge.errors import InputError

AnyRecipe = TypeVar("AnyRecipe", bound=msgspec.Struct)


def by_name(recipes: Mapping[str, AnyRecipe]) -> dict[str, AnyRecipe]:
    """The same recipes, each knowing its name."""
    return {name: msgspec.structs.replace(recipe, name=name) for name, recipe in recipes.items()}


def choose_recipe(name: str, recipes: Mapping[str, AnyRecipe], task: str) -> AnyRecipe:
    """One of `recipes`, or a TOML file that changes some settings of the one named by its `base`."""
    if not name.lower().endswith(".toml"):
        return _built_in(name, recipes)
    try:
        changes = msgspec.toml.decode(read_typed(Path(name), "recipe"))
        base = _built_in(str(changes.pop("base", "default")), recipes)
        return msgspec.convert(msgspec.to_builtins(base) | {"name": Path(name).stem} | changes, type(base))
    except (OSError, msgspec.MsgspecError) as error:
        raise InputError(f"can't use the recipe {name}: {error}; docs/{task}.md lists the settings") from None


def _built_in(name: str, recipes: Mapping[str, AnyRecipe]) -> AnyRecipe:
    if name.lower() not in recipes:
        raise InputError(f"there is no recipe {name}; choose from {', '.join(recipes)} or give a .toml file")
    return recipes[name.lower()]
