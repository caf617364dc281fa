"""Retrying, resuming and tokens, and `fovea convert OWNER/NAME`, against local servers."""

import hashlib
import http.server
import json
import os
import threading
import time
from pathlib import Path

import pytest
import yaml
from command import fovea
from converting import PYTHON, convert
from exports import EXPORTS

from support import release_only

BODY = bytes(range(256)) * 40
TOKEN = "hf_synthetic"


class Handler(http.server.BaseHTTPRequestHandler):
    """Serves `files`, with ranges, after the `script` of mishaps has run out."""

    def do_GET(self):
        server = self.server
        server.requests.append((self.headers["Range"], self.headers["Authorization"]))
        code, headers = server.script.pop(0) if server.script else (200, {})
        body = server.files.get(self.path.split("?")[0])
        start = int((self.headers["Range"] or "bytes=0-")[6:-1])
        if code in (200, "cut"):
            status = 404 if body is None else 416 if start >= len(body) else 206 if start else 200
        else:
            status = code
        body = body[start:] if status in (200, 206) else b"no"
        self.send_response(status)
        for name, value in (
            {"Content-Length": len(body), "Accept-Ranges": "bytes"} | headers
        ).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body[:1000] if code == "cut" else body)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def serve(tmp_path, monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("HF_TOKEN", TOKEN)
    servers = []

    def start(*script):
        """The first stands for Hugging Face."""
        server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        server.script, server.requests, server.files = list(script), [], {"/m": BODY}
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        servers.append(server)
        monkeypatch.setenv("HF_ENDPOINT", servers[0].url)
        return server

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


def fetch(folder, server, expect=0):
    source = {"url": f"{server.url}/m", "sha256": hashlib.sha256(BODY).hexdigest()}
    (folder / "m.card").write_text(json.dumps({"sources": [source]}))
    outcome = fovea("models", "fetch", folder / "m.card", expect=expect)
    assert expect or Path(outcome.out.strip()).read_bytes() == BODY
    assert TOKEN not in outcome.err
    return outcome


def ranges(server):
    return [asked for asked, _ in server.requests]


def test_a_download_goes_on_from_where_it_was_cut(serve, tmp_path):
    server = serve(("cut", {}), (503, {}), ("cut", {}))
    fetch(tmp_path, server)
    assert ranges(server) == [None, "bytes=1000-", "bytes=1000-", "bytes=2000-"]


def test_the_next_run_resumes_and_a_corrupt_part_is_fetched_again(serve, tmp_path):
    server = serve(("cut", {}), (404, {}))
    assert "404" in fetch(tmp_path, server, expect=1).err
    path = Path(fetch(tmp_path, server).out.strip())
    assert ranges(server) == [None, "bytes=1000-", "bytes=1000-"]
    for part, asked in ((bytes(50), ["bytes=50-", None]), (BODY, [f"bytes={len(BODY)}-"])):
        server.requests.clear()
        path.rename(f"{path}.part").write_bytes(part)
        fetch(tmp_path, server)
        assert ranges(server) == asked


def test_retry_after_is_honoured_within_reason(serve, tmp_path):
    server = serve((429, {"Retry-After": 3600}), (429, {"Retry-After": 1}))
    assert "asks to wait 3600 seconds" in fetch(tmp_path, server, expect=1).err
    start = time.monotonic()
    fetch(tmp_path, server)
    assert time.monotonic() - start >= 1 and len(server.requests) == 3


def test_the_token_goes_to_hugging_face_alone(serve, tmp_path):
    hub, other = serve(), serve()
    other.script = [(302, {"Location": f"{hub.url}/a"}), (200, {})]
    hub.script = [(307, {"Location": "/b"}), (302, {"Location": f"{other.url}/m"})]
    fetch(tmp_path, other)
    assert [sent for _, sent in hub.requests] == [f"Bearer {TOKEN}"] * 2
    assert [sent for _, sent in other.requests] == [None] * 2


def publish(hub, files):
    listing = {"sha": "0123abcd", "siblings": []}
    for name, body in files.items():
        hub.files[f"/owner/finder/resolve/0123abcd/{name}"] = body
        lfs = {"sha256": hashlib.sha256(body).hexdigest()}
        listing["siblings"].append({"rfilename": name, "lfs": lfs})
    hub.files["/api/models/owner/finder"] = json.dumps(listing).encode()


CONFIG = {
    "architectures": ["RTDetrForObjectDetection"],
    "model_type": "rt_detr",
    "id2label": {"0": "a", "1": "b", "2": "c"},
}


@release_only
def test_convert_takes_a_repositorys_own_onnx_file(serve, tmp_path):
    hub = serve()
    files = {
        "config.json": json.dumps(CONFIG).encode(),
        "preprocessor_config.json": b'{"size": 128, "image_mean": [0.5], "image_std": [0.5]}',
        "onnx/model.onnx": EXPORTS["transformers-rt-detr"].save(tmp_path / "m.onnx").read_bytes(),
        "onnx/model_quantized.onnx": b"not this one",
    }
    publish(hub, files)
    assert convert(tmp_path, "owner/finder").out == "models/finder.card\n"
    card = yaml.safe_load((tmp_path / "models/finder.card").read_text())
    assert (card["input"]["mean"], card["input"]["std"]) == ([0], [255])
    assert card["output"] == {"decoder": "detr", "activation": "sigmoid", "labels": list("abc")}


@pytest.mark.skipif("FOVEA_PYTHON" in os.environ, reason=f"{PYTHON} may have Optimum")
@release_only
def test_convert_says_what_it_would_install_or_which_files_there_are(serve, tmp_path):
    hub = serve()
    publish(hub, {"config.json": json.dumps(CONFIG).encode(), "../outside.onnx": b"x"})
    errors = convert(tmp_path, "owner/finder", expect=1).err
    assert "has no ONNX file" in errors and "PyTorch" in errors and "optimum-onnx" in errors
    publish(hub, {"small.onnx": b"x", "large.onnx": b"x"})
    assert "small.onnx, large.onnx" in convert(tmp_path, "owner/finder", expect=2).err
