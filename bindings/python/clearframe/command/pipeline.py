# SPDX-License-Identifier: LGPL-2.1-or-later
"""Choose where a track is decoded and filtered, by trying the fastest way on one frame first."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from .chain import Step
from .frames import Frame, PixelFormat, first_frame, pixel_formats, planar_yuv
from .media import Media, Track
from .processes import ToolError
from .programs import Programs
from .settings import Settings
from .survey import Survey

# How NVDEC and NVENC lay out a planar format. Where there are two, FFmpeg 9.0 and 8.1 differ.
SURFACES = {
    "yuv420p": ["nv12"],
    "yuv420p10le": ["p010le"],
    "yuv420p12le": ["p012le", "p016le"],
    "yuv422p": ["nv16"],
    "yuv422p10le": ["p210le"],
    "yuv444p": ["yuv444p"],
    "yuv444p10le": ["yuv444p10msble"],
    "yuv444p12le": ["yuv444p12msble"],
}
# What most cards decode.
USUAL_CODECS = ("h264", "hevc", "vp9", "av1")
USUAL_FORMATS = ("yuv420p", "yuv420p10le")
NO_GPU = re.compile(r"Cannot load libcuda|cuInit")
UNTAGGED = ("unknown", "reserved", "gbr")


@dataclass(frozen=True)
class Route:
    """What holds for all tracks of a run."""

    device: int | str  # "auto", "cpu" or a GPU's index
    keep_rotation: bool  # as a tag; otherwise frames are turned
    # Later frames are fitted into the shape of the first. It costs a copy, and NVDEC.
    fit: bool = False
    # With one, what is likely to work is not tried, so the run itself must show that it does.
    survey: Survey | None = None

    @property
    def output_args(self) -> list[str]:
        return ["-noautoscale"] * self.fit


@dataclass(frozen=True)
class Pipeline:
    track: Track
    description: str
    gpu: int | None
    nvdec: bool
    filters: list[str]
    surface: str | None  # the format of the frames that come out, if they are on the GPU
    result: Frame  # in system memory

    @property
    def download(self) -> list[str]:
        return ["hwdownload", f"format={self.surface}"] if self.surface else []


def input_args(media: Media, pipelines: list[Pipeline], route: Route) -> list[str]:
    args = []
    if gpus := [pipeline.gpu for pipeline in pipelines if pipeline.gpu is not None]:
        args += ["-init_hw_device", f"cuda=gpu:{gpus[0]},native_formats=1"]
        args += ["-filter_hw_device", "gpu"]
    for pipeline in pipelines:
        index = pipeline.track.stream.index
        args += pipeline.track.decoder_args
        if pipeline.nvdec:
            args += [f"-hwaccel:{index}", "cuda", f"-hwaccel_device:{index}", "gpu"]
            args += [f"-hwaccel_output_format:{index}", "cuda"]
    if route.keep_rotation and any(p.track.frame.rotation is not None for p in pipelines):
        args.append("-noautorotate")
    return [*args, *media.input_args]


def graph_of(filters: list[str]) -> str:
    """A user's graph may call its input [in] and its output [out]."""
    graph = ""
    for number, part in enumerate(filters):
        if "[in]" in part:
            graph += f"[in{number}];" + part.replace("[in]", f"[in{number}]")
        else:
            graph += f",{part}" if graph else part
        graph = graph.removesuffix("[out]")
    return graph


def working_format(programs: Programs, pixels: PixelFormat) -> str:
    """The nearest format that the filters take and that loses nothing."""
    if re.search(r"f(16|32)", pixels.name):
        gray = pixels.family == "gray" and not pixels.alpha
        return "grayf32le" if gray else "gbrapf32le" if pixels.alpha else "gbrpf32le"
    if pixels.family == "rgb":
        if pixels.depth <= 8:
            return "rgba" if pixels.alpha else "rgb24"
        return "gbrap16le" if pixels.alpha else "gbrp16le"
    depths = [depth for depth in (8, 9, 10, 12, 14, 16) if depth >= min(pixels.depth, 16)]
    names = [planar_yuv(pixels.chroma, depth, pixels.alpha) for depth in depths]
    return next(name for name in names if name in pixel_formats(programs))


