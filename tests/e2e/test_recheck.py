"""`recheck`: a second look at each object, at the scale that the detector knows."""

import cv2
import numpy as np
import pytest
from command import fovea, run_steps, write_pipeline
from toy import constant_model, found, patch_finder, patches

from scenes import Frame, Seen, replay, standing

SIDE = 640


def recheck(folder, picture, seen, **properties):
    """The objects of one frame, once a finder of coloured patches has looked again."""
    properties = {"model": str(patch_finder(folder))} | properties
    frames = [Frame(seen, size=picture.shape[1::-1])]
    return replay(folder, frames, [{"recheck": properties}], pictures=[picture])[0]["objects"]


@pytest.mark.parametrize(
    "box", [(302, 203, 323, 227), (0, 2, 22, 23), (617, 618, 640, 640), (102, 52, 503, 602)]
)
def test_a_box_is_found_again_at_any_size_and_place(tmp_path, box):
    cv2.imwrite(str(tmp_path / "in.png"), patches(SIDE, SIDE, red=box))
    card = patch_finder(tmp_path)
    steps = [{"decode": "in.png"}, {"infer": card}, "boxes", {"recheck": card}, "write_json"]
    (result,) = run_steps(tmp_path, steps).results
    assert found(result) == {"red": pytest.approx(box, abs=(box[3] - box[1]) / 50)}


def test_the_second_look_renames_drops_and_merges_but_spares_other_labels(tmp_path):
    picture = patches(SIDE, SIDE, green=(100, 100, 140, 140))
    objects = [Seen((102, 98, 142, 138), "red", 0.2), Seen((90, 100, 130, 140), "red", 0.2)]
    objects += [Seen((400, 400, 440, 440), "red"), Seen((500, 500, 540, 540), "cat")]
    green, cat = recheck(tmp_path, picture, objects, objects="red")
    assert (green["label"], green["class"], green["score"]) == ("green", 1, 0.8)
    assert green["box"] == pytest.approx((100, 100, 140, 140), abs=1)
    assert (cat["label"], cat["box"]) == ("cat", [500, 500, 540, 540])


@pytest.mark.parametrize(("needed", "label"), [(0.85, "red"), (0.95, "unknown")])
def test_a_strict_label_rests_on_the_second_look_alone(tmp_path, needed, label):
    box = (100, 100, 140, 140)
    picture, seen = patches(SIDE, SIDE, red=box), [Seen(box, "red", 0.99)]
    (item,) = recheck(tmp_path, picture, seen, strict="red", strict_score=needed)
    assert (item["label"], item["score"], "class" in item) == (label, 0.99, label == "red")


def test_objects_share_an_input_and_each_gets_the_mean_of_its_views(tmp_path):
    """The model has room for four views, and sees something in the middle of each."""
    centres = np.float32([[64, 64], [192, 64], [64, 192], [192, 192]])
    halves = np.float32([[20], [31.25], [20], [31.25]])  # of 50 pixels, by 0.8 and by 1.25
    boxes = np.hstack([centres - halves, centres + halves]) / 256
    scores = [[0.9, 0], [0.5, 0], [0.6, 0.4], [0, 0.8]]
    model = tmp_path / "cells.onnx"
    constant_model(model, 256, scores=np.float32([scores]), boxes=boxes[None])
    objects = [Seen((100, 100, 120, 120), "x"), Seen((300, 300, 400, 400), "x")]
    card = {"model": str(model), "output": {"decoder": "corners", "labels": ["a", "b"]}}
    items = recheck(tmp_path, patches(SIDE, SIDE), objects, size=50, **card)
    assert [(item["label"], item["score"]) for item in items] == [("a", 0.7), ("b", 0.6)]
    for item, seen in zip(items, objects, strict=True):
        assert item["box"] == pytest.approx(seen.box, abs=1)


def test_a_model_that_is_no_detector_is_refused(tmp_path):
    cv2.imwrite(str(tmp_path / "in.png"), patches(64, 64))
    constant_model(tmp_path / "scores.onnx", 32, scores=np.float32([[0.1, 0.9]]))
    steps = [{"decode": "in.png"}, {"infer": patch_finder(tmp_path)}, "boxes"]
    pipeline = write_pipeline(tmp_path, [*steps, {"recheck": "scores.onnx"}])
    assert "is not a detector" in fovea("run", pipeline, cwd=tmp_path, expect=1).err


def test_a_track_keeps_its_label_while_it_briefly_cannot_be_judged(tmp_path):
    labels = ["mask"] * 20 + ["unknown"] * 25 + ["mask"] + ["unknown"] * 100
    frames = [[standing(100, 300, label=label)] for label in labels]
    given = [result["objects"][0]["label"] for result in replay(tmp_path, frames, ["track"])[:-1]]
    assert set(given[:46]) == {"mask"} and given[-1] == "unknown"
