# SPDX-License-Identifier: LGPL-2.1-or-later
"""Makes the input, and measures filters with the timer and with ffmpeg."""

import json
import os
import shlex
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import chain
from .results import Result
from .scene import hazy_scene


class Size(NamedTuple):
    width: int
    height: int

    def __str__(self) -> str:
        return f"{self.width}x{self.height}"


FULL_HD = Size(1920, 1080)
UHD = Size(3840, 2160)
SMOKE_SIZE = Size(64, 32)

HANG_SECONDS = 120
# More copies, stamps and time between them steady the figure, and lengthen the run.
FURTHER_COPIES = 8
STAMPS = 7
INTERVAL_MS = 60
LONGEST_DELAY = 45  # frames; those at the end of a stream take less time
GOP = 30  # a second
BITS_A_PIXEL_SECOND = 4  # 8 Mbit/s at 1080p, and 33 at 4K


@dataclass(frozen=True)
class Clip:
    """Raw video."""

    path: Path
    size: Size
    format: str
    frames: int = 1

    @property
    def timer_fields(self) -> list[object]:
        return [self.path, self.size, self.format]

    def input_args(self, frames: int = 1) -> list[object]:
        raw: list[object] = ["-f", "rawvideo", "-pixel_format", self.format, "-s", self.size]
        return [*raw, "-stream_loop", frames - 1, "-i", self.path]


