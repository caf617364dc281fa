"""The peer at equal work: YOLOX-Nano on a video, with all that an expert would do in Python.

As in Fovea, frames are scaled while they are YUV, the model is fed no more padding than it needs,
and each core has a frame of its own. It prints a JSON line a frame.

usage: tuned_loop.py MODEL.onnx CLIP SIDE onnxruntime|openvino
"""

import json
import os
import queue
import sys
import threading

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import av
import cv2
import numpy as np
import onnx

MIN_SCORE, IOU, STRIDES = 0.3, 0.45, (8, 16, 32)
CORES = len(os.sched_getaffinity(0))


def model_of_size(path, rows, columns):
    model = onnx.load(path)
    model.graph.ClearField("value_info")
    model.graph.output[0].type.tensor_type.ClearField("shape")
    *_, height, width = model.graph.input[0].type.tensor_type.shape.dim
    height.dim_value, width.dim_value = rows, columns
    return model.SerializeToString()


def onnxruntime_runners(model):
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 3
    session = onnxruntime.InferenceSession(model, options)
    [image] = session.get_inputs()
    return [lambda blob: session.run(None, {image.name: blob})[0]] * CORES


def openvino_runners(model):
    import openvino

    core = openvino.Core()
    hints = {"NUM_STREAMS": CORES, "INFERENCE_PRECISION_HINT": "f32"}
    compiled = core.compile_model(core.read_model(model), "CPU", hints)
    return [
        lambda blob, request=request: request.infer([blob], True, True)[0]
        for request in (compiled.create_infer_request() for _ in range(CORES))
    ]


class Detector:
    def __init__(self, video, side):
        self.scale = side / max(video.width, video.height)
        self.size = [int(length * self.scale) & ~1 for length in (video.height, video.width)]
        self.padded = [(length + 31) & ~31 for length in self.size]
        grids = [np.indices([length // stride for length in self.padded]) for stride in STRIDES]
        self.cells = np.hstack([grid[::-1].reshape(2, -1) for grid in grids]).T
        self.strides = np.repeat(STRIDES, [grid[0].size for grid in grids])[:, None]

    def blob_of(self, frame):
        rows, columns = self.size
        parts = []
        for plane, shrink in zip(frame.planes, (1, 2, 2), strict=True):
            pixels = np.ndarray(
                (plane.height, plane.width), np.uint8, plane, 0, (plane.line_size, 1)
            )
            parts.append(cv2.resize(pixels, (columns // shrink, rows // shrink)))
        small = cv2.cvtColor(
            np.concatenate(parts, None).reshape(-1, columns), cv2.COLOR_YUV2BGR_I420
        )
        blob = np.full((1, 3, *self.padded), 114, np.float32)
        blob[0, :, :rows, :columns] = cv2.split(small)
        return blob

    def objects_in(self, output):
        near = np.flatnonzero(output[:, 4] > MIN_SCORE)
        all_scores = output[near, 4:5] * output[near, 5:]
        which, classes = np.nonzero(all_scores > MIN_SCORE)
        scores, at = all_scores[which, classes], near[which]
        steps = self.strides[at] / self.scale
        sizes = np.exp(output[at, 2:4]) * steps
        corners = (output[at, :2] + self.cells[at]) * steps - sizes / 2
        kept = cv2.dnn.NMSBoxesBatched(np.hstack([corners, sizes]), scores, classes, MIN_SCORE, IOU)
        boxes = np.hstack([corners, corners + sizes]).tolist()
        return [
            {"class": int(classes[i]), "score": float(scores[i]), "box": boxes[i]} for i in kept
        ]


def main(model, clip, side, engine):
    cv2.setNumThreads(1)
    container = av.open(clip)
    detector = Detector(container.streams.video[0], int(side))
    make_runners = {"onnxruntime": onnxruntime_runners, "openvino": openvino_runners}[engine]
    frames, printing = queue.Queue(2 * CORES), threading.Lock()

    def work(run):
        for index, frame in iter(frames.get, None):
            objects = detector.objects_in(run(detector.blob_of(frame))[0])
            with printing:
                print(json.dumps({"frame": index, "objects": objects}), flush=True)

    runners = make_runners(model_of_size(model, *detector.padded))
    for run in runners:
        threading.Thread(target=work, args=[run]).start()
    for item in enumerate(container.decode(video=0)):
        frames.put(item)
    for _ in runners:
        frames.put(None)


if __name__ == "__main__":
    main(*sys.argv[1:])
