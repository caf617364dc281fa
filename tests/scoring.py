"""COCO mAP of a pipeline's results, by pycocotools."""

import contextlib
import io
from pathlib import Path

from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval


def score(results, labels):
    """(mAP, AP50) in percent. Pictures are matched by their stems, and classes by their names."""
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
    return 100 * evaluation.stats[0], 100 * evaluation.stats[1]
