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
    url: str
    hashes: tuple[str, ...]  # SHA-256 of the upstream tarball, and of other origins' that differ
    conda_package: str | None = None


RELEASES = {
    "ffmpeg-9.0": Release(
        "ffmpeg",
        "9.0.2",
        "https://ffmpeg.org/releases/ffmpeg-9.0.2.tar.xz",
        ("8c3850283eb25fa026482078a04051e0be17347b09ef81a0849bec15a96e002e",),
    ),
    "ffmpeg-8.1": Release(
        "ffmpeg",
        "8.1.2",
        "https://ffmpeg.org/releases/ffmpeg-8.1.2.tar.xz",
        ("464beb5e7bf0c311e68b45ae2f04e9cc2af88851abb4082231742a74d97b524c",),
    ),
    "nv-codec-headers-12.1": Release(
        "nv-codec-headers",
        "12.1.14.0",
        "https://github.com/FFmpeg/nv-codec-headers/releases/download/n12.1.14.0/"
        "nv-codec-headers-12.1.14.0.tar.gz",
        (
            "62b30ab37e4e9be0d0c5b37b8fee4b094e38e570984d56e1135a6b6c2c164c9f",
            "0ca1a0c85b149646fa6ce4d600584507fdccf5a23d58e668d8701e89cee0c3fb",
        ),
    ),
    "nv-codec-headers-13.0": Release(
        "nv-codec-headers",
        "13.0.19.0",
        "https://github.com/FFmpeg/nv-codec-headers/releases/download/n13.0.19.0/"
        "nv-codec-headers-13.0.19.0.tar.gz",
        (
            "13da39edb3a40ed9713ae390ca89faa2f1202c9dda869ef306a8d4383e242bee",
            "6f2d8c0700b331bc57565716fed81f4bf232cb50f46d4554d34ef4756aa98225",
        ),
        conda_package="ffnvcodec-headers",
    ),
}
DEBIAN_SUITES = ("forky", "sid")


def is_pinned(tarball: Path, release: Release) -> bool:
    return tarball.is_file() and hashlib.sha256(tarball.read_bytes()).hexdigest() in release.hashes


def from_upstream(release: Release, work: Path) -> Path:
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


def from_debian(release: Release, work: Path) -> Path:
    """Ask the machine's own Debian mirror, with private lists so that apt's stay untouched."""
    apt = partial(output_of, work)
    mirrors = apt("apt-get", "indextargets", "--format", "$(REPO_URI)", "Label: Debian").split()
    if not mirrors:
        raise BuildError("apt knows no Debian mirror (on Debian, run apt-get update)")
    for folder in ("lists/partial", "cache", "parts"):
        (work / folder).mkdir(parents=True)
    # The keyring may predate these suites. The pinned hash is what vouches for the file.
    (work / "sources.list").write_text(
        "".join(f"deb-src [trusted=yes] {mirrors[0]} {suite} main\n" for suite in DEBIAN_SUITES)
    )
    private = (
        f"-oDir::Etc::SourceList={work}/sources.list",
        f"-oDir::Etc::SourceParts={work}/parts",
        f"-oDir::State::Lists={work}/lists",
        f"-oDir::Cache={work}/cache",
    )
    apt("apt-get", *private, "update")
    listing = apt("apt-cache", *private, "showsrc", release.package)
    version = re.search(rf"^Version: ((\d+:)?{re.escape(release.version)}-.*)", listing, re.M)
    if not version:
        raise BuildError(f"the archive no longer has version {release.version}")
    wanted = f"{release.package}={version[1]}"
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
        f"Download {release.url} elsewhere and save it as {tarball}."
    )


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
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "clearframe"
    origins = os.environ.get("CLEARFRAME_FETCH_FROM", "upstream,debian,conda-forge").split(",")
    release = RELEASES[args.name]
    tarball = fetch(release, cache.absolute(), origins)
    if args.unpack:
        install_headers(release, tarball, args.unpack)
    print(args.unpack or tarball)


if __name__ == "__main__":
    try:
        main()
    except BuildError as error:
        sys.exit(str(error))
