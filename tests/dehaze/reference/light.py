# SPDX-License-Identifier: LGPL-2.1-or-later
"""PQ and HLG as the SDR signal of the same scene, by the curve that defines mode=auto."""

from dataclasses import dataclass

import numpy as np

# ITU-R BT.2087, in linear light.
BT709_TO_BT2020 = np.array(
    [[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.0880, 0.8956]]
)


@dataclass(frozen=True)
class Curve:
    """A line up to the knee, then an exponential."""

    knee: float
    slope: float
    rate: float
    gain: float

    def to_sdr(self, signal):
        above = (signal - self.knee).clip(0)
        linear = self.slope * np.minimum(signal, self.knee)
        return linear + self.gain * (2 ** (self.rate * above) - 1)

    def to_signal(self, sdr):
        above = (sdr - self.slope * self.knee).clip(0)
        return np.minimum(sdr / self.slope, self.knee) + np.log2(1 + above / self.gain) / self.rate


CURVES = {"smpte2084": Curve(0, 0.51, 5.2, 0.141), "arib-std-b67": Curve(0.5, 1.122, 4.76, 0.34)}


@dataclass(frozen=True)
class Light:
    """Changes nothing for an SDR frame."""

    curve: Curve | None
    is_wide: bool

    @classmethod
    def of(cls, frame):
        curve = CURVES.get(frame.tags.transfer)
        return cls(curve, curve is not None and frame.tags.primaries in ("bt2020", "unknown"))

    def to_sdr(self, signal):
        return self.curve.to_sdr(signal) if self.curve else signal

    def _mixed(self, sdr, matrix):
        return (sdr**2.4 @ matrix.T).clip(0) ** (1 / 2.4) if self.is_wide else sdr

    def to_bt709(self, sdr):
        return self._mixed(sdr, np.linalg.inv(BT709_TO_BT2020))

    def from_bt709(self, sdr):
        return self._mixed(sdr, BT709_TO_BT2020)
