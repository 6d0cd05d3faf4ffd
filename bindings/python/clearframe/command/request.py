# SPDX-License-Identifier: LGPL-2.1-or-later
"""One file's job, and what came of it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean

from .media import Source
from .processes import ToolError
from .settings import Settings


@dataclass(frozen=True)
class Request:
    source: Source
    output: Path
    settings: Settings = field(default_factory=Settings)
    device: int | str = "auto"  # or "cpu", or a GPU's index
    overwrite: bool = False
    preview: bool = False
    quiet: bool = False  # it is one of many


@dataclass(frozen=True)
class Report:
    haze: float | None = None  # the mean level
    notes: list[str] = field(default_factory=list)


def mean_haze(levels: Sequence[float | None]) -> float | None:
    known = [level for level in levels if level is not None]
    return fmean(known) if known else None


class DamagedInputError(ToolError):
    def __init__(self, message: str, saved: Path | None) -> None:
        super().__init__(message)
        self.saved = saved
