# SPDX-License-Identifier: LGPL-2.1-or-later
"""Photographs as cameras and programs write them. ExifTool and OpenCV read the results."""

import json
import shutil
import struct
import subprocess
import sys
import zlib

import cv2
import numpy as np
import pytest
from dehaze.reference import dehaze
from harness import from_rgb, hazy_scene

from tools.rasters import in_environment
from tools.user import TOOL

CAMERA = {"Make": "Acme", "DateTimeOriginal": "2021:03:04 05:06:07", "GPSLatitude": 12.5}
CAMERA |= {"GPSLongitude": -45.5, "Copyright": "Example Co", "Rating": 4}


@pytest.fixture
def samples(data_dir):
    return data_dir / "ordinary"


def read(path):
    pixels = cv2.imread(str(path), cv2.IMREAD_UNCHANGED)
    return pixels if pixels.ndim == 2 else pixels[..., [2, 1, 0, 3][: pixels.shape[2]]]


def distance(first, second):
    return np.abs(first.astype(float) - second).mean()


def tags(path):
    return json.loads(subprocess.check_output(["exiftool", "-j", "-n", path]))[0]


def exiftool(user, *args):
    return user.succeed("exiftool", "-q", "-overwrite_original", *args)


@pytest.fixture
def reference(samples):
    return np.dstack(dehaze(from_rgb(read(samples / "source.png") / 255, "rgb24")).planes)


@pytest.mark.parametrize(
    ("name", "tolerance"),
    [
        ("tiled.tif", 0.01),
        ("big.tif", 0.01),
        ("haze 50%.jpg", 0.01),
        ("jpeg-inside.tif", 6),
        ("tiles.heic", 6),
        ("same-type.avif", 6),
    ],
)
def test_each_kind_gives_the_reference(user, samples, reference, name, tolerance):
    user.env["CLEARFRAME_BIN"] = "/no/ffmpeg/is/needed"
    said = user.dehaze(samples / name, "out.png")
    assert "Note" not in said and "(haze)" in said
    assert distance(read(user.folder / "out.png"), reference) < tolerance


@pytest.mark.parametrize("suffix", ".jpg .JFIF .png .tif .webp .avif .heic".split())
def test_metadata_and_pixels_survive_each_type(user, samples, reference, suffix):
    said = user.dehaze(samples / "camera.jpg", f"one{suffix}")
    said += user.dehaze(f"one{suffix}", f"two{suffix}", "strength=0.01")
    said += user.dehaze(f"two{suffix}", "back.jpg", "strength=0")
    assert "Note" not in said
    for name in (f"two{suffix}", "back.jpg"):
        assert CAMERA.items() <= tags(user.folder / name).items()
    assert distance(read(user.folder / "back.jpg"), reference) < 7


@pytest.mark.parametrize("suffix", [".bmp", ".tga", ".qoi", ".jp2", ".ppm"])
def test_plain_types_lose_no_pixel(user, samples, reference, suffix):
    user.dehaze(samples / "source.png", f"one{suffix}", "strength=0")
    assert "Note" not in user.dehaze(f"one{suffix}", "out.png")
    assert distance(read(user.folder / "out.png"), reference) < 0.01


def test_odd_metadata_stops_nothing(user, samples):
    comment = b"\xff\xfe\0\6caf\xe9"
    whole = bytes.fromhex(
        "4d4d002a 00000008 0002 011a0009 00000001 00000048 01280003 00000001 00020000"
    )
    exif = b"\xff\xe1" + (len(whole) + 12).to_bytes(2, "big") + b"Exif\0\0" + whole + bytes(4)
    jpeg = cv2.imencode(".jpg", read(samples / "source.png"))[1].tobytes()
    (user.folder / "in.jpg").write_bytes(jpeg[:2] + exif + comment + jpeg[2:])
    user.dehaze("in.jpg", "out.jpg")
    assert tags(user.folder / "out.jpg")["Comment"].startswith("caf")


