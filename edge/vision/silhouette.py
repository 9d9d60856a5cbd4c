"""Cutting a hand out of a picture by colour alone, and measuring its moments."""

from collections.abc import Callable
from functools import partial

import cv2
import numpy as np
from PIL import ImageColor

from edge.kernels.moments import grey_hu, silhouette_hu
from firmware_bridge.arrays import Doubles, Flags, Pixels
from firmware_bridge.errors import InputError

SIDE = 256
"""The paper's size. A picture's longer side is scaled to it."""
HAND_SHARE = (0.004, 0.85)
"""A region smaller or larger than this share of the picture is no hand."""
LEAST_CONTRAST = 7.0
HUE_WIDTH, LEAST_SATURATION, LEAST_VALUE = 12, 80, 35
SKIN_RED, SKIN_BLUE = (135, 180), (77, 130)
"""Skin of any shade has about these Cr and Cb under white light. Mostly its brightness differs."""

Segmenter = Callable[[Pixels], Flags]


def segmenter(name: str) -> Segmenter:
    """`plain`, `skin`, or a glove's colour as a name or #RRGGBB."""
    if named := {"plain": _unlike_the_border, "skin": _skin}.get(name.strip().lower()):
        return named
    try:
        colour = np.array([[ImageColor.getrgb(name.strip())[:3]]], np.uint8)
    except ValueError:
        raise InputError(f"can't segment by {name!r}; use plain, skin, or a glove's colour such as #e0207a") from None
    hue, saturation, _ = cv2.cvtColor(colour, cv2.COLOR_RGB2HSV)[0, 0].tolist()
    if saturation < LEAST_SATURATION:
        raise InputError(f"{name} is too pale or grey to find a glove by; give a stronger shade as #RRGGBB")
    return partial(_of_hue, hue)


def cut_out(picture: Pixels, segment: Segmenter) -> tuple[Pixels, Pixels]:
    """The picture at the paper's size, and a mask of its largest region, which is empty if that can't be a hand."""
    scale = SIDE / max(picture.shape[:2])
    size = [max(round(side * scale), 1) for side in picture.shape[1::-1]]
    method = cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR
    scaled = np.asarray(cv2.resize(picture, size, interpolation=method), np.uint8)
    found = cv2.medianBlur(segment(scaled).view(np.uint8), 3)
    count, regions, statistics, _ = cv2.connectedComponentsWithStats(found)
    areas = statistics[1:, cv2.CC_STAT_AREA]
    if count == 1 or not HAND_SHARE[0] < areas.max() / found.size < HAND_SHARE[1]:
        return scaled, np.zeros(found.shape, np.uint8)
    return scaled, (regions == 1 + areas.argmax()).view(np.uint8)


def measure_outline(picture: Pixels, segment: Segmenter) -> Doubles:
    """The hand's centre and size, its silhouette's invariants and its grey levels'. All are NaN if there is none."""
    scaled, mask = cut_out(picture, segment)
    rows, columns = np.nonzero(mask)
    if len(rows) == 0:
        return np.full(17, np.nan)
    grey = np.asarray(cv2.cvtColor(scaled, cv2.COLOR_RGB2GRAY) * mask, np.uint8)
    # Each invariant goes with a power of the brightness. Taking that out leaves the pattern of light and shade.
    brightness = (grey.sum() / len(rows)) ** np.array([1, 2, 3, 3, 6, 4, 6])
    outline = np.array([columns.mean(), rows.mean(), np.sqrt(len(rows))]) / len(mask)
    return np.concatenate([outline, silhouette_hu(mask), brightness * grey_hu(grey)])


def _unlike_the_border(picture: Pixels) -> Flags:
    """Shadows and uneven light change a background's brightness, in proportion to it, but hardly its tint."""
    colours = cv2.cvtColor(picture, cv2.COLOR_RGB2YCrCb).astype(np.float32)
    border = np.concatenate([colours[0], colours[-1], colours[:, 0], colours[:, -1]])
    dim, bright = np.percentile(border[:, 0], [25, 90])
    background = np.median(border, axis=0)
    brightness, red, blue = cv2.split(colours - background)
    lighting = 4 * (bright - dim)  # how unevenly it is lit
    contrast = np.sqrt(((abs(brightness) - lighting).clip(0) / (1 + background[0] / 35)) ** 2 + red**2 + blue**2)
    noise = np.median(np.linalg.norm(border[:, 1:] - background[1:], axis=1))
    strong = contrast[contrast > LEAST_CONTRAST + 2 * noise][::7]
    halfway = np.median(strong) / 2 if len(strong) else 0
    return np.asarray(contrast > np.clip(halfway, LEAST_CONTRAST + noise, 1.5 * LEAST_CONTRAST + 3 * noise))


def _skin(picture: Pixels) -> Flags:
    lowest, highest = np.array([(LEAST_VALUE, 255), SKIN_RED, SKIN_BLUE], np.uint8).T.copy()
    return np.asarray(cv2.inRange(cv2.cvtColor(picture, cv2.COLOR_RGB2YCrCb), lowest, highest) > 0)


def _of_hue(wanted: int, picture: Pixels) -> Flags:
    hue, saturation, value = cv2.split(cv2.cvtColor(picture, cv2.COLOR_RGB2HSV))
    near = abs((hue.astype(int) - wanted + 90) % 180 - 90) <= HUE_WIDTH  # OpenCV's hues go round at 180
    return np.asarray(near & (saturation >= LEAST_SATURATION) & (value >= LEAST_VALUE))
