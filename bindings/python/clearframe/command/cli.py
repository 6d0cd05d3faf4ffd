# SPDX-License-Identifier: LGPL-2.1-or-later
"""The command line of dehaze, denoise, stabilize and their chains."""

import os
import sys
from collections.abc import Sequence
from contextlib import redirect_stdout
from dataclasses import replace
from pathlib import Path

from .batch import Batch, run_batch
from .chain import names_in
from .containers import PICTURE_KINDS, PICTURES, WRITABLE_VIDEO
from .destination import check_output
from .installation import prepare_for_pictures
from .job import prepare, run_job
from .media import Source
from .processes import ToolError
from .request import Request
from .results import Result, as_json, haze_in_words
from .settings import SHARED_USAGE, Parser

PURPOSES = {"stabilize": "steadies", "denoise": "denoises", "dehaze": "dehazes"}
USAGE = f"""\
usage: {{command}} INPUT OUTPUT [OPTIONS]
       {{command}} FOLDER OUTPUT_FOLDER [OPTIONS]
       {{command}} --into FOLDER INPUT... [OPTIONS]

{{purpose}} videos, pictures or a URL. Video takes the GPU where there is one.{{sample}}

  --cpu                 use the CPU
  --gpu[=N]             use GPU N (default 0), or fail
  --preview             write only a sheet that compares several strengths
  --json                print the results, with each input's haze level, as JSON
  --quality=N           of JPEG, WebP, AVIF and HEIF pictures, from 1 to 100
  --jobs=N              how many inputs at once (default: one a core)
  --type=ENDING         write a folder's pictures, or its videos, as this type
{SHARED_USAGE}"""


def usage_of(chain: Sequence[str]) -> str:
    purpose = " and ".join(PURPOSES[name] for name in chain).capitalize()
    if list(chain) != ["dehaze"]:
        return USAGE.format(command=f"clearframe {','.join(chain)}", purpose=purpose, sample="")
    sample = "\nWith no arguments, makes a hazy sample and writes a before-and-after picture."
    return USAGE.format(command="dehaze", purpose=purpose, sample=sample)


def file_type(text: str) -> str:
    ending = f".{text.removeprefix('.')}"
    if ending.lower() not in WRITABLE_VIDEO | PICTURES:
        raise ValueError(text)
    return ending


def parse(args: list[str], chain: Sequence[str]) -> tuple[Request | Batch, bool]:
    """And whether JSON is wanted."""
    parser = Parser(usage_of(chain), chain)
    parser.add_argument("--cpu", dest="device", action="store_const", const="cpu", default="auto")
    parser.add_argument("--gpu", dest="device", type=int)
    parser.add_argument("--preview", action="store_true")
    parser.add_argument("--json", action="store_true")
    parser.add_argument("--quality", type=int)
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--type", type=file_type, action="append", default=[])
    parser.add_argument("--into", type=Path)
    words = ["--gpu=0" if word == "--gpu" else word for word in args]
    if any(word.partition("=")[0] == "--into" for word in args):
        given, settings, inputs = parser.read_options(words)
        output = given.into
        if not (inputs and output):
            parser.error("--into needs a FOLDER and inputs")
        if unknown := [word for word in inputs if word[0] == "-" and not os.path.exists(word)]:
            parser.error(f"'{unknown[0]}' is not an option")
    else:
        given, settings = parser.read([*args[:2], *words[2:]])
        inputs, output = args[:1], Path(args[1])
    if given.jobs < 1 or given.quality not in (None, *range(1, 101)):
        raise ToolError("--jobs must be 1 or more, and --quality from 1 to 100.")
    if isinstance(given.device, int) and given.device < 0:
        raise ToolError("--gpu takes an index from 0 on.")

    settings = replace(settings, quality=given.quality)
    source = Source(inputs[0])
    request = Request(source, output, settings, given.device, given.overwrite, given.preview)
    if given.into or os.path.isdir(inputs[0]):
        return Batch([Path(name) for name in inputs], request, given.type, given.jobs), given.json
    if given.type:
        raise ToolError("--type is for a folder. One file's type is OUTPUT's ending.")
    if given.preview and output.suffix and output.suffix.lower() not in PICTURE_KINDS:
        request = replace(request, output=output.with_suffix(".preview.jpg"))
    source.check()
    return request, given.json


def run_one(request: Request) -> Result:
    # The refusals come before a build that may take minutes, and the question after it.
    check_output(request.source.path, request.output, overwrite=True)
    prepare([request])
    overwrite = check_output(request.source.path, request.output, request.overwrite)
    report = run_job(replace(request, overwrite=overwrite))
    for note in report.notes:
        print(f"Note: {note}.")
    if report.haze is not None:
        print(f"Haze level: {haze_in_words(report.haze)}")
    print(f"Wrote {request.output}")
    return Result(str(request.source), str(request.output), "written", report.haze, report.notes)


def dispatch(args: list[str], verb: str = "dehaze") -> None:
    chain = names_in(verb)
    if args in (["-h"], ["--help"]) or not (args or verb == "dehaze"):
        print(usage_of(chain))
        return
    if not args:
        prepare_for_pictures(on_gpu=False)
        from .sample import demonstrate

        demonstrate()
        return
    work, wants_json = parse(args, chain)
    with redirect_stdout(sys.stderr if wants_json else sys.stdout):
        results = run_batch(work) if isinstance(work, Batch) else [run_one(work)]
    if wants_json:
        print(as_json(results))
    if failed := [f"{result.input}: {result.error}" for result in results if result.error]:
        raise ToolError("\n  ".join([f"{len(failed)} of {len(results)} are not done:", *failed]))
