# SPDX-License-Identifier: LGPL-2.1-or-later
"""dehaze over time: the window that steadies it, cuts, flashes and commands."""

import numpy as np
import pytest
from harness import from_rgb, hazy_scene

from dehaze.checks import assert_agrees, call, errors, identical, in_both_modes, stats
from dehaze.reference import dehaze

WIDTH, HEIGHT = 64, 40


def shot(frames, seed=0, density=1.5, level=1.0):
    """A still scene whose haze and light waver, so that each frame's own estimates differ."""
    random = np.random.default_rng(seed)
    return [
        hazy_scene(WIDTH, HEIGHT, seed, density * random.uniform(0.97, 1.03))
        * (level * random.uniform(0.99, 1.01))
        for _ in range(frames)
    ]


def run(ffmpeg, backend, pictures, before="", **options):
    clip = [from_rgb(picture, "nv12") for picture in pictures]
    return ffmpeg.filter(before + call(stats=1, **options), clip, backend=backend).frames


def same_frames(first, second):
    pairs = zip(first, second, strict=True)
    return all(identical(a, b) and a.metadata == b.metadata for a, b in pairs)


def eventful_clip():
    """A shot with a flash in it, a cut, and another shot."""
    first = shot(7)
    first[4] = (first[4] + 0.3).clip(0, 1)
    return first + shot(4, seed=1, density=0.8, level=0.7)


@in_both_modes
def test_the_window_agrees_with_the_reference(ffmpeg, backend, mode):
    pictures = eventful_clip()
    clip = [from_rgb(picture, "nv12") for picture in pictures]
    for n, found in enumerate(run(ffmpeg, backend, pictures, mode=mode, temporal=3)):
        expected = dehaze(clip[n], mode, temporal=3, earlier=clip[:n])
        assert stats(found) == pytest.approx(stats(expected), abs=2e-4), n
        assert_agrees(found, expected, mode)


@in_both_modes
@pytest.mark.parametrize("temporal", [1, 2, 3])
def test_a_chunk_with_pre_roll_gives_the_bytes_of_the_whole(ffmpeg, backend, mode, temporal):
    pictures = eventful_clip()[1:9]
    whole = run(ffmpeg, backend, pictures, mode=mode, temporal=temporal)
    for start in (2, 3, 4):  # before, at and after the flash
        chunk = run(ffmpeg, backend, pictures[start:], mode=mode, temporal=temporal)
        assert same_frames(chunk[temporal:], whole[start + temporal :]), start


def test_the_default_window_is_31_frames(ffmpeg):
    pictures = shot(34)
    last = run(ffmpeg, "cpu", pictures)[-1:]
    assert same_frames(run(ffmpeg, "cpu", pictures[-32:])[-1:], last)
    assert not same_frames(run(ffmpeg, "cpu", pictures[-31:])[-1:], last)


@pytest.fixture(scope="module")
def long_shot():
    """More frames than the ring holds, and the last one's result."""
    random = np.random.default_rng(0)
    pictures = [hazy_scene(8, 4) * random.uniform(0.98, 1.02) for _ in range(262)]
    clip = [from_rgb(picture, "nv12") for picture in pictures]
    return pictures, dehaze(clip[-1], temporal=255, earlier=clip[:-1])


def test_the_longest_window_survives_the_end_of_its_ring(ffmpeg, backend, long_shot):
    pictures, expected = long_shot
    found = run(ffmpeg, backend, pictures, temporal=255)[-1]
    assert stats(found) == pytest.approx(stats(expected), abs=1e-5)


@in_both_modes
@pytest.mark.parametrize(
    "after", [{"seed": 1}, {"seed": 2, "density": 0.2}, {"level": 0.6}], ids=str
)
def test_a_cut_starts_afresh(ffmpeg, backend, mode, after):
    second = shot(2, **after)
    joined = run(ffmpeg, backend, shot(2) + second, mode=mode, temporal=31)
    assert same_frames(joined[2:], run(ffmpeg, backend, second, mode=mode, temporal=31))


@in_both_modes
def test_a_flash_leaves_no_trace(ffmpeg, backend, mode):
    calm = shot(8)
    bright, white, black = ((calm[2] + lift).clip(0, 1) for lift in (0.2, 1, -1))
    flashed = [*calm[:2], bright, *calm[2:4], white, *calm[4:6], black, *calm[6:]]
    found = run(ffmpeg, backend, flashed, mode=mode, temporal=31)
    del found[2::3]
    assert same_frames(found, run(ffmpeg, backend, calm, mode=mode, temporal=31))


@in_both_modes
def test_a_white_van_does_not_jolt_the_scene(ffmpeg, mode):
    still = hazy_scene(320, 180) * 0.8
    with_van = still.copy()
    # With some grain, or it would pass for a logo.
    with_van[120:165, 230:300] = np.random.default_rng(0).normal(0.93, 0.004, (45, 70, 1))

    def largest_step(temporal):
        frames = run(ffmpeg, "cpu", [still] * 32 + [with_van] * 8, mode=mode, temporal=temporal)
        return np.abs(np.diff([frame.planes[0][:, :150].mean() for frame in frames])).max()

    jolt = largest_step(0)
    assert jolt > 2
    assert largest_step(31) < (jolt / 8 if mode == "classic" else min(jolt / 5, 2.5))


def test_a_new_strength_brings_no_other_change(ffmpeg, backend):
    pictures = shot(6)
    changed = run(ffmpeg, backend, pictures, before="sendcmd=c='0.1 dehaze strength 0.5',")
    assert same_frames(changed[:3], run(ffmpeg, backend, pictures)[:3])
    assert same_frames(changed[3:], run(ffmpeg, backend, pictures, strength=0.5)[3:])


def test_frames_that_were_not_enabled_end_the_window(ffmpeg, backend):
    pictures = shot(6)
    found = run(ffmpeg, backend, pictures, enable="'not(eq(n,3))'")
    assert same_frames(found[4:], run(ffmpeg, backend, pictures[4:]))


def test_the_window_follows_a_pan(ffmpeg):
    wide = hazy_scene(640, 180)
    pictures = [wide[:, x : x + 320] for x in range(0, 24, 4)]
    alone = run(ffmpeg, "cpu", pictures, temporal=0, adapt=0)
    steadied = run(ffmpeg, "cpu", pictures, adapt=0)
    own = [stats(frame)["airlight_r"] for frame in alone]
    assert stats(steadied[-1])["airlight_r"] == pytest.approx(np.mean(own), abs=1e-3)
    assert stats(steadied[-1])["haze"] != stats(alone[-1])["haze"]
    # Only the frame's measures are averaged, never its maps, so motion leaves no trails.
    assert errors(steadied[-1], alone[-1]).max() <= 3
