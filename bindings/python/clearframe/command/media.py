# SPDX-License-Identifier: LGPL-2.1-or-later
"""What an input holds, as far as the choice of a command depends on it."""

import re
from dataclasses import dataclass, replace
from fractions import Fraction
from pathlib import Path
from typing import Any

from .containers import has_picture_name
from .frames import Frame, first_frame
from .processes import ToolError, capture
from .programs import Programs, file_url, without_passwords
from .settings import Settings

# Streams with no container, whose rate is in the codec's headers or nowhere.
RAW_FORMATS = set("h264 hevc vvc m4v mpegvideo mjpeg jpeg_pipe mpjpeg av1 obu vc1".split())
# A silent server ends the run, and does not hang it.
NETWORK_MICROSECONDS = "20000000"


@dataclass(frozen=True)
class Source:
    """A file, or a URL."""

    name: str

    @property
    def path(self) -> Path | None:
        is_url = re.match(r"[a-zA-Z][\w+.-]*://", self.name) and not Path(self.name).exists()
        return None if is_url else Path(self.name)

    def __str__(self) -> str:
        return self.name if self.path else without_passwords(self.name)

    def check(self) -> None:
        if self.path and not self.path.is_file():
            problem = "is not a regular file" if self.path.exists() else "does not exist"
            raise ToolError(f"{self} {problem}. INPUT must be a video or a picture file, or a URL.")

    def input_args(self, options: list[str]) -> list[str]:
        if self.path:
            # FFmpeg would read a picture called 50%d.png as a numbered sequence.
            literal = "%" in self.name and has_picture_name(self.path)
            picture = ["-f", "image2", "-pattern_type", "none"] * literal
            return [*picture, *options, "-i", file_url(self.path.absolute())]
        if self.name.startswith("rtsp"):  # over UDP, a busy moment loses frames
            network = ["-rtsp_flags", "prefer_tcp", "-timeout", NETWORK_MICROSECONDS]
        else:
            network = ["-rw_timeout", NETWORK_MICROSECONDS]
        return [*network, *options, "-i", self.name]


@dataclass(frozen=True)
class Stream:
    index: int
    kind: str
    codec: str
    facts: dict[str, Any]  # ffprobe's

    def __str__(self) -> str:
        return f"stream {self.index} ({self.kind}, {self.codec})"

    @property
    def tag(self) -> str:
        return str(self.facts.get("codec_tag_string"))

    @property
    def tags(self) -> dict[str, str]:
        return lower_keys(self.facts.get("tags", {}))

    def side_data(self, name: str) -> dict[str, Any] | None:
        entries = self.facts.get("side_data_list", [])
        return next((e for e in entries if name in e.get("side_data_type", "")), None)


@dataclass(frozen=True)
class Track:
    """A video stream to dehaze."""

    stream: Stream
    frame: Frame  # the first, as it is stored
    decoder_args: list[str]


@dataclass(frozen=True)
class Contents:
    """What the headers say."""

    container: str
    seconds: float | None
    tags: dict[str, str]
    chapters: int
    streams: list[Stream]
    tiled: bool

    @staticmethod
    def read(programs: Programs, probe_args: list[str]) -> "Contents":
        sections = ["-show_format", "-show_streams", "-show_stream_groups", "-show_chapters"]
        found = programs.probe([*probe_args, *sections])
        if found["format"]["format_name"] == "asf" and "duration" not in found["format"]:
            # FFmpeg's usual demuxer hides the stated length of a file that is cut short.
            stated = programs.probe(["-f", "asf_o", *probe_args, "-show_format"])["format"]
            found["format"]["duration"] = stated.get("duration", 0)
        return Contents(
            container=found["format"]["format_name"],
            seconds=float(found["format"].get("duration", 0)) or None,
            tags=lower_keys(found["format"].get("tags", {})),
            chapters=len(found.get("chapters", [])),
            streams=[
                Stream(entry["index"], _kind(entry), entry.get("codec_name", "unknown"), entry)
                for entry in found["streams"]
            ],
            tiled=any(group["type"] == "Tile Grid" for group in found.get("stream_groups", [])),
        )


@dataclass(frozen=True)
class Media:
    source: Source
    contents: Contents
    probe_args: list[str]  # for ffprobe
    input_args: list[str]  # for ffmpeg
    tracks: list[Track]
    is_picture: bool
    guesses: list[str]

    @property
    def others(self) -> list[Stream]:
        dehazed = {track.stream.index for track in self.tracks}
        return [stream for stream in self.contents.streams if stream.index not in dehazed]

    @property
    def is_live(self) -> bool:
        """It cannot be read a second time."""
        return not self.source.path and self.contents.seconds is None


def lower_keys(tags: dict[str, str]) -> dict[str, str]:
    return {key.lower(): value for key, value in tags.items()}


