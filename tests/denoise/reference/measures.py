# SPDX-License-Identifier: LGPL-2.1-or-later
"""The noise, and the change of light, from blocks spread over a plane."""

import numpy as np
from harness.histogram import bin_reaching, bins, quantile
from scipy.fft import dctn

FREQUENCY = np.add.outer(np.arange(8), np.arange(8))
BAND = np.digitize(FREQUENCY, [3, 5, 8])
MEMBERS = np.array([(band == BAND) & (FREQUENCY > 0) for band in range(4)])
COUNTS = MEMBERS.sum((1, 2))
LEAKS = np.array([0.15, 0.2, 0.3, 0.4])


def mean_of(bands, first=0):
    return bands[..., first:] @ COUNTS[first:] / COUNTS[first:].sum()


def ramp(value, start, end):
    return np.clip((value - start) / (end - start), 0, 1)


def energies(blocks):
    return np.tensordot(dctn(blocks, axes=(1, 2), norm="ortho") ** 2, MEMBERS.T, 2) / COUNTS


def variances(energy):
    medians = np.array([quantile(band, 0.5) for band in energy.T])
    return medians / (1 - 2 / (9 * COUNTS)) ** 3


def flattest(energy, percent):
    detail = energy[:, :2].sum(1)
    return bins(detail) <= bin_reaching(detail, max(len(detail) * percent // 100, 16))


class Probes:
    def __init__(self, stack):
        rows, columns = (side // 8 for side in stack.shape[1:])
        blocks = stack[:, : 8 * rows, : 8 * columns].reshape(len(stack), rows, 8, columns, 8)
        total = rows * columns
        index = np.arange(count := min(total, 3072))
        chosen = (
            index * total // max(count, 1) + index * 158 % 256 * (total // max(count, 1)) // 256
        )
        blocks = blocks.swapaxes(2, 3).reshape(len(stack), total, 8, 8)[:, chosen]
        level = blocks[0].mean((1, 2))
        least = np.where((level < 17) | (level > 234), 1, 0.0025)
        self.blocks = blocks[:, mean_of(energies(blocks[0])) > least]
        self.levels = self.blocks.mean((2, 3))

    def change(self, age):
        return energies(self.blocks[0] - self.blocks[age]) / 2

    def compare(self, age):
        """The scale and offset that give an earlier frame this one's light; and if it is usable."""
        own, other = self.levels[0], self.levels[age]
        if len(own) == 0:
            return 1, 0, True
        x, y = (own + other) / 2 - 128, own - other
        tolerance = quantile(self.change(age)[:, 0], 0.1) + 0.25
        slope = lift = 0
        for leniency in (4096, 256, 16, 1):
            miss = (y - slope * x - lift) ** 2 / (leniency * tolerance)
            weights = 1 / (1 + miss) ** 2
            mean_x, mean_y, mean_xx, mean_xy = (
                weights @ each / (weights.sum() + 1e-6) for each in (x, y, x * x, x * y)
            )
            spread = mean_xx - mean_x**2 + 4 * tolerance
            slope = np.clip((mean_xy - mean_x * mean_y) / spread, -0.4, 0.4)
            lift = mean_y - slope * mean_x
        changed = (mean_of(self.change(age)) > 0.01).sum()
        coarse, shared = (
            each[:, :2].sum(1)
            for each in (self.change(age), energies(self.blocks[0] + self.blocks[age]))
        )
        matches = (4 * miss * tolerance < tolerance + 0.75) | (20 * coarse < shared)
        usable = 20 * matches.sum() >= 11 * len(own) and 4 * changed >= len(own)
        return (2 + slope) / (2 - slope), 2 * (lift - 128 * slope) / (2 - slope), usable

    def noise(self, usable):
        """The variance by band, its gain by level, and the variance that is proven."""
        own = energy = energies(self.blocks[0])
        plain = variances(own[flattest(own, 10)])
        if usable:
            energy = np.mean([self.change(age) for age in usable], 0)
            shared = np.mean([energies(self.blocks[0] + self.blocks[age]) for age in usable], 0)
            calm, calmest = flattest(shared, 25), flattest(shared, 8)
            changing = np.minimum(variances(energy), 2 * variances(energy[calm]))
            bound, steepest = np.minimum(4 * plain, 1.05 * changing), 20
            rest = variances(energy[calmest]) - LEAKS * variances(own[calmest])
            proven = mean_of(np.maximum(rest, 0) / (1 - LEAKS))
        else:
            plainest, slope = variances(own[flattest(own, 2)]), plain[1] / plain[3]
            floor = mean_of(plainest, 2)
            evenness = ramp(mean_of(plain, 2) / floor, 1.6, 1.25)
            proven = floor * max(ramp(slope, 5, 3), evenness * ramp(slope, 200, 100))
            bound = np.minimum(1.3 * plain, plainest * (2.4, 1.8, 1.2, 1.2))
            steepest = 1 + evenness * max(plain[2] / plain[3] - 1, 0)
        variance = np.minimum(variances(own), bound)
        for band in (2, 1, 0):
            variance[band] = min(variance[band], steepest * variance[band + 1])

        fine = mean_of(energy, 2)
        by_level = [fine[self.levels[0] // 32 == step] for step in range(8)]
        gains = [quantile(e, 0.5) / quantile(fine, 0.5) if len(e) >= 32 else 1 for e in by_level]
        return variance, np.clip(gains, 0.5, 4), proven * (len(own) >= 16)


def treatments(noises):
    """For each plane: the variances to remove, their gains, and the variance that is reported."""

    def believed(variance, _gains, proven, credit=1):
        sigma = np.sqrt(credit * proven)
        most = ramp(sigma, 0.45, 0.7) * (1.3 + 3.7 * ramp(sigma, 0.9, 2))
        return min(1, most * proven / mean_of(variance))

    shares = np.array([max(believed(*noises[0]), believed(*each, 1 / 8)) for each in noises])
    measured = np.array([each[0] for each in noises])
    removed = shares[:, None] * np.maximum(measured, 0.3 * measured[0])
    return removed, [noises[0][1], np.ones(8), np.ones(8)], shares * mean_of(measured)
