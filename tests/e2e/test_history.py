"""What `fovea serve` and the `history` step keep, and the requests that read it."""

import csv
import io
import random
import stat
import subprocess
import time
from collections import Counter
from datetime import datetime
from itertools import islice
from urllib.parse import urlencode
from zoneinfo import ZoneInfo

import numpy as np
import pytest
from command import PROBES, fovea, write_pipeline
from live import CROSSING
from media import clip, distance, probe, read_frames, read_picture
from rest import CAMERA, serve, until, write_file
from servers import free_port
from stored import KEYS, OLD_CLIP, add_events, database, version_1
from toy import patch_finder

from scenes import Frame, standing, write_script

IDLE = ["input", "output"]
BUSY = [CAMERA, {"act": CROSSING["act"] | {"every": 1}}]
SIZE = (160, 120)


def serve_data(folder, steps, *arguments, **options):
    file = write_file(folder, "main", steps)
    return serve(folder, file, "--data", "data", *arguments, **options)


def ask(server, path="", expect=200, **query):
    return server.ask("GET", f"/v1/history{path}?{urlencode(query, True)}", expect=expect)


def all_events(server, **query):
    page = ask(server, **query).json
    rest = all_events(server, **query | {"cursor": page["next"]}) if "next" in page else []
    return page["events"] + rest


def fetch(server, path, headers=None):
    with server.connect() as connection:
        connection.request("GET", path, headers=headers or {})
        response = connection.getresponse()
        return response.status, response.headers, response.read()


def without_id(event):
    return {key: value for key, value in event.items() if key != "id"}


def loiterer(folder, frames=30):
    """At 10 frames a second, one who stands at (80, 90) in noise, which any blur takes away."""
    scene = [Frame([standing(80, 90, 60, 70)], size=SIZE)] * frames
    write_script(folder / "scene.txt", scene, 10)
    noise = np.random.default_rng(1).integers(0, 2, (30, 40, 1), np.uint8) * 255
    picture = noise.repeat(4, 0).repeat(4, 1).repeat(3, 2)
    (folder / "scene.bgr").write_bytes(picture.tobytes() * frames)
    return [{"replay": {"path": "scene.txt", "pixels": "scene.bgr"}}, "track"]


ALERT = {"alert": {"name": "loiter", "for": 1}}


def finished_alert(server):
    def whole():
        alerts = ask(server, type="alert").json["events"]
        return [e for e in alerts if "snapshot" in e and "clip" in e and "recording" not in e]

    (alert,) = until(whole)
    return alert


def test_every_event_that_was_shown_survives_a_kill(tmp_path):
    with serve_data(tmp_path, BUSY, exit_code=-9) as server, server.follow("?after=0") as events:
        shown = [event["data"] for event in islice(events, 12)]
        server.process.kill()
    with serve_data(tmp_path, IDLE) as server:
        stored = [without_id(event) for event in reversed(all_events(server, limit=5))]
        assert stored[:12] == shown
        counts = ask(server, "/counts", **{"from": int(time.time()) - 3600}).json
        assert [(s["type"], s["total"]) for s in counts["series"]] == [("cross", len(stored))]
    for name, mode in ("data", 0o700), ("data/history.db", 0o600):
        assert stat.S_IMODE((tmp_path / name).stat().st_mode) == mode


def test_servers_share_no_folder(tmp_path):
    file = write_file(tmp_path, "main", IDLE)
    (tmp_path / "b").mkdir()
    state = {"XDG_STATE_HOME": str(tmp_path / "state")}
    ports = {free_port() for _ in range(9)}
    first, second = map(str, islice(ports, 2))
    with (
        serve(tmp_path, file, "--port", first, env=state),
        serve(tmp_path / "b", file, "--port", second, env=state) as server,
    ):
        assert server.get("/health")["status"] == "ok"
        folder = tmp_path / "state/fovea/serve" / second
        assert (folder / "history.db").exists()
        refusal = fovea("serve", file, "--port", "0", "--data", folder, expect=1)
        assert f"another server is using the data folder {folder}" in refusal.err
    assert "Not a directory" in fovea("serve", file, "--data", file, expect=2).err


