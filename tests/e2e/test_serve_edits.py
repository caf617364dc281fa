"""Edits of a served stream: what they may reach, what they keep, and how they last."""

import json
import signal
import stat
from concurrent.futures import ThreadPoolExecutor

import cv2
import pytest
from media import clip
from rest import CAMERA, serve, until, write_file
from servers import RtspServer, needs
from toy import patch_finder, patches

from scenes import Frame, standing, write_script

MIDDLE = [[0.5, 0], [0.5, 1]]
LEFT_HALF = [[0, 0], [0.5, 0], [0.5, 1], [0, 1]]
EVERYWHERE = [[0, 0], [1, 0], [1, 1], [0, 1]]
THING = {"act": {"action": "tag"}}
DOOR = {"lines": {"name": "door", "points": MIDDLE}}


def edit(server, *changes, name="main", expect=200, **more):
    body = {"changes": list(changes), **more}
    return server.ask("PATCH", f"/v1/streams/{name}/config", body, expect=expect).json


def add(plugin, name, **values):
    return {"add": plugin, "name": name, "values": values}


def change(step, **values):
    return {"change": step, "values": values}


def config(server, name="main"):
    return server.get(f"/v1/streams/{name}/config")


def named(items):
    return {item["name"]: item for item in items}


def value(config, step, key):
    return named(named(config["steps"])[step]["properties"])[key].get("value")


def steps(server, name="main"):
    return [step["name"] for step in server.stream(name)["steps"]]


def reload(server):
    done = server.log.read_text().count(" pipelines\n")
    server.process.send_signal(signal.SIGHUP)
    until(lambda: server.log.read_text().count(" pipelines\n") > done)


def walk(server, start, end):
    """Posts the frames of a red patch that goes from one x to another, and gives their events."""
    events = []
    for x in range(start, end, 4 if end > start else -4):
        picture = cv2.imencode(".png", patches(128, 128, red=(x - 12, 50, x + 12, 80)))[1]
        result = server.ask("POST", "/v1/streams/main/pictures", picture.tobytes()).json
        events += result.get("events", [])
    return events


def of_type(events, kind):
    return [event for event in events if event["type"] == kind]


def crossings(events):
    return [(e["name"], e["track"], e["data"]["total"]) for e in of_type(events, "cross")]


def shop(folder, *analysis):
    finder = [{"infer": {"model": patch_finder(folder)}}, "boxes"]
    return write_file(folder, "main", ["input", *finder, *analysis, "output"])


def test_edits_lose_no_total_visit_track_or_open_period(tmp_path):
    hall = {"zones": {"name": "hall", "points": EVERYWHERE}}
    file = shop(tmp_path, "track", DOOR, hall, {"count": {"of": "door", "period": "1h"}})
    with serve(tmp_path, file) as server, server.follow() as followed:
        events = walk(server, 20, 108)
        edit(
            server,
            add("lines", "Side gate", points=[[0.3, 0], [0.3, 1]]),
            change("boxes", min_score=0.6),
            change("track", max_age=5),
            change("count", period="2h"),
        )
        events += walk(server, 108, 16)
        # Moving a line over someone is no crossing.
        edit(server, change("door", points=[[0.05, 0], [0.05, 1]]))
        events += walk(server, 20, 28)
        edit(server, change("door", points=None) | {"name": "front"})
        events += walk(server, 28, 108)
        assert crossings(events) == [
            ("door", 1, 1),
            ("door", 1, 1),
            ("Side gate", 1, 1),
            ("Side gate", 1, 1),
            ("front", 1, 2),
        ]
        assert [len(of_type(events, kind)) for kind in ("enter", "leave", "count")] == [1, 0, 0]

        edit(server, {"remove": "hall"}, {"remove": "Side gate"})
        assert steps(server) == ["input", "infer", "boxes", "track", "front", "count", "output"]
        server.remove("main")
        told = []
        while len(of_type(told, "count")) < 2:
            told.append(next(followed)["data"])
    (leave,) = of_type(told, "leave")
    assert leave["data"]["seconds"] == pytest.approx((22 + 23 + 2 + 20 - 1) / 25, abs=0.09)
    totals = {event["name"]: event["data"]["total"] for event in of_type(told, "count")}
    assert totals == {"Side gate (count)": 2, "count": 3}


