# SPDX-License-Identifier: LGPL-2.1-or-later
"""What the modules in families/ build their rows from."""

from . import npp
from .bench import FULL_HD, UHD, Bench, Clip, Size
from .peers import time_on_cpu, time_with_cupy
from .results import Result, Row

__all__ = [
    "FULL_HD",
    "UHD",
    "Bench",
    "Clip",
    "Result",
    "Row",
    "Size",
    "npp",
    "time_on_cpu",
    "time_with_cupy",
]
