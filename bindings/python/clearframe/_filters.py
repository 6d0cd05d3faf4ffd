# SPDX-License-Identifier: LGPL-2.1-or-later
"""The functions and classes of the package. _filters.pyi has their types in full."""

import inspect
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, TypeVar

from . import _native
from ._arrays import HOST, Array
from ._arrays import DeviceArray as DeviceArray
from ._engine import Call, Engine, check_names, device_of, engine_for
from ._engine import release_memory as release_memory

__version__ = _native.version()

Documented = TypeVar("Documented")


class MotionField(NamedTuple):
    """Planes of float32, with an entry for every `step`-th pixel of the first image."""

    u: Array  # pixels to the right; NaN where there is no vector
    v: Array  # pixels down
    score: Array  # the normalised cross-correlation
    block: Array  # the side that won; it and the score are 0 where clean=True filled one in


class Gradient(NamedTuple):
    """Planes of float32, in the input's values for each unit of `spacing`."""

    x: Array
    y: Array
    z: Array
    reliable: Array  # 1; 0 near a sample below `threshold`; -1 where it is masked out


def _with_options_of(name: str) -> Callable[[Documented], Documented]:
    def documented(thing: Documented) -> Documented:
        implied = ("inputs", "mask", "guidance")
        lines = [f"    {k}: {v}" for k, v in _native.options(name).items() if k not in implied]
        thing.__doc__ = "\n".join([inspect.cleandoc(thing.__doc__ or ""), "", "Options:", *lines])
        return thing

    return documented


def _packed(call: Call, field: Callable[..., Any] = tuple) -> Array:
    results = call.results()
    return results[0] if len(results) == 1 else field(*results)


def _each_alone(call: Call, out: Array = None, field: Callable[..., Any] = tuple) -> Array:
    call.make_output(out)
    call.run(True)
    return _packed(call, field)


def _inputs(image: Array, role: str, other: Array) -> dict[str, Any]:
    return {"image": image} if other is None else {"image": image, role: other}


@_with_options_of("dehaze")
def dehaze(
    image: Array,
    *,
    layout: str = "hwc",
    bits: int | None = None,
    transfer: str = "sdr",
    out: Array = None,
    **options: object,
) -> Array:
    """Remove haze and fog from an image, or from each of a batch. For video, see Dehazer.

    `bits` is how many of a uint16's low bits are used. `transfer` may be "pq" or "hlg".
    `out` receives the result, and may be the image itself.
    """
    engine = engine_for("dehaze", image, options)
    return _each_alone(engine.begin({"image": image}, layout, bits, transfer), out)


@_with_options_of("bilateral")
def bilateral(
    image: Array,
    *,
    layout: str = "hwc",
    bits: int | None = None,
    out: Array = None,
    **options: object,
) -> Array:
    """Smooth an image of integers but keep its edges. It runs on a GPU only."""
    engine = engine_for("bilateral", image, options)
    return _each_alone(engine.begin({"image": image}, layout, bits), out)


@_with_options_of("guided")
def guided(
    image: Array,
    guidance: Array = None,
    *,
    layout: str = "hwc",
    bits: int | None = None,
    out: Array = None,
    **options: object,
) -> Array:
    """Smooth an image of integers but keep the edges of `guidance`, or else its own.

    It runs on a GPU only. As in FFmpeg it filters the first channel: `planes=7` takes three.
    """
    engine = engine_for("guided", image, options | {"guidance": guidance is not None})
    return _each_alone(engine.begin(_inputs(image, "guidance", guidance), layout, bits), out)


@_with_options_of("grayscale")
def grayscale(
    image: Array,
    *,
    layout: str = "hwc",
    bits: int | None = None,
    out: Array = None,
    **options: object,
) -> Array:
    """Convert between colour and gray. The channels and the type stay, unless `format` is given.

    That is gray, gray16, grayf32, rgb24, rgb48, rgbf32, rgba, rgba64 or rgbaf32.
    """
    engine = engine_for("grayscale", image, options)
    return _each_alone(engine.begin({"image": image}, layout, bits), out)


@_with_options_of("blockmatch")
def blockmatch(
    before: Array,
    after: Array,
    *,
    mask: Array = None,
    output: str = "field",
    layout: str = "hwc",
    bits: int | None = None,
    **options: object,
) -> Array:
    """Measure how far each point of `before` has moved in `after`, where `mask` is not zero.

    Returns a MotionField, or with output="color" a picture of it.
    """
    options |= {"inputs": 2, "mask": mask is not None, "output": output}
    arrays = {"image": before, "second image": after} | _inputs(before, "mask", mask)
    call = engine_for("blockmatch", before, options).begin(arrays, layout, bits)
    return _each_alone(call, field=MotionField)


