# SPDX-License-Identifier: LGPL-2.1-or-later
"""Video as cameras and programs write it. The data's ordinary/README.md has what is right."""

import shutil

import numpy as np
import pytest

from .user import FLEET, on_both


@pytest.fixture
def ordinary(user, data_dir):
    def run(name, output, *args):
        """Returns the notes."""
        shutil.copy(data_dir / "ordinary" / name, user.folder)
        return notes(user.dehaze(name, output, *(args or ["--cpu"])))

    return run


def notes(said):
    return [line for line in said.splitlines() if line.startswith("Note")]


def tags_of(user, name):
    return {k.lower(): v for k, v in user.probe(name, "-show_format")["format"]["tags"].items()}


@pytest.mark.parametrize("output", ["o.MOV", "o.mp4", "o.mkv"])
def test_the_date_the_place_and_the_camera_are_kept(user, ordinary, output):
    assert ordinary("dated.MOV", output) == []
    assert tags_of(user, output).items() >= {
        ("creation_time", "2021-03-04T05:06:07.000000Z"),
        ("com.apple.quicktime.location.iso6709", "+12.500-045.500/"),
        ("com.apple.quicktime.make", "Acme"),
        ("com.apple.quicktime.model", "Phone1"),
    }


def test_metadata_that_the_type_cannot_hold_is_named(ordinary):
    assert "does not hold the date, the place" in ordinary("dated.MOV", "o.ts")[0]


def test_telemetry_is_kept(user, ordinary):
    assert ordinary("telemetry.MP4", "o.mp4") == []
    assert (
        user.succeed("exiftool", "-ee", "-n", "-s3", "-GPSLatitude", "o.mp4").split()[0] == b"12.5"
    )


def test_the_projection_is_kept(user, ordinary):
    assert ordinary("sphere.mp4", "o.mp4") == []
    assert user.streams("o.mp4")[0]["side_data_list"][0]["projection"] == "equirectangular"


def test_chunks_keep_what_one_run_keeps(user, data_dir):
    tags = "-metadata com.apple.quicktime.make=Acme -metadata creation_time=2021-03-04T05:06:07Z"
    options = f"-g 10 -timecode 10:11:12:13 -strict unofficial -movflags use_metadata_tags {tags}"
    user.ffmpeg(f"-i {data_dir}/ordinary/sphere.mp4 {options} in.mp4")
    said = user.succeed(FLEET, "in.mp4", "o.mp4", "--cpu", "--chunk=0.3", "temporal=1").decode()
    assert (notes(said), "chunk 3 of 3" in said) == ([], True)
    video = user.streams("o.mp4")[0]
    assert video["side_data_list"][0]["projection"] == "equirectangular"
    assert video["tags"]["timecode"] == "10:11:12:13"
    tags = tags_of(user, "o.mp4")
    assert (tags["com.apple.quicktime.make"], tags["creation_time"][:19]) == (
        "Acme",
        "2021-03-04T05:06:07",
    )


def test_a_timecode_and_chapters_are_kept_with_no_note(user, ordinary):
    assert ordinary("timecode.mp4", "o.mp4") == []
    assert user.streams("o.mp4")[0]["tags"]["timecode"] == "10:11:12:13"
    (user.folder / "list.txt").write_text(
        ";FFMETADATA1\n[CHAPTER]\nSTART=0\nEND=9000000\ntitle=Fog"
    )
    user.make("in.mp4", "-i list.txt")
    assert notes(user.dehaze("in.mp4", "p.mp4", "--cpu")) == []
    assert user.probe("p.mp4", "-show_chapters")["chapters"][0]["tags"]["title"] == "Fog"


@on_both
def test_avchd_stays_interlaced(user, ordinary, device):
    assert ordinary("interlaced.MTS", "o.mp4", device) == []
    assert {(f["interlaced_frame"], f["top_field_first"]) for f in user.frames("o.mp4")} == {(1, 1)}


@pytest.mark.parametrize(
    ("name", "recipe"),
    [
        ("in.dv", "-vf scale=720:480,setfield=bff -r 30000/1001 -pix_fmt yuv411p -t 0.1"),
        ("in.mpg", "-vf setfield=bff -flags +ildct+ilme -c:v mpeg2video"),
        ("in.mov", "-vf setfield=bff -flags +ildct -c:v prores"),
    ],
)
def test_the_bottom_field_stays_first(user, name, recipe):
    user.film(name, recipe)
    assert notes(user.dehaze(name, "o.mp4", "--cpu")) == []
    frames = user.frames("o.mp4")
    assert {(f["interlaced_frame"], f["top_field_first"]) for f in frames} == {(1, 0)}
    assert frames[0]["pix_fmt"].startswith("yuv420p")


