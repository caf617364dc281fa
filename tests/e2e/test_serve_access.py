"""`fovea serve`: who may ask, and what a request may reach."""

import json
import re

from command import PROBES, fovea
from media import PASSWORD, http_reply, picture, serving
from rest import CAMERA, OPENAPI, TOKEN, serve, until, write_file
from toy import patch_finder

from scenes import Frame, Seen, write_script


def test_a_token_guards_all_but_the_page_and_health(tmp_path):
    (tmp_path / "token").write_bytes(b"\xef\xbb\xbf" + TOKEN.encode() + b"\r\n")
    file = write_file(tmp_path, "main", [CAMERA])
    with serve(tmp_path, file, "--token-file", "token", token=TOKEN) as server:
        assert server.ask("GET", "/v1/streams", headers={"Host": "cameras.example"}).json["streams"]
        server.headers = {}
        for wrong in "", "Bearer ", f"Bearer {TOKEN[:-1]}", f"Bearer {TOKEN}0", f"Basic  {TOKEN}":
            server.ask("GET", "/v1/streams", headers={"Authorization": wrong}, expect=401)
        for path, operations in OPENAPI["paths"].items():
            for method in set(operations) - {"parameters"}:
                is_open = operations[method].get("security") == []
                server.ask(method.upper(), path.format(name="main"), expect=200 if is_open else 401)
        server.ask("GET", "/")
    assert TOKEN not in server.log.read_text()


def test_the_read_only_token_looks_and_changes_nothing(tmp_path):
    viewer = {"Authorization": f"Bearer {TOKEN[::-1]}"}
    file = write_file(tmp_path, "main", [CAMERA])
    with serve(tmp_path, file, token=TOKEN, env={"FOVEA_READ_TOKEN": TOKEN[::-1]}) as server:
        assert server.get("/v1/access") == {"role": "admin"}
        assert server.ask("GET", "/v1/access", headers=viewer).json == {"role": "viewer"}
        for path, operations in OPENAPI["paths"].items():
            for method in set(operations) - {"parameters", "get"}:
                named = re.sub(r"{\w+}", "main", path)
                refusal = server.ask(method.upper(), named, headers=viewer, expect=403)
                assert "read-only" in refusal.json["error"]
        for path in "/metrics", "/v1/streams", "/v1/streams/main":
            assert b'"main"' in server.ask("GET", path, headers=viewer).body


def test_the_read_only_token_gets_no_read_text_of_a_stream_that_hides_something(tmp_path):
    plate = "AB123CD"
    car = Seen((60, 60, 200, 160), "car", colour=plate)
    write_script(tmp_path / "scene.txt", [Frame([car])] * 9, 25)
    start = [{"replay": {"path": "scene.txt"}}, "track", {"vote": {"attribute": "colour"}}]
    start.append({"alert": {"attributes": {"colour": plate}}})
    mask = {"privacy_mask": {"points": [[0, 0], [0.1, 0], [0, 0.1]]}}
    streams = {
        "plain": start,
        "masked": [*start, mask],
        "redrawn": [*start, {"blur": {"redraw": True}}],
    }
    file = write_file(tmp_path, "cars", streams)
    with serve(tmp_path, file, token=TOKEN, env={"FOVEA_READ_TOKEN": TOKEN[::-1]}) as server:
        admin, viewer = server.headers, {"Authorization": f"Bearer {TOKEN[::-1]}"}

        def with_plate(name, headers):
            """Whether each route has it."""
            paths = [f"/v1/history?stream={name}&type={kind}" for kind in ("alert", "vote")]
            paths += [f"/v1/streams/{name}{part}" for part in ("", "/config", "/view")]
            replies = [server.ask("GET", path, None, headers, None).body.decode() for path in paths]
            with server.follow(f"?stream={name}&after=0", headers) as events:
                replies.append(next(e["data"] for e in events if e["data"]["type"] == "vote"))
            assert replies[-1]["data"]["votes"] > 0
            return [plate in str(reply) for reply in replies]

        for name in streams:
            until(lambda name=name: all(with_plate(name, admin)))
            assert with_plate(name, viewer) == [name == "plain"] * 6
        view = server.ask("GET", "/v1/streams/masked/view", headers=viewer).json
        assert view["result"]["objects"][0]["label"] == "car" and view["display"]
        server.remove("masked")
        kept = server.ask("GET", "/v1/history?stream=masked", headers=viewer)
        assert kept.json["events"] and plate not in kept.body.decode()


