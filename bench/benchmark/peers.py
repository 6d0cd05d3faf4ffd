# SPDX-License-Identifier: LGPL-2.1-or-later
"""Clocks for peers that run in this process."""

import time
from collections.abc import Callable
from statistics import median


def time_on_cpu(work: Callable[[], object], count: int = 5) -> float:
    """Median milliseconds, after one run to warm up."""
    work()
    times = []
    for _ in range(count):
        start = time.perf_counter()
        work()
        times.append(1000 * (time.perf_counter() - start))
    return median(times)


def time_with_cupy(work: Callable[[], object], count: int = 15) -> float:
    """Median milliseconds by CUDA events, after runs that compile kernels and fill the pool."""
    from cupyx.profiler import benchmark

    return 1000 * float(median(benchmark(work, n_repeat=count, n_warmup=3).gpu_times[0]))
