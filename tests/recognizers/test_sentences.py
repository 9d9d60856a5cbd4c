import json
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from msgspec import structs
from scipy.spatial.transform import Rotation

import edge
from edge import Frames, SentenceRecipe, Take
from edge.features.descriptor import Descriptor
from edge.recognizers.base import joined
from edge.recognizers.sentences.corpus import Corpus
from edge.recognizers.tasks import find_recipe
from edge.workflows.recognition import recognize_streamed
from edge.workflows.transcripts import SentenceFigures, Transcribed, pair_up
from firmware_bridge.simulated.signer import SimulatedSigner
from tests.support import Running, handsay, is_freed_at_once, play, pty, said, simulated_takes, wait_until, write_npz

SIGNS = ["hello", "help", "please", "thanks", "two", "water"]
QUICK = SentenceRecipe(lessons=150_000, side=16, state_units=96)


def sentences(signers, count, first=0, rest_s=0):
    """Signs always in alphabetical order."""
    random, takes = np.random.default_rng(first), []
    for seed in range(first, first + signers):
        signer = SimulatedSigner(seed, 50)
        for _ in range(count):
            signs = sorted(random.choice(SIGNS, 3, replace=False).tolist())
            made = signer.perform(signs, rest_s)
            spans = tuple((round(50 * start), round(50 * end)) for _, start, end in made.signs)
            takes.append(Take(made.frames, " ".join(signs), f"signer{seed}", spans=spans))
    return takes


@pytest.fixture(scope="module")
def model():
    return edge.train(sentences(6, 12), QUICK)


def figures(model, takes):
    return SentenceFigures.of("", [Transcribed.score(model, take, model.recognize(take.frames).text) for take in takes])


def test_transcripts_alone_teach_strangers_sentences_and_their_boundaries(model):
    result = figures(model, sentences(4, 8, first=100))
    assert result.word_accuracy > 95
    assert result.open_boundaries < 60


def test_an_order_never_seen_and_a_repeat_are_recognized_at_another_frame_rate(model):
    for signs in (["water", "please", "hello"], ["two", "help", "thanks", "help"], ["thanks", "thanks"]):
        assert said(model, SimulatedSigner(100, 100).perform(signs, rest_s=0).frames) == signs


def test_isolated_signs_alone_teach_sentences():
    model = edge.train(simulated_takes(6, 2, SIGNS), QUICK)
    assert figures(model, sentences(4, 8, first=100)).word_accuracy > 85
    assert figures(model, simulated_takes(3, 1, SIGNS, first=100)).isolated_right == 100


@pytest.mark.parametrize("name", ["paper", "hmm"])
def test_the_papers_recipes(name, tmp_path):
    recipe = structs.replace(find_recipe(name, "sentences"), lessons=100_000)
    edge.save(edge.train(sentences(6, 12) + simulated_takes(6, 1, SIGNS), recipe), tmp_path / "paper.handsay")
    model, tests = edge.load(tmp_path / "paper.handsay"), sentences(3, 6, first=100)
    assert model.scorer.map.units.shape == (11, 256)
    assert -0.01 < model.scorer.map.units.min() < model.scorer.map.units.max() < 1.01
    result = figures(model, tests)
    assert result.word_accuracy > 80
    assert recognize_streamed(model.stream(), tests[0].frames) == model.recognize(tests[0].frames)
    if name == "paper":
        assert (model.scorer.network.entry.shape, model.scorer.network.exit.shape) == ((15, 16), (3, 15))
        assert result.open_boundaries < 100
    else:
        assert (result.open_boundaries, result.segment_recall) == (100, 100)


def test_streamed_results_equal_whole_ones_in_any_batches(model):
    for take in sentences(3, 3, first=100):
        frames = take.frames[: len(take.frames) - 7]
        frames.values[60:64] = np.nan
        stream = model.stream()
        batched = [word for n in range(0, len(frames), 13) for word in stream.push(frames[n : n + 13])] + stream.flush()
        assert recognize_streamed(model.stream(), frames) == joined(batched) == model.recognize(frames)


