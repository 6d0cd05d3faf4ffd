# SPDX-License-Identifier: LGPL-2.1-or-later
"""From the camera's steps to each frame's view."""

import numpy as np

CORNERS = np.array([[-1, -1], [1, -1], [-1, 1], [1, 1]])
EYE = np.eye(3)


def normalised(matrix):
    return matrix / matrix[2, 2]


def mapped(matrix, points):
    homogeneous = points @ matrix[:, :2].T + matrix[:, 2]
    return homogeneous[..., :2] / homogeneous[..., 2:]


def farthest_move(matrix, extent):
    return abs(mapped(matrix, CORNERS * extent) - CORNERS * extent).max(0)


def translation(by):
    return np.array([[1, 0, by[0]], [0, 1, by[1]], [0, 0, 1]])


def logarithm(matrix):
    return (normalised(matrix) - normalised(np.linalg.inv(matrix))) / 2


def exponential(d):
    return EYE + d + d @ d / 2


def bell(offset, reach):
    return (1 - (offset / (reach + 1)) ** 2) ** 2


def confined(view, extent, crop, share, turn):
    inner, room = extent * (1 - crop), extent * crop * share
    shift = normalised(view)[:2, 2]
    rest = translation(-shift) @ normalised(view) - EYE
    stretch, shear = (rest[0, 0] - rest[1, 1]) / 2, (rest[0, 1] + rest[1, 0]) / 2
    surplus = max(1 - 0.011 / (np.hypot(stretch, shear) + 1e-12), 0)
    rest[:2, :2] -= surplus * np.array([[stretch, shear], [shear, -stretch]])
    rest = EYE + rest * min(1, turn * (room / (farthest_move(EYE + rest, inner) + 1e-12)).min())
    corners = mapped(rest, CORNERS * inner)
    shift = np.clip(shift, -inner - room - corners.min(0), inner + room - corners.max(0))
    return translation(shift) @ rest


def run_of(steps, n, earlier, later):
    frames = range(max(n - earlier, 0), min(n + later + 1, len(steps)))
    return np.array([k for k in frames if steps[k].run == steps[n].run])


def path_through(frames, logarithms):
    return np.cumsum([0 * EYE, *(logarithms[k] for k in frames[1:])], 0)


def smoothed(steps, views, earlier, later):
    left = [EYE] + [
        logarithm(np.linalg.inv(views[n]) @ steps[n].motion @ views[n - 1])
        for n in range(1, len(steps))
    ]
    for n, view in enumerate(views):
        frames = run_of(steps, n, earlier, later)
        if len(frames) < 3:
            yield view
            continue
        path = path_through(frames, left).reshape(-1, 9)
        weights = bell(frames - n, np.where(frames < n, earlier, later))
        line = np.polyfit(frames - n, path, 1, w=np.sqrt(weights))[1]
        d = (path[n - frames[0]] - line).reshape(3, 3)
        turn = (d[1, 0] - d[0, 1]) / 2
        rigid = np.array([[0, -turn, d[0, 2]], [turn, 0, d[1, 2]], [0, 0, 0]])
        agreeing = sum(steps[k].agreeing for k in frames[1:]) / (len(frames) - 1 + 1e-3)
        yield view @ exponential(rigid + (d - rigid) * np.clip((agreeing - 0.65) / 0.2, 0, 1))


def following(steps, geometry, delay, crop):
    """The views, each frame's need of crop, and how many frames ahead that is known."""
    laters = np.diff([delay * total // 45 for total in (0, 20, 34, 42, 45)])
    views, needs = [EYE] * len(steps), None
    for later, usual, share in zip(laters, (20, 14, 8, 3), (0.6, 0.8, 1, 1), strict=True):
        free = smoothed(steps, views, max(later, usual), later)
        views = [confined(view, geometry.extent, crop, share, 0.5) for view in free]
        needs = needs or [
            min(1.3 * (farthest_move(view, geometry.extent) / geometry.extent).max(), crop)
            * (geometry.pixels_moved(view) > 1)
            for view in views
        ]
    return views, needs, delay - laters[0]


def locked(steps, geometry, delay, crop):
    views, needs, pose = [], [], EYE
    logarithms = [logarithm(step.motion) for step in steps]
    for n, step in enumerate(steps):
        if n == 0 or step.shot != steps[n - 1].shot:
            pose, need = EYE, 0
            view = exponential(-path_through(run_of(steps, n, 0, delay), logarithms).mean(0))
        else:
            pose, view = step.motion @ pose, step.motion @ views[-1]
            need = crop if needs[-1] or geometry.pixels_moved(pose) > 0.5 else 0
        views.append(confined(view, geometry.extent, crop, 1, 0.75))
        needs.append(need)
    return views, needs, delay


def views_of(steps, geometry, delay, crop, locks):
    """None for a frame that passes through."""
    views, needs, ahead = (locked if locks else following)(steps, geometry, delay, crop)
    ahead = min(ahead, 24)
    for n, view in enumerate(views):
        shot = {k: needs[k] for k, step in enumerate(steps) if step.shot == steps[n].shot}
        centres = [k for k in n + ahead // 2 - np.arange(25) if k >= n or k in shot]
        last = ahead - ahead // 2
        held = [max(shot[j] for j in shot if k - 90 <= j <= k + last) for k in centres]
        due = min(np.average(held, weights=bell(np.array(centres) - n - ahead // 2 + 12, 12)), crop)
        zoom = np.diag([1 - due, 1 - due, 1])
        yield confined(view, geometry.extent, due, 1, 1) @ zoom if due > 0 else None
