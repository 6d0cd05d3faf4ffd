# SPDX-License-Identifier: LGPL-2.1-or-later
"""What runs on each host."""

import base64
import ctypes
import fcntl
import json
import os
import socket
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import count
from pathlib import Path

from ..command import Command, build_command, video_args, write_fault
from ..containers import HOLDS_ROTATION, QUICKTIME
from ..losses import losses
from ..media import Media, Source, inspect
from ..pipeline import Route, choose_pipeline, input_args
from ..processes import ToolError
from ..programs import Programs, file_url
from ..running import Runner
from .hosts import LOCAL
from .job import PROTOCOL, Job, Report, Span


def usable_gpus(programs: Programs, wanted: str) -> list[int]:
    """`wanted` is "all", "none", or indices with commas between."""
    if wanted not in ("all", "none"):
        return [int(index) for index in wanted.split(",")]
    if wanted == "none" or not programs.has_filter("dehaze_cuda"):
        return []
    try:
        driver = ctypes.CDLL("libcuda.so.1")
    except OSError:
        return []
    found = ctypes.c_int()
    failed = driver.cuInit(0) or driver.cuDeviceGetCount(ctypes.byref(found))
    return [] if failed else list(range(found.value))


def on_device(gpu: int) -> list[str]:
    return ["-init_hw_device", f"cuda=gpu:{gpu}", "-filter_hw_device", "gpu"]


def describe(programs: Programs, wanted_gpus: str) -> None:
    """Tell the coordinator what this host has."""
    gpus = usable_gpus(programs, wanted_gpus)
    frame = ["-f", "lavfi", "-i", "color=size=64x64,format=nv12", "-frames:v", "1"]
    graph = ["-vf", "hwupload,dehaze_cuda,hwdownload,format=nv12", "-f", "null", "-"]
    for gpu in gpus:
        if reason := programs.trial([*on_device(gpu), *frame, *graph]):
            raise ToolError(f"Cannot use GPU {gpu}: {reason}\nChoose with --gpus, or give --cpu.")
    print(json.dumps({"protocol": PROTOCOL, "gpus": gpus}))


def try_encoders(programs: Programs, question: str, wanted_gpus: str) -> None:
    """Tell the coordinator why each of its trials fails here, on any GPU that a job may get."""
    trials, suffix = json.loads(base64.urlsafe_b64decode(question))
    gpus = usable_gpus(programs, wanted_gpus)

    def fault(args: list[str]) -> str | None:
        if not any(word.endswith("_nvenc") for word in args):
            return write_fault(programs, args, suffix)
        reasons = (write_fault(programs, [*on_device(gpu), *args], suffix) for gpu in gpus)
        return next(filter(None, reasons), None) if gpus else "it uses no GPU"

    print(json.dumps({"protocol": PROTOCOL, "faults": [fault(args) for args in trials]}))


@contextmanager
def least_busy(gpus: list[int]) -> Iterator[int | str]:
    """GNU parallel numbers its slots across all hosts, so a job claims one of this host's.

    A lock ends with its process, however that dies.
    """
    if not gpus:
        yield "cpu"
        return
    folder = Path(tempfile.gettempdir(), f"clearframe-slots-{os.getuid()}")
    folder.mkdir(mode=0o700, exist_ok=True)
    for gpu, turn in ((gpu, turn) for turn in count() for gpu in gpus):
        with (folder / f"{gpu}-{turn}").open("a") as slot:
            try:
                fcntl.flock(slot, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                continue
            yield gpu
            return


def chunk_command(programs: Programs, job: Job, span: Span, media: Media, route: Route) -> Command:
    whole = choose_pipeline(programs, media, media.tracks[0], job.settings, route)
    before = f"trim=start_pts={span.pre_roll_start}:end_pts={span.post_roll_end}"
    after = f"trim=start_pts={span.start}:end_pts={span.end}"
    pipeline = replace(whole, filters=[before, *whole.filters, after])
    args = [
        *("-copyts", "-itsoffset", f"{span.shift_microseconds}us"),
        *input_args(media, [pipeline], route),
        *video_args(pipeline, span.encoder, 0),
        *route.output_args,
        # An edit list would round the chunk's ends to milliseconds.
        *["-use_editlist", "0", "-strict", "unofficial"] * (job.output_suffix in QUICKTIME),
        *job.settings.output_args,
    ]
    return Command(args, [pipeline], [span.encoder], [])


def count_frames(programs: Programs, video: Path) -> int:
    counting = ["-select_streams", "0", "-show_entries", "packet=size", file_url(video)]
    try:
        return len(programs.probe(counting).get("packets", []))
    except ToolError:  # a file with no frames may not open
        return 0


def filter_piece(
    programs: Programs, job: Job, source: Path, device: int | str, output: Path
) -> tuple[Report, str]:
    """Returns the report, and what to tell the user."""
    media = inspect(programs, Source(str(source)), job.settings)

    def command_for(route: Route) -> Command:
        if job.span:
            return chunk_command(programs, job, job.span, media, route)
        return build_command(programs, media, job.settings, route, output)

    route = Route(device, job.output_suffix in HOLDS_ROTATION)
    outcome = Runner(programs, media, command_for, output).run(route)
    command, damage = outcome.command, outcome.damage
    remarks = [f"on {command.pipelines[0].description}", f"encoder: {command.encoders[0].name}"]
    if not job.span:
        results = [pipeline.result for pipeline in command.pipelines]
        remarks += command.notes + losses(programs, media, results, output, job.settings)
        return Report(damage), "; ".join(remarks)

    frames = count_frames(programs, output)
    if frames != job.span.frames and not damage:
        if job.settings.may_shorten or frames > job.span.frames:
            raise ToolError(
                f"{frames} frames came out, not {job.span.frames}. If the options change the "
                "video's timing, filter it in one run, without the fleet."
            )
        damage = "some of its frames could not be decoded"
    return Report(damage, frames), "; ".join(remarks)


def work(programs: Programs, wanted_gpus: str, name: Path) -> None:
    """NAME.out appears only when it is complete."""
    job, name = Job.load(name), name.absolute()
    login = os.environ.get("PARALLEL_SSHHOST") or LOCAL
    where = f"{job.label} on {socket.gethostname() if login == LOCAL else login}"
    if os.access(job.start_folder, os.X_OK):
        os.chdir(job.start_folder)
    with (
        least_busy(usable_gpus(programs, wanted_gpus)) as device,
        tempfile.TemporaryDirectory(dir=name.parent) as scratch,
    ):
        output = Path(scratch, "result" + job.output_suffix)
        try:
            report, remarks = filter_piece(programs, job, name.with_suffix(".in"), device, output)
        except ToolError as error:
            message = str(error).replace(str(name.with_suffix(".in")), "it")
            raise ToolError(f"{where}: {message}") from None
        with output.open("rb") as written:
            os.fsync(written)
        report.save(name)
        output.replace(name.with_suffix(".out"))
    print(f"{job.settings.verb_with('ed').capitalize()} {where}, {remarks}")
