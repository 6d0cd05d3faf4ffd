# SPDX-License-Identifier: LGPL-2.1-or-later
"""Neither tool replaces a file unasked, or passes a fragment off as the whole."""

import os
import pty
import re
import signal
import subprocess
import time
from pathlib import Path

import pytest

from .user import FLEET, TOOL

each_tool = pytest.mark.parametrize("tool", [TOOL, FLEET], ids=lambda tool: tool.name)
EARLIER = b"an earlier result"
NOISY = "-vf noise=alls=10:allf=t -preset ultrafast"
H264 = f"{NOISY} -c:v libx264 -g 25"
HEVC = f"{NOISY} -c:v libx265 -x265-params log-level=none:keyint=25"


@pytest.fixture
def output(user):
    (user.folder / "out.mkv").write_bytes(EARLIER)
    return user.folder / "out.mkv"


def test_a_glob_of_two_pictures_costs_neither(user):
    user.make("a.jpg")
    user.make("b.jpg", "-vf hflip")
    before = user.files()
    assert "b.jpg exists" in user.refusal("a.jpg", "b.jpg")
    assert user.files() == before


@each_tool
def test_a_file_is_replaced_only_when_asked_and_keeps_its_permissions(user, output, tool):
    user.make("in.mkv")
    output.chmod(0o600)
    assert "--overwrite" in user.refusal("in.mkv", "out.mkv", "--cpu", tool=tool)
    assert output.read_bytes() == EARLIER
    user.succeed(tool, "in.mkv", "out.mkv", "--cpu", "--overwrite")
    assert (len(user.frames("out.mkv")), output.stat().st_mode & 0o777) == (3, 0o600)
    assert set(user.files()) == {"in.mkv", "out.mkv"}


@pytest.mark.parametrize(("answer", "status"), [("y", 0), ("", 1), ("no", 1)])
def test_a_terminal_is_asked(user, output, answer, status):
    user.make("in.mkv")
    keyboard, terminal = pty.openpty()
    os.write(keyboard, f"{answer}\n".encode())
    command = [TOOL, "in.mkv", "out.mkv", "--cpu"]
    done = subprocess.run(command, cwd=user.folder, env=user.env, stdin=terminal, stderr=terminal)
    assert b"Replace it?" in os.read(keyboard, 1000)
    assert (done.returncode, output.read_bytes() == EARLIER) == (status, bool(status))


def test_the_sample_replaces_no_picture(user):
    (user.folder / "dehaze-sample.png").write_bytes(EARLIER)
    assert "Before and after: dehaze-sample-2.png" in user.dehaze()
    assert user.files()["dehaze-sample.png"] == EARLIER


def processes_in(folder):
    """The command lines that name it."""
    lines = []
    for process in Path("/proc").glob("[0-9]*"):
        try:
            lines.append((process / "cmdline").read_bytes())
        except OSError:
            continue
    return [line for line in lines if bytes(folder) + b"/" in line]


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.mark.parametrize(
    ("tool", "name"),
    [*((TOOL, name) for name in "INT TERM HUP QUIT KILL".split()), (FLEET, "HUP"), (FLEET, "KILL")],
)
def test_a_signal_leaves_what_was_there_and_no_child(user, output, tool, name):
    user.film("in.mkv", seconds=60, size="32x32")
    args = ["in.mkv", "out.mkv", "--cpu", "--overwrite"]
    command = ["env", "--default-signal", tool, *args, "--", "-vf", "realtime"]
    with subprocess.Popen(command, cwd=user.folder, env=user.env) as run:
        wait_until(lambda: any(b"-stats" in line for line in processes_in(user.folder)))
        run.send_signal(signal.Signals[f"SIG{name}"])
    assert run.returncode != 0
    wait_until(lambda: not processes_in(user.folder))
    assert output.read_bytes() == EARLIER
    if name == "KILL":  # the next run clears up
        user.succeed(tool, *args, "--", "-t", "1")
    if tool == TOOL or name == "KILL":
        assert set(user.files()) == {"in.mkv", "out.mkv"}


