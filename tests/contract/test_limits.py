# SPDX-License-Identifier: LGPL-2.1-or-later
"""The limits of size in docs/errors.md, and how cost grows with size."""

import pytest
from harness import FORMATS

from contract.table import DEVICE, FAMILY_ROWS, NULL_OUT, ROWS, each_cuda_filter, each_filter

LONGEST_SIDE = 32768
SLOW = "takes minutes under the sanitizers, and the other tests here have such a frame too"


def run_blank(ffmpeg, row, backend, width, height, format="nv12", frames=1, flags=(), **settings):
    graph = f"nullsrc=s={width}x{height}:d={frames / 25},format={format}"
    graph += f"{',hwupload' * (backend == 'cuda')},{row.on_one_stream(backend)}"
    return ffmpeg.run(*flags, *DEVICE[backend], "-lavfi", graph, *NULL_OUT, **settings)


@pytest.mark.parametrize("size", [(LONGEST_SIDE, 2), (2, LONGEST_SIDE)], ids=str)
@each_filter()
def test_the_longest_side_fits_every_launch(ffmpeg, row, backend, size):
    if backend == "cpu" and size[0] < size[1] and ffmpeg.is_sanitized:
        pytest.skip(SLOW)
    run_blank(ffmpeg, row, backend, *size, frames=2, driver={} if ffmpeg.on_gpu else {"dry_run": 1})


@pytest.mark.parametrize(
    "size",
    [(LONGEST_SIDE, 3), (3, LONGEST_SIDE)],
    ids=str,
)
@each_filter(FAMILY_ROWS)
def test_the_longest_side_gives_the_reference(embedder, row, backend, size):
    if backend == "cuda" and size[0] < size[1] and embedder.programs.is_sanitized:
        pytest.skip(SLOW)
    # The host-run driver is slow on narrow planes, so the tall frame has only one where it can.
    is_gray = size[0] < size[1] and row.family.takes(FORMATS["gray"])
    clips = row.clips("gray" if is_gray else "yuv420p", *size, frames=1)
    results = embedder.filter(str(row), *clips, backend=backend).frames
    row.family.check(results, clips, row.options)


@pytest.mark.parametrize("size", [(LONGEST_SIDE + 1, 2), (2, LONGEST_SIDE + 1)], ids=str)
@each_filter(FAMILY_ROWS)
def test_a_longer_side_is_refused_before_any_work(ffmpeg, row, backend, size):
    outcome = run_blank(ffmpeg, row, backend, *size, fails=True)
    assert f"over the limit of {LONGEST_SIDE} a side. Crop or scale it" in outcome.log
    assert outcome.report.get("allocations", 0) == 0


@pytest.mark.host_driver
@each_cuda_filter()
def test_the_largest_area_fits_every_launch(ffmpeg, thorough, row):
    if not thorough:
        pytest.skip("reserves gigabytes: run with --thorough")
    side = 11000 if row.gives_field else 16000
    driver = {"dry_run": 1, "memory": 80 << 30}
    assert run_blank(ffmpeg, row, "cuda", side, side, driver=driver).report["launches"] > 0


@each_filter([row for row in FAMILY_ROWS if row.gives_field])
def test_an_output_too_large_for_a_frame_is_refused_before_any_work(ffmpeg, row, backend):
    outcome = run_blank(ffmpeg, row, backend, 12000, 12000, "gray", fails=True)
    assert "is larger than a frame may be" in outcome.log
    assert outcome.report.get("allocations", 0) == 0


def test_scratch_memory_over_ffmpegs_cap_names_the_option(ffmpeg):
    row = next(row for row in ROWS if row.options.get("clean"))
    log = run_blank(ffmpeg, row, "cpu", 640, 480, flags=["-max_alloc", "2000000"], fails=True).log
    assert "640x480" in log
    assert "-max_alloc" in log


@pytest.mark.host_driver
@each_cuda_filter()
def test_8k_costs_a_gpu_about_four_times_4k(ffmpeg, row):
    small, large = (
        run_blank(ffmpeg, row, "cuda", 3840 * n, 2160 * n, frames=2, driver={"dry_run": 1}).report
        for n in (1, 2)
    )
    assert large["launches"] <= small["launches"] + 4  # a pyramid has a level more
    for cost in ("peak_bytes", "kernel_threads"):
        print(cost, small[cost], large[cost])
        assert large[cost] <= 4.2 * small[cost]


@pytest.mark.parametrize("row", [row for row in ROWS if "cpu" in row.family.backends], ids=str)
def test_twice_the_sides_cost_the_cpu_about_four_times_the_memory(embedder, thorough, row):
    width, height = (3840, 2160) if thorough else (320, 180)
    small, large = (
        embedder.filter(
            str(row), *row.clips("nv12", width * n, height * n, 1), backend="cpu", write=0, probe=1
        ).memory[0][0]
        for n in (1, 2)
    )
    print(small, large)
    assert large <= 4.2 * small
