import shutil
import subprocess
import sys
import zipfile

from tests.support import ROOT


def test_the_wheel_holds_every_module_and_the_built_in_model(tmp_path):
    folders = {"edge": "edge", "firmware_bridge": "firmware_bridge", "models": "edge/builtin"}
    for folder in folders:
        shutil.copytree(ROOT / folder, tmp_path / folder, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, tmp_path)
    expected = {
        f"{package}/{path.relative_to(tmp_path / folder)}"
        for folder, package in folders.items()
        for path in (tmp_path / folder).rglob("*.*")
    }
    build = "from setuptools.build_meta import build_wheel; build_wheel('dist')"
    subprocess.run([sys.executable, "-c", build], cwd=tmp_path, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("dist/*.whl"))) as wheel:
        assert {name for name in wheel.namelist() if ".dist-info" not in name} == expected
    assert {"edge/builtin/asl-alphabet.handsay", "edge/vision/reaches.npz"} <= expected
