"""The built-in alphabet on simulated landmarks. It trained on such hands too, so this tests only the rules."""

from itertools import pairwise

import numpy as np
import pytest

from edge import Frames
from edge.recognizers.spelling.word_list import WordList
from edge.recordings.lists import read_words
from edge.vision.view import View
from firmware_bridge.errors import ChannelError, InputError
from tests.hands import PALM, Performance
from tests.support import said


def with_others(performance, left=None, face=(np.nan,) * 4):
    right = performance.frames().values
    left = np.full_like(right, np.nan) if left is None else left
    return Frames.at_rate(np.c_[right, left, np.tile(face, (len(right), 1))], 30, View().channels)


@pytest.mark.parametrize(("hold_s", "move_s", "rate_hz"), [(0.3, 0.15, 30), (0.5, 0.2, 12), (1.5, 0.45, 60)])
@pytest.mark.parametrize("left", [False, True])
def test_all_26_letters_by_either_hand_at_any_pace_and_rate(alphabet, hold_s, move_s, rate_hz, left):
    words, performance = (
        ["THE", "QUICK", "BROWN", "FOX", "JUMPS", "OVER", "LAZY", "DOG"],
        Performance(0, None, hold_s, move_s),
    )
    for word in words:
        performance.spell(word).lower()
    assert said(alphabet, performance.frames(rate_hz, left)) == words


def test_a_bounce_or_a_slide_doubles_a_letter_and_a_long_hold_does_not(alphabet):
    assert said(alphabet, Performance().spell("AL").bounce().lower().frames()) == ["ALL"]
    assert said(alphabet, Performance().spell("TO").slide().spell("L").lower().frames()) == ["TOOL"]
    assert said(alphabet, Performance().spell("A").shape("L", 1.2).spell("E").lower().frames()) == ["ALE"]
    assert said(alphabet, Performance().spell("AL").shift(0.5, 0, 0.8).lower().frames()) == ["AL"]


@pytest.mark.parametrize(("hold_s", "passing_s"), [(0.4, 0), (1.5, 0.2)])
def test_shapes_passed_through_do_not_fire(alphabet, hold_s, passing_s):
    def by_way_of_e_and_x(seconds):
        return (
            Performance(hold_s=hold_s).spell("B").shape("E", seconds).spell("A").shape("X", seconds).spell("Y").lower()
        )

    assert said(alphabet, by_way_of_e_and_x(passing_s).frames()) == ["BAY"]
    assert said(alphabet, by_way_of_e_and_x(0.7 * hold_s).frames()) == ["BEAXY"]


def test_a_long_last_letter_does_not_make_the_others_look_passed_through(alphabet):
    assert said(alphabet, Performance(hold_s=0.28, move_s=0.14).spell("BOWL").wait(1.1).lower().frames()) == ["BOWL"]


def test_j_and_z_need_their_paths(alphabet):
    def after_ab(performance):
        return said(alphabet, performance.lower().frames())[0].removeprefix("AB")

    by_arm = Performance().spell("ABI").shift(0, 0.9, 0.2).shift(0.3, 0.4, 0.1).shift(0.6, -0.1, 0.15).wait(0.4)
    assert after_ab(by_arm) == after_ab(Performance().spell("ABJ")) == "J"
    assert after_ab(Performance().spell("ABZZ")) == "ZZ"
    assert after_ab(Performance().spell("ABI")) == "I"
    assert after_ab(Performance().spell("AB").shape("one")) == "D"
    assert "Z" not in after_ab(Performance().spell("AB").shape("one").shift(1.2, 1.2, 0.3).wait(0.3))


def test_a_recording_may_end_on_a_stroke(alphabet):
    assert said(alphabet, Performance(hold_s=0.4).spell("BZ").frames(12)[:-2]) == ["BZ"]


def test_a_bounce_keeps_the_letter_that_a_stroke_begins_as(alphabet):
    assert said(alphabet, Performance().spell("FI").bounce().spell("JI").lower().frames()) == ["FIJI"]
    assert said(alphabet, Performance().spell("AD").bounce().spell("ZE").lower().frames()) == ["ADZE"]


def test_a_word_may_begin_with_the_letter_that_the_last_lingered_on(alphabet):
    performance = Performance().spell("BOB").wait(1.3).shape("slack", 0.6).spell("BOY").lower()
    assert said(alphabet, performance.frames()) == ["BOB", "BOY"]


def test_what_ends_a_word(alphabet):
    def delay(performance):
        [word] = alphabet.stream().push(performance.frames())
        assert word.recognition.text == "CAB"
        return word.t - Performance().spell("CAB").times[-1]

    assert delay(Performance().spell("CAB").lower()) < 0.4
    assert 1 < delay(Performance().spell("CAB").shape("open", 3)) < 1.5
    assert 0.8 < delay(Performance().spell("CAB").wait(20).lower()) < 1.5  # and the B is not said again
    assert said(alphabet, Performance().spell("CAB").wait(3).spell("DOG").lower().frames()) == ["CAB", "DOG"]


