import numpy as np
import pytest

import edge
from edge import Frames, SpellingRecipe, Take
from edge.recognizers.spelling.training import _climb
from edge.recognizers.tasks import find_recipe
from firmware_bridge.errors import InputError
from tests.hands import RIGHT, Performance, still_takes
from tests.support import said

PINYIN = {"ZH": "Y", "CH": "C", "SH": "L", "NG": "I", "A": "A", "Nothing": "open"}
QUICK = SpellingRecipe(samples=600)


@pytest.fixture(scope="module")
def pinyin():
    return edge.train(still_takes(PINYIN, 4), QUICK)


def answers(model, takes):
    return [model.recognize(take.frames).text for take in takes]


def test_labels_of_several_letters_make_words_and_nothing_is_silent(pinyin):
    assert pinyin.labels == ("A", "CH", "NG", "SH", "ZH")
    assert answers(pinyin, still_takes(PINYIN, 3, first=50)) == ["ZH", "CH", "SH", "NG", "A", ""] * 3
    assert said(pinyin, Performance().spell("YAI").lower().frames()) == ["ZHANG"]


def test_a_shape_unlike_any_is_not_said(pinyin):
    assert answers(pinyin, still_takes({"Q": "Q", "H": "H"}, 3)) == [""] * 6


def test_it_survives_its_file(alphabet, tmp_path):
    edge.save(alphabet.with_words(["jazz"]), tmp_path / "copy.handsay")
    copy, frames = edge.load(tmp_path / "copy.handsay"), Performance().spell("JAZZ").frames()
    assert copy.recognize(frames) == alphabet.recognize(frames)
    assert (copy.recognize(frames).text, copy.words) == ("JAZZ", ("jazz",))


def test_adapting_adds_a_shape_and_keeps_the_rest(pinyin):
    taught = pinyin.adapt(still_takes({"W": "W"}, 2))
    assert answers(taught, still_takes(PINYIN | {"W": "W"}, 2, first=50)) == ["ZH", "CH", "SH", "NG", "A", "", "W"] * 2
    assert "W" not in pinyin.labels


def test_one_take_of_each_videos_and_flat_landmarks_all_train():
    def flat(take):
        columns = [n for n, name in enumerate(RIGHT) if name[-1] != "z"]
        names = [RIGHT[n].replace("right", "hand") for n in columns]
        return Take(Frames.at_rate(take.frames.values[:, columns], None, names), take.label)

    shapes = {name: name for name in "BLY"}
    videos = [Take(Performance().shape(name, 1.5).lower().frames(), name) for name in shapes]
    for takes in (still_takes(shapes, 1), videos, list(map(flat, still_takes(shapes, 3)))):
        assert answers(edge.train(takes, QUICK), still_takes(shapes, 1, first=9)) == list(shapes)


def test_what_cannot_be_learned_is_named():
    with pytest.raises(InputError, match="two shapes or more"):
        edge.train(still_takes({"A": "A"}, 3), QUICK)
    with pytest.raises(InputError, match="needs a camera"):
        edge.train([Take(Frames.at_rate(np.eye(3), 50), label) for label in "ab"], QUICK)


def test_the_search_climbs_to_the_best_parameters():
    def accuracy(cost, gamma):
        return -(np.log(cost / 1024) ** 2) - np.log(gamma * 16) ** 2

    assert _climb(find_recipe("paper", "spelling"), accuracy) == (1024, 1 / 16)
    assert _climb(find_recipe("paper-linear", "spelling"), accuracy) == (1024, 1)


def test_a_recipe_file_brings_strokes(tmp_path):
    (tmp_path / "mine.toml").write_text(
        'samples = 600\n[[strokes]]\nlabel = "Ω"\nfinger = "index"\nbegins_as = ["D"]\n'
        "paths = [[[0, 0], [1, 0], [0, 1], [1, 1]]]\n"
    )
    model = edge.train(still_takes({"D": "one", "B": "B"}, 3), str(tmp_path / "mine.toml"), "spelling")
    assert said(model, Performance().spell("BZ").frames()) == ["BΩ"]
