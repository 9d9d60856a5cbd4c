import re
import subprocess
import sys

import pytest

from edge.cli import app
from edge.workflows import compile_worker, compiling
from firmware_bridge.errors import HandsayError
from tests.support import ROOT

PROGRAM = """
import sys
from edge.workflows.compile_worker import STAGES
for run_stage in STAGES.values():
    run_stage()
for module in [each for name, each in sys.modules.items() if name.startswith("edge.kernels.")]:
    for name, kernel in vars(module).items():
        if getattr(kernel, "__module__", "") == module.__name__ and getattr(kernel, "signatures", None) == []:
            print(name)
"""
NOT_FOR_A_DEVICE = {"fragments", "with_differences", "winners"}


def test_every_kernel_that_a_device_calls_is_compiled_ahead():
    idle = subprocess.run([sys.executable, "-c", PROGRAM], capture_output=True, text=True, check=True).stdout.split()
    callers = [path.read_text() for path in ROOT.glob("edge/*/**/*.py") if "kernels" not in path.parts]
    imports = re.findall(r"from edge\.kernels\.\w+ import (\([^)]*\)|.*)", "".join(callers))
    imports += re.findall(r"\b(?:geometry|summaries)\.(\w+)", "".join(callers))
    assert {*idle} & {*re.findall(r"\w+", " ".join(imports))} == NOT_FOR_A_DEVICE


def list_stages(monkeypatch, *options):
    stages = []
    monkeypatch.setattr(compiling, "_run_stage", stages.append)
    app(["models", "compile", *options], standalone_mode=False)
    return stages


def test_command_runs_every_stage(monkeypatch):
    assert list_stages(monkeypatch) == [*compile_worker.STAGES]


def test_no_camera_skips_camera_stages(monkeypatch):
    stages = list_stages(monkeypatch, "--no-camera")
    assert "glove training" in stages
    assert not [stage for stage in stages if re.search("camera|spelling|images", stage)]


def test_parent_process_imports_no_numpy():
    program = "import sys, edge.cli, edge.workflows.compiling; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program], timeout=60).returncode == 0


def test_unwritable_cache_fails_and_names_its_path(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "file"))
    monkeypatch.setattr(compiling, "GLOVE_STAGES", ("large vocabularies",))
    with pytest.raises(HandsayError, match=f"failed: can't write the kernel cache {re.escape(str(tmp_path))}"):
        compiling.compile_kernels(print, camera=False)


@pytest.mark.parametrize(
    ("script", "timeout_s", "message"), [("kill -KILL $$", 60, "killed; free"), ("exec sleep 60", 0.1, "took over")]
)
def test_killed_or_hung_stage_is_reported(monkeypatch, script, timeout_s, message):
    monkeypatch.setattr(compiling, "command_for", lambda module: ["sh", "-c", script])
    monkeypatch.setattr(compiling, "STAGE_TIMEOUT_S", timeout_s)
    with pytest.raises(HandsayError, match=message):
        compiling.compile_kernels(print)
