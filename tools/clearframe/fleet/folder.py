# SPDX-License-Identifier: LGPL-2.1-or-later
"""A folder, with a job for each video."""

import hashlib
import os
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from ..containers import HOLDS_TIMESTAMPS, RAW_H264, RAW_HEVC
from ..damage import damage_report
from ..destination import partial_name
from ..processes import ToolError
from ..programs import Programs
from .job import Report, is_done
from .ledger import Ledger, fingerprint
from .request import Request, deliver

WRITABLE = HOLDS_TIMESTAMPS | RAW_H264 | RAW_HEVC
WRITABLE |= set(".3gp .asf .avi .flv .m2v .mpeg .mpg .mxf .vob .wmv .y4m".split())
# Recorders' own types, and those whose encoder this ffmpeg lacks or which are too strict.
WRITTEN_AS_MP4 = set(".dav .dv .f4v .m2t .mjpeg .mjpg .mod .ogv .tod".split())


def check_folders(source: Path, output: Path) -> None:
    if output.exists() and not output.is_dir():
        raise ToolError(f"{source} is a folder, so OUTPUT must be one too, but {output} is a file.")
    ends = source.resolve(), output.resolve()
    if ends[0].is_relative_to(ends[1]) or ends[1].is_relative_to(ends[0]):
        raise ToolError(f"{source} and {output} overlap. Choose an OUTPUT beside INPUT.")


def files_below(folder: Path, barred: frozenset[Path]) -> Iterator[Path]:
    """Through links too, but into no folder that is `barred` or that we are already in."""
    for path in sorted(folder.iterdir()):
        if not path.is_dir():
            yield path
        elif path.resolve() not in barred:
            yield from files_below(path, barred | {path.resolve()})


def output_names(request: Request, videos: list[Path]) -> dict[Path, Path]:
    def renamed(video: Path, keep_ending: bool) -> Path:
        name = request.output / video.relative_to(request.input)
        own = video.suffix if video.suffix.lower() in WRITABLE else ".mp4"
        ending = request.output_type or own
        if ending.lower() == video.suffix.lower():
            return name
        return name.with_name((name.name if keep_ending else name.stem) + ending)

    uses = Counter(renamed(video, False) for video in videos)
    return {video: renamed(video, uses[renamed(video, False)] > 1) for video in videos}


def find_videos(request: Request) -> tuple[list[Path], list[Path]]:
    """And the other files."""
    barred = frozenset(folder.resolve() for folder in (request.input, request.output))
    videos: list[Path] = []
    others: list[Path] = []
    for file in files_below(request.input, barred):
        # A name with a leading dot is some system's record of a video, such as macOS's ._clip.mp4.
        is_video = file.suffix.lower() in WRITABLE | WRITTEN_AS_MP4 and file.name[0] != "."
        (videos if is_video and file.is_file() else others).append(file)
    if not videos:
        endings = " ".join(sorted(WRITABLE | WRITTEN_AS_MP4))
        raise ToolError(f"{request.input} holds no videos. These endings count: {endings}")
    return videos, others


def run_jobs(
    programs: Programs, request: Request, outputs: dict[Path, Path], ledger: Ledger
) -> list[str]:
    """Returns a line for each video that is not written whole."""
    fleet = request.fleet(programs)
    request.output.mkdir(parents=True, exist_ok=True)
    workspace = request.workspace()
    workspace.commit({})
    prints, names = {video: fingerprint(video) for video in outputs}, {}
    for video, output in outputs.items():
        # A job is named by what it does, so its result stands whatever else comes and goes.
        digest = hashlib.sha256(prints[video].encode() + os.fsencode(output)).hexdigest()
        names[video] = workspace.name(digest[:24])
        request.add_whole_file(names[video], video, output)

    faults = []
    try:
        fleet.run(workspace.folder, list(names.values()), request.tries, all_or_none=False)
    finally:
        for video, name in names.items():
            if not is_done(name):
                faults.append(f"{video} failed, as said above. The same command tries it again.")
                continue
            damage, result = Report.load(name).damage, name.with_suffix(".out")
            outputs[video].parent.mkdir(parents=True, exist_ok=True)
            if saved := deliver(result, outputs[video], request.overwrite, whole=not damage):
                ledger.record(prints[video], saved)
            result.unlink()
            faults += [damage_report(video, damage, saved)] if damage else []
    workspace.remove()
    return faults


def dehaze_folder(programs: Programs, request: Request) -> None:
    videos, others = find_videos(request)
    ledger = Ledger(programs, request.output, request.settings)
    wanted, faults, done = {}, [], 0
    for video, output in output_names(request, videos).items():
        if output.exists() and output.samefile(video):
            faults.append(f"{output} is the input {video}, which is never overwritten.")
        elif output.exists() and not (fault := ledger.fault(video, output)):
            done += 1
        elif ledger.vouches_for(video, partial_name(output)):
            faults.append(f"{video} is damaged. What could be read is in {partial_name(output)}.")
        elif output.exists() and not request.overwrite:
            faults.append(f"{output} is not done: {fault}. --overwrite makes it again.")
        else:
            wanted[video] = output
    endings = " ".join(sorted({file.suffix.lower() for file in others if file.suffix}))
    print(
        f"{len(wanted)} videos to dehaze, {done} already in {request.output}, "
        f"{len(others)} other files left out" + f" ({endings})" * bool(endings)
    )
    if wanted:
        faults += run_jobs(programs, request, wanted, ledger)
    if faults:
        raise ToolError(
            "\n  ".join([f"{len(faults)} of {len(videos)} videos are not done:", *faults])
        )
    if wanted:
        print(f"Wrote {len(wanted)} videos to {request.output}")
