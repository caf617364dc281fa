"""Tensors know their step, their parent and their place, through any chain of models."""

import cv2
import numpy as np
import pytest
from command import PROBES, fovea, write_pipeline
from onnx.helper import make_node
from toy import constant_model, found, patch_finder, patches, save_model

RED, GREEN = (64, 32, 192, 160), (320, 64, 448, 224)


@pytest.fixture(autouse=True)
def picture(tmp_path):
    cv2.imwrite(str(tmp_path / "in.png"), patches(512, 256, red=RED, green=GREEN))


def run(folder, *steps, command="run", **options):
    steps = [{"decode": "in.png"}, *steps, "write_json"]
    return fovea(command, write_pipeline(folder, steps, plugins=[PROBES]), **options)


def enlarger(folder, side):
    """Image to image: a square of `side` pixels to one of 128."""
    node = make_node("Resize", ["image", "", "", "size"], ["large"], mode="nearest")
    shapes = {"image": [1, 3, side, side]}, {"large": [1, 3, 128, 128]}
    path = save_model(folder / "first.onnx", [node], *shapes, size=np.int64([1, 3, 128, 128]))
    return {"model": path, "input": {"color": "rgb", "fit": "letterbox"}}


def fed(folder, **more):
    return {"infer": {"model": patch_finder(folder), "feed": "tensors", **more}}


@pytest.mark.parametrize("side", [128, 64])
@pytest.mark.parametrize("before", [[], [{"crop": {"x": 32, "y": 0, "width": 448, "height": 256}}]])
def test_boxes_after_a_chain_are_in_the_sources_pixels(tmp_path, side, before):
    steps = [*before, {"infer": enlarger(tmp_path, side)}, fed(tmp_path), "boxes"]
    boxes = found(run(tmp_path, *steps).results[0])
    assert boxes == {"red": pytest.approx(RED, abs=8), "green": pytest.approx(GREEN, abs=8)}


