# SPDX-License-Identifier: LGPL-2.1-or-later
"""A folder, with a job for each video."""

import hashlib
import os
from pathlib import Path

from ..containers import VIDEOS
from ..damage import damage_report
from ..folders import backlog_of, find_inputs, left_out, output_names
from ..ledger import Ledger, fingerprint
from ..processes import ToolError
from ..programs import Programs
from .job import Report, is_done
from .request import Request, deliver


def run_jobs(
    programs: Programs, request: Request, outputs: dict[Path, Path], ledger: Ledger
) -> list[str]:
    """Returns a line for each video that is not written whole."""
    fleet = request.fleet(programs)
    request.output.mkdir(parents=True, exist_ok=True)
    workspace = request.workspace()
    workspace.commit({})
    prints, names = {video: fingerprint(video) for video in outputs}, {}
    for video, output in outputs.items():
        # A job is named by what it does, so its result stands whatever else comes and goes.
        digest = hashlib.sha256(prints[video].encode() + os.fsencode(output)).hexdigest()
        names[video] = workspace.name(digest[:24])
        request.add_whole_file(names[video], video, output)

    faults = []
    try:
        fleet.run(workspace.folder, list(names.values()), request.tries, all_or_none=False)
    finally:
        for video, name in names.items():
            if not is_done(name):
                faults.append(f"{video} failed, as said above. The same command tries it again.")
                continue
            damage, result = Report.load(name).damage, name.with_suffix(".out")
            outputs[video].parent.mkdir(parents=True, exist_ok=True)
            if saved := deliver(result, outputs[video], request.overwrite, whole=not damage):
                ledger.record(prints[video], saved)
            result.unlink()
            faults += [damage_report(video, damage, saved)] if damage else []
    workspace.remove()
    return faults


def filter_folder(programs: Programs, request: Request) -> None:
    videos, others = find_inputs(request.input, request.output, VIDEOS)
    if not videos:
        endings = " ".join(sorted(VIDEOS))
        raise ToolError(f"{request.input} holds no videos. These endings count: {endings}")
    places = {video: request.output / video.relative_to(request.input) for video in videos}
    outputs = output_names(places, [request.output_type] if request.output_type else [])
    ledger = Ledger(request.output, request.settings)
    backlog = backlog_of(outputs, ledger, request.overwrite)
    wanted, faults = backlog.wanted, list(backlog.faults.values())
    print(
        f"{len(wanted)} videos to {request.settings.verb}, "
        f"{len(backlog.done)} already in {request.output}, " + left_out(others)
    )
    if wanted:
        faults += run_jobs(programs, request, wanted, ledger)
    if faults:
        raise ToolError(
            "\n  ".join([f"{len(faults)} of {len(videos)} videos are not done:", *faults])
        )
    if wanted:
        print(f"Wrote {len(wanted)} videos to {request.output}")
