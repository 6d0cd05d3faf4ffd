# SPDX-License-Identifier: LGPL-2.1-or-later
"""tools/dehaze, run as a user runs it: on the CPU, and on the GPU or the host-run driver."""

import json
import os
import re

import numpy as np
import pytest

from tools.user import TOOL, on_both


def test_no_arguments_give_a_before_and_after_picture(user):
    assert "dehaze-sample.png" in user.dehaze()
    both = user.samples("dehaze-sample.png", "-pix_fmt gray").reshape(540, 2, 960)
    assert both[:, 1].std() > 1.25 * both[:, 0].std()


@on_both
def test_it_says_where_it_ran_and_the_command_repeats_the_run(user, device):
    user.make("in.mkv", "-pix_fmt yuv420p -c:v ffv1")
    said = user.dehaze("in.mkv", "out.nut", device, "--", "-c:v", "ffv1")
    assert ("Dehazing on the CPU" if device == "--cpu" else "Dehazing on GPU 0") in said
    first = user.samples("out.nut")
    assert first.std() > user.samples("in.mkv").std()

    (user.folder / "out.nut").unlink()
    rerun = user.run("sh", "-c", re.search("^Running: (.*)", said, re.M)[1])
    assert b"frame=" in rerun.stderr
    assert np.array_equal(user.samples("out.nut"), first)


@pytest.mark.cuda
def test_the_gpu_is_the_default_and_the_cpu_steps_in(user):
    user.make("in.nut", "-c:v ffv1")
    lossless = ("--", "-c:v", "ffv1")
    assert "Dehazing on GPU 0" in user.dehaze("in.nut", "gpu.nut", *lossless)
    assert "Cannot use GPU 99" in user.refusal("in.nut", "none.nut", "--gpu=99")
    user.env |= {"CUDA_VISIBLE_DEVICES": "", "CF_DRIVER_DEVICES": "0"}
    assert "The GPU is not used: " in user.dehaze("in.nut", "cpu.nut", *lossless)
    assert np.abs(user.samples("cpu.nut").astype(int) - user.samples("gpu.nut")).max() <= 1


@pytest.mark.parametrize(
    "stem",
    ["a b", "http:x", 'it\'s "so"', "-y", "50%d", "%03d [a]*?", "a,b;c=$d\\", "\udce9t\udce9"],
)
@pytest.mark.parametrize("suffix", [".png", ".tif", ".mkv"])
def test_any_file_name_works(user, stem, suffix):
    user.forks = None  # the launchers must pass it on too
    user.make("plain" + suffix)
    (user.folder / ("plain" + suffix)).rename(user.folder / (stem + suffix))
    user.dehaze(stem + suffix, f"{stem} out{suffix}", "--cpu")
    assert {path.name for path in user.folder.iterdir()} == {stem + suffix, f"{stem} out{suffix}"}


@pytest.mark.parametrize("output", ["in.png", "./in.png", "symlink.png", "hardlink.png"])
def test_the_input_is_never_overwritten(user, output):
    user.make("in.png")
    source = user.folder / "in.png"
    (user.folder / "symlink.png").symlink_to(source)
    os.link(source, user.folder / "hardlink.png")
    original = source.read_bytes()
    assert "never overwritten" in user.refusal("in.png", output)
    assert source.read_bytes() == original


@pytest.mark.parametrize(
    ("args", "message"),
    [
        ("in.mkv", "Give both INPUT and OUTPUT"),
        ("missing.mp4 old.mkv", "missing.mp4 does not exist"),
        ("text.mp4 old.mkv", "Cannot read text.mp4"),
        ("sound.wav old.mkv", "no video stream"),
        ("in.mkv nowhere/out.mkv", "nowhere does not exist"),
        ("in.mkv out", "ending gives its type"),
        ("in.mkv out.unheard", "Cannot write out.unheard"),
        ("in.mkv out.png", "is a video"),
        ("in.mkv old.mkv --fast", "'--fast' is not an option"),
        ("in.mkv old.mkv strength=9", "out of range"),
        ("in.mkv old.mkv power=1", "power"),
        ("in.mkv old.mkv -- -c:v unheard", "unheard"),
        ("in.mkv old.mkv -- -vf unheard", "Check the filters that you gave"),
        ("in.mkv old.mkv -- -filter_complex hflip", "would replace our filters"),
        ("in.mkv old.mkv --rate=0", "--rate"),
        ("half.png old.png", "It is damaged or cut short"),
    ],
)
def test_a_mistake_is_explained_and_changes_nothing(user, args, message):
    user.make("in.mkv")
    user.ffmpeg("-f lavfi -i sine=duration=0.1 sound.wav")
    (user.folder / "text.mp4").write_text("not a video")
    user.make("half.png")
    os.truncate(user.folder / "half.png", 300)
    (user.folder / "old.mkv").write_text("an earlier result")
    before = {path: path.read_bytes() for path in user.folder.iterdir()}
    words = args.split()
    assert message in user.refusal(*words[:2], *["--overwrite"] * (len(words) > 1), *words[2:])
    assert {path: path.read_bytes() for path in user.folder.iterdir()} == before


