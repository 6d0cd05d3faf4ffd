# SPDX-License-Identifier: LGPL-2.1-or-later
"""Our ffmpeg refuses the TIFFs that it would read wrongly."""

import cv2
import numpy as np
import pytest

RAW = ["-f", "rawvideo", "-"]


@pytest.mark.parametrize(
    ("name", "cause"), [("tiled", "tiles"), ("jpeg-inside", "JPEG compression")]
)
def test_tiles_and_jpeg_are_refused(ffmpeg, data_dir, name, cause):
    outcome = ffmpeg.run("-i", data_dir / f"ordinary/{name}.tif", *RAW, fails=True)
    assert f"A TIFF with {cause} cannot be decoded" in outcome.log


def test_signed_samples_are_refused_and_unsigned_ones_are_read(ffmpeg, tmp_path):
    values = np.arange(-32, 32).reshape(8, 8)
    cv2.imwrite(str(tmp_path / "signed.tif"), values.astype(np.int16))
    cv2.imwrite(str(tmp_path / "unsigned.tif"), (values + 32).astype(np.uint16))
    assert "signed samples" in ffmpeg.run("-i", tmp_path / "signed.tif", *RAW, fails=True).log
    found = ffmpeg.run("-i", tmp_path / "unsigned.tif", *RAW).stdout
    assert np.array_equal(np.frombuffer(found, "<u2"), (values + 32).ravel())
