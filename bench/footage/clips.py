# SPDX-License-Identifier: LGPL-2.1-or-later
"""A clip in memory. Frames are yuv420p: rows of luma, and half as many more of chroma."""

import re
import subprocess
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Frames: TypeAlias = NDArray[np.uint8]
RAW = ["-f", "rawvideo", "-pix_fmt", "yuv420p"]


@dataclass(frozen=True)
class Reel:
    ffmpeg: Path
    frames: Frames

    @staticmethod
    def read(ffmpeg: Path, path: Path, count: int, widest: int) -> "Reel":
        shrink = f"scale='trunc(min(iw,{widest})/4)*4':-4:flags=area,showinfo"
        frames = ["-frames:v", str(count), "-fps_mode", "passthrough"]
        command = [str(ffmpeg), "-i", f"file:{path}", "-vf", shrink, *frames, *RAW, "-"]
        done = subprocess.run(command, capture_output=True, check=True)
        width, height = map(int, re.findall(rb" s:(\d+)x(\d+) ", done.stderr)[0])
        return Reel(
            ffmpeg, np.frombuffer(done.stdout, np.uint8).reshape(-1, height * 3 // 2, width)
        )

    @property
    def luma(self) -> Frames:
        return np.ascontiguousarray(self.frames[:, : self.frames.shape[1] * 2 // 3])

    @property
    def format_args(self) -> list[str]:
        return [*RAW, "-s", f"{self.luma.shape[2]}x{self.luma.shape[1]}"]

    def holding(self, samples: bytes) -> "Reel":
        return replace(self, frames=np.frombuffer(samples, np.uint8).reshape(self.frames.shape))

    def _ffmpeg(self, args: list[str], stdin: bytes) -> bytes:
        return subprocess.check_output([str(self.ffmpeg), "-v", "error", *args, "-"], input=stdin)

    def filtered(self, graph: str) -> "Reel":
        args = [*self.format_args, "-i", "-", "-vf", graph, *RAW]
        return self.holding(self._ffmpeg(args, self.frames.tobytes()))

    def compressed(self) -> "Reel":
        encode = [*self.format_args, "-i", "-", "-c:v", "libx264", "-threads", "1", "-f", "h264"]
        coded = self._ffmpeg(encode, self.frames.tobytes())
        return self.holding(self._ffmpeg(["-f", "h264", "-i", "-", *RAW], coded))
