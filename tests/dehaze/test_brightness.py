# SPDX-License-Identifier: LGPL-2.1-or-later
"""The light that dehaze gives back."""

import pytest
from harness import from_rgb, hazy_scene, load_rgb

from dehaze.checks import check, identical


def mean_luma(frame):
    return (frame.planes[0].mean() - 16) / 219


def lumas_around(ffmpeg, picture, filters="dehaze"):
    frame = from_rgb(picture, "yuv420p")
    return mean_luma(frame), mean_luma(ffmpeg.filter(filters, frame).frame)


@pytest.mark.parametrize("share", [0.3, 0.6, 1])
def test_a_share_of_the_lost_light_comes_back(ffmpeg, share):
    picture = hazy_scene(160, 90, density=0.8)
    before, dim = lumas_around(ffmpeg, picture, "dehaze=strength=0.6:brightness=0")
    _, after = lumas_around(ffmpeg, picture, f"dehaze=strength=0.6:brightness={share}")
    assert before - dim > 0.04
    assert (after - dim) / (before - dim) == pytest.approx(share, abs=0.12)


def test_black_and_white_stay_put(ffmpeg, backend):
    picture = hazy_scene(96, 54)
    picture[30:36, 20:30], picture[30:36, 60:70] = 0, 1
    found = check(ffmpeg, backend, from_rgb(picture, "nv12"), "auto", brightness=1)
    assert (found.planes[0][30:36, 20:30] == 16).all()
    assert (found.planes[0][30:36, 60:70] == 235).all()


def test_a_bright_result_is_not_lifted(ffmpeg):
    frame = from_rgb(hazy_scene(96, 54, density=3), "nv12")
    plain = ffmpeg.filter("dehaze=brightness=0", frame).frame
    assert 0.6 < mean_luma(plain) < mean_luma(frame) - 0.03
    assert identical(ffmpeg.filter("dehaze", frame).frame, plain)


@pytest.mark.parametrize("name", ["fog-road.jpg", "lights-train.png", "sky-smog-city.jpg"])
def test_a_day_scene_is_not_dim(ffmpeg, data_dir, name):
    before, after = lumas_around(ffmpeg, load_rgb(data_dir / "haze/photos" / name, 480))
    assert min(0.85 * before, 0.4) - 0.01 < after < 0.9 * before


@pytest.mark.parametrize(
    ("name", "light"),
    [("night-pavilion.png", 1), ("night-station.png", 1), ("lights-train.png", 0.35)],
)
def test_a_night_scene_loses_at_most_a_tenth(ffmpeg, data_dir, name, light):
    before, after = lumas_around(ffmpeg, light * load_rgb(data_dir / "haze/photos" / name, 480))
    assert 0.9 * before <= after < 0.99 * before
