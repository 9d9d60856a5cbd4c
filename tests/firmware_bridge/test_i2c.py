"""The real drivers against simulated chips, on a bus that keeps the time that transfers and conversions take."""

import errno
from collections import Counter
from contextlib import closing
from threading import Event

import numpy as np
import pytest

from edge.features.remap import Remap
from firmware_bridge.clock import ManualClock
from firmware_bridge.errors import InputError
from firmware_bridge.frames import Frames, concatenated
from firmware_bridge.i2c.ads1x15 import ADS1015, ADS1115
from firmware_bridge.i2c.bno055 import BNO055
from firmware_bridge.i2c.bus import Bus
from firmware_bridge.i2c.mpu6050 import MPU6050, MPU6500, MPU9250
from firmware_bridge.i2c.scan import scan
from firmware_bridge.i2c.source import I2CSource
from firmware_bridge.simulated.chips import SimulatedADS, SimulatedBNO055, SimulatedMPU, SimulatedMux, SimulatedOled
from firmware_bridge.simulated.i2c_bus import SimulatedBus, felt
from firmware_bridge.simulated.signer import CHANNELS, SimulatedSigner
from firmware_bridge.source import Fault, Mishaps
from tests.support import said

SIGNS = ["hello", "two"]
MADE = SimulatedSigner(72).perform(SIGNS).frames
VOLTS = 3.3 / 1023
FOUR, FIFTH, MOTION = (
    felt(MADE, CHANNELS[:4], VOLTS),
    felt(MADE, ["", "", "little", ""], VOLTS),
    felt(MADE, CHANNELS[5:]),
)


class Rig:
    def __init__(self, adc=ADS1115, imu=MPU6050, identity=0x68, behind_mux=False, hz=400_000, clock=None):
        first, second = (SimulatedADS(signal, 12 if adc is ADS1015 else 16) for signal in (FOUR, FIFTH))
        self.imu = SimulatedBNO055(MOTION) if imu is BNO055 else SimulatedMPU(MOTION, identity)
        self.mux, self.clock = SimulatedMux({0: {0x48: first}, 5: {0x48: second}}), clock or ManualClock()
        chips = {0x70: self.mux} if behind_mux else {0x48: first, 0x49: second}
        self.wire = SimulatedBus(chips | {imu().address: self.imu}, self.clock, hz)
        self.bus = Bus(1, lambda _: self.wire, self.clock)
        places = ({"mux_channel": 0}, {"mux_channel": 5}) if behind_mux else ({}, {"address": 0x49})
        self.chips = [adc(inputs=CHANNELS[:4], **places[0]), adc(inputs=("", "", "little"), **places[1]), imu()]

    def run(self, seconds=MADE.times[-1], **happenings):
        """Each happening is a time, and what to do then."""
        batches, self.faults, self.counts = [], [], Counter()
        due = sorted(happenings.values(), key=lambda each: each[0])
        with closing(I2CSource(self.bus, self.chips).read(Event())) as items:
            while self.clock.seconds < seconds:
                if due and self.clock.seconds >= due[0][0]:
                    due.pop(0)[1]()
                match item := next(items):
                    case Frames():
                        batches.append(item)
                    case Fault():
                        self.faults.append(item.message)
                    case Mishaps():
                        self.counts.update(item.counts)
        return concatenated(batches) if batches else None


@pytest.fixture(scope="module")
def in_volts(model):
    return model.with_descriptor(
        model.descriptor.remapped(Remap(np.arange(11), np.array([1 / VOLTS] * 5 + [1] * 6), np.zeros(11)))
    )


@pytest.mark.parametrize(
    "rig",
    [
        {},
        {"adc": ADS1015, "imu": MPU6500, "identity": 0x70},
        {"imu": MPU9250, "identity": 0x71},
        {"identity": 0x72},
        {"imu": BNO055},
        {"behind_mux": True},
        {"imu": BNO055, "behind_mux": True},
    ],
    ids=str,
)
def test_five_fingers_and_an_imu_give_the_right_signs_at_100_hz(in_volts, rig):
    frames = (rig := Rig(**rig)).run()
    assert (said(in_volts, frames), rig.faults, rig.counts) == (SIGNS, [], {})
    np.testing.assert_allclose(np.diff(frames.times), 0.01, atol=1e-9)
    wanted = np.transpose([np.interp(frames.times, MADE.times, column) for column in MADE.values.T])
    assert np.all(
        np.median(abs(in_volts.descriptor.remap(frames.values[:, :11]) - wanted), axis=0)
        < [5] * 5 + [0.02] * 3 + [3] * 3
    )


