"""`fovea serve`: its streams, pictures, events and metrics."""

import base64
import itertools
import json
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest
from command import FOVEA, fovea
from media import probe, serving
from prometheus_client.parser import text_string_to_metric_families
from rest import CAMERA, OPENAPI, serve, until, write_file
from toy import constant_model, found, patch_finder, patches


def png(picture):
    return cv2.imencode(".png", picture)[1].tobytes()


def pixels(view):
    return cv2.imdecode(np.frombuffer(base64.b64decode(view["jpeg"]), np.uint8), cv2.IMREAD_COLOR)


def detector(folder):
    return [{"infer": {"model": patch_finder(folder)}}, "boxes"]


def test_streams_are_listed_added_and_removed(tmp_path):
    steps = [
        {"counter": {"frames": "${frames}", "period": "5ms"}},
        {"write_json": {"path": "${stream}.jsonl"}},
    ]
    waiting = write_file(tmp_path, "counting", steps, params={"frames": None})
    several = write_file(tmp_path, "pair", {"a": [CAMERA], "b": [CAMERA]})
    with serve(tmp_path, waiting, several, "--max-streams", "4") as server:
        assert server.get("/openapi.json") == OPENAPI
        assert server.get("/health")["status"] == "ok"
        counting, pair = server.get("/v1/pipelines")["pipelines"]
        assert counting["params"] == [
            {"name": "frames", "type": "integer", "takes": "a whole number", "required": True}
        ]
        assert pair == {"name": "pair", "streams": ["a", "b"], "params": []}

        assert "no value" in server.add("counting", "short", expect=400)["error"]
        server.add("counting", "short", frames=7)
        server.add("counting", "long", frames="1000000")
        assert "already" in server.add("counting", "long", frames=1, expect=409)["error"]
        assert "--max-streams" in server.add("counting", "fifth", frames=1, expect=503)["error"]
        listed = server.get("/v1/streams")["streams"]
        assert [stream["name"] for stream in listed] == ["a", "b", "short", "long"]

        steps = server.wait_for("short", "finished", frames=7)["steps"]
        assert [(step["plugin"], step["from"]) for step in steps] == [
            ("counter", []),
            ("write_json", [0]),
        ]
        assert steps[1]["properties"] == {"path": "short.jsonl"}

        seen = server.wait_for("long", "running", frames=5)["frames"]
        server.remove("long")
        lines = (tmp_path / "long.jsonl").read_text().splitlines()
        assert [json.loads(line)["frame"] for line in lines] == list(range(max(seen, len(lines))))
        server.remove("long", expect=404)
        server.add("counting", "long", frames=1)  # its old file is its own to replace

        server.remove("b")
        assert "no stream 'c'" in server.add("pair", "c", expect=400)["error"]
        server.add("pair", "b")
        assert 0 < until(lambda: server.stream("b")["rate"]) <= 50  # the camera's period is 20 ms


def test_every_route_is_described_and_says_what_it_takes(tmp_path):
    with serve(tmp_path, write_file(tmp_path, "main", [CAMERA])) as server:
        for path, operations in OPENAPI["paths"].items():
            reply = server.ask("PUT", path.format(name="main"), expect=405)
            assert set(reply.headers["Allow"].lower().split(", ")) == set(operations) - {
                "parameters"
            }
        for path in "/v1", "/v1/streams/", "/v1/streams/main%00", "/page/..%2Fserve.so":
            server.ask("GET", path, expect=404)
        for body, cause in {
            b"": "not JSON",
            b'{"pipeline": "main", "name": "a", "name": "b"}': "repeats a key",
            b"[]": "Expected object",
            b'{"pipeline": "main"}': "name",
            b'{"pipeline": "main", "name": "a", "parms": {}}': "parms",
            b'{"pipeline": "main", "name": "a", "params": []}': "must be an object",
            b'\xef\xbb\xbf{"pipeline": "./main.pipeline", "name": "a"}': "given no pipeline",
        }.items():
            assert cause in server.ask("POST", "/v1/streams", body, expect=400).json["error"]
        for query in "/v1/events?after=x", "/v1/streams/main/view?size=huge":
            server.ask("GET", query, expect=400)


