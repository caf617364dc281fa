"""`run --profile` and `--trace`, on steps that sleep for known times, far apart."""

import json
import re

import numpy as np
import pytest
from command import PROBES, fovea, write_pipeline
from media import ffmpeg
from servers import RtspServer, needs


def parallel(name, seconds, **keys):
    return {"act": {"name": name, "action": "wait", "seconds": seconds, **keys}}


def serial(name, seconds):
    return {"gst": {"name": name, "launch": f"identity sleep-time={int(seconds * 1e6)}"}}


def profile(folder, steps, *arguments, threads=2):
    path = write_pipeline(folder, steps, plugins=[PROBES])
    return fovea("run", path, "--profile", *arguments, env={"FOVEA_THREADS": threads}).err


def test_the_table_is_what_numpy_makes_of_the_trace(tmp_path):
    steps = [{"counter": {"frames": 41}}, parallel('a "b"', 0.05, at=7), serial("c", 0.002)]
    table = profile(tmp_path, steps, "--trace", tmp_path / "trace.json")
    events = json.loads((tmp_path / "trace.json").read_text())
    assert events[0]["args"] == {"name": "main"}
    for name in ('a "b"', "c"):
        calls = [event for event in events if event["name"] == name]
        assert sorted(call["args"]["frame"] for call in calls) == list(range(41))
        times = [call["dur"] / 1000 for call in calls]
        waiting = np.mean([call["args"]["waited_us"] / 1000 for call in calls])
        row = re.search(rf"^  {name} +(\S+) +(\S+) +(\S+) +(\S+)", table, re.M).groups()
        expected = [41, np.median(times), max(times), waiting]
        np.testing.assert_allclose(np.float64(row), expected, rtol=0.011, atol=0.002)
        assert max(times) >= (2 if name == "c" else 50)


@pytest.mark.parametrize(
    ("source", "steps", "verdict"),
    [
        ({}, [parallel("wide", 0.2), serial("narrow", 0.002)], "'wide', which holds"),
        # The parallel step takes longer a call, and is not the limit.
        ({}, [parallel("wide", 0.06), serial("narrow", 0.05)], "'narrow', busy"),
        ({"period": 0.05}, [parallel("wide", 0.06)], "none; 'counter' mostly waits"),
        ({"period": 0.05, "live": True}, [parallel("wide", 0.06)], "none; the steps keep up"),
        ({"period": 0.002, "live": True, "frames": 200}, [serial("narrow", 0.05)], "'narrow'"),
    ],
    ids=["parallel", "serial", "waiting", "live", "behind"],
)
def test_the_bottleneck_is_named(tmp_path, source, steps, verdict):
    table = profile(tmp_path, [{"counter": {"frames": 16} | source}, *steps])
    assert f"bottleneck: {verdict}" in table


def source_times(table, name):
    """Milliseconds: the median of its work, and the mean of its waits."""
    return np.float64(re.search(rf"^  {name} +\S+ +(\S+) +\S+ +(\S+)", table, re.M).groups())


def test_a_sources_sleep_is_waiting_and_not_work(tmp_path):
    table = profile(tmp_path, [{"counter": {"frames": 6, "period": 0.05}}])
    work, waiting = source_times(table, "counter")
    assert work < 25 and waiting >= 50


@needs("mediamtx")
def test_waiting_for_a_camera_is_not_decoding_time(tmp_path):
    clip = tmp_path / "slow.mp4"
    ffmpeg(
        "-f",
        "lavfi",
        "-i",
        "testsrc=size=320x240:rate=5:duration=2",
        "-g",
        1,
        "-pix_fmt",
        "yuv420p",
        clip,
    )
    with RtspServer(tmp_path).start().publish(clip) as camera:
        table = profile(tmp_path, [{"decode": {"uri": camera.uri(), "duration": "3s"}}])
    work, waiting = source_times(table, "decode")
    assert 0.02 < work < 50 < waiting


def test_a_trace_replaces_only_a_trace(tmp_path):
    path = write_pipeline(tmp_path, ["counter"], plugins=[PROBES])
    for _ in range(2):
        fovea("run", path, "--trace", tmp_path / "trace.json")
    assert "would be lost" in fovea("run", path, "--trace", path, expect=2).err
    assert "cannot write all" in fovea("run", path, "--trace", "/dev/full", expect=1).err


def test_the_summary_tells_what_a_step_dropped(tmp_path):
    path = write_pipeline(tmp_path, ["counter", {"lossy": {"name": "broker"}}], plugins=[PROBES])
    assert fovea("run", path).err.endswith(", 10 dropped by 'broker'\n")
