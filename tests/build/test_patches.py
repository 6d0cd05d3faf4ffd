# SPDX-License-Identifier: LGPL-2.1-or-later
"""What patches/ changes in FFmpeg's CUDA frames and transfers."""

import re

import pytest
from harness import FORMATS, noise

pytestmark = pytest.mark.cuda

ADDED_FORMATS = """
    gray gray9 gray10 gray12 gray14 gray16 grayf32 gbrpf32 gbrapf32 rgbf32 rgbaf32
    rgb24 bgr24 argb abgr 0rgb 0bgr gbrp gbrap gbrp9 gbrp10 gbrp12 gbrp14 gbrp16 gbrap10 gbrap12
    gbrap16
    yuv420p9 yuv422p9 yuv444p9 yuv420p12 yuv422p12 yuv444p12 yuv420p14 yuv422p14 yuv444p14
    yuv420p16 yuv422p16 yuva422p yuva444p yuva420p9 yuva422p9 yuva444p9 yuva420p10 yuva422p10
    yuva444p10 yuva422p12 yuva444p12 yuva420p16 yuva422p16 yuva444p16
""".split()

STOCK_DEVICE = ["-init_hw_device", "cuda=gpu:0", "-filter_hw_device", "gpu"]
NATIVE_DEVICE = ["-init_hw_device", "cuda=gpu:0,native_formats=1", "-filter_hw_device", "gpu"]
STOCK_UPLOADS = {"hwupload": STOCK_DEVICE, "hwupload_cuda": []}
NATIVE_UPLOADS = {"hwupload": NATIVE_DEVICE, "hwupload_cuda=native_formats=1": []}


def input_args(frame, path):
    path.write_bytes(frame.pack())
    size = f"{frame.width}x{frame.height}"
    return ["-f", "rawvideo", "-pixel_format", frame.format.name, "-video_size", size, "-i", path]


def round_trip(ffmpeg, folder, frame, upload="hwupload", **options):
    graph = f"{upload},hwdownload,format={frame.format.name}"
    return ffmpeg.run(
        *("-noauto_conversion_filters", *NATIVE_UPLOADS[upload]),
        *input_args(frame, folder / "in.raw"),
        *("-vf", graph, "-f", "rawvideo", "pipe:1"),
        **options,
    )


@pytest.mark.parametrize("upload", NATIVE_UPLOADS)
@pytest.mark.parametrize("format", ADDED_FORMATS)
def test_added_format_survives_a_round_trip(ffmpeg, tmp_path, format, upload):
    frame = noise(format, 37, 21)
    assert round_trip(ffmpeg, tmp_path, frame, upload).stdout == frame.pack()


@pytest.mark.parametrize("upload", STOCK_UPLOADS)
@pytest.mark.parametrize("format", ["gray", "rgb24", "gbrp", "grayf32", "yuv420p12"])
def test_stock_upload_still_converts(ffmpeg, tmp_path, format, upload):
    log = ffmpeg.run(
        *("-v", "verbose", *STOCK_UPLOADS[upload]),
        *input_args(noise(format, 32, 16), tmp_path / "in.raw"),
        *("-vf", upload, "-f", "null", "-"),
    ).log
    (source, uploaded), *_ = re.findall(
        r"auto_scale.* fmt:(\w+?)(?:le)? .*-> .* fmt:(\w+?)(?:le)? ", log
    )
    assert source == format
    assert uploaded in FORMATS.keys() - ADDED_FORMATS


@pytest.mark.parametrize("size", [(32, 1), (32, 17), (33, 17)], ids=str)
@pytest.mark.parametrize("format", ["nv12", "p010", "p012", "yuv420p", "yuva420p", "yuv420p10"])
def test_odd_height_keeps_the_last_chroma_row(ffmpeg, tmp_path, format, size):
    frame = noise(format, *size)
    assert round_trip(ffmpeg, tmp_path, frame).stdout == frame.pack()


@pytest.mark.host_driver
@pytest.mark.parametrize(
    ("function", "call"),
    # Two planes go up, two come down, and the download waits.
    [*(("cuMemcpy2DAsync", call) for call in (1, 2, 3, 4)), ("cuStreamSynchronize", 1)],
)
def test_failed_transfer_is_an_error(ffmpeg, tmp_path, function, call):
    failure = {"fail_function": function, "fail_call": call}
    outcome = round_trip(ffmpeg, tmp_path, noise("nv12", 32, 16), fails=True, driver=failure)
    assert outcome.report["failed_on_request"] == 1
    assert re.search("Failed to (upload|download) frame", outcome.log)
    assert not outcome.stdout


@pytest.mark.parametrize("graph", ["vflip,{}", "{},vflip"])
@pytest.mark.parametrize("format", ["nv12", "yuva420p", "rgb24"])
def test_bottom_up_frames_are_transferred(ffmpeg, format, graph):
    frame = noise(format, 37, 22)
    trip = f"hwupload_cuda=native_formats=1,hwdownload,format={format}"
    flipped = ffmpeg.filter(graph.format(trip), frame).frame
    assert all((a[::-1] == b).all() for a, b in zip(frame.planes, flipped.planes, strict=True))
