# SPDX-License-Identifier: LGPL-2.1-or-later
"""The dehaze filter: a mode's estimate, and the picture that is made from it."""

from dataclasses import replace

import numpy as np
from harness.colour import BT601_WEIGHTS, Colour, pixel_codes
from harness.windows import block_mean

from . import auto, classic
from .light import Light

MODES = {"auto": auto, "classic": classic}


def _limited(frame, planes, white=1):
    """A code that came in outside the nominal range may stay there."""
    colour = Colour.of(frame)
    is_chroma = colour.codes(np.zeros(3)) > colour.lowest
    highest = np.where(is_chroma, colour.highest, colour.codes(np.full(3, white)))
    bounds = zip(planes, frame.planes[:3], colour.lowest, highest, strict=True)
    return [new.clip(np.minimum(old, low), np.maximum(old, high)) for new, old, low, high in bounds]


def _covered_mean(frame, c, values):
    return block_mean(values, *frame.format.chroma_step) if c else values


def solve_classic(frame, found, adds_haze):
    """I = J t + A (1 - t) on the codes themselves: solved for J, or applied."""
    planes = []
    for c, air in enumerate(Colour.of(frame).codes(found.airlight)):
        plane, t = frame.planes[c], _covered_mean(frame, c, found.transmission)
        planes.append(plane + (plane - air) * ((t if adds_haze else 1 / t) - 1))
    return _limited(frame, planes)


def solve_sdr(frame, found, adds_haze):
    """The same, and then the gain. A chroma sample takes the mean change of its pixels."""
    colour, codes, t = Colour.of(frame), pixel_codes(frame), found.transmission[..., None]
    air, black = colour.codes(found.airlight), colour.codes(np.zeros(3))
    solved = air + (codes - air) * (t if adds_haze else 1 / t)
    change = black + (solved - black) * found.gain[..., None] - codes
    planes = [frame.planes[c] + _covered_mean(frame, c, change[..., c]) for c in range(3)]
    return _limited(frame, planes, 1 if adds_haze else found.white)


def solve_hdr(frame, found, adds_haze):
    """That on each pixel's SDR form."""
    colour, light = Colour.of(frame), Light.of(frame)
    signal = colour.rgb(pixel_codes(frame))
    sdr, t, air = (
        light.to_sdr(signal),
        found.transmission[..., None],
        light.from_bt709(found.airlight),
    )
    solved = (air + (sdr - air) * (t if adds_haze else 1 / t)) * found.gain[..., None]
    solved = solved.clip(0, np.maximum(sdr, max(1, 1.1 * found.airlight @ colour.weights)))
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
        options = {k: v for k, v in options.items() if k not in ("adapt", "brightness")}
    elif strength < 0:
        options |= {"adapt": 0, "brightness": 0}
    window = MODES[mode].TEMPORAL if temporal is None else temporal
    found = MODES[mode].estimate([*earlier, frame][-1 - window :], abs(strength), **options)

    frame = replace(frame, planes=given.planes * 3 if is_gray else given.planes)
    if output == "image":
        solve = solve_hdr if Light.of(frame).curve else solve_sdr
        planes = (solve if mode == "auto" else solve_classic)(frame, found, strength < 0)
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
