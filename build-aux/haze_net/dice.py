# SPDX-License-Identifier: LGPL-2.1-or-later
"""Random numbers for a batch of pictures, shaped to broadcast against it."""

import random

import torch
from torch import Tensor

from .pixels import resized


def sometimes(probability: float) -> bool:
    """For a whole batch, so that the other batches are spared the work."""
    return random.random() < probability


class Dice:
    def __init__(self, count: int, height: int, width: int, device: str) -> None:
        self.count, self.size, self.device = count, (height, width), device
        # Each pixel's place, from -1 to 1.
        self.y = torch.linspace(-1, 1, height, device=device).view(1, 1, -1, 1)
        self.x = torch.linspace(-1, 1, width, device=device).view(1, 1, 1, -1)

    def uniform(self, low: float = 0, high: float = 1, channels: int = 1) -> Tensor:
        return low + (high - low) * torch.rand(self.count, channels, 1, 1, device=self.device)

    def normal(self, deviation: float, channels: int = 1) -> Tensor:
        return deviation * torch.randn(self.count, channels, 1, 1, device=self.device)

    def chance(self, probability: float | Tensor) -> Tensor:
        """1 or 0."""
        return (self.uniform() < probability).float()

    def sign(self) -> Tensor:
        return 2 * self.chance(0.5) - 1

    def noise(self, rows: int, columns: int, mode: str = "bilinear", channels: int = 1) -> Tensor:
        """So many normal values, spread over the picture."""
        values = torch.randn(self.count, channels, rows, columns, device=self.device)
        return resized(values, self.size, mode)

    def tint(self, deviation: float | Tensor, warmth: float = 0) -> Tensor:
        """Gains of R, G and B, mostly between warm and cold."""
        warm, green = self.normal(1) * deviation + warmth, self.normal(0.3) * deviation
        return torch.cat([warm - green, 0.1 * warm + green, -1.1 * warm - green], 1).exp()

    def pick(self, indices: Tensor) -> Tensor:
        return indices[torch.randint(len(indices), (self.count,), device=self.device)]
