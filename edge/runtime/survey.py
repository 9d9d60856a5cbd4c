"""What this machine has that handsay could use."""

import re
import shutil
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

from edge.recordings.takes import Note
from edge.store.catalog import named_models
from edge.store.model_file import load_model
from edge.workflows.hand_networks import are_fetched, open_networks
from firmware_bridge.devices import why_not
from firmware_bridge.errors import HandsayError
from firmware_bridge.i2c.bus import shared_bus
from firmware_bridge.i2c.scan import Inventory, bus_numbers, scan
from firmware_bridge.ports import plausible_ports

VIDEO_DEVICES = Path("/sys/class/video4linux")
BUSES = Path("/sys/class/i2c-dev")
_NOT_ON_A_HEADER = re.compile(r"smbus|gmbus|ddc|aux|hdmi|dpmst|amdgpu|nvidia|i915|bpmp", re.IGNORECASE)
_NO_CAMERA = re.compile(r"codec|isp|rpivid|hevc|pispbe", re.IGNORECASE)


@dataclass
class Survey:
    """`findings` has lines for people, by topic."""

    findings: dict[str, list[str]] = field(default_factory=dict)
    ports: list[str] = field(default_factory=list)
    buses: dict[int, Inventory] = field(default_factory=dict)
    has_camera: bool = False
    sound_cards: list[str] = field(default_factory=list)

    @classmethod
    def take(cls, note: Note) -> "Survey":
        survey, ports = cls(), plausible_ports()
        survey.ports = list(ports)
        survey.findings = {
            "Serial ports": [f"{port}: {description}" for port, description in ports.items()],
            "I2C": [line for number in bus_numbers() for line in survey._bus(number)],
            "Cameras": survey._cameras(),
            "Audio": survey._audio(),
            "Hand networks": [_networks(note)],
            "Models": list(map(_model, named_models())),
        }
        return survey

    def _bus(self, number: int) -> list[str]:
        """A monitor's or a mainboard's bus is left alone."""
        if _NOT_ON_A_HEADER.search(_text(BUSES / f"i2c-{number}/name")):
            return []
        bus = shared_bus(number)
        try:
            found = self.buses[number] = scan(bus)
        except OSError as error:
            return [f"i2c:{number}: {why_not(bus.path, error, 'it is gone')}"]
        lines = [
            *(f"a TCA9548A at {address:#04x}" for address in found.muxes),
            *map(str, found.chips),
            *(f"a display at {place}" for place in found.displays),
        ]
        speed = BUSES / f"i2c-{number}/device/of_node/clock-frequency"
        if found.chips and speed.exists() and (hz := int.from_bytes(speed.read_bytes(), "big")) < 400_000:
            lines.append(f"{hz // 1000} kHz is too slow for 100 frames a second; set dtparam=i2c_arm_baudrate=400000")
        return [f"i2c:{number}: {line}" for line in lines or ["no chip that handsay knows"]]

    def _cameras(self) -> list[str]:
        names = {path.name: _text(path / "name") for path in sorted(VIDEO_DEVICES.glob("video*"))}
        cameras = [f"/dev/{device}: {name}" for device, name in names.items() if not _NO_CAMERA.search(name)]
        self.has_camera = bool(cameras)
        return cameras

    def _audio(self) -> list[str]:
        programs = {"espeak-ng": "espeak-ng", "aplay": "alsa-utils"}
        if missing := [package for program, package in programs.items() if not shutil.which(program)]:
            return [f"no speech until you install {' and '.join(missing)}"]
        try:
            devices = subprocess.run(["aplay", "-L"], capture_output=True, text=True, timeout=10, check=False).stdout
        except subprocess.TimeoutExpired:
            return ["aplay -L hangs"]
        cards = re.findall(r"(?m)^(plughw:\S+)\n\s+(.*)", devices)
        self.sound_cards = [name for name, _ in cards if "hdmi" not in name.lower()]
        return [f"{name}: {description}" for name, description in cards]


def _networks(note: Note) -> str:
    try:
        return (
            f"on {open_networks(note).provider}"
            if are_fetched()
            else "not fetched; a camera needs handsay models fetch"
        )
    except HandsayError as error:
        return str(error)


def _model(name: str) -> str:
    try:
        model = load_model(name)
    except (HandsayError, OSError) as error:
        return f"{name}: {error}"
    reads = "a camera" if model.view else f"{len(model.channels)} channels"
    return f"{name}: {model.task}, {len(model.labels)} labels, {reads}"


def _text(path: Path) -> str:
    return path.read_text(errors="replace").strip() if path.is_file() else ""