def copied_bytes(*clips: Clip) -> int:
    """By a copy that reads and writes as much, in all, as a frame of each."""
    return sum(clip.path.stat().st_size // clip.frames for clip in clips) // 2


@dataclass(frozen=True)
class Bench:
    build_dir: Path
    folder: Path  # for generated input
    smoke: bool = False  # tiny frames and few of them

    def card(self) -> str:
        return str(self._timer(["device"])[0]["name"])

    def picture(self, size: Size) -> NDArray[np.uint8]:
        """The scene as RGB, for a peer."""
        return hazy_scene(*(SMOKE_SIZE if self.smoke else size))

    def clip(self, format: str, size: Size, shift: int = 0) -> Clip:
        """The scene in a pixel format, moved right by `shift` pixels."""
        picture = self.picture(size)
        size = Size(picture.shape[1], picture.shape[0])
        clip = Clip(self.folder / f"{size}-{shift}.{format}", size, format)
        if not clip.path.exists():
            rgb = Clip(self.folder / "scene.rgb", size, "rgb24")
            rgb.path.write_bytes(np.roll(picture, shift, axis=1).tobytes())
            self._ffmpeg(*rgb.input_args(), "-pix_fmt", format, "-f", "rawvideo", clip.path)
        return clip

    def footage(self, format: str, size: Size, sigma: float) -> Clip:
        """A few frames of the scene, shaken, with noise of this many 8-bit codes."""
        still = self.clip(format, size)
        clip = Clip(self.folder / f"{still.size}-noise{sigma}.{format}", still.size, format, 6)
        if not clip.path.exists():
            # The noise filter's Gaussian has this deviation for each unit of strength.
            noise = f"noise=alls={round(sigma / 0.577)}:allf=t"
            shaken = "crop=iw-32:ih-16:16+14*sin(2*n):8+6*cos(5*n)"
            graph = f"{shaken},scale={still.size},format=yuv420p,{noise},format={format}"
            self._ffmpeg(*still.input_args(clip.frames), "-vf", graph, "-f", "rawvideo", clip.path)
        return clip

    def gpu_filter(
        self, result: Result, graph: str, *inputs: Clip, output_format: str | None = None
    ) -> None:
        """Fill in both times, the copy and the scratch memory of a CUDA filter.

        Copies of a filter for footage go side by side: each would leave the next nothing to do.
        """
        first = inputs[0]
        output = self.clip(output_format, first.size) if output_format else first
        count = 2 if self.smoke else 200
        fields = [field for clip in inputs for field in clip.timer_fields]
        timed, copy = self._timer(
            ["gpu", count, graph, *fields], ["copy", count, copied_bytes(*inputs, output)]
        )
        result.alone, result.copy = timed["ms"], copy["ms"]
        result.scratch_mb = timed["scratch_bytes"] / 1e6

        further = 1 if self.smoke else FURTHER_COPIES
        interval = 1 if self.smoke else max(2, round(INTERVAL_MS / further / timed["wall_ms"]))
        rotation = int(timed["rotation"])

        def chain_ms(copies: int) -> float:
            if len(inputs) == first.frames == 1 and output.format == first.format:
                filters = chain.in_series(graph, copies)
            else:
                filters = chain.side_by_side(graph, copies, len(inputs))
            args = [arg for clip in inputs for arg in clip.input_args(rotation)]
            args += ["-init_hw_device", "cuda=gpu:0,native_formats=1", "-filter_hw_device", "gpu"]
            frames = interval * STAMPS + (0 if self.smoke else LONGEST_DELAY)
            sources = chain.looped_uploads(len(inputs), rotation, frames)
            stamps = 3 if self.smoke else STAMPS
            times = self._stamp_times(args, sources + filters, interval, stamps)
            return chain.ms_per_frame(times, interval)

        result.in_ffmpeg = (chain_ms(1 + further) - chain_ms(1)) / further

    def gpu_peer(self, graph: str, clip: Clip) -> float:
        """Milliseconds a frame of another CUDA filter, alone."""
        return float(self._timer(["gpu", 30, graph, *clip.timer_fields])[0]["ms"])

    def heavy_gpu_filter(self, result: Result, graph: str, *inputs: Clip) -> None:
        """Fill in the time and scratch memory of a filter too large to chain copies of."""
        fields = [field for clip in inputs for field in clip.timer_fields]
        (timed,) = self._timer(["gpu", 3, graph, *fields])
        result.alone, result.scratch_mb = timed["ms"], timed["scratch_bytes"] / 1e6

    def first_run(self, graph: str, clip: Clip) -> float:
        """Milliseconds for a graph's first frames, in a new process with an empty driver cache."""
        with tempfile.TemporaryDirectory() as cache:
            job = "\t".join(map(str, ["first", 2, graph, *clip.timer_fields])) + "\n"
            done = self._run("bench/timer", stdin=job, environment={"CUDA_CACHE_PATH": cache})
        return float(json.loads(done.stdout)["ms"])

    def cpu_filter(
        self,
        result: Result,
        graph: str,
        *inputs: Clip,
        threads: int = 1,
        count: int = 40,
        output_format: str | None = None,
    ) -> None:
        """Fill in the time of a CPU filter, and of one thread's copy of the same bytes."""
        output = self.clip(output_format, inputs[0].size) if output_format else inputs[0]
        count = 2 if self.smoke else count
        fields = [field for clip in inputs for field in clip.timer_fields]
        timed, copy = self._timer(
            ["cpu", count, threads, graph, *fields],
            ["memcpy", count, copied_bytes(*inputs, output)],
        )
        result.alone, result.copy = timed["ms"], copy["ms"]

    def after_nvdec(
        self, graph: str, size: Size, streams: int = 1, seconds: int = 14, is_noisy: bool = False
    ) -> float:
        """Milliseconds a frame to decode a panning H.264 clip and run `graph` on it.

        Each stream is a process, and the figure is over the frames of all.
        """
        path = self.folder / f"{size}-{seconds}-{is_noisy}.h264"
        interval = 2 * GOP
        stamps = seconds * GOP // interval
        if not path.exists():
            clip = self.footage("nv12", size, 10) if is_noisy else self.clip("nv12", size)
            source = clip.input_args(GOP // clip.frames)
            rate = BITS_A_PIXEL_SECOND * size.width * size.height
            encoder = ["-c:v", "libx264", "-preset", "veryfast", "-b:v", rate, "-f", "h264"]
            one_gop = self._ffmpeg(
                "-r", GOP, *source, "-vf", "scroll=h=0.002", *encoder, "-"
            ).stdout
            # -stream_loop would drain the decoder at each turn.
            path.write_bytes(one_gop * seconds)
        args: list[object] = ["-hwaccel", "cuda", "-hwaccel_output_format", "cuda", "-i", path]

        def stream(_: int) -> list[float]:
            return self._stamp_times(args, f"[0]{graph}", interval, stamps)

        with ThreadPoolExecutor(streams) as pool:
            times = list(pool.map(stream, range(1 if self.smoke else streams)))
        return chain.ms_per_frame_together(times, interval)

    def _stamp_times(
        self, args: list[object], graph: str, interval: int, stamps: int
    ) -> list[float]:
        done = self._ffmpeg(
            *("-noauto_conversion_filters", *args),
            *("-filter_complex", f"{graph},{chain.stamps(interval)}"),
            *("-fps_mode", "passthrough", "-frames:v", stamps, "-f", "null", "-"),
        )
        return chain.stamp_times(done.stderr.decode(errors="replace"), stamps)

    def _timer(self, *jobs: list[object]) -> list[dict[str, Any]]:
        lines = "".join("\t".join(map(str, job)) + "\n" for job in jobs)
        return list(map(json.loads, self._run("bench/timer", stdin=lines).stdout.splitlines()))

    def _ffmpeg(self, *args: object) -> subprocess.CompletedProcess[bytes]:
        return self._run("ffmpeg", "-hide_banner", "-nostdin", "-nostats", *args)

    def _run(
        self,
        program: str,
        *args: object,
        stdin: str = "",
        environment: dict[str, str] | None = None,
    ) -> subprocess.CompletedProcess[bytes]:
        command = [str(word) for word in (self.build_dir / program, *args)]
        done = subprocess.run(
            command,
            input=stdin.encode(),
            env=os.environ | (environment or {}),
            capture_output=True,
            timeout=HANG_SECONDS,
            check=False,
        )
        if done.returncode:
            log = done.stderr.decode(errors="replace")[-1500:]
            raise RuntimeError(f"{shlex.join(command)}\nexit status {done.returncode}\n{log}")
        return done
