# SPDX-License-Identifier: LGPL-2.1-or-later
"""The host-run driver computes what a GPU would, and each of its checks fires."""

import subprocess

import numpy as np
import pytest

FAULT_STATUS = 86
THREADS = np.arange(96)


@pytest.fixture
def scenario(ffmpeg):
    if ffmpeg.on_gpu:
        pytest.skip("needs the host-run driver: run without --gpu")

    def run(name, **settings):
        command = [ffmpeg.build_dir / "tests/driver/planted_faults", name]
        environment = ffmpeg.environment(settings)
        return subprocess.run(command, env=environment, capture_output=True, text=True, check=False)

    return run


def words(done):
    assert done.returncode == 0, done.stderr
    return np.array(done.stdout.split(), np.uint32)


def test_barrier_orders_shared_memory(scenario):
    assert np.array_equal(words(scenario("barrier")), THREADS[::-1])


def test_missing_barrier_spoils_half_of_the_result(scenario):
    spoilt = words(scenario("missing_barrier")) != THREADS[::-1]
    assert np.array_equal(spoilt, THREADS >= 48)


def test_shuffles_stay_within_a_warp(scenario):
    assert np.array_equal(words(scenario("shuffle")), THREADS.reshape(3, 32).sum(1).repeat(32))


def test_threads_that_returned_do_not_block(scenario):
    stayed = THREADS % 4 != 3
    assert np.array_equal(words(scenario("early_returns"))[stayed], THREADS[stayed] // 32 * 32 + 1)


def test_a_value_is_shuffled_whole_and_a_lane_that_returned_gives_poison(scenario):
    found, lane = words(scenario("shuffle_a_pair")), THREADS % 32
    expected = THREADS - lane + (lane + 1) % 32 + 1000
    assert np.array_equal(np.flatnonzero(found != expected), THREADS[(lane == 4) | (lane == 5)])
    assert (found[lane == 4] > 1 << 30).all()


@pytest.mark.parametrize(
    ("name", "report"),
    [
        ("read_past_own_array", "stack-buffer-overflow"),
        ("read_past_shared_array", "global-buffer-overflow"),
        ("host_leak", "detected memory leaks"),
    ],
)
def test_the_sanitizer_sees_fibres_shared_memory_and_leaks(ffmpeg, scenario, name, report):
    if not ffmpeg.is_sanitized:
        pytest.skip("needs the sanitizer build")
    assert f"Sanitizer: {report}" in scenario(name).stderr


def test_each_block_runs_once_and_out_of_order(scenario):
    count, *order = words(scenario("block_order"))
    assert sorted(order) == list(range(count))
    assert order not in (sorted(order), sorted(order, reverse=True))


def test_host_threads_do_not_disturb_each_other(scenario):
    assert list(words(scenario("host_threads"))) == [200]


@pytest.mark.parametrize("name", ["fresh_memory", "fresh_static_shared", "fresh_dynamic_shared"])
def test_fresh_memory_is_poisoned(scenario, name):
    assert not (np.abs(words(scenario(name)).view(np.float32)) < 1e20).any()


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("write_past_end", "store_at wrote outside a buffer of 384 bytes"),
        ("write_before_start", "store_at wrote outside a buffer of 384 bytes"),
        ("write_past_dynamic_shared", "wrote outside its dynamic shared memory"),
        ("read_past_end", "fault: load_at, block (0, 0, 0), thread ("),
    ],
)
def test_access_outside_a_buffer_is_caught(scenario, name, reason):
    done = scenario(name)
    assert done.returncode != 0
    assert reason in done.stderr or "AddressSanitizer: use-after-poison" in done.stderr


@pytest.mark.parametrize(
    ("name", "error", "reason"),
    [
        ("barrier_against_shuffle", "LAUNCH_FAILED", "deadlock"),
        ("warp_barrier_against_shuffle", "LAUNCH_FAILED", "deadlock"),
        ("misaligned", "MISALIGNED_ADDRESS", "16 bytes is misaligned by 4"),
        ("too_much_shared", "INVALID_VALUE", "48 KiB"),
        ("too_many_threads", "INVALID_VALUE", "the kernel's bound"),
        ("empty_grid", "INVALID_VALUE", "the grid is empty"),
        ("absent_from_ptx", "NOT_FOUND", "not an entry of the loaded PTX"),
        ("other_size_on_device", "INVALID_VALUE", "differ in size"),
        ("copy_past_end", "INVALID_VALUE", "past the end"),
        ("copy_on_other_device", "INVALID_VALUE", "another device"),
        ("launch_in_other_context", "INVALID_HANDLE", "another context"),
        ("no_context", "INVALID_CONTEXT", "no context is current"),
    ],
)
def test_misuse_fails_the_call_and_the_process(scenario, name, error, reason):
    done = scenario(name)
    assert done.stdout.startswith(f"CUDA_ERROR_{error}\n")
    assert reason in done.stderr
    assert done.returncode == FAULT_STATUS


@pytest.mark.parametrize(
    ("name", "reason"), [("leak", "leaked buffers: 1"), ("double_free", "or is freed")]
)
def test_bad_clean_up_fails_the_process(scenario, name, reason):
    done = scenario(name)
    assert reason in done.stderr
    assert done.returncode == FAULT_STATUS


@pytest.mark.parametrize(
    ("settings", "printed"),
    [
        ({"version": 11000, "compute": 61, "memory": 384}, ""),
        ({"version": 10020}, "CUDA_ERROR_UNSUPPORTED_PTX_VERSION\n"),
        ({"compute": 60}, "CUDA_ERROR_INVALID_PTX\n"),
        ({"memory": 383}, "CUDA_ERROR_OUT_OF_MEMORY\n"),
        ({"fail_call": 3}, "CUDA_ERROR_UNKNOWN\n"),
        (
            {"fail_call": 1, "fail_function": "cuMem", "fail_error": 700},
            "CUDA_ERROR_ILLEGAL_ADDRESS\n",
        ),
        ({"fail_call": 1, "fail_function": "cuMemFree"}, ""),
    ],
)
def test_pretended_trouble_is_an_error_but_no_fault(scenario, settings, printed):
    done = scenario("nothing", **settings)
    assert (done.returncode, done.stdout) == (0, printed)


def test_stock_kernel_is_refused_with_the_reason(scenario):
    done = scenario("stock_kernel")
    assert done.stdout.startswith("CUDA_ERROR_NOT_FOUND\n")
    assert "need a real GPU" in done.stderr


def test_report_counts_the_work(scenario, tmp_path):
    scenario("barrier", report=tmp_path / "report")
    report = dict(line.split() for line in (tmp_path / "report").read_text().splitlines())
    expected = {"calls": 10, "allocations": 1, "launches": 1, "syncs": 1, "peak_bytes": 384}
    assert {name: int(report[name]) for name in expected} == expected
