# SPDX-License-Identifier: LGPL-2.1-or-later
"""grayscale and grayscale_cuda against their definition."""

import numpy as np
import pytest
from harness import FORMATS, Frame, from_rgb, hazy_scene, noise

from grayscale.reference import grayscale


def convert(ffmpeg, backend, frame, format=None, **options):
    text = ":".join(f"{k}={v}" for k, v in {"format": format or "none", **options}.items())
    return ffmpeg.filter(f"grayscale={text}", frame, backend=backend, output_format=format).frame


def check(ffmpeg, backend, frame, format=None, slack=0, **options):
    result = convert(ffmpeg, backend, frame, format, **options)
    expected = grayscale(frame, result.format, result.tags.range, **options)
    for got, wanted in zip(result.planes, expected, strict=True):
        if result.format.is_float:
            np.testing.assert_allclose(got, wanted, rtol=4e-7, atol=2e-7)
        else:
            assert np.abs(got - wanted).max() <= slack
    return result


# Each layout is read and written at least once by each kernel that takes it.
CONVERSIONS = """
    rgb24>gray bgr24>nv12 rgba>bgra abgr>yuva420p 0rgb>argb bgr0>gray16 gbrp>bgr24 gbrap>gbrap
    rgb24>grayf32 bgra>rgbaf32 argb>yuva444p16 gray>rgb24 gray>rgba gray>rgbf32 gray>grayf32
    gray16>gray gray12>p010 gray10>0bgr grayf32>gray grayf32>rgb24 grayf32>gbrapf32
    rgbf32>grayf32 rgbaf32>gray rgbaf32>bgra gbrpf32>gray16 gbrapf32>rgbaf32 nv12>nv12 nv12>gray
    yuv420p>yuv420p yuv444p>yuv422p nv16>gbrp p010>p010 p010>nv12 p016>grayf32 p210>yuv444p10
    yuva420p>rgba yuva422p10>yuva420p yuv420p10>gbrpf32
"""


@pytest.mark.parametrize("conversion", CONVERSIONS.split())
def test_conversions(ffmpeg, backend, conversion):
    source, target = conversion.split(">")
    # The weighted sum of floats is itself a float, so it may fall on the other side of a tie.
    slack = int(FORMATS[source].is_float and FORMATS[source].is_rgb)
    check(ffmpeg, backend, noise(source, 37, 11), target, slack)


@pytest.mark.parametrize(
    ("format", "width", "height"), [("nv12", 1, 1), ("yuv420p10", 3, 1), ("rgb24", 1031, 5)]
)
def test_the_default_format_is_the_inputs_at_any_size(ffmpeg, backend, format, width, height):
    assert check(ffmpeg, backend, noise(format, width, height)).format.name == format


