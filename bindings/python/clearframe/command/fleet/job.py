# SPDX-License-Identifier: LGPL-2.1-or-later
"""What a worker is told, and what it answers.

A job NAME is the files NAME.json and NAME.in. It gives NAME.report and then NAME.out.
"""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

from ..encoders import Encoder
from ..settings import Settings

# Hosts must agree on this. It rises whenever the meaning of a job does.
PROTOCOL = 3


@dataclass(frozen=True)
class Span:
    """The part of a piece to filter. Times are in ticks of its time base, after the shift."""

    shift_microseconds: int  # moves the piece's timestamps to where one run has them
    pre_roll_start: int
    start: int
    end: int  # the first tick that is left out
    post_roll_end: int  # the first that is not even filtered
    frames: int
    encoder: Encoder  # the same for all chunks, or they could not be joined


@dataclass(frozen=True)
class Job:
    label: str
    output_suffix: str
    settings: Settings
    start_folder: str  # which the user's relative paths start from
    span: Span | None = None  # None: the whole file, with all its streams

    def save(self, name: Path) -> None:
        name.with_suffix(".json").write_text(json.dumps(asdict(self)))

    @staticmethod
    def load(name: Path) -> "Job":
        fields = json.loads(name.with_suffix(".json").read_text())
        if span := fields["span"]:
            fields["span"] = Span(**span | {"encoder": Encoder(**span["encoder"])})
        return Job(**fields | {"settings": Settings(**fields["settings"])})


@dataclass(frozen=True)
class Report:
    damage: str | None
    frames: int | None = None  # of a chunk

    def save(self, name: Path) -> None:
        name.with_suffix(".report").write_text(json.dumps(asdict(self)))

    @staticmethod
    def load(name: Path) -> "Report":
        return Report(**json.loads(name.with_suffix(".report").read_text()))


def is_done(name: Path) -> bool:
    return all(name.with_suffix(ending).exists() for ending in (".report", ".out"))