def test_what_the_user_deinterlaces_is_progressive(user, ordinary):
    assert ordinary("interlaced.MTS", "o.mp4", "--cpu", "--before=bwdif") == []
    assert {frame["interlaced_frame"] for frame in user.frames("o.mp4")} == {0}


@pytest.mark.parametrize("suffix", [".mp4", ".mkv"])
def test_the_video_is_dehazed_and_not_its_preview(user, data_dir, suffix):
    user.ffmpeg(f"-i {data_dir}/ordinary/preview-first.mp4 -map 0 -c copy in{suffix}")
    assert notes(user.dehaze(f"in{suffix}", "o.mp4", "--cpu")) == []
    assert [stream["nb_read_frames"] for stream in user.streams("o.mp4")] == ["30", "1"]
    user.assert_dehazed(f"in{suffix}", "o.mp4", stream="v:1")


@on_both
def test_both_cameras_are_dehazed(user, device):
    user.film("in.mkv", "-map 0 -map 0 -filter:1 scale=64:48,hflip", seconds=0.2, size="80x48")
    assert notes(user.dehaze("in.mkv", "o.mkv", device)) == []
    for stream in ("v:0", "v:1"):
        user.assert_dehazed("in.mkv", "o.mkv", stream, stream)


@pytest.mark.parametrize("frames", [1, 2, 10])
def test_hdr_is_hevc_however_short(user, ordinary, frames):
    user.env["MALLOC_PERTURB_"] = "165"
    assert ordinary("hdr.mov", "o.mov", "--cpu", "--", "-frames:v", str(frames)) == []
    (video,) = user.streams("o.mov")
    assert (video["profile"], video["nb_read_frames"]) == ("Main 10", str(frames))


def test_mp4_gets_the_chroma_that_players_take(user, ordinary):
    assert ordinary("dashcam.avi", "o.mp4") == ordinary("palette.gif", "p.mp4") == []
    assert user.streams("o.mp4")[0]["pix_fmt"] == "yuvj420p"
    user.assert_dehazed("dashcam.avi", "o.mp4")
    video = user.streams("p.mp4")[0]
    assert (video["pix_fmt"], video["color_space"]) == ("yuv420p", "bt709")
    user.dehaze("dashcam.avi", "o.mkv", "--cpu")
    assert user.streams("o.mkv")[0]["pix_fmt"] == "yuvj422p"
    user.film("odd.mkv", "-vf scale=63:47 -c:v ffv1")
    user.dehaze("odd.mkv", "odd.mp4", "--cpu")
    assert user.streams("odd.mp4")[0]["pix_fmt"] == "yuv444p"


@on_both
def test_limited_gray_is_stretched_in_a_picture(user, ordinary, device):
    assert ordinary("gray-limited.avif", "o.png", "strength=0", device) == []
    assert (user.samples("o.png").min(), user.samples("o.png").max()) == (3, 250)


@pytest.mark.parametrize("output", ["o.mkv", "o.mp4"])
def test_limited_gray_video_stays_limited(user, output):
    user.film("in.mkv", "-vf extractplanes=y,setparams=range=tv -c:v ffv1", size="64x48")
    user.dehaze("in.mkv", output, "strength=0", "--cpu")
    assert user.streams(output)[0].get("color_range", "tv") == "tv"
    found, expected = (user.samples(name, "-vf extractplanes=y") for name in (output, "in.mkv"))
    assert np.abs(found.astype(int) - expected).mean() < 1.5


def picture_columns(user, name, width):
    """Those of the last frame that are not black."""
    last = user.samples(name, "-vf reverse,format=gray -frames:v 1").reshape(-1, width)
    return np.flatnonzero(last.mean(0) > 8)


def test_frames_of_another_shape_get_bars(user, ordinary):
    assert ordinary("shape-change.ts", "o.mp4") == []
    assert len(user.frames("o.mp4")) == 24
    columns = picture_columns(user, "o.mp4", 256)  # 144 rows of a 9:16 picture are 81 wide
    assert (columns[0], columns[-1]) == pytest.approx((87, 168), abs=2)