def on_blank_frame(step: Step) -> list[str]:
    return [
        "-f",
        "lavfi",
        "-i",
        "color=size=16x16:duration=0.04",
        "-vf",
        step.call(),
        "-f",
        "null",
        "-",
    ]


def check_options(programs: Programs, settings: Settings) -> None:
    for step in settings.steps:
        if step.options and (reason := programs.trial(on_blank_frame(step))):
            listing = f"{programs.folder}/ffmpeg -h filter={step.name}"
            raise ToolError(f"{reason}\nThe options are listed by: {listing}")


def fitting(frame: Frame, turned: bool, working: str) -> list[str]:
    """Scale frames to fit the first one's size, with bars where their shape differs."""
    width, height, sample_aspect = frame.width, frame.height, frame.sample_aspect
    if turned and round(frame.rotation or 0) % 180 == 90:
        width, height, sample_aspect = height, width, 1 / sample_aspect
    wider = f"dar/({sample_aspect * width / height})"
    size = f"min({width},2*round({width}*{wider}/2)):min({height},2*round({height}/({wider})/2))"
    # pad takes only whole chroma samples.
    padded = re.sub(r"42[02]", "444", working) if frame.is_odd else working
    return [
        "scale=" + size.replace(",", r"\,") + ":interl=-1",
        f"format={padded}",
        f"pad={width}:{height}:-1:-1",
        f"setsar={sample_aspect}:max={max(sample_aspect.as_integer_ratio())}",
    ]


def pinned(frame: Frame, pixel_format: str) -> list[str]:
    """Convert, and keep the range and matrix, which filters that work in RGB would lose."""
    if frame.pixels.family == "rgb":
        return [f"format={pixel_format}"]
    if frame.pixels.family == "gray":
        # libswscale takes all gray for full range, so it is kept from scaling the codes.
        limited = ["setparams=range=tv"] * (frame.range == "tv")
        return [f"format={pixel_format}:color_ranges=pc", *limited]
    colour_range = "pc" if frame.pixels.name.startswith("yuvj") else frame.range
    tags = {"color_ranges": colour_range, "color_spaces": frame.matrix}
    known = "".join(f":{name}={tag}" for name, tag in tags.items() if tag not in UNTAGGED)
    return [f"format={pixel_format}{known}"]


