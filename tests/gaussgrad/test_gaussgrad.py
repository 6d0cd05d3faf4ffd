# SPDX-License-Identifier: LGPL-2.1-or-later
"""gaussgrad and gaussgrad_cuda against their definition, ITK's taps and known slopes."""

import gzip
import json
import math
import platform
import re

import numpy as np
import pytest
from grayscale.reference import luma, nominal_range
from harness import FORMATS, Frame, from_rgb, noise

from gaussgrad import reference


def filter_text(spacing=(1, 1, 1), **options):
    options["spacing"] = "|".join(map(str, spacing))
    return "gaussgrad=" + ":".join(f"{name}={value}" for name, value in options.items())


def slices(volume, format="grayf32"):
    return [Frame(FORMATS[format], [plane]) for plane in volume]


def noisy_clip(format, width, height, count=1, **tags):
    return [noise(format, width, height, seed, **tags) for seed in range(count)]


def as_field(frames):
    return np.stack([frame.planes for frame in frames], 1)


def run_field(ffmpeg, backend, *inputs, before="", threads=None, **options):
    text = before + filter_text(output="field", mask=len(inputs) - 1, **options)
    result = ffmpeg.filter(
        text, *inputs, backend=backend, output_format="gbrapf32", threads=threads
    )
    return as_field(result.frames)


def assert_field(got, expected):
    assert np.array_equal(got[3], expected[3])
    np.testing.assert_allclose(got[:3], expected[:3], atol=2e-5 * np.abs(expected[:3]).max() + 1e-9)


def check_field(ffmpeg, backend, frames, **options):
    expected = reference.field([luma(frame) for frame in frames], **options)
    assert_field(run_field(ffmpeg, backend, frames, **options), expected)
    return expected


@pytest.mark.parametrize(
    "format",
    "gray gray16 grayf32 nv12 p010 yuv444p12 rgb24 abgr gbrp gbrpf32 rgbf32 rgbaf32".split(),
)
def test_field_of_each_layout(ffmpeg, backend, format):
    check_field(ffmpeg, backend, noisy_clip(format, 125, 35))


@pytest.mark.parametrize(
    ("width", "height", "options"),
    [
        (1, 1, {}),
        (2, 7, {"sigma": 2}),
        (131, 37, {"sigma": 0.05}),
        (246, 67, {"sigma": 2, "spacing": (1, 3, 1)}),
        (100, 40, {"sigma": 4.7}),  # the widest tile
        (139, 21, {"sigma": 8}),
        (70, 50, {"sigma": 32}),
        (20, 9, {"sigma": 32, "spacing": (0.5, 40, 1)}),
        (131, 37, {"sigma": 2, "kernel": "ibis", "spacing": (0.7, 1.5, 1)}),
        (70, 50, {"sigma": 20, "kernel": "ibis"}),
    ],
)
def test_field_at_any_size_and_sigma(ffmpeg, backend, width, height, options):
    check_field(ffmpeg, backend, noisy_clip("gray16", width, height, 2), threshold=600, **options)


def test_a_field_that_is_too_large_for_the_cache(ffmpeg):
    check_field(ffmpeg, "cpu", noisy_clip("gray", 1061, 1000))


@pytest.mark.parametrize("kernel", ["separable", "ibis"])
@pytest.mark.parametrize("count", [1, 3, 14])
def test_volumes_come_out_whole(ffmpeg, backend, kernel, count):
    frames = noisy_clip("p010", 21, 19, count)
    options = {"dims": 3, "spacing": (0.5, 0.8, 1.1), "kernel": kernel, "threshold": 20}
    assert set(np.unique(check_field(ffmpeg, backend, frames, **options)[3])) == {0, 1}


@pytest.mark.parametrize("options", [{}, {"kernel": "ibis"}, {"sigma": 4.7}, {"sigma": 6}])
def test_volumes_with_no_threshold(ffmpeg, backend, options):
    check_field(ffmpeg, backend, noisy_clip("grayf32", 125, 19, 4), dims=3, **options)


