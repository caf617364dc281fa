"""`fovea models inspect --fit` on detectors without their metadata, against their right cards.

Arguments: parts of the files' names, to choose some; and `unlabelled`, to give it only pictures.
"""

import json
import resource
import sys

import onnx
import yaml

from bench.common import FOLDER, FOVEA, output_of, require_data, write_pipeline
from places import DATA

PICODET = {
    "input": {
        "mean": [123.675, 116.28, 103.53],
        "std": [58.395, 57.12, 57.375],
        "others": {"scale_factor": 1},
    },
    "output": {
        "decoder": "end-to-end",
        "columns": ["class", "score", "x0", "y0", "x1", "y1"],
        "labels": "coco",
    },
}
# A file, its labelled set, and its right card, if that is not in its own metadata.
DETECTORS = [
    ("yolox_nano", "coco", {"model": "yolox-nano"}),
    ("yolov5n", "coco", {}),
    ("yolov8n_int8", "coco", {}),
    ("yolo26n_int8", "coco", {}),
    ("yolov8n-seg_int8", "coco", {}),
    ("yolo11n-pose_repaired", "people", {}),
    ("picodet_xs_320_lcnet_postprocessed", "coco", PICODET),
    ("RFB-640-masked_face-v2", "masks", {"model": "face-mask"}),
    ("yunet_n_dynamic", "faces", {"model": "yunet"}),
    ("y5fu_320x_sim", "plates", {"model": "hyperlpr-det"}),
]


def of_one_class(name, label, images, boxes):
    labels = {
        "images": images,
        "categories": [{"id": 1, "name": label}],
        "annotations": [box | {"id": n, "category_id": 1} for n, box in enumerate(boxes, 1)],
    }
    path = FOLDER / f"{name}.json"
    path.write_text(json.dumps(labels))
    return path


def labels_and_pictures(name):
    if name in ("coco", "masks"):
        return DATA / name / "labels.json", DATA / name / "images"
    if name == "plates":
        lines = (DATA / "plates/labels.tsv").read_text().splitlines()
        rows = list(enumerate(line.split("\t") for line in lines))
        images = [{"id": n, "file_name": str(DATA / "plates/images" / row[0])} for n, row in rows]
        boxes = [{"image_id": n, "bbox": list(map(int, row[1:5]))} for n, row in rows]
        return of_one_class(name, "plate", images, boxes), DATA / "plates/images"
    path, folder = labels_and_pictures("coco" if name == "people" else "masks")
    whole = json.loads(path.read_text())
    images = [image | {"file_name": str(folder / image["file_name"])} for image in whole["images"]]
    boxes = [box for box in whole["annotations"] if name == "faces" or box["category_id"] == 1]
    return of_one_class(name, "face" if name == "faces" else "person", images, boxes), folder


def mean_average_precision(infer, labels):
    path = write_pipeline("fit", ["input", {"infer": infer}, "boxes", "output"])
    return json.loads(output_of(FOVEA, "eval", path, labels, "--json"))["ap"]


def name_classes(card, labels):
    """The names are not what is measured: unlabelled pictures give none, and plates have kinds."""
    names = [category["name"] for category in json.loads(labels.read_text())["categories"]]
    output = yaml.safe_load(card.read_text())["output"]
    if output["decoder"] == "yolov5-face":
        return {"output": {"labels": names * 2}}
    return {} if output["labels"] else {"output": {"labels": names}}


def processor_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def main():
    require_data()
    (FOLDER / "fit").mkdir(parents=True, exist_ok=True)
    chosen = [word for word in sys.argv[1:] if word != "unlabelled"] or [""]
    print(
        "| Model | Pictures | Right card | Card found | Processor seconds |\n|---|---|--:|--:|--:|"
    )
    for name, dataset, right in DETECTORS:
        if not any(word in name for word in chosen):
            continue
        original, bare = DATA / "models" / f"{name}.onnx", FOLDER / "fit" / f"{name}.onnx"
        model = onnx.load(original)
        del model.metadata_props[:]
        onnx.save(model, bare)
        labels, pictures = labels_and_pictures(dataset)
        card, start = bare.with_suffix(".card"), processor_seconds()
        given = pictures if "unlabelled" in sys.argv else labels
        card.write_text(output_of(FOVEA, "models", "inspect", bare, "--fit", given))
        seconds = processor_seconds() - start
        expected = mean_average_precision({"model": original} | right, labels)
        found = mean_average_precision({"model": card} | name_classes(card, labels), labels)
        print(f"| {name} | {dataset} | {expected:.2f} | {found:.2f} | {seconds:.0f} |", flush=True)


if __name__ == "__main__":
    main()
