# SPDX-License-Identifier: LGPL-2.1-or-later
"""What `meson install` gives. With --slow-builds, also from a release tarball and from a clone."""

import os
import shlex
import shutil
import subprocess

import numpy as np
import pytest
from harness import from_rgb, hazy_scene
from tools.user import TOOL, User

CHECKOUT = TOOL.parent.parent
COMMANDS = {"clearframe", "dehaze", "dehaze-fleet", "clearframe-ffmpeg", "clearframe-ffprobe"}


def run(*command, **options):
    return subprocess.run(command, check=True, **options)


@pytest.fixture(scope="module")
def prefix(build_dir, tmp_path_factory):
    """Staged with DESTDIR and then moved, as a package is."""
    if not (build_dir / "ffmpeg-build/Makefile").exists():
        pytest.skip("needs FFmpeg's build tree, and this build folder has only the programs")
    folder = tmp_path_factory.mktemp("install")
    library = build_dir / "ffmpeg-build/libavfilter/libavfilter.a"
    built = library.stat().st_mtime_ns
    run("meson", "install", "-C", build_dir, "--no-rebuild", "--destdir", folder / "stage")
    assert library.stat().st_mtime_ns == built, "installing has compiled something"
    (private,) = folder.glob("stage/**/lib/clearframe")
    yield private.parent.parent.rename(folder / "a prefix")
    shutil.rmtree(folder)


def assert_it_works(prefix, folder):
    user = User(prefix / "lib/clearframe/bin", folder, real_gpu=True)
    del user.env["CLEARFRAME_BIN"]
    user.env["PATH"] = f"{prefix}/bin:{os.defpath}"
    user.env["PARALLEL_HOME"] = str(folder)
    pictures = [from_rgb(hazy_scene(64, 48), "yuv420p").pack()] * 24
    (folder / "in.yuv").write_bytes(b"".join(pictures))
    user.succeed(*"clearframe-ffmpeg -s 64x48 -i in.yuv -c:v ffv1 in.mkv".split())
    said = user.succeed(*"dehaze in.mkv one.mkv --cpu temporal=1 -- -c:v ffv1".split())
    assert bytes(prefix / "lib/clearframe/bin/ffmpeg") in said
    user.succeed(*"dehaze-fleet in.mkv many.mkv --cpu --chunk=0.3 temporal=1 -- -c:v ffv1".split())
    assert user.samples("one.mkv").std() > user.samples("in.mkv").std()
    assert np.array_equal(user.samples("many.mkv"), user.samples("one.mkv"))


def test_nothing_shadows_the_systems_ffmpeg(prefix):
    assert set(os.listdir(prefix)) == {"bin", "include", "lib", "share"}
    assert set(os.listdir(prefix / "bin")) == COMMANDS
    assert os.listdir(prefix / "include") == ["clearframe.h"]
    assert all("lib/clearframe/" in str(path) for path in prefix.rglob("libav*"))
    assert not list(prefix.rglob("libcuda*"))


def test_the_installed_tools_work(prefix, tmp_path):
    assert_it_works(prefix, tmp_path)


def test_the_installed_tools_say_what_pictures_need(prefix, build_dir, tmp_path):
    user = User(prefix / "lib/clearframe/bin", tmp_path, real_gpu=True)
    user.env |= {"PATH": os.defpath, "XDG_DATA_HOME": str(tmp_path)}
    user.make("in.png")
    tool = prefix / "bin/dehaze"
    assert "clearframe install pictures" in user.refusal("in.png", "out.png", tool=tool)
    (tmp_path / "clearframe/venv/bin").mkdir(parents=True)
    python = tmp_path / "clearframe/venv/bin/python"
    python.write_text(f'#!/bin/sh\nexec "{CHECKOUT}/build/venv/bin/python" "$@"\n')
    python.chmod(0o755)
    assert b"Wrote out.png" in user.succeed(tool, "in.png", "out.png")


def test_the_library_links_through_pkg_config(prefix, ffmpeg, tmp_path):
    (package,) = prefix.rglob("clearframe.pc")
    flags = subprocess.check_output(
        ["pkg-config", "--cflags", "--libs", "clearframe"],
        env=os.environ | {"PKG_CONFIG_PATH": str(package.parent)},
        text=True,
    )
    source, program = prefix / "share/doc/clearframe/examples/dehaze.c", tmp_path / "example"
    strict = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror"]
    run(
        "cc",
        *strict,
        source,
        *shlex.split(flags),
        f"-Wl,-rpath,{package.parent.parent}",
        "-o",
        program,
    )
    frames = [from_rgb(hazy_scene(64, 48) * light, "rgb24") for light in (1, 0.95)]
    hazy = b"".join(frame.pack() for frame in frames)
    clear = run(program, "64x48", "0.8", input=hazy, capture_output=True).stdout
    assert clear == b"".join(f.pack() for f in ffmpeg.filter("dehaze=strength=0.8", frames).frames)


@pytest.mark.cuda
def test_the_c_example_links_through_pkg_config_and_dehazes(prefix, ffmpeg, tmp_path):
    environment = os.environ | {"PKG_CONFIG_PATH": str(prefix / "lib/clearframe/lib/pkgconfig")}
    query = "pkg-config --cflags --libs libavfilter libavutil".split()
    flags = shlex.split(subprocess.check_output(query, env=environment, text=True))
    source, program = prefix / "share/doc/clearframe/examples/dehaze_cuda.c", tmp_path / "example"
    run("cc", "-Wall", "-Wextra", "-Werror", source, *flags, "-o", program)

    frames = [from_rgb(hazy_scene(64, 48) * light, "nv12") for light in (1, 0.8)]
    hazy = b"".join(frame.pack() for frame in frames)
    options = {"env": ffmpeg.environment(), "capture_output": True}
    clear = run(program, "64x48", input=hazy, **options).stdout
    expected = ffmpeg.filter("dehaze", frames, backend="cuda").frames
    assert hazy != clear == b"".join(frame.pack() for frame in expected)
    assert b"whole frame" in subprocess.run([program, "64x48"], input=b"x", **options).stderr


@pytest.mark.parametrize("origin", ["tarball", "clone"])
def test_a_fresh_copy_of_the_last_commit_installs(pytestconfig, tmp_path, origin):
    if not pytestconfig.getoption("--slow-builds"):
        pytest.skip("builds a small FFmpeg: run with --slow-builds")
    source, prefix = tmp_path / "clone", tmp_path / "prefix"
    options = [f"--prefix={prefix}", "-Dffmpeg_size=small", "-Dtests=disabled"]
    run("git", "clone", CHECKOUT.as_uri(), source)
    if origin == "tarball":
        run("meson", "setup", "build", *options, cwd=source)
        run("meson", "dist", "-C", "build", "--no-tests", cwd=source)
        shutil.unpack_archive(next(source.glob("build/meson-dist/*.tar.xz")), tmp_path)
        shutil.rmtree(source)
        (source,) = tmp_path.glob("clearframe-*")
        options.append("-Dinstall_as_ffmpeg=true")
    run("meson", "setup", "build", *options, cwd=source)
    run("meson", "install", "-C", "build", cwd=source)
    shutil.rmtree(source)
    asked_for = {"ffmpeg", "ffprobe"} if origin == "tarball" else set()
    assert set(os.listdir(prefix / "bin")) == COMMANDS | asked_for
    assert_it_works(prefix, tmp_path)
