# SPDX-License-Identifier: LGPL-2.1-or-later
"""Pooling, enlarging and powers. PyTorch's own take several times as long on a CPU."""

from collections.abc import Callable
from functools import cache

import torch
from torch import Tensor
from torch.nn.functional import interpolate, pad


def power(base: Tensor, exponent: Tensor | float) -> Tensor:
    return (base.clamp(min=1e-20).log() * exponent).exp()


def halved(planes: Tensor, combine: Callable[[Tensor, Tensor], Tensor]) -> Tensor:
    """Each two by two pixels as one."""
    rows = combine(planes[..., ::2, :], planes[..., 1::2, :])
    return combine(rows[..., ::2], rows[..., 1::2])


def window_minimum(planes: Tensor, radius: int) -> Tensor:
    result = pad(planes, (radius,) * 4, value=torch.inf)
    for axis in (2, 3):
        span = 1
        while reach := min(span, 2 * radius + 1 - span):
            length = result.shape[axis] - reach
            result = result.narrow(axis, 0, length).minimum(result.narrow(axis, reach, length))
            span += reach
    return result


def window_sum(planes: Tensor, radius: int) -> Tensor:
    result = pad(planes, (radius,) * 4)
    for axis in (2, 3):
        # Each bit of the side adds a run of its own length.
        side, runs, parts = 2 * radius + 1, result, []
        for run in (1 << bit for bit in range(side.bit_length())):
            if side & run:
                parts.append(runs.narrow(axis, side % run, planes.shape[axis]))
            if 2 * run <= side:
                length = runs.shape[axis] - run
                runs = runs.narrow(axis, 0, length) + runs.narrow(axis, run, length)
        result = sum(parts[1:], parts[0])
    return result


def window_mean(planes: Tensor, radius: int) -> Tensor:
    """Windows are clipped at the border."""
    return window_sum(planes, radius) / window_sum(torch.ones_like(planes[:1, :1]), radius)


@cache
def _stretching(length: int, wanted: int, mode: str, device: torch.device) -> Tensor:
    return interpolate(torch.eye(length, device=device)[:, None, None], (1, wanted), mode=mode)[
        :, 0, 0
    ]


def resized(planes: Tensor, size: tuple[int, int], mode: str) -> Tensor:
    if planes.shape[2] > 32:
        return interpolate(planes, size, mode=mode)
    down, across = (
        _stretching(length, wanted, mode, planes.device)
        for length, wanted in zip(planes.shape[2:], size, strict=True)
    )
    return down.mT @ (planes @ across)
