# SPDX-License-Identifier: LGPL-2.1-or-later
from collections.abc import Iterator
from typing import Any

from typing_extensions import Unpack

from . import _options
from ._filters import _Array, _Layout, _Stream

def denoise(
    image: _Array,
    *,
    layout: _Layout = ...,
    bits: int | None = ...,
    out: _Array | None = ...,
    **options: Unpack[_options.Denoise],
) -> _Array: ...
def stabilize(
    frames: _Array,
    *,
    layout: _Layout = ...,
    bits: int | None = ...,
    **options: Unpack[_options.Stabilize],
) -> _Array: ...

class Denoiser(_Stream):
    def __init__(
        self, *, layout: _Layout = ..., bits: int | None = ..., **options: Unpack[_options.Denoise]
    ) -> None: ...
    def __call__(self, frame: _Array, *, out: _Array | None = ...) -> _Array: ...

class Stabilizer(_Stream):
    def __init__(
        self,
        *,
        layout: _Layout = ...,
        bits: int | None = ...,
        **options: Unpack[_options.Stabilize],
    ) -> None: ...
    def __call__(self, frame: _Array) -> _Array | None: ...
    def finish(self) -> Iterator[Any]: ...
