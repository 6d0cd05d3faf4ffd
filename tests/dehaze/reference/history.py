# SPDX-License-Identifier: LGPL-2.1-or-later
"""Which earlier frames steady a frame's measures."""

import numpy as np

TILES = 8


def thumbnail(picture, samples):
    """Each tile is the mean of `samples` by `samples` evenly spread points."""
    points = 2 * np.arange(TILES * samples) + 1
    rows, columns = (points * size // (2 * TILES * samples) for size in picture.shape[:2])
    return picture[np.ix_(rows, columns)].reshape(TILES, samples, TILES, samples, 3).mean((1, 3))


def _alike(first, second):
    level = np.maximum(first, second)
    return np.minimum(np.abs(first - second), 0.2 * level).sum() <= 0.05 * level.sum()


def same_scene(thumbnails):
    """The indices of the last frame and of those that lead up to it. One odd frame is skipped."""
    chain = [len(thumbnails) - 1]
    while True:
        last = chain[-1]
        before = [i for i in (last - 1, last - 2) if i >= 0]
        alike = [i for i in before if _alike(thumbnails[last], thumbnails[i])]
        if not alike:
            return chain
        chain.append(alike[0])
