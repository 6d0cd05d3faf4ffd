# SPDX-License-Identifier: LGPL-2.1-or-later
"""Quantiles as filters/core/histogram.h defines them."""

import numpy as np


def bins(values):
    """Eight to an octave, evenly spaced within it, from 2^-12."""
    fraction, exponent = np.frexp(np.maximum(values, 2.0**-13))
    return np.clip(8 * (exponent + 11) + (16 * fraction - 8).astype(int), 0, 255)


def bin_reaching(values, wanted):
    return min(np.searchsorted(np.cumsum(np.bincount(bins(values), minlength=256)), wanted), 255)


def quantile(values, share):
    """As if the values of each bin were spread evenly over it."""
    index = bin_reaching(values, share * len(values))
    inside = (share * len(values) - (bins(values) < index).sum()) / max(
        (bins(values) == index).sum(), 1
    )
    return 2.0 ** (index // 8 - 12) * (1 + (index % 8 + inside) / 8)
