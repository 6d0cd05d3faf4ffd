# SPDX-License-Identifier: LGPL-2.1-or-later
"""Photographs and rasters, through libvips, libheif, GDAL, Exiv2 and Pillow."""
