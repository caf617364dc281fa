"""What the masks of 20 objects cost, as a share of their model's time, on 1080p frames.

Two runs decode the same tensors, with masks and without. A step's time is that of its
quickest frame, which other load disturbs least.
The model's is its processor time on one thread.
"""

import json
import statistics
import sys
import time
from collections import defaultdict

import numpy as np
import onnxruntime

from bench.common import FOLDER, FOVEA, output_of, require_data, write_pipeline
from support import DATA

OBJECTS = 20
TARGET = 0.2
MODEL = DATA / "models/yolov8n-seg_int8.onnx"
CLIP = DATA / "video/shop-1080p-hevc.mp4"


def measure(output):
    """Milliseconds by step, and the objects of each frame."""
    steps = [
        {"decode": {"uri": CLIP, "duration": 1}},
        {"infer": {"model": MODEL, "output": output}},
        {"boxes": {"min_score": 0.001, "max_objects": OBJECTS}},
        {"write_json": FOLDER / "masks.jsonl"},
    ]
    trace = FOLDER / "masks-trace.json"
    output_of(FOVEA, "run", write_pipeline("masks", steps), "--device=cpu", f"--trace={trace}")
    results = map(json.loads, (FOLDER / "masks.jsonl").read_text().splitlines())
    times = defaultdict(list)
    for event in json.loads(trace.read_text()):
        if event["ph"] == "X":
            times[event["name"]].append(event["dur"] / 1000)
    shortest = {step: min(each) for step, each in times.items()}
    return shortest, [result["objects"] for result in results]


def model_milliseconds():
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(MODEL, options, providers=["CPUExecutionProvider"])
    [given] = session.get_inputs()
    image, times = np.random.default_rng(0).random(given.shape, np.float32), []
    for _ in range(10):
        start = time.process_time()
        session.run(None, {given.name: image})
        times.append(1000 * (time.process_time() - start))
    return min(times)


def main():
    require_data()
    masked, frames = measure({})
    bare, _ = measure({"masks": 0, "ignore": 32})
    assert all(len(objects) == OBJECTS for objects in frames)
    area = statistics.mean(sum(item["mask"]["area"] for item in objects) for objects in frames)
    print(f"{len(frames)} frames, each with {OBJECTS} masks of {area:,.0f} pixels in all")
    model = model_milliseconds()
    print(f"the model: {model:.1f} ms")
    shares = {}
    for step, work in {"boxes": "building the masks", "write_json": "writing them"}.items():
        extra = masked[step] - bare[step]
        shares[step] = extra / model
        print(f"{work}: {extra:.2f} ms, {shares[step]:.1%} of the model's time")
    if sum(shares.values()) >= TARGET:
        sys.exit(f"That misses the target of {TARGET:.0%}.")


if __name__ == "__main__":
    main()
