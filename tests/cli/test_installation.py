"""What the command says about its own installation."""

import re
import subprocess
import sys

import pytest

from edge.workflows import hand_networks
from firmware_bridge.errors import HandsayError
from tests.support import ROOT, handsay


def test_version_is_that_of_pyproject():
    [version] = re.findall(r'(?m)^version = "(.+)"', (ROOT / "pyproject.toml").read_text())
    result = handsay("--version")
    assert (result.returncode, result.stdout) == (0, f"handsay {version}\n")


@pytest.mark.parametrize("arguments", [["models", "fetch"], ["run", "--source", "camera", "--mute"]])
def test_camera_command_without_onnxruntime_prints_one_line(arguments):
    program = "import sys; sys.modules['onnxruntime'] = None; from edge.cli import main; main()"
    result = subprocess.run([sys.executable, "-c", program, *arguments], capture_output=True, text=True, timeout=300)
    [line] = result.stderr.splitlines()
    assert (result.returncode, "camera extra" in line) == (1, True)


def test_python_without_onnxruntime_build_is_named(monkeypatch):
    monkeypatch.setattr(hand_networks, "NEWEST_CAMERA_PYTHON", (3, 9))
    expected = rf"no build for Python 3\.{sys.version_info.minor}, .* on Python 3\.9$"
    with pytest.raises(HandsayError, match=expected), hand_networks.camera_extra():
        raise ModuleNotFoundError("No module named 'onnxruntime'")


def test_broken_library_is_not_reported_as_missing():
    with pytest.raises(HandsayError, match=r"installed but fails to import \(cause\)"), hand_networks.camera_extra():
        raise ImportError("\ncause\nmore")
