# SPDX-License-Identifier: LGPL-2.1-or-later
"""Filter one input with ffmpeg."""

import shlex
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from .chain import stored_option
from .command import Command, build_command
from .containers import HOLDS_ROTATION, PICTURE_KINDS, has_picture_name
from .damage import damage_report
from .destination import draft_of, is_pipe
from .losses import losses
from .media import Media, inspect
from .pipeline import Route, check_options
from .processes import Interrupted, ToolError
from .programs import Programs, file_url, without_passwords
from .request import DamagedInputError, Report, Request
from .running import Runner
from .survey import Survey, survey_of


def announce(programs: Programs, media: Media, request: Request, command: Command) -> None:
    seconds = media.contents.seconds
    length = f", {seconds:.1f} s" if seconds and not media.is_picture else ""
    for pipeline, encoder in zip(command.pipelines, command.encoders, strict=True):
        frame, codec = pipeline.track.frame, pipeline.track.stream.codec
        print(f"Input: {frame.width}x{frame.height} {codec} {frame.pixels.name}{length}")
        print(f"{request.settings.verb_with('ing').capitalize()} on {pipeline.description}")
        print(f"Encoder: {encoder.name}")
    line = [str(programs.folder / "ffmpeg"), "-v", "warning", "-stats", *command.args]
    print(f"Running: {without_passwords(shlex.join([*line, file_url(request.output)]))}")


def filter_video(request: Request, finish: Callable[[Path], list[str]] | None = None) -> Report:
    """finish(draft) may add to the file before it is delivered, and gives notes."""
    programs, output = Programs.find(), request.output
    # A wrong guess starts the run again, which takes a file at each end.
    if not request.source.path or is_pipe(output) or has_picture_name(output):
        return _filter(programs, request, lambda: None, finish)
    with survey_of(programs, request.device) as survey:
        return _filter(programs, request, survey, finish)


def _filter(
    programs: Programs,
    request: Request,
    survey: Callable[[], Survey | None],
    finish: Callable[[Path], list[str]] | None,
) -> Report:
    output, settings = request.output, request.settings
    check_options(programs, settings)
    if "dehaze" in settings.chain:
        stats = stored_option("dehaze.stats=1", settings.chain)
        settings = replace(settings, filter_options=[stats, *settings.filter_options])
    media = inspect(programs, request.source, settings)
    if has_picture_name(output) and not media.is_picture:
        raise ToolError(f"{media.source} is a video, so OUTPUT must be one too, such as clear.mp4.")
    kind = PICTURE_KINDS.get(output.suffix.lower())
    is_unwritable = kind in ("AVIF", "HEIF") or (
        kind == "WEBP" and not programs.has_encoder("libwebp")
    )
    if is_unwritable and not settings.encoder:
        raise ToolError(
            f"This input, or these options, need ffmpeg, which cannot write {output.suffix}. "
            "Write a PNG, and convert that with strength=0."
        )

    route = Route(
        "cpu" if media.is_picture and request.device == "auto" else request.device,
        output.suffix.lower() in HOLDS_ROTATION and not media.is_picture,
        survey=survey(),
    )
    with draft_of(output, request.overwrite) as draft:
        runner = Runner(
            programs,
            media,
            partial(build_command, programs, media, settings, output=output),
            draft.path,
            None if request.quiet else partial(announce, programs, media, request),
            draft.discard,
        )
        try:
            outcome = runner.run(route)
        except (Interrupted, ToolError):
            # A camera cannot play it again.
            if media.is_live and (saved := draft.deliver_partial()):
                print(f"What was recorded is in {saved}")
            raise
        if outcome.damage:
            saved = draft.deliver_partial()
            raise DamagedInputError(damage_report(media.source, outcome.damage, saved), saved)
        results = [pipeline.result for pipeline in outcome.command.pipelines]
        notes = outcome.command.notes + losses(programs, media, results, draft.path, settings)
        notes += finish(draft.path) if finish and draft.path.is_file() else []
        draft.deliver()
    return Report(outcome.haze, notes)
