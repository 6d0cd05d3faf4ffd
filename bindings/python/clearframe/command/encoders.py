# SPDX-License-Identifier: LGPL-2.1-or-later
"""The encoders that suit a video and a type of file, best first."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from .containers import (
    FOR_PLAYERS,
    HOLDS_FFV1,
    HOLDS_H264,
    HOLDS_HDR10,
    HOLDS_HEVC,
    HOLDS_TIMESTAMPS,
    PICTURE_KINDS,
    PICTURES,
    QUICKTIME,
    RAW_H264,
    RAW_HEVC,
)
from .frames import Frame, PixelFormat, pixel_formats, planar_yuv
from .pipeline import SURFACES, Pipeline, working_format
from .programs import Programs
from .settings import Settings

# A palette for each frame, so that no frame is held back.
GIF_PALETTES = (
    "split[gif][colours];[colours]palettegen=stats_mode=single[palette];"
    "[gif][palette]paletteuse=new=1"
)


@dataclass(frozen=True)
class Encoder:
    name: str
    options: dict[str, str]  # of one stream, so with no specifier
    pixel_format: str | None = None  # None: ffmpeg chooses
    filters: list[str] = field(default_factory=list)  # after the conversion to that format

    @property
    def is_nvenc(self) -> bool:
        return "nvenc" in self.name

    def args(self, position: int) -> list[str]:
        return [w for name, value in self.options.items() for w in (f"-{name}:{position}", value)]

    def filters_after(self, pipeline: Pipeline) -> list[str]:
        frame = pipeline.result
        if self.is_nvenc and pipeline.surface and pipeline.surface == self.pixel_format:
            return self.filters
        if self.pixel_format in (None, frame.pixels.name):
            return [*pipeline.download, *self.filters]
        conversion = "scale=interl=-1"
        if self.pixel_format.startswith(("yuv", "nv", "p0", "p2")):
            if frame.pixels.family == "rgb":
                conversion += ":out_color_matrix=bt709:out_range=tv"
            elif frame.range == "pc":
                conversion += ":out_range=pc"
        return [*pipeline.download, conversion, f"format={self.pixel_format}", *self.filters]


def peak_rate(frame: Frame) -> str:
    """With none, NVENC stops at the limit of the least level that holds the size and rate.

    0.8 bits a pixel keeps 1080p30 in level 4.1 and 4K in 5.2. HEVC's high tier needs 20 Mbit/s.
    """
    bits = 0.8 * frame.width * frame.height * min(float(frame.rate) or 30, 240)
    return f"{min(max(round(bits / 1e6), 20), 230)}M"


class Offers:
    def __init__(
        self, programs: Programs, pipeline: Pipeline, suffix: str, settings: Settings
    ) -> None:
        self.programs, self.pipeline, self.suffix, self.settings = (
            programs,
            pipeline,
            suffix,
            settings,
        )
        self.frame = pipeline.result
        source = pipeline.track.frame.pixels
        asked = pixel_formats(programs).get(settings.given("pix_fmt") or "")
        self.pixels: PixelFormat = asked or self.frame.pixels
        # Our filters take gray as YUV. The user's may add colour.
        self.gray = source.family == "gray" and not (settings.before or settings.after or asked)

    def all(self, nvenc: bool) -> list[Encoder]:
        if name := self.settings.encoder:
            offers = list(self._users(name))
        elif self.suffix in PICTURES:
            quality = {"q": "2"} if PICTURE_KINDS.get(self.suffix) == "JPEG" else {}
            offers = [self._as_it_is(self.suffix[1:], quality)]
        else:
            known = [*self._special(), *(self._nvenc() if nvenc else []), *self._software()]
            offers = [offer for offer in known if self.programs.has_encoder(offer.name)]
            # The user's options are meant for the usual encoders, so their refusal stands.
            if all(offer.is_nvenc for offer in offers) or not self.settings.output_args:
                offers += self._last_resorts()
        if self.settings.given("pix_fmt"):
            return [replace(offer, pixel_format=None) for offer in offers]
        return offers

    def _timing(self) -> dict[str, str]:
        if self.settings.sets_timing:
            return {}
        if self.suffix in HOLDS_TIMESTAMPS:
            return {"fps_mode": "passthrough", "enc_time_base": "filter"}
        return {"fps_mode": "passthrough"} if self.suffix in {".gif", *RAW_H264, *RAW_HEVC} else {}

    def _fields(self) -> dict[str, str]:
        return {"flags": "+ildct+ilme"} if self.frame.field_order else {}

    def _options(self, name: str, quality: dict[str, str], **more: str) -> dict[str, str]:
        hevc = name in ("libx265", "hevc_nvenc")
        tag = {"tag": "hvc1"} if hevc and self.suffix in QUICKTIME else {}
        ours = {} if self.settings.sets_quality else quality
        return {"c": name, **ours, **more, **tag, **self._timing()}

    def _as_it_is(self, name: str, options: dict[str, str]) -> Encoder:
        """For encoders that take many formats, of which ffmpeg picks the nearest."""
        planar = working_format(self.programs, self.frame.pixels)
        if not self.gray:
            users_format = self.settings.after and not self.pipeline.surface
            return Encoder(name, options, None if users_format else planar)
        if self.frame.range == "tv" and self.suffix not in PICTURES and not self.pixels.alpha:
            return Encoder(name, options, planar, ["extractplanes=y"])
        gray = "ya8|ya16be" if self.pixels.alpha else "gray|gray10le|gray12le|gray16le|gray16be"
        return Encoder(name, options, planar, [f"format={gray}"])

    def _users(self, name: str) -> Iterator[Encoder]:
        # Some encoders cannot go with the input's own time base, or with fields.
        wishes = [self._timing() | self._fields(), self._fields(), self._timing(), {}]
        for options in (w for number, w in enumerate(wishes) if w not in wishes[:number]):
            if "nvenc" in name:
                if not self.settings.sets_quality:
                    options = self._nvenc_quality(name) | options
                planar = working_format(self.programs, self.frame.pixels)
                surface = self.pipeline.surface or SURFACES.get(planar, [None])[0]
                if surface and not self.settings.converts_frames:
                    yield Encoder(name, options, surface)
            yield self._as_it_is(name, options)

    def _special(self) -> Iterator[Encoder]:
        pixels = self.pixels
        if self.suffix == ".gif":
            yield Encoder("gif", self._options("gif", {}), filters=[GIF_PALETTES])
        if self.suffix == ".webm":
            options = self._options("libvpx-vp9", {"crf": "20", "b": "0"}, **{"row-mt": "1"})
            depth = 8 if pixels.alpha or pixels.depth <= 8 else 10
            yield Encoder("libvpx-vp9", options, planar_yuv("420", depth, pixels.alpha))
        if self.suffix in HOLDS_FFV1 and (pixels.alpha or pixels.depth > 12):
            yield self._as_it_is("ffv1", self._options("ffv1", {}))
        if self.suffix == ".mov" and pixels.alpha:
            options = self._options("prores_ks", {}, profile="4444", **self._fields())
            yield self._as_it_is("prores_ks", options)

    def _chroma(self) -> str:
        return "420" if self.suffix in FOR_PLAYERS else self.pixels.chroma

    def _nvenc_quality(self, name: str) -> dict[str, str]:
        quality = {"rc": "vbr", "cq": "19", "b": "0", "maxrate": peak_rate(self.frame)}
        return quality | ({"tier": "high"} if name == "hevc_nvenc" else {})

    def _nvenc(self) -> Iterator[Encoder]:
        surface, *_ = SURFACES.get(planar_yuv(self._chroma(), self.pixels.depth), [""])
        if self.frame.is_odd or self.gray or self.pixels.depth > 10:
            return
        if self.settings.names_software_options:
            return
        # The headers that bring HDR10's SEI also bring 4:2:2, which is what shows.
        writes_hdr10 = self.programs.encoder_takes("hevc_nvenc", "nv16")
        if self.frame.has("Mastering display") and not (writes_hdr10 or self.suffix in HOLDS_HDR10):
            return
        names = ["h264_nvenc"] * (self.suffix in HOLDS_H264 and self.pixels.depth == 8)
        names += ["hevc_nvenc"] * (self.suffix in HOLDS_HEVC and not self.frame.field_order)
        for name in names:
            if self.programs.encoder_takes(name, surface):
                options = self._options(
                    name, self._nvenc_quality(name), preset="p5", **self._fields()
                )
                # ffmpeg scales and converts only frames in system memory.
                yield Encoder(name, options, None if self.settings.converts_frames else surface)

    def _software(self) -> Iterator[Encoder]:
        crf, depth = {"crf": "18"}, self.pixels.depth
        # Dolby Vision's metadata describes the picture before it was cleared.
        x265 = {"x265-params": "log-level=error", "a53cc": "1", "dolbyvision": "0"}
        offers = []
        # x265 has no fields.
        if self.suffix in RAW_HEVC or (
            self.suffix in HOLDS_HEVC and depth > 8 and not self.frame.field_order
        ):
            bits = 8 if depth <= 8 else 10 if depth <= 10 else 12
            offers.append(("libx265", self._options("libx265", crf, **x265), bits))
        if self.suffix in HOLDS_H264:
            options = self._options("libx264", crf, **self._fields())
            offers.append(("libx264", options, 8 if depth <= 8 else 10))
        for name, options, bits in offers:
            if self.gray and self.suffix not in FOR_PLAYERS:
                yield self._as_it_is(name, options)
            # Both refuse odd sizes with subsampled chroma.
            for chroma in dict.fromkeys([self._chroma(), "444"]):
                yield Encoder(name, options, planar_yuv(chroma, bits))

    def _last_resorts(self) -> Iterator[Encoder]:
        if self.suffix in HOLDS_FFV1:
            yield self._as_it_is("ffv1", self._options("ffv1", {}))
        quality = {} if self.settings.sets_quality else {"q": "2"}
        yield self._as_it_is(f"FFmpeg's default for {self.suffix}", quality | self._fields())


def offered_encoders(
    programs: Programs, pipeline: Pipeline, suffix: str, settings: Settings, nvenc: bool
) -> list[Encoder]:
    return Offers(programs, pipeline, suffix, settings).all(nvenc)
