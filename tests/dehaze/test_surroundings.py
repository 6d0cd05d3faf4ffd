# SPDX-License-Identifier: LGPL-2.1-or-later
"""What is not the scene must not sway dehaze: graphics, borders, hidden pixels and spare bits."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from harness import from_rgb, hazy_scene, load_rgb

from dehaze.checks import check
from dehaze.reference.grid import grid_of

CREAM = (0.9, 0.9, 0.85)
COLOURS = [
    (0, 0, 0),
    (1, 1, 1),
    (0.5, 0.5, 0.5),
    CREAM,
    (1, 1, 0),
    (0.1, 0.2, 0.8),
    (0.1, 0.1, 0.25),
]


@pytest.fixture(params=["fog-road.jpg", "sky-smog-city.jpg", "sky-tiananmen.png"])
def photograph(request, data_dir):
    rgb = load_rgb(data_dir / "haze/photos" / request.param)
    return cv2.resize(rgb, (640, 320), interpolation=cv2.INTER_AREA)


def lumas(ffmpeg, pictures):
    clip = [from_rgb(picture, "yuv420p") for picture in pictures]
    return [frame.planes[0] for frame in ffmpeg.filter("dehaze=temporal=0", clip).frames]


@pytest.mark.parametrize("kind", ["caption", "clock", "logo", "banner", "bar"])
def test_a_graphic_of_any_colour_leaves_the_rest_alone(ffmpeg, photograph, kind):
    mask = np.zeros(photograph.shape[:2], np.uint8)
    boxes = {"logo": np.s_[16:60, 540:620], "banner": np.s_[266:302, 30:-30], "bar": np.s_[284:]}
    if kind in boxes:
        mask[boxes[kind]] = 255
    else:
        place = (170, 300) if kind == "caption" else (12, 24)
        cv2.putText(mask, "2026-03-14 07:41:09 CAM 3", place, 0, 0.6, 255, 2, cv2.LINE_AA)
    marked, covered = [photograph.copy() for _ in COLOURS], mask > 0
    for picture, colour in zip(marked, COLOURS, strict=True):
        picture[covered] += (colour - picture[covered]) * mask[covered, None] / 255
    plain, *found = lumas(ffmpeg, [photograph, *marked])
    rest = cv2.dilate(mask, np.ones((17, 17))) == 0
    for colour, luma in zip(COLOURS, found, strict=True):
        assert np.abs(luma - plain)[rest].mean() <= 3, colour


def test_a_graphic_does_not_switch_off_the_clearing_behind_a_dashboard(ffmpeg, data_dir):
    _, bgr = cv2.VideoCapture(str(data_dir / "haze/video/dashcam-dark-dashboard.mp4")).read()
    picture = cv2.resize(bgr[..., ::-1] / 255, (360, 640), interpolation=cv2.INTER_AREA)
    marked = [cv2.rectangle(picture.copy(), (300, 10), (348, 38), each, -1) for each in COLOURS]
    plain, *found = lumas(ffmpeg, [picture, *marked])
    assert max(np.abs(luma - plain)[48:].mean() for luma in found) <= 3


@pytest.mark.parametrize("box", [np.s_[300:340, 30:-30], np.s_[320:]], ids=["banner", "bar"])
def test_nor_does_one_that_lies_across_the_dashboard(ffmpeg, data_dir, box):
    _, bgr = cv2.VideoCapture(str(data_dir / "haze/video/dashcam-dark-dashboard.mp4")).read()
    picture = cv2.resize(bgr[..., ::-1] / 255, (640, 360), interpolation=cv2.INTER_AREA)
    marked = [picture.copy() for _ in COLOURS]
    for each, colour in zip(marked, COLOURS, strict=True):
        each[box] = colour
    plain, *found = (luma[:290] for luma in lumas(ffmpeg, [picture, *marked]))
    assert np.abs(plain - from_rgb(picture, "yuv420p").planes[0][:290]).mean() > 15
    assert max(np.abs(luma - plain).mean() for luma in found) <= 3


@pytest.mark.parametrize("sides", [0, 24], ids=["bars", "border"])
def test_a_frame_of_any_colour_leaves_the_inside_alone(ffmpeg, photograph, sides):
    inside = np.s_[40:-40, sides : 640 - sides]
    framed = np.tile(np.reshape(COLOURS, (-1, 1, 1, 3)), (1, 400, 640, 1))
    framed[(slice(None), *inside)] = bare = photograph[:, inside[1]]
    (plain,) = lumas(ffmpeg, [bare])
    assert max(np.abs(luma[inside] - plain).mean() for luma in lumas(ffmpeg, framed)) <= 3


def test_a_bar_added_on_one_side_leaves_the_rest_alone(ffmpeg, photograph):
    (plain,) = lumas(ffmpeg, [photograph])
    padded = np.tile(np.reshape(COLOURS, (-1, 1, 1, 3)), (1, 360, 640, 1))
    padded[:, :320] = photograph
    assert max(np.abs(luma[:320] - plain).mean() for luma in lumas(ffmpeg, padded)) <= 3


@pytest.mark.parametrize("bars", [((0, 12), (14, 0)), ((12, 0), (0, 14))], ids=str)
def test_unmatched_bars_agree_with_the_reference(ffmpeg, backend, bars):
    picture = np.pad(hazy_scene(80, 44) * 0.7, (*bars, (0, 0)), constant_values=0.3)
    check(ffmpeg, backend, from_rgb(picture, "nv12"), "auto")


def test_a_pale_border_agrees_with_the_reference(ffmpeg, backend):
    picture = np.pad(hazy_scene(80, 44), ((8, 8), (8, 8), (0, 0)), constant_values=0.93)
    check(ffmpeg, backend, from_rgb(picture, "nv12"), "auto")


@pytest.mark.parametrize("format", ["rgba", "yuva444p"])
def test_the_colour_of_hidden_pixels_does_not_count(ffmpeg, backend, format):
    picture = hazy_scene(96, 54)
    hidden = np.add.outer(np.arange(54), np.arange(96)) < 41
    results = []
    for gray in (0, 0.9):
        frame = from_rgb(np.where(hidden[..., None], gray, picture), format)
        frame.planes[3][:] = np.where(hidden, 0, 255)
        results.append(check(ffmpeg, backend, frame, "auto").planes[0][~hidden])
    assert np.array_equal(*results)
    assert np.abs(results[0] - frame.planes[0][~hidden]).mean() > 5


@pytest.mark.parametrize("bits", [10, 12])
def test_few_bits_in_16_are_cleared_as_the_full_range_is(ffmpeg, backend, bits):
    full, scale = from_rgb(hazy_scene(96, 54), "gbrp16"), 2 ** (16 - bits)
    dim = replace(full, planes=[plane // scale for plane in full.planes])
    expected = np.array(ffmpeg.filter("dehaze", full, backend=backend).frame.planes)
    found = np.array(check(ffmpeg, backend, dim, "auto").planes) * scale
    assert np.abs(expected - full.planes).mean() > 10 * 257
    assert np.abs(found - expected).mean() < 257


@pytest.mark.parametrize("lamp", [0, 1], ids=["dim", "one lamp"])
def test_a_dim_frame_with_bars_and_tall_windows_agrees_with_the_reference(ffmpeg, backend, lamp):
    picture = np.pad(hazy_scene(64, 48) * 0.11, ((8, 4), (0, 0), (0, 0)), constant_values=0.02)
    picture[21, 3] += 0.8 * lamp
    check(ffmpeg, backend, from_rgb(picture, "gbrp16"), "auto", patch=41, radius=40)


def with_strip(picture, rows, colour):
    """A banner with print on it."""
    marked = picture.copy()
    marked[rows, 12:-12] = colour
    place, mask = (20, (rows.start + rows.stop) // 2 + 4), np.zeros(picture.shape[:2], np.uint8)
    cv2.putText(mask, "48.1374 N 11.5755 E 52 km/h " * 3, place, 0, 0.4, 255)
    marked[mask > 127] = colour[1] < 0.6
    return marked


@pytest.mark.parametrize("rows", [slice(288, 328), slice(291, 326), slice(30, 66)], ids=str)
def test_a_banner_with_print_does_not_switch_off_the_clearing_of_mist(ffmpeg, data_dir, rows):
    rgb = load_rgb(data_dir / "expected/forest_in.png")
    picture = cv2.resize(rgb, (640, 360), interpolation=cv2.INTER_AREA)
    plain, *found = lumas(ffmpeg, [picture, *(with_strip(picture, rows, c) for c in COLOURS)])
    rest = np.r_[: rows.start - 8, rows.stop + 8 : 360]
    assert max(np.abs(luma - plain)[rest].mean() for luma in found) <= 3


@pytest.mark.parametrize("name", ["aerial-fields.png", "fog-road.jpg", "lights-train.png"])
def test_a_bar_that_hides_the_palest_air_leaves_the_rest_alone(ffmpeg, data_dir, name):
    rgb = load_rgb(data_dir / "haze/photos" / name)
    picture = cv2.resize(rgb, (640, 360), interpolation=cv2.INTER_AREA)
    plain, found = lumas(ffmpeg, [picture, picture * (np.arange(360) >= 40)[:, None, None]])
    assert np.abs(found - plain)[48:].mean() <= 3


@pytest.mark.parametrize(
    ("size", "bar", "light"), [((120, 100), 0, 1), ((70, 200), 6, 1), ((130, 84), 4, 0.1)], ids=str
)
def test_banners_agree_with_the_reference(ffmpeg, backend, size, bar, light):
    picture, height = hazy_scene(*size), size[1]
    picture += np.random.default_rng(0).normal(0, 0.02, picture.shape)  # a flat sky is a bar
    picture[11:20, 6:-6], picture[height * 2 // 3 : height * 4 // 5] = (0.1, 0.1, 0.25), CREAM
    picture[:bar] = 0
    frame = from_rgb(picture * light, "gbrp16")
    covered = ~grid_of(frame, None).is_bare
    assert covered[8]
    assert covered[height * 3 // 8]
    check(ffmpeg, backend, frame, "auto")


def test_a_transparent_band_is_a_banner(ffmpeg, backend):
    frame = from_rgb(hazy_scene(96, 70), "rgba")
    frame.planes[3][:] = 255
    frame.planes[3][50:60] = 0
    assert not grid_of(frame, None).is_bare[27]
    check(ffmpeg, backend, frame, "auto")


@pytest.mark.parametrize("seed", range(12))
def test_stripes_of_any_depth_and_place_agree_with_the_reference(ffmpeg, backend, seed):
    random = np.random.default_rng(seed)
    width, height = random.integers(24, 100), random.integers(24, 190)
    picture = hazy_scene(width, height, seed)
    for top in random.integers(0, height, 4):
        picture[top : top + random.integers(3, height // 4), 2:-2] = COLOURS[
            random.choice([2, 3, 6])
        ]
    check(ffmpeg, backend, from_rgb(picture, "gbrp16"), "auto")