def test_a_lone_letter_needs_a_deliberate_hold(alphabet):
    assert said(alphabet, Performance().shape("A", 1.2).lower().frames()) == ["A"]
    assert said(alphabet, Performance().shape("A", 0.4).lower().frames()) == []


def test_hands_that_are_not_spelling_say_nothing(alphabet):
    waving, nodding = Performance().shape("B", 0.1), Performance().shape("S", 0.1)
    for turn in [1, -1] * 8:
        waving.shift(turn, 0, 0.2)
        nodding.shift(0, 0.7 * turn, 0.15).wait(0.12)
    hanging = Performance().to(Performance().form("A", (0, 160, 170)), 0.3).wait(5)
    for performance in (waving, nodding, hanging, Performance().shape("open", 5), Performance().shape("slack", 5)):
        assert said(alphabet, performance.frames()) == []


def test_a_second_hand_or_the_face_tells_signing_and_resting_from_spelling(alphabet):
    fist = Performance().shape("S", 2)
    own = fist.frames().values.reshape(-1, 21, 3)
    x, y, _ = own[-1, 9]
    beside, resting = ((own + PALM * np.array(offset)).reshape(-1, 63) for offset in ((1.5, 0.1, 0), (3, 3, 0)))
    assert said(alphabet, with_others(fist, beside)) == []
    assert said(alphabet, with_others(fist, resting)) == ["S"]
    assert said(alphabet, with_others(fist, face=(x, y, x, y + PALM))) == []
    assert said(alphabet, with_others(fist, face=(x, y, x, y + PALM / 3))) == ["S"]  # well in front of it
    assert said(alphabet, with_others(fist, face=(x + 0.5, y, x + 0.5, y + PALM))) == ["S"]


def test_batching_dropouts_and_gaps(alphabet):
    frames = Performance().spell("HELLO").lower().spell("JO").frames()
    frames.values[40:43] = np.nan
    stream, guesses, spotted = alphabet.stream(), [""], []
    for number in range(len(frames)):
        spotted += stream.push(frames[number : number + 1])
        guesses.append(stream.guess)
    whole = alphabet.stream()
    assert spotted + stream.flush() == whole.push(frames) + whole.flush()
    assert said(alphabet, frames) == ["HELLO", "JO"]
    assert [b for a, b in pairwise(guesses) if a != b][:6] == ["H", "HE", "HEL", "HELL", "HELLO", ""]
    broken = Frames(frames.times + 5 * (frames.times > 3.8), frames.values, frames.channels)
    assert said(alphabet, broken) == ["JO"]


def test_endless_spelling_is_cut_into_words(alphabet):
    words = said(alphabet, Performance(hold_s=0.3).spell("BAY" * 40).frames(15))
    assert max(map(len, words)) < 45
    assert len("".join(words)) >= 118


def test_a_gloves_frames_are_refused(alphabet):
    with pytest.raises(ChannelError, match="needs a camera"):
        alphabet.stream().push(Frames.at_rate(np.zeros((3, 2)), 50, ["flex1", "flex2"]))


def test_a_word_list_settles_close_calls_only():
    labels, words = ["A", "M", "N", "ZH"], WordList(["Man", "zhàn"])
    sure, close = np.eye(4) * 0.9 + 0.02, np.array([0, 0.5, 0.3, 0])
    assert words.read([sure[1], sure[0], close], labels) == "MAN"
    assert words.read([sure[3], sure[0], close], labels) == "ZHAN"
    assert words.read([sure[1], sure[0], sure[1]], labels) == "MAM"
    assert words.read([sure[0], close], labels) == WordList().read([sure[0], close], labels) == "AM"


def test_a_word_list_reaches_the_speller(alphabet):
    performance = Performance()
    u, v = (performance.form(name, (0, 10, 0)) for name in "UV")
    readings = set()
    for share in np.linspace(0, 1, 21):
        frames = Performance().spell("B").to(u + share * (v - u), 0.2).wait(0.5).spell("Y").frames(jitter=0)
        readings.add(tuple(said(alphabet.with_words([word]), frames)[0] for word in ("buy", "bvy")))
    assert readings == {("BUY", "BUY"), ("BUY", "BVY"), ("BVY", "BVY")}


def test_word_lists_as_people_save_them(tmp_path):
    path = tmp_path / "words.txt"
    path.write_bytes("\ufeffAnna\r\n\r\nJosé, Zoë;Bo\t\n".encode())
    assert read_words(path) == ["Anna", "José", "Zoë", "Bo"]
    for contents, cause in (
        ("Zoë".encode("cp1252"), "UTF-8"),
        ("Bo".encode("utf-16-le"), "UTF-8"),
        (b"\n", "no words"),
    ):
        path.write_bytes(contents)
        with pytest.raises(InputError, match=cause):
            read_words(path)
