"""`ignore`, `privacy_mask`, `bays`, `when`, and what limits an `alert`, on scripted detections."""

import csv
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import cv2
import numpy as np
import pytest
from command import PROBES, fovea, write_pipeline
from media import read_frames, read_picture

from scenes import Frame, Seen, events, replay, standing

POSTER = [[0.5, 0.5], [1, 0.5], [1, 1], [0.5, 1]]  # from (320, 240) to the bottom right


def test_what_stands_in_an_ignored_area_is_never_tracked(tmp_path):
    scene = [
        standing(400, 300),
        standing(500, 480),  # on the frame's edge
        standing(600, 300, label="car"),
        standing(310, 300),  # its box reaches in
    ]
    steps = [{"ignore": {"name": "poster", "points": POSTER, "objects": "person"}}, "track"]
    results = replay(tmp_path, [scene] * 5, steps)
    kept = [(found["label"], found["box"][0]) for found in results[4]["objects"]]
    assert sorted(kept) == [("car", 580), ("person", 290)]
    assert len(events(results, "track_start")) == 2


def test_a_privacy_mask_is_black_in_every_frame_at_any_size(tmp_path):
    corners = np.array([[0.1, 0.1], [0.9, 0.3], [0.3, 0.8]])
    frames = [Frame(size=(64, 48)), Frame(size=(64, 48), kind="skipped"), Frame(size=(128, 72))]
    white = [np.full((*frame.size[::-1], 3), 255, np.uint8) for frame in frames]
    steps = [{"privacy_mask": corners.tolist()}, "draw", {"write_images": "{frame}.png"}]
    replay(tmp_path, frames, [*steps, {"write_video": "out.mp4"}], pictures=white)
    assert read_frames(tmp_path / "out.mp4")[1, 14:22, 18:28].max() < 20
    for name in ("000000.png", "000002.png"):
        shown = read_picture(tmp_path / name).max(axis=2)
        outline = np.float32(corners * shown.shape[::-1])
        places = np.ndindex(shown.shape)
        depth = [cv2.pointPolygonTest(outline, (x + 0.5, y + 0.5), True) for y, x in places]
        depth = np.reshape(depth, shown.shape)
        assert (shown[depth > 0.01] == 0).all()
        assert (shown[depth < -1] == 255).all()


def test_a_mask_does_not_bring_back_what_a_crop_has_cut_off(tmp_path):
    cv2.imwrite(str(tmp_path / "in.png"), np.full((48, 64, 3), 255, np.uint8))
    crop = {"crop": {"x": 10, "y": 6, "width": 30, "height": 20}}
    mask = {"privacy_mask": [[0, 0], [20, 0], [20, 48], [0, 48]]}
    steps = [{"decode": "in.png"}, crop, mask, {"write_images": "out.png"}]
    fovea("run", write_pipeline(tmp_path, steps))
    expected = np.zeros((48, 64, 3), np.uint8)
    expected[6:26, 20:40] = 255
    assert (read_picture(tmp_path / "out.png") == expected).all()


def test_a_mask_whose_pixels_miss_the_frame_hides_all_of_it(tmp_path):
    cv2.imwrite(str(tmp_path / "in.png"), np.full((48, 64, 3), 255, np.uint8))
    mask = {"privacy_mask": [[900, 500], [1200, 500], [1200, 700]]}
    joined = {
        "write_video": {"name": "joined", "from": ["decode", "privacy_mask"], "path": "j.mp4"}
    }
    steps = [{"decode": "in.png"}, mask, {"write_video": "out.mp4"}, joined]
    assert "outside this 64x48 frame" in fovea("run", write_pipeline(tmp_path, steps), expect=1).err
    assert [read_frames(tmp_path / name).max() < 5 for name in ("out.mp4", "j.mp4")] == [True] * 2


def alerts(folder, frames, live=False, **properties):
    steps = ["track", {"zones": {"name": "till", "points": POSTER}}, {"alert": properties}]
    return events(replay(folder, frames, steps, rate=10, live=live), "alert")


def people(inside, outside=0):
    return [standing(350 + 50 * i, 400) for i in range(inside)] + [standing(50, 400)] * outside


def test_a_cooldown_holds_back_alerts_and_forgets_those_who_left(tmp_path):
    frames = [people(1)] * 10 + [people(3)] * 10 + [people(2)] * 90
    assert [(e["frame"], e["track"]) for e in alerts(tmp_path, frames, cooldown=5)] == [
        (0, 1),
        (50, 2),
    ]


def test_a_live_streams_cooldown_runs_on_over_a_restart(tmp_path):
    runs = [alerts(tmp_path, [people(1)], live=True, cooldown=wait) for wait in (600, 600, 0.001)]
    assert [len(found) for found in runs] == [1, 0, 1]


def test_a_crowd_raises_one_alert_until_it_has_dispersed(tmp_path):
    flicker = [people(3), people(2)] * 15
    frames = [people(2, outside=1)] * 30 + [people(3)] * 5 + flicker  # the third comes at 30
    frames += [people(2)] * 40 + [people(3)] * 40  # a lull
    frames += [people(1)] * 80 + [people(4)] * 30  # from 225
    found = alerts(tmp_path, frames, zone="till", more_than=2, **{"for": 2})
    assert [e["data"] for e in found] == [{"seconds": 2, "count": 3}, {"seconds": 2, "count": 4}]
    assert [e["frame"] for e in found] == pytest.approx([50, 245], abs=3)


