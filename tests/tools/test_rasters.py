# SPDX-License-Identifier: LGPL-2.1-or-later
"""GeoTIFFs, further bands, no-data pixels and pages."""

import cv2
import numpy as np
import pytest
from dehaze.reference import dehaze
from harness import from_rgb, hazy_scene

from tools.rasters import read_raster, write_raster

SCENE = np.rint(hazy_scene(96, 64) * 255) / 255
PLACE = {"crs": "EPSG:32633", "transform": (1, 0, 500000, 0, -1, 4100180)}


def scene_as(dtype, white):
    return (SCENE * white if np.dtype(dtype).kind == "f" else np.rint(SCENE * white)).astype(dtype)


def cleared(scene):
    """From 0 to 1."""
    return np.dstack(dehaze(from_rgb(scene, "gbrpf32")).planes)


@pytest.mark.parametrize("name", ["geo.tif", "tiled.tif"])
@pytest.mark.parametrize("suffix", [".tif", ".jp2", ".png"])
def test_the_georeferencing_stays(user, data_dir, name, suffix):
    assert "Note" not in user.dehaze(data_dir / "ordinary" / name, f"out{suffix}")
    _, facts = read_raster(user, f"out{suffix}")
    assert (facts["epsg"], facts["transform"]) == (32633, PLACE["transform"])
    assert (facts["structure"].get("LAYOUT") == "COG") == (name + suffix == "tiled.tif.tif")


def test_a_fourth_band_does_not_become_alpha(user, data_dir):
    user.dehaze(data_dir / "ordinary/bands.tif", "out.tif")
    before, _ = read_raster(user, data_dir / "ordinary/bands.tif")
    after, facts = read_raster(user, "out.tif")
    assert facts["meanings"] == ["red", "green", "blue", "undefined"]
    assert np.array_equal(after[..., 3], before[..., 3])
    assert not np.array_equal(after[..., 0], before[..., 0])


@pytest.mark.parametrize(
    ("dtype", "white", "options"),
    [
        ("uint16", 65535, {"compress": "zstd", "tiled": True, "bigtiff": "yes"}),
        ("uint16", 4095, {"nbits": 12}),
        ("int16", 32767, {"interleave": "band"}),
        ("int32", 2**31 - 1, {}),
        ("float32", 1, {"compress": "deflate"}),
        ("float64", 1, {}),
    ],
)
def test_types_bands_and_their_facts_stay(user, dtype, white, options):
    scene = scene_as(dtype, white)
    bands = np.dstack([scene[..., ::-1], scene[::-1, :, :2]])
    meanings = ["blue", "green", "red", "undefined", "undefined"]
    facts = f"file.colorinterp = [ColorInterp[m] for m in {meanings}]; file.scales = [2] * 5"
    facts += "; file.descriptions = list('BGRNS'); file.update_tags(SENSOR='x')"
    write_raster(user, "in.tif", bands, facts, **PLACE, **options)
    assert "Note" not in user.dehaze("in.tif", "out.tif")
    found, after = read_raster(user, "out.tif")
    _, before = read_raster(user, "in.tif")
    after["structure"].pop("PREDICTOR", None)
    assert (found.dtype, after) == (dtype, before)
    assert np.array_equal(found[..., 3:], bands[..., 3:])
    assert np.abs(found[..., 2::-1] / white - cleared(scene / white)).max() < 0.001


@pytest.mark.parametrize(
    ("dtype", "white", "nodata"),
    [("uint8", 255, 0), ("uint8", 255, 128), ("int16", 32767, -9999), ("float32", 1, np.nan)],
)
def test_no_data_stays_and_does_not_spread(user, dtype, white, nodata):
    scene = scene_as(dtype, white)
    scene[30:40, :20] = nodata
    write_raster(user, "in.tif", scene, "file.build_overviews([2])", nodata=nodata, **PLACE)
    user.dehaze("in.tif", "out.tif", "strength=2")
    found, facts = read_raster(user, "out.tif")
    holes = [np.isnan(pixels) | (pixels == nodata) for pixels in (scene, found)]
    assert np.array_equal(*holes)
    assert np.nanstd(found[40:]) > np.nanstd(scene[40:])
    np.testing.assert_equal((facts["nodata"], facts["overviews"]), (nodata, [2]))


