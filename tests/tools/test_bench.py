# SPDX-License-Identifier: LGPL-2.1-or-later
"""Every row of the benchmark runs, and its arithmetic is right. No speed is asserted."""

import subprocess
import sys

import cv2
import numpy as np
import pytest
from benchmark import Bench, Result, Size, chain, results, scene
from families.dehaze import dark_channel_dehaze
from harness import CHECKOUT

BENCH = CHECKOUT / "bench"


def run(ffmpeg, *args):
    command = [sys.executable, BENCH / "run", "--smoke", "--build-dir", ffmpeg.build_dir, *args]
    environment = ffmpeg.environment(None if ffmpeg.on_gpu else {"dry_run": 1})
    return subprocess.run(command, env=environment, capture_output=True, text=True, check=False)


def table(text):
    lines = [line for line in text.splitlines() if line.startswith("| ")]
    heading, *rows = ([cell.strip() for cell in line.split("|")[1:-1]] for line in lines)
    return [dict(zip(heading, row, strict=True)) for row in rows]


@pytest.mark.cuda
def test_every_row_runs_and_one_that_fails_loses_no_other(ffmpeg):
    done = run(ffmpeg)
    rows = table(done.stdout)
    assert done.stdout.startswith("GPU: ")
    # The host-run driver has no decoder.
    failing = [row for row in rows if "NVDEC" in row["Work"] and not ffmpeg.on_gpu]
    assert [row for row in rows if row["Verdict"] == "FAILED"] == failing, done.stderr
    assert done.returncode == (1 if failing else 0)
    assert all(f"{row['Work']} failed: " in done.stderr for row in failing)
    filters = [row for row in rows if row["Work"].startswith("dehaze_cuda")]
    assert len(filters) >= 4
    for row in filters:
        assert np.isfinite([float(row[name]) for name in ("Alone", "In ffmpeg", "Copy")]).all()
        assert ffmpeg.on_gpu or float(row["Scratch, MB"].split()[0]) > 0


def test_cpu_rows_run_alone(ffmpeg):
    done = run(ffmpeg, "dehaze", "--cpu-only", "--only", "One Thread")
    assert done.returncode == 0, done.stderr
    (row,) = table(done.stdout)
    assert float(row["Alone"]) > 0
    assert float(row["Peers"].split()[1]) == pytest.approx(40 * float(row["Target"]), rel=0.02)


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["dehze"], "'dehze' is not one of: "),
        (["--only", "8K"], "The rows are:"),
        (["--build-dir", "nowhere"], "nowhere/ffmpeg is missing"),
    ],
)
def test_a_bad_request_is_explained(ffmpeg, args, message):
    done = run(ffmpeg, *args)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr


@pytest.mark.host_driver
def test_copies_side_by_side_each_filter_every_frame(ffmpeg, tmp_path):
    clip = Bench(ffmpeg.build_dir, tmp_path, smoke=True).clip("nv12", Size(64, 32))

    def launches(copies):
        graph = "[0]hwupload[in0];" + chain.side_by_side("dehaze_cuda", copies, 1)
        args = ["-init_hw_device", "cuda", *clip.input_args(2), "-filter_complex", graph]
        return ffmpeg.run(*args, "-f", "null", "-").report["launches"]

    assert launches(3) == 3 * launches(1) > 0


def test_the_rate_leaves_out_the_start_up_and_a_stall():
    stamps = [0, 900_000, 902_000, 904_000, 990_000]
    log = "".join(f"[showinfo@stamp @ 0x1] n: 0 pts:{stamp:7} pts_time:0\n" for stamp in stamps)
    assert chain.ms_per_frame(chain.stamp_times(log, 5), 4) == 0.5
    with pytest.raises(RuntimeError, match="lost frames"):
        chain.stamp_times(log, 6)


def test_streams_count_only_while_all_of_them_run():
    # From 10 to 30 ms, one passes two intervals of five frames, and the other one.
    assert chain.ms_per_frame_together([[0, 1, 10, 20, 30], [10, 30, 31]], 5) == 20 / 15
    with pytest.raises(RuntimeError, match="ended before"):
        chain.ms_per_frame_together([[0, 1], [2, 3]], 5)


@pytest.mark.parametrize(
    ("result", "verdict"),
    [
        (Result(alone=1, in_ffmpeg=2, target=2), "met"),
        (Result(alone=1, in_ffmpeg=3, target=2), "time 50.0% over"),
        (Result(alone=3, in_ffmpeg=1, target=2), "time 50.0% over"),
        (Result(alone=1, target=2, scratch_mb=20, scratch_limit_mb=16), "memory 25.0% over"),
        (Result(alone=1), ""),
    ],
)
def test_a_target_must_hold_by_both_methods(result, verdict):
    (row,) = table(f"{results.HEADING}\n{results.line('work', result, failed=False)}")
    assert row["Verdict"] == verdict


def test_the_dehaze_peer_clears_the_scene():
    hazy = scene.hazy_scene(640, 360)
    cleared = dark_channel_dehaze(
        np,
        lambda plane: cv2.erode(plane, np.ones((15, 15), np.uint8)),
        lambda plane: cv2.blur(plane, (31, 31)),
        list(cv2.split(hazy)),
    )
    assert np.min(cleared, axis=0).mean() < 0.4 * hazy.min(axis=2).mean()
    assert np.std(cleared) > 1.3 * hazy.std()
