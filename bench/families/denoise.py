# SPDX-License-Identifier: LGPL-2.1-or-later
"""denoise, at a noise of 10 codes, beside FFmpeg's nlmeans."""

from benchmark import FULL_HD, UHD, Bench, Result, Row, Size

SIGMA = 10


def on_gpu(format: str, size: Size, target: float | None) -> Row:
    def measure(bench: Bench, result: Result) -> None:
        result.target, result.scratch_limit_mb = target, 400
        bench.gpu_filter(result, "denoise_cuda", bench.footage(format, size, SIGMA))

    return Row(f"denoise_cuda, {format}, {size}", measure)


def after_decoder(graph: str, is_noisy: bool, share_of_rate: float | None = None) -> Row:
    """The noise is stated, so that the filter does all of its work whatever the encoder left."""

    def measure(bench: Bench, result: Result) -> None:
        result.peers["NVDEC alone"] = decoding = bench.after_nvdec("null", UHD, is_noisy=is_noisy)
        result.target = share_of_rate and decoding / share_of_rate
        working = graph.replace("denoise_cuda", f"denoise_cuda=sigma={SIGMA}")
        result.in_ffmpeg = bench.after_nvdec(working, UHD, is_noisy=is_noisy)

    return Row(f"NVDEC and {graph}, H.264, {UHD}{', noisy' * is_noisy}", measure)


def on_one_thread(bench: Bench, result: Result) -> None:
    clip, peer = bench.footage("yuv420p", FULL_HD, SIGMA), Result()
    bench.cpu_filter(result, "denoise", clip, count=8)
    bench.cpu_filter(peer, f"nlmeans={SIGMA}", bench.clip("yuv420p", FULL_HD), count=2)
    result.peers["nlmeans"] = peer.alone
    result.target = peer.alone and peer.alone / 3


ROWS = [
    on_gpu("nv12", UHD, target=2),
    on_gpu("nv12", FULL_HD, target=0.9),
    on_gpu("p010", UHD, target=None),
    after_decoder("denoise_cuda,dehaze_cuda", is_noisy=True),
    after_decoder("stabilize_cuda,denoise_cuda,dehaze_cuda", is_noisy=False, share_of_rate=0.9),
    Row(f"denoise, yuv420p, {FULL_HD}, one thread", on_one_thread, needs_gpu=False),
]
