"""Each decoder against its makers' arithmetic in NumPy: on random outputs, and on real models."""

import cv2
import numpy as np
import onnxruntime
import pytest
from command import fovea, run_steps, write_pipeline
from toy import constant_model

from support import DATA, needs_data

SIDE, SCALE, LEAST = 64, 3, 0.6
MODELS = {"FOVEA_MODEL_PATH": DATA / "models"}


@pytest.fixture
def rng():
    return np.random.default_rng(7)


def corners(centres):
    return np.hstack([centres[:, :2] - centres[:, 2:] / 2, centres[:, :2] + centres[:, 2:] / 2])


def centres(rng, count):
    return np.hstack([rng.uniform(20, 44, (count, 2)), rng.uniform(4, 30, (count, 2))])


def softmax(logits):
    return np.exp(logits) / np.exp(logits).sum(-1, keepdims=True)


def best(boxes, scores, least=LEAST):
    """Rows of score, class and corners, for each box's best class."""
    rows = np.column_stack([scores.max(1), scores.argmax(1), boxes])
    return rows[rows[:, 0] > least]


def each(boxes, scores):
    row, label = np.nonzero(scores > LEAST)
    return np.column_stack([scores[row, label], label, boxes[row]])


def grids(width, height, strides):
    """Each cell's column and row, and its stride."""
    cells = [
        (x, y, s) for s in strides for y in range(-(-height // s)) for x in range(-(-width // s))
    ]
    return np.array(cells)[:, :2], np.array(cells)[:, 2:]


def decode(folder, output, **tensors):
    cv2.imwrite(str(folder / "in.png"), np.zeros((SIDE * SCALE, SIDE * SCALE), np.uint8))
    infer = {"model": constant_model(folder / "m.onnx", SIDE, **tensors), "output": output}
    boxes = {"boxes": {"min_score": LEAST, "iou": 1}}
    [result] = run_steps(
        folder, [{"decode": {"uri": "in.png"}}, {"infer": infer}, boxes, "write_json"]
    ).results
    return result["objects"]


def assert_same(objects, rows, scale=SCALE, limit=SIDE * SCALE, slack=0.06, score_slack=1e-4):
    assert len(rows) > 1 and len(objects) == len(rows)
    ours = np.array([[item["score"], item["class"], *item["box"]] for item in objects])
    for score, label, *box in rows:
        errors = np.abs(ours - [score, label, *np.clip(np.array(box) * scale, 0, limit)])
        assert (errors <= [score_slack, 0, *[slack] * 4]).all(1).any(), (score, label, box)


@pytest.mark.parametrize("dtype", ["float32", "float16"])
def test_yolov5(tmp_path, rng, dtype):
    table = np.hstack([centres(rng, 60), rng.uniform(0.3, 1, (60, 4))]).astype(dtype)
    objects = decode(tmp_path, {"decoder": "yolov5", "labels": list("abc")}, out=table[None])
    table = table.astype(float)
    assert_same(objects, best(corners(table[:, :4]), table[:, 4:5] * table[:, 5:]))


def test_yolov8_with_keypoints_and_mask_coefficients(tmp_path, rng):
    boxes, scores, points = (
        centres(rng, 300),
        rng.uniform(0, 0.62, (300, 3)),
        rng.random((300, 2, 3)),
    )
    table = np.hstack([boxes, scores, points.reshape(300, -1), np.ones((300, 5))])
    objects = decode(
        tmp_path, {"decoder": "yolov8", "keypoints": 2, "ignore": 5}, out=table.T[None]
    )
    assert_same(objects, best(corners(boxes), scores))
    expected = points[scores.max(1).argmax()] * [SCALE, SCALE, 1]
    np.testing.assert_allclose(objects[0]["keypoints"], expected, atol=0.051)


@pytest.mark.parametrize("form", ["yolov10", "yolov7", "rt-detr", "tensorflow"])
def test_end_to_end(tmp_path, rng, form):
    boxes, scores, labels = corners(centres(rng, 20)), rng.random(20), rng.integers(0, 5, 20)
    output, used = {"decoder": "end-to-end"}, 20
    if form == "yolov10":
        tensors = {"out": np.column_stack([boxes, scores, labels])[None]}
    elif form == "yolov7":
        tensors = {"out": np.column_stack([np.zeros(20), boxes, labels, scores])}
    elif form == "rt-detr":
        tensors = {"labels": labels[None], "boxes": boxes[None], "scores": scores[None]}
    else:
        used = 14
        tensors = {
            "b": boxes[None][..., [1, 0, 3, 2]] / SIDE,
            "c": np.float32([labels]),
            "s": scores[None],
            "n": [used],
        }
        output |= {"boxes": "b", "classes": "c", "scores": "s", "count": "n", "units": "fractions"}
        output["columns"] = ["y0", "x0", "y1", "x1"]
    rows = np.column_stack([scores, labels, boxes])[:used]
    assert_same(decode(tmp_path, output, **tensors), rows[rows[:, 0] > LEAST])


def test_detrs_with_sigmoids(tmp_path, rng):
    boxes, logits = centres(rng, 30), rng.normal(-1, 1, (30, 4))
    scores = 1 / (1 + np.exp(-logits))
    output = {"decoder": "detr", "activation": "sigmoid", "labels": list("abcd")}
    assert_same(
        decode(tmp_path, output, logits=logits[None], pred_boxes=boxes[None] / SIDE),
        each(corners(boxes), scores),
    )
    joined = np.hstack([boxes / SIDE, scores])[None]
    assert_same(
        decode(tmp_path, {"decoder": "detr", "labels": list("abcd")}, out=joined),
        best(corners(boxes), scores),
    )


@pytest.mark.parametrize("plus", [True, False])
def test_nanodet(tmp_path, rng, plus):
    strides = [8, 16, 32, 64] if plus else [8, 16, 32]
    cells, stride = grids(SIDE, SIDE, strides)
    scores, logits = rng.uniform(0, 0.63, (len(cells), 3)), rng.normal(0, 2, (len(cells), 32))
    sides = softmax(logits.reshape(-1, 4, 8)) @ np.arange(8)
    origins = cells + (0 if plus else 0.5)
    boxes = np.hstack([origins - sides[:, :2], origins + sides[:, 2:]]) * stride
    output = {
        "decoder": "nanodet",
        "strides": strides,
        "offset": 0 if plus else 0.5,
        "labels": list("abc"),
    }
    parts = {"cls": scores, "dis": logits}
    apart = {
        f"{kind}{s}": table[None, stride[:, 0] == s]
        for kind, table in parts.items()
        for s in strides
    }
    tensors = {"out": np.hstack([scores, logits])[None]} if plus else apart
    assert_same(decode(tmp_path, output, **tensors), each(boxes, scores))


def yunet_faces(outputs, width, height):
    def joined(kind):
        return np.vstack([outputs[f"{kind}_{stride}"][0] for stride in (8, 16, 32)])

    cells, stride = grids(width, height, (8, 16, 32))
    boxes = corners(
        np.hstack([joined("bbox")[:, :2] + cells, np.exp(joined("bbox")[:, 2:])]) * stride
    )
    points = (joined("kps").reshape(-1, 5, 2) + cells[:, None]) * stride[:, None]
    return boxes, joined("cls") * joined("obj"), points


def test_yunet(tmp_path, rng):
    kinds = {"cls": 1, "obj": 1, "bbox": 4, "kps": 10}
    tensors = {
        f"{k}_{s}": rng.random((1, (SIDE // s) ** 2, n))
        for k, n in kinds.items()
        for s in (8, 16, 32)
    }
    boxes, scores, points = yunet_faces(tensors, SIDE, SIDE)
    objects = decode(tmp_path, {"decoder": "yunet"}, **tensors)
    assert_same(objects, best(boxes, scores))
    np.testing.assert_allclose(objects[0]["keypoints"], points[scores.argmax()] * SCALE, atol=0.051)


@pytest.mark.parametrize(
    "decoder", ["yolox", "yolov5", "yolov8", "end-to-end", "detr", "nanodet", "yunet", "corners"]
)
def test_check_refuses_a_decoder_that_does_not_fit(tmp_path, decoder):
    model = constant_model(tmp_path / "m.onnx", SIDE, out=np.zeros((1, 3, 3)))
    steps = [
        {"decode": {"uri": "in.png"}},
        {"infer": {"model": model, "output": {"decoder": decoder}}},
        "boxes",
    ]
    path = write_pipeline(tmp_path, steps)
    assert f"error: decoder '{decoder}' cannot read 'm'" in fovea("check", path, expect=2).err
    fovea("check", path, "--no-models")


def run_directly(model, picture):
    """`picture` is height, width, channels, and ready for the model."""
    session = onnxruntime.InferenceSession(DATA / "models" / model)
    outputs = session.run(
        None, {session.get_inputs()[0].name: np.float32([picture.transpose(2, 0, 1)])}
    )
    return dict(zip([output.name for output in session.get_outputs()], outputs, strict=True))


def suppressed(rows):
    sized = np.hstack([rows[:, 2:4], rows[:, 4:] - rows[:, 2:4]])
    return rows[cv2.dnn.NMSBoxesBatched(sized, rows[:, 0], np.int32(rows[:, 1]), 0, 0.45)]


def through_pipeline(folder, picture, infer, last):
    cv2.imwrite(str(folder / "in.png"), picture)
    steps = [{"decode": {"uri": "in.png"}}, {"infer": infer}, last, "write_json"]
    return run_steps(folder, steps, env=MODELS).results[0]


@pytest.fixture
def street():
    return cv2.VideoCapture(str(DATA / "video" / "masks.mp4")).read()[1]


@needs_data
def test_an_ultralytics_export_needs_only_its_name(tmp_path, street):
    padded = cv2.copyMakeBorder(street, 140, 140, 0, 0, cv2.BORDER_CONSTANT, value=(114,) * 3)
    table = run_directly("yolov8n_int8.onnx", padded[..., ::-1] / 255)["output0"][0].T
    rows = suppressed(best(corners(table[:, :4]) - [0, 140, 0, 140], table[:, 4:]))
    objects = through_pipeline(
        tmp_path, street, {"model": "yolov8n_int8.onnx"}, {"boxes": {"min_score": LEAST}}
    )["objects"]
    # Integer kernels differ a little between releases of ONNX Runtime.
    assert_same(objects, rows, 1, [640, 360] * 2, slack=3, score_slack=0.03)
    assert objects[0]["label"] == "person"


@needs_data
def test_the_real_yunet(tmp_path, street):
    padded = cv2.copyMakeBorder(street, 0, 24, 0, 0, cv2.BORDER_CONSTANT)
    boxes, scores, points = yunet_faces(run_directly("yunet_n_dynamic.onnx", padded), 640, 384)
    objects = through_pipeline(tmp_path, street, "yunet", {"boxes": {"min_score": 0.4}})["objects"]
    assert_same(objects, suppressed(best(boxes, scores, 0.4)), 1, [640, 360] * 2)
    np.testing.assert_allclose(objects[0]["keypoints"], points[scores.argmax()], atol=0.051)


@needs_data
def test_the_real_classifier_names_the_orange(tmp_path):
    orange = cv2.resize(cv2.imread(str(DATA / "formats" / "orange.png")), (224, 224))
    mean, std = [123.675, 116.28, 103.53], [58.395, 57.12, 57.375]
    logits = run_directly("mobilenet_v2_quant.onnx", (orange[..., ::-1] - mean) / std)["output"][0]
    output = {"labels": DATA / "models" / "mobilenet_v2_quant.labels.txt", "skip_labels": 1}
    infer = {
        "model": "mobilenet_v2_quant.onnx",
        "input": {"mean": mean, "std": std},
        "output": output,
    }
    classes = through_pipeline(tmp_path, orange, infer, {"classify": {"top": 3}})["classes"]
    assert (classes[0]["label"], classes[0]["class"]) == ("orange", 950)
    np.testing.assert_allclose(
        [item["score"] for item in classes], np.sort(softmax(logits))[:-4:-1], atol=0.02
    )
