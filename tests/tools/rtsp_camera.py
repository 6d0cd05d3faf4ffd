# SPDX-License-Identifier: LGPL-2.1-or-later
"""An RTSP server on a loopback port, which plays an H.264 clip over TCP (RFC 2326 and 6184)."""

import re
import socket
import socketserver
import struct
import threading
from contextlib import contextmanager, suppress

FRAME_TICKS = 90000 // 25
DESCRIPTION = (
    "v=0\r\ns=camera\r\nt=0 0\r\nm=video 0 RTP/AVP 96\r\n"
    "a=rtpmap:96 H264/90000\r\na=control:video\r\n"
)
HEADERS = {
    "DESCRIBE": "Content-Type: application/sdp\r\n",
    "SETUP": "Transport: RTP/AVP/TCP;unicast;interleaved=0-1\r\nSession: 1\r\n",
}


def rtp_packets(h264):
    """One for each NAL unit. The clip has one small slice a frame, and no B-frames."""
    frame = 0
    for number, unit in enumerate(re.split(b"\0\0\0?\1", h264)[1:]):
        is_slice = unit[0] & 31 in (1, 5)
        header = struct.pack(">BBHII", 0x80, 96 | is_slice << 7, number, frame * FRAME_TICKS, 1)
        yield struct.pack(">cBH", b"$", 0, len(header + unit)) + header + unit
        frame += is_slice


@contextmanager
def camera(h264, tls=None):
    """Gives its address. It plays the clip to each viewer, and then hangs up."""

    class Viewer(socketserver.StreamRequestHandler):
        def handle(self):
            while request := b"".join(iter(self.read_header_line, b"")).decode():
                method, number = request.split()[0], re.search(r"CSeq: (\d+)", request)[1]
                body = DESCRIPTION if method == "DESCRIBE" else ""
                head = f"CSeq: {number}\r\n{HEADERS.get(method, '')}Content-Length: {len(body)}"
                self.wfile.write(f"RTSP/1.0 200 OK\r\n{head}\r\n\r\n{body}".encode())
                if method == "PLAY":
                    self.wfile.write(b"".join(rtp_packets(h264)))
                    # Closing with the viewer's reports unread would reset the connection.
                    with suppress(OSError):
                        if tls:
                            self.connection.unwrap()
                        self.connection.shutdown(socket.SHUT_WR)
                    self.rfile.read()

        def read_header_line(self):
            return self.rfile.readline().removeprefix(b"\r\n")

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Viewer) as server:
        server.daemon_threads = True
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"rtsp{'s' * bool(tls)}://127.0.0.1:{server.server_address[1]}/live"
        finally:
            server.shutdown()
