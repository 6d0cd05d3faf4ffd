# SPDX-License-Identifier: LGPL-2.1-or-later
"""The filters, in the set-ups that take different paths. The shared tests run every row."""

from importlib import import_module

import pytest
from harness.family import Row
from harness.graph import FAMILIES

DEVICE = {
    "cpu": [],
    "cuda": ["-init_hw_device", "cuda=gpu:0,native_formats=1", "-filter_hw_device", "gpu"],
}
NULL_OUT = ["-f", "null", "-"]
RAW_OUT = ["-fps_mode", "passthrough", "-f", "rawvideo", "-"]


ROWS = [row for name in FAMILIES for row in import_module(f"{name}.family").ROWS]

# Each family once, with the options under which its reference applies.
FAMILY_ROWS = list({row.family.name: Row(row.family, **row.family.base) for row in ROWS}.values())
# And once with no options.
DEFAULT_ROWS = [Row(row.family) for row in FAMILY_ROWS]


def each_filter(rows=ROWS):
    """Runs a test with each `row`, on each `backend` that it has."""
    cases = [
        pytest.param(row, name, id=row.text(name), marks=[pytest.mark.cuda] * (name == "cuda"))
        for row in rows
        for name in row.family.backends
    ]
    return pytest.mark.parametrize(("row", "backend"), cases)


def each_cuda_filter(rows=ROWS):
    cases = [pytest.param(row, id=row.text("cuda"), marks=pytest.mark.cuda) for row in rows]
    return pytest.mark.parametrize("row", cases)


def samples(frames):
    return [frame.pack() for frame in frames]
