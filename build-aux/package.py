# SPDX-License-Identifier: LGPL-2.1-or-later
"""Build the distributed files, and refuse them if they need more of a system than glibc."""

import re
import shutil
import subprocess
import tarfile
import tempfile
from pathlib import Path

import static_libraries
import toolchain
from fetch_source import cached_tarball
from source_tree import CHECKOUT, BuildError
from toolchain import GLIBC, MACHINE

WORK, DIST = CHECKOUT / "build-package", CHECKOUT / "dist"
BUILD, LIBRARIES = WORK / "build", WORK / "libraries"
PLATFORM = f"manylinux_{GLIBC.replace('.', '_')}_{MACHINE}"
SOURCES = ["ffmpeg-9.0", "nv-codec-headers-12.1", *static_libraries.RECIPES]
MAY_NEED = re.compile(r"lib(c|m|mvec|dl|rt|pthread|clearframe)\.so\.\d|ld-linux.*")
VERSION = re.findall(r"\bversion: '(.*)'", (CHECKOUT / "meson.build").read_text())[0]
SOURCES_NAME = f"clearframe-{VERSION}-sources.tar"


class Packager:
    def __init__(self) -> None:
        self.environment = toolchain.environment_for(WORK, LIBRARIES)

    def run(self, *command: object) -> None:
        subprocess.run(list(map(str, command)), env=self.environment, cwd=CHECKOUT, check=True)

    def ask(self, *command: object) -> str:
        return subprocess.check_output(list(map(str, command)), env=self.environment, text=True)

    def finish_binaries(self, tree: Path) -> None:
        for path in tree.rglob("*"):
            if path.is_symlink() or not path.is_file() or path.read_bytes()[:4] != b"\x7fELF":
                continue
            self.run(self.environment["STRIP"], "--strip-unneeded", path)
            # The compilers add their own folder to the search path.
            places = self.ask("patchelf", "--print-rpath", path).strip().split(":")
            ours = [place for place in places if re.fullmatch(r"\$ORIGIN.*/lib", place)]
            self.run("patchelf", "--remove-rpath", path)
            if ours:
                self.run("patchelf", "--force-rpath", "--set-rpath", ours[0], path)
            needed = self.ask("patchelf", "--print-needed", path).split()
            versions = re.findall(r"GLIBC_2\.(\d+)", self.ask("objdump", "-p", path))
            faults = [name for name in needed if not MAY_NEED.fullmatch(name)]
            faults += [f"glibc 2.{minor}" for minor in versions if int(minor) > int(GLIBC[2:])]
            if faults:
                raise BuildError(f"{path.name} needs {', '.join(faults)}.")

    def add_licences(self, folder: Path) -> None:
        shutil.copytree(LIBRARIES / "licenses", folder, dirs_exist_ok=True)
        (nanobind,) = WORK.glob("toolchain/lib/python3.1?/site-packages/nanobind-*/licenses")
        shutil.copytree(nanobind, folder / "nanobind")
        static_libraries.keep_licences(BUILD / "ffmpeg-src", folder / "ffmpeg")
        static_libraries.keep_licences(CHECKOUT, folder / "clearframe")
        # These have their licence at their head.
        headers = {
            "nv-codec-headers": BUILD / "nv-codec-headers/include/ffnvcodec/nvEncodeAPI.h",
            "robin-map": next(nanobind.parent.parent.glob("nanobind/ext/**/robin_map.h")),
        }
        for name, header in headers.items():
            (folder / name).mkdir()
            (folder / name / "LICENSE").write_text(header.read_text().partition("*/")[0] + "*/\n")
        notice = (CHECKOUT / "build-aux/package-notice.txt").read_text()
        (folder / "NOTICE").write_text(notice.format(version=VERSION, sources=SOURCES_NAME))

    def wheel(self, stage: Path) -> None:
        pythons = [str(path) for path in toolchain.pythons(WORK)]
        options = [
            "-Dstandalone=true",
            "-Dgpu_compiler=clang",
            "-Dlibdir=lib",
            f"-Dpythons={pythons}",
        ]
        settings = [f"-Cbuild-dir={BUILD}", *(f"-Csetup-args={option}" for option in options)]
        self.run("python", "-m", "build", "--wheel", "--no-isolation", "-o", stage, *settings)
        self.run("wheel", "unpack", "-d", stage, *stage.glob("*.whl"))
        tree = stage / f"clearframe-{VERSION}"
        (info,) = tree.glob("*.dist-info")
        self.finish_binaries(tree)
        self.add_licences(info / "licenses")
        edits = {
            "WHEEL": (
                r"^Tag: .*",
                f"Tag: cp{toolchain.PYTHONS[0].replace('.', '')}-abi3-{PLATFORM}",
            ),
            "METADATA": (r"^(Version: .*)", r"\1\nLicense: GPL-3.0-or-later AND LGPL-2.1-or-later"),
        }
        for name, (old, new) in edits.items():
            (info / name).write_text(
                re.sub(old, new, (info / name).read_text(), count=1, flags=re.M)
            )
        self.run("wheel", "pack", "-d", DIST, tree)
        report = self.ask("auditwheel", "show", *DIST.glob("*.whl"))
        minor = re.search(r'tag:\s+"manylinux_2_(\d+)_', report)
        if not minor or int(minor[1]) > int(GLIBC[2:]):
            raise BuildError(f"auditwheel does not take the wheel for {PLATFORM}:\n{report}")

    def tarball(self, stage: Path) -> None:
        tree = stage / f"clearframe-{VERSION}-linux-{MACHINE}"
        self.run("meson", "configure", BUILD, "-Dwheel=false", "--prefix=/")
        self.run("meson", "install", "-C", BUILD, "--quiet", "--destdir", tree)
        self.finish_binaries(tree)
        self.add_licences(tree / "share/licenses/clearframe")
        with tarfile.open(DIST / f"{tree.name}.tar.xz", "w:xz") as archive:
            archive.add(tree, tree.name, filter=without_owner)

    def sources(self) -> None:
        """Its cache/ is one that XDG_CACHE_HOME can point at."""
        top = SOURCES_NAME.removesuffix(".tar")
        if not (CHECKOUT / ".git").exists():
            raise BuildError("The list of sources comes from git. Run git init and git add first.")
        listed = self.ask("git", "-C", CHECKOUT, "ls-files", "-z")
        with tarfile.open(DIST / SOURCES_NAME, "w") as archive:
            for name in filter(None, listed.split("\0")):
                archive.add(CHECKOUT / name, f"{top}/clearframe/{name}", filter=without_owner)
            for tarball in map(cached_tarball, SOURCES):
                archive.add(tarball, f"{top}/cache/clearframe/{tarball.name}", filter=without_owner)


def without_owner(entry: tarfile.TarInfo) -> tarfile.TarInfo:
    entry.uid = entry.gid = 0
    entry.uname = entry.gname = "root"
    return entry


def package() -> None:
    packager = Packager()
    static_libraries.build_all(LIBRARIES, packager.environment)
    DIST.mkdir(exist_ok=True)
    for earlier in DIST.glob("clearframe-*"):
        earlier.unlink()
    packager.sources()
    with tempfile.TemporaryDirectory(dir=WORK) as stage:
        packager.wheel(Path(stage))
        packager.tarball(Path(stage))
    for file in sorted(DIST.glob("clearframe-*")):
        print(f"Wrote {file.relative_to(CHECKOUT)} ({file.stat().st_size >> 20} MiB)")
