# SPDX-License-Identifier: LGPL-2.1-or-later
"""The bilateral filter, as docs/bilateral.md defines it."""

import numpy as np


def _overlap(size, offset):
    """The positions whose neighbour at `offset` is inside, and those neighbours."""
    start, stop = max(-offset, 0), min(size, size - offset)
    return slice(start, stop), slice(start + offset, stop + offset)


def bilateral(frame, sigma_s, sigma_r, window):
    """The planes of the result, not rounded."""
    format, height, width = frame.format, frame.height, frame.width
    colours = frame.planes[: 1 if format.components == "y" else 3]
    steps = [(1, 1), format.chroma_step, format.chroma_step][: len(colours)]
    picture = np.array(
        [
            plane.repeat(down, 0).repeat(across, 1)[:height, :width]
            for plane, (across, down) in zip(colours, steps, strict=True)
        ],
        float,
    )
    sigma_r *= 2 ** (format.depth - 8)

    total, weights = np.zeros_like(picture), np.zeros((height, width))
    reach_y, reach_x = min(window // 2, height - 1), min(window // 2, width - 1)
    for dy in range(-reach_y, reach_y + 1):
        for dx in range(-reach_x, reach_x + 1):
            (py, qy), (px, qx) = _overlap(height, dy), _overlap(width, dx)
            distance = ((picture[:, py, px] - picture[:, qy, qx]) ** 2).sum(0)
            weight = np.exp(-(dx**2 + dy**2) / (2 * sigma_s**2) - distance / (2 * sigma_r**2))
            total[:, py, px] += weight * picture[:, qy, qx]
            weights[py, px] += weight

    means = zip(total / weights, steps, strict=True)
    return [mean[::down, ::across] for mean, (across, down) in means] + frame.planes[len(steps) :]
