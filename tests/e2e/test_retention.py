"""Limits on pictures and growing files, and what live streams do on a disk that is nearly full."""

import csv
import os
import subprocess
import time

import pytest
from command import FOVEA, PROBES, fovea, write_pipeline
from live import frames_of, results_in
from servers import running, wait_for

SHOTS = {"path": "out/{frame}.png"}


def pipeline(folder, frames, *steps, **source):
    return write_pipeline(
        folder, [{"counter": {"frames": frames, **source}}, *steps], plugins=[PROBES]
    )


def test_pictures_keep_within_a_size_and_so_does_their_list(tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out/mine.png").write_bytes(bytes(9000))
    fovea("run", pipeline(tmp_path, 600, {"write_images": SHOTS | {"max_megabytes": 0.002}}))
    sizes = {int(path.stem): path.stat().st_size for path in tmp_path.glob("out/0*.png")}
    assert sorted(sizes) == list(range(600 - len(sizes), 600))
    assert 2000 - 2 * max(sizes.values()) < sum(sizes.values()) <= 2000
    assert (tmp_path / "out/mine.png").exists()
    (listed,) = tmp_path.glob("out/.fovea-*")
    assert len(listed.read_text().splitlines()) < 400


def test_a_snapshot_goes_at_its_age_though_no_other_is_taken(tmp_path):
    alarm = {"act": {"action": "event", "at": 0, "label": "alarm"}}
    step = {"write_images": SHOTS | {"when": "alarm", "max_age": 0.5}}
    with running(pipeline(tmp_path, 10**9, alarm, step, period=0.05)):
        wait_for(lambda: list(tmp_path.glob("out/.fovea-*")))
        wait_for(lambda: not list(tmp_path.glob("out/*.png")))


@pytest.mark.parametrize("limit", [{"max_age": "1h"}, {"max_megabytes": 1}])
def test_a_camera_waits_a_day_before_it_deletes_much_at_once(tmp_path, limit):
    def run(**limit):
        step = {"write_images": {"path": "out/{utc}.png", **limit}}
        return fovea("run", pipeline(tmp_path, 3, step, live=True, period="20ms")).err

    run()
    (listed,), then = tmp_path.glob("out/.fovea-*"), (int(time.time()) - 2 * 86400) * 10**9
    old = [tmp_path / f"out/{number}.png" for number in range(30)]
    for path in old:
        path.write_bytes(bytes(100_000))
        os.utime(path, ns=(then, then))
    listed.write_text("".join(f"100000 {then} {path.name}\n" for path in old))
    assert "waits a day" in run(**limit) and all(path.exists() for path in old[1:])
    os.utime(f"{listed}.waiting", ns=(then, then))
    run(**limit)
    assert not any(path.exists() for path in old[:20])


def test_a_live_table_is_rotated_and_its_oldest_parts_go(tmp_path):
    step = {"write_csv": {"path": "out/rows.csv", "max_megabytes": 0.004}}
    fovea("run", pipeline(tmp_path, 150, step, "write_json", live=True, period="3ms"))
    parts = sorted(tmp_path.glob("out/rows*.csv"))
    assert len(parts) > 4 and sum(path.stat().st_size for path in parts) <= 4200
    rows = [r for path in parts for r in csv.DictReader(path.read_text("utf-8-sig").splitlines())]
    frames = [int(row["frame"]) for row in rows]
    assert frames == sorted(set(frames)) and frames[0] > 0 and frames[-1] == 149


def test_a_job_on_files_keeps_its_one_output_whole(tmp_path):
    step = {"write_json": {"path": "all.jsonl", "max_megabytes": 0.001}}
    fovea("run", pipeline(tmp_path, 100, step))
    assert frames_of(results_in(tmp_path / "all.jsonl")) == list(range(100))


@pytest.mark.parametrize(
    ("step", "message"),
    [
        ({"write_images": {"path": "latest.jpg", "max_age": "1h"}}, "put {utc} or {frame}"),
        ({"write_json": {"max_megabytes": 5}}, "give a `path`"),
    ],
)
def test_a_limit_that_could_delete_nothing_is_refused(tmp_path, step, message):
    assert message in fovea("check", pipeline(tmp_path, 1, step), expect=2).err


def on_a_low_disk(folder, file):
    """Runs with out/ on a disk of 4 MB, of which the reserve is 200 kB, and 160 kB are free. Gives
    the log, the kilobytes that are free afterwards, and the names of the files."""
    (folder / "out").mkdir()
    script = """mount -t tmpfs -o size=4m none out || exit 77
        head -c 3936k /dev/zero > out/others; "$0" run "$1"; df -k --output=avail out; ls out"""
    command = ["unshare", "-rm", "sh", "-c", script, FOVEA, file]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=120)
    if not done.stdout:
        pytest.skip(f"no small disk can be mounted here: {done.stderr}")
    _, free, *names = done.stdout.split()
    return done.stderr, int(free), names


def test_by_default_a_cameras_pictures_do_not_fill_the_disk(tmp_path):
    steps = {"resize": {"width": 1200}}, {"write_images": {"path": "out/{frame}.jpg"}}
    log, free, names = on_a_low_disk(
        tmp_path, pipeline(tmp_path, 40, *steps, live=True, period="20ms")
    )
    assert "make room for new ones" in log and "No space" not in log
    assert free > 80 and {"others", "000039.jpg"} <= set(names) and "000000.jpg" not in names


def test_a_job_on_files_fails_rather_than_delete_its_results(tmp_path):
    log, _, names = on_a_low_disk(tmp_path, pipeline(tmp_path, 100, {"write_images": SHOTS}))
    assert "No space" in log and "000000.png" in names


def test_a_growing_file_stops_before_the_disk_is_full(tmp_path):
    steps = {"resize": {"width": 400}}, "encode", {"write_payload": "out/all.mjpeg"}
    log, free, _ = on_a_low_disk(tmp_path, pipeline(tmp_path, 80, *steps, live=True, period="40ms"))
    assert "is nearly full" in log and "No space" not in log and free > 0
