# SPDX-License-Identifier: LGPL-2.1-or-later
"""The references themselves, against loops over windows and against published values."""

import numpy as np
import pytest
from harness import from_rgb, load_rgb
from harness.colour import Colour, pixel_codes
from harness.windows import block_mean, box_mean, enlarge, guided_coefficients, window_minimum

from dehaze.reference import dehaze

GUIDE, SOURCE = np.random.default_rng(0).random((2, 7, 10))


def over_windows(function, radius, *planes):
    result = np.empty(planes[0].shape)
    for y, x in np.ndindex(result.shape):
        window = np.s_[max(y - radius, 0) : y + radius + 1, max(x - radius, 0) : x + radius + 1]
        result[y, x] = function(*(plane[window].ravel() for plane in planes))
    return result


@pytest.mark.parametrize("radius", [0, 1, 3, 20])
def test_windows_are_clipped(radius):
    assert np.allclose(box_mean(SOURCE, radius), over_windows(np.mean, radius, SOURCE))
    assert np.array_equal(window_minimum(SOURCE, radius), over_windows(np.min, radius, SOURCE))


def test_the_guided_filter_averages_least_squares_lines():
    for index, found in enumerate(guided_coefficients(GUIDE, SOURCE, 2, 0)):
        fit = over_windows(lambda x, y, i=index: np.polyfit(x, y, 1)[i], 2, GUIDE, SOURCE)
        assert np.allclose(found, over_windows(np.mean, 2, fit))


def test_blocks_shrink_and_grow_about_their_centres():
    assert block_mean(np.array([[0.0, 2, 4, 6, 9]]), 2, 2).tolist() == [[1, 5, 9]]
    assert enlarge(np.array([[1.0, 5]]), 2, 4, 1).tolist() == [[1, 2, 4, 5]]


@pytest.mark.parametrize(
    ("format", "tags", "red"),
    [
        ("yuv444p", {}, [81, 90, 240]),
        ("yuv444p", {"matrix": "bt709"}, [63, 102, 240]),
        ("yuv444p10", {"matrix": "bt2020nc"}, [294, 387, 960]),
        ("yuvj444p", {}, [76, 85, 255]),
    ],
)
def test_red_has_its_standard_codes(format, tags, red):
    frame = from_rgb(np.array([[[1.0, 0, 0]]]), format, **tags)
    colour = Colour.of(frame)
    assert colour.codes(np.array([1, 0, 0])) == pytest.approx(red, abs=0.51)
    assert colour.rgb(pixel_codes(frame))[0, 0] == pytest.approx([1, 0, 0], abs=0.006)


def test_classic_gives_the_published_forest(data_dir):
    hazy, clear = (
        from_rgb(load_rgb(data_dir / f"expected/forest_{name}.png"), "rgb24")
        for name in ("in", "out")
    )
    found = dehaze(hazy, mode="classic", airlight="0xE3E4E9")
    assert np.abs(np.subtract(found.planes, clear.planes)).max() <= 1
