"""From a source's name, as the user types it, to the source."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import count

import numpy as np

from edge.recordings.takes import Note, ReadOptions, warn
from edge.vision.view import Mounting
from edge.workflows.hand_networks import camera_extra, open_networks
from edge.workflows.inputs import load_takes
from edge.workflows.repertoire import Repertoire
from firmware_bridge.errors import InputError
from firmware_bridge.frames import Frames, listed
from firmware_bridge.i2c.bus import shared_bus
from firmware_bridge.i2c.chip import Chip
from firmware_bridge.i2c.source import RATE_HZ, I2CSource
from firmware_bridge.merged_source import MergedSource
from firmware_bridge.replay import ReplaySource
from firmware_bridge.serial_source import DEFAULT_BAUD, SerialSource
from firmware_bridge.simulated.pty_glove import SimulatedGlove
from firmware_bridge.simulated.signer import SIGNS, SimulatedSigner
from firmware_bridge.source import Source

SIMULATED_MODEL = "sim-glove"
STRANGER = 1000
"""The seed of a simulated signer whom the built-in model was not trained on."""
MOST_THREADS = 3


@dataclass(frozen=True)
class SourceOptions:
    reading: ReadOptions = ReadOptions()
    baud: int = DEFAULT_BAUD
    mounting: Mounting = Mounting()
    chips: Sequence[Chip] = ()
    most_hands: int = 2


def open_sources(names: Sequence[str], needs: Repertoire, options: SourceOptions, note: Note = warn) -> Source:
    """Several are merged, each named as PREFIX=SOURCE. Two that aren't are the left hand's and the right's."""
    plain = [re.sub(r"^\w+=", "", name) for name in names]
    prefixes = [name.removesuffix(rest)[:-1] for name, rest in zip(names, plain, strict=True)]
    if len(names) == 1 and not prefixes[0]:
        return open_source(plain[0], needs, options, note)
    prefixes = ["left", "right"] if prefixes == ["", ""] else prefixes
    if len(names) < 2 or "" in prefixes or len({*prefixes}) < len(names) or len({*plain}) < len(names):
        raise InputError(
            "merge different sources, each with its own prefix, as in --source left=serial:A --source right=serial:B"
        )
    if any(name.lower().startswith("camera") for name in plain):
        raise InputError("a camera can't be merged with another source; run it alone")
    share = replace(options, reading=replace(options.reading, channels=needs.width // len(names)))
    return MergedSource(
        {prefix: open_source(name, needs, share, note) for prefix, name in zip(prefixes, plain, strict=True)}
    )


def open_source(name: str, needs: Repertoire, options: SourceOptions, note: Note = warn) -> Source:
    """A recording is loaded now, and a port or a camera opened when it is read."""
    kind, _, target = name.partition(":")
    reading = replace(options.reading, channels=options.reading.channels or needs.width)
    match kind.lower(), bool(target):
        case "serial", True:
            rate_hz = reading.rate_hz or needs.rate_hz
            return SerialSource(target, options.baud, reading.columns, rate_hz, reading.channels)
        case "i2c", True if target.isdecimal():
            return I2CSource(shared_bus(int(target)), options.chips, reading.rate_hz or RATE_HZ)
        case "camera", _ if target.isdecimal() or target[:1] in "/":
            return _camera(name, target or "0", needs, options, note)
        case "replay", True:
            takes = load_takes([target], reading, needs.view, note)
            paced = (take.frames if take.frames.timed else _at(take.frames, needs.rate_hz) for take in takes)
            return ReplaySource(name, paced)
        case "sim", False:
            return SimulatedGlove(_endless_signing())
    raise InputError(
        f"{name} is not a source; use serial:PORT, i2c:BUS (such as i2c:1), camera[:N], replay:FILE or sim"
    )


def _camera(name: str, which: str, needs: Repertoire, options: SourceOptions, note: Note) -> Source:
    if not (view := needs.view):
        channels = listed(
            [channel.name for model in needs.models.values() if not model.view for channel in model.channels], 6
        )
        raise InputError(f"this model reads {channels}, which a camera doesn't give; train one on videos or photos")
    with camera_extra():
        from edge.vision.camera_source import CameraSource
        from edge.vision.cameras import open_camera
    threads = min(max((os.cpu_count() or 1) - 1, 1), MOST_THREADS)  # one core is left for the camera and speech
    networks = open_networks(note, threads) if view.hands else None
    return CameraSource(
        name, partial(open_camera, which), view, networks, options.mounting, most_hands=options.most_hands
    )


def _at(frames: Frames, rate_hz: float) -> Frames:
    return Frames.at_rate(frames.values, rate_hz, frames.channels)


def _endless_signing() -> Iterator[Frames]:
    signer = SimulatedSigner(STRANGER)
    for turn in count():
        yield signer.perform(np.random.default_rng(turn).permutation(list(SIGNS)).tolist()).frames