def test_a_schedule_goes_by_its_zones_clock_and_spares_no_file(tmp_path):
    now = datetime.now(ZoneInfo("Asia/Kolkata"))
    hour = timedelta(hours=1)
    rule = {"schedule": f"{now - hour:%a %H:%M}-{now + hour:%H:%M}"}
    assert alerts(tmp_path, [people(1)], live=True, timezone="Asia/Kolkata", **rule)
    assert not alerts(tmp_path, [people(1)], live=True, timezone="UTC", **rule)
    assert alerts(tmp_path, [people(1)], timezone="UTC", **rule)


ROW = {"areas": {"A": [[20, 200], [620, 200], [620, 320], [20, 320]]}, "split": {"A": 5}}


def car(bay, shift=0, label="car"):
    """In the bay of that number."""
    x = 120 * bay - 40 + shift
    return Seen((x - 50, 190, x + 50, 310), label)


def parking(folder, frames, **options):
    return replay(folder, frames, ["track", {"bays": {"name": "lot", **ROW}}], rate=5, **options)


def changes(results):
    return [(e["data"]["bay"], e["data"]["occupied"]) for e in events(results, "bay")]


def free(results):
    return [event["data"]["free"] for event in events(results, "occupancy")]


def test_bays_hold_steady_under_flicker_people_and_passing_traffic(tmp_path):
    random = np.random.default_rng(1)
    frames = []
    for index in range(400):
        seen = [car(1, random.uniform(-6, 6))] if random.random() < 0.7 else []
        seen += [] if 100 < index < 140 else [car(2)]
        seen += [car(3, label="person")]
        # One car after another drives across the last two bays.
        frames.append([*seen, car(4, -50 + index * 30 % 240)])
    results = parking(tmp_path, frames)
    assert sorted(changes(results)) == [(f"A{i}", i < 3) for i in range(1, 6)]
    assert [event["data"] for event in events(results, "occupancy")] == [
        {"count": 2, "free": 3, "total": 5}
    ]


def test_a_car_takes_a_bay_and_frees_it_but_not_while_it_is_hidden(tmp_path):
    lorry = Seen((200, 150, 480, 470), "truck")
    frames = [[]] * 50 + [[car(3)]] * 100 + [[lorry]] * 100 + [[car(3)]] * 50 + [[]] * 60
    results = parking(tmp_path, frames)
    taken, freed = events(results, "bay")[5:]
    assert (taken["frame"], taken["data"]) == (75, {"bay": "A3", "occupied": True})
    assert freed["data"] == {"bay": "A3", "occupied": False, "seconds": 49.8}
    assert freed["frame"] == 349
    assert free(results) == [5, 4, 5]


def test_bays_are_unknown_while_the_model_sees_nothing(tmp_path):
    frames = [[car(1), car(2)]] * 40 + [Frame(kind="failed")] * 100 + [[car(1)]] * 60
    results = parking(tmp_path, frames)
    assert free(results) == [3, None, 4]
    assert [taken for bay, taken in changes(results) if bay == "A2"] == [True, None, False]


def test_a_row_is_split_in_perspective(tmp_path):
    corners = [[40, 100], [600, 220], [600, 260], [40, 400]]
    ground = np.float32([[0, 0], [4, 0], [4, 1], [0, 1]])
    to_image = cv2.getPerspectiveTransform(ground, np.float32(corners))
    x, y = cv2.perspectiveTransform(np.float32([[[1.1, 0.5]]]), to_image)[0, 0].tolist()
    seen = Seen((x - 15, y - 20, x + 15, y + 10), "car")
    step = {"bays": {"areas": [corners], "split": {"1": 4}, "occupied_after": 0}}
    results = replay(tmp_path, [[seen]] * 3, ["track", step])
    assert [bay for bay, taken in changes(results) if taken] == ["1-2"]


@pytest.mark.parametrize(
    ("step", "message"),
    [
        ({"bays": ROW | {"split": {"B": 2}}}, "'areas' has no 'B'"),
        ({"bays": ROW | {"split": {"A": "many"}}}, "give 'A' a whole number"),
        ({"bays": {"areas": {"A": [[0, 0], [9, 9], [18, 18]]}}}, "'A': these points lie on one"),
        ({"bays": ROW | {"areas": ROW["areas"] | {"A2": POSTER}}}, "two bays are named 'A2'"),
        ({"alert": {"schedule": "9am-5pm"}}, "'9am-5pm' is no schedule"),
        ({"alert": {"schedule": "sun", "timezone": "UTC+2"}}, "no zone 'UTC+2'"),
        ({"write_json": {"when": ["track_start", "track_ned"]}}, "an event 'track_ned'"),
        ({"write_json": {"when": []}}, "'when' lists no events"),
    ],
)
def test_mistakes_are_named(tmp_path, step, message):
    steps = [{"replay": {"path": "scene.txt"}}, "track", step]
    assert (
        message in fovea("check", write_pipeline(tmp_path, steps, plugins=[PROBES]), expect=2).err
    )


def test_when_takes_any_of_several_events(tmp_path):
    raised = [{"act": {"action": "event", "at": i, "label": t}} for i, t in enumerate("abc")]
    steps = [*raised, {"write_csv": {"path": "events.csv", "when": ["a", "c"]}}]
    replay(tmp_path, [[]] * 4, steps)
    with open(tmp_path / "events.csv", encoding="utf-8-sig") as table:
        assert [row["type"] for row in csv.DictReader(table)] == ["a", "c"]