def test_a_deep_jpeg_2000_stays_deep(user):
    user.make("in.png", "-pix_fmt rgb48be")
    user.dehaze("in.png", "one.jp2", "strength=0")
    for source, output in (
        ("one.jp2", "two.jp2"),
        ("two.jp2", "two.png"),
        ("in.png", "direct.png"),
    ):
        user.dehaze(source, output, "strength=0" if source == "two.jp2" else "strength=1")
    assert np.array_equal(read(user.folder / "two.png"), read(user.folder / "direct.png"))


def test_metadata_survives_the_users_filters(user, samples):
    user.dehaze(samples / "camera.jpg", "out.jpg", "--", "-vf", "scale=120:-2")
    assert (CAMERA | {"ImageWidth": 120}).items() <= tags(user.folder / "out.jpg").items()
    user.dehaze(samples / "camera.jpg", "bare.jpg", "--", "-map_metadata", "-1")
    assert "GPSLatitude" not in tags(user.folder / "bare.jpg")
    assert "does not hold the EXIF" in user.dehaze(samples / "camera.jpg", "out.bmp")


@pytest.mark.parametrize("orientation", [2, 5, 6, 8])
def test_turned_pixels_are_tagged_upright(user, samples, orientation):
    shutil.copyfile(samples / "camera.jpg", user.folder / "in.jpg")
    exiftool(user, f"-Orientation#={orientation}", "in.jpg")
    user.dehaze("in.jpg", "out.png", "strength=0")
    assert (
        distance(read(user.folder / "out.png"), cv2.imread(str(user.folder / "in.jpg"))[..., ::-1])
        < 1
    )
    assert tags(user.folder / "out.png")["Orientation"] == 1


def test_a_turned_heic_is_turned_once(user, samples, reference):
    code = """
import pillow_heif; from PIL import Image
picture, exif = Image.open(given['source']), Image.Exif(); exif[274] = 6
heif = pillow_heif.from_bytes('RGB', picture.size, picture.tobytes())
heif.save('in.heic', exif=exif.tobytes(), quality=90)"""
    in_environment(user, code, source=str(samples / "source.png"))
    user.dehaze("in.heic", "out.jpg")
    found = cv2.imread(str(user.folder / "out.jpg"))[..., ::-1]
    assert distance(found, np.rot90(reference, -1)) < 6


@pytest.mark.parametrize("suffix", [".tif", ".jpg", ".png"])
def test_the_profile_and_the_resolution_stay(user, samples, suffix):
    shutil.copyfile(samples / "profile.tif", user.folder / "in.tif")
    exiftool(user, "-XResolution=300", "-YResolution=300", "-ResolutionUnit=inches", "in.tif")
    user.dehaze("in.tif", f"out{suffix}")
    found = tags(user.folder / f"out{suffix}")
    assert found["ProfileDescription"] == "Test wide gamut A"
    assert (found.get("XResolution") or round(found["PixelsPerUnitX"] * 0.0254)) == 300


def test_display_p3_gets_its_profile(user, samples):
    user.dehaze(samples / "wide.avif", "out.jpg")
    red = tags(user.folder / "out.jpg")["RedMatrixColumn"].split()
    assert list(map(float, red)) == pytest.approx([0.515, 0.241, -0.001], abs=0.001)


def with_chunk(png, kind, data):
    chunk = struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
    return png[:33] + chunk + png[33:]


