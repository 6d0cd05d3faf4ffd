# SPDX-License-Identifier: LGPL-2.1-or-later
"""The filters that follow a video's motion. _video.pyi has their types in full."""

from collections.abc import Iterator
from typing import Any

from ._arrays import Array
from ._engine import engine_for
from ._filters import _each_alone, _packed, _Stream, _with_options_of


@_with_options_of("denoise")
def denoise(
    image: Array,
    *,
    layout: str = "hwc",
    bits: int | None = None,
    out: Array = None,
    **options: object,
) -> Array:
    """Remove noise from an image, or from each of a batch. For video, a Denoiser does better.

    `bits` is how many of a uint16's low bits are used. `out` may be the image itself.
    """
    engine = engine_for("denoise", image, options | {"temporal": 0})
    return _each_alone(engine.begin({"image": image}, layout, bits), out)


@_with_options_of("denoise")
class Denoiser(_Stream):
    """Removes the noise of one video, by merging each frame with `temporal` earlier ones."""

    def __init__(self, *, layout: str = "hwc", bits: int | None = None, **options: object) -> None:
        super().__init__("denoise", options, layout, bits, "sdr")

    def __call__(self, frame: Array, *, out: Array = None) -> Array:
        """Denoise the next frame, or a batch of the next ones."""
        call = self._begin({"image": frame})
        call.make_output(out)
        call.run(False)
        return _packed(call)


@_with_options_of("stabilize")
def stabilize(
    frames: Array, *, layout: str = "hwc", bits: int | None = None, **options: object
) -> Array:
    """Steady a whole clip, given as a batch N x H x W x C. For a long one, see Stabilizer."""
    call = engine_for("stabilize", frames, options).begin({"image": frames}, layout, bits)
    call.make_output()
    call.run_whole()
    return _packed(call)


@_with_options_of("stabilize")
class Stabilizer(_Stream):
    """Steadies one video. Each frame comes back `delay` calls later, and the last from finish()."""

    def __init__(self, *, layout: str = "hwc", bits: int | None = None, **options: object) -> None:
        super().__init__("stabilize", options, layout, bits, "sdr")
        self._last: Array = None

    def set(self, **options: object) -> None:
        """Change options from the next frame on. `delay` and `mode` must wait for finish()."""
        if self._engine and self._last is not None and {"delay", "mode"} & options.keys():
            raise ValueError("delay and mode cannot change within a video. Call finish() first.")
        super().set(**options)

    def __call__(self, frame: Array) -> Array:
        """Take the next frame, and return the oldest one once it is due, or else None."""
        call = self._begin({"image": frame})
        if "n" in call.inputs[0].axes:
            raise ValueError("Give one frame at a time, or the whole clip to stabilize().")
        call.make_output()
        is_due = call.run(False)
        self._last = frame
        return _packed(call) if is_due else None

    def finish(self) -> Iterator[Any]:
        """The frames that are still to come, after the last."""
        while self._last is not None:
            call = self._begin({"image": self._last})
            call.make_output()
            if call.drain(0):
                yield _packed(call)
            else:
                self.reset()

    def reset(self) -> None:
        """Drop the frames that are held."""
        super().reset()
        self._last = None
