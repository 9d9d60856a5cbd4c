"""Drawn hands, through the installed command and the real networks."""

import json
import signal
import subprocess
import sys
from itertools import permutations

import numpy as np
import pytest
from PIL import Image

from tests.hands import DISTINCT_WORD, Performance, draw, perform_distinct_word, still, write_photo, write_video
from tests.support import ROOT, Running, handsay, is_speech_of, needs_speech, simulated_takes, wait_until, write_npz

MOVING_SIGNS = {"wave": ("open", 1.2, 0), "nod": ("L", 0, -1.0), "circle": ("Y", -1.0, -0.8)}


@pytest.fixture
def film(tmp_path, monkeypatch):
    """Returns a function that sets what a fake Pi camera shows."""
    monkeypatch.setenv("PYTHONPATH", str(ROOT / "tests/fakes"))
    monkeypatch.setenv("FAKE_SCENES", str(tmp_path / "scenes.npy"))
    return lambda performance: np.save(tmp_path / "scenes.npy", performance.pictures(30))


def lines(done):
    assert done.returncode == 0, done.stderr
    return [json.loads(line) for line in done.stdout.splitlines()]


def first_sign(*words):
    with Running("run", "--source", "camera", "--json", *words) as running:
        wait_until(lambda: running.of_kind("sign") or running.process.poll() is not None)
        return running


def photos(folder, names, people):
    for name in names:
        for seed in range(people):
            write_photo(folder / name / f"person{seed}_1.png", draw(still(name, seed)))
    return folder


@needs_speech
def test_a_word_spelled_at_the_camera_is_heard_with_no_training(networks, film, sound_card):
    film(perform_distinct_word())
    with Running("run", "--source", "camera", "--json") as running:
        wait_until(lambda: running.of_kind("sign") or running.process.poll() is not None)
        assert [event["text"] for event in running.of_kind("sign")] == [DISTINCT_WORD]
        wait_until(lambda: is_speech_of(sound_card, [DISTINCT_WORD.lower()]))
        running.process.send_signal(signal.SIGINT)
        assert running.finish() == (0, "")
    assert [event["event"] for event in running.events[:2]] == ["notice", "ready"]
    assert [event["text"] for event in running.of_kind("sign")] == [DISTINCT_WORD]
    assert DISTINCT_WORD[:2] in [event["best"] for event in running.of_kind("guess")]


def test_photos_of_every_sort_get_a_line_or_a_message(networks, tmp_path):
    folder, picture = tmp_path / "photos", draw(still("L"))
    write_photo(folder / "1.png", picture[:, ::-1])
    Image.fromarray(draw(still("B"))).convert("L").resize((4000, 3000)).save(folder / "2.JPG")
    write_photo(folder / "3.png", draw(None))
    (folder / "4.jpg").write_bytes(b"junk")
    write_video(folder / "5.avi", Performance(hold_s=0.8).spell("BOY").pictures())
    done = handsay("recognize", folder, "--model", "asl-alphabet", "--json")
    assert [line["text"] for line in lines(done)] == ["L", "B", "", "BOY"]
    assert "4.jpg: it is damaged" in done.stderr
    assert "3.png: no hand found" in handsay("recognize", folder / "3.png", "--model", "asl-alphabet").stdout


def test_the_paper_recipe_trains_evaluates_and_runs_live_with_no_networks(tmp_path, film):
    folder = photos(tmp_path / "photos", "BLY", 12)
    write_photo(folder / "B/person0_2.png", draw(None))
    done = handsay("train", folder, "--task", "spelling", "--recipe", "paper", "-o", tmp_path / "hu.handsay")
    assert (done.returncode, "no hand was found" in done.stderr) == (0, True)
    protocol = ["--task", "spelling", "--recipe", "paper", "--split", "random", "--folds", 3, "--repeats", 2]
    [result] = lines(handsay("evaluate", folder, *protocol, "--json"))[0]["results"]
    assert (result["takes"], len(result["runs"]), len(result["folds"])) == (74, 2, 6)
    assert 80 < result["accuracy"] < 100  # the empty picture counts against it
    assert "mean ± SD" in handsay("evaluate", folder, *protocol).stdout
    film(Performance(hold_s=0.8).wait(0.5).spell("BLY").to(still("B") + 9, 0.02).wait(0.2))
    assert first_sign("--model", tmp_path / "hu.handsay", "--mute").of_kind("sign")[0]["text"] == "BLY"
    assert not (tmp_path / "home/networks").exists()


