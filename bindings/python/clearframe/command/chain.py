# SPDX-License-Identifier: LGPL-2.1-or-later
"""The filters of a run, in their order, and the options that the user gives each."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from .processes import ToolError

FILTERS = ("stabilize", "denoise", "dehaze")  # in the order that does best
OPTION = re.compile(rf"(?:({'|'.join(FILTERS)})\.)?(\w+=.+)", re.S)


def is_chain(word: str) -> bool:
    return all(name in FILTERS for name in word.split(","))


def names_in(word: str) -> list[str]:
    names = word.split(",")
    if not is_chain(word) or len(set(names)) < len(names):
        raise ToolError(f"'{word}' is not a chain. Give any of {','.join(FILTERS)}, each once.")
    return names


def stored_option(word: str, names: Sequence[str]) -> str:
    """With its filter's name only where there are several."""
    name, dot, option = word.partition(".") if "." in word.partition("=")[0] else ("", "", word)
    if dot and name not in names:
        raise ToolError(f"'{word}' is an option of {name}, which is not in this run.")
    if len(names) == 1:
        return option
    if not dot:
        raise ToolError(f"Say which filter '{word}' is for, as in {names[-1]}.{word}")
    return word


@dataclass(frozen=True)
class Step:
    name: str
    options: list[str]

    def call(self, suffix: str = "") -> str:
        """As a filter graph spells it."""
        escaped = re.sub(r"([\\',;\[\]])", r"\\\1", ":".join(self.options))
        return self.name + suffix + (f"={escaped}" if self.options else "")


def steps_of(names: Sequence[str], options: Sequence[str]) -> list[Step]:
    def own(prefix: str) -> list[str]:
        return [word.removeprefix(prefix) for word in options if word.startswith(prefix)]

    return [Step(name, own(f"{name}." if len(names) > 1 else "")) for name in names]
