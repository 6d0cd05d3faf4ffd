# SPDX-License-Identifier: LGPL-2.1-or-later
"""Send one file to the picture libraries or to ffmpeg."""

from dataclasses import replace
from functools import partial

from .containers import CAMERA_RAW, PICTURE_KINDS, VIDEOS
from .installation import prepare_for_pictures
from .processes import ToolError
from .request import Report, Request
from .sidecars import copy_sidecars
from .video import filter_video


def may_be_picture(request: Request) -> bool:
    """By the names alone. What the input holds decides later."""
    source = request.source.path
    has_kind = request.output.suffix.lower() in PICTURE_KINDS
    return source is not None and has_kind and source.suffix.lower() not in VIDEOS


def prepare(requests: list[Request]) -> None:
    """Before anything is printed or written, since it may start the command again."""
    if any(request.preview or may_be_picture(request) for request in requests):
        prepare_for_pictures(on_gpu=isinstance(requests[0].device, int))


def _filter(request: Request) -> Report:
    source = request.source.path
    if not (source and may_be_picture(request)):
        return filter_video(request)
    # Imported here, since video needs none of their libraries.
    from .pictures.dehazing import carry_metadata, filter_picture
    from .pictures.kinds import still_kind

    if not (kind := still_kind(source)):
        return filter_video(request)
    if request.settings.chain == ["stabilize"]:
        raise ToolError(f"{source} is one picture, and has no shake to remove. Give a video.")
    if request.settings.needs_ffmpeg or request.output.is_fifo():
        keeps = not request.settings.given(r"map_metadata(:g)?")
        return filter_video(request, partial(carry_metadata, source) if keeps else None)
    return filter_picture(request, source, kind)


def run_job(request: Request) -> Report:
    source = request.source.path
    if source and source.suffix.lower() in CAMERA_RAW:
        raise ToolError(f"{source} is a camera's raw file. Develop it to a 16-bit TIFF first.")
    if request.preview:
        from .preview import write_preview

        return write_preview(request)
    report = _filter(request)
    if source and request.output.is_file():
        notes = copy_sidecars(source, request.output, request.overwrite)
        return replace(report, notes=report.notes + notes)
    return report
