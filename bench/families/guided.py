# SPDX-License-Identifier: LGPL-2.1-or-later
"""guided_cuda, on luma, beside FFmpeg's guided on the CPU."""

from benchmark import UHD, Bench, Result, Row

TARGET = 0.25


def on_gpu(format: str, options: str, target: float = TARGET, with_peer: bool = False) -> Row:
    def measure(bench: Bench, result: Result) -> None:
        result.target, result.scratch_limit_mb = target, 150
        shifts = (0, 1) if "guidance=on" in options else (0,)
        clips = [bench.clip(format, UHD, shift) for shift in shifts]
        bench.gpu_filter(result, f"guided_cuda={options}", *clips)
        if with_peer:
            peer = Result()
            bench.cpu_filter(peer, f"guided={options}", bench.clip("yuv420p", UHD), count=2)
            result.peers["guided, one thread"] = peer.alone

    return Row(f"guided_cuda, {options}, {format}, {UHD}", measure)


ROWS = [
    on_gpu("nv12", "radius=3", with_peer=True),
    on_gpu("nv12", "radius=16", target=0.08),
    on_gpu("nv12", "radius=64"),
    on_gpu("p010", "radius=64", 2 * TARGET),
    on_gpu("nv12", "radius=64:guidance=on", target=0.2),
]
