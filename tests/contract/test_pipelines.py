# SPDX-License-Identifier: LGPL-2.1-or-later
"""What goes wrong in real pipelines, for every row of the table."""

import re
from dataclasses import replace

import numpy as np
import pytest
from harness import Surface, noise
from harness.graph import FAMILIES

from contract.table import (
    DEFAULT_ROWS,
    DEVICE,
    FAMILY_ROWS,
    NULL_OUT,
    RAW_OUT,
    ROWS,
    each_cuda_filter,
    each_filter,
    samples,
)

HDR = {"range": "tv", "matrix": "bt2020nc", "primaries": "bt2020", "transfer": "smpte2084"}


def run(ffmpeg, row, backend, clips, after="", **settings):
    output_format = row.output_format(clips[0][0].format.name)
    graph = f"{row}{after}"
    return ffmpeg.filter(graph, *clips, backend=backend, output_format=output_format, **settings)


def test_every_filter_has_a_row(ffmpeg):
    assert sorted(row.family.name for row in FAMILY_ROWS) == FAMILIES
    listed = set(re.findall(r"^ \S+ (\w+) ", ffmpeg.run("-filters").stdout.decode(), re.M))
    backends = {"cpu", "cuda"} if ffmpeg.has_cuda_compiler else {"cpu"}
    for row in FAMILY_ROWS:
        for backend in backends & set(row.family.backends):
            assert row.text(backend).split("=")[0] in listed


@each_filter()
def test_padding_never_shows(embedder, row, backend):
    clips = row.clips(height=24, frames=2)
    expected = embedder.filter(str(row), *clips, backend=backend, surface=Surface(pitch_step=1))
    for surface in (
        Surface(spare_rows=8),
        Surface(crop=(0, 0, 10, 8)),
        Surface(crop=(16, 2, 0, 0), spare_rows=2),
        Surface(crop=(3, 1, 2, 5), pitch_step=1, skew=1, bottom_up=backend == "cpu"),
    ):
        found = embedder.filter(str(row), *clips, backend=backend, surface=surface)
        assert samples(found.frames) == samples(expected.frames), surface


@each_filter()
def test_the_crop_filter_is_honoured(embedder, row, backend):
    (clip, *_) = row.clips("yuv444p", 32, 20, frames=2)
    parts = [replace(frame, planes=[p[4:18, 6:28] for p in frame.planes]) for frame in clip]
    graph = row.on_one_stream("cpu")
    found = embedder.filter(f"crop=22:14:6:4,{graph}", clip, backend=backend).frames
    assert samples(found) == samples(embedder.filter(graph, parts, backend=backend).frames)


def test_crop_fields_that_cannot_be_honoured_are_refused_with_the_way_out(embedder, backend):
    clip, surface = [noise("nv12", 16, 8)], Surface(crop=(4, 0, 0, 0))
    result = embedder.filter(
        "blockmatch=step=2", clip, backend=backend, surface=surface, fails=True
    )
    assert "on a GPU with scale_cuda=16:8" in result.log


@pytest.mark.parametrize("size", [(1, 1), (1, 6), (7, 1), (3, 3), (17, 9)], ids=str)
@each_filter(FAMILY_ROWS)
def test_odd_and_tiny_sizes_give_the_reference(ffmpeg, row, backend, size):
    clips = row.clips("yuv420p", *size, frames=2)
    row.family.check(run(ffmpeg, row, backend, clips).frames, clips, row.options)


@pytest.mark.parametrize("format", ["p010", "p012", "yuv444p12msb"])
@each_filter(FAMILY_ROWS)
def test_deep_video_is_filtered_at_full_depth(embedder, row, backend, format):
    clips = row.clips(format, frames=1, range="tv", matrix="bt2020nc")
    results = embedder.filter(str(row), *clips, backend=backend).frames
    row.family.check(results, clips, row.options)
    if not row.gives_field:
        assert len(np.unique(results[0].planes[0] % 4)) == 4


