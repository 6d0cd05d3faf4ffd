# SPDX-License-Identifier: LGPL-2.1-or-later
"""bilateral_cuda against its float64 definition."""

from dataclasses import replace

import cv2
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

from bilateral.reference import bilateral

pytestmark = pytest.mark.cuda


@pytest.fixture(scope="module", autouse=True)
def _needs_our_filter(ffmpeg):
    if ffmpeg.keeps_stock_bilateral:
        pytest.skip("this build keeps the stock filter")


def run(ffmpeg, options, frames):
    return ffmpeg.filter(f"bilateral={options}", frames, backend="cuda")


def check(ffmpeg, frames, *settings):
    results = run(ffmpeg, ":".join(map(str, settings)), frames).frames
    for frame, result in zip(frames, results, strict=True):
        assert_close(result, bilateral(frame, *settings))


def check_by_commands(ffmpeg, frames, settings):
    """Each frame has its own settings, so one process tries many."""
    named = [{"window_size": window, "sigmaS": s, "sigmaR": r} for s, r, window in settings]
    graph = f"{commands_for('bilateral', named)},bilateral"
    results = ffmpeg.filter(graph, frames, backend="cuda").frames
    for frame, result, setting in zip(frames, results, settings, strict=True):
        assert_close(result, bilateral(frame, *setting))


def test_the_reference_agrees_with_opencv():
    # OpenCV's window is a disc, and this one's corners weigh nothing.
    frame = noise("gray", 40, 30)
    theirs = cv2.bilateralFilter(frame.planes[0].astype(np.float32), 15, 40, 1)
    (ours,) = bilateral(frame, 1, 40, 15)
    assert np.abs(ours - theirs)[7:-7, 7:-7].max() < 0.05


@pytest.mark.parametrize("format", LAYOUTS)
def test_formats(ffmpeg, format):
    settings = [(3, 90, 5), (2, 200, 7), (4, 15, 9), (1, 150, 3), (9, 250, 11), (5, 30, 13)]
    settings += [(6, 100, 15), (7, 400, 17), (20, 60, 19)] if format in ("nv12", "p010") else []
    check_by_commands(ffmpeg, pictures(format, 75, 21) * (len(settings) // 3), settings)


@pytest.mark.parametrize("format", ["nv12", "yuv444p10"])
@pytest.mark.parametrize("size", [(1, 1), (2, 3), (1, 37), (129, 1)], ids=str)
def test_tiny_frames(ffmpeg, format, size):
    check(ffmpeg, pictures(format, *size), 20, 150, 255)


@pytest.mark.parametrize(("format", "size"), [("nv12", (131, 1)), ("gray10", (1, 131))])
def test_every_window(ffmpeg, format, size):
    # The host-run driver is slow over a tall frame.
    step = 2 if ffmpeg.on_gpu or size[1] == 1 else 14
    windows = [2, 4, 254, *range(1, 256, step)]
    frames = [noise(format, *size, seed=window) for window in windows]
    check_by_commands(ffmpeg, frames, [(512, 120, window) for window in windows])


@pytest.mark.parametrize("window", [3, 5, 9, 13, 15])
def test_several_strips_and_bands_of_several_rows(ffmpeg, window):
    size = (1001, 563) if ffmpeg.on_gpu else (259, 51)
    check(ffmpeg, pictures("yuv420p", *size)[:1], 9, 150, window)


@pytest.mark.parametrize("format", ["p010", "yuv422p", "rgb24", "gray"])
def test_a_window_that_is_staged_in_chunks(ffmpeg, format):
    check(ffmpeg, pictures(format, 67, 53)[1:2], 30, 200, 51)


@pytest.mark.parametrize("format", ["nv12", "yuv444p16"])
def test_sigmas_over_their_range(ffmpeg, format):
    sigmas = [(s, r) for s in (0.1, 0.3, 0.8, 2, 512) for r in (0.1, 0.7, 6, 70, 512)]
    clip = pictures(format, 23, 13)
    # Steps of a code or two, so that the smallest sigmaR has work too.
    clip.append(replace(clip[0], planes=[plane >> 6 for plane in clip[0].planes]))
    settings = [(s, r, 21) for s, r in sigmas for _ in clip]
    check_by_commands(ffmpeg, clip * len(sigmas), settings)


@pytest.mark.gpu
@pytest.mark.parametrize(("sigma_s", "sigma_r"), [(512, 512), (25, 100)])
def test_the_largest_window_keeps_its_precision(ffmpeg, sigma_s, sigma_r):
    frame = pictures("gray16", 255, 255)[1]
    (plane,), (y, x) = frame.planes, np.indices((255, 255)) - 127
    result = run(ffmpeg, f"{sigma_s}:{sigma_r}:255", frame).frame
    difference = (plane - plane[127, 127]) / 256
    weights = np.exp(-(x * x + y * y) / (2 * sigma_s**2) - difference**2 / (2 * sigma_r**2))
    expected = np.average(plane, weights=weights)
    assert abs(result.planes[0][127, 127] - expected) <= frame.format.code_value


@pytest.mark.parametrize("format", ["nv12", "p010"])
def test_footage_is_rounded_to_nearest(ffmpeg, data_dir, format):
    frame = footage(data_dir, format)
    result, expected = run(ffmpeg, "3:20:9", frame).frame, bilateral(frame, 3, 20, 9)
    assert_close(result, expected)
    assert_rounds_to_nearest(result, expected)


def test_ten_runs_give_one_checksum(ffmpeg):
    frame = noise("nv12", *((1921, 1081) if ffmpeg.on_gpu else (75, 37)))
    results = [each for _ in range(2) for each in run(ffmpeg, "3:60:7", [frame] * 5).frames]
    assert len(results) == 10
    assert len({result.pack() for result in results}) == 1


def test_a_small_sigma_leaves_out_the_far_taps(ffmpeg):
    frame = noise("gray16", 150, 20)
    wide, needed, narrower = (run(ffmpeg, f"2:512:{side}", frame).frame for side in (255, 19, 17))
    assert_close(wide, bilateral(frame, 2, 512, 41))
    assert wide.pack() == needed.pack() != narrower.pack()


def test_a_window_of_one_is_the_identity_and_says_so(ffmpeg):
    frame = noise("nv12", 33, 17)
    done = run(ffmpeg, "sigmaS=3:sigmaR=50", frame)
    assert done.frame.pack() == frame.pack()
    assert "For sigmaS=3, set window_size=13." in done.log
    assert "window_size is 1" not in run(ffmpeg, "sigmaR=50", frame).log


def test_enable(ffmpeg):
    frames = pictures("yuva420p", 33, 17)[:2]
    first, second = run(ffmpeg, "2:90:5:enable='eq(n,0)'", frames).frames
    assert_close(first, bilateral(frames[0], 2, 90, 5))
    assert second.pack() == frames[1].pack()


def test_float_is_refused(ffmpeg):
    log = ffmpeg.filter_error("bilateral", noise("grayf32", 8, 8), backend="cuda")
    assert "does not take grayf32le frames. It takes gray, planar RGB" in log


def test_the_stock_filter_is_there_too(ffmpeg):
    described = ffmpeg.run("-h", "filter=stock_bilateral_cuda").stdout
    assert b"cudabilateral AVOptions" in described
