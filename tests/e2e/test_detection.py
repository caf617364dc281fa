"""From a picture to boxes: feeding a model, decoding its outputs, and mapping them back."""

import cv2
import numpy as np
import pytest
from command import PROBES, fovea, run_steps, write_pipeline
from onnx import TensorProto, helper
from toy import constant_model, found, patch_finder, patches, save_model

from scoring import score
from support import DATA, ROOT, needs_data, release_only

BOXES = {"red": (40, 20, 120, 90), "green": (200, 110, 310, 150), "blue": (0, 100, 60, 180)}


def detect(folder, picture, *steps):
    cv2.imwrite(str(folder / "in.png"), picture)
    [result] = run_steps(folder, [{"decode": {"uri": "in.png"}}, *steps, "write_json"]).results
    return result


@pytest.mark.parametrize(
    "card",
    [{}, {"align": "top-left"}, {"fit": "stretch"}],
    ids=["centred", "top-left", "stretched"],
)
@pytest.mark.parametrize("before", [[], [{"resize": {"width": 200, "height": 200}}]])
def test_boxes_land_on_the_source(tmp_path, card, before):
    infer = {"infer": {"model": patch_finder(tmp_path, **card)}}
    boxes = found(detect(tmp_path, patches(320, 180, **BOXES), *before, infer, "boxes"))
    assert boxes == {label: pytest.approx(box, abs=2.5) for label, box in BOXES.items()}


def test_the_step_can_change_the_cards_keys(tmp_path):
    infer = {"model": patch_finder(tmp_path), "input": {"color": "bgr"}}
    result = detect(tmp_path, patches(128, 128, red=(8, 8, 64, 32)), {"infer": infer}, "boxes")
    assert result["objects"] == [{"label": "blue", "class": 2, "score": 0.7, "box": [8, 8, 64, 32]}]


def test_labels_and_min_score_select_and_nothing_found_is_an_empty_list(tmp_path):
    infer, picture = {"infer": {"model": patch_finder(tmp_path)}}, patches(320, 180, **BOXES)
    chosen = {"boxes": {"labels": ["green", "blue"], "min_score": 0.75}}
    assert list(found(detect(tmp_path, picture, infer, chosen))) == ["green"]
    assert detect(tmp_path, picture * 0, infer, "boxes")["objects"] == []


def test_a_second_model_does_not_repeat_the_first_ones_objects(tmp_path):
    infer = {"infer": {"model": patch_finder(tmp_path)}}
    steps = [infer, {"boxes": {"labels": "red"}}, infer, {"boxes": {"labels": ["red", "blue"]}}]
    result = detect(tmp_path, patches(320, 180, **BOXES), *steps)
    assert [item["label"] for item in result["objects"]] == ["red", "red", "blue"]


def test_a_model_that_passes_a_frame_over_leaves_the_first_ones_objects_alone(tmp_path):
    card, event = patch_finder(tmp_path), {"act": {"action": "event", "at": 99}}
    cv2.imwrite(str(tmp_path / "in.png"), patches(320, 180, red=BOXES["red"]))
    steps = [{"decode": {"uri": "in.png"}}, {"infer": {"model": card}}, "boxes", event]
    steps += [{"infer": {"model": card, "when": "thing"}}, "boxes", "write_json"]
    [result] = fovea("run", write_pipeline(tmp_path, steps, plugins=[PROBES])).results
    assert len(result["objects"]) == 1


def test_models_are_found_from_any_working_folder(tmp_path):
    for name in ("models", "elsewhere"):
        (tmp_path / name).mkdir()
        patch_finder(tmp_path / name)
    steps = [{"decode": {"uri": "x"}}, {"infer": {"model": "${model}"}}]
    path = write_pipeline(tmp_path, steps, params={"model": "patches.onnx"})
    fovea("check", path, "--set", "model=patches", cwd="/")
    fovea("check", path, env={"FOVEA_MODEL_PATH": tmp_path / "elsewhere"}, cwd="/")