@each_filter()
def test_timestamps_tags_and_hdr_side_data_are_kept(embedder, row, backend):
    clips = row.clips("p010", **HDR)
    frames = embedder.filter(str(row), *clips, backend=backend).frames
    assert [frame.metadata["pts"] for frame in frames] == ["0", "1", "2"]
    # A field is no picture, so it has no light level.
    has_hdr = "0" if row.gives_field else "1"
    for frame in frames:
        assert (frame.metadata["frame_hdr"], frame.metadata["stream_hdr"]) == (has_hdr, has_hdr)
        assert (frame.tags == clips[0][0].tags) != row.gives_field


@pytest.mark.gpu
@pytest.mark.parametrize(("coded", "decoded"), [("yuv420p10", "p010"), ("yuv420p12", "p012")])
@each_cuda_filter()
def test_nvdec_with_few_surfaces_gives_what_an_upload_gives(ffmpeg, tmp_path, row, coded, decoded):
    clip = tmp_path / "in.mkv"
    source = ["-f", "lavfi", "-i", f"testsrc2=s=320x184:d=2,format={coded}"]
    ffmpeg.run(*source, "-c:v", "libx265", "-x265-params", "min-cu-size=16", clip)
    graph = row.whole_graph("cuda", decoded)
    uploaded = f"format={decoded},{graph}"
    expected = ffmpeg.run(*DEVICE["cuda"], "-i", clip, "-lavfi", uploaded, *RAW_OUT).stdout
    nvdec = ["-hwaccel", "cuda", "-hwaccel_output_format", "cuda", "-threads", "1"]
    graph = graph.removeprefix("hwupload,")
    for flags in ("0", "unsafe_output"):  # the second hands out the decoder's own surfaces
        found = ffmpeg.run(*nvdec, "-hwaccel_flags", flags, "-i", clip, "-lavfi", graph, *RAW_OUT)
        assert found.stdout == expected != b""


@each_filter()
def test_a_change_of_size_or_format_loses_no_frame(ffmpeg, tmp_path, row, backend):
    parts = []
    for size, format in (("24x16", "rgb24"), ("40x10", "rgb24"), ("40x10", "rgba")):
        source = ["-f", "lavfi", "-i", f"testsrc2=s={size}:d=0.08,format={format}"]
        parts.append(ffmpeg.run(*source, "-c:v", "png", "-f", "image2pipe", "-").stdout)

    def digests(stream):
        (tmp_path / "in.png").write_bytes(stream)
        graph = row.whole_graph(backend, "rgb24")
        if backend == "cuda":
            graph = graph.replace("hwdownload", "grayscale_cuda=format=grayf32,hwdownload")
            graph = graph[: graph.rindex("=")] + "=grayf32"
        source = ["-f", "png_pipe", "-i", tmp_path / "in.png"]
        log = ffmpeg.run(*DEVICE[backend], *source, "-lavfi", f"{graph},showinfo", *NULL_OUT).log
        return re.findall(r" s:(\S+) .* checksum:(\w+)", log), log

    found, log = digests(b"".join(parts))
    assert "never came out" not in log
    assert found == [frame for part in parts for frame in digests(part)[0]]
    assert len(found) == 2 * len(parts)


@each_filter(FAMILY_ROWS)
def test_a_change_without_a_new_graph_is_refused(ffmpeg, row, backend):
    scale = "scale=w='if(lt(n,2),32,16)':h=16:eval=frame"
    graph = f"testsrc2=s=32x16:d=0.2,format=nv12,{scale},{row.whole_graph(backend)}"
    log = ffmpeg.run(*DEVICE[backend], "-lavfi", graph, *NULL_OUT, fails=True).log
    assert "Rebuild the graph when the stream changes" in log


@each_cuda_filter()
def test_a_software_frame_is_refused_with_the_way_out(ffmpeg, row):
    assert "put hwupload_cuda before it" in ffmpeg.filter_error(row.text("cuda"), *row.clips())


@each_cuda_filter()
def test_a_missing_download_is_refused_with_the_way_out(ffmpeg, row):
    graph = f"testsrc2=s=16x16:d=0.04,format=nv12,hwupload,{row.on_one_stream('cuda')}"
    encode = ["-c:v", "ffv1", "-f", "nut", "-"]
    log = ffmpeg.run(*DEVICE["cuda"], "-lavfi", graph, *encode, fails=True).log
    assert f"Put hwdownload,format={row.output_format('nv12')}" in log


