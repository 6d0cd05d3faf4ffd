"""The options that `ffmpeg -h filter=` prints, against FFmpeg's filters.texi and docs/."""

import re
import subprocess
from dataclasses import dataclass, field

import pytest
from harness import CHECKOUT

FILTERS = [
    pytest.param(folder.name + suffix, marks=[pytest.mark.cuda] if suffix else [])
    for folder in sorted((CHECKOUT / "filters").iterdir())
    for suffix, sources in (("", "cpu*.cpp"), ("_cuda", "cuda*.cpp"))
    if (folder / "math").is_dir() and any(folder.glob(sources))
]


@dataclass
class Option:
    kind: str
    is_command: bool
    help: str
    default: str
    limits: tuple[str, str] | None
    values: list[str] = field(default_factory=list)


def read_options(ffmpeg, name):
    listing = ffmpeg.run("-h", f"filter={name}").stdout.decode()
    own = listing.split(f"{name} AVOptions:\n")[1].split("\n\n")[0]
    options = {}
    for line in own.splitlines():
        if found := re.fullmatch(r'   (\w+) +<(\w+)> +(\S+) (.*) \(default "?(.*?)"?\)', line):
            limits = re.search(r" ?\(from (\S+) to (\S+)\)$", found[4])
            help = found[4].removesuffix(limits[0] if limits else "")
            option = Option(found[2], "T" in found[3], help, found[5], limits and limits.groups())
            options[found[1]] = option
        else:
            value = re.fullmatch(r"     (\w+) +\S* +[.A-Z]{11} \S.*", line)
            assert value, f"no help in: {line}"
            option.values.append(value[1])
    assert options
    return options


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
        # ffmpeg prints the number that stands for a named default of a float.
        named = option.kind == "double" and option.values and option.default == option.limits[0]
        if default != (option.values[0] if named else option.default):
            yield f"the default of {name}"
        if (re.findall(r"@item (\w+)", entry) or [default] * bool(option.values)) != option.values:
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
def test_the_manuals_agree_with_the_options(ffmpeg, texi, name):
    options = read_options(ffmpeg, name)
    assert all(option.help for option in options.values())
    wrong = list(disagreements(options, section(texi.read_text(), name)))
    assert not wrong, "correct patches/0007-filters-texi.patch"
    page = (CHECKOUT / f"docs/{name.removesuffix('_cuda')}.md").read_text()
    table = re.search(r"^\| Option .*?\n\n", page, re.M | re.S)[0]
    assert set(re.findall(r"`(\w+)`", "".join(re.findall(r"^\|[^|]*", table, re.M)))) == {*options}


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ("@item step", "@item stride", "the options are"),
        ("@code{15}", "@code{13}", "the default of block"),
        ("1 to 128", "1 to 64", "the range of radius"),
        ("@item gaussian", "@item cubic", "the values of subpixel"),
        (", @option{clean}", "", "the commands"),
    ],
)
def test_a_wrong_manual_is_noticed(ffmpeg, texi, old, new, complaint):
    text = section(texi.read_text(), "blockmatch").replace(old, new)
    (found,) = disagreements(read_options(ffmpeg, "blockmatch"), text)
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
