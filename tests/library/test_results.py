# SPDX-License-Identifier: LGPL-2.1-or-later
"""The Python package gives the filters' bytes, which other tests hold to the references."""

import random

import numpy as np
import pytest
from contract.table import FAMILY_ROWS, each_filter
from harness import FORMATS, Frame

from library.arrays import OnGpu, as_array, assert_same, on_host, scene, to

ARRAY_FORMATS = "gray gray16 grayf32 rgb24 rgba gbrp16 gbrap16 rgbf32 rgbaf32".split()
NO_OPTIONS = {"format", "dims", "inputs", "mask", "guidance"}


def call_function(library, row, arrays):
    options = {k: v for k, v in row.options.items() if k not in NO_OPTIONS}
    extra = {"mask": arrays.pop()} if row.options.get("mask") else {}
    return getattr(library, row.family.name)(*arrays, **extra, **options)


@each_filter(FAMILY_ROWS)
def test_a_function_equals_its_filter(library, embedder, row, backend):
    formats = [name for name in ARRAY_FORMATS if row.family.takes(FORMATS[name])]
    for seed, format in enumerate(formats * 2):
        dice = random.Random(seed)
        drawn = row.with_options(**row.family.draw(dice))
        drawn = type(row)(
            row.family, **{k: v for k, v in drawn.options.items() if k not in ("format", "dims")}
        )
        if row.family.name == "blockmatch":
            drawn = drawn.with_options(inputs=2)
        # Only a multiple of 16 is filtered where it lies on a GPU.
        clips = drawn.clips(format, dice.choice([32, 29]), 13, frames=1)
        print(drawn, format)
        (expected,) = embedder.filter(str(drawn), *clips, backend=backend).frames
        found = call_function(library, drawn, [to(backend, as_array(c[0])) for c in clips])
        assert_same(found, as_array(expected))


@pytest.mark.parametrize("mode", ["auto", "classic"])
@pytest.mark.parametrize("tags", [{}, {"transfer": "smpte2084"}, {"transfer": "arib-std-b67"}])
@pytest.mark.parametrize("format", ["gbrp10", "gbrap16", "rgbf32"])
def test_a_dehazer_equals_the_filter_on_a_clip(library, ffmpeg, backend, mode, tags, format):
    clip = [scene(format, **tags) for _ in range(4)]
    for n, frame in enumerate(clip):
        frame.planes[:3] = [(p * (1 - 0.005 * n)).astype(p.dtype) for p in frame.planes[:3]]
    # Read as HDR, the scene is clear, so the gate alone would leave it as it is.
    filters = f"dehaze={mode}:adapt=0.5:temporal=2:stats=1"
    expected = ffmpeg.filter(filters, clip, backend=backend).frames
    transfer = {"smpte2084": "pq", "arib-std-b67": "hlg"}.get(tags.get("transfer"), "sdr")
    options = {"mode": mode, "transfer": transfer, "bits": 10 if format == "gbrp10" else None}
    options["adapt"] = 0.5
    dehazer = library.Dehazer(temporal=2, stats=True, **options)
    for frame, result in zip(clip, expected, strict=True):
        assert_same(dehazer(to(backend, as_array(frame))), as_array(result))
        stats = {f"lavfi.dehaze.{name}": f"{value:f}" for name, value in dehazer.stats.items()}
        assert stats == result.metadata

    dehazer.reset()
    batch = np.stack([as_array(frame) for frame in clip])
    assert_same(dehazer(to(backend, batch)), np.stack([as_array(frame) for frame in expected]))
    alone = on_host(library.dehaze(to(backend, batch), temporal=2, **options))
    assert_same(library.dehaze(to(backend, batch[3]), **options), alone[3])
    assert not np.array_equal(alone[3], as_array(expected[3]))


def test_a_known_shift_is_measured(library, backend):
    texture = np.random.default_rng(0).integers(0, 256, (60, 80), np.uint8)
    before, after = (
        to(backend, texture[top : top + 40, left : left + 48]) for top, left in ((8, 8), (10, 5))
    )
    field = library.blockmatch(before, after, block=9, radius=4, step=4, subpixel="none")
    u, v, score, block = (
        on_host(plane)[2:-2, 2:-2] for plane in (field.u, field.v, field.score, field.block)
    )
    assert field.u.shape == (10, 12)
    assert (u == 3).all() and (v == -2).all() and (score > 0.999).all() and (block == 9).all()

    matcher = library.BlockMatcher(block=9, radius=4, step=4, subpixel="none", stats=True)
    assert np.isnan(on_host(matcher(before).u)).all()
    assert matcher.stats["valid"] == 0
    assert_same(matcher(after), on_host(field))
    matcher.reset()
    assert np.isnan(on_host(matcher(after).u)).all()


def test_motion_beyond_the_search_is_warned_of(library, backend):
    texture = np.random.default_rng(0).integers(0, 256, (40, 60), np.uint8)
    before, after = to(backend, texture[:, 12:]), to(backend, texture[:, :-12])
    with pytest.warns(UserWarning, match="raise radius or levels"):
        field = library.blockmatch(before, after, block=9, step=2, stats=backend == "cuda")
    assert np.isfinite(on_host(field.u)).mean() < 0.05


