# SPDX-License-Identifier: LGPL-2.1-or-later
"""The pairs in a folder of frames."""

import re
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

from ..processes import ToolError
from .request import Request

FRAME_TYPES = ".tif .tiff .jp2 .j2k .png .jpg .jpeg .bmp .pgm .ppm .webp .img .vrt .nc".split()


def _in_counting_order(path: Path) -> tuple[list[str | int], str]:
    """frame9 comes before frame10."""
    parts = re.split(r"([0-9]+)", path.stem.casefold())
    return [int(part) if i % 2 else part for i, part in enumerate(parts)], path.name


def requests_for_folder(request: Request, ending: str, in_pairs: bool) -> list[Request]:
    """`request` names the two folders, and its plot only an ending."""
    folder, into = Path(request.before), request.output
    if into.resolve() == folder.resolve():
        raise ToolError("The fields would be taken for frames. Choose another OUTPUT_FOLDER.")
    masks = {Path(name).resolve() for name in (request.mask, request.stable) if name}
    frames = [
        path
        for path in sorted(folder.iterdir(), key=_in_counting_order)
        if path.suffix.lower() in FRAME_TYPES
        and path.name[0] != "."
        and path.resolve() not in masks
    ]
    if len(frames) < 2:
        raise ToolError(f"{folder} needs two frames or more, ending in: {', '.join(FRAME_TYPES)}.")
    if in_pairs and len(frames) % 2:
        raise ToolError(f"{folder} has {len(frames)} frames, so one lacks its pair. Remove it.")
    if len({frame.stem for frame in frames}) < len(frames):
        raise ToolError(f"{folder} has frames that differ only in their ending. Keep one kind.")

    def output(before: Path, after: Path, kind: object) -> Path:
        return into / f"{before.stem}_{after.stem}.{str(kind).rpartition('.')[2]}"

    return [
        replace(
            request,
            before=str(before),
            after=str(after),
            output=output(before, after, ending),
            plot=output(before, after, request.plot) if request.plot else None,
        )
        for before, after in list(pairwise(frames))[:: 2 if in_pairs else 1]
    ]