class Chooser:
    def __init__(
        self, programs: Programs, media: Media, track: Track, settings: Settings, route: Route
    ) -> None:
        self.programs, self.media, self.track = programs, media, track
        self.settings, self.route = settings, route
        self.working = working_format(programs, track.frame.pixels)
        self.turned = track.frame.rotation is not None and not route.keep_rotation

    def choose(self) -> Pipeline:
        device = self.route.device
        if device == "cpu":
            return self._on_cpu("")
        gpu = 0 if device == "auto" else int(device)
        for pipeline in self._on_gpu(gpu):
            try:
                return self._tried(pipeline)
            except ToolError as error:
                reason = str(error)
            if NO_GPU.search(reason):
                break
        if not self.programs.has_filter("dehaze_cuda"):
            reason = "this build has no CUDA filters (build with clang)"
        fallback = self._on_cpu(f". The GPU is not used: {reason}")
        if device != "auto":
            raise ToolError(
                f"Cannot use GPU {gpu}: {reason}\nWithout --gpu, the CPU does the work."
            )
        return fallback

    def _is_likely(self, pipeline: Pipeline) -> bool:
        """To work, and to give frames like the input's."""
        survey, frame = self.route.survey, self.track.frame
        if not survey or (pipeline.gpu is not None and not survey.gpu_works):
            return False
        if self.settings.before or self.settings.after or self.turned or self.route.fit:
            return False
        if pipeline.nvdec and self.track.stream.codec not in USUAL_CODECS:
            return False
        return frame.pixels.name in USUAL_FORMATS and not (frame.is_odd or frame.field_order)

    def _tried(self, pipeline: Pipeline) -> Pipeline:
        if self._is_likely(pipeline):
            pixels = pixel_formats(self.programs)[pipeline.surface or self.working]
            return replace(pipeline, result=replace(self.track.frame, pixels=pixels))
        inputs = input_args(self.media, [pipeline], self.route)
        graph = graph_of(pipeline.filters + pipeline.download)
        result = first_frame(self.programs, inputs, self.track.stream.index, graph)
        return replace(pipeline, result=result)

    def _prepared(self, pixel_format: str) -> list[str]:
        """From the software decoder to our filter's input."""
        frame = self.track.frame
        fit = fitting(frame, self.turned, self.working) if self.route.fit else []
        # The scaler that ffmpeg would put in mixes the chroma of two fields.
        fields = ["scale=interl=-1"] * bool(frame.field_order)
        return [*fit, *self.settings.before, *fields, *pinned(frame, pixel_format)]

    def _ours(self, suffix: str = "") -> str:
        return ",".join(step.call(suffix) for step in self.settings.steps)

    def _on_cpu(self, remark: str) -> Pipeline:
        filters = [*self._prepared(self.working), self._ours(), *self.settings.after]
        description = f"the CPU ({', '.join(self.settings.chain)}){remark}"
        try:
            return self._tried(
                Pipeline(self.track, description, None, False, filters, None, self.track.frame)
            )
        except ToolError as error:
            advice = "\nCheck the filters that you gave." * bool(
                self.settings.before or self.settings.after
            )
            if "are interlaced" in str(error):
                advice = "\nHere, add --before=bwdif."
            raise ToolError(f"Cannot filter {self.media.source}: {error}{advice}") from None

    def _on_gpu(self, gpu: int) -> Iterator[Pipeline]:
        ours, names = self._ours("_cuda"), ", ".join(f"{name}_cuda" for name in self.settings.chain)
        surfaces = SURFACES.get(self.working, [])
        needs_cpu = self.media.is_picture or self.turned or self.route.fit or self.settings.before
        is_yuv = self.track.frame.pixels.family == "yuv"
        if is_yuv and not needs_cpu:
            for surface in surfaces:
                yield from self._followed(f"GPU {gpu} (NVDEC, {names})", gpu, [ours], surface)
        # NVENC takes 10 bits only in NVDEC's layout.
        surface = surfaces[0] if self.working in USUAL_FORMATS else self.working
        filters = [*self._prepared(surface), "hwupload", ours]
        yield from self._followed(
            f"GPU {gpu} ({names}, decoding on the CPU)", gpu, filters, surface
        )

    def _followed(
        self, description: str, gpu: int, filters: list[str], surface: str
    ) -> Iterator[Pipeline]:
        """With the user's filters, which come after a download unless they are for the GPU."""
        ours = Pipeline(
            self.track, description, gpu, len(filters) == 1, filters, surface, self.track.frame
        )
        after = self.settings.after
        if not after:
            yield ours
        elif "hwdownload" in "".join(after):
            yield replace(ours, filters=[*filters, *after], surface=None)
        elif "_cuda" in "".join(after):
            for result in dict.fromkeys([surface, "nv12", "p010le", "yuv420p", "yuv444p"]):
                yield replace(ours, filters=[*filters, *after], surface=result)
        else:
            planar = f"format={self.working}"
            yield replace(ours, filters=[*filters, *ours.download, planar, *after], surface=None)


def choose_pipeline(
    programs: Programs, media: Media, track: Track, settings: Settings, route: Route
) -> Pipeline:
    return Chooser(programs, media, track, settings, route).choose()
