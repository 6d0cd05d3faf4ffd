# SPDX-License-Identifier: LGPL-2.1-or-later
"""The folder that holds a run's jobs and results, and lets the same command resume it."""

import fcntl
import json
import secrets
import shutil
from pathlib import Path
from typing import Any

from ..processes import ToolError


class Workspace:
    def __init__(self, folder: Path, request: object) -> None:
        """`request` is all that the results depend on, as JSON can hold it."""
        self.folder = folder
        self._record = folder / "plan.json"
        self._request = request
        lock = folder / "dehaze-fleet.lock"
        folder.mkdir(exist_ok=True)
        if not lock.exists() and any(folder.iterdir()):
            raise ToolError(f"{folder} is in the way. Move it, or give --scratch.")
        self._lock = lock.open("a")
        try:
            fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise ToolError(f"Another run is at work in {folder}. Wait for it.") from None

        record = json.loads(self._record.read_text()) if self._record.exists() else {}
        self.plan: dict[str, Any] | None = None
        self._jobs: Path
        if record.get("request") == request:
            self.plan, self._jobs = record["plan"], folder / record["jobs"]
            return
        if any(folder.glob("*/*.out")):
            raise ToolError(
                f"{folder} holds finished work for another input or other options. Repeat that "
                "command to resume it, or remove the folder."
            )
        self._record.unlink(missing_ok=True)
        for stale in folder.glob("clearframe-*"):
            shutil.rmtree(stale)
        # Hosts get a folder of this name in their home, so runs must not share it.
        self._jobs = folder / f"clearframe-{secrets.token_hex(6)}"
        self._jobs.mkdir()

    def name(self, digits: str) -> Path:
        """No name of the user's ever passes through a shell."""
        return self._jobs / digits

    def names(self, count: int) -> list[Path]:
        return [self.name(f"{number:06}") for number in range(1, count + 1)]

    def commit(self, plan: dict[str, Any]) -> None:
        """Call it once the jobs are written. Until then, a new run starts afresh."""
        self.plan = plan
        draft = self._record.with_suffix(".new")
        record = {"request": self._request, "plan": plan, "jobs": self._jobs.name}
        draft.write_text(json.dumps(record))
        draft.replace(self._record)

    def remove(self) -> None:
        shutil.rmtree(self.folder)
