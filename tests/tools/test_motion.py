# SPDX-License-Identifier: LGPL-2.1-or-later
"""`clearframe motion` on plain pictures: its defaults, tiles, PIV files, folders and refusals."""

import os
import pty
import subprocess
import termios

import cv2
import numpy as np
import pytest
from blockmatch.checks import errors_of, field_of, moved_pair, texture, waves
from harness.manual_pages import code, section

from tools.user import TOOL

CLEARFRAME = TOOL.with_name("clearframe")


def motion(user, *args):
    return os.fsdecode(user.succeed(CLEARFRAME, "motion", *args))


def save(user, images, names=("a.png", "b.png")):
    for name, image in zip(names, images, strict=True):
        (user.folder / name).parent.mkdir(exist_ok=True)
        cv2.imwrite(str(user.folder / name), image)
    return names


def vectors(user, name="o.npz"):
    with np.load(user.folder / name) as field:
        return np.array([field["vx"], field["vy"]])


def test_half_a_scene_that_has_moved_far_needs_no_options(user):
    y, x = np.mgrid[:160, :200]
    noise = np.random.default_rng(0).normal(0, 2, (2, *x.shape))
    has_moved = y >= 80
    pair = np.uint8(255 * np.array([waves(x, y), waves(x - 13.3 * has_moved, y)]) + noise)
    assert "Note" not in motion(user, *save(user, pair), "o.npz")
    errors = errors_of(vectors(user), 13.3 * has_moved, 0)
    assert np.isfinite(errors).mean() > 0.85
    assert np.nanmedian(errors) < 0.08 and (errors > 1).mean() < 0.02


def test_the_reach_is_found_for_sea_ice(user, data_dir):
    pair = [data_dir / f"motion/seaice_{n}.png" for n in (1, 2)]
    motion(user, *pair, "o.npz", "step=4")
    errors = errors_of(vectors(user), -28, 35)
    assert np.isfinite(errors[:-12, 10:]).mean() > 0.75
    assert (errors > 4).sum() < 0.02 * np.isfinite(errors).sum()
    assert "raise radius or levels" in motion(user, *pair, "near.npz", "step=4", "radius=8")
    assert np.isfinite(vectors(user, "near.npz")).mean() < 0.01


def test_landsat_7_stripes(user, data_dir):
    pair = [data_dir / f"ordinary/stripes-{n}.png" for n in (1, 2)]
    motion(user, *pair, "o.npz", "nodata=0")
    errors = errors_of(vectors(user), 3, 2)[cv2.imread(str(pair[0]), -1) != 0]
    assert (errors <= 1).mean() > 0.9 and (errors > 1).mean() < 0.002


@pytest.mark.parametrize(
    ("is_tall", "options"),
    [(False, {"step": 3, "radius": 6}), (True, {"step": 5, "radius": 3, "levels": 2, "clean": 1})],
    ids=str,
)
def test_tiles_give_the_field_of_the_whole(user, ffmpeg, is_tall, options):
    first = np.uint8(1 + 254 * texture(3600, 48, blur=1.5))
    y, x = np.indices(first.shape, np.float32)
    second = cv2.remap(first, x - 4 * np.sin(x / 50), y + 0.4, cv2.INTER_CUBIC)
    second[10:30, 3060:3080] = 0
    pair = [np.ascontiguousarray(image.T) if is_tall else image for image in (first, second)]
    words = [f"{name}={value}" for name, value in options.items()]
    motion(user, *save(user, pair), "o.npz", "nodata=0", *words)
    whole = field_of(ffmpeg, "cpu", *pair, nodata=0, passes=2, outliers=3, **options)
    assert np.isfinite(whole[0]).mean() > 0.8
    assert np.array_equal(vectors(user), whole[:2], equal_nan=True)


@pytest.mark.cuda
def test_a_gpu_gives_the_cpus_field(user):
    names = save(user, moved_pair(56, 40, 2, -1, np.uint16))
    assert "on a GPU" in motion(user, *names, "gpu.npz", "radius=3", "step=4", "--gpu")
    assert "on the CPU" in motion(user, *names, "o.npz", "radius=3", "step=4")
    assert np.nanmedian(errors_of(vectors(user), 2, -1)) < 0.05
    assert np.allclose(vectors(user, "gpu.npz"), vectors(user), atol=1e-3, equal_nan=True)


