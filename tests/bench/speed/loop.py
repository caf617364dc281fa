"""The baseline: YOLOX-Nano as a Python loop over OpenCV and ONNX Runtime, one JSON line a frame.

usage: loop.py MODEL.onnx THREADS INPUT... [--reduced]

An input is a clip or a folder of pictures. THREADS is a key of SETTINGS.
"""

import json
import os
import sys
from pathlib import Path

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import cv2
import numpy as np
import onnxruntime

SIDE, MIN_SCORE, IOU = 416, 0.3, 0.45
CORES = len(os.sched_getaffinity(0))

# Threads of the model, whether they spin while idle, and threads of OpenCV and its decoder.
SETTINGS = {
    "all": (CORES, True, CORES),
    "all-without-spinning": (CORES, False, CORES),
    "one-for-the-model": (1, False, CORES),
    "one": (1, False, 1),
}


def grid():
    """Each output row's cell and stride."""
    cells, strides = [], []
    for stride in (8, 16, 32):
        ys, xs = np.divmod(np.arange((SIDE // stride) ** 2), SIDE // stride)
        cells.append(np.column_stack([xs, ys]))
        strides.append(np.full((len(xs), 1), stride))
    return np.vstack(cells), np.vstack(strides)


def detector(model, setting, provider="CPUExecutionProvider"):
    """A function from a frame to its boxes (corner and size), scores and classes."""
    threads, spinning, opencv_threads = SETTINGS[setting]
    cv2.setNumThreads(opencv_threads)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = threads, 3
    options.add_session_config_entry("session.intra_op.allow_spinning", str(int(spinning)))
    session = onnxruntime.InferenceSession(model, options, [provider])
    if provider not in session.get_providers():
        sys.exit(f"ONNX Runtime cannot use {provider} here")
    name, (cells, strides) = session.get_inputs()[0].name, grid()

    def detect(frame):
        height, width = frame.shape[:2]
        scale = SIDE / max(height, width)
        small = cv2.resize(frame, (int(width * scale), int(height * scale)))
        below, beside = SIDE - small.shape[0], SIDE - small.shape[1]
        padded = cv2.copyMakeBorder(
            small, 0, below, 0, beside, cv2.BORDER_CONSTANT, value=[114] * 3
        )
        [[rows]] = session.run(None, {name: cv2.dnn.blobFromImage(padded)})

        near = np.flatnonzero(rows[:, 4] > MIN_SCORE)
        all_scores = rows[near, 4:5] * rows[near, 5:]
        which, classes = np.nonzero(all_scores > MIN_SCORE)
        scores, at = all_scores[which, classes], near[which]
        sizes = np.exp(rows[at, 2:4]) * strides[at] / scale
        boxes = np.hstack([(rows[at, :2] + cells[at]) * strides[at] / scale - sizes / 2, sizes])
        kept = cv2.dnn.NMSBoxesBatched(boxes, scores, classes, MIN_SCORE, IOU) if len(at) else []
        kept = np.array(kept, int)
        return boxes[kept], scores[kept], classes[kept]

    return detect


def frames_of(path, setting, reduced=False):
    if Path(path).is_dir():
        mode = cv2.IMREAD_REDUCED_COLOR_8 if reduced else cv2.IMREAD_COLOR
        yield from (cv2.imread(picture, mode) for picture in sorted(Path(path).iterdir()))
        return
    video = cv2.VideoCapture(path, cv2.CAP_FFMPEG, [cv2.CAP_PROP_N_THREADS, SETTINGS[setting][2]])
    while (frame := video.read()[1]) is not None:
        yield frame


def report(index, boxes, scores, classes):
    found = zip(classes.tolist(), scores.tolist(), boxes.tolist(), strict=True)
    objects = [{"class": kind, "score": score, "box": box} for kind, score, box in found]
    print(json.dumps({"frame": index, "objects": objects}), flush=True)


def main(model, setting, *inputs):
    detect, reduced = detector(model, setting), inputs[-1] == "--reduced"
    for path in inputs[:-1] if reduced else inputs:
        for index, frame in enumerate(frames_of(path, setting, reduced)):
            report(index, *detect(frame))


if __name__ == "__main__":
    main(*sys.argv[1:])
