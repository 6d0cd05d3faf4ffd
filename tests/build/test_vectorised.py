# SPDX-License-Identifier: LGPL-2.1-or-later
"""A loop gets AVX2 only if it is inlined into one of the functions of filters/cpu/vectorised.h."""

import platform
import re
import subprocess

import pytest


def test_no_vectorised_function_calls_our_baseline_code(build_dir):
    objects = sorted(build_dir.glob("ffmpeg-build/libavfilter/clearframe/filters/*/cpu*.o"))
    if not objects or platform.machine() != "x86_64":
        pytest.skip("needs FFmpeg's build tree, on x86")
    listing = subprocess.check_output(["objdump", "-dr", "--no-show-raw-insn", *objects], text=True)
    bodies = re.findall(r"^\w+ <_ZN2cf6detail\d+run_avx.*?\n\n", listing, re.M | re.S)
    assert len(bodies) > 20
    callees = {name for body in bodies for name in re.findall(r"PLT32\s+(_ZNK?2cf\w+)", body)}
    # What filters/cpu/ defines chooses its own instructions.
    ours = {name for name in callees if "run_" not in name and f"<{name}>:" in listing}
    # That one chooses its own too, and is kept out of line on purpose.
    assert {name for name in ours if "PeakQueue5flush" not in name} == set()
