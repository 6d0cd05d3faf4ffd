# SPDX-License-Identifier: LGPL-2.1-or-later
"""bench/score on folders as people keep them."""

import cv2
import numpy as np
import pytest
from harness import hazy_scene

from dehaze.score_table import run_score, score


def write(folder, pictures):
    for name, picture in pictures.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        is_text = isinstance(picture, bytes)
        path.write_bytes(picture if is_text else cv2.imencode(path.suffix, picture)[1].tobytes())


def gray(level, side=16):
    return np.full((side, side, 3), level, np.uint8)


@pytest.mark.parametrize(
    ("hazy", "clear"),
    [
        ("road.hazy.png", "road.clear.png"),
        ("Road_Hazy.PNG", "road_GT.bmp"),
        ("hazy/road.png", "gt/road.png"),
        ("-it's: a road hazy.png", "-it's: a road clear.png"),
    ],
)
def test_flat_pictures_get_their_known_scores(build_dir, tmp_path, hazy, clear):
    write(tmp_path, {hazy: gray(110), clear: gray(100), "notes.txt": b"", "._road.png": b""})
    (row,) = score(build_dir, tmp_path).values()
    assert list(row) == ["No filter", "`classic`", "`auto`"]
    # 20 log10(255 / 10), and (2 · 110 · 100 + 2.55²) / (110² + 100² + 2.55²).
    assert row["No filter"] == (28.13, 0.995)


def test_sets_are_averaged_and_other_filters_are_scored(build_dir, tmp_path):
    for seed in range(2):
        for role, density in (("hazy", 1), ("clear", 0)):
            picture = (255 * hazy_scene(96, 64, seed, density)[22:]).astype(np.uint8)
            write(tmp_path, {f"town-{seed}.{role}.png": picture})
    mean = score(build_dir, tmp_path, "--also", "dehaze=strength=0")["town"]
    each = [row["`auto`"] for row in score(build_dir, tmp_path, "--each").values()]
    assert mean["`auto`"] == pytest.approx(np.mean(each, axis=0), abs=0.011)
    assert mean["`auto`"][0] > mean["No filter"][0] + 3
    assert mean["`dehaze=strength=0`"] == mean["No filter"]


@pytest.mark.parametrize(
    ("pictures", "words"),
    [
        ({}, "not a folder with pictures"),
        ({"a.hazy.png": gray(1)}, "has no partner"),
        ({"a.png": gray(1)}, "neither hazy nor clear"),
        ({"a.hazy.png": gray(1), "a.hazy.jpg": gray(1)}, "both the hazy picture"),
        ({"a.hazy.png": gray(1), "a.clear.png": gray(1, 20)}, "differ in size"),
        ({"a.hazy.png": gray(1, 8), "a.clear.png": gray(1, 8)}, "too small"),
        ({"a.hazy.png": gray(1), "a.clear.png": b"text"}, "not a picture"),
    ],
)
def test_a_bad_folder_is_refused_with_the_cause(build_dir, tmp_path, pictures, words):
    write(tmp_path, pictures)
    done = run_score(build_dir, tmp_path)
    assert done.returncode == 1
    assert words in done.stderr
    assert "Traceback" not in done.stderr
