# SPDX-License-Identifier: LGPL-2.1-or-later
"""When a video's frames are shown, read from its packets, and where it can be cut."""

import math
import re
from bisect import bisect_left
from dataclasses import dataclass
from fractions import Fraction
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Any

from ..pipeline import on_blank_frame
from ..processes import capture
from ..programs import Programs, file_url
from ..settings import Settings

MICROSECOND = Fraction(1, 1_000_000)
# In MPEG streams, ffmpeg closes a longer gap than this (-dts_delta_threshold).
MPEG_GAP_SECONDS = 10
MOST_REORDERED_FRAMES = 16


class CannotCutError(Exception):
    """Chunks of this video might differ from one run. The message says why."""


def ticks(seconds: Fraction, time_base: Fraction) -> int:
    """To nearest with halves away from zero, as FFmpeg rounds."""
    return math.floor(abs(seconds) / time_base + Fraction(1, 2)) * (-1 if seconds < 0 else 1)


@dataclass(frozen=True)
class Track:
    """A video stream. Packets are in decoding order."""

    path: Path
    index: int
    container: str
    time_base: Fraction
    origin: Fraction  # the time that ffmpeg moves to zero
    times: list[int]
    keys: list[int]  # indices of packets
    hidden: set[int]  # indices of the packets that an edit list leaves out

    @staticmethod
    def read(programs: Programs, path: Path, index: int = 0) -> "Track":
        entries = "format=format_name,start_time:stream=codec_type,time_base,start_time"
        header = programs.probe(["-show_entries", entries, file_url(path)])
        listing = ["-select_streams", str(index), "-show_entries", "packet=pts,flags"]
        packets = programs.probe([*listing, file_url(path)])["packets"]
        if not all("pts" in packet for packet in packets):
            raise CannotCutError("some of its frames have no timestamp")
        container = header["format"]["format_name"]
        # In MPEG streams, ffmpeg counts only the streams that it uses.
        used = [s for s in header["streams"] if s.get("codec_type") in ("video", "audio")]
        starters = used if container.startswith("mpeg") else [header["format"]]
        starts = [Fraction(each["start_time"]) for each in starters if "start_time" in each]
        return Track(
            path=path,
            index=index,
            container=container,
            time_base=Fraction(header["streams"][index]["time_base"]),
            origin=min(starts, default=Fraction(0)),
            times=[packet["pts"] for packet in packets],
            keys=[i for i, packet in enumerate(packets) if "K" in packet["flags"]],
            hidden={i for i, packet in enumerate(packets) if "D" in packet["flags"]},
        )

    def first_frame(self, programs: Programs, packets: int) -> dict[str, Any]:
        """What ffprobe says of the first frame that this many packets decode to."""
        first = ["-select_streams", str(self.index), "-read_intervals", f"%+#{packets}"]
        frames = programs.probe([*first, "-show_frames", file_url(self.path)]).get("frames")
        if not frames:
            raise CannotCutError("its key frames do not decode on their own")
        return dict(frames[0])

    def opening_frame(self, programs: Programs) -> dict[str, Any]:
        """The first frame of one run. A recording may begin with packets that give none."""
        if not self.keys:
            raise CannotCutError("it has no key frames")
        shown = (i for i in range(self.keys[0], len(self.times)) if i not in self.hidden)
        return self.first_frame(programs, next(shown, 0) + MOST_REORDERED_FRAMES)


@dataclass(frozen=True)
class Chunk:
    packets: range  # those that must be decoded
    pre_roll_start: int
    times: list[int]  # of the frames that it contributes
    post_roll_last: int


def neighbours(programs: Programs, settings: Settings) -> tuple[int, int]:
    """How many earlier and later frames a frame can depend on. Each filter says so at its start."""
    earlier = later = 0
    for step in settings.steps:
        if re.search(r"\benable\s*=", ":".join(step.options)):
            raise CannotCutError("enable may count frames from the start")
        log = capture(programs.ffmpeg(on_blank_frame(step), "verbose")).stderr
        if not (said := re.search(r"depends on (\d+) earlier and (\d+) later", log)):
            raise CannotCutError(f"with these options, {step.name} may look back any distance")
        earlier, later = earlier + int(said[1]), later + int(said[2])
    return earlier, later


def shown_times(track: Track, opening: int | None) -> list[int]:
    """The timestamps of one run's frames, given the first."""
    if opening not in track.times[track.keys[0] :]:
        raise CannotCutError("it does not begin with a key frame")
    shown = sorted(t for i, t in enumerate(track.times) if i not in track.hidden and t >= opening)
    if any(shown[0] <= track.times[i] <= shown[-1] for i in track.hidden):
        raise CannotCutError("its edit list has several parts")
    gaps = [b - a for a, b in pairwise(shown)]
    longest = max(gaps, default=0) * track.time_base
    if (
        0 in gaps
        or any(track.times[a] >= track.times[b] for a, b in pairwise(track.keys))
        or (track.container.startswith("mpeg") and longest > MPEG_GAP_SECONDS)
    ):
        raise CannotCutError("its timestamps repeat or jump")
    return shown


def plan_chunks(
    track: Track, shown: list[int], history: int, future: int, seconds: float
) -> list[Chunk]:
    """Each pre-roll begins at a key frame, so that nothing else is decoded in vain.

    In an open GOP, the frames shown before that key frame are broken. They are not in the pre-roll.
    """
    cuts = [(track.keys[0], 0, 0)]  # a key packet; the frames that start the pre-roll and the chunk
    for key in track.keys[1:]:
        warm = bisect_left(shown, track.times[key])
        start = warm + history
        if warm > 0 and start < len(shown):
            if (shown[start] - shown[cuts[-1][2]]) * track.time_base >= seconds:
                cuts.append((key, warm, start))

    packet_of = {time: i for i, time in enumerate(track.times)}
    packets_needed = list(accumulate((packet_of[time] + 1 for time in shown), max))
    ends = [start for _, _, start in cuts[1:]] + [len(shown)]
    lasts = [min(end + future, len(shown)) - 1 for end in ends]
    return [
        Chunk(range(key, packets_needed[last]), shown[warm], shown[start:end], shown[last])
        for (key, warm, start), end, last in zip(cuts, ends, lasts, strict=True)
    ]
