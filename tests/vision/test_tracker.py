from collections import Counter

import numpy as np
import pytest

from edge.vision.crops import Crop
from edge.vision.finders import read_hand
from edge.vision.networks import Session
from edge.vision.photo_hands import find_hands
from edge.vision.pictures import Picture, read_photo, read_video
from edge.vision.sight import Sight
from edge.vision.tracker import HandTracker
from edge.vision.view import View
from tests.hands import DISTINCT_WORD, draw, perform_distinct_word, still
from tests.support import said

EMPTY, PALMS, LANDMARKS = draw(None), 192, 224


@pytest.fixture
def runs(monkeypatch):
    """How often each network, known by its size, has run."""
    counts, run = Counter(), Session.__call__
    monkeypatch.setattr(Session, "__call__", lambda self, pixels: counts.update([self.size]) or run(self, pixels))
    return counts


def hand_at(x, name="open", left=False):
    points = still(name, turn=(0, 10, 0))
    return (points - (points[0, 0], 0, 0)) * (-1 if left else 1, 1, 1) + (x, 0, 0)


def scene(*hands):
    picture = EMPTY
    for drawn in map(draw, hands):
        picture = np.where((drawn != EMPTY).any(axis=2, keepdims=True), drawn, picture)
    return picture


def watch(networks, scenes, rate_hz=30, noise=0):
    tracker, random = HandTracker(networks), np.random.default_rng(0)
    grain = noise * random.standard_normal((7, *EMPTY.shape), np.float32)
    noisy = ((each + grain[n % 7]).clip(0, 255).astype(np.uint8) for n, each in enumerate(scenes))
    return [tracker.track(Picture(number / rate_hz, pixels)) for number, pixels in enumerate(noisy)]


def error(hand, points):
    """In pixels."""
    return np.linalg.norm(hand.points[:, :2] - len(EMPTY) * points[:, :2], axis=1).mean()


def test_two_hands_are_followed_and_keep_their_sides(networks):
    pairs = [(hand_at(0.25 + shift), hand_at(1.1 - shift, "L", left=True)) for shift in np.linspace(0, 0.2, 20)]
    for found, (right, left) in list(zip(watch(networks, [scene(*pair) for pair in pairs]), pairs, strict=True))[1:]:
        assert error(found["right"], right) < 9
        assert error(found["left"], left) < 9


@pytest.mark.parametrize("rate_hz", [15, 30])
@pytest.mark.parametrize("company", [False, True])
def test_a_hand_that_enters_is_found_within_200_ms(networks, company, rate_hz):
    for wait in range(6, 10):  # each moment of the detector's schedule
        waving = [[hand_at(0.3 + 0.03 * np.sin(n))] * company for n in range(wait + 8)]
        scenes = [scene(*hands, *[hand_at(1, left=True)] * (n >= wait)) for n, hands in enumerate(waving)]
        counts = [len(found) for found in watch(networks, scenes, rate_hz)]
        assert counts[wait - 1] == company
        assert counts[wait + int(0.15 * rate_hz)] == company + 1


@pytest.mark.parametrize("hands", [0, 1])
def test_a_still_scene_with_noise_is_skipped(networks, runs, hands):
    found = watch(networks, [scene(*[hand_at(0.6)] * hands)] * 150, noise=6)
    assert {len(each) for each in found} == {hands}
    assert runs[PALMS] <= 4
    assert runs[LANDMARKS] <= 10


def test_a_moving_finger_is_not_skipped_and_a_hand_that_leaves_is_dropped(networks):
    found = watch(networks, [scene(hand_at(0.6, "B"))] * 10 + [scene(hand_at(0.6, "flat")), EMPTY])
    thumbs = [each["right"].points[4, 0] for each in found[9:11]]
    assert thumbs[1] - thumbs[0] > 15
    assert found[11] == {}


def test_a_change_of_picture_size_starts_afresh(networks):
    tracker = HandTracker(networks)
    assert tracker.track(Picture(0, scene(hand_at(0.6))))
    assert not tracker.track(Picture(0.1, np.zeros((2, 900, 3), np.uint8)))


@pytest.mark.parametrize("lite", [False, True])
@pytest.mark.parametrize("bits", [7, 8])
def test_the_8_bit_networks_stay_near_the_exact_ones(networks, lite, bits):
    networks.weight_bits = min(bits, networks.weight_bits)
    points = hand_at(0.6)
    picture, crop = draw(points), Crop.around_hand(points * len(EMPTY))
    exact, rounded = (read_hand(networks.landmarks(lite, exact), picture, crop) for exact in (True, False))
    assert error(exact, points) < 9
    assert 0 < error(rounded, exact.points / len(EMPTY)) < 2.5


def test_a_photo_with_no_hand_has_none(networks):
    clutter = np.random.default_rng(0).integers(0, 256, (12, 16, 3), np.uint8).repeat(30, 0).repeat(30, 1)
    assert [find_hands(networks, each) for each in (EMPTY, clutter, EMPTY[:1, :1].copy())] == [[], [], []]


def test_real_hands_have_their_true_side_and_the_face_is_above_them(networks, data):
    photos = [read_photo(path) for path in sorted(data.glob("digits-ankara/5/*"))[:10]]  # right hands
    assert all(find_hands(networks, each)[0].rightness > 0.5 for each in photos)
    assert all(find_hands(networks, each[:, ::-1].copy())[0].rightness < 0.5 for each in photos)
    sight = Sight(View(), networks)
    values = np.concatenate([sight.frame(each).values for each in read_video(data / "clips-words/WALK/s011_1.mp4")])
    right_x, right_y, left_x, nose_x, nose_y, chin_y = np.nanmedian(values[:, [0, 1, 63, 126, 127, 129]], axis=0)
    assert right_x < nose_x < left_x
    assert nose_y < chin_y < right_y


def test_with_one_hand_allowed_the_detector_rests_while_it_is_followed(networks, runs):
    tracker = HandTracker(networks, most_hands=1)
    pairs = [(hand_at(0.25 + shift), hand_at(1.1 - shift, "L", left=True)) for shift in np.linspace(0, 0.2, 20)]
    found = [tracker.track(Picture(number / 30, scene(*pair))) for number, pair in enumerate(pairs)]
    assert ([len(hands) for hands in found], runs[PALMS]) == ([1] * 20, 1)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("drop_fraction", [0.2, 0.7])
def test_spelling_tolerates_dropped_frames(networks, alphabet, drop_fraction, seed):
    random, rate_hz = np.random.default_rng(seed), 30
    pictures = (
        Picture(index / rate_hz, draw(points))
        for index, points in enumerate(perform_distinct_word().landmarks(rate_hz, jitter=0))
        if random.random() >= drop_fraction
    )
    assert said(alphabet, Sight(alphabet.view, networks).video(pictures)) == [DISTINCT_WORD]
