"""Outputs never replace an input or each other, and a run that yields nothing replaces nothing."""

import json
from datetime import datetime, timedelta, timezone

import cv2
import numpy as np
import pytest
from command import PROBES, fovea, run_steps, write_pipeline
from toy import constant_model, patch_finder, patches

DECODE = {"decode": {"uri": "${input}"}}


def picture(path, width=16):
    path.parent.mkdir(exist_ok=True)
    cv2.imwrite(str(path), patches(width, 8))
    return path


@pytest.mark.parametrize("writer", ["write_images:jpg", "write_json:jsonl", "write_video:mp4"])
def test_streams_that_meet_on_a_stem_do_not_overwrite_each_other(tmp_path, writer):
    plugin, extension = writer.split(":")
    for name in ("a/1.jpg", "b/1.jpg", "c/2.jpg"):
        picture(tmp_path / name)
    path = write_pipeline(tmp_path, [DECODE, {plugin: {"path": f"out/{{stem}}.{extension}"}}])
    fovea("run", path, "a", "c", cwd=tmp_path)
    assert "is also written by stream" in fovea("run", path, "a", "b", cwd=tmp_path, expect=1).err


@pytest.mark.parametrize("theirs", ["big", "big/*.jpg"])
def test_a_picture_that_another_stream_has_yet_to_list_is_not_replaced(tmp_path, theirs):
    picture(tmp_path / "a" / "1.jpg", width=32)
    before = picture(tmp_path / "big" / "1.jpg").read_bytes()
    for number in range(3000):
        (tmp_path / "big" / f"{number}.txt").touch()
    streams = {
        "writes": [{"decode": {"uri": "a"}}, {"write_images": {"path": "big/{stem}.jpg"}}],
        "reads": [{"decode": {"uri": theirs}}],
    }
    (tmp_path / "x.pipeline").write_text(json.dumps({"streams": streams}))
    assert "is an input" in fovea("run", "x.pipeline", cwd=tmp_path, expect=1).err
    assert (tmp_path / "big" / "1.jpg").read_bytes() == before


def test_results_may_be_written_among_the_pictures_again_and_again(tmp_path):
    picture(tmp_path / "in" / "1.jpg")
    for _ in range(2):
        run_steps(tmp_path, [{"decode": {"uri": "in"}}, {"write_json": {"path": "in/all.jsonl"}}])
    assert len((tmp_path / "in" / "all.jsonl").read_text().splitlines()) == 1


def test_a_label_file_is_an_input_too(tmp_path):
    (tmp_path / "names.txt").write_text("a\nb\nc\n")
    infer = {"infer": {"model": patch_finder(tmp_path), "output": {"labels": "names.txt"}}}
    steps = [{"decode": {"uri": "x"}}, infer, {"write_json": {"path": "names.txt"}}]
    assert "also an input" in run_steps(tmp_path, steps, expect=2).err


def test_frames_in_one_millisecond_each_get_a_file(tmp_path):
    steps = [{"counter": {"frames": 100}}, {"write_json": {"path": "out/{utc}.json"}}]
    fovea("run", write_pipeline(tmp_path, steps, plugins=[PROBES]))
    assert len(list((tmp_path / "out").iterdir())) == 100


@pytest.mark.parametrize("writer", ["write_json:json", "write_images:png"])
def test_a_time_that_an_earlier_run_has_used_is_passed_over(tmp_path, writer):
    """As a fast run leaves them: files for each millisecond that is still to come."""
    plugin, extension = writer.split(":")
    steps = [{"counter": {"frames": 20}}, {plugin: f"out/{{utc}}.{extension}"}]
    (tmp_path / "out").mkdir()
    now = datetime.now(timezone.utc)
    for milliseconds in range(4000):
        moment = now + timedelta(milliseconds=milliseconds)
        (
            tmp_path / f"out/{moment:%Y%m%dT%H%M%S}.{moment.microsecond // 1000:03}Z.{extension}"
        ).touch()
    fovea("run", write_pipeline(tmp_path, steps, plugins=[PROBES]))
    sizes = [path.stat().st_size for path in (tmp_path / "out").iterdir()]
    assert (len(sizes), sizes.count(0)) == (4020, 4000)


