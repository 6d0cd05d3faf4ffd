# SPDX-License-Identifier: LGPL-2.1-or-later
"""The Python package as a program meets it: errors, threads, stubs and the driver's calls."""

import ast
import os
import re
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from harness import CHECKOUT
from harness.graph import FAMILIES

from library.arrays import OnGpu, as_array, assert_same, on_host, scene, to

PACKAGE = CHECKOUT / "bindings/python/clearframe"
RGB = np.zeros((8, 9, 3), np.uint8)
READ_ONLY = np.broadcast_to(RGB, RGB.shape)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        ("dehaze(np.zeros((8, 9, 2), 'u1'))", ValueError, r"shape \(8, 9, 2\)"),
        ("dehaze(np.zeros((3, 8, 9), 'u1'))", ValueError, "layout='chw'"),
        ("dehaze(np.zeros(8, 'u1'))", ValueError, r"shape \(8\)"),
        ("dehaze(RGB[:0])", ValueError, "9x0"),
        ("dehaze(np.zeros((1, 32769), 'u1'))", ValueError, "1 to 32768"),
        ("dehaze(RGB.astype(float))", TypeError, "float64.*uint8, uint16 or float32"),
        ("dehaze(RGB.astype('i2'))", TypeError, "holds int16"),
        ("dehaze(RGB.astype('>u2'))", TypeError, "byte order"),
        ("dehaze([[1]])", TypeError, "list is not an array"),
        ("dehaze(RGB, power=1)", TypeError, "no option 'power'.*strength"),
        ("dehaze(RGB, strength=3)", ValueError, "strength is '3'.*-1 to 2"),
        ("dehaze(RGB, strength=float('nan'))", ValueError, "strength is 'nan'"),
        ("dehaze(RGB, patch=2.5)", ValueError, "patch is '2.5'.*whole"),
        ("dehaze(RGB, patch=0)", ValueError, "patch is 0"),
        ("dehaze(RGB, mode='fast')", ValueError, "one of: auto, classic"),
        ("dehaze(RGB, airlight='mauve')", ValueError, "airlight 'mauve'"),
        ("dehaze(RGB, airlight=(200, 200, 200))", ValueError, "from 0 to 1"),
        ("dehaze(RGB, layout='cwh')", ValueError, "layout is 'cwh'"),
        ("dehaze(RGB, transfer='log')", ValueError, "transfer is 'log'"),
        ("dehaze(RGB, bits=12)", ValueError, "Only uint16"),
        ("dehaze(RGB, out=RGB[:4])", ValueError, r"needs \(8, 9, 3\)"),
        ("dehaze(RGB, out=RGB.astype('u2'))", ValueError, "output is .*uint16"),
        ("dehaze(RGB, out=READ_ONLY)", TypeError, "writable"),
        ("Dehazer(strength=3)", ValueError, "strength"),
        ("bilateral(RGB)", ValueError, "bilateral runs only on a GPU"),
        ("guided(RGB)", ValueError, "guided runs only on a GPU"),
        ("blockmatch(RGB, RGB[:4])", ValueError, "second image is 9x4"),
        ("blockmatch(RGB, RGB, mask=RGB[:4, :, 0])", ValueError, "mask is 9x4"),
        ("blockmatch(np.stack([RGB] * 3), np.stack([RGB] * 2))", ValueError, "batch of 2"),
        ("blockmatch(RGB, RGB, output='input')", ValueError, "field or color"),
        ("gaussgrad(RGB[None], dims=3)", ValueError, "slices x H x W"),
        ("grayscale(RGB, format='nv12')", ValueError, "one of: none, gray"),
    ],
)
def test_a_mistake_is_named(library, call, error, message):
    with pytest.raises(error, match=message):
        eval(f"library.{call}")


def test_no_option_outlasts_its_call(library, backend):
    image = to(backend, as_array(scene()))
    expected = on_host(library.dehaze(image))
    assert not np.array_equal(
        on_host(library.dehaze(image, strength=0.3, airlight="red")), expected
    )
    with pytest.raises(ValueError):
        library.dehaze(image, floor=0.5, airlight="mauve")
    assert_same(library.dehaze(image), expected)


def test_a_refused_call_does_not_spoil_the_next(library, backend):
    image = to(backend, as_array(scene()))
    with pytest.raises(ValueError):
        library.gaussgrad(image, mask=None, output="field", sigma=-1)
    assert library.gaussgrad(image, output="field").x.shape == (20, 48)


