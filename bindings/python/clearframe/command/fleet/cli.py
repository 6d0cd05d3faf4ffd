# SPDX-License-Identifier: LGPL-2.1-or-later
"""The command line of dehaze-fleet."""

import re
from dataclasses import replace
from pathlib import Path

from ..chain import names_in
from ..containers import WRITABLE_VIDEO
from ..destination import check_output
from ..folders import check_folders
from ..media import Source
from ..processes import ToolError
from ..programs import Programs
from ..settings import SHARED_USAGE, Parser
from . import worker
from .folder import filter_folder
from .hosts import LOCAL, Host
from .request import Request
from .video import filter_video

USAGE = f"""\
usage: dehaze-fleet INPUT OUTPUT [OPTIONS]

Filters a long video in chunks, or a folder of videos, on many GPUs or hosts.
After a failure or an interruption, the same command does only what is left.

  --filters=CHAIN       such as denoise or stabilize,denoise,dehaze (default: dehaze)
  --host=[N/]HOST       work on this ssh host, N jobs at once (default: one a GPU);
                        repeat it, or use commas; ':' is this machine, the default
  --gpus=0,1            use only these GPUs of each host
  --cpu                 use no GPU
  --chunk=SECONDS       the least length of a chunk (default 60)
  --tries=N             how often a job is tried (default 3)
  --ssh=COMMAND         such as 'ssh -F fleet.conf'
  --scratch=FOLDER      keep the work in progress here, and not beside OUTPUT
  --type=ENDING         write a folder's videos as this type, such as mov
{SHARED_USAGE}"""


def host_list(text: str) -> list[Host]:
    found = [re.fullmatch(r"(?:([1-9]\d*)/)?(:|\w[\w.@:-]*)", h.strip()) for h in text.split(",")]
    if not all(found):
        raise ValueError(text)
    return [Host(host[2], int(host[1]) if host[1] else None) for host in found if host]


def gpu_list(text: str) -> str:
    return ",".join(str(int(index)) for index in text.split(","))


def video_type(text: str) -> str:
    ending = f".{text.removeprefix('.')}"
    if ending.lower() not in WRITABLE_VIDEO:
        raise ValueError(text)
    return ending


def parse(args: list[str]) -> Request:
    parser = Parser(USAGE)
    parser.add_argument("--filters", type=names_in, default=["dehaze"])
    parser.add_argument("--host", type=host_list, action="extend")
    devices = parser.add_mutually_exclusive_group()
    devices.add_argument("--gpus", type=gpu_list)
    devices.add_argument("--cpu", dest="gpus", action="store_const", const="none")
    parser.add_argument("--chunk", type=float, default=60)
    parser.add_argument("--tries", type=int, default=3)
    parser.add_argument("--ssh", default="ssh")
    parser.add_argument("--scratch", type=Path)
    parser.add_argument("--type", type=video_type)
    given, settings = parser.read(args)
    if not (given.chunk > 0 and given.tries > 0):
        raise ToolError("--chunk and --tries must be above 0.")
    if given.scratch and not given.scratch.is_dir():
        raise ToolError(f"The folder {given.scratch} does not exist. Create it first.")
    if not Source(args[0]).path:
        raise ToolError("INPUT must be a file or a folder. For a URL, use dehaze.")
    if given.type and not Path(args[0]).is_dir():
        raise ToolError("--type is for a folder. One video's type is OUTPUT's ending.")
    return Request(
        input=Path(args[0]),
        output=Path(args[1]),
        settings=settings,
        overwrite=given.overwrite,
        output_type=given.type,
        hosts=list({host.login: host for host in given.host or [Host(LOCAL)]}.values()),
        gpus=given.gpus or "all",
        chunk_seconds=given.chunk,
        tries=given.tries,
        ssh=given.ssh,
        scratch=given.scratch,
    )


def dispatch(args: list[str]) -> None:
    match args:
        case [] | ["-h"] | ["--help"]:
            print(USAGE)
        case ["--describe", gpus]:
            worker.describe(Programs.find(), gpus)
        case ["--try", question, gpus]:
            worker.try_encoders(Programs.find(), question, gpus)
        case ["--work", gpus, name]:
            worker.work(Programs.find(), gpus, Path(name))
        case _:
            request = parse(args)
            if request.input.is_dir():
                check_folders(request.input, request.output)
                filter_folder(Programs.find(), request)
            else:
                Source(str(request.input)).check()
                overwrite = check_output(request.input, request.output, request.overwrite)
                filter_video(Programs.find(), replace(request, overwrite=overwrite))
