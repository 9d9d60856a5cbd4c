"""Trying a new model in a process of its own, which it may crash or hang without harm."""

import signal
import subprocess
from typing import Literal

import msgspec

from edge.workflows.children import command_for

TRIAL_S = 900.0
"""On a small board, kernels may have to be compiled first."""
CRASHES = (signal.SIGSEGV, signal.SIGBUS, signal.SIGILL, signal.SIGFPE, signal.SIGABRT)


class Trial(msgspec.Struct, frozen=True):
    """`channels` are the source's, if a running recognizer has them and would use this model."""

    path: str
    name: str
    channels: tuple[str, ...] = ()
    on_camera: bool = False


class Verdict(msgspec.Struct, frozen=True):
    """Only a broken model is never tried again: what doesn't fit one glove may fit the next.

    `notes` are sentences for the user about a sound model: changed labels, and what wearers can't keep.
    """

    finding: Literal["sound", "unfit", "broken", "untested"]
    reason: str = ""
    notes: tuple[str, ...] = ()


def try_out(trial: Trial) -> Verdict:
    command, request = command_for("edge.update.self_test"), msgspec.json.encode(trial)
    try:
        done = subprocess.run(command, input=request, capture_output=True, timeout=TRIAL_S, check=False)
    except subprocess.TimeoutExpired:
        return Verdict("untested", f"its self-test took over {TRIAL_S:.0f} s")
    if -done.returncode in CRASHES:
        return Verdict("broken", f"it crashed its self-test with {signal.Signals(-done.returncode).name}")
    if done.returncode:
        complaint = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        return Verdict("untested", f"its self-test couldn't run ({complaint or done.returncode})")
    return msgspec.json.decode(done.stdout, type=Verdict)
