# SPDX-License-Identifier: LGPL-2.1-or-later
"""`clearframe motion` on georeferenced scenes, whose ground is known at any point of the map."""

import json
import os

import numpy as np
import pytest
from blockmatch.checks import errors_of, waves
from harness.manual_pages import code, section
from scipy.stats import median_abs_deviation

from tools.rasters import in_environment, read_raster, write_raster
from tools.test_motion import CLEARFRAME, motion

WEST, NORTH, PIXEL = 500_000, 7_000_000, 15
MOVED = (33, 21)  # metres east and north
FAST = ["step=4", "radius=4"]


def grid(left=0, top=0, pixel=PIXEL):
    """`left` and `top` are in the first scene's pixels."""
    return (pixel, 0, WEST + PIXEL * left, 0, -pixel, NORTH - PIXEL * top)


def ground(moved=(0, 0), size=(120, 96), transform=None):
    """From 0 to 1. `moved` may be a function of the pixels south of the first scene's top."""
    row, column = np.mgrid[: size[1], : size[0]] + 0.5
    x, y = np.tensordot(np.reshape(transform or grid(), (2, 3)), [column, row, 1 + 0 * row], 1)
    east, north = moved((NORTH - y) / PIXEL) if callable(moved) else moved
    return waves((x - east - WEST) / PIXEL, (NORTH - y + north) / PIXEL)


def write(user, name, pixels, transform=None, **options):
    pixels = np.uint16(30000 * pixels) if pixels.dtype == float else pixels
    write_raster(user, name, pixels, crs="EPSG:32633", transform=transform or grid(), **options)


def read(user, name="o.tif"):
    bands, facts = read_raster(user, name)
    return np.moveaxis(bands, 2, 0), facts


def assert_is_right(bands, share=0.85):
    errors = errors_of(bands, *MOVED) / PIXEL
    assert np.isfinite(errors).mean() > share
    assert np.nanmedian(errors) < 0.02 and np.nanmax(errors) < 1


