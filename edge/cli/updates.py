"""`publish`, `update` and `rollback`."""

import os
from datetime import datetime, timedelta, timezone
from enum import Enum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from edge.cli import options as shared
from edge.cli.options import note
from firmware_bridge.errors import HandsayError, InputError

if TYPE_CHECKING:
    from edge.update.device import Step


class Role(str, Enum):
    root = "root"
    targets = "targets"
    snapshot = "snapshot"
    timestamp = "timestamp"


def publish(
    repo: Annotated[Path, Option(metavar="DIR", help="The folder to serve.")],
    keys: Annotated[Path, Option(metavar="DIR", help="The private keys' folder. Never serve it.")],
    files: Annotated[list[Path] | None, Argument(metavar="[FILE]...", help="Models, each named by its stem.")] = None,
    recall: Annotated[
        list[str] | None, Option(metavar="NAME[:N]", help="Take a version, by default the newest, off every device.")
    ] = None,
    renew: Annotated[bool, Option("--renew", help="Only put off the expiry. It needs no root or targets key.")] = False,
    rotate: Annotated[list[Role] | None, Option(case_sensitive=False, help="Replace this role's key.")] = None,
    days: Annotated[int, Option(min=1, max=3650, metavar="N", help="How long devices will take this for.")] = 90,
) -> None:
    """Sign models into a repository that any web server or USB stick can carry."""
    from edge.update.publisher import publishing

    if not (files or recall or renew or rotate):
        raise InputError("say what to do: name a model's file, or give --recall, --renew or --rotate")
    if not (files or (repo / "root.json").exists()):
        raise InputError(f"{repo} is no repository yet; check the name, or publish a model to make it")
    models, done = {path.stem: _tested(path) for path in files or ()}, []
    with publishing(repo, keys, datetime.now(timezone.utc), timedelta(days)) as publisher:
        for name, _, number in (each.partition(":") for each in recall or ()):
            if number and not number.isdecimal():
                raise InputError(f"{number} is no version's number; write it as in --recall {name}:3")
            done.append(f"Recalled {publisher.recall(name, int(number) if number else None).version}.")
        done += [f"Published {publisher.add(name, model).version}." for name, model in models.items()]
        publisher.rotate([role.value for role in rotate or ()])
        done += [f"Replaced the {role.value} key." for role in rotate or ()]
    if publisher.is_new:
        done.append(f"Made the repository. Give each device {repo / 'root.json'}, and back up the keys in {keys}.")
    role = min(publisher.expiry, key=publisher.expiry.__getitem__)
    with_key = "" if role == "timestamp" else f", with the {role} key"
    print(*done, f"Renew it with --renew before {publisher.expiry[role]:%Y-%m-%d}{with_key}.", sep="\n")


def update(
    # The parser's error for an unexpected argument would repeat the URL, which may hold a secret.
    location: Annotated[str, Argument(metavar="[URL]", help="The same as --url.")] = "",
    url: Annotated[
        str, Option("--url", metavar="URL", help="A repository's URL or folder. [default: configured]")
    ] = "",
    root: Annotated[Path | None, Option(metavar="ROOT.json", help="The root to trust. [default: configured]")] = None,
    model: Annotated[list[str] | None, Option(metavar="NAME", help="Only this model. Repeat it for several.")] = None,
    retry: Annotated[bool, Option("--retry", help="Try versions again that were rolled back.")] = False,
    config: shared.ConfigFile = None,
) -> None:
    """Fetch, verify, test and install the published models."""
    from edge.runtime.config import UpdateSettings, config_path, read_config
    from edge.update import device

    usual = read_config(config).update
    settings = UpdateSettings(url or location or usual.url, str(root or usual.root), tuple(model or usual.models))
    if not (settings.url and settings.root):
        note(
            f"handsay: updates are off; give --url and --root, or set both under [update] in {config or config_path()}"
        )
        raise Exit(os.EX_CONFIG)
    _report(device.update(settings, retry))


def rollback(name: Annotated[str, Argument(help="A model. [default: the one updated last]")] = "") -> None:
    """Go back to a model's previous version, and stay there until a newer one is published."""
    from edge.update import device

    _report(device.roll_back(name))


def _tested(path: Path) -> bytes:
    from edge.store.model_file import read_model
    from edge.update.self_test import exercise
    from edge.workflows.own_models import is_own

    if is_own(path.stem):
        raise InputError(f"{path.stem} is the name of each wearer's own model; rename the file")
    exercise(read_model(path))
    return path.read_bytes()


def _report(steps: "list[Step]") -> None:
    from edge.update.client import Postponed
    from edge.update.device import in_words

    troubles = [step for step in steps if isinstance(step, HandsayError)]
    for step in steps:
        (note if step in troubles else print)(in_words(step))
    if troubles:
        raise Exit(os.EX_TEMPFAIL if all(isinstance(each, Postponed) for each in troubles) else 1)
