"""Live sources that come and go."""

import base64
import json
import subprocess
import time
from datetime import datetime

import numpy as np
import pytest
from command import PROBES, fovea, run_steps, write_pipeline
from media import (
    H264,
    PASSWORD,
    clip,
    http_reply,
    in_turn,
    picture,
    read_request,
    rtsp_session,
    serving,
    silence,
)
from servers import SECRET, SECRET_PART, USER, RtspServer, free_port, needs, running, wait_for

STREAMED = f"{H264} -bf 0 -g 5"


def watch(folder, uri, *steps, options=(), env=None, **properties):
    steps = [{"decode": {"uri": uri, **properties}}, *(steps or ["write_json"])]
    return running(write_pipeline(folder, steps, plugins=[PROBES]), *options, env=env)


def frames(run):
    return [result for result in run.results if "frame" in result]


def rises(results, key):
    return (np.diff([result[key] for result in results]) > 0).all()


def mjpeg(folder, count=100):
    part = b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n%s\r\n"
    jpeg = picture(folder / "a.jpg").read_bytes()
    headers = {"Content-Type": "multipart/x-mixed-replace; boundary=frame"}
    return http_reply(part % (len(jpeg), jpeg) * count, headers)


def camera(scheme, folder):
    """A burst of frames on each connection."""
    if scheme == "http":
        return mjpeg(folder)
    return rtsp_session(clip(folder / "a.h264", f"{H264} -bf 0").read_bytes(), rate=10)


@needs("mediamtx")
def test_camera_is_followed_through_every_kind_of_loss(tmp_path):
    small = clip(tmp_path / "small.mp4", STREAMED, frames=50, rate=25)
    large = clip(tmp_path / "large.mp4", STREAMED, frames=50, rate=25, size="160x120")
    server = RtspServer(tmp_path, guarded=True)
    login = {"user": USER, "password": SECRET, "timeout": 3}
    with server, watch(tmp_path, server.uri(), options=["--verbose"], **login) as run:
        run.wait_for_events("offline")
        server.start().publish(small)
        run.wait_for_events("offline", "online")
        server.freeze()
        run.wait_for_events(*["offline", "online"], "offline")
        server.thaw()
        run.wait_for_events(*["offline", "online"] * 2)
        server.kill()
        server.start().publish(large)
        run.wait_for_events(*["offline", "online"] * 3)
        run.wait_for_results(3)
        run.interrupt()

    reasons = [r["events"][0]["data"]["reason"] for r in run.results if "frame" not in r]
    assert "Connection refused" in reasons[0] and "no video for 3 seconds" in reasons[1]
    seen = frames(run)
    assert rises(seen, "frame") and rises(seen, "time")
    returns = [result for result in seen if "events" in result]
    assert [result.get("discontinuity") for result in returns] == [None, True, True]
    assert [result["width"] for result in returns] == [96, 96, 160]
    # The time that it was away counts too.
    assert returns[1]["time"] - seen[seen.index(returns[1]) - 1]["time"] > 1
    graph = fovea("graph", tmp_path / "test.pipeline").out
    assert "password" in graph and SECRET_PART not in json.dumps(run.results) + run.err + graph


@needs("mediamtx")
def test_wrong_password_fails_at_once(tmp_path):
    with RtspServer(tmp_path, guarded=True).start() as server:
        decode = {"uri": server.uri(), "user": USER, "password": f"{SECRET}2"}
        outcome = run_steps(tmp_path, [{"decode": decode}, "write_json"], expect=1)
    assert "refused the user or the password" in outcome.err
    assert SECRET_PART not in outcome.err


def test_password_that_stops_working_is_not_hammered(tmp_path):
    talk = in_turn(mjpeg(tmp_path), http_reply(b"", {}, "403 Forbidden"))
    with serving("http", talk) as uri, watch(tmp_path, uri, "beat", "write_json") as run:
        run.wait_for_message("refused the user or the password (403)")
        run.wait_for_results(3)  # a second apart, so longer than any other wait
        run.interrupt()
    assert len(talk.times) == 2


