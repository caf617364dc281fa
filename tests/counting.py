"""Line crossings and zone entries in MOTChallenge's labels, against those that Fovea counts."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from scenes import Frame, Seen, events, replay
from support import DATA

FOLDER = DATA / "mot"
SEQUENCES = {  # width, height and frames a second
    "PETS09-S2L1": (768, 576, 7),
    "TUD-Campus": (640, 480, 25),
    "TUD-Stadtmitte": (640, 480, 25),
    "MOT16-09": (960, 540, 30),
    "MOT16-11": (960, 540, 30),
}
LINES = {f"x{n}": [[n / 10, 0], [n / 10, 1]] for n in range(1, 10)}
LINES |= {f"y{n}": [[0, n / 10], [1, n / 10]] for n in range(4, 9)}
ZONES = {f"z{n}": (n / 10, 0.35, n / 10 + 0.3, 1) for n in range(8)}  # x0, y0, x1, y1


@dataclass
class Tally:
    true: int = 0
    missed: int = 0  # for each line and direction, or zone, by how much the count is short
    extra: int = 0

    def __add__(self, other):
        return Tally(self.true + other.true, self.missed + other.missed, self.extra + other.extra)

    @property
    def error(self):
        return 100 * (self.missed + self.extra) / self.true


def read(sequence, name):
    """Rows of frame from 0, id, x0, y0, x1, y1 and score, within the frame."""
    rows = np.loadtxt(FOLDER / sequence / name, delimiter=",")
    if rows.shape[1] == 9:  # MOT16 also labels things that are no pedestrians
        rows = rows[rows[:, 7] == 1]
    rows = rows[rows[:, 6] > 0, :7]
    rows[:, 0] -= 1
    rows[:, 4:6] += rows[:, 2:4]
    rows[:, 2:6] = rows[:, 2:6].clip(0, SEQUENCES[sequence][:2] * 2)
    rows = rows[(rows[:, 4:6] > rows[:, 2:4]).all(1)]
    return rows[np.argsort(rows[:, 0], kind="stable")]


def true_counts(sequence):
    """From every labelled frame, by the rules of docs/analytics.md."""
    width, height, _ = SEQUENCES[sequence]
    labels, counts = read(sequence, "gt.txt"), Counter()
    for person in np.unique(labels[:, 1]):
        boxes = labels[labels[:, 1] == person, 2:6]
        x, y = (boxes[:, 0] + boxes[:, 2]) / 2, boxes[:, 3]
        size = (boxes[:, 2:] - boxes[:, :2]).max(1)
        for name, ((left, top), _) in LINES.items():
            past = left * width - x if name[0] == "x" else y - top * height
            clear = abs(past) >= 0.15 * size
            if clear.any():
                clear[[0, -1]] = True
                changes = np.diff((past[clear] >= 0).astype(int))
                counts[name, "in"] += (changes > 0).sum()
                counts[name, "out"] += (changes < 0).sum()
        for name, (x0, y0, x1, _) in ZONES.items():
            beside = np.maximum(x0 * width - x, x - x1 * width).clip(0)
            away = np.hypot(beside, (y0 * height - y).clip(0))
            inside = (away == 0)[(away == 0) | (away > 0.2 * size)]
            counts[name, None] += (np.diff(inside.astype(int), prepend=0) > 0).sum()
    return counts


def measure(folder, sequence, rate=None, labelled=False):
    """Tallies for the lines and for the zones, with the model run about `rate` times a second.

    The boxes are YOLOX-Nano's, or the labelled ones with no ids and a score of 0.6."""
    *size, full_rate = SEQUENCES[sequence]
    rows = read(sequence, "gt.txt" if labelled else "det-yolox.txt")
    if labelled:
        rows[:, 6] = 0.6
    stride = max(1, round(full_rate / (rate or full_rate)))
    frames = [
        Frame([Seen(tuple(row[2:6]), score=row[6]) for row in rows[rows[:, 0] == i]], size=size)
        for i in range(0, int(rows[-1, 0]) + 1, stride)
    ]
    steps = ["track", *({"lines": {"name": name, "points": ends}} for name, ends in LINES.items())]
    for name, (x0, y0, x1, y1) in ZONES.items():
        steps.append({"zones": {"name": name, "points": [[x0, y0], [x1, y0], [x1, y1], [x0, y1]]}})
    found = events(replay(folder, frames, steps, full_rate / stride), "cross", "enter")
    ours = Counter((event["name"], event.get("data", {}).get("direction")) for event in found)
    true = true_counts(sequence)
    return [
        Tally(*(sum(n for (name, _), n in c.items() if name in names) for c in parts))
        for names in (LINES, ZONES)
        for parts in [(true, true - ours, ours - true)]
    ]
