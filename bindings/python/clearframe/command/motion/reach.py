# SPDX-License-Identifier: LGPL-2.1-or-later
"""Finds how far the search must reach, from a coarse pass over the whole pair."""

import math

import numpy as np

from .pair import DEFAULTS, Pair, Piece

COARSE_RADIUS = 12
# Its top level reaches 96 pixels; where that finds little, 384.
COARSE_LEVELS = (4, 6)
LEAST_TOP_SIDE = 32
MOST_RADIUS = 24  # beyond which a pyramid is much quicker
SPARE = 3  # pixels, for the fastest spot between the samples and for the fit


def _lengths(piece: Piece) -> np.ndarray:
    """The longer component of each vector. One that has few neighbours may be chance."""
    has_vector = np.pad(np.isfinite(piece.field[0]), 1).astype(np.uint8)
    around = np.lib.stride_tricks.sliding_window_view(has_vector, (3, 3)).sum((2, 3))
    lengths = np.abs(piece.field[:2]).max(0)
    return np.asarray(lengths[np.isfinite(lengths) & (around >= 5)])


def _longest_motion(pair: Pair, block: str) -> float:
    side = min(pair.overlap.width, pair.overlap.height)
    most_levels = max((side // LEAST_TOP_SIDE).bit_length(), 1)
    step = min(max(side // 32, 4), 32)
    options = DEFAULTS | {"block": block, "step": str(step), "passes": "0"}
    longest = 0.0
    for levels in sorted({min(levels, most_levels) for levels in COARSE_LEVELS}):
        # A small image has few levels, but a wide search costs it little.
        radius = COARSE_RADIUS if side > 512 else MOST_RADIUS
        coarse = options | {"levels": str(levels), "radius": str(radius)}
        pieces = list(pair.pieces(coarse, "Finding the reach"))
        lengths = np.sort(np.concatenate([[], *map(_lengths, pieces)]))
        if len(lengths) > 2:
            longest = max(longest, lengths[-3 - len(lengths) // 5000])
        if 4 * len(lengths) >= 3 * sum(piece.is_wanted.sum() for piece in pieces):
            break
    return longest


def find_reach(pair: Pair, block: str) -> dict[str, str]:
    """The options that reach all the motion."""
    needed = max(1.1 * _longest_motion(pair, block) + SPARE, int(DEFAULTS["radius"]))
    halvings = max(math.ceil(math.log2(needed / MOST_RADIUS)), 0)
    return {"radius": str(math.ceil(needed / 2**halvings)), "levels": str(halvings + 1)}
