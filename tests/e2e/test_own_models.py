"""Feeding any model, reading its metadata, drafting its card, and checking that the card fits."""

import json

import cv2
import numpy as np
import onnx
import pytest
from command import fovea, run_steps, write_pipeline
from onnx import helper
from PIL import Image
from safetensors.numpy import load_file
from toy import constant_model, save_model

DECODE = {"decode": {"uri": "in.png"}}


@pytest.fixture
def rgb(tmp_path):
    pixels = np.random.default_rng(3).integers(0, 256, (90, 140, 3), np.uint8)
    Image.fromarray(pixels).save(tmp_path / "in.png")
    return pixels


def mirror(folder, **inputs):
    """Gives back each input, as `NAME_out`."""
    nodes = [helper.make_node("Identity", [name], [f"{name}_out"]) for name in inputs]
    return save_model(
        folder / "mirror.onnx", nodes, inputs, {f"{n}_out": s for n, s in inputs.items()}
    )


def fed(folder, card_input, **inputs):
    infer = {"infer": {"model": mirror(folder, **inputs), "input": card_input}}
    run_steps(folder, [DECODE, infer, {"write_tensors": "{stem}.safetensors"}])
    return load_file(folder / "in.safetensors")


@pytest.mark.parametrize("dtype", ["float32", "float16", "uint8"])
@pytest.mark.parametrize(
    "shape", [[1, 3, 40, 56], [1, 40, 56, 3], ["n", 3, "h", "w"], ["n", "h", "w", 3]]
)
def test_layout_type_and_size_come_from_the_model(tmp_path, rgb, dtype, shape):
    size = {"width": 56, "height": 40} if "h" in shape else {}
    tensor = fed(tmp_path, size, image=(dtype, shape))["image_out"][0].astype(float)
    tensor = tensor if shape[3] == 3 else tensor.transpose(1, 2, 0)
    np.testing.assert_allclose(tensor, cv2.resize(rgb, (56, 40)), atol=1)


def test_write_tensors_replaces_a_longer_file(tmp_path, rgb):
    fed(tmp_path, {}, image=[1, 3, 40, 56])
    assert fed(tmp_path, {}, image=[1, 3, 4, 5])["image_out"].shape == (1, 3, 4, 5)


def test_a_cover_is_torchvisions_resize_and_centre_crop(tmp_path, rgb):
    card = {"fit": "cover", "zoom": 1.143, "method": "antialias"}
    tensor = fed(tmp_path, card, image=[1, 28, 28, 3])["image_out"][0]
    resized = np.asarray(Image.fromarray(rgb).resize((int(32 * 140 / 90), 32), Image.BILINEAR))
    left = round((resized.shape[1] - 28) / 2)
    np.testing.assert_allclose(tensor, resized[2:30, left : left + 28], atol=1)
    tensor = fed(tmp_path, {"fit": "cover"}, image=[1, 30, 30, 3])["image_out"][0]
    np.testing.assert_allclose(tensor, cv2.resize(rgb[:, 25:115], (30, 30)), atol=1)


def test_other_inputs_are_filled_from_the_card(tmp_path, rgb):
    inputs = {
        "sizes": ("int64", ["n", 2]),
        "image": ["n", 3, 40, 56],
        "mask": ("int64", ["n", "h", "w"]),
        "scale": [1, 2],
    }
    tensors = fed(
        tmp_path, {"others": {"sizes": ["width", "height"], "mask": 1, "scale": 0.5}}, **inputs
    )
    assert tensors["sizes_out"].tolist() == [[56, 40]]
    assert tensors["scale_out"].tolist() == [[0.5, 0.5]]
    np.testing.assert_array_equal(tensors["mask_out"], np.ones((1, 40, 56)))
    errors = fovea(
        "check", tmp_path / "test.pipeline", "--set=infer.input.others={mask: 1}", expect=2
    ).err
    assert "takes 'sizes', 'image', 'mask', 'scale'" in errors and "others:" in errors


@pytest.mark.parametrize(
    "keys", [{"workers": 1}, {"threads": 2}, {"batch": 3}, {"workers": 1, "batch": 1}]
)
def test_how_a_model_is_run_changes_no_result(tmp_path, rgb, keys):
    def tensors(**more):
        infer = {"infer": {"model": mirror(tmp_path, image=["n", 3, 8, 8]), "tiles": 3, **more}}
        run_steps(tmp_path, [DECODE, infer, {"write_tensors": "out.safetensors"}])
        return (tmp_path / "out.safetensors").read_bytes()

    assert tensors(**keys) == tensors()


