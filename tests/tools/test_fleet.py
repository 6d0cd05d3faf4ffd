# SPDX-License-Identifier: LGPL-2.1-or-later
"""tools/dehaze-fleet must give what one run of tools/dehaze gives."""

import os
import re
import shlex
import shutil
import socket
import subprocess
import time

import pytest
from clearframe.command.fleet.timeline import neighbours
from clearframe.command.programs import Programs
from clearframe.command.settings import Settings

from tools.ssh_hosts import SshHosts
from tools.user import FLEET, User

# The haze changes with every frame, so a pre-roll one frame short changes the result. A larger
# change would count as a cut, after which earlier frames do not matter.
DRIFTING = (
    "testsrc2=size=64x48:rate=30000/1001:duration={},"
    "geq='150+lum(X,Y)/4':'96+cb(X,Y)/4+2*sin(N*N)':'96+cr(X,Y)/4'"
)
UNEVEN = "-vf settb=1/90000,setpts=N*3003+mod(N*N\\\\,7)*401 -fps_mode vfr -enc_time_base filter"
OPEN_H264 = "-c:v libx264 -x264-params open-gop=1:keyint=12:scenecut=0:bframes=3:b-adapt=0"
OPEN_HEVC = "-c:v libx265 -x265-params keyint=12:scenecut=0:bframes=3:b-adapt=0:log-level=none"
HDR = "setparams=range=pc:color_primaries=bt2020:color_trc=smpte2084:colorspace=bt2020nc"
FFV1 = ("--", "-c:v", "ffv1")
LOSSLESS_H264 = ("--", "-c:v", "libx264", "-qp", "0")
LOSSLESS_HEVC = ("--", "-c:v", "libx265", "-x265-params", "lossless=1:log-level=none")


class Operator(User):
    def record(self, name, args=OPEN_H264, seconds=2.5):
        picture = shlex.quote(DRIFTING.format(seconds))
        sound = f"-f lavfi -i sine=duration={seconds}"
        self.ffmpeg(f"-f lavfi -i {picture} {sound} -c:a aac {args} {name}")

    def fleet(self, source, output, *args):
        return os.fsdecode(self.succeed(FLEET, source, output, "--chunk=0.7", *args))

    def contents(self, name):
        """Every frame and audio packet with its time, and the streams' tags."""
        frames = "-map 0:v -fps_mode passthrough -enc_time_base demux"
        listings = [
            self.ffmpeg(f"-copyts -i {shlex.quote(f'file:{name}')} {args} -f framemd5 -").decode()
            for args in (frames, "-map 0:a -c copy")
        ]
        video, audio = (re.findall(r"^0,.*?,(.*?),.*,(.*)", text, re.M) for text in listings)
        tags = "pix_fmt color_range color_space color_transfer time_base side_data_list".split()
        return video, audio, [[s.get(tag) for tag in tags] for s in self.streams(f"file:{name}")]

    def assert_equals_one_run(self, source, output, *args):
        alone = "alone" + os.path.splitext(output)[1]
        self.dehaze(source, alone, *args)
        ours, expected = self.contents(output), self.contents(alone)
        assert len(expected[0]) > 10
        assert len(expected[1]) > 10
        assert ours == expected

    def programs_that(self, name, action):
        """A folder for CLEARFRAME_BIN, whose ffmpeg does `action` before it encodes a chunk."""
        folder = self.folder / name
        folder.mkdir()
        (folder / "ffprobe").symlink_to(self.build / "ffprobe")
        real = shlex.quote(str(self.build / "ffmpeg"))
        script = f'#!/bin/sh\ncase "$*" in *trim=start_pts*) {action};; esac\nexec {real} "$@"\n'
        (folder / "ffmpeg").write_text(script)
        (folder / "ffmpeg").chmod(0o755)
        return str(folder)


@pytest.fixture
def user(pytestconfig, build_dir, tmp_path, forks):
    if not shutil.which("parallel"):
        pytest.skip("needs GNU parallel: run tools/setup --tests")
    user = Operator(build_dir, tmp_path, pytestconfig.getoption("--gpu"), forks)
    user.need_encoder("libx264")
    user.env["PARALLEL_HOME"] = user.env["TMPDIR"] = str(tmp_path / "tmp")
    (tmp_path / "tmp").mkdir()
    return user


@pytest.fixture
def hosts(tmp_path_factory):
    hosts = SshHosts(tmp_path_factory.mktemp("ssh"))
    yield hosts
    hosts.stop()