def test_words_show_as_they_form_and_are_final_soon_after_their_end(model):
    made, stream = SimulatedSigner(101, 50).perform(["hello", "please", "two", "water"], rest_s=0), model.stream()
    guessed, final = {}, []
    for n in range(len(made.frames)):
        final += stream.push(made.frames[n : n + 1])
        guessed.setdefault(stream.guess, n / 50)
    assert (stream.guess, stream.flush()) == ("", [])
    for word, (label, start, end) in zip(final, made.signs, strict=True):
        assert word.recognition.text == label
        assert start - 0.5 < guessed[label] < end
        assert word.start < end < word.t + 0.2 < end + 1


def test_rest_and_fidgeting_say_nothing_and_an_endless_stream_does_not_grow(model):
    signer, stream = SimulatedSigner(102, 50), model.stream()
    rest = np.tile(signer.perform([]).frames.values, (120, 1))
    sway = np.sin(np.arange(len(rest))[:, None] * np.random.default_rng(0).uniform(0.02, 0.2, 11))
    for values in (rest, rest + sway * ([50] * 5 + [0.15] * 3 + [25] * 3)):
        assert said(model, Frames.at_rate(values, 50, signer.perform([]).frames.channels)) == []
    frames, sizes = signer.perform(SIGNS, rest_s=0).frames, []
    tracemalloc.start()
    for turn in range(12):
        assert len(stream.push(replace(frames, times=frames.times + turn * len(frames) / 50))) == len(SIGNS)
        sizes.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert sizes[-1] - sizes[3] < 20_000


def test_a_gap_or_a_dead_sensor_drops_the_sign_under_way(model):
    made = SimulatedSigner(100, 50).perform(["hello", "please", "water"])
    frames, (_, start, end) = made.frames, made.signs[1]
    kept = (frames.times < start + 0.2) | (frames.times > end + 0.5)
    assert said(model, Frames(frames.times[kept], frames.values[kept], frames.channels)) == ["hello", "water"]
    frames.values[~kept, 2] = np.nan
    assert said(model, frames) == ["hello", "water"]
    assert model.recognize(frames[:0]).best == model.recognize(frames[:1]).best == ""


@pytest.mark.parametrize("trouble", ["gap", "blink", "dead"])
def test_words_that_were_over_survive_a_break_whole_or_streamed(model, trouble):
    signs = ["hello", "please", "two", "water"]
    made = SimulatedSigner(101, 50).perform(signs, rest_s=0)
    frames, at = made.frames, round(50 * (made.signs[1][2] + 0.25))
    if trouble == "gap":
        frames = replace(frames, times=frames.times + 2 * (np.arange(len(frames)) >= at))
    else:
        frames.values[at : at + 9 if trouble == "blink" else None, 2] = np.nan
    assert said(model, frames) == model.recognize(frames).text.split() == signs[: 2 if trouble == "dead" else 4]
    stream = model.stream()
    assert [word.recognition.text for word in stream.push(made.frames[:at]) + stream.reset()] == signs[:2]


def test_a_sign_that_is_held_on_and_on_is_said_once_while_it_is_held(model):
    made = SimulatedSigner(101, 50).perform(["hello", "two"], rest_s=0, hold_s=9)
    words = model.stream().push(made.frames)
    assert [word.recognition.text for word in words] == ["hello", "two"]
    assert words[1].t < made.signs[1][1] + 3.5


@pytest.mark.parametrize("name", ["default", "hmm"])
@pytest.mark.parametrize(("signs", "each", "least"), [(2, 3, 85), (3, 3, 85), (6, 1, 70)])
def test_a_handful_of_takes_is_enough(name, signs, each, least):
    takes, recipe = simulated_takes(1, each + 4, SIGNS[:signs]), find_recipe(name, "sentences")
    model = edge.train(takes[: signs * each], structs.replace(recipe, lessons=60_000))
    assert figures(model, takes[signs * each :]).word_accuracy > least


def test_long_pauses_between_signs_do_no_harm():
    model = edge.train(sentences(3, 8, rest_s=5), structs.replace(QUICK, lessons=60_000))
    assert figures(model, sentences(3, 4, first=100, rest_s=5)).word_accuracy > 90


def test_an_unknown_sign_parts_its_phrase():
    corpus, notes = Corpus(("I", "What?", "go"), None, []), []
    assert corpus.phrases(["i never GO", "WHAT, go!"], notes.append) == [[0], [2], [1, 2]]
    assert notes == ["skipped never in the phrases: no take has it"]


