"""Scores detection on COCO pictures darkened to a fifth, with and without steps that lift them.

usage: ./dev bench low-light
"""

import json
import tempfile
from pathlib import Path

import cv2
import numpy as np

from bench.common import MIN_SCORE, detect_in, require_data, results_of
from scoring import score
from support import DATA, ROOT

COCO = DATA / "coco"
NOISE = 2  # the standard deviation, in levels of the dark picture
SEEDS = range(3)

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


def detect(steps, pictures):
    """`steps` go before the detector; None stands for the low-light pipeline itself."""
    if steps is None:
        pipeline = ROOT / "pipelines" / "low-light.pipeline"
        return results_of(pipeline, pictures, "--set", f"min_score={MIN_SCORE}")
    return detect_in(pictures, "yolox-nano", steps)


def describe(steps):
    if steps is None:
        return "`low-light.pipeline`"
    texts = (
        json.dumps(step).replace('"', "").removeprefix("{").replace("}}", "}") for step in steps
    )
    return ", ".join(f"`{text}`" for text in texts) or "none"


def print_row(title, steps, sets):
    scores = np.array([score(detect(steps, each), COCO / "labels.json") for each in sets])
    mean, maps = scores.mean(axis=0), scores[:, 0]
    spread = f"{maps.min():.1f} to {maps.max():.1f}" if len(sets) > 1 else ""
    print(f"| {title} | {describe(steps)} | {mean[0]:.1f} | {spread} | {mean[1]:.1f} |", flush=True)


def main():
    require_data()
    print("| Pictures | Steps | mAP | Over the seeds | AP50 |\n|---|---|---:|---:|---:|")
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        for steps in ([], None):
            print_row("as they are", steps, [COCO.resolve() / "images"])
        dark = [darken(folder / f"seed-{seed}", seed) for seed in SEEDS]
        for steps in ([], None, *OTHER_CHOICES):
            print_row("darkened", steps, dark)


if __name__ == "__main__":
    main()
