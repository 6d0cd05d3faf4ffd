# SPDX-License-Identifier: LGPL-2.1-or-later
"""What the tests of dehaze share."""

import numpy as np
import pytest
from harness import from_rgb, hazy_scene

from dehaze.reference import dehaze

in_both_modes = pytest.mark.parametrize("mode", ["auto", "classic"])


def scene(format="yuv420p", width=53, height=37, seed=0, **tags):
    return from_rgb(hazy_scene(width, height, seed), format, **tags)


def call(**options):
    return "dehaze=" + ":".join(f"{name}={value}" for name, value in options.items())


def short_name(value):
    """A test's id from a dictionary of options."""
    return ",".join(f"{k}={v}" for k, v in value.items()) if isinstance(value, dict) else None


def errors(found, expected):
    """Of every sample, in code values."""
    pairs = zip(found.planes, expected.planes, strict=True)
    return np.concatenate([np.abs(a - b).ravel() for a, b in pairs]) / found.format.code_value


def identical(found, expected):
    return not errors(found, expected).any()


def assert_agrees(found, expected, mode):
    error = errors(found, expected)
    worst, share_off = error.max(), (error > 1).mean()
    assert worst <= (4 if mode == "classic" else 1), f"{share_off:.3%} are over one code value"
    assert share_off <= 0.001, f"the worst is {worst} code values"
    if found.format.has_alpha:
        assert np.array_equal(found.planes[3], expected.planes[3])


def check(ffmpeg, backend, frame, mode, **options):
    """Assert that the filter gives the reference's picture and statistics; return its frame."""
    found = ffmpeg.filter(call(mode=mode, stats=1, **options), frame, backend=backend).frame
    expected = dehaze(frame, mode, **options)
    assert stats(found) == pytest.approx(stats(expected), abs=1e-3)
    assert_agrees(found, expected, mode)
    return found


def stats(frame):
    return {key.removeprefix("lavfi.dehaze."): float(v) for key, v in frame.metadata.items()}
