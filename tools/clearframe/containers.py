# SPDX-License-Identifier: LGPL-2.1-or-later
"""What each type of file can hold, by its ending."""

from pathlib import Path

PICTURES = frozenset(
    ".bmp .dpx .exr .jp2 .jpeg .jpg .pam .pgm .png .ppm .qoi .tga .tif .tiff .webp".split()
)
QUICKTIME = {".mp4", ".m4v", ".mov"}
MATROSKA = {".mkv", ".webm"}
TRANSPORT = {".ts", ".m2ts", ".mts"}
RAW_H264 = {".h264", ".264"}
RAW_HEVC = {".hevc", ".h265", ".265"}

HOLDS_ROTATION = QUICKTIME | {".mkv"}
HOLDS_TIMESTAMPS = QUICKTIME | MATROSKA | TRANSPORT | {".nut"}
HOLDS_HDR10 = QUICKTIME | MATROSKA  # in their own headers
HOLDS_HEVC = HOLDS_TIMESTAMPS - {".webm"} | RAW_HEVC
HOLDS_H264 = HOLDS_TIMESTAMPS - {".webm"} | RAW_H264 | {".avi", ".flv", ".3gp"}
HOLDS_FFV1 = {".mkv", ".nut", ".avi"}
# These go to phones, browsers and televisions, most of which decode only 4:2:0.
FOR_PLAYERS = {".mp4", ".m4v", ".webm", ".flv", ".3gp"}
# MPEG-TS accepts any codec, but no player finds those that it has no type for.
TRANSPORT_CODECS = set(
    "aac ac3 eac3 dts mp2 mp3 opus truehd dvb_subtitle dvb_teletext h264 hevc "
    "klv timed_id3 smpte_2038".split()
)


def has_picture_name(path: Path) -> bool:
    return path.suffix.lower() in PICTURES
