# SPDX-License-Identifier: LGPL-2.1-or-later
"""What the net learns from: each scene in two views, and some pixels to judge its answer by."""

import random

import torch
from torch import Tensor, lerp
from torch.nn.functional import interpolate

from . import rooms, rule, scenes
from .dice import Dice, sometimes
from .photographs import Photographs
from .pixels import power, resized, window_mean
from .weather import Scenes, hazed

# In blocks: those of wide, square and upright footage, and of small pictures.
SIZES = [(176, 256)] * 3 + [(180, 320), (168, 240), (200, 300), (320, 180), (120, 160), (48, 72)]
# Squares of four pixels, down and across.
JUDGED = 9, 12
REAL_SHARE, CLEAR_SHARE, INDOOR_SHARE, AERIAL_SHARE = 0.04, 0.45, 0.22, 0.08
VEILED_SHARE = 0.3  # of the second views: they have a little more haze

Examples = dict[str, Tensor]


def judged(planes: Tensor) -> Tensor:
    """The first corner of each square, then the second, and so on."""
    corners = [
        interpolate(
            planes[..., y:, x:][..., : planes.shape[2] - 2, : planes.shape[3] - 2],
            JUDGED,
            mode="nearest-exact",
        )
        for y in (0, 2)
        for x in (0, 2)
    ]
    return torch.cat(corners, 2).flatten(2).mT


def recorded(dice: Dice, picture: Tensor) -> Tensor:
    """With a sensor's noise and a codec's blotches, in steps of one code or, averaged, finer."""
    noise = torch.randn_like(picture[:, :1]) * dice.uniform() ** 3 * 0.008
    blotches = dice.noise(20, 30, channels=3) * dice.uniform() ** 2 * 0.005
    steps = 255 + 765 * dice.chance(0.6)
    return ((picture + (noise + blotches) * dice.chance(0.8)).clamp(0, 1) * steps).round() / steps


