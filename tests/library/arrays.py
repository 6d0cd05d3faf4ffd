# SPDX-License-Identifier: LGPL-2.1-or-later
"""Frames as arrays, and arrays on a GPU that need no array library."""

import numpy as np
from harness import from_rgb, hazy_scene


def scene(format="rgb24", width=48, height=20, seed=0, **tags):
    return from_rgb(hazy_scene(width, height, seed), format, **tags)


def as_array(frame):
    """Height by width, and by channels unless it is gray."""
    pixels = np.dstack(frame.planes).astype(frame.format.dtype)
    return pixels[..., 0] if len(frame.planes) == 1 else pixels


class OnGpu:
    """The least that DLPack asks of an array."""

    def __init__(self, array, device=0):
        from clearframe import _native

        self.shape, self.streams = array.shape, []
        owner = _native.Filter("dehaze", device)
        self._memory = owner.allocate(list(array.shape), array.dtype.name, None)
        owner.transfer(np.ascontiguousarray(array), self._memory)
        self.dtype = array.dtype.name

    def __dlpack__(self, stream=None, **options):
        self.streams.append(stream)
        return self._memory.__dlpack__(**options)

    def __dlpack_device__(self):
        return self._memory.__dlpack_device__()


def to(backend, array):
    return OnGpu(array) if backend == "cuda" else array


def on_host(array):
    from clearframe import _native

    if isinstance(array, np.ndarray):
        return array
    if isinstance(array, tuple):
        return np.dstack([on_host(plane) for plane in array])
    result = np.empty(array.shape, array.dtype)
    _native.Filter("dehaze", array.__dlpack_device__()[1]).transfer(array, result)
    return result


def assert_same(found, expected):
    found = on_host(found)
    assert (found.shape, found.dtype) == (expected.shape, expected.dtype)
    np.testing.assert_array_equal(found, expected)
