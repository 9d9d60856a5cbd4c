"""The parts of deploy/ that need no root. check-install and check-service try the whole."""

import json
import os
import re
import shutil
import subprocess
import sys

import pytest

from edge.runtime.config import Config, config_path, read_config
from edge.store.places import home
from edge.store.profile import Choices, Profile
from edge.store.wearers import habits
from tests.support import ROOT

DEPLOY = ROOT / "deploy"


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"{program} is not installed")


def run(*words, **options):
    return subprocess.run([*map(str, words)], capture_output=True, text=True, timeout=120, **options)


def helper(name, *words, status=0):
    done = run(sys.executable, DEPLOY / "lib" / name, *words)
    assert done.returncode == status, done.stderr
    return done.stderr


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


@pytest.fixture(autouse=True)
def _made_home(_own_home):
    home().mkdir()


def test_a_32_bit_userland_is_refused_whatever_the_kernel(tmp_path):
    for name, answer in (("getconf", 32), ("uname", "aarch64")):
        write(tmp_path / "bin" / name, f"#!/bin/sh\necho {answer}\n").chmod(0o755)
    places = {"PATH": f"{tmp_path / 'bin'}:{os.environ['PATH']}", "HANDSAY_VENV": str(tmp_path / "venv")}
    done = run(DEPLOY / "handsay", "models", env=os.environ | places)
    assert (done.returncode, "32-bit" in done.stderr) == (1, True)
    assert not (tmp_path / "venv").exists()


def test_the_shipped_configuration_sets_nothing_and_shows_every_key():
    text = (DEPLOY / "handsay.toml").read_text()
    assert read_config(DEPLOY / "handsay.toml") == Config()
    config = read_config(write(config_path(), uncommented := re.sub(r"(?m)^#(?=\S)", "", text)))
    assert (len(config.chips), config.update.models) == (2, ("my-model",))
    assert [key for key in Config.__struct_fields__ if not re.search(rf"(?m)^\[*{key}\b", uncommented)] == []


def test_options_go_into_the_commented_configuration(tmp_path):
    root = write(tmp_path / "root.json", '{"signed": {"_type": "root"}}')
    helper("configure.py", "--source=a", "--source=b", '--audio-device=say "é"', f"--update-root={root}")
    helper("configure.py", "--update-url=https://example.org/a")
    config = read_config()
    assert (config.source, config.audio_device, config.update.url) == (("a", "b"), 'say "é"', "https://example.org/a")
    assert config.update.root == str(home() / "update-root.json")
    assert (home() / "update-root.json").read_text() == root.read_text()
    assert config_path().read_text().count("\n") == (DEPLOY / "handsay.toml").read_text().count("\n")


def test_options_leave_the_rest_of_an_owners_configuration(tmp_path):
    write(config_path(), 'Source = [\n  "a",\n  "b",\n]\nmute = true # mine\n[display]\ntype = "sh1106"')
    helper("configure.py", "--source=c", "--model=m", "--update-url=https://example.org")
    config, text = read_config(), config_path().read_text()
    assert (config.source, config.model, config.display.type) == (("c",), ("m",), "sh1106")
    assert config.update.url == "https://example.org"
    assert "mute = true # mine\n" in text
    key = write(tmp_path / "key", "a private key")
    assert "not a root.json" in helper("configure.py", "--source=d", f"--update-root={key}", status=1)
    assert (config_path().read_text(), [*home().iterdir()]) == (text, [config_path()])


def test_earlier_signs_come_along_with_the_files_that_they_name(tmp_path):
    earlier = tmp_path / "earlier"
    base, other = write(tmp_path / "base.handsay", "base"), write(earlier / "other.handsay", "other")
    write(earlier / "wearers/ann/profile.json", json.dumps({"models": {"glove": {"signs": str(base)}}}))
    write(earlier / "wearers/ann/takes/1.npz", "takes")
    write(earlier / "wearers/bob/profile.json", '{"hand": "left"}')
    write(earlier / "wearers/cy/profile.json", "damaged")
    write(earlier / "habits.json", '{"wearer": "ann", "hookups": [{"sources": ["replay:a"]}, {"sources": ["camera"]}]}')
    write(
        earlier / "handsay.toml", f'model = ["{other.name}", "asl-alphabet"]\nwords = "{write(tmp_path / "w", "hi")}"'
    )
    write(home() / "wearers/bob/profile.json", "{}")

    notes = helper("bring_along.py", earlier)
    assert re.findall(r"left \S+/(\w+) behind", notes) == ["bob", "cy"]
    assert Profile("ann", home() / "wearers/ann").choices().models == {"glove": {"signs": "base"}}
    assert Profile("bob", home() / "wearers/bob").choices() == Choices()
    assert not (home() / "wearers/cy").exists()
    assert (habits().wearer, [each.sources for each in habits().hookups]) == ("ann", [("camera",)])
    assert (read_config().model, read_config().words) == (("other", "asl-alphabet"), str(home() / "w"))
    copies = ("models/base.handsay", "models/other.handsay", "w", "wearers/ann/takes/1.npz")
    assert [(home() / name).read_text() for name in copies] == ["base", "other", "hi", "takes"]

    shutil.rmtree(home() / "wearers/ann")
    helper("bring_along.py", earlier)
    assert not (home() / "wearers/ann").exists()


