# SPDX-License-Identifier: LGPL-2.1-or-later
"""4:2:0 has full-size passes of its own, whose steps depend on the size of a cell."""

from dataclasses import replace

import numpy as np
import pytest
from harness import from_rgb, hazy_scene

from dehaze.checks import assert_agrees
from dehaze.reference import dehaze


@pytest.mark.parametrize(
    ("format", "width", "height"),
    [
        ("nv12", 650, 40),
        ("nv12", 651, 23),
        ("nv12", 3850, 56),
        ("p010", 330, 26),
        ("yuv420p", 1290, 34),
        ("yuv420p10", 700, 22),
    ],
)
def test_cells_of_any_size_give_the_reference(embedder, backend, format, width, height):
    frame = from_rgb(hazy_scene(width, height), format, range="tv")
    luma = frame.planes[0].copy()
    # Codes outside the nominal range may stay there.
    luma[5, 8::50], luma[12, 9::50] = 1, 2**frame.format.depth - 2
    frame = replace(frame, planes=[luma, *frame.planes[1:]])
    options = {"adapt": 0, "radius": 1, "brightness": 1}
    text = "dehaze=" + ":".join(f"{name}={value}" for name, value in options.items())
    result = embedder.filter(text, [frame], backend=backend).frames[0]
    assert_agrees(result, dehaze(frame, **options), "auto")
    assert np.abs(result.planes[0] - luma.astype(int)).mean() > 3
