# SPDX-License-Identifier: LGPL-2.1-or-later
"""The manual's settings for denoising gain what its table says."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from harness import from_rgb, load_rgb
from harness.manual_pages import section, table_rows

FRAMES = 6
ROWS = table_rows(section("bilateral", "Settings to start from"))


@pytest.fixture(scope="module")
def clips(data_dir):
    video = cv2.VideoCapture(str(data_dir / "haze/video/city-pan.mp4"))
    city = [
        cv2.resize(video.read()[1], (320, 180), interpolation=cv2.INTER_AREA)[..., ::-1] / 255
        for _ in range(FRAMES)
    ]
    photos = (load_rgb(data_dir / f"haze/photos/clean-{name}.jpg") for name in ("street", "horses"))
    pans = [[rgb[60:240, 40 + 3 * n : 360 + 3 * n] for n in range(FRAMES)] for rgb in photos]
    return [[from_rgb(picture, "yuv420p") for picture in clip] for clip in (city, *pans)]


def with_noise(frame, deviation, random):
    noisy = (np.rint(random.normal(plane, deviation)) for plane in frame.planes)
    return replace(frame, planes=[plane.clip(0, 255).astype(np.int32) for plane in noisy])


def squared_error(clip, truth):
    frames = zip(clip, truth, strict=True)
    planes = (pair for a, b in frames for pair in zip(a.planes, b.planes, strict=True))
    return sum(((a - b) ** 2).sum() for a, b in planes)


@pytest.mark.cuda
@pytest.mark.parametrize("row", ROWS, ids=lambda row: f"{row[0]}-{row[1]}")
def test_the_gain_in_psnr(ffmpeg, clips, row):
    deviation, call, *promised = row
    name = call.partition("=")[0]
    if name == "hqdn3d" and b" hqdn3d " not in ffmpeg.run("-filters").stdout:
        pytest.skip("hqdn3d needs a full GPL build")
    backend = "cuda" if name.endswith("_cuda") else "cpu"
    random, gains = np.random.default_rng(0), []
    for clip in clips:
        noisy = [with_noise(frame, float(deviation), random) for frame in clip]
        found = ffmpeg.filter(call, noisy, backend=backend).frames
        gains.append(10 * np.log10(squared_error(noisy, clip) / squared_error(found, clip)))
    assert gains == pytest.approx([float(gain) for gain in promised], abs=0.1)
