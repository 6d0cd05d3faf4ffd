# SPDX-License-Identifier: LGPL-2.1-or-later
"""Run ffmpeg to the end, and watch its log for damage and for video that changes shape."""

import re
import signal
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from .command import Command
from .damage import Reading
from .media import Media
from .pipeline import Route
from .processes import Interrupted, ToolError, child
from .programs import Programs, file_url, first_complaint, level_of, without_passwords
from .request import mean_haze

REBUILT_GRAPH = re.compile(r"\[vf#.*Reconfiguring filter graph")
MEAN_HAZE = re.compile(r"Mean haze level: ([\d.]+)")
TOO_MANY_DECODING_ERRORS = 69  # ffmpeg's status; the file is complete all the same


@dataclass(frozen=True)
class Outcome:
    command: Command
    damage: str | None
    haze: float | None


class ShapeChangedError(Exception):
    pass


def _show(line: str) -> None:
    """Pass on warnings and progress, as ffmpeg prints them at its usual level."""
    level = level_of(line)
    if level in ("warning", "error", "fatal", "panic") or re.match(r"\[info\] (frame|size)=", line):
        text = line.replace(f"[{level}] ", "", 1).rstrip("\n")
        print(without_passwords(text), end="\r" if level == "info" else "\n", file=sys.stderr)


def _run(
    programs: Programs, media: Media, command: Command, output: Path, fit: bool, quiet: bool
) -> Outcome:
    reading = Reading(media)
    errors: list[str] = []
    levels: list[float] = []
    line = programs.ffmpeg(["-stats", *command.args, file_url(output)], "verbose")
    with child(line, stderr=subprocess.PIPE) as process:
        try:
            for text in process.stderr or []:
                reading.note(text)
                if not fit and REBUILT_GRAPH.match(text):
                    raise ShapeChangedError
                levels += map(float, MEAN_HAZE.findall(text))
                if level_of(text) in ("error", "fatal"):
                    errors = [*errors[-20:], text]
                if not quiet:
                    _show(text)
        except Interrupted:
            if media.is_live:  # let it close the file
                process.send_signal(signal.SIGINT)
                with suppress(subprocess.TimeoutExpired):
                    process.communicate(timeout=20)
            raise
        status = process.wait()
    if not quiet:
        print(file=sys.stderr)
    if status not in (0, TOO_MANY_DECODING_ERRORS):
        killed = f"it was ended by {signal.Signals(-status).name}" if status < 0 else None
        on_gpu = any(pipeline.gpu is not None for pipeline in command.pipelines)
        raise ToolError(
            f"ffmpeg failed: {killed or first_complaint(''.join(errors))}"
            + "\nIf the cause lies with the GPU, add --cpu." * on_gpu
        )
    return Outcome(command, reading.damage(programs), mean_haze(levels))


def run_command(
    programs: Programs,
    media: Media,
    route: Route,
    command_for: Callable[[Route], Command],
    output: Path,
    quiet: bool = False,
) -> Outcome:
    """Nearly all videos keep their shape, so the first try spends nothing on fitting them."""
    route = replace(route, fit=media.is_live or output.is_fifo())
    try:
        return _run(programs, media, command_for(route), output, route.fit, quiet)
    except ShapeChangedError:
        if not quiet:
            print("The video changes size or format midway. Starting again, to fit it to one.")
    return _run(programs, media, command_for(replace(route, fit=True)), output, True, quiet)
