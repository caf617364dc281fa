"""`fovea-cluster`: its parts and their merging in this process, and one run on a real Ray."""

import importlib.util
import io
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from e2e.command import fovea
from e2e.jobs import ISOLATED, WRITERS, can_isolate, make_job, make_photos, snapshot
from e2e.media import clip
from fovea.cluster import _run, main
from fovea.cluster._job import Job, Need
from fovea.cluster._merge import Outputs
from fovea.cluster._part import do_part
from support import BUILD

OUT = Path("out")


@pytest.fixture(autouse=True)
def photos(tmp_path, monkeypatch):
    monkeypatch.setenv("FOVEA_THREADS", "2")
    make_photos(tmp_path / "photos", range(20))


def local(*arguments, expect=0):
    printed = fovea("run", *arguments, expect=expect).out
    outputs = snapshot(OUT)
    shutil.rmtree(OUT, ignore_errors=True)
    return outputs, printed


def in_parts(file, *inputs):
    """The last part is done first."""
    plan = _run.plan(Job(file, inputs, (), os.getcwd()), batch=3)
    done = {part: do_part(plan.job, Need(2, 0), part, ".") for part in reversed(plan.parts)}
    assert not OUT.exists()
    outputs = Outputs(plan.pipeline, ".", printed := io.BytesIO())
    for part in plan.parts:
        outputs.add(done[part].folder, part)
    outputs.finish_stream(part.stream)
    return len(plan.parts), (snapshot(OUT), printed.getvalue().decode())


SCORED = [{"write_coco": {"path": "out/scored.json", "ids": "ids.json"}}, "write_csv"]


@pytest.mark.parametrize(
    ("writers", "parts"),
    [
        (WRITERS, 7),
        (SCORED, 7),
        (["output"], 7),
        (["track", "write_json", {"write_coco": "out/coco.json"}], 1),
        ([{"tally": {"path": "out/tally.txt"}}], 1),
        ([{"roll": {"to": "out/roll.txt"}}, {"census": {"path": "out/census.txt"}}], 7),
        ([{"write_coco": "-"}], 7),
    ],
)
def test_parts_add_up_to_the_local_run(tmp_path, writers, parts):
    images = [{"id": 100 - n, "file_name": f"{n:05}.png"} for n in range(20)]
    names = [{"id": 7 * n, "name": name} for n, name in enumerate(["red", "green", "blue"])]
    Path("ids.json").write_text(json.dumps({"images": images, "categories": names}))
    job = make_job(tmp_path, writers)
    expected = local(job)
    assert any(expected) and in_parts(job) == (parts, expected)


def test_a_stem_that_two_parts_share_keeps_the_first(tmp_path, capsys):
    shutil.copy("photos/00019.png", "photos/00002.jpg")
    job = make_job(tmp_path, WRITERS[-1:])
    expected = local(job, expect=1)
    assert in_parts(job)[1] == expected
    assert "00002.png was written for another picture" in capsys.readouterr().err


def test_pictures_that_share_a_name_keep_their_folders(tmp_path):
    for folder in ("photos/a", "photos/b", "photos/ü"):
        make_photos(tmp_path / folder, range(2))
    job = make_job(tmp_path, [{"write_coco": "out/coco.json"}])
    expected = local(job, "photos/*/*.png")
    assert "photos/ü/00001.png".encode() in expected[0]["coco.json"]
    assert in_parts(job, "photos/*/*.png") == (2, expected)


@pytest.mark.parametrize(
    ("writers", "arguments", "message"),
    [
        ([{"gst": {"launch": "fakesink"}}], ["run"], "step 'gst' of stream 'main' cannot be done"),
        (["write_json"], ["run", "--set", "colour=red", "photos"], "colour"),
        (["write_json"], ["run", "--scratch", "nowhere"], "no folder 'nowhere'"),
        (["write_json"], ["serve"], "step 'write_json' of stream 'main' would lose"),
        ([{"roll": {"to": "-"}}], ["serve"], "step 'roll' of stream 'main' would lose"),
        ([], ["serve", "--cpus", "yard=2"], "no stream 'yard'"),
    ],
)
def test_a_wrong_job_is_refused_before_ray_starts(tmp_path, capsys, writers, arguments, message):
    assert main([arguments[0], make_job(tmp_path, writers), *arguments[1:]]) == 2
    assert message in capsys.readouterr().err and "ray" not in sys.modules


@pytest.mark.skipif(not importlib.util.find_spec("ray"), reason="Ray is not installed")
@pytest.mark.skipif(BUILD.name == "sanitize", reason="Ray starts only for the release build")
@pytest.mark.skipif(not can_isolate(), reason="Ray gets a network namespace, and none can be made")
def test_workers_that_are_killed_lose_and_double_nothing(tmp_path):
    writers = [{"write_csv": "out/${stream}.csv"}, {"write_coco": "out/${stream}.json"}]
    job = [make_job(tmp_path, [*writers, "write_json"]), "photos", "gone.mp4", "clip.mp4"]
    clip(tmp_path / "clip.mp4")
    outputs, printed = local(*job, expect=1)
    for wire in ("trip-photos-7", "trip-clip-4"):
        Path(wire).touch()
    command = [*ISOLATED, sys.executable, "-m", "fovea.cluster", "run", "--batch", "3", *job]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert done.returncode == 1 and "can't open gone.mp4" in done.stderr, done.stderr
    assert not [*Path().glob("trip-*"), *Path().glob(".fovea-*")]
    assert snapshot(OUT) == outputs
    in_order = sorted(printed.splitlines(), key=lambda line: json.loads(line)["stream"] == "clip")
    assert done.stdout.splitlines() == in_order
