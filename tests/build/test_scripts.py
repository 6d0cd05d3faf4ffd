# SPDX-License-Identifier: LGPL-2.1-or-later
"""The scripts that fetch, patch and publish FFmpeg, and what the build leaves."""

import hashlib
import shutil
import subprocess
from pathlib import Path

import build_ffmpeg
import fetch_source
import pytest
import registration
import source_tree
from harness import CHECKOUT
from source_tree import BuildError


def write_patch(path, target, old, new):
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"--- a/{target}\n+++ b/{target}\n@@ -1 +1 @@\n-{old}\n+{new}\n")


@pytest.fixture
def source(tmp_path):
    """A stand-in for FFmpeg's tree."""
    tree = tmp_path / "a source"
    (tree / "libavfilter").mkdir(parents=True)
    for name, text in {"RELEASE": "9.0.2", "one.c": "one", "two.c": "two"}.items():
        (tree / name).write_text(text + "\n")
    return tree


def test_a_changed_series_touches_only_the_files_that_change(source, tmp_path):
    patches, tree = tmp_path / "patches", tmp_path / "tree"
    write_patch(patches / "1.patch", "one.c", "one", "ONE")
    source_tree.update(source, tree, patches, tmp_path / "no filters")
    before = {name: (tree / name).stat().st_mtime_ns for name in ("one.c", "two.c")}

    write_patch(patches / "2.patch", "two.c", "two", "TWO")
    source_tree.update(source, tree, patches, tmp_path / "no filters")
    assert (tree / "two.c").read_text() == "TWO\n"
    assert (tree / "two.c").stat().st_mtime_ns > before["two.c"]
    assert (tree / "one.c").stat().st_mtime_ns == before["one.c"]

    (patches / "1.patch").unlink()
    source_tree.update(source, tree, patches, tmp_path / "no filters")
    assert (tree / "one.c").read_text() == "one\n"
    assert (source / "two.c").read_text() == "two\n"
    assert (tree / "libavfilter/clearframe/filters/Makefile").samefile(
        CHECKOUT / "filters/Makefile"
    )


@pytest.mark.parametrize(("release", "expected"), [("9.0", "one\n"), ("8.1.2", "old\n")])
def test_a_release_gets_only_its_own_extra_patches(source, tmp_path, release, expected):
    (source / "RELEASE").write_text(release)
    (tmp_path / "patches").mkdir()
    write_patch(tmp_path / "patches/8.1/1.patch", "one.c", "one", "old")
    tarball = shutil.make_archive(tmp_path / "ffmpeg", "xztar", tmp_path, source.name)
    source_tree.update(
        Path(tarball), tmp_path / "tree", tmp_path / "patches", tmp_path / "no filters"
    )
    assert (tmp_path / "tree/one.c").read_text() == expected


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("RELEASE", "7.1.5", "7.1.5 is not supported. Use 9.0 or 8.1"),
        ("RELEASE", "9.0.git", "not supported"),
        ("config.h", "", "make distclean"),
        ("one.c", "edited", "1.patch does not apply"),
    ],
)
def test_an_unfit_source_is_refused_before_anything_is_written(
    source, tmp_path, name, text, message
):
    write_patch(tmp_path / "patches/1.patch", "one.c", "one", "ONE")
    (source / name).write_text(text)
    with pytest.raises(BuildError, match=message):
        source_tree.update(source, tmp_path / "tree", tmp_path / "patches", tmp_path / "no filters")
    assert not (tmp_path / "tree").exists()


def test_a_new_family_is_registered_from_its_folder(tmp_path):
    lists = {
        "libavfilter/allfilters.c": "extern const FFFilter ff_vf_{};\n",
        "configure": '{0}_filter_deps="ffnvcodec"\n{0}_filter_deps_any="cuda_nvcc cuda_llvm"\n',
        "doc/filters.texi": "@section {0}\nOf {0}.\n\n",
    }

    def contents(path, plain, cuda):
        cpu, gpu = ("".join(map(lists[path].format, names.split())) for names in (plain, cuda))
        if path.endswith(".texi"):
            chapters = {"Video Filters": cpu, "CUDA Video Filters": gpu}.items()
            return "".join(f"@chapter {title}\n{text}@c man end\n" for title, text in chapters)
        if path == "configure":
            return gpu
        return "".join(sorted((cpu + gpu).splitlines(keepends=True)))

    for path in lists:
        (tmp_path / path).parent.mkdir(exist_ok=True)
        (tmp_path / path).write_text(contents(path, "a z", "a_cuda z_cuda"))
    family = tmp_path / "filters/new"
    family.mkdir(parents=True)
    (family / "vf_new.cpp").write_text(
        "CF_DEFINE_FILTER(new, …);\nCF_DEFINE_FILTER(\n  new_cuda, …"
    )
    for name in ("new", "new_cuda"):
        (family / f"{name}.texi").write_text(f"@section {name}\nOf {name}.\n")

    registration.register(tmp_path, registration.filter_pages(family.parent))
    for path in lists:
        assert (tmp_path / path).read_text() == contents(path, "a new z", "a_cuda new_cuda z_cuda")


