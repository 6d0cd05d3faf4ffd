# SPDX-License-Identifier: LGPL-2.1-or-later
"""What reaches NVENC from NVDEC through our ffmpeg, as the stand-ins record it."""

import numpy as np
import pytest
from harness import CHECKOUT
from tools.user import HDR10, User

pytestmark = pytest.mark.host_driver

NVDEC = "-hwaccel cuda -hwaccel_output_format cuda"


@pytest.fixture
def user(ffmpeg, tmp_path):
    """Footage is made by the full build, so that a small one can be tested on it."""
    user = User(CHECKOUT / "build", tmp_path, real_gpu=False)
    user.env["LD_LIBRARY_PATH"] = str(ffmpeg.build_dir / "tests/driver")
    return user


def transcode(ffmpeg, user, source, args, **options):
    user.give_to_nvdec(source)
    words = f"{NVDEC} -i {source} {args} -fps_mode passthrough out.mkv".split()
    return ffmpeg.run(*words, cwd=user.folder, environment=user.env, **options)


def assert_near(found, expected):
    assert np.abs(found.astype(int) - expected).mean() < 1


def has_headers_13(ffmpeg):
    return "Version: 13" in (ffmpeg.build_dir / "nv-codec-headers/ffnvcodec.pc").read_text()


@pytest.mark.parametrize("graph", ["crop=160:96:10:6,{}", "{},crop=160:96:10:6"])
def test_crop_crops(ffmpeg, user, graph):
    user.film("in.mkv", seconds=0.08)
    transcode(ffmpeg, user, "in.mkv", f"-vf {graph.format('dehaze_cuda')} -c:v h264_nvenc")
    assert_near(user.samples("out.mkv"), user.samples("in.mkv", f"-vf {graph.format('dehaze')}"))


def test_a_codecs_left_and_top_crop_is_applied(ffmpeg, user):
    user.film("in.mkv", "-x264-params crop-rect=16,8,4,2", seconds=0.08)
    transcode(ffmpeg, user, "in.mkv", "-vf dehaze_cuda -c:v h264_nvenc")
    assert_near(user.samples("out.mkv"), user.samples("in.mkv", "-vf dehaze"))


def test_after_a_change_of_size_surfaces_fit_or_are_refused(ffmpeg, user):
    for name, size in (("a.h264", "192x144"), ("b.h264", "160x64")):
        user.film(name, seconds=0.08, size=size)
    user.succeed("sh", "-c", "cat a.h264 b.h264 >in.h264")
    user.env["CF_DRIVER_DRY_RUN"] = "1"  # for scale_cuda
    transcode(ffmpeg, user, "in.h264", "-vf dehaze_cuda -c:v h264_nvenc")
    assert [p["width"] >= 192 and p["height"] >= 144 for p in user.codec_log("picture")] == [1] * 4
    outcome = transcode(ffmpeg, user, "in.h264", "-y -noautoscale -c:v h264_nvenc", fails=True)
    assert "Got a 160x64 nv12 frame, but was opened for 192x144" in outcome.log


def test_hdr10_reaches_the_stream_with_the_newer_headers(ffmpeg, user):
    user.film("in.mkv", HDR10, seconds=0.08)
    transcode(ffmpeg, user, "in.mkv", "-vf dehaze_cuda -c:v hevc_nvenc")
    assert [picture["hdr10"] for picture in user.codec_log("picture")] == [
        has_headers_13(ffmpeg)
    ] * 2
    assert 900 in [data.get("max_content") for data in user.streams("out.mkv")[0]["side_data_list"]]


def test_422_stays_on_the_gpu_with_the_newer_headers(ffmpeg, user):
    user.film("in.mkv", "-c:v libx265 -pix_fmt yuv422p", seconds=0.08)
    args = "-vf dehaze_cuda -c:v hevc_nvenc"
    transcode(ffmpeg, user, "in.mkv", args, fails=not has_headers_13(ffmpeg))
    if has_headers_13(ffmpeg):
        assert_near(user.samples("out.mkv"), user.samples("in.mkv", "-vf dehaze"))
