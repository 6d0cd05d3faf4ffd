# SPDX-License-Identifier: LGPL-2.1-or-later
"""The homography that most cells agree on."""

import numpy as np
from harness.histogram import quantile


def matches(field, difference, texture, geometry):
    """Each cell's place, move and trust; and above, the share that stands still, and the trust."""
    index, count = np.dstack(np.indices(texture.shape)[::-1]), np.array(texture.shape[::-1])
    is_still = (field**2).sum(2) < 76**2
    residue = difference**2 // 4
    signal = np.maximum(32 * texture - residue * 5 // 4, 0)
    most = 256 + 2 * ((abs(2 * index + 1 - count) * 16 // count) ** 2).max(2)
    reached = index + (np.trunc(field / 8).astype(int) + 128) // 256
    is_inside = ((np.minimum(index, reached) >= 1) & (np.maximum(index, reached) < count - 1)).all(
        2
    )
    trust = is_inside * most * signal // (signal + residue + np.where(is_still, 100000, 13000))

    at = (index + 0.5) * 8 * geometry.pixel - geometry.extent
    is_low = at[..., 1] > 0.2001 * geometry.extent[1]
    upper = trust[~is_low].sum()
    still_share = trust[~is_low & is_still].sum() / (upper + 1)
    if upper > 6 * 256 and still_share < 0.35:
        trust[is_low & is_still] //= 16
    move = field / 256 * geometry.pixel
    return at.reshape(-1, 2), move.reshape(-1, 2), trust.ravel(), still_share, upper


def fit(at, move, trust, pixel):
    """The motion, and the share that agrees with it; or None where it is blind."""
    if trust.sum() < 3 * 256:
        return None
    wanted = trust.sum() * (2 * np.arange(512) + 1) // 1024
    samples = np.searchsorted(np.cumsum(trust), wanted, "right")
    (x, y), (to_x, to_y), one, zero = at.T, (at + move).T, np.ones(len(at)), np.zeros(len(at))
    gradients = np.array(
        [[one, zero, -y, x, x, y, x * to_x, y * to_x], [zero, one, x, y, -y, x, x * to_y, y * to_y]]
    )

    def misses(model):
        return ((model @ gradients - move.T) ** 2).sum(0) / pixel**2

    def guess(n):
        pair = samples[[8 * n + 4, (317 * n + 154) % 512]]
        z, dz = at[pair] @ [1, 1j], move[pair] @ [1, 1j]
        factor = 0 if pair[0] == pair[1] else (dz[0] - dz[1]) / (z[0] - z[1])
        shift = dz[0] - factor * z[0]
        return np.array([shift.real, shift.imag, factor.imag, factor.real, 0, 0, 0, 0])

    model = max(map(guess, range(64)), key=lambda each: (1 / (1 + misses(each)[samples])).sum())
    drawn = 256 * np.bincount(samples, minlength=len(trust))
    for leniency, counts in zip((2, 1.5, 1, 1, 1, 1), [drawn] * 4 + [trust] * 2, strict=True):
        tolerance = leniency * np.clip(3 * np.sqrt(quantile(misses(model)[samples], 0.4)), 0.15, 2)
        weights = counts / (1 + misses(model) / tolerance**2) ** 2
        normal = np.einsum("ain,n,ajn->ij", gradients, weights, gradients)
        ridge = np.diag(np.repeat([1e-6, 2e-3], 4) * weights.sum() + 1e-9)
        model = np.linalg.solve(normal + ridge, np.einsum("ain,n,na->i", gradients, weights, move))
    right, down, turn, zoom, stretch, shear, tilt_x, tilt_y = model
    motion = [
        [1 + zoom + stretch, shear - turn, right],
        [shear + turn, 1 + zoom - stretch, down],
        [-tilt_x, -tilt_y, 1],
    ]
    return np.array(motion), np.mean(misses(model)[samples] < 4)
