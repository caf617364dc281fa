"""Runs that are killed at chosen frames, or run out of room, and are then resumed."""

import fcntl
import json
import os
import resource
import shutil
import signal
import subprocess
import tempfile
import time
from hashlib import sha256
from pathlib import Path

import pytest
from command import FOVEA, PROBES, fovea, write_pipeline
from jobs import WRITERS, make_job, make_photos, snapshot
from media import clip
from toy import patch_finder

OFTEN = ("--checkpoint", "0.000001")
OUT, JOURNAL = Path("out"), Path("out/.all.jsonl.fovea-journal")
LINES = [{"write_json": "out/all.jsonl"}]


@pytest.fixture
def tmp_path():
    """In memory, since each checkpoint waits for all that other tests have written to the disk."""
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        yield Path(folder)


@pytest.fixture(autouse=True)
def colours(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return make_photos(tmp_path / "photos", range(20))


def uninterrupted(*arguments, expect=0):
    fovea("run", *arguments, expect=expect)
    assert not list(OUT.rglob("*journal"))
    outputs = snapshot(OUT)
    shutil.rmtree(OUT)
    return outputs


def crash(frame, *arguments, stream="main"):
    Path(f"trip-{stream}-{frame}").touch()
    return fovea("run", *arguments, *OFTEN, expect=-signal.SIGKILL)


def test_every_writer_ends_as_if_nothing_had_happened(tmp_path, colours):
    job = make_job(tmp_path)
    expected = uninterrupted(job)
    crash(3, job)
    assert "after 3 of 20" in crash(9, job, "--resume").err
    crash(19, job, "--resume")
    for path in (OUT / "all.jsonl", OUT / "all.csv", OUT / "coco.json", JOURNAL):
        with path.open("a") as file:
            file.write('{"torn')
    (OUT / "drawn/00019.png.part").touch()
    (OUT / "raw/000019.safetensors.part").touch()
    assert "1 frame in" in fovea("run", job, "--resume").err
    assert snapshot(OUT) == expected

    results = map(json.loads, (OUT / "all.jsonl").read_text().splitlines())
    assert [sorted(found["label"] for found in r["objects"]) for r in results] == colours
    assert "0 frames in 0.0 s (0.0 a second), 20 done earlier" in fovea("run", job, "--resume").err
    assert snapshot(OUT) == expected


def test_a_users_writer_takes_part(tmp_path, colours):
    job = make_job(tmp_path, [{"tally": {"path": "out/tally.txt"}}])
    crash(11, job)
    assert "11 done earlier" in fovea("run", job, "--resume").err
    totals = [sum(map(len, colours[: count + 1])) for count in range(20)]
    assert list(map(int, (OUT / "tally.txt").read_text().split())) == totals


@pytest.mark.parametrize("more", [0, 3])
def test_the_end_of_a_job_is_undone_for_more_inputs_or_if_it_was_not_noted(tmp_path, more):
    job = make_job(tmp_path)
    fovea("run", job, "--resume")
    [journal] = OUT.rglob("*journal")
    make_photos(tmp_path / "photos", range(20, 20 + more))
    if not more:
        journal.write_text(journal.read_text()[:-5])
    assert f"after 20 of {20 + more}" in fovea("run", job, "--resume").err
    resumed = snapshot(OUT)
    assert resumed == uninterrupted(job)


def test_the_end_of_an_output_that_was_edited_is_not_undone(tmp_path):
    job = make_job(tmp_path, [{"write_coco": "out/coco.json"}])
    fovea("run", job, "--resume")
    edit(OUT / "coco.json", '"green"', '"GREEN"')
    make_photos(tmp_path / "photos", [20])
    assert "out/coco.json has changed" in fovea("run", job, "--resume", expect=2).err


def test_odd_names_and_failures_are_remembered(tmp_path):
    odd = os.fsdecode(b'photos/0 %41 "\xff\n.png')
    os.rename("photos/00000.png", odd)
    Path("photos/00001.png").write_text("no picture")
    shutil.copy("photos/00002.png", "photos/00007.jpg")
    job = make_job(tmp_path, [*LINES, WRITERS[-1]])
    expected = uninterrupted(job, expect=1)
    crash(8, job)
    err = fovea("run", job, "--resume", expect=1).err
    assert "1 failed earlier" in err and "already written for photos/00007.jpg" in err
    assert snapshot(OUT) == expected


def test_a_data_set_remembers_the_names_that_are_taken(tmp_path):
    for folder in ("photos/a", "photos/b"):
        make_photos(tmp_path / folder, range(2))
    job = make_job(tmp_path, [{"write_coco": "out/coco.json"}])
    crash(2, job, "--set", "input=photos/*/*.png")
    assert "after 2 of 4" in fovea("run", job, "--set", "input=photos/*/*.png", "--resume").err
    names = [image["file_name"] for image in json.loads((OUT / "coco.json").read_text())["images"]]
    assert names == ["00000.png", "00001.png", "photos/b/00000.png", "photos/b/00001.png"]


def test_a_full_disk_tears_no_line(tmp_path):
    job = make_job(tmp_path, [*LINES, {"write_csv": "out/all.csv"}])
    expected = uninterrupted(job)
    done = subprocess.run(
        [FOVEA, "run", job, "--resume", "--checkpoint", "100"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)),
        capture_output=True,
        text=True,
    )
    assert done.returncode == 1 and "cannot write to out/all.jsonl" in done.stderr
    for name, text in snapshot(OUT).items():
        assert text.endswith(b"\n") and expected[name].startswith(text)
    fovea("run", job, "--resume")
    assert snapshot(OUT) == expected


