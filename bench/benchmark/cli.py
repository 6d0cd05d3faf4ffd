# SPDX-License-Identifier: LGPL-2.1-or-later
"""Time the filters, and print each figure beside its target, its peers and a plain copy.

The exit status is 1 if a row could not be measured. A missed target shows only in the table.
"""

import argparse
import importlib
import platform
import re
import sys
import tempfile
import time
from pathlib import Path

from .bench import Bench
from .results import HEADING, LEGEND, Result, Row, line

HERE = Path(__file__).resolve().parent.parent
FAMILIES = sorted(path.stem for path in HERE.glob("families/[!_]*.py"))


def parse_arguments() -> tuple[argparse.Namespace, list[Row]]:
    parser = argparse.ArgumentParser(prog="bench/run", description=__doc__)
    add = parser.add_argument
    add("families", nargs="*", metavar="FAMILY", help=f"of {', '.join(FAMILIES)}; default: all")
    add("--build-dir", type=Path, default=HERE.parent / "build", help="Meson's build folder")
    add("--cpu-only", action="store_true", help="leave out the rows that need a GPU")
    add("--only", default="", metavar="SUBSTRING", help="the rows with this in their name")
    add("--smoke", action="store_true", help="try each row on tiny frames; the times mean nothing")
    args = parser.parse_args()

    rows: list[Row] = []
    for family in args.families or FAMILIES:
        if family not in FAMILIES:
            parser.error(f"'{family}' is not one of: {', '.join(FAMILIES)}")
        rows += importlib.import_module(f"families.{family}").ROWS
    rows = [row for row in rows if not (args.cpu_only and row.needs_gpu)]
    chosen = [row for row in rows if args.only.lower() in row.name.lower()]
    if not chosen:
        parser.error("no row matches. The rows are:" + "".join(f"\n  {row.name}" for row in rows))
    for program in ("ffmpeg", "bench/timer"):
        if not (args.build_dir / program).is_file():
            parser.error(f"{args.build_dir / program} is missing. Run tools/setup --tests.")
    return args, chosen


def processor() -> str:
    named = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.M)
    return named[1] if named else platform.machine()


def main() -> int:
    args, rows = parse_arguments()
    start = time.monotonic()
    failures = []
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(args.build_dir.resolve(), Path(folder), args.smoke)
        try:
            card = f"GPU: {bench.card()}. " if any(row.needs_gpu for row in rows) else ""
        except RuntimeError as error:
            sys.exit(f"{error}\nThere is no usable GPU. --cpu-only runs the other rows.")
        print(f"{card}CPU: {processor()}.\n\n{HEADING}", flush=True)
        for row in rows:
            result, failed = Result(), False
            try:
                row.measure(bench, result)
            except Exception as error:  # A peer may raise anything, and the other rows still count.
                failures.append(f"{row.name} failed: {type(error).__name__}: {error}")
                failed = True
            print(line(row.name, result, failed), flush=True)
    print(f"\n{LEGEND} The run took {time.monotonic() - start:.0f} s.", flush=True)
    for failure in failures:
        print(f"\n{failure}", file=sys.stderr)
    return 1 if failures else 0