@pytest.mark.parametrize("device", [["--cpu"], []])
@pytest.mark.parametrize("pixels", "rgb24 rgba rgb48be rgba64be gray gray16be ya8 ya16be".split())
def test_a_picture_keeps_its_format_and_no_conversion_changes_it(user, pixels, device):
    user.make("in.png", f"-vf format=gbrap16le,geq=r=r(X\\\\,Y)-X:a=X*999,format={pixels}")
    user.dehaze("in.png", "out.png", "strength=0", *device)
    assert user.streams("out.png")[0]["pix_fmt"] == pixels
    assert np.array_equal(user.samples("out.png"), user.samples("in.png"))


@on_both
def test_a_jpeg_keeps_its_range(user, device):
    user.make("in.jpg", "-pix_fmt yuvj420p -q 2")
    user.dehaze("in.jpg", "out.jpg", "strength=0", device)
    assert user.streams("out.jpg")[0]["color_range"] == "pc"
    assert np.abs(user.samples("out.jpg").astype(int) - user.samples("in.jpg")).mean() < 1


@on_both
def test_a_map_comes_out_gray(user, device):
    user.make("in.png")
    user.dehaze("in.png", "map.png", "output=transmission", device)
    pixels = user.samples("map.png", "-pix_fmt rgb24").reshape(-1, 3)
    assert (pixels == pixels[:, :1]).all()
    assert pixels.std() > 0


@on_both
def test_depth_and_colour_tags_are_kept(user, device):
    user.need_encoder("libx265")
    tags = "setparams=range=pc:color_primaries=bt2020:color_trc=smpte2084:colorspace=bt2020nc"
    user.make("in.mp4", f"-vf scale=160:144,format=yuv420p10le,{tags} -c:v libx265")
    user.dehaze("in.mp4", "out.mp4", device)
    keys = "pix_fmt color_range color_space color_transfer color_primaries nb_read_frames".split()
    kept = [user.streams("out.mp4")[0].get(key) for key in keys]
    assert kept == ["yuv420p10le", "pc", "bt2020nc", "smpte2084", "bt2020", "3"]


def test_a_loss_of_depth_or_alpha_is_reported(user):
    user.make("in.png", "-pix_fmt rgba64be")
    said = user.dehaze("in.png", "out.jpg")
    assert "16 bits were cut to 8" in said
    assert "no alpha" in said


@on_both
@pytest.mark.parametrize("degrees", [90, 180])
@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".avi"])
def test_a_rotated_video_plays_the_same_way_up(user, device, degrees, suffix):
    user.make("level.mp4", "-pix_fmt yuv420p")
    user.ffmpeg(f"-display_rotation {degrees} -i level.mp4 -c copy in.mp4")
    user.dehaze("in.mp4", "out" + suffix, "strength=0", device)
    assert np.abs(user.samples("out" + suffix).astype(int) - user.samples("in.mp4")).mean() < 4
    turned = suffix == ".avi" and degrees == 90
    assert user.streams("out" + suffix)[0]["width"] == (48 if turned else 64)


@on_both
@pytest.mark.parametrize("output", ["out.jpg", "out.png"])
def test_a_photograph_is_turned_by_its_exif_tag_once(user, device, output):
    user.make("level.jpg", "-q 2")
    jpeg = (user.folder / "level.jpg").read_bytes()
    quarter_turn = b"Exif\0\0MM\0*" + bytes.fromhex(
        "00000008 0001 0112 0003 00000001 00060000 00000000"
    )
    segment = b"\xff\xe1" + (len(quarter_turn) + 2).to_bytes(2, "big") + quarter_turn
    (user.folder / "in.jpg").write_bytes(jpeg[:2] + segment + jpeg[2:])
    user.dehaze("in.jpg", output, "strength=0", "--quality=98", device)
    assert user.streams(output)[0]["width"] == 48
    shown = [user.samples(name, "-pix_fmt gray").astype(int) for name in ("in.jpg", output)]
    assert np.abs(shown[0] - shown[1]).mean() < 2