def test_renaming_a_line_loses_nobody_who_is_crossing_it(tmp_path):
    with serve(tmp_path, shop(tmp_path, "track", DOOR)) as server:
        assert not crossings(walk(server, 22, 70))
        edit(server, {"change": "door", "name": "front"})
        assert crossings(walk(server, 70, 90)) == [("front", 1, 1)]


@pytest.mark.parametrize("x", [0.49, 0.6])
def test_moving_a_line_counts_whoever_is_crossing_it_once(tmp_path, x):
    with serve(tmp_path, shop(tmp_path, "track", DOOR)) as server:
        assert not crossings(walk(server, 22, 70))
        edit(server, change("door", points=[[x, 0], [x, 1]]))
        assert crossings(walk(server, 70, 100)) == [("door", 1, 1)]


def test_track_has_its_own_score_again_once_weak_is_off(tmp_path):
    """The red frame scores 0.9. Posted pictures have no weak boxes."""
    camera = {"gst": {"launch": "videotestsrc is-live=true pattern=red"}}
    finder = [{"infer": patch_finder(tmp_path)}, {"boxes": {"weak": True, "min_score": 0.95}}]
    with serve(tmp_path, write_file(tmp_path, "main", [camera, *finder, "track"])) as server:
        assert not of_type(server.wait_for("main", frames=5)["events"], "track_start")
        edit(server, change("boxes", weak=False, min_score=0.2))
        until(lambda: of_type(server.stream("main")["events"], "track_start"), 10)


def test_totals_and_counters_outlast_a_reload_that_restarts(tmp_path):
    mask = {"privacy_mask": {"points": [[0, 0], [0.1, 0], [0, 0.1]]}}
    with serve(tmp_path, shop(tmp_path, "track", DOOR)) as server:
        totals = []
        for plan in [DOOR, mask], [mask, DOOR], [mask, DOOR]:
            totals += [total for *_, total in crossings(walk(server, 44, 88))]
            shop(tmp_path, "track", *plan)
            reload(server)
        assert totals == [1, 2, 3] and server.log.read_text().count("starts anew") == 2
        assert {"type": "cross", "name": "door", "count": 3} in server.stream("main")["events"]
        metrics = server.ask("GET", "/metrics").body.decode().splitlines()
        assert sum(int(m.split()[-1]) for m in metrics if m.startswith("fovea_crossings")) == 3


def test_sighup_notices_a_changed_card(tmp_path):
    with serve(tmp_path, shop(tmp_path, "track", DOOR)) as server:
        (before,) = of_type(walk(server, 44, 88), "cross")
        (card,) = tmp_path.glob("*.card")
        card.write_text(card.read_text().replace(before["label"], "crimson"))
        reload(server)
        picture = cv2.imencode(".png", patches(128, 128, red=(0, 0, 24, 24)))[1].tobytes()
        result = server.ask("POST", "/v1/streams/main/pictures", picture).json
        assert [found["label"] for found in result["objects"]] == ["crimson"]
        assert "starts anew" not in server.log.read_text()


def test_a_save_that_failed_is_made_up_for(tmp_path):
    saved = tmp_path / "data/streams.json"
    with serve(
        tmp_path, write_file(tmp_path, "main", [CAMERA, THING, "track"]), "--data", "data"
    ) as server:
        saved.mkdir(parents=True)
        assert "unsaved" in edit(server, change("track", max_age=3))
        saved.rmdir()
        until(lambda: "unsaved" not in config(server))
        assert "max_age" in saved.read_text()
    with serve(tmp_path, write_file(tmp_path, "renamed", [CAMERA]), "--data", "data") as server:
        assert "the edits of stream 'main' are kept, but not used" in server.log.read_text()


def test_the_form_gets_the_score_that_track_inherits(tmp_path):
    def shown(*changes):
        score = named(named(edit(server, *changes)["steps"])["track"]["properties"])["min_score"]
        return score["default"], score["value"]

    with serve(tmp_path, shop(tmp_path, "track")) as server:
        assert shown() == (0.5, 0.5)
        assert shown(change("boxes", weak=True, min_score=0.2)) == (0.2, 0.2)
        assert shown(change("track", min_score=0.5)) == (0.2, 0.5)


