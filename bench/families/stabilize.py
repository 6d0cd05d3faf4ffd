# SPDX-License-Identifier: LGPL-2.1-or-later
"""stabilize, on shaken footage, beside vid.stab's two passes."""

import time

from benchmark import FULL_HD, UHD, Bench, Result, Row, Size, vidstab

DELAY = 45


def on_gpu(format: str, size: Size, target: float | None) -> Row:
    def measure(bench: Bench, result: Result) -> None:
        clip = bench.footage(format, size, sigma=2)
        result.target = target
        result.scratch_limit_mb = 60 + DELAY * clip.path.stat().st_size / clip.frames / 1e6
        bench.gpu_filter(result, "stabilize_cuda" + "=delay=2" * bench.smoke, clip)

    return Row(f"stabilize_cuda, {format}, {size}", measure)


def on_one_thread(bench: Bench, result: Result) -> None:
    clip, turns = bench.footage("yuv420p", FULL_HD, sigma=2), 5
    bench.cpu_filter(result, "stabilize", clip)
    result.peers["vid.stab"] = None
    if not vidstab.is_installed() or bench.smoke:
        return

    def seconds(graph: str) -> float:
        start = time.perf_counter()
        vidstab.run(clip.input_args(turns), graph, ["-f", "null", "-"], bench.folder)
        return time.perf_counter() - start

    taken = seconds("vidstabdetect") + seconds("vidstabtransform") - 2 * seconds("null")
    result.peers["vid.stab"] = peer = 1000 * taken / (turns * clip.frames)
    result.target = peer / 3


ROWS = [
    on_gpu("nv12", UHD, target=0.25),
    on_gpu("nv12", FULL_HD, target=None),
    on_gpu("p010", UHD, target=None),
    Row(f"stabilize, yuv420p, {FULL_HD}, one thread", on_one_thread, needs_gpu=False),
]
