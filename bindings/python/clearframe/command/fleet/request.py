# SPDX-License-Identifier: LGPL-2.1-or-later
"""What the user asks of the fleet, and the steps that both kinds of run take."""

import hashlib
import os
import shutil
from dataclasses import asdict, dataclass
from pathlib import Path

from ..destination import draft_of
from ..pipeline import check_options
from ..programs import Programs
from ..settings import Settings
from .hosts import Fleet, Host
from .job import Job, Span
from .workspace import Workspace


@dataclass(frozen=True)
class Request:
    input: Path
    output: Path
    settings: Settings
    overwrite: bool
    output_type: str | None  # of a folder's videos, such as ".mov"
    hosts: list[Host]
    gpus: str  # "all", "none", or indices with commas between
    chunk_seconds: float
    tries: int
    ssh: str
    scratch: Path | None

    def job(self, label: str, output: Path, span: Span | None = None) -> Job:
        return Job(label, output.suffix.lower(), self.settings, os.getcwd(), span)

    def add_whole_file(self, name: Path, video: Path, output: Path) -> None:
        name.with_suffix(".in").unlink(missing_ok=True)
        name.with_suffix(".in").symlink_to(video.resolve())
        self.job(str(video), output).save(name)

    def fleet(self, programs: Programs) -> Fleet:
        check_options(programs, self.settings)
        return Fleet(programs, self.hosts, self.gpus, self.ssh)

    def workspace(self, *depends_on: object) -> Workspace:
        # Not OUTPUT's own name, which may be as long as a name can be.
        name = f"dehaze-fleet-{hashlib.sha256(os.fsencode(self.output.resolve())).hexdigest()[:8]}"
        beside = self.output if self.input.is_dir() else self.output.parent
        folder = (self.scratch or beside).absolute() / name
        return Workspace(folder, [asdict(self.settings), *depends_on])


def deliver(result: Path, output: Path, overwrite: bool, whole: bool) -> Path | None:
    """Returns where it went. That is never seen half written, even if it is on another disk."""
    with draft_of(output, overwrite) as draft:
        try:
            os.link(result, draft.path)  # so that a failure from here on can still be resumed
        except OSError:
            shutil.copyfile(result, draft.path)
        if not whole:
            return draft.deliver_partial()
        draft.deliver()
    return output
