# SPDX-License-Identifier: LGPL-2.1-or-later
"""What the user asks of a run, and what their own ffmpeg options take over from the tool."""

import argparse
import os
import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import NoReturn

from .chain import OPTION, Step, steps_of, stored_option
from .processes import ToolError

SHARED_USAGE = """\
  NAME=VALUE            an option of the filter, such as strength=0.7;
                        in a chain, dehaze.strength=0.7
  --overwrite           replace OUTPUT if it exists
  --before=FILTERS      ffmpeg filters to run first, such as lut3d=log.cube
  --rate=FPS            the input's frame rate, where the file does not hold it
  --input-options=ARGS  input options for ffmpeg, such as '-ca_file camera.pem'
  -- ARGS...            output options for ffmpeg, such as -- -vf scale=1280:-2 -crf 20"""

VIDEO = r"(:v(:\d+)?|:0)?"  # the stream specifiers that can mean the video


@dataclass(frozen=True)
class Settings:
    """All that a result depends on, but the input and the device."""

    filter_options: list[str] = field(default_factory=list)
    before: list[str] = field(default_factory=list)
    after: list[str] = field(default_factory=list)
    input_args: list[str] = field(default_factory=list)
    output_args: list[str] = field(default_factory=list)
    rate: str | None = None
    quality: int | None = None  # of lossy pictures
    chain: list[str] = field(default_factory=lambda: ["dehaze"])

    @property
    def steps(self) -> list[Step]:
        return steps_of(self.chain, self.filter_options)

    @property
    def verb(self) -> str:
        return self.chain[0] if len(self.chain) == 1 else "filter"

    def verb_with(self, ending: str) -> str:
        return self.verb.removesuffix("e") + ending

    def given(self, names: str) -> str | None:
        """The word after the last output option for video that matches the pattern `names`."""
        words = zip(self.output_args, [*self.output_args[1:], "none"], strict=False)
        values = [value for name, value in words if re.fullmatch(f"-({names}){VIDEO}", name)]
        return values[-1] if values else None

    @property
    def needs_ffmpeg(self) -> bool:
        return bool(self.before or self.after or self.input_args or self.output_args)

    @property
    def encoder(self) -> str | None:
        return self.given("c|codec|vcodec")

    @property
    def sets_quality(self) -> bool:
        return bool(self.given("b|vb|crf|cq|qp|q|qscale|global_quality|rc"))

    @property
    def sets_timing(self) -> bool:
        return bool(self.given("r|fpsmax|fps_mode|vsync|enc_time_base"))

    @property
    def names_software_options(self) -> bool:
        """NVENC would pass over these with a warning."""
        return bool(self.given("crf|x264-params|x264opts|x265-params"))

    @property
    def converts_frames(self) -> bool:
        return bool(self.given("pix_fmt|s"))

    @property
    def may_shorten(self) -> bool:
        return bool(self.before or self.after or self.given("t|to|ss|fs|frames|vframes|shortest"))


class Parser(argparse.ArgumentParser):
    """The options that both tools have."""

    def __init__(self, usage: str, chain: Sequence[str] = ("dehaze",)) -> None:
        super().__init__(usage=usage, add_help=False, allow_abbrev=False)
        self.set_defaults(filters=list(chain))
        self.add_argument("--overwrite", action="store_true")
        self.add_argument("--before", action="append", default=[])
        self.add_argument("--rate", type=frame_rate)
        self.add_argument("--input-options", type=shlex.split, action="extend", default=[])

    def error(self, message: str) -> NoReturn:
        raise ToolError(f"{message}. INPUT and OUTPUT come first.\n{self.usage}")

    def read(self, args: list[str]) -> tuple[argparse.Namespace, Settings]:
        """The first two words are INPUT and OUTPUT, even when they start with a dash."""
        if len(args) < 2:
            raise ToolError(f"Give both INPUT and OUTPUT.\n{self.usage}")
        given, settings, others = self.read_options(args[2:])
        if others:
            hint = ". For many inputs, give --into FOLDER" * os.path.exists(others[0])
            self.error(f"'{others[0]}' is not an option{hint}")
        return given, settings

    def read_options(self, args: list[str]) -> tuple[argparse.Namespace, Settings, list[str]]:
        """And the words that are none."""
        end = args.index("--") if "--" in args else len(args)
        given, words = self.parse_known_args(args[:end])
        others = [word for word in words if not OPTION.match(word) or os.path.isfile(word)]
        options = [stored_option(word, given.filters) for word in words if word not in others]
        after, output_args = split_filters(args[end + 1 :])
        settings = Settings(
            options,
            given.before,
            after,
            given.input_options,
            output_args,
            given.rate,
            chain=given.filters,
        )
        return given, settings, others


def frame_rate(text: str) -> str:
    if not re.fullmatch(r"\d+(\.\d+|/[1-9]\d*)?", text) or Fraction(text) == 0:
        raise ValueError(text)
    return text


def split_filters(args: list[str]) -> tuple[list[str], list[str]]:
    """ffmpeg keeps only the last -vf, so the user's must join ours."""
    filters, rest = [], []
    words = iter(args)
    for word in words:
        if re.fullmatch(f"-vf|-filter{VIDEO}", word):
            filters.append(next(words, ""))
            if not filters[-1]:
                raise ToolError(f"{word} needs filters after it.")
        elif re.fullmatch(
            rf"-/?(lavfi|filter_complex\w*)|-(/vf|/filter|filter_script){VIDEO}", word
        ):
            raise ToolError(f"{word} would replace our filters. Give your filters with -vf.")
        else:
            rest.append(word)
    return filters, rest