@_with_options_of("gaussgrad")
def gaussgrad(
    image: Array,
    *,
    mask: Array = None,
    layout: str = "hwc",
    bits: int | None = None,
    **options: object,
) -> Array:
    """The gradient under a Gaussian: its length, its direction, or with output="field" a Gradient.

    With dims=3 the array is a volume of slices x H x W, and `spacing` is (x, y, z).
    """
    engine = engine_for("gaussgrad", image, options | {"mask": mask is not None})
    arrays = _inputs(image, "mask", mask)
    if str(options.get("dims")) != "3":
        return _each_alone(engine.begin(arrays, layout, bits), field=Gradient)
    call = engine.begin(arrays, "slices", bits)
    call.make_output()
    engine.filter.reset()
    for index in range(call.run(False), call.inputs[0].count):
        call.drain(index)
    return _packed(call, Gradient)


class _Stream:
    """A filter that keeps a history. It stays on the device of its first frame."""

    def __init__(
        self, name: str, options: dict[str, object], layout: str, bits: int | None, transfer: str
    ) -> None:
        self._name, self._tags = name, (layout, bits, transfer)
        self._options: dict[str, object] = {}
        self._engine: Engine | None = None
        self.set(**options)

    @property
    def stats(self) -> dict[str, float]:
        """The last frame's statistics, with stats=True."""
        return self._engine.filter.statistics() if self._engine else {}

    def set(self, **options: object) -> None:
        """Change options from the next frame on."""
        check_names(self._name, options)
        wanted = self._options | options
        Engine(self._name, HOST).configure(wanted)  # which refuses a wrong value now
        self._options = wanted

    def reset(self) -> None:
        """Forget the frames so far, as after a seek."""
        if self._engine:
            self._engine.filter.reset()

    def _begin(self, arrays: dict[str, Any], **implied: object) -> Call:
        self._engine = self._engine or Engine(self._name, device_of(arrays["image"]))
        self._engine.configure(self._options | implied)
        return self._engine.begin(arrays, *self._tags)


@_with_options_of("dehaze")
class Dehazer(_Stream):
    """Dehazes the frames of one video, with estimates that `temporal` earlier frames steady."""

    def __init__(
        self,
        *,
        layout: str = "hwc",
        bits: int | None = None,
        transfer: str = "sdr",
        **options: object,
    ) -> None:
        super().__init__("dehaze", options, layout, bits, transfer)

    def __call__(self, frame: Array, *, out: Array = None) -> Array:
        """Dehaze the next frame, or a batch of the next ones."""
        call = self._begin({"image": frame})
        call.make_output(out)
        call.run(False)
        return _packed(call)


@_with_options_of("blockmatch")
class BlockMatcher(_Stream):
    """Measures the motion from each frame of a video to the next. The first has no vectors."""

    def __init__(self, *, layout: str = "hwc", bits: int | None = None, **options: object) -> None:
        super().__init__("blockmatch", {"output": "field", **options}, layout, bits, "sdr")

    def __call__(self, frame: Array, *, mask: Array = None) -> Array:
        """The motion from the last frame to this one. Give a mask with every frame, or none."""
        call = self._begin(_inputs(frame, "mask", mask), mask=mask is not None)
        call.make_output()
        call.run(False)
        return _packed(call, MotionField)


@_with_options_of("gaussgrad")
class VolumeGradient(_Stream):
    """gaussgrad with dims=3, for a volume that comes slice by slice."""

    def __init__(self, *, layout: str = "hwc", bits: int | None = None, **options: object) -> None:
        super().__init__("gaussgrad", {**options, "dims": 3}, layout, bits, "sdr")
        self._last: dict[str, Any] = {}

    def __call__(self, slice: Array, *, mask: Array = None) -> Array:
        """Take the next slice, and return the oldest one's result once it is due, or else None."""
        arrays = _inputs(slice, "mask", mask)
        if self._last and self._last.keys() != arrays.keys():
            raise ValueError("Give a mask with every slice of a volume, or with none.")
        call = self._begin(arrays, mask=mask is not None)
        if "n" in call.inputs[0].axes:
            raise ValueError("Give one slice at a time, or the whole volume to gaussgrad(dims=3).")
        call.make_output()
        is_due = call.run(False)
        self._last = arrays
        return _packed(call, Gradient) if is_due else None

    def finish(self) -> Iterator[Any]:
        """The results that are still to come, after the last slice."""
        while self._last:
            call = self._begin(self._last, mask="mask" in self._last)
            call.make_output()
            if call.drain(0):
                yield _packed(call, Gradient)
            else:
                self.reset()

    def reset(self) -> None:
        """Drop the slices so far."""
        super().reset()
        self._last = {}
