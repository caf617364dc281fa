"""Files that the released build wrote, with today's build."""

import csv
import json
import os
import shutil
from pathlib import Path

import pytest
from release import MTIME, WITH_PROBES, json_lines, like, load, unpack

from e2e.command import fovea
from e2e.jobs import snapshot
from e2e.media import read_frames, read_picture

INPUTS, JOBS, MODELS = load("inputs"), load("jobs"), load("models")
OUT = Path("out")


@pytest.fixture(autouse=True)
def inputs(tmp_path, monkeypatch):
    unpack(INPUTS | dict.fromkeys(["a.mp4", "b.mp4", "c.mp4"], INPUTS["clip.mp4"]), tmp_path)
    monkeypatch.chdir(tmp_path)


def outputs():
    """Pictures and videos are decoded, since another machine's encoders wrote the old ones."""
    readers = {
        ".png": lambda path: read_picture(path).tolist(),
        ".mp4": lambda p: len(read_frames(p)),
    }
    return {
        name: readers.get(Path(name).suffix, Path.read_bytes)(OUT / name) for name in snapshot(OUT)
    }


@pytest.mark.parametrize("flags", [["--resume"], []], ids=["resume", "plain"])
@pytest.mark.parametrize(
    ("name", "finished"),
    [("pictures", "00010.png"), ("model", "drawn/00010.png"), ("videos", "a.mp4")],
)
def test_a_half_done_job_ends_as_an_uninterrupted_one(name, finished, flags, tmp_path):
    arguments, files = JOBS[name]["arguments"], JOBS[name]["files"]
    unpack({"job.pipeline": files["job.pipeline"]}, tmp_path)
    fovea("run", *arguments, env=WITH_PROBES)
    # A finished video's results stay as they are, even if today's tracker would give others.
    expected = outputs() | ({"a.jsonl": files["out/a.jsonl"].encode()} if name == "videos" else {})
    shutil.rmtree(OUT)

    unpack(files, tmp_path)
    fovea("run", *arguments, *flags, env=WITH_PROBES)
    assert outputs() == expected
    assert (OUT / finished).stat().st_mtime_ns == MTIME, "it began again"


@pytest.mark.parametrize("changed", ["models/yolox-nano.onnx", "photos/00004.png", "out/all.csv"])
def test_a_journal_still_guards_its_job(changed, tmp_path):
    unpack(JOBS["model"]["files"] | {changed: INPUTS["models/yunet.onnx"]}, tmp_path)
    before = snapshot(OUT)
    arguments = JOBS["model"]["arguments"]
    assert "changed" in fovea("run", *arguments, "--resume", env=WITH_PROBES, expect=2).err
    assert snapshot(OUT) == before


@pytest.mark.parametrize("card", MODELS["results"])
def test_a_drafted_or_converted_model_finds_what_it_did(card, tmp_path):
    unpack(MODELS["files"], tmp_path)
    results = fovea("run", "detect.pipeline", "--set", f"model={card}").results
    assert like(results, MODELS["results"][card]) == MODELS["results"][card]


def test_tuned_settings_apply_and_tune_knows_the_file_for_its_own(tmp_path):
    unpack(load("settings"), tmp_path)
    done = fovea("run", "slow.pipeline", "--settings", "slow.settings", env=WITH_PROBES)
    assert len(done.results) == 8 and not Path("careful.jsonl").exists()
    short = "--set", "counter.frames=1"
    assert "too few frames" in fovea("tune", "slow.pipeline", *short, env=WITH_PROBES, expect=1).err


@pytest.mark.parametrize("limit", ["age=1h", "megabytes=0.000001", "megabytes=1000"])
def test_limits_reach_the_old_runs_recordings(limit, tmp_path):
    unpack(files := load("retention"), tmp_path)
    old = {name for name in files if name.endswith(".mp4")}
    os.utime(edited := "kept/clip-000002.mp4", ns=(MTIME, MTIME + 1))
    fovea("run", "record.pipeline", "a.mp4", "--set", limit)
    left = {name for name in old if Path(name).exists()}
    assert len(old) == 4 and left == (old if limit == "megabytes=1000" else {edited})


def rows_of(table):
    """An event's last cell is JSON, which may gain keys as a line of JSON may."""
    return [
        [*cells, json.loads(last or "{}") if last[:1] in ("", "{") else last]
        for *cells, last in csv.reader(table.splitlines())
    ]


def test_appending_keeps_the_old_bytes_and_the_old_form(tmp_path):
    """The input is the old run's, so the old rows must come again."""
    unpack(files := load("appended"), tmp_path)
    fovea("run", "append.pipeline")
    added = {}
    for name, content in snapshot(OUT).items():
        old = files[f"out/{name}"].encode()
        assert content.startswith(old)
        added[name] = content[len(old) :].decode()
    # One smoothed box has since moved by a tenth of a pixel.
    for name in ("out/all.jsonl", "out/objects.csv"):
        files[name] = files[name].replace("8.0,20.0,40.0,60.0", "8.0,19.9,40.0,59.9")
    old_lines = json_lines(files["out/all.jsonl"])
    assert like(json_lines(added["all.jsonl"]), old_lines) == old_lines
    for name in ("objects.csv", "events.csv"):
        _, *old_rows = rows_of(files[f"out/{name}"])
        assert like(rows_of(added[name]), old_rows) == old_rows
