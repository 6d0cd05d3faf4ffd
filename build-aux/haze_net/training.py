# SPDX-License-Identifier: LGPL-2.1-or-later
"""Train some nets side by side, write them, and score each on the held-out photographs."""

import argparse
import random
import time
from collections.abc import Callable
from pathlib import Path

import torch
from torch import Tensor

from . import examples, net, photographs
from .examples import Examples
from .loss import STEADYING_TERMS, TERMS, judge

DECAY = 0.025
RATE, STEADYING_RATE = 0.02, 0.005
# A net between the two rounds' results errs less on real pictures than either.
STEADIED_SHARE = 0.3
HAZY, OTHERS = 144, 112  # in a batch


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


def train(
    pool: Examples, start: net.Weights, shares: dict[str, float], steps: int, peak: float
) -> net.Weights:
    device, nets = pool["level"].device, len(start["answer"])
    is_hazy = pool["level"] + pool["is_real"] > 0
    kinds = (is_hazy.nonzero()[:, 0], HAZY), ((~is_hazy).nonzero()[:, 0], OTHERS)
    weights = {name: layer.clone().requires_grad_() for name, layer in start.items()}
    # One tensor for all layers, since a step's time is that of its launches.
    momentum = torch.zeros(len(weights), nets, 129, 64, device=device)
    gradients = torch.zeros_like(momentum)
    rate = torch.zeros((), device=device)

    def learn() -> None:
        picked = torch.cat([of[torch.randint(len(of), (n,), device=device)] for of, n in kinds])
        terms, _ = judge(weights, {name: values[picked] for name, values in pool.items()}, HAZY)
        # The scale keeps half-precision gradients from vanishing. The step ignores it.
        loss = 16 * torch.cat([share * terms[name] for name, share in shares.items()], 1).sum()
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
        rate.fill_(peak * min((step + 1) / 50, 1) * (1 - step / steps))
        repeat()
    return {name: layer.detach() for name, layer in weights.items()}


def report(weights: net.Weights, pool: Examples) -> None:
    parts = [
        judge(weights, {name: values[start : start + 256] for name, values in pool.items()}, 256)
        for start in range(0, len(pool["level"]), 256)
    ]
    terms = {name: torch.cat([part[name] for part, _ in parts], 1) for name in TERMS}
    levels = torch.cat([read for _, read in parts], 1)
    groups = {
        "clear": pool["is_clear"] > 0,
        "hazed": pool["level"] > 0.25,
        "real": pool["is_real"] > 0,
    }
    for i, level in enumerate(levels):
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
    parser.add_argument("--nets", type=int, default=4)
    parser.add_argument("--examples", type=int, default=192_000)
    parser.add_argument("--steps", type=int, default=28_000)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    random.seed(args.seed)
    torch.manual_seed(args.seed)
    torch.set_flush_denormal(True)
    torch.set_float32_matmul_precision("high")
    began = time.monotonic()

    # A CPU is quickest on as few pictures as its cache holds.
    device, at_once = ("cuda", 384) if torch.cuda.is_available() else ("cpu", 4)
    seen, held_out = photographs.load(args.photographs, device)
    first = train(
        examples.make(seen, args.examples, at_once),
        net.initial(args.nets, device),
        TERMS,
        args.steps,
        RATE,
    )
    print(f"first round done after {time.monotonic() - began:.0f} s", flush=True)
    pool = examples.make(seen, args.examples * 4 // 5, at_once)
    second = train(pool, first, STEADYING_TERMS, args.steps * 13 // 28, STEADYING_RATE)
    weights = {name: layer.lerp(second[name], STEADIED_SHARE) for name, layer in first.items()}
    args.output.mkdir(parents=True, exist_ok=True)
    for i in range(args.nets):
        net.write_header(net.calibrated(weights), i, args.output / f"net_weights_{i}.h")
    print(f"trained after {time.monotonic() - began:.0f} s", flush=True)
    report(weights, examples.make(held_out, args.examples // 30, at_once))
