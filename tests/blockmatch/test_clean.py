# SPDX-License-Identifier: LGPL-2.1-or-later
"""clean=1: which vectors it replaces, and its medians."""

import numpy as np
import pytest

from blockmatch import reference
from blockmatch.checks import field_of, moved_pair


def test_vectors_that_do_not_return_are_filled_in(ffmpeg, backend):
    first, second = moved_pair(48, 30, 1, -1, noise=0.4)
    options = {"block": 5, "radius": 3, "verify": 0}
    forward, backward = (
        field_of(ffmpeg, "cpu", *pair, **options)[:2] for pair in ((first, second), (second, first))
    )
    misses = reference.round_trip_misses(forward, backward, 1)
    assert min(np.histogram(misses, [0.9, 0.99, 1.01, 1.1])[0][::2]) > 5
    is_filled = field_of(ffmpeg, backend, first, second, clean=1, **options)[3] == 0
    is_clear = abs(misses - 1) > 0.01
    assert np.array_equal(is_filled[is_clear], (misses > 1)[is_clear])


def shuffled_cells(places):
    """Noise in cells of 8x8 pixels around the field's points, and the same with each cell at its
    place in its row: every vector is exact, and returns."""
    down, across = places.shape
    cells = np.random.default_rng(0).integers(0, 256, (down, across, 8, 8), np.uint8)
    shuffled = np.empty_like(cells)
    shuffled[np.arange(down)[:, None], places] = cells
    pair = [np.hstack(np.hstack(image))[4:, 4:] for image in (cells, shuffled)]
    return pair, 8.0 * (places - np.arange(across))


def check_medians(ffmpeg, backend, places):
    pair, u = shuffled_cells(places)
    options = {"block": 7, "step": 8, "radius": int(abs(u).max()), "verify": 0}
    field = field_of(ffmpeg, backend, *pair, clean=1, **options)
    luma = pair[0][::8, ::8]
    once = reference.likeness_median(u, luma)
    assert field[0] == pytest.approx(reference.likeness_median(once, luma))
    assert not field[1].any()
    return abs(once - u).max()


def test_medians_are_weighted_by_likeness(ffmpeg, backend):
    places = np.random.default_rng(0).permuted(np.tile(np.arange(3), (8, 1)), axis=1)
    assert check_medians(ffmpeg, backend, places) > 0


def test_a_median_may_lie_far_from_the_vector_that_it_replaces(ffmpeg):
    places = np.array([np.roll(np.arange(22), by) for by in (9, 9, 13, 9, 9)])
    assert check_medians(ffmpeg, "cpu", places) > 128