def test_a_terminal_shows_progress(user):
    names = save(user, moved_pair(56, 40, 2, -1))
    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 80))
    command = [CLEARFRAME, "motion", *names, "o.npz"]
    subprocess.run(command, cwd=user.folder, env=user.env, stderr=terminal, check=True)
    os.close(terminal)
    assert b"Matching:" in os.read(screen, 10_000)
    os.close(screen)


def test_the_manuals_piv_example(user):
    y, x = np.mgrid[:96, :128]
    frames = [np.uint8(255 * waves(x - 2.5 * n, y + 1.25 * n)) for n in (0, 1)]
    names = ["a.png", "b.png", *(f"frames/{n}.png" for n in (8, 9, 10, 11))]
    save(user, frames * 2 + frames[::-1], names)
    user.env["PATH"] = f"{CLEARFRAME.parent}{os.pathsep}{user.env['PATH']}"
    user.succeed("sh", "-ec", code(section("motion", "PIV"), "sh"))

    table = np.genfromtxt(user.folder / "flow.csv", delimiter=",", names=True)
    assert table.dtype.names == ("x", "y", "vx", "vy", "speed", "score")
    scale, dt = 0.0001, 0.002
    assert np.allclose(
        [table["x"], table["y"]], scale * np.array([x, y])[:, ::8, ::8].reshape(2, -1)
    )
    expected = np.array([2.5, -1.25, np.hypot(2.5, 1.25)]) * scale / dt
    found = [np.nanmedian(table[name]) for name in ("vx", "vy", "speed")]
    assert found == pytest.approx(expected, rel=0.01)
    assert cv2.imread(str(user.folder / "flow.png")).std(2).mean() > 10  # it has colour

    assert sorted(os.listdir(user.folder / "fields")) == ["10_11.npz", "8_9.npz"]
    for name, sign in (("8_9", 1), ("10_11", -1)):
        found = np.nanmedian(vectors(user, f"fields/{name}.npz"), (1, 2))
        assert found == pytest.approx(sign * expected[:2], rel=0.01)
    assert np.load(user.folder / "fields/8_9.npz")["unit"] == "m/s"


def test_a_folder_goes_on_past_a_bad_frame(user):
    scene = np.uint8(255 * texture(60, 40))
    names = [f"my frames/é {n}.png" for n in range(4)]
    save(user, [scene[:, left : left + 48] for left in (0, 1, 3, 3)], names)
    (user.folder / names[3]).write_bytes(b"not a picture")
    log = user.refusal("motion", "my frames", "out", "--type", "npz", tool=CLEARFRAME)
    assert "1 of 3 are not done" in log and names[3] in log
    assert sorted(os.listdir(user.folder / "out")) == ["é 0_é 1.npz", "é 1_é 2.npz"]
    assert np.nanmedian(vectors(user, "out/é 0_é 1.npz")[0]) == -1
    assert np.nanmedian(vectors(user, "out/é 1_é 2.npz")[0]) == -2


@pytest.mark.parametrize(
    ("args", "message"),
    [
        ("a.png b.png", "Give BEFORE, AFTER and OUTPUT"),
        ("a.png b.png o.png", "must end in one of"),
        ("a.png b.png old.csv", "--overwrite"),
        ("a.png b.png o.csv --plot a.png --overwrite", "is the input"),
        ("a.png b.png o.csv --days 0", "above zero"),
        ("a.png b.png o.csv blok=9", "blok"),
        ("a.png b.png o.csv --band 2", "has no band 2"),
        ("a.png small.png o.csv", "Give images of one size"),
        ("a.png cut.png o.csv", "Cannot read cut.png"),
        ("a.png b.png o.csv --mask black.png", "Check the mask"),
        ("a.png b.png o.csv --stable black.png", "too few"),
    ],
)
def test_a_refusal_names_the_cause_and_changes_no_file(user, args, message):
    first, second = moved_pair(48, 40, 1, 1)
    save(user, [first, second, first[1:], 0 * first], ["a.png", "b.png", "small.png", "black.png"])
    (user.folder / "cut.png").write_bytes((user.folder / "b.png").read_bytes()[:900])
    (user.folder / "old.csv").write_text("mine")
    before = user.files()
    assert message in user.refusal("motion", *args.split(), tool=CLEARFRAME)
    assert user.files() == before
