# SPDX-License-Identifier: LGPL-2.1-or-later
"""What a frame is like at some point of a graph, found by running ffmpeg on the first one."""

import re
from dataclasses import dataclass
from fractions import Fraction
from functools import cache

from .processes import ToolError, capture
from .programs import Programs, first_complaint


@dataclass(frozen=True)
class PixelFormat:
    name: str
    depth: int
    family: str  # "yuv", "rgb" or "gray"
    alpha: bool
    chroma: str  # the nearest of "420", "422" and "444" that loses nothing


@cache
def pixel_formats(programs: Programs) -> dict[str, PixelFormat]:
    formats = {}
    for entry in programs.probe(["-show_pixel_formats"])["pixel_formats"]:
        flags = entry["flags"]
        gray = entry["nb_components"] < 3
        half_width, half_height = (entry.get(f"log2_chroma_{axis}", 0) > 0 for axis in "wh")
        formats[entry["name"]] = PixelFormat(
            name=entry["name"],
            depth=max((part["bit_depth"] for part in entry.get("components", [])), default=0),
            family="rgb" if flags["rgb"] or flags["palette"] else "gray" if gray else "yuv",
            alpha=bool(flags["alpha"]),
            chroma="444" if not half_width else "420" if half_height else "422",
        )
    return formats


def planar_yuv(chroma: str, depth: int, alpha: bool = False) -> str:
    return f"yuv{'a' * alpha}{chroma}p" + (f"{depth}le" if depth > 8 else "")


@dataclass(frozen=True)
class Frame:
    width: int
    height: int
    sample_aspect: Fraction
    rate: Fraction  # 0 if unknown
    pixels: PixelFormat
    range: str  # "tv", "pc" or "unknown"
    matrix: str
    field_order: str | None  # "tff" or "bff" if interlaced
    rotation: float | None  # None with no display matrix; a mirror image may have 0
    side_data: frozenset[str]

    @property
    def is_odd(self) -> bool:
        return bool(self.width % 2 or self.height % 2)

    def has(self, side_data: str) -> bool:
        return any(side_data in name for name in self.side_data)


def first_frame(programs: Programs, inputs: list[str], stream: int, graph: str) -> Frame:
    """What comes out of `graph`. Raises ToolError with ffmpeg's own reason."""
    shown = ["-map", f"0:{stream}", "-vf", f"{graph},showinfo@first=checksum=0", "-frames:v", "1"]
    run = capture(programs.ffmpeg([*inputs, *shown, "-nostats", "-f", "null", "-"], "info"))
    log = "\n".join(line for line in run.stderr.splitlines() if "showinfo@first" in line)
    frame = re.search(
        r" fmt:(\w+) .*?sar:(\d+)/(\d+) s:(\d+)x(\d+) i:(\w)(.*?)"
        r"color_range:(\w+) color_space:(\S+)",
        log,
        re.S,
    )
    if run.returncode or not frame:
        raise ToolError(first_complaint(run.stderr))
    name, sar_num, sar_den, width, height, scan, details, colour_range, matrix = frame.groups()
    rate = re.search(r"frame_rate: (\d+/[1-9]\d*)", log)
    rotation = re.search(r"rotation of (\S+) degrees", details)
    return Frame(
        width=int(width),
        height=int(height),
        sample_aspect=Fraction(int(sar_num), int(sar_den) or 1) or Fraction(1),
        rate=Fraction(rate[1] if rate else 0),
        pixels=pixel_formats(programs)[name],
        range=colour_range,
        matrix=matrix,
        field_order={"T": "tff", "B": "bff"}.get(scan),
        rotation=float(rotation[1]) if rotation else None,
        side_data=frozenset(re.findall(r"side data - ([^:\n]*)", details)),
    )
