# SPDX-License-Identifier: LGPL-2.1-or-later
"""The light that mode=auto gives back, from the mean luma that it foresees."""

import numpy as np

from .shapes import behind_bars, dimness, lerp, ramp, whiteness

AMOUNTS = np.array([0, 0.5, 1, 2])


def foreseen(grid, removal, found, airlight, most_haze, floor, lighting, mean_luma):
    """The result's mean luma and mean square, for each of the amounts."""
    lattice = behind_bars(grid, (32, 32))
    luma, trust, paint, removal = (
        values[lattice].reshape(4, 8, 8, 4)
        for values in (grid.luma.clip(max=1), grid.trust, grid.paint, removal)
    )
    removal = np.average(removal, axis=(1, 3), weights=trust + 1 / 256, keepdims=True)
    measured, blown, unlit = lighting
    trust = trust * ramp(0.08, 0.03, luma - measured @ grid.weights)
    unpainted = 1 - 0.9 * paint * ramp(0.25, 0.35, luma.clip(mean_luma))
    extremes = whiteness(luma) * blown / 5 + dimness(luma) * unlit * unpainted
    weights = np.maximum(trust**2 * unpainted, extremes) + 1 / 256
    weights /= weights.sum(axis=(1, 3), keepdims=True).clip(6)
    darkness = ramp(0.28, 0.18, luma / max(found @ grid.weights, 1e-6))
    dark_share, mean = (np.average(values, weights=weights) for values in (darkness, luma))
    weights *= 1 - darkness * ramp(0.55, 0.35, dark_share) * ramp(0.24, 0.34, mean)
    air = max(airlight @ grid.weights, 1e-6)
    least = np.maximum(1 - most_haze * luma / air, floor)
    results = [
        ((luma - air) / np.maximum(1 - a * removal, least) + air).clip(0, 1) for a in AMOUNTS
    ]
    return [np.array([np.average(r**power, weights=weights) for r in results]) for power in (1, 2)]


def amount_and_lift(lumas, squares, amount, strength, share, is_automatic):
    def after_and_room(amount):
        after = np.interp(amount, AMOUNTS, lumas)
        return after, max(after - np.interp(amount, AMOUNTS, squares), 0) + 1e-4

    before = lumas[0]
    least = min(0.93 * before, 0.14 + 0.56 * before, 0.4) if is_automatic else 0
    brightest, untouched = (
        np.dot(after_and_room(amount), [1, 0.42]),
        before + 0.42 * (before - squares[0]),
    )
    if brightest < least:
        kept = np.clip((untouched - least) / (untouched - brightest), 0, 1)
        amount *= lerp(kept, 1, np.clip(strength - 1, 0, 1))
    after, room = after_and_room(amount)
    by_day = min(least, (least + after) / 2 + 0.02)
    least = lerp(least, by_day, ramp(0.36, 0.44, before))
    wanted = max(least, min(lerp(after, before, share), 0.55 if is_automatic else 1))
    return amount, np.clip((wanted - after) / room, 0, 1)
