"""`lines`, `zones`, `speed`, `count` and `alert`, on scripted detections."""

from datetime import datetime
from itertools import pairwise

import cv2
import numpy as np
import pytest
from command import PROBES, fovea, write_pipeline
from rest import serve, write_file
from servers import running

from scenes import Frame, events, replay, standing, write_script

DOOR = {"name": "door", "points": [[0.25, 0.5], [0.75, 0.5]]}  # y = 240, from x = 160 to 480
TILL = {"name": "till", "points": [[200, 200], [400, 200], [400, 400], [200, 400]]}
SKIPPED = Frame(kind="skipped")


def route(*corners, step=4, **traits):
    """Frames in which one object goes from corner to corner."""
    frames = []
    for a, b in pairwise(np.array(corners, float)):
        places = np.linspace(a, b, round(np.linalg.norm(b - a) / step), endpoint=False)
        frames += [[standing(x, y, **traits)] for x, y in places]
    return frames


def jitter(x, y, count, seed=1):
    offsets = np.random.default_rng(seed).uniform(-8, 8, (count, 2))
    return [[standing(x + dx, y + dy)] for dx, dy in offsets]


def crossings(folder, frames, **properties):
    results = replay(folder, frames, ["track", {"lines": DOOR | properties}])
    return [event["data"]["direction"] for event in events(results, "cross")]


def test_a_box_that_jitters_on_a_line_counts_once(tmp_path):
    frames = route((300, 150), (300, 240)) + jitter(300, 240, 300) + route((300, 240), (300, 330))
    assert crossings(tmp_path, frames) == ["in"]
    assert len(crossings(tmp_path, frames, margin=0)) > 20


@pytest.mark.parametrize(
    ("frames", "expected"),
    [
        pytest.param(route((300, 150), (300, 330), (400, 150)), ["in", "out"], id="there and back"),
        pytest.param(route((490, 150), (490, 330)), [], id="beside the end"),
        pytest.param(route((300, 150), (100, 240), (300, 330)), [], id="around the end"),
        pytest.param(route((300, 150), (300, 330), (560, 330), (560, 150)), ["in"], id="a loop"),
        pytest.param(route((300, 150), (300, 245), (300, 150)), [], id="a toe over"),
        pytest.param(route((300, 150), (300, 252)), ["in"], id="lost just past it"),
        pytest.param(jitter(300, 240, 100), [], id="on it throughout"),
        pytest.param(route((300, 150), (300, 330), score=0.4), [], id="never confirmed"),
        pytest.param(
            route((300, 150), (300, 230)) + [[]] * 8 + route((300, 262), (300, 330)),
            ["in"],
            id="hidden while crossing",
        ),
        pytest.param(
            route((300, 150), (300, 230)) + [SKIPPED] * 10 + [[standing(300, 230)]] * 10,
            [],
            id="only the prediction crosses",
        ),
    ],
)
def test_what_counts_as_a_crossing(tmp_path, frames, expected):
    assert crossings(tmp_path, frames) == expected


@pytest.mark.parametrize(
    ("properties", "expected"),
    [
        ({"points": [[480, 240], [160, 240]]}, ["out", "in"]),
        ({"directions": ["south", "north"], "only": "north"}, ["north"]),
        ({"objects": "car"}, []),
        ({"anchor": "center"}, []),
    ],
)
def test_a_lines_properties(tmp_path, properties, expected):
    assert crossings(tmp_path, route((300, 150), (300, 270), (300, 150)), **properties) == expected


def test_a_visit_to_a_zone(tmp_path):
    frames = route((100, 300), (200, 300)) + jitter(200, 300, 50)
    frames += route((200, 300), (500, 300))
    results = replay(tmp_path, frames, ["track", {"zones": TILL | {"dwell": "2s"}}])
    found = events(results, "enter", "dwell", "leave", "occupancy")
    assert [e["type"] for e in found] == ["enter", "occupancy", "dwell", "leave", "occupancy"]
    enter, full, dwell, leave, empty = found
    assert (enter["name"], enter["track"], enter["label"]) == ("till", 1, "person")
    assert (full["data"], empty["data"]) == ({"count": 1}, {"count": 0})
    assert dwell["frame"] == enter["frame"] + 50
    assert leave["frame"] == 75 + 55  # the first step past 400 and a fifth of 80
    assert leave["data"]["seconds"] == pytest.approx((leave["frame"] - 1 - enter["frame"]) / 25)
    assert results[dwell["frame"]]["objects"][0]["attributes"] == {"till": 2}
    assert "attributes" not in results[leave["frame"]]["objects"][0]


