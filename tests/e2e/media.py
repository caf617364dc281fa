"""Clips, pictures and cameras made on the spot, and FFmpeg's own reading of them."""

import contextlib
import json
import re
import socketserver
import struct
import subprocess
import threading
import time

import numpy as np
from PIL import Image

H264 = "-c:v libx264 -preset veryfast -pix_fmt yuv420p"

# Drops frames unevenly, and keeps the times of the rest.
UNEVEN = r"-vf select=not(mod(n\,3))+not(mod(n\,7)) -fps_mode passthrough"

PASSWORD = "hunter2"

COLORS = np.array([[(200, 40, 40), (40, 180, 60)], [(50, 70, 210), (230, 220, 200)]], np.uint8)


def ffmpeg(*arguments, stdin=None):
    command = ["ffmpeg", "-nostdin", "-v", "error", "-y", *map(str, arguments)]
    return subprocess.run(command, input=stdin, stdout=subprocess.PIPE, check=True).stdout


def clip(path, options=H264, frames=10, rate=10, size="96x64"):
    """A moving pattern, in which no two frames are alike."""
    source = f"testsrc=size={size}:rate={rate},trim=end_frame={frames}"
    ffmpeg("-f", "lavfi", "-i", source, *options.split(), f"file:{path}")
    return path


def quarters(width=96, height=64):
    """RGB, with one of COLORS in each quarter."""
    return COLORS[np.ix_(np.arange(height) * 2 // height, np.arange(width) * 2 // width)]


def quarters_clip(path, options, width=96, height=64):
    source = f"-f rawvideo -pix_fmt rgb24 -s {width}x{height} -r 10 -i -"
    ffmpeg(*source.split(), *options.split(), path, stdin=quarters(width, height).tobytes() * 2)
    return path


def quarter_colors(rgb):
    """The colour in the middle of each quarter, to compare with COLORS."""
    height, width = rgb.shape[:2]
    return rgb[np.ix_([height // 4, height * 3 // 4], [width // 4, width * 3 // 4])]


def picture(path, pixels=None, format=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(quarters() if pixels is None else pixels).save(path, format)
    return path


def read_picture(path):
    with Image.open(path) as image:
        return np.asarray(image)


def distance(a, b):
    return np.abs(np.asarray(a, int) - np.asarray(b, int))


def probe(path):
    """The video stream as ffprobe describes it, with its frames' `times`."""
    options = "-v error -of json -select_streams v -show_streams -show_frames"
    found = json.loads(subprocess.check_output(["ffprobe", *options.split(), path]))
    times = [float(frame.get("best_effort_timestamp_time", "nan")) for frame in found["frames"]]
    return found["streams"][0] | {"times": times}


def read_frames(path):
    """Every frame as upright RGB, converted by the clip's own colour tags."""
    options = "-fps_mode passthrough -sws_flags accurate_rnd+full_chroma_int -pix_fmt rgb24"
    data = ffmpeg("-i", path, *options.split(), "-c:v", "ppm", "-f", "image2pipe", "-")
    kind, size, depth, _ = data.split(b"\n", 3)
    width, height = map(int, size.split())
    header = len(kind + size + depth) + 3
    frames = np.frombuffer(data, np.uint8).reshape(-1, header + width * height * 3)
    return frames[:, header:].reshape(-1, height, width, 3)


@contextlib.contextmanager
def serving(scheme, talk, freezes=False):
    """The address of a loopback server that calls `talk`, and then hangs up or `freezes`."""
    finished = threading.Event()

    class Handler(socketserver.StreamRequestHandler):
        def handle(self):
            with contextlib.suppress(ConnectionError):
                talk(self.rfile, self.wfile)
            if freezes:
                finished.wait()

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield f"{scheme}://me:{PASSWORD}@127.0.0.1:{server.server_address[1]}/video"
        finally:
            finished.set()
            server.shutdown()


def in_turn(*talks):
    """One for each connection, and the last for all the rest. Notes when each came."""

    def talk(reader, writer):
        talk.times.append(time.monotonic())
        talks[min(len(talk.times), len(talks)) - 1](reader, writer)

    talk.times = []
    return talk


def silence(reader, writer):
    pass


def read_request(reader):
    lines = []
    while line := reader.readline().strip():
        lines.append(line.decode())
    return lines


def reply(status, headers, body=b""):
    lines = [status, *(f"{name}: {value}" for name, value in headers.items()), "", ""]
    return "\r\n".join(lines).encode() + body


def http_reply(body, headers, status="200 OK"):
    def talk(reader, writer):
        read_request(reader)
        writer.write(reply(f"HTTP/1.0 {status}", headers, body))

    return talk


def rtsp_session(h264, rate, order=None):
    """Plays a raw stream, one unit to an RTP packet, inside the TCP connection. With B-frames,
    `order` has each frame's place in the showing."""
    description = b"v=0\r\nm=video 0 RTP/AVP 96\r\na=rtpmap:96 H264/90000\r\n"

    def talk(reader, writer):
        method = None
        while method != "PLAY" and (request := read_request(reader)):
            method = request[0].split()[0]
            body = description if method == "DESCRIBE" else b""
            headers = {
                "CSeq": dict(line.split(": ", 1) for line in request[1:])["CSeq"],
                "Session": 1,
                "Transport": "RTP/AVP/TCP;interleaved=0-1",
                "Content-Length": len(body),
            }
            writer.write(reply("RTSP/1.0 200 OK", headers, body))
        frame = 0
        for number, unit in enumerate(re.split(b"\0?\0\0\1", h264)[1:]):
            ends_frame = unit[0] & 0x1F in (1, 5)
            stamp = 123456 + (order[frame] if order else frame) * 90000 // rate
            packet = struct.pack(">BBHII", 0x80, 96 | ends_frame << 7, number, stamp, 1) + unit
            writer.write(struct.pack(">cBH", b"$", 0, len(packet)) + packet)
            frame += ends_frame

    return talk
