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
from typing import TextIO

from .command import Command
from .damage import Reading
from .media import Media
from .pipeline import Route
from .processes import Interrupted, ToolError, child
from .programs import Programs, file_url, first_complaint, level_of, without_passwords
from .request import mean_haze

REBUILT_GRAPH = re.compile(r"\[vf#.*Reconfiguring filter graph")
MEAN_HAZE = re.compile(r"Mean haze level: ([\d.]+)")
# ffmpeg reports its progress once all is open, and a last time however it ends.
UNDER_WAY = re.compile(r"\[info\] frame=(?!.*Lsize=)")
TOO_MANY_DECODING_ERRORS = 69  # ffmpeg's status; the file is complete all the same
SHAPE_CHANGED = "The video changes size or format midway. Starting again, to fit it to one."

Announce = Callable[[Command], None]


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


class Display:
    """What the user sees of one run, which is nothing until it begins."""

    def __init__(self, command: Command, announce: Announce | None) -> None:
        self.command, self._announce = command, announce
        self.has_begun = False
        self._held: list[str] = []

    def begin(self) -> None:
        if self._announce and not self.has_begun:
            self._announce(self.command)
            for line in self._held:
                _show(line)
        self.has_begun = True

    def note(self, line: str) -> None:
        if UNDER_WAY.match(line):
            self.begin()
        if not self.has_begun:
            self._held.append(line)
        elif self._announce:
            _show(line)

    def say(self, text: str = "", file: TextIO | None = None) -> None:
        if self._announce and self.has_begun:
            print(text, file=file)


@dataclass(frozen=True)
class Runner:
    programs: Programs
    media: Media
    command_for: Callable[[Route], Command]
    output: Path
    announce: Announce | None = None  # with none, nothing is shown
    discard: Callable[[], None] = lambda: None  # removes what a wrong guess has written

    def run(self, route: Route) -> Outcome:
        """Nearly all videos keep their shape, so the first try spends nothing on fitting them."""
        route = replace(route, fit=self.media.is_live or self.output.is_fifo())
        with suppress(ShapeChangedError):
            return (
                self._guessed(route)
                if route.survey
                else self._tried(self.command_for(route), route)
            )
        route = replace(route, fit=True, survey=None)
        return self._tried(self.command_for(route), route)

    def _tried(self, command: Command, route: Route) -> Outcome:
        display = Display(command, self.announce)
        display.begin()
        return self._watch(display, route)

    def _guessed(self, route: Route) -> Outcome:
        """If anything goes wrong, the trials are made after all, and have the last word."""
        with_trials = replace(route, survey=None)
        try:
            display = Display(self.command_for(route), self.announce)
        except ToolError:
            return self._tried(self.command_for(with_trials), route)
        try:
            outcome = self._watch(display, route)
        except ToolError:
            command = self.command_for(with_trials)
            if display.has_begun and command.args == display.command.args:
                raise
        else:
            if not outcome.damage:
                return outcome
            command = self.command_for(with_trials)
            if command.args == display.command.args:
                return outcome
        display.say("That way does not work for this input. Starting again.")
        self.discard()
        return self._tried(command, route)

    def _watch(self, display: Display, route: Route) -> Outcome:
        command, reading = display.command, Reading(self.media)
        errors: list[str] = []
        levels: list[float] = []
        line = self.programs.ffmpeg(["-stats", *command.args, file_url(self.output)], "verbose")
        with child(line, stderr=subprocess.PIPE) as process:
            try:
                for text in process.stderr or []:
                    reading.note(text)
                    if not route.fit and REBUILT_GRAPH.match(text):
                        display.begin()
                        display.say(SHAPE_CHANGED)
                        raise ShapeChangedError
                    levels += map(float, MEAN_HAZE.findall(text))
                    if level_of(text) in ("error", "fatal"):
                        errors = [*errors[-20:], text]
                    display.note(text)
            except Interrupted:
                if self.media.is_live:  # let it close the file
                    process.send_signal(signal.SIGINT)
                    with suppress(subprocess.TimeoutExpired):
                        process.communicate(timeout=20)
                raise
            status = process.wait()
        if status in (0, TOO_MANY_DECODING_ERRORS):
            display.begin()
        display.say(file=sys.stderr)
        if status not in (0, TOO_MANY_DECODING_ERRORS):
            killed = f"it was ended by {signal.Signals(-status).name}" if status < 0 else None
            on_gpu = any(pipeline.gpu is not None for pipeline in command.pipelines)
            raise ToolError(
                f"ffmpeg failed: {killed or first_complaint(''.join(errors))}"
                + "\nIf the cause lies with the GPU, add --cpu." * on_gpu
            )
        return Outcome(command, reading.damage(self.programs), mean_haze(levels))
