# SPDX-License-Identifier: LGPL-2.1-or-later
"""What each mode of dehaze finds in a frame."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Estimate:
    airlight: np.ndarray  # RGB from 0 to 1
    haze: float
    # Maps at the frame's size.
    dark: np.ndarray
    coarse: np.ndarray
    transmission: np.ndarray
    gain: np.ndarray | None = None  # by which mode=auto scales each solved pixel
    white: float = 1
