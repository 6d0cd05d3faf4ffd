# SPDX-License-Identifier: LGPL-2.1-or-later
"""Carry the input's other streams and its metadata into the output."""

import re
from collections.abc import Callable
from pathlib import Path

from .containers import QUICKTIME, TRANSPORT, TRANSPORT_CODECS
from .media import Media, Stream
from .settings import Settings

# What describes the input's file and not its footage.
FILE_TAGS = ("major_brand", "minor_version", "compatible_brands")
# FFmpeg has a place of their own for these in MP4 and MOV, where more programs find them.
PLAIN_QUICKTIME_TAGS = re.compile(
    "(title|artist|album|date|comment|genre|copyright|keywords|location|creation_time|timecode"
    "|encoder|software|duration)(-[a-z]{3})?"
)

# Why ffmpeg cannot write these arguments after the video's, or None.
Fault = Callable[[list[str]], str | None]


def is_remade(media: Media, stream: Stream) -> bool:
    """The muxer writes timecodes and chapters from the metadata, and hint tracks hold nothing."""
    is_chapters = stream.tag == "text" and media.contents.chapters > 0
    return stream.kind == "data" and (stream.tag in ("tmcd", "rtp ") or is_chapters)


def ways_to_keep(stream: Stream, suffix: str) -> list[dict[str, str]]:
    """Options of the stream, best first; none takes the container's default."""
    # Outside QuickTime files, cover art would turn into a second video track.
    if stream.kind == "cover art" and suffix not in QUICKTIME:
        return []
    if stream.kind == "data" and suffix not in TRANSPORT:
        # Other data gets a sample description that no program can read.
        return [{"c": "copy", "tag": "gpmd"}] * (stream.tag == "gpmd" and suffix in QUICKTIME)
    ways = [{"c": "copy"}] if suffix not in TRANSPORT or stream.codec in TRANSPORT_CODECS else []
    if stream.kind == "audio":
        ways += [{"c": "aac"}, {}]
    if stream.kind == "subtitle" and suffix not in TRANSPORT:
        ways += [{"c": "mov_text"}, {}]
    return ways


def are_likely_held(media: Media, suffix: str) -> bool:
    """Whether the first way to keep each stream should work in a file of this type."""
    is_same_type = Path(media.source.name).suffix.lower() == suffix
    usual = suffix in (".mkv", *QUICKTIME) and all(
        stream.codec == "aac" or stream.kind == "data" for stream in media.others
    )
    return is_same_type or usual


def _mapped(kept: list[tuple[Stream, dict[str, str]]], first: int) -> list[str]:
    args = []
    for position, (stream, way) in enumerate(kept, first):
        args += ["-map", f"0:{stream.index}"]
        args += [word for name, value in way.items() for word in (f"-{name}:{position}", value)]
    return args


def keep_streams(
    media: Media, streams: list[Stream], first: int, suffix: str, settings: Settings, fault: Fault
) -> tuple[list[str], list[str]]:
    """Arguments that put these streams of input 0 from position `first` on, and notes on losses."""
    dropped = {"audio": "an", "subtitle": "sn", "data": "dn"}
    wanted = [
        stream
        for stream in streams
        if not is_remade(media, stream) and not settings.given(dropped.get(stream.kind, "-"))
    ]
    ways = [(stream, ways_to_keep(stream, suffix)) for stream in wanted]
    kept = [(stream, options[0]) for stream, options in ways if options]
    if kept and fault(_mapped(kept, first)):
        kept = []
        for stream, options in ways:
            tries = ([*kept, (stream, way)] for way in options)
            kept = next((more for more in tries if not fault(_mapped(more, first))), kept)

    chosen = {stream.index: way for stream, way in kept}
    notes = []
    for stream in wanted:
        if stream.index not in chosen:
            notes.append(f"{stream} is left out")
        elif chosen[stream.index].get("c") != "copy":
            notes.append(f"{stream} is converted to fit {suffix}")
    return _mapped(kept, first), notes


def metadata_args(media: Media, suffix: str, settings: Settings) -> list[str]:
    """They go after the user's, whose -movflags they add to."""
    # MP4's boxes for spherical and stereo video count as unofficial.
    args = ["-strict", "unofficial"] * (suffix in QUICKTIME and not settings.given("strict"))
    if settings.given(r"map_metadata(:g)?"):
        return args
    # Unless it is asked for by name, ffmpeg leaves the date out.
    args += ["-map_metadata", "0"]
    tags = media.contents.tags
    args += [word for key in FILE_TAGS if key in tags for word in ("-metadata", f"{key}=")]
    special = [
        key for key in tags if key not in FILE_TAGS and not PLAIN_QUICKTIME_TAGS.fullmatch(key)
    ]
    # FFmpeg writes either these or cover art.
    has_cover = any(stream.kind == "cover art" for stream in media.others)
    if special and suffix in QUICKTIME and not has_cover:
        args += ["-movflags", "+use_metadata_tags"]
    return args
