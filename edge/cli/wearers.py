"""`wearer`, `signs`, `assign`, `act` and `export`."""

from enum import Enum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from edge.cli import options as shared
from firmware_bridge.errors import InputError


class Hand(str, Enum):
    right = "right"
    left = "left"


def wearer(
    name: Annotated[str, Argument(help="Who wears it from now on. A new name makes a new profile.")] = "",
    hand: Annotated[Hand | None, Option(case_sensitive=False, help="The dominant hand.")] = None,
) -> None:
    """List the wearers, or switch to one."""
    from edge.store.wearers import open_profile, wearer_names

    if name or hand:
        from edge.runtime.studio import Studio

        Studio(note=shared.note).switch_wearer(name, hand.value if hand else None)
    present = open_profile()
    for each in wearer_names():
        try:
            description = f"{open_profile(each).choices().hand} hand"
        except (InputError, OSError) as error:
            description = str(error)
        print(f"{'*' if each == present.name else ' '} {each}\t{description}")


def signs(model: shared.Models = None, wearer: shared.Wearer = "") -> None:
    """List the signs in use, and what each says or does."""
    from edge.runtime.studio import Studio

    studio = Studio(wearer=wearer, models=model or (), note=shared.note)
    repertoire = studio.repertoire
    if not repertoire.models:
        shared.note(f"{studio.profile.name} has no signs yet; teach one with handsay teach NAME.")
    for name, known in repertoire.signs.items():
        for sign in known:
            meaning = (
                f"does {repertoire.does[sign]}"
                if sign in repertoire.does
                else f"says {repertoire.says.get(sign, sign)}"
            )
            print(f"{name}\t{sign}\t{meaning}")


def assign(
    name: Annotated[str, Argument(help="A sign.")],
    says: shared.Says = "",
    does: shared.Does = None,
    model: shared.Models = None,
    wearer: shared.Wearer = "",
) -> None:
    """Choose what a sign says or does. With neither, it says its name."""
    from edge.recordings.takes import clean_name
    from edge.runtime.studio import Studio

    Studio(wearer=wearer, models=model or (), note=shared.note).assign(clean_name(name), shared.assignment(says, does))


def act(action: Annotated[shared.Action, Argument(case_sensitive=False)]) -> None:
    """Make the running recognizer speak, undo, clear or mute, or read only signs, only letters or both."""
    from edge.runtime.messages import Act
    from edge.runtime.remote import Remote, ask

    if not Remote.find():
        raise InputError("no recognizer is running; start one with handsay run")
    ask(Act(action.value))


def export(
    output: Annotated[Path, Argument(metavar="FILE", help="The .npz to write.")],
    model: Annotated[str, Option(metavar="M", help="Whose takes, if the wearer has taught several models.")] = "",
    wearer: shared.Wearer = "",
) -> None:
    """Write a wearer's takes as an ordinary data set. `teach --from` reads it back."""
    from edge.store.wearers import open_profile
    from edge.workflows.exchange import export_takes

    print(f"Wrote {export_takes(open_profile(wearer), model, output, shared.note)} takes to {output}")
