"""Times the `ocr` pipeline against RapidOCR, on the same two models.

usage: ./dev bench ocr [ROUNDS]

RapidOCR is installed into the build folder. To do equal work it runs with no angle classifier, at
the picture's own size, and with Fovea's thresholds. It gets a one-thread process for each core.
A run on one picture a core is taken off each side's time, so that starting does not count.
"""

import json
import os
import sys
from pathlib import Path

import cv2
import numpy as np

from bench.common import ENVIRONMENT, FOLDER, FOVEA, output_of, require_data
from bench.speed.timing import take_turns
from places import DATA

PEER = FOLDER / "rapidocr"
PACKAGES = "rapidocr==3.10.0 pyclipper shapely omegaconf antlr4-python3-runtime==4.9.3 colorlog "
PACKAGES += "six tqdm"
CORES = min(len(os.sched_getaffinity(0)), 4)
EQUAL_WORK = {
    "Global.use_cls": False,
    "Global.log_level": "error",
    "EngineConfig.onnxruntime.intra_op_num_threads": 1,
    "Det.limit_side_len": 64,
    "Det.mean": [0.485, 0.456, 0.406],
    "Det.std": [0.229, 0.224, 0.225],
    "Det.box_thresh": 0.6,
    "Det.unclip_ratio": 1.5,
    "Det.use_dilation": False,
}
WORDS = "invoice total date number order amount 2031 48.50 delivery street paid item price net tax"


def write_pages(count):
    """16 lines of one to six words each."""
    rng, paths = np.random.default_rng(1), []
    for index in range(count):
        page = np.full((800, 640, 3), 245, np.uint8)
        for row in range(16):
            line = " ".join(rng.choice(WORDS.split(), rng.integers(1, 7)))
            cv2.putText(page, line, (20, 50 + 47 * row), 0, 0.7, (20, 20, 20), 2, cv2.LINE_AA)
        paths.append(FOLDER / f"page-{index}.png")
        cv2.imwrite(str(paths[-1]), page)
    return paths


def sides_for(pictures):
    glob = "{" + ",".join(map(str, pictures)) + "}" if pictures[1:] else pictures[0]
    loop = [sys.executable, Path(__file__).parent / "speed" / "rapidocr_loop.py", PEER]
    peers = [[*loop, json.dumps(EQUAL_WORK), *pictures[core::CORES]] for core in range(CORES)]
    return [[FOVEA, "run", "ocr", glob]], peers


def compare(title, pictures, rounds):
    runs = take_turns(rounds, *sides_for(pictures), *sides_for(pictures[:CORES]))
    ours, theirs = (
        (whole.processor - start.processor) / (len(pictures) - CORES)
        for whole, start in zip(runs[:2], runs[2:], strict=True)
    )
    our_lines = sum(len(result["objects"]) for result in runs[0].results)
    their_lines = sum(len(result["texts"]) for result in runs[1].results)
    print(
        f"| {title} | {our_lines} | {their_lines} | {1000 * ours:.0f} | {1000 * theirs:.0f} "
        f"| {theirs / ours:.2f} |",
        flush=True,
    )


def main():
    require_data()
    if not PEER.is_dir():
        install = [sys.executable, "-m", "pip", "install", "--no-deps", "--target", PEER]
        output_of(*install, *PACKAGES.split())
    ENVIRONMENT["FOVEA_MODEL_PATH"] += f":{PEER / 'rapidocr' / 'models'}"
    rounds = int(sys.argv[1]) if sys.argv[1:] else 3
    streets = sorted((DATA / "text" / "images").iterdir())
    print("| Pictures | Lines | RapidOCR's | Processor ms a picture | RapidOCR's | Ratio |")
    print("|---|--:|--:|--:|--:|--:|")
    compare("streets, 1280x720", streets, rounds)
    compare("pages, 640x800", write_pages(4 * CORES), rounds)


if __name__ == "__main__":
    main()
