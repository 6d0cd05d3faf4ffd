# SPDX-License-Identifier: LGPL-2.1-or-later
"""A field as a cloud-optimised GeoTIFF, as CSV or as NumPy's arrays."""

import zipfile
from pathlib import Path

import numpy as np
import rasterio.shutil

from ..pictures.kinds import plain_name
from .field import BANDS, Field
from .request import GEOTIFF

COLUMNS = ("x", "y", *BANDS)


def _write_geotiff(field: Field, path: Path) -> None:
    field.file.close()  # which writes its tags
    # Under a plain name, since GDAL names its own scratch file after it.
    written = path.with_name("field.cog")
    with plain_name(written) as name:
        rasterio.shutil.copy(
            field.file.name,
            name,
            driver="COG",
            compress="deflate",
            level=1,
            predictor="yes",
            resampling="average",
            bigtiff="if_safer",
            num_threads="all_cpus",
        )
    written.replace(path)


def _write_csv(field: Field, path: Path) -> None:
    with path.open("w") as file:
        print(",".join(COLUMNS), file=file)
        for strip in field.strips():
            table = np.column_stack([field.column(name, strip).ravel() for name in COLUMNS])
            np.savetxt(file, table, ["%.12g"] * 2 + ["%.7g"] * len(BANDS), ",")


def _write_npz(field: Field, path: Path) -> None:
    """numpy.savez would need all of it in memory."""
    with zipfile.ZipFile(path, "w") as archive:
        for name in COLUMNS:
            dtype = "<f4" if name in BANDS else "<f8"
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                header = {"descr": dtype, "fortran_order": False, "shape": field.file.shape}
                np.lib.format.write_array_header_1_0(member, header)
                for strip in field.strips():
                    member.write(field.column(name, strip).astype(dtype).tobytes())
        with archive.open("unit.npy", "w") as member:
            np.save(member, field.units.velocity)


def write_field(field: Field, path: Path) -> None:
    """It is the last use of the field."""
    writers = dict.fromkeys(GEOTIFF, _write_geotiff) | {".csv": _write_csv, ".npz": _write_npz}
    writers[path.suffix.lower()](field, path)
