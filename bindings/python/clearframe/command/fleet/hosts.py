# SPDX-License-Identifier: LGPL-2.1-or-later
"""Run the jobs with GNU parallel, which schedules, transfers and retries them."""

import base64
import json
import os
import shutil
import signal
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..installation import commands_folder
from ..processes import ToolError, child
from ..programs import Programs
from .job import PROTOCOL, is_done

LOCAL = ":"  # GNU parallel's name for this machine
# A host that asks for a password, or goes silent, fails its job and does not hang the run.
SSH_OPTIONS = "-o BatchMode=yes -o ConnectTimeout=20 -o ServerAliveInterval=20"
# A host has the tool on its PATH, or in the same folder as this machine.
WORKER = 'PATH="$PATH:$CLEARFRAME_TOOLS" dehaze-fleet'


@dataclass(frozen=True)
class Host:
    login: str
    jobs: int | None = None  # at once; None: one a GPU

    def __str__(self) -> str:
        return "this machine" if self.login == LOCAL else self.login


def any_remote(hosts: list[Host]) -> bool:
    return any(host.login != LOCAL for host in hosts)


def connect(args: list[str]) -> None:
    """Become the user's ssh command, in the folder where they gave it. parallel runs in another."""
    os.chdir(os.environ["CLEARFRAME_START"])
    os.execlp("sh", "sh", "-c", f'{os.environ["CLEARFRAME_SSH"]} "$@"', "sh", *args)


class Fleet:
    """The hosts that answer."""

    def __init__(self, programs: Programs, hosts: list[Host], gpus: str, ssh: str) -> None:
        for program in ["parallel", *["rsync"] * any_remote(hosts)]:
            if not shutil.which(program):
                raise ToolError(f"{program} is missing. On Debian: apt-get install {program}")
        self.gpus = gpus
        self.environment = os.environ | {
            "PATH": f"{commands_folder()}{os.pathsep}{os.environ.get('PATH', os.defpath)}",
            "CLEARFRAME_BIN": str(programs.folder),
            "CLEARFRAME_TOOLS": str(commands_folder()),
            "CLEARFRAME_START": os.getcwd(),
            "CLEARFRAME_SSH": f"{ssh} {SSH_OPTIONS}",
            "PARALLEL_SSH": "dehaze-fleet --connect",
        }
        self.hosts: list[Host] = []
        for host, found in self._ask(hosts, "--describe"):
            jobs = host.jobs or max(len(found["gpus"]), 1)
            self.hosts.append(Host(host.login, jobs))
            devices = ", ".join(f"GPU {gpu}" for gpu in found["gpus"]) or "the CPU"
            print(f"Using {host}: {jobs} at once, on {devices}")
        self._require_hosts()

    def _require_hosts(self) -> None:
        if not self.hosts:
            raise ToolError("No host can work; the causes are above.")

    def _parallel(self, hosts: list[Host]) -> list[str]:
        logins = ",".join(f"{host.jobs or 1}/{host.login}" for host in hosts)
        return ["parallel", "--plain", "--env", "CLEARFRAME_TOOLS", "--sshlogin", logins]

    def _ask(self, hosts: list[Host], question: str) -> Iterator[tuple[Host, dict[str, Any]]]:
        """All at once. Those that give no answer are left out."""
        options = {"env": self.environment, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        with ExitStack() as stack:
            commands = (
                [*self._parallel([Host(host.login)]), f"{WORKER} {question}", ":::", self.gpus]
                for host in hosts
            )
            asked = [stack.enter_context(child(c, signal.SIGTERM, **options)) for c in commands]
            replies = [process.communicate() for process in asked]
        for host, (said, complaint) in zip(hosts, replies, strict=True):
            # A login script, or a checkout's build, may speak first.
            answers = [line for line in said.splitlines() if line.startswith('{"protocol"')]
            if not answers:
                print(f"Note: {host} is left out: {complaint.strip()}")
            elif (found := json.loads(answers[-1]))["protocol"] != PROTOCOL:
                print(f"Note: {host} is left out: it has another version of Clearframe.")
            else:
                yield host, found

    def first_that_works(self, trials: list[list[str]], suffix: str) -> int:
        """The first of these ffmpeg commands that every host can run.

        If there is none, it is the one that most can, and the other hosts are left out.
        """
        question = base64.urlsafe_b64encode(json.dumps([trials, suffix]).encode()).decode()
        faults = {h: found["faults"] for h, found in self._ask(self.hosts, f"--try {question}")}
        best = min(range(len(trials)), key=lambda i: sum(bool(f[i]) for f in faults.values()))
        for host, reasons in faults.items():
            if reasons[best]:
                print(
                    f"Note: {host} is left out, since it cannot encode the chunks: {reasons[best]}"
                )
        self.hosts = [host for host, reasons in faults.items() if not reasons[best]]
        self._require_hosts()
        return best

    def run(self, folder: Path, names: list[Path], tries: int, all_or_none: bool) -> None:
        """Runs those that are not done. A job that fails has said why, and leaves no result."""
        transfer = [
            *("--transferfile", "{}.json", "--transferfile", "{}.in"),
            *("--return", "{}.report", "--return", "{}.out"),
            # Video does not compress, and the input of a whole file is a link.
            *("--rsync-opts", "-LR", "--cleanup"),
        ]
        command = [
            *self._parallel(self.hosts),
            *("--retries", str(tries)),
            *["--halt", "soon,fail=1"] * all_or_none,
            *transfer * any_remote(self.hosts),
            f"{WORKER} --work {self.gpus} {{}}",
        ]
        listing = "".join(f"{name.relative_to(folder)}\n" for name in names if not is_done(name))
        options = {"cwd": folder, "env": self.environment, "stdin": subprocess.PIPE}
        with child(command, signal.SIGTERM, **options) as process:  # which ends its jobs too
            process.communicate(listing)