def test_login_reaches_a_web_server_as_it_was_typed(tmp_path):
    password, headers = "p@ss/w:rd%41 +#?é", []

    def challenge(reader, writer):
        headers.extend(read_request(reader))
        writer.write(b'HTTP/1.0 401 No\r\nWWW-Authenticate: Basic realm="a"\r\n\r\n')

    with serving("http", challenge) as uri:
        decode = {"uri": uri.replace(f"me:{PASSWORD}@", ""), "user": "a@b", "password": password}
        run_steps(tmp_path, [{"decode": decode}, "write_json"], expect=1)
    assert (
        f"Authorization: Basic {base64.b64encode(f'a@b:{password}'.encode()).decode()}" in headers
    )


@pytest.mark.parametrize(
    ("properties", "message"),
    [
        ({"uri": "rtsp://a/b", "password": "x"}, "needs a `user`"),
        ({"uri": "rtsp://you@a/b", "user": "me"}, "names a user too"),
    ],
)
def test_half_a_login_or_two_are_refused(tmp_path, properties, message):
    pipeline = write_pipeline(tmp_path, [{"decode": properties}, "write_json"])
    assert message in fovea("check", pipeline, expect=2).err


@pytest.mark.parametrize("path", ["user=me_password={}_channel=1.sdp", "pwd={}&channel=1"])
def test_password_in_a_cameras_path_is_hidden(tmp_path, path):
    decode = {"uri": f"rtsp://a/{path.format(PASSWORD)}"}
    graph = fovea("graph", write_pipeline(tmp_path, [{"decode": decode}])).out
    assert "=***" in graph and PASSWORD not in graph


def test_password_that_begins_with_another_is_hidden_whole(tmp_path):
    streams = {
        name: [{"decode": {"uri": "rtsp://a/b", "user": "me", "password": "q" * 4 + name}}]
        for name in ("z", "zz", "zzz", "zzzz", "zzzzz")
    }
    (tmp_path / "a.pipeline").write_text(json.dumps({"streams": streams}))
    graph = fovea("graph", tmp_path / "a.pipeline").out
    assert graph.count("***") == 5 and "*z" not in graph


@pytest.mark.parametrize("scheme", ["http", "rtsp"])
def test_events_and_discontinuities_outlive_dropped_frames(tmp_path, scheme):
    slow = {"act": {"action": "wait", "seconds": 0.3}}
    with (
        serving(scheme, camera(scheme, tmp_path)) as uri,
        watch(tmp_path, uri, slow, "write_json", env={"FOVEA_THREADS": "1"}) as run,
    ):
        run.wait_for_events(*["online", "offline"] * 4)
        run.interrupt()
    seen = frames(run)
    assert len(seen) < seen[-1]["frame"] / 2 and "dropped" in run.err
    assert rises(seen, "frame") and rises(seen, "time")
    for result in seen[1:]:
        came_back = any(event["type"] == "online" for event in result.get("events", []))
        assert result.get("discontinuity") or not came_back
    assert sum("discontinuity" in result for result in seen) >= 2


@pytest.mark.parametrize("blocked", ["open", "read"])
def test_clock_runs_and_a_stop_is_heard_while_blocked(tmp_path, blocked):
    talk = silence if blocked == "open" else camera("rtsp", tmp_path)
    with (
        serving("rtsp", talk, freezes=True) as uri,
        watch(tmp_path, uri, "beat", "write_json", timeout="1h") as run,
    ):
        run.wait_for(lambda: len(run.results) - len(frames(run)) >= 2)
        beats = run.results[-2:]
        run.interrupt()
    first, second = (datetime.fromisoformat(beat["utc"].removesuffix("Z")) for beat in beats)
    assert (second - first).total_seconds() > 0.99
    assert "offline" not in run.events


def test_a_stop_is_heard_before_a_web_server_has_answered(tmp_path):
    talk = in_turn(silence)
    with serving("http", talk, freezes=True) as uri, watch(tmp_path, uri, timeout="1h") as run:
        wait_for(lambda: talk.times)
        run.interrupt(expect=130)  # for all that anyone knows, it is a file
    assert not run.results


def test_camera_whose_packets_stop_making_frames_goes_offline(tmp_path):
    def talk(reader, writer):
        mjpeg(tmp_path)(reader, writer)
        while True:
            writer.write(
                b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: 4\r\n\r\n\xff\xd8\xff\xd9"
            )
            time.sleep(0.01)

    with serving("http", talk) as uri, watch(tmp_path, uri, timeout=1) as run:
        run.wait_for_message("nothing that can be decoded")
        run.wait_for_events("online", "offline", "online")
        run.interrupt()


