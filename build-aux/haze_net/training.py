# SPDX-License-Identifier: LGPL-2.1-or-later
"""Train some nets side by side, write them, and score each on the held-out photographs."""

import argparse
import random
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import torch
from torch import Tensor
from torch.nn.functional import softplus

from . import examples, net, photographs, rule
from .examples import Examples

RATE, DECAY = 0.02, 0.04
# How much each term counts.
TERMS = {
    "picture": 1.0,
    "transmission": 0.25,
    "noise": 0.4,
    "level": 0.25,
    "false_alarm": 0.1,
    "miss": 0.035,
    "same_picture": 1.3,
    "same_level": 0.3,
    "smooth_level": 3.0,
    "smooth_picture": 1.0,
}


def judge(weights: net.Weights, chosen: Examples) -> dict[str, Tensor]:
    """The terms of the loss and the level as read, each nets by examples."""
    given = {name: values.float() for name, values in chosen.items() if name != "features"}
    airlight = given["airlight"]
    answers = net.steer(weights, chosen["features"].flatten(0, 1), airlight.flatten(0, 1))
    first, same, veiled = (
        net.Steering(*(values[:, view::3] for values in vars(answers).values()))
        for view in range(3)
    )

    def cleared(steering: net.Steering, view: int) -> tuple[Tensor, Tensor]:
        """On the first view's pixels, whose veils were measured against its own airlight."""
        own, found = airlight[:, None, 0], airlight[:, None, view]
        ratio = rule.luma(found, -1) / rule.luma(own, -1)
        steering = replace(
            steering,
            share=steering.share / ratio,
            sure_veil=steering.sure_veil * ratio,
            own_veil=steering.own_veil * ratio,
        )
        return rule.cleared(given["pixels"], given["veils"], found, steering)

    def apart(one: Tensor, other: Tensor) -> Tensor:
        return (one - other).abs().mean((2, 3))

    picture, transmission = cleared(first, 0)
    level, same_level, veiled_level = (s.level[..., 0, 0] for s in (first, same, veiled))
    truth, is_real, is_clear = given["level"], given["is_real"], given["is_clear"]
    is_plain = rule.ramp(0.1, 0.25, truth)  # haze that nobody would miss
    both = torch.stack([level, same_level])
    rise, added = veiled_level.relu() - level.relu(), given["added_veil"]
    is_cleared = (is_plain + is_real).clamp(max=1)
    return {
        "picture": is_plain * (((picture - given["wanted"]) ** 2).mean((2, 3)) + 1e-5).sqrt(),
        "transmission": is_plain * apart(transmission, given["transmission"]),
        "noise": is_cleared * (given["blank"] * (0.55 - transmission).relu()).mean((2, 3)),
        "level": (1 - is_real) * (level.maximum(-truth.sign() * 9) - truth).abs(),
        "false_alarm": is_clear * softplus((both - net.GATE[0]) * 20).mean(0),
        "miss": (is_plain + 2 * is_real) * softplus((net.GATE[1] - both) * 20).mean(0),
        "same_picture": is_cleared * apart(cleared(same, 1)[0], picture),
        "same_level": (same_level.relu() - level.relu()).abs(),
        "smooth_level": (-rise).relu() + (rise - 2 * added).relu(),
        "smooth_picture": is_cleared * (apart(cleared(veiled, 2)[0], picture) - 1.5 * added).relu(),
        "read": level,
    }


def orthogonal(matrices: Tensor) -> Tensor:
    """Muon's step (Jordan et al., 2024): about the nearest matrix whose singular values are 1."""
    result = matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-12)
    for _ in range(5):
        square = result.mT @ result
        result = 3.4445 * result + result @ (2.0315 * square @ square - 4.775 * square)
    return result


def as_graph(work: Callable[[], None]) -> Callable[[], None]:
    """The same work with no cost for its launches. It is done a few times first."""
    stream, graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()
    torch.cuda.synchronize()
    with torch.cuda.stream(stream):
        for _ in range(3):
            work()
    with torch.cuda.graph(graph, stream=stream):
        work()
    replay: Callable[[], None] = graph.replay
    return replay


