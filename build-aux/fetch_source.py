# SPDX-License-Identifier: LGPL-2.1-or-later
"""Get a pinned source tarball into the user's cache, and print its path."""

import argparse
import hashlib
import io
import os
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
import urllib.request
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from source_tree import BuildError, sync_tree, unpack


@dataclass(frozen=True)
class Release:
    package: str
    version: str
    url: str | None  # None where Debian's tarball is the one that we want
    hashes: tuple[str, ...]  # SHA-256 of the upstream tarball, and of other origins' that differ
    conda_package: str | None = None


PINS = Path(__file__).resolve().with_name("pins.txt")
URLS = {
    "ffmpeg": "https://ffmpeg.org/releases/ffmpeg-{0}.tar.xz",
    "nv-codec-headers": "https://github.com/FFmpeg/nv-codec-headers/releases/download/n{0}/"
    "nv-codec-headers-{0}.tar.gz",
}
CONDA_PACKAGES = {"nv-codec-headers-13.0": "ffnvcodec-headers"}


def pinned(name: str, version: str, *hashes: str) -> Release:
    package = name.rpartition("-")[0] or name
    url = URLS[package].format(version) if package in URLS else None
    return Release(package, version, url, hashes, CONDA_PACKAGES.get(name))


RELEASES = {
    line.split()[0]: pinned(*line.split())
    for line in PINS.read_text(encoding="utf-8").splitlines()
    if line.strip() and not line.startswith("#")
}
SUITES, LIBRARY_SUITES = ("forky", "sid"), ("bookworm", "trixie", "forky")


def is_pinned(tarball: Path, release: Release) -> bool:
    return tarball.is_file() and hashlib.sha256(tarball.read_bytes()).hexdigest() in release.hashes


def from_upstream(release: Release, work: Path) -> Path:
    if not release.url:
        raise BuildError("we take this one from Debian")
    tarball = work / "download"
    with urllib.request.urlopen(release.url, timeout=20) as reply, tarball.open("wb") as file:
        shutil.copyfileobj(reply, file)
    return tarball


def output_of(work: Path, *command: str) -> str:
    result = subprocess.run(command, cwd=work, capture_output=True, text=True, check=False)
    if result.returncode:
        raise BuildError(result.stderr.strip())
    return result.stdout


def from_conda_forge(release: Release, work: Path) -> Path:
    """Pack the headers so that equal ones give an equal tarball, which the pin can vouch for."""
    if not release.conda_package:
        raise BuildError("it has no package of these sources")
    prefix, tarball = work / "prefix", work / "download"
    create = ["micromamba", "create", "-qy", "--no-deps", "-c", "conda-forge", "-p", str(prefix)]
    output_of(work, *create, f"{release.conda_package}={release.version}")
    with tarfile.open(tarball, "w", format=tarfile.USTAR_FORMAT) as archive:
        for header in sorted(prefix.glob("include/*/*.h")):
            entry = tarfile.TarInfo(str(header.relative_to(work)))
            entry.size = header.stat().st_size
            archive.addfile(entry, io.BytesIO(header.read_bytes()))
    return tarball


def debian_version(release: Release, listing: str) -> str:
    """Debian's name for the pinned version. Its rolling suites drop that when they move on."""
    if found := re.search(rf"^Version: ((\d+:)?{re.escape(release.version)}-.*)", listing, re.M):
        return found[1]
    tarballs = re.findall(r"^ (\w{64}) \d+ \S+_(\S+)\.orig\.tar\.\w+$", listing, re.M)
    offered = {version: digest for digest, version in tarballs}
    lost = f"the archive no longer has version {release.version}"
    series = ".".join(release.version.split(".")[:2])
    for version, digest in offered.items():
        if f"{version}.".startswith(f"{series}.") or not release.url:
            name = f"{release.package}-{series}" if release.url else release.package
            raise BuildError(
                f"{lost}, but {version}. Check that release's signature, and change its line in "
                f"{PINS} to:\n    {name} {version} {digest}"
            )
    raise BuildError(f"{lost}, and none of that series: only {', '.join(offered) or 'others'}")


def from_debian(release: Release, work: Path) -> Path:
    """Ask the machine's own Debian mirror, with private lists so that apt's stay untouched."""
    apt = partial(output_of, work)
    mirrors = apt("apt-get", "indextargets", "--format", "$(REPO_URI)", "Label: Debian").split()
    if not mirrors:
        raise BuildError("apt knows no Debian mirror (on Debian, run apt-get update)")
    for folder in ("lists/partial", "cache", "parts"):
        (work / folder).mkdir(parents=True)
    # The keyring may predate these suites. The pinned hash is what vouches for the file.
    suites = SUITES if release.url else LIBRARY_SUITES
    (work / "sources.list").write_text(
        "".join(f"deb-src [trusted=yes] {mirrors[0]} {suite} main\n" for suite in suites)
    )
    private = (
        f"-oDir::Etc::SourceList={work}/sources.list",
        f"-oDir::Etc::SourceParts={work}/parts",
        f"-oDir::State::Lists={work}/lists",
        f"-oDir::Cache={work}/cache",
    )
    apt("apt-get", *private, "update")
    listing = apt("apt-cache", *private, "showsrc", release.package)
    wanted = f"{release.package}={debian_version(release, listing)}"
    apt("apt-get", *private, "source", "--download-only", "--tar-only", wanted)
    return next(work.glob("*.orig.tar.?z"))


def fetch(release: Release, cache: Path, origins: list[str]) -> Path:
    tarball = cache / f"{release.package}-{release.version}.tar"  # tar detects the compression
    if is_pinned(tarball, release):
        return tarball
    cache.mkdir(parents=True, exist_ok=True)
    getters = {"upstream": from_upstream, "debian": from_debian, "conda-forge": from_conda_forge}
    failures = ""
    for origin in origins:
        if origin not in getters:
            raise BuildError(f"CLEARFRAME_FETCH_FROM takes {', '.join(getters)}, not '{origin}'.")
        with tempfile.TemporaryDirectory(dir=cache) as work:
            try:
                download = getters[origin](release, Path(work))
                if is_pinned(download, release):
                    return download.replace(tarball)
                failures += f"  {origin}: the file does not have the pinned SHA-256\n"
            except (OSError, BuildError) as error:
                failures += f"  {origin}: {error}\n"
    raise BuildError(
        f"Cannot get {release.package} {release.version}:\n{failures}"
        f"Download {release.url or 'it'} elsewhere and save it as {tarball}."
    )


def cached_tarball(name: str) -> Path:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "clearframe"
    origins = os.environ.get("CLEARFRAME_FETCH_FROM", "upstream,debian,conda-forge").split(",")
    return fetch(RELEASES[name], cache.absolute(), origins)


def install_headers(release: Release, tarball: Path, folder: Path) -> None:
    with tempfile.TemporaryDirectory() as work:
        tree = unpack(tarball, Path(work))
        (tree / "ffnvcodec.pc").write_text(
            "Name: ffnvcodec\nDescription: NVIDIA's codec headers\n"
            f"Version: {release.version}\nCflags: -I${{pcfiledir}}/include\n"
        )
        sync_tree(tree, folder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", choices=RELEASES)
    parser.add_argument("--unpack", type=Path, help="put the headers here, and print this path")
    args = parser.parse_args()
    tarball = cached_tarball(args.name)
    if args.unpack:
        install_headers(RELEASES[args.name], tarball, args.unpack)
    print(args.unpack or tarball)


if __name__ == "__main__":
    try:
        main()
    except BuildError as error:
        sys.exit(str(error))