@each_cuda_filter(FAMILY_ROWS)
def test_vflip_on_cuda_frames_is_refused_with_the_way_out(ffmpeg, row):
    graph = f"grayscale,vflip,{row.on_one_stream('cpu')}"
    output_format = row.output_format("nv12")
    log = ffmpeg.filter_error(graph, row.clips()[0], backend="cuda", output_format=output_format)
    assert "Put vflip before the upload" in log


@pytest.mark.parametrize("format", ["gray", "gbrpf32"])
@each_cuda_filter(FAMILY_ROWS)
def test_a_format_is_taken_or_refused_with_the_way_out(embedder, row, format):
    clips = [[noise(format, 8, 8)]] * row.inputs
    takes = row.family.takes(clips[0][0].format)
    log = embedder.filter(str(row), *clips, backend="cuda", fails=not takes).log
    assert takes or re.search(f"does not take {format}.* convert with format=", log)


@each_cuda_filter()
def test_a_chain_with_the_stock_filters_negotiates(ffmpeg, row):
    """The host-run driver cannot run their kernels, so only a GPU compares the samples."""
    head = "testsrc2=s=64x48:d=0.2,format=yuv420p,hwupload_cuda,bwdif_cuda=0,scale_cuda=48:32"
    ours = row.on_one_stream("cuda")
    if row.gives_field:
        ours += ",grayscale_cuda=format=yuv420p"
    tail = "split[a][b];[b]scale_cuda=16:16[c];[a][c]overlay_cuda,hwdownload,format=yuv420p"
    driver = None if ffmpeg.on_gpu else {"dry_run": 1}
    found = ffmpeg.run("-lavfi", f"{head},{ours},{tail}", *RAW_OUT, driver=driver).stdout
    assert len(found) == 5 * 48 * 32 * 3 // 2
    if ffmpeg.on_gpu:
        apart = f"{head},{ours},{tail}".replace(
            ",split", ",hwdownload,format=yuv420p,hwupload_cuda,split"
        )
        assert found == ffmpeg.run("-lavfi", apart, *RAW_OUT).stdout


@each_filter()
def test_the_other_branch_of_a_split_is_untouched(ffmpeg, row, backend):
    (clip, *_) = row.clips(frames=6)
    # Reversing holds the other branch's frames until the filter has seen them all.
    graph = f"split[a][b];[a]{row.on_one_stream('cpu')},nullsink;[b]reverse"
    assert samples(ffmpeg.filter(graph, clip, backend=backend).frames) == samples(clip[::-1])


@pytest.mark.parametrize("row", [row for row in ROWS if "cpu" in row.family.backends], ids=str)
def test_the_next_filter_may_lend_the_output_its_own_memory(ffmpeg, row):
    """vflip hands out frames that are upside down, and pad a part of a larger one."""
    clips = row.clips("yuv420p")
    after = ",vflip,copy,vflip" if row.gives_field else ",vflip,pad=40:30:6:4,crop=22:14:6:4,vflip"
    found = run(ffmpeg, row, "cpu", clips, after)
    assert samples(found.frames) == samples(run(ffmpeg, row, "cpu", clips).frames)


@each_filter()
def test_a_decoder_with_few_surfaces_does_not_stall(embedder, row, backend):
    """A second input's last frame is held, since it may have to be repeated."""
    clips = row.clips(width=10, height=6, frames=7)
    few, many = (
        embedder.filter(str(row), *clips, backend=backend, surfaces=count)
        for count in (min(row.inputs, 2), 7)
    )
    assert samples(few.frames) == samples(many.frames)
    assert len(few.frames) == 7


@each_cuda_filter([row for row in ROWS if row.inputs > 1])
def test_inputs_on_different_devices_are_refused(ffmpeg, row):
    other = 0 if ffmpeg.on_gpu else 1  # each upload makes its own context, on one GPU too
    sources = "".join(
        f"testsrc2=s=16x16:d=0.04,format=nv12,hwupload_cuda={other if index else 0}[in{index}];"
        for index in range(row.inputs)
    )
    labels = "".join(f"[in{index}]" for index in range(row.inputs))
    graph = f"{sources}{labels}{row.text('cuda')},nullsink;nullsrc=d=0.04"
    log = ffmpeg.run("-lavfi", graph, *NULL_OUT, fails=True).log
    assert re.search("is on another CUDA device.*-init_hw_device", log)


