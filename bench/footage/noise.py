# SPDX-License-Identifier: LGPL-2.1-or-later
"""PSNR against a clean clip, after noise has been added to it."""

from collections.abc import Callable, Iterator

import numpy as np

from .clips import Reel

FRAMES, WIDEST = 15, 480
# By a strength of about the noise's deviation.
PEERS: dict[str, Callable[[float], str]] = {
    "hqdn3d": lambda s: f"hqdn3d={1.5 * s}:{1.5 * s}:{2 * s}:{2 * s}",
    "atadenoise": lambda s: (
        "atadenoise=s=9"
        + "".join(f":{plane}a={min(s / 80, 0.3)}:{plane}b={s / 30}" for plane in range(3))
    ),
    "nlmeans": lambda s: f"nlmeans={min(max(0.7 * s, 1), 30)}",
    "fftdnoiz": lambda s: f"fftdnoiz=sigma={min(2 * s, 100)}:prev=1:next=1",
    "bm3d": lambda s: f"bm3d=sigma={7 * s}:block=8:bstep=2",
}
COLUMNS = ("Clip", "Noise", "Input", *PEERS, "denoise", "Over the best")


def psnr(found: Reel, clean: Reel) -> float:
    """The mean of the frames', each over all of its samples."""
    errors = ((found.frames - clean.frames.astype(np.float32)) ** 2).mean((1, 2))
    return float(np.mean(10 * np.log10(255**2 / np.maximum(errors, 1e-5))))


def with_noise(clean: Reel, sigma: float, grows: bool = False) -> Reel:
    noise = np.random.default_rng(0).normal(0, sigma, clean.frames.shape)
    if grows:
        noise[:, : clean.luma.shape[1]] *= np.sqrt(0.15 + 1.7 * (clean.luma / 255))
    return clean.holding(np.rint(clean.frames + noise).clip(0, 255).astype(np.uint8).tobytes())


def best_of(peer: Callable[[float], str], noisy: Reel, clean: Reel, sigma: float) -> float:
    """Climbs, in steps of a quarter, to the strength that scores best."""

    def score(strength: float) -> float:
        return psnr(noisy.filtered(peer(strength)), clean)

    best = start = score(sigma)
    for factor in (1.25, 0.8):
        strength = sigma
        while (found := score(strength := strength * factor)) > best + 0.005:
            best = found
        if best > start:
            break
    return best


def rows(clean: Reel) -> Iterator[list[str]]:
    yield ["none", *[""] * (1 + len(PEERS)), f"{psnr(clean.filtered('denoise'), clean):.1f}", ""]
    kinds = [(str(sigma), sigma, with_noise(clean, sigma)) for sigma in (10, 20, 30)]
    for name, sigma, noisy in [*kinds, ("H.264", 6, with_noise(clean, 8, True).compressed())]:
        peers = [best_of(peer, noisy, clean, sigma) for peer in PEERS.values()]
        ours = psnr(noisy.filtered("denoise"), clean)
        scores = (psnr(noisy, clean), *peers, ours)
        yield [name, *(f"{score:.2f}" for score in scores), f"{ours - max(peers):+.2f}"]
