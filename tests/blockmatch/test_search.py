# SPDX-License-Identifier: LGPL-2.1-or-later
"""blockmatch's vectors and scores against the brute-force reference."""

import platform

import numpy as np
import pytest
from harness import noise

from blockmatch import reference
from blockmatch.checks import (
    assert_is_best,
    check_against_reference,
    field_of,
    gray,
    moved_pair,
    texture,
)


@pytest.mark.parametrize(
    ("dtype", "size", "options"),
    [
        (np.uint8, (53, 41), {"block": 7, "radius": 3}),
        (np.uint8, (50, 22), {"block": 5, "radius": 8}),
        (np.uint8, (67, 45), {"block": 21, "radius": 2, "step": 3}),
        (np.uint8, (67, 45), {"block": 21, "radius": 5, "step": 5}),
        (np.uint8, (150, 140), {"block": 9, "radius": 2, "step": 7}),
        (np.uint8, (40, 37), {"block": 9, "min_block": 3, "radius": 2}),
        (np.uint8, (35, 20), {"block": 5, "radius": 13, "step": 3}),
        (np.uint8, (80, 44), {"block": 19, "radius": 10, "step": 7}),
        (np.uint8, (66, 44), {"block": 5, "radius": 13, "step": 3}),
        (np.uint16, (53, 41), {"block": 5, "radius": 5}),
        (np.uint16, (66, 44), {"block": 3, "radius": 12, "step": 3}),
        (np.uint16, (131, 90), {"block": 61, "radius": 9, "step": 43}),
        (np.uint16, (18, 9), {"block": 3, "radius": 24, "step": 6}),
        (np.float32, (53, 41), {"block": 9, "radius": 2}),
        (np.float32, (53, 41), {"block": 9, "radius": 4, "step": 4}),
        (np.uint16, (150, 30), {"block": 11, "min_block": 7, "radius": 2, "step": 4}),
        (np.uint8, (1, 1), {"block": 3, "radius": 1}),
        (np.uint8, (2, 19), {"block": 3, "radius": 2}),
        (np.uint16, (12, 11), {"block": 15, "radius": 2}),
    ],
    ids=str,
)
def test_vectors_are_the_best_there_are(ffmpeg, backend, dtype, size, options):
    check_against_reference(ffmpeg, backend, *moved_pair(*size, 2, -1, dtype), **options)


@pytest.mark.gpu
@pytest.mark.parametrize(
    ("dtype", "options"),
    [
        (np.uint8, {"block": 15, "min_block": 13}),
        (np.uint8, {"block": 31, "step": 16, "passes": 2, "outliers": 3}),
        (np.uint16, {"block": 31, "radius": 3}),
        (np.uint16, {"block": 61, "radius": 9}),
    ],
    ids=str,
)
def test_a_full_frame_comes_out_as_on_the_cpu(ffmpeg, dtype, options):
    pair = moved_pair(1920, 1080, -2, 3, dtype, noise=0.3)
    cpu, cuda = (field_of(ffmpeg, backend, *pair, **options) for backend in ("cpu", "cuda"))
    # A pass scores a resampled image, in floats.
    tolerance = 1e-4 if "passes" in options else 1e-5
    assert np.allclose(cuda[2], cpu[2], rtol=0, atol=tolerance, equal_nan=True)
    # The rest are scores at the edge of a tie.
    assert np.isclose(cuda, cpu, rtol=0, atol=0.01, equal_nan=True).mean() > 0.9999


