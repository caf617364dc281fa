"""mAP of each bundled model through a pipeline, scored by pycocotools."""

import json

from bench.common import FOVEA, output_of, require_data, write_pipeline
from scoring import score
from support import DATA


def measure(pictures, labels, model, before=()):
    steps = [{"decode": {"uri": pictures}}, *before, {"infer": {"model": model}}]
    path = write_pipeline("accuracy", [*steps, {"boxes": {"min_score": 0.01}}, "write_json"])
    return score([json.loads(line) for line in output_of(FOVEA, "run", path).splitlines()], labels)


def main():
    require_data()
    print("| Model | Pictures | mAP | AP50 |\n|---|---|---|---|")
    for model, name in (("yolox-nano", "coco"), ("face-mask", "masks"), ("detr-resnet-50", "coco")):
        mean, at_half = measure(DATA / name / "images", DATA / name / "labels.json", model)
        print(f"| {model} | {name} | {mean:.2f} | {at_half:.2f} |", flush=True)


if __name__ == "__main__":
    main()
