# SPDX-License-Identifier: LGPL-2.1-or-later
"""Copy each chunk's packets to a piece of its own, so that a host is sent only what it needs."""

from pathlib import Path
from typing import Any

from ..damage import Reading
from ..encoders import Encoder
from ..media import Media
from ..processes import capture
from ..programs import Programs, file_url, first_complaint
from .job import Span
from .timeline import MICROSECOND, CannotCutError, Chunk, Track, ticks

# More pieces a pass read the input fewer times, and keep more files open.
PIECES_A_PASS = 200
PICTURE_FIELDS = (
    *("width", "height", "pix_fmt", "sample_aspect_ratio"),
    *("color_range", "color_space", "color_primaries", "color_transfer"),
)


def piece_format(track: Track) -> list[str]:
    """The source's own kind of container keeps its tags. NUT keeps any time base."""
    if track.container.startswith("mov"):
        muxer = "mov" if track.path.suffix.lower() == ".mov" else "mp4"
        timescale = str(track.time_base.denominator)
        options = ["-use_editlist", "0", "-strict", "unofficial"]
        return ["-f", muxer, *options, "-video_track_timescale", timescale]
    return ["-f", "matroska" if track.container.startswith("matroska") else "nut"]


def copy_pieces(
    programs: Programs, media: Media, track: Track, pieces: list[tuple[Chunk, Path]]
) -> None:
    """Packets are picked by their number, since seeking is inexact in many containers."""
    for first in range(0, len(pieces), PIECES_A_PASS):
        args = ["-copyts", "-i", file_url(track.path)]
        for chunk, path in pieces[first : first + PIECES_A_PASS]:
            wanted = rf"between(n\,{chunk.packets[0]}\,{chunk.packets[-1]})"
            args += ["-map", f"0:{track.index}", "-map_chapters", "-1", "-c", "copy", "-copyinkf"]
            args += ["-bsf", f"noise=amount=0:drop=not({wanted})"]
            args += [*piece_format(track), file_url(path)]
        run, reading = capture(programs.ffmpeg(args, "verbose")), Reading(media)
        if run.returncode:
            raise CannotCutError(f"its packets could not be copied: {first_complaint(run.stderr)}")
        for line in run.stderr.splitlines():
            reading.note(line)
        if reading.damage(programs):
            raise CannotCutError("it is damaged")


def locate(
    programs: Programs,
    track: Track,
    opening: dict[str, Any],
    chunk: Chunk,
    path: Path,
    encoder: Encoder,
) -> Span:
    """Find the chunk in its piece, and check that the piece decodes as the source does."""
    piece = Track.read(programs, path)
    original = track.times[chunk.packets.start : chunk.packets.stop]
    moves = {ours - theirs for ours, theirs in zip(original, piece.times, strict=False)}
    if len(moves) != 1 or (len(original), track.time_base) != (len(piece.times), piece.time_base):
        raise CannotCutError("its timestamps do not survive a copy")
    frame = piece.first_frame(programs, 1)
    for name in PICTURE_FIELDS:
        if frame.get(name) != opening.get(name):
            raise CannotCutError(f"its {name} changes midway, or does not survive a copy")

    (move,) = moves
    shift = ticks((move - ticks(track.origin, track.time_base)) * track.time_base, MICROSECOND)
    offset = ticks(shift * MICROSECOND, track.time_base) - move
    return Span(
        shift_microseconds=shift,
        pre_roll_start=chunk.pre_roll_start + offset,
        start=chunk.times[0] + offset,
        end=chunk.times[-1] + offset + 1,
        post_roll_end=chunk.post_roll_last + offset + 1,
        frames=len(chunk.times),
        encoder=encoder,
    )
