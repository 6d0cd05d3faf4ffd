# SPDX-License-Identifier: LGPL-2.1-or-later
"""Tell from ffmpeg's log, and from the headers, whether the input was read whole."""

import re
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from itertools import islice
from pathlib import Path

from .media import RAW_FORMATS, Media, Stream
from .processes import child
from .programs import LOG_PREFIX, Programs, level_of

# Many of a decoder's errors are harmless, so only its verdicts count.
BROKEN_FRAME = re.compile(
    r"corrupt decoded frame|\[mjpeg @.* overread \d|CRC mismatch|LZW decode failed|unit sync lost"
)
TOTALS = re.compile(
    r"Input stream #0:(\d+) .*: (\d+) packets read[^;]*;"
    r"(?: (\d+) frames decoded; (\d+) decode err)?"
)
# These state a length that a cut does not change.
HEADED = ("mov", "matroska", "avi", "mxf", "asf")
SLACK_SECONDS = 0.5


@dataclass(frozen=True)
class Totals:
    packets: int = 0
    frames: int = 0
    errors: int = 0


class Reading:
    """Takes the lines of one run's log."""

    def __init__(self, media: Media) -> None:
        self.media = media
        self.complaint: str | None = None
        self.reached_end = self.has_seams = False
        self.totals: dict[int, Totals] = {}

    def note(self, line: str) -> None:
        if totals := TOTALS.search(line):
            self.totals[int(totals[1])] = Totals(*map(int, totals.groups("0")[1:]))
        self.reached_end |= "EOF while reading input" in line
        self.has_seams |= "Packet corrupt" in line
        if not self.complaint and (BROKEN_FRAME.search(line) or self._breaks_file(line)):
            self.complaint = LOG_PREFIX.sub("", line).strip(" .\n")

    def _breaks_file(self, line: str) -> bool:
        container = self.media.contents.container
        if level_of(line) == "error":
            by_name = line.startswith(f"[{container} @") and container not in RAW_FORMATS
            return by_name or line.startswith("[in#0")
        return "Packet corrupt" in line and container != "mpegts"

    def damage(self, programs: Programs) -> str | None:
        """What is wrong and how much was read, or None."""
        for track in self.media.tracks:
            stream = track.stream
            totals = self.totals.get(stream.index, Totals())
            if cause := self.complaint or self._silent_fault(programs, stream, totals):
                stated = _stated_frames(self.media, stream)
                amount = f"{totals.frames} of {stated}" if stated > totals.frames else totals.frames
                return f"{cause}. {amount} {'frame was' if amount == 1 else 'frames were'} read"
        return None

    def _silent_fault(self, programs: Programs, stream: Stream, totals: Totals) -> str | None:
        media = self.media
        if totals.errors and (
            media.is_live or totals.errors > _packets_before_key(programs, media, stream)
        ):
            return f"{totals.errors} of its frames could not be decoded"
        if self.has_seams and (media.is_live or _lost_packets(programs, media, stream)):
            return "packets are missing from it"
        if not self.reached_end:
            return None
        if totals.packets < _stated_frames(media, stream) - 1 and _ends_early(
            programs, media, stream
        ):
            return "it ends before the length that it states"
        return "its last packet is cut off" if _ends_in_a_packet(programs, media, stream) else None


def damage_report(source: object, damage: str, saved: Path | None) -> str:
    return f"{source} is damaged: {damage}" + (f", and saved as {saved}." if saved else ".")


def stated_seconds(media: Media, stream: Stream) -> float:
    if not media.contents.container.startswith(HEADED):
        return 0
    if media.contents.container == "avi":  # FFmpeg shortens its duration to fit the file
        return float(int(stream.facts.get("nb_frames", 0)) * Fraction(stream.facts["time_base"]))
    return float(stream.facts.get("duration", 0)) or media.contents.seconds or 0


def _stated_frames(media: Media, stream: Stream) -> int:
    if count := int(stream.facts.get("nb_frames", 0)):
        return count
    return round(stated_seconds(media, stream) * media.tracks[0].frame.rate)


def _listed(programs: Programs, media: Media, args: list[str]) -> Iterator[str]:
    command = programs.ffprobe([*media.probe_args, *args, "-of", "csv=p=0"])
    with child(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        yield from (line for line in process.stdout or [] if line.strip())


def _flags(programs: Programs, media: Media, stream: Stream) -> Iterator[str]:
    listing = ["-select_streams", str(stream.index), "-show_entries", "packet=flags"]
    return _listed(programs, media, listing)


def _packets_before_key(programs: Programs, media: Media, stream: Stream) -> int:
    """A recording may begin between key frames."""
    flags = enumerate(_flags(programs, media, stream))
    return next((number for number, line in flags if "K" in line), 0)


def _lost_packets(programs: Programs, media: Media, stream: Stream) -> bool:
    """Recordings that are joined end to end also break MPEG-TS's count, but at a key frame."""
    flags = list(_flags(programs, media, stream))
    marked = (number for number, line in enumerate(flags) if "C" in line)
    # The parser's delay puts the mark up to two packets early.
    return any("K" not in "".join(flags[number : number + 3]) for number in marked)


def _ends_early(programs: Programs, media: Media, stream: Stream) -> bool:
    """A variable rate or an edit list also gives few packets, so the last one's time decides."""
    own = ["-select_streams", str(stream.index)] * ("duration" in stream.facts)
    listing = [*own, "-show_entries", "packet=pts_time,dts_time,duration_time"]
    end = 0.0
    for line in _listed(programs, media, listing):
        pts, dts, duration = (float(word) for word in line.replace("N/A", "0").split(",")[:3])
        end = max(end, max(pts, dts) + duration)
    return end < stated_seconds(media, stream) - SLACK_SECONDS


def _ends_in_a_packet(programs: Programs, media: Media, stream: Stream) -> bool:
    """MPEG-TS and Y4M state no length, but their packets have one size."""
    if not (path := media.source.path):
        return False
    if media.contents.container == "yuv4mpegpipe" and not media.is_picture:
        first, second = islice(_listed(programs, media, ["-show_entries", "packet=size,pos"]), 2)
        (size, start), (_, following) = (map(int, line.split(",")) for line in (first, second))
        return (path.stat().st_size - start - size) % (following - start) != 0
    if not (size := int(stream.facts.get("ts_packetsize", 0))):
        return False
    with path.open("rb") as file:
        file.seek(max(path.stat().st_size - size, 0))
        last = file.read()
    # Blu-ray's packets have a time in front of the sync byte. Some recorders pad with zeros.
    return last[4 if size == 192 else 0] != 0x47 and any(last)
