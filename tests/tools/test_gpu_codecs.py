# SPDX-License-Identifier: LGPL-2.1-or-later
"""What the tools hand NVDEC and NVENC, as the stand-ins of tests/driver record it."""

import numpy as np
import pytest

from .user import FLEET, HDR10

pytestmark = pytest.mark.host_driver


def dehaze(user, recipe, output="out.mp4", *args, nvdec=True, source="in.mp4"):
    user.film(source, recipe, seconds=0.2)
    if nvdec:
        user.give_to_nvdec(source)
    return user.dehaze(source, output, *args)


def stayed_on_the_gpu(user):
    return [picture["on_gpu"] for picture in user.codec_log("picture")] == [1] * 5


def test_frames_stay_on_the_gpu_at_a_quality_that_no_level_caps(user):
    said = dehaze(user, "-vf setparams=colorspace=bt709:range=tv")
    assert "NVDEC, dehaze_cuda" in said
    assert stayed_on_the_gpu(user)
    (session,) = user.codec_log("nvenc")
    assert (session["quality"], session["mean_rate"], session["peak_rate"]) == (19, 0, 20e6)
    assert user.streams("out.mp4")[0]["color_space"] == "bt709"
    found, expected = user.samples("out.mp4"), user.samples("in.mp4", "-vf dehaze")
    assert np.abs(found.astype(int) - expected).mean() < 1


@pytest.mark.parametrize("nvdec", [True, False])
def test_ten_bits_reach_nvenc(user, nvdec):
    dehaze(user, "-pix_fmt yuv420p10le -c:v libx265", nvdec=nvdec)
    (session,) = user.codec_log("nvenc")
    assert (session["hevc"], session["depth"], session["high_tier"]) == (1, 10, 1)
    assert stayed_on_the_gpu(user)
    user.assert_dehazed("in.mp4", "out.mp4")


@pytest.mark.parametrize(("args", "rate"), [("", 0), ("-b:v 3M", 3e6)])
def test_the_users_own_nvenc_gets_frames_on_the_gpu(user, args, rate):
    dehaze(user, "", "out.mp4", "--", "-c:v", "hevc_nvenc", *args.split())
    assert stayed_on_the_gpu(user)
    (session,) = user.codec_log("nvenc")
    assert (session["hevc"], session["mean_rate"]) == (1, rate)


@pytest.mark.parametrize(
    ("graph", "on_gpu"),
    [("crop=160:96:8:4,grayscale_cuda", True), ("crop=160:96:8:4,hue=s=0", False)],
)
def test_the_users_filters_get_the_frames_that_they_take(user, graph, on_gpu):
    dehaze(user, "", "out.mp4", "--", "-vf", graph)
    assert stayed_on_the_gpu(user) == on_gpu
    expected = user.samples("in.mp4", "-vf dehaze,crop=160:96:8:4,hue=s=0")
    assert np.abs(user.samples("out.mp4").astype(int) - expected).mean() < 1


@pytest.mark.parametrize(
    ("recipe", "args", "environment"),
    [
        ("", ["--", "-crf", "20"], {}),
        ("-vf setfield=tff -flags +ildct", [], {}),
        ("", [], {"CF_DRIVER_NVENC": "0"}),
    ],
    ids=["an option of x264", "fields", "a card with no NVENC"],
)
def test_x264_steps_in(user, recipe, args, environment):
    user.env |= environment
    said = dehaze(user, recipe, "out.mp4", *args)
    assert ("NVDEC" in said, "Encoder: libx264" in said) == (True, True)
    user.assert_dehazed("in.mp4", "out.mp4")


def test_hdr10_is_not_left_to_an_nvenc_that_would_lose_it(user):
    for output in ("out.mkv", "out.ts"):
        said = dehaze(user, HDR10, output)
        if "Encoder: hevc_nvenc" in said and output == "out.ts":
            assert all(picture["hdr10"] for picture in user.codec_log("picture"))
        else:
            assert 900 in [d.get("max_content") for d in user.frames(output)[0]["side_data_list"]]


def test_a_containers_crop_is_applied_behind_nvdec(user):
    user.film("whole.mkv", seconds=0.2, size="202x146")
    # PixelCropBottom, Top, Left and Right, in the Void that FFmpeg's muxer leaves for them.
    user.ffmpeg("-i whole.mkv -c copy -metadata:s:v stereo_mode=mono -aspect 4:3 in.mkv")
    data = user.files()["in.mkv"]
    start = data.index(b"\x54\xb0")
    end = data.index(b"\x55\xb0", start)
    crop = b"".join(bytes([0x54, tag, 0x81, 16]) for tag in (0xBB, 0xCC))
    rest = end - start - len(crop) - 2
    void = bytes([0xEC, 0x80 | rest]) + bytes(rest)
    (user.folder / "in.mkv").write_bytes(data[:start] + crop + void + data[end:])
    user.give_to_nvdec("in.mkv")
    assert "NVDEC" in user.dehaze("in.mkv", "out.mp4")
    assert [user.streams("out.mp4")[0][side] for side in ("width", "height")] == [186, 130]
    user.assert_dehazed("in.mkv", "out.mp4")


def test_a_change_of_size_gives_what_the_cpu_gives(user):
    for name, size in (("a.ts", "192x144"), ("b.ts", "96x192")):
        user.film(name, "-c:v libx264", seconds=0.2, size=size)
    user.succeed("sh", "-c", "cat a.ts b.ts >in.ts")
    user.give_to_nvdec("in.ts")
    assert "NVDEC" in user.dehaze("in.ts", "gpu.mp4")
    user.dehaze("in.ts", "cpu.mp4", "--cpu", "--", "-qp", "0")
    assert {(p["width"], p["height"]) for p in user.codec_log("picture")} == {(192, 144)}
    gpu, cpu = (user.samples(name, "-fps_mode passthrough") for name in ("gpu.mp4", "cpu.mp4"))
    assert np.abs(gpu.astype(int) - cpu).mean() < 1


@pytest.mark.parametrize(("nvenc", "encoder"), [("1", "h264_nvenc"), ("0", "libx264")])
def test_all_chunks_have_one_encoder(user, nvenc, encoder):
    user.env["CF_DRIVER_NVENC"] = nvenc
    user.film("in.mp4", "-g 4", seconds=0.32, size="160x64")
    said = user.succeed(FLEET, "in.mp4", "out.mp4", "--chunk=0.1", "temporal=0").decode()
    assert said.count(f"encoder: {encoder}\n") == 2
    user.assert_dehazed("in.mp4", "out.mp4")


def test_a_host_that_cannot_load_the_kernels_is_left_out(user):
    user.make("in.mkv")
    user.env["CF_DRIVER_COMPUTE"] = "52"
    result = user.run(FLEET, "in.mkv", "out.mkv")
    assert b"is left out: dehaze-fleet: Cannot use GPU 0" in result.stdout
    assert b"No host can work" in result.stderr
