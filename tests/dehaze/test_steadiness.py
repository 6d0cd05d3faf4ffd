# SPDX-License-Identifier: LGPL-2.1-or-later
"""dehaze's auto mode under fades, changes of exposure and drifting haze."""

import cv2
import numpy as np
import pytest
from harness import from_rgb, hazy_scene, load_rgb

from dehaze.checks import assert_agrees, stats
from dehaze.reference import dehaze

FRAMES = np.arange(90)
# How much of the picture each frame has, and the gray that fills the rest.
CHANGES = {
    "fade-in": (np.interp(FRAMES, [0, 50], [0, 1]), 0),
    "fade-out": (np.interp(FRAMES, [35, 85], [1, 0]), 0),
    "from-white": (np.interp(FRAMES, [0, 50], [0, 1]), 1),
    "to-white": (np.interp(FRAMES, [35, 85], [1, 0]), 1),
    "exposure-up": (np.interp(FRAMES, [35, 50], [0.7, 1]), 0),
    "exposure-down": (np.interp(FRAMES, [35, 50], [1, 0.7]), 0),
}


def photograph(data_dir, name, size):
    rgb = load_rgb(data_dir / "haze/photos" / name)
    return cv2.resize(rgb, size, interpolation=cv2.INTER_AREA)


def mixed(picture, shares, gray):
    return [from_rgb(gray + (picture - gray) * share, "yuv420p") for share in shares]


def mean_lumas(frames):
    return np.array([frame.planes[0].mean() for frame in frames])


def largest_turn(lumas):
    """How far they go back against their trend."""
    rising = lumas * np.sign(lumas[-1] - lumas[0])
    return (np.maximum.accumulate(rising) - rising).max()


@pytest.mark.parametrize("change", CHANGES)
def test_a_change_of_light_does_not_overshoot(ffmpeg, data_dir, change):
    clip = mixed(photograph(data_dir, "fog-road.jpg", (160, 90)), *CHANGES[change])
    lumas = mean_lumas(ffmpeg.filter("dehaze", clip).frames)
    assert np.abs(lumas - mean_lumas(clip)).max() > 10
    assert largest_turn(lumas) <= 3


@pytest.mark.parametrize("change", ["to-white", "from-white"])
@pytest.mark.parametrize("name", ["horses", "rocks", "snow", "street"])
def test_nor_does_a_clear_picture_that_looks_hazy_on_the_way(ffmpeg, data_dir, name, change):
    clip = mixed(photograph(data_dir, f"clean-{name}.jpg", (320, 180)), *CHANGES[change])
    assert largest_turn(mean_lumas(ffmpeg.filter("dehaze", clip).frames)) <= 3


def test_a_night_scene_fades_to_white_without_a_dip(ffmpeg, data_dir):
    for name in ("night-pavilion.png", "night-station.png"):
        clip = mixed(photograph(data_dir, name, (320, 180)), *CHANGES["to-white"])
        assert largest_turn(mean_lumas(ffmpeg.filter("dehaze", clip).frames)) <= 3, name


@pytest.mark.parametrize("gray", [0, 1])
def test_a_fade_agrees_with_the_reference(ffmpeg, backend, gray):
    clip = mixed(hazy_scene(64, 40), np.linspace(1, 0.9, 5), gray)
    found = ffmpeg.filter("dehaze=stats=1", clip, backend=backend).frames[-1]
    expected = dehaze(clip[-1], earlier=clip[:-1])
    assert stats(found) == pytest.approx(stats(expected), abs=2e-4)
    assert_agrees(found, expected, "auto")


@pytest.mark.parametrize("direction", [1, -1], ids=["to-white", "from-white"])
def test_a_gate_that_lags_in_a_fade_agrees_with_the_reference(ffmpeg, backend, direction):
    clip = mixed(hazy_scene(96, 56, density=0), np.linspace(0.82, 0.7, 13), 1)[::direction]
    found = ffmpeg.filter("dehaze", clip, backend=backend).frames[-1]
    expected, alone = dehaze(clip[-1], earlier=clip[:-1]), dehaze(clip[-1])
    assert np.abs(expected.planes[0] - alone.planes[0]).mean() > 2
    assert_agrees(found, expected, "auto")


def test_a_few_doubtful_frames_among_clear_ones_change_nothing(ffmpeg):
    shares = np.interp(range(30), [20, 24, 28], [0.82, 0.76, 0.82])
    clip = mixed(hazy_scene(96, 56, density=0), shares, 1)
    alone, steadied = (ffmpeg.filter(each, clip).frames for each in ("dehaze=temporal=0", "dehaze"))
    assert np.abs(alone[24].planes[0] - clip[24].planes[0]).mean() > 2
    assert [frame.pack() for frame in steadied] == [frame.pack() for frame in clip]


@pytest.fixture(params=["snow", 0, 1, 2, 3])
def thickening(request, ffmpeg, data_dir):
    """The results for a clear photograph, or a seeded part of one, under veils from 0 to 0.6."""
    if request.param == "snow":
        picture, gray = photograph(data_dir, "clean-snow.jpg", (320, 180)), 220 / 255
    else:
        random = np.random.default_rng(request.param)
        name = random.choice(["horses", "racetrack", "rocks", "sky", "street"])
        top, left = random.integers(0, 30, 2)
        picture = photograph(data_dir, f"clean-{name}.jpg", (240, 160))[top:, left:]
        gray = random.uniform(0.75, 0.95)
    clip = mixed(picture, np.linspace(1, 0.4, 61), gray)
    return ffmpeg.filter("dehaze=temporal=0:stats=1", clip).frames


def test_a_little_more_haze_changes_little_and_never_reads_much_lower(thickening):
    levels = np.array([stats(frame)["haze"] for frame in thickening])
    assert levels[-1] > levels[0] + 0.3
    assert (np.maximum.accumulate(levels) - levels).max() < 0.07
    assert np.abs(np.diff(levels)).max() < 0.07
    assert np.abs(np.diff(mean_lumas(thickening))).max() < 6
