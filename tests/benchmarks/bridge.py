"""How fast each line format is parsed, and how much of a 100 Hz period each I2C wiring needs.

Usage: python -m tests.benchmarks.bridge
"""

import time
from threading import Event

import numpy as np

from firmware_bridge.frames import Frames
from firmware_bridge.i2c.ads1x15 import ADS1015
from firmware_bridge.i2c.bno055 import BNO055
from firmware_bridge.i2c.source import I2CSource
from firmware_bridge.line_stream import LineStream
from firmware_bridge.simulated.pty_glove import FORMATS, as_lines
from firmware_bridge.simulated.signer import SimulatedSigner
from tests.firmware_bridge.test_i2c import Rig

SECONDS = 120


def main():
    frames = SimulatedSigner(0).idle(SECONDS)
    for style in FORMATS:
        reads = [as_lines(frames[n : n + 2], style, header=n % 100 == 0) for n in range(0, len(frames), 2)]
        stream, began = LineStream(100), time.process_time()
        items = [item for n, data in enumerate(reads) for item in stream.feed(data, n / 50)]
        seconds = time.process_time() - began
        assert sum(len(item) for item in items if isinstance(item, Frames)) == len(frames)
        print(f"| {style} | {SECONDS / seconds:.0f}x |")
    for wiring in ({}, {"adc": ADS1015}, {"imu": BNO055}, {"behind_mux": True}, {"imu": BNO055, "behind_mux": True}):
        periods = []
        for hz in (400_000, 100_000):
            rig = Rig(**wiring, hz=hz)
            periods.append(1000 * np.diff(next(I2CSource(rig.bus, rig.chips, 10_000).read(Event())).times)[0])
        print(f"| {wiring} | {periods[0]:.1f} ms | {periods[1]:.1f} ms |")


if __name__ == "__main__":
    main()
