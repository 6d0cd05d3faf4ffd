# SPDX-License-Identifier: LGPL-2.1-or-later
import numpy as np
from grayscale.reference import luma
from harness.family import Family, Row, given, log_uniform

from . import reference


class Gaussgrad(Family):
    base = {"output": "field"}
    refused_ends = {"sigma": "over the limit of 64"}

    def inputs(self, options):
        return 1 + options.get("mask", 0)

    def draw(self, random):
        return {
            "sigma": log_uniform(random, 0.3, 8),
            "spacing": "|".join(str(log_uniform(random, 0.5, 2)) for _ in range(3)),
            "dims": random.choice([2, 3]),
            "kernel": random.choice(["separable", "ibis"]),
            "threshold": random.choice(["none", 150.5]),
        }

    def has_reference(self, options):
        # Below that sigma, the reference's own taps are lost in rounding.
        plain = options["output"] == "field" and not options.get("mask")
        return plain and options.get("sigma", 1) > 0.01

    def check(self, results, clips, options):
        chosen = given(options, "output", "gain", "mask")
        chosen["spacing"] = [float(size) for size in options.get("spacing", "1|1|1").split("|")]
        volume = np.array([luma(frame) for frame in clips[0]])
        found = np.stack([frame.planes for frame in results], 1)
        np.testing.assert_allclose(found, reference.field(volume, **chosen), 0, 2e-6 * volume.max())


ROWS = [
    Row(Gaussgrad(), gain=9),
    Row(Gaussgrad(), dims=3, mask=1, output="field"),
]
