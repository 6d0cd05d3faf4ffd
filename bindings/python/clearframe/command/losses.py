# SPDX-License-Identifier: LGPL-2.1-or-later
"""What the output turned out not to hold, found by reading it back."""

from pathlib import Path

from .frames import Frame, pixel_formats
from .media import Contents, Media, Source, Stream, Track
from .processes import ToolError
from .programs import Programs
from .settings import Settings

DYNAMIC_HDR = ("Dolby Vision", "HDR10+")
STREAM_SIDE_DATA = {"Spherical": "the spherical projection", "Stereo 3D": "the stereo 3D layout"}
TAGS = {
    "creation_time": "the date",
    "location": "the place",
    "make": "the camera's make",
    "model": "the camera's model",
    "timecode": "the timecode",
}


def _has_tag(contents: Contents, word: str) -> bool:
    holders = [contents.tags, *(stream.tags for stream in contents.streams)]
    return any(word in key.split(".") for tags in holders for key in tags)


def _of_pixels(programs: Programs, track: Track, written: Stream) -> list[str]:
    before = track.frame.pixels
    after = pixel_formats(programs).get(written.facts.get("pix_fmt", ""), before)
    notes = []
    if after.depth < before.depth:
        notes.append(f"the input's {before.depth} bits were cut to {after.depth}")
    if before.alpha and not after.alpha and written.tags.get("alpha_mode") != "1":
        notes.append("the output has no alpha channel")
    return notes


def _of_side_data(track: Track, result: Frame, written: Stream) -> list[str]:
    is_dolby = track.stream.side_data("DOVI") is not None
    lost = [
        f"the {name} metadata"
        for name in DYNAMIC_HDR
        if track.frame.has(name) or (name == "Dolby Vision" and is_dolby)
    ]
    for name, words in STREAM_SIDE_DATA.items():
        if result.has(name) and track.stream.side_data(name) and not written.side_data(name):
            lost.append(words)
    if result.field_order and written.facts.get("field_order") in (None, "progressive"):
        lost.append("the flag for interlacing")
    return lost


def losses(
    programs: Programs, media: Media, results: list[Frame], output: Path, settings: Settings
) -> list[str]:
    """`results` has the filtered frame of each track that the output starts with."""
    if not output.is_file():
        return []
    try:
        written = Contents.read(programs, Source(str(output)).input_args([]))
    except ToolError:  # raw output cannot be read back
        return []
    notes, lost = [], []
    videos = [stream for stream in written.streams if stream.kind == "video"]
    for track, result, stream in zip(media.tracks, results, videos, strict=False):
        if not settings.given("pix_fmt"):
            notes += _of_pixels(programs, track, stream)
        lost += _of_side_data(track, result, stream)
    if not (media.is_picture or settings.given(r"map_\w+|metadata")):
        for word, words in TAGS.items():
            lost += [words] * (_has_tag(media.contents, word) and not _has_tag(written, word))
        lost += ["the list of chapters"] * (media.contents.chapters > 0 and not written.chapters)
    if lost:
        notes.append(f"this output does not hold {', '.join(dict.fromkeys(lost))}")
    return list(dict.fromkeys(notes))
