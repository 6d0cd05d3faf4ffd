# SPDX-License-Identifier: LGPL-2.1-or-later
"""A driver that fails, is too old or is missing, for every row of the table."""

import re

import pytest

from contract.table import DEVICE, FAMILY_ROWS, NULL_OUT, RAW_OUT, each_cuda_filter

pytestmark = pytest.mark.host_driver

SOURCE = "testsrc2=s=8x4:d=0.08,format=nv12"
REASON = "CUDA_ERROR_UNKNOWN: unknown error"


def run(ffmpeg, graph, output=RAW_OUT, fails=None, **driver):
    graph = f"{SOURCE},{graph}"
    return ffmpeg.run(*DEVICE["cuda"], "-lavfi", graph, *output, fails=fails, driver=driver)


@each_cuda_filter()
def test_each_call_fails_in_turn(ffmpeg, thorough, row):
    """The harness also fails a run that crashes, hangs or leaks."""
    graph = row.whole_graph("cuda")
    clean = run(ffmpeg, graph, fails=False)
    # Under the sanitizers a process is slow to start.
    step = 5 if ffmpeg.is_sanitized and not thorough else 1
    whole_bytes = 0
    for call in range(1, clean.report["calls"] + 1, step):
        # Kernels are most of a run's time. They matter only to the first run that a frame survives.
        outcome = run(ffmpeg, graph, fail_call=call, dry_run=1)
        if len(outcome.stdout) > whole_bytes:
            outcome = run(ffmpeg, graph, fail_call=call)
            assert clean.stdout.startswith(outcome.stdout), "a frame came out half written"
            whole_bytes = len(outcome.stdout)
        assert outcome.report["failed_on_request"] == 1
        assert REASON in outcome.log
        # FFmpeg has no way to report an error while it frees a graph that has done all its work.
        if outcome.status == 0:
            assert call > clean.report["last_work_call"] + 1, outcome.log
            assert len(outcome.stdout) == len(clean.stdout)


@each_cuda_filter(FAMILY_ROWS)
def test_a_kernel_that_fails_late_is_reported(ffmpeg, row):
    """A GPU reports it at the next wait, and a graph that downloads nothing has only the last."""
    graph = f"hwupload,{row.on_one_stream('cuda')}"
    failure = {"fail_function": "cuStreamSynchronize", "fail_call": 1, "fail_error": 700}
    assert "CUDA_ERROR_ILLEGAL_ADDRESS" in run(ffmpeg, graph, NULL_OUT, True, **failure).log


def test_a_driver_error_in_a_command_ends_the_run(ffmpeg):
    graph = "hwupload,sendcmd='0.02 dehaze_cuda mode classic',dehaze_cuda,hwdownload,format=nv12"
    loads = run(ffmpeg, graph, fails=False).report["cuModuleLoadData"]
    failure = {"fail_function": "cuModuleLoadData", "fail_call": loads}
    assert REASON in run(ffmpeg, graph, fails=True, **failure).log


def test_an_error_that_the_driver_cannot_name_is_given_by_number(ffmpeg):
    failure = {"fail_function": "cuLaunchKernel", "fail_call": 1, "fail_error": 998}
    log = run(ffmpeg, "hwupload,dehaze_cuda,hwdownload,format=nv12", fails=True, **failure).log
    assert "cuLaunchKernelEx failed with error 998" in log


@each_cuda_filter()
def test_memory_runs_out(ffmpeg, row):
    graph = row.whole_graph("cuda")
    clean = run(ffmpeg, graph, fails=False)
    for memory in (0, clean.report["peak_bytes"] // 2):
        outcome = run(ffmpeg, graph, fails=True, memory=memory)
        assert "CUDA_ERROR_OUT_OF_MEMORY" in outcome.log
        assert clean.stdout.startswith(outcome.stdout)


@pytest.mark.parametrize(
    ("driver", "cause", "cure"),
    [
        ({"version": 9020}, "UNSUPPORTED_PTX_VERSION", "update the driver"),
        ({"compute": 52}, "INVALID_PTX", "the GPU is too old"),
        ({"devices": 0}, "NO_DEVICE", "CUDA_VISIBLE_DEVICES"),
    ],
    ids=["old driver", "old GPU", "no GPU"],
)
@each_cuda_filter(FAMILY_ROWS)
def test_an_unfit_machine_is_named_with_the_way_out(ffmpeg, row, driver, cause, cure):
    log = run(ffmpeg, row.whole_graph("cuda"), fails=True, **driver).log
    assert re.search(f"CUDA_ERROR_{cause}.*{cure}", log, re.S)


def test_no_driver_is_named_with_the_way_out(ffmpeg, tmp_path):
    (tmp_path / "libcuda.so.1").touch()  # hides any real one
    graph = f"{SOURCE},hwupload_cuda,dehaze_cuda"
    environment = {"LD_LIBRARY_PATH": str(tmp_path)}
    log = ffmpeg.run("-lavfi", graph, *NULL_OUT, fails=True, environment=environment).log
    assert re.search("Cannot load libcuda.so.1.*Install the NVIDIA driver", log, re.S)