def test_finished_videos_stay_and_the_others_carry_on(tmp_path):
    videos = [clip(tmp_path / f"{name}.mp4").name for name in "abc"]
    writers = [
        {"write_json": "out/${stream}.jsonl"},
        {"write_video": {"path": "out/${stream}.mp4"}},
    ]
    job = [make_job(tmp_path, ["track", *writers]), *videos]
    expected = uninterrupted(*job)
    crash(6, *job, "--at-once", "1", stream="b")
    assert not (OUT / "c.jsonl").exists()
    written = (OUT / "a.mp4").stat().st_mtime_ns
    err = fovea("run", *job, "--resume").err
    assert "a: 0 frames" in err and "b: 4 frames" in err and "c: 10 frames" in err
    assert snapshot(OUT) == expected and (OUT / "a.mp4").stat().st_mtime_ns == written
    os.utime("a.mp4", (1, 1))
    assert "'decode.uri (size@time)' has changed" in fovea("run", *job, "--resume", expect=2).err


def test_a_tracker_sees_the_finished_pictures_again_and_the_writers_do_not(tmp_path):
    job = make_job(tmp_path, ["track", *LINES])
    expected = uninterrupted(job)
    crash(9, job, "--resume")
    err = fovea("run", job, "--resume").err
    assert "step 'track' has to see those again" in err and "11 frames" in err
    assert snapshot(OUT) == expected


def interrupt(frame, *arguments):
    """Signals the command at about that frame, long before its first checkpoint is due."""
    Path(f"term-main-{frame}").touch()
    return fovea("run", *arguments, expect=128 + signal.SIGTERM)


@pytest.mark.parametrize("before", [[], ["track"]], ids=str)
@pytest.mark.parametrize("source", ["photos", "a.mp4"])
def test_the_same_command_carries_on_after_an_interruption(tmp_path, source, before):
    clip(tmp_path / "a.mp4", frames=40)
    make_photos(tmp_path / "photos", range(20, 40))
    writers = [
        *before,
        *LINES,
        {"write_coco": "out/coco.json"},
        {"write_images": "out/{frame}.png"},
    ]
    job = [make_job(tmp_path, writers), "--set", f"input={source}"]
    expected = uninterrupted(*job)
    interrupt(3, *job)
    done = (OUT / "all.jsonl").read_text().count('"frame":')
    assert len(json.loads((OUT / "coco.json").read_text())["images"]) == done
    first = (OUT / "000000.png").stat().st_ino

    err = fovea("run", *job).err
    assert f"main: {40 - done} frames" in err and f"{done} done earlier" in err
    assert snapshot(OUT) == expected and (OUT / "000000.png").stat().st_ino == first
    assert not JOURNAL.exists()
    assert "main: 40 frames" in fovea("run", *job).err


