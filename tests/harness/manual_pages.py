# SPDX-License-Identifier: LGPL-2.1-or-later
"""Reads the code and the tables of the pages in docs/, and runs the code as a reader would."""

import os
import re
import subprocess
import sys

from .graph import CHECKOUT

DOCS = CHECKOUT / "docs"


def section(page, heading):
    """The text under a heading, up to the next."""
    text = (DOCS / f"{page}.md").read_text()
    return re.search(rf"^#+ {re.escape(heading)}\n(.*?)(?=^#+ |\Z)", text, re.M | re.S)[1]


def code(text, language):
    blocks = re.findall(rf"```{language}\n(.*?)```", text, re.S)
    assert blocks
    return "\n".join(blocks)


def table_rows(text):
    """The cells of the rows below the heading."""
    lines = [line for line in text.splitlines() if line.startswith("| ")]
    return [[cell.strip(" `") for cell in line.split("|")[1:-1]] for line in lines[1:]]


def run_code(ffmpeg, source, language, folder, environment=None):
    environment = dict(environment or ffmpeg.environment())
    environment["PATH"] = f"{ffmpeg.build_dir}{os.pathsep}{environment['PATH']}"
    interpreter = {"sh": ["bash", "-eo", "pipefail"], "python": [sys.executable]}[language]
    command = [*interpreter, "-c", source]
    subprocess.run(command, cwd=folder, env=environment, stdin=subprocess.DEVNULL, check=True)
