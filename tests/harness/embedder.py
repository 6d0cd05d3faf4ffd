# SPDX-License-Identifier: LGPL-2.1-or-later
"""Runs tests/embedder: frames in the surfaces of an application that embeds libavfilter."""

import re
import tempfile
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from .ffmpeg import DriverSettings, FFmpeg
from .formats import FORMATS, PixelFormat
from .frame import Frame, Tags, unpack
from .graph import on_cuda


@dataclass(frozen=True)
class Surface:
    """Where a picture lies in memory. All the rest of that memory is noise."""

    pitch_step: int = 256  # in samples; 1 leaves nothing between the rows
    skew: int = 0  # samples before the first plane
    spare_rows: int = 0  # that the pool has, and the frame has not
    crop: tuple[int, int, int, int] = (0, 0, 0, 0)  # the frame's fields: left, top, right, bottom
    bottom_up: bool = False  # negative pitches, which only the CPU has

    def store(self, picture: Frame) -> tuple[bytes, dict[str, object]]:
        """The surface's bytes, and the arguments that describe it."""
        format, sample = picture.format, picture.format.dtype.itemsize
        left, top, right, bottom = self.crop
        width, height = left + picture.width + right, top + picture.height + bottom
        random = np.random.default_rng(0)
        packed = np.frombuffer(picture.pack(), np.uint8)
        memory, offsets, pitches = bytes(self.skew * sample), [], []
        for components in format.layout:
            pixel = len(components) * sample
            rows, columns = format.shape(components[0], width, height + self.spare_rows)
            pitch = -(-columns * len(components) // self.pitch_step) * self.pitch_step * sample
            codes = random.integers(0, format.peak + 1, (rows, pitch // sample), np.uint16)
            plane = (codes << format.shift).astype(format.dtype).view(np.uint8)
            y, x = _origin(format, components[0], left, top)
            rows, columns = format.shape(components[0], picture.width, picture.height)
            own, packed = np.split(packed, [rows * columns * pixel])
            plane[y : y + rows, x * pixel : (x + columns) * pixel] = own.reshape(rows, -1)
            offsets.append(len(memory) + (plane.size - pitch if self.bottom_up else 0))
            pitches.append(-pitch if self.bottom_up else pitch)
            memory += (plane[::-1] if self.bottom_up else plane).tobytes()
        return memory, {
            "surface_bytes": len(memory),
            "frame_size": (width, height),
            "pool_size": (width, height + self.spare_rows),
            "crop": self.crop,
            "offsets": offsets,
            "pitches": pitches,
        }


@dataclass(frozen=True)
class Embedded:
    # Each graph's pictures, with crop fields applied. Their metadata is what the program recorded.
    graphs: list[list[Frame]]
    frame_counts: list[int]
    memory: list[tuple[int, ...]]  # host and device bytes at each probe
    log: str
    report: dict[str, int]

    @property
    def frames(self) -> list[Frame]:
        (only,) = self.graphs
        return only


@dataclass(frozen=True)
class Embedder:
    programs: FFmpeg

    def filter(
        self,
        filters: str,
        *inputs: Sequence[Frame],
        backend: str,
        surface: Surface | None = None,
        fails: bool | None = False,
        driver: DriverSettings | None = None,
        **counts: int,
    ) -> Embedded:
        """`counts` are frames (the inputs loop), graphs on each thread, threads, the surfaces of
        each input, probe (frames between readings of memory), and write (0 keeps no frames)."""
        first = inputs[0][0]
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            for index, clip in enumerate(inputs):
                memories, layouts = zip(*map((surface or Surface()).store, clip), strict=True)
                (folder / f"in{index}.raw").write_bytes(b"".join(memories))
            arguments = {
                "graph": _graph(filters, first, layouts[0]["frame_size"], len(inputs), backend),
                "backend": backend,
                "inputs": len(inputs),
                "format": first.format.name,
                **asdict(first.tags),
                **layouts[0],
                "frames": len(inputs[0]),
                "graphs": 1,
                "threads": 1,
                "surfaces": 4,
                "probe": 0,
                "write": 1,
                **counts,
            }
            outcome = self.programs.run(
                *(f"{name}={_spelt(value)}" for name, value in arguments.items()),
                program="tests/embedder/embedder",
                fails=fails,
                driver=driver,
                cwd=folder,
                # Freed memory in a thread's cache would count as used, and so would the arenas
                # that are added when more threads happen to overlap.
                environment={
                    "GLIBC_TUNABLES": "glibc.malloc.tcache_count=0:glibc.malloc.arena_max=1"
                },
            )
            graphs = [_read_frames(path) for path in sorted(folder.glob("out*.raw"))]
        printed = outcome.stdout.decode()
        frame_counts = list(map(int, re.findall(r"^frames (\d+)", printed, re.M)))
        memory = [tuple(map(int, m)) for m in re.findall(r"^memory (\d+) (\d+)", printed, re.M)]
        return Embedded(graphs, frame_counts, memory, outcome.log, outcome.report)


def _origin(format: PixelFormat, component: str, left: int, top: int) -> tuple[int, int]:
    """Chroma rounds down, as in av_frame_apply_cropping."""
    across, down = format.chroma_step if component in "uv" else (1, 1)
    return top // down, left // across


def _spelt(value: object) -> str:
    return " ".join(map(str, value)) if isinstance(value, tuple | list) else str(value)


def _graph(filters: str, first: Frame, size: tuple[int, int], inputs: int, backend: str) -> str:
    source = (
        f"video_size={size[0]}x{size[1]}:time_base=1/25"
        f":pix_fmt={'cuda' if backend == 'cuda' else first.format.name}"
        f":range={first.tags.range}:colorspace={first.tags.matrix}"
    )
    sources = "".join(f"buffer@{index}={source}[in{index}];" for index in range(inputs))
    labels = "".join(f"[in{index}]" for index in range(inputs))
    return f"{sources}{labels}{on_cuda(filters) if backend == 'cuda' else filters},buffersink@out"


def _read_frames(path: Path) -> list[Frame]:
    frames = []
    with path.open("rb") as file:
        while line := file.readline().decode():
            record = dict(word.split("=") for word in line.split())
            format = FORMATS[record["format"].removesuffix("le")]
            width, height = int(record["width"]), int(record["height"])
            left, top, right, bottom = map(int, record["crop"].split(","))
            raw = file.read(format.frame_bytes(width, height))
            planes = []
            for c, plane in zip(format.components, unpack(raw, format, width, height), strict=True):
                y, x = _origin(format, c, left, top)
                rows, columns = format.shape(c, width - left - right, height - top - bottom)
                planes.append(plane[y : y + rows, x : x + columns])
            frames.append(Frame(format, planes, Tags(*record["tags"].split(",")), record))
    return frames