@pytest.mark.parametrize(
    ("rest", "hidden"),
    [
        pytest.param([ALERT], False, id="plain"),
        pytest.param([ALERT, {"blur": {"from": "track"}}], True, id="blurred on another branch"),
    ],
)
def test_an_alert_gets_a_snapshot_and_a_clip_that_hide_what_blur_hides(tmp_path, rest, hidden):
    with serve_data(tmp_path, loiterer(tmp_path) + rest) as server:
        alert = finished_alert(server)
        for kind in "snapshot", "thumbnail", "clip":
            (tmp_path / kind).write_bytes(fetch(server, alert[kind])[2])
        heat = until(
            lambda: (h := ask(server, "/heat", stream="main", **{"from": 0}).json)["max"] and h
        )
    frames = read_frames(tmp_path / "clip")
    assert (probe(tmp_path / "clip")["codec_name"], len(frames)) == ("h264", 30)
    assert alert["clip_offset"] == pytest.approx(alert["time"]) == pytest.approx(1, abs=0.11)
    for picture in *frames, *(read_picture(tmp_path / k) for k in ("snapshot", "thumbnail")):
        edges = np.abs(np.diff(picture[..., 1].astype(int))) > 100
        assert edges[95:, :40].mean() > 0.05
        assert (edges[50:80, 60:100].mean() < 0.01) == hidden
    cells = np.reshape(heat["seconds"], (heat["rows"], heat["columns"]))
    assert cells[26:28, 31:33].sum() == cells.sum() == pytest.approx(3, abs=0.35)


@pytest.mark.parametrize(
    ("codec", "step"), [("libx264 -bf 0", 1), ("libx265 -preset ultrafast", 3)]
)
def test_a_clip_copies_h264_and_makes_it_of_other_video(tmp_path, codec, step):
    video = clip(tmp_path / "in.mp4", f"-c:v {codec} -pix_fmt yuv420p -g 30", frames=120, rate=30)
    card = patch_finder(tmp_path, side=32)
    steps = [
        {"decode": {"uri": video}},
        "gray",
        {"infer": {"model": card}},
        {"boxes": {"labels": "red"}},
        "track",
    ]
    steps += [{"alert": {"for": 2}}, {"history": {"data": "data", "before": 1, "after": 1}}]
    fovea("run", write_pipeline(tmp_path, steps), cwd=tmp_path)
    (made,) = tmp_path.glob("data/media/*/*.mp4")
    assert probe(made)["codec_name"] == "h264"
    assert distance(read_frames(made), read_frames(video)[30:91:step]).mean() <= 3 * (step - 1)
    with database(tmp_path / "data") as connection:
        assert connection.execute("SELECT clip_offset FROM events WHERE clip").fetchall() == [(1,)]


CROP = {"crop": {"x": 0, "y": 0, "width": 64, "height": 48}}


@pytest.mark.parametrize("rest", [[CROP, ALERT, "draw"], [ALERT, {"every": 4}, CROP]])
def test_what_a_step_takes_out_of_the_current_image_is_not_stored(tmp_path, rest):
    source, track = loiterer(tmp_path)
    pictures = np.full((30, 120, 160, 3), 255, np.uint8)
    pictures[:, :48, :64] = 0
    (tmp_path / "scene.bgr").write_bytes(pictures.tobytes())
    with serve_data(tmp_path, [source, track, *rest]) as server:
        alert = finished_alert(server)
        for kind in "snapshot", "clip":
            (tmp_path / kind).write_bytes(fetch(server, alert[kind])[2])
    assert read_picture(tmp_path / "snapshot").shape == (48, 64, 3)
    assert read_frames(tmp_path / "clip").max() < 20


def test_no_pictures_are_kept_unless_they_can_be_hidden(tmp_path):
    apart = [ALERT, {"blur": {"from": "track"}}, {"blur": {"name": "other", "from": "track"}}]
    with serve_data(tmp_path, loiterer(tmp_path) + apart) as server:
        server.wait_for("main", "finished")
        (alert,) = until(lambda: all_events(server, type="alert"))
    assert "snapshot" not in alert and not (tmp_path / "data/media").exists()
    assert "get no snapshots or clips" in server.log.read_text()
    file = write_pipeline(
        tmp_path, [*loiterer(tmp_path), ALERT, "history", "blur"], plugins=[PROBES]
    )
    assert "would show what 'blur' hides" in fovea("check", file, expect=2).err


