# SPDX-License-Identifier: LGPL-2.1-or-later
"""tools/add-to-ffmpeg on the real releases. With --slow-builds, their configure and make too."""

import os
import re
import shutil
import subprocess
import sys

import pytest
from harness import CHECKOUT

from build.test_manual import FILTERS

OURS = {each.values[0] for each in FILTERS}
SHARED = "--enable-shared --disable-static"
JOBS = f"-j{len(os.sched_getaffinity(0))}"


def add_to_ffmpeg(tree):
    command = [CHECKOUT / "tools/add-to-ffmpeg", tree]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def fingerprint(tree):
    return {path: path.stat().st_mtime_ns for path in tree.rglob("*")}


@pytest.fixture
def tree(series, tmp_path, pytestconfig):
    if pytestconfig.getoption("--gpu"):
        pytest.skip("needs a download and no GPU: run without --gpu")
    fetch = [sys.executable, CHECKOUT / "build-aux/fetch_source.py", f"ffmpeg-{series}"]
    fetched = subprocess.run(fetch, capture_output=True, text=True, check=False)
    if fetched.returncode:
        give_up = pytest.fail if pytestconfig.getoption("--slow-builds") else pytest.skip
        give_up(fetched.stderr)
    subprocess.run(["tar", "-xf", fetched.stdout.strip(), "-C", tmp_path], check=True)
    (tree,) = tmp_path.iterdir()
    yield tree
    shutil.rmtree(tree)


@pytest.mark.parametrize("series", ["9.0", "8.1"])
def test_it_adds_every_filter_or_changes_nothing(tree):
    def assert_refused(message):
        before = fingerprint(tree)
        result = add_to_ffmpeg(tree)
        assert (result.returncode, message in result.stderr) == (1, True), result.stderr
        assert fingerprint(tree) == before

    for name, text, message in [
        ("RELEASE", "7.1.5\n", "FFmpeg 7.1.5 is not supported. Use 9.0 or 8.1."),
        ("tests/Makefile", "all:\n", "0005-fate-rules.patch does not apply"),
    ]:
        original = (tree / name).read_bytes()
        (tree / name).write_text(text)
        assert_refused(message)
        (tree / name).write_bytes(original)

    result = add_to_ffmpeg(tree)
    assert result.returncode == 0, result.stdout + result.stderr
    listed = subprocess.check_output(["./configure", "--list-filters"], cwd=tree, text=True)
    assert OURS <= set(listed.split())
    assert (tree / "libavutil/hwcontext_cuda.c").read_text().count("AV_PIX_FMT_P012,") == 1
    assert not (tree / "libavfilter/clearframe/filters").is_symlink()
    headings = re.findall(
        r"^@(?:sub)?section (\w+)$", (tree / "doc/filters.texi").read_text(), re.M
    )
    assert all(headings.count(name) == 1 for name in [*OURS, "stock_bilateral_cuda"])
    assert_refused("has Clearframe already")


@pytest.mark.parametrize("name", FILTERS)
def test_a_filter_needs_no_object_of_another(build_dir, tmp_path, name):
    """So any of them can be left out."""
    objects = build_dir / "ffmpeg-build"
    if not objects.is_dir():
        pytest.skip("needs FFmpeg's build tree, and this build folder has only the programs")
    (tmp_path / "show.mak").write_text("show: ; @echo $(sort $(OBJS))\n")
    make = ["make", "-s", "-f", CHECKOUT / "filters/Makefile", "-f", tmp_path / "show.mak", "show"]
    settings = ["SRC_PATH=src", f"CONFIG_{name.upper()}_FILTER=yes"]
    selected = subprocess.check_output([*make, *settings], cwd=objects, text=True).split()
    paths = [objects / "libavfilter" / each for each in selected]

    # The twins share a source file, which has only those that the configuration has.
    (source,) = CHECKOUT.glob(f"filters/*/vf_{name.removesuffix('_cuda')}.cpp")
    (tmp_path / "config_components.h").write_text(f"#define CONFIG_{name.upper()}_FILTER 1\n")
    includes = [f"-I{folder}" for folder in (tmp_path, CHECKOUT, objects, objects / "src")]
    flags = ["-std=c++20", "-fno-rtti", "-w", "-DHAVE_AV_CONFIG_H", "-D__STDC_CONSTANT_MACROS"]
    subprocess.run(["c++", *flags, *includes, "-c", source, "-o", tmp_path / "vf.o"], check=True)
    paths = [tmp_path / "vf.o" if path.stem == source.stem else path for path in paths]

    subprocess.run(["ld", "-r", "-o", tmp_path / "all.o", *paths], check=True)
    symbols = subprocess.check_output(["nm", "--demangle", tmp_path / "all.o"], text=True)
    assert re.findall(r" [A-TV-Z] ff_vf_(\w+)", symbols) == [name]
    assert not re.findall(r" U (?:.*cf::|ff_cf_|ff_cuda_|ff_framesync_).*", symbols)


