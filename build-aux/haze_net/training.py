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

DECAY = 0.04
# How much each term counts.
TERMS = {
    "picture": 1.0,
    "even_picture": 1.5,
    "structure": 0.5,
    "faded": 0.2,
    "transmission": 0.1,
    "noise": 0.5,
    "level": 0.14,
    "false_alarm": 0.36,
    "miss": 0.05,
    "dashboard_miss": 0.4,
    "real_miss": 0.1,
    "same_picture": 7.0,
    "same_level": 0.7,
    "smooth_level": 50.0,
    "smooth_picture": 2.0,
    "agree": 0.1,
    "level_drift": 0.1,
    "drift": 0.25,
}


def in_squares(picture: Tensor, wanted: Tensor) -> tuple[Tensor, Tensor]:
    """SSIM, and the contrast that is lacking, over the judged squares."""
    picture, wanted = (p.unflatten(-2, (4, -1)) for p in (picture, wanted))
    mean, wanted_mean = picture.mean(-3, keepdim=True), wanted.mean(-3, keepdim=True)
    picture, wanted = picture - mean, wanted - wanted_mean
    spread, wanted_spread, shared = (
        product.mean(-3, keepdim=True) + 4.5e-4
        for product in (picture**2, wanted**2, picture * wanted)
    )
    alike = (2 * mean * wanted_mean + 1e-4) / (mean**2 + wanted_mean**2 + 1e-4)
    alike = alike * 2 * shared / (spread + wanted_spread)
    return alike.mean((2, 3, 4)), (wanted_spread / spread).log().relu().mean((2, 3, 4))


def judge(weights: net.Weights, chosen: Examples) -> dict[str, Tensor]:
    """The terms of the loss and the level as read, each nets by examples."""
    given = {name: values.float() for name, values in chosen.items() if name != "features"}
    airlight = given["airlight"]
    answers = net.steer(weights, chosen["features"].flatten(0, 1), given["overview"].flatten(0, 1))
    said = answers.stacked()
    drift = said - given["earlier"].flatten(0, 1) if "earlier" in given else 0 * said
    drift = drift.unflatten(1, (-1, 2)).mean(2)
    first, second = (
        net.Steering(*(values[:, view::2] for values in vars(answers).values())) for view in (0, 1)
    )
    # The first view's pixels judge both, and their veils were measured against its own airlight.
    own, found = airlight[:, None, 0], airlight[:, None, 1]
    ratio = rule.luma(found, -1) / rule.luma(own, -1)
    rescaled = replace(
        second,
        share=second.share / ratio,
        sure_veil=second.sure_veil * ratio,
        own_veil=second.own_veil * ratio,
    )
    picture, transmission = rule.cleared(given["pixels"], given["veils"], own, first)
    pixels, veils = (given[name].chunk(4, 1)[0].repeat(2, 1, 1) for name in ("pixels", "veils"))
    both = net.Steering(
        *(
            torch.cat(pair, 1)
            for pair in zip(vars(first).values(), vars(rescaled).values(), strict=True)
        )
    )
    one, other = rule.cleared(pixels, veils, torch.cat([own, found]), both)[0].chunk(2, 1)
    moved = (one - other).abs().mean((2, 3))

    levels = both.level.view(len(moved), 2, -1).transpose(0, 1)
    level, rise = levels[0], levels[1].relu() - levels[0].relu()
    truth, is_real, is_clear = given["level"], given["is_real"], given["is_clear"]
    is_plain = rule.ramp(0.1, 0.25, truth)  # haze that nobody would miss
    is_cleared, is_even = (is_plain + is_real).clamp(max=1), given["is_even"]
    added = given["added_veil"]
    is_veiled = added.sign()
    error = ((picture - given["wanted"]) ** 2).mean((2, 3))
    alike, lacking = in_squares(picture, given["wanted"])
    has_dashboard = rule.ramp(0.1, 0.3, (given["transmission"] > 0.999).float().mean((1, 2)))
    missed = softplus((net.GATE[1] - levels) * 20).mean(0)
    return {
        "picture": is_plain * (1 - is_even) * (error + 1e-5).sqrt(),
        "even_picture": is_plain * is_even * 0.04 * (error / 5e-4).log1p(),
        "structure": is_plain * (1 - alike),
        "faded": is_plain * (1 - is_even) * lacking,
        "transmission": is_plain * (transmission - given["transmission"]).abs().mean((2, 3)),
        "noise": is_cleared * (given["blank"] * (0.55 - transmission).relu()).mean((2, 3)),
        "level": (truth.sign() + is_clear) * (level.maximum(-truth.sign() * 9) - truth).abs(),
        "false_alarm": is_clear * softplus((levels - net.GATE[0]) * 20).mean(0),
        "miss": is_plain * missed,
        "dashboard_miss": is_plain * has_dashboard * missed,
        "real_miss": is_real * missed,
        "same_picture": (1 - is_veiled) * is_cleared * moved,
        "same_level": (1 - is_veiled) * rise.abs(),
        "smooth_level": is_veiled * ((-rise).relu() + (rise - 2 * added).relu()),
        "smooth_picture": is_veiled * is_cleared * (moved - 1.5 * added).relu(),
        # Each net learns from the others, which err elsewhere.
        "agree": (levels - levels.detach().mean(1, keepdim=True)).abs().mean(0),
        # A clear picture may read lower, and its other numbers are never used.
        "level_drift": drift[..., 0].relu() + (1 - is_clear) * (-drift[..., 0]).relu(),
        "drift": (1 - is_clear) * drift[..., 1:].abs().sum(-1),
        "read": level,
    }


