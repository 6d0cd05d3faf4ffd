# SPDX-License-Identifier: LGPL-2.1-or-later
from harness.family import Family, Row, log_uniform
from harness.smoothing import assert_close

from .reference import bilateral


class Bilateral(Family):
    backends = ("cuda",)
    base = {"sigmaS": 2, "sigmaR": 30, "window_size": 5}

    def takes(self, format):
        return not format.is_float

    def draw(self, random):
        return {
            "sigmaS": log_uniform(random, 0.3, 20),
            "sigmaR": log_uniform(random, 1, 200),
            "window_size": random.randint(1, 19),
        }

    def check(self, results, clips, options):
        settings = options["sigmaS"], options["sigmaR"], options["window_size"]
        for result, frame in zip(results, clips[0], strict=True):
            assert_close(result, bilateral(frame, *settings))


ROWS = [
    Row(Bilateral(), sigmaS=2, sigmaR=30, window_size=7),
]
