# SPDX-License-Identifier: LGPL-2.1-or-later
"""Draw the main rows of a table from bench/run: ours, the fastest peer, and the copy."""

import argparse
import re
from pathlib import Path

from matplotlib import rcParams
from matplotlib.figure import Figure

# What a row's name starts with, and its label.
SHOWN = {
    "grayscale_cuda, rgb24": "grayscale, RGB24",
    "gaussgrad_cuda, magnitude": "gaussgrad, magnitude",
    "dehaze_cuda, auto, nv12, 3840": "dehaze",
    "guided_cuda, radius=3,": "guided, radius 3",
    "bilateral_cuda, window 9, sigmaS 10, nv12": "bilateral, window 9",
    "stabilize_cuda, nv12, 3840": "stabilize",
    "dehaze_cuda, classic": "dehaze, classic",
    "blockmatch_cuda, gray, 1920x1080, block=15:radius=8": "blockmatch, 1080p",
    "denoise_cuda, nv12, 3840": "denoise",
}


def rows_of(table: str) -> list[dict[str, str]]:
    lines = [line for line in table.splitlines() if line.startswith("| ")]
    heading, *rows = ([cell.strip() for cell in line.split("|")[1:-1]] for line in lines)
    return [dict(zip(heading, row, strict=True)) for row in rows]


def fastest_gpu_peer(peers: str) -> tuple[float, str] | None:
    found = re.findall(r"(?:^|\), )([A-Z]\w+)[^()]*? ([\d.]+) \(", peers)
    return min(((float(ms), name) for name, ms in found), default=None)


def draw(table: str) -> Figure:
    figure = Figure(figsize=(7.5, 3.8), layout="constrained")
    axes, rows = figure.subplots(), rows_of(table)
    for y, start in enumerate(SHOWN):
        row = next(row for row in rows if row["Work"].startswith(start))
        ours, copy = float(row["Alone"]), float(row["Copy"])
        peer = fastest_gpu_peer(row["Peers"])
        axes.plot([copy, peer[0] if peer else ours], [y, y], color="0.85")
        marks = [axes.plot(copy, y, "|", color="0.3", ms=11), axes.plot(ours, y, "o", color="C0")]
        axes.annotate(row["Alone"], (ours, y), (0, 6), textcoords="offset points", ha="center")
        if peer:
            marks.append(axes.plot(peer[0], y, "s", color="C1"))
            label = f"{peer[1]}, {peer[0]:g}"
            axes.annotate(label, (peer[0], y), (7, -3), textcoords="offset points")
            names = ["A copy of the same bytes", "Clearframe", "The fastest GPU peer"]
            axes.legend([mark for (mark,) in marks], names, loc="upper right", frameon=False)
    card = re.findall(r"^GPU: (.*?)\. CPU", table, re.M)[0]
    axes.set(xscale="log", xlim=(0.003, 500), xlabel=f"Milliseconds a 4K frame, {card}")
    axes.set_yticks(range(len(SHOWN)), SHOWN.values())
    axes.set_ylim(len(SHOWN) - 0.5, -0.9)
    axes.xaxis.set_major_formatter("{x:g}")
    axes.spines[["top", "right"]].set_visible(False)
    return figure


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench/chart", description=__doc__)
    parser.add_argument("table", type=Path, help="what bench/run has printed")
    parser.add_argument("picture", type=Path)
    args = parser.parse_args()
    rcParams["font.size"] = 9
    draw(args.table.read_text()).savefig(args.picture, dpi=120)
