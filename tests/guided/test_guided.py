# SPDX-License-Identifier: LGPL-2.1-or-later
"""guided_cuda against its float64 definition, and against FFmpeg's guided."""

from dataclasses import replace

import numpy as np
import pytest
from harness import noise
from harness.smoothing import (
    LAYOUTS,
    assert_close,
    assert_rounds_to_nearest,
    commands_for,
    footage,
    pictures,
)

from guided.reference import guided

pytestmark = pytest.mark.cuda


def spelt(options):
    return ":".join(f"{name}={value}" for name, value in options.items())


def run(ffmpeg, *inputs, **options):
    options["guidance"] = len(inputs) - 1
    return ffmpeg.filter(f"guided={spelt(options)}", *inputs, backend="cuda").frames


def check(ffmpeg, frames, guides=None, **options):
    results = run(ffmpeg, frames, *([guides] if guides else []), **options)
    for frame, guide, result in zip(frames, guides or frames, results, strict=True):
        assert_close(result, guided(frame, guide, **options))


def check_by_commands(ffmpeg, frames, settings):
    """Each frame has its own settings, so one process tries many."""
    graph = f"{commands_for('guided', settings)},guided"
    results = ffmpeg.filter(graph, frames, backend="cuda").frames
    for frame, result, options in zip(frames, results, settings, strict=True):
        assert_close(result, guided(frame, frame, **options))


@pytest.mark.parametrize("format", LAYOUTS)
def test_formats(ffmpeg, format):
    settings = [
        {"radius": 2, "eps": 0.05, "mode": "basic", "planes": 15},
        {"radius": 7, "eps": 0.2, "mode": "fast", "planes": 11},
        {"radius": 4, "eps": 0.001, "mode": "basic", "planes": 5},
    ]
    check_by_commands(ffmpeg, pictures(format, 37, 7), settings)


@pytest.mark.parametrize("format", ["nv12", "p010", "gray16", "bgra"])
@pytest.mark.parametrize(("eps", "mode"), [(0, "basic"), (0.003, "basic"), (1e-6, "fast")])
def test_a_second_input_guides(ffmpeg, format, eps, mode):
    frames, guides = pictures(format, 37, 7), pictures(format, 37, 7, seed=1)
    check(ffmpeg, frames, guides[1:] + guides[:1], eps=eps, mode=mode, sub=3, planes=3)


@pytest.mark.parametrize("format", ["gray", "gray10", "gray14"])
def test_the_faintest_guide_carries_the_strongest_edge(ffmpeg, format):
    frame = pictures(format, 37, 11)[1]
    peak = frame.format.peak
    guide = replace(frame, planes=[peak - frame.planes[0] // peak])
    check(ffmpeg, [frame], [guide], radius=5, eps=0)


@pytest.mark.parametrize("format", ["gray", "gray10", "gray16"])
def test_radii_and_eps_over_their_range(ffmpeg, format):
    settings = [
        {"radius": radius, "eps": eps} for radius in (1, 20, 64, 127) for eps in (0, 1e-5, 1)
    ]
    frames = [pictures(format, 141, 5, seed)[seed % 4 % 3] for seed in range(len(settings))]
    # The largest sums that there are.
    frames[-2] = replace(frames[-2], planes=[frames[-2].format.peak - frames[-2].planes[0] % 2])
    check_by_commands(ffmpeg, frames, settings)


@pytest.mark.parametrize("size", [(1, 1), (2, 3), (1, 19), (19, 1)], ids=str)
def test_tiny_frames(ffmpeg, size):
    settings = [{"radius": 9, "mode": mode, "sub": 64, "planes": 7} for mode in ("basic", "fast")]
    check_by_commands(ffmpeg, pictures("nv12", *size)[:2], settings)


@pytest.mark.parametrize("format", ["gray", "gray12"])
def test_several_strips_and_bands_of_several_rows(ffmpeg, format):
    size = (2049, 1081) if ffmpeg.on_gpu else (1031, 271)
    check(ffmpeg, pictures(format, *size)[1:2], radius=62, eps=0.1)


@pytest.mark.parametrize("format", ["nv12", "p010"])
def test_footage_is_rounded_to_nearest(ffmpeg, data_dir, format):
    frame = footage(data_dir, format)
    (result,), expected = run(ffmpeg, frame), guided(frame, frame)
    assert_close(result, expected)
    assert_rounds_to_nearest(result, expected)


@pytest.mark.parametrize(
    ("format", "options"),
    [
        ("yuv420p", {}),
        ("yuv420p10", {"radius": 20, "eps": 0.05, "planes": 7}),
        ("yuv420p", {"radius": 9, "mode": "fast", "planes": 7}),
        ("gray", {"guidance": "on"}),
    ],
)
def test_ffmpegs_guided_agrees(ffmpeg, format, options):
    # Far from the ends of the range, which FFmpeg's filter does not clamp to.
    clip = [pictures(format, 45, 19, seed)[2] for seed in range(1 + ("guidance" in options))]
    clip = [replace(each, planes=[plane // 2 + 64 for plane in each.planes]) for each in clip]
    (ours,) = run(ffmpeg, *clip, **options)
    # It takes the guide first, and truncates.
    theirs = ffmpeg.filter(f"guided={spelt(options)}".rstrip("="), *clip[::-1]).frame
    differences = np.concatenate(
        [(a - b).ravel() for a, b in zip(ours.planes, theirs.planes, strict=True)]
    )
    assert set(differences) == {0, 1}


def test_ten_runs_give_one_checksum(ffmpeg):
    frame = noise("nv12", *((1921, 1081) if ffmpeg.on_gpu else (37, 7)))
    results = [each for _ in range(2) for each in run(ffmpeg, [frame] * 5, planes=7)]
    assert len(results) == 10
    assert len({result.pack() for result in results}) == 1


def test_enable_and_a_guide_of_one_frame(ffmpeg):
    frames, guide = pictures("nv12", 33, 7), noise("nv12", 33, 7, seed=1)
    first, second, third = run(ffmpeg, frames, guide, enable="'not(eq(n,1))'")
    assert_close(first, guided(frames[0], guide))
    assert second.pack() == frames[1].pack()
    assert_close(third, guided(frames[2], guide))


@pytest.mark.parametrize(
    ("guide", "message"),
    [
        (("p010", 16, 8), "The input 'guidance' is p010le, but 'source' is nv12."),
        (("nv12", 18, 8), "The input 'guidance' is 18x8, but 'source' is 16x8."),
    ],
)
def test_a_guide_that_does_not_match_is_refused(ffmpeg, guide, message):
    inputs = noise("nv12", 16, 8), noise(*guide)
    assert message in ffmpeg.filter_error("guided=guidance=on", *inputs, backend="cuda")
