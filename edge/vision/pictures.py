"""Pictures, and the photo and video files that hold them."""

import math
import os
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageOps

from edge.recordings.takes import Note, warn
from firmware_bridge.arrays import Pixels
from firmware_bridge.errors import InputError

MAX_PIXELS = 120_000_000
MAX_VIDEO_S = 3600
LONGEST_SIDE = 1280
"""Anything larger is shrunk to this. The networks look at 224 pixels, and skipping over many more would alias."""
USUAL_RATE_HZ = 30.0
SILENT = 0

os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")  # we say what is wrong with a file ourselves
getattr(cv2.utils, "logging", cv2).setLogLevel(SILENT)  # OpenCV 4.11, the last for NumPy 1, has it in cv2 itself
cv2.setNumThreads(1)  # on pictures this small, waking other threads costs more than they save


@dataclass(frozen=True)
class Picture:
    """`pixels` is [row, column, RGB], taken at `time` seconds by the camera's or the file's own clock."""

    time: float
    pixels: Pixels


def from_bgr(bgr: cv2.typing.MatLike) -> Pixels:
    """What OpenCV gives, as ours."""
    if (shrink := LONGEST_SIDE / max(bgr.shape[:2])) < 1:
        size = [max(round(side * shrink), 1) for side in bgr.shape[1::-1]]
        bgr = cv2.resize(bgr, size, interpolation=cv2.INTER_AREA)
    return np.asarray(cv2.cvtColor(bgr, cv2.COLOR_BGR2RGB), np.uint8)


def read_photo(path: Path) -> Pixels:
    """Upright as its EXIF tag says, in colour, and over black where it is transparent."""
    too_large = InputError(f"it has over {MAX_PIXELS // 10**6} million pixels; shrink it")
    with path.open("rb") as file, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of large pictures and odd tags
        try:
            image: Image.Image = Image.open(file)
            if image.width * image.height <= MAX_PIXELS:
                return _decode(image)
        except Image.DecompressionBombError:
            pass
        except (OSError, ValueError, SyntaxError):
            raise InputError("it is damaged, or not a JPEG, PNG, WebP, BMP or TIFF photo; save it as one") from None
    raise too_large


def _decode(image: Image.Image) -> Pixels:
    image.draft(None, (LONGEST_SIDE, LONGEST_SIDE))
    image = ImageOps.exif_transpose(image)
    if image.mode[0] in "IF":  # grey of more than 8 bits, which Pillow would clip, and whose white is unstated
        image = Image.fromarray(
            cv2.normalize(np.asarray(image, np.float32), np.empty(0), 255, 0, cv2.NORM_INF, cv2.CV_8U)
        )
    image = image.convert("RGBA").convert("RGBa") if image.has_transparency_data else image.convert("RGB")
    image.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    return np.ascontiguousarray(np.asarray(image)[:, :, :3])


def read_video(path: Path, note: Note = warn) -> Iterator[Picture]:
    """Every picture, upright as the file says and at its own time."""
    path.open("rb").close()  # names a missing permission, which OpenCV would not
    video = cv2.VideoCapture(str(path.absolute()), cv2.CAP_FFMPEG)
    try:
        video.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)
        rate_hz = video.get(cv2.CAP_PROP_FPS)
        step, time = 1 / (rate_hz if 0 < rate_hz < 1000 else USUAL_RATE_HZ), -math.inf
        stated_s = video.get(cv2.CAP_PROP_FRAME_COUNT) / rate_hz if rate_hz > 0 else 0
        if stated_s > MAX_VIDEO_S:
            raise InputError(f"it lasts over {MAX_VIDEO_S // 60} minutes; split it")
        while (bgr := video.read()[1]) is not None:
            stamp = video.get(cv2.CAP_PROP_POS_MSEC) / 1000
            time = stamp if stamp > time else time + step
            yield Picture(time, from_bgr(bgr))
        if time == -math.inf:
            raise InputError("it is damaged, or not a video that OpenCV reads; save it as H.264 in an .mp4")
        if time + step < 0.9 * stated_s - 0.2:  # a file trimmed without re-encoding looks the same, so it is no error
            note(f"{path} may be cut short: only {time + step:.1f} of its {stated_s:.1f} seconds could be read")
    finally:
        video.release()
