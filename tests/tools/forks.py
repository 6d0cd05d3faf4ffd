# SPDX-License-Identifier: LGPL-2.1-or-later
"""Most of a short command's time goes to imports, so it is forked from a Python that has them."""

import os
import pickle
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import CHECKOUT

PYTHON = CHECKOUT / "build/venv/bin/python"
LAUNCHER = CHECKOUT / "tools/clearframe"
VERBS = {
    LAUNCHER: [],
    LAUNCHER.with_name("dehaze"): ["dehaze"],
    LAUNCHER.with_name("dehaze-fleet"): ["fleet"],
}
# Any other variable may act as a process starts, so a change of it takes a new server.
READ_LATE = ("CF_DRIVER_", "CLEARFRAME_BIN", "PARALLEL_HOME", "PYTEST_", "TMPDIR")


def modules_for(verb, *args):
    """No more than the command would load, and in its order."""
    if verb == "fleet":
        return ("fleet.cli",)
    if verb == "motion":
        return "motion.cli", "motion.job"
    endings = {Path(arg).suffix for arg in args[:2]}
    if ".tif" in endings:
        return "cli", "pictures.dehazing", "pictures.rasters"
    if endings and endings <= {".avif", ".heic", ".jpg", ".png", ".webp"}:
        return "cli", "pictures.dehazing"
    return ("cli",)


class Forks:
    def __init__(self):
        self.servers = {}

    @staticmethod
    def can_run(command):
        return len(command) > 1 and command[0] in VERBS and PYTHON.exists()

    def line_to(self, modules, environment):
        early = {name: text for name, text in environment.items() if not name.startswith(READ_LATE)}
        key = modules, frozenset(early.items())
        if key not in self.servers:
            ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
            command = [PYTHON, "-I", Path(__file__).with_name("fork_server.py"), *modules]
            early.setdefault("OPENBLAS_NUM_THREADS", "1")  # as the command does before its imports
            with theirs:
                server = subprocess.Popen(command, env=early, stdin=theirs, stdout=subprocess.PIPE)
            self.servers[key] = ours, server
        return self.servers[key][0]

    def run(self, command, folder, environment):
        """Like subprocess.run, with no input and the output captured."""
        args = [*VERBS[command[0]], *map(os.fsdecode, command[1:])]
        line = self.line_to(modules_for(*args), environment)
        request = pickle.dumps(([str(LAUNCHER), *args], str(folder), environment))
        outputs, inlets = zip(os.pipe(), os.pipe(), strict=True)
        streams = [os.open(os.devnull, os.O_RDWR), *inlets]
        socket.send_fds(line, [request], streams)
        for stream in streams:
            os.close(stream)
        with ThreadPoolExecutor(2) as pool:
            printed, log = pool.map(read_to_the_end, outputs)
        return subprocess.CompletedProcess(command, int(line.recv(16)), printed, log)

    def close(self):
        for line, server in self.servers.values():
            line.close()
            server.communicate()


def read_to_the_end(descriptor):
    with open(descriptor, "rb") as pipe:
        return pipe.read()
