"""How packets travel: order, branches, joins, skips, failures and interruption."""

import json
import signal
import subprocess
import threading
import time

import cv2
import pytest
from command import FOVEA, PROBES, fovea, write_pipeline
from toy import patch_finder, patches


def run(folder, *steps, **options):
    return fovea("run", write_pipeline(folder, steps, plugins=[PROBES]), **options)


def act(action, **settings):
    return {"act": {"action": action, **settings}}


def frames(results, key=None):
    return [result["frame"] for result in results if key is None or key in result]


def labels(result):
    return [item["label"] for item in result.get("objects", [])]


def test_a_parallel_step_keeps_the_order(tmp_path):
    outcome = run(tmp_path, "counter", act("wait", every=4, seconds="20ms"), "write_json")
    assert frames(outcome.results) == list(range(20))


def test_a_join_merges_by_id_and_never_waits_for_a_skipped_frame(tmp_path):
    results = run(
        tmp_path,
        "counter",
        act("tag", name="both", label="shared"),
        act("skip", every=2),
        act("tag", name="left", label="odd"),
        act("wait", seconds="2ms", **{"from": "both"}),
        act("tag", name="right", label="all"),
        {"write_json": {"from": ["left", "right"]}},
    ).results
    assert [labels(result) for result in results] == [
        ["shared", "all"],
        ["shared", "odd", "all"],
    ] * 10
    assert frames(results, "skipped") == []


def test_branches_do_not_see_each_other(tmp_path):
    outcome = run(
        tmp_path,
        "counter",
        act("tag"),
        {"write_json": {"path": "tagged.jsonl"}},
        {"write_json": {"from": "counter"}},
    )
    tagged = [json.loads(line) for line in (tmp_path / "tagged.jsonl").read_text().splitlines()]
    assert [labels(result) for result in tagged] == [["thing"]] * 20
    assert frames(outcome.results) == list(range(20)) and frames(outcome.results, "objects") == []


def test_a_skipped_frame_travels_on_marked(tmp_path):
    results = run(tmp_path, "counter", act("skip", every=5), act("tag"), "write_json").results
    assert frames(results, "skipped") == [0, 5, 10, 15]
    assert frames(results, "objects") == [i for i in range(20) if i % 5]


def test_when_acts_only_on_packets_with_the_event(tmp_path):
    event = act("event", every=8, label="alarm", name="rule")
    writer = {"write_json": {"when": "alarm", "path": "{event}/{frame}.json"}}
    run(tmp_path, "counter", event, writer)
    written = sorted((tmp_path / "alarm").iterdir())
    assert [path.name for path in written] == ["000000.json", "000008.json", "000016.json"]
    assert json.loads(written[1].read_text())["events"] == [{"type": "alarm", "step": "rule"}]


def test_a_step_can_end_or_fail_its_stream_and_spares_the_others(tmp_path):
    endless = {"counter": {"frames": 10**9}}
    streams = {
        "ends": [endless, act("end", at=30), "write_json"],
        "fails": [endless, act("fail", at=30), "write_json"],
        "spared": [{"counter": {"frames": 50, "period": "1ms"}}, "write_json"],
    }
    (tmp_path / "x.pipeline").write_text(json.dumps({"plugins": [str(PROBES)], "streams": streams}))
    outcome = fovea("run", "x.pipeline", cwd=tmp_path, expect=1)
    assert "x.pipeline:1: stream 'fails', step 'act': failed on purpose" in outcome.err
    for name, count in {"ends": 30, "fails": 30, "spared": 50}.items():
        assert frames([r for r in outcome.results if r["stream"] == name]) == list(range(count))


def test_a_live_source_drops_the_oldest_and_counts_them(tmp_path):
    camera = {"counter": {"frames": 200, "period": "1ms", "live": True}}
    outcome = run(tmp_path, camera, act("wait", seconds="50ms"), "write_json")
    seen = frames(outcome.results)
    assert seen == sorted(seen) and seen[-1] == 199 and len(seen) < 200
    assert f", {200 - len(seen)} dropped" in outcome.err
    assert frames(outcome.results, "utc") == seen


def test_a_corrupt_picture_fails_alone(tmp_path):
    good = cv2.imencode(".jpg", patches(200, 100, red=(20, 20, 90, 80)))[1].tobytes()
    (tmp_path / "in").mkdir()
    for name, content in {"a": good, "b": good[: len(good) // 2], "c": good}.items():
        (tmp_path / "in" / f"{name}.jpg").write_bytes(content)
    steps = [{"decode": {"uri": "in"}}, {"infer": {"model": patch_finder(tmp_path)}}, "boxes"]
    outcome = run(tmp_path, *steps, "write_json", expect=1)
    assert [labels(result) for result in outcome.results] == [["red"], [], ["red"]]
    assert frames(outcome.results, "error") == [1] and "b.jpg" in outcome.err


def interrupt(folder, steps, number=signal.SIGINT):
    """Signals the command once it has printed a result."""
    path = write_pipeline(folder, steps, plugins=[PROBES])
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([FOVEA, "run", path], **pipes) as process:
        first = process.stdout.readline()
        time.sleep(0.2)
        process.send_signal(number)
        watchdog = threading.Timer(30, process.kill)
        watchdog.start()
        lines = [first, *process.stdout]
        watchdog.cancel()
        return process.wait(), [json.loads(line) for line in lines], process.stderr.read()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_finishes_the_outputs(tmp_path, number):
    source = {"counter": {"frames": 10**9, "period": "5ms"}}
    steps = [source, "write_json", {"write_video": {"path": "out.mp4"}}]
    code, results, errors = interrupt(tmp_path, steps, number)
    assert code == 128 + number and "interrupted before its end" in errors, errors
    video, count = cv2.VideoCapture(str(tmp_path / "out.mp4")), 0
    while video.grab():
        count += 1
    assert frames(results) == list(range(count)) and count > 0


def test_a_signal_ends_a_long_wait_and_outlasts_a_hung_plugin(tmp_path):
    waiting = ["counter", act("wait", at=3, seconds="1h"), "write_json"]
    code, results, _ = interrupt(tmp_path, waiting)
    assert (code, frames(results)) == (130, [0, 1, 2])
    code, results, errors = interrupt(tmp_path, ["counter", act("hang", at=3), "write_json"])
    assert (code, frames(results)) == (1, [0, 1, 2]) and "stuck in step 'act'" in errors


def test_a_signal_gets_past_a_reader_that_has_paused(tmp_path):
    path = write_pipeline(
        tmp_path, [{"counter": {"frames": 10**9}}, "write_json"], plugins=[PROBES]
    )
    with subprocess.Popen([FOVEA, "run", path], stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        time.sleep(0.2)
        process.send_signal(signal.SIGINT)
        assert process.wait(30) == 130
