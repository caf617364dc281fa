"""What a quantised model loses, in points of 100. Both models run in a pipeline."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import load_file

from .cards import Card
from .fovea import Fovea
from .messages import Wrong

# The gap between the two keeps a score that wavers around a threshold from counting.
SURE_SCORE = 0.5
FOUND_SCORE = 0.25
SAME_IOU = 0.75

Objects = Sequence[dict[str, Any]]


@dataclass(frozen=True)
class Measure:
    name: str
    wording: str  # follows a number
    loss: Callable[[Path], float]  # of a card


def by_labels(fovea: Fovea, original: Path, dataset: Path) -> Measure:
    before = fovea.mean_average_precision(original, dataset)
    if not before > 0:
        raise Wrong(
            f"the float model scores no mAP on {dataset}, so a loss would not show; see why with "
            "'fovea eval'"
        )
    return Measure(
        "map",
        f"points of mAP lost, of {before:.2f}",
        lambda card: before - fovea.mean_average_precision(card, dataset),
    )


def overlap(a: Sequence[float], b: Sequence[float]) -> float:
    shared = max(0, min(a[2], b[2]) - max(a[0], b[0])) * max(0, min(a[3], b[3]) - max(a[1], b[1]))
    return shared and shared / (
        (a[2] - a[0]) * (a[3] - a[1]) + (b[2] - b[0]) * (b[3] - b[1]) - shared
    )


def misses(objects: Objects, others: Objects) -> Iterator[bool]:
    """For each object that one model is sure of, whether the other lacks it."""
    for item in objects:
        if item["score"] > SURE_SCORE:
            boxes = (other["box"] for other in others if other["class"] == item["class"])
            yield all(overlap(item["box"], box) < SAME_IOU for box in boxes)


def by_objects(fovea: Fovea, original: Path) -> Measure:
    expected = fovea.objects(original, FOUND_SCORE)
    count = sum(item["score"] > SURE_SCORE for objects in expected for item in objects)
    if not count:
        raise Wrong(
            f"the float model scores nothing above {SURE_SCORE} in these pictures, so a loss would "
            "not show; give pictures like those that it will see, and check its card"
        )

    def loss(card: Path) -> float:
        pairs = zip(expected, fovea.objects(card, FOUND_SCORE), strict=True)
        return 100 * float(np.mean([m for a, b in pairs for m in (*misses(a, b), *misses(b, a))]))

    return Measure("objects", f"% of objects missed, added or moved, of {count}", loss)


def by_tensors(fovea: Fovea, original: Path, has_classes: bool) -> Measure:
    expected = fovea.tensors(original)

    def changed_classes(theirs: Any, ours: Any) -> float:
        # A map of classes has fewer channels than rows; a list of them has nothing else.
        sides = theirs.shape
        axis = -1 if theirs.ndim == 4 and 1 < sides[-1] < sides[1] else min(1, theirs.ndim - 1)
        if theirs.ndim == 3 and theirs.dtype.kind in "iu":  # the model has chosen already
            return float(np.mean(theirs != ours))
        if sides[axis] == 1:
            return relative_error(theirs, ours)
        return float(np.mean(theirs.argmax(axis) != ours.argmax(axis)))

    def relative_error(theirs: Any, ours: Any) -> float:
        exact = theirs.astype(np.float64)
        return float(np.linalg.norm(ours - exact) / (np.linalg.norm(exact) + 1e-12))

    def differences(before: Path, after: Path) -> Iterator[float]:
        quantised = load_file(after)
        for name, theirs in load_file(before).items():
            ours = quantised[name]
            if theirs.shape != ours.shape or not np.isfinite(ours).all():
                yield 1
            else:
                yield (changed_classes if has_classes else relative_error)(theirs, ours)

    def loss(card: Path) -> float:
        pairs = zip(expected, fovea.tensors(card), strict=True)
        return 100 * float(np.mean([max(differences(*pair)) for pair in pairs]))

    if has_classes:
        return Measure("classes", "% of best classes changed", loss)
    return Measure("tensors", "% of error in the outputs", loss)


def choose_measure(fovea: Fovea, original: Path, card: Card, dataset: Path | None) -> Measure:
    if "decoder" in card["output"]:
        return by_labels(fovea, original, dataset) if dataset else by_objects(fovea, original)
    if dataset:
        raise Wrong("--dataset scores boxes, and this card names no decoder; leave it out")
    return by_tensors(fovea, original, "labels" in card["output"])
