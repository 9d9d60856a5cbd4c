"""`record`."""

import os
import select
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from edge.cli import options as shared
from edge.cli.options import note
from firmware_bridge.errors import InputError


def record(
    folder: Annotated[Path, Argument(help="The data set. What it already has is skipped.")],
    signer: Annotated[str, Option(metavar="NAME", help="Who signs.")],
    names: shared.Names = None,
    listed: shared.NameList = "",
    session: Annotated[str, Option(metavar="NAME", help="Name it to record the same signer again.")] = "",
    takes: Annotated[int, Option(min=1, max=1000, metavar="N", help="How many of each sign.")] = 3,
    redo: Annotated[bool, Option("--redo", help="Record these signs again, in place of their takes.")] = False,
    source: shared.Sources = None,
    config: shared.ConfigFile = None,
    baud: shared.Baud = None,
    rotate: shared.Rotate = None,
    mirrored: shared.Mirrored = None,
    columns: shared.Columns = "",
    rate: shared.Rate = None,
) -> None:
    """Collect labelled takes, one signer at a time. From a camera it keeps landmarks, and no video."""
    from edge.recordings.takes import clean_name
    from edge.runtime.setup import remember_hookup
    from edge.runtime.studio import Studio
    from edge.store.atomic import make_folder
    from edge.workflows.collecting import Collection

    if not (signs := shared.chosen_names(names, listed)) or not clean_name(signer):
        raise InputError("name the signer and the signs, as in handsay record takes hello thanks --signer ann")
    collection = Collection(folder, clean_name(signer), clean_name(session), signs, takes)
    if wanted := collection.wanted(redo):
        studio = Studio(shared.hookup(source, baud, columns, rate, rotate, mirrored), config_file=config, note=note)
        with studio.prompter() as prompter:
            make_folder(folder)
            note("Hold a still shape for a second. Enter goes back a take; Ctrl-C stops, and this command resumes.")
            collection.record(wanted, prompter, _redo_on_enter, note)
        remember_hookup(studio.hookup)
    print(f"Recorded {len(wanted)} takes; {folder} has all {len(signs) * takes} of {collection.signer}'s.")


def _redo_on_enter() -> None:
    from edge.workflows.collecting import Redo

    if sys.stdin and sys.stdin.isatty() and select.select([sys.stdin], [], [], 0)[0] and os.read(0, 4096):
        raise Redo
