"""Masks, pose and class maps on real weights, against the figures of a reference implementation.

That is the same weights under ONNX Runtime, with OpenCV's resizing, scored by pycocotools. `fovea
eval` is also set against pycocotools on the same results.
"""

import contextlib
import io
import json
import sys

from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from bench.common import FOLDER, FOVEA, MIN_SCORE, output_of, require_data, write_pipeline
from support import DATA

MODELS = DATA / "models"
POLYGONS = DATA / "coco-polygons.json", DATA / "coco/images"
PEOPLE = DATA / "keypoints/labels.json", DATA / "keypoints/images"
BOXES = {"boxes": {"min_score": MIN_SCORE}}
TOP_DOWN = {
    "model": MODELS / "ultralight_simplepose.onnx",
    "objects": "person",
    "input": {"fit": "surround", "mean": [123.675, 116.28, 103.53], "std": [58.395, 57.12, 57.375]},
}
CASES = {
    "YOLOv8n-seg": ("masks", POLYGONS, 23.77, [{"infer": MODELS / "yolov8n-seg_int8.onnx"}, BOXES]),
    "YOLO11n-pose": (
        "keypoints",
        PEOPLE,
        35.04,
        [{"infer": MODELS / "yolo11n-pose_repaired.onnx"}, BOXES],
    ),
    "SimplePose": (
        "keypoints",
        PEOPLE,
        42.67,
        [{"read_coco": PEOPLE[0]}, {"infer": TOP_DOWN}, {"keypoints": {"rescore": True}}],
    ),
    "deeplab-v3": ("segments", POLYGONS, 25.66, [{"infer": "deeplab-v3"}, "segment"]),
}


def by_pycocotools(task, labels, results):
    with contextlib.redirect_stdout(io.StringIO()):
        truth = COCO(labels)
        evaluation = COCOeval(
            truth, truth.loadRes(str(results)), "segm" if task == "masks" else task
        )
        evaluation.evaluate()
        evaluation.accumulate()
        evaluation.summarize()
    return 100 * evaluation.stats[0]


def main():
    require_data()
    print(
        "| Model | Task | Fovea | Reference | pycocotools on `write_coco` |\n|---|---|--:|--:|--:|"
    )
    worst = 0
    for name, (task, (labels, images), reference, steps) in CASES.items():
        results = FOLDER / "tasks.json"
        writer = [] if task == "segments" else [{"write_coco": {"path": results, "ids": labels}}]
        pipeline = write_pipeline("tasks", [{"decode": images}, *steps, *writer])
        line = json.loads(
            output_of(FOVEA, "eval", pipeline, labels, "--images", images, "--task", task, "--json")
        )
        ours, theirs = line["miou" if task == "segments" else "ap"], ""
        if writer:
            output_of(FOVEA, "run", pipeline)
            theirs = f"{by_pycocotools(task, labels, results):.4f}"
        print(f"| {name} | {task} | {ours:.4f} | {reference} | {theirs} |", flush=True)
        worst = max(worst, abs(ours - reference))
    if worst > 0.5:
        sys.exit("That is more than 0.5 from the reference.")


if __name__ == "__main__":
    main()