GSTREAMER = "CAP_GSTREAMER = 0\nclass videoio_registry: hasBackend = lambda _: True"
CUDA = "get_available_providers = lambda: ['CUDAExecutionProvider']"


@pytest.mark.parametrize(
    ("modules", "pin", "from_pip"),
    [
        ({}, None, set()),
        ({"numpy": "'1.24.2'"}, None, set()),
        ({"numpy": "'1.24.2'", "picamera2": "''", "cv2": "'4.6.0'"}, "numpy==1.24.2", {"opencv", "onnxruntime"}),
        ({"numpy": "'2.2.4'", "cv2": f"'4.10.0'\n{GSTREAMER}"}, "numpy==2.2.4", {"onnxruntime"}),
        ({"numpy": "'1.21.5'", "cv2": f"'4.8.0'\n{GSTREAMER}", "onnxruntime": f"''\n{CUDA}"}, "numpy<2", set()),
    ],
    ids=["bare", "desktop", "bookworm", "trixie", "jetpack"],
)
def test_a_boards_own_packages_are_kept(tmp_path, modules, pin, from_pip):
    for name, version in modules.items():
        write(tmp_path / f"{name}.py", f"__version__ = {version}")
    script = (sys.executable, "-S", DEPLOY / "lib/system_packages.py", "--camera", "--only-on-boards")
    lines = run(*script, env=os.environ | {"PYTHONPATH": str(tmp_path)}, check=True).stdout.splitlines()
    assert next(iter(lines), None) == pin
    assert {re.match(r"\w+", line)[0] for line in lines} & {"opencv", "onnxruntime", "tflite"} == (
        from_pip | {"tflite"} if pin else set()
    )


def test_system_package_that_fails_to_import_is_reported(tmp_path):
    write(tmp_path / "numpy.py", "__version__ = '2.2.6'")
    write(tmp_path / "cv2.py", "raise ImportError('numpy.core.multiarray failed to import')")
    write(tmp_path / "onnxruntime.py", "import sys; print('a\\npage', file=sys.stderr); raise AttributeError('_ARRAY')")
    script = (sys.executable, "-S", DEPLOY / "lib/system_packages.py", "--camera")
    opencv, runtime = run(*script, env=os.environ | {"PYTHONPATH": str(tmp_path)}, check=True).stderr.splitlines()
    assert re.search(r"cv2 .* fails to import.*multiarray.*NumPy 2.2.6.*pip install 'numpy<2'", opencv)
    assert re.search(r"onnxruntime .* fails to import.*_ARRAY", runtime)


@needs("systemd-analyze")
def test_the_units_verify_and_are_tight(tmp_path):
    for unit in DEPLOY.glob("systemd/handsay*"):  # verify wants each command to exist
        write(tmp_path / unit.name, re.sub(r"ExecStart=\S+", "ExecStart=/bin/true", unit.read_text()))
    write(tmp_path / "handsay.service.d/jetson.conf", (DEPLOY / "systemd/jetson.conf").read_text())
    done = run("systemd-analyze", "verify", *tmp_path.glob("*.service"), *tmp_path.glob("*.timer"))
    assert (done.returncode, re.findall(".*(?:handsay|jetson).*", done.stderr)) == (0, [])
    if "--offline" not in run("systemd-analyze", "--help").stdout:
        pytest.skip("this systemd scores only running units")
    for service in ("handsay.service", "handsay-update.service"):
        scored = run("systemd-analyze", "security", "--offline=true", tmp_path / service).stdout
        assert float(re.search(r"level for .*: ([\d.]+)", scored)[1]) <= 3.0


@needs("shellcheck")
def test_the_scripts_pass_shellcheck():
    files = [path for folder in (DEPLOY, ROOT / "tests/deploy") for path in folder.rglob("*") if path.is_file()]
    scripts = [path for path in files if path.read_bytes().startswith((b"#!/bin/", b"# shellcheck"))]
    done = run("shellcheck", "--external-sources", *scripts, cwd=ROOT)
    assert done.returncode == 0, done.stdout