def test_files_carry_on_while_standard_output_gets_all_again(tmp_path):
    make_photos(tmp_path / "photos", range(20, 40))
    job = make_job(tmp_path, [*LINES, "write_json"])
    expected = uninterrupted(job)
    interrupt(3, job)
    again = fovea("run", job)
    assert "done earlier" in again.err and snapshot(OUT) == expected
    assert again.results == fovea("run", job).results


FRESH_STARTS = {
    "'boxes.min_score' has changed": lambda: ["--set", "boxes.min_score=0.85"],
    "output out/all.jsonl is gone": lambda: os.remove(OUT / "all.jsonl"),
    "output out/000008.png is gone": lambda: [path.unlink() for path in OUT.glob("*.png")] and [],
    "input photos/00002.png has changed": lambda: os.utime("photos/00002.png", (1, 1)),
    "a plugin has been built": lambda: os.utime("probes.so", (1, 1)),
}


@pytest.mark.parametrize("message", FRESH_STARTS)
def test_without_the_flag_a_job_that_has_changed_begins_again(tmp_path, message):
    job = make_job(tmp_path, [*LINES, {"write_images": "out/{frame}.png"}])
    edit(job, str(PROBES), f"./{shutil.copy(PROBES, 'probes.so')}")
    crash(9, job)
    err = fovea("run", job, *(FRESH_STARTS[message]() or [])).err
    assert message in err and "20 frames" in err
    assert len(snapshot(OUT)) == 21 and not JOURNAL.exists()


def test_results_that_could_not_be_made_again_are_not_replaced(tmp_path):
    job = make_job(tmp_path, LINES)
    crash(9, job)
    before = snapshot(OUT)
    os.remove("photos/00002.png")
    assert "input photos/00002.png is gone" in fovea("run", job, expect=2).err
    assert snapshot(OUT) == before


def test_without_the_flag_a_finished_job_begins_again(tmp_path):
    job = make_job(tmp_path, LINES)
    fovea("run", job, "--resume")
    assert "20 frames" in fovea("run", job).err
    assert not JOURNAL.exists()


def edit(path, old, new):
    Path(path).write_text(Path(path).read_text().replace(old, new, 1))


CHANGES = {
    "'steps' has changed": lambda: edit("test.pipeline", '"boxes"', '"boxes", "draw"'),
    "'boxes.iou' has changed, from <not set> to <0.6>": lambda: ["--set", "boxes.iou=0.6"],
    "'infer.model (weights)' has changed": lambda: patch_finder(Path(), side=64) and None,
    "'infer.model (card)' has changed": lambda: edit("patches.card", "rgb", "bgr"),
    "input photos/00002.png has changed": lambda: os.utime("photos/00002.png", (1, 1)),
    "input photos/00002.png is gone": lambda: os.remove("photos/00002.png"),
    "input photos/0.png is new": lambda: os.link("photos/00002.png", "photos/0.png"),
    "output out/all.jsonl has changed": lambda: edit(OUT / "all.jsonl", "main", "mine"),
    "output out/all.jsonl is gone": lambda: os.remove(OUT / "all.jsonl"),
    "is damaged on line 2": lambda: edit(JOURNAL, '"inputs"', '"inpots"'),
    "is of version 2": lambda: edit(JOURNAL, '"fovea_journal":1', '"fovea_journal":2'),
}


@pytest.mark.parametrize("message", CHANGES)
def test_a_change_is_refused_and_named(tmp_path, message):
    job = make_job(tmp_path, LINES)
    crash(5, job)
    options = CHANGES[message]() or []
    before = snapshot(OUT), JOURNAL.read_bytes()
    assert message in fovea("run", job, "--resume", *options, expect=2).err
    assert (snapshot(OUT), JOURNAL.read_bytes()) == before


