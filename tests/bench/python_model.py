"""The latency of fovea.Model on an array, with its boxes read, against the same call in C.

usage: ./dev bench python-model

The calls take turns in one process, and a figure is the median of each round's difference. Python's
result keeps its picture after the array is used again, so at equal work C copies the pixels too.
Both do so while the model runs. The last column is against C that keeps no picture, and holds the
whole copy unless a second core is idle.
"""

import itertools
import os
import sys
import time

import cffi
import cv2
import numpy as np

import fovea
from bench.common import MODEL_PATH, require_data
from fovea._library import ffi
from places import BUILD, DATA

ROUNDS = 300
TARGET_MS = 0.3
MAX_OBJECTS = 1000
PIPELINE = "streams: {main: [input, infer: yolox-nano, boxes, output]}"


def in_c(manager, keeps):
    own = cffi.FFI()
    own.cdef("double call_model(void *, void *, int32_t, int32_t, bool, void *, size_t *);")
    library, count = own.dlopen(str(BUILD / "lib/test/call_model.so")), own.new("size_t *")
    boxes = np.empty((MAX_OBJECTS, 4), np.float32)

    def call(array):
        pixels, size = ffi.from_buffer(array), array.shape[1::-1]
        rows = ffi.from_buffer(boxes)
        seconds = library.call_model(manager._handle, pixels, *size, keeps, rows, count)
        return seconds, boxes[: count[0]]

    return call


def in_python(model):
    def call(array):
        began = time.perf_counter()
        boxes = model(array).boxes
        return time.perf_counter() - began, boxes

    return call


def measure(calls, array):
    """For each side and call, the milliseconds that passed, and those that this thread worked."""
    times = np.empty((len(calls), ROUNDS, 2))
    orders = itertools.cycle(itertools.permutations(range(len(calls))))
    for number in range(ROUNDS):
        found = []
        for side in next(orders):
            before = time.thread_time()
            seconds, boxes = calls[side](array)
            times[side, number] = seconds, time.thread_time() - before
            found.append(boxes)
        if not len(found[0]) or not all(np.array_equal(found[0], one) for one in found):
            sys.exit("The calls differ in their boxes, or found none.")
    return times * 1000, len(found[0])


def main():
    require_data()
    os.environ["FOVEA_MODEL_PATH"] = MODEL_PATH
    photo, extras = cv2.imread(str(min((DATA / "coco" / "images").iterdir()))), []
    print(f"`yolox-nano`, in milliseconds; medians of {ROUNDS} rounds\n")
    print("| Array | Objects | C | Python | More latency | More processor time | Over no copy |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    with fovea.Manager() as manager:
        manager.load(PIPELINE)
        manager.start()
        calls = in_c(manager, True), in_c(manager, False), in_python(fovea.Model("yolox-nano"))
        for width, height in (160, 120), (640, 480), (1920, 1080):
            (c, bare, python), objects = measure(calls, cv2.resize(photo, (width, height)))
            latency, work = np.median(python - c, 0)
            extras.append(latency)
            print(
                f"| {width}x{height} | {objects} | {np.median(c[:, 0]):.2f} "
                f"| {np.median(python[:, 0]):.2f} | {latency:.2f} | {work:.2f} "
                f"| {np.median(python - bare, 0)[0]:.2f} |"
            )
    if max(extras) > TARGET_MS:
        sys.exit(f"Python takes over {TARGET_MS} ms more.")


if __name__ == "__main__":
    main()
