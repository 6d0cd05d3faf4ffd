# SPDX-License-Identifier: LGPL-2.1-or-later
"""Each option of dehaze: given at the start, sent as a command, and given wrongly."""

import numpy as np
import pytest
from harness import from_rgb, hazy_scene, noise
from harness.manual_pages import code, run_code, section

from dehaze.checks import (
    assert_agrees,
    call,
    check,
    errors,
    identical,
    in_both_modes,
    scene,
    short_name,
    stats,
)
from dehaze.reference import dehaze


@in_both_modes
@pytest.mark.parametrize(
    "options",
    [
        {"strength": 0.4},
        {"strength": 2},
        {"strength": -0.6},
        {"patch": 1},
        {"patch": 20},
        {"radius": 2},
        {"patch": 511, "radius": 255},
        {"eps": 0.002},
        {"floor": 0.8},
        {"airlight": "0xFFE0C0"},
        {"airlight": "0x000000"},
    ],
    ids=short_name,
)
def test_an_option_has_its_effect(ffmpeg, backend, mode, options):
    frame = scene("nv12", 105, 41)
    assert errors(check(ffmpeg, backend, frame, mode, **options), dehaze(frame, mode)).max() > 4


@pytest.mark.parametrize(
    "options", [{"adapt": 0}, {"adapt": 0.4}, {"strength": -1}], ids=short_name
)
def test_light_haze_with_less_adaptation(ffmpeg, backend, options):
    frame = from_rgb(hazy_scene(53, 37, density=0.2), "nv12")
    assert errors(check(ffmpeg, backend, frame, "auto", **options), dehaze(frame)).max() > 4


def test_classic_ignores_adapt(ffmpeg, backend):
    check(ffmpeg, backend, from_rgb(hazy_scene(53, 37, density=0.2), "nv12"), "classic", adapt=0.4)


@pytest.mark.parametrize(("patch", "radius"), [(11, 5), (2, 1), (4096, 4096)])
def test_auto_takes_windows_in_full_size_pixels(ffmpeg, backend, patch, radius):
    check(ffmpeg, backend, scene("nv12", 401, 21), "auto", patch=patch, radius=radius)


@in_both_modes
def test_defaults_and_colours_have_names(ffmpeg, backend, mode):
    frame = scene()
    named = dict.fromkeys(["patch", "radius", "eps", "floor", "temporal"], "auto")
    found = ffmpeg.filter(call(mode=mode, airlight="Ivory", **named), frame, backend=backend).frame
    assert_agrees(found, dehaze(frame, mode, airlight="0xFFFFF0"), mode)
    assert not found.metadata


@in_both_modes
@pytest.mark.parametrize("output", ["transmission", "coarse", "dark"])
@pytest.mark.parametrize(
    ("format", "range", "width"), [("nv12", "tv", 331), ("p010", "pc", 33), ("rgba", "pc", 33)]
)
def test_maps(ffmpeg, backend, mode, output, format, range, width):
    frame = scene(format, width, 21, range=range)
    check(ffmpeg, backend, frame, mode, output=output, strength=1.5)


@in_both_modes
@pytest.mark.parametrize("format", ["nv12", "p010", "yuv444p16", "yuva420p", "rgb24", "bgra"])
def test_no_strength_gives_the_input_bit_for_bit(ffmpeg, backend, mode, format):
    frame = noise(format, 35, 19)
    found = ffmpeg.filter(call(mode=mode, strength=0, adapt=0), frame, backend=backend).frame
    assert identical(found, frame)


@in_both_modes
def test_stats_are_measured_at_no_strength_too(ffmpeg, backend, mode):
    check(ffmpeg, backend, scene(), mode, strength=0)


@in_both_modes
def test_negative_strength_moves_towards_the_airlight(ffmpeg, backend, mode):
    frame = scene("rgb24")
    found = check(ffmpeg, backend, frame, mode, strength=-1, airlight="0xFFFFFF")
    lift = np.subtract(found.planes, frame.planes)
    assert lift.min() >= 0
    assert lift.mean() > 10


@in_both_modes
def test_stats_follow_the_haze_of_each_frame(ffmpeg, backend, mode):
    clip = [from_rgb(hazy_scene(53, 37, density=d), "nv12") for d in (0.3, 2, 1)]
    found = ffmpeg.filter(call(mode=mode, stats=1, temporal=0), clip, backend=backend).frames
    light, thick, medium = (stats(frame)["haze"] for frame in found)
    assert 0 < light < medium < thick < 1


@in_both_modes
@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("strength", -0.5),
        ("adapt", 0),
        ("patch", 31),
        ("radius", 40),
        ("eps", 0.002),
        ("floor", 0.8),
        ("airlight", "0xFFE0C0"),
        ("output", "dark"),
    ],
)
def test_a_command_applies_from_its_frame_on(ffmpeg, backend, mode, name, value):
    frame = scene()
    graph = f"sendcmd=c='0.02 dehaze {name} {value}',{call(mode=mode, temporal=0)}"
    before, after = ffmpeg.filter(graph, [frame] * 2, backend=backend).frames
    assert_agrees(before, dehaze(frame, mode), mode)
    assert_agrees(after, dehaze(frame, mode, **{name: value}), mode)