def test_no_pictures_are_kept_where_a_steps_concealing_would_be_lost(tmp_path):
    aside = {"crop": CROP["crop"] | {"name": "aside", "from": "track"}}
    streams = {
        "branches": [CROP, ALERT, aside],
        "skipped": [ALERT, {"every": {"frames": 4, "from": "track"}}, CROP],
        "blurred": [CROP, ALERT, "blur"],
        "drawn": [CROP, "draw", "gaussian", ALERT],
    }
    scene = loiterer(tmp_path)
    with serve_data(tmp_path, {name: scene + rest for name, rest in streams.items()}) as server:
        until(lambda: len(all_events(server, type="alert")) == len(streams))
    assert not (tmp_path / "data/media").exists()
    assert server.log.read_text().count("might show what 'crop' takes out") == len(streams)


def test_a_served_file_is_counted_once_however_often_it_runs(tmp_path):
    rest = [{"infer": {"model": patch_finder(tmp_path, side=32)}}, {"boxes": {"labels": "red"}}]
    rest += ["track", {"alert": {"for": 0.2}}]
    for name in "ab":
        clip(tmp_path / f"{name}.mp4", "-c:v libx264 -pix_fmt yuv420p", frames=15, rate=30)
    add_events(version_1(tmp_path / "data"), [(int(time.time()), "main", "alert", "", "", "")])
    for name in "aba":
        with serve_data(tmp_path, [{"decode": f"{name}.mp4"}, "gray", *rest]) as server:
            server.wait_for("main", "finished")
    with serve_data(tmp_path, IDLE) as server:
        alerts = all_events(server, type="alert", stream="main")
        since = {"from": int(time.time()) - 3600, "group": "type", "type": "alert"}
        assert ask(server, "/counts", **since).json["series"][0]["total"] == len(alerts) == 3
    assert len(list(tmp_path.glob("data/media/*/*.jpg"))) == 4


def test_a_stream_with_no_alert_gains_no_step_and_its_own_step_stores_nothing_twice(tmp_path):
    scene = loiterer(tmp_path)
    streams = {"plain": scene, "own": [*scene, ALERT, {"history": {"clips": []}}]}
    with serve_data(tmp_path, streams) as server:
        for name, steps in streams.items():
            assert len(server.wait_for(name, "finished")["steps"]) == len(steps)
        until(lambda: any("snapshot" in event for event in all_events(server)))
        (alert,) = all_events(server, type="alert")
    assert "clip" not in alert


def test_a_job_on_files_fills_the_same_store_and_is_kept(tmp_path):
    steps = [*loiterer(tmp_path), ALERT, {"history": "data"}, "write_json"]
    done = fovea("run", write_pipeline(tmp_path, steps, plugins=[PROBES]), cwd=tmp_path)
    raised = [e["type"] for result in done.results for e in result.get("events", [])]
    add_events(tmp_path / "data", [(1_700_000_000, "camera", "cross", "", "", "")])
    with serve_data(tmp_path, IDLE, "--keep-days", "1e-9", "--keep-megabytes", "0.001") as server:
        assert [event["type"] for event in reversed(all_events(server))] == raised
        assert fetch(server, finished_alert(server)["clip"])[0] == 200
        assert ask(server, "/heat", stream="main", **{"from": 0}).json["max"] > 2


