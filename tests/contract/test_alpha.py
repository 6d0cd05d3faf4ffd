# SPDX-License-Identifier: LGPL-2.1-or-later
"""Premultiplied alpha gives what straight alpha gives, premultiplied."""

from dataclasses import replace

import numpy as np
import pytest
from dehaze.family import Dehaze
from grayscale.family import Grayscale
from harness.family import Row

from contract.table import FAMILY_ROWS, each_filter, samples

PREMULTIPLIED = "setparams=alpha_mode=premultiplied"
# These measure the colours as they are stored, and what they give is opaque.
MEASURING = ("blockmatch", "gaussgrad")
KEEPING_ALPHA = [
    *(row for row in FAMILY_ROWS if row.family.name not in MEASURING),
    Row(Dehaze(), strength=-1),
    Row(Grayscale(), in_min=-60, in_max=200),
]


def scaled(frame, divides):
    """In float64. Chroma goes by the mean alpha of its pixels."""
    *colours, alpha = frame.planes
    peak = 2**frame.format.depth - 1
    step = (peak + 1) // 256
    zeros = [16 * step, 128 * step, 128 * step] if frame.format.is_yuv else [0, 0, 0]
    planes = []
    for plane, zero in zip(colours, zeros, strict=True):
        side = alpha.shape[0] // plane.shape[0]
        share = alpha.reshape(plane.shape[0], side, -1, side).mean(axis=(1, 3)) / peak
        factor = np.divide(1, share, where=share > 0, out=0 * share) if divides else share
        value = zero + (plane.astype(float) - zero) * factor
        planes.append(np.clip(np.rint(value), 0, peak).astype(plane.dtype))
    return replace(frame, planes=[*planes, alpha])


def premultiplied_clip(row, format):
    (frame,) = row.clips(format, frames=1, range="tv")[0]
    peak = 2**frame.format.depth - 1
    alpha = np.linspace(-0.2, 1.2, frame.width).clip(0, 1) * peak * np.ones((frame.height, 1))
    # An odd alpha leaves no tie for the division to round.
    odd = np.where(alpha > 0, alpha.astype(int) | 1, 0)
    planes = [*frame.planes[:3], odd.astype(frame.planes[0].dtype)]
    return [scaled(replace(frame, planes=planes), divides=False)]


@pytest.mark.parametrize("format", ["rgba", "yuva420p", "yuva444p16"])
@each_filter(KEEPING_ALPHA)
def test_the_filter_sees_the_straight_colours(ffmpeg, row, backend, format):
    clip = premultiplied_clip(row, format)
    graph = row.on_one_stream("cpu")
    (found,) = ffmpeg.filter(f"{PREMULTIPLIED},{graph}", clip, backend=backend).frames
    (straight,) = ffmpeg.filter(graph, [scaled(clip[0], divides=True)], backend=backend).frames
    expected = scaled(straight, divides=False)
    one_code = 1 if found.format.depth == 8 else 64
    for plane, wanted in zip(found.planes, expected.planes, strict=True):
        assert np.abs(plane.astype(int) - wanted).max() <= one_code
    assert (found.planes[3] == clip[0].planes[3]).all()
    if found.format.is_rgb:
        assert (np.max(found.planes[:3], axis=0) <= found.planes[3]).all()


@each_filter([row for row in FAMILY_ROWS if row.family.name in MEASURING])
def test_a_measure_takes_the_colours_as_they_are_stored(ffmpeg, row, backend):
    """A field that is read back from EXR is tagged premultiplied, and its alpha is data."""
    clip, graph = premultiplied_clip(row, "rgba") * 2, row.on_one_stream("cpu")
    settings = {"backend": backend, "output_format": row.output_format("rgba")}
    found = ffmpeg.filter(f"{PREMULTIPLIED},{graph}", clip, **settings).frames
    assert samples(found) == samples(ffmpeg.filter(graph, clip, **settings).frames)
