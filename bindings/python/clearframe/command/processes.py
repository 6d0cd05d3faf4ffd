# SPDX-License-Identifier: LGPL-2.1-or-later
"""Signals and child processes: however a tool ends, it cleans up and leaves no child."""

import ctypes
import gc
import io
import signal
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

ENDING_SIGNALS = "INT TERM HUP QUIT USR1 USR2 ALRM XCPU".split()
PR_SET_PDEATHSIG = 1
_prctl = ctypes.CDLL(None).prctl


class ToolError(Exception):
    """A failure whose message tells the user the cause and the way out."""


class Interrupted(BaseException):
    def __init__(self, signal_number: int) -> None:
        self.signal_number = signal_number


def end_with_parent(stop: signal.Signals) -> None:
    _prctl(PR_SET_PDEATHSIG, stop.value)


@contextmanager
def child(
    command: Sequence[str], stop: signal.Signals = signal.SIGKILL, **options: Any
) -> Iterator["subprocess.Popen[str]"]:
    """It is sent `stop` when the block is left, and by the kernel if this process is killed."""
    with subprocess.Popen(
        command,
        **{"stdin": subprocess.DEVNULL, "text": True, "errors": "replace", **options},
        preexec_fn=lambda: end_with_parent(stop),
    ) as process:
        try:
            yield process
        finally:
            process.send_signal(stop)


def capture(command: Sequence[str], **options: Any) -> "subprocess.CompletedProcess[str]":
    with child(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, **options) as process:
        printed, log = process.communicate()
    return subprocess.CompletedProcess(command, process.returncode, printed, log)


def _on_ending_signals(handler: Callable[[int, object], None]) -> None:
    for name in ENDING_SIGNALS:
        number = signal.Signals[f"SIG{name}"]
        if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
            signal.signal(number, handler)


def _interrupt(signal_number: int, _frame: object) -> None:
    _on_ending_signals(lambda *_: None)  # a second one must not cut the clean-up short
    raise Interrupted(signal_number)


def run_tool(name: str, tool: Callable[[list[str]], None], args: list[str]) -> None:
    """Turn its failures into a message and an exit status."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A file name need not be UTF-8.
        sys.stdout.reconfigure(errors="surrogateescape", line_buffering=True)
    _on_ending_signals(_interrupt)
    try:
        tool(args)
    except (ToolError, OSError) as error:
        sys.exit(f"{name}: {error}")
    except Interrupted as interruption:
        sys.exit(128 + interruption.signal_number)
    finally:
        gc.freeze()  # or Python searches all its modules for cycles as it ends