def trimmed(picture: Tensor) -> Tensor:
    """By a few pixels, or by what a bar would hide."""
    height, width = picture.shape[2:]
    top, bottom = (random.randint(0, height // 7 if random.random() < 0.25 else 2) for _ in "tb")
    left, right = (random.randint(0, width // 10 if random.random() < 0.1 else 2) for _ in "lr")
    return picture[..., top : height - bottom, left : width - right]


def blank(picture: Tensor, wanted: Tensor) -> Tensor:
    """Where clearing would bring out nothing but noise."""
    light = rule.luma(wanted)
    detail = window_mean((light - window_mean(light, 2)).abs(), 2)
    return rule.ramp(0.006, 0.002, detail) * rule.ramp(
        0.12, 0.04, (light - rule.luma(picture)).abs()
    )


def veiled_views(dice: Dice, picture: Tensor, first_veil: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Two that must get near answers, and the veil between them."""
    first, veil = recorded(dice, picture), dice.uniform(0.005, 0.06)
    brightest = first.amax((1, 2, 3), keepdim=True)
    gray = lerp(brightest, dice.uniform(0.75, 1), dice.uniform(-0.5, 2).clamp(0, 1))
    first = lerp(first, gray, first_veil)
    return first, lerp(first, gray, veil), veil


def same_view(dice: Dice, picture: Tensor, scene: Tensor, light: Tensor) -> Tensor:
    """One that must get the picture's own answer."""
    moved = resized(trimmed(picture), dice.size, "bicubic")
    moved = scenes.sharpened(moved, dice.uniform(-0.2, 0.4)) * dice.normal(0.02).exp()
    moved = recorded(dice, moved)
    if sometimes(0.35):
        dashboard = scenes.dashboard(dice, scene, dice.y + 1) * light
        rows = 2 * int(dice.size[0] * random.uniform(0.08, 0.5))
        return torch.cat([moved, dashboard[..., :rows, :]], 2)
    return scenes.with_graphics(dice, moved)


def some_scenes(dice: Dice, photographs: Photographs, is_real: Tensor, is_clear: Tensor) -> Scenes:
    freedom = 1 - is_real
    # Pale photographs are the hard ones to judge, so they come more often.
    one, other = dice.pick(photographs.clear), dice.pick(photographs.clear)
    is_paler = photographs.shadow[other] > photographs.shadow[one]
    has_rooms = sometimes(INDOOR_SHARE)
    is_indoors = has_rooms * freedom
    chosen = dice.pick(photographs.land) if sometimes(0.08) else other.where(is_paler, one)
    chosen = dice.pick(photographs.hazy).where(is_real.flatten() > 0, chosen)
    chosen = dice.pick(photographs.bare).where(is_indoors.flatten() > 0, chosen)

    def framed(indices: Tensor) -> Tensor:
        return scenes.framed(dice, photographs.planes[indices], freedom, is_clear)

    whole = framed(chosen)
    has_aerials = not has_rooms and sometimes(AERIAL_SHARE)
    is_aerial = has_aerials * freedom
    if has_aerials:
        land = scenes.from_above(dice, photographs.planes[dice.pick(photographs.land)])
        whole = lerp(whole, land, is_aerial)
    elif sometimes(0.35):
        whole = lerp(
            whole, scenes.joined(dice, whole, framed(dice.pick(photographs.clear))), freedom
        )
    scene, distance, sky = whole.split([3, 1, 1], 1)
    is_country = photographs.is_country[chosen].view_as(is_real) * (1 - is_indoors - is_aerial)
    sky = sky * (1 - is_indoors)
    if has_rooms:
        things = framed(dice.pick(photographs.clear))[:, :3]
        scene = lerp(scene, rooms.room(dice, scene, things), is_indoors)
    elif sometimes(0.2):
        scene = lerp(scene, scenes.backlit(dice, scene, sky), freedom)
    if sometimes(0.12):
        scene = lerp(scene, scenes.close_up(dice, scene, distance), is_clear * (1 - is_country))
    if sometimes(0.08):
        scene = scenes.blurred(dice, scene, 2)
    scene = scenes.graded(dice, scene, freedom, is_clear)
    if sometimes(0.1):
        scene = lerp(scene, scenes.artwork(dice, scene), is_clear)
    elif sometimes(0.07):
        scene = lerp(scene, scenes.surface(dice), is_clear)
    elif sometimes(0.035):
        scene = lerp(scene, scenes.test_card(dice, scene), freedom)
    is_night = dice.chance(0.14) * freedom
    scene = lerp(scene, power(scene, dice.uniform(1.3, 3)) * dice.uniform(0.5, 1.2), is_night)
    return Scenes(scene.clamp(0, 1), distance, sky, is_night, is_country, is_indoors, is_aerial)


def batch(photographs: Photographs, count: int) -> Examples:
    dice = Dice(count, *random.choice(SIZES), photographs.planes.device)
    kind = dice.uniform()
    is_real, is_hazed = (kind < REAL_SHARE).float(), (kind > REAL_SHARE + CLEAR_SHARE).float()
    is_clear = 1 - is_real - is_hazed
    clear = some_scenes(dice, photographs, is_real, is_clear)
    scene, is_night = clear.picture, clear.is_night
    weather = hazed(dice, clear, is_hazed)

    daylight = 1 - 0.65 * is_night
    rim = dice.uniform(-0.3, 0.55) + dice.normal(0.12) * dice.x**2 + dice.normal(0.06) * dice.x
    dashboard = scenes.dashboard(dice, scene, dice.y - rim) * daylight
    has_dashboard = dice.chance((0.12 + 0.18 * (1 - is_clear)) * (1 - clear.is_indoors))
    near = has_dashboard * ((dice.y - rim) * dice.uniform(20, 80)).clamp(0, 1)
    dusk = 1 - dice.chance(0.15) * dice.uniform(0, 0.8) * (1 - is_night)
    lens = dusk * (1 - dice.uniform(-0.1, 0.1).relu() * (dice.x**2 + dice.y**2))
    is_gray = dice.chance(0.04 + 0.02 * is_clear)
    picture, wanted = (lerp(p, dashboard, near) * lens for p in (weather.picture, weather.wanted))
    picture, wanted = (lerp(p, rule.luma(p), is_gray) for p in (picture, wanted))

    if sometimes(VEILED_SHARE):
        # A veil on a pale picture has no sure level, but that must still rise smoothly.
        is_veiled = is_clear * dice.chance(0.6)
        is_clear = is_clear - is_veiled
        first, second, added_veil = veiled_views(dice, picture, is_veiled * dice.uniform(0, 0.7))
    else:
        first, second = recorded(dice, picture), same_view(dice, picture, scene, dusk * daylight)
        added_veil = torch.zeros_like(kind)
    grids = [rule.grid_of(view) for view in (first, second)]
    pixels = judged(picture)
    before = rule.luma(pixels, -1).mean(1, keepdim=True)
    examples = {
        "features": torch.stack([rule.features(grid) for grid in grids], 1),
        "airlight": torch.stack([grid.airlight.flatten(1) for grid in grids], 1),
        "overview": torch.stack([rule.overview(grid) for grid in grids], 1),
        "pixels": pixels,
        "veils": judged(rule.refined_veils(grids[0])),
        "wanted": lerp(
            rule.lifted(judged(wanted), before, 0), judged(wanted), weather.is_even[:, 0]
        ).clamp(0, 1),
        "blank": judged(blank(picture, wanted)),
        "transmission": judged(lerp(weather.transmission, torch.ones_like(near), near)),
        "level": weather.level.flatten(),
        "added_veil": added_veil.flatten(),
        "is_even": (weather.is_even * is_hazed).flatten(),
        "has_dashboard": has_dashboard.flatten(),
        "is_subtle": weather.is_subtle.flatten(),
        "is_real": is_real.flatten(),
        "is_clear": is_clear.flatten(),
    }
    return {name: values.half() for name, values in examples.items()}


def make(photographs: Photographs, count: int, at_once: int) -> Examples:
    examples: Examples = {}
    for start in range(0, count, at_once):
        for name, values in batch(photographs, min(at_once, count - start)).items():
            if name not in examples:
                examples[name] = values.new_empty(count, *values.shape[1:])
            examples[name][start : start + at_once] = values
    return examples