def test_a_track_that_ends_in_a_zone_leaves_it(tmp_path):
    both = [standing(250, 300), standing(350, 300)]
    frames = [both] * 26 + [both[:1]] * 60 + [SKIPPED] * 15
    results = replay(tmp_path, frames, ["track", {"zones": TILL}])
    assert [e["data"]["count"] for e in events(results, "occupancy")] == [2, 1]
    assert [(e["track"], e["data"]["seconds"]) for e in events(results, "leave")] == [
        (2, 1),
        (1, 4),
    ]


def test_who_is_in_a_zone_with_dents_agrees_with_opencv(tmp_path):
    corners = [[50, 50], [600, 30], [300, 200], [620, 480], [250, 480], [200, 150], [60, 400]]
    places = [(x, y) for x in range(11, 640, 23) for y in range(20, 481, 23)]
    frame = [standing(x, y, 10, 10) for x, y in places]
    results = replay(tmp_path, [frame], ["track", {"zones": {"points": corners}}])
    expected = [cv2.pointPolygonTest(np.int32(corners), place, True) >= -0.5 for place in places]
    assert ["attributes" in item for item in results[0]["objects"]] == expected


ROAD = [[280, 100], [360, 100], [600, 460], [40, 460]]


@pytest.mark.parametrize(
    ("properties", "expected"),
    [
        ({"size": [7, 40]}, 36),
        ({"ground": [[5e5, 4e6], [5e5, 4e6 + 7], [5e5 + 40, 4e6 + 7], [5e5 + 40, 4e6]]}, 36),
        ({"size": [7, 40], "unit": "mph"}, 22.37),
    ],
)
def test_speed_is_true_under_perspective(tmp_path, properties, expected):
    ground = np.float32([[0, 0], [7, 0], [7, 40], [0, 40]])
    to_image = cv2.getPerspectiveTransform(ground, np.float32(ROAD))
    path = np.linspace([2, 1], [2 + 2.8, 1 + 9.6], 25, endpoint=False)  # 10 m in a second
    frames = [[standing(x, y)] for x, y in cv2.perspectiveTransform(path[None], to_image)[0]]
    steps = [{"track": {"smooth": False}}, {"speed": {"points": ROAD} | properties}]
    results = replay(tmp_path, [*frames, SKIPPED], steps)
    speeds = [r["objects"][0].get("attributes", {}).get("speed") for r in results[:-1]]
    assert speeds[:7] == [None] * 7
    assert speeds[7:] == pytest.approx([expected] * 19, abs=0.02)
    (summary,) = events(results, "speed")
    assert summary["data"]["mean"] == pytest.approx(expected, abs=0.02)


def test_jitter_is_not_speed_and_outside_the_area_there_is_none(tmp_path):
    frames = [[*frame, standing(60, 200)] for frame in jitter(320, 400, 100)]
    speed = {"points": ROAD, "size": [7, 10], "window": "1s"}
    (summary,) = events(replay(tmp_path, frames, ["track", {"speed": speed}]), "speed")
    assert summary["track"] == 1
    assert summary["data"]["max"] < 1


def tallies(results):
    return [event["data"] for event in events(results, "count")]


def test_counts_by_period_label_and_direction(tmp_path):
    down, up = route((200, 140), (200, 340)), route((400, 340), (400, 140), label="car")
    frames = [a + b for a, b in zip(down, up, strict=True)] + [[]] * 150 + down[:40]
    steps = ["track", {"lines": DOOR}, {"count": {"of": "door", "period": "4s"}}]
    periods = tallies(replay(tmp_path, frames, steps))
    spans = [(p["start"], p["end"], p["frames"], p["total"], "partial" in p) for p in periods]
    assert spans == [(0, 4, 100, 2, False), (4, 8, 100, 0, False), (8, 9.56, 40, 1, True)]
    rows = [{(r["label"], r["direction"]): r["count"] for r in p["counts"]} for p in periods]
    assert rows == [{("person", "in"): a, ("car", "out"): b} for a, b in [(1, 1), (0, 0), (1, 0)]]


@pytest.mark.parametrize(
    ("properties", "total"),
    [
        ({}, 2),
        ("till", 1),
        ("track", 1),
        ({"events": ["enter", "leave"]}, 2),
        ({"objects": "car"}, 0),
    ],
)
def test_what_is_counted(tmp_path, properties, total):
    steps = ["track", {"lines": DOOR}, {"zones": TILL}, {"count": properties}]
    (period,) = tallies(replay(tmp_path, route((300, 150), (300, 330)), steps))
    assert period["total"] == total


