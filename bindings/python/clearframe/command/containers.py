# SPDX-License-Identifier: LGPL-2.1-or-later
"""What each type of file can hold, by its ending."""

from pathlib import Path

# The types that our picture libraries read and write.
PICTURE_KINDS = {
    **dict.fromkeys([".jpg", ".jpeg", ".jpe", ".jfif"], "JPEG"),
    **dict.fromkeys([".tif", ".tiff"], "TIFF"),
    **dict.fromkeys([".heic", ".heif", ".hif"], "HEIF"),
    **{f".{name.lower()}": name for name in "AVIF BMP JP2 PNG QOI TGA WEBP".split()},
}
PICTURES = frozenset([*PICTURE_KINDS, *".dpx .exr .pam .pgm .ppm".split()])
# Many are TIFFs whose first picture is a thumbnail.
CAMERA_RAW = set(
    ".3fr .arw .cr2 .cr3 .dng .erf .iiq .nef .nrw .orf .pef .raf .rw2 .sr2 .srw".split()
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

WRITABLE_VIDEO = HOLDS_TIMESTAMPS | RAW_H264 | RAW_HEVC
WRITABLE_VIDEO |= set(".3gp .asf .avi .flv .m2v .mpeg .mpg .mxf .vob .wmv .y4m".split())
# Recorders' own types, and those whose encoder this ffmpeg lacks or which are too strict.
WRITTEN_AS_MP4 = set(".dav .dv .f4v .m2t .mjpeg .mjpg .mod .ogv .tod".split())
VIDEOS = WRITABLE_VIDEO | WRITTEN_AS_MP4


def has_picture_name(path: Path) -> bool:
    return path.suffix.lower() in PICTURES
