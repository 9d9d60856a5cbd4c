"""`train`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from edge.cli.options import (
    RECIPE_HELP,
    Columns,
    Meanings,
    Pattern,
    Phrases,
    Rate,
    Task,
    chosen_recipe,
    note,
    read_options,
)


def train(
    data: Annotated[list[Path], Argument(help="Labelled recordings, photos or videos: files or folders.")],
    output: Annotated[Path, Option("--output", "-o", metavar="FILE", help="The .handsay file to write.")],
    task: Task = "signs",
    recipe: Annotated[str, Option(metavar="NAME", help=RECIPE_HELP)] = "default",
    columns: Columns = "",
    pattern: Pattern = "",
    rate: Rate = None,
    meanings: Meanings = None,
    phrases: Phrases = None,
) -> None:
    """Learn a model from labelled recordings."""
    from rich.console import Console

    from edge.cli.models import describe
    from edge.store.atomic import check_replaceable
    from edge.store.model_file import save_model
    from edge.store.places import SUFFIX
    from edge.workflows.inputs import load_takes
    from edge.workflows.training import train_model

    settings = chosen_recipe(task, recipe, meanings, phrases)
    check_replaceable(output, SUFFIX)
    takes = load_takes(data, read_options(columns, pattern, rate), settings.view, note)
    with Console(stderr=True).status(f"Learning from {len(takes)} takes"):
        model = train_model(takes, settings, note)
    save_model(model, output)
    print(f"Wrote {output}\n{describe(model)}")
