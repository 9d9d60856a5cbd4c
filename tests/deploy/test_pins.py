"""deploy/pins.txt against the dependencies that pyproject.toml declares."""

import re
from importlib.metadata import requires

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from edge.workflows.hand_networks import NEWEST_CAMERA_PYTHON
from tests.support import ROOT

PYTHON_VERSIONS = ("3.10", "3.11", "3.12", "3.13", "3.14", "3.15")
PIN_LINES = [line for line in (ROOT / "deploy/pins.txt").read_text().splitlines() if not line.startswith("#")]


def select_requirements(lines, python_version, extras=("",)):
    environments = [{"python_version": python_version, "extra": extra} for extra in extras]
    requirements = map(Requirement, lines)
    return [each for each in requirements if not each.marker or any(map(each.marker.evaluate, environments))]


def get_pins(python_version):
    requirements = select_requirements(PIN_LINES, python_version)
    pins = {each.name: str(each.specifier).removeprefix("==") for each in requirements}
    assert len(pins) == len(requirements), "a package is pinned twice"
    return pins


def test_pins_hold_only_names_versions_and_python_markers():
    pattern = r'[a-z0-9-]+==[\w.]+(; python_version in "[\d. ]+")?'
    assert [line for line in PIN_LINES if not re.fullmatch(pattern, line)] == []


@pytest.mark.parametrize("python_version", PYTHON_VERSIONS)
def test_pins_satisfy_every_dependency(python_version):
    pins = get_pins(python_version)
    dependencies = select_requirements(requires("handsay"), python_version, ("camera", "test", "lint"))
    assert {"numba", "tflite", "pytest", "ruff"} <= {each.name for each in dependencies}
    unsatisfied = [
        str(each)
        for each in dependencies
        if (name := canonicalize_name(each.name)) not in pins or pins[name] not in each.specifier
    ]
    assert unsatisfied == [], "run deploy/update-pins"


def test_pins_were_resolved_for_the_boards_numpy():
    assert [get_pins(version)["numpy"] for version in ("3.10", "3.11", "3.13")] == ["1.26.4", "1.24.2", "2.2.4"]


def test_preferred_python_is_the_newest_with_onnxruntime():
    newest = [version for version in PYTHON_VERSIONS if "onnxruntime" in get_pins(version)][-1]
    assert (ROOT / ".python-version").read_text() == f"{newest}\n"
    assert ".".join(map(str, NEWEST_CAMERA_PYTHON)) == newest
