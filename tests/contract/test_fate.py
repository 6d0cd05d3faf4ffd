# SPDX-License-Identifier: LGPL-2.1-or-later
"""The rules in fate/, run by FFmpeg's own make."""

import fcntl
import re
import subprocess

import pytest
from harness import CHECKOUT

REFERENCES = CHECKOUT / "fate/ref"


@pytest.fixture
def make(ffmpeg):
    objects = ffmpeg.build_dir / "ffmpeg-build"
    if ffmpeg.on_gpu and not (objects / "Makefile").exists():
        pytest.skip("needs FFmpeg's build tree, and this build folder has only the programs")

    def run(*args, fails=False):
        # The build's lock: runs share FATE's tools and output folder. -o: test what was built.
        with (ffmpeg.build_dir / "ffmpeg.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            done = subprocess.run(
                ["make", "-k", "-o", "ffmpeg", *args],
                cwd=objects,
                env=ffmpeg.environment(),
                capture_output=True,
                text=True,
                check=False,
            )
        assert fails == (done.returncode != 0), done.stdout + done.stderr
        return done.stdout

    return run


def cases_run(output):
    return set(re.findall(r"^TEST +filter-(\S+)", output, re.M))


def test_cpu_filters_pass(make):
    cases = cases_run(make("fate-clearframe"))
    assert "dehaze-auto" in cases
    assert not any("_cuda-" in case for case in cases)


@pytest.mark.cuda
def test_cuda_filters_pass_and_use_every_reference(make):
    cases = cases_run(make("fate-clearframe-hw"))
    assert cases == {path.stem.replace("-", "_cuda-", 1) for path in REFERENCES.iterdir()}


@pytest.mark.parametrize(("error", "fails"), [(1, False), (3, True)])
def test_a_reference_allows_one_code_value(make, tmp_path, error, fails):
    samples = bytearray((REFERENCES / "dehaze-classic.raw").read_bytes())
    # The least sample, clamped at 0, does not depend on rounding.
    samples[samples.index(min(samples))] += error
    (tmp_path / "changed").write_bytes(samples)
    output = make("fate-filter-dehaze-classic", f"REF={tmp_path / 'changed'}", fails=fails)
    assert cases_run(output) == {"dehaze-classic"}
    assert ("MAXDIFF" in output) == fails