def test_version_1_opens_and_its_clip_comes_in_ranges(tmp_path):
    version_1(tmp_path / "data")
    day = {"from": "2026-01-01", "to": "2026-01-02", "zone": "UTC"}
    with serve_data(tmp_path, IDLE) as server:
        (event,) = all_events(server)
        assert (event["name"], event["clip_offset"]) == ("loiter", 2.5)
        assert ask(server, "/counts", **day).json["series"][0]["counts"] == [1] + [0] * 23
        assert ask(server, "/heat", stream="old", **day).json["seconds"][65] == 1.5
        status = ask(server, "/status").json
        assert (status["streams"], status["types"], status["keep_days"]) == (["old"], ["alert"], 0)
        for asked, expected in {
            "2-4": (206, "bytes 2-4/10", b"234"),
            "7-": (206, "bytes 7-9/10", b"789"),
            "-2": (206, "bytes 8-9/10", b"89"),
            "8-99": (206, "bytes 8-9/10", b"89"),
            "4-2": (200, None, b"0123456789"),
            "0-1,3-4": (200, None, b"0123456789"),
        }.items():
            code, headers, body = fetch(server, event["clip"], {"Range": f"bytes={asked}"})
            assert (code, headers["Content-Range"], body) == expected
        code, headers, _ = fetch(server, event["clip"], {"Range": "bytes=10-"})
        assert (code, headers["Content-Range"]) == (416, "bytes */10")


def test_no_request_reads_a_file_outside_the_data_folder(tmp_path):
    data, clip = version_1(tmp_path / "data"), tmp_path / "data" / OLD_CLIP
    outside = tmp_path / "outside"
    with serve_data(tmp_path, IDLE) as server:
        for name in "..%2F..%2Fmain.pipeline", "%2Fetc", "-1", "2", "1%20OR%201":
            ask(server, f"/{name}/clip", 404)
        ask(server, "/1/snapshot", 404)
        for zone in tmp_path / "main.pipeline", "../zoneinfo/UTC", "Europe/../UTC":
            assert "'zone' cannot be" in ask(server, "/counts", 400, zone=zone).json["error"]
        for moved in clip, clip.parent, clip.parent.parent:
            assert fetch(server, "/v1/history/1/clip")[0] == 200
            moved.rename(outside)
            moved.symlink_to(outside)
            ask(server, "/1/clip", 404)
            moved.unlink()
            outside.rename(moved)
        for name in "../../main.pipeline", str(tmp_path / "main.pipeline"):
            with database(data) as connection:
                connection.execute("UPDATE files SET name = ?", (name,))
            ask(server, "/1/clip", 404)


def test_names_and_labels_stay_text_in_sql_and_csv(tmp_path):
    names = ["'); DROP TABLE events; --", '=1+1, "入口"\n%_', "@x"]
    steps = loiterer(tmp_path) + [{"alert": {"name": name}} for name in names]
    with serve_data(tmp_path, {"-a&b": [*steps, {"history": {"clips": []}}]}) as server:
        until(lambda: len(all_events(server, type="alert")) == 3)
        for name in names:
            assert [e["name"] for e in all_events(server, name=name, stream="-a&b")] == [name]
        assert all_events(server, name=["%", "' OR ''='"]) == []
        since = {"from": int(time.time()) - 60}
        table = ask(server, "/counts", type="alert", format="csv", **since).body
    rows = [r for r in csv.DictReader(io.StringIO(table.decode("utf-8-sig"))) if r["count"] != "0"]
    assert [(row["stream"], row["name"], row["count"]) for row in rows] == [
        ("'-a&b", name, "1") for name in (names[0], "'" + names[1], "'@x")
    ]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """Events about the days on which clocks change, and a server on them."""
    folder, chance = tmp_path_factory.mktemp("site"), random.Random(1)
    choices = ("a", "b"), ("cross", "alert"), ("door", "gate", ""), ("person", "car"), ("in", "")
    days = [datetime.fromisoformat(f"2026-{day}T00:00Z") for day in ("03-28", "04-03", "10-24")]
    starts = [int(chance.choice(days).timestamp()) for _ in range(1500)]
    events = [
        (start + chance.randrange(0, 3 * 86400, 300), *map(chance.choice, choices))
        for start in starts
    ]
    add_events(version_1(folder / "data"), events)
    with serve_data(folder, IDLE, env={"TZ": "Asia/Tokyo"}) as server:
        yield server, events


