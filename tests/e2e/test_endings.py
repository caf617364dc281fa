"""However a stream ends, its outputs are finished and its counts come out; a live one restarts."""

import json
import os
import signal
import subprocess
from pathlib import Path

import pytest
from command import FOVEA, PROBES, fovea
from live import (
    CAMERA,
    COUNT,
    CROSSING,
    burst,
    events_of,
    frames_of,
    pipeline,
    results_in,
    total_of,
)
from rest import serve, write_file
from servers import Watched, running, wait_for

COUNTS = {"write_json": {"path": "out/counts.jsonl", "when": "count"}}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def crossings(results):
    return len(events_of(results, "cross"))


@pytest.mark.parametrize("command", [["run"], ["serve", "--port", "0"]], ids=lambda c: c[0])
@pytest.mark.parametrize("names", ["HUP", "QUIT", "USR1", "TERM TERM", "INT INT", "TERM HUP"])
def test_a_signal_loses_no_count(command, names):
    path = pipeline(CAMERA, CROSSING, COUNT, {"write_coco": "a.json"}, "write_json")
    with Watched("env", "--default-signal", FOVEA, *command, path) as run:
        run.wait_for_results(10)
        if names == "HUP" and "serve" in command:
            run.process.send_signal(signal.SIGHUP)
            run.wait_for_message("reloaded")
            names = "TERM"
        for name in names.split():
            run.process.send_signal(signal.Signals[f"SIG{name}"])
            run.wait_for_message("interrupted")
        run.finish()
    assert total_of(run.results) == crossings(run.results) > 0
    assert len(json.loads(Path("a.json").read_text())["images"]) == len(frames_of(run.results))


def test_a_hangup_passes_by_under_nohup():
    with Watched("nohup", FOVEA, "run", pipeline(CAMERA, "write_json")) as run:
        run.wait_for_results(1)
        run.process.send_signal(signal.SIGHUP)
        run.wait_for_results(20)
        assert "interrupted" not in run.err


@pytest.mark.parametrize("place", [0, 1], ids=["before", "after"])
@pytest.mark.parametrize(("action", "code"), [("fail", 1), ("end", 0)])
def test_a_step_that_ends_the_stream_loses_no_count(action, code, place):
    """After `count`, it swallows the very frame on which a period closes."""
    steps = [{"count": {"period": 1}}]
    steps.insert(place, {"act": {"action": action, "at": 20}})
    source = {"counter": {"frames": 100}}
    path = pipeline(source, CROSSING, *steps, {"write_coco": "a.json"}, "write_json")
    results = fovea("run", path, expect=code).results
    periods = [(e["data"]["start"], e["data"]["total"]) for e in events_of(results, "count")]
    assert periods == ([(0, 2), (1, 2), (2, 1)] if place else [(0, 2), (1, 3)])
    assert crossings(results) == 5
    assert frames_of(results) == list(range(20))
    assert len(json.loads(Path("a.json").read_text())["images"]) == 20


@pytest.mark.parametrize("writer", [COUNTS, "write_json"], ids=["beside", "state folder"])
def test_counts_survive_sigkill_and_come_out_once(writer):
    def run(source, **options):
        outcome = fovea("run", pipeline(source, CROSSING, COUNT, "trip", writer), **options)
        return events_of(outcome.results + results_in("out/counts.jsonl"), "count")

    slow = {"counter": {"frames": 100, "period": "30ms", "live": True}}
    Path("trip-main-14").touch()
    assert run(slow, expect=-signal.SIGKILL) == []
    recovered, *later = (event["data"] for event in run(burst(1)))
    assert (recovered["total"], recovered["partial"], recovered["recovered"]) == (3, True, True)
    assert recovered["counts"] == [{"type": "cross", "name": "door", "count": 3}]
    assert recovered["end_utc"] < later[0]["start_utc"] and later[0]["total"] == 1
    assert ["recovered" in event["data"] for event in run(burst(1))].count(True) == (
        writer is COUNTS
    )
    assert not [*Path().rglob("*state"), *Path(os.environ["XDG_STATE_HOME"]).rglob("*state")]


