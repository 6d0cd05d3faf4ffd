# SPDX-License-Identifier: LGPL-2.1-or-later
"""Pairs of images whose motion is known at each pixel of the first."""

from typing import NamedTuple

import numpy as np


class Scene(NamedTuple):
    first: np.ndarray
    second: np.ndarray
    flow: np.ndarray  # u and v


def _as_bytes(image: np.ndarray, least: int = 0) -> np.ndarray:
    return np.asarray(image.clip(least, 255), np.uint8)


def particles(side: int = 768, seed: int = 1) -> Scene:
    """A particle in every 25 pixels, in a Lamb-Oseen vortex above a shear layer."""
    dice = np.random.RandomState(seed)
    margin = 32

    def flow_at(x: np.ndarray, y: np.ndarray) -> np.ndarray:
        right, down = x - side / 2, y - side / 2
        square = right**2 + down**2 + 1e-9
        turn = 700 * -np.expm1(-square / 60**2) / square
        return np.array([2 * np.tanh((y - side * 25 / 32) / 25) - turn * down, turn * right])

    def photograph(places: np.ndarray) -> np.ndarray:
        image = np.zeros((side + 2 * margin,) * 2)
        for offset in np.ndindex(8, 8):
            pixels = np.floor(places).astype(int) + np.array(offset)[:, None] - 3
            light = brightness * np.exp(-((pixels - places) ** 2).sum(0) / (2 * 0.7**2))
            np.add.at(image, tuple(pixels[::-1] + margin), light)
        return _as_bytes(image[margin:-margin, margin:-margin] + 8 + 3 * dice.randn(side, side))

    places = dice.rand(2, int(0.04 * side**2)) * (side + 20) - 10
    brightness = 80 + 120 * dice.rand(places.shape[1])
    y, x = np.indices((side, side))
    return Scene(photograph(places), photograph(places + flow_at(*places)), flow_at(x, y))


def glacier(ground: np.ndarray, side: int = 1536, seed: int = 1) -> Scene:
    """`ground`, mirrored to size, with a stream of 6 pixels across its middle, and noise."""
    from scipy import ndimage  # which bench/run does without

    dice = np.random.RandomState(seed)
    ground = np.pad(
        ground[:side, :side].astype(float),
        [(0, max(side - n, 0)) for n in ground.shape],
        "symmetric",
    )

    def flow_at(y: np.ndarray) -> np.ndarray:
        along = 0.3 + 6 * np.exp(-(((y / side - 0.5) * 6.4) ** 4))
        return np.array([along, along / 4])

    y, x = np.indices((side, side), float)
    arrived = flow_at(y)
    for _ in range(8):
        arrived = flow_at(y - arrived[1])
    moved = ndimage.map_coordinates(
        ground, [y - arrived[1], x - arrived[0]], order=5, mode="reflect"
    )
    first, second = (_as_bytes(i + 2 * dice.randn(side, side), 1) for i in (ground, moved))
    return Scene(first, second, flow_at(y))
