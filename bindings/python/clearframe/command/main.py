# SPDX-License-Identifier: LGPL-2.1-or-later
"""The commands' entry points."""

import os
import signal
import sys
from functools import partial

from . import installation
from .chain import is_chain
from .processes import ToolError, run_tool
from .programs import Programs

USAGE = """\
usage: clearframe VERB ...

  dehaze INPUT OUTPUT      clear the haze from a video, a picture or a folder
  denoise INPUT OUTPUT     remove their noise
  stabilize INPUT OUTPUT   steady a video, or a folder of them
  fleet INPUT OUTPUT       any of those for video, on many GPUs or hosts
  motion A B OUTPUT        measure the motion between two images, as a map of velocities
  install frei0r           add the plugin for video editors, for this user
  install pictures         add the libraries that read pictures, where pip has not

The first three can be chained, with one decode and one encode: stabilize,denoise,dehaze
Each verb takes --help."""


def _dispatch(args: list[str]) -> None:
    match args:
        case [] | ["-h" | "--help"] | ["install", "-h" | "--help"]:
            print(USAGE)
        case ["install", "frei0r"]:
            installation.install_frei0r()
        case ["install", "pictures"]:
            installation.install_pictures()
        case _:
            raise ToolError(f"'{' '.join(args[:2])}' is not a command.\n{USAGE}")


# Each verb loads only its own modules, which are most of a short run's time.
def _filter(args: list[str], verb: str = "dehaze") -> None:
    from .cli import dispatch

    dispatch(args, verb)


def _fleet(args: list[str]) -> None:
    if args[:1] == ["--connect"]:  # for each call of ssh
        from .fleet.hosts import connect

        connect(args[1:])
    from .fleet.cli import dispatch

    dispatch(args)


def _motion(args: list[str]) -> None:
    from .motion.cli import dispatch

    dispatch(args)


def clearframe() -> None:
    match sys.argv[1:]:
        case ["dehaze", *args]:
            run_tool("dehaze", _filter, args)
        case [verb, *args] if is_chain(verb):
            run_tool(f"clearframe {verb}", partial(_filter, verb=verb), args)
        case ["fleet", *args]:
            run_tool("dehaze-fleet", _fleet, args)
        case ["motion", *args]:
            run_tool("clearframe motion", _motion, args)
        case args:
            run_tool("clearframe", _dispatch, args)


def dehaze() -> None:
    run_tool("dehaze", _filter, sys.argv[1:])


def dehaze_fleet() -> None:
    run_tool("dehaze-fleet", _fleet, sys.argv[1:])


def _become(name: str) -> None:
    def execute(args: list[str]) -> None:
        program = Programs.find().folder / name
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # which Python ignores
        os.execv(program, [str(program), *args])

    run_tool(f"clearframe-{name}", execute, sys.argv[1:])


def ffmpeg() -> None:
    _become("ffmpeg")


def ffprobe() -> None:
    _become("ffprobe")
