# SPDX-License-Identifier: LGPL-2.1-or-later
"""What users see, in scenes whose truth is known. The twins share all that decides it."""

import cv2
import numpy as np
import pytest
from harness import from_rgb
from harness.footage import landscape, psnr, seen_from, with_noise

WIDTH, HEIGHT = 256, 144
SCENE = landscape(WIDTH, HEIGHT)
STILL = seen_from(SCENE)


def filmed(pictures, sigma=10, *shape):
    clean = [from_rgb(rgb, "yuv420p") for rgb in pictures]
    return clean, [with_noise(frame, sigma, n, *shape) for n, frame in enumerate(clean)]


def panning(count=6):
    return [seen_from(SCENE, 6.4 * n - 20, 3 * (-1) ** n, 0.3 * n) for n in range(count)]


def coloured(noise, _level):
    blurred = cv2.GaussianBlur(noise, (0, 0), 0.8)
    return blurred / blurred.std()


@pytest.mark.parametrize("sigma", [4, 10, 30])
def test_the_noise_is_measured_from_the_first_frame_on(ffmpeg, sigma):
    results = ffmpeg.filter("denoise=stats=1", filmed(panning(), sigma)[1]).frames
    found = [float(frame.metadata["lavfi.denoise.sigma"]) for frame in results]
    assert found[0] == pytest.approx(sigma, rel=0.25)
    assert found[1:] == pytest.approx([sigma] * 5, rel=0.1)


@pytest.mark.parametrize(
    ("shape", "gain"),
    [(lambda noise, level: noise, 9), (lambda noise, level: 2 * noise * level, 9), (coloured, 5)],
    ids=["white", "by brightness", "coloured"],
)
def test_noise_is_reduced_under_a_moving_camera(ffmpeg, shape, gain):
    clean, noisy = filmed(panning(), 10, shape)
    found, alone = (ffmpeg.filter(f"denoise=temporal={n}", noisy).frames[-1] for n in (4, 0))
    assert psnr(found, clean[-1]) > max(
        psnr(noisy[-1], clean[-1]) + gain, psnr(alone, clean[-1]) + 1.5
    )


@pytest.mark.parametrize("dither", [0, 2])
def test_black_bars_do_not_hide_the_noise(ffmpeg, dither):
    graph = f"pad=256:400:0:128,noise=c0s={dither}:c0f=t+u,denoise=stats=1,crop=256:144:0:128"
    result = ffmpeg.filter(graph, filmed(panning())[1]).frames[-1]
    assert float(result.metadata["lavfi.denoise.sigma"]) == pytest.approx(10, rel=0.1)


def with_caption(picture):
    marked = picture.astype(np.float32)
    return cv2.putText(marked, "Caption", (40, 90), cv2.FONT_HERSHEY_DUPLEX, 1.4, (0.7,) * 3, 2)


def with_ball(n):
    return cv2.circle(STILL.astype(np.float32), (20 + 45 * n, 70), 3, (0.9,) * 3, -1)


@pytest.mark.parametrize(
    "pictures",
    [
        lambda: [STILL] * 4 + [seen_from(landscape(WIDTH, HEIGHT, seed=1))],
        lambda: [STILL] * 3 + [(STILL * 1.3).clip(0, 1), STILL],
        lambda: [STILL * (1 - 0.01 * n) for n in range(5)],
        lambda: [with_caption(STILL)] * 4 + [STILL],
        lambda: [STILL] * 4 + [with_caption(STILL)],
        lambda: [with_ball(n) for n in range(5)],
    ],
    ids=["a cut", "a flash", "a slow fade", "a caption goes", "a caption comes", "a ball"],
)
def test_earlier_frames_leave_no_ghost(ffmpeg, pictures):
    """The share of the earlier frames' difference that shows, beyond what one frame alone has."""
    clean, noisy = filmed(pictures())
    found, alone = (ffmpeg.filter("denoise", clip).frames[-1] for clip in (noisy, noisy[-1:]))
    ghost = np.mean([frame.planes[0] for frame in clean[:-1]], 0) - clean[-1].planes[0]
    shows, by_blur = (
        ((each.planes[0] - clean[-1].planes[0]) * ghost).sum() / (ghost**2).sum()
        for each in (found, alone)
    )
    assert shows < max(by_blur, 0) + 0.05
    assert psnr(found, clean[-1]) > psnr(alone, clean[-1]) - 0.1


def test_a_still_scene_flickers_less_than_under_hqdn3d(ffmpeg):
    def flicker(graph):
        results = ffmpeg.filter(graph, filmed([STILL] * 12)[1]).frames[5:]
        return np.diff([frame.planes[0] for frame in results], axis=0).std()

    if b" hqdn3d " not in ffmpeg.run("-filters").stdout:
        pytest.skip("this FFmpeg has no hqdn3d")
    assert flicker("denoise") < min(flicker(f"hqdn3d={strength}") for strength in (4, 10, 16))
