# SPDX-License-Identifier: LGPL-2.1-or-later
"""stabilize in float64, from docs/stabilize-method.md, on a whole clip at once."""

from itertools import product

import numpy as np
from tracker.reference import neighbours

from .camera import Geometry, steps_of
from .path import mapped, views_of


def catmull_rom(distance):
    d = abs(distance)
    return np.where(d < 1, (1.5 * d - 2.5) * d**2 + 1, (2.5 - 0.5 * d) * d**2 - 4 * d + 2)


def rendered(plane, view, geometry, step, siting):
    pitch = geometry.spacing * step
    first = (0.5 + np.where(np.array(step) > 1, siting, 0)) * geometry.spacing - geometry.extent
    points = first + np.dstack(np.indices(plane.shape)[::-1]) * pitch
    x, y = np.moveaxis((mapped(view, points) - first) / pitch, 2, 0)
    left, top = np.floor(x).astype(int), np.floor(y).astype(int)
    across = {i: catmull_rom(left + i - x) for i in range(-1, 3)}
    down = {j: catmull_rom(top + j - y) for j in range(-1, 3)}
    return sum(
        across[i] * down[j] * neighbours(plane, top + j, left + i) for i, j in product(across, down)
    )


def stabilize(clip, delay=45, crop=0.1, mode="smooth", aspect=1, siting=(0, 0.5)):
    """Each frame's planes, not rounded."""
    geometry = Geometry(clip[0].width, clip[0].height, aspect)
    steps = steps_of(clip, geometry, mode == "lock")
    views = views_of(steps, geometry, delay, crop, mode == "lock")

    def planes(frame, view):
        for name, plane in zip(frame.format.components, frame.planes, strict=True):
            step = frame.format.chroma_step if name in "uv" else (1, 1)
            yield plane if view is None else rendered(plane, view, geometry, step, siting)

    return [list(planes(frame, view)) for frame, view in zip(clip, views, strict=True)]
