# SPDX-License-Identifier: LGPL-2.1-or-later
import numpy as np
from harness.family import Family, Row, given, log_uniform
from harness.footage import assert_rounds_to, view_of_size

from .reference import denoise


class Denoise(Family):
    base = {"sigma": 9}

    def scene(self, width, height, input, frame):
        noise = np.random.default_rng(frame).normal(0, 0.04, (height, width, 3))
        return (view_of_size(width, height, 1.4 * frame, -0.7 * frame) + noise).clip(0, 1)

    def draw(self, random):
        return {
            "strength": round(random.uniform(0.3, 2), 2),
            "sigma": random.choice(["auto", log_uniform(random, 2, 40)]),
            "chroma": random.choice([0, 1, 2.5]),
            "temporal": random.randint(0, 3),
        }

    def check(self, results, clips, options):
        chosen, (clip,) = given(options, "stats"), clips
        for n, (result, frame) in enumerate(zip(results, clip, strict=True)):
            assert_rounds_to(result, denoise(frame, clip[:n], **chosen)[0])


ROWS = [
    Row(Denoise(), sigma=9, temporal=2),
    Row(Denoise(), stats=1),
]
