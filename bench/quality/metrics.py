# SPDX-License-Identifier: LGPL-2.1-or-later
"""PSNR and SSIM of 8-bit RGB pictures."""

from typing import Any, TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

Picture: TypeAlias = NDArray[np.uint8]

# Equal pictures would have no finite PSNR, and so no mean.
BEST_PSNR = 50.0
SSIM_SIDE = 11


def psnr(found: Picture, truth: Picture) -> float:
    error = np.mean((found.astype(float) - truth) ** 2)
    return min(BEST_PSNR, float(10 * np.log10(255**2 / max(error, 1e-9))))


def ssim(found: Picture, truth: Picture) -> float:
    """Wang et al., 2004: the mean over channels and whole windows, under a Gaussian of 1.5."""

    def mean(values: NDArray[Any]) -> NDArray[Any]:
        margin = SSIM_SIDE // 2
        blurred = cv2.GaussianBlur(values, (SSIM_SIDE, SSIM_SIDE), 1.5)
        return np.asarray(blurred[margin:-margin, margin:-margin])

    x, y = found / 255, truth / 255
    mean_x, mean_y = mean(x), mean(y)
    product, squares = mean_x * mean_y, mean_x**2 + mean_y**2
    brightness = (2 * product + 0.01**2) / (squares + 0.01**2)
    structure = (2 * (mean(x * y) - product) + 0.03**2) / (mean(x**2 + y**2) - squares + 0.03**2)
    return float(np.mean(brightness * structure))