@pytest.mark.parametrize("tracker", [[], [{"track": {"events": False}}]])
def test_a_drawn_zone_raises_an_alert_on_a_plain_detector(tmp_path, tracker):
    with serve(tmp_path, shop(tmp_path, *tracker)) as server:
        before = steps(server)
        edit(
            server,
            add("alert", "loitering", zone="till", **{"for": 0.2}),
            add("zones", "till", points=LEFT_HALF),
        )
        edit(server, {"change": "till", "name": "Kasse Süd"})
        events = walk(server, 20, 100)
        assert [event["name"] for event in of_type(events, "alert")] == ["loitering"]
        assert of_type(events, "track_start")
        assert [event["name"] for event in of_type(events, "leave")] == ["Kasse Süd"]

        edit(server, add("ignore", "poster", points=EVERYWHERE))
        assert steps(server)[3:5] == ["poster", "track"]
        assert not of_type(walk(server, 40, 20), "enter")
        assert not edit(server, {"remove": "Kasse Süd"}, {"remove": "poster"})["edited"]
        assert steps(server) == before


def test_a_camera_goes_on_through_edits_with_its_tracks(tmp_path):
    writer = {"write_json": {"path": "${stream}.jsonl"}}
    write_script(
        tmp_path / "scene.txt", [[standing(200, 300)], Frame(kind="silence", time=0.04)] * 2000, 50
    )
    plan = [{"replay": {"path": "scene.txt", "live": True}}, "track", DOOR, writer]
    with serve(tmp_path, write_file(tmp_path, "site", {"main": plan, "other": plan})) as server:
        server.wait_for("main", frames=3)
        untouched = config(server, "other")
        for number in range(6):
            edit(server, add("zones", f"zone {number}", points=EVERYWHERE))
        stream = server.wait_for("main", "running", frames=server.stream("main")["frames"] + 3)
        assert config(server, "other") == untouched and stream["restarts"] == 0
        dropped = stream["dropped"]
    results = [json.loads(line) for line in (tmp_path / "main.jsonl").read_text().splitlines()]
    frames = [result["frame"] for result in results if "frame" in result]
    assert frames == sorted(set(frames)) and frames[-1] + 1 - len(frames) <= dropped + 1
    assert {o["track"] for r in results for o in r.get("objects", []) if "track" in o} == {1}
    entered = [e["name"] for r in results for e in r.get("events", []) if e["type"] == "enter"]
    assert sorted(entered) == [f"zone {number}" for number in range(6)]


@needs("mediamtx")
def test_a_first_alert_does_not_reconnect_the_camera(tmp_path):
    plan = [{"decode": "${input}"}, THING, "track"]
    file = write_file(tmp_path, "main", plan, params={"input": None})
    with RtspServer(tmp_path) as camera:
        camera.start()
        camera.publish(clip(tmp_path / "clip.mp4"))
        with serve(tmp_path, file, "--input", camera.uri()) as server:
            server.wait_for("main", frames=1)
            edit(server, add("zones", "till", points=LEFT_HALF), add("alert", "queue", zone="till"))
            stream = server.wait_for("main", frames=server.stream("main")["frames"] + 2)
            assert stream["steps"][-1]["plugin"] == "history"
            assert {"type": "online", "count": 1} in stream["events"]
            assert "starts anew" not in server.log.read_text()


def test_forms_get_the_real_defaults(tmp_path):
    plan = [CAMERA, THING, {"track": {"max_age": "${age}", "min_iou": "${iou}"}}, DOOR]
    file = write_file(tmp_path, "main", plan, params={"age": "1.5m", "iou": ""})
    with serve(tmp_path, file) as server:
        params = named(server.get("/v1/pipelines")["pipelines"][0]["params"])
        assert [params["age"][key] for key in ("type", "default", "max")] == ["duration", 90, 300]
        assert [params["iou"][key] for key in ("type", "default", "min")] == ["number", 0.2, 0]
        track = named(edit(server, change("track", max_age=4))["steps"])["track"]
        age = named(track["properties"])["max_age"]
        assert (age["default"], age["value"], track["removable"]) == (90, 4, False)
        assert value(config(server), "door", "points") == MIDDLE
        (alert,) = [kind for kind in config(server)["addable"] if kind["plugin"] == "alert"]
        assert "default" not in named(alert["properties"])["more_than"]
        reset = server.ask("DELETE", "/v1/streams/main/config").json
        assert value(reset, "track", "max_age") == 90 and not reset["edited"]