def train(pool: Examples, nets: int, steps: int, batch: int) -> net.Weights:
    device = pool["level"].device
    weights = {name: w.requires_grad_() for name, w in net.initial(nets, device).items()}
    # One tensor for all layers, since a step's time is that of its launches.
    momentum = torch.zeros(len(weights), nets, 129, 64, device=device)
    gradients = torch.zeros_like(momentum)
    rate = torch.zeros((), device=device)

    def learn() -> None:
        picked = torch.randint(len(pool["level"]), (batch,), device=device)
        terms = judge(weights, {name: values[picked] for name, values in pool.items()})
        # The scale keeps half-precision gradients from vanishing. The step ignores it.
        loss = 16 * torch.stack([share * terms[name] for name, share in TERMS.items()]).sum()
        found = torch.autograd.grad(loss, list(weights.values()))
        with torch.no_grad():
            for padded, gradient in zip(gradients, found, strict=True):
                padded[:, : gradient.shape[1], : gradient.shape[2]] = gradient.nan_to_num(0, 0, 0)
            ahead = gradients.lerp(momentum.lerp_(gradients, 0.05), 0.95)
            moves = orthogonal(ahead.flatten(0, 1)).view_as(ahead)
            for (name, layer), move in zip(weights.items(), moves, strict=True):
                pace = rate * (0.3 if name == "answer" else 1)
                layer -= pace * (move[:, : layer.shape[1], : layer.shape[2]] + DECAY * layer)

    repeat = as_graph(learn) if device.type == "cuda" else learn
    for step in range(steps):
        rate.fill_(RATE * min((step + 1) / 50, 1) * (1 - step / steps))
        repeat()
    return {name: layer.detach() for name, layer in weights.items()}


def report(weights: net.Weights, pool: Examples) -> None:
    parts = [
        judge(weights, {name: values[start : start + 256] for name, values in pool.items()})
        for start in range(0, len(pool["level"]), 256)
    ]
    terms = {name: torch.cat([part[name] for part in parts], 1) for name in parts[0]}
    groups = {
        "clear": pool["is_clear"] > 0,
        "hazed": pool["level"] > 0.25,
        "real": pool["is_real"] > 0,
    }
    for i, level in enumerate(terms["read"]):
        losses = {name: share * terms[name][i].mean() for name, share in TERMS.items()}
        opened = (
            f"{name} {(level[group] > net.GATE[0]).float().mean():.1%}"
            for name, group in groups.items()
        )
        print(f"net {i}: loss {sum(losses.values()):.4f}; the gate opens on", ", ".join(opened))
        print("   ", ", ".join(f"{name} {loss:.4f}" for name, loss in losses.items()))


def main() -> None:
    parser = argparse.ArgumentParser(prog="tools/train-haze-net", description=__doc__)
    parser.add_argument("photographs", type=Path, help="the folder of their archives")
    parser.add_argument("output", type=Path, help="a folder for net_weights_N.h")
    parser.add_argument("--nets", type=int, default=8)
    parser.add_argument("--examples", type=int, default=220_000)
    parser.add_argument("--steps", type=int, default=11_000)
    parser.add_argument("--batch", type=int, default=256)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    random.seed(args.seed)
    torch.manual_seed(args.seed)
    torch.set_float32_matmul_precision("high")
    began = time.monotonic()

    seen, held_out = photographs.load(
        args.photographs, "cuda" if torch.cuda.is_available() else "cpu"
    )
    pool = examples.make(seen, args.examples, 2 * args.batch)
    print(f"examples made after {time.monotonic() - began:.0f} s", flush=True)
    weights = train(pool, args.nets, args.steps, args.batch)
    args.output.mkdir(parents=True, exist_ok=True)
    for i in range(args.nets):
        net.write_header(weights, i, args.output / f"net_weights_{i}.h")
    print(f"trained after {time.monotonic() - began:.0f} s", flush=True)
    report(weights, examples.make(held_out, args.examples // 40, args.batch))
