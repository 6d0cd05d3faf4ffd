# SPDX-License-Identifier: LGPL-2.1-or-later
"""The net, as filters/dehaze/math/net.h runs it. The first axis holds several at once."""

import math
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import torch
from torch import Tensor

POINTS = 40, 64  # down and across
REGIONS = 5, 8
SIDES = 4
FEATURES = 8
POOLED, VOTES = 48, 16
# Inputs and outputs.
LAYERS = {
    "spots": (3 * FEATURES, 32),
    "quarters": (64, 64),
    "region": (128, POOLED + VOTES),
    "frame": (64, 64),
    "hidden": (128, 64),
    "answer": (64, 8),
}
# Clear pictures are to read below the first, and hazy ones above the second.
GATE = 0.08, 0.25
# A factor and an offset for each answer. Drawn haze is not quite like real haze, so these were set
# after training, by the tests of tests/dehaze/ on real pairs and clips.
CALIBRATION = {
    "level": (1.0, -0.15),
    "share": (0.8, -0.12),
    "sure_veil": (1.67, -0.63),
    "own_veil": (1.34, 0.61),
    "brightness": (1.46, -0.49),
    "airlight_gain": (0.56, 0.34),
    "airlight_tint": (1.08, 0.58),
    "most_haze": (1.0, -0.31),
}

# Nets, by inputs and then the bias, by outputs. "leanings" has a row for each number of a place.
Weights = dict[str, Tensor]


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
    return weights | {"leanings": 0.4 * torch.randn(nets, 3, POOLED + VOTES, device=device)}


@cache
def places(device: torch.device) -> Tensor:
    """Where each region lies, with each side in turn as the foot."""
    y, x = torch.cartesian_prod(*(torch.linspace(-1, 1, count) for count in REGIONS)).T
    turned = (x, y), (-x, y), (y, x), (-y, x)
    return torch.cat([torch.stack([u, u * u, v * v], 1) for u, v in turned]).to(device)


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
    leaning = (places(features.device) @ weights["leanings"]).view(nets, 1, SIDES, -1, VOTES, 4)
    found, votes = (regions.view(nets, count, 1, -1, VOTES, 4) + leaning).split([3, 1], -1)
    attention = votes.clamp(-8, 8).exp()
    pooled = ((found.relu() * attention).sum(3) / attention.sum(3)).flatten(3)
    frame = torch.cat([pooled, overview[:, None].expand(nets, -1, SIDES, -1)], -1)
    frame = torch.nn.functional.pad(frame, (0, LAYERS["frame"][0] - frame.shape[-1]))
    answer = layer("answer", layer("hidden", pool(layer("frame", frame).relu())).relu())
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


def calibrated(weights: Weights) -> Weights:
    factors, offsets = weights["answer"].new_tensor(list(CALIBRATION.values())).T
    answer = weights["answer"] * factors
    answer[:, -1] += offsets
    return weights | {"answer": answer}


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

    def rows(values: Tensor) -> list[str]:
        return ["{" + ",".join(f"{value:.3f}" for value in row) + "}" for row in values.tolist()]

    for name in LAYERS:
        *inputs, biases = rows(weights[name][net])
        lines += [f".{name} = {{{{", *(f"{row}," for row in inputs), f"}}, {biases}}},"]
    lines.append(".leanings = {")
    for ballots in weights["leanings"][net].split(4, 1):
        lines.append("{" + ",".join("{{" + row + "}}" for row in rows(ballots)) + "},")
    lines.append("},")
    path.write_text("\n".join([*lines, "};", "} // namespace cf::dehaze", "// NOLINTEND", ""]))
