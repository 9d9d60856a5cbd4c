"""One recognition through the installed command. tests/deploy/arm runs this."""

import subprocess

from edge.cli.live import DEMO
from tests.support import HANDSAY

EMULATED_COMPILING_S = 1800


def test_a_simulated_glove_is_recognized_through_a_serial_port():
    done = subprocess.run([HANDSAY, "demo", "--mute"], capture_output=True, text=True, timeout=EMULATED_COMPILING_S)
    assert (done.returncode, done.stdout.split()) == (0, list(DEMO)), done.stderr
