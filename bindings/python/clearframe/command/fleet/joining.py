# SPDX-License-Identifier: LGPL-2.1-or-later
"""Put the dehazed chunks and the source's other streams into one file, without encoding again."""

from fractions import Fraction
from itertools import pairwise
from pathlib import Path

from ..command import write_fault
from ..keeping import keep_streams, metadata_args
from ..media import Media
from ..processes import ToolError, capture
from ..programs import Programs, file_url, first_complaint
from ..settings import Settings
from .timeline import MICROSECOND, CannotCutError, Track, ticks

ONE_RUN = "Filter this video in one run, without the fleet."
# Each leaves the parameter sets, with the same rate and level: those follow what a chunk's
# timestamps suggest, and no decoding depends on them.
PARAMETER_SETS = {
    "h264": "h264_mp4toannexb,h264_metadata=tick_rate=50:level=62,filter_units=pass_types=7|8",
    "hevc": "hevc_mp4toannexb,hevc_metadata=tick_rate=25:level=6.2,filter_units=pass_types=32-34",
}


def coding(programs: Programs, chunk: Path) -> dict[str, str]:
    """What a decoder is set up with. The joined file has only the first chunk's."""
    entries = "stream=codec_name,pix_fmt,width,height,time_base,extradata_hash"
    facts = programs.probe(["-show_data_hash", "md5", "-show_entries", entries, file_url(chunk)])
    found = dict(facts["streams"][0])
    found["parameter sets"] = found.pop("extradata_hash", "")
    if sets := PARAMETER_SETS.get(found["codec_name"]):
        first = ["-i", file_url(chunk), "-map", "0:0", "-c", "copy", "-frames:v", "1"]
        run = capture(programs.ffmpeg([*first, "-bsf", sets, "-f", "md5", "-"]))
        if run.returncode:
            raise ToolError(f"Cannot read a chunk: {first_complaint(run.stderr)}. {ONE_RUN}")
        found["parameter sets"] = run.stdout
    return found


def common_time_base(programs: Programs, results: list[Path]) -> Fraction:
    first, *rest = (coding(programs, path) for path in results)
    for path, other in zip(results[1:], rest, strict=True):
        if differences := [name for name in first if other.get(name) != first[name]]:
            raise ToolError(
                f"Chunk {int(path.stem)} cannot be joined to the first: they differ in their "
                f"{', '.join(differences)}. Give all hosts the same build, driver and kind of GPU, "
                f"or encode with -- -c:v libx264. Then remove {path.parent.parent} and run again."
            )
    return Fraction(first["time_base"])


def check_times(programs: Programs, joined: Path, expected: list[Fraction]) -> None:
    try:
        track = Track.read(programs, joined)
    except CannotCutError as reason:
        raise ToolError(f"The joined video is wrong: {reason}. {ONE_RUN}") from None
    found = sorted(t * track.time_base for i, t in enumerate(track.times) if i not in track.hidden)
    if len(found) != len(expected):
        raise ToolError(f"The joined video has {len(found)} frames of {len(expected)}. {ONE_RUN}")
    # A container may move all its streams, and rounds to its own time base.
    errors = [ours - theirs for ours, theirs in zip(found, expected, strict=True)]
    if max(errors) - min(errors) > track.time_base + 2 * MICROSECOND:
        raise ToolError(f"The joined video's timestamps differ from the input's. {ONE_RUN}")


def join(
    programs: Programs,
    media: Media,
    settings: Settings,
    origin: Fraction,
    starts: dict[Path, Fraction],
    joined: Path,
) -> list[str]:
    """`starts` has each result's first time in one run. Returns notes on streams that are lost."""
    results = list(starts)
    time_base = common_time_base(programs, results)
    times = [ticks(ticks(t, time_base) * time_base, MICROSECOND) for t in starts.values()]
    # The concat demuxer starts each file where the stated durations before it end.
    durations = [f"duration {b - a}us\n" for a, b in pairwise(times)] + [""]
    # It reads names as URLs, relative to the list's. So ffmpeg runs in their folder.
    folder, listing = results[0].parent, "chunks.ffconcat"
    (folder / listing).write_text(
        "".join(f"file {path.name}\n{line}" for path, line in zip(results, durations, strict=True))
    )
    suffix = joined.suffix.lower()

    def arguments(first_start: int, others: list[str]) -> list[str]:
        return [
            *("-itsoffset", f"{ticks(-origin, MICROSECOND)}us", *media.input_args),
            *("-itsoffset", f"{first_start}us", "-f", "concat", "-i", listing),
            *("-copyts", "-map", "1:0", "-c:0", "copy", *others),
            *metadata_args(media, suffix, settings),
        ]

    def fault(others: list[str]) -> str | None:
        return write_fault(programs, arguments(0, others), suffix, folder)

    others, notes = keep_streams(media, media.others, 1, suffix, settings, fault)
    if reason := programs.trial([*arguments(times[0], others), file_url(joined)], folder):
        raise ToolError(f"Cannot join the chunks: {reason}\nThe same command tries again.")
    return notes
