# SPDX-License-Identifier: LGPL-2.1-or-later
"""Pictures and comparisons that the tests of bilateral_cuda and guided_cuda share."""

from dataclasses import replace

import numpy as np

from harness import from_rgb, hazy_scene, load_rgb, noise

# One of each layout, sample size, shift and component order.
LAYOUTS = """
    nv12 p010 p016 p210 yuv420p yuv422p yuv444p yuva420p10 yuv444p12msb yuva444p16
    gray gray10 gray16 rgb24 bgr24 argb bgr0 gbrap
""".split()


def hard_edges(format, width, height, seed=0):
    """Flat blocks of the least and the greatest code, with a few lone samples of the other."""
    frame = noise(format, width, height, seed)
    peak = frame.format.peak

    def blocks(plane):
        y, x = np.indices(plane.shape)
        return peak * ((plane[y // 9 * 9, x // 11 * 11] > peak // 2) ^ (plane < peak // 60))

    return replace(frame, planes=[blocks(plane) for plane in frame.planes])


def pictures(format, width, height, seed=0):
    """Noise, hard edges and a textured scene, as a clip."""
    scene = from_rgb(hazy_scene(width, height, seed, density=0.3), format)
    return [noise(format, width, height, seed), hard_edges(format, width, height, seed), scene]


def footage(data_dir, format):
    return from_rgb(load_rgb(data_dir / "haze/photos/clean-street.jpg", 161)[:91], format)


def commands_for(filter, settings):
    """A sendcmd that sets the options in settings[n] for frame n."""
    intervals = (
        f"{max(n - 0.5, 0) / 25} "
        + ",".join(f"{filter} {name} {value}" for name, value in options.items())
        for n, options in enumerate(settings)
    )
    return f"sendcmd='{';'.join(intervals)}'"


def assert_close(frame, expected):
    """Within one code value, and untouched where `expected` is still of integers."""
    for actual, wanted in zip(frame.planes, expected, strict=True):
        allowed = frame.format.code_value if wanted.dtype == float else 0
        assert np.abs(actual - wanted).max() <= allowed


def assert_rounds_to_nearest(frame, expected):
    error = frame.planes[0] - expected[0]
    assert abs(error.mean()) < 0.05
    assert np.abs(error).max() < 0.55
