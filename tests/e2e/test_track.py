"""`track`, on scripted detections."""

import numpy as np
import pytest
from command import PROBES, fovea, write_pipeline

import mot
from scenes import Frame, Seen, events, replay, standing, write_script
from support import needs_data

SKIPPED = Frame(kind="skipped")


def tracks(results):
    """For each frame, the ids of its objects in order; None for one without."""
    frames = (result for result in results if "frame" in result)
    return [[item.get("track") for item in result.get("objects", [])] for result in frames]


def walk(count, start=100, step=4, **traits):
    return [[standing(start + step * i, 300, **traits)] for i in range(count)]


def test_two_who_pass_each_other_keep_their_ids(tmp_path):
    frames = [[standing(100 + 8 * i, 300), standing(500 - 8 * i, 304)] for i in range(50)]
    for hidden in frames[23:28]:
        hidden.pop()
    results = replay(tmp_path, frames, ["track"])
    assert tracks(results) == [[1, 2][: len(frame)] for frame in frames]
    life = [
        (e["type"], e["track"], e["frame"]) for e in events(results, "track_start", "track_end")
    ]
    assert life[:2] == [("track_start", 1, 0), ("track_start", 2, 0)]
    assert life[2:] == [("track_end", 1, None), ("track_end", 2, None)]
    assert events(results, "track_end")[0]["data"] == {"seconds": 49 / 25, "reason": "end"}


def test_boxes_are_those_of_the_papers_kalman_filter(tmp_path):
    """With the whole 8x8 matrices, a frame at a time, and two frames in five skipped. The box is
    wider than it is tall, since the rates of a tall one have less noise than the paper's."""
    random = np.random.default_rng(1)
    seen = np.array([200, 200, 120, 60]) + np.outer(range(40), [4, 2, 0, 0])
    seen = seen + random.normal(0, 2, seen.shape)

    def corners(x, y, width, height):
        return (x - width / 2, y - height / 2, x + width / 2, y + height / 2)

    frames = [[Seen(corners(*box))] if i % 5 < 3 else SKIPPED for i, box in enumerate(seen)]
    results = replay(tmp_path, frames, ["track"], rate=30)
    move, observe = np.eye(8) + np.eye(8, k=4), np.eye(4, 8)
    state, size = np.r_[seen[0], np.zeros(4)], np.tile(seen[0, 2:], 2)
    spread = np.diag(np.r_[2 * 0.05 * size, 10 * 0.00625 * size] ** 2)
    for index in range(1, len(seen)):
        state = move @ state
        spread = move @ spread @ move.T + np.diag(np.r_[0.05 * size, 0.00625 * size] ** 2)
        if frames[index] is not SKIPPED:
            gain = spread[:, :4] @ np.linalg.inv(spread[:4, :4] + np.diag((0.05 * size) ** 2))
            state = state + gain @ (seen[index] - state[:4])
            spread = spread - gain @ observe @ spread
            size = np.tile(state[2:4], 2)
        (found,) = results[index]["objects"]
        assert found["box"] == pytest.approx(corners(*state[:4]), abs=0.06)
        assert found.get("predicted", False) == (frames[index] is SKIPPED)


def test_smooth_off_leaves_the_detectors_boxes(tmp_path):
    frames = walk(5)
    results = replay(tmp_path, frames, [{"track": {"smooth": False}}])
    assert [tuple(r["objects"][0]["box"]) for r in results[:5]] == [f[0].box for f in frames]


@pytest.mark.parametrize(("score", "boxes"), [(0.95, 1), (0.9, 2), (0.62, 2), (0.5, 3)])
def test_a_doubtful_object_takes_longer_to_be_confirmed(tmp_path, score, boxes):
    results = replay(tmp_path, walk(6, score=score), ["track"])
    assert tracks(results) == [[None]] * (boxes - 1) + [[1]] * (7 - boxes)


@pytest.mark.parametrize(("rate", "boxes"), [(5, 3), (2, 2), (1, 2)])
def test_boxes_that_are_far_apart_in_time_confirm_sooner(tmp_path, rate, boxes):
    results = replay(tmp_path, walk(4, score=0.5), ["track"], rate)
    assert tracks(results) == [[None]] * (boxes - 1) + [[1]] * (5 - boxes)


