"""How deploy/handsay chooses a Python and keeps .venv, on mock interpreters. check-jetpack uses a real one."""

import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support import ROOT

SHELL_TOOLS = (
    *("basename", "cat", "chmod", "cksum", "cp", "cut", "dirname", "find", "flock", "getconf", "grep", "ln", "ls"),
    *("mkdir", "mktemp", "mv", "realpath", "rm", "rmdir", "sed", "tail", "timeout", "tr"),
)


def write_script(path, body):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)


class MockMachine:
    """A checkout on a machine whose only Python is 3.15, and where uv can download nothing."""

    def __init__(self, directory):
        self.directory, self.checkout, self.log_path = directory, directory / "a checkout", directory / "log"
        self.venv = self.checkout / ".venv"
        shutil.copytree(ROOT / "deploy", self.checkout / "deploy")
        for name in ("pyproject.toml", ".python-version"):
            shutil.copy(ROOT / name, self.checkout)
        with (self.checkout / "deploy/lib/interpreter.sh").open("a") as file:
            file.write('is_board() { [ -e "$HOME/system" ]; }\nsystem_python=$HOME/system/bin/python3\n')
        (directory / "bin").mkdir()
        for name in SHELL_TOOLS:
            (directory / "bin" / name).symlink_to(shutil.which(name))
        self.add_python("default", "3.15")
        write_script(directory / "uv", 'echo "uv $*" >>"$MOCK_LOG"; [ -d ~/download ] && echo ~/download/bin/python3')

    def add_python(self, prefix, version, name="python3"):
        path = self.directory / prefix / "bin" / name
        path.parent.mkdir(parents=True)
        (self.directory / prefix / "version").write_text(version)
        (self.directory / prefix / "site").mkdir()
        return shutil.copy(ROOT / "tests/deploy/mock-python", path)

    def run(self, **variables):
        """Run a command. The mock's handsay prints the version of its Python."""
        self.log_path.write_text("")
        environment = {
            "PATH": ":".join(str(self.directory / name) for name in ("bin", "default/bin", "other/bin")),
            "HOME": self.directory,
            "REAL_PYTHON": sys.executable,
            "MOCK_LOG": self.log_path,
            "MOCK_UV": self.directory / "uv",
        }
        command = [self.checkout / "deploy/handsay", "models"]
        return subprocess.run(command, env=environment | variables, capture_output=True, text=True, timeout=120)

    def get_version(self, **variables):
        result = self.run(**variables)
        assert result.returncode == 0, result.stderr
        return result.stdout.strip()

    def read_log(self):
        return self.log_path.read_text()


@pytest.fixture
def machine(tmp_path):
    return MockMachine(tmp_path)


def test_preferred_python_is_found_behind_failing_shim(machine):
    write_script(machine.directory / "bin/python3.14", "echo 'pyenv: command not found' >&2; exit 127")
    machine.add_python("other", "3.14", "python3.14")
    result = machine.run()
    assert (result.stdout, "pyenv" in result.stderr, "uv" in machine.read_log().split()) == ("3.14\n", False, False)


@pytest.mark.parametrize("prefix", [".pyenv/versions/3.14.1", ".local/share/uv/python/cpython-3.14.1-linux"])
def test_preferred_python_is_found_outside_path(machine, prefix):
    machine.add_python(prefix, "3.14")
    assert machine.get_version() == "3.14"


@pytest.mark.parametrize("has_uv", [True, False])
def test_preferred_python_is_downloaded_through_uv(machine, has_uv):
    machine.add_python("download", "3.14")
    if has_uv:
        shutil.copy(machine.directory / "uv", machine.directory / "bin")
    assert machine.get_version() == "3.14"
    assert "uv python install 3.14\n" in machine.read_log()
    assert ("pins.txt uv\n" in machine.read_log()) != has_uv
    assert (machine.get_version(), machine.read_log()) == ("3.14", "")


def test_default_python_is_used_until_preferred_one_is_installed(machine):
    result = machine.run()
    assert (result.stdout, result.stderr.count("the camera needs Python 3.14")) == ("3.15\n", 1)
    assert (machine.run().stderr, machine.read_log()) == ("", "")
    machine.add_python("other", "3.14")
    assert machine.get_version() == "3.14"


def test_board_keeps_system_python(machine):
    machine.add_python("other", "3.14")
    machine.add_python("system", "3.11")
    assert machine.get_version() == "3.11"


