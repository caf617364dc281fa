"""The baseline: YOLOX-Nano as a Python loop over OpenCV and ONNX Runtime, one JSON line a frame.

usage: loop.py MODEL.onnx CLIP THREADS
"""

import json
import sys

import cv2
import numpy as np
import onnxruntime

SIDE, MIN_SCORE, IOU = 416, 0.3, 0.45


def grid():
    """Each output row's cell and stride."""
    cells, strides = [], []
    for stride in (8, 16, 32):
        ys, xs = np.divmod(np.arange((SIDE // stride) ** 2), SIDE // stride)
        cells.append(np.column_stack([xs, ys]))
        strides.append(np.full((len(xs), 1), stride))
    return np.vstack(cells), np.vstack(strides)


def main(model, clip, threads):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = int(threads), 3
    session = onnxruntime.InferenceSession(model, options)
    name, (cells, strides) = session.get_inputs()[0].name, grid()
    video, index = cv2.VideoCapture(clip), 0
    while (frame := video.read()[1]) is not None:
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
        objects = [
            {"class": int(classes[i]), "score": float(scores[i]), "box": boxes[i].tolist()}
            for i in kept
        ]
        print(json.dumps({"frame": index, "objects": objects}))
        index += 1


if __name__ == "__main__":
    main(*sys.argv[1:])