@pytest.mark.parametrize("by", ["hour", "day"])
@pytest.mark.parametrize(
    "zone", ["Europe/Oslo", "Asia/Kathmandu", "Australia/Lord_Howe", "America/Santiago", ""]
)
def test_counts_follow_the_zones_clock(site, zone, by):
    server, events = site
    expected = Counter()
    for seconds, *_ in events:
        local = datetime.fromtimestamp(seconds, ZoneInfo(zone or "Asia/Tokyo"))
        expected[local.strftime("%F" if by == "day" else "%F %H %z")] += 1
    year = {"from": "2026-03-01", "to": "2026-11-01"}
    counts = ask(server, "/counts", by=by, zone=zone, group="", **year).json
    starts = [datetime.fromisoformat(start) for start in counts["starts"]]
    found = zip(starts, counts["series"][0]["counts"], strict=True)
    assert {s.strftime("%F" if by == "day" else "%F %H %z"): n for s, n in found if n} == expected
    assert starts == sorted(set(starts)) and counts["starts"][0].startswith("2026-03-01T00:00:00")


def test_filters_and_pages_give_each_event_once_the_newest_first(site):
    server, events = site
    start, end = events[0][0] - 40000 // 300 * 300, events[0][0]
    for wanted in {}, {"stream": ["a"]}, {"name": ["door", "gate"], "direction": ["in"]}:
        expected = [
            (seconds, number)
            for number, (seconds, *keys) in enumerate(events, 2)
            if start <= seconds < end
            and all(
                value in wanted.get(key, [value]) for key, value in zip(KEYS, keys, strict=True)
            )
        ]
        query = wanted | {"from": start, "to": end}
        found = [event["id"] for event in all_events(server, limit=7, **query)]
        assert found == [number for _, number in sorted(expected, reverse=True)] != []
    minutes = ask(server, "/counts", by="minute", group="", **{"from": end, "to": end + 7200}).json
    times = Counter(seconds for seconds, *_ in events)
    assert minutes["series"][0]["counts"] == [times[end + 60 * i] for i in range(120)]


def test_a_wrong_query_is_told_why(site):
    server, _ = site
    for query, cause in {
        "?strem=a": "no parameter 'strem'",
        "?limit=0": "'limit'",
        "?limit=1&limit=2": "twice",
        "?cursor=x": "'cursor'",
        "?from=20260101": "'from' cannot be",
        "?to=2026-02-30": "'to' cannot be",
        "?to=0000-01-01T25:00%2B99": "'to' cannot be",
        "?to=2026-01-01T00:00%2B99:99": "'to' cannot be",
        "?from=2026-02-02&to=2026-02-01": "after",
        "/counts?zone=UTC%2B2": "'zone'",
        "/counts?zone=Europe": "'zone'",
        "/counts?zone=Mars/Olympus": "'zone'",
        "/counts?by=week": "'by'",
        "/counts?group=track": "'group'",
        "/counts?format=xml": "'format'",
        "/counts?from=0": "10000 hours",
        "/heat": "stream",
    }.items():
        assert cause in server.ask("GET", f"/v1/history{query}", expect=400).json["error"]
    typed = server.get("/v1/history/counts?from=2026-03-29T02:00+02:00&to=2026-03-29%2010:00")
    assert typed["starts"] == ["2026-03-29T09:00:00+09:00"]
    assert "CRITICAL" not in server.log.read_text()


def let_a_day_pass(data):
    with database(data) as connection:
        connection.execute("UPDATE limits SET value = value - 86400 WHERE name = 'waiting'")


def test_a_step_does_not_change_a_servers_limits(tmp_path):
    data = tmp_path / "data"
    with serve_data(tmp_path, IDLE) as server:
        all_events(server)
    add_events(data, [(int(time.time()) - 7200, "old", "cross", "", "", "")])
    steps = [*loiterer(tmp_path), {"history": {"data": "data", "max_age": "1h"}}]
    fovea("run", write_pipeline(tmp_path, steps, plugins=[PROBES]), cwd=tmp_path)
    with serve_data(tmp_path, IDLE) as server:
        assert all_events(server, stream="old") and ask(server, "/status").json["keep_days"] == 30


