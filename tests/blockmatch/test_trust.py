# SPDX-License-Identifier: LGPL-2.1-or-later
"""A vector is right or missing: at gaps and borders, beyond the search, and among outliers."""

import re

import numpy as np
import pytest

from blockmatch import reference
from blockmatch.checks import errors_of, field_of, gray, moved_pair, run, texture

WARNING = "no match that can be trusted"
Y, X = np.mgrid[:80, :96]
STRIPES = (Y + X // 8) % 24
# Of the first image and the second, the motion, and the least share of vectors.
GAPS = {
    "border": (X < 0, X < 0, (6, -5), 0.9),
    "stripes": (STRIPES < 7, (STRIPES + 11) % 24 < 7, (3, 2), 0.6),
    "cloud": (X < 0, np.hypot(X - 45, Y - 40) < 18, (-4, 3), 0.75),
    "scene edge": (X + Y < 30, X + Y / 3 > 90, (5, 1), 0.75),
}


@pytest.mark.parametrize("kind", GAPS)
def test_no_wrong_vector_stands_in_for_a_hidden_one(ffmpeg, backend, kind):
    *holes, motion, least_share = GAPS[kind]
    pair = [np.where(h, 0, i) for h, i in zip(holes, moved_pair(96, 80, *motion), strict=True)]
    errors = errors_of(field_of(ffmpeg, backend, *pair, nodata=0, step=2), *motion)
    assert (errors > 1).sum() <= 0.002 * np.isfinite(errors).sum()
    assert (errors <= 1)[~holes[0][::2, ::2]].mean() > least_share
    unverified = field_of(ffmpeg, "cpu", *pair, nodata=0, step=2, verify=0)
    assert (errors_of(unverified, *motion) > 1).mean() > 0.01


@pytest.mark.parametrize(("u", "blur"), [(5, 1), (6, 4), (13, 1)])
def test_motion_beyond_the_search_gives_a_warning_and_no_vectors(ffmpeg, backend, u, blur):
    scene = np.uint16(65535 * texture(96 + u, 64, blur=blur))
    result = run(ffmpeg, backend, scene[:, u:], scene[:, :96], radius=4, step=2)
    assert np.isfinite(result.frame.planes[0]).mean() < 0.03
    assert result.log.count(WARNING) == 1


@pytest.mark.parametrize("size", [(31, 32), (65, 33), (130, 21)], ids=str)
def test_the_warning_gives_the_share_that_is_missing(ffmpeg, backend, size):
    first, second = moved_pair(*size, 1, 0)
    second[:, size[0] // 3 :] = second[::-1, : size[0] // 3 - 1 : -1]
    result = run(ffmpeg, backend, first, second, block=5, radius=3)
    share = int(re.search(r"(\d+)% of the blocks", result.log)[1])
    assert share == pytest.approx(100 * np.isnan(result.frame.planes[0]).mean(), abs=5)


@pytest.mark.parametrize("u", [1, 4])
def test_motion_up_to_the_radius_gives_vectors_and_no_warning(ffmpeg, backend, u):
    result = run(ffmpeg, backend, *moved_pair(64, 48, u, -1), radius=4, step=2)
    assert (errors_of(result.frame.planes, u, -1)[2:-2, 2:-4] < 0.3).all()
    assert WARNING not in result.log


def test_a_clip_that_speeds_up_later_is_warned_of_once(ffmpeg, backend):
    scene = np.uint8(255 * texture(90, 40))
    clip = [gray(scene[:, left : left + 48]) for left in (0, 1, 12, 24, 36)]
    assert run(ffmpeg, backend, clip, inputs=1, block=9, radius=3).log.count(WARNING) == 1


def test_a_small_object_keeps_its_own_motion(ffmpeg, backend):
    first = np.uint8(255 * texture(64, 64))
    second = first.copy()
    second[27:38, 30:41] = first[27:38, 27:38]
    field = field_of(ffmpeg, backend, first, second, block=9, radius=4, step=2)
    assert list(field[:2, 16, 16]) == [3, 0]


@pytest.mark.parametrize(
    "fills", [[-3.4028235e38], [-9999], [1e20], [-1e30, 9.97e36], [-3.4028235e38, -9999]], ids=str
)
def test_a_fill_value_is_no_data(ffmpeg, backend, fills):
    filled, holed = (moved_pair(40, 30, 1, -1, np.float32) for _ in range(2))
    for n, fill in enumerate(fills):
        filled[0][5 + n, 7] = filled[1][20 + n, 10:14] = fill
        holed[0][5 + n, 7] = holed[1][20 + n, 10:14] = np.nan
    found, expected = (field_of(ffmpeg, backend, *p, block=9, radius=2) for p in (filled, holed))
    assert (errors_of(found, 1, -1) < 0.3).mean() > 0.95
    assert np.array_equal(found, expected, equal_nan=True)


def test_two_levels_are_not_taken_for_a_fill_value(ffmpeg):
    marks = np.float32(texture(41, 30) > 0.5)
    field = field_of(ffmpeg, "cpu", marks[:, 1:], marks[:, :-1], block=9, radius=2)
    assert (errors_of(field, 1, 0) == 0).mean() > 0.9


@pytest.mark.parametrize(("step", "distance"), [(1, 3), (2, 2), (7, 1)])
def test_outliers_are_those_of_the_normalised_median_test(ffmpeg, backend, step, distance):
    pair = moved_pair(70, 50, 1, 0, noise=0.25)
    options = {"block": 5, "radius": 3, "step": step, "verify": 0}
    raw, tested = (field_of(ffmpeg, backend, *pair, outliers=n, **options) for n in (0, 2))
    residuals = reference.median_residuals(raw[:2].astype(float), distance)
    assert 0.05 < (residuals > 2).mean() < 0.6
    is_clear = ~(abs(residuals - 2) < 1e-3)
    expected = np.where(residuals > 2, np.nan, raw)
    assert np.array_equal(tested[:, is_clear], expected[:, is_clear], equal_nan=True)
