"""A day of simulated stream time with faults mixed in: python -m tests.benchmarks.day [HOURS]"""

import os
import sys
import tempfile
from pathlib import Path

from tests.soak import soak

if __name__ == "__main__":
    hours = int(sys.argv[1]) if sys.argv[1:] else 24
    with tempfile.TemporaryDirectory() as folder:
        (sound := Path(folder, "asound.conf")).write_text("pcm.!default { type null }\n")
        os.environ.update(HANDSAY_HOME=folder, ALSA_CONFIG_PATH=str(sound))
        history, said, counts = soak(Path(folder), 60 * hours, every=60)
    for hour, now in enumerate(history, 1):
        print(f"hour {hour}: {now.memory:.1f} MB, {now.threads} threads, {now.descriptors} descriptors")
    print(f"{said} signs said of {600 * hours}; {history[-1].cpu_s:.0f} s of CPU; {counts}")
