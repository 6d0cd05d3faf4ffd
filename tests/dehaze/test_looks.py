# SPDX-License-Identifier: LGPL-2.1-or-later
"""What must not sway dehaze's auto mode, and what it must leave alone."""

import cv2
import numpy as np
import pytest
from harness import from_rgb, hazy_scene, load_rgb
from harness.colour import Colour, pixel_codes

from dehaze.checks import check, identical, stats
from dehaze.reference.net import GATE

PHOTOGRAPHS = ["fog-road.jpg", "sky-smog-city.jpg", "sky-tiananmen.png", "lights-train.png"]


@pytest.fixture(params=PHOTOGRAPHS)
def photograph(request, data_dir):
    """At the shape of a cinema picture, which leaves room above and below."""
    rgb = load_rgb(data_dir / "haze/photos" / request.param)
    return cv2.resize(rgb, (640, 320), interpolation=cv2.INTER_AREA)


def as_rgb(frame):
    return Colour.of(frame).rgb(pixel_codes(frame))


def cleared(ffmpeg, rgb, format="yuv420p", **tags):
    return as_rgb(ffmpeg.filter("dehaze", from_rgb(rgb, format, **tags)).frame)


def each_cleared(ffmpeg, pictures):
    clip = [from_rgb(picture, "yuv420p") for picture in pictures]
    return [as_rgb(frame) for frame in ffmpeg.filter("dehaze=temporal=0", clip).frames]


def codes_apart(first, second):
    return np.abs(first - second).mean() * 255


