# SPDX-License-Identifier: LGPL-2.1-or-later
"""Bytes at radius 6 to 8, which go to the tensor cores from Ampere on, and elsewhere do not."""

import numpy as np
import pytest

from blockmatch import reference
from blockmatch.checks import assert_is_best, field_of, gray, moved_pair, texture

WHOLE_PIXELS = {"subpixel": "none", "verify": 0}


@pytest.fixture(
    params=[
        pytest.param({}, id="newest", marks=pytest.mark.cuda),
        pytest.param({"driver": {"compute": 75}}, id="Turing", marks=pytest.mark.host_driver),
    ]
)
def match(ffmpeg, request):
    return lambda *images, **options: field_of(
        ffmpeg, "cuda", *images, settings=request.param, **options
    )


@pytest.mark.parametrize(
    ("size", "options"),
    [
        ((53, 50), {"block": 3, "radius": 8}),
        ((43, 37), {"block": 15, "radius": 8, "step": 3}),
        ((45, 30), {"block": 9, "min_block": 7, "radius": 7, "step": 2}),
        ((75, 44), {"block": 11, "radius": 6, "step": 9}),
        ((13, 35), {"block": 5, "radius": 6}),
    ],
    ids=str,
)
def test_vectors_are_the_best_there_are(match, size, options):
    # With this much noise, the peaks lie all over the window.
    pair = moved_pair(*size, 2, -1, noise=0.9)
    assert_is_best(match(*pair, **WHOLE_PIXELS, **options), reference.search(*pair, **options))


@pytest.mark.parametrize("kind", ["extremes", "nearly black", "nearly white"])
def test_no_sample_is_out_of_range(match, kind):
    marks = texture(44, 45, blur=2) > 0.5
    image = np.uint8({"extremes": marks * 255, "nearly black": marks}.get(kind, 255 - marks))
    pair, options = (image[1:], image[:-1]), {"block": 15, "radius": 8, "step": 4}
    assert_is_best(match(*pair, **WHOLE_PIXELS, **options), reference.search(*pair, **options))


def test_flat_areas_and_ties(match):
    y, x = np.mgrid[:36, :72]
    pattern = np.select([x < 24, x < 48, y < 18], [(x + y) % 2 * 90, 2 * x + y, 77], x % 4 * 50)
    pair = np.uint8(pattern), np.uint8(np.roll(pattern, 1, axis=1))
    options = {"block": 5, "radius": 8, "step": 2}
    assert_is_best(match(*pair, **WHOLE_PIXELS, **options), reference.search(*pair, **options))


# The window's rows 0 and 1 are kept far apart, and 7 is next to the rim.
@pytest.mark.parametrize(("u", "v"), [(7, 0), (-7, 1), (0, 7), (1, -7)])
def test_the_fit_takes_the_scores_around_the_peak(match, u, v):
    pair = moved_pair(42, 38, u, v)
    options = {"block": 7, "radius": 8, "step": 3}
    field = match(*pair, verify=0, **options)
    search = reference.search(*pair, **options)
    found = np.argwhere((search.field()[0] == u) & (search.field()[1] == v))
    fractions = [reference.summit(search.patch(x, y, 7, u, v)) for y, x in found]
    inside = [(at, part) for at, part in zip(found, fractions, strict=True) if max(abs(part)) < 0.9]
    assert len(inside) > 100
    for (y, x), fraction in inside:
        assert field[:2, y, x] == pytest.approx(np.add([u, v], fraction), abs=2e-3)


def test_a_mask_chooses_the_vectors(match):
    pair = moved_pair(50, 70, 1, 0)
    wanted = np.zeros((70, 50), bool)
    wanted[21:24, 13:30] = wanted[28, 20] = wanted[4, 47] = wanted[69, 0] = True
    field = match(*pair, gray(np.uint8(wanted)), mask=1, block=3, radius=6, **WHOLE_PIXELS)
    expected = np.where(wanted, reference.search(*pair, block=3, radius=6).field(), np.nan)
    assert np.allclose(field, expected, rtol=0, atol=1e-5, equal_nan=True)


def test_each_cell_searches_around_its_own_centre(match):
    left, right = moved_pair(64, 75, -10, 9), moved_pair(64, 75, 11, -8, seed=2)
    pair = [np.hstack(halves) for halves in zip(left, right, strict=True)]
    field = match(*pair, block=9, radius=6, levels=2, step=2, **WHOLE_PIXELS)
    for u, v, columns in [(-10, 9, slice(7, 28)), (11, -8, slice(36, 56))]:
        blocks = reference.blocks(pair[0], 9, 2), reference.blocks(pair[1], 9, 2, u, v)
        part = field[:, 4:-5, columns]
        assert (part[0] == u).all() and (part[1] == v).all()
        assert np.allclose(part[2], reference.pearson(*blocks)[4:-5, columns], rtol=0, atol=1e-5)
