# SPDX-License-Identifier: LGPL-2.1-or-later
"""Small functions that the steps of mode=auto share."""

import numpy as np


def ramp(start, end, value):
    return np.clip((value - start) / (end - start), 0, 1)


def lerp(start, end, share):
    return start + (end - start) * share


def whiteness(luma):
    return ramp(0.97, 0.985, luma)


def dimness(luma):
    return ramp(0.2, 0.12, luma)


def middles(parts, length):
    return (2 * np.arange(parts) + 1) * length // (2 * parts)


def lattice(values, down, across):
    """The entries in the middles of so many equal parts."""
    return values[np.ix_(middles(down, values.shape[0]), middles(across, values.shape[1]))]


def unmatched(view, whole):
    """The lines by which the bar after the view is deeper than the one before it."""
    return whole - view.stop - view.start


def behind_bars(grid, counts):
    """Rows and columns of the view. An unmatched bar counts as the line beside it."""

    def lines(view, whole, count):
        hidden = unmatched(view, whole)
        chosen = view.start + min(hidden, 0) + middles(count, view.stop - view.start + abs(hidden))
        return chosen.clip(view.start, view.stop - 1)

    return np.ix_(*map(lines, grid.view, grid.luma.shape, counts))