def with_caption(rgb, thickness=2, boxed=False):
    picture = np.rint(rgb * 255).astype(np.uint8)
    height, width = picture.shape[:2]
    if boxed:
        picture[height - 36 : height - 12, 12 : width // 2] = 0
    text, font = "2026-03-14 07:41:09 CAM 3", cv2.FONT_HERSHEY_SIMPLEX
    cv2.putText(picture, text, (16, height - 18), font, 0.6, (255,) * 3, thickness, cv2.LINE_AA)
    return picture / 255


def test_bars_above_and_below_stay_black_and_change_nothing(ffmpeg, photograph):
    found = cleared(ffmpeg, np.pad(photograph, ((40, 40), (0, 0), (0, 0))))
    assert not found[:40].any()
    assert not found[-40:].any()
    assert codes_apart(found[40:-40], cleared(ffmpeg, photograph)) < 1.5


def test_bars_at_the_sides_stay_black_and_change_nothing(ffmpeg, photograph):
    # Upright, so that the bars leave the long side, and with it the windows, as they are.
    upright = cv2.resize(photograph, (320, 640), interpolation=cv2.INTER_AREA)
    found = cleared(ffmpeg, np.pad(upright, ((0, 0), (80, 80), (0, 0))))
    assert not found[:, :80].any()
    assert not found[:, -80:].any()
    # A bar hides the cell beside it from the estimates, and that is 4 pixels here.
    assert codes_apart(found[:, 84:-84], cleared(ffmpeg, upright[:, 4:-4])) < 1


def test_a_picture_on_its_side_or_its_head_is_cleared_alike(ffmpeg, photograph):
    turned = [cleared(ffmpeg, np.rot90(photograph, n)) for n in range(3)]
    assert codes_apart(turned[0], photograph) > 15
    assert max(codes_apart(np.rot90(turned[n], -n), turned[0]) for n in (1, 2)) < 1


def test_an_upright_frame_reads_as_it_does_on_its_side(ffmpeg, backend):
    picture = hazy_scene(96, 54)
    lying, upright = (
        stats(check(ffmpeg, backend, from_rgb(rgb, "rgb24"), "auto"))["haze"]
        for rgb in (picture, picture.swapaxes(0, 1))
    )
    assert lying > GATE[1]
    assert upright == pytest.approx(lying, abs=1e-4)


def change_from_a_dashboard(ffmpeg, view):
    random = np.random.default_rng(0)
    shading = cv2.resize(random.uniform(0.03, 0.14, (4, 16)), (640, 120))
    dashboard = np.dstack([shading + random.normal(0, 0.01, shading.shape)] * 3).clip(0, 1)
    found = cleared(ffmpeg, np.vstack([view, dashboard]))
    return codes_apart(found[:280], cleared(ffmpeg, view)[:280])


def test_a_dark_dashboard_leaves_the_view_alone(ffmpeg, photograph):
    assert change_from_a_dashboard(ffmpeg, photograph) < 2.5


def test_a_dark_dashboard_lends_no_shadows_to_a_white_foreground(ffmpeg, data_dir):
    rgb = load_rgb(data_dir / "haze/pairs/revide-J004.hazy.jpg")
    view = cv2.resize(rgb, (640, 320), interpolation=cv2.INTER_AREA)
    assert change_from_a_dashboard(ffmpeg, view) < 5


@pytest.mark.parametrize("light", [1, 0.55], ids=["day", "dusk"])
def test_a_caption_leaves_the_rest_alone(ffmpeg, photograph, light):
    styles = {}, {"thickness": 1}, {"thickness": 4}, {"boxed": True}
    picture = photograph * light
    plain, *found = each_cleared(ffmpeg, [picture, *(with_caption(picture, **s) for s in styles)])
    assert max(codes_apart(one[:240], plain[:240]) for one in found) < 2.5


def test_a_coloured_timestamp_does_not_hide_the_smog(ffmpeg, data_dir):
    stamped = load_rgb(data_dir / "haze/photos/sky-shanghai.jpg")
    height, width = stamped.shape[:2]
    plain = stamped.copy()
    plain[: height // 8, : width // 2] = stamped[height // 8, : width // 2]
    below = np.s_[height // 4 :]
    found, expected = (cleared(ffmpeg, picture, "rgb24")[below] for picture in (stamped, plain))
    assert codes_apart(found, expected) < codes_apart(expected, plain[below]) / 5


@pytest.mark.parametrize("thickness", [1, 2])
def test_bars_and_captions_agree_with_the_reference(ffmpeg, backend, thickness):
    picture = with_caption(np.pad(hazy_scene(330, 70), ((9, 9), (0, 0), (0, 0))), thickness)
    check(ffmpeg, backend, from_rgb(picture, "nv12"), "auto")


def test_a_blown_sky_is_the_airlight(ffmpeg, backend):
    picture = hazy_scene(96, 54)
    picture[:16, :40] = picture[:16, 56:] = 1  # from side to side it would be a bar
    frame = from_rgb(picture, "nv12")
    measured, steered = (check(ffmpeg, backend, frame, "auto", adapt=adapt) for adapt in (0, 1))
    assert stats(measured)["airlight_g"] == pytest.approx(1, abs=0.01)
    assert stats(steered)["airlight_g"] > 0.85
    assert (steered.planes[0][:16, :40] == 235).all()


def haze_level(ffmpeg, backend, picture):
    return stats(check(ffmpeg, backend, from_rgb(picture, "nv12"), "auto"))["haze"]


def test_more_blank_sky_is_not_more_haze(ffmpeg, backend):
    land = hazy_scene(160, 60, density=0.6)[24:]
    little, much = (
        haze_level(ffmpeg, backend, np.pad(land, ((rows, 0), (0, 0), (0, 0)), constant_values=0.85))
        for rows in (16, 120)
    )
    assert little > 0.05
    assert 0.05 < much < little + 0.01


def test_clouds_in_a_blue_sky_are_not_haze(ffmpeg, backend):
    blue = hazy_scene(192, 108, density=0)
    cloud = cv2.resize(np.random.default_rng(0).random((16, 48)), (192, 64))[..., None]
    blue[:64] = [0.55, 0.65, 0.9] * (1 - cloud) + 0.95 * cloud
    blue[:16, :32] = 0.95
    assert haze_level(ffmpeg, backend, blue) < GATE[0] - 0.1
    assert haze_level(ffmpeg, backend, 0.5 * blue + 0.45) > GATE[1]


def test_faint_towers_gain_more_contrast_than_the_grain_of_the_sky(ffmpeg, backend):
    picture = hazy_scene(320, 120) * 0.8
    picture[:72] = np.linspace(0.66, 0.52, 320)[:, None] + 0.004 * (-1) ** np.arange(320)[:, None]
    towers = np.s_[52:72, np.arange(320) % 16 < 8]
    picture[towers] -= 0.06
    frame = from_rgb(picture, "gbrp16")
    gains = []
    for rows, step in (np.s_[56:68], 8), (np.s_[4:16], 1):
        before, after = (
            np.abs(green[rows, 160:240] - green[rows, 160 + step : 240 + step]).mean()
            for green in (frame.planes[1], check(ffmpeg, backend, frame, "auto").planes[1])
        )
        gains.append(after / before)
    assert gains[0] > 1.15 * gains[1]


def test_a_near_pole_in_fog_keeps_some_light(ffmpeg, data_dir):
    hazy = load_rgb(data_dir / "haze/photos/lights-train.png")
    pole = np.s_[20:340, 460:466]
    assert cleared(ffmpeg, hazy)[pole].mean() > hazy[pole].mean() / 8


@pytest.mark.parametrize("colour", [(1, 1, 1), (1, 0.9, 0.6), (0.94, 0.94, 0.94)])
def test_a_lamp_is_not_the_airlight(ffmpeg, colour):
    dusk = hazy_scene(640, 360) * 0.6
    lit = cv2.circle(dusk.copy(), (200, 150), 14, colour, -1)
    found, plain = (ffmpeg.filter("dehaze=stats=1", from_rgb(p, "nv12")).frame for p in (lit, dusk))
    for channel in "rgb":
        name = f"airlight_{channel}"
        assert stats(found)[name] == pytest.approx(stats(plain)[name], abs=0.005)


@pytest.mark.parametrize("format", ["nv12", "p010", "rgb24"])
def test_flat_frames_keep_their_bytes(ffmpeg, backend, format):
    colours = [(0, 0, 0), (1, 1, 1), (0.5, 0.5, 0.5), (0.7, 0.8, 0.9), *np.eye(3)]
    clip = [from_rgb(np.full((18, 32, 3), colour, float), format) for colour in colours]
    found = ffmpeg.filter("dehaze", clip, backend=backend).frames
    assert [identical(*pair) for pair in zip(found, clip, strict=True)] == [True] * len(clip)


def test_primaries_in_fog_stay_pure(ffmpeg, backend):
    picture = hazy_scene(96, 54)
    picture[30:40, 12:84] = np.eye(3).repeat(24, axis=0)
    found = as_rgb(ffmpeg.filter("dehaze", from_rgb(picture, "rgb24"), backend=backend).frame)
    assert codes_apart(found, picture) > 5
    assert np.allclose(found[30:40, 12:84], picture[30:40, 12:84])


def test_codes_above_white_are_kept(ffmpeg, backend):
    frame = from_rgb(hazy_scene(96, 54), "nv12")
    frame.planes[0][20:26, 40:48] = 250
    found = ffmpeg.filter("dehaze", frame, backend=backend).frame
    assert (found.planes[0][20:26, 40:48] == 250).all()


def test_a_fade_to_black_gains_no_light_and_no_tint(ffmpeg, backend):
    picture = hazy_scene(96, 54)
    picture[40:] = 0.03
    clip = [from_rgb(picture * level, "nv12") for level in np.linspace(1, 0, 21)]
    found = ffmpeg.filter("dehaze", clip, backend=backend).frames
    for after, before in zip(found, clip, strict=True):
        assert after.planes[0].mean() <= before.planes[0].mean() + 0.1
        assert (after.planes[0][40:] <= before.planes[0][40:] + 3).all()  # what brightness gives
        assert all(np.abs(chroma[20:] - 128).max() <= 1 for chroma in after.planes[1:])
    assert identical(found[-1], clip[-1])


def test_540p_and_4k_look_alike(ffmpeg, data_dir):
    large = cv2.resize(load_rgb(data_dir / "haze/photos/fog-road.jpg"), (3840, 2160))
    small = cv2.resize(large, (960, 540), interpolation=cv2.INTER_AREA)
    planes = [ffmpeg.filter("dehaze", from_rgb(p, "nv12")).frame.planes[0] for p in (large, small)]
    shrunk = planes[0].reshape(540, 4, 960, 4).mean((1, 3))
    assert np.abs(planes[1] - from_rgb(small, "nv12").planes[0]).mean() > 10
    assert np.abs(shrunk - planes[1]).mean() < 1.5


def test_the_forms_of_one_picture_look_alike(ffmpeg, photograph):
    usual = cleared(ffmpeg, photograph)
    forms = ("p010", {}), ("nv12", {"range": "pc"}), ("nv12", {"matrix": "bt709"}), ("rgb24", {})
    for format, tags in forms:
        assert codes_apart(cleared(ffmpeg, photograph, format, **tags), usual) < 2, (format, tags)
