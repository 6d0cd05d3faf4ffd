# SPDX-License-Identifier: LGPL-2.1-or-later
"""Between a frame's codes and RGB from 0 to 1. Untagged YUV is limited-range BT.601."""

from dataclasses import dataclass

import numpy as np

from harness.pictures import RED_AND_BLUE_WEIGHTS

BT601_WEIGHTS = np.array([0.299, 0.587, 0.114])


@dataclass(frozen=True)
class Colour:
    """Each array has an entry for Y, U and V, or for R, G and B."""

    is_rgb: bool
    weights: np.ndarray  # of R, G and B in luma
    black: np.ndarray
    from_rgb: np.ndarray  # codes = black + from_rgb @ rgb
    lowest: np.ndarray  # the nominal range
    highest: np.ndarray

    @classmethod
    def of(cls, frame):
        format = frame.format
        zeros, peaks = np.zeros(3), np.full(3, float(format.peak))
        step = 2.0 ** (format.depth - 8)
        if format.is_rgb:
            if format.name.startswith("gray") and frame.tags.range == "tv" and not format.is_float:
                zeros, peaks = np.full(3, 16 * step), np.full(3, 235 * step)
            return cls(True, BT601_WEIGHTS, zeros, np.diag(peaks - zeros), zeros, peaks)

        red, blue = RED_AND_BLUE_WEIGHTS[frame.tags.matrix]
        weights = np.array([red, 1 - red - blue, blue])
        u = ([0, 0, 1] - weights) / (2 * (1 - blue))
        v = ([1, 0, 0] - weights) / (2 * (1 - red))
        if frame.tags.range == "pc" or format.name.startswith("yuvj"):
            lowest, highest = zeros, peaks
        else:
            lowest, highest = np.full(3, 16 * step), np.array([235, 240, 240]) * step
        black = np.array([lowest[0], 128 * step, 128 * step])
        from_rgb = np.array([weights, u, v]) * (highest - lowest)[:, None]
        return cls(False, weights, black, from_rgb, lowest, highest)

    def rgb(self, codes):
        """Clamped, not rounded."""
        return ((codes - self.black) @ np.linalg.inv(self.from_rgb).T).clip(0, 1)

    def codes(self, rgb):
        return self.black + rgb @ self.from_rgb.T

    def luma(self, codes):
        """Not clamped."""
        value = codes @ self.weights if self.is_rgb else codes[..., 0]
        return (value - self.lowest[0]) / (self.highest[0] - self.lowest[0])


def pixel_codes(frame):
    """Height by width by 3, with chroma repeated."""
    across, down = frame.format.chroma_step
    first, *others = frame.planes[:3]
    repeated = [plane.repeat(down, 0).repeat(across, 1) for plane in others]
    return np.dstack([first, *(p[: frame.height, : frame.width] for p in repeated)]).astype(float)
