"""What `doctor` does. Its findings are comments, so that all it prints can be saved as the configuration."""

import json
import stat
import time
from pathlib import Path

import msgspec
from msgspec.structs import replace
from rich.console import Console
from rich.live import Live
from rich.text import Text

from edge.cli.options import note
from edge.outputs.display_settings import DisplaySettings
from edge.recognizers.base import check_channels
from edge.runtime.checkup import Checkup
from edge.runtime.config import Config, config_path, read_config
from edge.runtime.remote import Remote
from edge.runtime.setup import completed, models_in_use, source_options
from edge.runtime.sources import open_sources
from edge.runtime.survey import Survey
from edge.store.atomic import make_folder, write_atomically
from edge.store.wearers import Hookup, open_profile
from edge.update.address import MASK, mask_secrets
from edge.workflows.repertoire import Repertoire
from firmware_bridge.errors import HandsayError
from firmware_bridge.frames import Frames
from firmware_bridge.serial_source import DEFAULT_BAUD

BAUDS = (DEFAULT_BAUD, 9600, 57_600, 230_400, 38_400, 460_800, 921_600, 19_200)
REDRAW_S = 0.2


def diagnose(stated: Hookup, config_file: Path | None, seconds: float, save: bool) -> None:
    config, remote, survey = read_config(config_file), Remote.serving(stated), Survey.take(note)
    for topic, lines in survey.findings.items():
        _comment(f"{topic}:", *(f"  {line}" for line in lines or ["none"]))
    hookup = remote.state.hookup if remote else _fitted(completed(stated, config), survey)
    if hookup.sources:
        hookup = _examine(hookup, remote, config, seconds)
    else:
        _comment("Sensors: none chosen; plug a glove in, or name one with --source")
    path, suggestion = config_file or config_path(), _suggestion(config, hookup, survey)
    if save:
        _save_config(suggestion, path)
    _comment("", f"A configuration that fits. {'Saved it as' if save else 'With --save it is written to'} {path}")
    if (masked_url := mask_secrets(config.update.url)) != config.update.url:
        _comment(f"The secret in the update URL is shown as {MASK}. Only --save keeps it.")
    print(_as_toml(replace(suggestion, update=replace(config.update, url=masked_url))))


def _save_config(config: Config, path: Path) -> None:
    """A file that other users couldn't read stays so, and so does its backup: the update URL may hold a secret."""
    make_folder(path.parent)
    is_private = path.exists() and not path.stat().st_mode & stat.S_IROTH
    if path.exists():
        write_atomically(path.with_name(f"{path.name}.old"), path.read_bytes(), is_private)
    write_atomically(path, f"{_as_toml(config)}\n".encode(), is_private)


def _fitted(hookup: Hookup, survey: Survey) -> Hookup:
    """With the only glove or camera that was found, if none is named; and the chips that were found, if none are."""
    wired = {f"i2c:{number}": found.chips for number, found in survey.buses.items() if found.chips}
    gloves = [*(f"serial:{port}" for port in survey.ports), *wired]
    sources = hookup.sources or tuple(gloves if len(gloves) == 1 else ["camera"] * (survey.has_camera and not gloves))
    chips = hookup.chips or tuple(chip for source in sources for chip in wired.get(source.lower(), ()))
    return replace(hookup, sources=sources or None, chips=chips or None)


def _examine(hookup: Hookup, remote: Remote | None, config: Config, seconds: float) -> Hookup:
    """Returns the hookup with the baud rate that worked."""
    repertoire = models_in_use(hookup, open_profile(), config.model, note)
    is_camera = hookup.sense == "camera"
    note(f"Watching {' and '.join(hookup.sources or ())} for {seconds:g} s. Open, close and turn your hand.")
    for baud in dict.fromkeys([hookup.baud or DEFAULT_BAUD, *BAUDS]):
        tried = replace(hookup, baud=None if baud == DEFAULT_BAUD else baud)
        checkup = _watch(tried, remote, repertoire, seconds, is_camera)
        if checkup.batches or remote or not checkup.fault or checkup.fault.kind != "unreadable":
            break
        note(f"Nothing readable at {baud} baud.")
    _comment("Sensors:", *(f"  {line}" for line in _report(checkup, is_camera)))
    if checkup.batches:
        _comment(*(f"  {line}" for line in _misfits(repertoire, checkup.frames)))
    return tried if checkup.batches else hookup


