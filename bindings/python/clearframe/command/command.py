# SPDX-License-Identifier: LGPL-2.1-or-later
"""Put a run's ffmpeg command together, by trying each choice on the first frames."""

import tempfile
from dataclasses import dataclass
from pathlib import Path

from .containers import PICTURES
from .encoders import Encoder, offered_encoders
from .keeping import are_likely_held, keep_streams, metadata_args
from .media import Media
from .pipeline import Pipeline, Route, choose_pipeline, graph_of, input_args
from .processes import ToolError
from .programs import Programs, file_url
from .settings import Settings
from .survey import Survey


@dataclass(frozen=True)
class Command:
    args: list[str]  # all but the output's name
    pipelines: list[Pipeline]
    encoders: list[Encoder]
    notes: list[str]  # guesses, and what the output cannot hold


def video_args(pipeline: Pipeline, encoder: Encoder, position: int) -> list[str]:
    graph = graph_of([*pipeline.filters, *encoder.filters_after(pipeline)])
    stream = ["-map", f"0:{pipeline.track.stream.index}", f"-filter:{position}", graph]
    return [*stream, *encoder.args(position)]


def write_fault(
    programs: Programs, args: list[str], suffix: str, cwd: Path | None = None
) -> str | None:
    """Why the start cannot be written to a scratch file of this type, or None."""
    with tempfile.TemporaryDirectory() as folder:
        brief = ["-frames:v", "1", "-t", "1", file_url(Path(folder, "trial" + suffix))]
        return programs.trial([*args, *brief], cwd)


def cannot_write(output: Path, reason: str | None, settings: Settings) -> ToolError:
    if settings.output_args:
        return ToolError(f"Cannot write {output.name}: {reason}\nCheck the options after --.")
    return ToolError(f"Cannot write {output.name}: {reason}\nTry .mp4, .mkv, .png or .jpg.")


def _is_likely(survey: Survey | None, pipeline: Pipeline, encoder: Encoder) -> bool:
    frame = pipeline.result
    if not survey or frame.is_odd:
        return False
    return not encoder.is_nvenc or (survey.has_nvenc and not frame.field_order)


def build_command(
    programs: Programs, media: Media, settings: Settings, route: Route, output: Path
) -> Command:
    """The trials write elsewhere, so `output` is untouched."""
    suffix = output.suffix.lower()
    picture = suffix in PICTURES
    # With -update, a % in the name is not a pattern.
    ending = ["-f", "image2", "-update", "1", "-frames:v", "1"] * picture + settings.output_args
    ending += [] if picture else metadata_args(media, suffix, settings)
    pipelines: list[Pipeline] = []
    encoders: list[Encoder] = []

    def arguments(videos: list[Pipeline], coders: list[Encoder], others: list[str]) -> list[str]:
        pairs = enumerate(zip(videos, coders, strict=True))
        streams = [word for position, pair in pairs for word in video_args(*pair, position)]
        return [*input_args(media, videos, route), *streams, *route.output_args, *others, *ending]

    notes = list(media.guesses)
    for track in media.tracks:
        pipeline = choose_pipeline(programs, media, track, settings, route)
        reason = None
        nvenc = pipeline.gpu is not None and not (route.survey and route.survey.lacks_nvenc)
        for encoder in offered_encoders(programs, pipeline, suffix, settings, nvenc):
            args = arguments([*pipelines, pipeline], [*encoders, encoder], [])
            is_likely = _is_likely(route.survey, pipeline, encoder)
            if is_likely or (reason := write_fault(programs, args, suffix)) is None:
                pipelines.append(pipeline)
                encoders.append(encoder)
                break
        else:
            if not pipelines:
                raise cannot_write(output, reason, settings)
            notes.append(f"{track.stream} is left out")

    def fault(others: list[str]) -> str | None:
        if route.survey and are_likely_held(media, suffix):
            return None
        return write_fault(programs, arguments(pipelines, encoders, others), suffix)

    streams = [] if picture else media.others
    others, lost = keep_streams(media, streams, len(pipelines), suffix, settings, fault)
    return Command(arguments(pipelines, encoders, others), pipelines, encoders, notes + lost)
