# SPDX-License-Identifier: LGPL-2.1-or-later
"""Run clang-tidy with these arguments on the files that standard input names, each ended by a NUL.

Most of its time goes to the headers, so related C++ files are checked as one text. If that has a
finding, or names that clash, its halves are checked. Only a single file can fail.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

# Its names would reach the later files, whose use of them would hide that this one has none.
USING = re.compile(r"^using (namespace |[\w:, ]*::\w+;)", re.M)


def group_of(file: Path) -> object:
    # no_cuda.cpp defines what cuda.cpp does.
    if file.suffix != ".cpp" or file.name.startswith("no_") or USING.search(file.read_text()):
        return file
    # Each family has its own namespace, but FFmpeg's macros must stay out of the algorithms.
    if file.parts[0] == "filters":
        is_for_ffmpeg = file.name.startswith("vf_") or file.parent.name == "avfilter"
        return "avfilters" if is_for_ffmpeg else "algorithms"
    return file.parent


def groups(files: list[Path]) -> list[list[Path]]:
    found = defaultdict(list)
    for file in sorted(files):
        found[group_of(file)].append(file)
    return sorted(found.values(), key=len, reverse=True)


def tidy(files: list[Path], args: list[str]) -> subprocess.CompletedProcess[str]:
    """The text stands in for the first file, and so gets its flags and its folder."""
    with tempfile.TemporaryDirectory() as folder:
        text, overlay = Path(folder, "text"), Path(folder, "overlay")
        text.write_text("".join(file.read_text() for file in files))
        entry = {"type": "file", "name": str(files[0].absolute()), "external-contents": str(text)}
        overlay.write_text(
            json.dumps({"version": 0, "use-external-names": False, "roots": [entry]})
        )
        merging = [f"--vfsoverlay={overlay}"] * (len(files) > 1)
        command = ["clang-tidy", "--quiet", *merging, str(files[0]), *args]
        return subprocess.run(command, capture_output=True, text=True)


def passes(files: list[Path], args: list[str]) -> bool:
    done = tidy(files, args)
    if done.returncode == 0:
        return True
    if len(files) == 1:
        print(done.stdout, re.sub(r"(?m)^\d+ warnings? generated.*\n", "", done.stderr), sep="")
        return False
    middle = len(files) // 2
    return passes(files[:middle], args) & passes(files[middle:], args)


def main() -> int:
    files = [Path(name) for name in sys.stdin.read().split("\0") if name]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        verdicts = list(pool.map(lambda group: passes(group, sys.argv[1:]), groups(files)))
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
