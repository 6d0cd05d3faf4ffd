# SPDX-License-Identifier: LGPL-2.1-or-later
"""The picture that every row works on."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

BLOCKS = (18, 32)
AIRLIGHT = np.array([215, 220, 228], np.float32)


@cache
def hazy_scene(width: int, height: int) -> NDArray[np.uint8]:
    """RGB: textured, coloured blocks in haze that thickens towards the top."""
    random = np.random.default_rng(0)
    colours = 255 * random.random((*BLOCKS, 3), np.float32) ** 2
    scene = colours[np.arange(height) * BLOCKS[0] // height]
    scene = scene[:, np.arange(width) * BLOCKS[1] // width]
    scene *= 0.6 + 0.4 * random.random((height, width, 1), np.float32)
    transmission = np.linspace(0.15, 0.7, height, dtype=np.float32)[:, None, None]
    return (AIRLIGHT + (scene - AIRLIGHT) * transmission).astype(np.uint8)
