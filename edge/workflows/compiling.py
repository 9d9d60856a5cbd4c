"""Compiling every kernel ahead of need, within the memory of a 512 MB board.

LLVM keeps the memory that it used for each kernel, so each stage runs in a process of its own, and loads the kernels of
earlier stages from the cache. This module must not import NumPy or Numba, since its process counts towards the peak.
"""

import os
import signal
import subprocess
from collections.abc import Callable

from edge.workflows.children import command_for
from firmware_bridge.errors import HandsayError

GLOVE_STAGES = (
    "glove recognition",
    "large vocabularies",
    "glove enrollment",
    "glove training",
    "feature maps",
    "glove sentences",
    "position tracker enrollment",
    "position tracker sentences",
)
CAMERA_STAGES = ("images", "spelling recognition", "spelling adaptation", "camera sentences", "camera enrollment")
"""Both are keys of `compile_worker.STAGES`. A stage that needs much memory for training follows one that compiles most
of its kernels."""
STAGE_TIMEOUT_S = 3600


def compile_kernels(note: Callable[[str], None], camera: bool = True) -> None:
    """Fill the kernel cache. Unless `camera`, skip the kernels that only images and landmarks need."""
    stages = GLOVE_STAGES + CAMERA_STAGES if camera else GLOVE_STAGES
    for number, stage in enumerate(stages, 1):
        note(f"Compiling the kernels for {stage} ({number} of {len(stages)}).")
        _run_stage(stage)


def _run_stage(stage: str) -> None:
    command = [*command_for("edge.workflows.compile_worker"), stage]
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}  # each thread has buffers of its own
    try:
        result = subprocess.run(
            command, env=environment, stderr=subprocess.PIPE, text=True, errors="replace", timeout=STAGE_TIMEOUT_S
        )
    except subprocess.TimeoutExpired:
        raise HandsayError(f"compiling the kernels for {stage} took over {STAGE_TIMEOUT_S} s") from None
    if result.returncode == -signal.SIGKILL:
        raise HandsayError(f"compiling the kernels for {stage} was killed; free 350 MB of memory, and run it again")
    if result.returncode:
        cause = result.stderr.strip().rpartition("\n")[2].removeprefix("handsay: ") or f"status {result.returncode}"
        raise HandsayError(f"compiling the kernels for {stage} failed: {cause}")