def test_a_change_of_aspect_alone_gets_bars(user):
    for name, aspect in (("wide.m2v", "16/9"), ("narrow.m2v", "4/3")):
        user.film(name, f"-aspect {aspect}")
    user.succeed("sh", "-c", "cat wide.m2v narrow.m2v >in.m2v")
    user.dehaze("in.m2v", "o.mp4", "--cpu", "strength=0")
    assert user.streams("o.mp4")[0]["display_aspect_ratio"] == "16:9"
    assert len(picture_columns(user, "o.mp4", 192)) == pytest.approx(144, abs=2)


def test_a_rate_that_is_guessed_is_named_and_can_be_given(user, ordinary):
    assert "25 is a guess: give it with --rate" in ordinary("no-rate.h264", "o.mp4")[0]
    assert ordinary("no-rate.h264", "p.mp4", "--cpu", "--rate=10") == []
    video = user.streams("p.mp4")[0]
    assert (video["nb_read_frames"], float(video["duration"])) == ("30", 3)
    user.film("in.mjpeg", size="64x48")
    assert "is a guess" in user.dehaze("in.mjpeg", "q.mp4", "--cpu")
    assert len(user.frames("q.mp4")) == 10


@pytest.mark.parametrize("suffix", [".h264", ".hevc"])
@pytest.mark.parametrize("rate", [12, 25, 50])
def test_a_raw_stream_keeps_its_frames_and_its_rate(user, suffix, rate):
    user.film(f"in{suffix}", f"-r {rate} -frames:v 10", seconds=1, size="64x64")
    assert notes(user.dehaze(f"in{suffix}", f"o{suffix}", "--cpu")) == []
    assert b"crf=18.0" in user.files()[f"o{suffix}"]
    durations = [float(frame["duration_time"]) for frame in user.frames(f"o{suffix}")]
    assert durations == pytest.approx([1 / rate] * 10, rel=1e-3)


def test_a_gif_keeps_its_colours_and_its_frames(user, ordinary):
    assert ordinary("palette.gif", "o.gif", "strength=0", "--cpu") == []
    user.film("moving.gif", size="64x48")
    user.dehaze("moving.gif", "p.gif", "strength=0", "--cpu")
    for pair in (("palette.gif", "o.gif"), ("moving.gif", "p.gif")):
        before, after = (user.samples(name, "-pix_fmt rgb24").astype(int) for name in pair)
        assert np.abs(after - before).mean() < 4


@pytest.mark.parametrize("output", ["o.webm", "o.mkv"])
def test_webm_keeps_its_alpha(user, output):
    alpha = "format=yuva420p,geq=lum='p(X,Y)':a='255*gte(X,8)'"
    user.film("in.webm", f'-f lavfi -i sine=d=0.4 -vf "{alpha}"', size="64x48")
    assert notes(user.dehaze("in.webm", output, "--cpu")) == []
    user.assert_dehazed("in.webm", output)
    decoder = "-c:v libvpx-vp9" * (output == "o.webm")
    found = user.ffmpeg(f"{decoder} -i {output} -vf format=rgba,alphaextract -f rawvideo -")
    columns = np.frombuffer(found, np.uint8).reshape(-1, 64).mean(0)
    assert np.abs(columns - 255 * (np.arange(64) >= 8)).max() < 8


def dolby_vision(user, profile):
    """A dvcC box, in place of the bit rate box and the field and aspect boxes before it."""
    user.film("in.mp4", "-c:v libx265 -pix_fmt yuv420p10le", size="64x64")
    data = user.files()["in.mp4"]
    start, end = data.rindex(b"fiel") - 4, data.rindex(b"btrt") + 16
    record = bytes([1, 0, profile << 1, 0b00001101, 0x40]).ljust(end - start - 8, b"\0")
    box = (end - start).to_bytes(4, "big") + b"dvcC" + record
    (user.folder / "in.mp4").write_bytes(data[:start] + box + data[end:])


def test_dolby_vision_is_dropped_with_a_note_or_refused(user):
    dolby_vision(user, 8)
    assert "does not hold the Dolby Vision metadata" in user.dehaze("in.mp4", "o.mp4", "--cpu")
    assert "side_data_list" not in user.streams("o.mp4")[0]
    dolby_vision(user, 5)
    assert "Dolby Vision profile 5" in user.refusal("in.mp4", "p.mp4", "--cpu")
