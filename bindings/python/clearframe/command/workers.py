# SPDX-License-Identifier: LGPL-2.1-or-later
"""Run many requests side by side, each in a process of its own."""

import multiprocessing
import signal
from collections.abc import Generator
from dataclasses import replace
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from pathlib import Path

from .containers import has_picture_name
from .job import run_job
from .processes import Interrupted, ToolError, end_with_parent
from .request import DamagedInputError, Request
from .results import Result

# An encoder fills the cores by itself, and a consumer's GPU allows few of them.
MOST_CLIPS_AT_ONCE = 2
# To clean up in. An encoder of pictures heeds no signal until it is done.
GRACE_SECONDS = 5

Answer = tuple[Result, Path | None]  # and where the readable part of a damaged input went


def _work(request: Request, pipe: Connection) -> None:
    end_with_parent(signal.SIGTERM)
    result, saved = Result(str(request.source), str(request.output), "failed"), None
    try:
        request.output.parent.mkdir(parents=True, exist_ok=True)
        report = run_job(request)
        result = replace(result, status="written", haze=report.haze, notes=report.notes)
    except (ToolError, OSError) as error:
        result = replace(result, error=str(error))
        saved = error.saved if isinstance(error, DamagedInputError) else None
    except Interrupted:
        return
    pipe.send((result, saved))


def answers_to(requests: list[Request], jobs: int) -> Generator[tuple[Request, Answer], None, None]:
    """As they end. Forking spares each job the imports, and a crash costs only its own file."""
    context = multiprocessing.get_context("fork")
    clips = [request for request in reversed(requests) if not has_picture_name(request.output)]
    pictures = [request for request in reversed(requests) if has_picture_name(request.output)]
    running: dict[Connection, tuple[Request, BaseProcess]] = {}
    try:
        while clips or pictures or running:
            playing = sum(not has_picture_name(each.output) for each, _ in running.values())
            queue = clips if clips and playing < MOST_CLIPS_AT_ONCE else pictures
            if queue and len(running) < jobs:
                ours, theirs = context.Pipe(duplex=False)
                worker = context.Process(target=_work, args=(queue[-1], theirs))
                worker.start()
                theirs.close()
                running[ours] = queue.pop(), worker
                continue
            ready = wait(running)
            pipe = next(each for each in running if each in ready)
            request, process = running.pop(pipe)
            try:
                answer = pipe.recv()
            except EOFError:
                process.join()
                error = f"its process ended with status {process.exitcode}."
                answer = (
                    Result(str(request.source), str(request.output), "failed", error=error),
                    None,
                )
            process.join()
            pipe.close()
            yield request, answer
    finally:
        for _, process in running.values():
            process.terminate()
        for _, process in running.values():
            process.join(GRACE_SECONDS)
            process.kill()