@pytest.mark.parametrize("side", [16, 1])
def test_a_head_that_is_fed_features_answers_in_the_first_models_pixels(tmp_path, side):
    window = [128 // side] * 2
    pool = make_node("AveragePool", ["image"], ["small"], kernel_shape=window, strides=window)
    twice = make_node("Concat", ["small", "small"], ["features"], axis=1)
    features = {"features": [1, 6, side, side]}
    backbone = save_model(tmp_path / "a.onnx", [pool, twice], {"image": [1, 3, 128, 128]}, features)
    nodes = [make_node("Identity", [f"{name}_value"], [name]) for name in ("scores", "boxes")]
    values = {"scores_value": np.float32([[[0.9]]]), "boxes_value": np.float32([[[16, 8, 48, 40]]])}
    outputs = {"scores": [1, 1, 1], "boxes": [1, 1, 4]}
    head = save_model(tmp_path / "b.onnx", nodes, features, outputs, **values)
    output = {"decoder": "corners", "units": "pixels", "labels": ["red"]}
    steps = [{"infer": {"model": backbone, "input": {"fit": "letterbox", "align": "top-left"}}}]
    steps += [{"infer": {"model": head, "feed": "tensors", "output": output}}, "boxes"]
    assert found(run(tmp_path, *steps).results[0]) == {"red": list(RED)}


def test_a_chain_on_crops_gives_every_crop_its_results(tmp_path):
    crops = {"infer": enlarger(tmp_path, 64) | {"objects": "*", "margin": 0.25}}
    steps = [{"infer": patch_finder(tmp_path)}, "boxes", crops, fed(tmp_path), "boxes"]
    objects = run(tmp_path, *steps).results[0]["objects"]
    children = {item["label"]: found({"objects": item["children"]}) for item in objects}
    assert children == {
        "red": {"red": pytest.approx(RED, abs=5)},
        "green": {"green": pytest.approx(GREEN, abs=5)},
    }
    cv2.imwrite(str(tmp_path / "in.png"), patches(512, 256))
    assert run(tmp_path, *steps).results[0]["objects"] == []


def test_a_model_at_a_join_is_fed_by_each_branch(tmp_path):
    steps = []
    for name, x in (("left", 0), ("right", 256)):
        steps += [{"crop": {"x": x, "y": 0, "width": 256, "height": 256, "from": "decode"}}]
        steps += [{"infer": enlarger(tmp_path, 128) | {"name": name}}]
    steps += [fed(tmp_path, **{"from": ["left", "right"]}), "boxes"]
    boxes = found(run(tmp_path, *steps).results[0])
    assert boxes == {"red": pytest.approx(RED, abs=4), "green": pytest.approx(GREEN, abs=4)}


def test_tensors_that_are_used_up_and_labels_of_another_model_are_errors(tmp_path):
    def complaint(*steps):
        return run(tmp_path, *steps, command="check", expect=2).err

    card = patch_finder(tmp_path)
    assert "no tensors are left" in complaint({"infer": card}, "boxes", fed(tmp_path), "boxes")
    letters = {"infer": {"model": card, "name": "letters", "output": {"labels": list("rgb")}}}
    wrong = {"boxes": {"of": "letters", "labels": "red"}}
    assert "has a label 'red'" in complaint(letters, {"infer": card}, wrong)


def test_a_chain_on_tiles_covers_every_tile(tmp_path):
    steps = [{"infer": enlarger(tmp_path, 128) | {"tiles": [2, 1], "whole": False}}]
    boxes = found(run(tmp_path, *steps, fed(tmp_path), "boxes").results[0])
    assert boxes == {"red": pytest.approx(RED, abs=4), "green": pytest.approx(GREEN, abs=4)}


def classifier(folder, name, best, **more):
    model = constant_model(folder / f"{name}.onnx", 8, out=np.eye(3)[None, best])
    return {"infer": {"model": model, "name": name, "input": {"std": 255}, **more}}


def classes(outcome):
    return [(item["name"], item["class"]) for item in outcome.results[0]["classes"]]


def test_classify_reads_the_nearest_model_or_the_one_that_it_names(tmp_path):
    both = [classifier(tmp_path, "far", 1), classifier(tmp_path, "near", 2)]
    mine = {"classify": {"attribute": "mine"}}
    outcome = run(tmp_path, *both, mine)
    assert classes(outcome) == [("mine", 2)] and "no step reads the tensors of 'far'" in outcome.err
    assert "warning" not in run(tmp_path, *both, mine, "classify").err
    assert classes(run(tmp_path, *both, mine, "classify")) == [("mine", 2), ("far", 1)]
    assert classes(run(tmp_path, *both, {"classify": {"of": "far"}}, mine)) == [
        ("far", 1),
        ("mine", 2),
    ]
    twice = [{"classify": {"of": "near"}}] * 2
    assert "has no tensors left" in run(tmp_path, *both, *twice, command="check", expect=2).err


def test_classify_does_not_take_another_models_tensors_when_its_own_saw_no_crop(tmp_path):
    steps = [{"infer": patch_finder(tmp_path)}, "boxes", classifier(tmp_path, "far", 1)]
    steps += [classifier(tmp_path, "near", 2, objects="blue"), "classify"]
    assert "classes" not in run(tmp_path, *steps).results[0]


def test_classify_at_a_join_reads_each_branch(tmp_path):
    steps = [
        classifier(tmp_path, "left", 1),
        classifier(tmp_path, "right", 2, **{"from": "decode"}),
    ]
    outcome = run(tmp_path, *steps, {"classify": {"from": ["left", "right"]}})
    assert classes(outcome) == [("left", 1), ("right", 2)]


def test_boxes_reads_every_detector_unless_it_names_one(tmp_path):
    card = patch_finder(tmp_path)
    steps = [{"infer": {"model": card, "name": "letters", "output": {"labels": list("rgb")}}}]
    steps += [{"infer": card}]
    assert found(run(tmp_path, *steps, "boxes").results[0]).keys() == {"r", "g", "red", "green"}
    steps += [{"boxes": {"of": "letters", "labels": "r"}}, {"boxes": {"labels": "green"}}]
    assert found(run(tmp_path, *steps).results[0]).keys() == {"r", "green"}


def test_a_region_is_straightened_from_four_corners(tmp_path):
    """A square turned by 45 degrees fills the middle half of a region that is turned with it."""
    picture = np.zeros((256, 512, 3), np.uint8)
    cv2.fillPoly(picture, [np.int32([[200, 78], [250, 128], [200, 178], [150, 128]])], (0, 0, 255))
    cv2.imwrite(str(tmp_path / "in.png"), picture)
    corners = [[200, 28], [300, 128], [200, 228], [100, 128]]
    steps = [{"regions": {"model": patch_finder(tmp_path), "corners": corners}}, "boxes"]
    boxes = found(run(tmp_path, *steps).results[0])
    # Seen upright and then mapped back, its box would be twice as wide.
    assert boxes == {"red": pytest.approx([150, 78, 250, 178], abs=3)}