def test_posted_pictures_get_their_own_results(tmp_path):
    file = write_file(
        tmp_path,
        "photos",
        {"photos": ["input", *detector(tmp_path), "output"], "camera": [CAMERA, "output"]},
    )
    with serve(tmp_path, file) as server:
        path = "/v1/streams/photos/pictures"

        cv2.imwritemulti(str(tmp_path / "scan.tif"), [patches(128, 128)] * 3)
        scan = server.ask("POST", path, (tmp_path / "scan.tif").read_bytes())
        assert scan.json["pages_left_out"] == 2

        def box_found(left):
            picture = png(patches(128, 128, green=(left, 8, left + 30, 40)))
            return found(server.ask("POST", path, picture).json)

        with ThreadPoolExecutor(8) as pool:
            boxes = list(pool.map(box_found, range(24)))
        assert boxes == [{"green": [left, 8, left + 30, 40]} for left in range(24)]

        picture = png(patches(128, 128))
        server.ask("POST", path, picture[:60], expect=422)
        server.ask("POST", path, b"", expect=400)
        server.ask("POST", path, picture, {"Content-Type": "multipart/form-data"}, expect=400)
        server.ask("POST", "/v1/streams/camera/pictures", picture, expect=409)
        server.ask("POST", "/v1/streams/none/pictures", picture, expect=404)
        assert server.ask("POST", path, iter([picture[:9], picture[9:]])).json["objects"] == []
        server.wait_for("camera", frames=20)  # past its output's queue, which no one reads


def test_a_body_past_its_limit_is_refused(tmp_path):
    with serve(tmp_path, write_file(tmp_path, "main", ["input", "output"])) as server:
        too_long = {"Content-Length": str(32 * 2**20 + 1)}
        server.ask("POST", "/v1/streams/main/pictures", headers=too_long, expect=413)
        server.ask("POST", "/v1/streams", iter([b" " * 40000] * 2), expect=413)
        with pytest.raises(ConnectionError):
            server.ask("POST", "/v1/streams", itertools.repeat(b" " * 40000))


def test_an_upload_that_stalls_holds_up_neither_another_nor_the_exit(tmp_path):
    picture = cv2.imencode(".png", patches(8, 8))[1].tobytes()
    path = "/v1/streams/main/pictures"
    file = write_file(tmp_path, "main", ["input", "output"])
    with serve(tmp_path, file) as server, server.connect() as slow:
        slow.request("POST", path, picture[:9], {"Content-Length": str(len(picture))})
        assert server.ask("POST", path, picture).json["frame"] == 0
        assert server.interrupt() == 0


def test_a_view_is_encoded_only_when_asked_for_and_once_for_all(tmp_path):
    picture = patches(2560, 1280, red=(200, 400, 1000, 800))
    cv2.imwrite(str(tmp_path / "in.png"), picture)
    branch = [{"gray": {"from": "decode"}}, "equalize", "median", "gaussian"]
    streams = {
        "still": [{"decode": {"uri": "in.png"}}, *detector(tmp_path), *branch],
        "live": [CAMERA],
    }
    with serve(tmp_path, write_file(tmp_path, "views", streams)) as server:
        assert server.wait_for("live", frames=5)["views"] == 0
        first = server.view("live")
        later = server.view("live", f"?after={first['sequence']}")
        assert later["result"]["frame"] > first["result"]["frame"]
        assert abs(pixels(later).mean() - later["result"]["frame"] % 256) <= 1

        server.wait_for("still", "finished")
        view = server.view("still")
        assert view == server.view("still")
        assert server.stream("still")["views"] == 1
        assert found(view["result"]) == {"red": [200, 400, 1000, 800]}
        assert np.abs(pixels(view) - picture[::2, ::2].astype(int)).mean() < 1
        assert pixels(server.view("still", "?size=small")).shape == (160, 320, 3)
        server.ask("GET", f"/v1/streams/still/view?size=small&after={view['sequence']}", expect=204)