def test_other_streams_are_copied_or_else_converted(user):
    (user.folder / "words.srt").write_text("1\n00:00:00,000 --> 00:00:00,200\nFog\n")
    inputs = "-f lavfi -i sine=duration=0.3 -i words.srt -map 0 -map 1 -map 1 -map 2"
    user.make("in.mkv", f"{inputs} -c:a:0 aac -c:a:1 wavpack -c:s srt -metadata:s:a:0 language=fin")

    def codecs(name):
        return [stream["codec_name"] for stream in user.streams(name)[1:]]

    assert "Note" not in user.dehaze("in.mkv", "out.mkv", "--cpu")
    assert codecs("out.mkv") == ["aac", "wavpack", "subrip"]
    packets = [
        user.ffmpeg(f"-i {name} -map 0:a -c copy -f md5 -") for name in ("in.mkv", "out.mkv")
    ]
    assert packets[0] == packets[1]
    assert user.streams("out.mkv")[1]["tags"]["language"] == "fin"

    assert "(audio, wavpack) is converted" in user.dehaze("in.mkv", "out.mp4", "--cpu")
    assert codecs("out.mp4") == ["aac", "aac", "mov_text"]
    assert "(subtitle, subrip) is left out" in user.dehaze("in.mkv", "out.ts", "--cpu")
    assert codecs("out.ts") == ["aac", "aac"]


@on_both
@pytest.mark.parametrize("encoder", [[], ["--", "-c:v", "ffv1"]], ids=["chosen", "given"])
def test_odd_sizes_and_uneven_timestamps_are_kept(user, device, encoder):
    timing = "-fps_mode passthrough -enc_time_base filter"
    user.make(
        "in.mkv", f"-vf scale=63:47,format=yuv420p,settb=1/1000,setpts=N*N*37 {timing} -c:v ffv1"
    )
    user.dehaze("in.mkv", "out.mkv", device, *encoder)
    frames = ["-show_entries", "frame=pts,width,height", "-of", "json", "out.mkv"]
    found = json.loads(user.succeed(user.build / "ffprobe", *frames))["frames"]
    assert [(f["pts"], f["width"], f["height"]) for f in found] == [
        (t, 63, 47) for t in (0, 37, 148)
    ]


@on_both
def test_the_users_filters_run_before_and_after_ours(user, device):
    user.film("in.mkv", "-c:v ffv1", size="64x48")
    # Plain means, which cannot widen the one code between the twins.
    after = ("--", "-vf", "scale=32:-2:flags=area", "-filter:v", "[in]hflip[out]", "-c:v", "ffv1")
    user.dehaze("in.mkv", "out.mkv", device, "--before=lutyuv=y=val*0.9", *after)
    expected = user.samples("in.mkv", "-vf lutyuv=y=val*0.9,dehaze,scale=32:-2:flags=area,hflip")
    assert np.abs(user.samples("out.mkv").astype(int) - expected).max() <= 1


def test_a_lut_before_ours_costs_no_colour_tag(user):
    corners = "".join(f"{n & 1} {n >> 1 & 1} {n >> 2}\n" for n in range(8))
    (user.folder / "log.cube").write_text(f"LUT_3D_SIZE 2\n{corners}")
    user.film("in.mp4", "-vf setparams=colorspace=bt709:range=tv", size="64x48")
    user.dehaze("in.mp4", "out.mp4", "--cpu", "--before=lut3d=log.cube")
    assert user.streams("out.mp4")[0]["color_space"] == "bt709"
    user.assert_dehazed("in.mp4", "out.mp4")


@pytest.mark.parametrize(
    ("args", "frames", "setting"),
    [("-r 5", 4, b"crf=18.0"), ("-crf 30", 10, b"crf=30.0"), ("-b:v 300k", 10, b"bitrate=300")],
)
def test_output_options_add_to_the_tools_settings(user, args, frames, setting):
    user.film("in.mkv", size="64x48")
    user.dehaze("in.mkv", "out.mp4", "--cpu", "--", *args.split())
    assert setting in (user.folder / "out.mp4").read_bytes()
    assert len(user.frames("out.mp4")) == frames


def test_the_user_can_strip_the_metadata(user):
    user.film("in.mp4", "-metadata location=+12.5-045.5/", size="64x48")
    assert "Note" not in user.dehaze("in.mp4", "out.mp4", "--cpu", "--", "-map_metadata", "-1")
    assert "location" not in user.probe("out.mp4", "-show_format")["format"]["tags"]


def test_a_playlist_arrives_with_its_segments(user):
    user.film("in.mkv", size="64x48")
    user.dehaze("in.mkv", "out.m3u8", "--cpu")
    assert set(user.files()) == {"in.mkv", "out.m3u8", "out0.ts"}
    user.assert_dehazed("in.mkv", "out.m3u8")


def test_the_tool_works_outside_the_checkout(user):
    (user.folder / "link").symlink_to(TOOL)
    (user.folder / "json.py").write_text("raise SystemExit('a module of the current folder')")
    user.make("in.png")
    assert b"Wrote out.png" in user.succeed("./link", "in.png", "out.png", "--cpu")
