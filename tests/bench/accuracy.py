"""mAP of each bundled model through a pipeline, by pycocotools and by `fovea eval`."""

import json

from bench.common import FOVEA, detect_in, output_of, require_data, write_pipeline
from scoring import largest_gap, score
from support import DATA


def main():
    require_data()
    print("| Model | Pictures | mAP | AP50 | Largest gap of `fovea eval` |\n|---|---|---|---|---|")
    for model, name in (("yolox-nano", "coco"), ("face-mask", "masks"), ("detr-resnet-50", "coco")):
        results, labels = detect_in(DATA / name / "images", model), DATA / name / "labels.json"
        path = write_pipeline("deployed", ["input", {"infer": {"model": model}}, "boxes", "output"])
        ours = json.loads(output_of(FOVEA, "eval", path, labels, "--json"))
        mean, at_half = score(results, labels)
        gap = largest_gap(ours, results, labels)
        print(f"| {model} | {name} | {mean:.2f} | {at_half:.2f} | {gap:.6f} |", flush=True)


if __name__ == "__main__":
    main()