def test_all_colours(ffmpeg, backend):
    colours = np.arange(1 << 24, dtype=np.int32).reshape(4096, 4096)
    red, green, blue = colours >> 16, colours >> 8 & 255, colours & 255
    result = convert(ffmpeg, backend, Frame(FORMATS["rgb24"], [red, green, blue]), "gray")
    assert np.array_equal(result.planes[0], (299 * red + 587 * green + 114 * blue + 500) // 1000)


@pytest.mark.parametrize(("matrix", "format"), [("bt709", "gray"), ("bt2020", "gray16")])
def test_other_weights(ffmpeg, backend, matrix, format):
    check(ffmpeg, backend, noise("bgra", 37, 11), format, matrix=matrix)


def test_yuv_is_reweighed_only_for_another_matrix(ffmpeg, backend):
    frame = from_rgb(hazy_scene(37, 11, density=0), "nv12", matrix="bt709", range="tv")
    same = convert(ffmpeg, backend, frame, matrix="bt709")
    assert np.array_equal(same.planes[0], frame.planes[0])
    other = check(ffmpeg, backend, frame, slack=1, matrix="bt601")
    assert np.abs(other.planes[0] - frame.planes[0]).max() > 4


@pytest.mark.parametrize(
    ("source", "range_in", "target", "range_out"),
    [
        ("nv12", "pc", "gray", "pc"),
        ("nv12", "pc", "p010", "pc"),
        ("p010", "tv", "nv12", "tv"),
        ("gray", "tv", None, "pc"),
        ("rgb24", "unknown", "yuv420p", "tv"),
    ],
)
def test_ranges_are_honoured_and_tagged(ffmpeg, backend, source, range_in, target, range_out):
    result = check(ffmpeg, backend, noise(source, 37, 11, range=range_in), target)
    assert result.tags.range == range_out


@pytest.mark.parametrize(
    ("source", "target", "options"),
    [
        ("gray16", "gray", {"in_min": 1000, "in_max": 41000}),
        ("rgb24", "gray", {"in_max": 510}),  # every odd gray is a tie
        ("gray", "gray", {"in_min": -10, "in_max": 500}),
        ("nv12", "nv12", {"in_min": 50}),
        ("gray", "gray", {"in_min": -1e-70, "in_max": 2e-70}),
        ("rgb24", "gray16", {"in_min": -1e18, "in_max": 3e18}),
        ("grayf32", "grayf32", {"in_min": -1e18, "in_max": 3e18}),
        ("rgbf32", "grayf32", {"in_min": 0.25, "in_max": 0.75}),
    ],
)
def test_range_scaling(ffmpeg, backend, source, target, options):
    check(ffmpeg, backend, noise(source, 37, 11), target, **options)


@pytest.mark.parametrize(
    ("source", "target", "options"),
    [
        ("gray16", "gray16", {"in_min": 3, "in_max": 65531}),
        ("gray16", "grayf32", {}),
        ("gray16", "gray16", {"in_min": 60000.25, "in_max": 60017.25}),
    ],
)
def test_every_code_is_rescaled_exactly(ffmpeg, backend, source, target, options):
    codes = np.arange(1 << 16).reshape(256, 256)
    check(ffmpeg, backend, Frame(FORMATS[source], [codes]), target, **options)


def test_deep_colours_on_and_just_below_ties(ffmpeg, backend):
    span = 65519
    ties = (2 * np.arange(40000, 65000) + 1) * span * 5000
    # A sum gives the level 65535 sum / (10000 span). These come nearest to a tie, from either side.
    sums = np.rint(ties / 65535).astype(int)
    sums = sums[np.argsort(np.abs(65535 * sums - ties))[:64]]
    colours = [colour_with_sum(total) for total in sums.tolist()]
    planes = list(np.array(colours).T[:, None])
    check(ffmpeg, backend, Frame(FORMATS["gbrp16"], planes), "gray16", matrix="bt2020", in_max=span)


def colour_with_sum(total):
    """Under the weights of BT.2020."""
    red, green = total // 10000 + np.mgrid[-60:60, -60:60].reshape(2, -1)
    blue, rest = np.divmod(total - 2627 * red - 6780 * green, 593)
    best = np.argmin(np.where(rest == 0, np.abs(blue - green), 1 << 30))
    assert rest[best] == 0
    return red[best], green[best], blue[best]


def test_floats_out_of_range(ffmpeg, backend):
    values = np.array([[np.nan, np.inf, -np.inf, -3, 1e30, 0, 0.5, 127.5, 254.49, 255]], np.float32)
    for name in ("grayf32", "rgbf32"):
        frame = Frame(FORMATS[name], [values] * len(FORMATS[name].components))
        gray = convert(ffmpeg, backend, frame, "gray", in_max=255)
        assert gray.planes[0].tolist() == [[0, 255, 0, 0, 255, 0, 1, 128, 254, 255]]
    np.testing.assert_array_equal(convert(ffmpeg, backend, frame, "grayf32").planes[0], values)
    assert convert(ffmpeg, backend, frame, "nv12").planes[0][0, :4].tolist() == [16, 235, 16, 16]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("in_min=7:in_max=7", "range from 7 to 7 is empty"),
        ("in_min=240", "range from 240 to 235 is empty"),
        ("format=pal8", "format=pal8 cannot be written"),
    ],
)
def test_bad_options(ffmpeg, backend, options, message):
    frame = noise("nv12", 8, 8)
    assert message in ffmpeg.filter_error(f"grayscale={options}", frame, backend=backend)


def test_a_refused_command_leaves_the_old_range(ffmpeg, backend):
    commands = "sendcmd='0.02 grayscale in_max 100; 0.06 grayscale in_min 100'"
    frame = Frame(FORMATS["gray"], [np.full((2, 2), 20)])
    result = ffmpeg.filter(f"{commands},grayscale", [frame] * 3, backend=backend)
    assert [frame.planes[0][0, 0] for frame in result.frames] == [20, 51, 51]


@pytest.mark.cuda
@pytest.mark.parametrize("format", ["gray", "gray16", "grayf32", "rgbf32", "gbrapf32"])
def test_gray_and_float_cross_hwupload_cuda_unchanged(ffmpeg, format):
    frame = noise(format, 37, 11)
    result = ffmpeg.filter("hwupload_cuda=native_formats=1,hwdownload", frame).frame
    assert result.pack() == frame.pack()


@pytest.mark.gpu
def test_decoded_video_goes_on_to_an_encoder(ffmpeg, tmp_path):
    clip = tmp_path / "in.mp4"
    ffmpeg.run("-f", "lavfi", "-i", "testsrc2=s=320x180:d=0.2", "-c:v", "libx264", clip)
    raw = ["-pix_fmt", "nv12", "-f", "rawvideo", "-"]
    decode = ["-hwaccel", "cuda", "-hwaccel_output_format", "cuda", "-i", clip]
    gray = ffmpeg.run(*decode, "-vf", "grayscale_cuda,hwdownload,format=nv12", *raw).stdout
    expected = np.frombuffer(ffmpeg.run("-i", clip, *raw).stdout, np.uint8).reshape(5, -1).copy()
    expected[:, 320 * 180 :] = 128
    assert gray == expected.tobytes()
