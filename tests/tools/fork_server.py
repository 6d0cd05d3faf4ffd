# SPDX-License-Identifier: LGPL-2.1-or-later
"""Loads the modules that its arguments name, and forks a command for each request of forks.py."""

import gc
import importlib
import os
import pickle
import socket
import sys


def fork_for_each_request(line):
    """Returns in each child, with its request and its three streams."""
    while True:
        request, streams, *_ = socket.recv_fds(line, 1 << 20, 3)
        if not request:
            sys.exit()
        if (child := os.fork()) == 0:
            return pickle.loads(request), streams
        for stream in streams:
            os.close(stream)
        line.send(b"%d" % os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))


if __name__ == "__main__":
    from clearframe.command.main import clearframe

    for name in sys.argv[1:]:
        importlib.import_module(f"clearframe.command.{name}")
    gc.freeze()  # or each child would copy every page as it collects
    with socket.socket(fileno=os.dup(0)) as line:
        (sys.argv, folder, environment), streams = fork_for_each_request(line)
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
        os.close(stream)
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    clearframe()
