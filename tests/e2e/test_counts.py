"""Counts stay right at low frame rates, when an id changes, and when nothing can be seen."""

import threading
from itertools import groupby

import cv2
import pytest
from command import write_pipeline
from media import http_reply, in_turn, serving
from rest import serve, write_file
from servers import PATIENCE, running
from toy import patch_finder, patches

import counting
from scenes import Frame, events, replay, standing, write_script
from support import needs_data, release_only

GATE = {"lines": {"name": "gate", "points": [[320, 0], [320, 480]], "directions": ["west", "east"]}}
BAY = {"zones": {"name": "bay", "points": [[200, 200], [440, 200], [440, 400], [200, 400]]}}


def car(x, y=300, **traits):
    return standing(x, y, 64, 32, **{"label": "car"} | traits)


def drive(start, end, y=300, **traits):
    """At 4 pixels a frame."""
    return [[car(x, y, **traits)] for x in range(start, end, 4 if end > start else -4)]


def wait(x, count, **traits):
    return [[car(x, **traits)]] * count


def nothing(count):
    return [[]] * count


def together(*scenes):
    return [
        [item for scene in scenes for frame in scene[index : index + 1] for item in frame]
        for index in range(max(map(len, scenes)))
    ]


def directions(results):
    return [event["data"]["direction"] for event in events(results, "cross")]


def occupancies(results):
    return [event["data"]["count"] for event in events(results, "occupancy")]


