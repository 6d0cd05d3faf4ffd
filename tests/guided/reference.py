# SPDX-License-Identifier: LGPL-2.1-or-later
"""The guided filter, as docs/guided.md defines it."""

import numpy as np


def _box_sum(values, radius):
    """With the edge repeated."""
    for _ in range(2):
        padded = np.pad(values, ((radius, radius), (0, 0)), "edge")
        values = sum(padded[start : start + len(values)] for start in range(2 * radius + 1)).T
    return values


def _guided_plane(source, guide, peak, radius, eps, sub):
    radius = max(radius // sub, 1)
    count = (2 * radius + 1) ** 2
    p, i = source[::sub, ::sub].astype(np.int64), guide[::sub, ::sub].astype(np.int64)
    # Python's integers keep the moments exact, which an eps of 0 needs.
    sum_i, sum_p, sum_ii, sum_ip = (
        _box_sum(terms, radius).astype(object) for terms in (i, p, i * i, i * p)
    )
    covariance = (count * sum_ip - sum_i * sum_p).astype(float) / (count * peak) ** 2
    variance = (count * sum_ii - sum_i * sum_i).astype(float) / (count * peak) ** 2
    a = np.divide(covariance, variance + eps, out=np.zeros(p.shape), where=variance + eps > 0)
    b = (sum_p - a * sum_i).astype(float) / count

    cells = np.ix_(*(np.arange(size) // sub for size in source.shape))
    return ((_box_sum(a, radius)[cells] * guide + _box_sum(b, radius)[cells]) / count).clip(0, peak)


def guided(frame, guide, radius=3, eps=0.01, mode="basic", sub=4, planes=1):
    """The planes of the result, not rounded."""
    settings = frame.format.peak, radius, eps, sub if mode == "fast" else 1
    return [
        _guided_plane(source, guiding, *settings) if planes >> c & 1 else source
        for c, (source, guiding) in enumerate(zip(frame.planes, guide.planes, strict=True))
    ]