def test_a_slow_bus_gives_fewer_frames_with_true_times(in_volts):
    frames = Rig(imu=BNO055, behind_mux=True, hz=100_000).run()
    assert (50 < frames.rate_hz < 95, said(in_volts, frames)) == (True, SIGNS)


@pytest.mark.parametrize(("errors", "dropped"), [(2, 0), (9, 3)])
def test_a_few_errors_121_are_counted_and_cost_no_sign(in_volts, errors, dropped):
    rig = Rig(behind_mux=True)
    frames = rig.run(burst=(1.7, lambda: setattr(rig.wire, "errors", errors)))
    assert (said(in_volts, frames), rig.faults) == (SIGNS, [])
    assert rig.counts == +Counter({"bus errors": errors, "dropped frames": dropped})


def test_a_multiplexer_that_lost_power_is_set_again(in_volts):
    rig = Rig(behind_mux=True)
    assert (said(in_volts, rig.run(dip=(1.7, lambda: rig.mux.power_on(1.7)))), rig.faults) == (SIGNS, [])


@pytest.mark.parametrize("imu", [MPU6050, BNO055])
def test_an_imu_that_lost_power_is_named_and_set_up_again(in_volts, imu):
    rig = Rig(imu=imu)
    frames = rig.run(dip=(2.6, lambda: rig.imu.power_on(rig.clock.seconds)))
    assert f"the {imu.__name__} at {imu().address:#04x}" in rig.faults[0]
    assert (np.diff(frames.times).max() < 2, said(in_volts, frames)) == (True, SIGNS)
    assert np.linalg.norm(frames.values[:, 5:8], axis=1).min() > 0.8


def test_flipped_bits_of_a_bno055_are_left_out():
    rig = Rig(imu=BNO055)
    frames = rig.run(0.45, flips=(0.3, lambda: setattr(rig.imu, "flips", 3)))
    assert (rig.counts, abs(frames.values[:, 5:11]).max() < 100) == ({"bad readings": 3}, True)


def test_an_unplugged_chip_is_awaited_with_backoff():
    rig = Rig()
    plug, plugged = rig.wire.chips[0x49], []
    rig.run(11, out=(1, lambda: rig.wire.chips.pop(0x49)))
    assert {*rig.faults} == {"waiting for i2c:1: the ADS1115 at 0x49 doesn't answer; check its wires and address"}
    assert len(rig.faults) < 16
    frames = rig.run(20, back=(15, lambda: rig.wire.chips.update({0x49: plug}) or plugged.append(rig.clock.seconds)))
    assert 20 - (frames.times[-1] - frames.times[0]) - plugged[0] < 2


def test_another_chip_at_the_address_is_named():
    assert (rig := Rig(identity=0x12)).run(1) is None
    assert "calls itself 0x12" in rig.faults[0]


@pytest.mark.parametrize(("number", "cure"), [(errno.ENOENT, "enable I2C"), (errno.EACCES, "join the group i2c")])
def test_a_bus_that_cant_be_opened(number, cure):
    def refuse(_):
        raise OSError(number, "", "/dev/i2c-77")

    assert cure in next(I2CSource(Bus(77, refuse), [MPU6050()]).read(Event())).message


@pytest.mark.parametrize(
    ("chips", "complaint"),
    [
        ([], "handsay doctor"),
        ([MPU6050(), MPU6050(mux_channel=1, prefix="b")], "would both answer"),
        ([MPU6050(), MPU6050(address=0x69)], "share a name"),
    ],
)
def test_wiring_that_cant_work_is_refused(chips, complaint):
    with pytest.raises(InputError, match=complaint):
        I2CSource(Bus(1), chips)


def test_a_scan_finds_wiring_that_works():
    rig = Rig(imu=MPU9250, identity=0x71, behind_mux=True)
    rig.wire.chips[0x3C], rig.mux.open = SimulatedOled(), 1
    found = scan(rig.bus)
    assert list(map(str, found.chips)) == [
        "the MPU9250 at 0x68",
        "the ADS1115 at 0x48 on channel 0 of 0x70",
        "the ADS1115 at 0x48 on channel 5 of 0x70",
    ]
    rig.chips = found.chips
    assert (list(map(str, found.displays)), rig.run(1).channels[-1], rig.faults) == (["0x3c"], "flex_8", [])
