# SPDX-License-Identifier: LGPL-2.1-or-later
"""The options that `ffmpeg -h filter=` prints, against FFmpeg's filters.texi and docs/."""

import re
import subprocess

import pytest
from harness import CHECKOUT
from option_docs import read_options, updated_pages, with_defaults_in_table, with_defaults_in_texi
from registration import filter_pages

FILTERS = [
    pytest.param(name, marks=[pytest.mark.cuda] * name.endswith("_cuda")) for name in filter_pages()
]


def section(manual, name):
    text = re.search(rf"^@section {name}\n(.*?)^@(?:section|chapter)", manual, re.M | re.S)[1]
    twin = re.search(r"same options and commands as @ref\{(\w+)\}", text)
    return section(manual, twin[1]) if twin else text


def disagreements(options, text):
    """Where a section of filters.texi says something else than the filter does."""
    # Folding the inner tables leaves the options as the only items at the start of a line.
    text = re.sub(r"@table @samp.*?@end table", lambda m: m[0].replace("\n", " "), text, flags=re.S)
    table, rest = text.split("\n@end table\n")
    entries = dict(re.findall(r"^@item (\w+)\n(.*?)(?=^@item |\Z)", table, re.M | re.S))
    if list(entries) != list(options):
        yield f"the options are {list(options)}"
        return
    for name, option in options.items():
        entry = " ".join(entries[name].split())
        default = re.search(r"Default is @code\{(.*?)\}", entry)[1]
        if (re.findall(r"@item (\w+)", entry) or [default] * bool(option.values)) != list(
            option.values
        ):
            yield f"the values of {name}"
        if option.limits and not option.values:
            stated = re.search(r"Range is (\S+) to (\S+)\.( |$)", entry)
            if not stated or [float(stated[1]), float(stated[2])] != [*map(float, option.limits)]:
                yield f"the range of {name}"
    commands = re.findall(r"@option\{(\w+)\}", rest)
    if "all the above options" in rest:
        commands = list(options)
    if commands != [name for name, option in options.items() if option.is_command]:
        yield "the commands"


@pytest.fixture(scope="module")
def texi(build_dir):
    path = build_dir / "ffmpeg-src/doc/filters.texi"
    if not path.exists():
        pytest.skip("needs FFmpeg's source, and this build folder has only the programs")
    return path


@pytest.mark.parametrize("name", FILTERS)
def test_the_manuals_agree_with_the_options(build_dir, texi, name):
    options = read_options(build_dir / "ffmpeg", name)
    assert all(option.help for option in options.values())
    wrong = list(disagreements(options, section(texi.read_text(), name)))
    assert not wrong, "correct the filter's .texi file"
    page = (CHECKOUT / f"docs/{name.removesuffix('_cuda')}.md").read_text()
    table = re.search(r"^\| Option .*?\n\n", page, re.M | re.S)[0]
    assert set(re.findall(r"`(\w+)`", "".join(re.findall(r"^\|[^|]*", table, re.M)))) == {*options}


def test_the_pages_have_the_filters_defaults(build_dir):
    pages = updated_pages(build_dir / "ffmpeg")
    assert len(pages) > 6
    stale = [path.name for path, text in pages.items() if path.read_text() != text]
    assert not stale, "run tools/update-docs"


def test_a_changed_default_reaches_both_pages(build_dir):
    options = read_options(build_dir / "ffmpeg", "dehaze")
    options["strength"].default = "0.5"
    options["temporal"].values["auto"] = "7; 0 in classic mode"
    table = with_defaults_in_table((CHECKOUT / "docs/dehaze.md").read_text(), options)
    assert re.search(r"`strength` \|[^|]*\| `0.5` \|", table)
    assert "| `auto`: 7; 0 in classic mode |" in table
    texi = with_defaults_in_texi((CHECKOUT / "filters/dehaze/dehaze.texi").read_text(), options)
    assert "Range is -1 to 2. Default is @code{0.5}." in texi
    assert "Default is @code{auto}: 7; 0 in classic mode." in texi


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ("@item step", "@item stride", "the options are"),
        ("1 to 128", "1 to 64", "the range of radius"),
        ("@item gaussian", "@item cubic", "the values of subpixel"),
        (", @option{clean}", "", "the commands"),
    ],
)
def test_a_wrong_manual_is_noticed(build_dir, texi, old, new, complaint):
    text = section(texi.read_text(), "blockmatch").replace(old, new)
    (found,) = disagreements(read_options(build_dir / "ffmpeg", "blockmatch"), text)
    assert found.startswith(complaint)


def test_the_manual_still_builds(build_dir, texi):
    include = ["-I", build_dir / "ffmpeg-build/doc"]
    command = ["makeinfo", "--plaintext", *include, texi.with_name("ffmpeg-filters.texi")]
    assert "dehaze_cuda" in subprocess.check_output(command, text=True)


def test_every_link_between_the_pages_leads_somewhere():
    broken = []
    for page in [CHECKOUT / "README.md", *CHECKOUT.glob("docs/*.md")]:
        prose = re.sub(r"```.*?```", "", page.read_text(), flags=re.S)
        for path, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", prose):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert not broken


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}
