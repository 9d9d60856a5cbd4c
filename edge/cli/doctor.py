"""`doctor`."""

from typing import Annotated

from typer import Option

from edge.cli import options as shared


def doctor(
    source: shared.Sources = None,
    config: shared.ConfigFile = None,
    seconds: Annotated[float, Option(min=0.5, max=600, metavar="N", help="How long to watch the sensors.")] = 6,
    save: Annotated[bool, Option("--save", help="Write the configuration, keeping the last as .old.")] = False,
    baud: shared.Baud = None,
    columns: shared.Columns = "",
    rate: shared.Rate = None,
) -> None:
    """List what is connected, check the sensors, and print a configuration that fits. All of it is valid TOML."""
    from edge.cli.diagnosis import diagnose

    diagnose(shared.hookup(source, baud, columns, rate), config, seconds, save)
