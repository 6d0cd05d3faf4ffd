# SPDX-License-Identifier: LGPL-2.1-or-later
"""The filter against its reference, and the ways that frames come and go."""

import re
from dataclasses import replace

import cv2
import numpy as np
import pytest
from harness import from_rgb
from harness.footage import assert_rounds_to, landscape, seen_from

from .reference import stabilize


def shaky(count, format="yuv420p", width=88, height=66, seed=0):
    moves = np.random.default_rng(seed).normal(0, (1.2, 1.2, 0.4), (count, 3))
    moves[::2, 0] += 3 + width / 300  # so that even three frames need a crop
    scene = landscape(width, height, seed)
    return [from_rgb(seen_from(scene, *move), format) for move in moves]


def assert_is_reference(results, clip, **options):
    for result, planes in zip(results, stabilize(clip, **options), strict=True):
        assert_rounds_to(result, planes, slack=0.2)
    assert results[1].pack() != clip[1].pack()


def text(options):
    return "stabilize=" + ":".join(f"{name}={value}" for name, value in options.items())


@pytest.mark.parametrize(
    "options", [{"delay": 45}, {"delay": 9, "crop": 0.05}, {"delay": 5, "mode": "lock"}], ids=text
)
def test_a_clip_with_a_cut_and_a_blank_gives_the_reference(ffmpeg, backend, options):
    length = 40 if backend == "cpu" or ffmpeg.on_gpu else 8
    blank = from_rgb(np.zeros((66, 88, 3)), "yuv420p")
    clip = [*shaky(length), *shaky(length // 2, seed=1), blank, *shaky(4, seed=1)]
    assert_is_reference(ffmpeg.filter(text(options), clip, backend=backend).frames, clip, **options)


@pytest.mark.parametrize("format", "p010 yuva420p yuv422p12 gray rgb24 gbrap16 gbrpf32".split())
def test_each_layout_gives_the_reference(embedder, backend, format):
    clip = shaky(3, format, 61, 47)
    assert_is_reference(embedder.filter("stabilize", clip, backend=backend).frames, clip)


@pytest.mark.parametrize("width", [970, 1930])
def test_a_wide_frame_is_tracked_at_a_smaller_size(ffmpeg, backend, width):
    clip = shaky(3, "gray", width, 130)
    assert_is_reference(ffmpeg.filter("stabilize", clip, backend=backend).frames, clip)


@pytest.mark.parametrize(("place", "siting"), [("center", (0.5, 0.5)), ("topleft", (0, 0))])
def test_chroma_siting_and_the_shape_of_pixels_are_honoured(ffmpeg, backend, place, siting):
    clip = shaky(3)
    graph = f"setparams=chroma_location={place},setsar=2,stabilize=crop=0.4:mode=lock"
    results = ffmpeg.filter(graph, clip, backend=backend).frames
    assert_is_reference(results, clip, crop=0.4, mode="lock", aspect=2, siting=siting)


@pytest.mark.parametrize("parallax", [0, 5])
def test_stretch_is_limited_and_with_parallax_left_alone(ffmpeg, parallax):
    def picture(n):
        sway = (-1) ** n
        wide = seen_from(landscape(176, 96), 2 * sway)
        wide[:, 60:110] = seen_from(landscape(176, 96), 2 * sway, parallax * n)[:, 60:110]
        return cv2.resize(wide[:, 8 + 2 * sway : 168 - 2 * sway], (160, 96))

    clip = [from_rgb(picture(n), "gray") for n in range(5)]
    assert_is_reference(ffmpeg.filter("stabilize=crop=0.3", clip).frames, clip, crop=0.3)


def test_stats_undo_a_known_move(ffmpeg, backend):
    moves = np.array([[2, -1, 0.5], [-2, 1, -0.5]])
    clip = [from_rgb(seen_from(landscape(128, 96), *move), "gray") for move in moves]
    results = ffmpeg.filter("stabilize=mode=lock:crop=0.2:stats=1", clip, backend=backend).frames
    for result, (x, y, angle) in zip(results, moves, strict=True):
        found = [result.metadata[f"lavfi.stabilize.{key}"] for key in ("x", "y", "angle", "zoom")]
        assert list(map(float, found[:2])) == pytest.approx([-1.25 * x, -1.25 * y], abs=0.1)
        assert list(map(float, found[2:])) == pytest.approx([-angle, 1.25], abs=0.04)


@pytest.mark.parametrize("count", [1, 3, 4, 5, 11])
def test_every_frame_comes_out_in_order(embedder, backend, count):
    clip = shaky(count, width=20, height=12)
    results = embedder.filter("stabilize=delay=4", clip, backend=backend, surfaces=1).frames
    assert [frame.metadata["pts"] for frame in results] == list(map(str, range(count)))
    assert [frame.pack() for frame in results] == [frame.pack() for frame in clip]


def test_the_timeline_ends_a_stretch_and_loses_nothing(ffmpeg, backend):
    clip = shaky(9, width=56, height=48)
    results = ffmpeg.filter("stabilize=enable='not(between(n,4,5))'", clip, backend=backend).frames
    assert_is_reference(results[:4], clip[:4])
    assert [frame.pack() for frame in results[4:6]] == [frame.pack() for frame in clip[4:6]]
    assert_is_reference(results[6:], clip[6:])


def test_a_command_changes_the_crop_and_keeps_the_held_frames(ffmpeg, backend):
    clip = shaky(8, width=56, height=48)
    graph = "sendcmd='0.19 stabilize crop 0',stabilize=delay=2"
    results = ffmpeg.filter(graph, clip, backend=backend).frames
    passed = [found.pack() == given.pack() for found, given in zip(results, clip, strict=True)]
    assert passed == [False] * 3 + [True] * 5


@pytest.mark.host_driver
def test_the_end_of_a_stream_takes_no_more_memory(ffmpeg):
    frame = 1280 * 720 * 3 // 2
    graph = "color=s=1280x720:d=4,format=nv12,hwupload_cuda,stabilize_cuda"
    report = ffmpeg.run("-lavfi", graph, "-f", "null", "-", driver={"dry_run": 1}).report
    # Let go all at once, they would take 90 frames. Some wait in ffmpeg's queues.
    assert 45 * frame < report["peak_bytes"] < 80 * frame


def test_a_chunk_with_the_stated_neighbours_equals_the_whole_run(ffmpeg):
    clip = shaky(300, "gray", 56, 48)
    log = ffmpeg.run("-v", "verbose", "-lavfi", "color=d=0.1,stabilize", "-f", "null", "-").log
    earlier, later = map(int, re.search(r"on (\d+) earlier and (\d+) later", log).groups())
    whole = ffmpeg.filter("stabilize", clip).frames[245:250]
    chunk = ffmpeg.filter("stabilize", clip[245 - earlier : 250 + later]).frames[earlier:-later]
    assert [frame.pack() for frame in chunk] == [frame.pack() for frame in whole]


def test_interlaced_frames_are_refused_with_the_way_out(ffmpeg, backend):
    log = ffmpeg.filter_error("setfield=tff,stabilize", shaky(1), backend=backend)
    assert "bwdif" in log


def test_a_fill_value_in_floats_stays_where_it_is(embedder, backend):
    clip = shaky(3, "grayf32", 61, 47)
    holed = [replace(frame, planes=[frame.planes[0].copy()]) for frame in clip]
    holed[1].planes[0][20, 30] = np.nan
    counts = [
        np.isnan(frame.planes[0]).sum()
        for frame in embedder.filter("stabilize", holed, backend=backend).frames
    ]
    assert counts[0] == counts[2] == 0 < counts[1] <= 25
