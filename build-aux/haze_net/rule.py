# SPDX-License-Identifier: LGPL-2.1-or-later
"""dehaze's own steps, for batches and with gradients, on pictures whose pixels are its blocks.

tests/dehaze/reference/ defines them. Bars and dim pictures are left out, since the filter crops
and scales before it asks the net. So are its guards for paint and for bars. The filter's
luma share differs from that here, and it adds clarity: both were set on real pairs, after training.
"""

from dataclasses import dataclass

import torch
from torch import Tensor, lerp
from torch.nn.functional import interpolate

from .net import POINTS, Steering, in_regions
from .pixels import halved, window_minimum, window_sum

# The removal is worked out at so many values of the sure veil, and interpolated.
SURE_VEILS = 6


def ramp(start: float, end: float, value: Tensor) -> Tensor:
    return ((value - start) / (end - start)).clamp(0, 1)


def luma(rgb: Tensor, dim: int = 1) -> Tensor:
    red, green, blue = rgb.split(1, dim)
    return 0.299 * red + 0.587 * green + 0.114 * blue


def total(values: Tensor) -> Tensor:
    return values.sum((2, 3), keepdim=True)


@dataclass(frozen=True)
class Grid:
    mean: Tensor
    darkest: Tensor
    edge: Tensor
    trust: Tensor
    patch: Tensor  # the darkest colour around each cell
    airlight: Tensor


def grid_of(blocks: Tensor) -> Grid:
    mean, darkest, lumas = (
        halved(blocks, torch.add) / 4,
        halved(blocks, torch.minimum),
        luma(blocks),
    )
    a, b, c, d = (lumas[..., y::2, x::2] for y in (0, 1) for x in (0, 1))
    steps = torch.minimum((a - b).abs() + (c - d).abs(), (a - c).abs() + (b - d).abs())
    peak, strongest = halved(lumas, torch.maximum), mean.amax(1, keepdim=True)
    ink = ramp(0.3, 0.15, darkest.amin(1, keepdim=True) / (strongest + 1e-6))
    ink = ink * ramp(0.15, 0.3, strongest)
    edge = (steps / 2 - 0.001).relu()
    dark_print = ramp(0.55, 0.4, luma(darkest) / peak.clamp(min=0.1)) * ramp(0.01, 0.03, edge)
    nearness = ink.maximum(dark_print).maximum(ramp(0.2, 0.12, luma(darkest)))
    doubt = ramp(0.97, 0.985, peak).maximum(ramp(0.03, 0.015, peak)).maximum(0.7 * nearness)
    trust = window_minimum(1 - doubt, 1)
    radius = max(round(max(trust.shape[2:]) / 32), 1)
    patch = torch.minimum(darkest, window_minimum(darkest + 1 - trust, radius))

    veiled = patch.amin(1, keepdim=True) * trust + 1 / 255
    paint = ramp(0.0006, 0.0002, peak - luma(mean))
    flat = 64 * veiled.log() + (paint + 1e-30).log()
    area = 2 * flat.logsumexp((2, 3), keepdim=True) - (2 * flat).logsumexp((2, 3), keepdim=True)
    is_logo = ramp(0.18, 0.12, area.exp() / trust[0].numel())
    weight = 64 * veiled.log() + (1 - paint + paint * 2 ** (-120 * is_logo)).log()
    weight = (weight - weight.amax((2, 3), keepdim=True)).exp()
    airlight = (total(weight * mean) / total(weight)).clamp(min=1 / 255)
    white, lit = total(ramp(0.97, 0.985, luma(mean))), total(ramp(0.015, 0.03, luma(mean)))
    airlight = lerp(airlight, torch.ones_like(airlight), ramp(0.11, 0.2, white / lit.clamp(min=1)))
    return Grid(mean, darkest, edge, trust, patch, airlight)


def overview(grid: Grid) -> Tensor:
    """The airlight, and the mean and deviation of the dark channel and of the luma."""
    values = torch.cat([grid.patch.amin(1, keepdim=True), luma(grid.mean)], 1)
    mean, square = (total(grid.trust * values**n) / (total(grid.trust) + 1e-3) for n in (1, 2))
    deviation = ((square - mean**2).relu() + 1e-4).sqrt()
    return torch.cat([4 * grid.airlight - 3, 4 * mean - 2, 8 * deviation - 1], 1).flatten(1)


