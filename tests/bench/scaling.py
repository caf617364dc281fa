"""What ten times the input costs: `./dev bench scaling [PART...]`. Exits with 1 on a miss."""

import json
import math
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np

from bench.common import FOVEA
from bench.speed.timing import processor_seconds, weigh
from e2e.media import H264, ffmpeg
from e2e.toy import constant_model, patch_finder, patches

MOST_TIME = 15  # times as much
MOST_MEMORY = {"flat": 1.15, "held": 10}  # where all of the input has to be held at once
PATCH = patches(96, 64, red=(20, 20, 50, 50))
QUIET = {"write_json": "/dev/null"}


def pipeline(folder, steps, **stream):
    path = folder / "scaling.pipeline"
    path.write_text(json.dumps({"streams": {"main": {"steps": steps, **stream}}}, default=str))
    return path


def video(folder, frames, width=96, height=64):
    """A patch that crosses the picture in each second."""
    second = [patches(width, height, red=(3 * x, 20, 3 * x + 20, 50)) for x in range(25)]
    source = f"-f rawvideo -pix_fmt bgr24 -s {width}x{height} -r 25 -i - {H264} -bf 0"
    ffmpeg(*source.split(), folder / "second.ts", stdin=np.array(second).tobytes())
    looped = ["-stream_loop", -1, "-i", folder / "second.ts", "-frames", frames, "-c", "copy"]
    ffmpeg(*looped, folder / "clip.ts")
    return {"decode": {"uri": "clip.ts"}}


def sequence(folder, count, picture=PATCH):
    (folder / "images").mkdir()
    cv2.imwrite(str(folder / "first.jpg"), picture)
    for number in range(count):
        os.link(folder / "first.jpg", folder / "images" / f"{number}.jpg")
    return {"decode": {"uri": "images"}}


def detection(folder, **infer):
    return [{"infer": {"model": patch_finder(folder, side=32), **infer}}, "boxes"]


def crowd(folder, count, **boxes):
    """Steps that find `count` objects in a grid, each of them twice."""
    across = math.ceil(math.sqrt(count))
    y, x = np.divmod(np.arange(count), across)
    corners = np.column_stack([x, y, x + 0.9, y + 0.9]) / across
    scores = np.random.default_rng(1).uniform(0.96, 1, (1, 2 * count, 1))
    outputs = {"scores": scores, "boxes": [np.vstack([corners, corners + 0.1 / across])]}
    model = constant_model(folder / "crowd.onnx", 8, **outputs)
    infer = {"model": model, "output": {"decoder": "corners", "labels": ["person"]}}
    return [{"infer": infer}, {"boxes": {"max_objects": count, **boxes}}]


ANALYTICS = [
    {"lines": {"points": [[0.5, 0], [0.5, 1]]}},
    {"zones": {"points": [[0.6, 0], [1, 0], [1, 1], [0.6, 1]]}},
    {"count": {"period": 1}},
]


def frames(folder, count):
    outputs = [QUIET, {"write_csv": "a.csv"}, "draw", {"write_video": {"path": "a.mp4"}}]
    steps = [video(folder, count), *detection(folder), "track", *ANALYTICS, *outputs]
    return "run", pipeline(folder, steps)


def pictures(folder, count):
    outputs = [{"write_coco": "a.json"}, {"write_images": {"path": "out/{stem}.jpg"}}]
    return "run", pipeline(folder, [sequence(folder, count), *detection(folder), *outputs])


def pixels(folder, count):
    side = round(math.sqrt(count))
    source = sequence(folder, 4, cv2.resize(PATCH, (side, side)))
    outputs = ["draw", {"write_images": {"path": "out/{stem}.jpg"}}]
    return "run", pipeline(folder, [source, "equalize", *detection(folder), *outputs])


def steps(folder, count):
    return "run", pipeline(folder, [video(folder, 500), *["equalize"] * count])


def streams(folder, count):
    steps = [video(folder, 10), *detection(folder), "track", {"write_json": "out/${stream}.jsonl"}]
    return "run", pipeline(folder, steps, each={f"s{i}": {} for i in range(count)})


def objects(folder, count):
    return "run", pipeline(folder, [video(folder, 5), *crowd(folder, count), QUIET])


def tracks(folder, count):
    track = {"track": {"max_tracks": count}}
    steps = [video(folder, 10), *crowd(folder, count), track, *ANALYTICS, "draw"]
    return "run", pipeline(folder, steps)


def crops(folder, count):
    second = detection(folder, objects="person")
    return "run", pipeline(folder, [video(folder, 5, 640, 480), *crowd(folder, count), *second])


def tiles(folder, count):
    infer, boxes = crowd(folder, 25)
    infer["infer"]["tiles"] = round(math.sqrt(count))
    return "run", pipeline(folder, [video(folder, 10, 640, 480), infer, boxes])


def labelled(folder, count):
    labels = {
        "images": [
            {"id": i, "file_name": f"{i}.jpg", "width": 96, "height": 64} for i in range(count)
        ],
        "annotations": [
            {"id": i, "image_id": i, "category_id": 1, "bbox": [20, 20, 30, 30]}
            for i in range(count)
        ],
        "categories": [{"id": 1, "name": "red"}],
    }
    (folder / "labels.json").write_text(json.dumps(labels))
    return "eval", pipeline(folder, [sequence(folder, count), *detection(folder)]), folder


PARTS = [
    (frames, 2000, "flat"),
    (pictures, 1000, "flat"),
    (pixels, 4_000_000, "held"),
    (steps, 25, "held"),
    (streams, 100, "held"),
    (objects, 1500, "held"),
    (tracks, 1000, "held"),
    (crops, 1000, "held"),
    (tiles, 100, "held"),
    (labelled, 1000, "held"),
]


def cost(prepare, count):
    """Processor seconds, which other work on the machine hardly changes, and peak megabytes."""
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile() as messages:
        command = [FOVEA, *prepare(Path(folder), count)]
        before, megabytes = processor_seconds(), 0
        process = subprocess.Popen(command, stdout=messages, stderr=messages)
        # The kernel's own figure for a child starts from the size of its parent.
        while process.poll() is None:
            time.sleep(0.002)
            megabytes = max(megabytes, weigh([process]))
        if process.returncode:
            messages.seek(0)
            sys.exit(messages.read().decode())
        return np.array([processor_seconds() - before, megabytes])


def main():
    names = [prepare.__name__ for prepare, _, _ in PARTS]
    if unknown := set(sys.argv[1:]) - set(names):
        sys.exit(f"There is no part '{unknown.pop()}'; there are {', '.join(names)}.")
    print(f"{'':<9}{'N':>8} {'seconds for N and 10 N':>25} {'MB':>20}")
    missed = False
    for prepare, count, memory in PARTS:
        if prepare.__name__ not in (sys.argv[1:] or names):
            continue
        small, large = cost(prepare, count), cost(prepare, 10 * count)
        ratios = large / small
        met = ratios[0] < MOST_TIME and ratios[1] < MOST_MEMORY[memory]
        missed |= not met
        print(
            f"{prepare.__name__:<9}{count:>8} {small[0]:10.2f} {large[0]:6.2f} {ratios[0]:6.1f}x "
            f"{small[1]:7.0f} {large[1]:5.0f} {ratios[1]:5.2f}x  {'ok' if met else 'MISSED'}",
            flush=True,
        )
    sys.exit(missed)


if __name__ == "__main__":
    main()