@pytest.mark.parametrize(
    ("dims", "sigma", "mask_format"),
    [(2, 1, "gray16"), (3, 1, "gray"), (2, 1, "nv12"), (2, 2, "nv12"), (2, 6, "gray")],
)
def test_mask(ffmpeg, backend, dims, sigma, mask_format):
    frames = noisy_clip("gray", 21, 19, 11)
    mask = np.random.default_rng(1).integers(0, 2, (11, 19, 21))
    masks = [from_rgb(np.dstack([plane / 100] * 3), mask_format) for plane in mask]
    options = {"dims": dims, "sigma": sigma, "threshold": 5}
    expected = reference.field(list(map(luma, frames)), mask=mask, **options)
    assert_field(run_field(ffmpeg, backend, frames, masks, **options), expected)


def test_taps_are_itks(ffmpeg, backend, data_dir):
    cases = json.loads((data_dir / "gradient/itk_taps.json").read_text())["cases"]
    commands = ";".join(
        f"{(i - 0.5) / 25} gaussgrad sigma {case['variance'] ** 0.5}, "
        f"gaussgrad spacing {case['spacing']}"
        for i, case in enumerate(cases, 1)
    )
    impulse = np.zeros((len(cases) + 1, 1, 61))
    impulse[..., 30] = 1
    before = f"sendcmd='{commands}',"
    responses = run_field(ffmpeg, backend, slices(impulse), before=before, kernel="ibis")[0, 1:, 0]
    for case, response in zip(cases, responses, strict=True):
        expected = np.pad(case["taps"], 30 - case["radius"])
        np.testing.assert_allclose(response[::-1] * case["spacing"], expected, atol=1e-6, rtol=0)
        _, ours = reference.taps(case["variance"] ** 0.5, case["spacing"], "ibis")
        np.testing.assert_allclose(ours * case["spacing"], case["taps"], atol=1e-6, rtol=0)


