"""The certificates of rtsps:// and https:// servers."""

import contextlib
import functools
import http.server
import socket
import ssl
import subprocess
import threading

import pytest
from command import fovea, run_steps, write_pipeline
from media import H264, clip, read_request, reply
from servers import SECRET, SECRET_PART, USER, RtspServer, needs, running

ADVICE = ["`ca_file`", "`tls_verify: false`"]
LOGIN = {"user": USER, "password": SECRET}
STREAMED = f"{H264} -bf 0 -g 5"

# The certificate that a server shows, and the authority that is trusted.
REFUSED = [("server", None), ("server", "other"), ("stranger", "authority")]


@pytest.fixture(scope="module")
def keys(tmp_path_factory):
    """`authority` has signed `server`, for loopback, and `stranger`. `other` signed itself."""
    folder = tmp_path_factory.mktemp("keys")
    loopback = "-addext subjectAltName=IP:127.0.0.1,DNS:localhost"
    signed = "-CA authority.pem -CAkey authority.key -addext basicConstraints=CA:FALSE"
    for name, options in {
        "authority": "",
        "other": loopback,
        "server": f"{signed} {loopback}",
        "stranger": f"{signed} -addext subjectAltName=DNS:stranger.invalid",
    }.items():
        command = (
            "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes "
            f"-subj /CN={name} {options} -keyout {name}.key -out {name}.pem"
        )
        subprocess.run(command.split(), cwd=folder, check=True, capture_output=True)
    return folder


def trusting(keys, authority):
    return {"ca_file": keys / f"{authority}.pem"} if authority else {}


def context_of(keys, name):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(keys / f"{name}.pem", keys / f"{name}.key")
    return context