def test_old_history_goes_and_a_limit_is_remembered(tmp_path):
    data, now = version_1(tmp_path / "data"), int(time.time())
    add_events(data, [(now - days * 86400, "a", "cross", "", "", "") for days in (50, 40, 1)])
    (mine := (data / OLD_CLIP).with_name("mine.mp4")).write_bytes(b"0123456789")
    for arguments, left in (("--keep-days", "45"), 4), ((), 2):
        with serve_data(tmp_path, IDLE, *arguments) as server:
            assert len(all_events(server)) == left
            assert ("waits a day" in server.log.read_text()) == (left == 4)
            since = {"from": now - 60 * 86400, "by": "day", "stream": "a"}
            assert ask(server, "/counts", **since).json["series"][0]["total"] == 3
        let_a_day_pass(data)
    assert mine.exists() and not (data / OLD_CLIP).exists()


def test_the_oldest_history_goes_past_a_size(tmp_path):
    data, now = version_1(tmp_path / "data"), int(time.time())
    add_events(data, [(now - 20000 + i, "a", "cross", "door", "", "") for i in range(20000)])
    with serve_data(tmp_path, IDLE, "--keep-megabytes", "0.5") as server:
        assert ask(server, "/status").json["megabytes"] > 1 and (data / OLD_CLIP).exists()
    let_a_day_pass(data)
    with serve_data(tmp_path, IDLE) as server:
        until(lambda: ask(server, "/status").json["megabytes"] <= 0.5)
    assert "has reached 0.5 MB" in server.log.read_text()
    with database(data) as connection:
        count, first, last = connection.execute(
            "SELECT count(*), min(id), max(id) FROM events"
        ).fetchone()
    assert 2000 < count == last - first + 1 and last == 20001
    assert not (data / OLD_CLIP).exists()


def overwrite_header(data):
    with (data / "history.db").open("r+b") as file:
        file.write(b"holiday notes")


def overwrite_a_page(data):
    with (data / "history.db").open("r+b") as file:
        file.seek(-4096, 2)
        file.write(b"\xff" * 4096)


def running_sql(script):
    def change(data):
        with database(data) as connection:
            connection.executescript(script)

    return change


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (overwrite_header, "is damaged"),
        (overwrite_a_page, "is damaged"),
        (running_sql("PRAGMA user_version = 99"), "upgrade Fovea"),
        (running_sql("PRAGMA application_id = 0; PRAGMA user_version = 0"), "another program's"),
    ],
)
def test_a_database_that_cannot_be_used_is_untouched_and_stops_no_camera(tmp_path, spoil, cause):
    data = version_1(tmp_path / "data")
    spoil(data)
    before = (data / "history.db").read_bytes()
    job = write_pipeline(tmp_path, [*loiterer(tmp_path), {"history": "data"}], plugins=[PROBES])
    assert cause in fovea("run", job, cwd=tmp_path, expect=1).err
    with serve_data(tmp_path, BUSY) as server, server.follow("?after=0") as events:
        first = next(events)["data"]
        health = server.get("/health")
        assert health["status"] == "degraded" and cause in health["history"]
        assert str(tmp_path) not in health["history"]
        assert cause in ask(server, "/status").json["error"]
        assert cause in ask(server, expect=503).json["error"]
        assert server.stream("main")["state"] == "running"
        if spoil is overwrite_header:
            (data / "history.db").rename(tmp_path / "away")
            until(lambda: server.get("/health")["status"] == "ok")
            assert without_id(all_events(server)[-1]) == first
            (tmp_path / "away").replace(data / "history.db")
    assert (data / "history.db").read_bytes() == before


def test_while_nothing_can_be_written_events_flow_and_are_stored_afterwards(tmp_path):
    def limit_files(size):
        subprocess.run(["prlimit", f"--pid={server.process.pid}", f"--fsize={size}:"], check=True)

    with serve_data(tmp_path, BUSY) as server:
        until(lambda: all_events(server))
        limit_files((tmp_path / "data/history.db-wal").stat().st_size)
        assert "history.db" in until(lambda: server.get("/health").get("history"))
        with server.follow() as events:
            missing = next(events)["data"]
        assert missing not in map(without_id, all_events(server))
        limit_files("unlimited")
        until(lambda: server.get("/health")["status"] == "ok")
        stored = [without_id(event) for event in all_events(server)]
        assert missing in stored and len({event["frame"] for event in stored}) == len(stored)
    assert "is being kept again" in server.log.read_text()
