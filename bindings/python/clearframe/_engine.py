# SPDX-License-Identifier: LGPL-2.1-or-later
"""One call of any filter: from arrays and options to the library, and back."""

import threading
from collections.abc import Mapping
from typing import Any

from . import _native
from ._arrays import HOST, Array, library_of

LAYOUTS = {"hwc": "nhwc", "chw": "nchw", "slices": "nhw"}
FIELD_PLANES = 4
PLAIN = {bool, int, float, str}
TRANSFERS = {"sdr": 0, "pq": 1, "hlg": 2}


def _as_text(name: str, value: object) -> str:
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, bool):
        return str(int(value))
    if not isinstance(value, tuple | list):
        return str(value)
    if name != "airlight":
        return "|".join(map(str, value))
    if len(value) != 3 or not all(0 <= part <= 1 for part in value):
        raise ValueError(f"airlight is {value}. Give red, green and blue from 0 to 1.")
    return bytes(round(255 * part) for part in value).hex()


def _place(device: int) -> str:
    return "the CPU" if device == HOST else f"GPU {device}"


class Engine:
    """A filter on one device."""

    def __init__(self, name: str, device: int) -> None:
        self.filter = _native.Filter(name, device)
        self.name, self.device = name, device
        self._values: dict[str, str] = {}
        self._given: Mapping[str, object] | None = {}  # the last options, if none can change

    @property
    def gives_field(self) -> bool:
        return self._values.get("output") == "field"

    def configure(self, options: Mapping[str, object]) -> None:
        """Options that are left out, or None, return to their defaults."""
        if (is_plain := PLAIN.issuperset(map(type, options.values()))) and options == self._given:
            return
        self._given = None
        values = {name: _as_text(name, v) for name, v in options.items() if v is not None}
        if not values.keys() <= self._values.keys():
            check_names(self.name, values)
        for name in self._values.keys() - values.keys():
            self.filter.set(name, None)
            del self._values[name]
        for name, value in values.items():
            if self._values.get(name) != value:
                self.filter.set(name, value)
                self._values[name] = value
        self._given = dict(options) if is_plain else None

    def begin(
        self,
        arrays: Mapping[str, Any],
        layout: str,
        bits: int | None = None,
        transfer: str = "sdr",
    ) -> "Call":
        """`arrays` are by their roles, the image first."""
        if layout not in LAYOUTS:
            raise ValueError(f"layout is {layout!r}. Give 'hwc' or 'chw'.")
        call = Call(self, arrays, LAYOUTS[layout])
        if bits or transfer != "sdr":
            if transfer not in TRANSFERS:
                raise ValueError(f"transfer is {transfer!r}. Give one of: {', '.join(TRANSFERS)}.")
            for role, images in zip(arrays, call.inputs, strict=True):
                if role != "mask":
                    images.tag(bits or 0, TRANSFERS[transfer])
        return call


class Call:
    """The arrays of one call."""

    def __init__(self, engine: Engine, arrays: Mapping[str, Any], layout: str) -> None:
        self._engine, self._layout, self._like = engine, layout, arrays["image"]
        self._library = library_of(self._like)
        self._stream = self._library.stream(engine.device)
        self.inputs: list[_native.Images] = []
        for role, array in arrays.items():
            self.inputs.append(images := self._images(array, role, layout))
            if role != "image" and images.count not in (1, self.inputs[0].count):
                raise ValueError(
                    f"The {role} is a batch of {images.count}, but there are "
                    f"{self.inputs[0].count} images. Give one, or one for each."
                )

    def _images(self, array: Array, role: str, layout: str) -> _native.Images:
        library = library_of(array)
        if (device := library.device(array)) != self._engine.device:
            raise ValueError(
                f"The {role} is on {_place(device)}, but the filter runs on "
                f"{_place(self._engine.device)}. Keep them on one device."
            )
        if library is not self._library and device != HOST:
            exported = array.__dlpack__(stream=self._stream or 1)
        else:
            exported = library.export(array, self._stream)
        return _native.Images(exported, role, layout, role == "output")

    def make_output(self, out: Array = None) -> None:
        first, engine, library = self.inputs[0], self._engine, self._library
        shape, dtype, layout = engine.filter.describe_output(
            first, self._layout, engine.gives_field
        )
        self._is_given = out is not None
        if self._is_given:
            if list(getattr(out, "shape", shape)) != shape:
                raise ValueError(f"out has the shape {tuple(out.shape)}, but needs {tuple(shape)}.")
            self._results, self._outputs = [out], [self._images(out, "output", layout)]
            if self._outputs[0].count != first.count:
                raise ValueError(f"out must hold {first.count} images.")
            return
        self._results, self._outputs = [], []
        for _ in range(FIELD_PLANES if engine.gives_field else 1):
            result = library.empty(self._like, shape, dtype, engine.filter, self.inputs)
            self._results.append(result)
            exported = library.export(result, self._stream)
            self._outputs.append(_native.Images(exported, "output", layout, True))

    def run(self, each_alone: bool) -> int:
        return self._engine.filter.run(self.inputs, self._outputs, self._stream, each_alone)

    def run_whole(self) -> None:
        """The batch is all of a stream, for a filter that delays its results."""
        self._engine.filter.reset()
        for index in range(self.run(False), self.inputs[0].count):
            self.drain(index)

    def drain(self, index: int) -> bool:
        return self._engine.filter.drain(self._outputs, index, self._stream)

    def results(self) -> list[Any]:
        if self._is_given:
            return self._results
        return [self._library.finish(self._like, result) for result in self._results]


def check_names(name: str, options: Mapping[str, object]) -> None:
    known = _native.options(name)
    for option in options:
        if option not in known:
            raise TypeError(f"{name} has no option '{option}'. It has: {', '.join(known)}.")


def device_of(array: Array) -> int:
    return library_of(array).device(array)


class _Kept(threading.local):
    def __init__(self) -> None:
        self.engines: dict[tuple[str, int], Engine] = {}


_kept = _Kept()


def engine_for(name: str, image: Array, options: Mapping[str, object]) -> Engine:
    """On a GPU each thread keeps its own, since to free its memory would wait for the device."""
    device = device_of(image)
    engine = _kept.engines.get((name, device)) or Engine(name, device)
    if device != HOST:
        _kept.engines[name, device] = engine
    engine.configure(options)
    return engine


def release_memory() -> None:
    """Free the GPU memory that the functions keep for this thread's next call."""
    _kept.engines.clear()
