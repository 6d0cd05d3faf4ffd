# SPDX-License-Identifier: LGPL-2.1-or-later
"""Keep a page's colours the same, whatever the output can say of them."""

import numpy as np
import pyvips

from .page import BT709, BT2020, DISPLAY_P3, HLG, LINEAR, PQ, SRGB, Page, from_vips, with_type

PROFILE_SPACES = {1: b"GRAY", 3: b"RGB ", 4: b"CMYK"}
UNSPECIFIED = 2
# Red, green, blue and white as xy, by H.273's numbers.
D65 = (0.3127, 0.329)
P3 = ((0.68, 0.32), (0.265, 0.69), (0.15, 0.06))
PRIMARIES = {
    BT709: ((0.64, 0.33), (0.3, 0.6), (0.15, 0.06), D65),
    5: ((0.64, 0.33), (0.29, 0.6), (0.15, 0.06), D65),
    6: ((0.63, 0.34), (0.31, 0.595), (0.155, 0.07), D65),
    BT2020: ((0.708, 0.292), (0.17, 0.797), (0.131, 0.046), D65),
    11: (*P3, (0.314, 0.351)),
    DISPLAY_P3: (*P3, D65),
}
REFERENCE_WHITE = 203  # cd/m², of BT.2408
KNEE = 0.75  # above this share of white, HDR's highlights are compressed


def built_in_profile(name: str) -> bytes:
    return bytes(pyvips.Operation.call("profile_load", name))


def _replace_pixels(page: Page, image: pyvips.Image, profile: str) -> None:
    page.pixels, page.colours = from_vips(image), 3
    page.white = np.iinfo(page.pixels.dtype).max
    page.icc, page.primaries, page.transfer = built_in_profile(profile), BT709, SRGB


def _as_integers(page: Page) -> pyvips.Image:
    return with_type(page, np.uint16 if page.bits > 8 else np.uint8).copy()


def to_srgb(page: Page) -> None:
    """By its profile, which only CMYK may lack."""
    image = _as_integers(page)
    image.set_type(
        pyvips.GValue.blob_type, "icc-profile-data", page.icc or built_in_profile("cmyk")
    )
    depth = 16 if page.bits > 8 else 8
    _replace_pixels(page, image.icc_transform("srgb", embedded=True, depth=depth), "srgb")


def to_rgb_or_gray(page: Page) -> None:
    """A profile that does not fit the channels says nothing of them."""
    if page.icc and page.icc[16:20] != PROFILE_SPACES[page.colours]:
        page.icc = None
    if page.colours == 4:
        to_srgb(page)


def _to_xyz(primaries: int) -> np.ndarray:
    *colours, white = (np.array([x / y, 1, (1 - x - y) / y]) for x, y in PRIMARIES[primaries])
    matrix = np.array(colours).T
    return matrix * np.linalg.solve(matrix, white)


def _light(signal: np.ndarray, transfer: int) -> np.ndarray:
    """With white at 1. The transfers of SDR video are shown as sRGB is."""
    if transfer == PQ:
        root = signal ** (32 / 2523)
        ratio = np.maximum(root - 107 / 128, 0) / (2413 / 128 - 2392 / 128 * root)
        return 10000 / REFERENCE_WHITE * ratio ** (8192 / 1305)
    if transfer == HLG:
        upper = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
        return 1000 / REFERENCE_WHITE * np.where(signal > 0.5, upper, signal**2 / 3) ** 1.2
    if transfer == LINEAR:
        return signal
    return np.where(signal > 0.04045, ((signal + 0.055) / 1.055) ** 2.4, signal / 12.92)


def _convert(page: Page, primaries: int) -> None:
    """To those primaries, under sRGB's curve."""
    image = _as_integers(page)
    light = _light(np.linspace(0, 1, 65536 if image.format == "ushort" else 256), page.transfer)
    if page.transfer in (PQ, HLG):
        page.notes.append("this output does not hold HDR, so the highlights are compressed")
        light = np.where(
            light > KNEE, KNEE + (1 - KNEE) * np.tanh((light - KNEE) / (1 - KNEE)), light
        )
    colour = image[:3] if page.colours == 3 else image[0].bandjoin([image[0], image[0]])
    linear = colour.maplut(pyvips.Image.new_from_array(light[None].astype(np.float32)))
    mixed = linear.recomb(np.linalg.solve(_to_xyz(primaries), _to_xyz(page.primaries)).tolist())
    result = mixed.copy(interpretation="scrgb").scRGB2sRGB(depth=16 if page.bits > 8 else 8)
    result = result.bandjoin(image[page.colours]) if page.has_alpha else result
    _replace_pixels(page, result, "p3" if primaries == DISPLAY_P3 else "srgb")


def fit_colours(page: Page, holds_profile: bool, holds_gray: bool) -> None:
    """For an output that cannot name primaries and a transfer by their numbers."""
    if not page.icc:
        if page.primaries not in (*PRIMARIES, UNSPECIFIED):
            page.notes.append(f"primaries {page.primaries} are unknown, and are taken for sRGB's")
        page.primaries = page.primaries if page.primaries in PRIMARIES else BT709
        is_like_srgb = page.transfer not in (PQ, HLG, LINEAR)
        if is_like_srgb and (page.primaries == BT709 or page.colours == 1):
            return
        if is_like_srgb and page.primaries == DISPLAY_P3 and holds_profile:
            page.icc = built_in_profile("p3")
        else:
            _convert(page, DISPLAY_P3 if holds_profile and page.primaries != BT709 else BT709)
    elif not holds_profile or (page.colours == 1 and not holds_gray):
        to_srgb(page)
