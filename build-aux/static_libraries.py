# SPDX-License-Identifier: LGPL-2.1-or-later
"""Build the libraries that the packaged ffmpeg links, from pinned sources, into one prefix."""

import re
import shutil
import subprocess
from pathlib import Path

from fetch_source import RELEASES, cached_tarball
from source_tree import BuildError, unpack

# Each runs in a shell in the library's tree.
MAKE = "make && make install"
CONFIGURE = './configure --prefix="$PREFIX" --disable-shared --enable-static'
CMAKE = (
    'cmake -GNinja -DCMAKE_INSTALL_PREFIX="$PREFIX" -DCMAKE_INSTALL_LIBDIR=lib'
    ' -DCMAKE_PREFIX_PATH="$PREFIX" -DCMAKE_BUILD_TYPE=Release -DENABLE_SHARED=OFF'
)
MESON = (
    'meson setup out --prefix="$PREFIX" --libdir=lib --buildtype=release --default-library=static'
    " --wrap-mode=nodownload --auto-features=disabled"
)
NINJA = "ninja -C out install"
X265 = f"{CMAKE} source -DENABLE_CLI=OFF -DENABLE_LIBNUMA=OFF"
X265_DEEP = f"{X265} -DHIGH_BIT_DEPTH=ON -DEXPORT_C_API=OFF"

# In the order of their dependencies.
RECIPES = {
    "zlib": './configure --prefix="$PREFIX" --static && make libz.a && make install',
    "openssl": './Configure --prefix="$PREFIX" --libdir=lib --openssldir=/etc/ssl no-shared no-apps'
    " no-tests no-docs no-module no-engine no-legacy no-autoload-config"
    " && make build_libs && make install_dev",
    "srt": f"{CMAKE} -B out -DENABLE_APPS=OFF && {NINJA}",
    "x264": './configure --prefix="$PREFIX" --enable-static --enable-pic --disable-cli'
    f" --disable-opencl && {MAKE}",
    # One build for each depth. The 8-bit one passes calls on to the others.
    "x265": f"{X265_DEEP} -B 12 -DMAIN12=ON && ninja -C 12 && {X265_DEEP} -B 10 && ninja -C 10"
    f" && {X265} -B out -DLINKED_10BIT=ON -DLINKED_12BIT=ON -DEXTRA_LIB=none && {NINJA}"
    " && printf '%s\\n' \"create $PREFIX/lib/libx265.a\" addlib\\ {out,10,12}/libx265.a save end"
    ' | "$AR" -M',
    "dav1d": f"{MESON} -Denable_tools=false -Denable_tests=false && {NINJA}",
    "libvpx": f"{CONFIGURE} --enable-pic --enable-vp9-highbitdepth --disable-examples"
    f" --disable-tools --disable-docs --disable-unit-tests && {MAKE}",
    "opus": f"{CONFIGURE} --disable-doc --disable-extra-programs && {MAKE}",
    "zimg": f"./autogen.sh && {CONFIGURE} && {MAKE}",
    "freetype": f"{MESON} -Dzlib=system -Dmmap=enabled && {NINJA}",
    "harfbuzz": f"{MESON} -Dfreetype=enabled && {NINJA}",
    "expat": f"{CMAKE} expat -B out -DEXPAT_SHARED_LIBS=OFF -DEXPAT_BUILD_TOOLS=OFF"
    f" -DEXPAT_BUILD_EXAMPLES=OFF -DEXPAT_BUILD_TESTS=OFF && {NINJA}",
    # It reads the fonts and settings of whichever system it runs on.
    "fontconfig": f"{CONFIGURE} --sysconfdir=/etc --localstatedir=/var --datadir=/usr/share"
    " --disable-docs --disable-nls && make -C fc-case && make -C fc-lang && make -C src install"
    " && make -C fontconfig install && make install-pkgconfigDATA",
}
LICENCE_FILES = re.compile(r"(COPYING|LICEN[CS]E|PATENTS|FTL\.TXT)", re.I)


def keep_licences(tree: Path, folder: Path) -> None:
    files = [path for pattern in ("*", "docs/*") for path in tree.glob(pattern)]
    texts = [path for path in files if LICENCE_FILES.match(path.name) and path.is_file()]
    if not texts:
        raise BuildError(f"{tree} has no licence file to ship.")
    folder.mkdir(parents=True, exist_ok=True)
    for text in texts:
        shutil.copyfile(text, folder / text.name)


def build(name: str, prefix: Path, environment: dict[str, str]) -> None:
    """Unless it is there already, from the same pin and recipe."""
    work, wanted = prefix / "work" / name, repr((RELEASES[name], RECIPES[name]))
    stamp, log = work.with_suffix(".stamp"), work.with_suffix(".log")
    if stamp.is_file() and stamp.read_text() == wanted:
        return
    shutil.rmtree(work, ignore_errors=True)
    work.mkdir(parents=True)
    tree = unpack(cached_tarball(name), work)
    keep_licences(tree, prefix / "licenses" / name)
    with log.open("w") as output:
        done = subprocess.run(
            ["bash", "-c", RECIPES[name]],
            cwd=tree,
            env=environment | {"PREFIX": str(prefix)},
            stdout=output,
            stderr=subprocess.STDOUT,
            check=False,
        )
    if done.returncode:
        raise BuildError(f"{name} failed to build. Its log is {log}.")
    shutil.rmtree(work)
    stamp.write_text(wanted)


def build_all(prefix: Path, environment: dict[str, str]) -> None:
    for number, name in enumerate(RECIPES, 1):
        print(f"Library {number} of {len(RECIPES)}: {name}", flush=True)
        build(name, prefix, environment)
    # The C++ libraries ask for the compiler's shared runtime, which an old system lacks.
    for package in prefix.glob("lib/pkgconfig/*.pc"):
        text = re.sub(r" -l(gcc_s|gcc|c|none)(?= |$)", "", package.read_text(), flags=re.M)
        package.write_text(text.replace(" -lstdc++", " -l:libstdc++.a"))
