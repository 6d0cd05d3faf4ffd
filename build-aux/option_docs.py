# SPDX-License-Identifier: LGPL-2.1-or-later
"""Copy the filters' defaults, as ffmpeg prints them, into their pages."""

import re
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

from registration import FILTERS, filter_pages


@dataclass
class Option:
    kind: str
    is_command: bool
    help: str
    default: str
    limits: tuple[str, ...] | None
    values: dict[str, str] = field(default_factory=dict)  # the help of each named one

    def default_as(self, code: str) -> str:
        """`code` is a format string. A number with one named value defaults to that."""
        if len(self.values) != 1:
            return code.format({"false": 0, "true": 1}.get(self.default, self.default))
        ((name, meaning),) = self.values.items()
        return f"{code.format(name)}: {meaning}"


def read_options(ffmpeg: Path, name: str) -> dict[str, Option]:
    """Empty for a filter that this ffmpeg lacks."""
    command = [str(ffmpeg), "-v", "quiet", "-h", f"filter={name}"]
    own = subprocess.check_output(command, text=True).partition(f"{name} AVOptions:\n")[2]
    options = {}
    for line in own.partition("\n\n")[0].splitlines():
        if found := re.fullmatch(r'   (\w+) +<(\w+)> +(\S+) (.*) \(default "?(.*?)"?\)', line):
            limits = re.search(r" ?\(from (\S+) to (\S+)\)$", found[4])
            help = found[4].removesuffix(limits[0] if limits else "")
            ends = limits.groups() if limits else None
            option = options[found[1]] = Option(found[2], "T" in found[3], help, found[5], ends)
        elif value := re.fullmatch(r"     (\w+) +\S* +[.A-Z]{11} (\S.*)", line):
            option.values[value[1]] = value[2]
        else:
            raise ValueError(f"no help in: {line}")
    return options


def with_defaults_in_table(page: str, options: dict[str, Option]) -> str:
    def updated(table: re.Match[str]) -> str:
        rows = [re.split(r"(?<!\\)\|", line) for line in table[0].splitlines()]
        column = rows[0].index(" Default ")
        for row in rows[2:]:
            row[column] = f" {options[row[1].strip(' `')].default_as('`{}`')} "
        return "".join("|".join(row) + "\n" for row in rows)

    return re.sub(r"^\| Option .*\n(\|.*\n)+", updated, page, count=1, flags=re.M)


def with_defaults_in_texi(page: str, options: dict[str, Option]) -> str:
    """The sentences are in the order of the options."""
    remaining = iter(options.values())
    return re.sub(
        r"Default is @code\{.*?\}(: .*(?=\.$))?",
        lambda _: "Default is " + next(remaining).default_as("@code{{{}}}"),
        page,
        flags=re.M,
    )


def updated_pages(ffmpeg: Path) -> dict[Path, str]:
    pages = {}
    for name in filter_pages():
        family = name.removesuffix("_cuda")
        if options := read_options(ffmpeg, name):
            table, texi = FILTERS.parent / f"docs/{family}.md", FILTERS / family / f"{name}.texi"
            pages[table] = with_defaults_in_table(table.read_text("utf-8"), options)
            pages[texi] = with_defaults_in_texi(texi.read_text("utf-8"), options)
    return pages
