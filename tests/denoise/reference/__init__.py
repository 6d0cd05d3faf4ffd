# SPDX-License-Identifier: LGPL-2.1-or-later
"""denoise in float64, from docs/denoise-method.md. Planes are in 8-bit codes."""

import numpy as np

from . import alignment, measures, merging

OPPONENTS = np.array([[4, 4, 4], [6, 0, -6], [3, -6, 3]]) / 12


def working_planes(frame):
    """In 256ths of a code, with their edges repeated up to a multiple of four."""
    format = frame.format
    planes = [
        (np.nan_to_num(plane).clip(0, 1) * np.float32(65280)).astype(int)
        if format.is_float
        else plane.astype(int) << 16 - format.depth
        for plane in frame.planes[:3]
    ]
    if format.is_rgb:
        red, green, blue = planes
        differences = (red - blue) // 2, (red - 2 * green + blue) // 4
        planes = [(red + green + blue) // 3, *(32768 + each for each in differences)]
    return [np.pad(plane, [(0, -side % 4) for side in plane.shape], "edge") for plane in planes]


def denoise(frame, earlier=(), strength=1, sigma=None, chroma=1, temporal=4):
    """The planes in the frame's own codes, not rounded; and the noise's sigma."""
    format = frame.format
    frames = [frame, *earlier[::-1][:temporal]]
    stacks = alignment.aligned([working_planes(each) for each in frames], format.chroma_step)
    probes = [measures.Probes(np.array(stack) / 256) for stack in stacks]
    usable = [age for age in range(1, len(frames)) if probes[0].compare(age)[2]]

    if sigma is None:
        variances, gains, reported = measures.treatments([each.noise(usable) for each in probes])
    else:
        shares = (OPPONENTS**2).sum(1) if format.is_rgb else np.ones(len(stacks))
        reported = sigma**2 * shares
        variances, gains = np.outer(reported, np.ones(4)), np.ones((3, 8))

    changes = []
    for index, stack in enumerate(stacks):
        variance = variances[index] * (strength * (chroma if index else 1)) ** 2
        lights = [(age, *probes[index].compare(age)[:2]) for age in usable]
        change = np.zeros(stack[0].shape)
        if measures.mean_of(variance) > 1e-5:
            change = merging.cleaned(stack, lights, variance, gains[index]) - stack[0] / 256
        height, width = frame.planes[index].shape
        changes.append(change[:height, :width])
    if format.is_rgb:
        changes = np.tensordot(np.linalg.inv(OPPONENTS), changes, 1)
        reported = (np.linalg.inv(OPPONENTS) ** 2 @ reported).mean(keepdims=True)
    scale = 1 / 255 if format.is_float else 2 ** (format.depth - 8)
    planes = [plane + scale * change for plane, change in zip(frame.planes, changes, strict=False)]
    return [*planes, *frame.planes[3:]], np.sqrt(reported[0])
