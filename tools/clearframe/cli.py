# SPDX-License-Identifier: LGPL-2.1-or-later
"""The command line of the dehaze tool."""

import filecmp
import shlex
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

from .command import Command, build_command
from .containers import HOLDS_ROTATION, has_picture_name
from .damage import damage_report
from .destination import check_output, draft_of, free_name
from .losses import losses
from .media import Media, Source, inspect
from .pipeline import Route, check_options
from .processes import Interrupted, ToolError, run_tool
from .programs import Programs, file_url, without_passwords
from .running import run_command
from .sample import hazy_town
from .settings import SHARED_USAGE, Parser, Settings

USAGE = f"""\
usage: dehaze [INPUT OUTPUT [OPTIONS]]

Clears the haze from a video, a picture or a URL, on the GPU where there is one.
With no arguments, makes a hazy sample and writes a before-and-after picture.

  --cpu                 use the CPU
  --gpu[=N]             use GPU N (default 0), or fail
{SHARED_USAGE}"""


@dataclass(frozen=True)
class Request:
    source: Source
    output: Path
    settings: Settings = field(default_factory=Settings)
    device: int | str = "auto"
    overwrite: bool = False


def parse(args: list[str]) -> Request:
    parser = Parser(USAGE)
    parser.add_argument("--cpu", dest="device", action="store_const", const="cpu", default="auto")
    parser.add_argument("--gpu", dest="device", type=int)
    words = [*args[:2], *("--gpu=0" if word == "--gpu" else word for word in args[2:])]
    given, settings = parser.read(words)
    source, output = Source(args[0]), Path(args[1])
    source.check()
    overwrite = check_output(source.path, output, given.overwrite)
    return Request(source, output, settings, given.device, overwrite)


def announce(programs: Programs, media: Media, command: Command, output: Path) -> None:
    seconds = media.contents.seconds
    length = f", {seconds:.1f} s" if seconds and not media.is_picture else ""
    for pipeline, encoder in zip(command.pipelines, command.encoders, strict=True):
        frame, codec = pipeline.track.frame, pipeline.track.stream.codec
        print(f"Input: {frame.width}x{frame.height} {codec} {frame.pixels.name}{length}")
        print(f"Dehazing on {pipeline.description}")
        print(f"Encoder: {encoder.name}")
    line = [str(programs.folder / "ffmpeg"), "-v", "warning", "-stats", *command.args]
    print(f"Running: {without_passwords(shlex.join([*line, file_url(output)]))}")


def dehaze(programs: Programs, request: Request) -> None:
    output, settings = request.output, request.settings
    check_options(programs, settings.filter_options)
    media = inspect(programs, request.source, settings)
    if has_picture_name(output) and not media.is_picture:
        raise ToolError(f"{media.source} is a video, so OUTPUT must be one too, such as clear.mp4.")

    def command_for(route: Route) -> Command:
        command = build_command(programs, media, settings, route, output)
        announce(programs, media, command, output)
        return command

    route = Route(request.device, output.suffix.lower() in HOLDS_ROTATION and not media.is_picture)
    with draft_of(output, request.overwrite) as draft:
        try:
            outcome = run_command(programs, media, route, command_for, draft.path)
        except (Interrupted, ToolError):
            # A camera cannot play it again.
            if media.is_live and (saved := draft.deliver_partial()):
                print(f"What was recorded is in {saved}")
            raise
        results = [pipeline.result for pipeline in outcome.command.pipelines]
        for note in outcome.command.notes + losses(programs, media, results, draft.path, settings):
            print(f"Note: {note}.")
        if outcome.damage:
            raise ToolError(damage_report(media.source, outcome.damage, draft.deliver_partial()))
        draft.deliver()
    print(f"Wrote {output}")


def demonstrate(programs: Programs) -> None:
    with tempfile.TemporaryDirectory() as folder:
        drawing = Path(folder, "town.ppm")
        hazy, clear, both = (Path(folder, f"dehaze-sample{p}.png") for p in ("-hazy", "-clear", ""))

        def write(args: list[str], picture: Path) -> None:
            if reason := programs.trial([*args, "-update", "1", file_url(picture)]):
                raise ToolError(f"Cannot write {picture}: {reason}")

        drawing.write_bytes(hazy_town())
        write(["-i", file_url(drawing)], hazy)
        dehaze(programs, Request(Source(str(hazy)), clear))
        write(["-i", file_url(hazy), "-i", file_url(clear), "-filter_complex", "hstack"], both)
        for picture in (hazy, clear, both):
            name = Path(picture.name)
            if not (name.is_file() and filecmp.cmp(name, picture, shallow=False)):
                name = free_name(name)
                name.write_bytes(picture.read_bytes())
    print(f"Before and after: {name}")


def dispatch(args: list[str]) -> None:
    if args in (["-h"], ["--help"]):
        print(USAGE)
    elif not args:
        demonstrate(Programs.find())
    else:
        request = parse(args)  # before a build that may take minutes
        dehaze(Programs.find(), request)


def main() -> None:
    run_tool("dehaze", dispatch)
