"""What web servers, cameras and webcams really send and ask for."""

import io
import json
import re
import socket
import subprocess
import time
from pathlib import Path

import pytest
from command import fovea, write_pipeline
from media import (
    H264,
    PASSWORD,
    clip,
    http_reply,
    in_turn,
    quarters,
    read_request,
    reply,
    rtsp_session,
    serving,
)
from PIL import Image
from test_decode import column, decode


def frames(outcome):
    return [result for result in outcome.results if "frame" in result]


def jpeg(width=96, **settings):
    file = io.BytesIO()
    Image.fromarray(quarters(width)).save(file, "JPEG", **settings)
    return file.getvalue()


def chunked(content_type, chunks, pause=0.0):
    def talk(reader, writer):
        read_request(reader)
        headers = {"Content-Type": content_type, "Transfer-Encoding": "chunked"}
        writer.write(reply("HTTP/1.1 200 OK", headers))
        for chunk in [*chunks, b""]:
            writer.write(b"%x\r\n%s\r\n" % (len(chunk), chunk))
            time.sleep(pause)

    return talk


def test_mjpeg_is_read_wherever_its_boundaries_stand(tmp_path):
    with_thumbnail = jpeg(32, exif=b"Exif\0\0" + jpeg(8))
    parts = [
        b"Content-Type: image/jpeg\r\n\r\n" + jpeg(16) + b"\r\n--next\r\n",
        b"Content-Length: 9\r\n\r\n" + with_thumbnail + b"other\n",
        jpeg(48)[:-2] + b"\r\n--next\r\n\r\n",
        jpeg(64),
    ]
    talk = chunked("multipart/x-mixed-replace;boundary=--next", parts, pause=0.15)
    with serving("http", talk) as uri:
        outcome = decode(tmp_path, uri, reconnect=False, expect=1)
    assert column(frames(outcome), "width") == [16, 32, 48, 64]


def test_a_recording_in_chunks_is_read_whole_and_once(tmp_path):
    body = clip(tmp_path / "a.ts", frames=48).read_bytes()
    talk = in_turn(chunked("video/mp2t", [body]))
    with serving("http", talk) as uri:
        assert column(decode(tmp_path, uri).results, "frame") == list(range(48))
        assert len(talk.times) == 1
        assert "utc" in decode(tmp_path, uri, live=True, reconnect=False, expect=1).results[0]


def test_a_recording_that_takes_longer_to_tell_than_the_timeout(tmp_path):
    body = clip(tmp_path / "a.ts", f"{H264} -bf 0", frames=160).read_bytes()
    size = len(body) // 40 + 1
    chunks = [body[at : at + size] for at in range(0, len(body), size)]
    with serving("http", chunked("video/mp2t", chunks, pause=0.04)) as uri:
        outcome = decode(tmp_path, uri, timeout=1)
    assert frames(outcome)[-1]["frame"] == 159


def test_a_slow_recording_ends_when_it_begins_again(tmp_path):
    body = clip(tmp_path / "a.ts", f"{H264} -bf 0", frames=30, rate=25).read_bytes()
    size = len(body) // 12 + 1
    chunks = [body[at : at + size] for at in range(0, len(body), size)]
    with serving("http", chunked("video/mp2t", chunks, pause=0.15)) as uri:
        outcome = decode(tmp_path, uri)
    assert frames(outcome)[-1]["frame"] == 29 and "`live: " in outcome.err


def test_snapshots_are_polled_through_an_outage(tmp_path):
    first, later = (http_reply(jpeg(width), {"Content-Type": "image/jpeg"}) for width in (16, 32))
    talk = in_turn(first, first, http_reply(b"", {}, "503 Busy"), later)
    with serving("http", talk) as uri:
        outcome = decode(tmp_path, uri, poll="100ms", duration=1.5)
        assert "`poll: 1s`" in decode(tmp_path, uri).err
    events = [event["type"] for result in outcome.results for event in result.get("events", [])]
    assert events == ["online", "offline", "online"]
    assert column(frames(outcome), "width")[:3] == [16, 16, 32]
    assert len(talk.times) <= 17


