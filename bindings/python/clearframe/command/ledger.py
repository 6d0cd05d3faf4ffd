# SPDX-License-Identifier: LGPL-2.1-or-later
"""Which outputs in a folder are done: a hidden file there says what each was made from."""

import hashlib
import json
import os
from dataclasses import asdict
from pathlib import Path

from .containers import has_picture_name
from .media import Contents
from .processes import ToolError, capture
from .programs import Programs, file_url
from .settings import Settings

SAMPLE_BYTES = 1 << 16


def fingerprint(file: Path) -> str:
    """Of its size and both ends. Unlike its time, that outlasts a copy to another disk."""
    size = file.stat().st_size
    with file.open("rb") as stream:
        start = stream.read(SAMPLE_BYTES)
        stream.seek(max(size - SAMPLE_BYTES, 0))
        return hashlib.sha256(b"%d" % size + start + stream.read()).hexdigest()[:24]


class Ledger:
    def __init__(self, folder: Path, settings: Settings) -> None:
        self._folder, self._settings = folder, settings
        self._file = folder / ".clearframe.jsonl"
        # Lines are only added, so an interruption can cost no more than the last.
        lines = self._file.read_text().split("\n")[:-1] if self._file.exists() else []
        entries = [json.loads(line) for line in lines if line.endswith("}")]
        self._entries = {entry["output"]: entry for entry in entries}

    def _key(self, output: Path) -> str:
        return str(output.relative_to(self._folder))

    def record(self, input_print: str, output: Path, haze: float | None = None) -> None:
        entry = {
            "settings": asdict(self._settings),
            "input": input_print,
            "haze": haze,
            "output": self._key(output),
            "bytes": output.stat().st_size,
        }
        with self._file.open("a") as file:
            file.write(f"\n{json.dumps(entry)}\n")

    def haze_of(self, output: Path) -> float | None:
        haze: float | None = self._entries.get(self._key(output), {}).get("haze")
        return haze

    def vouches_for(self, source: Path, output: Path) -> bool:
        known = self._key(output) in self._entries
        return known and output.exists() and self.fault(source, output) is None

    def fault(self, source: Path, output: Path) -> str | None:
        """Why an output that exists is not the one that this run would make."""
        if not (entry := self._entries.get(self._key(output))):
            return self._fault_of_unknown(source, output)
        if entry["input"] != fingerprint(source):
            return "its input has been replaced"
        if output.stat().st_size < entry["bytes"]:
            return "it is cut short"
        if asdict(Settings()) | entry["settings"] != asdict(self._settings):
            return "it was made with other options"
        return None

    def _fault_of_unknown(self, source: Path, output: Path) -> str | None:
        if has_picture_name(output):
            return "there is no record of what it was made from"
        programs = Programs.find()
        if os.path.getmtime(source) > os.path.getmtime(output):
            return "its input is newer"
        try:
            wanted, found = (Contents.read(programs, [file_url(p)]) for p in (source, output))
        except ToolError as error:
            return f"it cannot be compared with its input: {error}"
        copy = ["-i", file_url(output), "-map", "0:v", "-c", "copy", "-f", "null", "-"]
        if capture(programs.ffmpeg(copy)).stderr:
            return "it is cut short"
        if wanted.seconds and found.seconds and not self._settings.may_shorten:
            if abs(wanted.seconds - found.seconds) > 0.25:
                return f"it lasts {found.seconds:.1f} s, and its input {wanted.seconds:.1f} s"
        return None
