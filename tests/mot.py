"""MOT15's detections through `track`, and any tracker's results scored by TrackEval."""

import contextlib
import io

import numpy as np

from scenes import Frame, Seen, replay
from support import DATA

FOLDER = DATA / "mot15"
LENGTHS = {"TUD-Campus": 71, "TUD-Stadtmitte": 179}
RATE = 25
SIZE = (640, 480)
TARGETS = {"HOTA": 53.8, "MOTA": 69.5, "IDF1": 78.2}


def detections(sequence):
    """For each frame, rows of x0, y0, x1, y1 and score."""
    rows = np.loadtxt(FOLDER / sequence / "det.txt", delimiter=",")
    rows[:, 4:6] += rows[:, 2:4]
    return [rows[rows[:, 0] == frame + 1, 2:7] for frame in range(LENGTHS[sequence])]


def track(folder, sequence, every=1, **properties):
    """For each frame, pairs of an id and a box."""
    frames = [
        Frame([Seen(tuple(row[:4]), score=row[4]) for row in rows], size=SIZE)
        if index % every == 0
        else Frame(kind="skipped", size=SIZE)
        for index, rows in enumerate(detections(sequence))
    ]
    return tracks_in(replay(folder, frames, [{"track": properties}], RATE))


def tracks_in(results):
    return [
        [(item["track"], item["box"]) for item in result.get("objects", []) if "track" in item]
        for result in results
        if "frame" in result
    ]


def score_results(folder, sequence, results):
    """Of the video of one of the sequences in `mot/`."""
    tracks = tracks_in(results)
    return score(folder, lambda _: tracks, DATA / "mot", {sequence: len(tracks)})


def score(folder, tracks_of, labels=FOLDER, lengths=LENGTHS):
    """All sequences together. `tracks_of` takes a sequence's name, and answers as track() does."""
    import trackeval

    (folder / "tracker/data").mkdir(parents=True, exist_ok=True)
    for sequence in lengths:
        lines = [
            f"{frame + 1},{number},{x0},{y0},{x1 - x0},{y1 - y0},1,-1,-1,-1\n"
            for frame, found in enumerate(tracks_of(sequence))
            for number, (x0, y0, x1, y1) in found
        ]
        (folder / f"tracker/data/{sequence}.txt").write_text("".join(lines))
    settings = {
        "GT_FOLDER": str(labels),
        "GT_LOC_FORMAT": "{gt_folder}/{seq}/gt.txt",
        "TRACKERS_FOLDER": str(folder),
        "TRACKERS_TO_EVAL": ["tracker"],
        "BENCHMARK": "MOT16" if any(name.startswith("MOT16") for name in lengths) else "MOT15",
        "SEQ_INFO": lengths,
        "SKIP_SPLIT_FOL": True,
    }
    combined = {}
    with contextlib.redirect_stdout(io.StringIO()):
        dataset = trackeval.datasets.MotChallenge2DBox(settings)
        data = {
            name: dataset.get_preprocessed_seq_data(
                dataset.get_raw_seq_data("tracker", name), "pedestrian"
            )
            for name in lengths
        }
        metrics = trackeval.metrics
        for metric in (metrics.HOTA(), metrics.CLEAR(), metrics.Identity()):
            each = {name: metric.eval_sequence(data[name]) for name in lengths}
            combined |= metric.combine_sequences(each)
    return {name: 100 * np.mean(combined[name]) for name in TARGETS} | {"IDSW": combined["IDSW"]}
