# SPDX-License-Identifier: LGPL-2.1-or-later
"""clearframe denoise, clearframe stabilize, and chains of verbs."""

import json
import os
import shlex

import numpy as np
import pytest

from tools.test_fleet import FFV1, OPEN_H264, chunks_done
from tools.test_fleet import user as user
from tools.user import TOOL, on_both

CLEARFRAME = TOOL.with_name("clearframe")
SHAKY = (
    "testsrc2=size=96x80:duration={},noise=alls=40:all_seed=1,"
    "crop=80:64:8+4*sin(2*n):8+3*cos(3*n),noise=alls=15:allf=t"
)


def film(user, name, seconds=0.16, args="-c:v ffv1"):
    picture, sound = shlex.quote(SHAKY.format(seconds)), f"sine=duration={seconds}"
    user.ffmpeg(f"-f lavfi -i {picture} -f lavfi -i {sound} {args} {name}")


def clearframe(user, *args):
    return os.fsdecode(user.succeed(CLEARFRAME, *args))


@on_both
def test_a_chain_runs_its_filters_in_order_in_one_pass(user, device):
    film(user, "in.mkv")
    options = ["dehaze.adapt=0", "stabilize.crop=0.2:delay=2", device, *FFV1]
    said = clearframe(user, "stabilize,denoise,dehaze", "in.mkv", "out.mkv", *options)
    assert "Filtering on" in said
    assert "Haze level" in said
    expected = user.samples("in.mkv", "-vf stabilize=crop=0.2:delay=2,denoise,dehaze=adapt=0")
    # Each filter may differ from its twin by a code, which the next one enlarges.
    assert (
        np.abs(user.samples("out.mkv") - expected.astype(int)).mean()
        < 0.02 * (device != "--cpu") + 1e-9
    )


def test_a_folder_of_pictures_and_videos_is_denoised(user):
    (user.folder / "in").mkdir()
    film(user, "in/a.mkv")
    user.ffmpeg("-i in/a.mkv -frames:v 1 -pix_fmt rgb24 in/b.png")
    results = json.loads(clearframe(user, "denoise", "in", "out", "sigma=8", "--cpu", "--json"))
    assert [(each["status"], each["haze"]) for each in results] == [("written", None)] * 2
    assert np.array_equal(
        user.samples("out/b.png"), user.samples("in/b.png", "-vf denoise=sigma=8")
    )
    assert "made with other options" in user.refusal("dehaze", "in", "out", tool=CLEARFRAME)
    clearframe(user, "denoise", "in/a.mkv", "sheet.png", "--preview")
    assert user.streams("sheet.png")[0]["width"] > 4 * 80


@pytest.mark.parametrize(
    ("args", "message"),
    [
        ("denoise,dehaze in.mkv out.mkv strength=2", "as in dehaze.strength=2"),
        ("denoise in.mkv out.mkv dehaze.strength=2", "not in this run"),
        ("denoise,denoise in.mkv out.mkv", "each once"),
        ("stabilize in.mkv out.mkv strength=2", "-h filter=stabilize"),
        ("stabilize in.mkv out.mkv --before=setfield=tff", "--before=bwdif"),
        ("stabilize in.mkv out.png --preview", "-t 10"),
        ("stabilize in.png out.png", "Give a video"),
    ],
)
def test_a_mistake_is_refused_with_the_way_out(user, args, message):
    user.make("in.mkv", "-c:v ffv1")
    user.make("in.png")
    assert message in user.refusal(*args.split(), tool=CLEARFRAME)


def test_the_fleet_gives_chunks_frames_on_both_sides(user):
    film(user, "in.mp4", 14, OPEN_H264)
    options = ["stabilize.delay=9", "denoise.temporal=2", "--cpu", *FFV1]
    said = user.fleet("in.mp4", "out.mkv", "--filters=stabilize,denoise", "--chunk=2", *options)
    assert len(chunks_done(said.replace("Filtered", "Dehazed"))) > 2
    clearframe(user, "stabilize,denoise", "in.mp4", "alone.mkv", *options)
    assert user.contents("out.mkv") == user.contents("alone.mkv")


def test_the_fleet_does_not_cut_a_locked_view(user):
    film(user, "in.mkv")
    said = user.fleet("in.mkv", "out.mkv", "--filters=stabilize", "mode=lock", "--cpu")
    assert "may look back any distance" in said
