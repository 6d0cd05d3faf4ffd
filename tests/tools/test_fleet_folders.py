# SPDX-License-Identifier: LGPL-2.1-or-later
"""Which videos of a folder dehaze-fleet finds, and which it counts as done."""

import os
import shutil
import subprocess
import time

import pytest

from .user import FLEET


@pytest.fixture
def user(user):
    (user.folder / "in").mkdir()
    return user


def fleet(user, *args):
    return user.succeed(FLEET, "in", "out", "--cpu", *args).decode()


def written(user):
    files = [path for path in user.folder.glob("out/**/[!.]*") if path.is_file()]
    return sorted(str(path.relative_to(user.folder / "out")) for path in files)


def test_recorders_files_and_linked_folders_are_found(user):
    (user.folder / "elsewhere").mkdir()
    (user.folder / "in/linked").symlink_to("../elsewhere")
    (user.folder / "elsewhere/loop").symlink_to("../in")
    (user.folder / "in/notes.TXT").touch()
    user.film("in/a.h264", size="64x48")
    user.film("in/b.VOB", size="64x48")
    user.film("elsewhere/c.dav", "-f mpeg", size="64x48")
    assert "1 other files left out (.txt)" in fleet(user)
    assert written(user) == ["a.h264", "b.VOB", "linked/c.mp4"]
    user.assert_dehazed("elsewhere/c.dav", "out/linked/c.mp4")


def test_a_folder_is_written_as_another_type(user):
    for name in ("a.mp4", "b.mp4", "b.avi"):
        user.film(f"in/{name}", size="64x48")
    fleet(user, "--type=mov", "--", "-c:v", "prores_ks")
    assert written(user) == ["a.mov", "b.avi.mov", "b.mp4.mov"]
    assert user.streams("out/a.mov")[0]["codec_name"] == "prores"


@pytest.mark.parametrize("ledger", ["kept", "lost"])
def test_a_cut_or_outdated_output_is_reported_and_then_redone(user, ledger):
    for name in "abc":
        user.film(f"in/{name}.mkv", size="64x48")
    fleet(user)
    if ledger == "lost":
        (user.folder / "out/.clearframe.jsonl").unlink()
    os.truncate(user.folder / "out/a.mkv", (user.folder / "out/a.mkv").stat().st_size * 3 // 4)
    user.film("in/b.mkv", "-vf hflip", size="64x48")
    before = {name: (user.folder / "out" / name).read_bytes() for name in written(user)}

    said = user.refusal("in", "out", "--cpu", tool=FLEET)
    assert "2 of 3 videos are not done" in said
    assert "a.mkv is not done: it is cut short" in said
    assert "b.mkv is not done: its input" in said
    assert before == {name: (user.folder / "out" / name).read_bytes() for name in before}

    assert "2 videos to dehaze, 1 already" in fleet(user, "--overwrite")
    for name in "ab":
        user.assert_dehazed(f"in/{name}.mkv", f"out/{name}.mkv")
    assert "0 videos to dehaze, 3 already" in fleet(user)


def test_other_options_are_not_taken_for_done(user):
    user.film("in/a.mkv", size="64x48")
    fleet(user)
    assert "other options" in user.refusal("in", "out", "--cpu", "strength=0.5", tool=FLEET)


def test_a_damaged_video_is_saved_once_and_reported_each_time(user):
    user.film("in/a.mkv", seconds=2, size="64x48")
    os.truncate(user.folder / "in/a.mkv", (user.folder / "in/a.mkv").stat().st_size * 3 // 4)
    for _ in range(2):
        assert "in/a.mkv is damaged" in user.refusal("in", "out", "--cpu", tool=FLEET)
        assert written(user) == ["a.partial.mkv"]


def test_a_video_added_after_a_kill_does_not_block_the_resume(user):
    user.film("in/b.mkv", seconds=0.2, size="32x32")
    user.film("in/c.mkv", seconds=60, size="32x32")
    args = ("--", "-vf", "realtime")
    with subprocess.Popen(
        [FLEET, "in", "out", "--cpu", *args], cwd=user.folder, env=user.env
    ) as run:
        while not list(user.folder.glob("out/*/*/*.out")):
            assert run.poll() is None
            time.sleep(0.02)
        run.kill()
    (user.folder / "in/c.mkv").unlink()
    shutil.copy(user.folder / "in/b.mkv", user.folder / "in/a.mkv")
    said = fleet(user, *args)
    assert ("Dehazed in/a.mkv" in said, "Dehazed in/b.mkv" in said) == (True, False)
    assert written(user) == ["a.mkv", "b.mkv"]