def test_ultralytics_metadata_stands_in_for_a_card(tmp_path, rgb):
    column = [32, 32, 16, 8, 0.1, 0.9, 32, 32, 0.75]
    path = constant_model(
        tmp_path / "pose.onnx", 64, output0=np.tile(np.float32(column)[None, :, None], 20)
    )
    names = {0: "cat", 1: "it's 狗"}
    with_metadata(path, names=repr(names), task="pose", kpt_shape="[1, 3]")
    [result] = run_steps(tmp_path, [DECODE, {"infer": "pose.onnx"}, "boxes", "write_json"]).results
    [item] = result["objects"]
    assert item["label"] == names[1]
    np.testing.assert_allclose(item["keypoints"], [[70, 45, 0.75]], atol=1)
    errors = fovea("check", tmp_path / "test.pipeline", "--set=boxes.labels=cot", expect=2).err
    assert "did you mean 'cat'" in errors


@pytest.mark.parametrize(
    ("shapes", "decoder"),
    [
        ({"out": (1, 84, 85)}, "yolox"),
        ({"out": (1, 252, 85)}, "yolov5"),
        ({"out": (1, 7, 84)}, "yolov8"),
        ({"out": (1, 300, 6)}, "end-to-end"),
        ({"out": (1, 85, 112)}, "nanodet"),
        ({"logits": (1, 9, 92), "pred_boxes": (1, 9, 4)}, "detr"),
        ({"scores": (1, 9, 3), "boxes": (1, 9, 4)}, "corners"),
        ({"out": (1, 10)}, "classify"),
        ({"out": (1, 5, 16, 16)}, "segment"),
    ],
)
def test_inspect_drafts_a_card_that_runs(tmp_path, shapes, decoder):
    model = constant_model(
        tmp_path / 'my "model".onnx', 64, **{n: np.zeros(s) for n, s in shapes.items()}
    )
    outcome = fovea("models", "inspect", model)
    assert all(f"float32 {json.dumps(shape)}" in outcome.err for shape in shapes.values())
    reader = decoder if decoder in ("classify", "segment") else "boxes"
    assert (f"decoder: {decoder}\n" if reader == "boxes" else f"'{reader}'") in outcome.out
    (tmp_path / "mine.card").write_text(outcome.out)
    fovea("check", write_pipeline(tmp_path, [DECODE, {"infer": "mine.card"}, reader]))


def test_inspect_names_what_is_wrong_with_a_file(tmp_path):
    assert "there is no file" in fovea("models", "inspect", tmp_path / "none.onnx", expect=2).err
    (tmp_path / "text.onnx").write_text("version https://git-lfs.github.com/spec/v1")
    assert "as an ONNX model" in fovea("models", "inspect", tmp_path / "text.onnx", expect=1).err


@pytest.mark.parametrize(
    ("keys", "shape", "reader", "message"),
    [
        (
            {"output": {"decoder": "yolox", "labels": "coco"}},
            (1, 84, 7),
            "boxes",
            "2 classes apart, but its card has 80",
        ),
        ({"output": {"labels": list("abcd")}}, (1, 3), "classify", "skip_labels: 1"),
        ({"output": {"labels": list("ab")}}, (1, 3, 8, 8), "segment", "3 classes apart"),
        ({}, (1, 84, 7), "classify", "not a score for each class"),
        ({"output": {"decoder": "yolox"}}, (1, 84, 7), "classify", "names no 'decoder'"),
        (
            {"input": {"width": 32, "height": 32}},
            (1, 3),
            "classify",
            "takes float32 [1, 3, 64, 64]",
        ),
    ],
)
def test_check_opens_the_model(tmp_path, keys, shape, reader, message):
    model = constant_model(tmp_path / "m.onnx", 64, out=np.zeros(shape))
    path = write_pipeline(tmp_path, [DECODE, {"infer": {"model": model, **keys}}, reader])
    errors = fovea("check", path, expect=2).err
    assert any(message in line and line.startswith(f"{path}:") for line in errors.splitlines())


