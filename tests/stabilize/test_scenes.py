# SPDX-License-Identifier: LGPL-2.1-or-later
"""What users see, in drawn scenes whose truth is known. The twins share all that decides it."""

import cv2
import numpy as np
import pytest
from harness import from_rgb
from harness.footage import landscape, seen_from, with_noise

WIDTH, HEIGHT, COUNT = 256, 144, 70
SCENE = landscape(WIDTH, HEIGHT)
STILL = seen_from(SCENE)
OTHER = seen_from(landscape(WIDTH, HEIGHT, seed=1))
SHAKE = np.random.default_rng(0).normal(0, (1.6, 1.3, 0.25), (COUNT, 3))


def filmed(pictures, sigma=1):
    return [with_noise(from_rgb(rgb, "gray"), sigma, n) for n, rgb in enumerate(pictures)]


def corrections(ffmpeg, clip, options=""):
    """Each frame's shift in the input's pixels, its turn and its zoom."""
    results = ffmpeg.filter(f"stabilize=stats=1{options}", clip).frames
    keys = [f"lavfi.stabilize.{key}" for key in ("x", "y", "angle", "zoom")]
    found = np.array([[float(frame.metadata[key]) for key in keys] for frame in results])
    found[:, :2] /= found[:, 3:]
    return found


def jitter(path):
    """What a cubic in time leaves of the shift, RMS in pixels."""
    basis = np.vander(np.linspace(-1, 1, len(path)), 4)
    return np.sqrt(
        np.mean((path[:, :2] - basis @ np.linalg.lstsq(basis, path[:, :2], None)[0]) ** 2)
    )


def with_dashboard(picture):
    return np.vstack([picture[: HEIGHT * 3 // 5], (OTHER[HEIGHT * 3 // 5 :] - 0.5) * 2 + 0.4]).clip(
        0, 1
    )


def in_fog(picture):
    return 0.6 + 0.15 * picture


def with_clock(picture):
    marked = in_fog(picture).astype(np.float32)
    return cv2.putText(marked, "2026-03-01 12:00", (12, 26), cv2.FONT_HERSHEY_PLAIN, 1, (0, 0, 0))


@pytest.mark.parametrize(
    ("look", "sigma"),
    [(np.asarray, 1), (np.asarray, 20), (in_fog, 3), (with_clock, 1), (with_dashboard, 1)],
    ids=["plain", "noise", "fog", "clock", "dashboard"],
)
def test_shake_is_removed(ffmpeg, look, sigma):
    clip = filmed([look(seen_from(SCENE, *move)) for move in SHAKE], sigma)
    assert jitter(SHAKE + corrections(ffmpeg, clip)[:, :3]) < 0.25 * jitter(SHAKE)


def test_lock_leaves_under_a_fifth_of_a_pixel(ffmpeg):
    clip = filmed([seen_from(SCENE, *move) for move in SHAKE], 3)
    found = corrections(ffmpeg, clip, ":mode=lock")
    left = (SHAKE + found[:, :3]) * (1, 1, np.radians(WIDTH / 2))
    assert np.sqrt(left.var(0).sum()) < 0.2
    assert np.ptp(found[:, 3]) < 2e-3


def passing(width, speed):
    """Something swerves across the whole height of a still view."""
    for n in range(COUNT):
        right = max(n - 10, 0) * speed + 3 * (n % 3)
        columns = np.arange(WIDTH)
        is_covered = (columns < right) & (columns >= right - width)
        yield np.where(is_covered[:, None], np.roll(OTHER, right, 1), STILL)


@pytest.mark.parametrize("mode", ["smooth", "lock"])
@pytest.mark.parametrize(
    "pictures",
    [
        lambda: passing(60, 5),
        lambda: passing(200, 8),
        lambda: passing(400, 12),
        lambda: (STILL * (1 - n / COUNT) for n in range(COUNT)),
        lambda: ((STILL * (0.3, 1.6)[n // 9 % 2]).clip(0, 1) for n in range(COUNT)),
        lambda: (STILL if n < 30 else OTHER for n in range(COUNT)),
    ],
    ids=["a walker", "a lorry", "a train", "a fade", "lamps", "a cut"],
)
def test_a_fixed_camera_comes_out_bit_for_bit(ffmpeg, pictures, mode):
    clip = filmed(pictures(), 2)
    results = ffmpeg.filter(f"stabilize=mode={mode}", clip).frames
    assert [frame.pack() for frame in results] == [frame.pack() for frame in clip]


def test_a_pan_stays_a_pan(ffmpeg):
    pan = np.outer(np.arange(COUNT) - COUNT / 2, (1.1, 0.2, 0))
    assert (corrections(ffmpeg, filmed(seen_from(SCENE, *move) for move in pan))[:, 3] == 1).all()
    found = corrections(ffmpeg, filmed(seen_from(SCENE, *move) for move in pan + SHAKE))
    assert jitter(SHAKE + found[:, :3]) < 0.25 * jitter(SHAKE)
    assert abs(found[:, :2].mean(0)).max() < 1


def test_nothing_is_smoothed_across_a_cut(ffmpeg):
    shaking, still = filmed(seen_from(SCENE, *move) for move in SHAKE[:30]), filmed([OTHER] * 30)
    alone = ffmpeg.filter("stabilize", shaking).frames
    together = ffmpeg.filter("stabilize", [*still, *shaking, *still]).frames
    assert [frame.pack() for frame in together] == [f.pack() for f in (*still, *alone, *still)]


@pytest.mark.parametrize("mode", ["smooth", "lock"])
def test_hard_shake_makes_up_no_border_and_crops_no_more_than_it_may(ffmpeg, mode):
    clip = filmed(seen_from(SCENE, *move) for move in 5 * SHAKE)
    x, y, angle, zoom = corrections(ffmpeg, clip, f":mode={mode}").T
    corners = np.array([[1 + 1j], [1 - 1j], [-1 + 1j], [-1 - 1j]])
    corners = (corners.real * WIDTH + 1j * corners.imag * HEIGHT) / 2
    sources = (corners / zoom - x - 1j * y) * np.exp(-1j * np.radians(angle))
    # The figures leave out stretch and tilt, which here are under a third of a pixel.
    assert HEIGHT / 2 - 0.3 < abs(sources.imag).max() < HEIGHT / 2 + 0.3
    assert abs(sources.real).max() < WIDTH / 2 + 0.3
    assert 1.08 < np.median(zoom) < 1 / 0.9 + 0.005
