# SPDX-License-Identifier: LGPL-2.1-or-later
"""Captions and clocks are kept from the net, which would take them for near detail."""

import cv2
import numpy as np
import pytest
from harness import from_rgb, hazy_scene, load_rgb

from dehaze.checks import check, stats
from dehaze.reference.grid import grid_of

BLACK, WHITE, YELLOW, NAVY = (0, 0, 0), (1, 1, 1), (1, 1, 0), (0.1, 0.1, 0.25)
TEXT = "Fog on the ring road, 07:41"


def written(picture, places, size, colour, thickness=1, outline=0):
    marked = picture.copy()
    for ink, width in (BLACK, thickness + outline), (colour, thickness):
        mask = np.zeros(picture.shape[:2], np.uint8)
        for place in places:
            cv2.putText(mask, TEXT, place, 0, size, 255, width)
        marked[mask > 127] = ink
    return marked


def speckle(area, share=0.25):
    """Print that is the same with every font."""
    area[np.random.default_rng(0).random(area.shape[:2]) < share] = NAVY


def is_covered(frame):
    """For each cell: whether the net sees another in its place."""
    shown = grid_of(frame, None).shown
    return shown != np.arange(len(shown))[:, None]


def luma_moves(ffmpeg, picture, marked, rows=np.s_[:260]):
    clip = [from_rgb(each, "yuv420p") for each in (picture, *marked)]
    plain, *found = (f.planes[0][rows] for f in ffmpeg.filter("dehaze=temporal=0", clip).frames)
    return [abs((luma - plain).mean()) for luma in found]


def test_bold_print_does_not_switch_off_the_clearing_of_light_haze(ffmpeg, data_dir):
    rgb = load_rgb(data_dir / "haze/pairs/sots-outdoor-1805.hazy.png")
    picture = cv2.resize(rgb, (640, 360), interpolation=cv2.INTER_AREA)
    marked = [written(picture, [(70, 310)], 1.1, ink, 3) for ink in (BLACK, NAVY)]
    marked.append(written(picture, [(130, 316), (120, 344)], 0.8, WHITE, 2, outline=3))
    assert max(luma_moves(ffmpeg, picture, marked)) <= 3


def ridges():
    """Dark hills that fade into the distance, with no fine detail."""
    y, x = np.mgrid[:360, :640]
    depth = sum(y < 330 - 55 * i - 0.12 * x + 14 * np.sin(x / 70 + 2 * i) for i in range(5))
    transmission = cv2.GaussianBlur(np.exp(-0.1 * depth**2), (0, 0), 2)[..., None]
    picture = transmission * (0.01, 0.16, 0.28) + (1 - transmission) * (0.82, 0.83, 0.85)
    return picture + np.random.default_rng(0).normal(0, 0.004, (360, 640, 1))


def test_subtitles_do_not_switch_on_the_clearing_of_a_smooth_view(ffmpeg):
    picture = ridges()
    marked = [
        written(picture, places, 0.8, ink, 2, outline)
        for places in ([(130, 335)], [(130, 312), (120, 340)])
        for ink, outline in ((WHITE, 3), (YELLOW, 0))
    ]
    assert max(luma_moves(ffmpeg, picture, marked)) <= 3


def test_black_print_does_not_pass_a_pale_wall_off_as_fog(ffmpeg):
    grain = cv2.GaussianBlur(np.random.default_rng(0).normal(0, 0.1, (360, 640)), (0, 0), 0.8)
    picture = (grain + np.linspace(-0.04, 0.04, 640))[..., None] + (0.8, 0.78, 0.66)
    marked = [written(picture, [(70, 330)], size, BLACK, 2) for size in (0.7, 1.1)]
    assert max(luma_moves(ffmpeg, picture, marked)) <= 3


def test_print_over_a_sky_that_is_just_blown_leaves_the_rest_alone(ffmpeg):
    picture = 0.75 * hazy_scene(640, 360, density=0.8)
    picture[:88, :336] = 1
    marked = [written(picture, [(10, 30)], 0.7, BLACK, 2)]
    assert max(luma_moves(ffmpeg, picture, marked, rows=np.s_[120:])) <= 3


@pytest.mark.parametrize("kind", ["fog", "lights", "night", "aerial"])
def test_nothing_is_hidden_from_the_net_in_a_photograph_without_print(data_dir, kind):
    paths = sorted((data_dir / "haze/photos").glob(f"{kind}-*"))
    assert paths
    assert not [p.name for p in paths if is_covered(from_rgb(load_rgb(p, 640), "rgb24")).any()]


@pytest.mark.parametrize(
    ("size", "format", "light", "bar"),
    [((320, 150), "nv12", 1, 0), ((134, 200), "rgb24", 1, 0), ((202, 170), "gbrp16", 1 / 16, 10)],
    ids=["wide", "upright", "dim, with bars"],
)
def test_print_at_the_top_and_the_foot_agrees_with_the_reference(
    ffmpeg, backend, size, format, light, bar
):
    picture, height = cv2.blur(hazy_scene(*size, density=2), (5, 5)), size[1]
    speckle(picture[bar + 10 : bar + 17, 4:90])
    for foot in height - bar - 20, height - bar - 8:
        speckle(picture[foot - 7 : foot, 66:])
    picture[:bar] = picture[height - bar :] = 0
    frame = from_rgb(picture * light, format)
    covered = is_covered(frame)
    assert covered[bar // 2 + 7, 10]
    assert covered[-bar // 2 - 6, 50]
    assert not covered[-bar // 2 - 6, 10]
    check(ffmpeg, backend, frame, "auto")


def test_print_under_transparent_pixels_does_not_count(ffmpeg, backend):
    picture, found = cv2.blur(hazy_scene(200, 120, density=2), (5, 5)), []
    for share in 0, 0.25:
        speckle(picture[102:110, 20:160], share)
        frame = from_rgb(picture, "rgba")
        frame.planes[3][:] = 255
        frame.planes[3][100:112, 16:170] = 0
        found.append(stats(check(ffmpeg, backend, frame, "auto")))
    assert found[0] == found[1]


@pytest.mark.parametrize("seed", range(10))
def test_specks_in_rows_of_any_depth_and_place_agree_with_the_reference(ffmpeg, backend, seed):
    random = np.random.default_rng(seed)
    width, height = random.integers(20, 110), random.integers(60, 180)
    picture = hazy_scene(width, height, seed, density=2)
    for side in picture, picture[::-1]:
        for top in random.integers(0, height // 5, 2):
            band = side[top : top + random.integers(2, height // 7), random.integers(width // 2) :]
            speckle(band, random.uniform(0.05, 0.4))
    check(ffmpeg, backend, from_rgb(picture, "gbrp16"), "auto")
