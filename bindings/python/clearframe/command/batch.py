# SPDX-License-Identifier: LGPL-2.1-or-later
"""Many inputs into one folder."""

import shutil
import sys
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

from .containers import PICTURES, VIDEOS
from .folders import backlog_of, check_folders, find_inputs, left_out, output_names
from .job import may_be_picture, prepare
from .ledger import Ledger, fingerprint
from .media import Source
from .pipeline import check_options
from .processes import ToolError
from .programs import Programs
from .request import Request
from .results import Result, haze_in_words
from .sidecars import copy_sidecars, sidecars_of

ENDINGS = PICTURES | VIDEOS | {".gif"}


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
    from .workers import answers_to  # which one input need not load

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
    with closing(answers_to(wanted, batch.jobs)) as answers:
        for done, (request, (result, saved)) in enumerate(answers, 1):
            results[request.source.name] = result
            if written := saved if result.error else request.output:
                ledger.record(fingerprint(Path(request.source.name)), written, result.haze)
            _show(_line_for(result), done, len(wanted))
    return [results[str(source)] for source in outputs]
