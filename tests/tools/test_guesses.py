# SPDX-License-Identifier: LGPL-2.1-or-later
"""A usual clip starts with no trials, and ends as it would have with them."""

import re
import shlex

import pytest

from .user import HDR10, TOOL

pytestmark = pytest.mark.host_driver

WITH_SOUND = "-f lavfi -i sine=duration=0.2"


def watch_ffmpeg(user, action=":"):
    """Returns the file that gets each command line. `action` is the shell's, before a real run."""
    folder = user.folder.with_suffix(".bin")
    folder.mkdir()
    (folder / "ffprobe").symlink_to(user.build / "ffprobe")
    (folder / "ffmpeg").write_text(
        f'#!/bin/sh\necho "$*" >>"$0.calls"\ncase "$*" in *" -stats "*) {action};; esac\n'
        f'exec {shlex.quote(str(user.build / "ffmpeg"))} "$@"\n'
    )
    (folder / "ffmpeg").chmod(0o755)
    user.env["CLEARFRAME_BIN"] = str(folder)
    return folder / "ffmpeg.calls"


def printed_lines(said):
    return re.findall("^Running: (.*)", said, re.M)


@pytest.mark.parametrize("nvenc", ["1", "0"])
def test_a_usual_clip_is_filtered_only_once(user, nvenc):
    user.film("in.mp4", WITH_SOUND, seconds=0.2)
    user.give_to_nvdec("in.mp4")
    user.env["CF_DRIVER_NVENC"] = nvenc
    calls = watch_ffmpeg(user)
    user.dehaze("in.mp4", "out.mp4")
    assert calls.read_text().count("dehaze_cuda") == 1
    assert calls.read_text().count("-init_hw_device") == 2


@pytest.mark.parametrize(
    ("source", "recipe", "output", "nvdec", "environment"),
    [
        ("in.mp4", WITH_SOUND, "out.mp4", True, {}),
        ("in.mp4", "-pix_fmt yuv420p10le -color_range pc -c:v libx265", "out.mkv", True, {}),
        ("in.mp4", HDR10, "out.mp4", True, {"CF_DRIVER_NVENC": "0"}),
        ("in.mp4", "", "out.mp4", True, {"CF_DRIVER_DEVICES": "0"}),
        ("in.mp4", "", "out.mp4", False, {}),
        ("in.mkv", f"{WITH_SOUND} -c:a pcm_mulaw", "out.mp4", True, {}),
    ],
    ids=["usual", "full range", "no NVENC", "no GPU", "no NVDEC", "sound to convert"],
)
def test_the_command_is_the_one_that_trials_choose(
    user, source, recipe, output, nvdec, environment
):
    user.film(source, recipe, seconds=0.2)
    if nvdec:
        user.give_to_nvdec(source)
    user.env |= environment
    guessed = user.run(TOOL, source, output)
    assert guessed.returncode == 0
    assert b"rror" not in guessed.stderr

    # Nothing is guessed for a URL.
    tried = user.dehaze(f"file://{user.folder / source}", output, "--overwrite")
    as_for_a_file = re.sub(r"-rw_timeout \d+ -i file://", "-i file:", tried)
    assert guessed.stdout.decode() == as_for_a_file


def test_a_guess_that_fails_late_leaves_nothing_behind(user):
    user.film("in.mp4", seconds=0.2)
    late = (
        'for last; do :; done; echo junk >"${last#file:}.part"; echo "[info] frame=1" >&2; exit 1'
    )
    watch_ffmpeg(user, f'case "$*" in *-hwaccel*) {late};; esac')
    first, second = printed_lines(user.dehaze("in.mp4", "out.mp4"))
    assert ("-hwaccel" in first, "-hwaccel" in second) == (True, False)
    assert set(user.files()) == {"in.mp4", "out.mp4"}
    user.assert_dehazed("in.mp4", "out.mp4")


def test_a_late_failure_of_the_right_guess_is_not_run_again(user):
    user.film("in.mp4", seconds=0.2)
    calls = watch_ffmpeg(user, 'printf "[info] frame=1\\n[error] No room\\n" >&2; exit 1')
    assert "ffmpeg failed: No room" in user.refusal("in.mp4", "out.mp4", "--cpu")
    assert calls.read_text().count(" -stats ") == 1
    assert set(user.files()) == {"in.mp4"}