def test_hdr_stays_hdr_or_is_converted(user):
    # BT.2408's 18% gray card is 38% of PQ. BT.709's red, at white's level, is given in BT.2020.
    patches = np.array([[[0.38] * 3, [0.5325, 0.3270, 0.2201]]]).repeat(16, 0).repeat(16, 1)
    png = cv2.imencode(".png", np.rint(patches[..., ::-1] * 65535).astype(np.uint16))[1].tobytes()
    (user.folder / "in.png").write_bytes(with_chunk(png, b"cICP", bytes([9, 16, 0, 1])))
    assert "does not hold HDR" in user.dehaze("in.png", "out.bmp", "strength=0")
    gray, red = read(user.folder / "out.bmp")[8, [8, 24]]
    assert gray.tolist() == pytest.approx([100] * 3, abs=2)  # 26 of 203 cd/m²
    assert red.tolist() == pytest.approx([255, 0, 0], abs=4)
    user.dehaze("in.png", "out.png", "strength=-0.5")
    assert b"cICP\x09\x10\0\1" in (user.folder / "out.png").read_bytes()
    user.dehaze("in.png", "out.heic", "strength=0")
    found = tags(user.folder / "out.heic")
    assert (found["ColorPrimaries"], found["TransferCharacteristics"]) == (9, 16)


def test_a_profile_fits_the_components(user, samples):
    assert "Note" not in user.dehaze(samples / "cmyk-profile.jpg", "out.jpg")
    found = tags(user.folder / "out.jpg")
    assert (found["ColorComponents"], found["ColorSpaceData"].strip()) == (3, "RGB")
    cv2.imwrite(str(user.folder / "gray.jpg"), read(samples / "source.png")[..., 1])
    user.dehaze("gray.jpg", "gray-out.jpg")
    expected = dehaze(from_rgb(np.dstack([read(user.folder / "gray.jpg") / 255] * 3), "gray"))
    assert distance(read(user.folder / "gray-out.jpg"), expected.planes[0]) < 2
    assert tags(user.folder / "gray-out.jpg")["ColorComponents"] == 1


@pytest.mark.parametrize("suffix", [".avif", ".heic", ".webp", ".tif"])
def test_alpha_stays(user, samples, suffix):
    user.dehaze(samples / "alpha.avif", f"one{suffix}")
    user.dehaze(f"one{suffix}", "out.png", "strength=0")
    alpha = read(user.folder / "out.png")[..., 3]
    assert alpha[:, :58].max() <= 2 and alpha[:, 62:].min() >= 253


def test_limited_gray_is_widened(user, samples):
    user.dehaze(samples / "gray-limited.avif", "out.png", "strength=0")
    gray = read(user.folder / "out.png")
    assert (gray.ndim, gray.min(), gray.max()) == (2, 3, 250)


def test_a_jpegs_further_pictures_stay(user, samples):
    video = b"\0\0\0\x18ftypmp42" + bytes(range(256))
    (user.folder / "in.jpg").write_bytes((samples / "second-picture.jpg").read_bytes() + video)
    exiftool(user, "-Make=Acme", "-Orientation#=6", "in.jpg")
    assert "Note" not in user.dehaze("in.jpg", "out.jpg")
    second, kept = (exiftool(user, "-b", "-MPImage2", name) for name in ("in.jpg", "out.jpg"))
    assert second.startswith(b"\xff\xd8") and kept == second
    assert (user.folder / "out.jpg").read_bytes().endswith(second + video)
    assert tags(user.folder / "out.jpg")["Orientation"] == 6  # as the second is not turned
    assert distance(read(user.folder / "out.jpg"), read(user.folder / "in.jpg")) > 15
    assert "further pictures" in user.dehaze("in.jpg", "out.png")


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif"])
def test_a_clear_picture_is_copied(user, suffix):
    clear = hazy_scene(320, 240, density=0)[96:]
    cv2.imwrite(str(user.folder / f"in{suffix}"), np.rint(clear * 255).astype(np.uint8))
    assert "(clear)" in user.dehaze(f"in{suffix}", f"out{suffix}")
    assert user.files()[f"in{suffix}"] == user.files()[f"out{suffix}"]


def test_floats_keep_their_values_above_one(user):
    pixels = hazy_scene(64, 48).astype(np.float32)
    pixels[5:9, 5:9] = 7.5
    (user.folder / "in.raw").write_bytes(pixels.transpose(2, 0, 1).tobytes())
    user.ffmpeg("-f rawvideo -pix_fmt gbrpf32le -s 64x48 -i in.raw -frames:v 1 in.exr")
    assert "Note" not in user.dehaze("in.exr", "out.exr")
    found = user.samples("out.exr", "-pix_fmt gbrpf32le").view("f4").reshape(3, 48, 64)
    assert (found[:, 5:9, 5:9] == 7.5).all() and found[:, 24:].mean() < pixels[24:].mean() - 0.05