def test_a_wrong_edit_changes_nothing(tmp_path):
    plan = [
        CAMERA,
        THING,
        {"track": {"min_score": "${score}"}},
        {"lines": {"name": "door", "points": "${line}"}},
        {"zones": {"name": "hall", "points": EVERYWHERE}},
        {"write_json": {"path": "out.jsonl"}},
    ]
    fixed = ["--set", "score=0.4", "--set", "zones.margin=1", "--set", "line=[[0, 0], [1, 1]]"]
    file = write_file(tmp_path, "main", plan, params={"score": 0.5, "line": MIDDLE})
    with serve(tmp_path, file, *fixed) as server:
        server.wait_for("main", frames=1)
        before = config(server)
        assert (
            "--set" in named(named(before["steps"])["track"]["properties"])["min_score"]["locked"]
        )
        for wrong, cause in (
            (change("track", min_iou=7), "step 'track': error: 'min_iou' cannot be '7'"),
            (change("track", min_score=0.9), "--set"),
            (change("door", points=MIDDLE), "--set"),
            ({"remove": "door"}, "--set"),
            (add("zones", "till", points=LEFT_HALF, margin=0), "--set"),
            (change("track", enabled=False), "no 'enabled'"),
            (change("track", when="cross"), "no 'when'"),
            ({"remove": "track"}, "cannot be renamed or removed"),
            (change("write_json", path="other.jsonl"), "only the pipeline file"),
            (change("counter", frames=1), "only the pipeline file"),
            (change("act", label="x"), "no 'label'"),
            (change("nothing", min_iou=0.5), "no step 'nothing'"),
            (add("write_json", "copy", path="copy.jsonl"), "cannot add 'write_json'"),
            (add("lines", "gate"), "needs 'points'"),
            (add("lines", "gate", points=[[0.5, 0.5]] * 2), "step 'gate'"),
            (add("lines", "gate", points=[[900, 900], [1000, 900]]), "within the frame"),
            (add("lines", "gate", points=MIDDLE, directions=["${env:HOME}", "b"]), "plain signs"),
            (add("alert", "night", timezone="../../etc/passwd"), "plain signs"),
            (add("alert", "night", zone="nowhere"), "no step 'nowhere'"),
            (add("lines", "../gate", points=MIDDLE), "cannot name a step"),
            (add("lines", "door", points=MIDDLE), "another step"),
            (add("lines", "cross", points=MIDDLE), "kind of step or event"),
            ({"add": "lines"}, "a change is"),
            ([], "a change is wrong"),
        ):
            sound = change("track", max_age=9)
            assert cause in edit(server, sound, wrong, expect=400)["error"], wrong
        assert config(server) == before and server.stream("main")["state"] == "running"
        edit(server, name="nobody", expect=404)


def test_of_two_edits_of_one_revision_one_is_refused(tmp_path):
    with serve(tmp_path, write_file(tmp_path, "main", [CAMERA, THING, "track"])) as server:
        seen = config(server)["revision"]
        with ThreadPoolExecutor() as pool:
            replies = pool.map(
                lambda age: edit(server, change("track", max_age=age), revision=seen, expect=None),
                (7, 8),
            )
        (refused,) = [reply["error"] for reply in replies if "error" in reply]
        assert "someone else" in refused


def test_no_edit_weakens_what_is_hidden(tmp_path):
    finder = [CAMERA, {"infer": {"model": patch_finder(tmp_path)}}, "boxes"]
    mask = {"privacy_mask": {"name": "window", "points": LEFT_HALF}}
    hall = {"zones": {"name": "hall", "points": LEFT_HALF}}
    streams = {
        "main": [*finder, "track", "blur"],
        "untracked": [*finder, "blur"],
        "masked": [*finder, "track", mask],
        "zoned": [*finder, "track", hall, {"blur": {"when": "enter"}}],
    }
    with serve(tmp_path, write_file(tmp_path, "site", streams)) as server:
        poster = add("ignore", "poster", points=LEFT_HALF)
        gate = add("lines", "gate", points=MIDDLE)
        for name, wrong in (
            ("main", change("boxes", min_score=0.99)),
            ("main", change("track", coast=0)),
            ("main", poster),
            ("zoned", change("hall", points=EVERYWHERE)),
            ("zoned", {"remove": "hall"}),
        ):
            assert (
                "could weaken what 'blur' hides"
                in edit(server, wrong, name=name, expect=400)["error"]
            )
        for name, wrong in (("main", change("blur", margin=0)), ("masked", {"remove": "window"})):
            assert "privacy" in edit(server, wrong, name=name, expect=400)["error"]
        assert "locked" in named(config(server)["steps"])["boxes"]

        edit(server, gate)
        edit(server, change("boxes", min_score=0.99), poster, name="masked")
        edit(server, gate, poster, name="untracked")
        assert steps(server, "untracked")[3:] == ["blur", "poster", "track", "gate"]
        for name in streams:
            server.wait_for(name, "running", frames=server.stream(name)["frames"] + 2)


