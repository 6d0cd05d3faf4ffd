# SPDX-License-Identifier: LGPL-2.1-or-later
"""Many inputs in one command, the JSON report, and previews."""

import json
import os
import pty
import signal
import subprocess
import time

import cv2
import numpy as np
import pytest

from tools.user import TOOL


def tree(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


@pytest.fixture
def card(user):
    (user.folder / "card/day 2").mkdir(parents=True)
    for name in ("a.jpg", "'day 2/b.png'", "clip.MP4"):
        user.make(f"card/{name}", "-frames:v 1" * ("png" in name))
    for name in ("clip.SRT", "a.jpg.xmp", "day 2/b.xmp", "notes.txt", "._a.jpg"):
        (user.folder / "card" / name).write_text(name)
    return user.folder / "card"


def test_a_folder_is_done_once_and_a_bad_file_stops_nothing(user, card):
    (card / "bad.jpg").write_text("not a picture")
    first = user.run(TOOL, "card", "out", "--cpu", "--json")
    assert first.returncode == 1 and b"1 of 4 are not done" in first.stderr
    results = {result["input"]: result for result in json.loads(first.stdout)}
    assert "Cannot decode" in results.pop("card/bad.jpg")["error"]
    assert [result["status"] for result in results.values()] == ["written"] * 3
    assert all(0.2 < result["haze"] < 1 for result in results.values())
    made = tree(user.folder / "out")
    followers = {"clip.SRT", "a.jpg.xmp", "day 2/b.xmp"}
    assert made.keys() == {"a.jpg", "day 2/b.png", "clip.MP4", ".clearframe.jsonl", *followers}
    assert all(made[name] == name.encode() for name in followers)
    user.assert_dehazed("card/clip.MP4", "out/clip.MP4")
    user.dehaze("card/a.jpg", "alone.jpg")
    assert made["a.jpg"] == user.files()["alone.jpg"]

    (card / "bad.jpg").write_bytes((card / "a.jpg").read_bytes())
    second = json.loads(user.dehaze("card", "out", "--cpu", "--json"))
    assert [r["input"] for r in second if r["status"] == "written"] == ["card/bad.jpg"]
    assert all(r["haze"] == results.get(r["input"], r)["haze"] for r in second)
    assert "other options" in user.refusal("card", "out", "--cpu", "strength=0.5")
    assert tree(user.folder / "out")["a.jpg"] == made["a.jpg"]


def test_a_clips_haze_level_is_the_mean_of_its_frames(user):
    user.film("in.mkv", "-vf fade=out:0:12 -c:v ffv1", size="64x48")
    (result,) = json.loads(user.dehaze("in.mkv", "out.mkv", "--cpu", "--json"))
    frames = user.probe("movie=in.mkv,dehaze=stats=1", "-f lavfi -show_frames")["frames"]
    levels = [float(frame["tags"]["lavfi.dehaze.haze"]) for frame in frames]
    assert np.ptp(levels) > 0.001 and result["haze"] == pytest.approx(np.mean(levels), abs=1e-5)


def test_many_inputs_go_into_one_folder(user, card):
    (card / "x=1.jpg").write_bytes((card / "a.jpg").read_bytes())
    inputs = ["card/a.jpg", "card/x=1.jpg", "card/day 2", "card/notes.txt"]
    said = user.succeed(
        TOOL.with_name("clearframe"),
        "dehaze",
        "--into",
        "out",
        *inputs,
        "dehaze.strength=0",
        "--type=tif",
    )
    assert b"1 other files left out (.txt)" in said and said.count(b"haze level") == 3
    names = {"a.tif", "a.tif.xmp", "x=1.tif", "day 2/b.tif", "day 2/b.xmp", ".clearframe.jsonl"}
    assert tree(user.folder / "out").keys() == names
    assert np.array_equal(
        *(cv2.imread(str(p)) for p in (user.folder / "out/day 2/b.tif", card / "day 2/b.png"))
    )


@pytest.mark.parametrize(
    ("args", "message"),
    [
        ("card card/out", "overlap"),
        ("--into card card/a.jpg", "never overwritten"),
        ("--into out card/a.jpg other/a.jpg", "would both become"),
        ("--into out card/missing.jpg", "does not exist"),
        ("--into out card/notes.txt", "no picture or video"),
        ("--into card/a.jpg other/a.jpg", "is a file"),
        ("--into out card/a.jpg --fast", "'--fast' is not an option"),
        ("--into other card/a.jpg", "--overwrite makes it again"),
        ("card out strength=9", "strength"),
    ],
)
def test_a_mistake_with_folders_changes_nothing(user, card, args, message):
    (user.folder / "other").mkdir()
    (user.folder / "other/a.jpg").write_text("someone's own")
    before = tree(user.folder)
    assert message in user.refusal(*args.split())
    assert tree(user.folder) == before


def test_a_terminal_gets_a_bar(user, card):
    ours, theirs = pty.openpty()
    subprocess.run(
        [TOOL, card / "day 2", "out"], cwd=user.folder, env=user.env, stderr=theirs, check=True
    )
    assert b"] 0/1" in os.read(ours, 4096)
    os.close(ours), os.close(theirs)


def test_an_interrupted_folder_leaves_no_fragment_and_no_process(user, card):
    slow = "--before=loop=-1:1,realtime"
    command = [TOOL, "--into", "out", "card/clip.MP4", "--cpu", slow]
    with subprocess.Popen(command, cwd=user.folder, env=user.env, start_new_session=True) as tool:
        while not list(user.folder.glob("out/.clearframe-*/clip.MP4")):
            assert tool.poll() is None
            time.sleep(0.02)
        tool.send_signal(signal.SIGTERM)
    assert tool.returncode == 128 + signal.SIGTERM
    assert not list((user.folder / "out").iterdir())
    with pytest.raises(ProcessLookupError):
        os.killpg(tool.pid, 0)


def test_a_preview_has_frames_from_across_the_clip_at_several_strengths(user):
    user.film("in.mkv", "-vf fade=out:0:200 -c:v ffv1", seconds=4, size="320x180")
    options = "strength=0.8:adapt=0:brightness=0"  # as it fades, the pattern stops looking hazy
    assert "out.preview.jpg" in user.dehaze("in.mkv", "out.mp4", "--preview", options)
    assert set(user.files()) == {"in.mkv", "out.preview.jpg"}
    sheet = cv2.imread(str(user.folder / "out.preview.jpg"), cv2.IMREAD_GRAYSCALE)
    cells = np.pad(sheet, ((0, 0), (0, 4))).reshape(4, 208, 5, 324)[:, 28:, :, :320]
    assert (np.diff(cells[:, :, 0].mean((1, 2))) < -10).all()
    assert (np.diff(cells.std((1, 3)), axis=1)[:, :3] > 0).all()


def test_a_picture_has_a_preview_too(user):
    user.make("in.png", "-s 320x180")
    user.dehaze("in.png", "sheet.png", "--preview")
    user.dehaze("in.png", "out.png")
    sheet, clear = (cv2.imread(str(user.folder / name)) for name in ("sheet.png", "out.png"))
    assert np.abs(sheet[28:, 648:968].astype(int) - clear).max() <= 1
