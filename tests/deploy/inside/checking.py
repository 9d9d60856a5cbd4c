"""What the checks inside the Debian root share. pytest is not installed there."""

import os
import subprocess
import sys
import time
from pathlib import Path

CHECKOUT = Path(__file__).parents[3]
OWNERS_HOME = Path("/home/owner")
PREFIX, STATE, CACHE = Path("/opt/handsay"), Path("/var/lib/handsay"), Path("/var/cache/handsay")
PYTHON = PREFIX / "current/bin/python"


def run(*words, status=0, stdin=subprocess.DEVNULL):
    """Its standard output and error. A status of None allows any."""
    done = subprocess.run(
        [*map(str, words)], stdin=stdin, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, timeout=3000
    )
    assert status in (None, done.returncode), f"{done.args} ended with {done.returncode}:\n{done.stdout}"
    return done.stdout


def as_owner(*words, status=0):
    login = ("env", "-i", f"PATH={os.environ['PATH']}", f"HOME={OWNERS_HOME}", "LANG=C.UTF-8")
    return run("runuser", "-u", "owner", "--", *login, *words, status=status)


def snapshot(*folders):
    """It changes with any write, even of a file that is then removed."""
    paths = (path for folder in folders for path in (folder, *folder.rglob("*")))
    return {path: ((stat := path.lstat()).st_ino, stat.st_size, stat.st_mtime_ns) for path in paths}


def changed(before, after):
    return sorted(str(path) for path in {*before, *after} if before.get(path) != after.get(path))


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited too long"
        time.sleep(0.1)


def run_in_order(*checks):
    """Each builds on those before it, and may return a remark."""
    if not Path("/disposable-root").exists():
        sys.exit("these checks change the system; run them through check-install or check-service")
    os.chdir("/")
    for check in checks:
        began = time.monotonic()
        remark = check()
        print(f"ok {time.monotonic() - began:4.0f} s  {check.__name__.replace('_', ' ')}{f': {remark}' * bool(remark)}")
    print("all passed")