def _kind(entry: dict[str, Any]) -> str:
    return "cover art" if entry["disposition"]["attached_pic"] else entry.get("codec_type", "data")


def _first_packets(
    programs: Programs, args: list[str], stream: Stream, count: int
) -> list[dict[str, Any]]:
    first = [
        "-select_streams",
        str(stream.index),
        "-read_intervals",
        f"%+#{count}",
        "-show_packets",
    ]
    return list(programs.probe([*args, *first]).get("packets", []))


def _is_still(programs: Programs, args: list[str], stream: Stream) -> bool:
    if count := int(stream.facts.get("nb_frames", 0)):
        return count == 1
    return len(_first_packets(programs, args, stream, 2)) < 2


def _raw_rate(programs: Programs, args: list[str], stream: Stream) -> Fraction | None:
    """The rate in a raw stream's headers. With none, its packets last as long as we say."""
    unlikely = 1000
    # The headers come with a key frame, which need not be the first.
    *_, packet = _first_packets(programs, ["-framerate", str(unlikely), *args], stream, 300)
    seconds: Fraction = packet.get("duration", 0) * Fraction(stream.facts["time_base"])
    if seconds <= Fraction(2, unlikely) or "jpeg" in stream.codec:
        return None
    # FFmpeg's own figure counts fields in H.264, and may in others.
    nominal = Fraction(stream.facts["r_frame_rate"])
    if nominal > unlikely:
        return (1 / seconds).limit_denominator(1001)
    return nominal / 2 if stream.codec == "h264" or nominal * seconds > 1.75 else nominal


def _has_transparency(programs: Programs, inputs: list[str], stream: Stream) -> bool:
    graph = "format=rgba,alphaextract,signalstats,metadata=print:file=-"
    first = ["-map", f"0:{stream.index}", "-vf", graph, "-frames:v", "1", "-f", "null", "-"]
    return "YMIN=255" not in capture(programs.ffmpeg([*inputs, *first])).stdout


def _track(programs: Programs, source: Source, inputs: list[str], stream: Stream) -> Track:
    dolby = stream.side_data("DOVI")
    if dolby and dolby.get("dv_profile") == 5:
        raise ToolError(
            f"{source} is Dolby Vision profile 5, whose colours are wrong without its metadata. "
            "Export it as HDR10 or HLG first."
        )
    decoder_args = []
    if stream.tags.get("alpha_mode") == "1" and stream.codec in ("vp8", "vp9"):
        # FFmpeg's own decoders pass over the alpha.
        decoder_args = [f"-c:{stream.index}", "libvpx" if stream.codec == "vp8" else "libvpx-vp9"]
    try:
        frame = first_frame(
            programs, ["-noautorotate", *decoder_args, *inputs], stream.index, "null"
        )
    except ToolError as error:
        raise ToolError(
            f"Cannot decode {source}: {error}\n"
            f"It is damaged or cut short, or this ffmpeg cannot read its kind of {stream.codec}."
        ) from None
    # These are given an alpha channel whether or not they use it.
    if stream.codec == "gif" or frame.pixels.name == "pal8":
        transparent = _has_transparency(programs, inputs, stream)
        frame = replace(frame, pixels=replace(frame.pixels, alpha=transparent))
    return Track(stream, frame, decoder_args)


def inspect(programs: Programs, source: Source, settings: Settings) -> Media:
    args = source.input_args(settings.input_args)
    try:
        contents = Contents.read(programs, args)
    except ToolError as error:
        raise ToolError(f"Cannot read {source} as a video or a picture: {error}") from None
    if contents.tiled:
        raise ToolError(
            f"{source} is stored in tiles, which only the picture libraries read. Write a JPEG, a "
            "PNG or a TIFF, with no options for ffmpeg."
        )
    videos = [stream for stream in contents.streams if stream.kind == "video"]
    if not videos:
        raise ToolError(f"{source} has no video stream. Give a video or a picture.")

    # A JPEG's further pictures are no frames. Beside a video, a still is its preview.
    named_picture = contents.container.endswith(("image2", "_pipe")) and has_picture_name(
        Path(source.name)
    )
    moving = [] if named_picture else [v for v in videos if not _is_still(programs, args, v)]
    rate, guesses = settings.rate, []
    if moving and contents.container in RAW_FORMATS and not rate:
        stated = _raw_rate(programs, args, moving[0])
        rate = str(stated or 25)
        if not stated:
            guesses.append("the input has no frame rate, so 25 is a guess: give it with --rate=FPS")
    inputs = ["-r", rate, *args] if rate else args
    decodable = [stream for stream in moving if "pix_fmt" in stream.facts]
    tracks = [_track(programs, source, inputs, s) for s in decodable or (moving or videos)[:1]]
    guesses += [f"{s} cannot be decoded, so it stays hazy" for s in moving if s not in decodable]
    return Media(source, contents, args, inputs, tracks, not moving, guesses)
