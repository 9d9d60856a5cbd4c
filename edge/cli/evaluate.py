"""`evaluate`."""

from enum import Enum
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from edge.cli.options import (
    RECIPE_HELP,
    Columns,
    Json,
    Meanings,
    Pattern,
    Phrases,
    Rate,
    Task,
    chosen_recipe,
    note,
    read_options,
)
from firmware_bridge.errors import InputError

if TYPE_CHECKING:
    from edge.vision.view import View
    from edge.workflows.folds import Fold
    from edge.workflows.tables import Table


class Split(str, Enum):
    signer = "signer"
    session = "session"
    random = "random"


def evaluate(
    data: Annotated[list[Path], Argument(help="Labelled recordings, photos or videos: files or folders.")],
    task: Task = "signs",
    recipe: Annotated[list[str] | None, Option(metavar="NAME", help=f"Repeat it to compare: {RECIPE_HELP}")] = None,
    split: Annotated[
        Split | None, Option(case_sensitive=False, help="What folds don't share. [default: signer]")
    ] = None,
    folds: Annotated[int, Option(min=2, metavar="N", help="The most folds to make.")] = 10,
    repeats: Annotated[int, Option(min=1, max=100, metavar="N", help="How often to redraw random folds.")] = 1,
    seed: Annotated[int, Option(min=0, metavar="N", help="The seed of random folds.")] = 0,
    test: Annotated[list[Path] | None, Option(metavar="DATA", help="Test on these, in place of folds.")] = None,
    json: Json = False,
    report: Annotated[Path | None, Option(metavar="FILE", help="Write a page with the confusion matrix.")] = None,
    columns: Columns = "",
    pattern: Pattern = "",
    rate: Rate = None,
    meanings: Meanings = None,
    phrases: Phrases = None,
) -> None:
    """Measure accuracy on takes that were not trained on."""
    import msgspec
    from rich.console import Console
    from rich.progress import Progress

    from edge.store.atomic import check_replaceable, write_atomically
    from edge.workflows import evaluation
    from edge.workflows.folds import at_random, by_group, fixed, with_familiar
    from edge.workflows.inputs import load_takes
    from edge.workflows.report import as_page
    from edge.workflows.tables import tabulate
    from edge.workflows.training import usable_takes

    if test and split:
        raise InputError("--test is a split of its own; leave out --split")
    if repeats > 1 and split != Split.random:
        raise InputError("only random folds can be repeated; add --split random")
    recipes = [chosen_recipe(task, name, meanings, phrases) for name in recipe or ["default"]]
    if report:
        check_replaceable(report, ".html")
    options, tell = read_options(columns, pattern, rate), cache(note)  # each view reads the files anew
    field = (split or Split.signer).value

    @cache
    def plan(view: "View") -> "list[Fold]":
        takes, *others = (
            usable_takes(load_takes(paths, options, view, tell), tell, misses=True) for paths in (data, test) if paths
        )
        if others:
            return fixed(takes, *others)
        if split == Split.random:
            return at_random(takes, folds, repeats, seed)
        apart = by_group(takes, field, folds)
        return list(map(with_familiar, apart)) if (recipes[0].task, field) == ("sentences", "signer") else apart

    name = "a fixed split" if test else "in random folds" if split == Split.random else f"split by {field}"
    plans = [(each, plan(each.view)) for each in recipes]
    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as progress:
        bar = progress.add_task("Training and testing", total=sum(len(each) for _, each in plans))
        figures = evaluation.evaluate(name, plans, lambda: progress.advance(bar), tell)
    if json:
        print(msgspec.json.encode(figures).decode())
    else:
        _print(tabulate(figures))
    if report:
        write_atomically(report, as_page(figures).encode())


def _print(tables: "list[Table]") -> None:
    from rich import box, console, table, text

    for each in tables:
        shown = table.Table(title=each.title, title_justify="left", box=box.SIMPLE_HEAD, min_width=len(each.title))
        for number, name in enumerate(each.header):
            shown.add_column(text.Text(name), justify="right" if number else "left", overflow="fold")
        for row in each.rows:
            shown.add_row(*map(text.Text, row))
        console.Console().print(shown)