def _watch(hookup: Hookup, remote: Remote | None, repertoire: Repertoire, seconds: float, is_camera: bool) -> Checkup:
    source, drawn_at = remote or open_sources(hookup.sources or (), repertoire, source_options(hookup), note), 0.0
    with Live(console=Console(stderr=True), auto_refresh=False, transient=True) as live:

        def progress(checkup: Checkup) -> None:
            nonlocal drawn_at
            if live.console.is_terminal and time.monotonic() - drawn_at > REDRAW_S:
                live.update(Text("\n".join(_report(checkup, is_camera))), refresh=True)
                drawn_at = time.monotonic()

        return Checkup.of(source, seconds, progress)


def _report(checkup: Checkup, is_camera: bool) -> list[str]:
    faults = [checkup.fault.message] if checkup.fault else []
    if not checkup.batches:
        return faults or ["no frames came"]
    frames = checkup.frames
    counts = "".join(f", {count} {kind}" for kind, count in checkup.counts.items())
    lines = [*faults, f"{frames.rate_hz:.0f} frames a second{counts}"]
    if is_camera:
        seen = sum(not frames[number : number + 1].blank for number in range(len(frames)))
        return [*lines, f"a hand in {seen} of {len(frames)} frames"]
    width = max(map(len, ("channel", *frames.channels)))
    lines.append(f"{'channel':{width}}  {'kind':10}{'now':>10}{'least':>10}{'most':>10}")
    return lines + [
        f"{each.name:{width}}  {each.kind:10}{each.last:10.4g}{each.least:10.4g}{each.most:10.4g}  {each.flag}".rstrip()
        for each in checkup.readings()
    ]


def _misfits(repertoire: Repertoire, frames: Frames) -> list[str]:
    lines = []
    for name, model in repertoire.models.items():
        try:
            check_channels(model, frames.channels)
        except HandsayError as error:
            lines.append(f"{name} doesn't fit: {error}")
        else:
            lines.append(f"{name} fits")
    return lines


def _suggestion(config: Config, hookup: Hookup, survey: Survey) -> Config:
    displays = (
        DisplaySettings("ssd1306", number, place.address, place.channel, place.mux)
        for number, found in survey.buses.items()
        for place in found.displays
    )
    is_unset = config.audio_device == "default" and len(survey.sound_cards) == 1
    options = {name: getattr(hookup, name) for name in ("baud", "columns", "rate", "rotate", "mirrored")}
    return replace(
        config,
        source=hookup.sources or (),
        chips=hookup.chips or (),
        display=config.display or next(displays, None),
        audio_device=survey.sound_cards[0] if is_unset else config.audio_device,
        **options,
    )


def _as_toml(config: Config) -> str:
    """Written here because no TOML library writes addresses in hexadecimal, as chips' labels have them."""

    def keys(table: dict[str, object]) -> list[str]:
        return [
            f"{key} = {value:#04x}" if key in ("address", "mux") else f"{key} = {json.dumps(value, ensure_ascii=False)}"
            for key, value in table.items()
        ]

    top = msgspec.to_builtins(config)
    tables = [("[update]", update)] if (update := top.pop("update", None)) else []
    tables += [("[[chips]]", chip) for chip in top.pop("chips", ())]
    tables += [("[display]  # or sh1106, which answers alike", top.pop("display"))] if config.display else []
    return "\n".join([*keys(top), *(line for title, table in tables for line in ("", title, *keys(table)))])


def _comment(*lines: str) -> None:
    for line in lines:
        print(f"# {''.join(filter(str.isprintable, line))}".rstrip(), flush=True)
