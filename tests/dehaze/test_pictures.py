# SPDX-License-Identifier: LGPL-2.1-or-later
"""dehaze against its reference, over formats, colour tags, sizes and contents."""

import platform

import numpy as np
import pytest
from harness import from_rgb, load_rgb, noise

from dehaze.checks import assert_agrees, call, check, errors, in_both_modes, scene, short_name
from dehaze.reference import dehaze

FORMATS = """nv12 nv16 p010 p012 p016 p210 p216 yuv420p yuv422p yuv444p yuv420p10 yuv422p12
    yuv444p16 yuv444p10msb yuv444p12msb yuva420p rgb24 bgr24 rgba bgra rgb0 bgr0
    gray gray16 grayf32 gbrp10 gbrap16 gbrpf32 rgbf32 rgbaf32""".split()
SOFTWARE_FORMATS = """yuvj420p yuvj422p yuvj444p yuv420p9 yuv422p14 yuva444p10 argb abgr 0rgb
    gbrp gbrap rgb48 bgr48 rgba64 bgra64""".split()


@in_both_modes
@pytest.mark.parametrize("format", FORMATS)
def test_formats(ffmpeg, backend, mode, format):
    frame = scene(format)
    assert errors(check(ffmpeg, backend, frame, mode), frame).max() > 10


@in_both_modes
@pytest.mark.parametrize("format", ["grayf32", "gbrpf32", "rgbaf32"])
def test_floats_beyond_black_and_white_keep_their_values(ffmpeg, backend, mode, format):
    frame, odd = scene(format), [np.inf, -np.inf, np.nan, 1.5, 6e4, 3e38, -0.25, -3e38]
    place = np.s_[20, 10:18]
    frame.planes[0][place] = odd
    found = ffmpeg.filter(call(mode=mode), frame, backend=backend).frame
    kept = 3 if mode == "classic" else 8  # whose transmission may exceed 1
    np.testing.assert_array_equal(found.planes[0][place][:kept], np.float32(odd[:kept]))
    # They count as black or white, and spoil no other pixel.
    frame.planes[0][place] = np.nan_to_num(odd).clip(0, 1)
    expected = dehaze(frame, mode)
    found.planes[0] = found.planes[0].copy()
    found.planes[0][place] = expected.planes[0][place]
    assert_agrees(found, expected, mode)


@in_both_modes
@pytest.mark.parametrize("format", SOFTWARE_FORMATS)
def test_software_formats(ffmpeg, mode, format):
    check(ffmpeg, "cpu", scene(format), mode)


@in_both_modes
@pytest.mark.parametrize(
    ("format", "tags"),
    [
        ("nv12", {"matrix": "bt709", "range": "tv"}),
        ("yuv420p", {"matrix": "bt709", "range": "pc"}),
        ("yuv444p", {"matrix": "smpte170m", "range": "pc"}),
        ("p010", {"matrix": "bt2020nc", "range": "tv", "primaries": "bt2020"}),
        ("yuv444p16", {"matrix": "bt2020nc", "range": "pc", "transfer": "bt709"}),
        ("gray10", {"range": "tv"}),
    ],
    ids=short_name,
)
def test_matrix_and_range_are_honoured_and_kept(ffmpeg, backend, mode, format, tags):
    frame = scene(format, **tags)
    assert check(ffmpeg, backend, frame, mode).tags == frame.tags


@in_both_modes
@pytest.mark.parametrize(
    ("format", "width", "height"),
    [
        ("nv12", 1, 1),
        ("rgb24", 1, 1),
        ("yuv420p", 2, 2),
        ("yuv420p", 1, 35),
        ("p010", 35, 1),
        ("nv12", 3, 5),
        ("nv12", 64, 32),
        ("yuv422p", 129, 67),
        # Auto's grid has blocks of 1, 2, 2, 3, 3, 4, 6, 12 and 13 pixels a side.
        ("nv12", 320, 10),
        ("nv12", 321, 19),
        ("rgba", 11, 403),
        ("yuv420p", 701, 23),
        ("p010", 14, 645),
        ("rgb24", 1001, 9),
        ("nv12", 1920, 14),
        ("nv12", 3840, 26),
        ("yuv420p10", 3847, 15),
    ],
)
def test_sizes(ffmpeg, backend, mode, format, width, height):
    check(ffmpeg, backend, scene(format, width, height), mode, adapt=0)


