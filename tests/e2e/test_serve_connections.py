"""`fovea serve`: TLS, its systemd unit, and a server that its clients have filled."""

import contextlib
import shutil
import socket
import ssl
import subprocess
from pathlib import Path

import pytest
from command import FOVEA, fovea
from rest import CAMERA, TOKEN, serve, until, write_file
from servers import needs, self_signed

from support import ROOT


def test_https_takes_a_renewed_certificate_and_keeps_running(tmp_path):
    old, new, live = self_signed(tmp_path / "old"), self_signed(tmp_path / "new"), tmp_path / "live"
    for ending in ".pem", ".key":
        shutil.copy(old.with_suffix(ending), live.with_suffix(ending))
    file = write_file(tmp_path, "main", [CAMERA])
    with serve(tmp_path, file, "--tls-cert", "live.pem") as server:
        server.trusted = f"{old}.pem"
        before = server.wait_for("main", frames=3)
        shutil.copy(f"{new}.pem", f"{live}.pem")
        server.get("/health")
        server.get("/health")
        assert server.log.read_text().count("keeping the old certificate: the key in") == 1
        shutil.copy(f"{new}.key", f"{live}.key")
        with pytest.raises(ssl.SSLCertVerificationError):
            server.get("/health")
        server.trusted = f"{new}.pem"
        after = server.stream("main")
        assert after["frames"] >= before["frames"] and after["seconds"] > before["seconds"]

        body = {"pipeline": "main", "name": "new"}
        for origin in server.url.replace("https", "http"), "https://other.example":
            server.ask("POST", "/v1/streams", body, {"Origin": origin}, expect=403)
        server.ask("POST", "/v1/streams", body, {"Origin": server.url}, expect=201)


def test_the_key_may_be_in_the_file_or_beside_it(tmp_path):
    stem = self_signed(tmp_path / "made")
    chain, key = (stem.with_suffix(ending).read_text() for ending in (".pem", ".key"))
    layouts = {
        "both": {"a.pem": chain + key},
        "windows": {"a.pem": "\ufeff" + (key + chain).replace("\n", "\r\n")},
        "certbot": {"a.pem": chain, "privkey.pem": key},
    }
    file = write_file(tmp_path, "main", [CAMERA])
    for name, files in layouts.items():
        (tmp_path / name).mkdir()
        for part, text in files.items():
            (tmp_path / name / part).write_text(text)
        with serve(tmp_path, file, "--tls-cert", f"{name}/a.pem") as server:
            server.trusted = f"{stem}.pem"
            server.get("/health")


def test_a_bad_certificate_is_named(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    self_signed(Path("one")), self_signed(Path("two"))
    shutil.copy("one.pem", "alone.pem")
    Path("cut.pem").write_text(Path("one.pem").read_text()[:200])
    locking = "openssl pkey -in one.key -aes128 -passout pass:word -out locked.key"
    subprocess.run(locking.split(), check=True)
    file = write_file(tmp_path, "main", [{"decode": "one.pem"}])
    for certificate, key, words in [
        ("none.pem", None, "No such file"),
        ("one.key", None, "one.key holds no PEM certificate"),
        ("alone.pem", None, "no private key in alone.pem or beside it"),
        ("cut.pem", "one.key", "cut.pem is damaged"),
        ("one.pem", "two.pem", "two.pem holds no PEM private key"),
        ("one.pem", "two.key", "the key in two.key is not that of"),
        ("one.pem", "locked.key", "has a passphrase"),
    ]:
        options = ["--tls-cert", certificate, *(["--tls-key", key] if key else [])]
        assert words in fovea("serve", file, "--port", "0", *options, expect=2).err


@needs("systemd-analyze")
@pytest.mark.parametrize("name", ["fovea-serve.service", "fovea@.service"])
def test_systemd_takes_the_units(tmp_path, name):
    text = (ROOT / "deploy" / name).read_text()
    (tmp_path / name).write_text(text.replace("/usr/bin/fovea", str(FOVEA)))
    command = ["systemd-analyze", "verify", "--man=no", tmp_path / name]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0 and str(tmp_path) not in done.stderr, done.stderr


@pytest.mark.parametrize("secure", [False, True])
def test_health_answers_while_others_fill_the_server(tmp_path, secure):
    stem = self_signed(tmp_path / "server")
    options = ["--max-clients", "4", *(["--tls-cert", "server.pem"] if secure else [])]
    file = write_file(tmp_path, "main", [CAMERA])
    with serve(tmp_path, file, *options, token=TOKEN) as server, contextlib.ExitStack() as stack:
        server.trusted = f"{stem}.pem"

        def status_of(path):
            with server.connect() as connection:
                connection.request("GET", path, headers=server.headers)
                return connection.getresponse().status

        for _ in range(2):
            stack.enter_context(server.follow())
        uploads = [stack.enter_context(server.connect()) for _ in range(2)]
        for upload in uploads:
            head = server.headers | {"Content-Length": "2", "Expect": "100-continue"}
            upload.request("POST", "/v1/streams", None, head)
            assert upload.sock.recv(100).startswith(b"HTTP/1.1 100")
        endless = b"GET /health HTTP/1.1\r\nHost: a\r\nTransfer-Encoding: chunked\r\n\r\n"
        starts = [b"", b"\x16\x03\x01"] if secure else [b"", b"GET /hea", endless]
        clients = []
        for i in range(300):
            address = "127.0.0.1", server.port
            clients.append(stack.enter_context(socket.create_connection(address, timeout=30)))
            with contextlib.suppress(ConnectionError):
                clients[-1].sendall(starts[i % len(starts)])
            if i % 30 == 29:
                assert status_of("/health") == 200
        assert (status_of("/v1/streams"), status_of("/")) == (503, 200)
        assert not clients[0].recv(1) or secure
        # No request that was under way has been cut off.
        for upload in uploads:
            upload.send(b"{}")
            assert upload.getresponse().status == 400
        until(lambda: status_of("/v1/streams") == 200)
