"""What a reader of the manual would have: clips, pictures, a data set, and tiny models."""

import json
import shutil

import cv2
import numpy as np
import onnx
from exports import CORNERS, EXPORTS, SIDE
from media import clip
from toy import constant_model, patches

from support import ROOT


def model(folder, name, card, **outputs):
    """Takes any size and gives these arrays, whatever it sees."""
    graph = onnx.load(path := constant_model(folder / f"{name}.onnx", 64, **outputs))
    _, _, height, width = graph.graph.input[0].type.tensor_type.shape.dim
    height.dim_param, width.dim_param = "height", "width"
    onnx.save(graph, path)
    card = {"input": {"width": 64, "height": 64}, "output": card}
    (folder / f"{name}.card").write_text(json.dumps(card))


def detector(folder, name, labels, classes):
    scores = np.zeros((1, 2, 80 if labels == "coco" else len(labels)))
    scores[0, range(len(classes)), classes] = 0.96
    boxes = np.array([[[0.1, 0.1, 0.4, 0.9], [0.5, 0.3, 0.9, 0.8]]])
    model(folder, name, {"decoder": "corners", "labels": labels}, scores=scores, boxes=boxes)


def make_models(folder):
    detector(folder, "yolox-nano", "coco", [0, 2])
    detector(folder, "face-mask", ["no_mask", "mask"], [0, 1])
    detector(folder, "yunet", ["face"], [0])
    detector(folder, "pp-ocr-det", ["text"], [0])
    detector(folder, "hyperlpr-det", ["plate", "two-row plate"], [0])
    model(folder, "pp-ocr-rec", {"labels": ["A", "1"]}, text=np.eye(3)[None, [1, 0, 2, 0]])
    model(folder, "person-reidentification-retail-0288", {}, vector=np.ones((1, 16)))
    model(folder, "deeplab-v3", {}, scores=np.ones((1, 21, 8, 8)))
    model(folder, "sci", {}, picture=np.ones((1, 3, 64, 64)))


def make_data_set(folder):
    """Its one object is where the exports find theirs."""
    folder.mkdir()
    cv2.imwrite(str(folder / "1.png"), patches(SIDE, SIDE, red=CORNERS.astype(int)))
    box = [*CORNERS[:2], *(CORNERS[2:] - CORNERS[:2])]
    labels = {
        "images": [{"id": 1, "file_name": "1.png", "width": SIDE, "height": SIDE}],
        "categories": [{"id": 1, "name": "person"}],
        "annotations": [{"id": 1, "image_id": 1, "category_id": 1, "bbox": box}],
    }
    (folder / "labels.json").write_text(json.dumps(labels))


def make_workplace(folder):
    """Its subfolder `stand-ins` is for FOVEA_MODEL_PATH."""
    for name in ("stand-ins", "photos", "people"):
        (folder / name).mkdir()
    make_models(folder / "stand-ins")
    # Where they are installed, they would find the real cards beside them.
    for path in ROOT.glob("pipelines/*.pipeline"):
        shutil.copy(path, folder / path.stem)
    clip(folder / "clip.mp4", size="320x240")
    for name in ("photo.jpg", "photos/a.jpg", "people/Ann.jpg"):
        cv2.imwrite(str(folder / name), patches(320, 240, red=(32, 24, 128, 216)))
    make_data_set(folder / "dataset")
    for name in ("mine", "yolo11n", "yolo11n-seg"):
        EXPORTS["yolov8.0"].save(folder / f"{name}.onnx")
    model(folder, "colours", {"labels": ["red", "blue"]}, scores=np.array([[0.9, 0.1]]))
    constant_model(folder / "simplepose.onnx", 64, maps=np.ones((1, 17, 16, 16)))
    (folder / "keys.txt").write_text("A\n1\n")