@pytest.mark.parametrize("batch", [1, "batch"])
def test_regions_get_their_own_results_in_a_batch_or_not(tmp_path, batch):
    picture = np.hstack([patches(128, 128, red=(i, 10 * i, 100, 120)) for i in range(8)])
    cv2.imwrite(str(tmp_path / "in.png"), picture)
    regions = {"regions": {"model": patch_finder(tmp_path, batch=batch)}}
    steps = [{"decode": {"uri": "in.png"}}, regions, "boxes", "write_json"]
    [result] = fovea("run", write_pipeline(tmp_path, steps, plugins=[PROBES])).results
    expected = [[129 * i, 10 * i, 128 * i + 100, 120] for i in range(8)]
    assert sorted(item["box"] for item in result["objects"]) == expected


@pytest.mark.parametrize(("align", "size"), [("top-left", (320, 180)), ("center", (190, 400))])
def test_multiple_of_feeds_a_fixed_size_model_less_padding(tmp_path, align, size):
    """The model scores its input's height and width, so the result shows what it was fed."""
    nodes = [
        helper.make_node("Shape", ["image"], ["sides"], start=2),
        helper.make_node("Cast", ["sides"], ["lengths"], to=TensorProto.FLOAT),
        helper.make_node("Mul", ["lengths", "thousandth"], ["scores"]),
        helper.make_node("Identity", ["whole"], ["boxes"]),
    ]
    shapes = {"image": [1, 3, 128, 128]}, {"scores": [1, 2], "boxes": [1, 4]}
    values = {"thousandth": np.float32([[0.001, 0.001]]), "whole": np.float32([[0, 0, 1, 1]])}
    infer = {
        "model": save_model(tmp_path / "m.onnx", nodes, *shapes, **values),
        "input": dict(fit="letterbox", align=align, width=128, height=128, multiple_of=32),
        "output": {"decoder": "corners", "labels": ["height", "width"]},
    }
    result = detect(tmp_path, patches(*size), {"infer": infer}, {"boxes": {"min_score": 0}})
    fed = {item["label"]: round(item["score"] * 1000) for item in result["objects"]}
    assert (fed["width"], fed["height"]) == {(320, 180): (128, 96), (190, 400): (96, 128)}[size]


def decoded(folder, decoder, outputs, boxes=None, side=64, **card):
    model = constant_model(folder / "m.onnx", side, **outputs)
    infer = {"infer": {"model": model, "output": {"decoder": decoder, **card}}}
    result = detect(folder, patches(2 * side, 2 * side), infer, {"boxes": boxes or {}})
    return np.array([[item["class"], item["score"], *item["box"]] for item in result["objects"]])