@pytest.mark.cuda
def test_a_picture_takes_the_gpu_only_when_asked(user):
    user.make("in.png")
    assert "Cannot use GPU 99" in user.refusal("in.png", "none.png", "--gpu=99")
    user.dehaze("in.png", "gpu.png", "--gpu")
    report = user.folder / "report"
    user.env["CF_DRIVER_REPORT"] = str(report)
    user.dehaze("in.png", "cpu.png")
    assert not report.exists()
    assert distance(read(user.folder / "cpu.png"), read(user.folder / "in.png")) > 5
    assert distance(read(user.folder / "cpu.png"), read(user.folder / "gpu.png")) < 0.1


def peak_bytes(user, *args):
    """Through a small process, since a child's peak starts at its parent's size."""
    code = "import resource as r, subprocess, sys; subprocess.check_call(sys.argv[1:])"
    code += "; print(r.getrusage(r.RUSAGE_CHILDREN).ru_maxrss)"
    return 1024 * int(user.succeed(sys.executable, "-c", code, TOOL, *args).split()[-1])


@pytest.mark.parametrize("suffix", [".jpg", ".tif"])
def test_memory_stays_within_three_pictures(user, samples, suffix):
    large = cv2.resize(read(samples / "source.png"), (6000, 4000))
    cv2.imwrite(str(user.folder / f"in{suffix}"), large, [cv2.IMWRITE_TIFF_COMPRESSION, 1])
    exiftool(user, "-Make=Acme", f"in{suffix}")
    user.make(f"small{suffix}")
    libraries = peak_bytes(user, f"small{suffix}", f"small-out{suffix}")
    assert peak_bytes(user, f"in{suffix}", f"out{suffix}") - libraries < 2.5 * large.nbytes


def test_a_size_past_the_limit_is_refused_from_the_header(user):
    user.make("in.png")
    png = (user.folder / "in.png").read_bytes()
    header = b"IHDR" + struct.pack(">II", 40000, 30000) + png[24:29]
    (user.folder / "in.png").write_bytes(
        png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:]
    )
    assert "is 40000x30000, and a side may be 32768" in user.refusal("in.png", "out.png")


@pytest.mark.parametrize("name", ["camera.jpg", "tiled.tif", "big.tif", "tiles.heic", "wide.avif"])
def test_a_picture_that_is_cut_short_is_refused(user, samples, name):
    whole = (samples / name).read_bytes()
    (user.folder / name).write_bytes(whole[: len(whole) * 2 // 3])
    assert f"Cannot decode {name}" in user.refusal(name, "out.png")
    assert set(user.files()) == {name}


@pytest.mark.parametrize(
    ("args", "message"),
    [
        ("in.png out.png strength=9", "strength is '9'"),
        ("in.png out.png power=1", "no option 'power'"),
        ("in.png out.png patch=0", "patch is 0"),
        ("in.png out.png --quality=0", "--quality"),
        ("in.png out.png in.png", "give --into FOLDER"),
        ("in.png out.heic --before=hflip", "cannot write .heic"),
        ("in.DNG out.png", "raw file"),
        ("moving.png out.png", "is a video"),
        ("empty.jpg out.png", "Cannot decode empty.jpg"),
    ],
)
def test_a_mistake_with_a_picture_is_explained(user, args, message):
    user.make("in.png")
    user.make("moving", "-f apng")
    (user.folder / "moving").rename(user.folder / "moving.png")
    (user.folder / "in.DNG").touch()
    (user.folder / "empty.jpg").touch()
    assert message in user.refusal(*args.split())
    assert "out.png" not in user.files()