def test_the_caption_of_a_count_tells_its_steps_apart(tmp_path):
    write_script(tmp_path / "scene.txt", route((300, 150), (300, 330)), 25)
    steps = [{"replay": {"path": "scene.txt"}}, "track", {"lines": DOOR}, {"zones": TILL}, "count"]
    with serve(tmp_path, write_file(tmp_path, "main", steps)) as server:
        server.wait_for("main", "finished")
        note = server.get("/v1/streams/main/view")["shapes"][-1]
    assert note["caption"] == "count: 1 person till, 1 person in door"


def test_a_gap_gives_zeros_and_a_leap_does_not(tmp_path):
    frames = [Frame(time=time) for time in (0, 3.5, 1e9)]
    periods = tallies(replay(tmp_path, frames, ["track", {"count": {"period": 1}}]))
    assert [(p["start"], p["frames"]) for p in periods] == [
        (0, 1),
        (1, 0),
        (2, 0),
        (3, 1),
        (1e9, 1),
    ]


def test_a_silent_cameras_periods_follow_the_local_clock(tmp_path, monkeypatch):
    monkeypatch.setenv("TZ", "<+000001>-0:00:01")  # a second ahead, which 0.3 s does not divide
    frames = [Frame(kind="silence", time=0.1)] * 8
    periods = tallies(replay(tmp_path, frames, ["track", {"count": {"period": 0.3}}], live=True))
    assert len(periods) >= 2
    for earlier, later in pairwise(periods):
        assert earlier["end_utc"] == later["start_utc"]
        local = datetime.fromisoformat(earlier["end_utc"]).timestamp() + 1
        assert round(local * 1000) % 300 == 0
    assert {(p["frames"], p["total"]) for p in periods} == {(0, 0)}


def test_a_file_that_is_slow_to_begin_is_counted_in_its_own_time(tmp_path):
    frames = [Frame(kind="silence", time=0), *(Frame(time=time) for time in (0, 0.5, 1, 1.5))]
    periods = tallies(replay(tmp_path, frames, ["track", {"count": {"period": 1}}]))
    assert [(p.get("start"), p["frames"]) for p in periods] == [(0, 2), (1, 2)]


def test_a_stop_behind_a_slow_model_still_gives_the_last_count(tmp_path):
    camera = {"counter": {"frames": 10**6, "period": 0.04, "live": True}}
    steps = [camera, {"act": {"action": "event", "label": "cross"}}]
    steps += [
        {"act": {"action": "wait", "seconds": 0.7}},
        {"count": {"period": "1d"}},
        "write_json",
    ]
    with running(write_pipeline(tmp_path, steps, plugins=[PROBES])) as run:
        run.wait_for_results(1)
        run.interrupt()
    assert sum(period["total"] for period in tallies(run.results)) == run.events.count("cross") > 0


def test_an_alert_waits_for_an_unbroken_time_and_comes_once(tmp_path):
    red, blue = ([standing(300, 300, colour=colour)] for colour in ("red", "blue"))
    frames = [red] * 20 + [blue] + [red, SKIPPED] * 20 + [blue] + [red] * 40
    alert = {"name": "in_red", "attributes": {"colour": "red"}, "for": "1s"}
    (found,) = events(replay(tmp_path, frames, ["track", {"alert": alert}]), "alert")
    assert (found["name"], found["track"], found["frame"]) == ("in_red", 1, 21 + 26)
    box = [280, 220, 320, 300]
    assert found["data"] == {"seconds": 1.04, "box": box, "attributes": {"colour": "red"}}


def test_alerts_on_label_zone_speed_and_size(tmp_path):
    car = route((40, 450), (600, 450), step=8, label="car", height=40)  # 7.2 km/h
    frames = [[standing(300, 300), *frame] for frame in car]
    rules = {
        "car": {"objects": "car"},
        "queue": {"zone": "till", "for": 1},
        "loiter": {"attributes": {"till": ">60"}},
        "fast": {"attributes": {"speed": ">7"}},
        "faster": {"attributes": {"speed": ">9"}},
        "still": {"attributes": {"speed": "<1"}},
        "still_car": {"objects": "car", "attributes": {"speed": "<1"}},
        "near": {"min_height": 0.15},
        "any": {"min_height": 30},
    }
    speed = {"points": [[0, 0], [1, 0], [1, 1], [0, 1]], "size": [6.4, 4.8]}
    steps = ["track", {"zones": TILL}, {"speed": speed}]
    steps += [{"alert": {"name": name} | rule} for name, rule in rules.items()]
    found = [f"{e['name']} {e['label']}" for e in events(replay(tmp_path, frames, steps), "alert")]
    expected = "any car, any person, car car, fast car, near person, queue person, still person"
    assert ", ".join(sorted(found)) == expected