def test_a_tracks_start_tells_where_it_was_before(tmp_path):
    frames = walk(4, score=0.55)
    (start,) = events(replay(tmp_path, frames, ["track"]), "track_start")
    assert start["data"]["path"] == [
        {"ago": ago, "box": list(frame[0].box)}
        for ago, frame in zip([0.08, 0.04], frames, strict=False)
    ]


def test_a_long_path_keeps_its_first_box_and_is_thinned_evenly(tmp_path):
    frames = walk(1, score=0.5) + walk(200, step=1, score=0.3) + walk(1, start=300)
    (start,) = events(replay(tmp_path, frames, ["track"]), "track_start")
    times = [detection["ago"] for detection in start["data"]["path"]]
    assert (len(times), times[0], times[-1]) == (32, 201 / 25, 1 / 25)
    assert max(-np.diff(times)) < 0.6


def test_a_flicker_never_becomes_a_track(tmp_path):
    results = replay(tmp_path, [[standing(100, 300, score=0.7)], []] * 10, ["track"])
    assert not events(results, "track_start", "track_end")


@pytest.mark.parametrize(
    ("keep", "expected"), [("strong", [1, None]), ("tracked", [1]), ("all", [1, None, None])]
)
def test_weak_boxes_continue_tracks_and_start_none(tmp_path, keep, expected):
    frames = walk(3) + walk(20, start=112, score=0.15)
    frames[-1].append(standing(400, 100, score=0.6))
    for frame in frames:
        frame.append(standing(500, 400, score=0.45))
    results = replay(tmp_path, frames, [{"track": {"keep": keep}}])
    assert all(ids[0] == 1 for ids in tracks(results))
    assert tracks(results)[-1] == expected


@pytest.mark.parametrize(("step", "strong", "lasts"), [(0, 4, False), (0, 40, True), (3, 4, True)])
def test_weak_boxes_do_not_carry_for_good_what_never_moved(tmp_path, step, strong, lasts):
    frames = walk(strong, step=step) + walk(60, start=100 + step * strong, step=step, score=0.15)
    assert tracks(replay(tmp_path, frames, ["track"]))[-1] == ([1] if lasts else [])


@pytest.mark.parametrize("rate", [5, 50])
@pytest.mark.parametrize(("hidden", "returns_as"), [(1.6, 1), (2.4, 2)])
def test_tracks_age_by_time(tmp_path, rate, hidden, returns_as):
    frames = walk(5, step=0) + [[]] * round(hidden * rate) + walk(1)
    results = replay(tmp_path, frames, ["track"], rate)
    assert tracks(results)[-1] == [returns_as]
    lost = [e["frame"] for e in events(results, "track_end") if e["data"]["reason"] == "lost"]
    assert lost == [5 + 2 * rate] * (returns_as - 1)


def test_frames_that_no_model_saw_do_not_age_a_track(tmp_path):
    frames = [*walk(5, step=0), *[SKIPPED] * 100, Frame(kind="failed"), *walk(1)]
    assert tracks(replay(tmp_path, frames, ["track"], rate=10)) == [[1]] * len(frames)


@pytest.mark.parametrize(("misses", "returns_as"), [(1, 1), (10, 2)])
def test_someone_who_left_ends_while_the_model_rests(tmp_path, misses, returns_as):
    frames = walk(5, step=0) + [[]] * misses + [SKIPPED] * 100 + walk(1)
    results = replay(tmp_path, frames, ["track"], rate=10)
    assert tracks(results)[-1] == [returns_as]
    lost = [e["frame"] for e in events(results, "track_end") if e["data"]["reason"] == "lost"]
    assert lost == [5 + 20] * (returns_as - 1)


def test_keep_all_carries_boxes_with_no_track_to_the_next_look(tmp_path):
    faint = standing(500, 400, score=0.4)
    frames = [[*walk(1)[0], faint], SKIPPED, walk(1)[0], SKIPPED]
    frames += [[faint], Frame(kind="skipped", discontinuity=True)]
    results = replay(tmp_path, frames, [{"track": {"keep": "all"}}])
    assert tracks(results) == [[1, None], [1, None], [1], [1], [None], []]
    assert results[1]["objects"][1] == results[0]["objects"][1] | {"predicted": True}


