# SPDX-License-Identifier: LGPL-2.1-or-later
"""The net that steers mode=auto, with the weights that the filter embeds."""

import re
from functools import cache

import numpy as np
from harness import CHECKOUT
from harness.colour import BT601_WEIGHTS

from .shapes import behind_bars

WEIGHTS = CHECKOUT / "filters/dehaze/net_weights.h"
DOWN, ACROSS = 40, 64
GATE = 0.16, 0.28  # the levels at which clearing starts, and at which it is complete


@cache
def _layers():
    """By name: a row for each input, and then the biases. "leanings" has rows of four."""
    _, *parts = re.split(r"\n\.(\w+) = ", WEIGHTS.read_text())
    return {
        name: np.array([row.split(",") for row in re.findall(r"{([-\d.,]+)}", text)], float)
        for name, text in zip(parts[::2], parts[1::2], strict=True)
    }


def _corners(values):
    return [values[y::2, x::2] for y in (0, 1) for x in (0, 1)]


def features(grid):
    def seen(values):
        values = values[grid.shown, np.arange(values.shape[1])]
        if values.shape[0] > values.shape[1]:
            points = values[behind_bars(grid, (2 * ACROSS, 2 * DOWN))].swapaxes(0, 1)
        else:
            points = values[behind_bars(grid, (2 * DOWN, 2 * ACROSS))]
        return np.array(_corners(points))

    mean, edge, darkest = map(seen, (grid.mean, grid.edge, grid.own_darkest))
    red, green, blue = np.moveaxis(mean.mean(axis=0), 2, 0)
    lumas, darkest = mean @ BT601_WEIGHTS, darkest.min(axis=0)
    light = lumas.mean(axis=0) + 0.04
    return np.dstack(
        [
            4 * lumas.mean(axis=0).clip(max=1) - 2,
            2 * (red - blue) / light,
            2 * (2 * green - red - blue) / light,
            4 * darkest.min(axis=2) / light - 2,
            4 * np.sqrt((lumas.max(axis=0) - darkest @ BT601_WEIGHTS) / light + 0.01) - 2,
            8 * np.sqrt(edge.mean(axis=0) / light + 0.002) - 1.5,
            6 * np.sqrt(darkest.min(axis=2).clip(0, 1) + 0.01) - 3,
            6 * np.sqrt((darkest @ BT601_WEIGHTS).clip(0, 1) + 0.01) - 3.5,
        ]
    )


def _dense(name, values):
    layer = _layers()[name]
    return values @ layer[: values.shape[-1]] + layer[-1]


def _halved(name, values, *summaries):
    """A layer on some summaries of each two by two places."""
    corners = np.array(_corners(values))
    return _dense(name, np.dstack([summary(corners, axis=0) for summary in summaries]))


def _answer(seen, overview):
    spots = _halved("spots", seen, np.mean, np.min, np.max).clip(0)
    quarters = _halved("quarters", spots, np.mean, np.max).clip(0)
    ballots = _halved("region", quarters, np.mean, np.max).reshape(5, 8, 16, 4)
    leanings = _layers()["leanings"].reshape(16, 3, 4)
    y, x = np.meshgrid(np.linspace(-1, 1, 5), np.linspace(-1, 1, 8), indexing="ij")
    sides = []
    for down, across in (x, y), (-x, y), (y, x), (-y, x):
        leaning = np.einsum("pyx,vpn->yxvn", [down, down**2, across**2], leanings)
        found, votes = np.split(ballots + leaning, [3], axis=3)
        weights = np.exp(votes.clip(-8, 8))
        pooled = (found.clip(0) * weights).sum((0, 1)) / weights.sum((0, 1))
        sides.append(_dense("frame", np.append(pooled, overview)).clip(0))
    hidden = _dense("hidden", np.append(np.mean(sides, axis=0), np.max(sides, axis=0)))
    return _dense("answer", hidden.clip(0))


def steering(grid, airlight, dark, luma):
    """`dark` and `luma` are each a mean and a deviation."""
    means, deviations = np.transpose([dark, luma])
    answer = _answer(
        features(grid), [*4 * airlight.clip(max=1) - 3, *4 * means - 2, *8 * deviations - 1]
    )
    share, sure, own, brightness, gain, tint, most = (1 + np.tanh(answer[1:] / 2)) / 2
    gain = 2 ** (0.8 * gain - 0.5)
    return {
        "level": answer[0] / 4,
        "share": (0.6 + 0.5 * share) / gain,
        "sure_veil": sure * gain,
        "own_veil": 0.3 * own - 0.1,
        "brightness": max(1.2 * brightness - 0.3, 0),
        "airlight_gain": gain,
        "airlight_tint": 0.4 + 1.2 * tint,
        "most_haze": 0.75 + 0.2 * most,
    }
