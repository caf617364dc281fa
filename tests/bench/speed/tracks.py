"""How well one run's tracks agree with another's, by TrackEval."""

import numpy as np
import trackeval


def tracks_of(results):
    """For each frame, its tracks numbered from 0 and their boxes; and how many tracks there are."""
    frames = [[item for item in result.get("objects", []) if "track" in item] for result in results]
    numbers = {}
    ids = [
        np.array([numbers.setdefault(item["track"], len(numbers)) for item in frame], int)
        for frame in frames
    ]
    boxes = [np.reshape([item["box"] for item in frame], (-1, 4)) for frame in frames]
    return ids, boxes, len(numbers)


def overlaps(first, second):
    a, b = first[:, None], second[None]
    sides = np.minimum(a[..., 2:], b[..., 2:]) - np.maximum(a[..., :2], b[..., :2])
    shared = sides.clip(0).prod(-1)
    areas = (a[..., 2:] - a[..., :2]).prod(-1) + (b[..., 2:] - b[..., :2]).prod(-1)
    return shared / (areas - shared)


def agreement(truth, results):
    """MOTA and IDF1, in percent."""
    data = {"num_timesteps": len(truth)}
    boxes = []
    for side, run in (("gt", truth), ("tracker", results)):
        data[f"{side}_ids"], side_boxes, data[f"num_{side}_ids"] = tracks_of(run)
        data[f"num_{side}_dets"] = sum(map(len, side_boxes))
        boxes.append(side_boxes)
    data["similarity_scores"] = [overlaps(*pair) for pair in zip(*boxes, strict=True)]
    quiet = {"PRINT_CONFIG": False}
    mota = trackeval.metrics.CLEAR(dict(quiet)).eval_sequence(data)["MOTA"]
    return 100 * mota, 100 * trackeval.metrics.Identity(dict(quiet)).eval_sequence(data)["IDF1"]
