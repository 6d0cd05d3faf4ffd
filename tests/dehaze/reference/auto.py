# SPDX-License-Identifier: LGPL-2.1-or-later
"""mode=auto: every estimate comes from a grid of cells, each of two by two blocks of pixels."""

import math
from dataclasses import dataclass

import numpy as np
from harness.colour import Colour, pixel_codes
from harness.windows import block_mean, enlarge, guided_coefficients, window_minimum

from .estimate import Estimate
from .history import same_scene, thumbnail
from .light import Light

TEMPORAL = 31


def _ramp(start, end, value):
    return np.clip((value - start) / (end - start), 0, 1)


def _lerp(start, end, share):
    return start + (end - start) * share


def _whiteness(luma):
    return _ramp(0.97, 0.985, luma)


def _blackness(luma):
    return _ramp(0.03, 0.015, luma)


def _window_radius(length):
    return max(1, math.floor(length + 0.5))


def _in_squares(values, side):
    """Rows by columns of squares, then each square's rows and columns. The edge is repeated."""
    height, width = values.shape[:2]
    padded = np.pad(values, ((0, -height % side), (0, -width % side), (0, 0)), "edge")
    return padded.reshape(-1, side, padded.shape[1] // side, side, 3).swapaxes(1, 2)


@dataclass(frozen=True)
class Grid:
    step: int  # pixels along a cell's side
    mean: np.ndarray
    luma: np.ndarray
    edge: np.ndarray
    trust: np.ndarray
    darkest: np.ndarray  # each channel's least in the patch
    shadow: np.ndarray  # its luma
    brightest: np.ndarray  # the greatest luma in the patch
    is_hdr: bool


def _grid(frame, patch):
    colour, light, codes = Colour.of(frame), Light.of(frame), pixel_codes(frame)
    block = math.ceil(max(frame.width, frame.height) / 320)
    small = light.to_bt709(light.to_sdr(colour.rgb(block_mean(codes, block, block))))
    blocks = _in_squares(small, 2)
    mean, lumas = blocks.mean((2, 3)), blocks @ colour.weights
    across, down = (np.abs(np.diff(lumas, axis=axis)).mean((2, 3)) for axis in (3, 2))
    edge = (np.minimum(across, down) - 0.001).clip(0)

    peak = colour.luma(_in_squares(codes, 2 * block).max((2, 3)))
    sdr_peak = light.to_sdr(peak)
    stroke = _ramp(0.8, 0.87, sdr_peak) * _ramp(0.2, 0.3, sdr_peak - lumas.max((2, 3)))
    trust = window_minimum(1 - np.max([_whiteness(peak), stroke, _blackness(sdr_peak)], axis=0), 1)

    radius = _window_radius(max(edge.shape) / 32 if patch is None else patch // 2 / (2 * block))
    own, luma = blocks.min((2, 3)), mean @ colour.weights
    darkest = np.minimum(own, window_minimum(own + 1 - trust[..., None], radius))
    brightest = np.maximum(luma, -window_minimum(1 - trust - luma, radius))
    shadow, is_hdr = darkest @ colour.weights, light.curve is not None
    return Grid(2 * block, mean, luma, edge, trust, darkest, shadow, brightest, is_hdr)


def _measures(grid):
    dark = grid.darkest.min(axis=2)
    veiled = (dark * grid.trust + 1 / 255) ** 64
    airlight = np.average(grid.mean.reshape(-1, 3), axis=0, weights=veiled.ravel()).clip(1 / 255)
    white = 0 if grid.is_hdr else _whiteness(grid.luma).sum()
    blown = _ramp(0.06, 0.16, white / max((1 - _blackness(grid.luma)).sum(), 1))

    lit, edge = grid.brightest.clip(max=1), grid.edge.clip(max=0.05)
    own_shadow = _lerp(0.1, 1, _ramp(0.15, 0.35, grid.shadow / (grid.luma + 1e-6)))
    edges = grid.trust * own_shadow * grid.luma * lit**2 * edge**2
    spread = (lit - grid.shadow).clip(0)
    textured = grid.trust * _ramp(0, 0.1, spread / (lit + 1e-6)) ** 2
    contrast = ((textured * spread**4).sum() / ((textured * lit**4).sum() + 1e-9)) ** 0.25
    pale = grid.trust * dark**2
    sky = grid.trust * dark**4 * edge
    return {
        "airlight": _lerp(airlight, 1, blown),
        "dark": (edges * dark).sum() / (edges.sum() + 5e-6),
        "shadow": (edges * grid.shadow).sum() / (edges.sum() + 5e-6),
        "contrast": _lerp(1, contrast, edges.sum() / (edges.sum() + 5e-6)),
        "pale": (pale[..., None] * grid.mean).sum((0, 1)) / (pale.sum() + 1e-9),
        "sky": (sky * (grid.mean[..., 2] - grid.mean[..., 0])).sum() / (sky.sum() + 1e-9),
    }


def _removal(grid, measures, weights, adapt):
    """The frame's haze level, and how much haze strength 1 takes out of each cell."""
    airlight = np.maximum(measures["airlight"], 1e-6)
    air_luma = airlight @ weights

    def blueness(rgb):
        return rgb[..., 2] / airlight[2] - rgb[..., 0] / airlight[0]

    usual = _lerp(measures["dark"] / airlight.min(), measures["shadow"] / air_luma, 0.35).clip(0, 1)
    blue_sky = max(measures["sky"] - max(airlight[2] - airlight[0], 0), 0) / air_luma
    haze = np.clip(usual + 0.44 - measures["contrast"] - 2.5 * blue_sky, 0, 1)
    share = 0.83 * _lerp(1, _ramp(0.05, 0.2, haze), adapt)
    thick = _ramp(0.45, 0.6, usual)
    own_veil = adapt * 0.12 * (1 - thick) * _ramp(0, 0.025, blueness(measures["pale"]))

    by_channel = (grid.darkest / airlight).min(axis=2).clip(max=1)
    veil = _lerp(by_channel, (grid.shadow / air_luma).clip(max=1), 0.35)
    detail = _ramp(0.08, 0, blueness(grid.mean)) * grid.edge / air_luma / (1.15 - veil)
    doubt = adapt * 0.003 / (detail + 0.003)
    believed = _lerp(veil, np.minimum(veil, usual + 0.15 * thick), doubt)
    return haze, share * (believed - own_veil).clip(0) / (1 - own_veil)


def estimate(
    frames, strength=1, adapt=1, patch=None, radius=None, eps=0.1, floor=0.2, airlight=None
):
    """Of the last frame; the others are its window."""
    grids = [_grid(frame, patch) for frame in frames]
    each = [_measures(grids[i]) for i in same_scene([thumbnail(g.mean, 5) for g in grids])]
    measures = {name: np.mean([one[name] for one in each], axis=0) for name in each[0]}
    measured = measures["airlight"]
    lifted = np.minimum(measured * (1 + 0.01 * adapt), np.maximum(measured, 1))
    measures["airlight"] = lifted if airlight is None else airlight

    frame, grid = frames[-1], grids[-1]
    colour, light, codes = Colour.of(frame), Light.of(frame), pixel_codes(frame)
    haze, removal = _removal(grid, measures, colour.weights, adapt)
    coarse = 1 - strength * removal
    cells = _window_radius(max(coarse.shape) / 14 if radius is None else radius / grid.step)
    weights = np.rint(grid.trust * 256) + 1
    a, b = guided_coefficients(grid.luma.clip(max=3.9), coarse, cells, eps, weights)

    small = a, b, grid.darkest.min(axis=2), coarse
    a, b, dark, coarse = (enlarge(m, grid.step, frame.width, frame.height) for m in small)
    luma = light.to_sdr(colour.rgb(codes)) @ colour.weights if grid.is_hdr else colour.luma(codes)
    least = 1 - 0.85 * luma / max(measures["airlight"] @ colour.weights, 1e-6)
    transmission = np.maximum(a * luma + b, least).clip(floor, 1)
    return Estimate(measures["airlight"], haze, dark, coarse, transmission)
