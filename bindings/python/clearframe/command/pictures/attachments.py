# SPDX-License-Identifier: LGPL-2.1-or-later
"""Parts of a file that no encoder passes on. Pillow finds them, and they are copied as they are."""

import io
import mmap
import re
import struct
from pathlib import Path

from PIL import Image, PngImagePlugin

PNG_SIGNATURE, PNG_HEADER = 8, 33  # bytes
COLOUR_CHUNKS = (b"cICP", b"cHRM", b"gAMA", b"sRGB", b"mDCV", b"cLLI")
# The segments of a JPEG that are written anew.
REMADE = (
    b"JFIF",
    b"JFXX",
    b"Exif",
    b"http://ns.adobe.com/xap/1.0/",
    b"ICC_PROFILE",
    b"Adobe",
    b"Photoshop",
)
MPF = b"MPF\0"
MPF_ENTRIES = 0xB002
START_OF_SCAN, END_OF_IMAGE = b"\xff\xda", b"\xff\xd9"


def _colour_chunks(name: str) -> dict[bytes, bytes]:
    chunks = {}
    with open(name, "rb") as file:
        file.seek(PNG_SIGNATURE)
        stream = PngImagePlugin.ChunkStream(file)
        for kind, start, length in iter(stream.read, None):
            if kind == b"IDAT":
                break
            if kind in COLOUR_CHUNKS:
                chunks[kind] = file.read(length)
            file.seek(start + length + 4)
    return chunks


def png_code_points(name: str) -> tuple[int, int] | None:
    """Its primaries and transfer."""
    codes = _colour_chunks(name).get(b"cICP", b"")
    return (codes[0], codes[1]) if len(codes) == 4 else None


def attach_to_png(source: str, name: str) -> None:
    if not (chunks := _colour_chunks(source)):
        return
    added = io.BytesIO()
    for kind, data in chunks.items():
        PngImagePlugin.putchunk(added, kind, data)
    written = memoryview(Path(name).read_bytes())
    with open(name, "wb") as file:
        file.writelines([written[:PNG_HEADER], added.getvalue(), written[PNG_HEADER:]])


def _applications(name: str) -> list[tuple[str, bytes]]:
    with Image.open(name) as image:
        return [entry for entry in getattr(image, "applist", []) if entry[0] != "COM"]


class JpegAttachments:
    """Makers' segments, and all that follows the picture: a gain map, a preview, a video."""

    def __init__(self, name: str) -> None:
        segments = _applications(name)
        self._segments = [entry for entry in segments if not entry[1].startswith(REMADE)]
        with open(name, "rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as data:
            # The segments may hold thumbnails. Coded data never has an end marker inside it.
            last = data.find(segments[-1][1]) + len(segments[-1][1]) if segments else 0
            end = data.find(END_OF_IMAGE, data.find(START_OF_SCAN, last))
            self._end = len(data) if end < 0 else end + len(END_OF_IMAGE)
            self.tail = data[self._end :] if data[self._end :].strip(b"\0\xff") else b""
            index = next((each for _, each in segments if each.startswith(MPF)), MPF)
            self._index_start = data.find(index, 0, last) + len(MPF)
        with Image.open(name) as image:
            try:
                self._pictures = (image._getmp() or {}).get(MPF_ENTRIES, [])
            except (SyntaxError, IndexError, TypeError):
                self._pictures = []

    def _moved_index(self, index: bytes, start: int, end: int) -> bytes:
        """Its offsets count from `start`, and the first picture now ends at `end`."""
        entry = struct.Struct(">II" if index[len(MPF) :].startswith(b"MM") else "<II")
        shift = (end - start) - (self._end - self._index_start)
        moves = {}
        for picture in self._pictures:
            size, offset = picture["Size"], picture["DataOffset"]
            moves[entry.pack(size, offset)] = entry.pack(
                *((size, offset + shift) if offset else (end, 0))
            )
        return re.sub(b"|".join(map(re.escape, moves)), lambda found: moves[found[0]], index)

    def attach_to(self, name: str) -> None:
        segments = [
            (kind, data)
            for kind, data in self._segments
            if not data.startswith(MPF) or (self.tail and self._pictures)
        ]
        if not (segments or self.tail):
            return
        written = memoryview(Path(name).read_bytes())
        place = 2 + sum(4 + len(data) for _, data in _applications(name))
        end = len(written) + sum(4 + len(data) for _, data in segments)
        with open(name, "wb") as file:
            file.write(written[:place])
            for kind, data in segments:
                file.write(struct.pack(">BBH", 0xFF, 0xE0 + int(kind[3:]), len(data) + 2))
                start = file.tell() + len(MPF)
                file.write(self._moved_index(data, start, end) if data.startswith(MPF) else data)
            file.writelines([written[place:], self.tail])