DEBIAN_LISTING = """Package: ffmpeg
Version: 7:{0}-1
Checksums-Sha256:
 {1} 5000 ffmpeg_{0}-1.dsc
 {2} 11000000 ffmpeg_{0}.orig.tar.xz
 {1} 520 ffmpeg_{0}.orig.tar.xz.asc

"""


def test_when_debian_moves_on_the_message_gives_the_new_pin():
    release = fetch_source.RELEASES["ffmpeg-9.0"]
    listing = "".join(DEBIAN_LISTING.format(v, "0" * 64, "a" * 64) for v in ("9.1", "9.0.99"))
    with pytest.raises(BuildError, match=f"pins.txt.*\n +ffmpeg-9.0 9.0.99 {'a' * 64}$"):
        fetch_source.debian_version(release, listing)
    with pytest.raises(BuildError, match="no longer has version 9.0.* only 9.1$"):
        fetch_source.debian_version(release, DEBIAN_LISTING.format("9.1", "0" * 64, "a" * 64))
    pinned = DEBIAN_LISTING.format(release.version, "0" * 64, "a" * 64)
    assert fetch_source.debian_version(release, listing + pinned) == f"7:{release.version}-1"


def test_only_a_download_with_the_pinned_hash_is_kept(tmp_path):
    served, cache = tmp_path / "served", tmp_path / "cache"
    release = fetch_source.Release(
        "x", "1", served.as_uri(), (hashlib.sha256(b"good").hexdigest(),)
    )
    with pytest.raises(BuildError, match="save it as .*x-1.tar"):
        fetch_source.fetch(release, cache, ["upstream"])

    served.write_bytes(b"bad")
    with pytest.raises(BuildError, match="pinned SHA-256"):
        fetch_source.fetch(release, cache, ["upstream"])
    assert not list(cache.iterdir())

    served.write_bytes(b"good")
    fetch_source.fetch(release, cache, ["upstream"]).write_bytes(b"damaged in the cache")
    assert fetch_source.fetch(release, cache, ["upstream"]).read_bytes() == b"good"
    served.unlink()
    assert fetch_source.fetch(release, cache, ["upstream"]).read_bytes() == b"good"


def test_a_program_in_use_is_replaced_whole(tmp_path):
    made = tmp_path / "objects/ffmpeg"
    made.parent.mkdir()
    made.write_text("first")
    build_ffmpeg.publish(made, tmp_path)
    with (tmp_path / "ffmpeg").open() as in_use:
        made.write_text("the second")
        build_ffmpeg.publish(made, tmp_path)
        assert in_use.read() == "first"
    assert (tmp_path / "ffmpeg").read_text() == "the second"


def test_ffmpeg_needs_no_cxx_runtime(build_dir):
    needed = subprocess.check_output(["readelf", "--dynamic", build_dir / "ffmpeg"], text=True)
    assert "libc.so" in needed
    assert "libstdc++" not in needed


def selected_objects(tmp_path, *enabled):
    """What filters/Makefile adds to libavfilter for a made-up set of sources."""
    ours = tmp_path / "libavfilter/clearframe"
    names = """filters/avfilter/frame.cpp filters/avfilter/cuda_frame.c filters/cpu/rows.cpp
        filters/gpu/gpu.cpp filters/dehaze/vf_dehaze.cpp filters/dehaze/cpu_auto.cpp
        filters/dehaze/cuda.cpp filters/used/vf_used.cpp filters/used/cpu_used.cpp
        filters/other/other.cpp cuda/dehaze/apply.cu cuda/used/pass.cu cuda/other/other.cu"""
    for name in names.split():
        (ours / name).parent.mkdir(parents=True, exist_ok=True)
        (ours / name).touch()
    (ours / "filters/dehaze/Makefile").write_text("$(eval $(call cf_family,dehaze,DEHAZE,used))\n")
    settings = ["SRC_PATH=.", *(f"CONFIG_{name}_FILTER=yes" for name in enabled)]
    (tmp_path / "show.mak").write_text("show: ; @echo $(OBJS)\n")
    command = ["make", "-s", "-f", CHECKOUT / "filters/Makefile", "-f", "show.mak", "show"]
    objects = subprocess.check_output([*command, *settings], cwd=tmp_path, text=True).split()
    return {Path(name).stem for name in objects}


def test_each_filter_brings_only_its_own_objects(tmp_path):
    assert selected_objects(tmp_path) == set()
    both = {"frame", "framesync", "vf_dehaze"}
    assert selected_objects(tmp_path, "DEHAZE") == both | {"rows", "cpu_auto", "cpu_used"}
    assert selected_objects(tmp_path, "DEHAZE_CUDA") == both | {
        *("cuda_frame", "gpu", "cuda", "cf_dehaze_apply.ptx", "cf_used_pass.ptx")
    }
