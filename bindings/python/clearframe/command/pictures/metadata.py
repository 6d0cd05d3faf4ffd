# SPDX-License-Identifier: LGPL-2.1-or-later
"""EXIF, IPTC and XMP, from any kind of file to any other."""

import io
import re

import exiv2
from PIL import Image

exiv2.LogMsg.setLevel(exiv2.LogMsg.Level.mute)

ORIENTATION = "Exif.Image.Orientation"
# These describe how the input stores its pixels, or are the input's thumbnails and layers.
STORAGE_TAGS = re.compile(
    r"Exif\.(Thumbnail|Image\d|SubImage\d|SubThumb\d|MpfInfo)\..*|Exif\.Image\.(NewSubfileType|"
    r"SubfileType|Image(Width|Length|SourceData)|BitsPerSample|Compression|Photometric\w*|FillOrder|"
    r"Strip\w+|Tile\w+|RowsPerStrip|SamplesPerPixel|Planar\w+|Predictor|ColorMap|SubIFDs|Ink\w+|"
    r"NumberOfInks|ExtraSamples|SampleFormat|S?M(in|ax)SampleValue|JPEG\w+|YCbCr[CS]\w+|PageNumber|"
    r"ReferenceBlackWhite|XMLPacket|IPTCNAA|InterColorProfile|0x\w+)"
)
WRITABLE = ("JPEG", "PNG", "WEBP", "TIFF")


class Metadata:
    def __init__(self, name: str) -> None:
        self.exif, self.iptc, self.xmp = exiv2.ExifData(), exiv2.IptcData(), exiv2.XmpData()
        self.comment, self.icc, self.notes = "", b"", list[str]()
        self.byte_order = exiv2.ByteOrder.littleEndian
        self.is_damaged = False
        try:
            if exiv2.ImageFactory.getType(name) == exiv2.ImageType.none:
                return
            # It owns the data below.
            self._file = file = exiv2.ImageFactory.open(name)
            file.readMetadata()
        except exiv2.Exiv2Error as error:
            self.notes.append(f"the metadata cannot be read: {error.message}")
            self.is_damaged = True
            return
        self.iptc, self.xmp, self.comment = file.iptcData(), file.xmpData(), file.comment()
        if file.byteOrder() != exiv2.ByteOrder.invalidByteOrder:
            self.byte_order = file.byteOrder()
        is_tiff = file.mimeType() == "image/tiff"
        for tag in file.exifData():
            key = tag.key()
            if key == "Exif.Image.ImageSourceData":
                self.notes.append("the layers are left out")
            elif key == "Exif.Image.InterColorProfile":
                self.icc = bytes(map(int, tag.toString().split()))
            elif not STORAGE_TAGS.fullmatch(key) or (not is_tiff and ".Image.0x" in key):
                self.exif.add(tag)

    @property
    def is_empty(self) -> bool:
        """But for the resolution, which a page has too."""
        has_exif = any("Resolution" not in tag.key() for tag in self.exif)
        return not (has_exif or len(self.iptc) or len(self.xmp) or self.comment)

    @property
    def orientation(self) -> int:
        value = self.exif[ORIENTATION].toString() if ORIENTATION in self.exif else ""
        return int(value) if re.fullmatch("[1-8]", value) else 1

    def describe_upright(self, width: int, height: int) -> None:
        """For pixels that have been turned."""
        exif = {
            ORIENTATION: 1,
            "Exif.Photo.PixelXDimension": width,
            "Exif.Photo.PixelYDimension": height,
        }
        for key, value in exif.items():
            if key in self.exif:
                self.exif[key] = str(value)
        if "Xmp.tiff.Orientation" in self.xmp:
            self.xmp["Xmp.tiff.Orientation"] = "1"

    def drop_links_to_attachments(self) -> None:
        """For a file that lacks the gain map or the video that these announce."""
        links = re.compile(r"Xmp\.(hdrgm|G?Container|xmpNote|G?Camera\.(Mi|Mo)).*")
        for key in [tag.key() for tag in self.xmp if links.match(tag.key())]:
            del self.xmp[key]

    def _carrier(self) -> "exiv2.Image":
        """A JPEG of one pixel that holds the metadata, since Exiv2 encodes only into a file."""
        carrier = exiv2.ImageFactory.create(exiv2.ImageType.jpeg)
        self._fill(carrier)
        return carrier

    def exif_bytes(self) -> bytes:
        if not len(self.exif):
            return b""
        carrier = self._carrier()
        exif: bytes = Image.open(io.BytesIO(bytes(carrier.data()))).info["exif"]
        return exif

    def xmp_bytes(self) -> bytes:
        return self._carrier().xmpPacket().encode() if len(self.xmp) else b""

    def _fill(self, file: "exiv2.Image") -> None:
        if file.mimeType() != "image/tiff":
            file.setByteOrder(self.byte_order)
        own = file.exifData()
        present = {tag.key() for tag in own}
        for tag in self.exif:
            if tag.key() not in present:
                own.add(tag)
        if file.mimeType() != "image/webp":
            file.setIptcData(self.iptc)
        file.setXmpData(self.xmp)
        if self.comment and file.mimeType() in ("image/jpeg", "image/png"):
            file.setComment(self.comment.encode(errors="replace").decode())
        file.writeMetadata()

    def write_into(self, name: str, kind: str, dpi: tuple[float, float] | None = None) -> None:
        """`dpi` is for a kind whose writer has no other place for it."""
        if dpi:
            for axis, value in zip("XY", dpi, strict=True):
                exact = exiv2.URationalValue((round(value * 100), 100))
                self.exif[f"Exif.Image.{axis}Resolution"] = exact
            self.exif["Exif.Image.ResolutionUnit"] = exiv2.UShortValue(2)
        elif self.is_empty:
            return
        if kind not in WRITABLE or exiv2.ImageFactory.getType(name) == exiv2.ImageType.none:
            self.notes.append("this output does not hold the EXIF, IPTC and XMP metadata")
            return
        file = exiv2.ImageFactory.open(name)
        file.readMetadata()
        self._fill(file)
