"""Guarded INT8, on a toy detector with layers that are known to be sensitive."""

import json

import cv2
import numpy as np
import onnx
import pytest
from command import run_steps
from converting import convert, tensors_of
from onnx import helper, numpy_helper
from toy import found, patch_finder, patches, save_model

from support import release_only

pytestmark = release_only

BOXES = [
    {"red": (8, 8, 40 + n, 40), "green": (50, 8 + n, 90, 40), "blue": (8 + n, 60, 70, 100)}
    for n in range(4)
]
SAME = [1, 1, 1]
# Between these two, red is so large that on its scale green and blue are nothing.
LOPSIDED = [[1000, 1, 1], [0.001, 1, 1]]


def detector(folder, gains):
    """The patch finder, behind a convolution for each of these gains of the three channels."""
    patch_finder(folder)
    model = onnx.load(folder / "patches.onnx")
    graph = model.graph
    graph.node[0].input[0] = f"gained{len(gains) - 1}"
    for index, gain in enumerate(gains):
        kernel = np.diag(np.float32(gain))[..., None, None]
        graph.initializer.append(numpy_helper.from_array(kernel, f"kernel{index}"))
        inputs = f"gained{index - 1}" if index else "image", f"kernel{index}"
        graph.node.insert(index, helper.make_node("Conv", inputs, [f"gained{index}"], f"c{index}"))
    onnx.save(model, folder / "patches.onnx")


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "images").mkdir()
    for index, boxes in enumerate(BOXES):
        cv2.imwrite(str(tmp_path / f"images/{index}.png"), patches(128, 128, **boxes))
    (tmp_path / "images/notes.txt").write_text("not a picture")
    return tmp_path


def write_labels(folder):
    images = [{"id": i, "file_name": f"{i}.png", "width": 128, "height": 128} for i in range(4)]
    boxes = [
        {"image_id": image, "category_id": kind, "bbox": [x0, y0, x1 - x0, y1 - y0]}
        for image, boxes in enumerate(BOXES)
        for kind, (x0, y0, x1, y1) in enumerate(boxes.values())
    ]
    kinds = [{"id": index, "name": name} for index, name in enumerate(BOXES[0])]
    labels = {"images": images, "annotations": boxes, "categories": kinds}
    (folder / "labels.json").write_text(json.dumps(labels))


def operators(path):
    return [node.op_type for node in onnx.load(path).graph.node]


@pytest.mark.parametrize(
    ("options", "measure", "first_loss"),
    [([], "objects", "50.00%"), (["--dataset", "labels.json"], "map", "66.67 points")],
)
def test_just_the_sensitive_layers_stay_in_float(folder, options, measure, first_loss):
    detector(folder, [SAME, SAME, SAME, *LOPSIDED, SAME, SAME, SAME])
    write_labels(folder)
    done = convert(folder, "patches.card", "--int8", "images", "--json", *options)
    assert f"0 of 8 layers in float: {first_loss}" in done.err
    report = done.results[0]["int8"]
    assert (sorted(report["float_layers"]), report["measure"]) == (["c3", "c4"], measure)
    assert (report["loss"], report["pictures"]) == (0, 4)
    assert operators(folder / "models/patches-int8.onnx").count("QLinearConv") == 6

    steps = [{"decode": {"uri": "images"}}, {"infer": {"model": "patches-int8"}}, "boxes"]
    results = run_steps(folder, [*steps, "write_json"]).results
    assert list(map(found, results)) == [{k: list(box) for k, box in b.items()} for b in BOXES]


def test_a_loss_that_float_layers_cannot_fix_is_refused_unless_allowed(folder):
    detector(folder, LOPSIDED)
    refusal = convert(folder, "patches.card", "--int8", "images", expect=1).err
    assert "loses 50.00 at best, which is over --max-loss 1" in refusal
    assert not (folder / "models").exists()
    convert(folder, "patches.card", "--int8", "images", "--max-loss", "50")
    assert operators(folder / "models/patches-int8.onnx").count("QLinearConv") == 2


