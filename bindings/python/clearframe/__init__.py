# SPDX-License-Identifier: LGPL-2.1-or-later
"""Dehazing, denoising, stabilising, motion and more, on NumPy, PyTorch and other DLPack arrays.

    clear = clearframe.dehaze(image, strength=0.8)
    field = clearframe.blockmatch(before, after, block=31, step=4)

An image is H x W, or H x W x C with 1, 3 (RGB) or 4 (RGBA) channels, or a batch N x H x W x C.
`layout="chw"` puts the channels first. It holds uint8, uint16 or float32, where 1.0 is white. The
result is the same kind of array, on the same device. Options are those of the FFmpeg filters.
"""

import importlib
import pkgutil

# In a checkout, the compiled module lies in the build folder.
__path__ = pkgutil.extend_path(__path__, __name__)

__all__ = [
    "BlockMatcher",
    "Dehazer",
    "Denoiser",
    "DeviceArray",
    "Gradient",
    "MotionField",
    "Stabilizer",
    "VolumeGradient",
    "bilateral",
    "blockmatch",
    "dehaze",
    "denoise",
    "gaussgrad",
    "grayscale",
    "guided",
    "release_memory",
    "stabilize",
]


# On demand, since the command runs video without the compiled module.
def __getattr__(name: str) -> object:
    if name not in (*__all__, "__version__"):
        raise AttributeError(f"module 'clearframe' has no attribute '{name}'")
    module = "._video" if name.lower().startswith(("denoise", "stabilize")) else "._filters"
    value = globals()[name] = getattr(importlib.import_module(module, __name__), name)
    return value


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
