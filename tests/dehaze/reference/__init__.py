# SPDX-License-Identifier: LGPL-2.1-or-later
"""The dehaze filter: a mode's estimate, and the picture that is made from it."""

from dataclasses import replace

import numpy as np
from harness.colour import BT601_WEIGHTS, Colour, pixel_codes
from harness.windows import block_mean

from . import auto, classic
from .light import Light

MODES = {"auto": auto, "classic": classic}


def _limited(frame, planes):
    """A code that came in outside the nominal range may stay there."""
    colour = Colour.of(frame)
    bounds = zip(planes, frame.planes[:3], colour.lowest, colour.highest, strict=True)
    return [new.clip(np.minimum(old, low), np.maximum(old, high)) for new, old, low, high in bounds]


def _covered_mean(frame, c, values):
    return block_mean(values, *frame.format.chroma_step) if c else values


def solve(frame, transmission, airlight, adds_haze=False):
    """I = J t + A (1 - t) on the codes themselves: solved for J, or applied."""
    planes = []
    for c, air in enumerate(Colour.of(frame).codes(airlight)):
        plane, t = frame.planes[c], _covered_mean(frame, c, transmission)
        planes.append(plane + (plane - air) * ((t if adds_haze else 1 / t) - 1))
    return _limited(frame, planes)


def solve_hdr(frame, transmission, airlight, adds_haze=False):
    """The same on each pixel's SDR form. A chroma sample takes the mean change of its pixels."""
    colour, light = Colour.of(frame), Light.of(frame)
    signal = colour.rgb(pixel_codes(frame))
    sdr, t = light.to_sdr(signal), transmission[..., None]
    solved = sdr + (sdr - light.from_bt709(airlight)) * ((t if adds_haze else 1 / t) - 1)
    solved = solved.clip(0, np.maximum(sdr, max(1, 1.1 * airlight @ colour.weights)))
    change = (light.curve.to_signal(solved) - signal) @ colour.from_rgb.T
    planes = [frame.planes[c] + _covered_mean(frame, c, change[..., c]) for c in range(3)]
    return _limited(frame, planes)


def gray_picture(frame, values):
    codes = Colour.of(frame).codes(np.dstack([values.clip(0, 1)] * 3))
    across, down = frame.format.chroma_step
    return [codes[..., 0], codes[::down, ::across, 1], codes[::down, ::across, 2]]


def _as_measured(frame):
    """Gray is neutral RGB, and floats count from 0 to 1."""
    planes = [np.nan_to_num(p).clip(0, 1) if frame.format.is_float else p for p in frame.planes]
    if frame.format.components != "y":
        return replace(frame, planes=planes)
    return replace(frame, format=replace(frame.format, layout=("r", "g", "b")), planes=planes * 3)


def dehaze(
    frame,
    mode="auto",
    strength=1,
    airlight="auto",
    output="image",
    temporal=None,
    earlier=(),
    **options,
):
    """Takes the filter's options, with a colour as 0xRRGGBB. The metadata is that of stats=1.

    `earlier` has the frames that came before.
    """
    given, is_gray = frame, frame.format.components == "y"
    *earlier, frame = map(_as_measured, [*earlier, frame])
    if airlight != "auto":
        colour = np.array(list(bytes.fromhex(airlight.removeprefix("0x")))) / 255
        options["airlight"] = np.full(3, colour @ BT601_WEIGHTS) if is_gray else colour
    if mode == "classic":
        options.pop("adapt", None)
    elif strength < 0:
        options["adapt"] = 0
    window = MODES[mode].TEMPORAL if temporal is None else temporal
    found = MODES[mode].estimate([*earlier, frame][-1 - window :], abs(strength), **options)

    frame = replace(frame, planes=given.planes * 3 if is_gray else given.planes)
    if output == "image":
        solver = solve_hdr if mode == "auto" and Light.of(frame).curve else solve
        planes = solver(frame, found.transmission, found.airlight, adds_haze=strength < 0)
    else:
        planes = gray_picture(frame, getattr(found, output))
    names = ("haze", "airlight_r", "airlight_g", "airlight_b")
    stats = zip(names, (found.haze, *found.airlight.clip(0, 1)), strict=True)
    if not given.format.is_float:
        planes = [np.rint(plane).astype(np.int32) for plane in planes]
    return replace(
        given,
        planes=planes[: len(given.planes)] + given.planes[3:],
        metadata={f"lavfi.dehaze.{name}": f"{value:f}" for name, value in stats},
    )
