"""The real command, killed before its nth step of writing. A file that is being synced is cut short first."""

import subprocess
import sys
from contextlib import contextmanager

PROGRAM = """
import os, signal, sys
import edge.api, edge.runtime.studio, edge.update.device, edge.update.self_test
from edge.cli import main
edge.api.load("sim-glove").warm_up()
edge.update.device.try_out = edge.update.self_test.judge  # a process for each would take too long

def die_at(step):
    def hook(event, arguments):
        nonlocal step
        writes = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
        if writes or event in ("os.rename", "os.mkdir", "os.remove", "fsync"):
            if event != "fsync" and not str(arguments[0]).startswith(os.environ["HANDSAY_HOME"]):
                return
            if (step := step - 1) < 0:
                if event == "fsync" and os.path.isfile(f"/proc/self/fd/{arguments[0]}"):
                    os.ftruncate(arguments[0], 20)
                os.kill(os.getpid(), signal.SIGKILL)
    sys.addaudithook(hook)
    sync = os.fsync
    os.fsync = lambda descriptor: sys.audit("fsync", descriptor) or sync(descriptor)

for line in sys.stdin:
    step, os.environ["HANDSAY_HOME"], *sys.argv[1:] = line.rstrip("\\n").split("\\t")
    if not os.fork():
        os.dup2(2, 1)
        die_at(int(step))
        try:
            main()
        except SystemExit as end:
            os._exit(bool(end.code))
    print(os.waitstatus_to_exitcode(os.wait()[1]), flush=True)
"""


@contextmanager
def killer():
    """Gives a function of a step, a home and a command's words, which returns the exit status."""
    pipe = subprocess.PIPE
    with subprocess.Popen([sys.executable, "-c", PROGRAM], stdin=pipe, stdout=pipe, text=True) as process:

        def run(step, home, *words):
            print(step, home, *words, sep="\t", file=process.stdin, flush=True)
            return int(process.stdout.readline())

        yield run
