# SPDX-License-Identifier: LGPL-2.1-or-later
"""NVIDIA's assembler folds abs(x) >= 0 to true even for NaN, which the host-run driver hides."""

import re

import pytest
from contract.test_ptx import SOURCES, name_of, ptx_of


def compares_a_magnitude_with_zero(kernel):
    magnitudes = re.findall(r"\babs\.f32\s+(%\w+)", kernel)
    compared = re.findall(r"\bsetp\.ge\.f32\s+\S+ (%\w+), 0f00000000", kernel)
    return bool(set(magnitudes) & set(compared))


def test_the_pattern_is_recognised():
    assert compares_a_magnitude_with_zero("abs.f32 %f1, %f1; setp.ge.f32 \t%p, %f1, 0f00000000;")


@pytest.mark.cuda
@pytest.mark.parametrize("source", SOURCES, ids=name_of)
def test_no_kernel_finds_nan_by_its_magnitude(ffmpeg, source):
    kernels = ptx_of(ffmpeg, source).read_text().split(".entry ")[1:]
    assert [k.split("(")[0] for k in kernels if compares_a_magnitude_with_zero(k)] == []
