# SPDX-License-Identifier: LGPL-2.1-or-later
"""How steady a clip is, and how much of the picture that has cost.

The measures use OpenCV's corner tracker and features, and share nothing with the filter.
"""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from benchmark import vidstab
from numpy.typing import NDArray

from .clips import RAW, Frames, Reel

FRAMES, WIDEST = 120, 640
SPAN = 20
SMOOTHINGS = (2, 3, 5, 7, 10, 15, 30)
COLUMNS = ("Clip", "Filter", "Jitter", "Kept", "Stretch")
SQUARE = np.array([[[-1, -1], [1, -1], [1, 1], [-1, 1]]], float)


def jitter(luma: Frames) -> float:
    """How far the median corner strays from a parabola in time: RMS, in pixels."""
    times, figures = np.arange(SPAN), []
    for first in range(0, len(luma) - SPAN + 1, SPAN // 2):
        places = [cv2.goodFeaturesToTrack(luma[first], 150, 0.005, luma.shape[2] / 32)]
        is_held = np.ones(len(places[0]), bool)
        for before, after in zip(luma[first:], luma[first + 1 : first + SPAN], strict=False):
            moved, is_found, _ = cv2.calcOpticalFlowPyrLK(
                before, after, places[-1], None, winSize=(15, 15), maxLevel=4
            )
            places.append(moved)
            is_held &= is_found.ravel() == 1
        if is_held.sum() >= 10:
            tracks = np.array(places, float)[:, is_held].reshape(SPAN, -1)
            strays = tracks - np.vander(times, 3) @ np.polyfit(times, tracks, 2)
            figures.append(np.median(np.sqrt((strays**2).mean(0).reshape(-1, 2).sum(1))))
    return float(np.mean(figures))


def view_of(result: Frames, source: Frames) -> NDArray[np.float64]:
    """The homography from one frame of the result to its source."""
    features = cv2.ORB_create(600, nlevels=4, fastThreshold=5)
    (ours, our_codes), (theirs, codes) = (
        features.detectAndCompute(f, None) for f in (result, source)
    )
    pairs = cv2.BFMatcher(cv2.NORM_HAMMING, crossCheck=True).match(our_codes, codes)
    from_points = np.array([ours[pair.queryIdx].pt for pair in pairs])
    to_points = np.array([theirs[pair.trainIdx].pt for pair in pairs])
    rough = np.vstack([cv2.estimateAffine2D(from_points, to_points)[0], (0, 0, 1)])
    near = cv2.warpPerspective(source, rough, source.shape[::-1], flags=cv2.WARP_INVERSE_MAP + 1)
    corners = cv2.goodFeaturesToTrack(result, 200, 0.002, result.shape[1] / 32)
    tracked = cv2.calcOpticalFlowPyrLK(result, near, corners, None, maxLevel=1)[0]
    return np.asarray(rough @ cv2.findHomography(corners, tracked, cv2.RANSAC, 0.7)[0])


def framing(results: Frames, sources: Frames) -> tuple[float, float]:
    """The share of the area that is kept, once made-up borders are cut too; the worst stretch."""
    half = (np.array(sources.shape[:0:-1]) - 1) / 2
    views = [view_of(*pair) for pair in zip(results[::5], sources[::5], strict=True)]

    def outlines(scale: float) -> NDArray[np.float64]:
        corners = half + scale * half * SQUARE
        return np.array([cv2.perspectiveTransform(corners, view)[0] for view in views]) - half

    fitting = (s for s in np.arange(1, 0, -0.005) if (abs(outlines(s)) <= half + 1.5).all())
    area = np.mean([cv2.contourArea(np.float32(each)) for each in outlines(1)]) / (4 * half.prod())
    axes = np.linalg.svd(SQUARE[0].T @ outlines(1) / half[:, None], compute_uv=False)
    return float(area * next(fitting, 0) ** 2), float((axes[:, 0] / axes[:, 1]).max() - 1)


def rows(reel: Reel) -> Iterator[list[str]]:
    def scored(name: str, result: Reel) -> list[str]:
        kept, stretch = framing(result.luma, reel.luma)
        return [name, f"{jitter(result.luma):.2f}", f"{kept:.2f}", f"{stretch:.1%}"]

    yield ["none", f"{jitter(reel.luma):.2f}", "1", ""]
    for graph in ("stabilize", "stabilize=crop=0.2"):
        yield scored(f"`{graph}`", reel.filtered(graph))
    with tempfile.TemporaryDirectory() as name:
        folder, source = Path(name), [*reel.format_args, "-i", "clip.yuv"]
        reel.frames.tofile(folder / "clip.yuv")
        vidstab.run(source, "vidstabdetect", ["-f", "null", "-"], folder)
        for smoothing in SMOOTHINGS:
            graph = f"vidstabtransform=smoothing={smoothing}"
            result = reel.holding(vidstab.run(source, graph, [*RAW, "-"], folder))
            yield scored(f"vid.stab, `smoothing={smoothing}`", result)
