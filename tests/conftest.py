# SPDX-License-Identifier: LGPL-2.1-or-later
"""Options, markers and fixtures. docs/testing.md describes them."""

import shlex
from pathlib import Path

import pytest
from harness import CHECKOUT, Embedder, FFmpeg
from harness.reference_cache import keep_references_in

pytest.register_assert_rewrite(
    "blockmatch.checks", "dehaze.checks", "harness.smoothing", "tools.user"
)


def pytest_addoption(parser):
    parser.addoption("--build-dir", default=CHECKOUT / "build", help="Meson's build folder")
    parser.addoption("--data-dir", default="", help="folder of test pictures and clips")
    parser.addoption("--require-data", action="store_true", help="fail, not skip, without data")
    parser.addoption("--gpu", action="store_true", help="use the GPU, not the host-run driver")
    parser.addoption("--slow-builds", action="store_true", help="also build as packagers do")
    parser.addoption("--thorough", action="store_true", help="long runs, and many more seeds")
    parser.addoption("--wrap", default="", help="a command to run each CUDA program under")
    parser.addoption("--reference-cache", help="a new folder for the references' results")


def pytest_configure(config):
    if folder := config.getoption("--reference-cache"):
        keep_references_in(Path(folder))


def uses_cuda(item):
    return any(marker.name in ("cuda", "gpu", "host_driver") for marker in item.iter_markers())


@pytest.fixture(scope="session")
def build_dir(pytestconfig):
    return Path(pytestconfig.getoption("--build-dir")).resolve()


@pytest.fixture(scope="session")
def ffmpeg(pytestconfig, build_dir):
    wrapper = shlex.split(pytestconfig.getoption("--wrap"))
    return FFmpeg(build_dir, pytestconfig.getoption("--gpu"), wrapper)


@pytest.fixture(scope="session")
def embedder(ffmpeg):
    return Embedder(ffmpeg)


@pytest.fixture(scope="session")
def thorough(pytestconfig):
    return pytestconfig.getoption("--thorough")


@pytest.fixture(scope="session")
def data_dir(pytestconfig):
    folder = pytestconfig.getoption("--data-dir")
    if not (folder and Path(folder).is_dir()):
        give_up = pytest.fail if pytestconfig.getoption("--require-data") else pytest.skip
        give_up("needs the test data: give its folder with --data-dir")
    return Path(folder).resolve()


@pytest.fixture(params=["cpu", pytest.param("cuda", marks=pytest.mark.cuda)])
def backend(request):
    return request.param


@pytest.fixture(autouse=True)
def _skip_what_cannot_run(request, ffmpeg):
    markers = {marker.name for marker in request.node.iter_markers()}
    if "gpu" in markers and not ffmpeg.on_gpu:
        pytest.skip("needs a real GPU: run with --gpu")
    if "host_driver" in markers and ffmpeg.on_gpu:
        pytest.skip("needs the host-run driver: run without --gpu")
    # Asks the build's options and not its filter list, so that a lost filter fails its tests.
    if uses_cuda(request.node) and not ffmpeg.has_cuda_compiler:
        pytest.skip("this build has no CUDA filters")
    row = getattr(request.node, "callspec", None) and request.node.callspec.params.get("row")
    if str(row).startswith("bilateral") and ffmpeg.keeps_stock_bilateral:
        pytest.skip("this build keeps the stock filter")