@pytest.mark.parametrize(("step", "time", "unit"), [(1, [], "m"), (6, ["--days", "16"], "m/day")])
def test_a_geotiff_lies_over_the_input_and_has_units(user, step, time, unit):
    write(user, "a.tif", ground())
    write(user, "b.tif", ground(MOVED))
    motion(user, "a.tif", "b.tif", "o.tif", f"step={step}", *time)
    bands, facts = read(user)
    assert bands.shape == (4, 96 // step, 120 // step)
    assert_is_right(bands * (16 if time else 1))
    assert np.allclose(bands[2], np.hypot(bands[0], bands[1]), equal_nan=True)
    assert (np.isnan(bands) == np.isnan(bands[0])).all() and np.nanmedian(bands[3]) > 0.99
    # The middle of the first entry is that of the first pixel.
    corner = (1 - step) / 2
    assert facts["transform"] == grid(corner, corner, step * PIXEL)
    assert facts["epsg"] == 32633 and np.isnan(facts["nodata"])
    assert facts["structure"]["LAYOUT"] == "COG"
    assert facts["names"] == ("vx", "vy", "speed", "score")
    assert in_environment(user, "result = rasterio.open('o.tif').units")[:3] == (unit,) * 3


def test_any_type_band_and_no_data_value_give_the_same_field(user):
    pair = np.uint16(30000 * np.array([ground(), ground(MOVED)]))
    pair[0, 40:50, 30:60] = pair[1, 70:76] = 0
    np.save(user.folder / "pair.npy", pair)
    script = """
def write(kind, change, nodata, driver='GTiff', fill=None, **options):
    for name, image in zip('ab', np.load('pair.npy')):
        band = change(image)
        band[image == 0] = nodata if fill is None else fill
        with rasterio.open(f'{name}.{kind}', 'w', driver, 120, 96, 2, dtype=band.dtype,
                           nodata=nodata, **given, **options) as file:
            file.write(np.array([band[::-1], band]))
write('tif', np.uint16, 0)
write('big.tif', lambda i: np.int16(i) - 20000, -32768, bigtiff='yes', tiled=True, compress='zstd')
write('jp2', np.uint16, 65535, 'JP2OpenJPEG', reversible='yes', quality=100)
write('f32.tif', lambda i: np.float32(i) / 2**15, None, fill=np.finfo('f4').min)
write('f64.tif', lambda i: i + 1e12, -9999)"""
    in_environment(user, script, crs="EPSG:32633", transform=grid())
    fields = []
    for kind in ("tif", "big.tif", "jp2", "f32.tif", "f64.tif"):
        motion(user, f"a.{kind}", f"b.{kind}", "o.npz", "--band", "2", "--overwrite", *FAST)
        with np.load(user.folder / "o.npz") as field:
            fields.append(np.array([field["vx"], field["vy"]]))
    assert_is_right(fields[0], 0.8)
    assert np.isnan(fields[0][:, pair[0, ::4, ::4] == 0]).all()
    assert np.allclose(fields[1:], fields[0], rtol=0, atol=0.002 * PIXEL, equal_nan=True)


def test_scenes_of_different_extents_are_matched_on_their_overlap(user):
    write(user, "a.tif", ground())
    write(user, "b.tif", ground(MOVED, (130, 80), grid(18, -9)), grid(18, -9))
    assert "resampled" not in motion(user, "a.tif", "b.tif", "o.tif", *FAST)
    bands, facts = read(user)
    assert bands.shape == (4, 18, 25) and facts["transform"] == grid(20 - 1.5, -1.5, 4 * PIXEL)
    assert_is_right(bands)


def test_another_grid_is_resampled(user):
    write(user, "a.tif", ground())
    turned = (9.8, 2, WEST - 500.3, 2, -9.8, NORTH + 100.7)
    second = np.float32(ground(MOVED, (240, 210), turned))
    second[100:104, 100:104] = np.finfo(np.float32).min
    write(user, "b.tif", second, turned)
    assert "b.tif is resampled" in motion(user, "a.tif", "b.tif", "o.tif", *FAST)
    assert_is_right(read(user)[0])


def test_another_projection_is_resampled(user):
    write(user, "a.tif", ground())
    script = """
from rasterio.warp import transform
(x,), (y,) = transform('EPSG:32633', 'EPSG:32634', [given['west']], [given['north']])
place = rasterio.Affine(15, 0, x - 400, 0, -15, y + 200)
points = place * (np.mgrid[:140, :160][::-1].reshape(2, -1) + 0.5)
result = tuple(place)[:6], transform('EPSG:32634', 'EPSG:32633', *points)"""
    place, points = in_environment(user, script, west=WEST, north=NORTH)
    x, y = np.reshape(points, (2, 140, 160))
    second = waves((x - MOVED[0] - WEST) / PIXEL, (NORTH - y + MOVED[1]) / PIXEL)
    write_raster(user, "b.tif", np.uint16(30000 * second), crs="EPSG:32634", transform=place)
    motion(user, "a.tif", "b.tif", "o.tif", *FAST)
    assert_is_right(read(user)[0])


def write_rows_as_polygon(user, name, top, bottom):
    """In longitude and latitude, as GeoJSON has them."""
    corners = [(-5, top), (125, top), (125, bottom), (-5, bottom), (-5, top)]
    ring = [(WEST + PIXEL * x, NORTH - PIXEL * y) for x, y in corners]
    script = """
from rasterio.warp import transform_geom
result = transform_geom('EPSG:32633', 'EPSG:4326', given)"""
    polygon = in_environment(user, script, type="Polygon", coordinates=[ring])
    (user.folder / name).write_text(json.dumps(polygon))


def test_a_mask_is_a_raster_or_polygons(user):
    write(user, "a.tif", ground())
    write(user, "b.tif", ground(MOVED))
    write(user, "mask.tif", np.ones((15, 70), np.uint8), grid(-10, 30, 2 * PIXEL))
    write_rows_as_polygon(user, "mask.geojson", 30, 60)
    for name in ("mask.tif", "mask.geojson"):
        motion(user, "a.tif", "b.tif", "o.tif", "--mask", name, "--overwrite", *FAST)
        bands = read(user)[0]
        assert_is_right(bands[:, 8:15], 0.9)
        assert np.isnan(bands[:, :8]).all() and np.isnan(bands[:, 15:]).all()


def test_the_manuals_glacier_example(user):
    def moved(south):
        return 6 + 64 * (south > 160), -9

    dice = np.random.default_rng(0)
    for name, by in (("before.tif", (0, 0)), ("after.tif", moved)):
        write(user, name, ground(by, (120, 256)) + dice.normal(0, 0.02, (256, 120)))
    write_rows_as_polygon(user, "rock.geojson", 0, 140)
    user.env["PATH"] = f"{CLEARFRAME.parent}{os.pathsep}{user.env['PATH']}"
    printed = user.succeed("sh", "-ec", code(section("motion", "A glacier"), "sh")).decode()

    bands, facts = read(user, "velocity.tif")
    rock, ice = bands[:2, :18].reshape(2, -1), bands[:2, 23:].reshape(2, -1)
    assert np.nanmedian(rock, 1) == pytest.approx([0, 0], abs=1e-4)
    assert np.nanmedian(ice, 1) == pytest.approx([64 / 16, 0], abs=0.03)
    offset, error = (
        [float(facts["tags"][f"{name}_{axis}"]) for axis in ("VX", "VY")]
        for name in ("OFFSET", "ERROR")
    )
    assert offset == pytest.approx([6 / 16, -9 / 16], abs=0.02)
    spread = median_abs_deviation(rock, 1, scale="normal", nan_policy="omit")
    assert error == pytest.approx(list(spread), rel=1e-3)
    assert f"vx {error[0]:.2g}, vy {error[1]:.2g} m/day" in printed
    assert (user.folder / "velocity.png").read_bytes().startswith(b"\x89PNG")


def test_what_a_map_rules_out_is_refused(user):
    write(user, "a.tif", ground())
    write(user, "far.tif", ground(), grid(500, 0))
    for args, message in (
        ("far.tif o.tif", "do not overlap"),
        ("a.tif o.tif --scale 2", "--scale"),
    ):
        assert message in user.refusal("motion", "a.tif", *args.split(), tool=CLEARFRAME)