def features(grid: Grid) -> Tensor:
    """What the net sees at each point, which stands for two by two cells."""
    cells = torch.cat([grid.mean, grid.edge, grid.darkest, luma(grid.mean)], 1)
    cells = cells.mT if cells.shape[2] > cells.shape[3] else cells
    cells = interpolate(cells, [2 * side for side in POINTS], mode="nearest-exact")
    red, green, blue, edge = (halved(cells[:, :4], torch.add) / 4).split(1, 1)
    darkest, brightest = halved(cells[:, 4:7], torch.minimum), halved(cells[:, 7:], torch.maximum)
    light = luma(torch.cat([red, green, blue], 1))
    scale = 1 / (light + 0.04)
    planes = [
        4 * light - 2,
        2 * (red - blue) * scale,
        2 * (2 * green - red - blue) * scale,
        4 * darkest.amin(1, keepdim=True) * scale - 2,
        4 * ((brightest - luma(darkest)) * scale + 0.01).sqrt() - 2,
        8 * (edge * scale + 0.002).sqrt() - 1.5,
        6 * (darkest.amin(1, keepdim=True) + 0.01).sqrt() - 3,
        6 * (luma(darkest) + 0.01).sqrt() - 3.5,
    ]
    return in_regions(torch.cat(planes, 1))


def refined_veils(grid: Grid) -> Tensor:
    """The believed veil of each cell after the guided filter, for each sure veil."""
    air, light = grid.airlight, luma(grid.mean)
    by_channel = (grid.patch / air).amin(1, keepdim=True).clamp(max=1)
    veil = lerp(by_channel, (luma(grid.patch) / luma(air)).clamp(max=1), 0.35)
    red, _, blue = (grid.mean / air).split(1, 1)
    detail = ramp(0.08, 0, blue - red) * grid.edge / luma(air) / (1.15 - veil)
    sure = torch.linspace(0, 1, SURE_VEILS, device=air.device).view(-1, 1, 1)
    believed = veil - (veil - sure).relu() * 0.003 / (detail + 0.003)

    radius, weight = round(max(light.shape[2:]) / 14), grid.trust + 1 / 256
    weights = window_sum(weight, radius)

    def around(values: Tensor) -> Tensor:
        return window_sum(values * weight, radius) / weights

    guide, amount = around(light), around(believed)
    slope = (around(light * believed) - guide * amount) / (around(light**2) - guide**2 + 0.1)
    return around(slope) * light + around(amount - slope * guide)


def tones(light: Tensor) -> tuple[Tensor, Tensor]:
    """The mean luma, and what a lift of 1 adds to it."""
    return light.mean(-2, keepdim=True), (light * (1 - light)).mean(-2, keepdim=True) + 1e-4


def least_luma(before: Tensor) -> Tensor:
    return (0.93 * before).minimum(0.14 + 0.56 * before).clamp(max=0.4)


def lifted(pixels: Tensor, before: Tensor, share: Tensor | float) -> Tensor:
    """brightness=auto, for pixels by RGB. `before` is the mean luma of the input."""
    light = luma(pixels, -1).clamp(0, 1)
    after, room = tones(light)
    wanted = least_luma(before).maximum((after + share * (before - after)).clamp(max=0.55))
    return pixels * (1 + ((wanted - after) / room).clamp(0, 1) * (1 - light))


def cleared(
    pixels: Tensor, veils: Tensor, airlight: Tensor, steering: Steering
) -> tuple[Tensor, Tensor]:
    """Some pixels of each picture with the gate open, and their transmissions."""
    steps = torch.arange(SURE_VEILS, device=pixels.device)
    nearness = (1 - (steering.sure_veil.clamp(0, 1) * (SURE_VEILS - 1) - steps).abs()).relu()
    removal = steering.share * ((veils * nearness).sum(-1, keepdim=True) - steering.own_veil).relu()
    gray = airlight.mean(-1, keepdim=True)
    air = ((gray + (airlight - gray) * steering.airlight_tint) * steering.airlight_gain).clamp(
        0.004, 1
    )
    light, air_light = luma(pixels, -1), luma(air, -1)
    least = (1 - steering.most_haze * light / air_light).clamp(min=0.2)
    before, spare_room = tones(light)
    after, room = tones(((light - air_light) / least.maximum(1 - removal) + air_light).clamp(0, 1))
    target = least_luma(before)
    spare = before + 0.42 * spare_room - target + 1e-3
    removal = removal * spare / (spare + (target - after - 0.42 * room).relu())
    transmission = least.maximum(1 - removal.relu())
    result = lifted((pixels - air) / transmission + air, before, steering.brightness)
    return result.clamp(0, 1), transmission
