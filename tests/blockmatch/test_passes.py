# SPDX-License-Identifier: LGPL-2.1-or-later
"""The passes on a deformed image, against motion that is known exactly."""

import numpy as np
import pytest
from motion_peers import scenes

from blockmatch.checks import errors_of, field_of, moved_pair, waves
from blockmatch.test_footage import load, on_cpu_and_gpu

Y, X = np.mgrid[:72, :88]


def turned_and_sheared(dtype, white, black=0):
    """Both images, and the motion. The second has another gain and offset."""
    change, middle = np.array([[0.02, 0.09], [-0.05, -0.03]]), np.array([X - 44, Y - 36])
    origin = np.tensordot(np.linalg.inv(np.eye(2) + change), middle, 1)
    images = waves(*middle), 0.1 + 0.8 * waves(*origin)
    return [(black + white * i).astype(dtype) for i in images], np.tensordot(change, middle, 1)


@pytest.mark.parametrize(
    ("step", "samples"),
    [
        (3, (np.uint8, 255)),
        (8, (np.uint16, 65535)),
        (8, (np.uint16, 500, 60000)),
        (8, (np.float32, 1e-3, -5)),
        (20, (np.uint16, 65535)),
    ],
    ids=str,
)
def test_blocks_that_turn_and_shear_are_measured_as_well_as_rigid_ones(
    ffmpeg, backend, step, samples
):
    pair, motion = turned_and_sheared(*samples)
    # A block at the border is cut, so its vector is that of another place.
    inner = (np.minimum.reduce([X, Y, 87 - X, 71 - Y]) >= max(16, step + 7))[::step, ::step]
    rigid, deformed = (
        errors_of(
            field_of(ffmpeg, on, *pair, radius=7, step=step, passes=n), *motion[:, ::step, ::step]
        )[inner]
        for on, n in (("cpu", 0), (backend, 3))
    )
    assert np.nanmean(rigid) > 0.07
    assert deformed.mean() < 0.02


def test_passes_work_around_gaps(ffmpeg, backend):
    (first, second), motion = turned_and_sheared(np.uint16, 65535)
    first[20:26, 30:50] = second[44:48, 20:70] = 0
    field = field_of(ffmpeg, backend, first, second, nodata=0, radius=7, step=4, passes=2)
    errors = errors_of(field, *motion[:, ::4, ::4])[3:-3, 3:-3]
    assert np.isfinite(errors).mean() > 0.9
    assert np.nanmedian(errors) < 0.03 and np.nanmax(errors) < 0.5


def test_a_fault_line_is_not_smeared(ffmpeg, backend):
    first, second = waves(X, Y), waves(X, Y - np.where(X < 44, -2.3, 3.4))
    pair = [np.uint16(65535 * image) for image in (first, second)]
    field = field_of(ffmpeg, backend, *pair, radius=5, step=4, passes=2)[:, 3:-3]
    assert (errors_of(field, 0, -2.3)[:, 2:10] < 0.15).all()
    assert (errors_of(field, 0, 3.4)[:, 13:-2] < 0.15).all()
    assert not (np.minimum(errors_of(field, 0, -2.3), errors_of(field, 0, 3.4)) > 1).any()


def test_a_perfect_match_stays_exact(ffmpeg):
    field = field_of(ffmpeg, "cpu", *moved_pair(50, 40, 2, -1, noise=0), passes=2)
    assert (errors_of(field, 2, -1)[4:-4, 4:-4] == 0).all()


def measured(ffmpeg, backend, scene, step, **options):
    field = field_of(ffmpeg, backend, *scene[:2], step=step, passes=2, outliers=3, **options)
    inner = slice(32 // step, -32 // step)
    return errors_of(field, *scene.flow[:, ::step, ::step])[inner, inner]


# The limits are the errors of OpenPIV and autoRIFT; see bench/motion.
@on_cpu_and_gpu
def test_particles_in_a_vortex(ffmpeg, backend):
    errors = measured(ffmpeg, backend, scenes.particles(), 8)
    assert np.nanmean(errors) < 0.026 and np.isfinite(errors).mean() > 0.98
    core = errors[41:48, 41:48]
    assert np.isfinite(core).mean() > 0.9 and np.nanmean(core) < 0.1


@on_cpu_and_gpu
def test_a_glacier(ffmpeg, data_dir, backend):
    scene = scenes.glacier(load(data_dir, "seaice", 1)[0] >> 8, side=768)
    errors = measured(ffmpeg, backend, scene, 16, block=31, radius=10)
    assert np.nanmean(errors) < 0.105 and np.isfinite(errors).mean() > 0.99
