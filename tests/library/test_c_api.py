# SPDX-License-Identifier: LGPL-2.1-or-later
"""libclearframe through its C interface, in what the Python package does not reach."""

import ctypes
import re
import subprocess
from contextlib import contextmanager
from ctypes import byref, c_char_p, c_int, c_size_t, c_ssize_t, c_void_p

import numpy as np
import pytest
from harness import CHECKOUT

from library.arrays import scene

HOST, CURRENT_CONTEXT, REFUSED = -1, -2, -1
MEMBERS = ("bits", "shift", "model", "matrix", "range", "transfer")


class Channel(ctypes.Structure):
    _fields_ = [("data", c_void_p), ("pixel_stride", c_ssize_t), ("row_stride", c_ssize_t)]


class Image(ctypes.Structure):
    _fields_ = [
        *((name, c_int) for name in ("width", "height", "channels", "type")),
        ("channel", Channel * 4),
        *((name, c_int) for name in MEMBERS),
    ]


@pytest.fixture
def c(library, build_dir):
    api = ctypes.CDLL(build_dir / "bindings/c/libclearframe.so.0")
    api.clearframe_message.restype = c_char_p
    return api


@contextmanager
def opened(c, name, device=HOST):
    filter = c_void_p()
    assert c.clearframe_open(name, device, byref(filter)) == 0, c.clearframe_message()
    yield filter
    c.clearframe_close(filter)


def describe(frame, address, **members):
    """The frame as rawvideo, at that address."""
    format, size = frame.format, frame.format.dtype.itemsize
    image = Image(frame.width, frame.height, len(frame.planes), size // 2, **members)
    for plane in format.layout:
        rows, columns = format.shape(plane[0], frame.width, frame.height)
        step = len(plane) * size
        for place, component in enumerate(plane):
            channel = Channel(address + place * size, step, step * columns)
            image.channel[format.components.index(component)] = channel
        address += rows * columns * step
    return image


@pytest.mark.parametrize("width", [64, 37])
@pytest.mark.parametrize(
    ("format", "tags", "members"),
    [
        ("nv12", {"matrix": "bt709"}, {"model": 3, "matrix": 1}),
        ("yuv422p", {"range": "pc"}, {"model": 2, "range": 2}),
        ("yuva420p", {}, {"model": 3}),
        ("yuv444p10", {}, {"model": 1, "bits": 10}),
        ("gray10", {"range": "tv"}, {"bits": 10, "range": 1}),
        ("argb", {}, {}),
        (
            "p010",
            {"matrix": "bt2020nc", "transfer": "smpte2084"},
            {"model": 3, "matrix": 2, "transfer": 1, "bits": 10, "shift": 6},
        ),
    ],
)
def test_video_formats_give_the_filters_bytes(c, ffmpeg, backend, format, tags, members, width):
    frame = scene(format, width, 21, **tags)
    raw = ctypes.create_string_buffer(frame.pack(), len(frame.pack()))
    size, memory = c_size_t(len(raw)), c_void_p()
    with opened(c, b"dehaze", 0 if backend == "cuda" else HOST) as filter:
        assert c.clearframe_allocate(filter, size, byref(memory)) == 0
        assert c.clearframe_upload(filter, raw, memory, size) == 0
        image = describe(frame, memory.value, **members)
        assert c.clearframe_run(filter, byref(image), 1, byref(image), None) == 0
        assert c.clearframe_download(filter, memory, raw, size) == 0
        assert c.clearframe_free(filter, memory) == 0
    assert raw.raw == ffmpeg.filter("dehaze", frame, backend=backend).frame.pack()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"width": -1}, "Give sides from 1"),
        ({"channels": 5}, "5 channels"),
        ({"type": 3}, "type is 3"),
        ({"matrix": -1}, "matrix is -1"),
        ({"channels": 1, "model": 3}, "YUV, which needs three"),
        ({"shift": 1}, "shift=1"),
        ({"channels": 4}, "Channel 3 of the image has no data"),
        ({"type": 1}, "not aligned"),
        ({"width": 4}, "The output is 48x20"),
    ],
)
def test_a_wrong_image_is_refused(c, change, message):
    pixels = np.zeros(48 * 20 * 3, np.uint8)
    wrong, right = (describe(scene(), pixels.ctypes.data) for _ in range(2))
    for name, value in change.items():
        setattr(wrong, name, value)
    with opened(c, b"dehaze") as filter:
        assert c.clearframe_run(filter, byref(wrong), 1, byref(right), None) == REFUSED
        assert message in c.clearframe_message().decode()
        assert c.clearframe_run(filter, byref(right), 1, byref(right), None) == 0
        assert c.clearframe_message() == b""


def test_wrong_calls_are_refused(c):
    def refusal(status):
        assert status == REFUSED
        return c.clearframe_message().decode()

    assert "filters are: bilateral" in refusal(c.clearframe_open(b"x", HOST, byref(c_void_p())))
    assert "NULL" in refusal(c.clearframe_open(None, HOST, byref(c_void_p())))
    with opened(c, b"dehaze") as filter:
        assert "options are: mode" in refusal(c.clearframe_set(filter, b"x", b"1"))
        assert "NULL" in refusal(c.clearframe_run(filter, None, 1, None, None))
        images = (Image * 9)()
        assert "1 inputs, not 9" in refusal(c.clearframe_run(filter, images, 9, images, None))


@pytest.mark.host_driver
def test_the_callers_context_can_be_used(c):
    driver, context, filter = ctypes.CDLL("libcuda.so.1"), c_void_p(), c_void_p()
    assert c.clearframe_open(b"dehaze", 9, byref(filter)) == REFUSED
    assert b"no GPU 9" in c.clearframe_message()
    assert c.clearframe_open(b"dehaze", CURRENT_CONTEXT, byref(filter)) == REFUSED
    assert driver.cuCtxCreate_v2(byref(context), 0, 1) == 0
    with opened(c, b"dehaze", CURRENT_CONTEXT):
        pass
    assert driver.cuCtxDestroy_v2(context) == 0


def test_it_exports_its_header_and_needs_no_ffmpeg(build_dir):
    library = build_dir / "bindings/c/libclearframe.so.0"
    header = (CHECKOUT / "bindings/c/clearframe.h").read_text()
    symbols = subprocess.check_output(["nm", "-D", "--defined-only", "-j", library], text=True)
    assert set(symbols.split()) == set(re.findall(r"(clearframe_\w+)\(", header))
    everything = subprocess.check_output(["objdump", "-ptT", library], text=True)
    assert not re.search(r"\b(libav|av_|libcuda)", everything)
