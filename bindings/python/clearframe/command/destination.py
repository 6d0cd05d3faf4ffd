# SPDX-License-Identifier: LGPL-2.1-or-later
"""Where results go. They are written beside OUTPUT and renamed, so no failure costs a file."""

import fcntl
import hashlib
import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from .processes import ToolError


def check_output(source: Path | None, output: Path, overwrite: bool) -> bool:
    """Returns whether `output` may be replaced, which the user may be asked."""
    if source and output.exists() and output.samefile(source):
        raise ToolError(
            f"{output} is the input, which is never overwritten. Choose another OUTPUT."
        )
    if output.is_dir() or not output.suffix:
        raise ToolError(f"{output}: OUTPUT must be a file whose ending gives its type, like a.mp4.")
    if not output.parent.is_dir():
        raise ToolError(f"The folder {output.parent} does not exist. Create it first.")
    if is_pipe(output):
        return True
    if not all(os.access(p, os.W_OK) for p in (output, output.resolve().parent) if p.exists()):
        raise ToolError(f"You may not write to {output}. Choose another OUTPUT.")
    if overwrite or not output.exists():
        return overwrite
    if os.isatty(0) and os.isatty(2):
        print(f"{output} exists. Replace it? [y/N] ", end="", file=sys.stderr, flush=True)
        if sys.stdin.readline().strip().lower() in ("y", "yes"):
            return True
    raise ToolError(f"{output} exists. Choose another OUTPUT, or add --overwrite to replace it.")


def is_pipe(path: Path) -> bool:
    return path.is_fifo() or path.is_char_device()


def free_name(path: Path) -> Path:
    numbered = (path.with_stem(f"{path.stem}-{number}") for number in count(2))
    return next(name for name in numbered if not os.path.lexists(name)) if path.exists() else path


def partial_name(output: Path) -> Path:
    return output.with_stem(f"{output.stem}.partial")


class Draft:
    """OUTPUT in the making."""

    def __init__(self, path: Path, output: Path, overwrite: bool) -> None:
        self.path, self._output, self._overwrite = path, output, overwrite

    def deliver(self) -> None:
        if self.path == self._output:
            return
        target = self._output.resolve()
        # A playlist has segments, which go first.
        moves = {file: target.with_name(file.name) for file in self._files() if file != self.path}
        moves |= {self.path: target} if self.path.exists() else {}
        if not self._overwrite and (taken := next(filter(Path.exists, moves.values()), None)):
            kept = free_name(target)
            raise ToolError(
                f"{taken} exists. Choose another OUTPUT, or add --overwrite to replace it."
                + (f" The result is in {self._move(self.path, kept)}." if len(moves) == 1 else "")
            )
        for file, name in moves.items():
            self._move(file, name)

    def deliver_partial(self) -> Path | None:
        """It never replaces a file, since the input may have that name."""
        if self._files() != [self.path] or not self.path.stat().st_size:
            return None
        return self._move(self.path, free_name(partial_name(self._output)))

    def discard(self) -> None:
        for file in self._files():
            file.unlink()

    def _files(self) -> list[Path]:
        return [] if self.path == self._output else sorted(self.path.parent.iterdir())

    @staticmethod
    def _move(file: Path, name: Path) -> Path:
        with file.open("rb") as written:
            os.fsync(written)
        if name.exists():
            shutil.copymode(name, file)
        shutil.move(file, name)
        return name


@contextmanager
def draft_of(output: Path, overwrite: bool) -> Iterator[Draft]:
    """What is not delivered inside the block is removed."""
    if is_pipe(output):
        yield Draft(output, output, overwrite)
        return
    # The name follows from OUTPUT's, so that the next run clears up after one that was killed.
    target = output.resolve()
    digest = hashlib.sha256(os.fsencode(target.name)).hexdigest()[:12]
    folder = target.with_name(f".clearframe-{digest}")
    folder.mkdir(exist_ok=True)
    lock = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    try:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise ToolError(f"Another run is writing {output}. Wait for it.") from None
        try:
            draft = Draft(folder / output.name, output, overwrite)
            draft.discard()
            yield draft
        finally:
            shutil.rmtree(folder)
    finally:
        os.close(lock)
