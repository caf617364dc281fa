"""Models with the tensors of each maker's export, which all find one object whatever they see."""

import json
from dataclasses import dataclass, field

import numpy as np
import onnx
from onnx import helper
from toy import save_model

SIDE = 128
CORNERS, SCORE, CLASS, CLASSES = np.array([40.0, 48, 88, 80]), 0.9, 2, 3
CENTRED = np.array([64.0, 64, 48, 32])
IMAGE = [1, 3, SIDE, SIDE]

UNIT = {"std": 255}
IMAGENET = {"mean": [123.675, 116.28, 103.53], "std": [58.395, 57.12, 57.375]}
YOLO = {"color": "rgb", "fit": "letterbox", "pad": 114} | UNIT
STRETCH = {"color": "rgb", "fit": "stretch"}
YOLOX = {"color": "bgr", "fit": "letterbox", "align": "top-left", "pad": 114}
NANODET = {"color": "bgr", "fit": "stretch"} | {key: v[::-1] for key, v in IMAGENET.items()}
NAMES = {"stride": 32, "names": {0: "a", 1: "b", 2: "c"}}


@dataclass
class Export:
    inputs: dict
    outputs: dict
    feeding: dict  # as its maker's code does it
    metadata: dict = field(default_factory=dict)
    class_id: int = CLASS

    def save(self, path):
        arrays = {
            name: np.float32(array) if np.asarray(array).dtype == float else np.asarray(array)
            for name, array in self.outputs.items()
        }
        nodes = [helper.make_node("Identity", [f"{name}_"], [name]) for name in arrays]
        shapes = {name: (array.dtype, list(array.shape)) for name, array in arrays.items()}
        constants = {f"{name}_": array for name, array in arrays.items()}
        model = onnx.load(save_model(path, nodes, self.inputs, shapes, **constants))
        helper.set_model_props(model, {key: str(value) for key, value in self.metadata.items()})
        onnx.save(model, path)
        return path


