# SPDX-License-Identifier: LGPL-2.1-or-later
"""The plugin, in the system's own ffmpeg, MLT and GStreamer."""

import ctypes
import os
import shutil
import subprocess

import numpy as np
import pytest
from harness import CHECKOUT, from_rgb, hazy_scene

WIDTH, HEIGHT = 64, 48
CLIP = [from_rgb(hazy_scene(WIDTH, HEIGHT) * (1 - n / 50), "rgba") for n in range(4)]
RAW = b"".join(frame.pack() for frame in CLIP)


@pytest.fixture
def host(build_dir, tmp_path):
    """Runs a program of the system, with the plugin as its user has installed it."""
    environment = os.environ | {"HOME": str(tmp_path), "CLEARFRAME_BIN": str(build_dir)}
    environment.pop("FREI0R_PATH", None)
    subprocess.run(
        [CHECKOUT / "tools/clearframe", "install", "frei0r"], env=environment, check=True
    )
    (tmp_path / "in.rgba").write_bytes(RAW)

    def run(line):
        program, *args = line.split()
        if not (path := shutil.which(program, path="/usr/bin")):
            pytest.skip(f"needs the system's {program}")
        subprocess.run([path, *args], cwd=tmp_path, env=environment, check=True, timeout=300)

    return run


def expected(ffmpeg, options):
    return b"".join(frame.pack() for frame in ffmpeg.filter(f"dehaze={options}", CLIP).frames)


@pytest.mark.parametrize(
    ("parameters", "options"),
    [
        ("", "temporal=0"),
        (":1.25", "temporal=0:strength=1.25"),
        (":9", "temporal=0:strength=2"),
        (":1|0.5|2", "adapt=0.5:temporal=2"),
        (":1|1|0|0.9", "temporal=0:brightness=0.9"),
    ],
)
def test_in_ffmpeg(host, ffmpeg, tmp_path, parameters, options):
    source = f"-f rawvideo -pix_fmt rgba -s {WIDTH}x{HEIGHT} -i in.rgba"
    host(f"ffmpeg -nostdin {source} -vf frei0r=clearframe_dehaze{parameters} -f rawvideo out")
    assert (tmp_path / "out").read_bytes() == expected(ffmpeg, options) != RAW


def test_in_gstreamer(host, ffmpeg, tmp_path):
    parse = f"rawvideoparse format=rgba width={WIDTH} height={HEIGHT}"
    ours = "frei0r-filter-clearframe-dehaze strength=0.5"
    host(f"gst-launch-1.0 -q filesrc location=in.rgba ! {parse} ! {ours} ! filesink location=out")
    assert (tmp_path / "out").read_bytes() == expected(ffmpeg, "temporal=0:strength=0.5")


@pytest.mark.parametrize("threads", [1, 3])
def test_in_mlt(host, ffmpeg, tmp_path, threads):
    source = f"-f rawvideo -pix_fmt rgba -s {WIDTH}x{HEIGHT} -i in.rgba"
    host(f"ffmpeg -nostdin {source} -vf setsar=1 -c:v png in.mov")
    consumer = "avformat:out f=rawvideo vcodec=rawvideo pix_fmt=rgba mlt_image_format=rgba an=1"
    # On a busy machine, melt 7.12 writes no frame in one run of 300, even with no plugin.
    for _ in range(3):
        host(
            f"melt -quiet in.mov -attach frei0r.clearframe_dehaze 0=0.5 "
            f"-consumer {consumer} real_time=-{threads}"
        )
        if (tmp_path / "out").stat().st_size:
            break
    assert (tmp_path / "out").read_bytes() == expected(ffmpeg, "temporal=0:strength=0.5")


def test_a_seek_back_ends_the_history(build_dir, ffmpeg):
    plugin = ctypes.CDLL(build_dir / "frei0r/clearframe_dehaze.so")
    plugin.f0r_construct.restype = ctypes.c_void_p
    instance = ctypes.c_void_p(plugin.f0r_construct(WIDTH, HEIGHT))
    plugin.f0r_set_param_value(instance, ctypes.byref(ctypes.c_double(9)), 2)
    result = np.zeros(len(CLIP[0].pack()), np.uint8)
    for time in (2, 3, 0):
        plugin.f0r_update(
            instance, ctypes.c_double(time), CLIP[time].pack(), ctypes.c_void_p(result.ctypes.data)
        )
    plugin.f0r_destruct(instance)
    assert result.tobytes() == ffmpeg.filter("dehaze", CLIP[0]).frame.pack()
