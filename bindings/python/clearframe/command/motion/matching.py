# SPDX-License-Identifier: LGPL-2.1-or-later
"""Hands windows of two scenes to the library, on the CPU or a GPU."""

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np

from ... import _native
from ..._arrays import Array, DeviceArray
from ..._filters import BlockMatcher, blockmatch
from ..processes import ToolError

# Below this, the CPU is done before a GPU has started.
PIXELS_FOR_A_GPU = 16_000_000


def check_options(options: Mapping[str, Any]) -> None:
    try:
        BlockMatcher().set(**options)
        for value in options.values():
            if value.lower().lstrip("+-").startswith("0x"):
                raise ValueError(f"{value} is not a decimal number. Give one.")
    except (TypeError, ValueError) as error:
        raise ToolError(str(error)) from None


def _as_the_library_takes_them(
    pair: list[np.ma.MaskedArray],
) -> tuple[list[np.ndarray], int | None]:
    """And the value of their holes. A match is blind to an offset, and integers are quicker."""
    dtype = np.result_type(*pair)
    if dtype.kind in "iu" and dtype.itemsize <= 2:
        unsigned = np.dtype(f"u{dtype.itemsize}")
        codes = [
            (i.data.astype(dtype) - dtype.type(np.iinfo(dtype).min)).view(unsigned) for i in pair
        ]
        if not any(image.mask.any() for image in pair):
            return codes, None
        is_free = np.ones(1 << 8 * dtype.itemsize, bool)
        for image, own in zip(pair, codes, strict=True):
            is_free[own[~image.mask]] = False
        if is_free.any():
            spare = int(is_free.argmax())
            for image, own in zip(pair, codes, strict=True):
                own[image.mask] = spare
            return codes, spare
    return [_as_floats(image) for image in pair], None


def _as_floats(image: np.ma.MaskedArray) -> np.ndarray:
    some = image[::8, ::8].compressed()
    # Wide types would lose their last digits to a large offset.
    middle = np.median(some) if some.size and not np.can_cast(image.dtype, np.float32) else 0
    with np.errstate(over="ignore"):
        floats = (image.data - middle).astype(np.float32)
    floats[image.mask] = np.nan
    return floats


class Matcher:
    def __init__(self, device: int | str, pixels: int) -> None:
        self._gpu: _native.Filter | None = None
        if device == "cpu" or (device == "auto" and pixels < PIXELS_FOR_A_GPU):
            return
        try:
            self._gpu = _native.Filter("blockmatch", 0 if device == "auto" else int(device))
        except (ValueError, RuntimeError, MemoryError) as error:
            if device != "auto":
                raise ToolError(f"Cannot use GPU {device}: {error}\n--cpu does without.") from None

    @property
    def place(self) -> str:
        return "a GPU" if self._gpu else "the CPU"

    def match(
        self, pair: list[np.ma.MaskedArray], mask: np.ndarray | None, options: Mapping[str, Any]
    ) -> np.ndarray:
        """u, v and score."""
        images, nodata = _as_the_library_takes_them(pair)
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")  # they would be of one tile
                field = blockmatch(
                    *map(self._upload, images),
                    mask=None if mask is None else self._upload(mask.view(np.uint8)),
                    **{**options, "nodata": nodata},
                )
            return np.array([self._download(plane) for plane in field[:3]])
        except (ValueError, RuntimeError, MemoryError) as error:
            advice = "\n--cpu does without the GPU." if self._gpu else ""
            raise ToolError(f"Cannot match on {self.place}: {error}{advice}") from None

    def _upload(self, array: np.ndarray) -> Array:
        if not self._gpu:
            return array
        shape, dtype = list(array.shape), array.dtype.name
        memory = self._gpu.allocate(shape, dtype, None)
        self._gpu.transfer(np.ascontiguousarray(array), memory)
        return DeviceArray(self._gpu, memory, shape, dtype)

    def _download(self, plane: Array) -> Array:
        if not self._gpu:
            return plane
        array = np.empty(plane.shape, np.float32)
        self._gpu.transfer(plane, array)
        return array
