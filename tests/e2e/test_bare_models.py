"""Models with no card: what is guessed, what is refused, and what `--fit` finds."""

import json

import cv2
import numpy as np
import pytest
import yaml
from command import fovea, run_steps, write_pipeline
from exports import CORNERS, EXPORTS, SCORE, SIDE, Export
from onnx import helper
from toy import constant_model, patch_finder, patches, save_model

DECODE = {"decode": "in.png"}
# Where the object lies in a picture twice as wide as the model's input.
IN_PICTURE = {
    ("stretch", None): CORNERS * (2, 1, 2, 1),
    ("letterbox", None): (CORNERS - (0, 32, 0, 32)) * 2,
    ("letterbox", "top-left"): np.minimum(CORNERS * 2, (256, 128, 256, 128)),
}


@pytest.fixture(autouse=True)
def picture(tmp_path):
    cv2.imwrite(str(tmp_path / "in.png"), patches(2 * SIDE, SIDE))


def detect(folder, export, expect=0, **keys):
    infer = {"infer": {"model": export.save(folder / "m.onnx").name, **keys}}
    return run_steps(folder, [DECODE, infer, "boxes", "write_json"], expect=expect)


def check(folder, *steps, expect=0):
    return fovea("check", write_pipeline(folder, [DECODE, *steps]), cwd=folder, expect=expect).err


@pytest.mark.parametrize("name", EXPORTS)
def test_a_makers_export_needs_no_card(tmp_path, name):
    export = EXPORTS[name]
    outcome = detect(tmp_path, export)
    (found,) = outcome.results[0]["objects"]
    place = IN_PICTURE[export.feeding["fit"], export.feeding.get("align")]
    assert found["box"] == pytest.approx(place, abs=0.1)
    assert (found["class"], found["score"]) == (export.class_id, pytest.approx(SCORE, abs=0.001))
    if export.metadata:
        assert found["label"] == "abc"[export.class_id]

    draft = fovea("models", "inspect", tmp_path / "m.onnx").out
    feeding = yaml.safe_load(draft)["input"]
    assert {
        key: feeding[key] for key in feeding if key not in ("width", "height")
    } == export.feeding
    is_guess = name not in ("yolov5", "rt-detr-of-two-classes")
    assert ("guess" in draft, "guess" in outcome.err) == (is_guess, is_guess)


def test_yolov5_gives_a_box_every_class_only_at_the_thresholds_of_validation(tmp_path):
    table = np.zeros((1, 9, 7))
    table[0, 0] = 16, 16, 8, 8, 1, 0.5, 0.4
    infer = {"model": constant_model(tmp_path / "m.onnx", 32, out=table)}
    for least, scores in ((0.3, [0.5]), (0.01, [0.5, 0.4])):
        steps = [DECODE, {"infer": infer | {"output": {"decoder": "yolov5"}}}]
        outcome = run_steps(tmp_path, [*steps, {"boxes": {"min_score": least}}, "write_json"])
        assert [found["score"] for found in outcome.results[0]["objects"]] == scores


def test_a_model_whose_tensors_are_taken_as_they_are_gets_no_guess(tmp_path):
    EXPORTS["yolov6"].save(tmp_path / "m.onnx")
    assert "guess" not in check(tmp_path, {"infer": "m.onnx"}, {"write_tensors": "t.safetensors"})


def test_a_step_may_ask_for_its_own_guess_unless_the_pipeline_gives_an_input(tmp_path):
    constant_model(tmp_path / "pose.onnx", 32, maps=np.zeros((1, 17, 8, 8)))
    people = [{"infer": patch_finder(tmp_path)}, "boxes"]
    for keys in ({}, {"input": {"std": 255}}):
        pose = {"infer": {"model": "pose.onnx", "objects": "red"} | keys}
        errors = run_steps(tmp_path, [DECODE, *people, pose, "keypoints"]).err
        assert ("guessed to be heat map" in errors) != bool(keys)


