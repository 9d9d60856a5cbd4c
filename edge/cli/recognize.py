"""`recognize`."""

from json import dumps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from edge.cli.options import Columns, Json, Rate, Words, chosen_repertoire, note, read_options
from firmware_bridge.errors import InputError, could_not

if TYPE_CHECKING:
    from edge.recordings.takes import Take


def recognize(
    inputs: Annotated[list[Path], Argument(help="Recordings, photos or videos: files or folders.")],
    model: Annotated[list[str], Option(metavar="M", help="A .handsay file or a model's name. Repeat it for several.")],
    wearer: Annotated[str, Option(metavar="NAME", help="Use this wearer's signs and calibration.")] = "",
    json: Json = False,
    stream: Annotated[bool, Option("--stream", help="Use the live path, and find every sign in a recording.")] = False,
    words: Words = None,
    columns: Columns = "",
    rate: Rate = None,
) -> None:
    """Name the sign in each recording."""
    from edge.workflows.inputs import load_takes
    from edge.workflows.recognition import recognize_take

    repertoire, failures = chosen_repertoire(model, wearer, words), []
    takes = load_takes(inputs, read_options(columns, "", rate, repertoire.width), repertoire.view, note)
    for take in takes:
        try:
            result = recognize_take(repertoire, take, stream)
        except InputError as error:
            failures.append(f"{take.name}: {error}")
            continue
        if result.fault:
            note(f"{take.name}: {result.fault}")
        if json:
            fields = {"text": result.text, "best": result.best, "confidence": round(result.confidence, 4)}
            print(dumps({"input": take.path, "index": take.index, **fields}))
        else:
            answer = result.text or (f"unsure, perhaps {result.best}" if result.best else _nothing_in(take))
            print(f"{take.name}: {answer} ({result.confidence:.0%})")
    if failures:
        raise could_not("recognize", failures)


def _nothing_in(take: "Take") -> str:
    return "no hand found" if take.pictured and take.frames.blank else "nothing"
