"""Scores detection on COCO pictures darkened to a fifth, with and without steps that lift them.

usage: python -m bench.low_light
"""

import json
import sys
import tempfile
from pathlib import Path

import cv2
import numpy as np

from e2e.command import fovea, run_steps
from scoring import score
from support import DATA, ROOT

COCO = DATA / "coco"
NOISE = 2  # the standard deviation, in levels of the dark picture
SEEDS = range(3)
MIN_SCORE = 0.01

OTHER_CHOICES = [
    ["equalize"],
    ["clahe"],
    [{"tone": {"gamma": 0.5}}],
    [{"tone": {"gain": 5}}],
    [{"clahe": {"clip_limit": 4}}, "gaussian"],
    [{"clahe": {"clip_limit": 4}}, "median"],
]


def darken(folder, seed):
    """PNG, so that the noise reaches the pipeline as it was made."""
    rng = np.random.default_rng(seed)
    folder.mkdir()
    for path in sorted((COCO / "images").iterdir()):
        picture = cv2.imread(str(path))
        dark = np.rint(picture / 5 + rng.normal(0, NOISE, picture.shape)).clip(0, 255)
        cv2.imwrite(str(folder / f"{path.stem}.png"), dark.astype(np.uint8))
    return folder


def detect(steps, pictures, folder):
    """`steps` go before the detector; None stands for the low-light pipeline itself."""
    if steps is None:
        pipeline = ROOT / "pipelines" / "low-light.pipeline"
        return fovea("run", pipeline, pictures, "--set", f"min_score={MIN_SCORE}").results
    detector = [{"infer": {"model": "yolox-nano"}}, {"boxes": {"min_score": MIN_SCORE}}]
    steps = [{"decode": {"uri": pictures}}, *steps, *detector, {"write_json": {"path": "-"}}]
    return run_steps(folder, steps).results


def describe(steps):
    if steps is None:
        return "`low-light.pipeline`"
    texts = (
        json.dumps(step).replace('"', "").removeprefix("{").replace("}}", "}") for step in steps
    )
    return ", ".join(f"`{text}`" for text in texts) or "none"


def print_row(title, steps, sets, folder):
    scores = np.array([score(detect(steps, each, folder), COCO / "labels.json") for each in sets])
    mean, maps = scores.mean(axis=0), scores[:, 0]
    spread = f"{maps.min():.1f} to {maps.max():.1f}" if len(sets) > 1 else ""
    print(f"| {title} | {describe(steps)} | {mean[0]:.1f} | {spread} | {mean[1]:.1f} |", flush=True)


def main():
    if not COCO.is_dir():
        sys.exit(f"{COCO} is absent: set FOVEA_TEST_DATA")
    print("| Pictures | Steps | mAP | Over the seeds | AP50 |\n|---|---|---:|---:|---:|")
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        for steps in ([], None):
            print_row("as they are", steps, [COCO.resolve() / "images"], folder)
        dark = [darken(folder / f"seed-{seed}", seed) for seed in SEEDS]
        for steps in ([], None, *OTHER_CHOICES):
            print_row("darkened", steps, dark, folder)


if __name__ == "__main__":
    main()
