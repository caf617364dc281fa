"""mAP of each bundled model through a pipeline, scored by pycocotools."""

from bench.common import detect_in, require_data
from scoring import score
from support import DATA


def main():
    require_data()
    print("| Model | Pictures | mAP | AP50 |\n|---|---|---|---|")
    for model, name in (("yolox-nano", "coco"), ("face-mask", "masks"), ("detr-resnet-50", "coco")):
        mean, at_half = score(detect_in(DATA / name / "images", model), DATA / name / "labels.json")
        print(f"| {model} | {name} | {mean:.2f} | {at_half:.2f} |", flush=True)


if __name__ == "__main__":
    main()
