# SPDX-License-Identifier: LGPL-2.1-or-later
"""Many inputs into one folder, each in a process of its own."""

import multiprocessing
import shutil
import signal
import sys
from collections.abc import Generator
from contextlib import closing
from dataclasses import dataclass, replace
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from pathlib import Path

from .containers import PICTURES, VIDEOS, has_picture_name
from .folders import backlog_of, check_folders, find_inputs, left_out, output_names
from .job import may_be_picture, prepare, run_job
from .ledger import Ledger, fingerprint
from .media import Source
from .pipeline import check_options
from .processes import Interrupted, ToolError, end_with_parent
from .programs import Programs
from .request import DamagedInputError, Request
from .results import Result, haze_in_words
from .sidecars import copy_sidecars, sidecars_of

ENDINGS = PICTURES | VIDEOS | {".gif"}
# An encoder fills the cores by itself, and a consumer's GPU allows few of them.
MOST_CLIPS_AT_ONCE = 2
# To clean up in. An encoder of pictures heeds no signal until it is done.
GRACE_SECONDS = 5

Answer = tuple[Result, Path | None]  # and where the readable part of a damaged input went


@dataclass(frozen=True)
class Batch:
    inputs: list[Path]  # files and folders
    template: Request  # whose output is the folder
    types: list[str]
    jobs: int


def _places(batch: Batch) -> tuple[dict[Path, Path], list[Path]]:
    """Each input's name in the output folder, and the files that are no inputs."""
    folder, others = batch.template.output, []
    places: dict[Path, Path] = {}
    if folder.exists() and not folder.is_dir():
        raise ToolError(f"{folder} is a file. Many inputs need a folder to go into.")
    for given in batch.inputs:
        if given.is_dir():
            check_folders(given, folder)
            files, rest = find_inputs(given, folder, ENDINGS)
            root = folder if len(batch.inputs) == 1 else folder / given.resolve().name
            places |= {file: root / file.relative_to(given) for file in files}
            others += rest
        elif given.suffix.lower() in ENDINGS or not given.is_file():
            Source(str(given)).check()
            places[given] = folder / given.name
        else:
            others.append(given)
    if not places:
        raise ToolError(
            f"There is no picture or video. These endings count: {' '.join(sorted(ENDINGS))}"
        )
    followers = {file for source, place in places.items() for file in sidecars_of(source, place)}
    return places, [file for file in others if file not in followers]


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


def _answers(requests: list[Request], jobs: int) -> Generator[tuple[Request, Answer], None, None]:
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


def _show(line: str, done: int, total: int) -> None:
    """A terminal also gets a bar, below the lines."""
    if sys.stderr.isatty():
        print("\r\033[K", end="", file=sys.stderr, flush=True)
    if line:
        print(f"[{done}/{total}] {line}")
    if sys.stderr.isatty() and done < total:
        room = min(shutil.get_terminal_size().columns // 2, 50)
        bar = "#" * (room * done // total)
        print(f"[{bar:{room}}] {done}/{total}", end="", file=sys.stderr, flush=True)


def _line_for(result: Result) -> str:
    if result.error:
        return f"{result.input} failed: {result.error}"
    haze = "" if result.haze is None else f": haze level {haze_in_words(result.haze)}"
    return "\n  Note: ".join([f"Wrote {result.output}{haze}", *result.notes])


def _check_options(requests: list[Request]) -> None:
    """Once, and not for each file. It also loads what the jobs will share."""
    if any(may_be_picture(request) for request in requests):
        from .pictures.dehazing import filters_for

        filters_for(requests[0].settings)
    if not all(may_be_picture(request) for request in requests):
        check_options(Programs.find(), requests[0].settings)


def run_batch(batch: Batch) -> list[Result]:
    template = batch.template
    places, others = _places(batch)
    outputs = output_names(places, batch.types)
    if template.preview:
        outputs = {key: out.with_name(f"{out.name}.preview.jpg") for key, out in outputs.items()}
    requests = {
        source: replace(template, source=Source(str(source)), output=output, quiet=True)
        for source, output in outputs.items()
    }
    prepare(list(requests.values()))
    ledger = Ledger(template.output, template.settings)
    backlog = backlog_of(outputs, ledger, template.overwrite)
    wanted = [requests[source] for source in backlog.wanted]
    _check_options(wanted)
    print(
        f"{len(wanted)} to {template.settings.verb}, "
        f"{len(backlog.done)} already in {template.output}, " + left_out(others)
    )

    results = {}
    for source, fault in backlog.faults.items():
        results[str(source)] = Result(str(source), str(outputs[source]), "failed", error=fault)
    for source, output in backlog.done.items():
        results[str(source)] = Result(str(source), str(output), "skipped", ledger.haze_of(output))
        if not template.preview:
            copy_sidecars(source, output, overwrite=False)
    _show("", 0, len(wanted))
    with closing(_answers(wanted, batch.jobs)) as answers:
        for done, (request, (result, saved)) in enumerate(answers, 1):
            results[request.source.name] = result
            if written := saved if result.error else request.output:
                ledger.record(fingerprint(Path(request.source.name)), written, result.haze)
            _show(_line_for(result), done, len(wanted))
    return [results[str(source)] for source in outputs]