def with_answers(pool: Examples, weights: net.Weights) -> Examples:
    """A net that is trained further on few examples is held near what it said of them."""
    parts = zip(pool["features"].split(64), pool["overview"].float().split(64), strict=True)
    answers = [
        net.steer(weights, features.flatten(0, 1), overview.flatten(0, 1)).stacked()[0]
        for features, overview in parts
    ]
    return pool | {"earlier": torch.cat(answers).unflatten(0, (-1, 2))}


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


def train(pool: Examples, start: net.Weights, steps: int, batch: int, peak: float) -> net.Weights:
    device, nets = pool["level"].device, len(start["answer"])
    weights = {name: layer.clone().requires_grad_() for name, layer in start.items()}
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
        rate.fill_(peak * min((step + 1) / 50, 1) * (1 - step / steps))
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
    parser.add_argument("--start", type=Path, help="the header of a net to train further")
    parser.add_argument("--rate", type=float, default=0.02)
    parser.add_argument("--nets", type=int, default=6)
    parser.add_argument("--examples", type=int, default=150_000)
    parser.add_argument("--steps", type=int, default=10_000)
    parser.add_argument("--batch", type=int, default=256)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    random.seed(args.seed)
    torch.manual_seed(args.seed)
    torch.set_flush_denormal(True)
    torch.set_float32_matmul_precision("high")
    began = time.monotonic()

    # A CPU is quickest on as few pictures as its cache holds.
    device, at_once = ("cuda", 512) if torch.cuda.is_available() else ("cpu", 4)
    start = net.read_header(args.start, device) if args.start else net.initial(args.nets, device)
    seen, held_out = photographs.load(args.photographs, device)
    pool = examples.make(seen, args.examples, at_once)
    print(f"examples made after {time.monotonic() - began:.0f} s", flush=True)
    schedule = args.steps, args.batch, args.rate
    if args.start:
        # Runs from one start stay so near that their mean is a net too, and a steadier one.
        pool = with_answers(pool, start)
        runs = [train(pool, start, *schedule) for _ in range(args.nets)]
        weights = {name: torch.stack([run[name] for run in runs]).mean(0) for name in start}
    else:
        weights = train(pool, start, *schedule)
    args.output.mkdir(parents=True, exist_ok=True)
    for i in range(len(weights["answer"])):
        net.write_header(weights, i, args.output / f"net_weights_{i}.h")
    print(f"trained after {time.monotonic() - began:.0f} s", flush=True)
    report(weights, examples.make(held_out, args.examples // 30, at_once))
