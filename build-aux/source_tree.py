# SPDX-License-Identifier: LGPL-2.1-or-later
"""Keep a patched copy of FFmpeg's source in step with its origin and with patches/."""

import filecmp
import hashlib
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from registration import FILTERS, filter_pages, register

CHECKOUT = Path(__file__).resolve().parent.parent
SUPPORTED_SERIES = ("9.0", "8.1")
OUR_PLACE = "libavfilter/clearframe"
OUR_FOLDERS = ("filters", "cuda", "fate")


class BuildError(Exception):
    """A failure whose message tells the user the cause and the way out."""


def files_in(tree: Path) -> set[Path]:
    """Relative paths. Linked folders, which lead into the checkout, are not entered."""
    return {path.relative_to(tree) for path in tree.rglob("*") if path.is_file()}


def unpack(source: Path, work: Path) -> Path:
    """Make a writable copy of a tarball or a tree in `work`."""
    tree = work / "tree"
    if source.is_dir():
        shutil.copytree(source, tree, ignore=shutil.ignore_patterns(".git"))
    else:
        tree.mkdir()
        command = ["tar", "-x", "--strip-components=1", "--no-same-owner", "-C", str(tree), "-f"]
        if subprocess.run([*command, source.absolute()], check=False).returncode:
            raise BuildError(f"Cannot unpack {source}. Give a tarball or a source tree.")
    subprocess.run(["chmod", "-R", "u+w", tree], check=True)
    return tree


def sync_tree(fresh: Path, tree: Path) -> None:
    """Make `tree` equal `fresh`. Only files that differ get a new time, which is what make sees."""
    wanted = files_in(fresh)
    for name in files_in(tree) - wanted:
        (tree / name).unlink()
    for name in wanted:
        if not (tree / name).exists() or not filecmp.cmp(fresh / name, tree / name, shallow=False):
            (tree / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(fresh / name, tree / name)


def release_series(tree: Path) -> str:
    """Return "9.0" for any FFmpeg 9.0.x, and refuse what the patches are not made for."""
    release = tree / "RELEASE"
    if not (release.is_file() and (tree / "libavfilter").is_dir()):
        raise BuildError("That is not FFmpeg's source: it has no RELEASE file or no libavfilter/.")
    version = release.read_text().strip()
    series = re.sub(r"^(\d+\.\d+)\.\d+$", r"\1", version)
    if series not in SUPPORTED_SERIES:
        raise BuildError(f"FFmpeg {version} is not supported. Use {' or '.join(SUPPORTED_SERIES)}.")
    return series


def series_for(tree: Path, patches: Path) -> list[Path]:
    """The common series, then the one for this release."""
    folders = (patches, patches / release_series(tree))
    return [patch for folder in folders for patch in sorted(folder.glob("*.patch"))]


def apply_patches(tree: Path, series: list[Path]) -> None:
    command = ["patch", "-p1", "--force", "--fuzz=0", "--silent", "--no-backup-if-mismatch"]
    for patch in series:
        arguments = ["--reject-file=-", "-d", str(tree), "-i", str(patch)]
        if subprocess.run([*command, *arguments], check=False).returncode:
            raise BuildError(f"{patch} does not apply. Use an unmodified FFmpeg release.")


def add_to(tree: Path, patches: Path = CHECKOUT / "patches") -> None:
    """Patch someone's own tree, and copy our sources into it. A refusal changes nothing."""
    series = series_for(tree, patches)
    if (tree / OUR_PLACE).exists():
        raise BuildError(f"{tree} has Clearframe already. To update it, start from a fresh tree.")
    texts = "".join(patch.read_text(encoding="utf-8") for patch in series)
    targets = set(re.findall(r"^\+\+\+ b/(\S+)", texts, re.M))
    with tempfile.TemporaryDirectory() as work:
        for name in (name for name in targets if (tree / name).exists()):
            Path(work, name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(tree / name, Path(work, name))
        apply_patches(Path(work), series)
    for name in OUR_FOLDERS:
        shutil.copytree(CHECKOUT / name, tree / OUR_PLACE / name)
    apply_patches(tree, series)
    register(tree, filter_pages())


def fingerprint(source: Path, patches: Path, pages: dict[str, str]) -> str:
    originals = [source / name for name in files_in(source)] if source.is_dir() else [source]
    times = [(str(path), path.stat().st_mtime_ns) for path in sorted(originals)]
    series = [(patch.name, patch.read_bytes()) for patch in sorted(patches.rglob("*.patch"))]
    return hashlib.sha256(repr((times, series, pages)).encode()).hexdigest()


def update(
    source: Path, tree: Path, patches: Path = CHECKOUT / "patches", filters: Path = FILTERS
) -> None:
    """Leave in `tree` the patched `source`, with links to our own sources."""
    stamp = tree.with_suffix(".stamp")
    pages = filter_pages(filters)
    wanted = fingerprint(source, patches, pages)
    if not (tree.is_dir() and stamp.is_file() and stamp.read_text() == wanted):
        print(f"Patching {source}", flush=True)
        with tempfile.TemporaryDirectory(dir=tree.parent) as work:
            fresh = unpack(source, Path(work))
            if (fresh / "config.h").exists():
                raise BuildError(f"{source} was built in place. Run 'make distclean' there first.")
            apply_patches(fresh, series_for(fresh, patches))
            register(fresh, pages)
            stamp.unlink(missing_ok=True)
            sync_tree(fresh, tree)
        stamp.write_text(wanted)

    ours = tree / OUR_PLACE
    ours.mkdir(parents=True, exist_ok=True)
    for name in OUR_FOLDERS:
        if (ours / name).resolve() != CHECKOUT / name:
            (ours / name).unlink(missing_ok=True)
            (ours / name).symlink_to(CHECKOUT / name)
