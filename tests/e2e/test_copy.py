"""Recording by copy. ffmpeg says whose frames a file holds."""

import functools
import json
import re
import subprocess

import numpy as np
import pytest
from command import PROBES, fovea, write_pipeline
from media import H264, clip, ffmpeg, in_turn, probe, read_frames, rtsp_session, serving, silence
from servers import running, wait_for

GOP = 10
CAMERA = f"{H264} -g {GOP} -sc_threshold 0 -bf 2 -b_strategy 0"
SEGMENTS = {"path": "out/{frame}.mp4", "segment": 2}
HIDE = [{"act": {"action": "tag"}}, {"blur": {"strict": False}}]
MASK = {"privacy_mask": {"points": [[0, 0], [0.5, 0], [0, 0.5]]}}


@functools.cache
def raw(path, kind="h264"):
    return ffmpeg("-i", path, "-c", "copy", "-f", kind, "-")


def slices(*paths, kind="h264"):
    """The coded pictures, in the order of decoding."""
    units = [unit for path in paths for unit in re.split(b"\0?\0\0\1", raw(path, kind))[1:]]
    return [u for u in units if (u[0] & 0x1F in (1, 5) if kind == "h264" else u[0] >> 1 < 32)]


@functools.cache
def session(*paths):
    """An RTSP camera that sends these one after another, at ten frames a second."""
    order = []
    for path in paths:
        options = "-v error -of json -show_entries packet=pts_time"
        found = json.loads(subprocess.check_output(["ffprobe", *options.split(), path]))
        order += [len(order) + round(float(p["pts_time"]) * 10) for p in found["packets"]]
    return rtsp_session(b"".join(map(raw, paths)), 10, order)


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    return clip(tmp_path_factory.mktemp("camera") / "in.mp4", CAMERA, frames=50)


def written(folder):
    return sorted((folder / "out").glob("*.mp4"))


def record(folder, sessions, *steps):
    """The results, once the camera has gone away after each session."""
    with serving("rtsp", in_turn(*sessions, silence)) as uri:
        path = write_pipeline(folder, [{"decode": uri}, *steps, "write_json"], plugins=[PROBES])
        with running(path) as run:
            run.wait_for(lambda: run.events.count("offline") == len(sessions))
            run.interrupt()
    return run


def from_file(folder, path, *steps, expect=0, **decode):
    steps = [{"decode": {"uri": path, **decode}}, *steps]
    return fovea("run", write_pipeline(folder, steps, plugins=[PROBES]), expect=expect)


def event(at):
    return {"act": {"action": "event", "at": at, "label": "alarm"}}


def test_segments_have_each_of_the_cameras_packets_though_frames_are_dropped(tmp_path, video):
    slow = {"act": {"action": "wait", "seconds": "20ms"}}
    run = record(tmp_path, [session(video)], {"every": 3}, slow, {"write_video": SEGMENTS})
    assert sum("frame" in result for result in run.results) < 50
    files = written(tmp_path)
    assert slices(*files) == slices(video)
    for path, count in zip(files, (20, 20, 10), strict=True):
        assert probe(path)["times"] == pytest.approx(np.arange(count) / 10, abs=1e-3)
    assert (np.concatenate([read_frames(path) for path in files]) == read_frames(video)).all()


def test_a_new_size_or_connection_begins_a_new_file(tmp_path, video):
    small = clip(tmp_path / "small.mp4", CAMERA, size="64x48")
    step = {"write_video": SEGMENTS | {"path": "out/{utc}.mp4", "segment": "1h"}}
    record(tmp_path, [session(video, small), session(small)], step)
    files = sorted(written(tmp_path), key=lambda path: path.stat().st_mtime_ns)
    assert [slices(path) for path in files] == [slices(video), slices(small), slices(small)]
    assert [probe(path)["width"] for path in files] == [96, 64, 64]


