"""`webhook`, with servers that work, that are away and that refuse."""

import base64
import json
import os
import threading
import time
from pathlib import Path

import cv2
import numpy as np
import pytest
from acted import TILL
from command import PROBES, fovea, write_pipeline
from receiver import Receiver
from rest import serve
from servers import running, self_signed, wait_for
from test_blur import NOISE, detector

from scenes import Frame, standing, write_script

CAMERA = {"counter": {"frames": 10**9, "period": "20ms", "live": True}}
ALERTS = {"act": {"action": "event", "label": "alert", "every": 2}}
SECRET = "lowercasesecret"


def pipeline(folder, *steps):
    return write_pipeline(folder, [*steps, "write_json"], plugins=[PROBES])


def frames(count):
    return {"counter": {"frames": count}}


def alerted(results):
    return [r["utc"] for r in results for event in r.get("events", []) if event["type"] == "alert"]


def queued():
    return sorted(Path(os.environ["XDG_STATE_HOME"]).glob("fovea/*.outbox/*.json"))


def snapshot_of(body):
    return cv2.imdecode(np.frombuffer(base64.b64decode(body["snapshot"]), np.uint8), 0)


def numbers(bodies):
    return [body["frame"] for body in bodies]


def test_it_posts_alerts_or_what_when_names(tmp_path):
    other = {"act": {"action": "event", "label": "<!here>", "every": 3, "name": "other"}}
    with Receiver().start() as alerts, Receiver().start() as others:
        first = {"webhook": {"url": alerts.url, "headers": {"X-Key": SECRET}}}
        second = {"webhook": {"url": others.url, "when": "other", "snapshot": False}}
        outcome = fovea("run", pipeline(tmp_path, frames(6), ALERTS, other, first, second))
    assert outcome.err.count("no `alert` step comes before it") == 1
    assert [(body["type"], body["frame"]) for body in alerts.taken] == [
        ("alert", frame) for frame in (0, 2, 4)
    ]
    assert len({body["id"] for body in alerts.taken}) == 3
    for post in alerts.posts:
        assert post.headers["Idempotency-Key"] == f'"{post.body["id"]}"'
        assert (post.headers["X-Key"], post.headers["Content-Type"]) == (SECRET, "application/json")
        assert base64.b64decode(post.body["snapshot"]).startswith(b"\xff\xd8")
    assert [(body["text"], "snapshot" in body) for body in others.taken] == [
        ("main: &lt;!here&gt;", False)
    ] * 2
    assert not queued()


def test_a_snapshot_never_shows_what_blur_hides(tmp_path):
    cv2.imwrite(str(tmp_path / "in.png"), NOISE)
    start = [{"decode": "in.png"}, detector(tmp_path, "face", (1, 0, 0, 1, 1)), "boxes", ALERTS]
    with Receiver().start() as receiver:
        hook = {"url": receiver.url, "snapshot_size": 120}
        for steps in [{"webhook": hook}, "blur"], ["blur", {"webhook": hook | {"from": "act"}}]:
            refusal = fovea("run", pipeline(tmp_path, *start, *steps), expect=2)
            assert "would show what 'blur' hides" in refusal.err
        idle = {"blur": {"when": "never"}}
        for steps in [], ["blur"], [idle]:
            fovea("run", pipeline(tmp_path, *start, *steps, {"webhook": hook}))

    def detail(body):
        image = snapshot_of(body)
        assert image.shape == (90, 120)
        return np.diff(image.astype(int)).std()

    plain, hidden, unblurred = receiver.taken
    assert detail(plain) > 10 and detail(hidden) < 1
    assert "snapshot" not in unblurred


def test_a_frame_that_crop_has_not_seen_is_no_snapshot(tmp_path):
    frames = [Frame([standing(100, 380)])] * 10 + [Frame(kind="skipped")] * 10
    write_script(tmp_path / "scene.txt", frames, 25)
    start, till = {"replay": {"path": "scene.txt"}}, {"zones": TILL["zones"] | {"dwell": 0.5}}
    with Receiver().start() as receiver:
        hook = {"webhook": {"url": receiver.url, "when": ["enter", "dwell"]}}
        for steps in [], [{"crop": {"width": 64, "height": 32}}]:
            fovea("run", pipeline(tmp_path, start, *steps, "track", till, hook))
    shapes = [snapshot_of(body).shape if "snapshot" in body else None for body in receiver.taken]
    assert shapes == [(480, 640), (480, 640), (32, 64), None]


def test_the_queue_follows_a_new_camera_or_url_and_reaches_no_other_receiver(tmp_path):
    def run(picture, *urls, expect=0):
        cv2.imwrite(str(tmp_path / picture), NOISE)
        hooks = [{"webhook": url} for url in urls]
        fovea("run", pipeline(tmp_path, {"decode": picture}, ALERTS, *hooks), expect=expect)

    with Receiver() as away, Receiver().start() as other:
        run("a.jpg", away.url + "/mistyped", expect=1)
        run("a.jpg", away.url, expect=1)
        run("a.jpg", other.url, away.url, expect=1)
        away.start()
        run("b.jpg", away.url)
    assert [Path(body["source"]).name for body in away.taken] == ["a.jpg"] * 3 + ["b.jpg"]
    assert len(other.taken) == 1 and not queued()


