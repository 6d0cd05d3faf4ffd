# SPDX-License-Identifier: LGPL-2.1-or-later
"""Captions and clocks, which the net is not shown."""

import numpy as np

LINES = 32  # that are searched, from the top and from the foot
STRETCH = 16  # cells
GAP = 4  # quiet lines that end a run of busy ones


def _print(edge, rows, inside, is_bare):
    """Among these rows, from the frame's edge on: those covered, their columns, the stand-in."""
    height, width = edge.shape
    stretches = np.add.reduceat(edge[rows], range(0, width, STRETCH), axis=1) / STRETCH
    detail = stretches.sum(axis=1)
    first = last = peak = detail[: height // 4].argmax()
    if (sharpest := stretches[peak].max()) < 0.03:
        return None
    is_busy = detail > (detail[peak] + 3 * detail.mean()) / 4
    while is_busy[max(first - GAP, 0) : first].any():
        first -= 1
    while is_busy[last + 1 : last + 1 + GAP].any():
        last += 1
    has_margin = first > 0 and rows[first - 1] in inside
    if not 2 <= last - first + 1 <= height / (5 if has_margin else 20) or last + GAP >= len(rows):
        return None
    end = last + 2 + (detail[last + 2] > 2 * detail[last + 3])
    if detail[end] > detail[peak] / 3 or rows[end] not in inside or not is_bare[rows[end]]:
        return None
    lettered = stretches[first : last + 1].max(axis=0) > sharpest / 8
    return rows[max(first - 2, 0) : end], lettered.repeat(STRETCH)[:width], rows[end]


def print_stand_ins(edge, view, is_bare):
    """For each cell: its row, or the one beside its print. `edge` has its noise."""
    height, width = edge.shape
    rows, count = np.arange(height), min(LINES, height // 2)
    shown = np.tile(rows[:, None], width)
    for half in (rows[:count], rows[::-1][:count]) if height >= 4 else ():
        if found := _print(edge, half, range(height)[view[0]], is_bare):
            covered, columns, stand_in = found
            shown[np.ix_(covered, columns)] = stand_in
    return shown
