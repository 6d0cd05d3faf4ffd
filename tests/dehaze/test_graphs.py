# SPDX-License-Identifier: LGPL-2.1-or-later
"""dehaze inside a graph: threads, the timeline, and neighbours that do not fit."""

import pytest

from dehaze.checks import assert_agrees, call, identical, in_both_modes, scene
from dehaze.reference import dehaze


def same_bytes_and_stats(first, second):
    pairs = zip(first.frames, second.frames, strict=True)
    return all(identical(a, b) and a.metadata == b.metadata for a, b in pairs)


@in_both_modes
@pytest.mark.parametrize(("format", "width", "height"), [("p016", 331, 75), ("nv12", 9, 3)])
def test_any_thread_count_gives_the_same_bytes(ffmpeg, mode, format, width, height):
    clip = [scene(format, width, height, seed) for seed in range(2)]
    alone, *others = (
        ffmpeg.filter(call(mode=mode, stats=1), clip, threads=threads) for threads in (1, 2, 7, 16)
    )
    assert all(same_bytes_and_stats(alone, other) for other in others)


@in_both_modes
def test_every_run_gives_the_same_bytes(ffmpeg, backend, mode):
    size = (1920, 1080) if ffmpeg.on_gpu else (70, 40)
    clip = [scene("p016", *size, seed) for seed in range(2)]
    runs = (ffmpeg.filter(call(mode=mode, stats=1), clip, backend=backend) for _ in range(2))
    assert same_bytes_and_stats(*runs)


@in_both_modes
def test_without_temporal_a_frame_owes_nothing_to_the_one_before(ffmpeg, backend, mode):
    clip = [scene(seed=0), scene(seed=1), scene(seed=0)]
    first, second, third = ffmpeg.filter(call(mode=mode, temporal=0), clip, backend=backend).frames
    assert_agrees(second, dehaze(clip[1], mode), mode)
    assert identical(third, first)


@in_both_modes
def test_enable_chooses_the_frames(ffmpeg, backend, mode):
    clip = [scene(seed=seed) for seed in range(3)]
    graph = call(mode=mode, temporal=0, enable="'eq(n,1)'")
    first, second, third = ffmpeg.filter(graph, clip, backend=backend).frames
    assert identical(first, clip[0])
    assert_agrees(second, dehaze(clip[1], mode), mode)
    assert identical(third, clip[2])


@in_both_modes
def test_the_other_branch_of_a_split_is_untouched(ffmpeg, backend, mode):
    frame = scene()
    graph = f"split[a][b];[a]{call(mode=mode)}[cleared];[cleared][b]concat"
    if backend == "cuda":  # hwdownload takes frames of one pool only
        graph = graph.replace("[cleared];", ",hwdownload,format=yuv420p[cleared];")
        graph = graph.replace("[cleared][b]concat", "[b]hwdownload,format=yuv420p[kept];")
        graph += "[cleared][kept]concat,hwupload"
    cleared, kept = ffmpeg.filter(graph, frame, backend=backend).frames
    assert_agrees(cleared, dehaze(frame, mode), mode)
    assert identical(kept, frame)


@pytest.mark.cuda
def test_a_software_frame_is_refused_with_the_way_out(ffmpeg):
    assert "put hwupload_cuda before it" in ffmpeg.filter_error("dehaze_cuda", scene())


@pytest.mark.cuda
def test_a_missing_download_is_refused_with_the_way_out(ffmpeg):
    log = ffmpeg.filter_error("hwupload_cuda,dehaze_cuda", scene("nv12"))
    assert "Put hwdownload,format=nv12 after it" in log


def test_ffmpeg_converts_a_format_that_the_cpu_filter_lacks(ffmpeg):
    source = ["-f", "lavfi", "-i", "testsrc2=size=32x16:duration=0.04,format=yuv410p"]
    outcome = ffmpeg.run(*source, "-vf", "dehaze", "-pix_fmt", "gray", "-f", "rawvideo", "-")
    assert len(outcome.stdout) == 32 * 16
