"""The `mask` and `anonymize` pipelines at their defaults, on labelled pictures and the shop clip.

Everyone in the shop is masked. A box counts as hidden if nine tenths of it lies where `anonymize`
has changed the pixels. A person's head is the top fifth of their box.
"""

import json
import shutil
import sys
from collections import Counter
from pathlib import Path

import cv2
import numpy as np
import yaml

import scoring
from bench.common import FOLDER, FOVEA, output_of, require_data, results_of, write_pipeline
from bench.speed.inputs import camera_clip
from support import DATA, ROOT

PICTURES, LABELS = DATA / "masks/images", DATA / "masks/labels.json"
OUT = FOLDER / "privacy"
LABELLED_FRAMES = {"every": {"frames": 30, "offset": 15}}


def frames_of(*arguments):
    return [result for result in results_of(*arguments) if "frame" in result]


def one_look(source, min_score):
    """The mask model by itself."""
    steps = [{"decode": source}, {"infer": "face-mask"}]
    steps += [{"boxes": {"min_score": min_score, "iou": 0.3}}, "write_json"]
    return frames_of(write_pipeline("one-look", steps))


def labels_a_frame(frames):
    labels = Counter(item["label"] for frame in frames for item in frame["objects"])
    return {name: labels[name] / len(frames) for name in ("no_mask", "mask", "unknown")}


def measure_mask():
    """Rows of a name, a figure, and the least and the most that it may be."""
    for name, setting, threshold in (
        ("mAP at the default threshold", [], 0.5),
        ("mAP at 0.01", ["--set=min_score=0.01"], 0.01),
    ):
        least = scoring.score(one_look(PICTURES, threshold), LABELS)[0]
        yield name, scoring.score(frames_of("mask", PICTURES, *setting), LABELS)[0], least, np.inf
    for name, figure in labels_a_frame(one_look(camera_clip(), 0.5)).items():
        yield f"`{name}` a frame in the shop, with one look", figure, 0, np.inf
    labels = labels_a_frame(frames_of("mask", camera_clip()))
    yield "`no_mask` a frame in the shop", labels["no_mask"], 0, 0.05
    yield "`mask` a frame", labels["mask"], 1, np.inf
    yield "`unknown` a frame", labels["unknown"], 0, np.inf


def anonymize(source, field, chosen=()):
    """By the value of `field`, for each frame that the steps `chosen` let through: which pixels
    the bundled pipeline has changed."""
    shutil.rmtree(OUT / field, ignore_errors=True)
    document = yaml.safe_load((ROOT / "pipelines/anonymize.pipeline").read_text())
    steps = document["streams"]["anonymize"]
    for folder, start in (("hidden", {}), ("plain", {"from": "decode"})):
        steps += [
            {name: properties | start} for step in chosen for name, properties in step.items()
        ]
        path = f"{OUT}/{field}/{folder}/{{{field}}}.png"
        steps.append({"write_images": {"path": path, **({} if chosen else start)}})
    (FOLDER / "anonymize.pipeline").write_text(json.dumps(document))
    output_of(FOVEA, "run", FOLDER / "anonymize.pipeline", source, "--set=video=")
    changes = {}
    for path in (OUT / field / "plain").iterdir():
        differs = (cv2.imread(path) != cv2.imread(OUT / field / "hidden" / path.name)).any(2)
        # Here and there a pixel keeps its value by chance.
        changes[path.stem] = cv2.morphologyEx(np.uint8(differs), cv2.MORPH_CLOSE, np.ones((5, 5)))
    return changes


def is_hidden(changed, x, y, width, height):
    x0, y0, x1, y1 = (max(0, round(side)) for side in (x, y, x + width, y + height))
    return changed[y0:y1, x0:x1].mean() >= 0.9


def share_changed(changes):
    return 100 * np.mean([changed.mean() for changed in changes.values()])


def measure_anonymize():
    changes, labels = anonymize(PICTURES, "stem"), json.loads(LABELS.read_text())
    stems = {image["id"]: Path(image["file_name"]).stem for image in labels["images"]}
    faces = [is_hidden(changes[stems[f["image_id"]]], *f["bbox"]) for f in labels["annotations"]]
    yield "faces hidden in the pictures, %", 100 * np.mean(faces), 97, np.inf
    yield "their pixels hidden, %", share_changed(changes), 0, np.inf
    changes = anonymize(camera_clip(), "frame", [LABELLED_FRAMES])
    changes = {int(frame) + 1: changed for frame, changed in changes.items()}
    people = np.loadtxt(DATA / "shop/gt.txt", delimiter=",")
    heads = [is_hidden(changes[p[0]], *p[2:5], p[5] / 5) for p in people[people[:, 6] != 0]]
    yield "heads hidden in the shop, %", 100 * np.mean(heads), 95, np.inf
    yield "its pixels hidden, %", share_changed(changes), 0, np.inf


def main():
    require_data()
    FOLDER.mkdir(exist_ok=True)
    print("| Pipeline | Measure | Figure | Target |\n|---|---|--:|---|")
    short = []
    for pipeline, rows in (("mask", measure_mask()), ("anonymize", measure_anonymize())):
        for name, figure, least, most in rows:
            target = f"{least:.2f} or more" if least else f"{most} or less" * (most < np.inf)
            print(f"| `{pipeline}` | {name} | {figure:.2f} | {target} |", flush=True)
            short += [name] * (not least <= figure <= most)
    if short:
        sys.exit(f"Short of the target: {'; '.join(short)}")


if __name__ == "__main__":
    main()
