# SPDX-License-Identifier: LGPL-2.1-or-later
"""How wrong the nets' answers are. Each term is nets by examples."""

from dataclasses import replace

import torch
from torch import Tensor
from torch.nn.functional import softplus

from . import net, rule
from .examples import Examples

# How much each term counts.
TERMS = {
    "level": 0.14,
    "false_alarm": 0.36,
    "miss": 0.06,
    "subtle_miss": 0.15,
    "dashboard_miss": 0.3,
    "real_miss": 0.15,
    "same_level": 0.7,
    "smooth_level": 50.0,
    "agree": 0.1,
    "picture": 1.4,
    "even_picture": 2.4,
    "structure": 0.7,
    "faded": 0.8,
    "transmission": 0.1,
    "noise": 0.45,
    "same_picture": 5.0,
    "plainly_moved": 5.0,
    "smooth_picture": 2.0,
}
# For the second round, which is stricter about what must not sway the answer.
STEADYING_TERMS = TERMS | {
    "false_alarm": 0.45,
    "subtle_miss": 0.1,
    "dashboard_miss": 0.4,
    "agree": 0.0,
    "even_picture": 7.0,
    "faded": 1.3,
    "same_picture": 10.0,
    "plainly_moved": 18.0,
}


def plainness(level: Tensor) -> Tensor:
    """1 for haze that nobody would miss."""
    return rule.ramp(0.1, 0.25, level)


def of_levels(levels: Tensor, given: Examples) -> dict[str, Tensor]:
    """`levels` are views by nets by examples."""
    level, rise = levels[0], levels[1].relu() - levels[0].relu()
    truth, is_clear, added = given["level"], given["is_clear"], given["added_veil"]
    is_veiled = added.sign()
    missed = softplus((net.GATE[1] - levels) * 20).mean(0)
    return {
        "level": (truth.sign() + is_clear) * (level.maximum(-truth.sign() * 9) - truth).abs(),
        "false_alarm": is_clear * softplus((levels - net.GATE[0]) * 20).mean(0),
        "miss": plainness(truth) * missed,
        "subtle_miss": plainness(truth) * given["is_subtle"] * missed,
        "dashboard_miss": plainness(truth) * given["has_dashboard"] * missed,
        "real_miss": given["is_real"] * missed,
        "same_level": (1 - is_veiled) * rise.abs(),
        "smooth_level": is_veiled * ((-rise).relu() + (rise - 2 * added).relu()),
        # Each net learns from the others, which err elsewhere.
        "agree": (levels - levels.detach().mean(1, keepdim=True)).abs().mean(0),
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


def between_views(first: net.Steering, second: net.Steering, given: Examples) -> Tensor:
    """How far the second view's answer moves the first view's pixels."""
    # Their veils were measured against the first view's own airlight.
    own, found = given["airlight"][:, None, 0], given["airlight"][:, None, 1]
    ratio = rule.luma(found, -1) / rule.luma(own, -1)
    second = replace(
        second,
        share=second.share / ratio,
        sure_veil=second.sure_veil * ratio,
        own_veil=second.own_veil * ratio,
    )
    pixels, veils = (given[name].chunk(4, 1)[0].repeat(2, 1, 1) for name in ("pixels", "veils"))
    pairs = zip(vars(first).values(), vars(second).values(), strict=True)
    both = net.Steering(*(torch.cat(pair, 1) for pair in pairs))
    one, other = rule.cleared(pixels, veils, torch.cat([own, found]), both)[0].chunk(2, 1)
    return (one - other).abs().mean((2, 3))


def of_pictures(first: net.Steering, second: net.Steering, given: Examples) -> dict[str, Tensor]:
    airlight = given["airlight"][:, None, 0]
    picture, transmission = rule.cleared(given["pixels"], given["veils"], airlight, first)
    moved = between_views(first, second, given)
    is_plain, is_even, added = plainness(given["level"]), given["is_even"], given["added_veil"]
    is_cleared, is_veiled = (is_plain + given["is_real"]).clamp(max=1), added.sign()
    # Nobody looks at a dashboard, so it must not hold the clearing back.
    is_plain = is_plain * (1 - given["has_dashboard"])
    error = ((picture - given["wanted"]) ** 2).mean((2, 3))
    alike, lacking = in_squares(picture, given["wanted"])
    return {
        "picture": is_plain * (1 - is_even) * (error + 1e-5).sqrt(),
        "even_picture": is_plain * is_even * 0.04 * (error / 5e-4).log1p(),
        "structure": is_plain * (1 - alike),
        "faded": is_plain * (1 - is_even) * lacking,
        "transmission": is_plain * (transmission - given["transmission"]).abs().mean((2, 3)),
        "noise": (is_plain + given["is_real"])
        * (given["blank"] * (0.55 - transmission).relu()).mean((2, 3)),
        "same_picture": (1 - is_veiled) * is_cleared * moved,
        "plainly_moved": (1 - is_veiled) * is_cleared * (moved - 2.5 / 255).relu(),
        "smooth_picture": is_veiled * is_cleared * (moved - 1.5 * added).relu(),
    }


def judge(weights: net.Weights, chosen: Examples, hazy: int) -> tuple[dict[str, Tensor], Tensor]:
    """The terms, and the levels as read. Only the first `hazy` examples have pictures to judge."""
    given = {name: values.float() for name, values in chosen.items() if name != "features"}
    answers = net.steer(weights, chosen["features"].flatten(0, 1), given["overview"].flatten(0, 1))
    levels = answers.level.view(len(answers.level), -1, 2).permute(2, 0, 1)
    first, second = (
        net.Steering(*(values[:, view : 2 * hazy : 2] for values in vars(answers).values()))
        for view in (0, 1)
    )
    pictures = {name: values[:hazy] for name, values in given.items()}
    return of_levels(levels, given) | of_pictures(first, second, pictures), levels[0]