def test_pictures_that_would_hide_a_loss_are_refused(folder):
    detector(folder, LOPSIDED)
    (folder / "dark").mkdir()
    cv2.imwrite(str(folder / "dark/night.png"), patches(128, 128))
    assert "would not show" in convert(folder, "patches.card", "--int8", "dark", expect=2).err
    (folder / "dark/torn.jpg").write_bytes(b"\xff\xd8\xff" * 9)
    assert "torn.jpg" in convert(folder, "patches.card", "--int8", "dark", expect=1).err


def test_calibration_sees_what_the_pipeline_feeds_and_rounding_errors_cancel(tmp_path):
    random = np.random.default_rng(1)
    kernel = random.normal(size=(16, 3, 5, 5)).astype(np.float32)
    nodes = [helper.make_node("Conv", ["image", "kernel"], ["out"], pads=[2] * 4)]
    shapes = {"image": [1, 3, 64, 64]}, {"out": [1, 16, 64, 64]}
    save_model(tmp_path / "wide.onnx", nodes, *shapes, kernel=kernel)
    # At the card's size, these pictures get none of the padding.
    feeding = "fit: letterbox, pad: 255, width: 64, height: 32, multiple_of: 32"
    (tmp_path / "wide.card").write_text(
        f"input: {{{feeding}, color: bgr, mean: 90, std: [1, 2, 4]}}"
    )
    (tmp_path / "images").mkdir()
    pictures = [
        cv2.resize(random.integers(40, 160, (4, 8, 3), np.uint8), (64, 32)) for _ in range(3)
    ]
    for index, picture in enumerate(pictures):
        cv2.imwrite(str(tmp_path / f"images/{index}.png"), picture)
    done = convert(tmp_path, "wide.card", "--int8", "images", "--max-loss", "50", "--json")

    fed = (np.float32(pictures) - 90) / [1, 2, 4]
    graph = onnx.load(tmp_path / "models/wide-int8.onnx").graph
    values = {tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer}
    (convolution,) = (node for node in graph.node if node.op_type == "QLinearConv")
    step, _, levels, steps = (values[name] for name in convolution.input[1:5])
    assert step == pytest.approx(np.ptp(fed) / 255)

    windows = np.lib.stride_tricks.sliding_window_view(fed, (5, 5), (1, 2))
    steps = steps.reshape(-1, 1, 1, 1)
    ours, nearest = (
        np.tensordot(windows, rounded * steps - kernel, ([3, 4, 5], [1, 2, 3])).std()
        for rounded in (levels, np.rint(kernel / steps))
    )
    assert ours < nearest / 2

    errors = []
    for index in range(3):
        exact, rough = (
            tensors_of(tmp_path, model, f"images/{index}.png")["out"]
            for model in ("./wide.card", "wide-int8")
        )
        errors.append(100 * np.linalg.norm(rough - exact) / np.linalg.norm(exact))
    assert done.results[0]["int8"]["loss"] == pytest.approx(np.mean(errors), abs=0.001)


def test_a_classifier_is_guarded_by_its_best_classes(tmp_path):
    """It names the brightest channel, and its first two products hide green and blue."""
    node = helper.make_node
    nodes = [
        node("ReduceMean", ["image"], ["x0"], axes=[2, 3], keepdims=0),
        *(node("MatMul", [f"x{n}", f"w{n}"], [f"x{n + 1}"], f"m{n}") for n in range(3)),
        node("Gemm", ["x3", "w3"], ["scores"], "m3"),
    ]
    gains = {f"w{n}": np.diag(np.float32(g)) for n, g in enumerate([*LOPSIDED, SAME, SAME])}
    save_model(tmp_path / "hue.onnx", nodes, {"image": [1, 3, 8, 8]}, {"scores": [1, 3]}, **gains)
    (tmp_path / "hue.card").write_text("output: {labels: [red, green, blue]}")
    (tmp_path / "images").mkdir()
    for index, colour in enumerate([(20, 10, 250), (10, 90, 20), (90, 10, 20), (10, 20, 90)]):
        cv2.imwrite(str(tmp_path / f"images/{index}.png"), np.full((8, 8, 3), colour, np.uint8))
    done = convert(tmp_path, "hue.card", "--int8", "images", "--json")
    assert "0 of 4 layers in float: 50.00% of best classes changed" in done.err
    assert sorted(done.results[0]["int8"]["float_layers"]) == ["m0", "m1"]