def test_coast_gives_boxes_for_a_missed_track(tmp_path):
    results = replay(tmp_path, walk(20) + [[]] * 8, [{"track": {"coast": "200ms"}}])
    assert tracks(results)[20:] == [[1]] * 5 + [[]] * 3
    assert results[24]["objects"][0]["box"] == pytest.approx(walk(25)[24][0].box, abs=2)


@pytest.mark.parametrize(("rate", "step"), [(1, 180), (2, 100), (5, 45), (30, 45), (60, 45)])
def test_a_fast_object_is_followed_at_any_frame_rate(tmp_path, rate, step):
    frames = [Frame(objects, size=(1920, 480)) for objects in walk(10, step=step)]
    results = replay(tmp_path, frames, ["track"], rate)
    assert tracks(results) == [[1]] * 10


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"discontinuity": True}, "discontinuity"),
        ({"size": (800, 600)}, "discontinuity"),
        ({"time": 60}, "no_frames"),
    ],
)
def test_a_break_ends_all_tracks_and_ids_go_on(tmp_path, change, reason):
    results = replay(tmp_path, [*walk(3, step=0), Frame(walk(1)[0], **change)], ["track"])
    assert tracks(results) == [[1], [1], [1], [2]]
    assert events(results, "track_end")[0]["data"]["reason"] == reason


def test_a_silent_camera_ends_its_tracks(tmp_path):
    frames = [*walk(1), Frame(kind="silence", time=1.1), Frame(kind="silence", time=0.1)]
    results = replay(tmp_path, frames, [{"track": {"max_age": 0.5}}], live=True)
    assert [e["data"]["reason"] for e in events(results, "track_end")] == ["no_frames"]


def test_a_label_does_not_flicker_but_follows_a_real_change(tmp_path):
    labels = ["mask", "mask", "bare"] * 20 + ["bare"] * 100
    results = replay(tmp_path, [[standing(100, 300, label=name)] for name in labels], ["track"])
    given = [result["objects"][0]["label"] for result in results[:-1]]
    change = given.index("bare")
    assert 60 < change < 110
    assert set(given[change:]) == {"bare"}
    assert len(events(results, "track_start")) == 1


def test_one_thing_with_two_labels_is_one_track(tmp_path):
    frame = [standing(100, 300, label="truck", score=0.96), standing(101, 301, label="car")]
    results = replay(tmp_path, [frame] * 3, ["track"])
    assert [(item["label"], item["track"]) for item in results[2]["objects"]] == [("car", 1)]


CAR, HALF = (200, 200, 320, 260), (200, 202, 255, 260)


@pytest.mark.parametrize("score", [0.7, 0.99], ids=["weaker", "stronger"])
def test_part_of_an_object_gets_no_track_of_its_own(tmp_path, score):
    car, half = Seen(CAR, "car", 0.96), Seen(HALF, "car", score)
    results = replay(tmp_path, [[car]] * 5 + [[car, half]] * 20, ["track"])
    assert tracks(results) == [[1]] * 25


def test_a_track_that_turns_out_to_be_a_part_ends(tmp_path):
    frames = [[Seen(HALF, "car"), Seen((250, 200, 320, 260), "car")]] * 3
    frames += [[Seen(HALF, "car"), Seen(CAR, "car")]] * 10
    assert tracks(replay(tmp_path, frames, ["track"]))[-5:] == [[2]] * 5


def test_a_parked_car_that_comes_as_two_halves_stays_one(tmp_path):
    frames = [[Seen(CAR, "car")]] * 30
    frames += [[Seen(HALF, "car"), Seen((250, 200, 320, 260), "car")]] * 15
    assert tracks(replay(tmp_path, frames, ["track"])) == [[1]] * 45


