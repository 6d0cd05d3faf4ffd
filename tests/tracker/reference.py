# SPDX-License-Identifier: LGPL-2.1-or-later
"""The sparse motion search, in integers. Fields are rows by columns of (u, v), in 256ths."""

from itertools import product

import numpy as np

MARGIN = 32


def shrunk(values, side):
    """The sums over squares."""
    height, width = (length // side for length in values.shape)
    return values[: height * side, : width * side].reshape(height, side, width, side).sum((1, 3))


def pyramid(finest):
    levels = [finest.astype(np.int64)]
    while min(levels[-1].shape) >= 64:
        levels.append((shrunk(levels[-1], 2) + 2) // 4)
    return levels


def detail(level):
    height, width = level.shape
    padded = np.pad(level, 3, "edge")
    nine = sum(padded[y : y + height, x : x + width] for y, x in product((0, 3, 6), repeat=2))
    return np.clip(128 + (2 * (9 * level - nine) + 4) // 8, 0, 255)


def neighbours(field, rows, columns):
    return field[rows.clip(0, len(field) - 1), columns.clip(0, field.shape[1] - 1)]


def search(own, other, parents, pull):
    """The field, and each cell's difference and texture."""
    rows, columns = np.indices([-(-length // 8) for length in own.shape])
    start = np.dstack([columns, rows]) * 8 - 4

    def all_windows(level, rim=0):
        padded = np.pad(level, MARGIN, "edge")
        return np.lib.stride_tricks.sliding_window_view(padded, (16 + 2 * rim,) * 2)

    def windows(among, offset, rim=0):
        corner = start + offset + MARGIN - rim
        return among[corner[..., 1], corner[..., 0]]

    # The samples are bytes, and narrow differences are quicker.
    target = windows(all_windows(own.astype(np.int16)), 0)
    tried = all_windows(other.astype(np.int16))
    expected = zero = np.zeros_like(start)

    def best_of(offsets):
        differences = np.array([abs(target - windows(tried, o)).sum((2, 3)) for o in offsets])
        stray = np.minimum(abs(256 * np.array(offsets) - expected).sum(3), 1024) // 16
        first = np.argmin(450 * differences + (differences + 72) * stray, 0)
        return np.array(offsets)[first, rows, columns], differences[first, rows, columns]

    steps = [(u, v) for v, u in product((-1, 0, 1), repeat=2)]
    if parents is None:
        centres = [(u, v) for v, u in product(range(-6, 7, 3), repeat=2)]
        whole, difference = best_of([zero + centre + step for centre in centres for step in steps])
    else:
        row = np.minimum(rows // 2, len(parents) - 1)
        column = np.minimum(columns // 2, parents.shape[1] - 1)
        around = ((0, 0), (-1, 0), (1, 0), (0, -1), (0, 1))
        fine = [2 * neighbours(parents, row + down, column + across) for down, across in around]
        expected = fine[0]
        limits = -24 - start, np.array(own.shape[::-1]) + 8 - start
        centre, _ = best_of([np.clip((each + 128) // 256, *limits) for each in (*fine, zero)])
        whole, difference = best_of([centre, *(centre + step for step in steps)])

    first, second = windows(all_windows(own, 1), 0, 1), windows(all_windows(other, 1), whole, 1)
    both, change = first + second, (first - second)[..., 1:-1, 1:-1]
    across = both[..., 1:-1, 2:] - both[..., 1:-1, :-2]
    down = both[..., 2:, 1:-1] - both[..., :-2, 1:-1]
    pairs = (across, across), (across, down), (down, down), (across, change), (down, change)
    xx, xy, yy, xt, yt = ((a * b).sum((2, 3)) for a, b in pairs)
    prior = pull * (difference**2 // 5220) + 256
    drawn = prior[..., None] * np.clip(expected - 256 * whole, -256, 256)
    x, y = 1024 * xt + drawn[..., 0], 1024 * yt + drawn[..., 1]
    scaled = np.dstack([(yy + prior) * x - xy * y, (xx + prior) * y - xy * x])
    determinant = (xx + prior) * (yy + prior) - xy * xy
    # The one division is defined in single precision.
    fraction = scaled.astype(np.float32) / determinant.astype(np.float32)[..., None]
    field = 256 * whole + np.rint(fraction.clip(-256, 256)).astype(int)
    return field, difference, (xx * yy - xy * xy) // (xx + yy + 1)


def median(field):
    rows, columns = np.indices(field.shape[:2])
    nine = [neighbours(field, rows + y, columns + x) for y, x in product((-1, 0, 1), repeat=2)]
    return np.sort(nine, 0)[4]


def track(own, other, pull, takes_median=False):
    field = None
    for pair in zip(own[::-1], other[::-1], strict=True):
        field, difference, texture = search(*pair, field, pull)
        field = median(field) if takes_median else field
    return field, difference, texture
