import json
import os
import pickle
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy

import edge
from edge.store import model_file
from edge.store.places import home
from firmware_bridge.simulated.signer import SIGNS, SimulatedSigner
from tests.support import said, simulated_takes


@pytest.fixture
def path(model, tmp_path):
    edge.save(model, tmp_path / "model.handsay")
    return tmp_path / "model.handsay"


def rewrite(path, change):
    """Edit the document and the arrays, and put the checksum right."""
    document, arrays = model_file._open(path)
    del document["sha256"]
    change(document, arrays)
    document["sha256"] = model_file.checksum(document, arrays)
    safetensors.numpy.save_file(arrays, path, {"handsay": json.dumps(document)})


def test_a_saved_model_answers_exactly_as_before(model, path):
    loaded, frames = edge.load(path), SimulatedSigner(9).perform(list(SIGNS)).frames
    assert loaded.stream().push(frames) == model.stream().push(frames)
    assert (loaded.labels, loaded.channels, loaded.provenance) == (model.labels, model.channels, model.provenance)
    edge.save(loaded, path.with_name("again"))
    assert path.with_name("again").read_bytes() == path.read_bytes()


def test_a_model_without_a_reduction_round_trips(tmp_path):
    takes = simulated_takes(signers=2, repeats=2, labels=["yes", "no"])
    edge.save(model := edge.train(takes, "paper"), tmp_path / "paper.handsay")
    assert edge.recognize(edge.load(tmp_path / "paper.handsay"), takes[0]) == edge.recognize(model, takes[0])


@pytest.mark.parametrize("kind", ["glove", "glove-baseline", "hands", "sentences", "spelling"])
def test_files_of_format_1_give_the_answers_they_gave_when_written(kind):
    folder = Path(__file__).with_name("format-1")
    model, expected = edge.load(folder / f"{kind}.handsay"), json.loads((folder / f"{kind}.json").read_text())
    answers = [edge.recognize(model, take) for take in edge.read(folder / f"{kind}.npz")]
    assert [answer.best for answer in answers] == [best for best, _ in expected]
    assert [answer.confidence for answer in answers] == pytest.approx([chance for _, chance in expected], abs=2e-3)


@pytest.mark.parametrize(
    ("spoil", "complaint"),
    [
        (lambda whole: whole[:-1], "cut short"),
        (lambda whole: whole[:200], "cut short"),
        (lambda whole: whole[:-9] + bytes([whole[-9] ^ 1]) + whole[-8:], "checksum"),
        (lambda whole: whole.replace(b"hello", b"jello"), "checksum"),
        (lambda _: b"", "not a handsay model"),
        (lambda _: pickle.dumps({"a": 1}), "not a handsay model"),
        (lambda _: safetensors.numpy.save({"a": np.zeros(2)}), "not a handsay model"),
    ],
)
def test_a_damaged_or_foreign_file_is_refused(path, spoil, complaint):
    path.write_bytes(spoil(path.read_bytes()))
    with pytest.raises(edge.HandsayError, match=complaint):
        edge.load(path)


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        (lambda document, _: document.update(format=2), "format 2, newer than 1; upgrade"),
        (lambda document, _: document.update(task="dance"), "upgrade"),
        (lambda document, _: document["model"].pop("gate"), "not a usable model"),
        (lambda document, _: document["model"]["labels"].pop(), "not a usable model"),
    ],
)
def test_a_newer_or_incomplete_file_is_refused(path, change, complaint):
    rewrite(path, change)
    with pytest.raises(edge.HandsayError, match=complaint):
        edge.load(path)


def test_no_array_of_the_wrong_size_or_reach_gets_to_a_kernel(model, path):
    for key, array in model.to_parts()[1].items():
        spoiled = [array[None], array + 10_000] if array.dtype == np.int64 else [array[None], array[..., :-1]]
        for wrong in spoiled if array.size else ():
            edge.save(model, path)
            rewrite(path, lambda _, arrays: arrays.update({key: np.ascontiguousarray(wrong)}))  # noqa: B023
            with pytest.raises(edge.HandsayError, match="not a usable model"):
                edge.load(path)


def test_a_failed_write_leaves_the_old_file_and_no_litter(model, path, monkeypatch):
    def full_disk(_):
        raise OSError(28, "No space left on device")

    path.write_bytes(b"the old one")
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(edge.HandsayError, match="No space left"):
        edge.save(model, path)
    assert (path.read_bytes(), list(path.parent.iterdir())) == (b"the old one", [path])


def test_models_are_found_by_name(model):
    assert said(edge.load("sim-glove"), SimulatedSigner(99).perform(list(SIGNS)).frames) == list(SIGNS)
    (home() / "models").mkdir(parents=True)
    edge.save(model, home() / "models/mine.handsay")
    assert edge.load("mine").provenance == model.provenance
    with pytest.raises(edge.HandsayError, match=r"no model yours; .* sim-glove, mine"):
        edge.load("yours")
