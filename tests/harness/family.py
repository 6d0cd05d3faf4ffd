# SPDX-License-Identifier: LGPL-2.1-or-later
"""What the contract's tests know of a family. Each has a family.py, with a subclass and ROWS."""

from .formats import FORMATS
from .graph import on_cuda
from .pictures import from_rgb, hazy_scene


def without(options, *names):
    return {name: value for name, value in options.items() if name not in names}


def given(options, *others):
    """All but the `others`, and those that are left to the filter."""
    return {k: v for k, v in without(options, *others).items() if v not in ("auto", "none")}


def log_uniform(random, low, high):
    return round(low * (high / low) ** random.random(), 6)


class Family:
    backends = ("cpu", "cuda")
    # Options under which the reference applies, and every other option has an effect.
    base = {}
    # Ends of a range that the filter refuses in words of its own, beside `base`.
    refused_ends = {}
    haze_density = 0.1  # of its test pictures

    @property
    def name(self):
        return type(self).__name__.lower()

    def takes(self, format):
        return True

    def inputs(self, options):
        return 1

    def scene(self, width, height, input, frame):
        return hazy_scene(width, height, 100 * input + frame, self.haze_density)

    def draw(self, random):
        """Options that go with `base`, from a random.Random."""
        raise NotImplementedError

    def has_reference(self, options):
        return True

    def check(self, results, clips, options):
        """Assert that the results are the reference's."""
        raise NotImplementedError


class Row:
    """A filter, in a set-up that takes a path of its own."""

    def __init__(self, family, **options):
        self.family, self.options = family, options
        self.inputs = family.inputs(options)
        self.gives_field = options.get("output") == "field"
        self.asks_for_host_values = "stats" in options or options.get("output") == "input"

    def __str__(self):
        options = ":".join(f"{name}={value}" for name, value in self.options.items())
        return f"{self.family.name}={options}" if options else self.family.name

    def text(self, backend):
        return on_cuda(str(self)) if backend == "cuda" else str(self)

    def with_options(self, **options):
        return Row(self.family, **self.options | options)

    def output_format(self, input_format):
        return "gbrapf32" if self.gives_field else self.options.get("format", input_format)

    def clips(self, format="nv12", width=22, height=14, frames=3, **tags):
        """One for each input. All the frames differ."""
        if not FORMATS[format].is_yuv:
            tags = {"matrix": "gbr" if FORMATS[format].is_rgb else "unknown", "range": "pc"}

        def picture(input, frame):
            return from_rgb(self.family.scene(width, height, input, frame), format, **tags)

        return [[picture(i, n) for n in range(frames)] for i in range(self.inputs)]

    def on_one_stream(self, backend):
        """The filter, with one stream split among its inputs."""
        labels = "".join(f"[copy{index}]" for index in range(self.inputs))
        return f"split={self.inputs}{labels};{labels}{self.text(backend)}"

    def whole_graph(self, backend, format="nv12"):
        """From one software stream to another."""
        graph = self.on_one_stream(backend)
        download = f"hwdownload,format={self.output_format(format)}"
        return f"hwupload,{graph},{download}" if backend == "cuda" else graph
