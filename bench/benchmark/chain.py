# SPDX-License-Identifier: LGPL-2.1-or-later
"""Filter graphs that load a filter inside ffmpeg, and stamp the time as frames pass."""

import re
from itertools import pairwise
from statistics import median

import numpy as np

STAMP = re.compile(r"\[showinfo@stamp .* pts: *(\d+)")


def looped_uploads(inputs: int, rotation: int, frames: int) -> str:
    """Gives [in0], [in1] and so on: `rotation` frames on the GPU, round and round.

    They end after `frames`, or a nullsink would pull on for ever.
    """
    loop = f"trim=end_frame={rotation},hwupload,loop=-1:{rotation},trim=end_frame={frames}"
    return "".join(f"[{i}]{loop}[in{i}];" for i in range(inputs))


def in_series(graph: str, copies: int) -> str:
    return "[in0]" + ",".join([graph] * copies)


def side_by_side(graph: str, copies: int, inputs: int) -> str:
    """For a filter that cannot take its own output. The last copy's output stays open."""
    labels = [[f"[in{i}_{copy}]" for copy in range(copies)] for i in range(inputs)]
    splits = "".join(f"[in{i}]split={copies}{''.join(labels[i])};" for i in range(inputs))
    return splits + ",nullsink;".join("".join(pads) + graph for pads in zip(*labels, strict=True))


def stamps(interval: int) -> str:
    """Logs the time at every `interval`-th frame. Its download waits for the GPU's backlog.

    Only a corner comes down: a whole field would take as long as the frames that are timed.
    """
    return (
        f"select='not(mod(n,{interval}))',crop=2:2,grayscale_cuda=format=gray,hwdownload,format=gray,"
        "settb=AVTB,setpts=time(0)/TB,showinfo@stamp=checksum=0,setpts=N/TB"
    )


def stamp_times(log: str, expected_stamps: int) -> list[float]:
    """In milliseconds, without the first, whose interval holds the start-up."""
    times = [int(stamp) / 1000 for stamp in STAMP.findall(log)]
    if len(times) < expected_stamps:
        raise RuntimeError(f"ffmpeg lost frames:\n{log[-1500:]}")
    return times[1:expected_stamps]


def ms_per_frame(times: list[float], interval: int) -> float:
    return median(b - a for a, b in pairwise(times)) / interval


def ms_per_frame_together(streams: list[list[float]], interval: int) -> float:
    """Over the frames of all the streams, while every one of them runs."""
    begin, end = max(times[0] for times in streams), min(times[-1] for times in streams)
    if end <= begin:
        raise RuntimeError("a stream ended before another began")
    passed = sum(np.ptp(np.interp([begin, end], times, range(len(times)))) for times in streams)
    return (end - begin) / float(passed * interval)
