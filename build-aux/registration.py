# SPDX-License-Identifier: LGPL-2.1-or-later
"""Enter our filters in FFmpeg's lists: its table of filters, its configure and its manual."""

import re
from collections.abc import Callable
from pathlib import Path

FILTERS = Path(__file__).resolve().parent.parent / "filters"


def filter_pages(filters: Path = FILTERS) -> dict[str, str]:
    """Each filter that a family defines, and its section of the manual."""
    pages = {}
    for source in sorted(filters.glob("*/vf_*.cpp")):
        for name in re.findall(r"^CF_DEFINE_FILTER\(\s*(\w+)", source.read_text("utf-8"), re.M):
            page = source.with_name(f"{name}.texi")
            pages[name] = page.read_text("utf-8") if page.exists() else ""
    return pages


def in_order(text: str, entries: str, name: str, entry: str) -> str:
    """Put `entry` after the last match of `entries` whose first group sorts before `name`."""
    found = list(re.finditer(entries, text, re.M | re.S))
    earlier = [match for match in found if match[1] < name]
    at = max(earlier, key=lambda match: match[1]).end() if earlier else found[0].start()
    return text[:at] + entry + text[at:]


def declare(text: str, name: str, _page: str) -> str:
    line = f"extern const FFFilter ff_vf_{name};\n"
    return text if line in text else in_order(text, r"^extern[^\n]* ff_vf_(\w+);\n", name, line)


def require_cuda(text: str, name: str, _page: str) -> str:
    lines = f'{name}_filter_deps="ffnvcodec"\n{name}_filter_deps_any="cuda_nvcc cuda_llvm"\n'
    if not name.endswith("_cuda") or f"\n{lines}" in text:
        return text
    return in_order(text, r'^(\w+)_filter_deps_any="cuda_nvcc cuda_llvm"\n', name, lines)


def describe(text: str, name: str, page: str) -> str:
    title = "CUDA Video Filters" if name.endswith("_cuda") else "Video Filters"
    start = text.index(f"@chapter {title}\n")
    end = text.index("@c man end", start)
    sections = r"^(?:@anchor\{\w+\}\n)?@section (\w+).*?(?=^(?:@anchor\{\w+\}\n)?@section|\Z)"
    chapter = in_order(text[start:end], sections, name, page and page + "\n")
    return text[:start] + chapter + text[end:]


EDITS: dict[str, Callable[[str, str, str], str]] = {
    "libavfilter/allfilters.c": declare,
    "configure": require_cuda,
    "doc/filters.texi": describe,
}


def register(tree: Path, pages: dict[str, str]) -> None:
    for path, edit in EDITS.items() if pages else ():
        text = (tree / path).read_text("utf-8")
        for name, page in pages.items():
            text = edit(text, name, page)
        (tree / path).write_text(text, "utf-8")
