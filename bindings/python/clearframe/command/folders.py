# SPDX-License-Identifier: LGPL-2.1-or-later
"""Which files of a folder to work on, where each result goes, and which are done."""

from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from .containers import WRITTEN_AS_MP4, has_picture_name
from .destination import partial_name
from .ledger import Ledger
from .processes import ToolError


def check_folders(source: Path, output: Path) -> None:
    if output.exists() and not output.is_dir():
        raise ToolError(f"{source} is a folder, so OUTPUT must be one too, but {output} is a file.")
    ends = source.resolve(), output.resolve()
    if ends[0].is_relative_to(ends[1]) or ends[1].is_relative_to(ends[0]):
        raise ToolError(f"{source} and {output} overlap. Choose an OUTPUT beside INPUT.")


def files_below(folder: Path, barred: frozenset[Path]) -> Iterator[Path]:
    """Through links too, but into no folder that is `barred` or that we are already in."""
    for path in sorted(folder.iterdir()):
        if not path.is_dir():
            yield path
        elif path.resolve() not in barred:
            yield from files_below(path, barred | {path.resolve()})


def find_inputs(
    folder: Path, output: Path, endings: Collection[str]
) -> tuple[list[Path], list[Path]]:
    """And the other files."""
    inputs: list[Path] = []
    others: list[Path] = []
    for file in files_below(folder, frozenset([folder.resolve(), output.resolve()])):
        # A name with a leading dot is some system's record of a file, such as macOS's ._clip.mp4.
        counts = file.suffix.lower() in endings and file.name[0] != "."
        (inputs if counts and file.is_file() else others).append(file)
    return inputs, others


def output_names(places: dict[Path, Path], types: Collection[str]) -> dict[Path, Path]:
    """`places` has each input's name in the output folder, and `types` the endings asked for."""

    def renamed(place: Path, keep_ending: bool) -> Path:
        own = ".mp4" if place.suffix.lower() in WRITTEN_AS_MP4 else place.suffix
        fitting = (t for t in types if has_picture_name(Path("a" + t)) == has_picture_name(place))
        ending = next(fitting, own)
        if ending.lower() == place.suffix.lower():
            return place
        return place.with_name((place.name if keep_ending else place.stem) + ending)

    uses = Counter(renamed(place, False) for place in places.values())
    outputs = {
        source: renamed(place, uses[renamed(place, False)] > 1) for source, place in places.items()
    }
    for output, count in Counter(outputs.values()).items():
        if count > 1:
            first, second, *_ = (source for source in outputs if outputs[source] == output)
            raise ToolError(f"{first} and {second} would both become {output}. Run them apart.")
    return outputs


@dataclass
class Backlog:
    wanted: dict[Path, Path] = field(default_factory=dict)
    done: dict[Path, Path] = field(default_factory=dict)
    faults: dict[Path, str] = field(default_factory=dict)


def backlog_of(outputs: dict[Path, Path], ledger: Ledger, overwrite: bool) -> Backlog:
    found = Backlog()
    for source, output in outputs.items():
        partial = partial_name(output)
        if output.exists() and output.samefile(source):
            found.faults[source] = f"{output} is the input {source}, which is never overwritten."
        elif output.exists() and not (fault := ledger.fault(source, output)):
            found.done[source] = output
        elif ledger.vouches_for(source, partial):
            found.faults[source] = f"{source} is damaged. What could be read is in {partial}."
        elif output.exists() and not overwrite:
            found.faults[source] = f"{output} is not done: {fault}. --overwrite makes it again."
        else:
            found.wanted[source] = output
    return found


def left_out(others: list[Path]) -> str:
    endings = " ".join(sorted({file.suffix.lower() for file in others if file.suffix}))
    return f"{len(others)} other files left out" + f" ({endings})" * bool(endings)
