# SPDX-License-Identifier: LGPL-2.1-or-later
from collections.abc import Iterator
from typing import Any, Generic, Literal, NamedTuple, TypeVar, overload

from typing_extensions import Unpack

from . import _options
from ._arrays import Array

_Array = TypeVar("_Array")
_Layout = Literal["hwc", "chw"]
_Transfer = Literal["sdr", "pq", "hlg"]

class MotionField(NamedTuple, Generic[_Array]):
    u: _Array
    v: _Array
    score: _Array
    block: _Array

class Gradient(NamedTuple, Generic[_Array]):
    x: _Array
    y: _Array
    z: _Array
    reliable: _Array

def dehaze(
    image: _Array,
    *,
    layout: _Layout = ...,
    bits: int | None = ...,
    transfer: _Transfer = ...,
    out: _Array | None = ...,
    **options: Unpack[_options.Dehaze],
) -> _Array: ...
def bilateral(
    image: _Array,
    *,
    layout: _Layout = ...,
    bits: int | None = ...,
    out: _Array | None = ...,
    **options: Unpack[_options.Bilateral],
) -> _Array: ...
def guided(
    image: _Array,
    guidance: _Array | None = ...,
    *,
    layout: _Layout = ...,
    bits: int | None = ...,
    out: _Array | None = ...,
    **options: Unpack[_options.Guided],
) -> _Array: ...
def grayscale(
    image: _Array,
    *,
    layout: _Layout = ...,
    bits: int | None = ...,
    out: _Array | None = ...,
    **options: Unpack[_options.Grayscale],
) -> _Array: ...
@overload
def blockmatch(
    before: _Array,
    after: _Array,
    *,
    mask: Array = ...,
    output: Literal["field"] = ...,
    layout: _Layout = ...,
    bits: int | None = ...,
    **options: Unpack[_options.Blockmatch],
) -> MotionField[_Array]: ...
@overload
def blockmatch(
    before: _Array,
    after: _Array,
    *,
    mask: Array = ...,
    output: Literal["color"],
    layout: _Layout = ...,
    bits: int | None = ...,
    **options: Unpack[_options.Blockmatch],
) -> _Array: ...
@overload
def gaussgrad(
    image: _Array,
    *,
    mask: Array = ...,
    dims: int = ...,
    output: Literal["field"],
    layout: _Layout = ...,
    bits: int | None = ...,
    **options: Unpack[_options.Gaussgrad],
) -> Gradient[_Array]: ...
@overload
def gaussgrad(
    image: _Array,
    *,
    mask: Array = ...,
    dims: int = ...,
    output: Literal["magnitude", "direction"] = ...,
    layout: _Layout = ...,
    bits: int | None = ...,
    **options: Unpack[_options.Gaussgrad],
) -> _Array: ...

class _Stream:
    @property
    def stats(self) -> dict[str, float]: ...
    def set(self, **options: Any) -> None: ...
    def reset(self) -> None: ...

class Dehazer(_Stream):
    def __init__(
        self,
        *,
        layout: _Layout = ...,
        bits: int | None = ...,
        transfer: _Transfer = ...,
        **options: Unpack[_options.Dehaze],
    ) -> None: ...
    def __call__(self, frame: _Array, *, out: _Array | None = ...) -> _Array: ...

class BlockMatcher(_Stream):
    def __init__(
        self,
        *,
        output: Literal["field", "color"] = ...,
        layout: _Layout = ...,
        bits: int | None = ...,
        **options: Unpack[_options.Blockmatch],
    ) -> None: ...
    def __call__(self, frame: _Array, *, mask: Array = ...) -> MotionField[_Array] | Array: ...

class VolumeGradient(_Stream):
    def __init__(
        self,
        *,
        output: Literal["magnitude", "direction", "field"] = ...,
        layout: _Layout = ...,
        bits: int | None = ...,
        **options: Unpack[_options.Gaussgrad],
    ) -> None: ...
    def __call__(self, slice: _Array, *, mask: Array = ...) -> Gradient[_Array] | Array: ...
    def finish(self) -> Iterator[Any]: ...
