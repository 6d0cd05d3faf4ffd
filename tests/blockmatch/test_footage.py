# SPDX-License-Identifier: LGPL-2.1-or-later
"""blockmatch on real images: ground truth, the prior art's results, and the manual's recipes."""

import cv2
import numpy as np
import pytest
from harness.manual_pages import code, run_code, section

from blockmatch.checks import check_against_reference, errors_of, field_of, moved_pair, run

MIDDLEBURY_RADII = {"rubberwhale": 6, "venus": 11, "urban2": 23}
SENTINEL_SHIFTS = {"u025_v000": (0.25, 0), "u050_v000": (0.5, 0), "u025_v025": (0.25, 0.25)}

# Whole pictures are too slow for the host-run driver.
on_cpu_and_gpu = pytest.mark.parametrize(
    "backend", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)]
)


def load(data_dir, stem, *suffixes):
    paths = [data_dir / f"motion/{stem}_{suffix}.png" for suffix in suffixes]
    return [cv2.imread(str(path), cv2.IMREAD_UNCHANGED) for path in paths]


def true_flow(path):
    width, height = np.fromfile(path, "<i4", 2, offset=4)
    return np.fromfile(path, "<f4", offset=12).reshape(height, width, 2).transpose(2, 0, 1)


@on_cpu_and_gpu
@pytest.mark.parametrize(
    ("options", "limit"), [({"block": 21}, 0.972), ({"block": 9, "clean": 1}, 0.28)], ids=str
)
@pytest.mark.long_footage
def test_middlebury(ffmpeg, data_dir, backend, options, limit):
    means = []
    for name, radius in MIDDLEBURY_RADII.items():
        field = field_of(ffmpeg, backend, *load(data_dir, name, 10, 11), radius=radius, **options)
        truth = true_flow(data_dir / f"motion/{name}_10.flo")
        inner = (slice(10 + radius, -10 - radius),) * 2
        known = (np.abs(truth) < 1e9).all(0)[inner]
        means.append(np.hypot(*(np.nan_to_num(field[:2]) - truth))[inner][known].mean())
    assert np.mean(means) <= limit


@on_cpu_and_gpu
@pytest.mark.parametrize("name", SENTINEL_SHIFTS)
def test_sentinel(ffmpeg, data_dir, backend, name):
    pair = load(data_dir, f"sentinel2_{name}", 1, 2)
    u, v = field_of(ffmpeg, backend, *pair, block=21, radius=3, subpixel="gaussian")[:2]
    true_u, true_v = SENTINEL_SHIFTS[name]
    assert np.hypot(u - true_u, v - true_v)[13:-13, 13:-13].mean() <= 0.08


@on_cpu_and_gpu
def test_sea_ice_is_found_beyond_the_radius(ffmpeg, data_dir, backend):
    field = field_of(ffmpeg, backend, *load(data_dir, "seaice", 1, 2), block=31, radius=8, levels=3)
    stays_in_frame = field[:, :-50, 45:]
    assert (np.hypot(stays_in_frame[0] + 28, stays_in_frame[1] - 35) < 3).mean() > 0.9


@on_cpu_and_gpu
def test_sea_ice_is_not_matched_within_the_default_radius(ffmpeg, data_dir, backend):
    result = run(ffmpeg, backend, *load(data_dir, "seaice", 1, 2))
    assert np.isfinite(result.frame.planes[0]).mean() < 0.01
    assert "raise radius or levels" in result.log


@on_cpu_and_gpu
def test_landsat_7_stripes(ffmpeg, data_dir, backend):
    pair = [cv2.imread(str(data_dir / f"ordinary/stripes-{n}.png"), -1) for n in (1, 2)]
    errors = errors_of(field_of(ffmpeg, backend, *pair, nodata=0), 3, 2)[pair[0] != 0]
    assert (errors <= 1).mean() > 0.9
    assert (errors > 1).mean() < 0.002


def test_the_edge_of_a_landsat_scene(ffmpeg, data_dir, backend):
    (scene,) = load(data_dir, "landsat8", "nodata")
    first, second = scene[220:270, 40:100], scene[221:271, 41:101]
    assert 0.1 < (first == 0).mean() < 0.9
    check_against_reference(ffmpeg, backend, first, second, 0, block=11, radius=2)


@on_cpu_and_gpu
def test_prior_art_with_several_sizes(ffmpeg, data_dir, backend):
    theirs = np.load(data_dir / "expected/rubberwhale_sizes9to15_radius5.npz")
    pair = load(data_dir, "rubberwhale", 10, 11)
    u, v, score, size = field_of(
        ffmpeg, backend, *pair, min_block=9, radius=5, subpixel="none", verify=0
    )
    inner = ~np.isnan(theirs["u"])
    assert np.abs(score - theirs["score"])[inner].max() < 1e-5
    # The rest are ties, as their equal scores show.
    assert ((u == theirs["u"]) & (v == theirs["v"]) & (size == theirs["size"]))[
        inner
    ].mean() > 0.999


@on_cpu_and_gpu
def test_prior_art_with_no_data(ffmpeg, data_dir, backend):
    theirs = np.load(data_dir / "expected/piv_size21_radius8.npz")
    pair = [np.uint16(image) + 1 for image in load(data_dir, "piv", "a", "b")]
    u, v, score, _ = field_of(ffmpeg, backend, *pair, block=21, nodata=0, subpixel="none", verify=0)
    inner = theirs["u"] != -128
    assert ((u == theirs["u"]) & (v == theirs["v"]))[inner].mean() > 0.9999
    assert np.abs(255 * score - 0.5 - theirs["score255"])[inner].max() < 0.501


@pytest.mark.cuda
def test_the_manuals_stored_fields(ffmpeg, tmp_path):
    pair = moved_pair(57, 45, 2, -1, np.uint16)
    for name, image in zip(("before", "after"), pair, strict=True):
        cv2.imwrite(str(tmp_path / f"{name}.tif"), image)
    text = section("blockmatch", "Storing a field")
    # The size of a whole scene becomes that of the small pair.
    for large, small in {"14941": "57", "15661": "45"}.items():
        text = text.replace(large, small)
    run_code(ffmpeg, code(text, "sh"), "sh", tmp_path)
    saving = "np.savez('read', raw=[u, v, score, size], exr=exr_field)"
    run_code(ffmpeg, code(text, "python") + saving, "python", tmp_path)

    read = np.load(tmp_path / "read.npz")
    whole = field_of(ffmpeg, "cuda", *pair, block=31, radius=3, step=2, nodata=0)
    assert np.nanmedian(whole[:2], (1, 2)) == pytest.approx([2, -1], abs=0.05)
    assert np.array_equal(read["raw"], whole, equal_nan=True)
    assert np.array_equal(read["exr"], whole, equal_nan=True)
