# SPDX-License-Identifier: LGPL-2.1-or-later
"""The commands of docs/recipes.md, as they are printed."""

import json
import re
from fractions import Fraction

import numpy as np
import pytest
from dehaze.test_hdr import hdr_frame
from harness import from_rgb, hazy_scene
from harness.manual_pages import DOCS, run_code, section

from tools.rtsp_camera import camera
from tools.user import HDR10, User

FILES = ["NVDEC to NVENC", "Without NVDEC or NVENC"]
CAMERA = ["A live RTSP camera"]
HDR = ["10-bit HDR"]
SCENE = hazy_scene(192, 144)  # NVDEC and NVENC take nothing much smaller
SDR_STILL, PQ_STILL = from_rgb(SCENE, "yuv420p"), hdr_frame(SCENE, "smpte2084")


OPENING_COMMANDS = {
    page.name: command
    for page in [DOCS.parent / "README.md", *sorted(DOCS.glob("*.md"))]
    for command in re.findall(r"^\S*ffmpeg .*_nvenc.*mp4$", page.read_text(), re.M)
}


def commands_in(text):
    return re.findall(r"```sh\n(.*?)```", text, re.S)


def recipes(headings):
    return [
        pytest.param(
            command,
            marks=[pytest.mark.cuda] * ("cuda" in command),
            id=re.search(r"-c:v (\w+)", command)[1],
        )
        for heading in headings
        for command in commands_in(section("recipes", heading))
    ]


class Reader(User):
    def film(self, name, args, frames, still=SDR_STILL):
        (self.folder / "in.yuv").write_bytes(still.pack() * frames)
        self.ffmpeg(f"-f rawvideo -s 192x144 -pix_fmt {still.format.name} -i in.yuv {args} {name}")

    def run_code(self, ffmpeg, command, source):
        self.give_to_nvdec(source)
        run_code(ffmpeg, command, "sh", self.folder, self.env)
        if "nvenc" in command and not ffmpeg.on_gpu:
            (session,) = self.codec_log("nvenc")
            assert session["mean_rate"] > 2e6 or (session["quality"], session["peak_rate"]) == (
                19,
                1e8,
            )
            assert {picture["on_gpu"] for picture in self.codec_log("picture")} == {1}

    def hdr_facts(self, name):
        first = ["-select_streams", "v", "-read_intervals", "%+#1", "-show_frames", "-of", "json"]
        (frame,) = json.loads(self.succeed(self.build / "ffprobe", *first, name))["frames"]
        for data in frame["side_data_list"]:
            frame |= data
        names = "pix_fmt color_space color_transfer color_primaries max_content max_luminance red_x"
        facts = [frame[name] for name in names.split()]
        return [*facts[:5], *(float(Fraction(value)) for value in facts[5:])]


@pytest.fixture
def reader(ffmpeg, tmp_path, command):
    reader = Reader(ffmpeg.build_dir, tmp_path, ffmpeg.on_gpu)
    reader.need_encoder("libx264")
    one_frame = "-f lavfi -i color -frames:v 1 -c:v h264_nvenc -f null -".split()
    if "nvenc" in command and ffmpeg.on_gpu and ffmpeg.run(*one_frame, fails=None).status:
        pytest.skip("this GPU has no NVENC")
    return reader


def test_every_command_is_tried():
    tried = [recipe.values[0] for recipe in recipes(FILES + CAMERA + HDR)]
    assert tried == commands_in((DOCS / "recipes.md").read_text())


@pytest.mark.parametrize("command", recipes(FILES))
def test_a_file_is_dehazed_and_keeps_its_sound(ffmpeg, reader, command):
    reader.film("foggy.mp4", "-f lavfi -i sine=duration=0.1 -c:v libx264", frames=2)
    reader.run_code(ffmpeg, command, "foggy.mp4")
    reader.assert_dehazed("foggy.mp4", "clear.mp4")
    before, after = (reader.ffmpeg(f"-i {n}.mp4 -vn -c copy -f md5 -") for n in ("foggy", "clear"))
    assert after == before


@pytest.mark.cuda
@pytest.mark.parametrize("command", OPENING_COMMANDS.values(), ids=OPENING_COMMANDS)
def test_the_command_that_opens_a_page_runs(ffmpeg, reader, command):
    source, output = re.findall(r"\w+\.mp4", command)
    reader.film(source, "-c:v libx264", frames=2)
    reader.run_code(ffmpeg, command.removeprefix("build/"), source)
    graph = re.search(r"-vf (\S+)", command)[1]
    expected = reader.samples(source, f"-vf hwupload_cuda,{graph},hwdownload,format=yuv420p")
    assert np.abs(reader.samples(output).astype(int) - expected).mean() < 2


@pytest.mark.parametrize("command", recipes(CAMERA))
def test_a_camera_is_dehazed_and_a_restart_extends_the_playlist(ffmpeg, reader, command):
    reader.film("camera.h264", "-c:v libx264 -bf 0", frames=60)
    with camera((reader.folder / "camera.h264").read_bytes()) as address:
        reader.run_code(ffmpeg, f"CAMERA={address}\n{command}{command}", "camera.h264")
    playlist = (reader.folder / "live.m3u8").read_text()
    assert re.findall(r"^live(\d)\.ts", playlist, re.M) == ["0", "1", "2", "3"]
    assert "ENDLIST" not in playlist
    for segments in ("live0.ts|live1.ts", "live2.ts|live3.ts"):
        reader.assert_dehazed("camera.h264", f"concat:{segments}")


@pytest.mark.parametrize("command", recipes(HDR))
def test_hdr_is_dehazed_and_stays_hdr(ffmpeg, reader, command):
    reader.need_encoder("libx265")
    reader.film("hdr.mkv", HDR10, frames=2, still=PQ_STILL)
    reader.run_code(ffmpeg, command, "hdr.mkv")
    reader.assert_dehazed("hdr.mkv", "clear.mkv")
    facts = reader.hdr_facts("hdr.mkv")
    assert facts[:5] == ["yuv420p10le", "bt2020nc", "smpte2084", "bt2020", 900]
    assert reader.hdr_facts("clear.mkv") == facts