@pytest.mark.parametrize("activation", ["auto", "sigmoid", "none"])
def test_classify_gives_the_top_classes(tmp_path, rgb, activation):
    logits = np.array([0.5, 2, -1, 1])
    infer = {
        "model": constant_model(tmp_path / "kind.onnx", 8, out=[logits]),
        "output": {"labels": list("abcd")},
    }
    steps = [
        DECODE,
        {"infer": infer},
        {"classify": {"top": 3, "activation": activation}},
        "write_json",
    ]
    classes = run_steps(tmp_path, steps).results[0]["classes"]
    scores = {
        "auto": np.exp(logits) / np.exp(logits).sum(),
        "sigmoid": 1 / (1 + np.exp(-logits)),
        "none": logits,
    }
    assert [(item["name"], item["label"]) for item in classes] == [
        ("kind", label) for label in "bda"
    ]
    np.testing.assert_allclose(
        [item["score"] for item in classes], scores[activation][[1, 3, 0]], atol=1e-4
    )


@pytest.mark.parametrize("shape", [[1, 3, 64, 64], [1, 64, 64, 3]])
def test_segment_leaves_out_the_padding_and_draw_tints_the_classes(tmp_path, shape):
    """The mirror scores each pixel's channels, so its class is its brightest channel."""
    classes = np.kron([[0, 1, 2, 0], [2, 2, 1, 0]], np.ones((16, 16), int))
    rgb = np.uint8(np.eye(3)[classes] * 100 + 50)
    Image.fromarray(rgb.repeat(2, 0).repeat(2, 1)).save(tmp_path / "in.png")
    infer = {
        "model": mirror(tmp_path, image=shape),
        "input": {"fit": "letterbox"},
        "output": {"labels": list("rgb")},
    }
    steps = [
        DECODE,
        {"infer": infer},
        {"segment": {"as_image": True}},
        "write_json",
        {"write_images": {"path": "map.png"}},
    ]
    [result] = run_steps(
        tmp_path, [*steps, "draw", {"write_images": {"path": "drawn.png"}}]
    ).results
    assert {item["label"]: item["share"] for item in result["segments"]} == {
        "r": 3 / 8,
        "g": 2 / 8,
        "b": 3 / 8,
    }
    np.testing.assert_array_equal(Image.open(tmp_path / "map.png"), classes)
    tinted = (np.asarray(Image.open(tmp_path / "drawn.png"))[::2, ::2] != rgb).any(2)
    np.testing.assert_array_equal(tinted, classes != 0)


def with_metadata(path, **metadata):
    model = onnx.load(path)
    helper.set_model_props(model, {"stride": "32", "imgsz": "[64, 64]", **metadata})
    onnx.save(model, path)
    return path


RTDETR = {"task": "detect", "description": "Ultralytics rtdetr-l model", "version": "8.3.100"}
RTDETR_TOP = {**RTDETR, "version": "8.4.190", "head": "RTDETRDecoder", "end2end": "False"}


@pytest.mark.parametrize(
    ("metadata", "row"),
    [
        ({"task": "detect"}, [16, 24, 48, 40, 0.9, 1]),
        (RTDETR, [0.5, 0.5, 0.5, 0.25, 0.1, 0.9]),
        (RTDETR_TOP, [0.5, 0.5, 0.5, 0.25, 0.9, 1]),
        ({}, [32, 32, 32, 16, 1, 0.1, 0.9, *[1] * 32]),
    ],
    ids=["yolov10", "rt-detr with all scores", "rt-detr with the best", "yolov5 with masks"],
)
def test_ultralytics_exports_whose_metadata_does_not_tell_their_layout(tmp_path, metadata, row):
    Image.new("RGB", (64, 64)).save(tmp_path / "in.png")
    table = np.zeros((1, 300, len(row)))
    table[0, 7] = row
    prototypes = {"output1": np.zeros((1, 32, 16, 16))} if len(row) > 32 else {}
    path = constant_model(tmp_path / "m.onnx", 64, output0=table, **prototypes)
    with_metadata(path, names="{0: 'cat', 1: 'dog'}", **metadata)
    [result] = run_steps(tmp_path, [DECODE, {"infer": path}, "boxes", "write_json"]).results
    assert bool(result["objects"][0].pop("mask", None)) == bool(prototypes)
    assert result["objects"] == [
        {"label": "dog", "class": 1, "score": 0.9, "box": [16, 24, 48, 40]}
    ]


