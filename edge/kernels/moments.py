"""Hu's seven moment invariants.

No pixel is multiplied. Each column keeps a running sum, the running sum of that, and two more such. Sum k then weighs
a pixel that has d rows after it by "d choose k", and the powers of y follow from those. Short runs of rows are summed
in 16 bits, where a processor adds the most at once, and longer ones in 32. Both are exact.
"""

import numpy as np
from numpy.typing import NDArray

from edge.kernels.jit import finite_kernel, inlined
from firmware_bridge.arrays import Doubles, Pixels

Invariants = tuple[float, float, float, float, float, float, float]
GROUP = 8
"""Rows that are added in one pass over the sums."""
LANES = 32


@inlined
def _add_group(pixels: Pixels, width: int, top: int, brightest: int, short: NDArray[np.uint16]) -> None:
    """`short` is wider than a row, so that no loop ends in single steps. What falls beyond the row is never read."""
    for x in range(short.shape[1]):
        a, b, c, d = short[0, x], short[1, x], short[2, x], short[3, x]
        for y in range(GROUP):
            pixel = min(pixels[np.uint64((top + y) * width + x)], np.uint8(brightest))
            a, b, c, d = np.uint16(a + pixel), np.uint16(b + a), np.uint16(c + b), np.uint16(d + c)
        short[0, x], short[1, x], short[2, x], short[3, x] = a, b, c, d


@inlined
def _append_run(short: NDArray[np.uint16], run: int, sums: NDArray[np.uint32]) -> None:
    pairs, triples = run * (run - 1) // 2, run * (run - 1) * (run - 2) // 6
    for x in range(sums.shape[1]):
        a, b, c = sums[0, x], sums[1, x], sums[2, x]
        sums[3, x] += short[3, x] + run * c + pairs * b + triples * a
        sums[2, x] += short[2, x] + run * b + pairs * a
        sums[1, x] += short[1, x] + run * a
        sums[0, x] += short[0, x]


@inlined
def _add_strip(sums: NDArray[np.uint32], y: float, moments: Doubles) -> None:
    """Add the moments of a strip whose last row is at `y`."""
    width = sums.shape[1]
    # (y - d) to the powers 0 to 3, as multiples of d choose 0 to 3.
    powers = (
        (1.0, 0.0, 0.0, 0.0),
        (y, -1.0, 0.0, 0.0),
        (y * y, 1 - 2 * y, 2.0, 0.0),
        (y * y * y, 3 * y * (1 - y) - 1, 6 * y - 6, -6.0),
    )
    for k in range(4):
        m0 = m1 = m2 = m3 = 0.0
        for n in range(width):
            x, value = n - (width - 1) / 2, float(sums[k, n])
            m0, m1, m2, m3 = m0 + value, m1 + value * x, m2 + value * (x * x), m3 + value * x * (x * x)
        for q in range(k, 4):
            for p, moment in enumerate((m0, m1, m2, m3)):
                moments[p, q] += powers[q][k] * moment


@inlined
def _raw_moments(picture: Pixels, brightest: int, run: int, strip: int) -> Doubles:
    """[p, q] is the sum of pixel · x^p · y^q, from the picture's middle. `run` and `strip` rows fit 16 and 32 bits."""
    height, width = picture.shape
    flat, spare = picture.ravel(), -width % LANES
    moments, short, sums = np.zeros((4, 4)), np.empty((4, width + spare), np.uint16), np.zeros((4, width), np.uint32)
    for stop in range(run, height + run, run):
        pixels = flat[(stop - run) * width :]
        lacking = run * width + spare - len(pixels)
        if lacking > 0:
            pixels = np.concatenate((pixels, np.zeros(lacking, np.uint8)))
        short.fill(0)
        for top in range(0, run, GROUP):
            _add_group(pixels, width, top, brightest, short)
        _append_run(short, run, sums)
        if stop % strip == 0 or stop >= height:
            _add_strip(sums, stop - 1 - (height - 1) / 2, moments)
            sums.fill(0)
    return moments


@finite_kernel
def _invariants(m: Doubles) -> Invariants:
    if m[0, 0] == 0:
        return 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0
    x, y = m[1, 0] / m[0, 0], m[0, 1] / m[0, 0]
    second = 1 / m[0, 0] ** 2
    third = second / np.sqrt(m[0, 0])
    c20, c11, c02 = m[2, 0] - x * m[1, 0], m[1, 1] - x * m[0, 1], m[0, 2] - y * m[0, 1]
    n20, n11, n02 = c20 * second, c11 * second, c02 * second
    n30 = (m[3, 0] - x * (3 * c20 + x * m[1, 0])) * third
    n21 = (m[2, 1] - x * (2 * c11 + x * m[0, 1]) - y * c20) * third
    n12 = (m[1, 2] - y * (2 * c11 + y * m[1, 0]) - x * c02) * third
    n03 = (m[0, 3] - y * (3 * c02 + y * m[0, 1])) * third
    a, b, c, d = n30 + n12, n21 + n03, n30 - 3 * n12, 3 * n21 - n03
    return (
        n20 + n02,
        (n20 - n02) ** 2 + 4 * n11**2,
        c * c + d * d,
        a * a + b * b,
        c * a * (a * a - 3 * b * b) + d * b * (3 * a * a - b * b),
        (n20 - n02) * (a * a - b * b) + 4 * n11 * a * b,
        d * a * (a * a - 3 * b * b) - c * b * (3 * a * a - b * b),
    )


@finite_kernel
def silhouette_hu(picture: Pixels) -> Invariants:
    """Every pixel above zero counts as 1. A black picture gives zeros."""
    return _invariants(_raw_moments(picture, 1, 32, 512))


@finite_kernel
def grey_hu(picture: Pixels) -> Invariants:
    return _invariants(_raw_moments(picture, 255, 8, 128))