@pytest.mark.parametrize(
    ("step", "message"),
    [
        ({"lines": {"points": [[5, 5], [5, 5]]}}, "all in one place"),
        ({"lines": {"points": [[0.1, 0.5], [600, 240]]}}, "give all the points one way"),
        ({"lines": {"points": [[0, 0.5], [640, 0.5]]}}, "give all the points one way"),
        ({"lines": {"points": [[0.5, 0], [320, 480]]}}, "give all the points one way"),
        ({"zones": {"points": [[100, 0.2], [500, 0.2], [500, 1]]}}, "give all the points one way"),
        ({"lines": {"points": [[0, 1.2], [1, 1.2]]}}, "outside the frame"),
        ({"lines": {"points": [[0.9, -0.5], [1.5, 0.1]]}}, "outside the frame"),
        ({"zones": {"points": [[-90, 10], [-10, 10], [-10, 90]]}}, "outside the frame"),
        (
            {"speed": {"points": [[1.1, 0], [2, 0], [2, 1], [1.1, 1]], "size": [1, 1]}},
            "outside the",
        ),
        ({"lines": DOOR | {"only": "up"}}, "choose 'in' or 'out'"),
        ({"lines": DOOR | {"directions": ["a", "a"]}}, "a name each"),
        ({"zones": {"points": [[0, 0], [5, 5], [9, 9]]}}, "lie on one line"),
        ({"zones": {"points": [[0, 0], [5, 5], [1e300, 9]]}}, "far outside"),
        ({"speed": {"points": ROAD}}, "either 'size'"),
        ({"speed": {"points": [ROAD[i] for i in (0, 1, 3, 2)], "size": [1, 1]}}, "in order"),
        ({"alert": {"attributes": {"speed": ">50 km/h"}}}, "is no condition"),
        ({"alert": {"zone": "til"}}, "step 'til'"),
        ({"count": "dor"}, "step 'dor'"),
        ({"every": {"frames": 2, "rate": 5}}, "just one of"),
    ],
)
def test_mistakes_are_named(tmp_path, step, message):
    steps = [{"decode": {"uri": "a.mp4"}}, {"infer": {"model": "yolox-nano"}}, "boxes", "track"]
    assert message in fovea("run", write_pipeline(tmp_path, [*steps, step]), expect=2).err


def run_with_points(folder, step, points, expect=0):
    write_script(folder / "scene.txt", [[]] * 2, 25)
    properties = {"points": points} | ({"size": [1, 1]} if step == "speed" else {})
    steps = [{"replay": {"path": "scene.txt"}}, "track", {step: properties}]
    return fovea("run", write_pipeline(folder, steps, plugins=[PROBES]), expect=expect).err


@pytest.mark.parametrize(
    ("step", "points"),
    [
        ("lines", [[0, 700], [1920, 700]]),
        ("lines", [[600, 600], [800, 400]]),
        ("zones", [[700, 100], [900, 100], [900, 300]]),
        ("speed", [[0, 500], [600, 500], [600, 900], [0, 900]]),
    ],
)
def test_pixels_that_miss_the_frame_are_an_error(tmp_path, step, points):
    assert "lie outside this 640x480 frame" in run_with_points(tmp_path, step, points, expect=1)


@pytest.mark.parametrize(
    ("points", "message"),
    [
        ([[100, 300], [1800, 300]], "[1800, 300] lies outside this 640x480 frame"),
        ([[0.5, 100], [320, 400]], "[0.5, 100] is taken as pixels"),
    ],
)
def test_doubtful_pixels_get_a_warning(tmp_path, points, message):
    assert message in run_with_points(tmp_path, "lines", points)


@pytest.mark.parametrize(
    ("step", "points"),
    [
        ("lines", [[0, 0], [640, 480]]),
        ("lines", [[1, 300], [650, 300]]),
        ("lines", [[0.5, 240.5], [639.5, 240.5]]),
        ("lines", [[-0.1, 0.5], [1.5, 0.5]]),
        ("zones", [[-1, -1], [2, -1], [2, 2], [-1, 2]]),
        ("zones", [[1, 1], [300, 1], [300.25, 200]]),
    ],
)
def test_points_that_people_mean_pass_without_a_word(tmp_path, step, points):
    assert "step" not in run_with_points(tmp_path, step, points)


def test_pixels_are_scaled_with_a_camera_that_changes_size(tmp_path):
    small = route((150, 75), (150, 165), step=2, width=20, height=40)
    frames = [[], *(Frame(objects, size=(320, 240)) for objects in small)]
    assert crossings(tmp_path, frames, points=[[160, 240], [480, 240]]) == ["in"]
