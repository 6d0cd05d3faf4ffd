# SPDX-License-Identifier: LGPL-2.1-or-later
"""dehaze on PQ and HLG, against its reference and against the same scene in SDR."""

import numpy as np
import pytest
from contract.table import DEVICE, RAW_OUT
from harness import from_rgb, hazy_scene, load_rgb, noise
from harness.colour import Colour, pixel_codes

from dehaze.checks import check, identical, short_name
from dehaze.reference.light import BT709_TO_BT2020

WHITE = 203  # cd/m², by ITU-R BT.2408
LUMINANCE = np.array([0.2627, 0.6780, 0.0593])

# The curves of ITU-R BT.2100, between a signal and displayed light.
M1, M2, C1, C2, C3 = 2610 / 16384, 2523 / 32, 3424 / 4096, 2413 / 128, 2392 / 128
A, B, C = 0.17883277, 0.28466892, 0.55991073


def pq_signal(light):
    power = (light / 10000) ** M1
    return ((C1 + C2 * power) / (1 + C3 * power)) ** M2


def pq_light(signal):
    power = signal ** (1 / M2)
    return 10000 * ((power - C1).clip(0) / (C2 - C3 * power)) ** (1 / M1)


def hlg_signal(light):
    scene = light / 1000 * (light @ LUMINANCE / 1000 + 1e-12)[..., None] ** (-0.2 / 1.2)
    logarithmic = A * np.log((12 * scene - B).clip(1e-6)) + C
    return np.where(scene <= 1 / 12, np.sqrt(3 * scene), logarithmic)


def hlg_light(signal):
    scene = np.where(signal <= 0.5, signal**2 / 3, (np.exp((signal - C) / A) + B) / 12)
    return 1000 * scene * (scene @ LUMINANCE)[..., None] ** 0.2


CURVES = {"smpte2084": (pq_signal, pq_light), "arib-std-b67": (hlg_signal, hlg_light)}
in_pq_and_hlg = pytest.mark.parametrize("transfer", CURVES)


def hdr_frame(sdr, transfer, format="p010", primaries="bt2020"):
    light = WHITE * sdr**2.4
    signal = CURVES[transfer][0](light if primaries == "bt709" else light @ BT709_TO_BT2020.T)
    tags = {"range": "tv", "matrix": "bt2020nc", "primaries": primaries, "transfer": transfer}
    return from_rgb(signal, format, **tags)


def as_sdr(frame):
    signal = Colour.of(frame).rgb(pixel_codes(frame))
    if frame.tags.transfer not in CURVES:
        return signal
    light = CURVES[frame.tags.transfer][1](signal) @ np.linalg.inv(BT709_TO_BT2020).T
    return (light / WHITE).clip(0, 1) ** (1 / 2.4)


@pytest.mark.parametrize(("transfer", "signal"), [("smpte2084", 0.58), ("arib-std-b67", 0.75)])
def test_these_curves_put_white_where_bt2408_does(transfer, signal):
    encode, decode = CURVES[transfer]
    assert encode(np.full(3, WHITE)) == pytest.approx(signal, abs=0.002)
    assert decode(encode(np.array([3.0, 40, 500]))) == pytest.approx([3, 40, 500])


@in_pq_and_hlg
@pytest.mark.parametrize(
    ("format", "primaries", "options"),
    [
        ("p010", "bt2020", {}),
        ("yuv422p12", "bt709", {"adapt": 0}),
        ("yuv444p16", "unknown", {"strength": 2, "airlight": "0xE0E8F0"}),
        ("nv12", "bt2020", {"strength": -0.7}),
        ("yuv420p10", "bt2020", {"output": "transmission"}),
    ],
    ids=short_name,
)
def test_hdr_agrees_with_the_reference(ffmpeg, backend, transfer, format, primaries, options):
    frame = hdr_frame(hazy_scene(75, 41), transfer, format, primaries)
    assert check(ffmpeg, backend, frame, "auto", **options).tags == frame.tags


@in_pq_and_hlg
def test_any_codes_are_safe(ffmpeg, backend, transfer):
    frame = noise("p010", 45, 27, transfer=transfer)
    check(ffmpeg, backend, frame, "auto", adapt=0, patch=1, airlight="0xC0D0E0")


@in_pq_and_hlg
def test_clear_footage_keeps_its_bytes(ffmpeg, backend, transfer):
    frame = hdr_frame(hazy_scene(75, 41, density=0), transfer)
    assert identical(ffmpeg.filter("dehaze", frame, backend=backend).frame, frame)


@in_pq_and_hlg
def test_a_highlight_keeps_its_light(ffmpeg, backend, transfer):
    rgb = hazy_scene(128, 72)
    rgb[40:44, 60:64] = (900 / WHITE) ** (1 / 2.4)
    frame = hdr_frame(rgb, transfer)
    found = ffmpeg.filter("dehaze", frame, backend=backend).frame
    assert np.array_equal(found.planes[0][40:44, 60:64], frame.planes[0][40:44, 60:64])


@in_pq_and_hlg
@pytest.mark.parametrize(
    "name", ["fog-road.jpg", "sky-tiananmen.png", "lights-train.png", "aerial-fields.png"]
)
def test_hdr_looks_like_the_same_scene_in_sdr(ffmpeg, data_dir, transfer, name):
    rgb = load_rgb(data_dir / "haze/photos" / name, long_side=640)
    sdr = from_rgb(rgb, "yuv444p10", matrix="bt709")
    expected, found = (
        as_sdr(ffmpeg.filter("dehaze", frame).frame)
        for frame in (sdr, hdr_frame(rgb, transfer, "yuv444p10"))
    )
    difference, effect = (255 * np.abs(other - expected).mean() for other in (found, rgb))
    assert difference < min(4, effect / 5)


def run_transfers(ffmpeg, *transfers, **outcome):
    """One graph, through which a frame passes with each transfer in turn."""
    source = "testsrc2=s=32x18:d=0.04,format=p010,setparams=color_trc="
    sources = "".join(f"{source}{transfer}[in{i}];" for i, transfer in enumerate(transfers))
    labels = "".join(f"[in{i}]" for i in range(len(transfers)))
    filters = "hwupload,dehaze_cuda=adapt=0:temporal=0,hwdownload,format=p010"
    graph = f"{sources}{labels}concat={len(transfers)},{filters}"
    return ffmpeg.run(*DEVICE["cuda"], "-lavfi", graph, *RAW_OUT, **outcome)


@pytest.mark.cuda
def test_the_transfer_may_change_within_a_stream(ffmpeg):
    transfers = ["bt709", *CURVES]
    alone = [run_transfers(ffmpeg, transfer).stdout for transfer in transfers]
    assert len(set(alone)) == len(transfers)
    assert run_transfers(ffmpeg, *transfers, "bt709").stdout == b"".join([*alone, alone[0]])


@pytest.mark.cuda
@pytest.mark.host_driver
def test_only_hdr_loads_its_kernel_and_a_failure_to_is_reported(ffmpeg):
    transfers = ["bt709", *CURVES]
    loads = run_transfers(ffmpeg, *transfers).report["cuModuleLoadData"]
    assert run_transfers(ffmpeg, "bt709").report["cuModuleLoadData"] == loads - 1
    failure = {"fail_function": "cuModuleLoadData", "fail_call": loads}
    assert "CUDA_ERROR_UNKNOWN" in run_transfers(ffmpeg, *transfers, fails=True, driver=failure).log
