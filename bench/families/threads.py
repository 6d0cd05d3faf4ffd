# SPDX-License-Identifier: LGPL-2.1-or-later
"""The CPU filters on all cores, beside themselves on fewer."""

import os

from benchmark import FULL_HD, UHD, Bench, Result, Row, Size

CORES = len(os.sched_getaffinity(0))


def on_all_cores(graph: str, format: str, size: Size, count: int, output: str | None = None) -> Row:
    def measure(bench: Bench, result: Result) -> None:
        clip = bench.footage(format, size, sigma=10)
        bench.cpu_filter(result, graph, clip, threads=CORES, count=count, output_format=output)
        for threads in (fewer for fewer in (1, 4) if fewer < CORES):
            peer = Result()
            bench.cpu_filter(peer, graph, clip, threads=threads, count=count)
            result.peers[f"on {threads}"] = peer.alone

    return Row(f"{graph}, {format}, {size}, {CORES} threads", measure, needs_gpu=False)


ROWS = [
    on_all_cores("dehaze", "yuv420p", UHD, count=20),
    on_all_cores("gaussgrad", "yuv420p", UHD, count=20),
    on_all_cores("grayscale=format=gray", "rgb24", UHD, count=20, output="gray"),
    on_all_cores("blockmatch", "yuv420p", FULL_HD, count=3),
    on_all_cores("denoise", "yuv420p", FULL_HD, count=3),
    on_all_cores("stabilize", "yuv420p", FULL_HD, count=20),
]
