# SPDX-License-Identifier: LGPL-2.1-or-later
import ctypes
import gc

import clearframe
import pytest


@pytest.fixture(scope="session")
def library(ffmpeg, build_dir):
    """The package, with the build's module and the run's driver."""
    if not ffmpeg.on_gpu:
        ctypes.CDLL(build_dir / "tests/driver/libcuda.so.1")
    clearframe.__path__.append(str(build_dir / "bindings/python/clearframe"))
    yield clearframe
    clearframe.release_memory()
    gc.collect()
