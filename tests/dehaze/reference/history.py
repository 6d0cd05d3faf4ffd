# SPDX-License-Identifier: LGPL-2.1-or-later
"""Which earlier frames steady a frame's measures."""

import numpy as np

from .shapes import lattice, lerp

TILES = 8


def thumbnail(picture, samples):
    """Each tile is the mean of `samples` by `samples` evenly spread points."""
    points = lattice(picture, TILES * samples, TILES * samples)
    return points.reshape(TILES, samples, TILES, samples, 3).mean((1, 3))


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


def exposure_step(before, after, white):
    """From the tiles' lumas: the gain, the weight that earlier frames keep, and their gates'."""
    ratios = (after + 1e-4) / (before + 1e-4)
    order = ratios.argsort()
    ranks = np.cumsum([0, *(before + after + 1e-4)[order]])
    gain = np.average(ratios[order], weights=np.diff((ranks / ranks[-1]).clip(0.35, 0.65)))

    x, change, noise = before - before.mean(), after - before, 1e-5 * white**2
    change, spread = change - change.mean(), x @ x + noise
    contrast = x @ change / spread
    slope = contrast - (gain - 1)
    scatter = max(change @ change - (x @ change) ** 2 / spread, 0)
    fit = slope**2 * spread / (slope**2 * spread + scatter + noise)
    exposure = 15 * abs(gain - 1)
    gate_pace = lerp(exposure, max(-3 * contrast, 6 * contrast), fit**2)
    return gain, 1 / (1 + exposure + 100 * abs(slope) * fit**2), 1 / (1 + gate_pace)
