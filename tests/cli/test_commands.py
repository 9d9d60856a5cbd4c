import json
import subprocess
import sys

import numpy as np
import pytest

from edge import Frames, Take
from firmware_bridge.simulated.pty_glove import as_lines
from firmware_bridge.simulated.signer import CHANNELS, SimulatedSigner
from tests.support import handsay, simulated_takes, write_npz

LABELS = ["yes", "no", "one"]
TAKES = simulated_takes(signers=3, repeats=2, labels=LABELS)


def lines(done):
    assert done.returncode == 0, done.stderr
    return [json.loads(line) for line in done.stdout.splitlines()]


def test_train_on_a_folder_of_logs_then_recognize(tmp_path):
    for number, take in enumerate(TAKES):
        (folder := tmp_path / "logs" / take.signer).mkdir(parents=True, exist_ok=True)
        (folder / f"{take.label}-{number}.log").write_bytes(as_lines(take.frames))
    (folder / "yes-99.log").touch()
    options = ["--pattern", "{signer}/{label}-{n}.log", "--columns", ",".join(["millis", *CHANNELS])]
    trained = handsay(
        "train", "logs", "--task", "signs", "-o", "m.handsay", *options, "--meaning", "gyro_z=ignored", cwd=tmp_path
    )
    assert trained.stderr == "skipped logs/signer2/yes-99.log: it is empty\n"
    assert "3 signs: no, one, yes" in trained.stdout
    assert "ignored channels: gyro_z" in handsay("models", tmp_path / "m.handsay").stdout

    unseen = Take(Frames.at_rate(np.full((5, 11), np.nan), 100, CHANNELS))
    write_npz(tmp_path / "new.npz", [*simulated_takes(1, 1, LABELS, first=9), unseen], labels=None)
    answers = lines(handsay("recognize", "new.npz", "--model", "m.handsay", "--json", cwd=tmp_path))
    assert [(each["input"], each["index"], each["best"]) for each in answers] == [
        ("new.npz", index, label) for index, label in enumerate([*LABELS, ""])
    ]
    assert list(answers[0]) == ["input", "index", "text", "best", "confidence"]


def test_streamed_recordings_do_not_depend_on_each_other(tmp_path):
    takes = [
        Take(SimulatedSigner(seed).perform(labels).frames) for seed, labels in [(80, LABELS), (81, []), (82, ["one"])]
    ]
    forwards, backwards = (
        lines(handsay("recognize", write_npz(tmp_path / "x.npz", order), "--model", "sim-glove", "--json", "--stream"))
        for order in (takes, takes[::-1])
    )
    assert [each["text"] for each in forwards] == ["yes no one", "", "one"]
    assert [each["confidence"] for each in forwards] == [each["confidence"] for each in backwards[::-1]]


def test_evaluate_compares_recipes_and_writes_a_page(tmp_path):
    data, page = write_npz(tmp_path / "set.npz", TAKES), tmp_path / "report.html"
    (figures,) = lines(
        handsay("evaluate", data, "--recipe", "paper-means", "--recipe", "paper-rdml", "--json", "--report", page)
    )
    assert figures["split"] == "split by signer"
    assert [list(result["signers"]) for result in figures["results"]] == [["signer0", "signer1", "signer2"]] * 2
    assert (figures["comparisons"][0]["recipe"], figures["comparisons"][0]["pairs"]) == ("paper-rdml", 3)
    assert "Confusion matrix: paper-rdml" in page.read_text()


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (["--split", "session"], "18 test takes, split by session"),
        (["--split", "random", "--folds", "2", "--repeats", "2"], "36 test takes, in random folds"),
        (["--test", "other.npz"], "3 test takes, a fixed split"),
    ],
)
def test_the_other_splits(tmp_path, options, expected):
    write_npz(tmp_path / "other.npz", simulated_takes(1, 1, LABELS, first=9))
    done = handsay(
        "evaluate", write_npz(tmp_path / "set.npz", TAKES), "--recipe", "paper-means", *options, cwd=tmp_path
    )
    assert expected in done.stdout


@pytest.mark.parametrize(
    ("command", "complaint"),
    [
        ("train missing -o m.handsay", "no file or folder missing"),
        ("train set.npz -o nowhere/m.handsay", "folder is missing"),
        ("train set.npz -o set.npz", "left alone"),
        ("train set.npz -o m.handsay --task dance", "no task dance"),
        ("train set.npz -o m.handsay --recipe best", "no recipe best"),
        ("train set.npz -o m.handsay --meaning roll", "NAME=KIND"),
        ("recognize set.npz --model set.npz", "not a handsay model"),
        ("recognize narrow.csv --model sim-glove", "missing channels middle"),
        ("evaluate set.npz --repeats 2", "--split random"),
        ("run --source webcam --model sim-glove", "not a source"),
        ("run --source serial:/dev/null", "--model"),
        ("run --source replay:narrow.csv --model sim-glove --mute", "missing channels middle"),
    ],
)
def test_a_mistake_gets_one_sentence_and_loses_nothing(tmp_path, command, complaint):
    before = write_npz(tmp_path / "set.npz", TAKES).read_bytes()
    (tmp_path / "narrow.csv").write_text("thumb,index\n1,2\n3,5\n")
    done = handsay(*command.split(), cwd=tmp_path)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1)
    assert complaint in done.stderr
    assert (tmp_path / "set.npz").read_bytes() == before


def test_help_loads_no_numerics():
    code = "import sys, edge.cli; print({'numpy', 'numba'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"
