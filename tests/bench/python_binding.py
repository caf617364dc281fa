"""Frames a second of a Python loop over fovea.run(), against the command on the same pipeline.

usage: ./dev bench python-binding [CLIP]
"""

import statistics
import sys
from pathlib import Path

from bench.common import ENVIRONMENT, FOVEA
from bench.pipeline import camera_clip, measure
from support import ROOT

ROUNDS = 3
TARGET = 0.95

# It prints a line a frame, as the command does, for `measure` to count.
LOOP = """
import json, sys, fovea
for result in fovea.run("pedestrian", input=sys.argv[1]):
    {work}
    print(json.dumps(dict(objects=[found.box for found in result.objects])))
"""


def main():
    clip = Path(sys.argv[1]).resolve() if sys.argv[1:] else camera_clip()
    ENVIRONMENT["PYTHONPATH"] = str(ROOT / "core" / "python")
    commands = {
        "`fovea run`": [FOVEA, "run", "pedestrian", clip],
        "Python, reading the objects": [sys.executable, "-c", LOOP.format(work=""), clip],
        "Python, and each frame as BGR": [
            *(sys.executable, "-c", LOOP.format(work="result.image.bgr()"), clip)
        ],
    }
    rounds = [[measure(command) for command in commands.values()] for _ in range(ROUNDS)]
    if len({run[2:] for runs in rounds for run in runs}) > 1:
        sys.exit(f"The runs differ in their frames or objects: {rounds}")

    print(f"{clip.name}, `pedestrian`, from start to exit; median of {ROUNDS} rounds\n")
    print("| | Frames a second | Of the command's | Peak MB |\n|---|---|---|---|")
    shares = []
    for index, name in enumerate(commands):
        rate, megabytes = (statistics.median(runs[index][i] for runs in rounds) for i in (0, 1))
        shares.append(statistics.median(runs[index][0] / runs[0][0] for runs in rounds))
        print(f"| {name} | {rate:.1f} | {shares[-1]:.1%} | {megabytes:.0f} |")
    if shares[1] < TARGET:
        sys.exit(f"Python is below {TARGET:.0%} of the command's speed.")


if __name__ == "__main__":
    main()