@pytest.mark.parametrize(("sigma", "dims", "margin"), [(1, 2, 4), (32, 2, 106), (1, 3, 4)])
def test_a_ramp_gives_its_slope_whatever_its_offset(ffmpeg, backend, sigma, dims, margin):
    side = 2 * margin + 3
    z, y, x = np.indices((side if dims == 3 else 1, side, side))
    ramp = slices(60000 + x - 2 * y + 3 * z, "gray16")
    field = run_field(ffmpeg, backend, ramp, sigma=sigma, dims=dims)
    inner = field[:3, len(ramp) // 2, margin:-margin, margin:-margin]
    slope = np.array([1, -2, 3 if dims == 3 else 0])
    assert np.abs(inner - slope[:, None, None]).max() < 1e-4


@pytest.mark.parametrize(
    ("options", "sign", "least", "most"),
    [({}, 1, 0, 1.5), ({"kernel": "ibis", "sigma": 2}, -1, 12, 12.7)],
)
def test_direction_of_a_slanted_edge(ffmpeg, backend, options, sign, least, most):
    angles = np.radians(np.arange(0, 360, 11))
    y, x = np.indices((21, 21)) - 10
    # A step under a blur of one pixel.
    edges = [np.vectorize(math.erf)((x * np.cos(a) + y * np.sin(a)) / 2**0.5) for a in angles]
    across, down = sign * run_field(ffmpeg, backend, slices(edges), **options)[:2, :, 10, 10]
    errors = np.angle((across + 1j * down) / np.exp(1j * angles), deg=True)
    assert least < np.abs(errors).max() < most


def test_ct_volume(ffmpeg, backend, data_dir):
    raw = gzip.decompress((data_dir / "gradient/CT_AVM.nii.gz").read_bytes())
    volume = np.frombuffer(raw, np.uint8, offset=352).reshape(154, 242, 256)
    if not ffmpeg.on_gpu:
        volume = volume[60:90, 80:140, 80:150]
    options = {"dims": 3, "spacing": (0.71994, 0.72091, 1), "threshold": 1}
    expected = check_field(ffmpeg, backend, slices(volume, "gray"), **options)
    assert expected[3].any()


def test_a_nan_spreads_only_as_far_as_the_taps(ffmpeg, backend):
    picture = np.ones((1, 21, 21))
    picture[0, 10, 10] = np.nan
    field = run_field(ffmpeg, backend, slices(picture), kernel="ibis")
    assert np.argwhere(np.isnan(field[0, 0])).tolist() == [[10, x] for x in (7, 8, 9, 11, 12, 13)]


@pytest.mark.parametrize(
    ("format", "range_tag", "options"),
    [
        ("nv12", "tv", {}),
        ("yuv422p", "pc", {}),
        ("gray", "pc", {}),
        ("yuva420p", "pc", {"sigma": 9}),
        ("p010", "tv", {"dims": 3}),
        ("yuv422p10", "tv", {"sigma": 2}),
        ("gray16", "pc", {}),
        ("bgr24", "pc", {}),
        ("argb", "pc", {}),
        ("grayf32", "pc", {}),
        ("rgbaf32", "pc", {}),
    ],
)
def test_magnitude(ffmpeg, backend, format, range_tag, options):
    size = (125, 19) if options or format not in ("nv12", "yuv422p", "gray") else (483, 43)
    frames = noisy_clip(format, *size, 2, range=range_tag)
    format = FORMATS[format]
    black, white = nominal_range(format, range_tag)
    grays = black + 9 * reference.length(reference.field(list(map(luma, frames)), **options))
    result = ffmpeg.filter(filter_text(gain=9, **options), frames, backend=backend)
    for frame, gray in zip(result.frames, grays, strict=True):
        gray = gray if format.is_float else np.minimum(gray, white)
        others = {"u": 1 << format.depth - 1, "v": 1 << format.depth - 1, "a": format.peak}
        for component, plane in zip(format.components, frame.planes, strict=True):
            error = np.abs(plane - others.get(component, gray)).max()
            assert error <= (1e-5 if format.is_float else 0.55)


@pytest.mark.parametrize(
    ("format", "output", "tags"),
    [
        ("nv12", "nv12", {"matrix": "bt709", "range": "tv"}),
        ("yuv422p10", "yuv422p10", {"range": "pc"}),
        ("bgr0", "bgr0", {}),
        ("gbrpf32", "gbrpf32", {}),
        ("gray16", "rgb24", {}),
        ("grayf32", "rgb24", {}),
    ],
)
def test_direction(ffmpeg, backend, format, output, tags):
    frame = noise(format, 125, 19, **tags)
    black, white = nominal_range(frame.format, frame.tags.range)
    rgb = reference.direction_picture(reference.field([luma(frame)]), (white - black) / 9)[0]
    text = filter_text(output="direction", gain=9)
    result = ffmpeg.filter(text, frame, backend=backend, output_format=output).frame
    for got, expected in zip(result.planes, from_rgb(rgb, output, **tags).planes, strict=True):
        assert np.abs(got - expected).max() <= (1e-4 if result.format.is_float else 1)


def test_slices_keep_their_timestamps_and_enable_ends_a_volume(ffmpeg, backend):
    frames = noisy_clip("gbrapf32", 9, 7, 9)
    text = "setpts=N*N," + filter_text(dims=3, output="field", enable="'not(eq(n,6))'")
    result = ffmpeg.filter(text, frames, backend=backend)
    assert re.findall(r" pts: *(\d+)", result.log) == [str(n * n) for n in range(9)]
    assert result.frames[6].pack() == frames[6].pack()
    for part in (slice(0, 6), slice(7, 9)):
        expected = reference.field(list(map(luma, frames[part])), dims=3)
        assert_field(as_field(result.frames[part]), expected)


def test_a_volume_refuses_a_new_span_and_goes_on(ffmpeg, backend):
    frames = noisy_clip("gray", 9, 7, 7)
    got = run_field(ffmpeg, backend, frames, before="sendcmd='0.1 gaussgrad sigma 3',", dims=3)
    assert_field(got, reference.field(list(map(luma, frames)), dims=3))


def test_slices_that_are_left_behind_are_reported(ffmpeg):
    # An input of ffmpeg's own would now and then be ended before the graph is.
    graph = "testsrc2=s=16x16,gaussgrad=dims=3"
    log = ffmpeg.run("-lavfi", graph, "-frames:v", "1", "-f", "null", "-").log
    assert "4 delayed frames never came out" in log


@pytest.mark.parametrize("dims", [2, 3])
def test_any_thread_count_gives_the_same_bytes(ffmpeg, dims):
    frames = noisy_clip("nv12", 45, 23, 3)
    one, five = (run_field(ffmpeg, "cpu", frames, dims=dims, threads=count) for count in (1, 5))
    assert np.array_equal(one, five)


def test_every_vector_width_gives_the_same_bytes(ffmpeg):
    source = ["-f", "lavfi", "-i", "testsrc2=size=150x22:duration=0.04"]
    rest = [*source, "-vf", "extractplanes=y,gaussgrad=output=field", "-f", "rawvideo", "-"]
    widest = ffmpeg.run(*rest).stdout
    for flags in ("0", "-avx512icl") if platform.machine() == "x86_64" else ("0",):
        assert ffmpeg.run("-cpuflags", flags, *rest).stdout == widest, flags


@pytest.mark.host_driver
def test_a_frame_takes_one_launch_and_a_volume_only_its_span(ffmpeg):
    def report(text, count):
        return ffmpeg.filter(text, noisy_clip("grayf32", 32, 32, count), backend="cuda").report

    assert report("gaussgrad=sigma=2", 1)["launches"] == 1
    assert report("gaussgrad=sigma=2", 1)["peak_bytes"] == report("grayscale", 1)["peak_bytes"]
    short, long = (report("gaussgrad=dims=3", count)["peak_bytes"] for count in (10, 40))
    assert short == long


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("sigma=65", "sigma is 65 samples along x, over the limit of 64"),
        ("dims=3:spacing=1|1|0.01", "sigma is 100 samples along z"),
        ("spacing=0", "A spacing of 0 is not a size"),
        ("spacing=1|-2", "A spacing of -2 is not a size"),
        ("spacing=nan", "is not a size"),
        ("spacing=1x2", "spacing '1x2' cannot be read"),
        ("spacing=1||2", "cannot be read"),
        ("spacing=1|2|", "cannot be read"),
        ("spacing=1|2|3|4", "cannot be read"),
    ],
)
def test_bad_options(ffmpeg, options, message):
    assert message in ffmpeg.filter_error(f"gaussgrad={options}", noise("gray", 8, 8))