def test_a_last_count_that_could_not_be_written_comes_out_at_the_next_start():
    Path("out").mkdir()
    blocked = {"write_json": {"path": "out/counts/a.jsonl", "when": "count"}}
    path = pipeline(burst(8), {"write_json": "out/all.jsonl"}, CROSSING, COUNT, blocked)
    Path("out/counts").touch()
    assert "1 dropped by 'write_json#2'" in fovea("run", path, expect=1).err
    os.remove("out/counts")
    fovea("run", path)
    frames = frames_of(results_in("out/all.jsonl"))
    assert total_of(results_in("out/counts/a.jsonl")) == sum(frame % 5 == 0 for frame in frames)


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_events_that_wait_for_an_output_outlast_the_run_and_reach_no_other_twice(ending):
    Path("out").touch()
    steps = [CROSSING, {"write_json": {"path": "out/a.jsonl", "when": "cross"}}, "write_json"]
    with running(pipeline(CAMERA, *steps)) as first:
        first.wait_for_results(250)
        first.process.send_signal(ending)
        first.process.wait()
    os.remove("out")
    assert crossings(fovea("run", pipeline(burst(1), *steps)).results) == 1
    *kept, _ = results_in("out/a.jsonl")
    seen = [result["utc"] for result in first.results if crossings([result])]
    assert [result["utc"] for result in kept] == seen[: len(kept)]
    assert events_of(kept, "cross") == events_of(first.results, "cross")[: len(kept)]
    assert len(kept) == len(seen) if ending == signal.SIGTERM else len(kept) > 1
    fovea("run", pipeline(burst(1), *steps))
    assert len(results_in("out/a.jsonl")) == len(kept) + 2


def test_one_writer_that_is_down_repeats_no_count_in_another():
    Path("video").touch()
    path = pipeline(burst(3), CROSSING, COUNT, COUNTS, {"write_video": "video/a.mp4"})
    for _ in range(2):
        fovea("run", path, expect=1)
    assert total_of(results_in("out/counts.jsonl")) == 2


@pytest.mark.parametrize("text", ["junk", 'fovea-state 1\n{"tor', "fovea-state 1\n[]\n"])
def test_a_damaged_state_is_told_and_stops_nothing(text):
    with running(pipeline(CAMERA, CROSSING, COUNT, COUNTS)):
        [state] = wait_for(lambda: [p for p in Path().glob("out/*state") if p.stat().st_size])
    state.write_text(text)
    path = pipeline(burst(3), CROSSING, COUNT, COUNTS)
    assert "damaged" in fovea("run", path).err and total_of(results_in("out/counts.jsonl")) == 1


def test_a_live_stream_that_fails_restarts_with_back_off():
    steps = [CAMERA, CROSSING, "trip", COUNT, {"scribe": {"path": "out/a.txt"}}, "write_json"]
    with running(pipeline(*steps)) as run:
        for count in (1, 2):
            run.wait_for_results(5)
            Path("fail").touch()
            run.wait_for(lambda count=count: len(events_of(run.results, "restart")) == count)
        run.wait_for_results(5)
        run.interrupt(expect=1)
    assert "restarts in 1 s" in run.err and "restarts in 2 s" in run.err and "2 restarts" in run.err
    assert "step 'trip': tripped" in events_of(run.results, "restart")[0]["data"]["reason"]
    frames = frames_of(run.results)
    assert frames == sorted(set(frames)) and total_of(run.results) == crossings(run.results)
    assert sum("discontinuity" in result for result in run.results) == 2
    written = [int(line) for path in Path("out").glob("*.txt") for line in path.read_text().split()]
    assert sorted(written) == frames, "a user's writer replaced its file"


def test_the_server_shows_a_restart(tmp_path):
    with serve(tmp_path, write_file(tmp_path, "door", [CAMERA, "trip"])) as server:
        server.wait_for("door", frames=2)
        Path("fail").touch()
        assert "tripped" in server.wait_for("door", "restarting")["error"]
        stream = server.wait_for("door", "running")
        assert stream["restarts"] == 1 and "error" not in stream
        assert 'restarts_total{stream="door",pipeline="door"} 1' in str(
            server.ask("GET", "/metrics").body
        )


def test_a_stream_that_never_worked_or_has_opted_out_stays_failed():
    fails = [{"act": {"action": "fail", "every": every}} for every in (1, 7)]
    skip_first = {"act": {"action": "skip", "at": 0}}
    streams = {
        "never": [CAMERA, fails[0]],
        "opted": {"steps": [CAMERA, skip_first, fails[1]], "restart": False},
    }
    Path("x.pipeline").write_text(json.dumps({"plugins": [str(PROBES)], "streams": streams}))
    err = fovea("run", "x.pipeline", expect=1).err
    assert err.count("failed on purpose") == 2 and "restart" not in err


def test_a_plugin_that_crashes_is_named():
    Path("segv-main-3").touch()
    path = pipeline("counter", {"trip": {"name": "mine"}})
    done = subprocess.run(
        ["prlimit", "--core=0", FOVEA, "run", path], capture_output=True, text=True
    )
    assert done.returncode in (-signal.SIGSEGV, 99)  # the latter is AddressSanitizer's
    assert "stream 'main', step 'mine': plugin 'trip' has crashed (SIGSEGV)" in done.stderr
