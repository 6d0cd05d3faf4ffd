# SPDX-License-Identifier: LGPL-2.1-or-later
"""Cameras and web servers, each started here on a loopback port."""

import functools
import http.server
import signal
import socket
import ssl
import subprocess
import threading
import time

import pytest

from .rtsp_camera import camera
from .user import TOOL

TRUST = "--input-options=-ca_file server.pem"


@pytest.fixture
def tls(user):
    names = "-subj /CN=127.0.0.1 -addext subjectAltName=IP:127.0.0.1"
    key = "-newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -keyout server.key"
    user.succeed("openssl", *f"req -x509 {key} {names} -out server.pem".split())
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(user.folder / "server.pem", user.folder / "server.key")
    return context


def test_https_is_read_from_a_server_that_is_trusted(user, tls):
    user.film("in.mkv", size="64x48")
    files = functools.partial(http.server.SimpleHTTPRequestHandler, directory=user.folder)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), files) as server:
        server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = f"https://me:secret@127.0.0.1:{server.server_port}"
        said = user.dehaze(f"{address}/in.mkv", "out.mkv", "--cpu", TRUST)
        said += (missing := user.refusal(f"{address}/none.mkv", "o.mkv", TRUST))
        said += (untrusted := user.refusal(f"{address}/in.mkv", "o.mkv"))
        server.shutdown()
    user.assert_dehazed("in.mkv", "out.mkv")
    assert ("404" in missing, "certificate" in untrusted, "secret" in said) == (True, True, False)


def test_an_rtsps_camera_is_recorded(user, tls):
    user.film("camera.h264", "-bf 0", size="64x48")
    with camera(user.files()["camera.h264"], tls) as address:
        user.dehaze(address, "out.mkv", "--cpu", TRUST)
    user.assert_dehazed("camera.h264", "out.mkv")


def test_what_a_camera_gave_before_an_interruption_is_saved(user):
    user.film("camera.h264", "-bf 0", seconds=120, size="32x32")
    with camera(user.files()["camera.h264"]) as address:
        command = [TOOL, address, "out.mp4", "--cpu", "--", "-vf", "realtime=speed=10"]
        with subprocess.Popen(
            command, cwd=user.folder, env=user.env, stderr=subprocess.PIPE
        ) as run:
            while b"frame=" not in (printed := run.stderr.read1()):
                assert printed
            run.terminate()
            run.communicate()
    assert run.returncode == 128 + signal.SIGTERM
    assert set(user.files()) == {"camera.h264", "out.partial.mp4"}
    assert len(user.frames("out.partial.mp4")) > 0


def test_ffmpeg_speaks_srt(user):
    user.film("in.ts", size="64x48")
    with socket.socket(type=socket.SOCK_DGRAM) as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"srt://127.0.0.1:{unused.getsockname()[1]}?transtype=file"
    send = [user.build / "ffmpeg", *"-nostdin -i in.ts -c copy -f mpegts".split()]
    with subprocess.Popen([*send, f"{address}&mode=listener&linger=5"], cwd=user.folder) as sender:
        time.sleep(0.2)  # or the caller's first try is wasted
        user.run(user.build / "ffmpeg", "-i", address, "-vf", "dehaze", "out.mkv")
        sender.kill()
    user.assert_dehazed("in.ts", "out.mkv")


def test_ffmpeg_has_the_everyday_filters(user):
    black = "-f lavfi -i color=size=64x48,format=yuv420p -frames:v 1 -f rawvideo"
    assert max(user.ffmpeg(f"{black} -vf drawtext=text=Fog:fontcolor=white,format=gray -")) > 200
    assert len(user.ffmpeg(f"{black} -vf zscale=32:24 -")) == 32 * 24 * 3 // 2
