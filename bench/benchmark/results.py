# SPDX-License-Identifier: LGPL-2.1-or-later
"""A row of the benchmark, what it finds, and its line of Markdown."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .bench import Bench

COLUMNS = ("Work", "Target", "Alone", "In ffmpeg", "Copy", "Peers", "Scratch, MB", "Verdict")
HEADING = f"| {' | '.join(COLUMNS)} |\n{'|---' * len(COLUMNS)}|"
LEGEND = """\
Milliseconds a frame. Alone: the median of CUDA events, with frames rotating through four times the
L2 cache; for a CPU filter, of the host's clock. In ffmpeg: what a further copy of the filter adds
to a `trim,hwupload,loop` chain; with a decoder, the whole pipeline. Copy: a plain copy of the same
bytes. After each peer is its time over our slower figure."""


@dataclass
class Result:
    """Times are in milliseconds a frame. None: the row has no such figure."""

    alone: float | None = None
    in_ffmpeg: float | None = None
    copy: float | None = None
    target: float | None = None
    scratch_mb: float | None = None
    scratch_limit_mb: float | None = None
    peers: dict[str, float | None] = field(default_factory=dict)  # None: not installed


@dataclass(frozen=True)
class Row:
    name: str
    # Fills in the result step by step, so that a step that fails loses no earlier figure.
    measure: Callable[["Bench", Result], None]
    needs_gpu: bool = True


def line(name: str, result: Result, failed: bool) -> str:
    slower = max((ms for ms in (result.alone, result.in_ffmpeg) if ms is not None), default=None)
    times = (result.target, result.alone, result.in_ffmpeg, result.copy)
    peers = ", ".join(_peer(peer, ms, slower) for peer, ms in result.peers.items())
    scratch = _number(result.scratch_mb)
    if result.scratch_limit_mb is not None:
        scratch += f" (limit {result.scratch_limit_mb:g})"
    verdict = "FAILED" if failed else _verdict(result, slower)
    return f"| {' | '.join([name, *map(_number, times), peers, scratch, verdict])} |"


def _number(value: float | None) -> str:
    return "" if value is None else f"{float(f'{value:.3g}'):g}"


def _peer(name: str, ms: float | None, ours: float | None) -> str:
    if ms is None:
        return f"{name} is not installed"
    return f"{name} {_number(ms)}" + (f" ({_number(ms / ours)}x)" if ours else "")


def _verdict(result: Result, slower: float | None) -> str:
    bounds = {
        "time": (slower, result.target),
        "memory": (result.scratch_mb, result.scratch_limit_mb),
    }
    ratios = {what: got / most for what, (got, most) in bounds.items() if got is not None and most}
    misses = [f"{what} {ratio - 1:.1%} over" for what, ratio in ratios.items() if ratio > 1]
    return ", ".join(misses) or ("met" if ratios else "")
