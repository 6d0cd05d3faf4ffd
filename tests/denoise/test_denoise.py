# SPDX-License-Identifier: LGPL-2.1-or-later
"""The filter against its reference, on frames large enough for every step to count."""

from dataclasses import replace

import numpy as np
import pytest
from harness import from_rgb
from harness.footage import assert_rounds_to, landscape, seen_from, with_noise

from .reference import denoise


def moving(count, format="yuv420p", width=150, height=70, sigma=10, seed=0, fade=0.0):
    scene = landscape(width, height, seed)
    views = (seen_from(scene, 5.3 * n - 9, -2.6 * n, n) * (1 - fade * n) for n in range(count))
    return [
        with_noise(
            from_rgb(view, format), sigma, n, lambda noise, level: noise * (0.3 + 1.4 * level)
        )
        for n, view in enumerate(views)
    ]


def assert_is_reference(results, clip, **options):
    for n, (result, frame) in enumerate(zip(results, clip, strict=True)):
        planes, sigma = denoise(frame, clip[:n], **options)
        assert_rounds_to(result, planes, slack=0.1)
        assert float(result.metadata["lavfi.denoise.sigma"]) == pytest.approx(sigma, 1e-3, 1e-4)


def test_a_fade_a_repeat_and_a_cut_give_the_reference(ffmpeg, backend):
    first = moving(3, fade=0.08)
    clip = [*first, first[-1], *moving(2, seed=1)]
    assert_is_reference(ffmpeg.filter("denoise=stats=1", clip, backend=backend).frames, clip)


@pytest.mark.parametrize("sigma", [0.8, 1.5, 3])
def test_faint_noise_gives_the_reference(ffmpeg, sigma):
    clip = moving(3, "yuv444p10", sigma=sigma)
    assert_is_reference(ffmpeg.filter("denoise=stats=1", clip).frames, clip)


@pytest.mark.parametrize(
    "format", "p010 yuv422p12 yuva444p16 gray bgr0 rgb24 gbrp16 rgbaf32".split()
)
def test_each_layout_gives_the_reference(embedder, backend, format):
    clip = moving(2, format, 67, 45)
    results = embedder.filter("denoise", clip, backend=backend).frames
    for n, result in enumerate(results):
        assert_rounds_to(result, denoise(clip[n], clip[:n])[0])
    assert results[1].pack() != clip[1].pack()


def test_eight_earlier_frames_give_the_reference(ffmpeg, backend):
    still = from_rgb(seen_from(landscape(24, 16)), "gray")
    clip = [with_noise(still, 9, n) for n in range(11)]
    results = ffmpeg.filter("denoise=temporal=8:sigma=9:stats=1", clip, backend=backend).frames
    assert_is_reference(results, clip, temporal=8, sigma=9)


@pytest.mark.parametrize("backend", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def test_a_frame_with_more_blocks_than_probes_gives_the_reference(ffmpeg, backend):
    clip = moving(2, "gray", 700, 420)
    assert_is_reference(ffmpeg.filter("denoise=stats=1", clip, backend=backend).frames, clip)


@pytest.mark.cuda
def test_twins_agree_when_there_are_enough_cells_for_a_thread_each(ffmpeg):
    clip = moving(3, "gray", *((1920, 1080) if ffmpeg.on_gpu else (256, 130)))
    found = ffmpeg.filter("denoise", clip, backend="cuda").frames
    for result, expected in zip(found, ffmpeg.filter("denoise", clip).frames, strict=True):
        assert_rounds_to(result, expected.planes, slack=0.5)


@pytest.mark.parametrize("options", ["strength=0", "sigma=0"])
def test_nothing_to_remove_gives_the_input(ffmpeg, backend, options):
    clip = moving(2, "p010", 40, 24)
    results = ffmpeg.filter(f"denoise={options}", clip, backend=backend).frames
    assert [frame.pack() for frame in results] == [frame.pack() for frame in clip]


def test_a_negative_sigma_is_refused(ffmpeg):
    assert "auto, or 0 or more" in ffmpeg.filter_error("denoise=sigma=-0.5", moving(1))


def test_commands_keep_the_history_and_the_timeline_ends_it(ffmpeg, backend):
    still = from_rgb(seen_from(landscape(24, 16)), "nv12")
    clip = [with_noise(still, 9, n) for n in range(8)]
    commands = "0.11 denoise temporal 3;0.19 denoise temporal 1"
    graph = f"sendcmd='{commands}',denoise=sigma=9:temporal=2:enable='not(eq(n,6))'"
    results = ffmpeg.filter(graph, clip, backend=backend).frames
    for n, earlier in {2: 2, 3: 2, 4: 3, 5: 1, 7: 0}.items():
        assert_rounds_to(results[n], denoise(clip[n], clip[n - earlier : n], sigma=9)[0])
    assert results[6].pack() == clip[6].pack()


def test_a_chunk_with_its_earlier_frames_equals_the_whole_run(ffmpeg):
    clip = moving(8)
    whole, chunk = (ffmpeg.filter("denoise", part).frames[-1] for part in (clip, clip[-5:]))
    assert chunk.pack() == whole.pack()


def test_floats_keep_what_lies_out_of_range(embedder, backend):
    (frame,) = moving(1, "grayf32", 48, 32)
    plane = frame.planes[0].copy()
    plane[5, 5], plane[20, 30] = np.nan, 40
    clip = [replace(frame, planes=[plane])]
    (found,) = embedder.filter("denoise=sigma=10", clip, backend=backend).frames
    assert np.array_equal(np.isnan(found.planes[0]), np.isnan(plane))
    assert found.planes[0][20, 30] == pytest.approx(40, abs=0.5)
