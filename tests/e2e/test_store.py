"""Finding and downloading weights, against a server on this machine."""

import hashlib
import http.server
import json
import os
import pty
import re
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
import pytest
from command import FOVEA, fovea, write_pipeline
from toy import found, patch_finder, patches


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        body, kind = self.server.body, self.path.rsplit("/", 1)[1]
        self.send_response({"refused": 403, "moved": 302}.get(kind, 200))
        self.send_header("Location", "/good")
        self.send_header("Content-Length", str(2**32 if kind == "huge" else len(body)))
        self.end_headers()
        self.wfile.write(bytes(100) if kind == "altered" else body[:100])
        time.sleep(0.1)
        if kind not in ("cut", "refused", "moved", "huge"):
            self.wfile.write(body[100:])

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(tmp_path, monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.card, server.requests = patch_finder(tmp_path), []
        server.body = (tmp_path / "patches.onnx").read_bytes()
        (tmp_path / "patches.onnx").unlink()
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def card_with(server, *urls, **keys):
    sha256 = hashlib.sha256(server.body).hexdigest()
    sources = [{"url": url.replace("@", server.url), "sha256": sha256} for url in urls]
    server.card.write_text(
        json.dumps(json.loads(server.card.read_text()) | keys | {"sources": sources})
    )
    return server.card


def cached(folder):
    return [path for path in (folder / "cache" / "fovea").rglob("*") if path.is_file()]


def test_streams_share_one_download_and_the_next_run_needs_none(server, tmp_path):
    cv2.imwrite(str(tmp_path / "in.png"), patches(128, 128, red=(8, 8, 64, 32)))
    infer = {"infer": {"model": card_with(server, "@/good")}}
    path = write_pipeline(tmp_path, [{"decode": {"uri": "${input}"}}, infer, "boxes", "write_json"])
    for _ in range(2):
        results = fovea("run", path, "in.png", "in.png", "in.png", cwd=tmp_path).results
        assert [found(result) for result in results] == [{"red": [8, 8, 64, 32]}] * 3
    assert server.requests == ["/good"]


def test_processes_share_one_download_and_what_a_killed_one_left_is_replaced(server, tmp_path):
    card = card_with(server, "@/good")
    path = Path(fovea("models", "fetch", card).out.strip())
    path.rename(f"{path}.part").write_bytes(bytes(10**5))
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda _: fovea("models", "fetch", card), range(3)))
    assert server.requests == ["/good"] * 2
    assert cached(tmp_path) == [path] and path.read_bytes() == server.body


def test_a_full_disk_leaves_nothing_and_a_damaged_copy_is_named(server, tmp_path):
    card = card_with(server, "@/good")
    assert "cannot save it" in fovea("models", "fetch", card, limits=["--fsize=99"], expect=1).err
    assert cached(tmp_path) == []
    path = Path(fovea("models", "fetch", card).out.strip())
    path.write_bytes(server.body[:500])
    errors = fovea("check", write_pipeline(tmp_path, ["input", {"infer": card}]), expect=2).err
    assert f"cannot load {path}" in errors and "delete it" in errors


def test_the_next_source_is_tried_and_redirects_are_followed(server, tmp_path):
    path = fovea("models", "fetch", card_with(server, "@/refused", "@/altered", "@/moved")).out
    assert cached(tmp_path) == [Path(path.strip())]
    assert cached(tmp_path)[0].read_bytes() == server.body


@pytest.mark.parametrize(
    ("kind", "cause"),
    [("refused", "403"), ("altered", "checksum"), ("cut", "bytes"), ("huge", "limit of 2 GiB")],
)
def test_a_failure_leaves_nothing_and_says_which_file_to_put_where(server, tmp_path, kind, cause):
    card = card_with(server, f"@/{kind}")
    errors = fovea("models", "fetch", card, expect=1).err
    assert re.search(f"{server.url}/{kind}: .*{cause}", errors) and cached(tmp_path) == []

    advised = Path(re.search(r"save it as (\S+), or as patches.onnx in a folder", errors)[1])
    advised.write_bytes(server.body)
    assert fovea("models", "fetch", card).out == f"{advised}\n"


def test_the_model_path_comes_before_any_download(server, tmp_path):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine" / "patches.onnx").write_bytes(server.body)
    environment = {"FOVEA_MODEL_PATH": f"{tmp_path}/none:{tmp_path}/mine"}
    outcome = fovea("models", "fetch", card_with(server, "@/good"), env=environment)
    assert outcome.out == f"{tmp_path}/mine/patches.onnx\n" and server.requests == []


def test_a_proxy_and_a_hugging_face_mirror_are_honoured(server):
    card = card_with(server, "https://huggingface.co/owner/model/good")
    # Both lead to this server, so that nothing leaves the machine if either is ignored.
    environment = {"HF_ENDPOINT": f"{server.url}/mirror/", "all_proxy": server.url}
    fovea("models", "fetch", card, env=environment)
    assert server.requests == [f"{server.url}/mirror/owner/model/good"]


def test_weights_that_need_converting_are_fetched_but_no_command_is_run(server, tmp_path):
    convert = {"from": "patches.raw", "command": f"touch {tmp_path}/ran"}
    card = card_with(server, "@/good", convert=convert)
    assert fovea("models", "fetch", card).out.endswith("/patches.raw\n")
    path = write_pipeline(tmp_path, [{"decode": {"uri": "x"}}, {"infer": {"model": card}}])
    assert f"run: touch {tmp_path}/ran" in fovea("run", path, expect=2).err
    assert not (tmp_path / "ran").exists()


def test_a_card_cannot_write_outside_the_cache(server):
    card = card_with(server, "@/good", file="../../escaped.onnx")
    assert "must be a plain name" in fovea("models", "fetch", card, expect=2).err


def test_a_terminal_gets_a_progress_bar(server):
    ours, theirs = pty.openpty()
    command = [FOVEA, "models", "fetch", card_with(server, "@/good")]
    environment = os.environ | {"TERM": "xterm"}
    subprocess.run(command, stdout=subprocess.DEVNULL, stderr=theirs, env=environment, check=True)
    assert re.search(rb"\[=* +\] +\d+% ", os.read(ours, 65536))
