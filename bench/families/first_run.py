# SPDX-License-Identifier: LGPL-2.1-or-later
"""What each GPU filter adds to a first run, while the driver compiles its kernels."""

from benchmark import FULL_HD, Bench, Result, Row

PQ = "setparams=color_trc=smpte2084:color_primaries=bt2020:colorspace=bt2020nc,"


def first_run(graph: str, format: str = "nv12", target_ms: float = 500, tags: str = "") -> Row:
    def measure(bench: Bench, result: Result) -> None:
        result.alone = bench.first_run(tags + graph, bench.clip(format, FULL_HD))
        result.target = target_ms

    return Row(f"First run of {graph}, {format}{', PQ' if tags else ''}", measure)


ROWS = [
    first_run("dehaze_cuda"),
    first_run("dehaze_cuda", "yuv420p"),
    first_run("dehaze_cuda", "p010", tags=PQ),
    first_run("dehaze_cuda=mode=classic"),
    first_run("bilateral_cuda=sigmaS=2:sigmaR=30:window_size=9"),
    first_run("guided_cuda"),
    first_run("blockmatch_cuda", target_ms=800),
    first_run("gaussgrad_cuda"),
    first_run("grayscale_cuda"),
    first_run("denoise_cuda", target_ms=800),
    first_run("stabilize_cuda"),
]
