# SPDX-License-Identifier: LGPL-2.1-or-later
"""The definition of grayscale: exact for integer samples, and in float64 otherwise."""

from fractions import Fraction

import numpy as np
from harness.colour import Colour, pixel_codes
from harness.pictures import RED_AND_BLUE_WEIGHTS

WEIGHTS = {"bt601": (2990, 5870, 1140), "bt709": (2126, 7152, 722), "bt2020": (2627, 6780, 593)}
WHOLE = 10000


def nominal_range(format, range_tag):
    """The codes of black and white."""
    if format.is_yuv:
        limited = range_tag != "pc"
    else:
        limited = range_tag == "tv" and not (format.is_rgb or format.is_float)
    return (16 << format.depth - 8, 235 << format.depth - 8) if limited else (0, format.peak)


def weighted_sum(frame, matrix="auto"):
    """WHOLE times the luma, in the frame's codes. It is an integer where the definition's is."""
    planes = [p.astype(float if frame.format.is_float else np.int64) for p in frame.planes]
    weights = WEIGHTS["bt601" if matrix == "auto" else matrix]
    if frame.format.is_rgb:
        return sum(weight * plane for weight, plane in zip(weights, planes, strict=False))
    own_red, _ = RED_AND_BLUE_WEIGHTS[frame.tags.matrix]
    if not frame.format.is_yuv or matrix == "auto" or weights[0] == round(own_red * WHOLE):
        return WHOLE * planes[0]
    colour = Colour.of(frame)
    rgb = (pixel_codes(frame) - colour.black) @ np.linalg.inv(colour.from_rgb).T
    return WHOLE * colour.lowest[0] + rgb @ weights * (colour.highest[0] - colour.lowest[0])


def luma(frame):
    """What the analysis filters read: gray at the frame's own depth and range."""
    total = weighted_sum(frame)
    return total / WHOLE if frame.format.is_float else (total + WHOLE // 2) // WHOLE


def rescale(total, source, target, format, limits):
    """From WHOLE times a value in the range `source` to the range `target` of `format`."""
    low, high = map(Fraction, source)
    scale = (target[1] - target[0]) / (high - low) / WHOLE
    offset = target[0] - low * WHOLE * scale
    if format.is_float:
        return total * float(scale) + float(offset)
    if total.dtype.kind == "f":
        rounded = np.floor(total * float(scale) + float(offset) + 0.5)
        return np.where(np.isnan(total), target[0], rounded.clip(*limits))
    offset += Fraction(1, 2)
    unit = scale.denominator * offset.denominator
    rounded = (total.astype(object) * int(scale * unit) + int(offset * unit)) // unit
    return rounded.clip(*limits).astype(np.int64)


def grayscale(frame, format, range_tag, matrix="auto", in_min=None, in_max=None):
    """The planes of the output, which has this format and range."""
    own = nominal_range(frame.format, frame.tags.range)
    source = (own[0] if in_min is None else in_min, own[1] if in_max is None else in_max)
    target = nominal_range(format, range_tag)
    keeps_excursions = source == own and own[0] > 0
    limits = (0, format.peak) if keeps_excursions else target
    gray = rescale(weighted_sum(frame, matrix), source, target, format, limits)

    full = (0, format.peak)
    alpha = np.full(gray.shape, format.peak)
    if frame.format.has_alpha:
        total = frame.planes[3].astype(float if frame.format.is_float else np.int64) * WHOLE
        alpha = rescale(total, (0, frame.format.peak), full, format, full)
    neutral = np.full(format.shape("u", frame.width, frame.height), 1 << format.depth - 1)
    return [{"u": neutral, "v": neutral, "a": alpha}.get(c, gray) for c in format.components]
