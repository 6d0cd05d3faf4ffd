# SPDX-License-Identifier: LGPL-2.1-or-later
"""Compilers for glibc 2.28, and each Python that the packages serve, from conda-forge."""

import os
import platform
import shutil
import subprocess
from pathlib import Path

from source_tree import BuildError

GLIBC = "2.28"
MACHINE = platform.machine()
SUBDIR = "linux-64" if MACHINE == "x86_64" else f"linux-{MACHINE}"
# The last serves all later ones too, through the stable ABI.
PYTHONS = ("3.10", "3.11", "3.12")
PROGRAMS = (
    f"gcc_{SUBDIR}=14 gxx_{SUBDIR}=14 sysroot_{SUBDIR}={GLIBC} python={PYTHONS[-1]} pip nasm make "
    "cmake=3 ninja pkgconf patchelf gperf autoconf automake libtool perl"
).split()
PYTHON_PACKAGES = "meson-python==0.22.1 nanobind==3.1.0 build wheel auditwheel".split()


def create(folder: Path, packages: list[str], from_pip: list[str]) -> None:
    stamp, wanted = folder / "packages.stamp", repr((packages, from_pip))
    if stamp.is_file() and stamp.read_text() == wanted:
        return
    if not shutil.which("micromamba"):
        raise BuildError("tools/package needs micromamba, to get compilers from conda-forge.")
    print(f"Installing in {folder}: {' '.join(packages + from_pip)}", flush=True)
    shutil.rmtree(folder, ignore_errors=True)
    subprocess.run(
        ["micromamba", "create", "-qy", "-c", "conda-forge", "-p", folder, *packages], check=True
    )
    if from_pip:
        subprocess.run([folder / "bin/python", "-m", "pip", "-q", "install", *from_pip], check=True)
    stamp.write_text(wanted)


def pythons(work: Path) -> list[Path]:
    """The first has nanobind."""
    for version in PYTHONS[:-1]:
        create(work / f"python-{version}", [f"python={version}"], [])
    older = [work / f"python-{version}/bin/python" for version in PYTHONS[:-1]]
    return [work / "toolchain/bin/python", *older]


def environment_for(work: Path, prefix: Path) -> dict[str, str]:
    """In it, a build finds the libraries in `prefix`, and none of the system's."""
    create(work / "toolchain", PROGRAMS, PYTHON_PACKAGES)
    programs = work / "toolchain/bin"
    names = {"CC": "gcc", "CXX": "g++", "AR": "gcc-ar", "RANLIB": "gcc-ranlib", "STRIP": "strip"}
    flags = f"-O2 -fPIC -ffile-prefix-map={work}=."
    return {
        **os.environ,
        **{key: f"{MACHINE}-conda-linux-gnu-{name}" for key, name in names.items()},
        "PATH": f"{programs}{os.pathsep}{os.environ['PATH']}",
        "PKG_CONFIG_LIBDIR": str(prefix / "lib/pkgconfig"),
        "PKG_CONFIG_PATH": "",
        "CFLAGS": flags,
        "CXXFLAGS": flags,
        "MAKEFLAGS": f"-j{len(os.sched_getaffinity(0))}",
    }