def test_a_view_never_shows_what_blur_hid(tmp_path):
    """Red is the object, and the fine green stripes on it are what must go."""
    picture = patches(128, 128, red=(32, 32, 96, 96))
    picture[32:96, 32:96:2, 1] = 120
    cv2.imwrite(str(tmp_path / "in.png"), picture)
    start = [{"decode": {"uri": "in.png"}}, *detector(tmp_path)]
    blur = {"blur": {"name": "hide"}}
    streams = {
        "plain": start,
        "branch": [*start, blur, {"track": {"from": "boxes"}}, "gray"],
        "join": [*start, blur, {"gray": {"from": ["boxes", "hide"]}}],
        "apart": [*start, blur, {"blur": {"from": "boxes"}}],
    }
    with serve(tmp_path, write_file(tmp_path, "blurs", streams)) as server:

        def stripes(name):
            return cv2.cvtColor(pixels(server.view(name)), cv2.COLOR_BGR2GRAY)[64, 48:80].std()

        assert stripes("plain") > 25
        assert stripes("branch") < 5
        assert stripes("join") < 5
        assert [server.stream(name)["hides_text"] for name in ("plain", "join")] == [False, True]
        assert not server.wait_for("apart", "finished")["has_view"]
        server.ask("GET", "/v1/streams/apart/view", expect=409)


def test_a_view_has_the_results_of_every_branch(tmp_path):
    boxes = {"red": [8, 8, 40, 40], "blue": [64, 64, 120, 100]}
    cv2.imwrite(str(tmp_path / "in.png"), patches(128, 128, **boxes))
    steps = [{"decode": "in.png"}]
    for label in boxes:
        steps.append({"infer": {"model": patch_finder(tmp_path), "from": "decode"}})
        steps.append({"boxes": {"labels": [label]}})
    with serve(tmp_path, write_file(tmp_path, "both", steps)) as server:
        assert found(server.view("both")["result"]) == boxes


def test_a_view_shows_a_whole_frame_that_a_model_made(tmp_path):
    cv2.imwrite(str(tmp_path / "in.png"), patches(128, 128, red=(32, 32, 96, 96)))
    constant_model(tmp_path / "grey.onnx", 8, out=np.full((1, 3, 8, 8), 100))
    start, part = {"decode": "in.png"}, {"crop": {"x": 0, "y": 0, "width": 64, "height": 64}}
    made = [{"infer": {"model": "grey.onnx", "input": {"std": 1}}}, "to_image"]
    streams = {"made": [start, *made, "write_json"], "part": [start, part, *made]}
    with serve(tmp_path, write_file(tmp_path, "images", streams)) as server:
        assert np.abs(pixels(server.view("made")) - 100.0).max() < 3
        assert pixels(server.view("part"))[64, 64, 2] > 200


def test_a_frozen_camera_is_offline_and_can_be_removed(tmp_path):
    with serving("rtsp", lambda reader, writer: None, freezes=True) as address:
        file = write_file(tmp_path, "door", [{"decode": {"uri": address, "timeout": 0.2}}])
        with serve(tmp_path, file) as server, server.follow("?after=0") as events:
            assert next(events)["data"]["type"] == "offline"
            assert "sent no video" in server.wait_for("door", "offline")["error"]
            assert server.get("/health")["status"] == "degraded"
            server.remove("door")
            assert server.get("/health")["status"] == "ok"