def stock_filter_tests(objects):
    """FFmpeg's own that need no samples. Its target fate-filter includes those that do."""
    listing = subprocess.check_output(["make", "-s", "fate-list"], cwd=objects, text=True)
    tests = re.findall(r"^fate-filter-(\S+)", listing, re.M)
    stock = [f"fate-filter-{test}" for test in tests if test.split("-")[0] not in OURS]
    assert "fate-filter-crop" in stock
    return stock


@pytest.mark.host_driver
@pytest.mark.parametrize(
    ("series", "options", "left_out"),
    [
        ("9.0", f"--cc=clang --cxx=clang++ {SHARED}", []),
        ("8.1", "--cc=clang --cxx=clang++", []),
        ("9.0", "--cc=clang", sorted(OURS)[::2]),
        ("8.1", f"--cc=gcc {SHARED}", sorted(OURS)[1::2]),
    ],
    ids=["9.0-shared", "8.1-static", "9.0-static-half", "8.1-shared-other-half"],
)
def test_the_usual_configure_and_make_give_working_filters(
    pytestconfig, ffmpeg, request, series, options, left_out
):
    if not pytestconfig.getoption("--slow-builds"):
        pytest.skip("builds a small FFmpeg: run with --slow-builds")
    tree = request.getfixturevalue("tree")
    assert add_to_ffmpeg(tree).returncode == 0
    headers = shutil.copytree(ffmpeg.build_dir / "nv-codec-headers", tree / "nv-codec-headers")
    environment = ffmpeg.environment() | {"PKG_CONFIG_PATH": str(headers)}
    environment["LD_LIBRARY_PATH"] += "".join(f":{folder}" for folder in tree.glob("lib*"))

    def run(*command):
        return subprocess.check_output(command, cwd=tree, env=environment, text=True)

    small = re.findall(r"^--.*", (CHECKOUT / "build-aux/small-ffmpeg.args").read_text(), re.M)
    quick = ["--disable-debug", "--optflags=-O1"]
    cuda = ["--enable-ffnvcodec", "--enable-cuda-llvm"]
    without = [f"--disable-filter={name}" for name in left_out]
    summary = run("./configure", *small, *quick, *cuda, *options.split(), *without)
    assert "License: LGPL version 2.1 or later" in summary
    run("make", JOBS, "ffmpeg")

    kept, listed = OURS - set(left_out), set(run("./ffmpeg", "-v", "error", "-filters").split())
    # Where ours is left out, FFmpeg's own bilateral_cuda takes its name back.
    assert OURS & listed == kept | {"bilateral_cuda"}
    assert ("stock_bilateral_cuda" in listed) == ("bilateral_cuda" in kept)
    passed = run("make", JOBS, "fate-clearframe", "fate-clearframe-hw")
    assert set(re.findall(r"^TEST +filter-(\w+)-", passed, re.M)) == kept
    # These need more of FFmpeg than their rules say.
    run("make", JOBS, *(test for test in stock_filter_tests(tree) if "pixfmts" not in test))


def test_ffmpegs_own_filter_tests_pass_in_our_build(pytestconfig, build_dir):
    if not pytestconfig.getoption("--slow-builds"):
        pytest.skip("takes minutes: run with --slow-builds")
    objects = build_dir / "ffmpeg-build"
    make = ["make", "-k", JOBS, "-o", "ffmpeg", "-o", "ffprobe", *stock_filter_tests(objects)]
    subprocess.run(["flock", build_dir / "ffmpeg.lock", *make], cwd=objects, check=True)
