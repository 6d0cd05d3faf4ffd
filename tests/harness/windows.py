# SPDX-License-Identifier: LGPL-2.1-or-later
"""Operations on square windows and blocks, all clipped at the border."""

import numpy as np


def _means_between(values, starts, stops):
    """Along the first axis, the mean of each values[start:stop]."""
    sums = np.cumsum(values, axis=0)
    sums = np.concatenate([np.zeros_like(sums[:1]), sums])
    counts = (stops - starts).reshape(-1, *[1] * (values.ndim - 1))
    return (sums[stops] - sums[starts]) / counts


def box_mean(values, radius):
    for _ in range(2):
        centres = np.arange(len(values))
        starts, stops = (centres - radius).clip(0), (centres + radius + 1).clip(0, len(values))
        values = _means_between(values, starts, stops).swapaxes(0, 1)
    return values


def block_mean(values, across, down):
    for step in (down, across):
        starts = np.arange(0, len(values), step)
        stops = (starts + step).clip(0, len(values))
        values = _means_between(values, starts, stops).swapaxes(0, 1)
    return values


def window_minimum(values, radius):
    for _ in range(2):
        least = values.copy(order="K")
        for shift in range(1, min(radius + 1, len(values))):
            np.minimum(least[shift:], values[:-shift], out=least[shift:])
            np.minimum(least[:-shift], values[shift:], out=least[:-shift])
        values = least.swapaxes(0, 1)
    return values


def guided_coefficients(guide, source, radius, eps, weights=None):
    """The window means of a and b; the guided filter's output is a * guide + b."""

    def mean(values):
        if weights is None:
            return box_mean(values, radius)
        return box_mean(values * weights, radius) / box_mean(weights, radius)

    # Centring changes nothing but the rounding error, which must stay below a tiny eps.
    guide_centre, source_centre = guide.mean(), source.mean()
    guide, source = guide - guide_centre, source - source_centre
    guide_mean, source_mean = mean(guide), mean(source)
    variance = mean(guide * guide) - guide_mean * guide_mean
    covariance = mean(guide * source) - guide_mean * source_mean
    a = np.divide(covariance, variance + eps, out=np.zeros_like(guide), where=variance > 0)
    b = source_mean + source_centre - a * (guide_mean + guide_centre)
    return mean(a), mean(b)


def enlarge(small, step, width, height):
    """Bilinear, with each small sample at the centre of its block of step by step pixels."""
    for size in (height, width):
        position = ((np.arange(size) + 0.5) / step - 0.5).clip(0, len(small) - 1)
        before = position.astype(int)
        after = np.minimum(before + 1, len(small) - 1)
        share = (position - before)[:, None]
        small = (small[before] * (1 - share) + small[after] * share).T
    return small