@contextlib.contextmanager
def web_server(folder, context, redirect=None):
    """Its URL, and the requests that reach it. With `redirect`, it sends each on to there."""
    requests = []

    class Handler(http.server.SimpleHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            if not redirect:
                return super().do_GET()
            self.wfile.write(reply("HTTP/1.0 302 Found", {"Location": redirect + self.path}))

        def log_message(self, *_):
            pass

    handler = functools.partial(Handler, directory=folder)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield f"https://127.0.0.1:{server.server_port}", requests
        finally:
            server.shutdown()


@contextlib.contextmanager
def rtsps_mock(context, answer=b""):
    """Its URL, and the lines that its first client sends."""
    heard = []

    def listen():
        with (
            contextlib.suppress(OSError),
            context.wrap_socket(listener.accept()[0], server_side=True) as client,
        ):
            heard.extend(read_request(client.makefile("rb")))
            client.sendall(answer)
            heard.extend(read_request(client.makefile("rb")))

    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(60)
        thread = threading.Thread(target=listen)
        thread.start()
        yield f"rtsps://127.0.0.1:{listener.getsockname()[1]}/camera", heard
        thread.join()


def decode(folder, uri, expect=0, **properties):
    return run_steps(folder, [{"decode": {"uri": uri, **properties}}, "write_json"], expect=expect)


def frame_count(outcome):
    return sum("width" in result for result in outcome.results)


@needs("mediamtx")
@pytest.mark.parametrize(
    ("shown", "authority"), [("server", "authority"), ("other", "other"), ("stranger", None)]
)
def test_video_goes_out_and_comes_back_over_rtsps(tmp_path, keys, shown, authority):
    trust = trusting(keys, authority) or {"tls_verify": False}
    source = {"decode": {"uri": clip(tmp_path / "a.mp4", frames=1500, rate=25)}}
    (tmp_path / "in").mkdir()
    with RtspServer(tmp_path, guarded=True, certificate=keys / shown).start() as server:
        settings = {"uri": server.uri().replace("127.0.0.1", "localhost"), **LOGIN, **trust}
        viewer = write_pipeline(tmp_path / "in", [{"decode": settings}, "write_json"])
        with (
            running(write_pipeline(tmp_path, [source, {"rtsp_out": settings}])),
            running(viewer, "--verbose") as run,
        ):
            run.wait_for(lambda: sum(result.get("width") == 96 for result in run.results) >= 10)
            server.kill()
            run.wait_for(lambda: run.events[-1] == "offline")
            server.start()
            run.wait_for(lambda: run.events[-1] == "online")
            server.freeze()
            run.interrupt()
    assert SECRET_PART not in run.err


@pytest.mark.parametrize(("shown", "authority"), REFUSED)
def test_camera_with_a_bad_certificate_is_told_nothing(tmp_path, keys, shown, authority):
    with rtsps_mock(context_of(keys, shown)) as (uri, heard):
        outcome = decode(tmp_path, uri, expect=1, **LOGIN, **trusting(keys, authority))
    assert heard == []
    assert all(words in outcome.err for words in ["certificate", *ADVICE])


@pytest.mark.parametrize(("shown", "authority"), REFUSED)
def test_rtsp_out_sends_nothing_to_a_bad_certificate(tmp_path, keys, shown, authority):
    source = {"decode": {"uri": clip(tmp_path / "a.mp4", frames=600)}}
    with rtsps_mock(context_of(keys, shown)) as (uri, heard):
        out = {"rtsp_out": {"uri": uri, **LOGIN, **trusting(keys, authority)}}
        with running(write_pipeline(tmp_path, [source, out])) as run:
            run.wait_for(lambda: all(words in run.err for words in ADVICE))
    assert heard == []


def test_redirect_does_not_lead_past_the_verification(tmp_path, keys):
    with socket.create_server(("127.0.0.1", 0)) as elsewhere:
        location = f"rtsp://127.0.0.1:{elsewhere.getsockname()[1]}/camera"
        moved = reply("RTSP/1.0 302 Moved", {"CSeq": 1, "Location": location})
        with rtsps_mock(context_of(keys, "server"), moved) as (uri, _):
            outcome = decode(tmp_path, uri, expect=1, **LOGIN, **trusting(keys, "authority"))
        elsewhere.setblocking(False)
        with pytest.raises(BlockingIOError):
            elsewhere.accept()
    assert "it redirects" in outcome.err


@pytest.mark.parametrize(("shown", "authority"), REFUSED)
def test_https_is_verified_unless_that_is_turned_off(tmp_path, keys, shown, authority):
    clip(tmp_path / "a.mkv")
    with web_server(tmp_path, context_of(keys, shown)) as (url, requests):
        outcome = decode(tmp_path, f"{url}/a.mkv", expect=1, **trusting(keys, authority))
        assert requests == [] and all(words in outcome.err for words in ADVICE)
        assert frame_count(decode(tmp_path, f"{url}/a.mkv", tls_verify=False)) == 10


@pytest.mark.parametrize("shown", ["server", "other", "stranger"])
@pytest.mark.parametrize("way", ["redirect", "segments"])
def test_servers_that_https_leads_to_are_verified(tmp_path, keys, shown, way):
    with (
        web_server(tmp_path, context_of(keys, shown)) as (second, requests),
        web_server(tmp_path, context_of(keys, "server"), way == "redirect" and second) as (url, _),
    ):
        options = f"{STREAMED} -hls_time 0.5 -hls_list_size 0 -hls_base_url {second}/"
        clip(tmp_path / "a.m3u8", options)
        good = shown == "server"
        outcome = decode(tmp_path, f"{url}/a.m3u8", 1 - good, **trusting(keys, "authority"))
    if good:
        assert frame_count(outcome) == 10
    else:
        assert requests == [] and all(words in outcome.err for words in ADVICE)


@pytest.mark.parametrize("shown", ["other", "stranger"])
def test_dash_segments_are_never_fetched_unverified(tmp_path, keys, shown):
    manifest = clip(tmp_path / "a.mpd", STREAMED)
    with (
        web_server(tmp_path, context_of(keys, shown)) as (second, requests),
        web_server(tmp_path, context_of(keys, "server")) as (url, _),
    ):
        base = f"<BaseURL>{second}/</BaseURL><Period"
        manifest.write_text(manifest.read_text().replace("<Period", base))
        outcome = decode(tmp_path, f"{url}/a.mpd", expect=1, **trusting(keys, "authority"))
        assert requests == [] and "`tls_verify: false`" in outcome.err
        assert frame_count(decode(tmp_path, f"{url}/a.mpd", tls_verify=False)) == 10
        assert requests


@pytest.mark.parametrize(
    ("properties", "message"),
    [
        ({"uri": "rtsps://a/b", "tls_verify": False}, "no use with `tls_verify: false`"),
        ({"uri": "rtsp://a/b"}, "not encrypted"),
    ],
)
def test_ca_file_that_would_be_ignored_is_refused(tmp_path, keys, properties, message):
    step = {"decode": properties | trusting(keys, "authority")}
    assert message in fovea("check", write_pipeline(tmp_path, [step, "write_json"]), expect=2).err
