# SPDX-License-Identifier: LGPL-2.1-or-later
"""NVIDIA's assembler takes every kernel. The host-run driver never reads the instructions."""

import os
import re
import shutil
import subprocess

import pytest
from harness import CHECKOUT

SOURCES = sorted((CHECKOUT / "cuda").glob("*/*.cu"))

# The work of these does not grow with the frame.
MAY_USE_DOUBLES = {
    "blockmatch_drop_fill_values": "one thread compares four floats, whose differences overflow",
    "dehaze_measure": "it sums weights of very different sizes over a grid of fixed size",
    "dehaze_fit": "each block adds up the rows of that grid",
}

pytestmark = pytest.mark.cuda


@pytest.fixture(scope="module")
def ptxas():
    path = shutil.which("ptxas") or shutil.which("ptxas", path="/usr/local/cuda/bin")
    if not path:
        pytest.skip("needs ptxas, from the CUDA toolkit or pip's nvidia-cuda-nvcc-cu12")
    return path


def name_of(source):
    return f"{source.parent.name}/{source.name}"


def oldest_target(ptxas, ptx):
    """The oldest GPU that both the file and this ptxas support."""
    least = int(re.search(r"^\.target sm_(\d+)", ptx.read_text(), re.M)[1])
    known = re.findall(r"'sm_(\d+)'", subprocess.check_output([ptxas, "--help"], text=True))
    return f"sm_{min(number for number in map(int, known) if number >= least)}"


def ptx_of(ffmpeg, source):
    objects = ffmpeg.build_dir / "ffmpeg-build"
    if ffmpeg.on_gpu and not objects.exists():
        pytest.skip("needs FFmpeg's build tree, and this build folder has only the programs")
    family = source.parent.name
    ptx = objects / f"libavfilter/clearframe/cuda/{family}/cf_{family}_{source.stem}.ptx"
    assert ".entry" in ptx.read_text()
    return ptx


def drops_a_negation(kernel):
    """From CUDA 12.8 on, ptxas and the driver turn the integer max(max(a, -b), c) into
    max(a, b, c) for sm_90 and sm_100, and min likewise."""
    negated = set(re.findall(r"\b(?:neg|sub(?=\S+\s+\S+ 0,))\.s32\s+(%\w+)", kernel))
    steps = re.findall(r"\b(m(?:in|ax)\.[su]32)\s+(%\w+), (\S+), (\S+);", kernel)
    inner = {(name, result) for name, result, *operands in steps if negated & set(operands)}
    return any((name, operand) in inner for name, _, *operands in steps for operand in operands)


@pytest.mark.parametrize("negation", ["neg.s32 %n, %b;", "sub.s32 %n, 0, %b;"])
def test_the_miscompiled_pattern_is_recognised(negation):
    assert drops_a_negation(f"{negation} max.s32 %m, %a, %n; max.s32 %r, %c, %m;")
    assert not drops_a_negation(f"{negation} max.s32 %m, %a, %c; max.s32 %r, %n, %m;")


def finds_nan_by_its_magnitude(kernel):
    """ptxas folds abs(x) >= 0 to true, even for NaN."""
    magnitudes = re.findall(r"\babs\.f32\s+(%\w+)", kernel)
    compared = re.findall(r"\bsetp\.ge\.f32\s+\S+ (%\w+), 0f00000000", kernel)
    return bool(set(magnitudes) & set(compared))


def test_the_folded_comparison_is_recognised():
    assert finds_nan_by_its_magnitude("abs.f32 %f1, %f1; setp.ge.f32 \t%p, %f1, 0f00000000;")


@pytest.mark.parametrize("is_at_risk", [drops_a_negation, finds_nan_by_its_magnitude])
@pytest.mark.parametrize("source", SOURCES, ids=name_of)
def test_no_kernel_has_a_pattern_that_nvidia_miscompiles(ffmpeg, source, is_at_risk):
    kernels = ptx_of(ffmpeg, source).read_text().split(".entry ")[1:]
    assert [kernel.split("(")[0] for kernel in kernels if is_at_risk(kernel)] == []


def uses_doubles(kernel):
    return re.search(r"\.f64\b", kernel) is not None


@pytest.mark.parametrize("line", ["add.f64 %fd1, %fd2, %fd3;", "cvt.rn.f32.f64 %f1, %fd1;"])
def test_double_precision_is_recognised(line):
    assert uses_doubles(line)
    assert not uses_doubles(line.replace("f64", "s64"))


def test_no_kernel_has_doubles_for_each_pixel(ffmpeg):
    """Most cards take 32 or 64 times as long over a double as over a float."""
    kernels = [k for s in SOURCES for k in ptx_of(ffmpeg, s).read_text().split(".entry ")[1:]]
    with_doubles = {kernel.split("(")[0] for kernel in kernels if uses_doubles(kernel)}
    assert with_doubles == set(MAY_USE_DOUBLES)


@pytest.mark.parametrize("source", SOURCES, ids=name_of)
def test_only_a_file_for_sm_61_has_dot_products(ffmpeg, source):
    """An assembler from CUDA 13 no longer knows sm_60, and would not tell."""
    ptx = ptx_of(ffmpeg, source).read_text()
    assert not (".target sm_60" in ptx and re.search(r"\bdp[24]a\b", ptx))
    assert "dp2a" in ptx or not source.stem.endswith("_sm61")


@pytest.mark.parametrize("target", ["oldest", "sm_90"])
@pytest.mark.parametrize("source", SOURCES, ids=name_of)
def test_ptx_assembles_without_a_warning(ffmpeg, thorough, ptxas, source, target):
    if target != "oldest" and not thorough:
        pytest.skip("a newer GPU takes all that an older one does: run with --thorough")
    ptx = ptx_of(ffmpeg, source)
    target = oldest_target(ptxas, ptx) if target == "oldest" else target
    command = [ptxas, "--warning-as-error", f"--gpu-name={target}", "-o", os.devnull, ptx]
    command += [] if thorough else ["--opt-level=0"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (done.returncode, done.stdout + done.stderr) == (0, "")
