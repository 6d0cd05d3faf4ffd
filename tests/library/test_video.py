# SPDX-License-Identifier: LGPL-2.1-or-later
"""The classes that follow a video give the filters' bytes."""

import numpy as np
import pytest
from denoise.test_denoise import moving
from stabilize.test_stabilize import shaky

from library.arrays import as_array, assert_same, to


def as_metadata(name, stats):
    return {f"lavfi.{name}.{key}": f"{value:f}" for key, value in stats.items()}


def test_a_denoiser_equals_the_filter_on_a_clip(library, ffmpeg, backend):
    clip = moving(3, "gbrp10", 48, 40)
    expected = ffmpeg.filter("denoise=stats=1", clip, backend=backend).frames
    denoiser = library.Denoiser(bits=10, stats=True)
    for frame, result in zip(clip, expected, strict=True):
        assert_same(denoiser(to(backend, as_array(frame))), as_array(result))
        assert as_metadata("denoise", denoiser.stats) == result.metadata


def test_a_picture_is_denoised_in_place(library):
    picture = as_array(moving(1, "rgb24", 48, 40)[0])
    expected = library.denoise(picture)
    assert not np.array_equal(expected, picture)
    assert_same(library.denoise(picture, out=picture), expected)


def test_a_stabilizer_and_the_function_equal_the_filter(library, ffmpeg, backend):
    clip = shaky(4, "rgb24", 56, 48)
    graph = "stabilize=delay=2:stats=1"
    expected = ffmpeg.filter(graph, clip, backend=backend).frames
    stabilizer = library.Stabilizer(delay=2, stats=True)
    for _ in range(2):
        early = [stabilizer(to(backend, as_array(frame))) for frame in clip]
        assert early[:2] == [None, None]
        assert as_metadata("stabilize", stabilizer.stats) == expected[1].metadata
        for found, result in zip([*early[2:], *stabilizer.finish()], expected, strict=True):
            assert_same(found, as_array(result))
    batch, results = (np.stack(list(map(as_array, frames))) for frames in (clip, expected))
    assert_same(library.stabilize(to(backend, batch), delay=2), results)


def test_a_stabilizer_drops_no_frame_unasked(library):
    frame, stabilizer = np.zeros((8, 8), np.uint8), library.Stabilizer()
    for _ in range(2):
        stabilizer(frame)
    with pytest.raises(ValueError, match="one size"):
        stabilizer(frame[:4])
    with pytest.raises(ValueError, match="finish"):
        stabilizer.set(delay=3)
    assert next(stabilizer.finish()).shape == frame.shape
    with pytest.raises(ValueError, match="1 frames of the last video are still held"):
        stabilizer(frame)
    assert len(list(stabilizer.finish())) == 1