def chunks_done(said):
    return sorted(int(number) for number in re.findall(r"Dehazed chunk (\d+) of", said))


@pytest.mark.parametrize(
    "options",
    [
        "strength=1",
        "temporal=auto",
        "temporal=2",
        "mode=classic",
        "mode=classic:temporal=7",
        "temporal=max",
    ],
)
def test_the_pre_roll_is_just_the_filters_window(user, build_dir, options):
    """One frame less must show, or the tests of the join would prove nothing."""
    frames, _ = neighbours(Programs(build_dir), Settings([options]))

    def after(earlier):
        source = f"{DRIFTING.format(10)},trim=start_frame={280 - earlier}"
        graph = f"{source},dehaze={options},trim=start_frame={earlier}"
        return user.ffmpeg(f"-f lavfi -i {shlex.quote(graph)} -fps_mode passthrough -f md5 -")

    one_run = after(280)
    assert after(frames) == one_run
    assert frames == 0 or after(frames - 1) != one_run


@pytest.mark.parametrize(
    ("source", "recipe", "output", "args"),
    [
        ("in.mp4", f"{UNEVEN} {OPEN_H264}", "out.mkv", FFV1),
        ("in.mp4", f"{UNEVEN} {OPEN_HEVC}", "out.mp4", ("temporal=5", *LOSSLESS_HEVC)),
        ("in.mkv", f"{UNEVEN} {OPEN_H264}", "out.MOV", ("mode=classic:temporal=7", *LOSSLESS_H264)),
        ("in.ts", OPEN_H264, "out.nut", ("temporal=0", *FFV1)),
        ("in.ts", "-c:v mpeg2video -g 12 -bf 2", "out.ts", ("temporal=3", *LOSSLESS_H264)),
        (
            "in.mkv",
            f"-vf format=yuv420p10le,{HDR} -c:v ffv1",
            "out.mkv",
            ("temporal=9", "adapt=0", *FFV1),
        ),
    ],
    ids=["open H.264", "open HEVC", "classic", "no pre-roll", "MPEG-2", "HDR"],
)
def test_the_join_equals_one_run(user, source, recipe, output, args):
    user.record(source, recipe)
    said = user.fleet(source, output, "--cpu", *args)
    assert len(chunks_done(said)) > 1, said
    assert {path.name for path in user.folder.iterdir()} == {source, output, "tmp"}
    user.assert_equals_one_run(source, output, "--cpu", *args)


@pytest.mark.parametrize(
    ("source", "cut"),
    [
        ("in.mp4", "-ss 0.55 -display_rotation 90 -i whole.mp4 -c copy"),
        ("in.ts", "-i whole.ts -ss 0.2 -c copy -copyinkf"),
    ],
    ids=["turned, with an edit list", "begun between key frames"],
)
def test_packets_that_give_no_frame_are_not_counted(user, source, cut):
    user.record(source.replace("in", "whole"))
    user.ffmpeg(f"{cut} {source}")
    args = ("--cpu", "temporal=4", *FFV1)
    assert len(chunks_done(user.fleet(source, "out.mkv", *args))) > 1
    user.assert_equals_one_run(source, "out.mkv", *args)


def test_a_local_run_names_this_machine_and_warns_of_nothing(user):
    user.record("in.mp4", seconds=0.2)
    result = user.run(FLEET, "in.mp4", "out.mkv", "--cpu", *FFV1)
    assert (result.returncode, result.stderr) == (0, b"")
    assert f"in.mp4 on {socket.gethostname()},".encode() in result.stdout


def test_the_default_encoder_keeps_the_times_and_the_audio(user):
    user.record("in.mp4", f"{UNEVEN} {OPEN_H264} -metadata title=Fog -metadata:s:v language=fin")
    assert len(chunks_done(user.fleet("in.mp4", "out.mp4", "--cpu"))) > 1
    (video, audio, _), (source_video, source_audio, _) = map(user.contents, ("out.mp4", "in.mp4"))
    assert [time for time, _ in video] == [time for time, _ in source_video]
    assert audio == source_audio
    tags = user.ffmpeg("-i out.mp4 -f ffmetadata -")
    assert b"title=Fog" in tags
    assert user.streams("out.mp4")[0]["tags"]["language"] == "fin"