def test_a_snapshot_of_a_stream_that_hides_something_has_no_read_text(tmp_path):
    streams = {}
    for plate in "AB123", "XY987":
        car = Seen((60, 60, 200, 160), "car", colour=plate)
        write_script(tmp_path / f"{plate}.txt", [Frame([car])] * 9, 25)
        start = [{"replay": {"path": f"{plate}.txt"}}, "track", {"vote": {"attribute": "colour"}}]
        end = ["alert", {"history": {"clips": []}}]
        streams[f"plain{plate}"] = start + end
        streams[f"blurred{plate}"] = [*start, {"blur": {"redraw": True}}, *end]
    with serve(tmp_path, write_file(tmp_path, "cars", streams)) as server:

        def snapshot(name):
            events = server.get(f"/v1/history?stream={name}&type=alert")["events"]
            path = events and events[0].get("snapshot")
            if not path:
                return None
            with server.connect() as connection:
                connection.request("GET", path)
                return connection.getresponse().read()

        pictures = {name: until(lambda name=name: snapshot(name)) for name in streams}
    assert all(picture.startswith(b"\xff\xd8") for picture in pictures.values())
    assert pictures["plainAB123"] != pictures["plainXY987"]
    assert pictures["blurredAB123"] == pictures["blurredXY987"]


def test_the_read_only_token_alone_locks_the_server(tmp_path):
    (tmp_path / "token").write_text(TOKEN)
    file = write_file(tmp_path, "main", [CAMERA])
    with serve(tmp_path, file, "--read-token-file", "token") as server:
        server.ask("DELETE", "/v1/streams/main", expect=401)
        server.headers = {"Authorization": f"Bearer {TOKEN}"}
        server.ask("DELETE", "/v1/streams/main", expect=403)
        assert server.stream("main")
    same = {"FOVEA_TOKEN": TOKEN, "FOVEA_READ_TOKEN": TOKEN}
    assert "the same as the full one" in fovea("serve", file, env=same, expect=2).err


def test_other_sites_cannot_drive_it(tmp_path):
    with serve(tmp_path, write_file(tmp_path, "main", [CAMERA])) as server:
        body = {"pipeline": "main", "name": "new"}
        for headers in (
            {"Host": "rebound.example", "Origin": "http://rebound.example"},
            {"Host": "127.0.0.1.example"},
            {"Host": "localhost.example", "Sec-Fetch-Site": "same-origin"},
            {"Origin": "https://other.example"},
            {"Origin": f"http://127.0.0.1:{server.port + 1}"},
            {"Origin": "null"},
            {"Sec-Fetch-Site": "cross-site"},
            {"Sec-Fetch-Site": "same-site"},
        ):
            server.ask("POST", "/v1/streams", body, headers, expect=403)
            server.ask("GET", "/v1/streams/main/view", headers=headers, expect=403)
        server.ask("POST", "/v1/streams", body, {"Origin": server.url}, expect=201)
        page = server.ask("GET", "/", headers={"Sec-Fetch-Site": "cross-site"})
        policy = page.headers["Content-Security-Policy"]
        assert {"default-src 'none'", "frame-ancestors 'none'"} <= set(policy.split("; "))


def test_a_param_reaches_no_file_text_or_structure(tmp_path):
    (tmp_path / "private").write_text("classified: [")
    card = str(patch_finder(tmp_path))
    model = {"infer": {"model": card}}
    # Each is a param's default, and the steps that use it as ${x}.
    cases = {
        "output": ("out.jsonl", [{"write_json": {"path": "${x}"}}]),
        "within": ("out", [{"write_json": {"path": "logs/${x}.jsonl"}}]),
        "indirect": ("out", [{"write_json": {"path": "${y}"}}]),
        "model": (card, [{"infer": {"model": "${x}"}}]),
        "labels": ("coco", [{"infer": {"model": card, "output": {"labels": "${x}"}}}]),
        "launch": ("identity", [{"gst": {"launch": "${x}"}}]),
        "text": ("thing", [{"act": {"label": "${x}"}}]),
        "enabled": (True, [{"gray": {"enabled": "${x}"}}]),
        "from": ("input", [model, {"gray": {"from": "${x}"}}]),
        "step": ("gray", ["${x}"]),
        "map": ({"path": "map.jsonl"}, [{"write_json": "${x}"}]),
        "held": ("held", [{"write_json": "${z}"}]),
        "device": ("cpu", [{"gray": {"device": "${x}"}}]),
    }
    others = {"y": "${x}.json", "z": {"path": "${x}"}, "go": None}
    source = {"input": {"queue": "${go}"}}
    files = [
        write_file(tmp_path, name, [source, *steps], params={"x": default} | others)
        for name, (default, steps) in cases.items()
    ]
    top = {"x": str(PROBES), "go": None}
    files.append(write_file(tmp_path, "plugins", [source], params=top, plugins=["${x}"]))
    with serve(tmp_path, *files) as server:
        for offer in server.get("/v1/pipelines")["pipelines"]:
            name = offer["name"]
            assert [param["name"] for param in offer["params"]] == ["go"]
            error = server.add(name, name, go=1, x="./private", expect=400)["error"]
            assert error.startswith("param 'x': error: it would"), error
            assert "classified" not in error
            server.add(name, name, go=1)
            server.remove(name)
        error = server.add("text", "a", go=1, **{"act.label": "x"}, expect=400)["error"]
        assert "no such param" in error