@pytest.mark.parametrize("scheme", ["http", "rtsp"])
@pytest.mark.parametrize(("algorithm", "cause"), [("SHA-256", "to MD5"), ("MD5", "the password (")])
def test_a_digest_that_ffmpeg_lacks_is_no_wrong_password(tmp_path, scheme, algorithm, cause):
    seen = []

    def talk(reader, writer):
        while request := read_request(reader):
            seen.extend(request)
            headers = {
                "CSeq": dict(line.split(": ", 1) for line in request[1:]).get("CSeq"),
                "WWW-Authenticate": f'Digest realm="a", nonce="b", algorithm={algorithm}',
                "Content-Length": 0,
            }
            writer.write(reply(f"{scheme.upper()}/1.0 401 Unauthorized", headers))

    with serving(scheme, talk) as uri:
        assert cause in decode(tmp_path, uri, expect=1).err
    assert not [line for line in seen if "Basic" in line or PASSWORD in line]


def test_a_camera_that_refuses_tcp_is_read_over_udp_and_its_losses_counted(tmp_path):
    play = rtsp_session(clip(tmp_path / "a.h264", f"{H264} -bf 0", frames=20).read_bytes(), rate=10)

    class OverUdp:
        """Stands between the session and its connection, and loses three packets."""

        def __init__(self, reader, writer):
            self.reader, self.writer, self.port = reader, writer, None

        def readline(self):
            line = self.reader.readline()
            if asked := re.search(rb"client_port=(\d+)", line):
                self.port = int(asked[1])
            return line

        def write(self, data):
            if data[:1] == b"$":
                if int.from_bytes(data[6:8]) not in (7, 8, 14):
                    sender.sendto(data[4:], ("127.0.0.1", self.port))
                time.sleep(0.02)
            elif self.port:
                self.writer.write(data.replace(b"/TCP;interleaved=0-1", b";unicast"))
            elif b"CSeq: 3\r" in data:  # the answer to SETUP
                self.writer.write(data.replace(b"200 OK", b"461 Unsupported Transport"))
            else:
                self.writer.write(data)

    def talk(reader, writer):
        both = OverUdp(reader, writer)
        play(both, both)

    with socket.socket(type=socket.SOCK_DGRAM) as sender, serving("rtsp", talk) as uri:
        assert "3 packets lost" in decode(tmp_path, uri, reconnect=False, timeout=2, expect=1).err


def test_a_camera_whose_packet_numbers_step_back_goes_on(tmp_path):
    play = rtsp_session(clip(tmp_path / "a.h264", f"{H264} -bf 0", frames=20).read_bytes(), rate=10)

    class Renumbering:
        def __init__(self, writer):
            self.writer = writer

        def write(self, data):
            number = int.from_bytes(data[6:8])
            if data[:1] == b"$" and number < 10:
                data = data[:6] + (number + 50).to_bytes(2) + data[8:]
            self.writer.write(data)

    with serving("rtsp", lambda reader, writer: play(reader, Renumbering(writer))) as uri:
        assert frames(decode(tmp_path, uri, reconnect=False, expect=1))[-1]["frame"] >= 17


@pytest.fixture(scope="module")
def with_webcam(tmp_path_factory):
    library = tmp_path_factory.mktemp("webcam") / "webcam.so"
    source = Path(__file__).with_name("mock_webcam.c")
    subprocess.run(["cc", "-shared", "-fPIC", source, "-o", library], check=True)
    return {"LD_PRELOAD": library, "ASAN_OPTIONS": "verify_asan_link_order=0:detect_leaks=0"}


@pytest.mark.parametrize(
    ("properties", "told"),
    [
        ({}, "streams MJPG 64x48 at 30"),
        ({"format": "yuyv"}, "streams YUYV 64x48 at 5"),
        ({"width": 32, "height": 24, "fps": 15}, "streams YUYV 32x24 at 15"),
        ({"fps": 90}, "it has mjpeg 64x48 at up to 60 fps, yuyv 64x48 at up to 5 fps, yuyv 32x24"),
    ],
    ids=range(4),
)
def test_a_webcams_mode(tmp_path, with_webcam, properties, told):
    steps = [{"decode": {"uri": "/dev/video-mock", "reconnect": False, **properties}}]
    assert told in fovea("run", write_pipeline(tmp_path, steps), env=with_webcam, expect=1).err


def test_a_property_for_another_kind_of_source_is_refused(tmp_path):
    wrong = {"width": 8, "format": "mjpeg", "poll": 1, "live": False, "fps": 5}
    streams = {key: [{"decode": {"uri": "rtsp://a/b", key: wrong[key]}}] for key in wrong}
    (tmp_path / "a.pipeline").write_text(json.dumps({"streams": streams}))
    assert fovea("check", tmp_path / "a.pipeline", expect=2).err.count("error:") == len(wrong)