@pytest.mark.parametrize(
    ("source", "recipe", "option", "reason"),
    [
        ("in.avi", OPEN_H264, "temporal=2", "no timestamp"),
        ("in.mkv", "-c:v libx264 -g 12 -intra-refresh 1", "temporal=2", "key frames do not decode"),
        ("in.mkv", OPEN_H264, "enable=gt(n,40)", "enable may count frames"),
    ],
)
def test_what_cannot_be_cut_safely_is_done_in_one_piece(user, source, recipe, option, reason):
    user.record(source, recipe)
    assert reason in user.fleet(source, "out.mkv", "--cpu", option, *FFV1)
    user.assert_equals_one_run(source, "out.mkv", "--cpu", option, *FFV1)


@pytest.mark.host_driver
def test_each_gpu_gets_a_job_at_once(user):
    user.record("in.mp4", seconds=0.6)
    # Neither job may go on before the other has begun.
    both = f"cd {user.folder}/met; touch $PPID; until [ $(ls | wc -l) -gt 1 ]; do sleep .1; done"
    (user.folder / "met").mkdir()
    user.env["CLEARFRAME_BIN"] = user.programs_that("bin", f"timeout 60 sh -c {shlex.quote(both)}")
    said = user.fleet("in.mp4", "out.mkv", "--chunk=0.3", "temporal=2", *FFV1)
    assert sorted(re.findall(r"Dehazed chunk .* on GPU (\d)", said)) == ["0", "1"]
    user.assert_equals_one_run("in.mp4", "out.mkv", "--gpu", "temporal=2", *FFV1)


def test_a_host_that_dies_costs_only_its_chunk(user, hosts):
    name = '-it\'s {} $(fog) "50%d",\n\udce9'
    user.record("in.mp4", f"{UNEVEN} {OPEN_H264}")
    (user.folder / "in.mp4").rename(user.folder / f"{name}.mp4")
    began = f"echo >>{user.folder}/began"
    steady = hosts.start("steady", CLEARFRAME_BIN=user.programs_that("steady", began))
    # It takes down its own server, which the test started, and its worker.
    dying = f"{began}; kill $(cat {user.folder}/sshd.pid); kill -KILL $PPID $$"
    hosts.start("dying", CLEARFRAME_BIN=user.programs_that("dying", dying))
    (user.folder / "sshd.pid").write_text(str(hosts.servers["dying"].pid))

    args = ("--cpu", "temporal=4", *FFV1)
    shutil.copy(hosts.config, user.folder / "fleet.conf")
    over_ssh = ("--ssh=ssh -F fleet.conf", "--host=steady,dying")
    said = user.fleet(f"{name}.mp4", f"{name}.mkv", *over_ssh, *args)
    assert hosts.servers["dying"].poll() is not None
    assert chunks_done(said) == [1, 2, 3]
    assert (user.folder / "began").read_text().count("\n") == 3 + 1
    assert not list(steady.glob("clearframe-*"))
    (user.folder / f"{name}.mkv").rename(user.folder / "out.mkv")
    user.assert_equals_one_run(f"{name}.mp4", "out.mkv", *args)


def test_a_folder_is_shared_between_hosts_and_a_bad_video_stops_no_other(user, hosts):
    for name in ("one", "two", "down"):
        hosts.start(name, CLEARFRAME_BIN=user.build)
    hosts.servers["down"].terminate()
    user.record("clip.mp4", seconds=0.5)
    # The first two jobs start together, so the good videos go to both hosts.
    videos = ["a {.} 'b'.MKV", "day 2/-y;$x\n.mov"]
    (user.folder / "in/day 2").mkdir(parents=True)
    for name in videos:
        shutil.copy(user.folder / "clip.mp4", user.folder / "in" / name)
    for name in ("worn.mp4", "._worn.mp4", "notes.txt"):
        (user.folder / "in" / name).write_text("not a video")

    args = ("--cpu", *LOSSLESS_H264)
    over_ssh = (f"--ssh=ssh -F {hosts.config}", "--host=one,two", "--host=down", "--tries=1")
    first = user.run(FLEET, "in", "out", *over_ssh, *args)
    assert first.returncode == 1
    assert b"1 of 3 videos are not done:\n  in/worn.mp4 failed" in first.stderr
    assert b"down is left out" in first.stdout
    assert sorted(re.findall(rb" on (one|two), on the CPU", first.stdout)) == [b"one", b"two"]

    shutil.copy(user.folder / "clip.mp4", user.folder / "in/worn.mp4")
    assert "1 videos to dehaze, 2 already" in user.fleet("in", "out", *args)
    written = [p.relative_to(user.folder / "out") for p in user.folder.glob("out/**/*")]
    assert sorted(map(str, written)) == sorted([*videos, "worn.mp4", "day 2", ".clearframe.jsonl"])
    for name in videos:
        user.assert_equals_one_run("clip.mp4", f"out/{name}", *args)


