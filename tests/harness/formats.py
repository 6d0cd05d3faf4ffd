# SPDX-License-Identifier: LGPL-2.1-or-later
"""How each pixel format lays out its samples, written apart from FFmpeg's own descriptors."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np


@dataclass(frozen=True)
class PixelFormat:
    name: str
    layout: tuple[str, ...]  # the components of each stored plane, in order; x is padding
    depth: int = 8  # 32 is float
    shift: int = 0  # unused low bits
    chroma_step: tuple[int, int] = (1, 1)  # pixels a chroma sample covers: across, down

    @property
    def components(self) -> str:
        """The order of Frame.planes: y, yuv, yuva, rgb or rgba."""
        return "".join(c for c in "yuvrgba" if c in "".join(self.layout))

    @property
    def is_rgb(self) -> bool:
        return "r" in self.components

    @property
    def is_yuv(self) -> bool:
        return "u" in self.components

    @property
    def has_alpha(self) -> bool:
        return "a" in self.components

    @property
    def is_float(self) -> bool:
        return self.depth == 32

    @property
    def peak(self) -> int:
        return 1 if self.is_float else (1 << self.depth) - 1

    @property
    def code_value(self) -> float:
        """The unit of tolerance: a step at 8 bits, or at 10 if deeper."""
        return 1 / 1023 if self.is_float else 1 << max(self.depth - 10, 0)

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype("<f4" if self.is_float else "<u2" if self.depth > 8 else "u1")

    def shape(self, component: str, width: int, height: int) -> tuple[int, int]:
        across, down = self.chroma_step if component in "uv" else (1, 1)
        return -(-height // down), -(-width // across)

    def frame_bytes(self, width: int, height: int) -> int:
        shapes = (self.shape(c, width, height) for c in "".join(self.layout))
        return sum(rows * columns for rows, columns in shapes) * self.dtype.itemsize


def _yuv_formats() -> Iterator[PixelFormat]:
    planar, semi_planar = ("y", "u", "v"), ("y", "uv")
    for sampling, step in {"420": (2, 2), "422": (2, 1), "444": (1, 1)}.items():
        yield PixelFormat(f"yuvj{sampling}p", planar, chroma_step=step)
        for depth in (8, 9, 10, 12, 14, 16):
            suffix = f"{sampling}p{depth if depth > 8 else ''}"
            yield PixelFormat(f"yuv{suffix}", planar, depth, 0, step)
            if depth != 14 and suffix != "420p12":
                yield PixelFormat(f"yuva{suffix}", (*planar, "a"), depth, 0, step)
    for sampling, step in {"440": (1, 2), "411": (4, 1)}.items():
        yield PixelFormat(f"yuv{sampling}p", planar, chroma_step=step)
        yield PixelFormat(f"yuvj{sampling}p", planar, chroma_step=step)
    for name, digit, step in (("nv12", 0, (2, 2)), ("nv16", 2, (2, 1)), ("nv24", 4, (1, 1))):
        yield PixelFormat(name, semi_planar, chroma_step=step)
        for depth in (10, 12, 16):
            yield PixelFormat(f"p{digit}{depth}", semi_planar, depth, 16 - depth, step)
    yield PixelFormat("nv21", ("y", "vu"), chroma_step=(2, 2))
    for depth in (10, 12):
        yield PixelFormat(f"yuv444p{depth}msb", planar, depth, 16 - depth)


def _rgb_and_gray_formats() -> Iterator[PixelFormat]:
    for name in ("rgb24", "bgr24", "rgba", "bgra", "argb", "abgr", "rgb0", "bgr0", "0rgb", "0bgr"):
        yield PixelFormat(name, (name.removesuffix("24").replace("0", "x"),))
    for suffix, depth in (("", 8), ("f32", 32)):
        yield PixelFormat(f"gbrp{suffix}", ("g", "b", "r"), depth)
        yield PixelFormat(f"gbrap{suffix}", ("g", "b", "r", "a"), depth)
        yield PixelFormat(f"gray{suffix}", ("y",), depth)
    for order in ("rgb", "rgba"):
        yield PixelFormat(f"{order}f32", (order,), 32)
    for depth in (9, 10, 12, 14, 16):
        yield PixelFormat(f"gray{depth}", ("y",), depth)
        yield PixelFormat(f"gbrp{depth}", ("g", "b", "r"), depth)
    for depth in (10, 12, 16):
        yield PixelFormat(f"gbrap{depth}", ("g", "b", "r", "a"), depth)
    for name in ("rgb48", "bgr48", "rgba64", "bgra64"):
        yield PixelFormat(name, (name[:-2],), 16)


# By FFmpeg's name, without the "le".
FORMATS = {format.name: format for format in (*_yuv_formats(), *_rgb_and_gray_formats())}
