# SPDX-License-Identifier: LGPL-2.1-or-later
from harness.family import Family, Row, given
from harness.footage import assert_rounds_to, view_of_size

from .reference import stabilize


class Stabilize(Family):
    def scene(self, width, height, input, frame):
        shake = (-1) ** frame
        return view_of_size(width, height, 2.6 * shake, 1.2 * shake, 0.3 * frame)

    def draw(self, random):
        return {
            "delay": random.choice([0, 1, 2, 45]),
            "crop": round(random.uniform(0.02, 0.5), 2),
            "mode": random.choice(["smooth", "lock", "lock"]),
        }

    def check(self, results, clips, options):
        expected = stabilize(clips[0], **given(options, "stats"))
        for result, planes in zip(results, expected, strict=True):
            assert_rounds_to(result, planes, slack=0.2)


ROWS = [
    Row(Stabilize(), delay=2),
    Row(Stabilize(), delay=1, mode="lock", stats=1),
]