@pytest.mark.parametrize(
    ("dtype", "keys", "warns"),
    [("float32", {}, True), ("float32", {"input": {"std": 1}}, False), ("uint8", {}, False)],
)
def test_a_classifier_with_no_input_gets_raw_pixels_and_a_warning(tmp_path, dtype, keys, warns):
    cv2.imwrite(str(tmp_path / "in.png"), np.full((8, 8, 3), (10, 20, 200), np.uint8))
    nodes = [
        helper.make_node("Cast", ["image"], ["real"], to=1),
        helper.make_node("ReduceMean", ["real"], ["out"], axes=[2, 3], keepdims=0),
    ]
    save_model(tmp_path / "m.onnx", nodes, {"image": (dtype, [1, 3, 8, 8])}, {"out": [1, 3]})
    steps = [{"infer": {"model": "m.onnx"} | keys}, {"classify": {"activation": "none"}}]
    outcome = run_steps(tmp_path, [DECODE, *steps, "write_json"])
    (best,) = outcome.results[0]["classes"]
    assert (best["class"], best["score"]) == (0, 200)
    for errors in outcome.err, check(tmp_path, *steps):
        assert errors.count("RGB from 0 to 255") == warns


@pytest.mark.parametrize(
    ("name", "output", "cause"),
    [
        ("yolov6", {"decoder": "yolox"}, "in pixels already"),
        ("yolox", {"decoder": "yolov5"}, "not in pixels"),
        ("nanodet-plus", {"decoder": "yolox"}, "where a score from 0 to 1 should be"),
        ("paddle", {"decoder": "end-to-end"}, "for a score"),
        ("transformers-rt-detr", {"decoder": "detr"}, "activation: sigmoid"),
        ("transformers-detr", {"decoder": "detr", "labels": list("abcd")}, "for no object"),
        ("yolov6", {"labels": list("ab")}, "its card has 2 labels"),
    ],
)
def test_a_card_that_does_not_fit_is_refused(tmp_path, name, output, cause):
    others = {"others": EXPORTS[name].feeding.get("others")}
    assert cause in detect(tmp_path, EXPORTS[name], 1, input=others, output=output).err


def test_decoders_read_bins_activation_and_background_from_shapes_and_labels(tmp_path):
    boxes = np.array([[[0, 0, 0.5, 0.5]]])
    ssd = Export(
        {"x": [1, 3, 8, 8]}, {"scores": np.array([[[0.1, 0, 0, 0.9]]]), "boxes": boxes}, {}
    )
    for export, decoder in (
        (EXPORTS["nanodet"], "nanodet"),
        (EXPORTS["transformers-rt-detr"], "detr"),
        (ssd, "corners"),
    ):
        outcome = detect(tmp_path, export, output={"decoder": decoder, "labels": list("abc")})
        assert [(o["label"], o["score"]) for o in outcome.results[0]["objects"]] == [("c", 0.9)]


def test_an_activation_is_decided_once_for_a_model(tmp_path):
    """The logits of the first picture look like probabilities."""
    nodes = [
        helper.make_node("ReduceMean", ["image"], ["mean"], axes=[2, 3], keepdims=0),
        helper.make_node("Div", ["mean", "hundred"], ["out"]),
    ]
    save_model(
        tmp_path / "m.onnx",
        nodes,
        {"image": [1, 3, 8, 8]},
        {"out": [1, 3]},
        hundred=np.float32(100),
    )
    colours = np.array([[70, 20, 10], [250, 20, 10]])
    (tmp_path / "in").mkdir()
    for number, colour in enumerate(colours):
        cv2.imwrite(str(tmp_path / f"in/{number}.png"), np.full((8, 8, 3), colour[::-1], np.uint8))
    steps = [{"decode": "in"}, {"infer": "m.onnx"}, "classify", "write_json"]
    scores = [result["classes"][0]["score"] for result in run_steps(tmp_path, steps).results]
    weights = np.exp(colours / 100)
    assert scores == pytest.approx(weights[:, 0] / weights.sum(1), abs=0.001)

    constant_model(tmp_path / "m.onnx", 8, out=np.array([[0.9, 0.6, 0.1]]))
    assert run_steps(tmp_path, steps).results[0]["classes"][0]["score"] == 0.9


