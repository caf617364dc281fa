"""A live stream adds to its outputs, locks them, and outlives their rotation and their faults."""

import csv
import json
import os
import resource
import shutil
import signal
import subprocess
from pathlib import Path

import cv2
import numpy as np
import pytest
from command import FOVEA, fovea
from jobs import can_isolate
from live import CAMERA, CROSSING, burst, events_of, frames_of, pipeline, results_in
from media import probe
from rest import serve, until, write_file
from servers import running, wait_for
from toy import constant_model


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


def rows_in(path):
    with open(path, encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def writers():
    infer = {"infer": constant_model(Path("m.onnx"), 8, out=np.zeros((1, 4)))}
    return {
        "json": [{"write_json": "out/a.jsonl"}],
        "json by frame": [{"write_json": "out/{frame}.json"}],
        "csv": ["act", {"write_csv": "out/a.csv"}],
        "coco": ["act", {"write_coco": "out/a.json"}],
        "payload": ["encode", {"write_payload": "out/a.bin"}],
        "images": [{"write_images": "out/{frame}.png"}],
        "tensors": [infer, {"write_tensors": "out/{frame}.safetensors"}],
        "video": [{"write_video": "out/a.mp4"}],
        "segments": [{"write_video": {"path": "out/{frame}.mp4", "segment": 0.5}}],
        "clips": [CROSSING, {"write_clips": {"path": "out/{frame}.mp4", "events": "cross"}}],
        "gst": [{"gst": {"launch": "filesink location=out/a.raw"}}],
        "a user's": ["act", {"tally": {"path": "out/a.txt"}}],
    }


KINDS = ["json", "json by frame", "csv", "coco", "payload", "images", "tensors", "video"]
KINDS += ["segments", "clips", "gst", "a user's"]


@pytest.mark.parametrize("kind", KINDS)
def test_a_second_run_keeps_all_that_the_first_wrote(kind):
    path = pipeline(burst(12), *writers()[kind])
    os.mkdir("out")
    fovea("run", path)
    first = contents("out")
    for name in first:
        os.chmod(f"out/{name}", 0o600)
    fovea("run", path)
    both = contents("out")
    assert first and all(
        any(new.startswith(old) for new in both.values()) for old in first.values()
    )
    assert sum(map(len, both.values())) > sum(map(len, first.values()))
    assert all(os.stat(f"out/{name}").st_mode & 0o777 == 0o600 for name in first)


def test_the_named_video_is_the_latest_and_a_table_keeps_one_header():
    steps = [{"write_video": "out/a.mp4"}, {"write_csv": "a.csv"}]
    for frames in (3, 2):
        fovea("run", pipeline(burst(frames), *steps))
    [earlier] = Path("out").glob("a-20*Z.mp4")
    lengths = [len(probe(path)["times"]) for path in (earlier, "out/a.mp4")]
    assert [int(row["frame"]) for row in rows_in("a.csv")] == [0, 1, 2, 0, 1] and lengths == [3, 2]


def test_a_table_with_other_columns_is_kept_aside():
    Path("a.csv").write_text("other,columns\n1,2\n")
    fovea("run", pipeline(burst(2), {"write_csv": "a.csv"}))
    [earlier] = Path().glob("a-*.csv")
    assert earlier.read_text() == "other,columns\n1,2\n" and len(rows_in("a.csv")) == 2


@pytest.mark.parametrize("live", [True, False])
@pytest.mark.parametrize("kind", ["json", "csv", "coco", "payload", "video"])
def test_a_second_run_is_kept_off_a_file(kind, live):
    steps = writers()[kind]
    with running(pipeline(CAMERA, *steps, "write_json")) as run:
        run.wait_for(lambda: any(path.stat().st_size for path in Path().glob("out/*")))
        before = contents("out")
        second = pipeline(burst(5) if live else {"counter": {"frames": 5}}, *steps)
        assert "another run is writing" in fovea("run", second, expect=1).err
        run.interrupt()
    after = contents("out")
    assert after.keys() == before.keys() and all(after[n].startswith(before[n]) for n in after)


def empty(path):
    shutil.copy(path, f"{path}.1")
    os.truncate(path, 0)


@pytest.mark.parametrize("rotate", [lambda path: os.rename(path, f"{path}.1"), os.remove, empty])
def test_a_file_that_is_rotated_or_deleted_is_begun_again(rotate):
    names = ["a.jsonl", "a.csv", "a.mp4", "a.json"]
    steps = zip(("write_json", "write_csv", "write_video", "write_coco"), names, strict=True)
    path = pipeline(CAMERA, "act", *({plugin: name} for plugin, name in steps), "write_json")

    def all_written():
        return all(Path(name).exists() and Path(name).stat().st_size for name in names)

    with running(path) as run:
        run.wait_for(all_written)
        run.process.send_signal(signal.SIGSTOP)  # so that no write is half done
        os.waitpid(run.process.pid, os.WUNTRACED)
        for name in names:
            os.chmod(name, 0o600)
            rotate(name)
        run.process.send_signal(signal.SIGCONT)
        run.wait_for_results(10)
        run.wait_for(all_written)
        run.process.terminate()
        run.process.wait()
    last = frames_of(run.results)[-1]
    assert frames_of(results_in("a.jsonl"))[-1] == last
    assert len(probe("a.mp4")["times"]) > 0 and Path("a.csv").read_text().endswith("\n")
    assert all(os.stat(name).st_mode & 0o777 == 0o600 for name in names)
    if rotate is not empty:  # a write may have been about to happen, and it precedes the header
        assert int(rows_in("a.csv")[-1]["frame"]) == last
        assert json.loads(Path("a.json").read_text())["images"][-1]["file_name"] == f"{last:06}.jpg"
    if rotate not in (os.remove, empty):
        assert frames_of(results_in("a.jsonl.1") + results_in("a.jsonl")) == frames_of(run.results)
        assert json.loads(Path("a.json.1").read_text())["images"]


def test_results_and_snapshots_wait_for_a_folder_while_the_other_steps_go_on():
    Path("out").touch()
    steps = [{"write_json": {"path": "out/a.jsonl", "name": "lines"}}]
    steps += [{"write_images": {"path": "out/{frame}.png", "when": "cross"}}, "write_json"]
    with running(pipeline(CAMERA, CROSSING, *steps)) as run:
        run.wait_for(lambda: len(events_of(run.results, "output_down")) == 2)
        run.wait_for_results(20)
        os.remove("out")
        run.wait_for(lambda: len(events_of(run.results, "output_up")) == 2)
        run.interrupt()
    down = {e["step"]: e["data"]["reason"] for e in events_of(run.results, "output_down")}
    assert down.keys() == {"lines", "write_images"} and "Not a directory" in down["lines"]
    assert results_in("out/a.jsonl") == run.results
    crossings = [frame for frame in frames_of(run.results) if frame % 5 == 0]
    assert sorted(int(path.stem) for path in Path("out").glob("*.png")) == crossings
    assert run.err.count("trying again") == 2


def test_a_full_disk_costs_video_but_no_line():
    """A limit on the size of files stands in for it."""
    lines = {"write_json": {"path": "a.jsonl", "name": "lines"}}
    steps = [lines, {"resize": {"width": 640}}, {"write_video": "a.mp4"}]
    with running(pipeline(CAMERA, *steps, "write_json")) as run:
        run.wait_for_results(1)
        resource.prlimit(run.process.pid, resource.RLIMIT_FSIZE, (500, -1))
        run.wait_for(lambda: len(events_of(run.results, "output_down")) == 2)
        resource.prlimit(run.process.pid, resource.RLIMIT_FSIZE, (-1, -1))
        run.wait_for(lambda: len(events_of(run.results, "output_up")) == 2)
        run.interrupt(expect=1)
    assert results_in("a.jsonl") == run.results
    dropped = {e["step"]: e["data"]["dropped"] for e in events_of(run.results, "output_up")}
    filmed = sum(len(probe(path)["times"]) for path in Path().glob("*.mp4"))
    assert dropped["lines"] == 0 < dropped["write_video"]
    assert filmed + dropped["write_video"] == len(frames_of(run.results))


def test_an_outage_shows_in_the_health_and_the_metrics(tmp_path):
    Path("out").touch()
    path = write_file(tmp_path, "door", [CAMERA, {"write_json": "out/a.jsonl"}])
    gauge = 'fovea_step_down{stream="door",pipeline="door",step="write_json"}'
    with serve(tmp_path, path) as server, server.follow("?after=0") as events:
        assert "Not a directory" in server.wait_for("door", "degraded", frames=5)["error"]
        assert server.get("/health")["status"] == "degraded"
        assert f"{gauge} 1" in server.ask("GET", "/metrics").body.decode()
        os.remove("out")
        until(lambda: server.get("/health")["status"] == "ok")
        assert f"{gauge} 0" in server.ask("GET", "/metrics").body.decode()
        assert [next(events)["data"]["type"] for _ in range(2)] == ["output_down", "output_up"]


def test_a_reader_that_has_gone_ends_a_live_stream():
    command = [FOVEA, "run", pipeline(CAMERA, "write_json")]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        for _ in range(5):
            process.stdout.readline()
        process.stdout.close()
        assert process.wait(30) == 1 and b"Broken pipe" in process.stderr.read()


def test_a_file_job_fails_if_its_output_is_deleted():
    source = {"counter": {"frames": 10**9, "period": "10ms"}}
    with running(pipeline(source, {"write_json": "a.jsonl"})) as run:
        wait_for(lambda: results_in("a.jsonl"))
        os.remove("a.jsonl")
        run.interrupt(expect=1)
    assert "a.jsonl was deleted" in run.err


def test_gstreamers_numbered_files_count_on():
    Path("out").mkdir()
    path = pipeline(burst(2), {"gst": {"launch": "multifilesink location=out/%03d.raw"}})
    for _ in range(2):
        fovea("run", path)
    assert sorted(contents("out")) == ["000.raw", "001.raw", "002.raw", "003.raw"]


def test_a_server_keeps_the_results_of_pictures_that_an_earlier_one_took(tmp_path):
    path = write_file(tmp_path, "photos", ["input", {"write_json": "a.jsonl"}, "output"])
    picture = cv2.imencode(".png", np.zeros((8, 8), np.uint8))[1].tobytes()
    for _ in range(2):
        with serve(tmp_path, path) as server:
            server.ask("POST", "/v1/streams/photos/pictures", picture)
    assert frames_of(results_in("a.jsonl")) == [0, 0]


@pytest.mark.skipif(not can_isolate(), reason="needs user namespaces")
def test_a_data_set_is_whole_when_the_disk_is_full():
    Path("out").mkdir()
    path = pipeline({"counter": {"frames": 5000}}, "act", {"write_coco": "out/a.json"})
    script = 'mount -t tmpfs -o size=64k none out && "$@"; cp out/a.json .'
    command = ["unshare", "-rm", "sh", "-c", script, "sh", FOVEA, "run", path]
    assert "No space left" in subprocess.run(command, capture_output=True, text=True).stderr
    assert 100 < len(json.loads(Path("a.json").read_text())["images"]) < 5000
