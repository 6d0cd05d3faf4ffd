# SPDX-License-Identifier: LGPL-2.1-or-later
"""Install FFmpeg's static libraries, headers and pkg-config files. Meson runs this."""

import os
import subprocess
import sys
from pathlib import Path

build, private_folder = sys.argv[1:]
home = Path(os.environ["MESON_INSTALL_DESTDIR_PREFIX"], private_folder)
# FFmpeg is configured with no prefix, so that changing Meson's rebuilds nothing.
command = ["make", "--silent", "install-libs", "install-headers", "DESTDIR=", f"prefix={home}"]
subprocess.run(command, cwd=Path(build, "ffmpeg-build"), check=True)
for package in home.glob("lib/pkgconfig/*.pc"):
    _, fields = package.read_text().split("\n\n", 1)
    places = "prefix=${pcfiledir}/../..\nlibdir=${prefix}/lib\nincludedir=${prefix}/include\n"
    package.write_text(f"{places}\n{fields}")