@pytest.mark.parametrize(
    ("source", "path", "message"),
    [
        ({"decode": "*/1.jpg"}, "out/{stem}.safetensors", "was already written for"),
        ({"decode": "*/1.jpg"}, "out/a.safetensors", "was already written for"),
        ("counter", "out/{stem}.safetensors", "holds an earlier frame"),
    ],
)
def test_tensors_never_replace_another_frames(tmp_path, source, path, message):
    for name in ("a/1.jpg", "b/1.jpg"):
        picture(tmp_path / name)
    infer = {"infer": constant_model(tmp_path / "m.onnx", 8, out=np.zeros((1, 4)))}
    job = write_pipeline(tmp_path, [source, infer, {"write_tensors": path}], plugins=[PROBES])
    assert message in fovea("run", job, expect=1).err


def test_no_writer_widens_a_files_mode(tmp_path):
    infer = {"infer": constant_model(tmp_path / "m.onnx", 8, out=np.zeros((1, 4)))}
    names = {"images": "a.png", "tensors": "a.st", "json": "a.jsonl", "video": "a.mp4"}
    for name in names.values():
        (tmp_path / name).touch(0o600)
    steps = [{f"write_{kind}": name} for kind, name in names.items()]
    run_steps(tmp_path, [{"decode": picture(tmp_path / "in/1.jpg")}, infer, *steps])
    for about in ((tmp_path / name).stat() for name in names.values()):
        assert about.st_size > 0 and about.st_mode & 0o777 == 0o600


def test_a_name_as_long_as_the_file_system_takes(tmp_path):
    name = f"{'x' * 251}.png"
    run_steps(tmp_path, [{"decode": picture(tmp_path / "in" / name)}, {"write_images": name}])
    assert (tmp_path / name).stat().st_size > 0


@pytest.mark.parametrize(
    ("step", "message"),
    [
        ({"write_json": "http://127.0.0.1:1/hook"}, "is a URL"),
        ({"write_json": "http:/127.0.0.1:1/hook"}, "is a URL"),
        ({"write_video": "rtsp://127.0.0.1:1/a.mp4"}, "is a URL"),
        ({"write_images": "s3://bucket/{frame}.jpg"}, "is a URL"),
        ({"gst": {"launch": 'filesink location="{frame}.raw"'}}, "Fovea's own writers"),
        ({"rtsp_out": {"uri": "rtsp://127.0.0.1:1/{stream}"}}, "write ${stream}"),
        ({"write_video": "{event}.mp4"}, "has no 'when'"),
        ({"write_images": "{event}-{frame}.jpg"}, "has no 'when'"),
    ],
)
def test_a_path_that_cannot_mean_what_it_says_is_refused(tmp_path, step, message):
    path = write_pipeline(tmp_path, [{"decode": "a.mp4"}, step])
    assert message in fovea("check", path, expect=2).err


@pytest.mark.parametrize(
    ("source", "code"), [({"decode": {"uri": "gone.mp4"}}, 1), ({"counter": {"frames": 0}}, 0)]
)
def test_a_run_with_no_frames_replaces_no_old_output(tmp_path, source, code):
    for name in ("old.jsonl", "old.raw"):
        (tmp_path / name).write_text("old")
    steps = [source, {"write_json": {"path": "old.jsonl"}}]
    steps.append({"gst": {"launch": "filesink location=old.raw"}})
    fovea("run", write_pipeline(tmp_path, steps, plugins=[PROBES]), cwd=tmp_path, expect=code)
    assert {path.read_text() for path in tmp_path.glob("old.*")} == {"old"}


def test_each_snapshot_of_one_event_gets_a_file(tmp_path):
    alarm = {"act": {"action": "event", "label": "alarm", "every": 8}}
    steps = ["counter", alarm, {"write_images": {"path": "{event}.png", "when": "alarm"}}]
    fovea("run", write_pipeline(tmp_path, steps, plugins=[PROBES]))
    levels = {path.name: cv2.imread(str(path)).max() for path in tmp_path.glob("*.png")}
    assert levels == {"alarm.png": 0, "alarm-000008.png": 8, "alarm-000016.png": 16}
