import hashlib
import os
import sys
from pathlib import Path

import pytest
from hypothesis import settings

import edge
from edge.store.installed import Version, install
from edge.store.places import home
from edge.workflows.hand_networks import NEWEST_CAMERA_PYTHON, open_networks
from tests.maker import Maker, edition, serving
from tests.support import ROOT, handsay, simulated_takes

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=60)
settings.load_profile("seeded")

CAMERA_TEST_PATHS = {
    ROOT / "tests" / name
    for name in ("cli/test_camera.py", "vision/test_cameras.py", "vision/test_tracker.py", "vision/test_weights.py")
}


def skip_if_python_has_no_camera():
    """It goes by the version, so that a missing onnxruntime on any other Python is a failure."""
    if sys.version_info[:2] > NEWEST_CAMERA_PYTHON:
        pytest.skip("onnxruntime has no build for this Python")


class CameraTestModule(pytest.Module):
    def collect(self):
        skip_if_python_has_no_camera()
        return super().collect()


def pytest_pycollect_makemodule(module_path, parent):
    return CameraTestModule.from_parent(parent, path=module_path) if module_path in CAMERA_TEST_PATHS else None


@pytest.fixture(autouse=True)
def _own_home(tmp_path, monkeypatch):
    monkeypatch.setenv("HANDSAY_HOME", str(tmp_path / "home"))


@pytest.fixture(scope="session")
def data():
    if not os.environ.get("HANDSAY_DATA"):
        pytest.skip("HANDSAY_DATA does not name the folder of public recordings")
    return Path(os.environ["HANDSAY_DATA"])


@pytest.fixture(scope="session")
def model():
    """Trained now, on six simulated signers."""
    return edge.train(simulated_takes(signers=6, repeats=3))


@pytest.fixture
def sound_card(tmp_path, monkeypatch):
    """A default ALSA device that appends the samples it is given to the file returned."""
    captured, configuration = tmp_path / "captured.raw", tmp_path / "asound.conf"
    configuration.write_text(f'pcm.!default {{ type file; slave.pcm {{ type null }}; file "|cat >>{captured}" }}\n')
    monkeypatch.setenv("ALSA_CONFIG_PATH", str(configuration))
    return captured


@pytest.fixture
def no_sound_card(tmp_path, monkeypatch):
    (tmp_path / "asound.conf").write_text("")
    monkeypatch.setenv("ALSA_CONFIG_PATH", str(tmp_path / "asound.conf"))


@pytest.fixture(scope="session")
def fetched(tmp_path_factory):
    """A home into which the real command has fetched the hand networks."""
    skip_if_python_has_no_camera()
    folder = tmp_path_factory.mktemp("fetched")
    done = handsay("models", "fetch", env=os.environ | {"HANDSAY_HOME": str(folder)})
    if "pip couldn't fetch" in done.stderr and not os.environ.get("CI"):
        pytest.skip(done.stderr)
    assert done.returncode == 0, done.stderr
    return folder


@pytest.fixture
def networks(fetched, _own_home):
    """The networks, which this test's home also has."""
    home().mkdir()
    (home() / "networks").symlink_to(fetched / "networks")
    return open_networks(pytest.fail)


@pytest.fixture(scope="session")
def alphabet():
    return edge.load("asl-alphabet")


@pytest.fixture
def maker(tmp_path):
    with serving(Maker(tmp_path / "repo", tmp_path / "keys")) as served:
        yield served


@pytest.fixture
def updated(maker):
    """A maker whose first edition of `acme` is on this device."""
    maker.publish(1)
    install(Version("acme", 1, hashlib.sha256(edition(1)).hexdigest()), edition(1))
    assert maker.update() == "The models are up to date."
    return maker
