"""`models`."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from edge.cli.options import chosen_repertoire, note
from firmware_bridge.errors import InputError

if TYPE_CHECKING:
    from edge.recognizers.base import Recognizer


def models(
    name: Annotated[str, Argument(help="A .handsay file, a model's name, fetch or compile.")] = "",
    source: Annotated[
        Path | None,
        Option("--from", metavar="FOLDER", help="Fetch from here, offline: MediaPipe's wheel or its files."),
    ] = None,
    no_camera: Annotated[bool, Option("--no-camera", help="Compile only the kernels that gloves need.")] = False,
) -> None:
    """List the models that have a name, describe one, fetch the camera's hand networks, or compile the kernels."""
    if no_camera and name != "compile":
        raise InputError("--no-camera goes with handsay models compile")
    if name == "fetch":
        from edge.workflows.hand_networks import fetch_networks, networks_folder, open_networks

        fetch_networks(note, source)
        print(f"The hand networks are in {networks_folder()}, and run on {open_networks(note).provider}.")
    elif source:
        raise InputError("--from goes with handsay models fetch")
    elif name == "compile":
        from edge.workflows.compiling import compile_kernels

        compile_kernels(note, camera=not no_camera)
        print("The kernels are compiled.")
    elif name:
        print(describe(chosen_repertoire([name]).models[name]))
    else:
        print("\n".join(_listing()))


def _listing() -> Iterator[str]:
    from edge.store.catalog import named_models
    from edge.store.installed import installed

    now = installed()
    for name, path in named_models().items():
        *earlier, latest = [str(each.number) for each in now.versions if each.name == name] or [""]
        kept = f", with {' and '.join(reversed(earlier))} to go back to" if earlier else ""
        yield f"{name}\t{path}" + (f"\tversion {latest}{kept}" if latest else "")
    for refusal in now.refused:
        yield f"Set aside: {refusal.version}, as {refusal.reason}."
    if now.last_update:
        yield f"Last update, at {now.last_update.at}: {now.last_update.message}"


def describe(model: "Recognizer") -> str:
    from edge.recordings.takes import is_silent
    from firmware_bridge.frames import listed

    kinds = defaultdict(list)
    for channel in model.channels:
        kinds[f"{channel.kind}:{channel.period:g}" if channel.period else channel.kind].append(channel.name)
    signs = [label for label in model.labels if not is_silent(label)]
    facts = {
        f"{len(signs)} {'shapes' if model.task == 'spelling' else 'signs'}": listed(signs, 100),
        "recipe": model.provenance.get("recipe", {}).get("name"),
        **{key.replace("_", " "): value for key, value in model.provenance.get("training", {}).items()},
        **{f"{kind} channels": listed(names, 3 if len(names) > 40 else 40) for kind, names in kinds.items()},
    }
    return "\n".join(f"{key}: {value}" for key, value in facts.items() if value is not None)