def test_python_variable_overrides_and_replaces_environment(machine):
    machine.add_python("system", "3.11")
    assert machine.get_version() == "3.11"
    assert machine.get_version(PYTHON="python3") == "3.15"
    result = machine.run(PYTHON="python9")
    assert (result.returncode, result.stderr) == (1, "handsay: PYTHON names python9, which is not a command\n")
    assert (machine.venv / "bin/handsay").exists()


def test_environment_of_failed_run_is_recreated(machine):
    machine.add_python("other", "3.14")
    result = machine.run(MOCK_PIP_FAILS="1")
    assert (result.returncode, "ERROR: no network" in result.stderr) == (1, True)
    (machine.venv / "leftover").touch()
    assert machine.get_version() == "3.14"
    assert not (machine.venv / "leftover").exists()


def test_working_environment_is_restored_if_its_replacement_fails(machine):
    assert machine.get_version() == "3.15"
    entries = sorted(machine.venv.rglob("*"))
    machine.add_python("other", "3.14")
    assert machine.run(MOCK_PIP_FAILS="1").returncode == 1
    assert sorted(machine.venv.rglob("*")) == entries
    assert subprocess.run(machine.venv / "bin/handsay", capture_output=True, timeout=60).stdout == b"3.15\n"
    assert machine.get_version() == "3.14"
    assert not (machine.venv / "previous-environment").exists()


def test_environment_whose_interpreter_is_gone_is_recreated(machine):
    machine.add_python("other", "3.14")
    machine.get_version()
    shutil.rmtree(machine.directory / "other")
    assert machine.get_version() == "3.15"


def test_changed_pins_are_installed_without_recreating(machine):
    machine.get_version()
    with (machine.checkout / "deploy/pins.txt").open("a") as file:
        file.write("added==1\n")
    machine.get_version()
    assert ("--editable" in machine.read_log(), "-m venv" in machine.read_log()) == (True, False)
    assert "added==1" in (machine.venv / "pins.txt").read_text()


def test_picamera2_installed_later_is_used_with_system_numpy(machine):
    machine.add_python("system", "3.11")
    (machine.directory / "system/site/numpy.py").write_text("__version__ = '1.24.3'")
    machine.get_version()
    assert "--system-site-packages" not in machine.read_log()
    assert "\nnumpy==" in (machine.venv / "pins.txt").read_text()
    (machine.directory / "system/site/picamera2.py").touch()
    machine.get_version()
    assert "--system-site-packages" in machine.read_log()
    assert (machine.venv / "beside-system.txt").read_text().startswith("numpy==1.24.3\n")
    assert "\nnumpy==" not in (machine.venv / "pins.txt").read_text()


@pytest.mark.parametrize("name", [".venv", "documents"])
def test_directory_that_is_no_environment_is_left_alone(machine, name):
    (directory := machine.checkout / name).mkdir()
    (directory / "letter.txt").touch()
    result = machine.run(HANDSAY_VENV=directory)
    assert (result.returncode, "not an environment" in result.stderr) == (1, True)
    assert [path.name for path in directory.iterdir()] == ["letter.txt"]


def create_environment(machine, directory):
    python = machine.add_python("elsewhere", "3.12")
    subprocess.run([python, "-m", "venv", directory], env={"MOCK_LOG": machine.log_path}, check=True, timeout=60)
    (directory / "package").touch()


def test_default_environment_of_another_interpreter_is_recreated(machine):
    machine.add_python("other", "3.14")
    create_environment(machine, machine.venv)
    assert machine.get_version() == "3.14"


@pytest.mark.parametrize("is_linked", [False, True])
def test_users_own_environment_is_never_cleared(machine, is_linked):
    machine.add_python("other", "3.14")
    create_environment(machine, directory := machine.directory / "mine")
    if is_linked:
        machine.venv.symlink_to(directory)
    variables = {} if is_linked else {"HANDSAY_VENV": directory}
    assert machine.get_version(**variables) == "3.12"
    assert "didn't make it" in machine.run(PYTHON="python3", **variables).stderr
    assert (directory / "package").exists()


def test_concurrent_first_runs_install_once(machine):
    machine.add_python("other", "3.14")
    with ThreadPoolExecutor() as pool:
        results = [*pool.map(lambda _: machine.run(), range(3))]
    assert [result.stdout for result in results] == ["3.14\n"] * 3
    assert sum("installing Python packages" in result.stderr for result in results) == 1
