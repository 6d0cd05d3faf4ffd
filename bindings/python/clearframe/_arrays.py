# SPDX-License-Identifier: LGPL-2.1-or-later
"""What differs between array libraries: the way in, the stream, and how a result is made."""

import sys
from typing import Any, TypeAlias

from . import _native

# Of any library; they share no type.
Array: TypeAlias = Any

HOST = -1
# DLPack's numbers.
HOST_DEVICES, CUDA_DEVICES, CUDA = (1, 3), (2, 13), 2
DEFAULT_STREAM, NO_STREAM = 1, -1


class DeviceArray:
    """A result on a GPU, for an input whose library cannot make one. Give it to `from_dlpack`."""

    def __init__(self, filter: _native.Filter, memory: Array, shape: list[int], dtype: str) -> None:
        self._filter, self._memory = filter, memory
        self.shape, self.dtype = tuple(shape), dtype

    def __dlpack__(self, *, stream: int | None = None, **options: Any) -> Array:
        if stream not in (None, DEFAULT_STREAM, NO_STREAM):
            self._filter.order_after(stream or 0)
        return self._memory.__dlpack__(**options)

    def __dlpack_device__(self) -> tuple[int, int]:
        kind, index = self._memory.__dlpack_device__()
        return kind, index


class NumPy:
    """The other libraries override what differs."""

    def device(self, array: Array) -> int:
        return HOST

    def stream(self, device: int) -> int:
        return 0

    def export(self, array: Array, stream: int) -> Array:
        """Something that the module can import, ready for work on that stream."""
        return array

    def empty(
        self, like: Array, shape: list[int], dtype: str, filter: _native.Filter, sources: object
    ) -> Array:
        return sys.modules["numpy"].empty(shape, dtype)

    def finish(self, like: Array, result: Array) -> Array:
        return result


class Other(NumPy):
    """Any array with DLPack. Its own arrays may be immutable, so the result is made apart."""

    def device(self, array: Array) -> int:
        kind, index = array.__dlpack_device__()
        if kind not in HOST_DEVICES + CUDA_DEVICES:
            raise TypeError(f"The array is on DLPack device {kind}. Move it to the CPU or to CUDA.")
        return HOST if kind in HOST_DEVICES else int(index)

    def export(self, array: Array, stream: int) -> Array:
        if self.device(array) == HOST:
            return array
        return array.__dlpack__(stream=stream or DEFAULT_STREAM)

    def empty(
        self, like: Array, shape: list[int], dtype: str, filter: _native.Filter, sources: object
    ) -> Array:
        if self.device(like) != HOST:
            return DeviceArray(filter, filter.allocate(shape, dtype, sources), shape, dtype)
        import numpy

        return numpy.empty(shape, dtype)

    def finish(self, like: Array, result: Array) -> Array:
        if hasattr(like, "__array_namespace__"):
            return like.__array_namespace__().from_dlpack(result)
        return result


class PyTorch(NumPy):
    def __init__(self) -> None:
        self._torch = sys.modules["torch"]

    def device(self, array: Array) -> int:
        if array.is_cuda and not self._torch.version.hip:
            return int(array.get_device())
        if not array.is_cpu:
            raise TypeError(f"The tensor is on {array.device}. Move it to the CPU or to CUDA.")
        return HOST

    # The public ways to the stream and to DLPack take ten times as long.
    def stream(self, device: int) -> int:
        return 0 if device == HOST else int(self._torch._C._cuda_getCurrentRawStream(device))

    def export(self, array: Array, stream: int) -> Array:
        return self._torch.to_dlpack(array)

    def empty(
        self, like: Array, shape: list[int], dtype: str, filter: _native.Filter, sources: object
    ) -> Array:
        return like.new_empty(shape, dtype=getattr(self._torch, dtype))


class CuPy(NumPy):
    def __init__(self) -> None:
        self._cupy = sys.modules["cupy"]

    def device(self, array: Array) -> int:
        return int(array.data.device_id)

    def stream(self, device: int) -> int:
        return int(self._cupy.cuda.get_current_stream(device).ptr)

    def export(self, array: Array, stream: int) -> Array:
        return array.__dlpack__(stream=NO_STREAM)

    def empty(
        self, like: Array, shape: list[int], dtype: str, filter: _native.Filter, sources: object
    ) -> Array:
        with like.device:
            return self._cupy.ndarray(shape, dtype)


_libraries: dict[type, NumPy] = {}


def library_of(array: object) -> NumPy:
    if (kind := type(array)) not in _libraries:
        _libraries[kind] = _library_for(kind)
    return _libraries[kind]


def _library_for(kind: type) -> NumPy:
    known = {"numpy.ndarray": NumPy, "torch.Tensor": PyTorch, "cupy.ndarray": CuPy}
    for base in kind.__mro__:
        if library := known.get(f"{base.__module__}.{base.__name__}"):
            return library()
    if hasattr(kind, "__dlpack__"):
        return Other()
    raise TypeError(
        f"A {kind.__name__} is not an array. Give one from NumPy, PyTorch or CuPy, or any with "
        "DLPack; numpy.asarray makes one."
    )
