# SPDX-License-Identifier: LGPL-2.1-or-later
"""What the set-up chooses. With no CUDA compiler it gives the CPU filters, and says why."""

import re
import subprocess

import pytest
from contract.table import FAMILY_ROWS, samples
from harness import CHECKOUT, FFmpeg


@pytest.fixture
def set_up(ffmpeg, tmp_path):
    if ffmpeg.on_gpu:
        pytest.skip("needs a download and no GPU: run without --gpu")

    def run(compiler, *more, programs="nvcc = 'false'\nclang = 'false'"):
        (tmp_path / "broken.ini").write_text(f"[binaries]\n{programs}\n")
        options = [f"-Dgpu_compiler={compiler}", "-Dffmpeg_size=small", "-Dtests=disabled"]
        options += more
        command = ["meson", "setup", "--native-file=broken.ini", *options, "build", CHECKOUT]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)

    return run


@pytest.mark.parametrize(
    ("compiler", "status", "message"),
    [
        ("auto", 0, "the _cuda filters are left out, since they need clang or nvcc"),
        ("none", 0, "the _cuda filters are left out by -Dgpu_compiler=none"),
        ("clang", 1, "No working clang was found"),
    ],
)
def test_the_set_up_says_what_is_left_out_and_why(set_up, compiler, status, message):
    done = set_up(compiler)
    assert (done.returncode, message in done.stdout) == (status, True), done.stdout


def test_boost_is_found_once_it_is_there(set_up, tmp_path):
    """As when tools/test follows tools/dehaze."""
    header = tmp_path / "include/boost/context/fiber.hpp"
    header.parent.mkdir(parents=True)
    header.write_text("#error not installed yet")
    done = set_up("none", "-Dtests=auto", f"-Dcpp_args=-I{tmp_path}/include")
    assert re.search("Test driver and benchmark *: NO", done.stdout)
    header.unlink()
    again = ["meson", "setup", "--reconfigure", "-Dtests=enabled", tmp_path / "build", CHECKOUT]
    assert re.search("Test driver and benchmark *: YES", subprocess.check_output(again, text=True))


def test_clang_is_preferred_to_nvcc(set_up, tmp_path):
    assert "CPU and CUDA, with clang" in set_up("auto", programs="nvcc = 'true'").stdout


def test_the_cpu_filters_are_there(pytestconfig, ffmpeg, set_up, tmp_path):
    if not pytestconfig.getoption("--slow-builds"):
        pytest.skip("builds a small FFmpeg: run with --slow-builds")
    assert set_up("auto").returncode == 0
    subprocess.run(["ninja", "-C", tmp_path / "build"], check=True)
    plain = FFmpeg(tmp_path / "build")
    listed = re.findall(r"^ \S+ (\w+) ", plain.run("-filters").stdout.decode(), re.M)
    for row in FAMILY_ROWS:
        assert f"{row.family.name}_cuda" not in listed
        if "cpu" in row.family.backends:
            found, expected = (
                program.filter(str(row), *row.clips(), output_format=row.output_format("nv12"))
                for program in (plain, ffmpeg)
            )
            assert samples(found.frames) == samples(expected.frames)