def test_commands_switch_the_mode_and_stats_and_back(ffmpeg, backend):
    frame = scene()
    commands = (
        "0.02 dehaze mode classic, dehaze stats 1, dehaze airlight white;"
        "0.06 dehaze mode auto, dehaze stats 0, dehaze airlight auto"
    )
    graph = f"sendcmd=c='{commands}',dehaze=temporal=0"
    first, second, third = ffmpeg.filter(graph, [frame] * 3, backend=backend).frames
    assert_agrees(first, dehaze(frame), "auto")
    assert_agrees(second, dehaze(frame, "classic", airlight="0xFFFFFF"), "classic")
    assert identical(third, first)
    assert [len(found.metadata) for found in (first, second, third)] == [0, 4, 0]


def test_a_command_turns_temporal_off(ffmpeg, backend):
    clip = [scene(seed=0), scene(seed=1)]
    graph = "sendcmd=c='0.02 dehaze temporal 0',dehaze=temporal=8"
    assert_agrees(ffmpeg.filter(graph, clip, backend=backend).frames[1], dehaze(clip[1]), "auto")


@pytest.mark.parametrize(
    ("mode", "patch", "command"),
    [
        ("auto", 5, "strength 9"),
        ("auto", 5, "strength nan"),
        ("auto", 5, "airlight fog"),
        ("auto", 513, "mode classic"),
        ("classic", 5, "patch 513"),
        ("classic", 5, "radius 256"),
    ],
)
def test_a_refused_command_leaves_the_old_value(ffmpeg, backend, mode, patch, command):
    frame = scene()
    options = {"mode": mode, "patch": patch, "strength": 0.7, "airlight": "0xFFE0C0"}
    # The second command would be refused too, if the bad value had stayed.
    commands = f"0.02 dehaze {command}; 0.06 dehaze floor 0.8"
    graph = f"sendcmd=c='{commands}',{call(temporal=0, **options)}"
    before, refused, later = ffmpeg.filter(graph, [frame] * 3, backend=backend).frames
    assert identical(refused, before)
    assert_agrees(later, dehaze(frame, floor=0.8, **options), mode)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("mode=fast", ["mode", "fast"]),
        ("output=depth", ["output", "depth"]),
        ("strength=2.1", ["strength", "[-1 - 2]"]),
        ("strength=nan", ["strength", "nan"]),
        ("adapt=-0.1", ["adapt", "[0 - 1]"]),
        ("floor=1.5", ["floor", "out of range"]),
        ("floor=-0.5", ["floor", "auto"]),
        ("eps=-0.5", ["eps", "auto"]),
        ("patch=0", ["patch", "auto"]),
        ("temporal=-2", ["temporal", "out of range"]),
        ("airlight=fog", ["airlight", "fog", "auto"]),
        ("mode=classic:patch=513", ["patch", "511"]),
        ("mode=classic:radius=256", ["radius", "255"]),
    ],
)
def test_a_bad_option_is_refused_before_any_frame(ffmpeg, backend, options, words):
    log = ffmpeg.filter_error(f"showinfo@before,dehaze={options}", scene(), backend=backend)
    assert any(all(word in line for word in words) for line in log.splitlines()), log
    assert " pts_time:" not in log


def test_the_commands_of_the_manual(ffmpeg, tmp_path):
    fog = "testsrc2=s=160x120:r=5:d=2,format=yuv420p,lutyuv=y=val/2+108:u=val/2+64:v=val/2+64"
    if "mp4" not in ffmpeg.run("-muxers").stdout.decode():
        pytest.skip("a small build writes no MP4")
    ffmpeg.run("-f", "lavfi", "-i", fog, tmp_path / "foggy.mp4")
    commands = code(section("dehaze", "Live control and statistics"), "sh")
    run_code(ffmpeg, f"exec >levels.csv\n{commands}", "sh", tmp_path)
    times, levels = np.loadtxt(tmp_path / "levels.csv", delimiter=",", usecols=(0, 1)).T
    assert times == pytest.approx(np.arange(10) / 5)
    assert levels.min() > 0.2

    luma = ["-pix_fmt", "gray", "-f", "rawvideo", "-"]
    hazy, clear = (
        np.frombuffer(ffmpeg.run("-i", tmp_path / name, *luma).stdout, np.uint8).reshape(10, -1)
        for name in ("foggy.mp4", "clear.mp4")
    )
    removed = hazy.mean(axis=1) - clear.mean(axis=1)
    assert 0 < removed[5:].max() < 0.5 * removed[:5].min()