@each_cuda_filter()
def test_a_second_gpu_gives_the_same_bytes(ffmpeg, row):
    second = ["-init_hw_device", "cuda=gpu:1", "-f", "lavfi", "-i", "nullsrc=d=0.04", "-f", "null"]
    if ffmpeg.on_gpu and ffmpeg.run(*second, "-", fails=None).status != 0:
        pytest.skip("needs two GPUs")
    first, second = (run(ffmpeg, row, "cuda", row.clips(), device=index) for index in (0, 1))
    assert samples(first.frames) == samples(second.frames)


@pytest.mark.parametrize("unit", ["frames", "graphs"])
@each_filter()
def test_memory_stays_flat(embedder, thorough, row, backend, unit):
    on_gpu = embedder.programs.on_gpu
    # The sanitizer reports the smallest leak by itself.
    frames = 200 if embedder.programs.is_sanitized else 1000
    quick, full = {"frames": (frames, 100_000), "graphs": (30, 1000)}[unit]
    count = full if thorough or (on_gpu and backend == "cuda") else quick
    counts = {"frames": count} if unit == "frames" else {"frames": 2, "graphs": count}
    result = embedder.filter(
        str(row),
        *row.clips(width=8, height=6),
        backend=backend,
        driver=None if on_gpu else {"dry_run": 1},
        write=0,
        probe=count // 10 * (2 if unit == "graphs" else 1),
        **counts,
    )
    assert sum(result.frame_counts) == counts["frames"] * counts.get("graphs", 1)
    # By the third reading, the pools have filled.
    (host, device), (last_host, last_device) = result.memory[2], result.memory[-1]
    assert last_device == device
    assert last_host - host < (1 << 20 if on_gpu and backend == "cuda" else 8 << 10)


@each_filter()
def test_graphs_on_several_threads_give_the_same_bytes(embedder, row, backend):
    clips = row.clips(frames=2)
    alone = embedder.filter(str(row), *clips, backend=backend).frames
    together = embedder.filter(str(row), *clips, backend=backend, threads=3, graphs=2).graphs
    assert list(map(samples, together)) == [samples(alone)] * 6


@pytest.mark.host_driver
@each_cuda_filter(list({str(row): row for row in ROWS + DEFAULT_ROWS}.values()))
def test_frames_cost_no_allocation_and_no_wait_and_use_the_devices_stream(embedder, row):
    short, long = (
        embedder.filter(
            str(row), *row.clips(), backend="cuda", driver={"dry_run": 1}, write=0, frames=count
        ).report
        for count in (20, 40)
    )
    assert short["allocations"] == long["allocations"]
    assert (long["syncs"] > short["syncs"]) == row.asks_for_host_values
    assert short.get("cuModuleLoadData") == long.get("cuModuleLoadData")
    assert long["default_stream_calls"] == 0


@pytest.mark.host_driver
@each_cuda_filter()
def test_nothing_is_freed_under_a_queued_kernel(ffmpeg, row):
    """The graph is freed before its input ends. FFmpeg frees the second filter last, so by then
    the input's pool has lost its other owners."""
    graph = f"[up]{row.on_one_stream('cuda')};testsrc2=s=16x16,format=nv12,hwupload[up]"
    outcome = ffmpeg.run(*DEVICE["cuda"], "-lavfi", graph, "-frames:v", "3", *NULL_OUT)
    assert outcome.report["launches"] > 0
    assert outcome.report["early_releases"] == 0


@pytest.mark.host_driver
def test_a_change_of_pool_costs_one_wait(ffmpeg):
    # Without split, concat would lend both uploads the frames of one pool.
    part = "testsrc2=s=16x16:d=0.2,format=nv12,hwupload,split=1"
    one, two = (
        ffmpeg.run(*DEVICE["cuda"], "-lavfi", f"{source},grayscale_cuda", *NULL_OUT).report["syncs"]
        for source in (part, f"{part}[a];{part}[b];[a][b]concat")
    )
    assert two == one + 1
