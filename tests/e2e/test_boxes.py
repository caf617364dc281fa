"""Where a box is clipped, and what is said of results that pass a limit."""

import cv2
import numpy as np
import pytest
from command import run_steps
from toy import constant_model, patch_finder, patches

CROP = {"crop": {"x": 60, "y": 40, "width": 80, "height": 40}}
TOO_LARGE = [(0.9, -1, -1, 2, 2)]


def detector(folder, label, rows, **more):
    """Each row is a score, and corners as fractions of the input."""
    rows = np.float32(rows)[None]
    model = constant_model(folder / f"{label}.onnx", 32, scores=rows[..., :1], boxes=rows[..., 1:])
    return {"infer": {"model": model, "output": {"decoder": "corners", "labels": [label]}, **more}}


def run(folder, *steps, frames=1):
    for index in range(frames):
        cv2.imwrite(str(folder / f"{index}.png"), np.zeros((150, 200, 3), np.uint8))
    return run_steps(folder, [{"decode": "*.png"}, *steps, "write_json"])


@pytest.mark.parametrize(
    ("before", "fit"),
    [
        ([CROP], "stretch"),
        ([CROP], "letterbox"),
        ([CROP, {"resize": {"size": 100, "fit": "letterbox"}}], "stretch"),
        ([CROP, {"rotate": {"angle": 90}}], "letterbox"),
        ([CROP, {"rotate": {"angle": 30}}], "letterbox"),
        ([{"warp": {"corners": [[90, 40], [110, 40], [140, 80], [60, 80]]}}], "letterbox"),
    ],
    ids=str,
)
def test_a_box_stays_within_what_the_model_saw(tmp_path, before, fit):
    infer = detector(tmp_path, "a", TOO_LARGE, input={"fit": fit})
    (found,) = run(tmp_path, *before, infer, "boxes").results[0]["objects"]
    assert found["box"] == pytest.approx([60, 40, 140, 80], abs=0.5)


def test_a_box_that_lies_in_a_crops_padding_is_no_object(tmp_path):
    infer = detector(tmp_path, "a", [(0.9, 0, 0, 1, 0.2)], input={"fit": "letterbox"})
    assert run(tmp_path, CROP, infer, "boxes").results[0]["objects"] == []


def test_a_box_stays_within_its_tile(tmp_path):
    """Two tiles that share a quarter of their width are 115 wide."""
    infer = detector(tmp_path, "a", [(0.9, -1, 0, 0.1, 1)], tiles=[2, 1], overlap=0.25, whole=False)
    boxes = sorted(found["box"] for found in run(tmp_path, infer, "boxes").results[0]["objects"])
    assert boxes == [[0, 0, 11.5, 150], [85, 0, 96.5, 150]]


def test_a_child_stays_within_its_parents_crop(tmp_path):
    parent = detector(tmp_path, "a", [(0.9, 0.25, 0.5, 0.5, 1)])
    child = detector(tmp_path, "b", TOO_LARGE, objects="a")
    (found,) = run(tmp_path, parent, "boxes", child, "boxes").results[0]["objects"]
    assert found["children"][0]["box"] == [50, 75, 100, 150]


def test_max_objects_says_once_that_it_drops_and_counts_each_object(tmp_path):
    """Five objects, of which each has two candidates."""
    rows = [(0.9 - i / 10, i / 5, 0, (i + 1) / 5, end) for i in range(5) for end in (0.9, 1)]
    infer = detector(tmp_path, "a", rows)
    done = run(tmp_path, infer, {"boxes": {"max_objects": 2}}, frames=3)
    assert [found["score"] for found in done.results[2]["objects"]] == [0.9, 0.8]
    assert done.err.count("'max_objects' (2)") == 1 and "9 dropped by 'boxes'" in done.err
    assert "dropped" not in run(tmp_path, infer, {"boxes": {"max_objects": 5}}).err


def test_candidates_past_the_limit_are_counted(tmp_path):
    done = run(tmp_path, detector(tmp_path, "a", [(0.9, 0, 0, 1, 1)] * 30007), "boxes")
    assert len(done.results[0]["objects"]) == 1
    assert "raise 'min_score'" in done.err and "7 dropped by 'boxes'" in done.err


def test_a_class_number_that_a_map_cannot_hold_fails_the_frame(tmp_path):
    model = constant_model(tmp_path / "a.onnx", 8, classes=np.full((1, 8, 8), 300, np.int64))
    cv2.imwrite(str(tmp_path / "a.png"), np.zeros((8, 8, 3), np.uint8))
    steps = [{"decode": "a.png"}, {"infer": {"model": model}}, "segment", "write_json"]
    assert "class 300" in run_steps(tmp_path, steps, expect=1).results[0]["error"]


@pytest.mark.parametrize(("cars", "told"), [(2, True), (6, False)])
def test_a_run_tells_of_the_label_that_it_left_out_if_it_kept_less(tmp_path, cars, told):
    for index in range(12):
        boxes = {"red": (5, 5, 20, 20)} if index < cars else {}
        boxes |= {"green": (30, 30, 50, 50)} if index else {}
        cv2.imwrite(str(tmp_path / f"{index}.png"), patches(64, 64, **boxes))
    finder = patch_finder(tmp_path, ["car", "cell phone", "dog"])
    steps = [{"decode": "*.png"}, {"infer": finder}, {"boxes": {"labels": "car"}}]
    said = run_steps(tmp_path, steps).err
    assert ("found a 'cell phone' in 11 of 12 frames" in said) == told