def test_the_same_command_resumes_an_interrupted_run(user):
    user.record("in.mp4", seconds=3.3)
    stall = f'case "$*" in *000003.in*) touch {user.folder}/stalled; sleep 60;; esac'
    args = ("--cpu", "temporal=4", *FFV1)
    command = [FLEET, "in.mp4", "out.mkv", "--chunk=0.7", *args]
    environment = user.env | {"CLEARFRAME_BIN": user.programs_that("bin", stall)}
    with subprocess.Popen(command, cwd=user.folder, env=environment) as first:
        while not (user.folder / "stalled").exists():
            assert first.poll() is None
            time.sleep(0.05)
        assert "Another run is at work" in user.refusal(*command[1:], tool=FLEET)
        first.terminate()
    assert not (user.folder / "out.mkv").exists()
    assert "other options" in user.refusal("in.mp4", "out.mkv", "--cpu", tool=FLEET)

    # As if its host had died between finishing it and sending it back.
    next(user.folder.glob("dehaze-fleet-*/*/000001.out")).unlink()
    assert chunks_done(user.fleet("in.mp4", "out.mkv", *args)) == [1, 3, 4]
    user.assert_equals_one_run("in.mp4", "out.mkv", *args)


def test_chunks_with_other_parameter_sets_are_not_joined(user):
    user.record("in.mp4")
    programs = user.folder / user.programs_that("bin", ":")
    script = (programs / "ffmpeg").read_text()
    other_blocks = 'case "$*" in *000002.in*trim=*) set -- "${@/log-level=error/ctu=16}";; esac'
    (programs / "ffmpeg").write_text(script.replace("#!/bin/sh", f"#!/bin/bash\n{other_blocks}"))
    user.env["CLEARFRAME_BIN"] = str(programs)
    args = ("--cpu", "--chunk=0.7", "--", "-pix_fmt", "yuv420p10le")
    said = user.refusal("in.mp4", "out.mp4", *args, tool=FLEET)
    assert "Chunk 2 cannot be joined to the first: they differ in their parameter sets" in said
    assert not (user.folder / "out.mp4").exists()


@pytest.mark.parametrize("folder", ["take #2", "what?"])
def test_chunks_are_joined_in_any_folder(user, folder):
    (user.folder / folder).mkdir()
    user.record("in.mp4", seconds=1.3)
    assert chunks_done(user.fleet("in.mp4", f"{folder}/out.mkv", "--cpu", "temporal=1")) == [1, 2]
    assert len(user.frames(f"{folder}/out.mkv")) == len(user.frames("in.mp4"))


def test_a_chunk_that_loses_a_frame_fails_the_run(user):
    user.record("in.mp4")
    args = ("--cpu", "--chunk=0.7", "--tries=1", *FFV1, "-frames:v", "5")
    assert "5 frames came out, not" in user.refusal("in.mp4", "out.mkv", *args, tool=FLEET)
    assert not (user.folder / "out.mkv").exists()


@pytest.mark.parametrize(
    ("args", "message"),
    [
        ("in.mkv", "Give both INPUT and OUTPUT"),
        ("in.mkv in.mkv", "never overwritten"),
        ("in.mkv out.png", "must be videos"),
        ("in.mkv out.mkv --fast", "'--fast' is not an option"),
        ("in.mkv out.mkv --chunk=0", "above 0"),
        ("in.mkv out.mkv --host=-v", "--host"),
        ("in.mkv out.mkv --cpu --gpus=0", "not allowed with"),
        ("in.mkv out.mkv --gpus=99", "No host can work"),
        ("in.mkv out.mkv strength=9", "out of range"),
        ("tmp in.mkv", "OUTPUT must be one too"),
        ("tmp out", "holds no videos"),
        (". out", "overlap"),
    ],
)
def test_a_mistake_is_explained_and_changes_nothing(user, args, message):
    user.make("in.mkv")
    assert message in user.refusal(*args.split(), tool=FLEET)
    assert {path.name for path in user.folder.iterdir()} == {"in.mkv", "tmp"}
