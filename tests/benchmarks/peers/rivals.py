"""The peers' environments, and one row of results."""

import json
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import platformdirs

PACKAGES = {
    "numeric": "scikit-learn==1.7.2 aeon==1.6.0 dtaidistance==2.5.1 faiss-cpu==1.16.1 hmmlearn==0.3.3 "
    "metric-learn==0.7.0 MiniSom==2.3.6 onnxruntime==1.32.0 opencv-python-headless==5.1.0.95 skl2onnx==1.20.0",
    "mediapipe": "mediapipe==0.10.21",
}


@cache
def python_with(peers):
    folder = platformdirs.user_cache_path("handsay-peers") / peers
    if not (python := folder / "bin/python").exists():
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
    subprocess.run([python, "-m", "pip", "install", "--quiet", *PACKAGES[peers].split()], check=True)
    return python


def theirs(race, **arrays):
    """By peer, the answers and the seconds."""
    with tempfile.TemporaryDirectory() as folder:
        np.savez(given := Path(folder, "arrays.npz"), **arrays)
        script, results = Path(__file__).with_name("their_side.py"), Path(folder, "results.json")
        subprocess.run([python_with("numeric"), "-E", "-W", "ignore", script, race, given, results], check=True)
        return json.loads(results.read_text())


@dataclass(frozen=True)
class Row:
    """`check` says how the answers compare."""

    size: str
    ours: dict
    peers: dict
    check: str

    def __str__(self):
        times = sorted((each["seconds"], name) for name, each in self.peers.items())
        others = ", ".join(f"{name} {_duration(seconds)}" for seconds, name in times)
        return f"{self.size} | {_duration(self.ours['seconds'])} | {others} | {self.ratio:.1f}x | {self.check}"

    @property
    def ratio(self):
        return min(each["seconds"] for each in self.peers.values()) / self.ours["seconds"]


def agreeing(size, ours, peers):
    """Near ties may round either way, but more than that is a fault."""
    same = min(np.mean(np.ravel(each["answers"]) == np.ravel(ours["answers"])) for each in peers.values())
    assert same >= 0.99, f"{size}: only {same:.1%} of the answers agree"
    return Row(size, ours, peers, f"{same:.1%} the same")


def scored(size, ours, peers, truth):
    right = [100 * np.mean(np.array(each["answers"]) == truth) for each in (ours, *peers.values())]
    return Row(size, ours, peers, f"{right[0]:.1f}% right, against {max(right[1:]):.1f}")


def _duration(seconds):
    unit, scale = ("s", 1) if seconds >= 1 else ("ms", 1e3) if seconds >= 1e-3 else ("µs", 1e6)
    return f"{scale * seconds:.3g} {unit}"
