# SPDX-License-Identifier: LGPL-2.1-or-later
"""Every family against its reference: at random, and at the ends of each option's range."""

import math
import random
import re

from harness import FORMATS, Surface

from contract.table import FAMILY_ROWS, each_filter, samples

FORMAT_NAMES = """
    nv12 nv16 p010 p012 p016 p210 yuv420p yuv422p yuv444p yuva420p yuv420p10 yuv422p12 yuv444p9
    yuv444p10msb yuva444p16 gray gray10 gray16 grayf32 rgb24 bgr24 rgba argb bgr0 gbrp gbrap
    gbrp12 gbrap16 gbrpf32 rgbaf32
""".split()


def random_side(dice, longest):
    """Often at or next to a multiple of a warp or of a vector."""
    near_a_step = dice.choice([8, 16, 32, 64, 128]) + dice.randint(-1, 1)
    return min(dice.choice([dice.randint(1, 5), dice.randint(1, longest), near_a_step]), longest)


def random_surface(dice, backend, may_crop):
    return Surface(
        pitch_step=dice.choice([1, 3, 16, 256]),
        skew=dice.choice([0, 0, 1, 8]),
        spare_rows=dice.choice([0, 0, 7]),
        crop=tuple(dice.choice([0, 0, 1, 4, 16]) * may_crop for _ in range(4)),
        bottom_up=backend == "cpu" and dice.random() < 0.3,
    )


@each_filter(FAMILY_ROWS)
def test_random_sizes_formats_pitches_and_options(embedder, thorough, row, backend):
    formats = [name for name in FORMAT_NAMES if row.family.takes(FORMATS[name])]
    for seed in range(300 if thorough else 15):
        dice = random.Random(seed)
        drawn = row.with_options(**row.family.draw(dice))
        shape = dice.choice(formats), random_side(dice, 150), random_side(dice, 40)
        tags = {"range": dice.choice(["tv", "pc"]), "matrix": dice.choice(["unknown", "bt709"])}
        clips = drawn.clips(*shape, frames=2, **tags)
        surface = random_surface(dice, backend, may_crop="step" not in drawn.options)
        print(seed, drawn, shape, tags, surface)
        results = embedder.filter(str(drawn), *clips, backend=backend, surface=surface).frames
        row.family.check(results, clips, drawn.options)


def ranges_of(ffmpeg, row, backend):
    """Each numeric option's (name, least, greatest, names of values), from the filter's help."""
    filter = row.text(backend).split("=")[0]
    text = ffmpeg.run("-h", f"filter={filter}").stdout.decode()
    found = re.findall(r"^   (\w+) +<(int|double|boolean)>(.*)\n((?:     .*\n)*)", text, re.M)
    assert found
    for name, kind, help, constants in found:
        stated = re.search(r"\(from (\S+) to (\S+)\)", help)
        ends = ("0", "1") if kind == "boolean" else stated.groups()
        ends = [{"I64_MIN": -(2.0**63), "I64_MAX": 2.0**63}.get(end, end) for end in ends]
        low, high = map(float if kind == "double" else int, ends)
        labels = re.findall(r"^ +(\w+) +(-?\d+)? ", constants, re.M)
        # The help gives no number for the one named value of a double, which is its least.
        yield name, low, high, {int(number) if number else low: label for label, number in labels}


@each_filter(FAMILY_ROWS)
def test_both_ends_of_every_range_work(embedder, ffmpeg, row, backend):
    for name, low, high, labels in ranges_of(ffmpeg, row, backend):
        for end in (low, high):
            changed = row.with_options(**{name: labels.get(end, end)})
            print(changed)
            refusal = row.family.refused_ends.get(name) if end == high else None
            clips = changed.clips(width=13, height=9, frames=2)
            result = embedder.filter(str(changed), *clips, backend=backend, fails=bool(refusal))
            if refusal:
                assert refusal in result.log
            elif row.family.has_reference(changed.options):
                row.family.check(result.frames, clips, changed.options)
            else:
                assert len(result.frames) == 2


def values_past(low, high):
    return (low - max(1, abs(low)), high + max(1, abs(high)), math.nan)


@each_filter(FAMILY_ROWS)
def test_a_value_past_either_end_is_refused(embedder, ffmpeg, row, backend):
    clips = row.clips(width=4, height=4, frames=1)
    for name, low, high, _ in ranges_of(ffmpeg, row, backend):
        for value in values_past(low, high):
            text = str(row.with_options(**{name: value}))
            log = embedder.filter(text, *clips, backend=backend, fails=True).log
            assert re.search(f"'{name}'.* out of range|Unable to parse .{name}.", log), log


@each_filter(FAMILY_ROWS)
def test_a_command_past_either_end_changes_nothing(embedder, ffmpeg, row, backend):
    commands = ",".join(
        f"{row.family.name} {name} {value}"
        for name, low, high, _ in ranges_of(ffmpeg, row, backend)
        for value in values_past(low, high)
    )
    graph, (clip, *_) = row.on_one_stream("cpu"), row.clips()
    found = embedder.filter(f"sendcmd='0.02 {commands}',{graph}", clip, backend=backend)
    assert "out of range" in found.log
    assert samples(found.frames) == samples(embedder.filter(graph, clip, backend=backend).frames)