def test_cameras_edits_and_removals_outlast_a_kill(tmp_path):
    plan = [
        CAMERA,
        THING,
        {"track": {"max_age": "${age}"}},
        {"write_json": {"path": "${stream}.jsonl"}},
    ]
    file = write_file(tmp_path, "main", plan, params={"age": 2})
    text = file.read_text()
    arguments = file, write_file(tmp_path, "spare", [CAMERA]), "--data", "data"
    with serve(tmp_path, *arguments, exit_code=-signal.SIGKILL) as server:
        server.add("main", "yard", age=7)
        server.add("main", "gone")
        edit(server, add("lines", "gate", points=MIDDLE), name="yard")
        edit(server, change("track", min_iou=0.4))
        for name in "yard", "gone":
            server.wait_for(name, frames=1)
        server.remove("gone")
        server.remove("spare")
        before = config(server), config(server, "yard")
        server.process.kill()
        server.process.wait()
    assert stat.S_IMODE((tmp_path / "data/streams.json").stat().st_mode) == 0o600
    assert file.read_text() == text
    with serve(tmp_path, *arguments) as server:
        assert list(named(server.get("/v1/streams")["streams"])) == ["main", "yard"]
        assert (config(server), config(server, "yard")) == before
        assert value(before[1], "track", "max_age") == 7
        server.wait_for("yard", "running", frames=1)
        server.add("main", "gone")
        server.add("spare", "spare")
    with serve(tmp_path, *arguments) as server:
        assert len(server.get("/v1/streams")["streams"]) == 4


def test_what_is_saved_is_judged_again_and_never_dropped(tmp_path):
    camera = write_file(tmp_path, "camera", [{"decode": "${input}"}], params={"input": None})
    main = write_file(tmp_path, "main", [CAMERA, THING, "track"])
    records = [
        {"pipeline": "camera", "name": "far", "params": {"input": "rtsp://u:sesame@127.0.0.1:9/a"}},
        {"pipeline": "camera", "name": "file", "params": {"input": "clip.mp4"}},
        {"pipeline": "main", "name": "../up", "params": {}},
        {"pipeline": "lost", "name": "old", "params": {}},
        {
            "pipeline": "main",
            "name": "main",
            "edits": [{"step": "+1", "plugin": "write_json", "name": "a", "values": {"path": "a"}}],
        },
    ]
    saved = tmp_path / "data/streams.json"
    saved.parent.mkdir()
    saved.write_text(json.dumps({"version": 1, "streams": records}))
    with serve(tmp_path, camera, main, "--data", "data") as server:
        streams = named(server.get("/v1/streams")["streams"])
        causes = {"far": "--allow-camera", "file": "not a file", "../up": "plain word"}
        for name, cause in (causes | {"old": "no pipeline", "main": "cannot add"}).items():
            assert streams[name]["state"] == "failed" and cause in streams[name]["error"]
        assert server.get("/health")["status"] == "degraded"
        assert "sesame" not in json.dumps(streams) + server.log.read_text()
        server.ask("GET", "/metrics")
        server.ask("GET", "/v1/streams/far/config", expect=409)
        server.add("main", "far", expect=409)
        server.ask("DELETE", "/v1/streams/main/config")
        server.wait_for("main", "running")
        server.remove("old")
    assert json.loads(saved.read_text())["streams"][:3] == records[:3]


