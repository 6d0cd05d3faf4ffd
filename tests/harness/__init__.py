# SPDX-License-Identifier: LGPL-2.1-or-later
"""Runs the built ffmpeg on NumPy pictures. docs/testing.md shows how to write a test with it."""

from .embedder import Embedder, Surface
from .ffmpeg import FFmpeg, Filtered, Outcome
from .formats import FORMATS, PixelFormat
from .frame import Frame, Tags
from .graph import CHECKOUT
from .pictures import from_rgb, hazy_scene, load_rgb, noise

__all__ = [
    "CHECKOUT",
    "FORMATS",
    "Embedder",
    "FFmpeg",
    "Filtered",
    "Frame",
    "Outcome",
    "PixelFormat",
    "Surface",
    "Tags",
    "from_rgb",
    "hazy_scene",
    "load_rgb",
    "noise",
]
