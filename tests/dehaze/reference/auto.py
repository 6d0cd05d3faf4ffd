# SPDX-License-Identifier: LGPL-2.1-or-later
"""mode=auto: each frame's measures, their mean over its scene, and the transmission from that."""

from itertools import pairwise

import numpy as np
from harness.colour import Colour, pixel_codes
from harness.windows import box_mean, enlarge, guided_coefficients

from . import net
from .brightness import amount_and_lift, foreseen
from .estimate import Estimate
from .grid import grid_of, window_radius
from .history import exposure_step, same_scene, thumbnail
from .light import Light
from .shapes import behind_bars, dimness, lerp, ramp, unmatched, whiteness

TEMPORAL = 31
# The power of the exposure by which a measure grows.
GROWTH = {"airlight": 1, "lumas": 1, "squares": 2}


def _glow_behind_bar(view, whole):
    """For each line: how much brighter the air may be behind an unmatched bar."""
    hidden, lines = unmatched(view, whole), np.arange(whole)
    distance = view.stop - 1 - lines if hidden > 0 else lines - view.start
    return (0.5 * abs(hidden) - 0.8 * distance).clip(0) / whole


def _lighting(grid):
    mean, luma, trust, darkest, paint = map(
        grid.of_scene, (grid.mean, grid.luma, grid.trust, grid.darkest, grid.paint)
    )
    cells = grid.luma[grid.view].size
    veiled = (darkest.min(axis=2) * trust + 1 / 255) ** 64
    flat = veiled * paint
    is_logo = ramp(0.18, 0.12, flat.sum() ** 2 / ((flat**2).sum() + 1e-300) / cells)
    veiled *= 1 - paint + paint * 2 ** (-120 * is_logo)
    glow = 1 + np.add.outer(*map(_glow_behind_bar, grid.view, grid.luma.shape))
    glowing = mean * grid.of_scene(glow)[..., None]
    airlight = np.average(glowing.reshape(-1, 3), axis=0, weights=veiled.ravel()).clip(1 / 255)
    white = 0 if grid.is_hdr else whiteness(luma).sum()
    blown = ramp(0.11, 0.2, white / max(cells - dimness(luma).sum(), 1))
    return lerp(airlight, 1, blown), blown, ramp(0.1, 0.2, dimness(luma).sum() / cells)


def _spread(grid, values):
    """The mean and the deviation over the trusted cells."""
    trust = grid.trust[grid.view]
    mean, square = ((trust * values[grid.view] ** n).sum() / (trust.sum() + 1e-3) for n in (1, 2))
    return mean, np.sqrt(max(square - mean**2, 0) + 1e-4)


def _deepest_shadow(grid):
    lattice = behind_bars(grid, (32, 32))
    inside = ramp(0.55, 0.45, np.abs(np.linspace(-31, 31, 32) / 32))
    weights = grid.trust[lattice] * np.outer(inside, inside)
    terms = weights * 2 ** (-96 * grid.darkest[lattice].min(axis=2).clip(0, 1))
    return np.log2((weights.sum() + 1e-6) / (terms.sum() + 1e-6)) / 96


def _contrast(grid, mean_luma):
    lattice = behind_bars(grid, (32, 32))
    trust, apart = grid.trust[lattice], (grid.luma[lattice] - mean_luma).clip(-0.15, 0.15)
    return np.sqrt((trust * apart**2).sum() / (trust.sum() + 1e-3) + 1e-4)


def _raised_level(grid, level, unlit, dark, luma):
    has_detail = ramp(0.03, 0.06, _contrast(grid, luma[0]))
    foggy = ramp(0.77, 0.84, dark[0] / (luma[0] + 0.001)) * ramp(0.25, 0.35, dark[0]) * has_detail
    hinted = level + foggy * ramp(0.29, 0.24, luma[1]) * (0.15 + 0.1 * unlit)
    veiled = (0.5 * level + 1.4 * _deepest_shadow(grid) - 0.13) * has_detail
    plain = np.clip(1.5 * (dark[0] - 3 * dark[1] - 0.18), 0, 1) * has_detail
    return np.clip(max(level, min(max(hinted, veiled), 0.33), plain), 0, 1)


def _removal(grid, measures, adapt, given_airlight):
    """The airlight to solve with, and how much haze strength 1 takes out of each cell."""
    found = measures["airlight"] if given_airlight is None else given_airlight / grid.white
    relative = grid.mean / np.maximum(found, 1e-6)
    air_luma = max(found @ grid.weights, 1e-6)
    by_channel = (grid.darkest / np.maximum(found, 1e-6)).min(axis=2).clip(max=1)
    veil = lerp(by_channel, (grid.darkest @ grid.weights / air_luma).clip(max=1), 0.7)
    detail = (
        ramp(0.08, 0, relative[..., 2] - relative[..., 0]) * grid.edge / air_luma / (1.15 - veil)
    )
    believed = lerp(veil, np.minimum(veil, measures["sure_veil"]), adapt * 0.003 / (detail + 0.003))
    removal = lerp(0.83, measures["share"], adapt) * (believed - adapt * measures["own_veil"])
    if given_airlight is None:
        highest = np.maximum(found, 1) if grid.is_hdr else 1
        steered = lerp(found.mean(), found, measures["airlight_tint"]) * measures["airlight_gain"]
        found = lerp(found, steered, adapt).clip(0, highest)
    return found, removal.clip(0, 1)