@pytest.mark.parametrize("path", ["", "/new"])
def test_steps_that_change_places_send_nothing_to_each_others_receiver(tmp_path, path):
    def run(*hooks, expect=0):
        steps = [{"webhook": {"url": url, "headers": {"X-For": who}}} for url, who in hooks]
        fovea("run", pipeline(tmp_path, frames(1), ALERTS, *steps), expect=expect)

    with Receiver() as away, Receiver().start() as other:
        run((away.url, "guard"), (other.url, "owner"), expect=1)
        away.start()
        run((other.url, "owner"), (away.url + path, "guard"))
    assert len(other.taken) == 2
    assert len(away.taken) == (1 if path else 2)


def test_a_queue_goes_with_its_camera_or_when_long_abandoned(tmp_path):
    state = Path(os.environ["XDG_STATE_HOME"], "fovea")
    for days in 29, 31:
        (folder := state / f"{days}.outbox").mkdir(parents=True)
        (folder / "1.json").touch()
        os.utime(folder, (time.time() - days * 86400,) * 2)
    with Receiver() as away:
        file = pipeline(tmp_path, CAMERA, ALERTS, {"webhook": away.url})
        with serve(tmp_path, file) as server:
            server.add(file.stem, "yard")
            wait_for(lambda: len({path.parent for path in queued()} - {folder}) == 3)
            server.remove("yard")
    left = {path.parent.name: path.read_text() for path in queued()}
    assert left.pop("29.outbox") == ""
    assert [json.loads(body)["stream"] for body in left.values()] == ["main"]


def test_every_alert_arrives_in_order_after_an_outage_a_stop_and_a_kill(tmp_path):
    with Receiver() as receiver:
        file = pipeline(tmp_path, CAMERA, ALERTS, {"webhook": receiver.url})
        with running(file) as stopped:
            stopped.wait_for(lambda: "output_down" in stopped.events and len(queued()) >= 3)
            stopped.interrupt()
        assert "wait on the disk" in stopped.err
        assert {path.stat().st_mode & 0o777 for path in queued()} == {0o600}
        earlier = len(queued())
        with running(file) as killed:
            killed.wait_for(lambda: len(alerted(killed.results)) >= 3)
            seen = alerted(killed.results)
            wait_for(lambda: len(queued()) >= earlier + len(seen))
        queued()[0].with_name("0" * 19 + ".json").write_text('{"id": "cut sh')
        with running(file) as last:
            last.wait_for(lambda: "output_down" in last.events)
            receiver.start()
            last.wait_for(lambda: "output_up" in last.events)
            wanted = alerted(stopped.results) + seen + alerted(last.results)
            wait_for(lambda: wanted[-1] in [body["utc"] for body in receiver.taken])
    got = [body["utc"] for body in receiver.taken]
    assert got == sorted(got) and set(wanted) <= set(got)
    assert "damaged" in last.err


def test_a_second_run_leaves_the_first_ones_queue_alone_and_a_later_run_takes_both(tmp_path):
    with Receiver() as receiver:
        file = pipeline(tmp_path, CAMERA, ALERTS, {"webhook": receiver.url})
        with running(file) as one, running(file) as two:
            wait_for(lambda: len({path.parent for path in queued()}) == 2)
            one.interrupt()
            two.interrupt()
        wanted = set(alerted(one.results + two.results))
        receiver.start()
        with running(file) as last:
            last.wait_for(lambda: wanted <= {body["utc"] for body in receiver.taken})
    assert len({body["id"] for body in receiver.taken}) == len(receiver.taken)


def test_it_retries_with_one_id_and_as_late_as_it_is_asked(tmp_path):
    answers = iter([(429, {"Retry-After": "1"}), 500])
    with Receiver(lambda body: next(answers, 200)).start() as receiver:
        file = pipeline(tmp_path, CAMERA, ALERTS, {"webhook": receiver.url})
        with running(file) as run:
            run.wait_for(lambda: len(receiver.taken) >= 3)
    first, second, third = receiver.posts[:3]
    assert first.body == second.body == third.body
    assert second.time - first.time >= 1
    assert numbers(receiver.taken) == sorted(numbers(receiver.taken))


def test_a_refused_event_is_dropped_and_a_large_one_loses_its_snapshot(tmp_path):
    def answer(body):
        return {0: 400, 2: 413 if "snapshot" in body else 200}.get(body["frame"], 200)

    with Receiver(answer).start() as receiver:
        file = pipeline(tmp_path, frames(6), ALERTS, {"webhook": receiver.url})
        assert "1 of 3 events did not reach" in fovea("run", file, expect=1).err
    assert [(body["frame"], "snapshot" in body) for body in receiver.taken] == [
        (2, False),
        (4, True),
    ]
    assert not queued()


