# SPDX-License-Identifier: LGPL-2.1-or-later
"""Real clips, judged by OpenCV's corner tracker."""

import numpy as np
import pytest
from footage.shake import jitter
from harness.footage import read_clip


def luma(frames):
    return np.array([frame.planes[0] for frame in frames], np.uint8)


# vid.stab 1.1 reaches these while it keeps less of the picture.
@pytest.mark.parametrize(
    ("name", "options", "most"), [("walk", "", 1.75), ("sculpture", "=crop=0.2", 2.37)]
)
def test_hand_held_clips_are_steadied(ffmpeg, data_dir, name, options, most):
    clip = read_clip(ffmpeg, data_dir / f"video/shaky-{name}.mp4", 120)
    assert jitter(luma(ffmpeg.filter(f"stabilize{options}", clip).frames)) < most


def test_a_subject_that_fills_the_view_is_no_shakier(ffmpeg, data_dir):
    clip = read_clip(ffmpeg, data_dir / "video/shaky-cockatoo.mp4", 120, "scale=480:270")
    assert jitter(luma(ffmpeg.filter("stabilize", clip).frames)) < jitter(luma(clip))


@pytest.mark.long_footage
def test_a_fixed_camera_comes_out_bit_for_bit(ffmpeg, data_dir):
    source = ["-t", "10", "-i", data_dir / "video/fixed-bottles.mp4"]
    given, found = (
        ffmpeg.run(*source, "-vf", graph, "-f", "framecrc", "-").stdout
        for graph in ("null", "stabilize")
    )
    assert found == given


def test_lock_removes_shake_that_is_added_to_a_fixed_camera(ffmpeg, data_dir):
    shake = "scale=1280:720,crop=1200:640:40+22*sin(2*n):40+14*cos(5*n):exact=1,scale=600:320"
    clip = read_clip(ffmpeg, data_dir / "video/fixed-bottles.mp4", 60, shake)
    assert jitter(luma(clip)) > 5
    assert jitter(luma(ffmpeg.filter("stabilize=mode=lock", clip).frames)) < 0.2
