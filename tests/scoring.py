"""COCO mAP of a pipeline's results, by pycocotools."""

import contextlib
import io
from pathlib import Path

from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

# What `fovea eval --json` calls pycocotools' twelve figures.
FIGURES = ["ap", "ap50", "ap75", "ap_small", "ap_medium", "ap_large"]
FIGURES += ["ar1", "ar10", "ar100", "ar_small", "ar_medium", "ar_large"]


def evaluate(results, labels):
    """Pictures are matched by their stems, and classes by their names."""
    with contextlib.redirect_stdout(io.StringIO()):
        truth = COCO(labels)
        images = {Path(image["file_name"]).stem: image["id"] for image in truth.dataset["images"]}
        categories = {category["name"]: category["id"] for category in truth.dataset["categories"]}
        assert {Path(result["source"]).stem for result in results} == set(images)
        detections = [
            {
                "image_id": images[Path(result["source"]).stem],
                "category_id": categories[item["label"]],
                "bbox": [x0, y0, x1 - x0, y1 - y0],
                "score": item["score"],
            }
            for result in results
            for item in result["objects"]
            if item["label"] in categories
            for x0, y0, x1, y1 in [item["box"]]
        ]
        evaluation = COCOeval(truth, truth.loadRes(detections), "bbox")
        evaluation.evaluate()
        evaluation.accumulate()
        evaluation.summarize()
    return evaluation


def score(results, labels):
    """(mAP, AP50) in percent."""
    return tuple(100 * evaluate(results, labels).stats[:2])


def largest_gap(ours, results, labels):
    """In points, between a line of `fovea eval --json` and pycocotools: every figure, and the AP of
    every class."""
    evaluation = evaluate(results, labels)
    theirs = dict(zip(FIGURES, evaluation.stats, strict=True))
    assert all((ours[name] is None) == (value < 0) for name, value in theirs.items())
    gaps = [ours[name] - 100 * value for name, value in theirs.items() if value >= 0]
    by_class = evaluation.eval["precision"][:, :, :, 0, -1].mean(axis=(0, 1))
    names = [evaluation.cocoGt.cats[number]["name"] for number in evaluation.params.catIds]
    present = {name: value for name, value in zip(names, by_class, strict=True) if value >= 0}
    assert {row["name"] for row in ours["classes"]} == set(present)
    gaps += [row["ap"] - 100 * present[row["name"]] for row in ours["classes"]]
    return max(map(abs, gaps))