def test_check_points_out_unread_tensors_and_a_model_that_cannot_take_them(tmp_path):
    detector = {"infer": patch_finder(tmp_path)}
    assert "no step reads the tensors of 'infer'" in check(tmp_path, detector, "write_json")
    assert "warning" not in check(tmp_path, detector, "boxes", "write_json")

    constant_model(tmp_path / "first.onnx", 8, features=np.zeros((1, 16)))
    chain = [{"infer": "first.onnx"}, {"infer": {"model": "head.onnx", "feed": "tensors"}}]
    for width, expect, said in ((16, 0, "no errors"), (32, 2, "[1, 32], not float32 [1, 16]")):
        nodes = [helper.make_node("Identity", ["x"], ["y"])]
        save_model(tmp_path / "head.onnx", nodes, {"x": [1, width]}, {"y": [1, width]})
        assert said in check(tmp_path, *chain, "classify", expect=expect)


def make_set(folder, names, count=6):
    """Wide pictures of small patches, so that only a stretch gets their heights right."""
    (folder / "images").mkdir()
    labels = {"images": [], "annotations": []}
    labels["categories"] = [{"id": n, "name": name} for n, name in enumerate(names)]
    for number in range(count):
        boxes = {"red": (32, 9 + number, 96, 18 + number), "blue": (256, 61, 320, 74 + number)}
        boxes["green"] = (128, 101, 192, 110)
        cv2.imwrite(str(folder / f"images/{number}.png"), patches(512, 128, **boxes))
        labels["images"].append({"id": number, "file_name": f"{number}.png"})
        labels["annotations"] += [
            {"image_id": number, "category_id": names.index(name), "bbox": [x, y, r - x, b - y]}
            for name, (x, y, r, b) in boxes.items()
        ]
    (folder / "labels.json").write_text(json.dumps(labels))


@pytest.mark.parametrize(
    ("names", "color"),
    [
        (["red", "green", "blue"], "rgb"),
        (["blue", "green", "red"], "bgr"),
        (["green", "red", "blue"], "rgb"),
    ],
)
def test_fit_finds_the_card_and_the_labels(tmp_path, names, color):
    """The model takes values up to 255, which its tensors do not suggest."""
    patch_finder(tmp_path).unlink()
    make_set(tmp_path, names)
    text = fovea("models", "inspect", "patches.onnx", "--fit", ".", cwd=tmp_path).out
    card = yaml.safe_load(text)
    assert card["input"] == {"color": color, "fit": "stretch"}
    assert card["output"]["labels"] == (["red", "green", "blue"] if color == "rgb" else names)
    assert "100.00 mAP on 6 pictures" in text and "runners-up" in text
    assert ("labels are a guess" in text) == (names[0] == "green")
    (tmp_path / "found.card").write_text(text)
    path = write_pipeline(tmp_path, ["input", {"infer": "found.card"}, "boxes", "output"])
    assert fovea("eval", path, tmp_path, "--json").results[0]["ap"] == pytest.approx(100)


def test_fit_holds_unlabelled_pictures_to_the_bundled_detectors(tmp_path):
    make_set(tmp_path, ["red", "green", "blue"])
    card = json.loads(patch_finder(tmp_path, fit="stretch").read_text()) | {"file": "patches.onnx"}
    for name in ("yolox-nano", "yunet"):  # these come before the bundled cards
        (tmp_path / f"{name}.card").write_text(json.dumps(card))
    arguments = ["models", "inspect", "patches.onnx", "--fit", "images"]
    text = fovea(*arguments, cwd=tmp_path, env={"FOVEA_MODEL_PATH": tmp_path}).out
    assert yaml.safe_load(text)["input"] == {"color": "rgb", "fit": "stretch"}
    assert "against the bundled detectors" in text


def test_fit_says_when_no_card_works(tmp_path):
    make_set(tmp_path, ["red", "green", "blue"], 2)
    EXPORTS["yolov6"].save(tmp_path / "blind.onnx")
    constant_model(tmp_path / "classifier.onnx", 8, out=np.zeros((1, 10)))
    for model, cause in (("blind", "under none of"), ("classifier", "is for detectors")):
        outcome = fovea("models", "inspect", f"{model}.onnx", "--fit", ".", cwd=tmp_path, expect=1)
        assert cause in outcome.err and not outcome.out