@pytest.mark.parametrize(("rate", "every"), [(1, 1), (2, 1), (5, 1), (10, 1), (30, 1), (30, 15)])
def test_doubtful_cars_are_counted_at_any_frame_rate(tmp_path, rate, every):
    """Each is in view for under three seconds, at nearly twice its length a second."""
    frames = []
    for index in range(36 * rate):
        time = index / rate
        x = 180 + 112 * (time % 9) + 11 * (time // 9)
        frames.append(Frame(kind="skipped") if index % every else [car(x, score=0.6)] * (x < 480))
    thin = {"zones": {"name": "thin", "points": [[340, 0], [350, 0], [350, 480], [340, 480]]}}
    results = replay(tmp_path, frames, ["track", GATE, BAY, thin], rate)
    assert directions(results) == ["east"] * 4
    assert [event["name"] for event in events(results, "enter")] == ["bay", "thin"] * 4


@pytest.mark.parametrize("keep", ["strong", "tracked"])
def test_a_crossing_counts_once_its_track_is_confirmed(tmp_path, keep):
    frames = [[car(x, score=0.35)] for x in (300, 325, 350, 375, 400)]
    steps = [{"track": {"keep": keep, "min_score": 0.3}}, GATE]
    assert [e["frame"] for e in events(replay(tmp_path, frames, steps), "cross")] == [4]
    assert not directions(replay(tmp_path, frames[:4], steps))


def test_a_visit_from_before_a_track_was_confirmed_counts(tmp_path):
    frames = [[car(x, score=0.35)] for x in (400, 420, 440, 460, 480)]
    steps = [{"track": {"min_score": 0.3}}, BAY]
    enter, leave = events(replay(tmp_path, frames, steps, 10), "enter", "leave")
    assert (enter["frame"], leave["frame"], leave["data"]) == (4, 4, {"seconds": 0.2})


def test_speed_is_known_as_soon_as_a_track_is_confirmed(tmp_path):
    speed = {"points": [[0, 0], [1, 0], [1, 1], [0, 1]], "size": [64, 48], "unit": "m/s"}
    steps = [{"track": {"smooth": False}}, {"speed": speed}]
    (found,) = events(replay(tmp_path, drive(300, 320, score=0.5), steps, 10), "speed")
    assert found["data"]["mean"] == pytest.approx(4)


@pytest.mark.parametrize(
    ("rule", "frame"),
    [
        ({}, 10),
        ({"attributes": {"colour": "red"}}, 12),
        ({"attributes": {"colour": "red|blue"}}, 10),
        ({"zone": "bay"}, 13),
    ],
)
def test_an_alert_times_its_conditions_from_their_first_box(tmp_path, rule, frame):
    frames = drive(190, 198, score=0.5, colour="blue") + drive(198, 300, score=0.5, colour="red")
    results = replay(tmp_path, frames, ["track", BAY, {"alert": {"for": 1} | rule}], 10)
    assert [event["frame"] for event in events(results, "alert")] == [frame]


@pytest.mark.parametrize(
    ("frames", "expected"),
    [
        pytest.param(
            drive(222, 322) + wait(322, 20) + nothing(30) + wait(318, 20) + drive(318, 420),
            ["east"],
            id="waits on the line",
        ),
        pytest.param(
            drive(222, 326) + nothing(30) + wait(318, 20) + drive(318, 420),
            ["east"],
            id="stops on the line unseen",
        ),
        pytest.param(
            drive(218, 318) + wait(318, 20) + nothing(80) + wait(322, 20) + drive(322, 420),
            ["east"],
            id="creeps over unseen",
        ),
        pytest.param(
            drive(160, 260) + nothing(30) + drive(380, 480), ["east"], id="behind a pillar"
        ),
        pytest.param(
            together(
                *(nothing(n) + drive(160, 260) + nothing(30) + drive(380, 480) for n in (0, 20))
            ),
            ["east"] * 2,
            id="two behind a pillar",
        ),
        pytest.param(
            together(*(drive(160, 260, y) + nothing(30) + drive(380, 480, y) for y in (300, 325))),
            ["east"] * 2,
            id="side by side",
        ),
        pytest.param(
            drive(222, 326) + nothing(25) + drive(304, 420),
            ["east"] * 2,
            id="the next in the queue",
        ),
        pytest.param(
            drive(222, 326) + nothing(25) + drive(322, 222), ["east", "west"], id="in and out"
        ),
        pytest.param(
            drive(160, 260) + nothing(30) + drive(380, 480, y=400), [], id="another in another lane"
        ),
        pytest.param(
            drive(300, 260) + nothing(25) + drive(340, 400), [], id="one that was going away"
        ),
        pytest.param(
            [*drive(200, 300), Frame([car(335)], discontinuity=True), *drive(339, 400)],
            [],
            id="a cut in the video",
        ),
        pytest.param(
            together(
                drive(200, 300) + nothing(12) + drive(348, 420),
                nothing(25) + [[car(270, 303, label="van")]] * 30,
            ),
            ["east"],
            id="hidden as another turns up",
        ),
    ],
)
def test_an_object_crosses_once_whatever_its_ids(tmp_path, frames, expected):
    results = replay(tmp_path, frames, ["track", GATE], 10)
    assert len(events(results, "track_start")) > 1
    assert directions(results) == expected


def test_a_visit_goes_on_under_a_new_id(tmp_path):
    frames = wait(300, 20) + nothing(50) + wait(302, 20) + drive(302, 500)
    alerts = [{"alert": {"name": f"after_{n}", "zone": "bay", "for": n}} for n in (1, 8)]
    results = replay(tmp_path, frames, ["track", BAY, *alerts], 10)
    enter, leave = events(results, "enter", "leave")
    assert (enter["track"], leave["track"]) == (1, 2)
    assert leave["data"] == {"seconds": (leave["frame"] - 1) / 10, "entered_as": 1}
    assert [(e["name"], e["frame"]) for e in events(results, "alert")] == [
        ("after_1", 10),
        ("after_8", 80),
    ]


@pytest.mark.parametrize(
    "frames",
    [
        pytest.param(drive(180, 300) + nothing(25) + drive(296, 180), id="a door in the zone"),
        pytest.param(wait(300, 20) + nothing(130) + wait(300, 20), id="long after"),
        pytest.param(wait(300, 20) + nothing(30) + drive(100, 300), id="seen to arrive"),
    ],
)
def test_another_object_in_the_same_place_is_another_visit(tmp_path, frames):
    results = replay(tmp_path, frames, ["track", BAY, {"alert": {"zone": "bay"}}], 10)
    assert [len(events(results, kind)) for kind in ("enter", "leave", "alert")] == [2, 2, 2]
    assert events(results, "leave")[0]["data"]["reason"] == "lost"


def test_nobody_leaves_or_enters_at_a_discontinuity(tmp_path):
    parked = [car(250, score=0.6), car(350, score=0.6)]
    frames = [parked] * 10 + [Frame(parked[:1], discontinuity=True)] + [parked[:1]] * 120
    results = replay(tmp_path, frames, ["track", BAY], 10)
    assert occupancies(results) == [2, 1]
    assert len(events(results, "enter")) == 2
    assert [event["data"] for event in events(results, "leave")] == [
        {"seconds": 0.9, "reason": "discontinuity"},
        {"seconds": 13, "reason": "end", "entered_as": 1},
    ]


@pytest.mark.parametrize(("failures", "expected"), [(5, [1]), (50, [1, None, 1])])
def test_occupancy_is_unknown_while_frames_fail(tmp_path, failures, expected):
    frames = wait(300, 5) + [Frame(kind="failed")] * failures + wait(300, 5)
    assert occupancies(replay(tmp_path, frames, ["track", BAY], 10)) == expected


def test_occupancy_is_unknown_while_a_source_is_silent(tmp_path):
    frames = [*wait(300, 2), Frame(kind="silence", time=0), Frame(kind="silence", time=1.2), []]
    results = replay(tmp_path, frames, [{"track": {"max_age": 0.5}}, BAY])
    assert occupancies(results) == [1, None, 0]


def test_the_caption_of_an_unknown_occupancy(tmp_path):
    frames = wait(300, 5) + [Frame(kind="failed"), Frame(kind="skipped")] * 15
    write_script(tmp_path / "scene.txt", frames, 10)
    steps = [{"replay": {"path": "scene.txt"}}, "track", BAY]
    with serve(tmp_path, write_file(tmp_path, "main", steps)) as server:
        server.wait_for("main", "finished")
        (shape,) = server.get("/v1/streams/main/view")["shapes"]
    assert shape["caption"] == "bay: ?"


def test_a_camera_that_is_offline_has_no_occupancy(tmp_path):
    come_back, hang_up = threading.Semaphore(0), threading.Semaphore(0)

    def camera(**things):
        jpeg = cv2.imencode(".jpg", patches(64, 64, **things))[1].tobytes()
        part = b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n%s\r\n"
        part %= (len(jpeg), jpeg)

        def talk(reader, writer):
            come_back.acquire(timeout=PATIENCE)
            headers = {"Content-Type": "multipart/x-mixed-replace; boundary=frame"}
            http_reply(part * 100, headers)(reader, writer)
            while not hang_up.acquire(timeout=0.04):
                writer.write(part)

        return talk

    parked = camera(red=(8, 8, 40, 40))
    zone = {"zones": {"points": [[0, 0], [1, 0], [1, 1], [0, 1]]}}
    steps = [{"infer": {"model": patch_finder(tmp_path)}}, "boxes", "track", zone, "write_json"]
    with serving("http", in_turn(camera(), parked, parked, camera())) as uri:
        decode = {"decode": {"uri": uri, "timeout": PATIENCE}}
        with running(write_pipeline(tmp_path, [decode, *steps])) as run:

            def wait_until(count, event, times):
                run.wait_for(lambda: run.events.count(event) == times)
                run.wait_for(lambda: occupancies(run.results)[-1:] == [count])

            for times, count in enumerate([0, 1, 1, 0], 1):
                come_back.release()
                wait_until(count, "online", times)
                if times < 4:
                    hang_up.release()
                    wait_until(None, "offline", times)
            run.interrupt()
    told = occupancies(run.results)
    assert [count for count, _ in groupby(n for n in told if n is not None)] == [0, 1, 0]
    assert told[-1] is None
    assert run.events.count("enter") == run.events.count("leave") == 1


@needs_data
@release_only
@pytest.mark.parametrize(("rate", "most"), [(None, 3), (2, 15)])
def test_labelled_people_are_counted_as_their_labels_cross(tmp_path, rate, most):
    each = [counting.measure(tmp_path, name, rate, labelled=True) for name in counting.SEQUENCES]
    for tallies in zip(*each, strict=True):
        assert sum(tallies, counting.Tally()).error < most
