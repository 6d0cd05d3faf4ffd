# SPDX-License-Identifier: LGPL-2.1-or-later
"""Bands of one colour across the view, which are no part of the scene."""

import numpy as np

from .shapes import middles

LINES = 40  # that are searched, from the top and from the foot


def _banner(samples, rows, inside):
    """Of these rows: the scene's on either side of it."""

    def is_edge(row, beyond):
        own, other = (np.abs(samples[y] - samples[row, 4]).max(axis=1) for y in (row, beyond))
        return beyond in inside and (own <= 0.0085).all() and (other > 0.025).sum() >= 6

    tops = [y for y in rows[2:] if is_edge(y, y - 2)]
    feet = [y for y in rows[:-2] if is_edge(y, y + 2)]
    if not tops or not feet:
        return 0, 0
    outer = tops[0] if rows[0] == 0 else feet[-1]
    is_alike = np.abs(samples[:, 4] - samples[outer, 4]).max(axis=1) <= 0.0085
    tops, feet = (
        [y for y in ys if is_alike[y] and abs(y - outer) <= len(samples) // 5]
        for ys in (tops, feet)
    )
    return (tops[0] - 2, feet[-1] + 2) if tops and feet and tops[0] < feet[-1] else (0, 0)


def stand_ins(mean, view):
    """For each row: itself, or the nearest one beside its banner."""
    height, width = mean.shape[:2]
    rows, count, shown = range(height), min(LINES, height // 2), np.arange(height)
    samples = mean[:, middles(16, width)[4:12]]
    for half in (rows[:count], rows[height - count :]) if width >= 16 else ():
        above, below = _banner(samples, half, rows[view[0]])
        for y in range(above, below):
            shown[y] = above if 2 * y < above + below else below
    return shown
