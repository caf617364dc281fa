"""Correcting the params of a stream that a request added."""

import json

import pytest
from media import clip
from rest import TOKEN, serve, write_file
from servers import SECRET_PART, USER, RtspServer, needs
from test_serve_edits import LEFT_HALF, THING, add, config, edit, value

pytestmark = needs("mediamtx")
ALLOW = "--allow-camera", "127.0.0.1"


@pytest.fixture
def camera(tmp_path):
    with RtspServer(tmp_path, guarded=True).start() as server:
        yield server.publish(clip(tmp_path / "clip.mp4"))


def site(folder, uri="${input}", **params):
    steps = [{"decode": uri}, THING, {"track": {"max_age": "${age}"}}]
    return write_file(folder, "site", steps, params=(params or {"input": None}) | {"age": 1})


def patch(server, expect=200, **params):
    return server.ask("PATCH", "/v1/streams/main/params", {"params": params}, expect=expect).json


def saved(folder):
    return json.loads((folder / "data/streams.json").read_text())["streams"][0]["params"]


def test_a_failed_camera_is_corrected_and_keeps_its_edits(tmp_path, camera):
    arguments = tmp_path, site(tmp_path), "--data", "data"
    right, shown = camera.uri(login=True), camera.uri().replace("//", f"//{USER}:***@")
    viewer = {"FOVEA_READ_TOKEN": "a-token-that-only-looks"}
    with serve(*arguments, *ALLOW, token=TOKEN, env=viewer) as server:
        server.add("site", "main", input=shown.replace("***", "wrong"))
        edit(server, add("zones", "till", points=LEFT_HALF))
        server.wait_for("main", "failed")
        assert server.get("/v1/streams/main/params") == {"params": {"input": shown}}
        assert patch(server, input=right) == {"params": {"input": shown}}
        server.wait_for("main", "running", frames=1)
        assert value(config(server), "till", "points") == LEFT_HALF

        patch(server, input=shown, age=3)
        assert value(config(server), "track", "max_age") == 3
        assert "in full" in patch(server, 400, input=shown + "2")["error"]
        for wrong in {"input": "clip.mp4"}, {"input": None}, {"age": "x"}, {"other": 1}:
            patch(server, 400, **wrong)
        assert saved(tmp_path) == {"input": right, "age": 3}
        patch(server, age=None)
        looks = {"Authorization": f"Bearer {viewer['FOVEA_READ_TOKEN']}"}
        server.ask("GET", "/v1/streams/main/params", headers=looks, expect=403)
    assert SECRET_PART not in server.log.read_text() and saved(tmp_path) == {"input": right}

    # Its host is no longer allowed, so it cannot even be loaded.
    with serve(*arguments, "--allow-camera", "localhost") as server:
        assert server.stream("main")["state"] == "failed"
        patch(server, 400, input=shown.replace("127.0.0.1", "localhost"))
        patch(server, input=right.replace("127.0.0.1", "localhost"))
        server.wait_for("main", "running", frames=1)
        assert value(config(server), "till", "points") == LEFT_HALF


def test_a_password_in_a_param_of_its_own_follows_no_new_host(tmp_path):
    file = site(tmp_path, "rtsp://me:${word}@${host}/live", word=None, host=None)
    own = write_file(tmp_path, "own", ["input"])
    with (
        RtspServer(tmp_path).start() as camera,
        serve(
            tmp_path, file, own, "--data", "data", *ALLOW, "--allow-camera", "localhost"
        ) as server,
    ):
        server.add("site", "main", word="hush", host=f"127.0.0.1:{camera.port}")
        assert server.get("/v1/streams/main/params")["params"]["word"] == "***"
        other = f"localhost:{camera.port}"
        for kept in {}, {"word": "***"}:
            assert "'word' in full" in patch(server, 400, host=other, **kept)["error"]
        patch(server, host=other, word="hush")
        assert saved(tmp_path) == {"word": "hush", "host": other}
        server.ask("GET", "/v1/streams/own/params", expect=409)
