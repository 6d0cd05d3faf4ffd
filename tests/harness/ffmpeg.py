# SPDX-License-Identifier: LGPL-2.1-or-later
"""Runs the built programs, on the host-run driver or on a GPU."""

import os
import re
import shlex
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from .frame import Frame
from .graph import FilterJob

# A run that hangs fails its test and not the whole suite. Nothing sound comes near this.
HANG_SECONDS = 600

# What the host-run driver, the sanitizers and compute-sanitizer print when they find a bug.
BUG_REPORT = re.compile(r"host-run driver: fault|Sanitizer:|runtime error:|SUMMARY: [1-9]")

# Say where undefined behaviour has trapped. Our strstr and the driver's memmem search megabytes of
# PTX, whose end strlen has checked, and the sanitizer would check it all again at each call. Deep
# records of who allocated are slow, and with fewer than two frames no leak would be reported.
ASAN_OPTIONS = "handle_sigill=1:intercept_strstr=0:intercept_memmem=0:malloc_context_size=3"

# Settings of the host-run driver: {"memory": 1000} sets CF_DRIVER_MEMORY.
DriverSettings = Mapping[str, int | str]
Clip = Frame | Sequence[Frame]


@dataclass(frozen=True)
class Outcome:
    status: int
    stdout: bytes
    log: str
    report: dict[str, int]  # the host-run driver's counts; empty on a GPU


@dataclass(frozen=True)
class Filtered:
    frames: list[Frame]
    log: str
    report: dict[str, int]

    @property
    def frame(self) -> Frame:
        (only,) = self.frames
        return only


@dataclass(frozen=True)
class FFmpeg:
    build_dir: Path
    on_gpu: bool = False
    wrapper: Sequence[str] = ()  # goes before each command that uses CUDA

    @cached_property
    def configuration(self) -> str:
        return self.run("-buildconf").stdout.decode()

    @property
    def has_cuda_compiler(self) -> bool:
        return re.search(r"--enable-cuda-(nvcc|llvm)", self.configuration) is not None

    @property
    def is_sanitized(self) -> bool:
        return "-fsanitize" in self.configuration

    @property
    def keeps_stock_bilateral(self) -> bool:
        return "--disable-filter=bilateral_cuda" in self.configuration

    def environment(self, driver: DriverSettings | None = None) -> dict[str, str]:
        """The environment in which a program finds the right libcuda.so.1."""
        if self.on_gpu:
            assert not driver, "mark this test host_driver"
            return dict(os.environ)
        folder = self.build_dir / "tests/driver"
        search_path = [str(folder), *filter(None, [os.environ.get("LD_LIBRARY_PATH")])]
        settings = {f"CF_DRIVER_{key.upper()}": str(value) for key, value in (driver or {}).items()}
        settings["ASAN_OPTIONS"] = f"{ASAN_OPTIONS}:{os.environ.get('ASAN_OPTIONS', '')}"
        return {**os.environ, **settings, "LD_LIBRARY_PATH": os.pathsep.join(search_path)}

    def run(
        self,
        *args: str | Path,
        program: str = "ffmpeg",
        fails: bool | None = False,
        driver: DriverSettings | None = None,
        cwd: Path | None = None,
        environment: Mapping[str, str] | None = None,
    ) -> Outcome:
        """Run a built program, and assert that it succeeds, or `fails`; None allows either.

        A crash, a leak or a sanitizer's report is never an acceptable way to fail.
        """
        words = [str(arg) for arg in args]
        quiet = {"ffmpeg": ["-hide_banner", "-nostdin", "-nostats"], "ffprobe": ["-hide_banner"]}
        wrapper = self.wrapper if any("cuda" in word for word in words) else ()
        command = [*wrapper, str(self.build_dir / program), *quiet.get(program, []), *words]
        with tempfile.NamedTemporaryFile("r") as report_file:
            done = subprocess.run(
                command,
                env={
                    **self.environment(driver),
                    "CF_DRIVER_REPORT": report_file.name,
                    **(environment or {}),
                },
                cwd=cwd,
                capture_output=True,
                timeout=HANG_SECONDS,
                check=False,
            )
            report = {name: int(count) for name, count in map(str.split, report_file)}
        log = done.stderr.decode(errors="replace")
        # compute-sanitizer reports on standard output.
        printed = log + (done.stdout.decode(errors="replace") if wrapper else "")
        account = f"{shlex.join(command)}\nexit status {done.returncode}\n{printed[-6000:]}"
        assert done.returncode >= 0, account
        assert not BUG_REPORT.search(printed), account
        assert fails is None or fails == (done.returncode != 0), account
        return Outcome(done.returncode, done.stdout, log, report)

    def filter(
        self, filters: str, *inputs: Clip, driver: DriverSettings | None = None, **options: Any
    ) -> Filtered:
        """Run frames through `filters`, with no conversion. `options` are FilterJob's."""
        job = FilterJob(filters, _as_lists(inputs), **options)
        with tempfile.TemporaryDirectory() as folder:
            outcome = self.run(*job.prepare(Path(folder)), driver=driver, cwd=Path(folder))
            return Filtered(job.collect(Path(folder), outcome.log), outcome.log, outcome.report)

    def filter_error(
        self, filters: str, *inputs: Clip, driver: DriverSettings | None = None, **options: Any
    ) -> str:
        """Like filter(), for a run that must fail cleanly. Returns the log."""
        job = FilterJob(filters, _as_lists(inputs), **options)
        with tempfile.TemporaryDirectory() as folder:
            args = job.prepare(Path(folder))
            return self.run(*args, fails=True, driver=driver, cwd=Path(folder)).log


def _as_lists(clips: Sequence[Clip]) -> list[list[Frame]]:
    return [[clip] if isinstance(clip, Frame) else list(clip) for clip in clips]