@pytest.mark.parametrize("recipe", ["default", "paper"])
def test_signs_train_on_videos_and_run_on_the_camera(networks, tmp_path, film, recipe):
    def sign(name, seed):
        shape, right, down = MOVING_SIGNS[name]
        performance = Performance(seed).wait(0.2).shape(shape, 0.05)
        for turn in (1, -1, 1, -1):
            performance.shift(turn * right, turn * down, 0.25)
        return performance.lower(0.2)

    names, model = ["circle", "nod", "wave"], tmp_path / "words.handsay"
    for name in names:
        for seed in range(4):
            write_video(tmp_path / f"videos/{name}/person{seed}_1.avi", sign(name, seed).pictures())
        write_video(tmp_path / f"tests/{name}.avi", sign(name, 9).pictures())
    done = handsay("train", tmp_path / "videos", "--recipe", recipe, "-o", model)
    assert ("appearance channels: right.hog.0" in done.stdout) == (recipe == "paper"), done.stderr
    assert [
        line["best"] for line in lines(handsay("recognize", tmp_path / "tests", "--model", model, "--json"))
    ] == names
    if recipe == "default":
        film(sign("wave", 9).wait(1))
        assert first_sign("--model", model, "--mute").of_kind("sign")[0]["text"] == "wave"


def test_sentences_train_on_videos_and_run_on_the_camera(networks, tmp_path, film):
    def sentence(names, seed):
        performance = Performance(seed).wait(0.6)
        for name in names:
            shape, right, down = MOVING_SIGNS[name]
            performance.shape(shape, 0.05).shift(right, down, 0.3).shift(-right, -down, 0.3)
        return performance.lower(0.6)

    for seed, names in enumerate([*permutations(MOVING_SIGNS, 2), *permutations(MOVING_SIGNS)]):
        write_video(tmp_path / f"videos/{' '.join(names)}/person{seed % 3}_1.avi", sentence(names, seed).pictures())
    (tmp_path / "quick.toml").write_text("lessons = 80000\nside = 10\n")
    model = tmp_path / "sentences.handsay"
    handsay("train", tmp_path / "videos", "--task", "sentences", "--recipe", tmp_path / "quick.toml", "-o", model)
    film(sentence(["nod", "wave", "nod"], 50))
    with Running("run", "--source", "camera", "--model", model, "--json", "--mute") as running:
        wait_until(lambda: len(running.of_kind("sign")) >= 3 or running.process.poll() is not None, 40)
    assert [event["text"] for event in running.of_kind("sign")] == ["nod", "wave", "nod"]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["run", "--source", "camera", "--model", "sim-glove"], "which a camera doesn't give"),
        (["run", "--source", "camera:front"], "not a source"),
        (["run", "--source", "camera", "--rotate", "45"], "90, 180 or 270"),
        (["run", "--source", "sim", "--words", "README.md"], "for a spelling model"),
        (["models", "--from", "."], "goes with"),
    ],
)
def test_mistakes_get_a_sentence(words, cause):
    done = handsay(*words, cwd=ROOT)
    assert (done.returncode, done.stderr.count("\n"), cause in done.stderr) == (1, 1, True), done.stderr


def test_a_glove_loads_no_camera_library_and_a_missing_one_is_named(tmp_path):
    photo = write_photo(tmp_path / "hand.png", draw(None))
    program = (
        "import sys; sys.modules.update(dict.fromkeys(['cv2', 'onnxruntime', 'PIL', 'onnx', 'sklearn']))\n"
        "import edge; edge.load('sim-glove').warm_up(); edge.load('asl-alphabet').warm_up()\n"
        f"edge.read({str(photo)!r})"
    )
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert "HandsayError: pictures need handsay's camera extra" in done.stderr


def test_a_plot_among_a_gloves_takes_is_left_out(tmp_path):
    write_npz(
        write_photo(tmp_path / "takes/plot.png", draw(None)).with_name("all.npz"), simulated_takes(1, 1, ["yes", "no"])
    )
    done = handsay("train", tmp_path / "takes", "--recipe", "paper-means", "-o", tmp_path / "glove.handsay")
    assert (done.returncode, "skipped plot.png" in done.stderr) == (0, True)
    assert not (tmp_path / "home").exists()


def test_a_home_that_cannot_be_written_is_blamed_once(tmp_path, monkeypatch):
    folder = photos(tmp_path / "photos", "B", 3)
    monkeypatch.setenv("HANDSAY_HOME", str(folder / "B/person0_1.png/home"))
    done = handsay("recognize", folder, "--model", "asl-alphabet")
    assert done.stderr.count("Fetching") == 1
    assert "can't make the folder" in done.stderr or "pip couldn't fetch" in done.stderr


def test_a_signal_ends_the_first_fetch(tmp_path, monkeypatch):
    (tmp_path / "pip.py").write_text(
        f"import pathlib, time; pathlib.Path({str(tmp_path)!r}, 'begun').touch(); time.sleep(900)"
    )
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    with Running("run", "--source", "camera", "--json") as running:
        wait_until((tmp_path / "begun").exists)
        running.process.terminate()
        assert running.finish()[0] == 0


def test_real_photos_of_strangers(networks, data):
    paths = [min(folder.iterdir()) for folder in sorted((data / "letters-mon95").iterdir())]
    answers = lines(handsay("recognize", *paths, "--model", "asl-alphabet", "--json"))
    assert np.mean([line["best"] == path.parent.name for line, path in zip(answers, paths, strict=True)]) > 0.75
