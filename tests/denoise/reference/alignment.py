# SPDX-License-Identifier: LGPL-2.1-or-later
"""The earlier frames, moved on to this one. It is all in integers."""

from itertools import product

import numpy as np
from scipy.ndimage import map_coordinates
from tracker import reference as tracker


def keys_taps(fraction):
    """Keys' cubic with a = -0.75, in 128ths. The third takes up the others' rounding."""
    near, far = fraction, np.array([1 + fraction, 2 - fraction])
    first, last = np.floor(128 * -0.75 * (far**3 - 5 * far**2 + 8 * far - 4) + 0.5).astype(int)
    second = np.floor(128 * (1.25 * near**3 - 2.25 * near**2 + 1) + 0.5).astype(int)
    return first, second, 128 - first - second - last, last


def warped(plane, field, step):
    y, x = np.indices(plane.shape)
    centres = [((y // 4 * 4 + 2) * step[1] - 4) / 8, ((x // 4 * 4 + 2) * step[0] - 4) / 8]

    def shift(axis):
        between = map_coordinates(field[..., axis] * 1.0, centres, order=1, mode="nearest")
        return np.divmod(np.floor(between / step[axis] + 0.5).astype(int), 256)

    (left, across), (top, down) = shift(0), shift(1)
    across, down = keys_taps(across / 256), keys_taps(down / 256)
    total = sum(
        across[i] * down[j] * tracker.neighbours(plane, y + top + j - 1, x + left + i - 1)
        for i, j in product(range(4), repeat=2)
    )
    return np.clip((total + 8192) // 16384, 0, 65535)


def aligned(frames, chroma_step):
    """For each plane, this frame's and then the earlier ones'."""
    own, *others = (tracker.pyramid(np.minimum((each[0] + 128) // 256, 255)) for each in frames)
    fields = [tracker.track(own, other, pull=30, takes_median=True)[0] for other in others]
    stacks = [[plane] for plane in frames[0]]
    for planes, field in zip(frames[1:], fields, strict=True):
        for index, plane in enumerate(planes):
            stacks[index].append(warped(plane, field, chroma_step if index else (1, 1)))
    return stacks
