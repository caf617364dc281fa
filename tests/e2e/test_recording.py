"""Segments and their limits, and clips and snapshots of events."""

import os

import numpy as np
import pytest
from command import PROBES, fovea, write_pipeline
from media import (
    H264,
    clip,
    in_turn,
    probe,
    read_frames,
    read_picture,
    rtsp_session,
    serving,
    silence,
)
from servers import running, wait_for


def pipeline(folder, frames, *steps, **source):
    """Ten frames a second, each as grey as its number."""
    source = {"counter": {"frames": frames, **source}}
    return write_pipeline(folder, [source, *steps], plugins=[PROBES])


def event(at, label="alarm"):
    return {"act": {"action": "event", "at": at, "label": label}}


def names(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*.mp4"))


def span(path):
    """The numbers of its first frame and of the one after its last."""
    levels = read_frames(path).mean(axis=(1, 2, 3))
    first = int(path.stem[-6:]) if path.parent.name == "out" else round(levels[0] / 10) * 10
    assert levels == pytest.approx(first + np.arange(len(levels)), abs=2)
    return first, first + len(levels)


def segments(folder, frames, path="out/{frame}.mp4", **limits):
    step = {"write_video": {"path": path, "segment": 1, "quality": 100, **limits}}
    fovea("run", pipeline(folder, frames, step))


def clips(folder, frames, *steps, **properties):
    step = {"path": "clips/{event}-{frame}.mp4", "events": "alarm", "quality": 100} | properties
    fovea("run", pipeline(folder, frames, *steps, {"write_clips": step}))
    return {name: span(folder / "clips" / name) for name in names(folder / "clips")}


def test_segments_hold_every_frame_once_and_each_plays_alone(tmp_path):
    segments(tmp_path, 25)
    files = sorted((tmp_path / "out").iterdir())
    assert [span(path) for path in files] == [(0, 10), (10, 20), (20, 25)]
    assert probe(files[2])["times"] == pytest.approx(np.arange(5) / 10)


def test_size_limit_keeps_as_many_of_the_newest_as_fit(tmp_path):
    segments(tmp_path, 60, "all/{frame}.mp4")
    newest = sum(path.stat().st_size for path in sorted((tmp_path / "all").iterdir())[-3:])
    segments(tmp_path, 60, "out/{frame}/a.mp4", max_megabytes=(newest + 1) / 1e6)
    assert names(tmp_path / "out") == ["000030/a.mp4", "000040/a.mp4", "000050/a.mp4"]
    assert not (tmp_path / "out/000000").exists()


def test_limits_reach_earlier_runs_but_no_one_elses_files(tmp_path):
    out = tmp_path / "out"
    segments(tmp_path, 50, "out/{utc}.mp4", max_age="1h")
    plain, edited, touched, linked, renamed = (out / name for name in names(out))
    edited.write_bytes(edited.read_bytes() + b"note")
    os.utime(touched, (0, 0))
    linked.rename(tmp_path / "precious.mp4")
    linked.symlink_to(tmp_path / "precious.mp4")
    kept = renamed.rename(out / "20200101T000000.000Z.mp4")

    segments(tmp_path, 20, "out/{utc}.mp4", max_age="1ms")
    assert not plain.exists()
    assert all(path.exists() for path in (edited, touched, linked, kept))
    assert len(names(out)) <= 5


def test_file_that_a_crash_left_unfinished_is_deleted_in_its_turn(tmp_path):
    step = {"write_video": {"path": "out/{utc}.mp4", "segment": "1h", "max_megabytes": 1e-6}}
    with running(pipeline(tmp_path, 10**6, step, period=0.005)):
        wait_for(lambda: any(path.stat().st_size for path in tmp_path.glob("out/*.mp4")))
    (crashed,) = names(tmp_path / "out")
    fovea("run", pipeline(tmp_path, 5, step))
    (newest,) = names(tmp_path / "out")
    assert newest != crashed


def test_clip_runs_from_before_its_event_to_after_the_last_in_it(tmp_path):
    events = [event(3), event(75), event(84), event(84, "other"), event(140, "other"), event(195)]
    assert clips(tmp_path, 200, *events, before=2, after=1) == {
        "alarm-000003.mp4": (0, 14),
        "alarm-000075.mp4": (50, 95),  # from the key frame before 5.5 seconds
        "alarm-000195.mp4": (170, 200),
    }


def test_clip_is_named_for_the_event_that_it_was_asked_for(tmp_path):
    skip = {"act": {"action": "skip", "every": 2}}
    steps = [event(15, "other"), event(15, "../{x}"), skip]
    found = clips(tmp_path, 30, *steps, events=["../{x}"], before=0.5, after=0.5)
    assert found == {"_.__x}-000015.mp4": (10, 21)}


def test_long_clip_goes_on_in_further_files(tmp_path):
    always = {"act": {"action": "event", "label": "alarm"}}
    found = clips(tmp_path, 50, always, before=1, max_length=2)
    assert list(found.values()) == [(0, 20), (20, 40), (40, 50)]


def test_clip_shows_the_last_seconds_of_a_camera_that_went_offline(tmp_path):
    video = clip(tmp_path / "a.h264", f"{H264} -bf 0", frames=3).read_bytes()
    step = {"write_clips": {"path": "clips/{event}-{frame}.mp4", "events": "offline", "after": 0}}
    with serving("rtsp", in_turn(rtsp_session(video, rate=10), silence)) as uri:
        path = write_pipeline(tmp_path, [{"decode": {"uri": uri}}, step, "write_json"])
        with running(path) as run:
            run.wait_for_events("online", "offline")
            run.interrupt()
    assert probe(tmp_path / "clips/offline-000002.mp4")["times"][-1] <= 0.21


def test_snapshot_is_taken_even_of_a_frame_that_the_model_skipped(tmp_path):
    skip = {"act": {"action": "skip", "every": 2}}
    snapshot = {"write_images": {"path": "shots/{event}-{frame}.png", "when": "alarm"}}
    others = {"write_images": {"path": "all/{frame}.png"}}
    steps = [event(3), event(4), event(5, "other"), skip, snapshot, others]
    fovea("run", pipeline(tmp_path, 8, *steps))
    shots = {path.name: read_picture(path).max() for path in (tmp_path / "shots").iterdir()}
    assert shots == {"alarm-000003.png": 3, "alarm-000004.png": 4}
    assert sorted(int(path.stem) for path in (tmp_path / "all").iterdir()) == [1, 3, 5, 7]


@pytest.mark.parametrize(
    ("step", "message"),
    [
        ({"write_video": {"path": "a.mp4", "segment": 60}}, "put {utc} or {frame}"),
        ({"write_video": {"path": "{utc}.mp4", "max_age": "24h"}}, "add a `segment`"),
        ({"write_clips": {"path": "{utc}.mp4", "when": "alarm"}}, "write `events`"),
        ({"write_clips": {"path": "{utc}.mp4"}}, "which events"),
        ({"write_clips": {"path": "{event}.mp4", "events": "alarm"}}, "put {utc} or {frame}"),
        ({"rtsp_out": {"uri": "rtmp://a/b"}}, "must start with rtsp://"),
    ],
)
def test_mistakes_are_found_by_check(tmp_path, step, message):
    assert message in fovea("check", pipeline(tmp_path, 1, event(0), step), expect=2).err