def test_a_copy_joins_at_a_key_frame_and_runs_on_when_the_cameras_clock_goes_back(tmp_path):
    source = clip(tmp_path / "in.mp4", f"{CAMERA} -bf 0", frames=30)
    data = raw(source)
    midway = data[data.index(slices(source)[5]) - 3 :]
    order = [*range(5, 23), *range(7)]
    record(tmp_path, [rtsp_session(b"\0" + midway, 10, order)], {"write_video": SEGMENTS})
    (path,) = written(tmp_path)
    assert slices(path) == slices(source)[GOP:]
    assert probe(path)["times"] == pytest.approx(np.arange(20) / 10, abs=1e-3)


def test_a_copy_plays_after_sigkill(tmp_path, video):
    with serving("rtsp", session(video), freezes=True) as uri:
        steps = [{"decode": uri}, {"write_video": SEGMENTS | {"segment": "1h"}}, "write_json"]
        with running(write_pipeline(tmp_path, steps)) as run:
            run.wait_for(lambda: any(result.get("frame", 0) >= 45 for result in run.results))
    kept = slices(*written(tmp_path))
    assert len(kept) >= 40
    assert kept == slices(video)[: len(kept)]


@pytest.mark.parametrize(
    "steps",
    [
        pytest.param([*HIDE, {"write_video": SEGMENTS}], id="blur before"),
        pytest.param([*HIDE, {"write_video": SEGMENTS | {"from": "decode"}}], id="blur beside"),
        pytest.param([MASK, {"write_video": SEGMENTS | {"from": "decode"}}], id="a mask"),
        pytest.param([{"draw": {"when": "offline"}}, {"write_video": SEGMENTS}], id="draw"),
        pytest.param([{"write_video": SEGMENTS | {"quality": 70}}], id="a quality"),
        pytest.param([{"write_video": SEGMENTS | {"copy": False}}], id="asked not to"),
        pytest.param([{"write_video": "out/all.mp4"}], id="one file"),
        pytest.param(
            [{"write_clips": {"path": "out/{frame}.mp4", "events": "online"}}, *HIDE], id="a clip"
        ),
    ],
)
def test_what_is_not_copied(tmp_path, video, steps):
    record(tmp_path, [session(video)], *steps)
    found = slices(*written(tmp_path))
    assert found
    assert not set(found) & set(slices(video))


@pytest.mark.parametrize("keeps_image", [False, True])
def test_a_users_step_is_taken_to_paint_unless_it_says_otherwise(tmp_path, video, keeps_image):
    """It would be too late to learn that from a frame, since it never sees the dropped ones."""
    source = f"import fovea\n@fovea.step(keeps_image={keeps_image})\ndef mine(frame): pass\n"
    (tmp_path / "mine.py").write_text(source)
    steps = [{"decode": video}, "mine", {"write_video": SEGMENTS | {"copy": True}}]
    path = write_pipeline(tmp_path, steps, plugins=[tmp_path / "mine.py"])
    refusal = fovea("check", path, expect=0 if keeps_image else 2).err
    assert ("what 'mine' hides or changes" in refusal) != keeps_image


def test_drawing_on_another_branch_is_no_obstacle(tmp_path, video):
    clips = {"path": "out/{frame}.mp4", "events": "online", "after": 60, "from": "decode"}
    record(tmp_path, [session(video)], "draw", {"write_clips": clips})
    assert slices(*written(tmp_path)) == slices(video)


@pytest.mark.parametrize(
    ("steps", "properties", "message"),
    [
        (HIDE, {"from": "decode"}, "a copy would lack what 'blur' hides"),
        ([{"resize": {"width": 48}}], {}, "what 'resize' hides or changes"),
        ([], {"preset": "slow"}, "`preset` needs encoding"),
        ([], {"segment": 0}, "add a `segment`"),
    ],
)
def test_a_copy_that_cannot_be_had_is_refused(tmp_path, video, steps, properties, message):
    step = {"write_video": SEGMENTS | {"copy": True} | properties}
    assert message in from_file(tmp_path, video, *steps, step, expect=2).err


