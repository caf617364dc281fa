"""Frames a second of a Python loop over fovea.run(), against the command on the same pipeline.

usage: ./dev bench python-binding [CLIP]
"""

import json
import statistics
import subprocess
import sys
import time
from pathlib import Path

from bench.common import ENVIRONMENT, FOVEA
from bench.speed.inputs import camera_clip
from support import ROOT

ROUNDS = 6
TARGET = 0.95

# It reads every object, and prints a line a frame as the command does.
LOOP = """
import json, sys, fovea
for result in fovea.run("pedestrian", input=sys.argv[1]):
    print(json.dumps({"objects": [found.box for found in result.objects]}), flush=True)
"""


def measure(command):
    """The rates between the first result and the last, and from start to exit; and the counts."""
    environment = ENVIRONMENT | {"PYTHONPATH": str(ROOT / "python")}
    started = time.perf_counter()
    with subprocess.Popen(
        command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as process:
        arrivals = [(time.perf_counter(), line) for line in process.stdout]
    seconds = time.perf_counter() - started
    if process.returncode:
        sys.exit(f"This failed: {' '.join(map(str, command))}")
    times, lines = zip(*arrivals, strict=True)
    rates = (len(lines) - 1) / (times[-1] - times[0]), len(lines) / seconds
    return rates, tuple(len(json.loads(line)["objects"]) for line in lines)


def main():
    clip = Path(sys.argv[1]).resolve() if sys.argv[1:] else camera_clip()
    commands = [[FOVEA, "run", "pedestrian", clip], [sys.executable, "-c", LOOP, clip]]
    rates, counts = ([], []), set()
    for number in range(ROUNDS):
        for side in (number % 2, 1 - number % 2):
            rate, objects = measure(commands[side])
            rates[side].append(rate)
            counts.add(objects)
    if len(counts) > 1:
        sys.exit("The runs differ in their frames or objects.")

    print(f"{clip.name}, `pedestrian`; median of {ROUNDS} rounds\n")
    print("| Frames a second | `fovea run` | Python | Share | Its range |\n|---|---|---|---|---|")
    medians = []
    for column, name in enumerate(["first result to last", "start to exit"]):
        command, python = ([run[column] for run in side] for side in rates)
        shares = [ours / theirs for ours, theirs in zip(python, command, strict=True)]
        medians.append(statistics.median(shares))
        print(
            f"| {name} | {statistics.median(command):.1f} | {statistics.median(python):.1f} "
            f"| {medians[-1]:.1%} | {min(shares):.0%} to {max(shares):.0%} |"
        )
    if medians[0] < TARGET:
        sys.exit(f"Python is below {TARGET:.0%} of the command's speed.")


if __name__ == "__main__":
    main()
