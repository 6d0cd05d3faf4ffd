# SPDX-License-Identifier: LGPL-2.1-or-later
from harness.family import Family, Row, given, log_uniform

from .checks import assert_agrees
from .reference import dehaze


class Dehaze(Family):
    haze_density = 1.5

    def draw(self, random):
        options = {
            "strength": round(random.uniform(-1, 2), 2),
            "adapt": round(random.random(), 2),
            "brightness": round(random.random(), 2),
            "patch": random.randint(1, 41),
            "radius": random.randint(0, 30),
            "eps": log_uniform(random, 1e-4, 1),
            "floor": log_uniform(random, 0.1, 1),
            "airlight": "0xD0D8E4",
            "temporal": random.randint(0, 3),
            "output": random.choice(["transmission", "coarse", "dark"]),
        }
        chosen = random.sample(sorted(options.items()), 3)
        return {"mode": random.choice(["auto", "classic"]), **dict(chosen)}

    def check(self, results, clips, options):
        chosen, (clip,) = given(options, "stats"), clips
        for n, (result, frame) in enumerate(zip(results, clip, strict=True)):
            expected = dehaze(frame, earlier=clip[:n], **chosen)
            assert_agrees(result, expected, options.get("mode", "auto"))


ROWS = [
    Row(Dehaze()),
    Row(Dehaze(), stats=1),
    Row(Dehaze(), mode="classic"),
]