@pytest.mark.parametrize(
    ("dtype", "block"), [(np.uint8, 19), (np.uint8, 21), (np.uint8, 215), (np.uint16, 215)]
)
@pytest.mark.parametrize("kind", ["extremes", "nearly white"])
def test_sums_do_not_overflow(ffmpeg, backend, dtype, block, kind):
    peak = np.iinfo(dtype).max
    marks = texture(block + 36, block + 36, blur=2) > 0.5
    image = (marks * peak if kind == "extremes" else peak - marks).astype(dtype)
    # Radius 5 takes the kernels with several offsets a thread, which include the 32-bit one.
    options = {"block": block, "radius": 5 if block < 215 else 1, "step": block // 2 + 16}
    check_against_reference(ffmpeg, backend, image[1:], image[:-1], **options)


@pytest.mark.parametrize("block", [15, 17])
@pytest.mark.parametrize("ground", [0, 255])
def test_the_cpus_16_bit_factors_do_not_overflow(ffmpeg, block, ground):
    marks = texture(48, 48, blur=2) > 0.7
    marks[::7, ::5] = True
    image = np.where(marks, 255 - ground, ground).astype(np.uint8)
    check_against_reference(ffmpeg, "cpu", image[1:], image[:-1], block=block, radius=3)


@pytest.mark.skipif(platform.machine() != "x86_64", reason="only an x86 has a choice")
def test_every_vector_width_gives_the_same_bytes(ffmpeg):
    graph = "testsrc2=s=96x64:d=0.08,noise=alls=30,format=gray,blockmatch=output=field"
    rest = ["-lavfi", graph, "-f", "rawvideo", "-"]
    widest = ffmpeg.run(*rest).stdout
    assert np.isfinite(np.frombuffer(widest, np.float32)).mean() > 0.25
    for flags in ("0", "-avx512icl"):
        assert ffmpeg.run("-cpuflags", flags, *rest).stdout == widest, flags


@pytest.mark.parametrize(("dtype", "gap"), [(np.uint8, 255), (np.uint16, 0), (np.float32, -9999)])
@pytest.mark.parametrize("step", [1, 4])
def test_no_data_is_left_out_of_both_blocks(ffmpeg, backend, dtype, gap, step):
    first, second = moved_pair(150, 44, -1, 2, dtype)
    first[5:14, 8:20] = second[20:, 30:37] = gap
    second[:, :30][np.random.default_rng(0).random((44, 30)) < 0.3] = gap
    if dtype == np.float32:
        first[30, :9], second[3:9, 40], first[2, 2] = np.nan, np.nan, np.inf
    field = check_against_reference(
        ffmpeg, backend, first, second, gap, block=7, radius=2, step=step
    )
    assert np.isnan(field[:, 8 // step, 12 // step]).all()


@pytest.mark.parametrize(
    ("offset", "gain"), [(1e6, 1000), (-3e4, 1), (0, 1e-30), (0, 1e-41), (0, 1e38)]
)
def test_floats_bear_any_offset_and_gain(ffmpeg, backend, offset, gain):
    pair = [np.float32(offset + gain * (i - 1.0)) for i in moved_pair(40, 30, 1, 1, np.float32)]
    check_against_reference(ffmpeg, backend, *pair, block=11, radius=2)


def test_floats_may_span_more_than_the_largest_float(ffmpeg, backend):
    pair = [np.float32(6e38 * (np.float64(i) - 1.5)) for i in moved_pair(40, 30, 1, 1, np.float32)]
    check_against_reference(ffmpeg, backend, *pair, block=11, radius=2)


def test_a_faint_texture_far_from_the_least_value_keeps_its_bits(ffmpeg, backend):
    """Block 3 has 28 bits. In a float, each value less the least would have 24."""
    dice = np.random.default_rng(0)
    pair = [np.float32(dice.integers(0, 64, (20, 24)) * 2.0**-26) for _ in range(2)]
    for image in pair:
        image[0, :2] = -1, -0.75
    check_against_reference(ffmpeg, backend, *pair, block=3, radius=1)


def test_a_wide_search(ffmpeg, backend):
    pair = moved_pair(80, 12, 61, -1, noise=0)
    field = field_of(
        ffmpeg,
        backend,
        *pair,
        gray(np.pad(np.ones((1, 1), np.uint8), [(6, 5), (6, 73)])),
        mask=1,
        block=7,
        radius=64,
    )
    assert list(field[:, 6, 6]) == [61, -1, 1, 7]


def test_flat_areas_and_ties(ffmpeg, backend):
    y, x = np.mgrid[:40, :72]
    pattern = np.select([x < 20, x < 40, y < 20], [(x + y) % 2 * 90, 2 * x + y, 77], x % 4 * 50)
    first, second = np.uint8(pattern), np.uint8(np.roll(pattern, 1, axis=1))
    field = check_against_reference(ffmpeg, backend, first, second, block=7, min_block=5, radius=3)
    assert np.isnan(field[:, 8, 55]).all()
    assert list(field[:, 20, 10]) == [0, -1, 1, 7]


# At radius 12 the two lie in different windows of offsets.
@pytest.mark.parametrize(("u", "radius"), [(1, 2), (4, 12)])
def test_a_tie_within_a_row_goes_to_the_left(ffmpeg, backend, u, radius):
    first = np.tile(np.random.default_rng(0).integers(1, 255, (12, 2 * u), np.uint8), 12 // u)
    second = np.roll(first, u, axis=1)
    field = field_of(ffmpeg, backend, first, second, block=7, radius=radius, step=3, verify=0)
    assert list(field[:2, 2, 4]) == [-u, 0]


@pytest.mark.parametrize(("period", "u"), [(5, 1), (24, 12)])
@pytest.mark.parametrize("is_upright", [False, True])
def test_ties_between_the_windows_of_a_wide_search(ffmpeg, backend, period, u, is_upright):
    first = np.tile(np.random.default_rng(0).integers(1, 255, (6, period), np.uint8), 15)[:, :72]
    pair = [part.T if is_upright else part for part in (first[:, u:], first[:, :-u])]
    field = check_against_reference(ffmpeg, backend, *pair, block=5, radius=30, step=3)
    along_and_across = field[1::-1, 10, 1] if is_upright else field[:2, 1, 10]
    assert list(along_and_across) == [u if 2 * u < period else -u, 0]


@pytest.mark.parametrize("name", ["nv12", "p010", "yuv444p12", "bgra", "rgb24", "gbrpf32"])
def test_it_matches_luma(ffmpeg, backend, name):
    frames = [noise(name, 21, 15, seed) for seed in (0, 1)]

    def luma(frame):
        if not frame.format.is_rgb:
            return frame.planes[0]
        weighted = np.tensordot([299, 587, 114], frame.planes[:3], 1)
        return weighted / 1000 if frame.format.is_float else (weighted + 500) // 1000

    field = field_of(ffmpeg, backend, *frames, block=5, radius=2, subpixel="none", verify=0)
    assert_is_best(field, reference.search(*map(luma, frames), block=5, radius=2))


# At radius 12 the peak lies where two windows of offsets meet.
@pytest.mark.parametrize(
    ("method", "radius"), [("quadratic", 2), ("gaussian", 2), ("quadratic", 12)]
)
def test_the_fit_finds_the_summit(ffmpeg, backend, method, radius):
    scene = np.uint16(65535 * texture(130, 100, blur=5))
    first, second = scene[3:93:3, 3:123:3], scene[4:94:3, 1:121:3]
    options = {"block": 9, "radius": radius, "step": 2}
    field = field_of(ffmpeg, backend, first, second, subpixel=method, verify=0, **options)
    search = reference.search(first, second, **options)
    whole = search.field()
    checked = 0
    for y, x in np.argwhere(np.abs(whole[:2]).max(0) < radius):
        patch = search.patch(x, y, 9, *whole[:2, y, x])
        fraction = reference.summit(np.log(patch.clip(1e-9)) if method == "gaussian" else patch)
        if patch.min() > 0 and np.abs(fraction).max() < 0.9:
            assert field[:2, y, x] == pytest.approx(whole[:2, y, x] + fraction, abs=2e-3)
            checked += 1
    assert checked > 200
    assert np.nanmedian(field[:2], (1, 2)) == pytest.approx([2 / 3, -1 / 3], abs=0.05)


@pytest.mark.parametrize(
    ("u", "v", "noise_level"),
    [(3, 1, 0.05), (-3, 1, 0.05), (1, 3, 0.05), (1, -3, 0.05), (1, 1, 0)],
    ids=["right rim", "left rim", "bottom rim", "top rim", "perfect"],
)
def test_some_peaks_get_no_fraction(ffmpeg, backend, u, v, noise_level):
    pair = moved_pair(70, 30, u, v, noise=noise_level)
    field = field_of(ffmpeg, backend, *pair, block=9, radius=3)[:, 5:-5, 5:-5]
    assert (field[0] == u).all() and (field[1] == v).all()


@pytest.mark.parametrize(("name", "on"), [("gray", 1), ("gray16", 256), ("grayf32", 0.001)])
def test_a_mask_chooses_the_vectors(ffmpeg, backend, name, on):
    pair = moved_pair(70, 70, 1, 0)
    wanted = np.zeros((70, 70), bool)
    wanted[40:50, 10:30] = wanted[4, 66] = True
    field = field_of(
        ffmpeg,
        backend,
        *pair,
        gray(wanted * on, name),
        mask=1,
        block=5,
        radius=1,
        step=2,
        subpixel="none",
        verify=0,
    )
    expected = reference.search(*pair, block=5, radius=1, step=2).field()
    expected[:, ~wanted[::2, ::2]] = np.nan
    assert np.allclose(field, expected, rtol=0, atol=1e-5, equal_nan=True)


def test_min_score_drops_weak_vectors(ffmpeg, backend):
    pair = moved_pair(40, 30, 1, 0, noise=0.3)
    field = field_of(ffmpeg, backend, *pair, block=5, radius=2, min_score=0.8, verify=0)
    strong = reference.search(*pair, block=5, radius=2).field()[2] >= 0.8
    assert 0.2 < strong.mean() < 0.8
    assert (np.isnan(field) == ~strong).all()


def test_levels_reach_beyond_the_radius(ffmpeg, backend):
    pair = moved_pair(131, 99, -13, 10)
    field = field_of(ffmpeg, backend, *pair, block=9, radius=4, levels=3, subpixel="none")
    inner = field[:, 4:-14, 17:-4]
    assert ((inner[0] == -13) & (inner[1] == 10)).mean() > 0.99
    scores = reference.pearson(
        reference.blocks(pair[0], 9, 1), reference.blocks(pair[1], 9, 1, -13, 10)
    )
    found = (field[0] == -13) & (field[1] == 10)
    assert np.allclose(field[2][found], scores[found], rtol=0, atol=1e-5)


@pytest.mark.parametrize("step", [1, 4])
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_a_gap_changes_no_bit_beyond_its_reach(ffmpeg, dtype, step):
    """It sends its whole tile down another path, and tiles fall differently in a crop."""
    first, second = (image | 1 for image in moved_pair(72, 32, 2, -1, dtype))
    second[::2] |= 6
    options = {"block": 7, "radius": 3, "step": step, "nodata": 0, "verify": 0}
    plain = field_of(ffmpeg, "cpu", first, second, **options)[..., : 48 // step]
    second[10, 66] = 0
    found = field_of(ffmpeg, "cpu", first, second, **options)[..., : 48 // step]
    assert np.isfinite(plain).mean() > 0.8
    assert np.array_equal(found, plain, equal_nan=True)
