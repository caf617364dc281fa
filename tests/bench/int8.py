"""YOLOX-Nano in float and in guarded INT8, scored by pycocotools on pictures it was not fitted to.

The labelled pictures are split in two. Each half calibrates a model and chooses its layers, and
that model is scored on the other half. So every picture is scored, by a model that never saw it.
"""

import json
import resource
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor

from bench.common import (
    ENVIRONMENT,
    FOLDER,
    FOVEA,
    detect_in,
    output_of,
    require_data,
    results_of,
    write_pipeline,
)
from bench.speed.inputs import ready_clip
from scoring import score
from support import DATA

COCO = DATA / "coco"
CLIP = DATA / "video" / "pedestrians.mp4"
ROUNDS = 3


def make_half(index):
    folder = FOLDER / "int8" / f"half{index}"
    (folder / "images").mkdir(parents=True)
    labels = json.loads((COCO / "labels.json").read_text())
    images = sorted(labels["images"], key=lambda image: image["file_name"])[index::2]
    for image in images:
        (folder / "images" / image["file_name"]).symlink_to(COCO / "images" / image["file_name"])
    ids = {image["id"] for image in images}
    boxes = [box for box in labels["annotations"] if box["image_id"] in ids]
    (folder / "labels.json").write_text(
        json.dumps(labels | {"images": images, "annotations": boxes})
    )
    return folder


def quantise(half, name, *options):
    arguments = "--int8", half / "images", "--output", half, "--name", name, "--json", *options
    report = json.loads(output_of(FOVEA, "convert", "yolox-nano", *arguments))
    print(f"{half.name}, {name}: {report['int8']}", file=sys.stderr, flush=True)
    return report


def processor_seconds(model, clip):
    """Of a whole run over the clip, with start-up and decoding."""
    steps = [{"decode": {"uri": clip}}, {"infer": {"model": model}}, "boxes", "write_json"]
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    results_of(write_pipeline("int8", steps), "--device", "cpu")
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def gain(card, clip):
    rounds = [[processor_seconds(m, clip) for m in ("yolox-nano", card)] for _ in range(ROUNDS)]
    in_float, in_int8 = map(min, zip(*rounds, strict=True))
    return in_float / in_int8


def print_row(title, results, *cells):
    mean, at_half = score(results, COCO / "labels.json")
    print(f"| {title} | {mean:.2f} | {at_half:.2f} | {' | '.join(cells)} |", flush=True)


def main():
    require_data()
    ENVIRONMENT["FOVEA_PYTHON"] = sys.executable
    shutil.rmtree(FOLDER / "int8", ignore_errors=True)
    halves = [make_half(0), make_half(1)]
    print("| YOLOX-Nano | mAP | AP50 | Layers in float | Model's speed | Pipeline's speed |")
    print("|---|---:|---:|---:|---:|---:|")
    print_row("float", detect_in(COCO / "images", "yolox-nano"), "all", "1", "1")
    guards = {
        "guarded by agreement": lambda half: (),
        "unguarded": lambda half: ("--max-loss", "100"),
        "guarded by labels": lambda half: ("--dataset", half / "labels.json"),
    }
    for name, options in guards.items():
        with ThreadPoolExecutor() as pool:
            jobs = [pool.submit(quantise, half, name, *options(half)) for half in halves]
        if refusals := [job.exception() for job in jobs if job.exception()]:
            print(f"| INT8, {name} | refused on {len(refusals)} of the halves | | | | |")
            print(*refusals, sep="\n", file=sys.stderr)
            continue
        reports = [job.result() for job in jobs]
        results = [
            result
            for report, other in zip(reports, reversed(halves), strict=True)
            for result in detect_in(other / "images", report["card"])
        ]
        kept = " and ".join(str(len(report["int8"]["float_layers"])) for report in reports)
        gains = (f"{gain(reports[0]['card'], clip):.2f}" for clip in (ready_clip(300), CLIP))
        print_row(f"INT8, {name}", results, kept, *gains)


if __name__ == "__main__":
    main()
