# SPDX-License-Identifier: LGPL-2.1-or-later
"""Block matching by its definition: every block, at every offset, correlated in float64.

An image is an array of height by width, with NaN where it has no data.
"""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

Array = NDArray[np.float64]


def blocks(image: Array, side: int, step: int, u: int = 0, v: int = 0) -> Array:
    """The pixels of the block at (x + u, y + v) for every step-th (x, y); NaN outside the frame."""
    margin = max(abs(u), abs(v))
    padded = np.pad(image.astype(np.float64), side // 2 + margin, constant_values=np.nan)
    moved = sliding_window_view(padded, (side, side))[margin + v :, margin + u :]
    chosen = moved[: image.shape[0] : step, : image.shape[1] : step]
    return chosen.reshape(*chosen.shape[:2], -1)


def pearson(first: Array, second: Array) -> Array:
    """Along the last axis, over what both have. NaN if that is under a quarter, or is flat."""
    both = ~np.isnan(first + second)
    count = both.sum(-1, keepdims=True)

    def centred(values: Array) -> Array:
        # From the least, so that a flat block is exactly zero.
        values = values - values.min(-1, where=both, initial=np.inf, keepdims=True)
        return np.where(both, values - values.sum(-1, where=both, keepdims=True) / count, 0)

    with np.errstate(invalid="ignore", divide="ignore"):
        p, q = centred(first), centred(second)
        score = (p * q).sum(-1) / np.sqrt((p * p).sum(-1) * (q * q).sum(-1))
    return np.where(4 * count[..., 0] >= max(first.shape[-1], 20), score, np.nan)


@dataclass(frozen=True)
class Search:
    scores: dict[tuple[int, int, int], Array]  # by (block, u, v), in the order that wins ties

    def field(self) -> Array:
        """u, v, score and block, for whole pixels."""
        stack = np.nan_to_num(np.array(list(self.scores.values())), nan=-2)
        top = stack.max(0)
        block, u, v = np.moveaxis(
            np.array(list(self.scores))[(stack > top - 1e-12).argmax(0)], 2, 0
        )
        return np.where(top > -2, np.array([u, v, top, block]), np.nan)

    def patch(self, x: int, y: int, block: int, u: int, v: int) -> Array:
        around = (-1, 0, 1)
        return np.array([[self.scores[block, u + i, v + j][y, x] for i in around] for j in around])


def search(
    first: Array, second: Array, block: int, radius: int, min_block: int = 0, step: int = 1
) -> Search:
    reach = range(-radius, radius + 1)
    offsets = sorted(((u, v) for v in reach for u in reach), key=lambda o: o[0] ** 2 + o[1] ** 2)
    scores = {}
    for side in range(block, (min_block or block) - 1, -2):
        own = blocks(first, side, step)
        for u, v in offsets:
            score = pearson(own, blocks(second, side, step, u, v))
            scores[side, u, v] = np.where(np.isnan(first[::step, ::step]), np.nan, score)
    return Search(scores)


def summit(patch: Array) -> Array:
    """Where the quadratic with a 3x3 patch's central differences is level, as (x, y)."""
    slope = np.array([patch[1, 2] - patch[1, 0], patch[2, 1] - patch[0, 1]]) / 2
    twist = (patch[0, 0] + patch[2, 2] - patch[0, 2] - patch[2, 0]) / 4
    curvature = [[patch[1] @ [1, -2, 1], twist], [twist, patch[:, 1] @ [1, -2, 1]]]
    return np.asarray(np.linalg.solve(curvature, -slope))


def median_residuals(vectors: Array, distance: int) -> Array:
    """Of the normalised median test, among the eight neighbours. 0 with under three of them."""
    side = 2 * distance + 1
    padded = np.pad(vectors, [(0, 0), *[(distance, distance)] * 2], constant_values=np.nan)
    nine = sliding_window_view(padded, (side, side), (1, 2))[..., ::distance, ::distance]
    around = np.ma.masked_invalid(np.delete(nine.reshape(*vectors.shape, 9), 4, -1))
    median = np.ma.median(around, -1)
    spread = np.ma.median(abs(around - median[..., None]), -1)
    residuals = np.hypot(*((vectors - median) / (spread + 0.1)).filled(0))
    return np.where(around[0].count(-1) >= 3, residuals, 0)


def round_trip_misses(forward: Array, backward: Array, step: int) -> Array:
    """How far from its start the backward vector nearest to its end brings each vector."""
    last = np.array(forward.shape[1:])[:, None, None] - 1
    ends = np.indices(forward.shape[1:]) + np.rint(np.nan_to_num(forward[::-1]) / step)
    y, x = ends.clip(0, last).astype(int)
    return np.asarray(np.hypot(*(forward + backward[:, y, x])))


def likeness_median(values: Array, luma: Array) -> Array:
    """Over 5x5 entries, each weighted by how near its luma is to the middle one's."""
    around, lumas = (
        sliding_window_view(np.pad(plane, 2, "edge"), (5, 5)).reshape(*plane.shape, 25)
        for plane in (values, luma.astype(np.float64))
    )
    differences = abs(lumas - luma[..., None])
    weights = 1 / (1 + (differences / (0.8 * differences.mean(-1, keepdims=True))) ** 2)
    order = around.argsort(-1)
    below = np.take_along_axis(weights, order, -1).cumsum(-1)
    middle = (2 * below >= below[..., -1:]).argmax(-1, keepdims=True)
    return np.asarray(np.take_along_axis(np.sort(around), middle, -1)[..., 0])
