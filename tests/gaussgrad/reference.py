# SPDX-License-Identifier: LGPL-2.1-or-later
"""The definition of gaussgrad, in float64. A volume is slices by rows by columns."""

import colorsys

import numpy as np


def discrete_gaussian(t, k):
    """exp(-t) I_k(t), by its integral over a period, for which the mean of samples is exact."""
    angles = np.linspace(0, 2 * np.pi, 4096, endpoint=False)
    return np.mean(np.exp(t * (np.cos(angles) - 1)) * np.cos(np.multiply.outer(k, angles)), -1)


def taps(sigma, spacing, kernel):
    """Those that smooth, and those of the derivative."""
    t = (sigma / spacing) ** 2
    reach = int(4 * sigma / spacing) + 4
    gaussian = discrete_gaussian(t, np.arange(reach))
    for radius in range(1, reach):
        k = np.arange(-radius, radius + 1)
        g = gaussian[abs(k)]
        if kernel == "separable" and g.sum() >= 0.999:
            return g / g.sum(), k * g / np.sum(k * k * g) / spacing
        if kernel == "ibis" and (g.sum() >= 0.995 or radius == 30):
            g = np.pad(g / g.sum(), 1, "edge")
            return np.ones(1), np.sqrt(t) * (g[2:] - g[:-2]) / 2 / spacing
    raise AssertionError("four sigmas hold either share")


def neighbours(volume, radius, axis):
    """The volume as seen from each offset along an axis. Borders repeat the edge."""
    size = volume.shape[axis]
    for offset in range(-radius, radius + 1):
        yield volume.take((np.arange(size) + offset).clip(0, size - 1), axis)


def correlate(volume, taps, axis):
    return sum(map(np.multiply, taps, neighbours(volume, len(taps) // 2, axis)))


def field(
    volume, sigma=1, spacing=(1, 1, 1), dims=2, kernel="separable", threshold=-np.inf, mask=1
):
    """The gradient along x, y and z, and the state of each point, stacked."""
    volume = np.asarray(volume, float)
    axes = {2 - i: taps(sigma, spacing[i], kernel) for i in range(dims)}
    result = np.zeros((4, *volume.shape))
    result[3] = 1
    for along, (_, derivative) in axes.items():
        component = correlate(volume, derivative, along)
        for across, (smooth, _) in axes.items():
            if across != along:
                component = correlate(component, smooth, across)
        result[2 - along] = component
        for below in neighbours(volume < threshold, len(derivative) // 2, along):
            result[3][below] = 0
    result[:, np.broadcast_to(mask, volume.shape) == 0] = [[0], [0], [0], [-1]]
    return result


def length(field):
    return np.sqrt(np.sum(field[:3] ** 2, 0))


def direction_picture(field, full_length):
    """RGB from 0 to 1, with the colour on the last axis."""
    hue = np.arctan2(field[1], field[0]) / (2 * np.pi) % 1
    value = np.minimum(length(field) / full_length, 1)
    return np.stack(np.vectorize(colorsys.hsv_to_rgb)(hue, 1.0, value), -1)
