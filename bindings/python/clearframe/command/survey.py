# SPDX-License-Identifier: LGPL-2.1-or-later
"""Find out what a GPU has while the input is probed, since each CUDA context is slow to make."""

import os
import re
import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from .processes import child
from .programs import Programs

# What no other codec, format or option would change.
NO_NVENC = re.compile(
    r"Cannot load libnvidia-encode|OpenEncodeSessionEx failed: (unsupported|no encode) device"
    r"|Driver does not support the required nvenc API"
)
# A context with one queue takes half as long to make.
ONE_QUEUE = {"CUDA_DEVICE_MAX_CONNECTIONS": "1", "CUDA_DEVICE_MAX_COPY_CONNECTIONS": "1"}


@dataclass(frozen=True)
class Survey:
    gpu_works: bool = False  # if not, a trial finds the reason
    has_nvenc: bool = False

    @property
    def lacks_nvenc(self) -> bool:
        return self.gpu_works and not self.has_nvenc


@contextmanager
def survey_of(programs: Programs, device: int | str) -> Iterator[Callable[[], Survey]]:
    """It starts at once, and what is yielded waits for it."""
    if device == "cpu":
        yield Survey
        return
    gpu = ["-init_hw_device", f"cuda=gpu:{0 if device == 'auto' else device}"]
    frame = ["-f", "lavfi", "-i", "color=size=256x256,format=nv12", "-frames:v", "1"]
    encoding = ["-vf", "hwupload", "-c:v", "h264_nvenc", "-f", "null", "-"]
    line = programs.ffmpeg([*gpu, "-filter_hw_device", "gpu", *frame, *encoding])
    with child(line, stderr=subprocess.PIPE, env=os.environ | ONE_QUEUE) as process:

        def result() -> Survey:
            if any(map(NO_NVENC.search, process.stderr or [])):
                return Survey(gpu_works=True)
            return Survey() if process.wait() else Survey(gpu_works=True, has_nvenc=True)

        yield result
