import errno
import os
import shutil
from pathlib import Path

import numpy as np
import pytest

import edge
from edge.kernels import cache, jit
from tests.support import handsay, simulated_takes, write_npz


def double(value):
    return value + value


def flip_bit(contents, index):
    return contents[:index] + bytes([contents[index] ^ 4]) + contents[index + 1 :]


DAMAGES = {
    "empty": lambda contents: b"",
    "truncated": lambda contents: contents[: len(contents) // 2],
    "zeroed": lambda contents: bytes(len(contents)),
    "garbage": lambda contents: np.random.default_rng(0).bytes(len(contents)),
    "appended": lambda contents: contents + b"\0",
    "bit in the checksum": lambda contents: flip_bit(contents, 0),
    "bit in the machine code": lambda contents: flip_bit(contents, contents.index(b"\x7fELF") + 70),
}


@pytest.fixture
def cache_directory(tmp_path, monkeypatch):
    monkeypatch.setattr(jit, "_CACHE_DIRECTORY", tmp_path / "cache")
    monkeypatch.setattr(cache, "unwritable_directories", set())
    return tmp_path / "cache"


def count_cache_hits(*values):
    """Call a new dispatcher, as a new process would, and check its results."""
    kernel = jit.kernel(double)
    assert [kernel(value) for value in values] == [2 * value for value in values]
    return sum(kernel.stats.cache_hits.values())


def list_files(directory):
    return sorted(path for path in directory.rglob("*") if path.is_file())


def fail_writes(monkeypatch, error_number):
    """File modes don't stop root, so the write itself fails, after its first bytes."""

    def write_partially(path, contents):
        with path.open("wb") as file:
            file.write(contents[:100])
        raise OSError(error_number, os.strerror(error_number))

    monkeypatch.setattr(Path, "write_bytes", write_partially)


def test_each_signature_is_compiled_once(cache_directory):
    assert count_cache_hits(1) == 0
    assert count_cache_hits(1, 1.5) == 1
    assert count_cache_hits(1.5, 1) == 2


@pytest.mark.parametrize("damage", DAMAGES.values(), ids=DAMAGES)
def test_damaged_entry_is_rebuilt(cache_directory, caplog, damage):
    count_cache_hits(1)
    [path] = list_files(cache_directory)
    path.write_bytes(damage(path.read_bytes()))
    assert [count_cache_hits(1), count_cache_hits(1)] == [0, 1]
    assert not caplog.messages


def test_entry_of_another_signature_is_rejected(cache_directory):
    count_cache_hits(1, 1.5)
    shutil.copy(*list_files(cache_directory))
    assert count_cache_hits(1, 1.5) == 1


def test_intact_entry_that_fails_to_load_is_rebuilt(cache_directory):
    count_cache_hits(1)
    [path] = list_files(cache_directory)
    payload = b"cno_such_module\nname\n."
    path.write_bytes(cache._compute_checksum(path, payload) + payload)
    assert [count_cache_hits(1), count_cache_hits(1)] == [0, 1]


def test_entry_replaced_by_directory_is_bypassed(cache_directory):
    count_cache_hits(1)
    [path] = list_files(cache_directory)
    path.unlink()
    path.mkdir()
    assert count_cache_hits(1) == 0
    assert not list_files(cache_directory)


@pytest.mark.parametrize("error_number", [errno.ENOSPC, errno.EROFS, errno.EACCES])
def test_failed_write_warns_once_and_leaves_no_file(cache_directory, monkeypatch, caplog, error_number):
    fail_writes(monkeypatch, error_number)
    assert count_cache_hits(1, 1.5) == 0
    [message] = caplog.messages
    assert str(cache_directory) in message
    assert os.strerror(error_number) in message
    assert not list_files(cache_directory)


def test_read_only_cache_is_still_read(cache_directory, monkeypatch, caplog):
    count_cache_hits(1)
    fail_writes(monkeypatch, errno.EROFS)
    assert count_cache_hits(1) == 1
    assert not caplog.messages


def test_directory_that_cannot_be_created_is_bypassed(cache_directory, caplog):
    cache_directory.write_text("a file")
    assert count_cache_hits(1) == 0
    assert "Not a directory" in caplog.text


def test_command_recognizes_with_damaged_cache(tmp_path):
    [take] = takes = simulated_takes(1, 1, ["hello"])
    edge.load("sim-glove").recognize(take.frames)
    copied_directory = shutil.copytree(jit.cache_folder(), tmp_path / jit.cache_folder().name)
    paths = [*copied_directory.glob(f"{cache.TOOLCHAIN}/edge.kernels.search.*")]
    for path in paths:
        path.write_bytes(b"damaged")
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    result = handsay("recognize", write_npz(tmp_path / "takes.npz", takes), "--model", "sim-glove", env=environment)
    assert (result.returncode, result.stderr, "hello" in result.stdout) == (0, "", True)
    assert any(path.read_bytes() != b"damaged" for path in paths)