@each_tool
def test_a_full_disk_leaves_what_was_there(user, output, tool):
    user.film("in.mkv", seconds=2, size="64x48")
    script = 'ulimit -f 100; exec "$0" in.mkv out.mkv --cpu --overwrite -- -c:v rawvideo'
    result = user.run("sh", "-c", script, tool)
    assert (result.returncode, b"ffmpeg failed" in result.stderr) == (1, True)
    assert output.read_bytes() == EARLIER


def cut(data):
    return data[: len(data) // 2 + 1]


def holed(data):
    middle = len(data) // 2
    return data[:middle] + bytes(4000) + data[middle + 4000 :]


@pytest.mark.parametrize(
    ("tool", "name", "recipe", "harm"),
    [
        (TOOL, "in.mp4", f"{H264} -movflags faststart", cut),
        (TOOL, "in.mp4", H264, holed),
        (TOOL, "in.mkv", H264, cut),
        (TOOL, "in.ts", HEVC, cut),
        (TOOL, "in.ts", HEVC, holed),
        (TOOL, "in.avi", "-c:v mjpeg", cut),
        (TOOL, "in.wmv", "", cut),
        (TOOL, "in.y4m", "", cut),
        (FLEET, "in.mkv", H264, cut),
        (FLEET, "in.ts", HEVC, cut),
        (FLEET, "in.mp4", H264, holed),
    ],
)
def test_damaged_input_goes_to_a_partial_file(user, output, tool, name, recipe, harm):
    user.film(name, recipe, seconds=4, size="96x64")
    (user.folder / name).write_bytes(harm((user.folder / name).read_bytes()))
    args = ["--cpu", "--overwrite", *["--chunk=1", "temporal=1"] * (tool == FLEET)]
    said = user.refusal(name, "out.mkv", *args, tool=tool)
    read = re.search(r"is damaged: .*\. (\d+)( of \d+)? frames were read.*out.partial.mkv", said)
    assert 30 < int(read[1]) == len(user.frames("out.partial.mkv"))
    assert output.read_bytes() == EARLIER


def test_an_avi_cut_between_two_frames_is_noticed(user):
    user.film("in.avi", "-c:v mjpeg", seconds=4, size="64x48")
    os.truncate(
        user.folder / "in.avi", int(user.probe("in.avi", "-show_packets")["packets"][50]["pos"]) - 8
    )
    assert "50 of 100 frames were read" in user.refusal("in.avi", "out.mkv", "--cpu")


def test_a_partial_file_replaces_nothing(user):
    user.film("out.partial.mkv", H264, seconds=2, size="64x48")
    damaged = cut((user.folder / "out.partial.mkv").read_bytes())
    (user.folder / "out.partial.mkv").write_bytes(damaged)
    assert "out.partial-2.mkv" in user.refusal("out.partial.mkv", "out.mkv", "--cpu", "--overwrite")
    assert user.files()["out.partial.mkv"] == damaged


@pytest.mark.parametrize(
    "script",
    [
        "cat whole.ts whole.ts >in.ts",
        "tail -c +5001 whole.ts >in.ts",
        '"$0" -i whole.ts -c copy w.mp4 && "$0" -ss 1.3 -i w.mp4 -c copy -t 1 in.mp4',
        '"$0" -i whole.ts -vf "select=lt(n\\,9)+not(mod(n\\,30))" -fps_mode vfr in.avi',
    ],
    ids=["joined", "begun between key frames", "an edit list", "skipped frames"],
)
def test_what_only_looks_damaged_is_written(user, script):
    user.film("whole.ts", H264, seconds=3, size="64x48")
    user.succeed("sh", "-c", script, user.build / "ffmpeg")
    (source,) = user.folder.glob("in.*")
    assert "Wrote" in user.dehaze(source.name, "out.mkv", "--cpu")
    assert len(user.frames("out.mkv")) == len(user.frames(source.name))
