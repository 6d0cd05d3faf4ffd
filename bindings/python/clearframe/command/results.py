# SPDX-License-Identifier: LGPL-2.1-or-later
"""What the command says of each input, in words and as JSON."""

import json
from dataclasses import asdict, dataclass, field

# From each level on; docs/dehaze.md has the table.
LEVELS = ((0.4, "fog"), (0.28, "haze"), (0.16, "light haze"), (0, "clear"))


@dataclass(frozen=True)
class Result:
    input: str
    output: str
    status: str  # "written", "skipped" or "failed"
    haze: float | None = None
    notes: list[str] = field(default_factory=list)
    error: str | None = None


def haze_in_words(haze: float) -> str:
    return f"{haze:.2f} ({next(word for level, word in LEVELS if haze >= level)})"


def as_json(results: list[Result]) -> str:
    return json.dumps([asdict(result) for result in results], indent=2)
