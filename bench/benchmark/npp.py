# SPDX-License-Identifier: LGPL-2.1-or-later
"""Calls NVIDIA's NPP on CuPy arrays, and times it as the filters are timed."""

import ctypes
from collections.abc import Callable, Sequence
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from statistics import median
from typing import Any, TypeAlias

Array: TypeAlias = Any  # of CuPy

BORDER_REPLICATE = 2


class Pair(ctypes.Structure):
    """NppiSize or NppiPoint."""

    _fields_ = (("x", ctypes.c_int), ("y", ctypes.c_int))


class StreamContext(ctypes.Structure):
    _fields_ = (
        ("stream", ctypes.c_void_p),
        ("device", ctypes.c_int),
        ("multiprocessors", ctypes.c_int),
        ("threads_a_multiprocessor", ctypes.c_int),
        ("threads_a_block", ctypes.c_int),
        ("shared_bytes_a_block", ctypes.c_size_t),
        ("major", ctypes.c_int),
        ("minor", ctypes.c_int),
        ("stream_flags", ctypes.c_uint),
        ("reserved", ctypes.c_int),
    )


@cache
def load(library: str) -> ctypes.CDLL | None:
    """A library such as nppicc, or None where it or CuPy is missing."""
    paths = sorted(Path("/usr/local/cuda/lib64").glob(f"lib{library}.so*"))
    return ctypes.CDLL(str(paths[0])) if paths and find_spec("cupy") else None


@cache
def _context() -> StreamContext:
    import cupy

    names = (
        "multiProcessorCount maxThreadsPerMultiProcessor maxThreadsPerBlock sharedMemPerBlock "
        "major minor"
    )
    properties = cupy.cuda.runtime.getDeviceProperties(0)
    return StreamContext(None, 0, *(properties[name] for name in names.split()))


def address(array: Array) -> ctypes.c_void_p:
    return ctypes.c_void_p(array.data.ptr)


def image(array: Array) -> tuple[ctypes.c_void_p, int]:
    return address(array), array.strides[0]


def call(library: ctypes.CDLL, function: str, *args: object) -> None:
    if status := library[f"{function}_Ctx"](*args, _context()):
        raise RuntimeError(f"{function} gave status {status}")


def time_in_rotation(work: Callable[[Any], None], frames: Sequence[Any], rounds: int = 5) -> float:
    """Median milliseconds of work(frame), by CUDA events."""
    import cupy

    work(frames[0])
    events = [(cupy.cuda.Event(), cupy.cuda.Event()) for _ in range(rounds * len(frames))]
    # The GPU is kept busy until all is queued, so that Python's own time is left out.
    cupy.RawKernel(
        'extern "C" __global__ void spin() { auto t = clock64(); while (clock64() - t < 1e8); }',
        "spin",
    )((1,), (1,), ())
    for i, (start, end) in enumerate(events):
        start.record()
        work(frames[i % len(frames)])
        end.record()
    cupy.cuda.Device().synchronize()
    return float(median(cupy.cuda.get_elapsed_time(*pair) for pair in events))
