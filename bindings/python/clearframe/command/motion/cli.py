# SPDX-License-Identifier: LGPL-2.1-or-later
"""The command line of the motion verb."""

import argparse
import math
import os
import re
from dataclasses import replace
from pathlib import Path
from typing import NoReturn

from ..destination import check_output
from ..installation import MOTION_MODULES, prepare_for_pictures
from ..processes import ToolError
from .frames import requests_for_folder
from .request import FIELD_TYPES, PLOT_TYPES, Request

USAGE = """\
usage: clearframe motion BEFORE AFTER OUTPUT [OPTIONS]
       clearframe motion FOLDER OUTPUT_FOLDER [OPTIONS]

Measures how far each point of BEFORE has moved in AFTER. OUTPUT is a .tif, .csv or .npz with
vx, vy, speed and score. A folder of frames gives a field from each frame to the next.

  NAME=VALUE       an option of blockmatch, such as block=31 or step=8
  --days N         the time between the images: give velocities, per day
  --dt SECONDS     the same, per second
  --scale METRES   the size of a pixel, for images with no georeferencing
  --band N         the band to match (default: the gray of RGB, or the first)
  --mask FILE      match only there: a raster that is not zero, or polygons
  --stable FILE    ground that has not moved, likewise: removes the offset, and gives the error
  --plot FILE      draw speed and arrows over the image; for a folder, an ending such as png
  --type ENDING    of a folder's fields (default: tif)
  --pairs          the folder holds pairs: match frames 1 and 2, 3 and 4, and so on
  --cpu            use the CPU
  --gpu[=N]        use GPU N (default 0), or fail
  --overwrite      replace OUTPUT if it exists"""

OWN_OPTIONS = {
    "mask": "Give --mask FILE",
    "inputs": "The images decide it",
    "output": "OUTPUT's ending decides it",
}


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise ToolError(f"{message}.\n{USAGE}")


def positive(text: str) -> float:
    try:
        if 0 < float(text) < math.inf:
            return float(text)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"'{text}' is not a number above zero, such as 16 or 0.002")


def _parser() -> Parser:
    parser = Parser(add_help=False, allow_abbrev=False)
    time = parser.add_mutually_exclusive_group()
    time.add_argument("--days", type=positive)
    time.add_argument("--dt", type=positive)
    parser.add_argument("--scale", type=positive)
    parser.add_argument("--band", type=int)
    parser.add_argument("--mask")
    parser.add_argument("--stable")
    parser.add_argument("--plot", type=Path)
    parser.add_argument("--type")
    parser.add_argument("--pairs", action="store_true")
    parser.add_argument("--cpu", dest="device", action="store_const", const="cpu", default="auto")
    parser.add_argument("--gpu", dest="device", type=int)
    parser.add_argument("--overwrite", action="store_true")
    return parser


def _filter_options(words: list[str]) -> dict[str, str]:
    # As in ffmpeg, one word may hold several.
    parts = [part.partition("=") for word in words for part in word.split(":")]
    options = {name.removeprefix("motion."): value for name, _, value in parts}
    for name in options.keys() & OWN_OPTIONS.keys():
        raise ToolError(f"{name}= is not an option here. {OWN_OPTIONS[name]}.")
    return options


def parse(args: list[str]) -> tuple[list[Request], Path | None]:
    """And the folder to make for them."""
    parser = _parser()
    given, words = parser.parse_known_args(["--gpu=0" if arg == "--gpu" else arg for arg in args])
    count = 2 if words and os.path.isdir(words[0]) and not _is_pair(words) else 3
    names, settings = words[:count], words[count:]
    flags = [word for word in names if word.startswith("--") and not os.path.exists(word)]
    for word in flags + [word for word in settings if not _is_option(word)]:
        parser.error(f"'{word}' is not an option")
    if len(names) < count or (_is_option(names[-1]) and not Path(names[-1]).suffix[1:].isalpha()):
        parser.error("Give BEFORE, AFTER and OUTPUT, or FOLDER and OUTPUT_FOLDER")
    if isinstance(given.device, int) and given.device < 0:
        raise ToolError("--gpu takes an index from 0 on.")
    request = Request(
        before=names[0],
        after=names[-2],
        output=Path(names[-1]),
        plot=given.plot,
        options=_filter_options(settings),
        interval=(given.days, "day") if given.days else (given.dt, "s") if given.dt else None,
        scale=given.scale,
        band=given.band,
        mask=given.mask,
        stable=given.stable,
        device=given.device,
        overwrite=given.overwrite,
    )
    if count == 2:
        return requests_for_folder(request, given.type or "tif", given.pairs), request.output
    if given.type or given.pairs:
        raise ToolError("--type and --pairs are for a folder. One file's type is OUTPUT's ending.")
    return [request], None


def _is_option(word: str) -> bool:
    return bool(re.match(r"(motion\.)?\w+=.", word))


def _is_pair(words: list[str]) -> bool:
    """Some rasters, such as Zarr, are folders."""
    return len(words) > 2 and Path(words[2]).suffix.lower() in FIELD_TYPES


def _check_types(request: Request) -> None:
    for path, types in ((request.output, FIELD_TYPES), (request.plot, PLOT_TYPES)):
        if path and path.suffix.lower() not in types:
            raise ToolError(f"{path} must end in one of: {', '.join(types)}.")


def _checked(request: Request) -> Request:
    """With the answer to any question about replacing a file."""
    overwrite = request.overwrite
    for output in filter(None, (request.output, request.plot)):
        if output.is_fifo() or output.is_char_device():
            raise ToolError(f"{output} is a pipe or a device. Give a file.")
        for name in filter(None, (request.before, request.after, request.mask, request.stable)):
            check_output(Path(name) if os.path.exists(name) else None, output, overwrite=True)
        overwrite |= check_output(None, output, request.overwrite)
    return replace(request, overwrite=overwrite)


def dispatch(args: list[str]) -> None:
    if not args or {"-h", "--help"} & set(args):
        print(USAGE)
        return
    requests, folder = parse(args)
    _check_types(requests[0])
    prepare_for_pictures(isinstance(requests[0].device, int), MOTION_MODULES)
    # Imported here, since they need the libraries.
    from .job import run_job
    from .matching import check_options

    check_options(requests[0].options)
    if folder:
        folder.mkdir(parents=True, exist_ok=True)
    failures = []
    for request in [_checked(request) for request in requests]:
        try:
            run_job(request)
        except ToolError as error:
            if len(requests) == 1:
                raise
            failures.append(f"{request.output.name}: {error}")
    if failures:
        heading = f"{len(failures)} of {len(requests)} are not done:"
        raise ToolError("\n  ".join([heading, *failures]))