@pytest.mark.parametrize("layout", [{}, {"interleave": "band"}, {"tiled": True, "blockxsize": 32}])
@pytest.mark.parametrize("compress", ["none", "lzw"])
def test_other_programs_read_a_tiff_that_has_got_metadata(user, compress, layout):
    scene = scene_as("uint8", 255)
    scene[:32] = 0
    artist = "file.update_tags(TIFFTAG_ARTIST='A')"
    write_raster(user, "in.tif", scene, artist, compress=compress, blockysize=16, **PLACE, **layout)
    user.dehaze("in.tif", "out.tif")
    found = cv2.imread(str(user.folder / "out.tif"))[..., ::-1]
    assert read_raster(user, "out.tif")[1]["epsg"] == 32633
    assert np.abs(found - 255 * cleared(scene / 255)).max() < 1
    assert user.succeed("exiftool", "-s3", "-Artist", "out.tif") == b"A\n"


def test_a_mask_stays_with_what_is_under_it(user):
    scene = scene_as("uint8", 255)
    mask = "valid = np.ones((height, width), bool); valid[50:] = 0; file.write_mask(valid)"
    write_raster(user, "in.tif", scene, mask + "; file.update_tags(TIFFTAG_ARTIST='A')")
    user.dehaze("in.tif", "out.tif")
    found, facts = read_raster(user, "out.tif")
    assert (facts["masked"], facts["tags"]["TIFFTAG_ARTIST"]) == (14 * 96, "A")
    assert np.array_equal(found[50:], scene[50:]) and not np.array_equal(found, scene)


def test_one_band_of_floats_keeps_its_values_above_one(user):
    gray = SCENE[..., 1].astype(np.float32)
    gray[3, 3:6] = 1.5, 1e6, -0.5
    write_raster(user, "in.tif", gray)
    user.dehaze("in.tif", "out.tif")
    found = read_raster(user, "out.tif")[0][..., 0]
    assert found[3, 3:6].tolist() == [1.5, 1e6, -0.5]
    expected = cleared(np.dstack([gray.clip(0, 1)] * 3))[..., 0]
    assert np.abs(found - expected)[4:].max() < 0.001


def test_premultiplied_alpha_is_honoured(user):
    pixels = np.dstack([scene_as("uint16", 32768), np.full(SCENE.shape[:2], 32768, "uint16")])
    write_raster(user, "in.tif", pixels, photometric="rgb", alpha="premultiplied")
    for name, white in (("out.tif", 32768), ("out.png", 65535)):
        user.dehaze("in.tif", name)
        found, _ = read_raster(user, name)
        assert np.abs(found[..., :3] / white - cleared(SCENE)).max() < 0.002
        assert (found[..., 3] == 32768).all()


@pytest.mark.parametrize("kind", ["palette", "miniswhite", "cmyk"])
def test_indirect_colours_are_read_as_they_look(user, kind):
    gray = scene_as("uint8", 255)[..., 1]
    stored = np.dstack([0 * gray] * 3 + [255 - gray]) if kind == "cmyk" else 255 - gray
    table = "file.write_colormap(1, {n: (255 - n,) * 3 for n in range(256)})"
    write_raster(user, "in.tif", stored, table * (kind == "palette"), photometric=kind)
    user.dehaze("in.tif", "out.png", "strength=0")
    found = read_raster(user, "out.png")[0][..., 0]
    assert np.corrcoef(found.ravel(), gray.ravel())[0, 1] > 0.99
    assert kind == "cmyk" or np.array_equal(found, gray)


def test_every_page_is_dehazed(user):
    pages = [scene_as("uint8", 255)[: 64 - 2 * n] for n in range(3)]
    write_raster(user, "in.tif", pages[0], "file.update_tags(TIFFTAG_ARTIST='A')")
    for page in pages[1:]:
        write_raster(user, "in.tif", page, append_subdataset="yes")
    assert "Note" not in user.dehaze("in.tif", "out.tif")
    assert read_raster(user, "out.tif")[1]["pages"] == 3
    for number, page in enumerate(pages, 1):
        found, _ = read_raster(user, f"GTIFF_DIR:{number}:out.tif")
        assert np.abs(found - 255 * cleared(page / 255)).max() < 1
    assert "only the first page" in user.dehaze("in.tif", "out.png")
