# SPDX-License-Identifier: LGPL-2.1-or-later
"""The net that steers mode=auto, as plain convolutions, with the weights that the filter embeds."""

import re
from functools import cache

import numpy as np
from harness import CHECKOUT
from harness.colour import BT601_WEIGHTS

from .shapes import lattice

NETS = sorted(CHECKOUT.glob("filters/dehaze/net_weights_*.h"))
DOWN, ACROSS = 40, 64
GATE = 0.1, 0.24  # the levels at which clearing starts, and at which it is complete


@cache
def _layers(path):
    """By name: a row for each input, and then the biases."""
    _, *parts = re.split(r"\n\.(\w+) = ", path.read_text())
    return {
        name: np.array([row.split(",") for row in re.findall(r"{([-\d.,]+)}", text)], float)
        for name, text in zip(parts[::2], parts[1::2], strict=True)
    }


def _corners(values):
    return [values[y::2, x::2] for y in (0, 1) for x in (0, 1)]


def features(grid):
    mean, edge, darkest, ink = (
        np.array(_corners(lattice(values[grid.view], 2 * DOWN, 2 * ACROSS)))
        for values in (grid.mean, grid.edge, grid.own_darkest, grid.ink)
    )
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
            ink.mean(axis=0),
            np.linspace(-1, 1, DOWN)[:, None].repeat(ACROSS, axis=1),
            6 * np.sqrt(darkest.min(axis=2).clip(0, 1) + 0.01) - 3,
            6 * np.sqrt((darkest @ BT601_WEIGHTS).clip(0, 1) + 0.01) - 3.5,
        ]
    )


def _answer(layers, seen, airlight):
    def dense(name, values):
        return values @ layers[name][: values.shape[-1]] + layers[name][-1]

    def halved(name, values):
        """A convolution of 2x2, with a stride of 2."""
        return dense(name, np.dstack(_corners(values)))

    quarters = halved("quarters", halved("points", seen).clip(0)).clip(0)
    found, votes = np.split(halved("region", quarters), [48], axis=2)
    pooled = np.average(found.clip(0), axis=(0, 1), weights=np.tile(np.exp(votes.clip(-8, 8)), 3))
    frame = dense("frame", np.append(pooled, 4 * airlight.clip(max=1) - 3)).clip(0)
    return dense("answer", dense("hidden", frame).clip(0))


def steering(grid, airlight):
    seen = features(grid)
    answer = np.mean([_answer(_layers(path), seen, airlight) for path in NETS], axis=0)
    share, sure, own, brightness, gain, tint, most = (1 + np.tanh(answer[1:] / 2)) / 2
    gain = 2 ** (0.8 * gain - 0.5)
    return {
        "level": np.clip(answer[0] / 4, 0, 1),
        "share": (0.6 + 0.5 * share) / gain,
        "sure_veil": sure * gain,
        "own_veil": 0.2 * own,
        "brightness": brightness,
        "airlight_gain": gain,
        "airlight_tint": 0.4 + 1.2 * tint,
        "most_haze": 0.8 + 0.15 * most,
    }