def test_a_field_reaches_exr_untouched_from_straight_alpha(ffmpeg, backend, tmp_path):
    frame = noise("rgba", 21, 19)
    (tmp_path / "in.raw").write_bytes(frame.pack())
    graph = {
        "cpu": "gaussgrad={}",
        "cuda": "hwupload_cuda=native_formats=1,gaussgrad_cuda={},hwdownload,format=gbrapf32",
    }[backend].format("output=field:threshold=30")
    source = ["-f", "rawvideo", "-pixel_format", "rgba", "-s", "21x19", "-i", "in.raw"]
    ffmpeg.run(*source, "-vf", f"setparams=alpha_mode=straight,{graph}", "out.exr", cwd=tmp_path)
    raw = ffmpeg.run("-i", tmp_path / "out.exr", "-f", "rawvideo", "-").stdout
    green, blue, red, state = np.frombuffer(raw, "<f4").reshape(4, 1, 19, 21)
    assert_field(np.stack([red, green, blue, state]), reference.field([luma(frame)], threshold=30))


@pytest.mark.parametrize(
    ("graph", "format"),
    [
        ("format=gray,null,{0}", "rgb24"),
        ("format=gray,{0},{0},format=yuv420p", "yuv420p"),
        ("format=yuyv422,{0}", "yuv422p"),
        ("split[a][b];[a][b]{0}:mask=1", "yuv420p"),
    ],
)
def test_direction_negotiates_with_conversions(ffmpeg, graph, format):
    graph = "testsrc2=s=16x16:d=0.04," + graph.format("gaussgrad=output=direction")
    log = ffmpeg.run("-lavfi", f"{graph},showinfo", "-f", "null", "-").log
    assert f" fmt:{format} " in log
