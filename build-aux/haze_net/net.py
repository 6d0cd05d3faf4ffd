# SPDX-License-Identifier: LGPL-2.1-or-later
"""The net, as filters/dehaze/math/net.h runs it. The first axis holds several at once."""

import math
import re
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor

POINTS = 40, 64  # down and across
REGIONS = 40
FEATURES = 8
POOLED, VOTES = 48, 16
# Inputs and outputs.
LAYERS = {
    "spots": (3 * FEATURES, 32),
    "quarters": (64, 64),
    "region": (128, POOLED + VOTES),
    "frame": (64, 64),
    "hidden": (64, 64),
    "answer": (64, 8),
}
# Clear pictures are to read below the first, and hazy ones above the second.
GATE = 0.08, 0.25

Weights = dict[str, Tensor]  # nets, by inputs and then the bias, by outputs


@dataclass(frozen=True)
class Steering:
    level: Tensor  # not yet held to 0..1
    share: Tensor
    sure_veil: Tensor
    own_veil: Tensor
    brightness: Tensor
    most_haze: Tensor
    airlight_gain: Tensor
    airlight_tint: Tensor

    def stacked(self) -> Tensor:
        """Nets by pictures by members."""
        return torch.cat(list(vars(self).values()), -1)[:, :, 0]


def in_regions(planes: Tensor) -> Tensor:
    """The mean, least and greatest of each 2x2 points. A region has 4x4 of those, in Z order."""
    split = planes.reshape(-1, FEATURES, POINTS[0] // 8, 2, 2, 2, POINTS[1] // 8, 2, 2, 2)
    fours = split.permute(0, 2, 6, 3, 7, 4, 8, 5, 9, 1).reshape(len(planes), -1, 4, FEATURES)
    return torch.cat([fours.mean(2), fours.amin(2), fours.amax(2)], 2).flatten(1)


def pool(values: Tensor) -> Tensor:
    """The mean and the greatest of each four neighbours."""
    fours = values.view(-1, 4, values.shape[-1])
    return torch.cat([fours.sum(1) * 0.25, fours.max(1).values], 1)


def initial(nets: int, device: str) -> Weights:
    weights = {}
    for name, (inputs, outputs) in LAYERS.items():
        deviation = (0.1 if name == "answer" else 1.2) / inputs**0.5
        weights[name] = deviation * torch.randn(nets, inputs + 1, outputs, device=device)
    return weights


def steer(weights: Weights, features: Tensor, overview: Tensor) -> Steering:
    """Each member is nets by pictures by 1 by its values, to broadcast over pixels."""
    nets, count = len(weights["answer"]), len(features)
    groups = math.gcd(count, 64) if features.is_cuda else 1

    def layer(name: str, values: Tensor) -> Tensor:
        # In groups, since a GPU gives each product's gradient to only one multiprocessor.
        rows = values.reshape(nets * groups, -1, LAYERS[name][0])
        own = weights[name].to(values.dtype)[:, None].expand(-1, groups, -1, -1).flatten(0, 1)
        return torch.baddbmm(own[:, -1:], rows, own[:, :-1])

    seen = (features if features.is_cuda else features.float()).expand(nets, -1, -1)
    regions = layer("region", pool(layer("quarters", pool(layer("spots", seen).relu_())).relu_()))
    found, votes = regions.float().view(nets, count, REGIONS, -1).split([POOLED, VOTES], -1)
    attention = votes.clamp(-8, 8).softmax(2).repeat(1, 1, 1, POOLED // VOTES)
    frame = torch.cat([(found.relu() * attention).sum(2), overview.expand(nets, -1, -1)], -1)
    frame = torch.nn.functional.pad(frame, (0, LAYERS["frame"][0] - frame.shape[-1]))
    answer = layer("answer", layer("hidden", layer("frame", frame).relu()).relu())
    answer = answer.view(nets, count, 1, -1)
    level, share, sure, own, brightness, gain, tint, most = answer.split(1, -1)
    # The veils are measured against the airlight as it was found.
    gain = 2 ** (0.8 * gain.sigmoid() - 0.5)
    return Steering(
        0.25 * level,
        (0.6 + 0.5 * share.sigmoid()) / gain,
        sure.sigmoid() * gain,
        0.3 * own.sigmoid() - 0.1,
        1.2 * brightness.sigmoid() - 0.3,
        0.75 + 0.2 * most.sigmoid(),
        gain,
        0.4 + 1.2 * tint.sigmoid(),
    )


def read_header(path: Path, device: str) -> Weights:
    _, *parts = re.split(r"\n\.(\w+) = ", path.read_text())
    weights = {}
    for name, text in zip(parts[::2], parts[1::2], strict=True):
        rows = [[*map(float, row.split(","))] for row in re.findall(r"{([-\d.,]+)}", text)]
        weights[name] = torch.tensor([rows], device=device)
    if list(weights) != list(LAYERS):
        raise SystemExit(f"{path} is not a header that tools/train-haze-net wrote.")
    return weights


def write_header(weights: Weights, net: int, path: Path) -> None:
    lines = [
        "// SPDX-License-Identifier: LGPL-2.1-or-later",
        "// Written by tools/train-haze-net, "
        "from the photographs of build-aux/haze_net/credits.tsv.",
        "#pragma once",
        "",
        '#include "filters/dehaze/math/net.h"',
        "",
        "// clang-format off",
        "// NOLINTBEGIN",
        "namespace cf::dehaze {",
        "constexpr Net net_weights{",
    ]
    for name in LAYERS:
        rows = [",".join(f"{value:.3f}" for value in row) for row in weights[name][net].tolist()]
        lines += [
            f".{name} = {{{{",
            *(f"{{{row}}}," for row in rows[:-1]),
            f"}}, {{{rows[-1]}}}}},",
        ]
    path.write_text("\n".join([*lines, "};", "} // namespace cf::dehaze", "// NOLINTEND", ""]))