def _tilt(luma, removal, air, brightness, adapt, cells, weights):
    """The slope and the offset that clarity adds to the transmission."""

    def mean(values):
        return box_mean(values * weights, cells) / box_mean(weights, cells)

    local = mean(luma)
    variance = mean(luma**2) - local**2
    contrast = variance / air**2
    clarity = lerp(0.25, 1.8, max(ramp(0.84, 0.72, air), ramp(0.03, 0.25, brightness)))
    tilt = (
        adapt
        * clarity
        / max(air, 0.1)
        * ramp(0.4, 0.7, local / air)
        * ramp(0.7, 0.4, mean(removal))
    )
    tilt *= ramp(0.0003, 0.0012, contrast) / (1 + contrast / 0.006)
    pivot = local - variance * (1 / (air - local).clip(0.15 * air) + 2 * tilt)
    return np.array([mean(tilt), -mean(tilt * pivot)])


def _measures(grid, adapt, floor, given_airlight):
    lighting = _lighting(grid)
    airlight, _, unlit = lighting
    dark, luma = _spread(grid, grid.darkest.min(axis=2)), _spread(grid, grid.luma)
    measures = net.steering(grid, airlight, dark, luma) | {"airlight": airlight}
    measures["level"] = _raised_level(grid, measures["level"], unlit, dark, luma)
    measures["gate"] = np.clip((measures["level"] - net.GATE[0]) / np.ptp(net.GATE), -0.15, 1)
    found = airlight if given_airlight is None else given_airlight / grid.white
    airlight, removal = _removal(grid, measures, adapt, given_airlight)
    most_haze = lerp(0.85, measures["most_haze"], adapt)
    measures["lumas"], measures["squares"] = foreseen(
        grid, removal, found, airlight, most_haze, floor, lighting, luma[0]
    )
    return measures


def _steadied(grids, measure):
    thumbnails = [thumbnail(grid.mean[grid.view] * grid.white, 5) for grid in grids]
    scene = same_scene(thumbnails)
    lumas = [tiles.reshape(-1, 3) @ grids[-1].weights for tiles in thumbnails]
    steps = [
        exposure_step(lumas[old], lumas[new], grids[new].white) for new, old in pairwise(scene)
    ]
    gains, weights, gate_weights = np.cumprod([(1.0, 1.0, 1.0), *steps], axis=0).T
    gains *= [grids[i].white / grids[-1].white for i in scene]
    each = [measure(grids[i]) for i in scene]
    return {
        name: np.average(
            [
                one[name] * gain ** GROWTH.get(name, 0)
                for one, gain in zip(each, gains, strict=True)
            ],
            axis=0,
            weights=gate_weights if name == "gate" else weights,
        )
        for name in each[0]
    }


def estimate(
    frames,
    strength=1,
    adapt=1,
    brightness=None,
    patch=None,
    radius=None,
    eps=0.1,
    floor=0.2,
    airlight=None,
):
    """Of the last frame; the others are its window."""
    grids = [grid_of(frame, patch) for frame in frames]
    measures = _steadied(grids, lambda grid: _measures(grid, adapt, floor, airlight))
    frame, grid = frames[-1], grids[-1]
    found = measures["airlight"] if airlight is None else airlight / grid.white
    airlight, removal = _removal(grid, measures, adapt, airlight)
    amount, lift = amount_and_lift(
        measures["lumas"],
        measures["squares"],
        strength * lerp(1, max(measures["gate"], 0), adapt),
        strength,
        adapt * measures["brightness"] if brightness is None else brightness,
        is_automatic=brightness is None,
    )

    coarse = 1 - amount * removal
    cells = window_radius(max(coarse.shape) / 14 if radius is None else radius / grid.step)
    weights = np.rint(grid.trust * 256) + 1
    guide = grid.luma.clip(max=3.9)
    tilt = _tilt(
        guide,
        removal,
        max(found @ grid.weights, 1e-6),
        measures["brightness"],
        adapt,
        cells,
        weights,
    )
    lines = guided_coefficients(guide, coarse, cells, eps, weights)
    a, b = lines + amount * tilt
    small = a, b, grid.darkest.min(axis=2) * grid.white, coarse
    a, b, dark, coarse = (enlarge(m, grid.step, frame.width, frame.height) for m in small)

    colour, light, codes = Colour.of(frame), Light.of(frame), pixel_codes(frame)
    luma = light.to_sdr(colour.rgb(codes)) @ colour.weights if grid.is_hdr else colour.luma(codes)
    luma, air = luma / grid.white, airlight @ colour.weights
    least = 1 - lerp(0.85, measures["most_haze"], adapt) * luma / max(air, 1e-6)
    transmission = np.maximum(a * luma + b, least).clip(floor, 1)
    gain = 1 + lift * (1 - ((luma - air) / transmission + air)).clip(0, 1)
    return Estimate(
        airlight * grid.white, measures["level"], dark, coarse, transmission, gain, grid.white
    )
