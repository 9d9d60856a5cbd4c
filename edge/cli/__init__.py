"""The `handsay` command. Commands import what they need when they run, so that `--help` loads no Numba."""

import gc
import io
import sys
from typing import Annotated

import typer

from edge.cli import doctor, evaluate, live, models, recognize, record, teach, train, updates, wearers
from firmware_bridge.errors import HandsayError

GC_THRESHOLD = 50_000
"""At the usual 700, collecting takes a fifth of the start, and finds nothing."""

app = typer.Typer(
    help="Recognize a vocabulary of signs from a sensor glove or a camera, and say them aloud. Offline.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    *(live.demo, live.run, live.say, live.pair, doctor.doctor),
    *(teach.teach, teach.calibrate, teach.forget, teach.rename),
    *(wearers.wearer, wearers.signs, wearers.assign, wearers.act, wearers.export),
    *(record.record, train.train, recognize.recognize, evaluate.evaluate, models.models),
    *(updates.publish, updates.update, updates.rollback),
):
    app.command()(command)


def print_version(is_requested: bool) -> None:
    if is_requested:
        from importlib.metadata import version

        print(f"handsay {version('handsay')}")
        raise typer.Exit


@app.callback()
def accept_global_options(
    version: Annotated[
        bool, typer.Option("--version", callback=print_version, is_eager=True, help="Print the version and exit.")
    ] = False,
) -> None:
    pass


def main() -> None:
    gc.set_threshold(GC_THRESHOLD)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a label may not fit the locale
    try:
        app(prog_name="handsay")
    except HandsayError as error:
        sys.exit(f"handsay: {error}")
    except OSError as error:
        sys.exit(f"handsay: {error.filename or 'the system says'}: {error.strerror or error}")
    except RuntimeError as error:  # Ctrl-C can land between threading's release of a lock and its taking it back
        if not isinstance(error.__context__, KeyboardInterrupt):
            raise
        sys.exit(130)