def test_a_volumes_gradient_is_its_slope(library, ffmpeg, backend):
    z, y, x = np.mgrid[:12, :11, :13]
    volume = (2 * x + 3 * y + 5 * z).astype(np.float32)
    options = {"spacing": (1, 1, 2), "output": "field"}
    field = [on_host(p) for p in library.gaussgrad(to(backend, volume), dims=3, **options)]
    assert [p[6, 5, 6] for p in field] == pytest.approx([2, 3, 2.5, 1], rel=1e-3)

    clip = [Frame(FORMATS["grayf32"], [plane]) for plane in volume]
    frames = ffmpeg.filter(
        "gaussgrad=dims=3:spacing=1|1|2:output=field",
        clip,
        backend=backend,
        output_format="gbrapf32",
    ).frames
    assert_same(np.stack(field, -1), np.stack([as_array(frame) for frame in frames]))
    stream = library.VolumeGradient(**options)
    for _ in range(2):
        results = [stream(to(backend, plane)) for plane in volume]
        assert results[0] is None
        results = [*filter(None, results), *stream.finish()]
        assert_same(np.stack([on_host(r) for r in results]), np.stack(field, -1))


@pytest.mark.parametrize(
    ("format", "shape", "dtype"),
    [("gray", (), "u1"), ("gray16", (), "u2"), ("rgb48", (3,), "u2"), ("rgbaf32", (4,), "f4")],
)
def test_grayscale_gives_the_format_asked_for(library, backend, format, shape, dtype):
    image = as_array(scene())
    found = on_host(library.grayscale(to(backend, image), format=format))
    assert (found.shape, found.dtype) == ((20, 48, *shape), dtype)
    white = 1 if dtype == "f4" else np.iinfo(dtype).max
    expected = image @ [0.299, 0.587, 0.114] / 255 * white
    assert np.abs(np.atleast_3d(found)[..., 0] - expected).max() <= (1e-6 if white == 1 else 0.5001)


VIEWS = {
    "crop": lambda a: a[3:17, 5:37],
    "every other": lambda a: a[::2, ::2],
    "mirrored": lambda a: a[::-1, ::-1],
    "upside down": lambda a: a[::-1],
    "transposed": lambda a: a.swapaxes(0, 1),
    "bgr": lambda a: a[..., 2::-1],
    "without alpha": lambda a: a[..., :3],
    "alpha first": lambda a: a[..., ::-1],
    "one channel": lambda a: a[..., 1],
    "broadcast": lambda a: np.broadcast_to(a[..., :1].copy(), (*a.shape[:2], 3)),
    "fortran": np.asfortranarray,
}


@pytest.mark.parametrize("format", ["rgba", "gbrap16", "rgbaf32"])
@pytest.mark.parametrize("view", VIEWS)
def test_strides_change_nothing(library, format, view):
    whole = as_array(scene(format))
    for function in (library.dehaze, library.gaussgrad, library.grayscale):
        image = VIEWS[view](whole.copy())
        expected = function(np.ascontiguousarray(image))
        image.flags.writeable = False
        assert_same(function(image), expected)
        if function is library.gaussgrad or view in ("broadcast", "fortran"):
            continue
        # In place, and with no change beside the view.
        canvas, wanted = whole.copy(), whole.copy()
        VIEWS[view](wanted)[...] = expected
        assert function(VIEWS[view](canvas), out=(out := VIEWS[view](canvas))) is out
        assert_same(canvas, wanted)


def test_an_output_may_overlap_the_input(library):
    canvas = as_array(scene())
    expected = library.dehaze(canvas[:-3])
    assert_same(library.dehaze(canvas[:-3], out=canvas[3:]), expected)


@pytest.mark.cuda
@pytest.mark.parametrize("width", [48, 45])
def test_a_gpu_array_is_filtered_in_place(library, width):
    array = OnGpu(as_array(scene(width=width)))
    options = {"sigmaS": 2, "sigmaR": 40, "window_size": 5}
    expected = on_host(library.bilateral(array, **options))
    assert library.bilateral(array, out=array, **options) is array
    assert_same(array, expected)


@pytest.mark.parametrize("format", ["rgb24", "gbrap16", "rgbf32"])
def test_channels_may_come_first(library, backend, format):
    batch = np.stack([as_array(scene(format, seed=seed)) for seed in range(2)])
    expected = on_host(library.dehaze(to(backend, batch))).transpose(0, 3, 1, 2)
    planar = np.ascontiguousarray(batch.transpose(0, 3, 1, 2))
    assert_same(library.dehaze(to(backend, planar), layout="chw"), expected)
    assert_same(library.dehaze(to(backend, planar[1]), layout="chw"), expected[1])
    assert library.grayscale(to(backend, planar), layout="chw", format="gray").shape == (
        2,
        1,
        20,
        48,
    )
    assert library.dehaze(to(backend, batch[:0])).shape == (0, *batch.shape[1:])


@pytest.mark.parametrize(
    ("ours", "name"), [((1, 0.8, 0.6), "0xFFCC99"), ("GhostWhite", "ghostwhite")]
)
def test_an_airlight_is_a_colour(library, ffmpeg, ours, name):
    expected = ffmpeg.filter(f"dehaze=airlight={name}", scene()).frame
    assert_same(library.dehaze(as_array(scene()), airlight=ours), as_array(expected))


def test_every_colour_of_ffmpeg_has_its_value(library, ffmpeg):
    _, *rows = ffmpeg.run("-colors").stdout.decode().splitlines()
    assert len(rows) > 100
    for name, value in map(str.split, rows):
        dehazer = library.Dehazer(airlight=name, stats=True)
        dehazer(np.zeros((1, 1, 3), np.uint8))
        assert bytes(round(255 * dehazer.stats[f"airlight_{c}"]) for c in "rgb").hex() == value[1:]