@in_both_modes
@pytest.mark.parametrize("format", ["nv12", "p010", "yuv444p16", "rgba"])
def test_codes_outside_the_nominal_range(ffmpeg, backend, mode, format):
    frame = noise(format, 45, 27)
    check(ffmpeg, backend, frame, mode, adapt=0, patch=1, radius=2, airlight="0xC0D0E0")


@in_both_modes
@pytest.mark.parametrize("format", ["nv12", "rgb24"])
@pytest.mark.parametrize("rgb", [(0, 0, 0), (1, 1, 1), (0.1, 0.1, 0.1), (0, 0, 1)], ids=str)
def test_a_flat_frame_is_its_own_airlight_and_stays(ffmpeg, backend, mode, format, rgb):
    frame = from_rgb(np.full((18, 34, 3), rgb, float), format)
    found = ffmpeg.filter(call(mode=mode), frame, backend=backend).frame
    assert errors(found, frame).max() <= 1


@pytest.mark.parametrize("format", ["rgb24", "p010"])
def test_classic_keeps_its_precision_where_the_guide_is_almost_flat(ffmpeg, backend, format):
    rgb = np.full((48, 200, 3), 0.8)
    rgb += (np.random.default_rng(0).random(rgb.shape) < 0.002) / 255
    rgb[20:24, 60:64], rgb[:, 170:] = 0.1, 0.95
    check(ffmpeg, backend, from_rgb(rgb, format), "classic")


def test_classic_takes_the_first_of_equal_airlights(ffmpeg, backend):
    rgb = np.full((40, 150, 3), 0.2)
    rgb[3:8, 140:145] = 0.8, 0.9, 1.0
    rgb[4:9, 2:7] = rgb[30:35, 70:75] = 1.0, 0.9, 0.8
    found = check(ffmpeg, backend, from_rgb(rgb, "rgb24"), "classic", patch=3)
    assert float(found.metadata["lavfi.dehaze.airlight_b"]) == pytest.approx(1)


def test_classic_gives_the_published_forest(ffmpeg, backend, data_dir):
    hazy, clear = (
        from_rgb(load_rgb(data_dir / f"expected/forest_{name}.png"), "rgb24")
        for name in ("in", "out")
    )
    found = ffmpeg.filter("dehaze=mode=classic:airlight=0xE3E4E9", hazy, backend=backend).frame
    assert errors(found, clear).max() <= 1


@in_both_modes
def test_a_photograph(ffmpeg, backend, mode, data_dir):
    rgb = load_rgb(data_dir / "expected/forest_in.png", long_side=200)
    check(ffmpeg, backend, from_rgb(rgb, "nv12", matrix="bt709"), mode, adapt=0.5)


@pytest.mark.parametrize("width", [1277, 1917, 3839])
@pytest.mark.parametrize("format", ["nv12", "yuv420p10", "rgb24"])
def test_the_unrolled_block_sizes(ffmpeg, format, width):
    check(ffmpeg, "cpu", scene(format, width, 27), "auto")


@in_both_modes
@pytest.mark.parametrize("transfer", ["bt709", "smpte2084"])
def test_every_vector_width_gives_the_same_bytes(ffmpeg, tmp_path, mode, transfer):
    (tmp_path / "in.raw").write_bytes(scene("p010", 333, 41).pack())
    source = ["-f", "rawvideo", "-pixel_format", "p010", "-s", "333x41", "-i", tmp_path / "in.raw"]
    output = ["-vf", f"setparams=color_trc={transfer},dehaze=mode={mode}", "-f", "rawvideo", "-"]
    widest = ffmpeg.run(*source, *output).stdout
    for flags in ("0", "-avx512icl") if platform.machine() == "x86_64" else ("0",):
        assert ffmpeg.run("-cpuflags", flags, *source, *output).stdout == widest, flags