def test_each_event_comes_once_and_can_be_resumed(tmp_path):
    steps = [
        {"counter": {"frames": "${frames}"}},
        {"act": {"action": "event", "label": "tick", "every": 2, "name": "clock"}},
        "gray",
        {"equalize": {"from": "clock"}},
    ]
    with serve(tmp_path, write_file(tmp_path, "ticks", steps, params={"frames": None})) as server:
        with server.follow("?stream=second") as second:
            server.add("ticks", "first", frames=10)
            server.wait_for("first", "finished")
            server.add("ticks", "second", frames=1)
            assert next(second)["id"] == "6"
        with (
            server.follow("?after=0") as everything,
            server.follow(headers={"Last-Event-ID": "4"}) as resumed,
        ):
            server.wait_for("second", "finished")
            assert server.interrupt() == 0
            events = [event["data"] for event in everything]
            assert [event["id"] for event in resumed] == ["5", "6"]
    assert sorted((event["stream"], event["frame"]) for event in events) == [
        *(("first", frame) for frame in range(0, 10, 2)),
        ("second", 0),
    ]
    assert {(event["type"], event["step"]) for event in events} == {("tick", "clock")}


def test_a_client_that_does_not_read_holds_up_no_one_and_is_told_what_it_missed(tmp_path):
    count = 8000
    steps = [
        {"counter": {"frames": "${frames}"}},
        {"act": {"action": "event", "label": "x" * 4000}},
    ]
    file = write_file(tmp_path, "flood", steps, params={"frames": None})
    with serve(tmp_path, file) as server, server.connect() as idle, server.connect() as halting:
        idle.request("GET", "/v1/events")
        response = idle.getresponse()
        halting.request("POST", "/v1/streams", headers={"Content-Length": "100"})
        server.add("flood", "main", frames=count)
        assert server.wait_for("main", "finished")["events"][0]["count"] == count
        read = missed = 0
        while read + missed < count:
            line = response.readline()
            read += line.startswith(b"id: ")
            missed += (
                json.loads(response.readline()[6:])["count"] if line == b"event: missed\n" else 0
            )
        assert missed > 0
        assert read + missed == count


def test_followers_leave_room_for_the_rest(tmp_path):
    file = write_file(tmp_path, "main", [CAMERA])
    with serve(tmp_path, file, "--max-clients", "4") as server, server.follow(), server.follow():
        server.ask("GET", "/v1/events", expect=503)
        assert server.stream("main")


def test_metrics_are_what_prometheus_reads_whatever_the_names(tmp_path):
    name = 'a "b"\\n\n} 1/é'
    streams = {
        name: [
            {"counter": {"frames": 6}},
            {"act": {"action": "event", "label": name, "name": name}},
            {"act": {"action": "skip", "every": 3}},
        ],
        "live": [CAMERA],
        "broken": [{"decode": {"uri": "missing.mp4"}}],
    }
    with serve(tmp_path, write_file(tmp_path, "mixed", streams)) as server:
        server.wait_for(name, "finished")
        server.wait_for("live", "running")
        assert "missing.mp4" in server.wait_for("broken", "failed")["error"]
        assert server.get("/health")["status"] == "degraded"
        families = list(text_string_to_metric_families(server.ask("GET", "/metrics").body.decode()))
    samples = [sample for family in families for sample in family.samples]

    def value(metric, **labels):
        (sample,) = (s for s in samples if s.name == metric and labels.items() <= s.labels.items())
        return sample.value

    assert [value("fovea_stream_up", stream=stream) for stream in streams] == [0, 1, 0]
    assert value("fovea_frames_total", stream=name, pipeline="mixed") == 6
    assert value("fovea_frames_skipped_total", stream=name) == 2
    assert value("fovea_events_total", stream=name, type=name) == 6
    assert value("fovea_step_calls_total", stream=name, step=name) == 6


