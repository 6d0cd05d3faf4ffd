# SPDX-License-Identifier: LGPL-2.1-or-later
"""A sheet with frames from across the input, as they are and at several strengths."""

import os
import re
from collections.abc import Iterator
from dataclasses import replace
from subprocess import PIPE

import numpy as np
import pyvips
from PIL import Image, ImageDraw, ImageFont

from .containers import PICTURE_KINDS, VIDEOS
from .destination import draft_of
from .media import inspect
from .pictures.clearing import clear_page, filters_for
from .pictures.colour import fit_colours, to_rgb_or_gray
from .pictures.dehazing import read_pages, turn
from .pictures.kinds import plain_name, still_kind
from .pictures.metadata import Metadata
from .pictures.page import BT709, BT2020, HLG, PQ, SRGB, Page, from_vips, with_type
from .pictures.photos import page_of
from .pipeline import graph_of
from .processes import ToolError, child
from .programs import Programs, first_complaint
from .request import Report, Request, mean_haze

STRENGTHS = (0.5, 1.0, 1.5)
FRAMES = 4
SIDE = 640  # of each picture, at most
CAPTION = 28  # pixels


def _shows_noise(request: Request) -> bool:
    """Shrinking would hide it, so the sheet has the middle of each frame."""
    return "denoise" in request.settings.chain


def _picture(request: Request) -> Page | None:
    path = request.source.path
    if not path or path.suffix.lower() in VIDEOS or request.settings.before:
        return None
    if not (kind := still_kind(path)):
        return None
    with plain_name(path) as name:
        page = next(read_pages(name, path, kind))
        orientation = 1 if kind in ("HEIF", "AVIF") else Metadata(name).orientation
    to_rgb_or_gray(page)
    image = with_type(page, np.uint16)
    if _shows_noise(request):
        image = image.gravity("centre", min(image.width, SIDE), min(image.height, SIDE))
    image = image.resize(min(SIDE / max(image.width, image.height), 1))
    small = replace(page, pixels=from_vips(image), white=65535, raster=None)
    turn(small, orientation)
    return small


def _frames(request: Request) -> Iterator[tuple[str, Page]]:
    programs = Programs.find()
    media = inspect(programs, request.source, request.settings)
    track, seconds = media.tracks[0], 0 if media.is_picture else media.contents.seconds or 0
    shrink = f"scale='min({SIDE},iw*sar)':'min({SIDE},ih)'"
    shrink += ":force_original_aspect_ratio=decrease:reset_sar=1"
    middle = [f"crop='min({SIDE},iw)':'min({SIDE},ih)'"] * _shows_noise(request)
    graph = graph_of([*request.settings.before, *middle, shrink, "format=rgb48be"])
    facts = {} if request.settings.before else track.stream.facts
    failure, found = "", False
    # The start comes last, for a clip in which no seek finds a frame.
    for time in [*(seconds * (n + 0.5) / FRAMES for n in range(FRAMES) if seconds), None]:
        if time is None and found:
            return
        inputs = [*(["-ss", f"{time:.3f}"] if time else []), *track.decoder_args, *media.input_args]
        one = ["-map", f"0:{track.stream.index}", "-vf", graph, "-frames:v", "1"]
        line = programs.ffmpeg([*inputs, *one, "-c:v", "png", "-f", "image2pipe", "-"])
        with child(line, text=False, errors=None, stdout=PIPE, stderr=PIPE) as process:
            png, log = process.communicate()
        if not png:
            failure = first_complaint(os.fsdecode(log))
            continue
        page, found = page_of(pyvips.Image.pngload_buffer(png)), True
        page.transfer = {"smpte2084": PQ, "arib-std-b67": HLG}.get(
            facts.get("color_transfer", ""), SRGB
        )
        page.primaries = BT2020 if facts.get("color_primaries") == "bt2020" else BT709
        yield f"Input at {(time or 0) // 60:.0f}:{(time or 0) % 60:04.1f}", page
    if not found:
        raise ToolError(f"Cannot take a frame from {request.source}: {failure}")


def _shown(page: Page) -> Image.Image:
    fit_colours(page, holds_profile=False, holds_gray=True)
    pixels = from_vips(with_type(page, np.uint8))
    return Image.fromarray(pixels[..., :3] if page.colours == 3 else pixels[..., 0])


def write_preview(request: Request) -> Report:
    if not filters_for(request.settings):
        raise ToolError("A sheet of still frames cannot show steadiness. Try a part: -- -t 10")
    varied = [step for step in request.settings.steps if step.name != "stabilize"][-1]
    own = re.findall(r"(?:^|:)strength=([^:]+)", ":".join(varied.options))
    strengths = sorted({*STRENGTHS, *map(float, own[-1:])})
    picture, rows, levels = _picture(request), [], []
    for caption, page in [("Input", picture)] if picture else _frames(request):
        row = []
        for strength in strengths:
            trial = replace(page, pixels=page.pixels.copy(), notes=[])
            level, _ = clear_page(trial, request.settings, None, strength=strength)
            row.append((f"strength={strength:g}", _shown(trial)))
        levels.append(level)
        haze = "" if level is None else f", haze level {level:.2f}"
        rows.append([(caption + haze, _shown(page)), *row])

    width, height = max(rows[0][0][1].width, 240) + 4, rows[0][0][1].height + CAPTION
    sheet = Image.new("RGB", (width * len(rows[0]) - 4, height * len(rows)), (24, 24, 24))
    pen, font = ImageDraw.Draw(sheet), ImageFont.load_default(15)
    for y, row in enumerate(rows):
        for x, (caption, image) in enumerate(row):
            pen.text((x * width + 4, y * height + 6), caption, "white", font)
            sheet.paste(image, (x * width, y * height + CAPTION))
    with draft_of(request.output, request.overwrite) as draft:
        written, kind = draft.path.with_name("sheet"), PICTURE_KINDS[request.output.suffix.lower()]
        sheet.save(
            written, {"JP2": "JPEG2000"}.get(kind, kind), quality=request.settings.quality or 90
        )
        written.replace(draft.path)
        draft.deliver()
    return Report(mean_haze(levels))
