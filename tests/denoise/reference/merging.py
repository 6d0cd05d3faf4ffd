# SPDX-License-Identifier: LGPL-2.1-or-later
"""The merge and the shrinkage, block by block."""

from itertools import product

import cv2
import numpy as np
from scipy.fft import dctn, idctn
from scipy.ndimage import convolve
from tracker.reference import shrunk

from .measures import BAND, FREQUENCY

WINDOW = np.outer(np.kaiser(8, 2), np.kaiser(8, 2))
IS_MEAN = FREQUENCY == 0
CROSS = np.array([[[[0, 1, 0], [1, 0, 1], [0, 1, 0]]]])


def transformed(plane, shift):
    def reflected(length):
        at = np.arange(-4 - shift, -(-(length + shift) // 4) * 4 + 4 - shift)
        return np.where(at < 0, -1 - at, np.minimum(at, 2 * length - 1 - at)).clip(0, length - 1)

    padded = plane[np.ix_(*map(reflected, plane.shape))]
    blocks = np.lib.stride_tricks.sliding_window_view(padded, (8, 8))[::4, ::4]
    return dctn(blocks, axes=(2, 3), norm="ortho")


def overlapped(gain, mean, variance, shape, shift):
    gain = np.where(IS_MEAN, 1, gain)
    weights = WINDOW / (gain**2 * variance).sum((2, 3), keepdims=True)
    blocks = idctn(gain * mean, axes=(2, 3), norm="ortho")
    rows, columns = mean.shape[:2]
    sums = np.zeros((2, 4 * rows + 4, 4 * columns + 4))
    for y, x in product(range(8), repeat=2):
        part = sums[:, y : y + 4 * rows : 4, x : x + 4 * columns : 4]
        part += blocks[..., y, x] * weights[..., y, x], weights[..., y, x]
    picture = (sums[0] / sums[1])[4 + shift :, 4 + shift :][: shape[0], : shape[1]]
    return picture.clip(0, 65535 / 256)


def merged(stack, lights, spectrum, gains, shift):
    own = transformed(stack[0], shift)
    variance = spectrum * np.interp(own[..., :1, :1] / 256 - 0.5, np.arange(8), gains)
    frames, weights = [own], [np.ones_like(own)]
    for age, scale, offset in lights:
        frames.append(transformed(scale * stack[age] + offset, shift))
        mismatch = (frames[-1] - own) ** 2 / (2 * variance)
        excess = np.maximum(mismatch[..., ~IS_MEAN].mean(2) - 1, 0)[..., None, None]
        weights.append(1 / (1 + (1.2 * excess + mismatch / 6) ** 4))
    shares = np.array(weights) / sum(weights)
    return (shares * frames).sum(0), variance * (shares**2).sum(0)


def at_one_size(stack, *noise):
    mean, variance = merged(stack, *noise, 0)
    gain = np.clip((mean**2 / variance - 4) / 13, 0, 1)
    pilot = overlapped(gain, mean, variance, stack[0].shape, 0)

    mean, variance = merged(stack, *noise, 2)
    power, counted = transformed(pilot, 2) ** 2 * ~IS_MEAN, ~IS_MEAN[None, None] * 1.0
    around = convolve(power, CROSS, mode="constant") / convolve(counted, CROSS, mode="constant")
    signal = (power + around) / 2
    return overlapped(signal / (signal + variance), mean, variance, stack[0].shape, 2)


def cleaned(stack, lights, variance, gains):
    """`stack` is in 256ths of a code."""
    full = at_one_size([plane / 256 for plane in stack], lights, variance[BAND], gains)
    halves = [(shrunk(plane, 2) + 2) // 4 / 256 for plane in stack]
    half = at_one_size(halves, lights, variance[np.digitize(FREQUENCY, [6, 10])] / 4, gains)
    return full + cv2.resize(shrunk(half, 2) / 4 - shrunk(full, 4) / 16, None, fx=4, fy=4)