def test_an_ultralytics_class_map_is_left_for_segment(tmp_path, rgb):
    path = constant_model(tmp_path / "m.onnx", 64, output0=np.ones((1, 64, 64), np.uint8))
    with_metadata(path, names="{0: 'road', 1: 'sky'}", task="semantic")
    [result] = run_steps(tmp_path, [DECODE, {"infer": path}, "segment", "write_json"]).results
    assert [item["label"] for item in result["segments"]] == ["sky"]


def test_rows_of_objects_are_not_taken_for_the_images_of_a_batch(tmp_path):
    """As YOLOv7 with NMS, it gives a row for each object, whichever image that is in."""
    Image.new("RGB", (64, 64)).save(tmp_path / "in.png")
    model = save_model(
        tmp_path / "m.onnx",
        [
            helper.make_node("ReduceMax", ["image"], ["most"], keepdims=0),
            helper.make_node("Less", ["least", "most"], ["found"]),
            helper.make_node("Compress", ["rows", "found"], ["out"], axis=0),
        ],
        {"image": ["n", 3, 8, 8]},
        {"out": ["objects", 7]},
        rows=np.float32([[0, 3, 3, 5, 5, 0, 0.9]]),
        least=np.float32([-1]),
    )
    infer = {"model": model, "output": {"decoder": "end-to-end"}, "tiles": 4, "whole": False}
    [result] = run_steps(tmp_path, [DECODE, {"infer": infer}, "boxes", "write_json"]).results
    assert len(result["objects"]) == 16


def test_a_detector_may_give_no_rows(tmp_path, rgb):
    model = constant_model(
        tmp_path / "m.onnx", 8, scores=np.zeros((1, 0, 3)), boxes=np.zeros((1, 0, 4))
    )
    infer = {"infer": {"model": model, "output": {"decoder": "corners"}}}
    assert run_steps(tmp_path, [DECODE, infer, "boxes", "write_json"]).results[0]["objects"] == []


def test_a_lone_score_is_not_made_1_by_softmax(tmp_path, rgb):
    infer = {"infer": constant_model(tmp_path / "m.onnx", 8, out=[[0.25]])}
    path = write_pipeline(tmp_path, [DECODE, infer, "classify", "write_json"])
    assert "'activation: sigmoid'" in fovea("check", path, expect=2).err
    [result] = fovea("run", path, "--set=classify.activation=none").results
    assert result["classes"][0]["score"] == 0.25


@pytest.mark.parametrize("axes", [(0, 1, 2, 3), (0, 2, 3, 1)])
def test_segment_finds_classes_that_outnumber_the_maps_sides(tmp_path, rgb, axes):
    """As SegFormer's 150 on a map of 128 by 128."""
    scores = np.zeros((1, 20, 16, 16))
    scores[0, 18] = 1
    infer = {"infer": constant_model(tmp_path / "m.onnx", 64, out=scores.transpose(axes))}
    [result] = run_steps(tmp_path, [DECODE, infer, "segment", "write_json"]).results
    assert result["segments"] == [{"label": "18", "class": 18, "share": 1}]


def test_check_follows_tensors_past_a_step_that_reads_another_models(tmp_path):
    kind = constant_model(tmp_path / "kind.onnx", 8, out=np.zeros((1, 3)))
    finder = constant_model(tmp_path / "finder.onnx", 8, out=np.zeros((1, 9, 6)))
    steps = [
        DECODE,
        {"infer": {"model": kind, "output": {"labels": list("ab")}}},
        {"infer": {"model": finder, "output": {"decoder": "end-to-end"}}},
        "boxes",
        "classify",
    ]
    assert "3 classes apart" in fovea("check", write_pipeline(tmp_path, steps), expect=2).err


def test_a_cover_of_a_sliver_takes_its_middle(tmp_path):
    """Such as an object at the frame's edge. Scaled whole, it would be too long for an image."""
    sliver = np.zeros((600, 2), np.uint8)
    sliver[290:310] = 200
    Image.fromarray(sliver).save(tmp_path / "in.png")
    tensor = fed(tmp_path, {"fit": "cover", "method": "antialias"}, image=[1, 3, 224, 224])
    assert (tensor["image_out"] == 200).all()