def cells(strides=(8, 16, 32), anchors=1):
    """The column, the row and the stride of each."""
    return np.array(
        [
            (x, y, stride)
            for stride in strides
            for _ in range(anchors)
            for y in range(SIDE // stride)
            for x in range(SIDE // stride)
        ],
        float,
    )


HIT = 8 * 16 + 8  # the cell of stride 8 whose top left is the object's centre


def dense(anchors=1, classes=CLASSES):
    """A centre and size, and class scores, for each cell. The object is found twice."""
    grid = cells(anchors=anchors)
    boxes = np.hstack([(grid[:, :2] + 0.5) * grid[:, 2:], 2 * grid[:, 2:], 2 * grid[:, 2:]])
    scores = np.full((len(grid), classes), 0.001)
    boxes[HIT : HIT + 2] = CENTRED
    scores[HIT : HIT + 2, min(CLASS, classes - 1)] = SCORE, 0.8
    return boxes, scores


def corners_of(boxes):
    return np.hstack([boxes[:, :2] - boxes[:, 2:] / 2, boxes[:, :2] + boxes[:, 2:] / 2])


def best_of(scores):
    return scores.max(1, keepdims=True), scores.argmax(1)[:, None].astype(float)


def rows(*parts):
    return np.hstack(parts)[None]


def columns(*parts):
    return rows(*parts).transpose(0, 2, 1)


def yolov5(anchors=3, classes=CLASSES):
    boxes, scores = dense(anchors, classes)
    best = scores.max(1, keepdims=True)
    return rows(boxes, best, 0.99999 * scores / best)


def yolov6():
    boxes, scores = dense()
    return rows(boxes, np.ones((len(boxes), 1)), scores)


def yolox(strides):
    out = np.tile([-0.2, 0.6, 0.7, 0.7, 0.001, 0.1, 0.1, 0.1], (len(cells(strides)), 1))
    out[HIT] = 0, 0, *np.log(CENTRED[2:] / 8), SCORE, 0, 0, 1
    return out[None]


def logit(score):
    return np.log(score / (1 - score))


def raw_heads():
    heads = [np.full((1, 3, SIDE // stride, SIDE // stride, 8), -9.0) for stride in (8, 16, 32)]
    # YOLOv7's third anchor is 40 by 28.
    sizes = logit(np.sqrt(CENTRED[2:] / (40, 28)) / 2)
    heads[0][0, 2, 8, 8] = logit(0.25), logit(0.25), *sizes, logit(SCORE), -9, -9, 20
    return dict(zip(["output", "516", "528"], heads, strict=True))


def nanodet(strides, bins):
    scores = np.full((len(cells(strides)), CLASSES), 0.01)
    sides = np.full((len(scores), 4, bins), -20.0)
    scores[HIT, CLASS] = SCORE
    if len(strides) == 4:
        sides[HIT, range(4), [3, 2, 3, 2]] = 20
    else:  # from the middle of the cell
        sides[HIT, range(4), [3, 2, 2, 1]] = sides[HIT, range(4), [4, 3, 3, 2]] = 20
    return scores, sides.reshape(len(scores), -1)


def nanodet_by_grid():
    outputs, strides = {}, cells()[:, 2]
    for name, values in zip(("cls", "dis"), nanodet((8, 16, 32), 11), strict=True):
        outputs |= {f"{name}_pred_stride_{s}": values[strides == s][None] for s in (8, 16, 32)}
    return outputs


def queries(classes=CLASSES, count=300):
    """Centres and sizes as fractions, and scores."""
    boxes = np.random.default_rng(1).uniform(
        (0.2, 0.2, 0.02, 0.02), (0.8, 0.8, 0.2, 0.2), (count, 4)
    )
    scores = np.full((count, classes), 0.01)
    boxes[7], scores[7, min(CLASS, classes - 1)] = CENTRED / SIDE, SCORE
    return boxes, scores


def finished(count=100):
    """Corners, scores and classes, the best first."""
    boxes, scores = queries(count=count)
    order = np.argsort(-scores.max(1), kind="stable")
    return corners_of(boxes[order] * SIDE), *best_of(scores[order])


def ultralytics(model, names=3, **more):
    return {
        "description": f"Ultralytics {model} model trained on data.yaml",
        "version": "8.3.100",
        "stride": 32,
        "task": "detect",
        "imgsz": [SIDE, SIDE],
        "names": dict(enumerate("abc"[:names])),
    } | more


def detr():
    boxes, _ = queries(count=100)
    logits = np.tile([-9.0, -9, -9, 5], (100, 1))
    logits[7] = -20, -20, logit(SCORE), 0
    return {"logits": logits[None], "pred_boxes": boxes[None]}


def tensorflow(suffix):
    boxes, scores, classes = finished()
    outputs = {
        "detection_boxes": boxes[None, :, [1, 0, 3, 2]] / SIDE,
        "detection_classes": classes.T,
        "detection_scores": scores.T,
        "num_detections": np.array([100.0]),
    }
    return {name + suffix: value for name, value in outputs.items()}


def make_all():
    images, plain, pixels = {"images": IMAGE}, {"input": IMAGE}, {"pixel_values": IMAGE}
    boxes, scores = dense()
    best, classes = best_of(scores)
    query_boxes, query_scores = queries()
    kept, kept_scores, kept_classes = finished()
    paddle = {"image": ["n", 3, SIDE, SIDE], "scale_factor": ["n", 2]}
    scaled = STRETCH | IMAGENET | {"others": {"scale_factor": 1}}
    of_bytes = ("uint8", [1, SIDE, SIDE, 3])
    rf_detr = {"rfdetr_inference": json.dumps({"class_id_to_name": {"0": "a", "2": "c"}})}
    return {
        "yolov5": Export(images, {"output0": yolov5()}, YOLO, NAMES),
        "yolov5-of-one-class": Export(images, {"output": yolov5(classes=1)}, YOLO, class_id=0),
        "yolov6": Export({"image_arrays": IMAGE}, {"outputs": yolov6()}, YOLO),
        "yolov7-raw": Export(images, raw_heads(), YOLO),
        "yolov7-nms": Export(
            images, {"output": np.hstack([0 * kept_scores, kept, kept_classes, kept_scores])}, YOLO
        ),
        "yolov9-dual": Export(
            images,
            {"output0": columns(boxes, 0 * scores), "1876": columns(boxes, scores)},
            YOLO,
            NAMES,
        ),
        "yolov9-nms": Export(
            images,
            {
                "num_dets": np.int32([[1]]),
                "det_boxes": kept[None],
                "det_scores": kept_scores.T,
                "det_classes": np.int32(kept_classes.T),
            },
            YOLO,
        ),
        "yolov8.0": Export(images, {"output0": columns(boxes, scores)}, YOLO, NAMES),
        "yolov10-renamed": Export(
            images, {"output0": rows(*finished(300))}, YOLO, ultralytics("mine")
        ),
        "rt-detr-of-two-classes": Export(
            images, {"output0": rows(*queries(2))}, STRETCH | UNIT, ultralytics("rt-detr-l", 2), 1
        ),
        "rt-detr-renamed": Export(
            images, {"output0": rows(*queries(2))}, STRETCH | UNIT, ultralytics("mine", 2), 1
        ),
        "rt-detr-8.4": Export(
            images,
            {"output0": rows(queries(2)[0], *best_of(queries(2)[1]))},
            STRETCH | UNIT,
            ultralytics("rt-detr-l", 2, version="8.4.50"),
            1,
        ),
        "yolox": Export(images, {"output": yolox((8, 16, 32))}, YOLOX),
        "yolox-p6": Export(images, {"output": yolox((8, 16, 32, 64))}, YOLOX),
        "deepstream": Export(plain, {"output": rows(corners_of(boxes), best, classes)}, YOLO),
        "deepstream-of-2023": Export(
            plain, {"boxes": boxes[None], "scores": best[None], "classes": classes[None]}, YOLO
        ),
        "rf-detr": Export(
            plain,
            {"dets": query_boxes[None], "labels": logit(query_scores)[None]},
            STRETCH | IMAGENET,
            rf_detr,
        ),
        "transformers-rt-detr": Export(
            pixels,
            {"logits": logit(query_scores)[None], "pred_boxes": query_boxes[None]},
            STRETCH | UNIT | {"method": "antialias"},
        ),
        "transformers-detr": Export(pixels, detr(), STRETCH | IMAGENET),
        "paddle": Export(
            paddle,
            {
                "nms.tmp_0": np.hstack([kept_classes, kept_scores, kept]),
                "nms.tmp_2": np.int32([100]),
            },
            scaled,
        ),
        "paddle-without-nms": Export(
            paddle, {"tmp_16": corners_of(boxes)[None], "concat_14.tmp_0": scores.T[None]}, scaled
        ),
        "tensorflow-1": Export({"image_tensor:0": of_bytes}, tensorflow(":0"), STRETCH),
        "nanodet-plus": Export(
            {"data": IMAGE}, {"output": rows(*nanodet((8, 16, 32, 64), 8))}, NANODET
        ),
        "nanodet": Export({"input.1": IMAGE}, nanodet_by_grid(), NANODET),
    }


EXPORTS = make_all()
