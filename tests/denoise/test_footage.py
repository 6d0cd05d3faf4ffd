# SPDX-License-Identifier: LGPL-2.1-or-later
"""Real clips: clean ones stay, and noise that is added to them goes."""

import numpy as np
import pytest
from harness.footage import psnr, read_clip, with_noise


@pytest.mark.parametrize(
    "name",
    [
        "clean-city.mkv",
        "clean-foliage.mkv",
        "clean-bunny.mp4",
        "fixed-bottles.mp4",
        "shaky-walk.mp4",
    ],
)
def test_every_frame_of_a_clean_clip_stays_above_50_db(ffmpeg, data_dir, name):
    clip = read_clip(ffmpeg, data_dir / "video" / name, 12)
    assert min(map(psnr, ffmpeg.filter("denoise", clip).frames, clip)) > 50


@pytest.mark.parametrize("sigma", [4, 10])
@pytest.mark.parametrize("name", ["city", "foliage"])
def test_one_picture_full_of_texture_is_not_smoothed_away(ffmpeg, data_dir, name, sigma):
    (clean,) = read_clip(ffmpeg, data_dir / f"video/clean-{name}.mkv", 1)
    noisy = with_noise(clean, sigma, 0)
    assert psnr(ffmpeg.filter("denoise", noisy).frame, clean) > psnr(noisy, clean) - 0.5


def test_no_frame_is_merged_across_a_cut(ffmpeg, data_dir):
    city, foliage = (
        read_clip(ffmpeg, data_dir / f"video/clean-{name}.mkv", 2, "crop=352:240")
        for name in ("city", "foliage")
    )
    clip = [with_noise(frame, 10, n) for n, frame in enumerate(foliage + city)]
    together, alone = (ffmpeg.filter("denoise", part).frames[-2:] for part in (clip, clip[2:]))
    assert [frame.pack() for frame in together] == [frame.pack() for frame in alone]


# The floors are the scores of a float64 model of the method, less a tenth for other noise.
@pytest.mark.parametrize(
    ("name", "sigma", "floor"),
    [("city", 10, 35.18), ("city", 20, 31.83), ("foliage", 10, 32.74), ("foliage", 20, 29.6)],
)
@pytest.mark.long_footage
def test_added_noise_is_removed(ffmpeg, data_dir, name, sigma, floor):
    clean = read_clip(ffmpeg, data_dir / f"video/clean-{name}.mkv", 15)
    noisy = [with_noise(frame, sigma, n) for n, frame in enumerate(clean)]
    assert np.mean(list(map(psnr, ffmpeg.filter("denoise", noisy).frames, clean))) > floor
