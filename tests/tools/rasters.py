# SPDX-License-Identifier: LGPL-2.1-or-later
"""Reads and writes rasters with GDAL, which only the tool's own environment has."""

import pickle
import subprocess

import numpy as np
from harness import CHECKOUT

PRELUDE = """
import pickle, sys, warnings, numpy as np, rasterio
from rasterio.enums import ColorInterp
warnings.simplefilter('ignore')
given = pickle.load(sys.stdin.buffer)
"""


def in_environment(user, code, **given):
    """Returns what `code` calls `result`. NumPy's versions may differ, so arrays go as files."""
    script = f"{PRELUDE}result = None\n{code}\npickle.dump(result, sys.stdout.buffer)"
    command = [CHECKOUT / "build/venv/bin/python", "-c", script]
    return pickle.loads(
        subprocess.check_output(command, input=pickle.dumps(given), cwd=user.folder)
    )


def write_raster(user, name, pixels, then="", **options):
    """`then` is code that has the open `file`."""
    np.save(user.folder / "pixels.npy", np.atleast_3d(pixels).transpose(2, 0, 1))
    code = f"""
bands = np.load('pixels.npy')
count, height, width = bands.shape
given |= dict(width=width, height=height, count=count, dtype=bands.dtype)
with rasterio.open('{name}', 'w', 'GTiff', **given) as file:
    file.write(bands)
    {then}"""
    in_environment(user, code, **options)


def read_raster(user, name):
    """Its pixels, and its facts."""
    code = f"""
with rasterio.open('{name}') as file:
    np.save('pixels.npy', file.read().transpose(1, 2, 0))
    result = dict(
        epsg=file.crs and file.crs.to_epsg(), transform=tuple(file.transform)[:6],
        nodata=file.nodata, scales=file.scales,
        meanings=[each.name for each in file.colorinterp], names=file.descriptions,
        tags=file.tags(), structure=file.tags(ns='IMAGE_STRUCTURE'), overviews=file.overviews(1),
        masked=int((file.read_masks(1) == 0).sum()), pages=len(file.subdatasets))"""
    facts = in_environment(user, code)
    return np.load(user.folder / "pixels.npy"), facts