def test_a_child_before_an_adult_and_a_rider_on_a_bus_are_no_parts(tmp_path):
    frame = [standing(100, 300, 80, 200), standing(100, 300, 40, 100)]
    frame += [standing(400, 300, 200, 120, label="bus"), standing(400, 300, 40, 100)]
    assert tracks(replay(tmp_path, [frame] * 10, ["track"])) == [[1, 2, 3, 4]] * 10


def test_occlusion_gives_boxes_only_for_who_is_behind_another(tmp_path):
    wide, behind, alone = standing(300, 320, 200, 200), standing(300, 300), standing(550, 300)
    frames = [[wide, behind, alone]] * 25 + [[wide]] * 8
    results = replay(tmp_path, frames, [{"track": {"occlusion": "200ms"}}])
    assert tracks(results)[25:] == [[1, 2]] * 5 + [[1]] * 3
    assert results[25]["objects"][1]["predicted"]


def test_what_keeps_its_place_is_stationary_until_it_leaves(tmp_path):
    jitter = np.random.default_rng(1).normal(0, 1.5, 100)
    places = [500 + jitter[i] - 8 * max(0, i - 70) for i in range(100)]
    frames = [[standing(x, 300), standing(20 + 2 * i, 100)] for i, x in enumerate(places)]
    frames[60] = SKIPPED
    results = replay(tmp_path, frames, ["track"], rate=10)[:-1]
    marked = [[item.get("stationary", False) for item in result["objects"]] for result in results]
    parked, walker = map(list, zip(*marked, strict=True))
    assert parked[:71] == [False] * 50 + [True] * 21
    assert not any(parked[76:] + walker)
    results = replay(tmp_path, frames, ["track", {"filter": {"motion": "moving"}}], rate=10)
    assert tracks(results)[55] == [2]


def test_trackers_on_two_branches_share_no_id_and_leave_other_labels_alone(tmp_path):
    frame = [standing(100, 300), standing(300, 300, label="car")]
    frame.append(standing(500, 300, label="cat", score=0.2))
    steps = [
        {"track": {"name": "people", "objects": "person"}},
        {"track": {"name": "cars", "objects": "car", "from": "replay"}},
        {"count": {"from": ["people", "cars"]}},
    ]
    assert tracks(replay(tmp_path, [frame] * 2, steps))[1] in ([1, 2, None], [2, 1, None])


@pytest.mark.parametrize("most", [1000, 50])
def test_a_crowd_keeps_its_ids_up_to_the_limit(tmp_path, most):
    crowd = [(15 * x + 10, 18 * y + 20) for x in range(40) for y in range(25)]
    frames = [[standing(x + i, y, 20, 20) for x, y in crowd] for i in range(3)]
    ids = tracks(replay(tmp_path, frames, [{"track": {"max_tracks": most}}]))
    assert ids[0] == ids[2] == [*range(1, most + 1), *[None] * (1000 - most)]


@pytest.mark.parametrize("crowd", [60, 1200], ids=["no room", "not even weighed"])
def test_what_the_limit_leaves_out_is_told_and_counted(tmp_path, crowd):
    frame = [standing(12 * (i % 50) + 10, 12 * (i // 50) + 20, 10, 10) for i in range(crowd)]
    write_script(tmp_path / "scene.txt", [frame] * 3, 25)
    steps = [{"replay": {"path": "scene.txt"}}, {"track": {"max_tracks": 50}}]
    told = fovea("run", write_pipeline(tmp_path, steps, plugins=[PROBES])).err
    assert told.count("raise 'max_tracks' from 50") == 1
    assert f"{3 * (crowd - 50)} dropped by 'track'" in told


def test_boxes_that_are_not_boxes_are_left_alone(tmp_path):
    odd = [Seen((5, 5, 5, 9)), Seen((0, 0, "inf", 9)), Seen((0, 0, 9, 9), score="nan")]
    results = replay(tmp_path, [[*walk(1)[0], *odd]] * 2, ["track"])
    assert tracks(results)[1] == [1, None, None, None]


@needs_data
def test_the_defaults_reach_the_best_peers_on_mot15(tmp_path):
    pytest.importorskip("trackeval")
    scores = mot.score(tmp_path, lambda sequence: mot.track(tmp_path, sequence))
    assert all(scores[name] >= target for name, target in mot.TARGETS.items()), scores
