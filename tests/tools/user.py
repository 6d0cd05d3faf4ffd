# SPDX-License-Identifier: LGPL-2.1-or-later
"""Runs the tools from a shell's point of view."""

import io
import json
import os
import re
import shlex
import struct
import subprocess
from pathlib import Path

import numpy as np
import pytest
from harness import CHECKOUT, FORMATS

TOOL = CHECKOUT / "tools/dehaze"
FLEET = TOOL.with_name("dehaze-fleet")
HDR10 = (
    "-pix_fmt yuv420p10le -c:v libx265 -x265-params colorprim=bt2020:transfer=smpte2084:"
    "colormatrix=bt2020nc:max-cll=900,300:"
    "master-display=G(8500,39850)B(6550,2300)R(35400,14600)WP(15635,16450)L(10000000,50)"
)
HAZY = (
    "testsrc2=size=64x48:rate=10:duration=0.3,format=rgb24,colorlevels=romin=.6:gomin=.6:bomin=.6"
)


on_both = pytest.mark.parametrize(
    "device", ["--cpu", pytest.param("--gpu", marks=pytest.mark.cuda)]
)


class User:
    """Someone at a shell in an empty folder."""

    def __init__(self, build, folder, real_gpu, forks=None):
        self.build, self.folder, self.forks = build, folder, forks
        self.env = os.environ | {"CLEARFRAME_BIN": str(build)}
        if not real_gpu:
            self.env["LD_LIBRARY_PATH"] = str(build / "tests/driver")
            self.env["CF_DRIVER_CODEC_LOG"] = str(folder.with_suffix(".codecs"))

    def run(self, *command):
        if self.forks and self.forks.can_run(command):
            return self.forks.run(command, self.folder, self.env)
        return subprocess.run(
            command, cwd=self.folder, env=self.env, capture_output=True, stdin=subprocess.DEVNULL
        )

    def succeed(self, *command):
        result = self.run(*command)
        assert result.returncode == 0, result.stderr.decode(errors="replace")
        return result.stdout

    def dehaze(self, *args):
        return os.fsdecode(self.succeed(TOOL, *args))

    def refusal(self, *args, tool=TOOL):
        result = self.run(tool, *args)
        assert result.returncode == 1
        assert b"Traceback" not in result.stderr
        return os.fsdecode(result.stderr)

    def ffmpeg(self, args):
        return self.succeed(self.build / "ffmpeg", "-v", "error", "-y", *shlex.split(args))

    def make(self, name, args=""):
        one = "-frames:v 1" if name.endswith((".png", ".jpg", ".tif")) else ""
        self.ffmpeg(f"-f lavfi -i {HAZY} {args} {one} {name}")

    def probe(self, name, args):
        return json.loads(self.succeed(self.build / "ffprobe", "-of", "json", *args.split(), name))

    def streams(self, name):
        return self.probe(name, "-show_streams -count_frames")["streams"]

    def frames(self, name, stream="v:0"):
        return self.probe(name, f"-select_streams {stream} -show_frames")["frames"]

    def files(self):
        return {p.name: p.is_file() and p.read_bytes() for p in self.folder.iterdir()}

    def film(self, name, args="", seconds=0.4, size="192x144"):
        """Large enough for NVDEC and NVENC."""
        source = HAZY.replace("64x48:rate=10:duration=0.3", f"{size}:duration={seconds}")
        self.ffmpeg(f"-f lavfi -i {source},format=yuv420p {args} {name}")

    def assert_dehazed(self, source, output, stream="v:0", written="v:0"):
        """The output is far nearer to what the CPU filter gives than the source is."""
        luma = "format=yuv444p16le,extractplanes=y,format=gray -fps_mode passthrough"
        expected = self.samples(source, f"-map 0:{stream} -vf dehaze,{luma}").astype(int)
        before = self.samples(source, f"-map 0:{stream} -vf {luma}")
        after = self.samples(output, f"-map 0:{written} -vf {luma}")
        assert np.abs(after - expected).mean() < np.abs(before - expected).mean() / 3

    def give_to_nvdec(self, name):
        """The stand-in decodes nothing, and hands out these pictures."""
        whole = ["-apply_cropping", "none", "-noautorotate", "-i", name]
        layouts = {"yuv420p": "nv12", "yuv420p10le": "p010le", "yuv422p": "nv16"}
        layout = layouts[self.streams(name)[0]["pix_fmt"]]
        raw = f"-vf format={layout},showinfo -noautoscale -fps_mode passthrough -f rawvideo -"
        run = self.run(self.build / "ffmpeg", *whole, *raw.split())
        samples, path = io.BytesIO(run.stdout), self.folder.with_suffix(".pictures")
        with path.open("wb") as pictures:
            for size in re.findall(rb" s:(\d+)x(\d+) ", run.stderr):
                size = [int(side) for side in size]
                count = FORMATS[layout.removesuffix("le")].frame_bytes(*size)
                pictures.write(struct.pack("=2I", *size) + samples.read(count))
        self.env["CF_DRIVER_PICTURES"] = str(path)

    def codec_log(self, event):
        """What the stand-ins were handed, from the last session of that kind on."""
        path = Path(self.env["CF_DRIVER_CODEC_LOG"])
        records = [json.loads(line) for line in path.read_text().splitlines()]
        opening = "nvenc" if event == "picture" else event
        last = max(n for n, record in enumerate(records) if record["event"] == opening)
        return [record for record in records[last:] if record["event"] == event]

    def samples(self, name, args=""):
        return np.frombuffer(self.ffmpeg(f"-i {name} {args} -f rawvideo -"), np.uint8)

    def need_encoder(self, name):
        if f" {name} ".encode() not in self.ffmpeg("-encoders"):
            pytest.skip(f"this ffmpeg has no {name}")
