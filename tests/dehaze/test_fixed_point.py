# SPDX-License-Identifier: LGPL-2.1-or-later
"""The CPU clears 8-bit 4:2:0 in 16 bits where the frame's numbers fit, and else in floats."""

import platform

import numpy as np
import pytest
from harness import from_rgb, hazy_scene

from dehaze.checks import assert_agrees, call, scene
from dehaze.reference import dehaze


@pytest.mark.parametrize(("format", "range"), [("yuv420p", "tv"), ("nv12", "pc")])
@pytest.mark.parametrize(
    ("exposure", "options"),
    [
        (1, {}),
        (1, {"strength": 1.3, "brightness": 0}),
        (1, {"strength": 2, "brightness": 1}),
        (1, {"strength": 2, "floor": 0.05}),
        (1, {"eps": 1e-5, "radius": 8}),
        (1, {"airlight": "0xFF9030"}),
        (0.45, {}),
        (0.22, {}),
        (0.1, {}),
    ],
    ids=str,
)
def test_it_gives_the_reference_with_no_bias(ffmpeg, format, range, exposure, options):
    # Without it, all of a flat sky would fall on one side of a tie.
    grain = np.random.default_rng(0).uniform(0.9, 1.1, (60, 646, 3))
    frame = from_rgb(hazy_scene(646, 60) * grain * exposure, format, range=range)
    found = ffmpeg.filter(call(adapt=0, **options), frame, backend="cpu").frame
    expected = dehaze(frame, adapt=0, **options)
    assert_agrees(found, expected, "auto")
    for ours, exact in zip(found.planes, expected.planes, strict=True):
        error = ours.astype(int) - exact
        assert abs(error.mean()) < 0.05
        assert np.abs(error).mean() < 0.08


@pytest.mark.parametrize("format", ["yuv420p", "nv12"])
def test_every_vector_width_and_thread_count_gives_the_same_bytes(ffmpeg, tmp_path, format):
    (tmp_path / "in.raw").write_bytes(scene(format, 646, 62).pack())
    source = ["-f", "rawvideo", "-pixel_format", format, "-s", "646x62", "-i", tmp_path / "in.raw"]
    rest = [*source, "-vf", "dehaze=adapt=0", "-f", "rawvideo", "-"]
    widest = ffmpeg.run("-filter_threads", 1, *rest).stdout
    for flags in ("0", "-avx512icl") if platform.machine() == "x86_64" else ("0",):
        assert ffmpeg.run("-cpuflags", flags, "-filter_threads", 7, *rest).stdout == widest, flags
