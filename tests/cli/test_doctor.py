"""`doctor`, and the configuration that it prints."""

import os
import termios
from contextlib import closing, suppress
from threading import Event, Thread

import pytest
from typer.testing import CliRunner

from edge.cli import app
from edge.runtime import survey
from edge.runtime.config import Config, config_path, read_config
from edge.runtime.setup import completed, remember_hookup
from edge.store.wearers import Hookup
from firmware_bridge.clock import SYSTEM_CLOCK
from firmware_bridge.errors import InputError
from firmware_bridge.frames import Frames
from firmware_bridge.i2c import bus
from firmware_bridge.i2c.ads1x15 import ADS1115
from firmware_bridge.i2c.mpu6050 import MPU6050
from firmware_bridge.simulated.chips import SimulatedOled
from firmware_bridge.simulated.pty_glove import as_lines
from firmware_bridge.simulated.signer import SimulatedSigner
from tests.firmware_bridge.test_i2c import Rig
from tests.support import Running, handsay, pty, wait_until


def saved(text):
    config_path().parent.mkdir(exist_ok=True)
    config_path().write_text(text)
    return read_config()


def test_it_finds_the_baud_rate_and_the_bad_sensors_and_run_takes_its_advice():
    made = SimulatedSigner(2).perform(["two"] * 60, rest_s=0.1).frames
    values = made.values.copy()
    values[:, 0], values[:, 3], values[:, 10] = 0, values[:, 3].clip(max=600), float("nan")
    made, done = Frames(made.times, values, made.channels), Event()

    def send(device):
        for number in range(0, len(made), 5):
            is_in_tune = termios.tcgetattr(device)[4] == termios.B9600
            with suppress(BlockingIOError):
                os.write(device, as_lines(made[number : number + 5], "plotter") if is_in_tune else b"\xf8\x80\n" * 20)
            if done.wait(0.03):
                return

    with pty() as (device, port):
        os.set_blocking(device, False)
        (glove := Thread(target=send, args=(device,))).start()
        try:
            report = handsay("doctor", "--source", f"serial:{port}", "--seconds", 2)
            assert saved(report.stdout) == Config(source=(f"serial:{port}",), baud=9600), report.stderr
            with Running("run", "--model", "sim-glove", "--json", "--mute") as running:
                wait_until(lambda: running.of_kind("status") and running.of_kind("fault"))
                assert running.of_kind("status")[-1]["counts"]["missing values"] > 10
                assert "sim-glove: signs" in handsay("doctor", "--seconds", 1).stdout  # through the socket
                assert [event["kind"] for event in running.of_kind("fault")][:1] == ["sensor"]
        finally:
            done.set()
            glove.join()
    flags = {line.split()[1]: line[55:].strip() for line in report.stdout.splitlines() if line.startswith("#   ")}
    assert [flags[name] for name in ("thumb", "index", "ring", "gyro_z")] == [
        "dead: it never changed",
        "",
        "saturated at 600",
        "dead: it gives no values",
    ]
    assert "100 frames a second" in report.stdout


def test_it_prints_the_wiring_of_an_i2c_glove(monkeypatch):
    rig = Rig(clock=SYSTEM_CLOCK)
    rig.wire.chips[0x3D] = SimulatedOled()
    monkeypatch.setattr(survey, "bus_numbers", lambda: [71])
    monkeypatch.setattr(bus, "_connect", lambda _: rig.wire)
    with closing(bus.shared_bus(71)):
        report = CliRunner().invoke(app, ["doctor", "--seconds", "0.5"], catch_exceptions=False).stdout
    config = saved(report[report.index("# Serial") :].replace("Watching", "# Watching"))
    assert (config.source, config.display.address, config.display.bus) == (("i2c:71",), 0x3D, 71)
    assert [type(chip) for chip in config.chips] == [ADS1115, ADS1115, MPU6050]
    assert all(words in report for words in ("address = 0x49", "#   flex_8", "frames a second"))


def test_a_configuration_as_people_type_it(tmp_path):
    text = '\ufeffSource = "i2c:1"\r\nAudio-Device = "x"\r\nmodel = "m.handsay"\r\n'
    text += '[[Chips]]\r\ntype = "ADS-1115"\r\naddress = "0x49"\r\ninputs = "thumb, index"\r\n'
    chip = ADS1115(address=0x49, inputs=("thumb", "index"))
    assert saved(text) == Config(("i2c:1",), (str(tmp_path / "home/m.handsay"),), audio_device="x", chips=(chip,))


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("buad = 9600", "unknown field `buad`; perhaps you mean baud"),
        ('[[chips]]\ntype = "mpu6050"\nadress = 0x68', r"`adress` - at `chips\[0\]`; perhaps you mean address"),
        ('[display]\ntype = "sh1106"\nmute = true', "`mute` - at `display`; move it above"),
        ('[[chips]]\ntype = "mpu6051"', "mpu6051"),
        ('baud = "fast"', "at `baud`"),
        ("source = serial:auto", "line 1"),
    ],
)
def test_a_mistake_in_the_configuration_is_named(text, complaint):
    with pytest.raises(InputError, match=complaint):
        saved(text)


def test_what_is_stated_outranks_the_configuration_and_that_what_is_remembered():
    remember_hookup(Hookup(("serial:a",), 1200, ("x", "y")))
    config = Config(("serial:a",), baud=2400, rate=50)
    assert completed(Hookup(rate=25), config) == Hookup(("serial:a",), 2400, ("x", "y"), 25)
    assert completed(Hookup(("serial:b",)), config) == Hookup(("serial:b",), 2400, rate=50)
    assert completed(Hookup(("camera",)), config) == Hookup(("camera",))


def test_saving_keeps_the_settings_and_the_old_file():
    saved(old := 'mute = true  # mine\nwords = "~nobody-here/w.txt"')
    assert handsay("doctor", "--source", "sim", "--seconds", 0.5, "--save").returncode == 0
    assert (read_config().mute, read_config().source) == (True, ("sim",))
    assert config_path().with_name("handsay.toml.old").read_text() == old
