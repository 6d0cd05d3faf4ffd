# SPDX-License-Identifier: LGPL-2.1-or-later
"""dehaze at the sizes of real footage, and straight from NVDEC. Too slow without a GPU."""

import cv2
import pytest
from harness import FORMATS, Frame, from_rgb, load_rgb
from harness.frame import unpack

from dehaze.checks import assert_agrees, call, errors, in_both_modes, stats
from dehaze.reference import dehaze

pytestmark = pytest.mark.gpu

CLIP = "haze/video/driving-1080p.mp4"
FRAMES = 6


@in_both_modes
@pytest.mark.parametrize("format", ["nv12", "p010", "rgb24"])
def test_4k_agrees_with_the_reference(ffmpeg, data_dir, mode, format):
    # An enlarged photograph has the almost flat windows that strain classic's precision.
    rgb = cv2.resize(load_rgb(data_dir / "expected/forest_in.png"), (3840, 2160))
    frame = from_rgb(rgb, format)
    expected = dehaze(frame, mode, adapt=0.5)
    for backend in ("cuda", "cpu"):
        found = ffmpeg.filter(call(mode=mode, adapt=0.5, stats=1), frame, backend=backend).frame
        assert stats(found) == pytest.approx(stats(expected), abs=1e-3), backend
        assert_agrees(found, expected, mode)


def decode(ffmpeg, clip, filters, format, *input_args):
    graph = f"{filters},format={format.name}"
    output = ["-vf", graph, "-frames:v", str(FRAMES), "-fps_mode", "passthrough", "-f", "rawvideo"]
    raw = ffmpeg.run(*input_args, "-i", clip, *output, "-").stdout
    size = format.frame_bytes(1920, 1080)
    assert len(raw) == FRAMES * size
    chunks = (raw[start : start + size] for start in range(0, len(raw), size))
    return [Frame(format, unpack(chunk, format, 1920, 1080)) for chunk in chunks]


@in_both_modes
@pytest.mark.parametrize(("surface", "planar"), [("nv12", "yuv420p"), ("p010", "yuv420p10")])
def test_nvdec_frames_come_out_as_on_the_cpu(ffmpeg, data_dir, tmp_path, mode, surface, planar):
    clip = data_dir / CLIP
    if surface == "p010":
        encoder = ["-pix_fmt", planar, "-c:v", "libx265", "-preset", "ultrafast"]
        ffmpeg.run("-i", clip, "-an", "-frames:v", str(FRAMES), *encoder, tmp_path / "deep.mp4")
        clip = tmp_path / "deep.mp4"

    nvdec = ["-hwaccel", "cuda", "-hwaccel_output_format", "cuda"]
    on_gpu = decode(ffmpeg, clip, f"dehaze_cuda=mode={mode},hwdownload", FORMATS[surface], *nvdec)
    on_cpu = decode(ffmpeg, clip, f"dehaze=mode={mode}", FORMATS[planar])
    hazy = decode(ffmpeg, clip, "null", FORMATS[planar])
    for found, expected, source in zip(on_gpu, on_cpu, hazy, strict=True):
        assert_agrees(found, expected, mode)
        assert errors(found, source).mean() > 2
