import subprocess
import sys

import pytest

PROGRAM = """
import threading, edge.cli
def command(prog_name):
    with (lock := threading.RLock()):
        lock.release()
        raise {}
edge.cli.app = command
edge.cli.main()
"""


@pytest.mark.parametrize(("raised", "status"), [("KeyboardInterrupt", 130), ("ZeroDivisionError", 1)])
def test_ctrl_c_inside_a_wait_ends_quietly_but_a_bug_there_does_not(raised, status):
    ended = subprocess.run([sys.executable, "-c", PROGRAM.format(raised)], capture_output=True, text=True, check=False)
    assert (ended.returncode, "Traceback" in ended.stderr) == (status, status == 1)
