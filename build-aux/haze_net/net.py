# SPDX-License-Identifier: LGPL-2.1-or-later
"""The net, as filters/dehaze/math/net.h runs it. The first axis holds several at once."""

import math
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor

POINTS = 40, 64  # down and across
REGIONS = 40
FEATURES = 10
POOLED, VOTES = 48, 16
# Inputs and outputs.
LAYERS = {
    "points": (4 * FEATURES, 32),
    "quarters": (128, 32),
    "region": (128, POOLED + VOTES),
    "frame": (64, 64),
    "hidden": (64, 64),
    "answer": (64, 8),
}
# Clear pictures are to read below the first, and hazy ones above the second. The filter's gate
# opens between them.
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


def in_regions(planes: Tensor) -> Tensor:
    """Regions of 8x8 points in Z order, so that each layer takes four neighbours in a row."""
    split = planes.reshape(-1, FEATURES, POINTS[0] // 8, 2, 2, 2, POINTS[1] // 8, 2, 2, 2)
    return split.permute(0, 2, 6, 3, 7, 4, 8, 5, 9, 1).flatten(1)


def initial(nets: int, device: str) -> Weights:
    weights = {}
    for name, (inputs, outputs) in LAYERS.items():
        deviation = (0.1 if name == "answer" else 1.2) / inputs**0.5
        weights[name] = deviation * torch.randn(nets, inputs + 1, outputs, device=device)
    return weights


def steer(weights: Weights, features: Tensor, airlight: Tensor) -> Steering:
    """Each member is nets by pictures by 1 by its values, to broadcast over pixels."""
    nets, count = len(weights["answer"]), len(features)
    groups = math.gcd(count, 64)

    def layer(name: str, values: Tensor) -> Tensor:
        # In groups, since a GPU gives each product's gradient to only one multiprocessor.
        rows = values.reshape(len(values), groups, -1, LAYERS[name][0])
        own = weights[name][:, None].expand(-1, groups, -1, -1).to(values.dtype)
        matrix, bias = (part.contiguous() for part in (own[:, :, :-1], own[:, :, -1:]))
        return (rows @ matrix + bias).flatten(1, 2)

    features = features if features.is_cuda else features.float()
    regions = layer("region", layer("quarters", layer("points", features[None]).relu()).relu())
    found, votes = regions.float().view(nets, count, REGIONS, -1).split([POOLED, VOTES], -1)
    attention = votes.clamp(-8, 8).softmax(2).repeat(1, 1, 1, POOLED // VOTES)
    frame = torch.cat(
        [(found.relu() * attention).sum(2), (4 * airlight - 3).expand(nets, -1, -1)], -1
    )
    frame = torch.nn.functional.pad(frame, (0, LAYERS["frame"][0] - frame.shape[-1]))
    answer = layer("answer", layer("hidden", layer("frame", frame).relu()).relu())[:, :, None]
    level, share, sure, own, brightness, gain, tint, most = answer.split(1, -1)
    # The veils are measured against the airlight as it was found.
    gain = 2 ** (0.8 * gain.sigmoid() - 0.5)
    return Steering(
        0.25 * level,
        (0.6 + 0.5 * share.sigmoid()) / gain,
        sure.sigmoid() * gain,
        0.2 * own.sigmoid(),
        brightness.sigmoid(),
        0.8 + 0.15 * most.sigmoid(),
        gain,
        0.4 + 1.2 * tint.sigmoid(),
    )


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
        f"constexpr Net net_{net}{{",
    ]
    for name in LAYERS:
        rows = [",".join(f"{value:.3f}" for value in row) for row in weights[name][net].tolist()]
        lines += [
            f".{name} = {{{{",
            *(f"{{{row}}}," for row in rows[:-1]),
            f"}}, {{{rows[-1]}}}}},",
        ]
    path.write_text("\n".join([*lines, "};", "} // namespace cf::dehaze", "// NOLINTEND", ""]))
