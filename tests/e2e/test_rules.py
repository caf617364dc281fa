"""`ignore`, `bays`, and what limits an `alert`, on scripted detections."""

from scenes import events, replay, standing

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
