"""Times the pixel operations against OpenCV's, at 1080p on one thread.

usage: ./dev bench kernels [NAME-FILTER]
"""

import os
import platform
import sys
import time
from pathlib import Path
from statistics import geometric_mean

import cv2
import numpy as np

# The library reads this once, so the cases, which load it, are imported later.
os.environ["FOVEA_THREADS"] = "1"
cv2.setNumThreads(1)

# It replaces four of OpenCV's calls, and would flatter the mean.
FUSED_PASS = "fused pass"


def measure(ours, theirs, seconds=0.6, least_rounds=5):
    """The best time of each, in milliseconds.

    They take turns, so that both meet the same disturbances. A turn is three calls, so that the
    best one finds the caches as its own last call left them.
    """
    best = [float("inf"), float("inf")]
    deadline, rounds = time.perf_counter() + seconds, 0
    while rounds < least_rounds or time.perf_counter() < deadline:
        for index, function in enumerate((ours, theirs)):
            for _ in range(3):
                start = time.perf_counter()
                function()
                best[index] = min(best[index], time.perf_counter() - start)
        rounds += 1
    return best[0] * 1000, best[1] * 1000


def all_cases():
    from bench import filter_cases, geometry_cases

    yield from geometry_cases.cases()
    yield from filter_cases.cases()


def copier(*shape):
    source, target = np.full(shape, 1, np.uint8), np.empty(shape, np.uint8)
    return lambda: np.copyto(target, source)


def processor():
    for line in Path("/proc/cpuinfo").read_text().splitlines():
        if line.startswith("model name"):
            return line.partition(":")[2].strip()
    return platform.machine()


def main(name_filter=""):
    cases = [case for case in all_cases() if name_filter in case[0]]
    if not cases:
        sys.exit(f"no case has {name_filter!r} in its name")
    width = max(len("Operation"), *(len(name) for name, _, _ in cases))
    print(f"| {'Operation':{width}} | Fovea, ms | OpenCV, ms | Ratio |")
    print(f"|{'-' * (width + 2)}|----------:|-----------:|------:|")
    ratios = []
    for name, *functions in cases:
        ours, theirs = measure(*functions)
        print(
            f"| {name:{width}} | {ours:9.2f} | {theirs:10.2f} | {theirs / ours:5.2f} |", flush=True
        )
        if not name.startswith(FUSED_PASS):
            ratios.append(theirs / ours)

    gray, bgr = measure(copier(1080, 1920), copier(1080, 1920, 3))
    print(f"\nA plain copy takes {gray:.2f} ms in grey and {bgr:.2f} ms in BGR.")
    if ratios:
        print(
            f"Without the {FUSED_PASS}, the ratios' geometric mean is {geometric_mean(ratios):.2f}"
            f" and the lowest is {min(ratios):.2f}."
        )
    print(f"OpenCV {cv2.__version__}, one thread of {processor()}.")


if __name__ == "__main__":
    main(*sys.argv[1:2])
