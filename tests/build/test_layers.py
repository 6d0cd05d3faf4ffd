# SPDX-License-Identifier: LGPL-2.1-or-later
"""What each layer may include, as docs/architecture.md says, and each source's licence line."""

import re
from pathlib import Path

import pytest
from harness import CHECKOUT

FREESTANDING = {"stdarg.h", "stddef.h", "stdint.h"}
SHARED = ("core", "cpu", "gpu", "avfilter")


def sources(*folders):
    paths = (path for folder in folders for path in (CHECKOUT / folder).rglob("*"))
    return [path for path in paths if path.suffix in (".h", ".c", ".cpp", ".cu")]


def used_families(family):
    makefile = CHECKOUT / "filters" / family / "Makefile"
    named = makefile.exists() and re.search(r"cf_family,\w+,\w+,([\w ]+)", makefile.read_text())
    return named[1].split() if named else []


def may_include(path, header):
    """`path` is relative to the checkout, and `header` has its quotes or brackets."""
    top, folder, *rest = path.parts
    name, is_system = header[1:-1], header[0] == "<"

    def under(*prefixes):
        return not is_system and name.startswith(prefixes)

    if top == "bindings":
        is_algorithm = re.fullmatch(r"filters/(\w+)/\1\.h", name)
        return is_system or bool(is_algorithm) or under("bindings/", "filters/core/")
    if top == "cuda":
        own = (f"cuda/{folder}/", f"filters/{folder}/math/")
        return under("filters/core/", "cuda/common/", *own) or name.startswith("__clang_cuda")
    if folder == "core" or rest[0] == "math":
        return name in FREESTANDING or under("filters/core/", f"filters/{folder}/math/")
    if folder == "avfilter" or path.name.startswith("vf_"):
        return not under("cuda/", "bindings/")
    if is_system:
        return not name.startswith("libav") and (folder == "gpu" or "ffnvcodec" not in name)
    if folder in SHARED:
        return under("filters/core/", f"filters/{folder}/")
    layers = (f"filters/{each}/" for each in ("core", "cpu", "gpu", folder))
    used = [f"filters/{each}/{each}.h" for each in used_families(folder)]
    return (under(*layers) and "/vf_" not in name) or name in used


def test_each_layer_includes_only_what_it_may():
    includes = [
        (path.relative_to(CHECKOUT), header)
        for path in sources("filters", "cuda", "bindings")
        for header in re.findall(r'^\s*#\s*include\s*([<"].*[>"])', path.read_text(), re.M)
    ]
    assert len(includes) > 200
    assert [f"{path}: {header}" for path, header in includes if not may_include(path, header)] == []


@pytest.mark.parametrize(
    ("path", "header"),
    [
        ("filters/core/image.h", "<cmath>"),
        ("filters/core/image.h", '"filters/cpu/cpu.h"'),
        ("filters/dehaze/math/grid.h", '"cuda/common/reduce.h"'),
        ("filters/dehaze/math/grid.h", '"filters/guided/math/kernels.h"'),
        ("cuda/dehaze/apply.cu", '"filters/dehaze/dehaze.h"'),
        ("cuda/dehaze/apply.cu", '"cuda/gaussgrad/finish.h"'),
        ("filters/cpu/cpu.h", '"libavutil/mem.h"'),
        ("filters/gpu/gpu.cpp", "<libavutil/mem.h>"),
        ("filters/gpu/gpu.cpp", '"filters/cpu/cpu.h"'),
        ("filters/dehaze/cuda.cpp", '"filters/avfilter/filter.h"'),
        ("filters/dehaze/cuda.cpp", '"filters/guided/guided.h"'),
        ("filters/blockmatch/cpu.cpp", '"filters/blockmatch/vf_side_data.h"'),
        ("bindings/c/api.cpp", '"filters/dehaze/cpu.h"'),
    ],
)
def test_a_breach_is_noticed(path, header):
    assert not may_include(Path(path), header)


def is_source(path):
    suffixes = (".h", ".c", ".cpp", ".cu", ".py", ".pyi", ".mak", ".texi", ".build")
    if not path.is_file() or path.stat().st_size == 0:
        return False
    is_script = not path.suffix and path.read_bytes().startswith(b"#!")
    return path.suffix in suffixes or path.name == "Makefile" or is_script


def test_each_source_names_its_licence():
    folders = ".ci bench bindings build-aux cuda examples fate filters tests tools".split()
    paths = [path for folder in folders for path in (CHECKOUT / folder).rglob("*")]
    unmarked = [
        str(path)
        for path in filter(is_source, [*paths, CHECKOUT / "meson.build"])
        if "SPDX-License-Identifier: LGPL-2.1-or-later" not in path.read_text()[:120]
    ]
    assert unmarked == []