def test_a_reference_tracker_makes_hands_independent_of_where_the_signer_stands():
    names = [f"{who}_{axis}" for who in ("back", "right") for axis in ("x", "y", "z", "roll", "pitch", "yaw")]
    random = np.random.default_rng(0)
    place, turn = random.normal(size=(50, 3)), Rotation.from_rotvec(random.normal(0, 0.5, (50, 3)))

    def standing(at, heading):
        body = Rotation.from_euler("xyz", np.tile([3, -5, heading], (50, 1)), degrees=True)
        parts = (
            np.tile(at, (50, 1)),
            body.as_euler("xyz", degrees=True),
            at + body.apply(place),
            (body * turn).as_euler("xyz", degrees=True),
        )
        return Frames.at_rate(np.hstack(parts), 30, names)

    descriptor = Descriptor.fit([standing(np.zeros(3), 20)], {}, "key", False, False, each_frame=True)
    here, there = (
        descriptor.describe(descriptor.conform(standing(*each))) for each in ((np.zeros(3), 20), (np.ones(3), -130))
    )
    assert here.shape == (50, 9)
    np.testing.assert_allclose(here, there, atol=1e-3)


def test_errors_are_counted_by_kind():
    pairs = pair_up("abcdef", "xabdey")
    result = SentenceFigures.of(
        "seen", [Transcribed(pairs, None, 5, 4, 50, 10, 9), Transcribed([("a", "a")] * 4, True, 0, 0, 0, 0, 0)]
    )
    assert (result.substitutions, result.insertions, result.deletions, result.word_accuracy) == (1, 1, 1, 70)
    assert (result.sentences_right, result.isolated_right, result.segment_recall, result.boundary_precision) == (
        50,
        100,
        80,
        90,
    )


def test_the_commands(tmp_path):
    takes, file = sentences(3, 12), tmp_path / "sentences.handsay"
    brief = Take(takes[0].frames[:20], "hello goodbye two water please", "signer0")
    spans = [(number, *span) for number, take in enumerate(takes) for span in take.spans]
    data = write_npz(tmp_path / "takes.npz", [*takes, brief], spans=spans)
    (tmp_path / "quick.toml").write_text("lessons = 100000\nside = 12\nstate_units = 64\n")
    (tmp_path / "phrases.txt").write_text("Water, please.\r\n\r\nwater coffee PLEASE\n")
    common = [data, "--task", "sentences", "--recipe", tmp_path / "quick.toml"]
    done = handsay("train", *common, "--phrases", tmp_path / "phrases.txt", "-o", file)
    for complaint in ("take 37: its transcript", "skipped the signs goodbye", "skipped coffee in the phrases"):
        assert complaint in done.stderr
    bigram = edge.load(file).bigram
    assert bigram.into(SIGNS.index("please"))[-2] > bigram.into(SIGNS.index("help"))[-2] + 0.5

    report = json.loads(handsay("evaluate", *common, "--recipe", "hmm", "--folds", 2, "--json").stdout)
    for result in report["results"]:
        seen, unseen = result["sentences"]
        assert (seen["signers"], unseen["signs"], unseen["word_accuracy"]) == (
            "seen",
            113,
            pytest.approx(result["accuracy"]),
        )
    assert "segment recall" in handsay("evaluate", data, "--task", "sentences", "--recipe", "hmm").stdout

    with (
        pty() as (device, port),
        Running("run", "--model", file, "--source", f"serial:{port}", "--json", "--mute") as running,
    ):
        play(running, device, SimulatedSigner(1, 50).perform(["help", "water", "please"], rest_s=0).frames)
        wait_until(lambda: len(running.of_kind("sign")) >= 3, 10)
    assert [event["text"] for event in running.of_kind("sign")] == ["help", "water", "please"]
    assert "water" in [event["best"] for event in running.of_kind("guess")]


def test_real_sentences_of_a_stranger(data):
    takes = edge.read(data / "sentences-copycat.npz")
    model = edge.train([take for take in takes[::3] if take.signer != "s1"], QUICK)
    assert figures(model, [take for take in takes[::6] if take.signer == "s1"]).word_accuracy > 75


def test_a_replaced_model_is_freed_at_once(model):
    assert is_freed_at_once(model, sentences(1, 1)[0].frames)
