# SPDX-License-Identifier: LGPL-2.1-or-later
"""From frames to the camera's steps."""

from typing import NamedTuple

import numpy as np
from tracker import reference as tracker

from .fit import fit, matches
from .path import farthest_move, normalised

PLAUSIBLE = np.array([[0.25, 0.25, 1], [0.25, 0.25, 1], [0.25, 0.25, 0.25]])


class Geometry:
    def __init__(self, width, height, aspect):
        self.spacing = np.array([2, 2 / aspect]) / width
        self.extent = self.spacing * (width, height) / 2
        self.shrink = 1
        while max(width, height) // self.shrink > 960 and min(width, height) // self.shrink >= 64:
            self.shrink *= 2
        self.pixel = self.spacing * self.shrink

    def pixels_moved(self, matrix):
        return farthest_move(matrix, self.extent).max() / self.pixel[0]


class Step(NamedTuple):
    motion: np.ndarray
    agreeing: float
    shot: int
    run: int


def details(frame, shrink):
    format, planes = frame.format, frame.planes
    if format.is_float:
        planes = [(plane.clip(0, 1) * np.float32(65280)).astype(int) for plane in planes]
    luma = planes[0] + 2 * planes[1] + planes[2] if format.is_rgb else 4 * planes[0]
    divisor = 4 * shrink**2 << min(format.depth, 16) - 8
    finest = np.minimum((tracker.shrunk(luma.astype(int), shrink) + divisor // 2) // divisor, 255)
    return [tracker.detail(level) for level in tracker.pyramid(finest)]


def steps_of(clip, geometry, locks):
    steps = [Step(np.eye(3), 1, 0, 0)]
    key, from_key, key_age, key_trust = details(clip[0], geometry.shrink), np.eye(3), 0, 0
    still_share, still_frames, trusted, is_hidden = 1, 8, 90, False
    for frame in clip[1:]:
        own, last_share, was_hidden = details(frame, geometry.shrink), still_share, is_hidden
        field, difference, texture = tracker.track(key, own, pull=3)
        *cells, share, trust = matches(field, difference, texture, geometry)
        found = fit(*cells, geometry.pixel[0])
        motion, agreeing = found or (np.eye(3), 0)
        is_lost = agreeing < 0.2 or (abs(motion - np.eye(3)) >= PLAUSIBLE).any()

        trusted = max(trusted - 1, 0)
        if not is_lost:
            still_share, moved = share, geometry.pixels_moved(motion)
            still_frames = still_frames + 1 if share > 0.75 else 0
            trusted = 90 if still_frames >= 8 else trusted
            if last_share - share > 0.5 or not (share > 0.08 or (was_hidden and moved > 1)):
                trusted = 0
            is_hidden = trusted > 0 and moved > 0.3

        stays = is_lost or is_hidden
        step = np.eye(3) if stays else normalised(motion @ np.linalg.inv(from_key))
        is_cut = is_lost and (found is not None or (texture > 3000).mean() >= 0.25)
        is_break = is_lost or (was_hidden and trusted == 0)
        is_fixed, key_trust = locks and trusted > 0, key_trust if key_age else trust
        has_strayed = farthest_move(motion, geometry.extent).max() > 0.12
        is_stale = agreeing < 0.6 or key_age == 250 or (is_fixed and trust < 0.75 * key_trust)
        renews = not locks or stays or has_strayed or is_stale
        if is_fixed and renews and geometry.pixels_moved(from_key if stays else motion) <= 0.3:
            step = normalised(np.linalg.inv(from_key))
        steps.append(Step(step, agreeing, steps[-1].shot + is_cut, steps[-1].run + is_break))
        key, from_key, key_age = (own, np.eye(3), 0) if renews else (key, motion, key_age + 1)
    return steps
