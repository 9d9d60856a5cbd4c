"""Bringing a device's models into line with a repository, and going back."""

from collections.abc import Iterator
from contextlib import ExitStack, suppress
from errno import EDQUOT, ENOSPC
from pathlib import Path

from msgspec.structs import replace

from edge.runtime.config import UpdateSettings
from edge.runtime.messages import Reload, State
from edge.runtime.remote import Remote, ask
from edge.store.atomic import locked
from edge.store.catalog import can_go_back, placed_models
from edge.store.installed import Outcome, Version, change, install, installed, updates_folder, withdraw
from edge.update.client import Client, Postponed, Refused, open_client
from edge.update.fetcher import STALL_S
from edge.update.repository import Release, newest, releases
from edge.update.trial import Trial, try_out
from firmware_bridge.errors import HandsayError, InputError
from firmware_bridge.frames import listed

Step = str | HandsayError
"""What was done, or what wasn't and why."""


def update(settings: UpdateSettings, retry: bool = False, stall_s: float = STALL_S) -> list[Step]:
    """One model's trouble doesn't stop the others. With `retry`, versions that were refused get another chance."""
    with ExitStack() as stack:
        try:
            stack.enter_context(locked(updates_folder() / "trusted", wait=False))
        except BlockingIOError:
            return [Postponed("another update is running; let it finish")]
        steps, before = list[Step](), installed().versions
        try:
            if retry:
                change(lambda old: replace(old, refused=()))
            for step in _follow(stack.enter_context(open_client(settings.url, Path(settings.root), stall_s)), settings):
                steps.append(step)  # one by one, so that those before an error count
        except (HandsayError, OSError) as error:
            steps.append(_as_step(error))
        steps += _tell_running(installed().versions != before)
        steps = steps or ["The models are up to date."]
        outcome = Outcome.now(" ".join(map(in_words, steps)))
        with suppress(InputError, OSError):  # the disk may be full
            change(lambda old: replace(old, last_update=outcome))
        return steps


def roll_back(name: str = "") -> list[Step]:
    """That model, or the one that was updated last."""
    now = installed()
    if not (version := now.current.get(name) if name else next(reversed(now.versions), None)):
        others = f"; choose from {listed(list(now.current))}" if now.versions else ""
        raise InputError(f"no update has brought {name or 'a model'}, so there is nothing to roll back{others}")
    if not can_go_back(version):
        raise InputError(f"{version} is the only one on this device, so there is none to go back to")
    return [*_withdraw_version(version, "that was asked for"), *_tell_running(True)]


def in_words(step: Step) -> str:
    return step if isinstance(step, str) else f"{'Waiting' if isinstance(step, Postponed) else 'Refused'}: {step}."


def _follow(client: Client, settings: UpdateSettings) -> Iterator[Step]:
    offered = releases(targets := client.refresh())
    if not settings.models and (odd := {*targets.targets} - {release.target.path for release in offered}):
        yield Refused(f"the repository lists {listed(list(map(ascii, sorted(odd))), 3)}, which is no model's name")
    for version in installed().versions:
        if any(release.recalled and release.version.is_same(version) for release in offered):
            yield from _withdraw_version(version, "its maker recalled it")
    wanted = newest(offered)
    for name in settings.models or wanted:
        try:
            if name not in wanted:
                raise Postponed(f"the repository offers no {name}, only {listed(list(wanted)) or 'recalled models'}")
            yield from _bring(client, wanted[name])
        except (HandsayError, OSError) as error:
            yield _as_step(error)
        now = installed()
        if name in wanted and name not in now.current and now.refusal_of(wanted[name].version):
            untried = newest([release for release in offered if not now.refusal_of(release.version)])
            yield from _bring(client, untried[name]) if name in untried else ()  # an older one is better than none


def _bring(client: Client, release: Release) -> Iterator[str]:
    version, now = release.version, installed()
    if (present := now.current.get(version.name)) and present.is_same(version) and present.is_intact():
        return
    if refusal := now.refusal_of(version):
        yield f"Skipped {version}: {refusal.reason}. handsay update --retry tries it again."
        return
    path, state = client.download(release), _running()
    trial = Trial(str(path), version.name)
    if state and version.name in (*state.models, *state.awaited):
        trial = replace(trial, channels=state.channels, on_camera=state.hookup.sense == "camera")
    verdict = try_out(trial)
    if verdict.finding == "broken":
        withdraw(version, f"it is broken ({verdict.reason})")
        raise Refused(f"{version} is broken: {verdict.reason}")
    if verdict.finding == "unfit":
        raise Refused(f"{version} does not fit this device: {verdict.reason}")
    if verdict.finding == "untested":
        raise Postponed(f"{version} is untested, as {verdict.reason}")
    install(version, path.read_bytes())
    yield f"Installed {version}."
    yield from verdict.notes


def _withdraw_version(version: Version, reason: str) -> list[str]:
    """Return sentences that tell of the withdrawal, and of what it costs each wearer."""
    # This loads Numba, which an ordinary update leaves to the self-test's process.
    from edge.update.profile_impact import describe_losses, open_readable_profiles, prepare_profiles

    notes: list[str] = []
    profiles = open_readable_profiles(notes.append)
    notes += prepare_profiles(profiles, version.name)
    sentence = withdraw(version, reason)
    notes += describe_losses(profiles, version.name)
    fallback = "as it was before any update" if version.name in placed_models() else "gone"
    current = installed().current.get(version.name)
    return [f"{sentence} {version.name} is now {f'at version {current.number}' if current else fallback}.", *notes]


def _running() -> State | None:
    with suppress(HandsayError):
        return running.state if (running := Remote.find()) else None
    return None


def _tell_running(changed: bool) -> Iterator[Step]:
    """Also when it has missed an earlier change."""
    if (state := _running()) and (changed or not {*state.versions} <= {*installed().current.values()}):
        before = installed().versions
        try:
            ask(Reload())
        except (HandsayError, OSError) as error:
            yield Postponed(f"the running recognizer keeps its models until it restarts: {error}")
        for version in {*before} - {*installed().versions}:
            yield Refused(f"the running recognizer couldn't use {version}, and rolled it back")


def _as_step(error: HandsayError | OSError) -> HandsayError:
    if getattr(error if isinstance(error, OSError) else error.__context__, "errno", 0) in (ENOSPC, EDQUOT):
        return Postponed("the disk is full; free some space")
    return error if isinstance(error, HandsayError) else Refused(f"{error.filename or 'the disk'}: {error.strerror}")
