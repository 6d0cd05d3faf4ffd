# SPDX-License-Identifier: LGPL-2.1-or-later
"""Which outputs in a folder are done: a hidden file there says what each was made from."""

import hashlib
import json
import os
from dataclasses import asdict
from pathlib import Path

from ..media import Contents
from ..processes import ToolError, capture
from ..programs import Programs, file_url
from ..settings import Settings

SAMPLE_BYTES = 1 << 16


def fingerprint(file: Path) -> str:
    """Of its size and both ends. Unlike its time, that outlasts a copy to another disk."""
    size = file.stat().st_size
    with file.open("rb") as stream:
        start = stream.read(SAMPLE_BYTES)
        stream.seek(max(size - SAMPLE_BYTES, 0))
        return hashlib.sha256(b"%d" % size + start + stream.read()).hexdigest()[:24]


class Ledger:
    def __init__(self, programs: Programs, folder: Path, settings: Settings) -> None:
        self._programs, self._folder, self._settings = programs, folder, settings
        self._file = folder / ".dehaze-fleet.jsonl"
        # Lines are only added, so an interruption can cost no more than the last.
        lines = self._file.read_text().split("\n")[:-1] if self._file.exists() else []
        entries = [json.loads(line) for line in lines if line.endswith("}")]
        self._entries = {entry["output"]: entry for entry in entries}

    def _key(self, output: Path) -> str:
        return str(output.relative_to(self._folder))

    def record(self, video_print: str, output: Path) -> None:
        entry = {
            "settings": asdict(self._settings),
            "input": video_print,
            "output": self._key(output),
            "bytes": output.stat().st_size,
        }
        with self._file.open("a") as file:
            file.write(f"\n{json.dumps(entry)}\n")

    def vouches_for(self, video: Path, output: Path) -> bool:
        known = self._key(output) in self._entries
        return known and output.exists() and self.fault(video, output) is None

    def fault(self, video: Path, output: Path) -> str | None:
        """Why an output that exists is not the one that this run would make."""
        if not (entry := self._entries.get(self._key(output))):
            return self._fault_of_unknown(video, output)
        if entry["input"] != fingerprint(video):
            return "its input has been replaced"
        if output.stat().st_size < entry["bytes"]:
            return "it is cut short"
        if entry["settings"] != asdict(self._settings):
            return "it was made with other options"
        return None

    def _fault_of_unknown(self, video: Path, output: Path) -> str | None:
        if os.path.getmtime(video) > os.path.getmtime(output):
            return "its input is newer"
        try:
            wanted, found = (Contents.read(self._programs, [file_url(p)]) for p in (video, output))
        except ToolError as error:
            return f"it cannot be compared with its input: {error}"
        copy = ["-i", file_url(output), "-map", "0:v", "-c", "copy", "-f", "null", "-"]
        if capture(self._programs.ffmpeg(copy)).stderr:
            return "it is cut short"
        if wanted.seconds and found.seconds and not self._settings.may_shorten:
            if abs(wanted.seconds - found.seconds) > 0.25:
                return f"it lasts {found.seconds:.1f} s, and its input {wanted.seconds:.1f} s"
        return None
