# SPDX-License-Identifier: LGPL-2.1-or-later
import numpy as np
from harness import FORMATS
from harness.family import Family, Row, given

from .reference import grayscale


class Grayscale(Family):
    refused_ends = {"in_min": "is empty"}

    def draw(self, random):
        formats = "none gray gray16 grayf32 nv12 p010 yuv422p yuva444p12 rgb24 bgra gbrapf32"
        return {
            "format": random.choice(formats.split()),
            "matrix": random.choice(["auto", "bt601", "bt709", "bt2020"]),
            "in_min": random.choice(["auto", 0.25, -20]),
            "in_max": random.choice(["auto", 5000]),
        }

    def check(self, results, clips, options):
        chosen = given(options, "format")
        for result, frame in zip(results, clips[0], strict=True):
            format = FORMATS.get(options.get("format"), frame.format)
            assert result.format == format
            expected = grayscale(frame, format, result.tags.range, **chosen)
            for found, wanted in zip(result.planes, expected, strict=True):
                np.testing.assert_allclose(found, wanted, 1e-6, 1e-6 if format.is_float else 1)


ROWS = [
    Row(Grayscale()),
]