def test_yolox_outputs_are_decoded_and_suppressed_as_numpy_and_opencv_do(tmp_path):
    cells = np.array(
        [(x, y, s) for s in (8, 16, 32) for y in range(64 // s) for x in range(64 // s)]
    )
    raw = np.random.default_rng(1).random((len(cells), 8), np.float32)
    centre, size = (raw[:, :2] + cells[:, :2]) * cells[:, 2:], np.exp(raw[:, 2:4]) * cells[:, 2:]
    scores = raw[:, 4:5] * raw[:, 5:]
    rows, classes = np.nonzero(scores > 0.2)
    sized = np.hstack([centre - size / 2, size])[rows]
    kept = cv2.dnn.NMSBoxesBatched(sized, scores[rows, classes], classes, 0.2, 0.25)
    corners = np.clip(2 * np.hstack([centre - size / 2, centre + size / 2])[rows], 0, 128)
    expected = np.column_stack([classes, scores[rows, classes], corners])[kept]
    assert 20 < len(kept) < len(rows)

    got = decoded(tmp_path, "yolox", {"out": [raw]}, {"min_score": 0.2, "iou": 0.25})
    np.testing.assert_allclose(got[:, :2], expected[:, :2], atol=1e-4)
    np.testing.assert_allclose(got[:, 2:], expected[:, 2:], atol=0.051)


def test_detr_takes_the_best_real_class_and_suppresses_only_when_asked(tmp_path):
    logits = np.log([[0.1, 0.7, 0.2], [0.1, 0.6, 0.3], [0.35, 0.05, 0.6], [0.01, 0.01, 0.98]])
    outputs = {"pred_boxes": [[[0.5, 0.25, 0.5, 0.25]] * 4], "logits": [logits + 50]}
    box = [32, 16, 96, 48]
    expected = [[1, 0.7, *box], [1, 0.6, *box], [0, 0.35, *box]]
    np.testing.assert_allclose(decoded(tmp_path, "detr", outputs), expected)
    np.testing.assert_allclose(decoded(tmp_path, "detr", outputs, {"iou": 0.5}), expected[::2])


def test_corners_skip_the_background_and_what_is_not_a_number(tmp_path):
    scores = [[0.9, 0.1, 0.0], [0.1, 0.0, 0.9], [0.0, 0.8, 0.0], [0.0, np.nan, 0.0]]
    boxes = [[0, 0, 1, 1], [-0.5, 0.25, 0.5, 0.75], [0, np.nan, 1, 1], [0, 0, 1, 1]]
    got = decoded(tmp_path, "corners", {"scores": [scores], "boxes": [boxes]}, background=True)
    np.testing.assert_allclose(got, [[1, 0.9, 0, 32, 64, 96]])


def test_a_label_file_as_windows_saves_it(tmp_path):
    (tmp_path / "names.txt").write_bytes("\ufeffrouge \r\n绿色\r\nbleu\r\n\r\n".encode())
    infer = {"infer": {"model": patch_finder(tmp_path), "output": {"labels": "names.txt"}}}
    result = detect(tmp_path, patches(320, 180, **BOXES), infer, "boxes")
    assert list(found(result)) == ["rouge", "绿色", "bleu"]


def test_a_model_that_is_corrupt_or_does_not_fit_its_decoder_is_named(tmp_path):
    cv2.imwrite(str(tmp_path / "in.png"), patches(8, 8))
    infer = {"infer": {"model": "m.onnx", "output": {"decoder": "yolox"}}}
    steps = [{"decode": {"uri": "in.png"}}, infer, "boxes"]
    constant_model(tmp_path / "m.onnx", 64, out=np.zeros((1, 90, 84)))
    assert "should give [1, 84, 5 + classes]" in run_steps(tmp_path, steps, expect=1).err
    (tmp_path / "m.onnx").write_text("<html>Not found</html>")
    assert "cannot load m.onnx as an ONNX model" in run_steps(tmp_path, steps, expect=1).err


# The expected figures are those of an OpenCV and ONNX Runtime script on the same pictures.
@needs_data
@pytest.mark.parametrize(
    ("model", "dataset", "expected"), [("yolox-nano", "coco", 30.54), ("face-mask", "masks", 34.34)]
)
@release_only
def test_accuracy_equals_that_of_the_usual_script(tmp_path, model, dataset, expected):
    decode = {"decode": {"uri": DATA / dataset / "images"}}
    steps = [decode, {"infer": {"model": model}}, {"boxes": {"min_score": 0.01}}, "write_json"]
    results = run_steps(tmp_path, steps, env={"FOVEA_MODEL_PATH": DATA / "models"}).results
    assert score(results, DATA / dataset / "labels.json")[0] == pytest.approx(expected, abs=0.3)


@needs_data
@pytest.mark.parametrize(
    ("sample", "clip", "settings", "labels"),
    [
        ("pedestrian", "pedestrians", ["duration=2"], ["person"]),
        ("vehicle", "vehicles", ["duration=2"], ["car"]),
        ("mask", "masks", ["duration=11", "decode.every=5"], ["mask", "no_mask"]),
    ],
)
@release_only
def test_the_samples_find_their_objects_in_real_footage(sample, clip, settings, labels):
    arguments = [ROOT / "pipelines" / f"{sample}.pipeline", DATA / "video" / f"{clip}.mp4"]
    environment = {"FOVEA_MODEL_PATH": DATA / "models"}
    arguments += [f"--set={setting}" for setting in settings]
    results = fovea("run", *arguments, env=environment).results
    for label in labels:
        assert sum(label in found(result) for result in results if "objects" in result) >= 10


def test_a_sample_runs_with_another_model_and_writes_both_outputs(tmp_path):
    card = patch_finder(tmp_path, labels=["person", "dog", "cat"])
    cv2.imwrite(str(tmp_path / "in.png"), patches(320, 180, **BOXES))
    settings = [f"--set={text}" for text in (f"model={card}", "json=r.jsonl", "video=r.mp4")]
    sample = ROOT / "pipelines" / "pedestrian.pipeline"
    assert fovea("run", sample, "in.png", *settings, cwd=tmp_path).out == ""
    assert (tmp_path / "r.jsonl").read_text().count('"label"') == 1
    assert cv2.VideoCapture(str(tmp_path / "r.mp4")).read()[1].shape == (180, 320, 3)
