# SPDX-License-Identifier: LGPL-2.1-or-later
"""mode=classic: the dark channel prior and a guided filter, at full size."""

import numpy as np
from harness.colour import BT601_WEIGHTS, Colour, pixel_codes
from harness.windows import guided_coefficients, window_minimum

from .estimate import Estimate
from .history import same_scene, thumbnail

TEMPORAL = 0


def estimate(frames, strength=1, patch=15, radius=15, eps=1e-6 / 255**2, floor=0.1, airlight=None):
    """Of the last frame; the others are its window."""
    pictures = [Colour.of(frame).rgb(pixel_codes(frame)) for frame in frames]
    darks = [window_minimum(picture.min(axis=2), patch // 2) for picture in pictures]
    rgb, dark = pictures[-1], darks[-1]
    if airlight is None:
        scene = same_scene([thumbnail(picture, 16) for picture in pictures])
        airlight = np.mean([pictures[i].reshape(-1, 3)[darks[i].argmax()] for i in scene], axis=0)
    veil = window_minimum((rgb / np.maximum(airlight, 1e-6)).min(axis=2), patch // 2).clip(max=1)
    coarse = 1 - 0.95 * strength * veil
    guide = rgb @ BT601_WEIGHTS
    a, b = guided_coefficients(guide, coarse, radius, eps)
    return Estimate(airlight, veil.mean(), dark, coarse, np.maximum(a * guide + b, floor))
