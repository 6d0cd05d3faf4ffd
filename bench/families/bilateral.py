# SPDX-License-Identifier: LGPL-2.1-or-later
"""bilateral_cuda, beside FFmpeg's own filter of that name and NPP."""

from ctypes import c_float

from benchmark import UHD, Bench, Result, Row, npp

# Large enough that every tap counts.
SIGMA_S = 10
SIGMA_R = 50


def npp_ms(bench: Bench, window: int) -> float | None:
    """On three interleaved 8-bit channels, since NPP has no bilateral filter for NV12."""
    library = npp.load("nppif")
    if not library:
        return None
    import cupy

    frames = [cupy.asarray(bench.picture(UHD)) for _ in range(4)]
    output = cupy.empty_like(frames[0])
    size = npp.Pair(output.shape[1], output.shape[0])

    def work(frame: npp.Array) -> None:
        npp.call(
            library,
            "nppiFilterBilateralGaussBorder_8u_C3R",
            *(*npp.image(frame), size, npp.Pair(0, 0), *npp.image(output), size),
            *(window // 2, 1, c_float(SIGMA_R**2), c_float(SIGMA_S**2), npp.BORDER_REPLICATE),
        )

    return npp.time_in_rotation(work, frames)


def on_gpu(format: str, window: int, target: float | None, sigma_s: float = SIGMA_S) -> Row:
    options = f"sigmaS={sigma_s}:sigmaR={SIGMA_R}:window_size={window}"

    def measure(bench: Bench, result: Result) -> None:
        clip = bench.clip(format, UHD)
        result.target = target
        bench.gpu_filter(result, f"bilateral_cuda={options}", clip)
        # The stock filter has no P010, and the host-run driver of a smoke run cannot run it.
        if format == "nv12" and sigma_s == SIGMA_S and not bench.smoke:
            result.peers["Stock"] = bench.gpu_peer(f"stock_bilateral_cuda={options}", clip)
            result.peers["NPP"] = npp_ms(bench, window)

    return Row(f"bilateral_cuda, window {window}, sigmaS {sigma_s}, {format}, {UHD}", measure)


TARGETS = {5: 0.07, 9: 0.17, 15: 0.45}

ROWS = [
    *(on_gpu("nv12", window, target) for window, target in TARGETS.items()),
    *(on_gpu("p010", window, None) for window in TARGETS),
    # This sigma needs a window of 9.
    on_gpu("nv12", 255, TARGETS[9], sigma_s=1),
]
