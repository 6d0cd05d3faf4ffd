# SPDX-License-Identifier: LGPL-2.1-or-later
"""The grid of mode=auto: cells of two by two blocks of pixels, and which of them are the scene."""

import math
from dataclasses import dataclass

import numpy as np
from harness.colour import Colour, pixel_codes
from harness.windows import block_mean, window_minimum

from .banners import stand_ins
from .captions import print_stand_ins
from .light import Light
from .shapes import dimness, middles, ramp, whiteness


@dataclass(frozen=True)
class Grid:
    """Its values have `white` at 1."""

    step: int  # pixels along a cell's side
    white: float
    view: tuple  # the slices inside any bars
    is_bare: np.ndarray  # for each row: whether no banner covers it
    shown: np.ndarray  # for each cell: the row whose cell the net sees
    weights: np.ndarray  # of R, G and B in luma
    is_hdr: bool
    mean: np.ndarray
    luma: np.ndarray
    edge: np.ndarray
    own_darkest: np.ndarray  # each channel's least in the cell
    darkest: np.ndarray  # and in the patch
    trust: np.ndarray
    paint: np.ndarray

    def of_scene(self, values):
        """Those in the view, less the rows of any banner."""
        return values[self.view][self.is_bare[self.view[0]]]


def window_radius(length):
    return max(1, math.floor(length + 0.5))


def _in_squares(values, side):
    """Rows by columns of squares, then each square's rows and columns. The edge is repeated."""
    height, width, depth = values.shape
    padded = np.pad(values, ((0, -height % side), (0, -width % side), (0, 0)), "edge")
    return padded.reshape(-1, side, padded.shape[1] // side, side, depth).swapaxes(1, 2)


def _white(peak):
    if peak >= 1 / 8:
        return np.interp(peak, [1 / 8, 0.2], [1 / 8, 1])
    below = 2.0 ** math.floor(math.log2(max(peak, 2**-9)))
    return np.interp(peak, [below, 1.2 * below], [below, 2 * below])


def _bar(lines):
    """How many of the first lines are a bar."""
    if lines.shape[1] < 16:
        return 0
    samples = lines[:, middles(16, lines.shape[1])]
    distance = np.abs(samples - samples[0, 8]).max(axis=2)
    flat, steps = (distance <= 0.0085).sum(axis=1), (distance > 0.025).sum(axis=1)
    depths = range(2, len(lines) * 2 // 5 + 1)
    return max(
        (d for d in depths if flat[0] == 16 and flat[d - 2] >= 15 and steps[d] >= 8), default=0
    )


def _view(mean):
    return tuple(slice(_bar(m), len(m) - _bar(m[::-1])) for m in (mean, mean.swapaxes(0, 1)))


def grid_of(frame, patch):
    colour, light, codes = Colour.of(frame), Light.of(frame), pixel_codes(frame)
    block = math.ceil(max(frame.width, frame.height) / 320)
    small = light.to_bt709(light.to_sdr(colour.rgb(block_mean(codes, block, block))))
    blocks = _in_squares(small, 2)
    peak = colour.luma(_in_squares(codes, 2 * block).max((2, 3)))
    if frame.format.has_alpha:
        hidden = _in_squares(frame.planes[3][..., None], 2 * block).min((2, 3, 4)) <= 0
        if not hidden.all():
            blocks[hidden], peak[hidden] = 0, 0
    white = 1 if light.curve else _white(peak.max())
    blocks, peak = blocks / white, peak / white

    mean, own, lumas = blocks.mean((2, 3)), blocks.min((2, 3)), blocks @ colour.weights
    across, down = (np.abs(np.diff(lumas, axis=axis)).mean((2, 3)) for axis in (3, 2))
    noisy_edge = np.minimum(across, down)
    edge = (noisy_edge - 0.001).clip(0)
    strongest, sdr_peak = mean.max(axis=2), light.to_sdr(peak)
    ink = ramp(0.3, 0.15, own.min(axis=2) / (strongest + 1e-6)) * ramp(0.15, 0.3, strongest)
    stroke = ramp(0.8, 0.87, sdr_peak) * ramp(0.2, 0.3, sdr_peak - lumas.max((2, 3)))
    shadow = own @ colour.weights
    dark_print = ramp(0.55, 0.4, shadow / np.maximum(sdr_peak, 0.1)) * ramp(0.01, 0.03, edge)
    nearness = np.max([ink, dark_print, dimness(shadow)], axis=0)
    doubt = np.max([whiteness(peak), stroke, ramp(0.03, 0.015, sdr_peak), 0.7 * nearness], axis=0)
    view, trust = _view(mean), np.zeros_like(doubt)
    trust[view] = window_minimum(1 - doubt, 1)[view]
    rows = stand_ins(mean, view)
    is_bare = rows == np.arange(len(rows))
    trust[~is_bare] = 0

    radius = window_radius(max(edge.shape) / 32 if patch is None else patch // 2 / (2 * block))
    darkest = np.minimum(own, window_minimum(own + 1 - trust[..., None], radius))
    luma, is_hdr = mean @ colour.weights, light.curve is not None
    paint = ramp(0.0006, 0.0002, np.abs(sdr_peak - luma))
    return Grid(
        2 * block,
        white,
        view,
        is_bare,
        print_stand_ins(noisy_edge.clip(max=0.5 / white), view, is_bare)[rows],
        colour.weights,
        is_hdr,
        mean,
        luma,
        edge,
        own,
        darkest,
        trust,
        paint,
    )
