# SPDX-License-Identifier: LGPL-2.1-or-later
"""One video, in chunks."""

import re
from dataclasses import asdict, replace
from fractions import Fraction
from pathlib import Path
from typing import Any

from ..command import video_args
from ..containers import HOLDS_ROTATION, HOLDS_TIMESTAMPS, has_picture_name
from ..damage import damage_report
from ..encoders import Encoder, offered_encoders
from ..losses import losses
from ..media import Media, Source, inspect
from ..pipeline import Pipeline, Route, choose_pipeline
from ..processes import ToolError
from ..programs import Programs
from .cutting import copy_pieces, locate
from .hosts import Fleet
from .job import Report, is_done
from .joining import check_times, join
from .request import Request, deliver
from .timeline import CannotCutError, Track, neighbours, plan_chunks, shown_times, ticks
from .workspace import Workspace

# A chunk has only the video, from its own start, so these would be lost on it or misapplied.
WHOLE_FILE_OPTION = re.compile(
    r"-(\w+:[as](:\d+)?|[as](n|codec)|a[bcfqr]|map\w*|metadata\S*|movflags|f|ss|t|to|r(:v)?)"
)


def require_cuttable(request: Request, media: Media) -> None:
    settings = request.settings
    if request.output.suffix.lower() not in HOLDS_TIMESTAMPS:
        raise CannotCutError(f"chunks are joined only in {', '.join(sorted(HOLDS_TIMESTAMPS))}")
    if option := next(filter(WHOLE_FILE_OPTION.fullmatch, settings.output_args), None):
        raise CannotCutError(f"{option} applies to the whole file")
    if settings.before or settings.after:
        raise CannotCutError("your filters may depend on earlier frames")
    if settings.rate or settings.input_args:
        raise CannotCutError("--rate and --input-options apply to the whole file")
    if len(media.tracks) > 1 or media.tracks[0].decoder_args:
        raise CannotCutError("it has several video streams")


def common_encoder(
    fleet: Fleet, request: Request, pipeline: Pipeline, offers: list[Encoder]
) -> Encoder:
    """Hosts try them on a blank frame like the video's."""
    frame = pipeline.result
    blank = f"color=rate={frame.rate or 25},scale={frame.width}:{frame.height}"
    stream = replace(pipeline.track.stream, index=0)
    stand_in = replace(
        pipeline,
        track=replace(pipeline.track, stream=stream),
        filters=[f"format={frame.pixels.name}", f"setfield={frame.field_order or 'prog'}"],
    )
    trials = [
        ["-f", "lavfi", "-i", blank, *video_args(stand_in, offer, 0), *request.settings.output_args]
        for offer in offers
    ]
    return offers[fleet.first_that_works(trials, request.output.suffix.lower())]


def add_chunks(
    programs: Programs,
    request: Request,
    media: Media,
    pipeline: Pipeline,
    fleet: Fleet,
    workspace: Workspace,
) -> dict[str, Any]:
    """Returns what the join and a resumed run need."""
    require_cuttable(request, media)
    history, future = neighbours(programs, request.settings)
    track = Track.read(programs, request.input, media.tracks[0].stream.index)
    opening = track.opening_frame(programs)
    shown = shown_times(track, opening.get("pts"))
    chunks = plan_chunks(track, shown, history, future, request.chunk_seconds)
    if len(chunks) == 1:
        raise CannotCutError("it is short, or has few key frames")

    suffix = request.output.suffix.lower()
    offers = offered_encoders(programs, pipeline, suffix, request.settings, request.gpus != "none")
    encoder = common_encoder(fleet, request, pipeline, offers)
    print(f"Cutting {len(shown)} frames into {len(chunks)} chunks, with {history} of pre-roll")
    names = workspace.names(len(chunks))
    pieces = [(chunk, name.with_suffix(".in")) for chunk, name in zip(chunks, names, strict=True)]
    copy_pieces(programs, media, track, pieces)
    for number, (chunk, piece) in enumerate(pieces, 1):
        span = locate(programs, track, opening, chunk, piece, encoder)
        request.job(f"chunk {number} of {len(chunks)}", request.output, span).save(piece)
    zero = ticks(track.origin, track.time_base)
    times = [[str((time - zero) * track.time_base) for time in chunk.times] for chunk in chunks]
    return {"origin": str(track.origin), "chunks": times, "encoder": asdict(encoder)}


def join_chunks(
    programs: Programs,
    request: Request,
    media: Media,
    plan: dict[str, Any],
    names: list[Path],
    joined: Path,
) -> tuple[list[str], str | None]:
    """Returns notes, and the damage that the workers met."""
    times = [list(map(Fraction, chunk)) for chunk in plan["chunks"]]
    reports = [Report.load(name) for name in names]
    starts = {
        name.with_suffix(".out"): own[0]
        for name, own, report in zip(names, times, reports, strict=True)
        if report.frames
    }
    if not starts:
        raise ToolError(damage_report(request.input, "no frame could be decoded", None))
    notes = join(programs, media, request.settings, Fraction(plan["origin"]), starts, joined)
    expected = [time for own in times for time in own]
    for own, report in zip(times, reports, strict=True):
        if report.damage:
            read = sum(each.frames or 0 for each in reports)
            where = f"frames from {float(own[0]):.1f} s on could not be decoded whole"
            return notes, f"{where}. {read} of {len(expected)} frames were read"
    check_times(programs, joined, expected)
    return notes, None


def filter_video(programs: Programs, request: Request) -> None:
    media = inspect(programs, Source(str(request.input)), request.settings)
    if media.is_picture or has_picture_name(request.output):
        raise ToolError("INPUT and OUTPUT must be videos. For a picture, use dehaze.")
    fleet = request.fleet(programs)
    route = Route("cpu", request.output.suffix.lower() in HOLDS_ROTATION)
    ours = replace(request.settings, before=[], after=[])  # with those, it is not cut
    pipeline = choose_pipeline(programs, media, media.tracks[0], ours, route)
    state = request.input.stat()
    workspace = request.workspace(
        str(request.input.resolve()), state.st_size, state.st_mtime_ns, request.chunk_seconds
    )
    if (plan := workspace.plan) is None:
        try:
            plan = add_chunks(programs, request, media, pipeline, fleet, workspace)
        except CannotCutError as reason:
            done = request.settings.verb_with("ed")
            print(f"Note: the video is {done} in one piece, since {reason}.")
            request.add_whole_file(workspace.names(1)[0], request.input, request.output)
            plan = {"chunks": []}
        workspace.commit(plan)
    elif plan["chunks"]:
        common_encoder(fleet, request, pipeline, [Encoder(**plan["encoder"])])

    names = workspace.names(len(plan["chunks"]) or 1)
    fleet.run(workspace.folder, names, request.tries, all_or_none=True)
    if missing := sum(not is_done(name) for name in names):
        raise ToolError(
            f"{missing} of {len(names)} chunks are not done; the cause is above. The same command "
            f"resumes from {workspace.folder}."
        )
    finished, damage = names[0].with_suffix(".out"), Report.load(names[0]).damage
    if plan["chunks"]:
        finished = finished.with_name("joined" + request.output.suffix)
        notes, damage = join_chunks(programs, request, media, plan, names, finished)
        for note in notes + losses(programs, media, [pipeline.result], finished, request.settings):
            print(f"Note: {note}.")
    saved = deliver(finished, request.output, request.overwrite, whole=not damage)
    workspace.remove()
    if damage:
        raise ToolError(damage_report(request.input, damage, saved))
    print(f"Wrote {request.output}")
