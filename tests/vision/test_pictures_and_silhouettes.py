import cv2
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

from edge.vision.crops import Crop
from edge.vision.pictures import read_photo, read_video
from edge.vision.silhouette import cut_out, measure_outline, segmenter
from firmware_bridge.errors import InputError
from tests.hands import draw, still, write_video

HAND = draw(still("L"), background=(0, 0, 0))


def test_a_photo_is_upright_however_it_was_stored(tmp_path):
    stored = {3: Image.ROTATE_180, 6: Image.ROTATE_90, 8: Image.ROTATE_270, 2: Image.FLIP_LEFT_RIGHT}
    for orientation, turn in stored.items():
        tags = Image.Exif()
        tags[0x112] = orientation
        Image.fromarray(HAND).transpose(turn).save(tmp_path / "photo.jpg", exif=tags, quality=98)
        assert abs(read_photo(tmp_path / "photo.jpg") - HAND.astype(int)).mean() < 1


def test_grey_deep_palette_and_transparent_photos(tmp_path):
    def reread(image, name="photo.png"):
        image.save(tmp_path / name)
        return read_photo(tmp_path / name)

    grey = Image.fromarray(HAND).convert("L")
    assert_array_equal(reread(grey), np.dstack([grey] * 3))
    for white, kind in ((65535, np.uint16), (4095, np.uint16), (2**20, np.int32), (1, np.float32)):
        deep = Image.fromarray((np.asarray(grey) / 255 * white).astype(kind))
        assert_allclose(reread(deep, "deep.tif")[:, :, 1], np.asarray(grey) / np.max(grey) * 255, atol=1)
    assert abs(reread(Image.fromarray(HAND).quantize()) - HAND.astype(int)).mean() < 1
    assert abs(reread(Image.fromarray(HAND).convert("CMYK"), "photo.jpg") - HAND.astype(int)).mean() < 2
    seen = HAND.any(axis=2, keepdims=True)
    hidden_junk = np.dstack([np.where(seen, HAND, 200), 255 * seen]).astype(np.uint8)
    assert_array_equal(reread(Image.fromarray(hidden_junk)), HAND)


def test_a_huge_photo_is_shrunk_and_an_absurd_one_refused(tmp_path):
    Image.fromarray(HAND).resize((8000, 6000), Image.NEAREST).save(tmp_path / "huge.jpg")
    assert read_photo(tmp_path / "huge.jpg").shape == (960, 1280, 3)
    for side in (11_000, 20_000):
        Image.new("1", (side, side)).save(tmp_path / "absurd.png")
        with pytest.raises(InputError, match="120 million pixels"):
            read_photo(tmp_path / "absurd.png")


def test_damaged_files_are_named_as_such(tmp_path, capfd):
    Image.fromarray(HAND).save(whole := tmp_path / "whole.jpg")
    for contents in (b"", b"not a picture", whole.read_bytes()[:2000]):
        (tmp_path / "bad.jpg").write_bytes(contents)
        with pytest.raises(InputError, match="damaged"):
            read_photo(tmp_path / "bad.jpg")
    (tmp_path / "bad.mp4").write_bytes(b"not a video" * 100)
    with pytest.raises(InputError, match="damaged"):
        list(read_video(tmp_path / "bad.mp4"))
    assert capfd.readouterr().err == ""


def test_a_video_that_is_cut_short_is_named(tmp_path):
    path, notes = write_video(tmp_path / "clip.avi", [HAND] * 60), []
    assert (len(list(read_video(path, notes.append))), notes) == (60, [])
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    assert 20 < len(list(read_video(path, notes.append))) < 40
    assert "of its 4.0 seconds" in notes[0]


def test_a_video_keeps_its_colours_and_times(tmp_path):
    pictures = list(
        read_video(write_video(tmp_path / "red 100%d.avi", [np.full((48, 64, 3), (250, 90, 0), np.uint8)] * 5, 10))
    )
    assert_allclose([each.time for each in pictures], np.arange(5) / 10)
    assert_allclose(pictures[2].pixels[20, 20], (250, 90, 0), atol=8)


@pytest.mark.parametrize("mirrored", [False, True])
def test_a_crop_maps_back_to_where_it_was_cut(mirrored):
    picture = np.zeros((200, 300, 3), np.uint8)
    picture[80:86, 150:156] = 255
    crop = Crop(140, 100, 120, 0.7, mirrored)
    cut = crop.cut(picture, 224, cv2.BORDER_CONSTANT)[:, :, 0]
    centre = [np.average(axis + 0.5, weights=cut) for axis in np.indices(cut.shape)[::-1]]
    assert_allclose(crop.to_picture(np.array(centre), 224), (153, 83), atol=0.05)


def vignetted():
    radius = np.hypot(*(np.indices((360, 480)) - [[[180]], [[240]]])) / 300
    return np.dstack([245 - 140 * radius**2] * 3)


@pytest.mark.parametrize(
    ("method", "skin", "background"),
    [
        ("plain", (222, 168, 135), np.zeros(3)),
        ("plain", (222, 168, 135), vignetted()),
        ("plain", (95, 60, 42), np.full(3, 235)),
        ("plain", (110, 110, 110), np.full(3, 240)),
        ("skin", (222, 168, 135), np.indices((360, 480, 3))[1] % 40 * (1, 4, 6)),
        ("skin", (110, 70, 50), np.array([40, 120, 60])),
        ("DeepPink", (225, 30, 130), np.array([222, 168, 135])),
        ("#ff0000", (230, 20, 35), np.array([90, 90, 90])),
    ],
)
def test_the_hand_is_cut_out(method, skin, background):
    hand = draw(still("W"), skin=skin, background=(0, 0, 0))
    truth = draw(still("W"), skin=(250, 250, 250), background=(0, 0, 0))[:, :, 0] > 110
    noise = np.random.default_rng(0).normal(0, 2, hand.shape)
    picture = np.clip(np.where(truth[..., None], hand, background) + noise, 0, 255).astype(np.uint8)
    mask, truth = cut_out(picture, segmenter(method))[1] > 0, cv2.resize(truth * 1.0, (256, 192)) > 0.5
    assert (mask & truth).sum() / (mask | truth).sum() > 0.9


def test_an_empty_scene_has_no_outline_and_brightness_changes_no_invariant():
    noise = np.random.default_rng(0).normal(0, 4, (360, 480, 3))
    assert np.isnan(measure_outline(np.clip(vignetted() + noise, 0, 255).astype(np.uint8), segmenter("plain"))).all()
    bright, dim = (measure_outline(each, segmenter("plain")) for each in (HAND, (0.8 * HAND).astype(np.uint8)))
    assert_allclose(dim[10:13], bright[10:13], rtol=0.06)


@pytest.mark.parametrize("name", ["glove", "white"])
def test_a_colour_that_cannot_work_is_refused(name):
    with pytest.raises(InputError, match=name):
        segmenter(name)