def test_what_does_not_touch_finished_results_may_change(tmp_path):
    job = make_job(tmp_path, LINES)
    crash(5, job)
    edit(job, "{", "# a comment\n{")
    os.remove("photos/00005.png")
    fovea("run", job, "--resume", "--set", "infer.workers=1")
    resumed = snapshot(OUT)
    assert resumed == uninterrupted(job)


def test_two_runs_do_not_share_outputs(tmp_path):
    job = make_job(tmp_path, LINES)
    crash(5, job)
    before = snapshot(OUT)
    with JOURNAL.open() as held:
        fcntl.flock(held, fcntl.LOCK_EX)
        assert "another run" in fovea("run", job, "--resume", expect=2).err
        assert "another run" in fovea("run", job, expect=1).err
    assert snapshot(OUT) == before


def test_a_run_that_has_no_checkpoint_yet_keeps_a_second_off(tmp_path):
    clip(tmp_path / "a.mp4", frames=50)
    steps = [{"decode": "a.mp4"}, *LINES, {"act": {"action": "wait", "seconds": 0.5}}]
    job = write_pipeline(tmp_path, steps, plugins=[PROBES])
    with subprocess.Popen([FOVEA, "run", job], stderr=subprocess.DEVNULL) as first:
        try:
            while first.poll() is None and not (OUT / "all.jsonl").exists():
                time.sleep(0.01)
            assert "another run" in fovea("run", job, "--resume", expect=2).err
        finally:
            first.terminate()
    assert not JOURNAL.exists()


def test_more_journals_than_the_usual_limit_on_open_files(tmp_path):
    steps = [{"decode": "photos/00000.png"}, {"write_json": "out/${stream}.jsonl"}]
    job = write_pipeline(tmp_path, {"steps": steps, "each": {f"s{i}": {} for i in range(80)}})
    for _ in range(2):
        errors = fovea("run", job, "--resume", limits=["--nofile=64:"]).err
    assert errors.count("1 done earlier") == 80


DECODE = {"decode": {"uri": "photos"}}


@pytest.mark.parametrize(
    ("steps", "message"),
    [
        ([DECODE, "write_json"], "step 'write_json' of stream 'main' cannot be resumed"),
        ([DECODE, {"write_images": {"path": "{utc}.png"}}], "{utc} would give a frame a second"),
        ([DECODE, {"gst": {"launch": "fakesink", "name": "mine"}}, *LINES], "step 'mine' of"),
        ([{"decode": {"uri": "/dev/zero"}}, *LINES], "step 'decode' of"),
        (["counter", *LINES], "step 'counter' of"),
        ([DECODE, {"write_csv": {"path": "a.csv", "append": True}}], "leave out 'append'"),
        ([DECODE, "gray"], "writes no file"),
    ],
)
def test_what_cannot_be_resumed_is_refused_by_name(tmp_path, steps, message):
    job = write_pipeline(tmp_path, steps, plugins=[PROBES])
    assert message in fovea("run", job, "--resume", expect=2).err
    assert not OUT.exists()


def test_a_journal_of_version_1_is_read(tmp_path):
    """Written out as the manual describes it."""
    job = write_pipeline(tmp_path, [DECODE, *LINES]).name
    os.utime("photos/00000.png", (7, 7))
    OUT.mkdir()
    (OUT / "all.jsonl").write_text("kept\ncut\n")
    described = {"stream": "main", "steps": "decode, write_json", "decode.uri": "photos"}
    head = {"fovea_journal": 1, "job": described | {"write_json.path": "out/all.jsonl"}}
    entry = {
        "finished": False,
        "frames": 1,
        "failed": 0,
        "inputs": [f"{os.path.getsize('photos/00000.png')}@7.000000000 photos/00000.png"],
        "files": {"out/all.jsonl": {"size": 5, "tail": sha256(b"kept\n").hexdigest()[:16]}},
        "notes": [[], []],
    }
    JOURNAL.write_text(f"{json.dumps(head)}\n{json.dumps(entry)}\n")
    fovea("run", job, "--resume")
    first, *rest = (OUT / "all.jsonl").read_text().splitlines()
    assert first == "kept" and [json.loads(line)["frame"] for line in rest] == [*range(1, 20)]