@pytest.mark.parametrize(
    "text", ['{"version": 1, "streams": [{"pipel', '{"version": 2, "streams": []}', ""]
)
def test_a_damaged_file_stops_no_camera_and_is_left_alone(tmp_path, text):
    saved = tmp_path / "data/streams.json"
    saved.parent.mkdir()
    saved.write_text(text)
    file = write_file(tmp_path, "main", [CAMERA, THING, "track"])
    with serve(tmp_path, file, "--data", "data") as server:
        assert "streams.json" in edit(server, change("track", max_age=3))["unsaved"]
        assert "streams.json" in server.add("main", "yard")["unsaved"]
        server.wait_for("yard", "running")
    assert saved.read_text() == text


def test_sighup_changes_only_what_differs_and_keeps_edits(tmp_path):
    def write(**streams):
        return write_file(tmp_path, "site", streams)

    def plan(age=2, path="a.jsonl", source=CAMERA):
        return [source, THING, {"track": {"max_age": age}}, {"write_json": {"path": path}}]

    def calls(name):
        return server.stream(name)["steps"][0]["calls"]

    with serve(tmp_path, write(main=plan(), still=[CAMERA], old=[CAMERA])) as server:
        server.wait_for("main", frames=10)
        edit(server, add("lines", "gate", points=MIDDLE))
        server.wait_for("still", frames=10)
        before = calls("main"), calls("still")
        write(main=plan(age=6, path="b.jsonl"), still=[CAMERA], new=[CAMERA])
        reload(server)
        assert list(named(server.get("/v1/streams")["streams"])) == ["main", "still", "new"]
        assert value(config(server), "track", "max_age") == 6 and "gate" in steps(server)
        assert calls("main") >= before[0] and calls("still") >= before[1]
        assert "starts anew" not in server.log.read_text()
        server.wait_for("main", frames=server.stream("main")["frames"] + 2)

        # A mistake in the file, a step that does not start, and a source that does not.
        missing = {"replay": {"path": "missing.txt"}}
        (tmp_path / "file").touch()
        for wrong in plan(age=-1), plan(age=9, path="file/c.jsonl"), plan(age=9, source=missing):
            write(main=wrong, still=[CAMERA], new=[CAMERA])
            reload(server)
            assert value(config(server), "track", "max_age") == 6
            server.wait_for("main", "running", frames=server.stream("main")["frames"] + 2)
        assert server.log.read_text().count("starts anew") == 1
    first, second = (
        [json.loads(line).get("frame") for line in (tmp_path / name).read_text().splitlines()]
        for name in ("a.jsonl", "b.jsonl")
    )
    assert first[0] == 0 and 0 < second[0] - first[-1] <= 4


def test_an_older_edit_gives_way_to_a_new_blur_or_setting(tmp_path):
    finder = [CAMERA, {"infer": {"model": patch_finder(tmp_path)}}, "boxes", "track"]
    arguments = write_file(tmp_path, "main", finder), "--data", "data"
    with serve(tmp_path, *arguments) as server:
        poster = add("ignore", "poster", points=LEFT_HALF)
        edit(server, change("boxes", min_score=0.99, iou=0.6), poster)
        write_file(tmp_path, "main", [*finder, "blur"])
        reload(server)
        assert steps(server) == ["counter", "infer", "boxes", "track", "blur"]
        hidden = edit(server, add("lines", "gate", points=MIDDLE))
        assert value(hidden, "boxes", "min_score") == 0.3 and len(hidden["set_aside"]) == 2
    write_file(tmp_path, "main", finder)
    with serve(tmp_path, *arguments, "--set", "boxes.min_score=0.2") as server:
        assert steps(server)[3:] == ["poster", "track", "gate"]
        now = config(server)
        assert (value(now, "boxes", "min_score"), value(now, "boxes", "iou")) == (0.2, 0.6)
        assert now["set_aside"] == ["step 'boxes': 'min_score' is fixed by --set"]


def test_a_served_file_keeps_the_outputs_of_earlier_runs(tmp_path):
    writers = [{"write_json": {"path": "out/all.jsonl"}}, {"write_images": "out/{frame}.png"}]
    file = write_file(tmp_path, "main", [{"counter": {"frames": 3}}, THING, "track", *writers])
    for age in 3, 4:
        with serve(tmp_path, file) as server:
            server.wait_for("main", "finished")
            edit(server, change("track", max_age=age))
            server.wait_for("main", "finished")
    results = list((tmp_path / "out").glob("all*.jsonl"))
    assert [path.read_text().count('"frame"') for path in results] == [3] * 4
    assert len(list((tmp_path / "out").glob("*.png"))) == 12
