# SPDX-License-Identifier: LGPL-2.1-or-later
"""One pair of images, from the files to the field and its plot."""

import tempfile
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import rasterio

from ..destination import draft_of
from ..pictures.kinds import plain_name
from ..processes import ToolError
from .field import Field, Units
from .pair import DEFAULTS, Pair, search_of
from .reach import find_reach
from .request import Request
from .scenes import explained
from .tiles import entries_in
from .writers import write_field

GDAL_SETTINGS = {
    "GDAL_CACHEMAX": 512 << 20,
    "GDAL_PNG_WHOLE_IMAGE_OPTIM": False,  # which reads a file that is cut short without an error
}
LEAST_STABLE_VECTORS = 10
MOST_STABLE_VECTORS = 4_000_000
SIGMAS_IN_A_MAD = 1.4826  # of a normal distribution


@dataclass
class Tally:
    wanted: int = 0
    found: int = 0
    stable: list[np.ndarray] = field(default_factory=lambda: [np.empty((2, 0))])


def _measure(pair: Pair, options: dict[str, str], result: Field) -> Tally:
    tally = Tally()
    every = result.file.width * result.file.height // MOST_STABLE_VECTORS + 1
    for piece in pair.pieces(options, "Matching"):
        result.put(piece.entries, piece.field)
        tally.wanted += int(piece.is_wanted.sum())
        tally.found += int((piece.is_wanted & np.isfinite(piece.field[0])).sum())
        tally.stable.append(piece.on_stable_ground[:, ::every].copy())
    return tally


def _stable_ground(
    name: str, vectors: np.ndarray, units: Units
) -> tuple[np.ndarray, dict[str, str]]:
    """The offset in pixels, and tags for it. Medians bear some ground that does move."""
    if vectors.shape[1] < LEAST_STABLE_VECTORS:
        raise ToolError(
            f"{name} holds {vectors.shape[1]} vectors, too few to give the offset. Mark more "
            "stable ground within the images, or lower step."
        )
    offset = np.median(vectors, 1)
    shift = units.convert(offset)
    error = SIGMAS_IN_A_MAD * np.median(np.abs(units.convert(vectors - offset[:, None])), 1)
    print(
        f"Offset removed: vx {shift[0]:.4g}, vy {shift[1]:.4g} {units.velocity}\n"
        f"Error (one standard deviation): vx {error[0]:.2g}, vy {error[1]:.2g} {units.velocity}"
    )
    names = ("OFFSET_VX", "OFFSET_VY", "ERROR_VX", "ERROR_VY")
    return offset, {
        name: f"{value:.7g}" for name, value in zip(names, [*shift, *error], strict=True)
    }


def _notes(pair: Pair, tally: Tally) -> list[str]:
    notes = pair.first.notes + pair.second.notes
    if pair.first.crs and pair.first.crs.is_geographic:
        notes.append(
            "the map is in degrees, which differ in length east and north: for speeds, "
            "project the images first"
        )
    if 3 * tally.found < 2 * tally.wanted:
        notes.append(
            "many blocks have no match that can be trusted. If they move farther than the search, "
            "raise radius or levels. If they have little texture or many gaps, raise block"
        )
    return notes


def _make(request: Request, output: Path, plot: Path | None, stack: ExitStack) -> None:
    pair = Pair(request, stack)
    units = Units.of(pair.first, request)
    options = DEFAULTS | request.options
    step = search_of(options).step
    entries = entries_in(pair.overlap, step)
    if not (entries.width and entries.height):
        raise ToolError(f"No vector lies where the images overlap. Give a step below {step}.")
    if not request.options.keys() & {"radius", "levels"}:
        options |= find_reach(pair, options["block"])
    settings = " ".join(f"{name}={value}" for name, value in options.items())
    print(f"Matching on {pair.matcher.place}: {settings}")

    scratch = stack.enter_context(tempfile.NamedTemporaryFile(dir=output.parent))
    result = Field(
        stack.enter_context(plain_name(Path(scratch.name))), pair.first, entries, step, units
    )
    stack.enter_context(result.file)
    tally = _measure(pair, options, result)
    if not tally.wanted:
        where = f" inside {request.mask}. Check the mask" if request.mask else ". Check nodata"
        raise ToolError(f"The images have no data in common{where}.")
    print(f"Vectors: {tally.found} of {tally.wanted} ({tally.found / tally.wanted:.1%})")
    offset, tags = np.zeros(2), {"OPTIONS": settings}
    if request.stable:
        offset, figures = _stable_ground(request.stable, np.hstack(tally.stable), units)
        tags |= figures
    result.convert(offset, tags)
    for note in _notes(pair, tally):
        print(f"Note: {note}.")
    if plot:
        from .plot import draw  # which takes as long to load as all the rest

        draw(result, pair.first, pair.overlap, plot)
    write_field(result, output)


def run_job(request: Request) -> None:
    outputs = list(filter(None, (request.output, request.plot)))
    with ExitStack() as drafting:
        drafts = [drafting.enter_context(draft_of(path, request.overwrite)) for path in outputs]
        with (
            explained(f"Cannot write {request.output}", "Check the disk's room, or raise step."),
            rasterio.Env(**GDAL_SETTINGS),
            ExitStack() as stack,
        ):
            _make(request, drafts[0].path, drafts[1].path if request.plot else None, stack)
        for draft, path in zip(drafts, outputs, strict=True):
            draft.deliver()
            print(f"Wrote {path}")