@pytest.mark.cuda
def test_mistakes_on_a_gpu_are_named(library):
    with pytest.raises(ValueError, match="second image is on the CPU, but .* GPU 0"):
        library.blockmatch(OnGpu(RGB), RGB)
    with pytest.raises(ValueError, match="guided does not take float32"):
        library.guided(OnGpu(RGB.astype("f4")))
    with pytest.warns(UserWarning, match="window_size is 1"):
        library.bilateral(OnGpu(RGB), sigmaS=3)


@pytest.mark.host_driver
def test_a_result_is_on_its_inputs_gpu(library):
    assert library.dehaze(OnGpu(RGB, device=1)).__dlpack_device__() == (2, 1)


def run_python(ffmpeg, code, **environment):
    paths = [PACKAGE.parent, ffmpeg.build_dir / "bindings/python", CHECKOUT / "tests"]
    start = "import numpy as np, clearframe; from library.arrays import *\n"
    environment |= {"PYTHONPATH": os.pathsep.join(map(str, paths))}
    done = subprocess.run(
        [sys.executable, "-c", start + code],
        env=ffmpeg.environment() | environment,
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.host_driver
def test_a_further_call_on_a_gpu_only_launches(ffmpeg, tmp_path):
    def counts(calls):
        code = f"""
hazy, clear = OnGpu(np.ones((9, 32, 3), 'u1')), OnGpu(np.ones((9, 32, 3), 'u1'))
for n in range({calls}): clearframe.dehaze(hazy, out=clear, strength=1 / (n + 1))
assert set(hazy.streams) == {{1}}
del hazy, clear; clearframe.release_memory()"""
        run_python(ffmpeg, code, CF_DRIVER_REPORT=str(tmp_path / "report"))
        lines = (tmp_path / "report").read_text().splitlines()
        return {name: int(count) for name, count in map(str.split, lines)}

    one, three = counts(1), counts(3)
    assert three["launches"] - one["launches"] == 2 * 4
    assert (three["leaks"], three["early_releases"]) == (0, 0)
    for name in ("syncs", "allocations", "loaded_kernels"):
        assert three[name] == one[name] > 0


def test_threads_and_forks_give_the_same_bytes(library, ffmpeg):
    images = [as_array(scene(width=200, height=150, seed=seed)) for seed in range(8)]
    expected = [library.dehaze(image) for image in images]
    with ThreadPoolExecutor(4) as pool:
        for found, wanted in zip(pool.map(library.dehaze, images * 4), expected * 4, strict=True):
            assert_same(found, wanted)
    code = """
import multiprocessing, zlib
def checksum(_): return zlib.crc32(clearframe.dehaze(as_array(scene(width=200, height=150))))
print(checksum(0), *multiprocessing.get_context('fork').Pool(2).map(checksum, range(2)))"""
    sums = [run_python(ffmpeg, code, CLEARFRAME_THREADS=count).split() for count in ("1", "7")]
    assert len(set(sums[0] + sums[1])) == 1


def test_other_threads_run_during_a_call(library):
    """The result is written row by row, so another thread can see it half done."""
    image = np.tile(as_array(scene()), (60, 40, 1))
    out, stop, seen = np.zeros_like(image), threading.Event(), []

    def watch():
        while not (stop.is_set() or seen):
            # One call, so that it cannot span a whole run that holds the lock.
            if len(set(out[::100, 0, 0].astype(bool).tolist())) == 2:
                seen.append(True)

    (watcher := threading.Thread(target=watch)).start()
    for _ in range(300):
        if seen:
            break
        library.dehaze(image, out=out, strength=0.1)
        memoryview(out).cast("B")[:] = bytes(out.size)
    stop.set()
    watcher.join()
    assert seen


def test_the_stubs_and_docstrings_have_every_option(library):
    from clearframe import _native

    stubs = ast.parse((PACKAGE / "_options.pyi").read_text()).body
    typed = {
        c.name.lower(): {f.target.id for f in c.body} for c in stubs if isinstance(c, ast.ClassDef)
    }
    in_signature = {"inputs", "mask", "guidance", "dims", "output"}
    for name in FAMILIES:
        options = _native.options(name)
        assert typed[name] <= options.keys() <= typed[name] | in_signature
        assert all(
            f"{option}: {options[option]}" in getattr(library, name).__doc__
            for option in typed[name]
        )
    exported = re.findall(r" as (\w+)", (PACKAGE / "__init__.pyi").read_text())
    assert sorted(exported) == sorted(library.__all__)
    assert all(getattr(library, name).__doc__ for name in exported)


def test_pip_and_the_command_install_the_same_libraries():
    listed = re.findall(r'^    "(.*)",$', (CHECKOUT / "pyproject.toml").read_text(), re.M)
    assert listed == (PACKAGE / "command/requirements.txt").read_text().split()
