# SPDX-License-Identifier: LGPL-2.1-or-later
import numpy as np
from grayscale.reference import luma
from harness.family import Family, Row, without

from . import reference
from .checks import assert_is_best


class Blockmatch(Family):
    base = {
        "inputs": 2,
        "output": "field",
        "subpixel": "none",
        "block": 5,
        "radius": 2,
        "verify": 0,
    }
    refused_ends = {"min_block": "Give a side from 3 up to block"}

    def inputs(self, options):
        return options.get("inputs", 1) + options.get("mask", 0)

    def draw(self, random):
        block = random.randrange(3, 14, 2)
        return {
            "block": block,
            "min_block": random.choice([0, max(block - 2, 3)]),
            "radius": random.randint(1, 3),
            "step": random.choice([1, 1, 2, 5]),
        }

    def has_reference(self, options):
        plain = {**self.base, "levels": 1, "mask": 0, "clean": 0, "min_score": -1}
        plain |= {"passes": 0, "outliers": 0}
        searched = without(options, "block", "min_block", "radius", "step", "stats")
        return searched.items() <= plain.items() and options["radius"] * options["block"] < 100

    def check(self, results, clips, options):
        names = ("block", "min_block", "radius", "step")
        shape = {name: options[name] for name in names if options.get(name, "block") != "block"}
        for result, *pair in zip(results, *clips, strict=True):
            search = reference.search(*map(luma, pair), **shape)
            assert_is_best(np.array(result.planes), search)


ROWS = [
    Row(Blockmatch(), block=5, radius=2, levels=2, clean=1),
    Row(Blockmatch(), block=5, radius=2, inputs=2, mask=1, output="field", passes=1, outliers=2),
    Row(Blockmatch(), block=5, radius=1, output="input", stats=1),
]