def test_a_clip_begins_at_the_key_frame_before_and_has_all_frames_to_its_end(tmp_path, video):
    clips = {"path": "out/{frame}.mp4", "events": "alarm", "before": 1, "after": 0.65, "copy": True}
    from_file(tmp_path, video, event(27), {"write_clips": clips})
    (path,) = written(tmp_path)
    found = slices(path)
    assert found == slices(video)[GOP : GOP + len(found)]
    assert len(found) <= 24 + 2
    assert (read_frames(path)[:24] == read_frames(video)[GOP:34]).all()


def test_a_step_that_paints_unannounced_ends_the_copying(tmp_path, video):
    paint = {"act": {"action": "paint", "at": 15}}
    step = {"write_video": SEGMENTS | {"segment": "1h", "copy": True}}
    assert "a step has changed the image" in from_file(tmp_path, video, paint, step).err
    _, rest = written(tmp_path)
    frames = read_frames(rest).astype(int)
    assert len(frames) == 35
    assert np.ptp(frames[0], axis=2).max() < 10 < np.ptp(frames[1], axis=2).max()


def test_hevc_is_copied_when_asked_and_each_segment_of_an_open_gop_plays(tmp_path):
    coding = "-c:v libx265 -preset ultrafast -x265-params keyint=10:scenecut=0:log-level=none"
    source = clip(tmp_path / "in.mkv", f"{coding} -pix_fmt yuv420p", frames=30)
    from_file(tmp_path, source, {"write_video": SEGMENTS | {"copy": True}})
    first, second = written(tmp_path)
    assert probe(second)["codec_tag_string"] == "hvc1"
    assert set(slices(first, second, kind="hevc")) <= set(slices(source, kind="hevc"))
    assert (read_frames(second) == read_frames(source)[20:]).all()


@pytest.mark.parametrize(
    ("coding", "message"),
    [
        ("-c:v mjpeg", "neither H.264 nor HEVC"),
        (f"{H264} -vf setsar=2", "rotated, stretched"),
        (f"{H264} -flags +ildct", "deinterlaced"),
    ],
)
def test_what_a_copy_would_show_otherwise_is_encoded(tmp_path, coding, message):
    source = clip(tmp_path / "in.mkv", coding)
    assert message in from_file(tmp_path, source, {"write_video": SEGMENTS | {"copy": True}}).err
    assert len(probe(*written(tmp_path))["times"]) == 10


def test_a_file_that_is_rotated_away_loses_no_frame(tmp_path, video):
    whole = session(video)

    class Pausing:
        """Renames the file once the first frames are in it."""

        def __init__(self, writer):
            self.writer, self.sent = writer, 0

        def write(self, data):
            self.writer.write(data)
            self.sent += 1
            if self.sent == 40:
                wait_for(lambda: written(tmp_path) and written(tmp_path)[0].stat().st_size)
                written(tmp_path)[0].rename(tmp_path / "old.mp4")

    step = {"write_video": SEGMENTS | {"segment": "1h"}}
    record(tmp_path, [lambda reader, writer: whole(reader, Pausing(writer))], step)
    old, new = slices(tmp_path / "old.mp4"), slices(*written(tmp_path))
    assert old == slices(video)[: len(old)]
    assert new == slices(video)[-len(new) :]
    assert len(old) + len(new) >= 50


def test_events_in_an_outage_do_not_get_the_same_clip_again(tmp_path, video):
    clips = {"path": "out/{utc}.mp4", "events": "count", "after": 0.1}
    with serving("rtsp", in_turn(session(video), silence)) as uri:
        steps = [{"decode": uri}, event(0), {"count": {"period": 1}}, {"write_clips": clips}]
        with running(write_pipeline(tmp_path, [*steps, "write_json"], plugins=[PROBES])) as run:
            run.wait_for(lambda: "offline" in run.events)
            counts = run.events.count("count")
            run.wait_for(lambda: run.events.count("count") >= counts + 3)
            run.interrupt()
    last = slices(video)[-10]
    assert 1 <= sum(last in slices(path) for path in written(tmp_path)) <= 2
