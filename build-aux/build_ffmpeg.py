# SPDX-License-Identifier: LGPL-2.1-or-later
"""Patch, configure and make FFmpeg, each only if needed, and publish its programs."""

import argparse
import fcntl
import filecmp
import hashlib
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import source_tree
from source_tree import BuildError

PROGRAMS = ("ffmpeg", "ffprobe")
LINK_ORDER = ("avdevice", "avfilter", "avformat", "avcodec", "swresample", "swscale", "avutil")


def configure(objects: Path, args: list[str]) -> None:
    # Relative paths let the checkout's path hold spaces, which FFmpeg's build cannot quote.
    if not (objects / "src").is_symlink():
        objects.mkdir(exist_ok=True)
        (objects / "src").symlink_to("../ffmpeg-src")
    headers = "../nv-codec-headers"
    names = ("src/configure", "src/libavfilter/allfilters.c", f"{headers}/ffnvcodec.pc")
    inputs = [(objects / name).read_bytes() for name in names]
    wanted = hashlib.sha256(repr((args, inputs)).encode()).hexdigest()
    stamp = objects / "configure.stamp"
    if stamp.is_file() and stamp.read_text() == wanted:
        return

    stamp.unlink(missing_ok=True)
    search_path = os.pathsep.join(filter(None, [headers, os.environ.get("PKG_CONFIG_PATH")]))
    print("Configuring FFmpeg", flush=True)
    # With --quiet it would rewrite headers that have not changed, and all would compile again.
    command = ["src/configure", *args]
    environment = os.environ | {"PKG_CONFIG_PATH": search_path}
    done = subprocess.run(command, cwd=objects, env=environment, stdout=subprocess.PIPE, text=True)
    if done.returncode:
        print(done.stdout, file=sys.stderr)
        raise BuildError(f"FFmpeg's configure failed. Its log is {objects}/ffbuild/config.log.")
    write_link_args(objects)
    stamp.write_text(wanted)


def write_link_args(objects: Path) -> None:
    """Write the compiler response file that links a program against the static libraries."""
    config = (objects / "ffbuild/config.mak").read_text()
    enabled = [name for name in LINK_ORDER if f"\nCONFIG_{name.upper()}=yes" in config]
    archives = shlex.join(str(objects / f"lib{name}/lib{name}.a") for name in enabled)
    system = re.findall(rf"^EXTRALIBS(?:-(?:{'|'.join(enabled)}))?=(.*)", config, re.M)
    (objects / "link.args").write_text("\n".join([archives, *system]) + "\n")


def make(objects: Path, with_library: bool) -> None:
    """With a count of the steps in place of their names."""
    jobs = [] if "-j" in os.environ.get("MAKEFLAGS", "") else [f"-j{len(os.sched_getaffinity(0))}"]
    command = ["make", "--silent", *jobs, *PROGRAMS]
    # In a file, so that `meson install` and a make by hand take the same objects.
    (objects / "clearframe.mak").write_text("CF_LIBRARY = ..\n" * with_library)
    plan = subprocess.run([*command, "--dry-run"], cwd=objects, capture_output=True, text=True)
    if not (plan.stdout or plan.returncode):
        return
    total, done = max(len(re.findall(r'^printf "\w+\\t', plan.stdout, re.M)), 1), 0
    with subprocess.Popen(command, cwd=objects, stdout=subprocess.PIPE, text=True) as process:
        for line in process.stdout or []:
            if not re.match(r"[A-Z0-9]+\t", line):
                print(line, end="", flush=True)
                continue
            done += 1
            if sys.stdout.isatty() or done % 100 == 0 or done == total:
                end = "\r" if sys.stdout.isatty() and done < total else "\n"
                print(f"Building FFmpeg: step {done} of {max(total, done)}", end=end, flush=True)
    if process.returncode:
        raise BuildError("FFmpeg's make failed; the compiler's message is above.")


def publish(program: Path, folder: Path) -> None:
    """Replace by rename, so that a running or starting copy is never half written."""
    target = folder / program.name
    if not (target.exists() and filecmp.cmp(program, target)):
        Path(shutil.copy2(program, target.with_suffix(".new"))).replace(target)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path, help="FFmpeg tarball or tree")
    parser.add_argument("build", type=Path, help="Meson's build folder")
    parser.add_argument("configure_args", nargs="*")
    parser.add_argument("--with-library", action="store_true", help="take its objects and PTX")
    parser.add_argument("--configure-only", action="store_true")
    args = parser.parse_args()
    objects = args.build / "ffmpeg-build"
    with (args.build / "ffmpeg.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        source_tree.update(args.source, args.build / "ffmpeg-src")
        configure(objects, args.configure_args)
        if args.configure_only:
            return
        make(objects, args.with_library)
        for name in PROGRAMS:
            publish(objects / name, args.build)


if __name__ == "__main__":
    try:
        main()
    except BuildError as error:
        sys.exit(str(error))
