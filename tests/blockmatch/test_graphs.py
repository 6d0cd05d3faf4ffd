# SPDX-License-Identifier: LGPL-2.1-or-later
"""blockmatch's outputs, frame flow and refusals."""

import colorsys

import numpy as np
import pytest
from harness import from_rgb, noise

from blockmatch import reference
from blockmatch.checks import field_of, gray, moved_pair, run, texture

SMALL = {"block": 7, "radius": 3}


def panning(frames, width=40, height=30):
    """Frame n is frame n - 1 moved right by n."""
    scene = np.uint8(255 * texture(width + frames * frames, height))
    return [gray(np.roll(scene, n * (n + 1) // 2, 1)[:, :width]) for n in range(frames)]


def test_one_input_matches_from_the_previous_frame(ffmpeg, backend):
    frames = run(ffmpeg, backend, panning(4), inputs=1, **SMALL).frames
    assert np.isnan(frames[0].planes).all()
    assert [np.nanmedian(frame.planes[0]) for frame in frames[1:]] == [1, 2, 3]


# The frames' fields share their memory, and at 8 bits radius 6 has a search of its own.
@pytest.mark.parametrize("radius", [3, 6])
def test_a_flat_area_keeps_no_vector_of_an_earlier_frame(ffmpeg, backend, radius):
    image = np.uint8(255 * texture(40, 30))
    half_flat = np.where(np.arange(40) < 20, np.uint8(90), image)
    clip = [gray(i) for i in (image, image, half_flat, half_flat)]
    options = {"inputs": 1, "output": "input", "stats": 1, "verify": 0, "step": 2}
    frames = run(ffmpeg, backend, clip, output_format="gray", block=5, radius=radius, **options)
    valid = [float(frame.metadata["lavfi.blockmatch.valid"]) for frame in frames.frames]
    # Blocks of the columns before 18 are flat.
    assert valid[1::2] == pytest.approx([1, 22 / 40])


def test_a_command_keeps_the_previous_frame(ffmpeg, backend):
    graph = "sendcmd=c='0.07 blockmatch radius 4',blockmatch=block=7:radius=1:output=field"
    frames = ffmpeg.filter(graph, panning(3), backend=backend, output_format="gbrapf32").frames
    assert [np.nanmedian(frame.planes[0]) for frame in frames[1:]] == [1, 2]


def test_frames_that_the_timeline_skips_still_count_as_previous(ffmpeg, backend):
    clip = panning(3)
    options = {"inputs": 1, "output": "input", "stats": 1, "enable": "'eq(n,2)'", "min_score": 1}
    frames = run(ffmpeg, backend, clip, output_format="gray", **options, **SMALL).frames
    assert [frame.metadata.get("lavfi.blockmatch.u") for frame in frames] == [
        None,
        None,
        "2.000000",
    ]
    assert all(np.array_equal(a.planes, b.planes) for a, b in zip(frames, clip, strict=True))


@pytest.mark.parametrize(("name", "painted"), [("gray", "rgb24"), ("yuv420p", "yuv420p")])
def test_hue_is_direction_and_brightness_is_length(ffmpeg, backend, name, painted):
    pair = [from_rgb(np.dstack([i / 255] * 3), name) for i in moved_pair(41, 31, -2, 1, noise=0)]
    picture = run(ffmpeg, backend, *pair, output="color", output_format=painted, **SMALL).frame
    rgb = colorsys.hsv_to_rgb(np.arctan2(1, -2) / (2 * np.pi), 1, np.hypot(2, 1) / 3)
    expected = from_rgb(np.full((31, 41, 3), rgb), painted)
    for plane, colour in zip(picture.planes, expected.planes, strict=True):
        assert np.abs(plane - colour)[4:-4, 4:-4].max() <= 1
    assert picture.planes[0][-1, 0] == (0 if name == "gray" else 16)


def test_codecview_draws_the_vectors(ffmpeg, backend):
    pair = [gray(image // 2) for image in moved_pair(63, 42, 6, 0, noise=0)]
    graph = "blockmatch=inputs=2:block=21:radius=7:output=input"
    pair = [from_rgb(np.dstack([frame.planes[0] / 255] * 3), "yuv420p") for frame in pair]
    if backend == "cuda":
        graph += ",hwdownload,format=yuv420p,codecview=mv_type=fp,hwupload"
    else:
        graph += ",codecview=mv_type=fp"
    drawn = ffmpeg.filter(graph, *pair, backend=backend).frame.planes[0] != pair[0].planes[0]
    arrows = np.zeros_like(drawn)
    for y in (10, 31):
        for x in (10, 31, 52):
            assert drawn[y, x : x + 7].all()
            arrows[y - 3 : y + 4, x : x + 7] = True
    assert not drawn[~arrows].any()


@pytest.mark.parametrize(("u", "warns"), [(1, False), (3, True)])
def test_stats_describe_the_field(ffmpeg, backend, u, warns):
    pair = moved_pair(70, 37, u, -1)
    result = run(ffmpeg, backend, *pair, stats=1, verify=0, **SMALL)
    field, whole = result.frame.planes, reference.search(*pair, **SMALL).field()
    valid = ~np.isnan(whole[0])
    expected = {"u": np.nanmean(field[0]), "v": np.nanmean(field[1]), "valid": valid.mean()}
    expected["rim"] = (np.abs(whole[:2]).max(0)[valid] == 3).mean()
    for key, value in expected.items():
        assert float(result.frame.metadata[f"lavfi.blockmatch.{key}"]) == pytest.approx(
            value, abs=1e-5
        )
    assert ("radius is probably too small" in result.log) == warns


def test_clean_fills_what_fails_but_not_what_has_no_data(ffmpeg, backend):
    first, second = moved_pair(64, 48, 2, 1)
    second[14:28, 14:28] = moved_pair(14, 14, 0, 0, seed=5)[0]
    first[30:40, 40:50] = 0

    def errors(clean):
        field = field_of(
            ffmpeg, backend, first, second, nodata=0, clean=clean, verify=clean, block=7, radius=4
        )
        return np.hypot(field[0] - 2, field[1] - 1), field

    assert np.nanmax(errors(0)[0][14:28, 14:28]) > 3
    cleaned, field = errors(1)
    assert (np.isnan(field) == (first == 0)).all()
    assert np.nanmean(cleaned > 1) < 0.01
    is_filled = field[3] == 0
    assert is_filled[18:22, 17:21].all() and not is_filled[4:28, 36:56].any()
    assert np.array_equal(is_filled, field[2] == 0)


def test_threads_change_no_byte(ffmpeg):
    pair = moved_pair(300, 140, 5, -3, np.float32, noise=0.3)
    options = {"block": 5, "radius": 2, "levels": 2, "clean": 1, "passes": 2, "outliers": 2}
    one, five = (field_of(ffmpeg, "cpu", *pair, settings={"threads": n}, **options) for n in (1, 5))
    assert one.tobytes() == five.tobytes()


@pytest.mark.cuda
def test_the_cpu_and_the_gpu_agree_on_a_cleaned_pyramid(ffmpeg):
    pair = moved_pair(75, 50, 5, -3, noise=0.3)
    options = {"block": 7, "radius": 3, "levels": 2, "clean": 1}
    cpu, cuda = (field_of(ffmpeg, backend, *pair, **options) for backend in ("cpu", "cuda"))
    assert np.isclose(cpu, cuda, rtol=0, atol=0.01).mean() > 0.999


@pytest.mark.host_driver
def test_memory_does_not_grow_with_the_offsets(ffmpeg):
    pair = moved_pair(128, 96, 1, 1)
    peaks = {
        run(ffmpeg, "cuda", *pair, gray(pair[0] * 0), mask=1, radius=radius).report["peak_bytes"]
        for radius in (1, 20)
    }
    assert len(peaks) == 1


def test_nodata_on_limited_range_warns(ffmpeg, backend):
    frames = [noise("yuv420p", 16, 16)] * 2
    assert run(ffmpeg, backend, frames, inputs=1, nodata=0, **SMALL).log.count("limited-range") == 1
    assert "limited-range" not in run(ffmpeg, backend, panning(2), inputs=1, nodata=0, **SMALL).log


def test_an_even_block_grows(ffmpeg):
    assert np.nanmin(field_of(ffmpeg, "cpu", *moved_pair(20, 20, 0, 0), block=6, radius=1)[3]) == 7


@pytest.mark.parametrize(
    ("options", "second", "message"),
    [
        ("", ("gray", 16, 12), "is 16x12, but 'first' is 16x16"),
        ("", ("gray16", 16, 16), "is gray16le, but 'first' is gray"),
        (":min_block=17", ("gray", 16, 16), "min_block is 17"),
        (":min_block=2", ("gray", 16, 16), "min_block is 2"),
        (":nodata=dark", ("gray", 16, 16), "nodata 'dark' is not a number"),
        (":nodata=256", ("gray", 16, 16), "from 0 to 255"),
    ],
)
def test_refusals_name_the_cause(ffmpeg, backend, options, second, message):
    graph = f"blockmatch=inputs=2:output=field{options}"
    frames = noise("gray", 16, 16), noise(*second)
    assert message in ffmpeg.filter_error(graph, *frames, backend=backend, output_format="gbrapf32")


def test_a_field_too_large_for_a_frame_names_the_step(ffmpeg):
    graph = "nullsrc=s=14941x15661,format=gray16,blockmatch=output=field"
    assert "Give step=2" in ffmpeg.run("-lavfi", graph, "-f", "null", "-", fails=True).log


@pytest.mark.parametrize(
    ("after", "is_refused"),
    [
        ("", True),
        (",split[a][b];[a]nullsink;[b]null", True),
        (",scale", False),
        (",geq=r=0.5", False),
    ],
)
def test_a_field_is_not_clipped_to_integers_unasked(ffmpeg, backend, tmp_path, after, is_refused):
    match = "blockmatch=output=field"
    if backend == "cuda":
        match = "hwupload_cuda,blockmatch_cuda=output=field,hwdownload,format=gbrapf32"
    graph = f"testsrc2=s=16x16,format=nv12,{match}{after}"
    path = tmp_path / "field.png"
    log = ffmpeg.run("-lavfi", graph, "-frames:v", "1", str(path), fails=is_refused).log
    assert ("clips its vectors" in log) == is_refused