def test_an_event_that_breaks_the_server_lets_the_others_pass(tmp_path):
    def answer(body):
        return 500 if not receiver.posts or body == receiver.posts[0].body else 200

    with Receiver(answer).start() as receiver:
        hook = {"webhook": {"url": receiver.url, "skip_after": 0.1}}
        with running(pipeline(tmp_path, CAMERA, ALERTS, hook)) as run:
            run.wait_for_message("keeps failing on it, and takes others")
    assert receiver.taken


def test_a_server_that_fails_on_all_loses_none(tmp_path):
    with Receiver(lambda body: 500 if len(receiver.posts) < 3 else 200).start() as receiver:
        hook = {"webhook": {"url": receiver.url, "skip_after": 0.1}}
        with running(pipeline(tmp_path, CAMERA, ALERTS, hook)) as run:
            run.wait_for(lambda: receiver.taken)
            refused = set(numbers(post.body for post in receiver.posts[:3]))
            run.wait_for(lambda: refused <= set(numbers(receiver.taken)))
    assert len(refused) == 2


def test_the_queue_is_bounded_and_keeps_the_newest(tmp_path):
    with Receiver() as receiver:
        hook = {"webhook": {"url": receiver.url, "max_megabytes": 0.002, "snapshot": False}}
        outcome = fovea("run", pipeline(tmp_path, frames(100), ALERTS, hook), expect=1)
    assert "50 of 50 events did not reach" in outcome.err
    assert 1500 < sum(path.stat().st_size for path in queued()) <= 2000
    assert '"frame":98,' in queued()[-1].read_text()


def test_neither_a_frozen_server_nor_a_bad_state_folder_holds_up_a_camera(tmp_path):
    thawed = threading.Event()
    (tmp_path / "file").touch()
    with Receiver(lambda body: thawed.wait(60) and 200).start() as receiver:
        file = pipeline(tmp_path, CAMERA, ALERTS, {"webhook": receiver.url})
        with running(file, env={"XDG_STATE_HOME": str(tmp_path / "file")}) as run:
            run.wait_for_results(40)
            thawed.set()
            run.wait_for(lambda: len(receiver.taken) >= 20)
    assert [body["utc"] for body in receiver.taken[:10]] == alerted(run.results)[:10]
    assert "its queue is in memory" in run.err


def test_it_verifies_certificates_and_follows_no_redirect(tmp_path):
    stem = self_signed(tmp_path / "server")
    with Receiver(certificate=stem).start() as secure:
        hook = {"url": secure.url}
        refusal = fovea("run", pipeline(tmp_path, frames(1), ALERTS, {"webhook": hook}), expect=1)
        assert "certificate was refused" in refusal.err and not secure.posts
        hook["ca_file"] = f"{stem}.pem"
        fovea("run", pipeline(tmp_path, frames(1), ALERTS, {"webhook": hook}))
        assert len(secure.taken) == 2
    with Receiver(lambda body: (307, {"Location": "/other"})).start() as moved:
        file = pipeline(tmp_path, frames(1), ALERTS, {"webhook": moved.url})
        assert "307, a redirect" in fovea("run", file, expect=1).err
    assert {post.path for post in moved.posts} == {"/hook"}


def test_no_secret_shows_in_a_message_a_graph_or_a_reply(tmp_path):
    with Receiver(lambda body: 403).start() as receiver:
        headers = {"X-Whatever": SECRET, "X-Camera": "main"}
        hook = {"webhook": {"url": f"{receiver.url}/{SECRET}?x={SECRET}", "headers": headers}}
        file = pipeline(tmp_path, CAMERA, ALERTS, hook)
        with serve(tmp_path, file) as server:
            stream = server.wait_for("main", "degraded")
            assert SECRET.encode() not in server.ask("GET", "/v1/streams/main/config").body
    assert f"127.0.0.1:{receiver.port}: the server answered 403" in stream["error"]
    assert stream["steps"][2]["properties"]["headers"] == "{X-Whatever: ***, X-Camera: ***}"
    graph = fovea("graph", file).out
    assert SECRET not in f"{stream} {graph} {server.log.read_text()} {queued()[0].read_text()}"


@pytest.mark.parametrize(
    ("properties", "words"),
    [
        ({"url": f"127.0.0.1/{SECRET}"}, "https://host/path"),
        ({"url": f"file:///{SECRET}"}, "https://host/path"),
        ({"headers": {"X-A": f"{SECRET}\r\nX-B: 1"}}, "a line break"),
        ({"headers": {f"X-A: {SECRET}": "1"}}, "no proper name"),
        ({"headers": f"Authorization: {SECRET}"}, "a map"),
    ],
)
def test_mistakes_are_named(tmp_path, properties, words):
    hook = {"webhook": {"url": "http://127.0.0.1:1/x"} | properties}
    message = fovea("check", pipeline(tmp_path, frames(1), hook), expect=2).err
    assert words in message and SECRET not in message
