# SPDX-License-Identifier: LGPL-2.1-or-later
"""Each filter's options, for type checkers."""

from collections.abc import Sequence
from typing import Literal, TypedDict

_Auto = Literal["auto"]

class Dehaze(TypedDict, total=False):
    mode: Literal["auto", "classic"]
    strength: float
    adapt: float
    patch: int | _Auto
    radius: int | _Auto
    eps: float | _Auto
    floor: float | _Auto
    airlight: str | Sequence[float]
    temporal: int | _Auto
    output: Literal["image", "transmission", "coarse", "dark"]
    stats: bool
    brightness: float | _Auto

class Bilateral(TypedDict, total=False):
    sigmaS: float
    sigmaR: float
    window_size: int

class Guided(TypedDict, total=False):
    radius: int
    eps: float
    mode: Literal["basic", "fast"]
    sub: int
    planes: int

class Blockmatch(TypedDict, total=False):
    block: int
    min_block: int
    radius: int
    step: int
    subpixel: Literal["none", "quadratic", "gaussian"]
    levels: int
    nodata: float | None
    min_score: float
    clean: bool
    stats: bool
    verify: bool
    passes: int
    outliers: float

class Gaussgrad(TypedDict, total=False):
    sigma: float
    spacing: float | Sequence[float] | str
    kernel: Literal["separable", "ibis"]
    threshold: float | None
    gain: float

class Grayscale(TypedDict, total=False):
    format: str
    matrix: Literal["auto", "bt601", "bt709", "bt2020"]
    in_min: float | _Auto
    in_max: float | _Auto

class Denoise(TypedDict, total=False):
    strength: float
    sigma: float | _Auto
    chroma: float
    temporal: int
    stats: bool

class Stabilize(TypedDict, total=False):
    delay: int
    crop: float
    mode: Literal["smooth", "lock"]
    stats: bool
