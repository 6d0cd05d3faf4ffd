# SPDX-License-Identifier: LGPL-2.1-or-later
from ._arrays import DeviceArray as DeviceArray
from ._engine import release_memory as release_memory
from ._filters import BlockMatcher as BlockMatcher
from ._filters import Dehazer as Dehazer
from ._filters import Gradient as Gradient
from ._filters import MotionField as MotionField
from ._filters import VolumeGradient as VolumeGradient
from ._filters import bilateral as bilateral
from ._filters import blockmatch as blockmatch
from ._filters import dehaze as dehaze
from ._filters import gaussgrad as gaussgrad
from ._filters import grayscale as grayscale
from ._filters import guided as guided
from ._video import Denoiser as Denoiser
from ._video import Stabilizer as Stabilizer
from ._video import denoise as denoise
from ._video import stabilize as stabilize

__version__: str