def test_removed_streams_leave_no_descriptors_open(tmp_path):
    with serve(tmp_path, write_file(tmp_path, "main", [CAMERA, "gray"])) as server:
        server.wait_for("main", frames=1)
        descriptors = f"/proc/{server.process.pid}/fd"
        before = len(os.listdir(descriptors))
        for name in "abcde":
            server.add("main", name)
            server.wait_for(name, frames=1)
            server.remove(name)
        until(lambda: len(os.listdir(descriptors)) <= before)


def test_a_stuck_stream_is_removed_and_holds_only_its_name(tmp_path):
    file = write_file(
        tmp_path, "main", [CAMERA, {"act": {"action": "hang", "at": "${at}"}}], params={"at": 1}
    )
    with serve(tmp_path, file, exit_code=1) as server:
        until(lambda: server.stream("main")["steps"][0]["calls"] > 3)
        server.remove("main", expect=202)
        assert server.get("/v1/streams") == {"streams": []}
        assert "yet to end" in server.add("main", "main", expect=409)["error"]
        server.add("main", "other", at=10**9)
        server.wait_for("other", frames=3)
    assert "stuck in step 'act'; its outputs may be incomplete" in server.log.read_text()


def test_ctrl_c_finishes_the_outputs(tmp_path):
    steps = [CAMERA, {"write_video": {"path": "out.mp4"}}, {"write_json": {"path": "out.jsonl"}}]
    with serve(tmp_path, write_file(tmp_path, "main", steps)) as server, server.follow():
        seen = server.wait_for("main", frames=5)["frames"]
        assert server.interrupt() == 0
    written = len((tmp_path / "out.jsonl").read_text().splitlines())
    assert len(probe(tmp_path / "out.mp4")["times"]) >= written >= seen


def test_settings_and_inputs_go_to_their_pipelines(tmp_path):
    for name in "ab":
        cv2.imwrite(str(tmp_path / f"{name}.png"), patches(8, 8))
    resize = {"resize": {"width": "${width}"}}
    params = {"input": None, "width": 1}
    first = write_file(tmp_path, "first", [{"decode": {"uri": "${input}"}}, resize], params=params)
    second = write_file(tmp_path, "second", [CAMERA, resize], params=params)
    options = "--input a.png --input b.png --set width=2 --set second:width=4"
    with serve(tmp_path, first, second, *options.split()) as server:
        widths = [
            server.stream(name)["steps"][1]["properties"]["width"] for name in ("a", "b", "second")
        ]
        assert widths == ["2", "2", "4"]
        busy = fovea("serve", first, "--port", str(server.port), expect=1)
        assert "choose another --port" in busy.err


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("missing.pipeline", "missing.pipeline"),
        ("./main.pipeline", "also named 'main'"),
        ("copy.pipeline", "would both write"),
        ("--set other:a=1", "no pipeline 'other'"),
        ("--port 70000", "--port"),
        ("--allow-camera rtsp://door/", "is no host"),
        ("--token-file main.token", "16 to 512"),
        ("--host 0.0.0.0", "set FOVEA_TOKEN"),
    ],
)
def test_a_wrong_command_line_starts_nothing(tmp_path, arguments, cause):
    for name in "main", "copy":
        write_file(tmp_path, name, ["input", {"write_json": {"path": "out.jsonl"}}])
    (tmp_path / "main.token").write_text("short\n")
    command = ["serve", "main.pipeline", "--port", "0", *arguments.split()]
    assert cause in fovea(*command, cwd=tmp_path, expect=2, timeout=30).err


def test_other_commands_do_not_load_the_http_library():
    assert "microhttpd" not in subprocess.check_output(["ldd", FOVEA], text=True)


def test_the_short_form_of_decode_waits_for_its_input_too(tmp_path):
    file = write_file(tmp_path, "main", [{"decode": "${input}"}], params={"input": None})
    with serve(tmp_path, file) as server:
        [param] = server.get("/v1/pipelines")["pipelines"][0]["params"]
    assert (param["name"], param["required"]) == ("input", True)
