# SPDX-License-Identifier: LGPL-2.1-or-later
"""Files that belong to a clip or a picture, and follow it."""

import filecmp
import os
import shutil
from pathlib import Path

from .destination import draft_of

# Flight logs and subtitles, metadata, tracks, and the georeferencing of plain pictures.
ENDINGS = ".srt .vtt .ass .xmp .gpx .prj .wld .tfw .jgw .pgw .j2w .aux.xml".split()


def sidecars_of(source: Path, output: Path) -> dict[Path, Path]:
    """Each with its name beside the output: clip.SRT, or photo.jpg.xmp."""
    return {
        file: output.with_name(new + spelling)
        for old, new in ((source.stem, output.stem), (source.name, output.name))
        for ending in ENDINGS
        for spelling in (ending, ending.upper(), "." + ending[1:].title())
        if os.path.isfile(file := source.with_name(old + spelling))
    }


def copy_sidecars(source: Path, output: Path, overwrite: bool) -> list[str]:
    """Returns notes."""
    notes = []
    for file, target in sidecars_of(source, output).items():
        if target.exists() and filecmp.cmp(file, target, shallow=False):
            continue
        if target.exists() and not overwrite:
            notes.append(f"{file.name} is not copied, since {target} exists")
            continue
        with draft_of(target, overwrite) as draft:
            shutil.copyfile(file, draft.path)
            draft.deliver()
    return notes
