"""`teach`, `calibrate`, `forget` and `rename`."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from edge.cli import options as shared
from edge.cli.options import note
from firmware_bridge.errors import InputError

if TYPE_CHECKING:
    from edge.recordings.takes import ReadOptions

Target = Annotated[str, Option("--model", metavar="M", help="The model to change. [default: the one in use]")]


def teach(
    names: shared.Names = None,
    listed: shared.NameList = "",
    says: shared.Says = "",
    does: shared.Does = None,
    more: Annotated[bool, Option("--more", help="Add to a sign's takes, and don't replace them.")] = False,
    model: Target = "",
    wearer: shared.Wearer = "",
    data: Annotated[list[Path] | None, Option("--from", metavar="DATA", help="Learn from recordings.")] = None,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE", help="With --from: write a model, and nothing else.")
    ] = None,
    pattern: shared.Pattern = "",
    source: shared.Sources = None,
    config: shared.ConfigFile = None,
    baud: shared.Baud = None,
    rotate: shared.Rotate = None,
    mirrored: shared.Mirrored = None,
    columns: shared.Columns = "",
    rate: shared.Rate = None,
) -> None:
    """Add a sign or a hand shape from three takes, or replace one."""
    from edge.runtime.studio import Studio

    signs, meaning = shared.chosen_names(names, listed), shared.assignment(says, does)
    reading = shared.read_options(columns, pattern, rate)
    if bool(signs) == bool(data):
        raise InputError("say what to teach: a name as in handsay teach hello, or --list, or else --from DATA")
    if any(meaning) and len(signs) != 1:
        raise InputError("--says and --does go with one name; handsay assign sets them for any sign")
    if output:
        if not (data and model):
            raise InputError("-o writes a model that has learned from recordings; give --model and --from too")
        _write_taught(model, data, output, reading)
        return
    studio = Studio(shared.hookup(source, baud, columns, rate, rotate, mirrored), wearer, (), config, note)
    if data:
        print(studio.teach_from(data, model, reading))
    else:
        studio.teach(signs, partial(print, flush=True), model, more, meaning, resume=bool(listed) and not more)


def calibrate(
    signs: Annotated[list[str] | None, Argument(help="The signs to show. [default: the six that tell most]")] = None,
    model: Target = "",
    wearer: shared.Wearer = "",
    source: shared.Sources = None,
    config: shared.ConfigFile = None,
    baud: shared.Baud = None,
    columns: shared.Columns = "",
    rate: shared.Rate = None,
) -> None:
    """Fit a model to this hand and this glove, from a few signs that it knows."""
    from edge.runtime.studio import Studio

    studio = Studio(shared.hookup(source, baud, columns, rate), wearer, (), config, note)
    print(studio.calibrate(shared.chosen_names(signs), model))


def forget(
    name: Annotated[str, Argument(help="A sign.")] = "",
    undo: Annotated[bool, Option("--undo", help="Bring back this sign, or the last forgotten or replaced.")] = False,
    model: Target = "",
    wearer: shared.Wearer = "",
) -> None:
    """Remove a sign. Its takes are kept, so this can be undone."""
    from edge.recordings.takes import clean_name
    from edge.runtime.studio import Studio

    studio = Studio(wearer=wearer, models=[model] * bool(model), note=note)
    if undo:
        print(studio.bring_back(clean_name(name)))
    elif name.strip():
        print(studio.forget(clean_name(name), model), "handsay forget --undo brings it back.")
    else:
        raise InputError("say which sign to forget, or --undo")


def rename(
    name: Annotated[str, Argument(help="A sign.")],
    new: Annotated[str, Argument(help="Its new name.")],
    model: Target = "",
    wearer: shared.Wearer = "",
) -> None:
    """Give a sign another name."""
    from edge.recordings.takes import clean_name
    from edge.runtime.studio import Studio

    if not new.strip():
        raise InputError("a name is needed; type one")
    studio = Studio(wearer=wearer, models=[model] * bool(model), note=note)
    print(studio.rename(clean_name(name), clean_name(new), model))


def _write_taught(name: str, data: list[Path], output: Path, reading: "ReadOptions") -> None:
    from edge.store.atomic import check_replaceable
    from edge.store.model_file import save_model
    from edge.store.places import SUFFIX
    from edge.workflows.exchange import read_lesson, remarks_in

    check_replaceable(output, SUFFIX)
    model = shared.chosen_repertoire([name]).models[name]
    remarks = remarks_in(data)
    taught = model.adapt(read_lesson(data, model, reading, note), {*remarks.forgets, *remarks.own_signs})
    save_model(taught, output)
    print(f"Wrote {output}, with {len({*taught.labels} - {*model.labels})} new signs")
