# SPDX-License-Identifier: LGPL-2.1-or-later
"""Turns frames and a filter string into an ffmpeg command, and its output back into frames."""

import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from .formats import FORMATS
from .frame import Frame, Tags, unpack

CHECKOUT = Path(__file__).resolve().parents[2]
FAMILIES = sorted({path.parent.name for path in CHECKOUT.glob("filters/*/vf_*.cpp")})
FAMILY_NAME = re.compile(rf"(?<![\w.])({'|'.join(FAMILIES)})(?![\w.])")

SHOWN_FORMAT = re.compile(r"\[showinfo@result .* fmt:(\w+?)(?:le)? .* s:(\d+)x(\d+) ")
SHOWN_TAGS = re.compile(
    r"color_range:(\S+) color_space:(\S+) color_primaries:(\S+) color_trc:(\S+)"
)


def on_cuda(filters: str) -> str:
    """Rename our filters: dehaze to dehaze_cuda."""
    return FAMILY_NAME.sub(r"\1_cuda", filters)


@dataclass(frozen=True)
class FilterJob:
    filters: str
    inputs: list[list[Frame]]  # at 25 frames a second, tagged like the first frame
    # "cuda" uploads and downloads the frames, and renames our filters: dehaze to dehaze_cuda.
    backend: str = "cpu"
    output_format: str | None = None  # the first input's, unless given
    threads: int | None = None
    device: int = 0

    def prepare(self, folder: Path) -> list[str]:
        """Write the inputs, and return the arguments of an ffmpeg that runs in `folder`."""
        args = ["-noauto_conversion_filters"]
        if self.backend == "cuda":
            args += ["-init_hw_device", f"cuda=gpu:{self.device},native_formats=1"]
            args += ["-filter_hw_device", "gpu"]
        if self.threads:
            args += ["-filter_complex_threads", str(self.threads)]
        for index, frames in enumerate(self.inputs):
            (folder / f"in{index}.raw").write_bytes(b"".join(frame.pack() for frame in frames))
            first = frames[0]
            args += ["-f", "rawvideo", "-pixel_format", first.format.name]
            args += ["-video_size", f"{first.width}x{first.height}", "-i", f"in{index}.raw"]
        args += ["-filter_complex", self._graph(), "-fps_mode", "passthrough"]
        return [*args, "-f", "rawvideo", "out.raw"]

    def _graph(self) -> str:
        upload, filters, download = {
            "cpu": ("", self.filters, ""),
            "cuda": (",hwupload", on_cuda(self.filters), ",hwdownload"),
        }[self.backend]
        sources = labels = ""
        for index, frames in enumerate(self.inputs):
            tags = frames[0].tags
            # setparams would call a JPEG format's range unknown, and then need a conversion.
            range = "pc" if frames[0].format.name.startswith("yuvj") else tags.range
            sources += (
                f"[{index}]setparams=range={range}:colorspace={tags.matrix}"
                f":color_primaries={tags.primaries}:color_trc={tags.transfer}{upload}[in{index}];"
            )
            labels += f"[in{index}]"
        return (
            f"{sources}{labels}{filters}{download}"
            f",format={self.output_format or self.inputs[0][0].format.name}"
            ",showinfo@result=checksum=0,metadata=print:file=metadata.txt"
        )

    def collect(self, folder: Path, log: str) -> list[Frame]:
        metadata = _read_metadata(folder / "metadata.txt")
        shown = zip(SHOWN_FORMAT.findall(log), SHOWN_TAGS.findall(log), strict=True)
        frames = []
        with (folder / "out.raw").open("rb") as raw:
            for index, ((name, width, height), tags) in enumerate(shown):
                format, size = FORMATS[name], (int(width), int(height))
                planes = unpack(raw.read(format.frame_bytes(*size)), format, *size)
                frames.append(Frame(format, planes, Tags(*tags), metadata[index]))
            assert not raw.read(), "more frames were written than shown"
        return frames


def _read_metadata(path: Path) -> dict[int, dict[str, str]]:
    metadata: dict[int, dict[str, str]] = defaultdict(dict)
    for index, lines in re.findall(r"^frame:(\d+).*\n((?:.+=.*\n)*)", path.read_text(), re.M):
        metadata[int(index)] = dict(line.split("=", 1) for line in lines.splitlines())
    return metadata
