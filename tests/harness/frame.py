# SPDX-License-Identifier: LGPL-2.1-or-later
"""A frame as one array a component, and its form as rawvideo."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .formats import PixelFormat


@dataclass(frozen=True)
class Tags:
    """Colour tags, in FFmpeg's words: for example tv or pc, bt709, bt2020, smpte2084."""

    range: str = "unknown"
    matrix: str = "unknown"
    primaries: str = "unknown"
    transfer: str = "unknown"


@dataclass(frozen=True, eq=False)
class Frame:
    format: PixelFormat
    # In the order of format.components, at the format's own depth: 0 to 1023 for p010.
    planes: list[NDArray[Any]]
    tags: Tags = field(default_factory=Tags)
    metadata: dict[str, str] = field(default_factory=dict)

    @property
    def width(self) -> int:
        return int(self.planes[0].shape[1])

    @property
    def height(self) -> int:
        return int(self.planes[0].shape[0])

    def pack(self) -> bytes:
        format = self.format
        named = dict(zip(format.components, self.planes, strict=True))
        for component, plane in named.items():
            assert plane.shape == format.shape(component, self.width, self.height)
            if not format.is_float:
                assert 0 <= plane.min() <= plane.max() <= format.peak
        named["x"] = np.zeros_like(self.planes[0])
        stored = [np.dstack([named[c] for c in p]).astype(format.dtype) for p in format.layout]
        return b"".join((p << format.shift if format.shift else p).tobytes() for p in stored)


def unpack(raw: bytes, format: PixelFormat, width: int, height: int) -> list[NDArray[Any]]:
    """Integer samples come back as int32, so that differences do not wrap."""
    assert len(raw) == format.frame_bytes(width, height)
    samples = np.frombuffer(raw, format.dtype)
    if not format.is_float:
        assert not (samples & ((1 << format.shift) - 1)).any(), "the unused low bits are not zero"
        samples = samples.astype(np.int32) >> format.shift
    named = {}
    for components in format.layout:
        shape = (*format.shape(components[0], width, height), len(components))
        plane, samples = np.split(samples, [np.prod(shape)])
        named.update(zip(components, np.moveaxis(plane.reshape(shape), 2, 0), strict=True))
    return [named[component] for component in format.components]
