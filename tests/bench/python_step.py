"""What a step in Python that reads every box costs `pedestrian`, under `fovea run`.

usage: ./dev bench python-step [CLIP]

Both sides are measured from the first result to the last, by the clock and by processor time.
"""

import ctypes
import json
import statistics
import subprocess
import sys
import time
from pathlib import Path

from bench.common import ENVIRONMENT, FOLDER, FOVEA
from bench.speed.inputs import camera_clip

ROUNDS = 6
SECONDS = 8  # of the clip
TARGET = 0.05

STEP = """
import fovea

@fovea.step
class ReadBoxes:
    boxes, area = 0, 0.0

    def __call__(self, frame):
        for found in frame.objects:
            x0, y0, x1, y1 = found.box
            self.boxes += 1
            self.area += (x1 - x0) * (y1 - y0)

    def close(self):
        print(self.boxes)
"""


def write_pipeline(clip, with_step):
    steps = [
        {"decode": {"uri": str(clip), "duration": SECONDS}},
        {"infer": {"model": "yolox-nano", "attention": True}},
        {"boxes": {"labels": ["person"], "min_score": 0.4, "weak": True}},
        {"track": {"events": False}},
        *(["read_boxes"] if with_step else []),
        "write_json",
    ]
    FOLDER.mkdir(exist_ok=True)
    (FOLDER / "read_boxes.py").write_text(STEP)
    path = FOLDER / f"python-step-{with_step}.pipeline"
    plugins = ["read_boxes.py"] if with_step else []
    path.write_text(json.dumps({"plugins": plugins, "streams": {"main": steps}}))
    return path


def measure(path, with_step):
    """Frames for each second and each second of processor time, and the objects of each frame."""
    environment = ENVIRONMENT | {"FOVEA_PYTHON": sys.executable}
    command, clock = [FOVEA, "run", path], ctypes.c_int()
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, env=environment, **pipes) as process:
        ctypes.CDLL(None).clock_getcpuclockid(process.pid, ctypes.byref(clock))
        arrivals = [
            (time.perf_counter(), time.clock_gettime(clock.value), line) for line in process.stdout
        ]
    if process.returncode:
        sys.exit(f"This failed: {' '.join(map(str, command))}")
    frames = [arrival for arrival in arrivals if arrival[2].startswith(b"{")]
    counts = tuple(len(json.loads(line).get("objects", ())) for _, _, line in frames)
    if with_step and [int(line) for _, _, line in arrivals if line[:1] != b"{"] != [sum(counts)]:
        sys.exit("The step did not read every box.")
    return [(len(frames) - 1) / (frames[-1][i] - frames[0][i]) for i in (0, 1)], counts


def main():
    clip = Path(sys.argv[1]).resolve() if sys.argv[1:] else camera_clip()
    paths = [write_pipeline(clip, with_step) for with_step in (False, True)]
    rates, counts = ([], []), set()
    for number in range(ROUNDS):
        for side in (number % 2, 1 - number % 2):
            rate, objects = measure(paths[side], side)
            rates[side].append(rate)
            counts.add(objects)
    if len(counts) > 1:
        sys.exit("The runs differ in their frames or objects.")

    print(f"{clip.name}: {len(objects)} frames, {sum(objects)} boxes; median of {ROUNDS} rounds\n")
    print("| Frames for each | Without | With the step | Cost | Its range |\n|---|---|---|---|---|")
    medians = []
    for column, name in enumerate(["second", "second of processor time"]):
        without, with_step = ([run[column] for run in side] for side in rates)
        costs = [1 - ours / theirs for ours, theirs in zip(with_step, without, strict=True)]
        medians.append(statistics.median(costs))
        print(
            f"| {name} | {statistics.median(without):.1f} | {statistics.median(with_step):.1f} "
            f"| {medians[-1]:.1%} | {min(costs):.1%} to {max(costs):.1%} |"
        )
    if medians[0] >= TARGET:
        sys.exit(f"The step costs {TARGET:.0%} of the frame rate, or more.")


if __name__ == "__main__":
    main()
