"""What `attention` sees for its processor time; docs/performance.md has the method.

usage: ./dev bench attention [shop] [mot]

`shop` also draws attention.svg in the build's bench folder.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
from scipy.optimize import linear_sum_assignment

import mot
from bench.common import FOLDER, FOVEA, require_data, results_of
from bench.speed import inputs, rows
from bench.speed.plot import curves
from bench.speed.timing import take_turns
from places import BUILD, DATA

PERSON = 0
SEQUENCES = ["PETS09-S2L1", "TUD-Campus", "TUD-Stadtmitte", "MOT16-09", "MOT16-11"]
DEMO_CLIP = BUILD / "clips/vtest.avi"  # PETS09's video, which `./dev demo` fetches


def overlaps(ours, theirs):
    ours, theirs = ours.reshape(-1, 1, 4), theirs.reshape(1, -1, 4)
    ends, starts = np.minimum(ours, theirs)[..., 2:], np.maximum(ours, theirs)[..., :2]
    shared = (ends - starts).clip(0).prod(-1)
    return shared / (sum((b[..., 2:] - b[..., :2]).prod(-1) for b in (ours, theirs)) - shared)


def recall_and_precision(results):
    """At an IoU of 0.5. A box on a person whom the labels mark as doubtful counts neither way."""
    labels = np.loadtxt(DATA / "shop/gt.txt", delimiter=",")
    labels[:, 4:6] += labels[:, 2:4]
    objects = {result["frame"] + 1: result["objects"] for result in results}
    right = wrong = 0
    for frame in np.unique(labels[:, 0]):
        here = labels[labels[:, 0] == frame]
        boxes = np.array([item["box"] for item in objects[frame] if item["class"] == PERSON])
        iou, sure = overlaps(boxes, here[:, 2:6]), here[:, 6] > 0
        gains = np.where(iou >= 0.5, iou, 0)[:, sure]
        pairs = linear_sum_assignment(gains, maximize=True)
        unmatched = np.delete(iou, pairs[0][gains[pairs] > 0], axis=0)
        right += len(iou) - len(unmatched)
        wrong += (unmatched[:, ~sure] < 0.5).all(1).sum()
    return 100 * right / np.count_nonzero(labels[:, 6]), 100 * right / (right + wrong)


def pedestrian(*settings):
    return [FOVEA, "run", "pedestrian", inputs.camera_clip(), *(f"--set={s}" for s in settings)]


def shop():
    clip, engine = inputs.camera_clip(), rows.faster_engine()
    attending, whole, peer = "Fovea with attention", "Fovea, every frame", "The tuned loop"
    commands = {(attending, "default"): pedestrian()}
    commands |= {(attending, f"budget {n}"): pedestrian(f"budget={n}") for n in (6, 10, 34)}
    for side in 832, 640, 416:
        size = (f"infer.input.{axis}={side}" for axis in ("width", "height"))
        commands[peer, str(side)] = rows.tuned_loop(clip, side, engine)
        commands[whole, str(side)] = pedestrian("attention=false", "min_score=0.3", *size)
    runs = dict(zip(commands, take_turns(2, *([c] for c in commands.values())), strict=True))
    print(f"The tuned loop runs on {engine}.\n")
    print("| Run | Setting | Recall | Precision | Processor seconds | Of the loop's at 832 |")
    print("|---|---|--:|--:|--:|--:|")
    points = {attending: [], whole: [], peer: []}
    for (name, setting), run in sorted(runs.items(), key=lambda i: (i[0][0], i[1].processor)):
        recall, precision = recall_and_precision(run.results)
        share = run.processor / runs[peer, "832"].processor
        print(f"| {name} | {setting} | {recall:.1f} | {precision:.1f} |", end=" ")
        print(f"{run.processor:.1f} | {share:.2f} |")
        points[name].append((run.processor, recall, setting))
    print("\nThe default's targets: a recall of 88 and a precision of 92, for at most 0.33.")
    axes = "Processor seconds for 20 s of 1080p video", "People found, %"
    (FOLDER / "attention.svg").write_text(curves(points, *axes))
    print(f"The plot is {FOLDER / 'attention.svg'}\n")


def mot_sequences():
    videos = [DATA / "mot" / name / "video.mp4" for name in SEQUENCES]
    videos[0] = DEMO_CLIP
    if not DEMO_CLIP.exists():
        sys.exit("This needs the clip that `./dev demo` fetches.")
    print("| HOTA of `people-count` |", *(f"{name} |" for name in SEQUENCES), "Mean |")
    print("|---|" + "--:|" * (len(SEQUENCES) + 1))
    for attention in "true", "false":
        settings = "--set=json=-", "--set=counts=", f"--set=attention={attention}"
        scores = []
        for name, video in zip(SEQUENCES, videos, strict=True):
            results = results_of("people-count", video, *settings)
            with tempfile.TemporaryDirectory() as folder:
                scores.append(mot.score_results(Path(folder), name, results)["HOTA"])
        cells = (f"{score:.1f} |" for score in [*scores, np.mean(scores)])
        print(f"| `attention: {attention}` |", *cells, flush=True)
    print("\nThe default's target is a mean of 54.")


def main(*names):
    parts = {"shop": shop, "mot": mot_sequences}
    if set(names) - set(parts):
        sys.exit(__doc__)
    require_data()
    for name in names or parts:
        parts[name]()


if __name__ == "__main__":
    main(*sys.argv[1:])
