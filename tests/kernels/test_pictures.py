from itertools import product

import cv2
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import edge
from edge.kernels.change import cell_means, changed_cells
from edge.kernels.gradients import oriented_gradients


def blob(height, width, seed=0):
    random = np.random.default_rng(seed)
    smooth = cv2.resize(random.random((4, 4)), (width, height), interpolation=cv2.INTER_CUBIC)
    return (random.integers(1, 256, (height, width)) * (smooth >= np.median(smooth))).astype(np.uint8)


def naive_hu(picture):
    """By complex moments, which share no algebra with the kernel."""
    y, x = np.indices(picture.shape)
    mass = picture.sum(dtype=float)
    z = x + 1j * y - ((x + 1j * y) * picture).sum() / mass
    c11, c20, c30, c21 = (
        (z**p * z.conj() ** q * picture).sum() / mass ** (1 + (p + q) / 2) for p, q in ((1, 1), (2, 0), (3, 0), (2, 1))
    )
    skew = c30 * c21.conj() ** 3
    return [c11.real, abs(c20) ** 2, abs(c30) ** 2, abs(c21) ** 2, skew.real, (c20 * c21.conj() ** 2).real, skew.imag]


@pytest.mark.parametrize("grey", [False, True])
@pytest.mark.parametrize("shape", [(5, 7), (33, 64), (256, 256), (513, 131), (1100, 90)])
def test_hu_moments_agree_with_opencv_and_the_definition(shape, grey):
    picture = blob(*shape)
    ours = edge.hu_moments(picture, grey)
    assert_allclose(ours, cv2.HuMoments(cv2.moments(picture, not grey)).ravel(), rtol=1e-6)
    assert_allclose(ours, naive_hu(picture if grey else picture > 0), rtol=1e-6)


@pytest.mark.parametrize("grey", [False, True])
def test_the_brightest_picture_overflows_nothing(grey):
    picture = np.full((1536, 40), 255, np.uint8)
    picture[:300, :9] = 0
    assert_allclose(edge.hu_moments(picture, grey), naive_hu(picture if grey else picture > 0), rtol=1e-6)


def test_hu_moments_ignore_place_turn_and_size_and_tell_a_mirror_image():
    mask = blob(60, 80) > 0
    hu = np.array(edge.hu_moments(mask))
    assert_allclose(edge.hu_moments(np.pad(np.rot90(mask), [(50, 3), (0, 9)])), hu, rtol=1e-7)
    assert_allclose(edge.hu_moments(mask.repeat(3, 0).repeat(3, 1)), hu, rtol=1e-3)
    assert_allclose(edge.hu_moments(mask[:, ::-1]), hu * [1, 1, 1, 1, 1, 1, -1], rtol=1e-7)


def test_hu_moments_of_nothing_and_of_the_wrong_thing():
    assert edge.hu_moments(np.zeros((9, 9), bool)) == edge.hu_moments(np.zeros((0, 0), bool)) == (0,) * 7
    for wrong in (np.zeros((4, 4)), np.zeros((4, 4, 3), np.uint8)):
        with pytest.raises(ValueError, match="rows of uint8"):
            edge.hu_moments(wrong)


def test_hog_agrees_with_the_definition():
    picture = blob(32, 32)
    down, right = (np.pad(2 * each[1:-1, 1:-1], 1) for each in np.gradient(picture.astype(float)))
    apart = (np.degrees(np.arctan2(down, right))[..., None] - np.arange(0, 180, 20) + 90) % 180 - 90
    votes = np.hypot(right, down)[..., None] * np.maximum(1 - abs(apart) / 20, 0)
    cells, blocks = votes.reshape(4, 8, 4, 8, 9).sum(axis=(1, 3)), []
    for y, x in product(range(3), repeat=2):
        block = cells[y : y + 2, x : x + 2].ravel()
        block = np.minimum(block / (np.linalg.norm(block) + 1e-3), 0.2)
        blocks.append(block / (np.linalg.norm(block) + 1e-3))
    assert_allclose(oriented_gradients(picture), np.concatenate(blocks), atol=1e-4)


@pytest.mark.parametrize("shape", [(48, 64), (7, 3), (1, 1)])
def test_cell_means_agree_with_plain_sampling(shape):
    picture = np.random.default_rng(0).integers(0, 256, (*shape, 3), np.uint8)
    rows, columns = (
        ((np.arange(4 * n) + 0.5) * side / (4 * n)).astype(int) for n, side in zip((3, 5), shape, strict=True)
    )
    assert_array_equal(cell_means(picture, 3, 5), picture[rows][:, columns].reshape(3, 4, 5, 4, 3).sum((1, 3)) // 16)


@pytest.mark.parametrize("noise", [0, 2, 30])
def test_changed_cells_agree_with_the_rule(noise):
    now, before = (100 + np.random.default_rng(0).integers(0, noise + 1, (2, 8, 12, 3))).astype(np.uint8)
    now[2, 3, 1] -= 60
    change = abs(now.astype(int) - before).max(axis=2)
    expected = change > 7 + min(3 * np.quantile(change, 0.25, method="inverted_cdf"), 12)
    assert_array_equal(changed_cells(now, before), expected)
    assert expected[2, 3]
