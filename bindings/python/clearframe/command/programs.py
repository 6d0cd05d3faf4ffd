# SPDX-License-Identifier: LGPL-2.1-or-later
"""Find and run our ffmpeg and ffprobe."""

import json
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from .installation import CHECKOUT, HOME, set_up
from .processes import ToolError, capture

LOG_PREFIX = re.compile(r"^(\[[^]]* @ 0x\w+\] )*(\[(?P<level>[a-z]+)\] )?")


def file_url(path: Path) -> str:
    """A name that FFmpeg cannot mistake for an option or a protocol."""
    return f"file:{path}"


def without_passwords(text: str) -> str:
    """For messages, which end up in logs and bug reports."""
    text = re.sub(r"(://[^/:@\s]*:)[^/\s]*@", r"\1***@", text)
    return re.sub(r"([?&](passphrase|password|pwd|token)=)[^&\s']*", r"\1***", text)


def level_of(line: str) -> str | None:
    prefix = LOG_PREFIX.match(line)
    return prefix["level"] if prefix else None


def first_complaint(log: str) -> str:
    """FFmpeg gives the cause first, and then its consequences."""
    errors = (line for line in log.splitlines() if level_of(line) in ("error", "fatal", "panic"))
    cause = next(errors, "it stopped with no message")
    return without_passwords(LOG_PREFIX.sub("", cause).strip())


@dataclass(frozen=True)
class Programs:
    folder: Path

    @staticmethod
    @cache
    def find() -> "Programs":
        """Those in CLEARFRAME_BIN, those installed beside us, or else the checkout's, rebuilt."""
        if folder := os.environ.get("CLEARFRAME_BIN"):
            if not all(os.access(Path(folder, name), os.X_OK) for name in ("ffmpeg", "ffprobe")):
                raise ToolError(f"CLEARFRAME_BIN: {folder} lacks ffmpeg or ffprobe. Unset it.")
            return Programs(Path(folder).absolute())
        if not CHECKOUT:
            return Programs(HOME / "bin")
        set_up(CHECKOUT)
        return Programs(CHECKOUT / "build")

    def ffmpeg(self, args: Sequence[str], log_level: str = "error") -> list[str]:
        quiet = ["-nostdin", "-hide_banner", "-v", f"repeat+level+{log_level}"]
        return [str(self.folder / "ffmpeg"), *quiet, "-y", *args]

    def trial(self, args: Sequence[str], cwd: Path | None = None) -> str | None:
        """Run ffmpeg quietly. Return why it failed, or None."""
        result = capture(self.ffmpeg(args), cwd=cwd)
        return first_complaint(result.stderr) if result.returncode else None

    def ffprobe(self, args: Sequence[str], log_level: str = "error") -> list[str]:
        return [str(self.folder / "ffprobe"), "-v", f"repeat+level+{log_level}", *args]

    def probe(self, args: Sequence[str]) -> dict[str, Any]:
        result = capture(self.ffprobe(["-of", "json", *args]))
        if result.returncode:
            raise ToolError(first_complaint(result.stderr))
        return dict(json.loads(result.stdout))

    def has_filter(self, name: str) -> bool:
        return f" {name} " in _printed(self, "-filters")

    def has_encoder(self, name: str) -> bool:
        return f" {name} " in _printed(self, "-encoders")

    def encoder_takes(self, name: str, pixel_format: str) -> bool:
        return pixel_format in _printed(self, "-h", f"encoder={name}").split()


@cache
def _printed(programs: Programs, *args: str) -> str:
    return capture(programs.ffmpeg(args)).stdout