def test_attempts_slow_down_and_are_told_once(tmp_path):
    talk = in_turn(http_reply(b"", {}, "503 Starting"))
    with serving("http", talk) as uri, watch(tmp_path, uri) as run:
        wait_for(lambda: len(talk.times) >= 5)
        run.interrupt()
    assert talk.times[4] - talk.times[0] > 2
    assert run.events == ["offline"] and run.err.count("offline") == 1


def test_file_on_a_server_that_was_away_is_read_whole_and_ends(tmp_path):
    body = clip(tmp_path / "a.mp4", f"{H264} -movflags faststart", frames=40).read_bytes()
    talk = in_turn(silence, http_reply(body, {"Content-Length": len(body)}))
    slow = {"act": {"action": "wait", "seconds": 0.01}}
    with serving("http", talk) as uri, watch(tmp_path, uri, slow, "write_json") as run:
        run.finish()
    assert [result["frame"] for result in frames(run)] == list(range(40))
    assert run.events == ["offline", "online"]


def test_picture_of_no_stated_length_ends(tmp_path):
    with serving("http", http_reply(picture(tmp_path / "a.jpg").read_bytes(), {})) as uri:
        outcome = run_steps(tmp_path, [{"decode": {"uri": uri}}, "write_json"])
    assert [result["width"] for result in outcome.results if "frame" in result] == [96]


def test_missing_file_on_a_server_is_not_waited_for(tmp_path):
    with serving("http", http_reply(b"", {}, "404 Not Found")) as uri:
        outcome = run_steps(tmp_path, [{"decode": {"uri": uri}}, "write_json"], expect=1)
    assert "404" in outcome.err


@pytest.mark.parametrize("uri", ["/dev/video-absent", "rtsp://127.0.0.1:{}/a"])
def test_duration_ends_the_wait_for_a_camera(tmp_path, uri):
    uri = uri.format(free_port())
    outcome = run_steps(tmp_path, [{"decode": {"uri": uri, "duration": 2}}, "write_json"], expect=1)
    assert outcome.results[0]["events"][0]["type"] == "offline"
    assert "can't open" in outcome.err


@pytest.mark.parametrize("scheme", ["http", "rtsp"])
@pytest.mark.parametrize(("freezes", "message"), [(True, "sent no video"), (False, "lost")])
def test_without_reconnect_a_lost_camera_fails(tmp_path, scheme, freezes, message):
    with (
        serving(scheme, camera(scheme, tmp_path), freezes) as uri,
        watch(tmp_path, uri, timeout=1, reconnect=False) as run,
    ):
        run.finish(expect=1)
    assert run.results[0]["width"] == 96 and "utc" in run.results[0]
    assert rises(run.results, "time")
    assert message in run.err
    assert PASSWORD not in json.dumps(run.results) + run.err


def test_rtsp_frames_have_the_cameras_times(tmp_path):
    with (
        serving("rtsp", camera("rtsp", tmp_path), freezes=True) as uri,
        watch(tmp_path, uri, start=0.2, duration=0.6) as run,
    ):
        run.finish()
    assert run.results[0]["frame"] >= 2 and run.results[-1]["frame"] == 7
    assert [r["time"] for r in run.results] == pytest.approx([r["frame"] / 10 for r in run.results])


STALLED_LOOKUP = """
#include <stdio.h>
#include <unistd.h>
int getaddrinfo() { fputs("looking up\\n", stderr); for (;;) pause(); }
"""


def test_name_server_that_never_answers_holds_up_no_stop(tmp_path):
    library = tmp_path / "stalled.so"
    command = ["cc", "-shared", "-fPIC", "-xc", "-", "-o", library]
    subprocess.run(command, input=STALLED_LOOKUP, text=True, check=True)
    env = {"LD_PRELOAD": str(library), "ASAN_OPTIONS": "verify_asan_link_order=0:detect_leaks=0"}
    with watch(tmp_path, "rtsp://localhost/a", {"mqtt": {"host": "localhost"}}, env=env) as run:
        run.wait_for(lambda: run.err.count("looking up") >= 2)
        run.interrupt()
