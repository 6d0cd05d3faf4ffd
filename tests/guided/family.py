# SPDX-License-Identifier: LGPL-2.1-or-later
from harness.family import Family, Row, log_uniform, without
from harness.smoothing import assert_close

from .reference import guided


class Guided(Family):
    backends = ("cuda",)
    base = {"planes": 7}

    def takes(self, format):
        return not format.is_float

    def inputs(self, options):
        return 2 if options.get("guidance") == "on" else 1

    def draw(self, random):
        return {
            "radius": random.randint(1, 24),
            "eps": log_uniform(random, 1e-5, 1),
            "mode": random.choice(["basic", "fast"]),
            "sub": random.randint(2, 9),
            "guidance": random.choice(["off", "on"]),
            "planes": random.randint(1, 15),
        }

    def check(self, results, clips, options):
        for result, frame, guide in zip(results, clips[0], clips[-1], strict=True):
            assert_close(result, guided(frame, guide, **without(options, "guidance")))


ROWS = [
    Row(Guided(), planes=7),
    Row(Guided(), planes=3, guidance="on", mode="fast"),
]