def test_a_param_fills_numbers_and_lists_and_is_not_searched(tmp_path):
    (tmp_path / "private").write_text("classified")
    steps = [
        "input",
        {"resize": {"width": "${width}", "height": "${height}"}},
        {"infer": {"model": patch_finder(tmp_path)}},
        {"boxes": {"labels": "${labels}"}},
    ]
    file = write_file(tmp_path, "main", steps, params={"width": 8, "height": 8, "labels": ["red"]})
    with serve(tmp_path, file, "--set", "height=4", env={"PRIVATE": "classified"}) as server:
        steps = server.add("main", "a", width=16, labels=["green", "blue"])["steps"]
        assert steps[1]["properties"] == {"width": "16", "height": "4"}
        assert steps[3]["properties"] == {"labels": "[green, blue]"}
        assert "fixed by --set" in server.add("main", "b", height=2, expect=400)["error"]
        for text in "${env:PRIVATE}", "${file:private}", "${height}":
            for params in {"width": text}, {"labels": [text]}, {"labels": json.dumps(text)}:
                assert text in server.add("main", "b", expect=400, **params)["error"]


def test_a_name_is_a_plain_word_that_replaces_no_file(tmp_path):
    for kept in "taken.jsonl", "photos/000000.png":
        (tmp_path / kept).parent.mkdir(exist_ok=True)
        (tmp_path / kept).write_text("kept")
    uses = {
        "file": {"write_json": {"path": "${stream}.jsonl"}},
        "set": {"write_json": {"path": "${path}"}},
        "stem": {"write_json": {"path": "{stem}.jsonl"}},
        "folder": {"write_images": {"path": "${stream}/{frame}.png"}},
        "fixed": {"write_json": {"path": "fixed.jsonl"}},
        "launch": {"gst": {"launch": "identity name=${stream}"}},
    }
    source = {"counter": {"frames": "${frames}"}}
    params = {"frames": None, "path": "unused"}
    files = [
        write_file(tmp_path, name, [source, step], params=params) for name, step in uses.items()
    ]
    with serve(tmp_path, *files, "--set", "set:path=${stream}.jsonl") as server:

        def refusal(pipeline, name, expect=400):
            return server.add(pipeline, name, frames=1, expect=expect)["error"]

        for name in "", "../up", "a.b", "-", "{frame}", "a\n", "é", "x" * 65:
            assert "not a plain word" in refusal("file", name)
        for pipeline in "file", "set", "stem":
            assert "would replace a file" in refusal(pipeline, "taken")
        assert "would replace a file" in refusal("folder", "photos")
        assert "would fill 'launch'" in refusal("launch", "a")
        server.add("fixed", "one", frames=1)
        assert "would both write" in refusal("fixed", "two", expect=409)
        server.add("folder", "fresh", frames=1)
        server.wait_for("fresh", "finished")
    assert (tmp_path / "fresh/000000.png").exists()
    assert (tmp_path / "taken.jsonl").read_text() == "kept"


def test_a_camera_must_be_at_an_allowed_host_and_its_password_is_never_shown(tmp_path):
    picture(tmp_path / "private.png")
    file = write_file(tmp_path, "main", [{"decode": {"uri": "${input}"}}], params={"input": None})
    with serving("http", http_reply(b"", {}, "401 Unauthorized")) as address:
        host = address.split("@")[1].split("/")[0]
        with serve(tmp_path, file) as server:
            assert "--allow-camera" in server.add("main", "a", input=address, expect=400)["error"]
        # The camera is at 127.0.0.1, which this network just misses.
        with serve(
            tmp_path, file, "--allow-camera", "127.0.0.2/31", "--allow-camera", "127.0.0.1:1"
        ) as server:
            for elsewhere in address, f"http://127.0.0.2:1@{host}/", f"http://127.0.0.1:1@{host}/":
                assert "not among" in server.add("main", "a", input=elsewhere, expect=400)["error"]
        for allowed in host, "127.0.0.0/31":
            with serve(tmp_path, file, "--allow-camera", allowed) as server:
                for wrong in (
                    "private.png",
                    f"file://{tmp_path}/private.png",
                    f"concat:{address}|private.png",
                    f"tcp://{host}",
                    f"{address}@{host}/",
                    f"{address}\r\nHeader: 1",
                    [address],
                ):
                    error = server.add("main", "a", input=wrong, expect=400)["error"]
                    assert "must be a camera's" in error
                replies = [server.add("main", "a", input=address)]
                replies.append(server.ask("POST", "/v1/streams", f'["{address}', expect=400).json)
                replies.append(server.add(address, "b", expect=400))
                replies.append(
                    until(lambda server=server: "error" in (a := server.stream("a")) and a)
                )
                replies += [server.get("/v1/streams"), server.get("/v1/pipelines")]
                replies.append(server.ask("GET", "/metrics").body.decode())
            assert f"me:***@{host}" in replies[0]["steps"][0]["properties"]["uri"]
            assert PASSWORD not in json.dumps(replies) + server.log.read_text()
