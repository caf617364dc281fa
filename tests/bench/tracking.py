"""`track` against the trackers of the PyPI package `trackers`, on MOT15, scored by TrackEval.

The peers want an OpenCV of their own, so all runs in another environment: FOVEA_PEERS_VENV, or else
one that is made in the build folder.
"""

import os
import re
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

import mot
from bench.common import FOLDER, FOVEA, require_data, write_pipeline
from scenes import PROBES, Frame, standing, write_script

PACKAGES = ["trackers==2.6.1", "trackeval==1.3.0", "pytest"]
PEERS = ["SORT", "ByteTrack", "OCSORT", "BoTSORT", "CBIoU", "McByte"]
VENV = Path(os.environ.get("FOVEA_PEERS_VENV", FOLDER / "tracking-venv")).resolve()


def enter_environment():
    if Path(sys.prefix).resolve() == VENV:
        return
    python = VENV / "bin/python"
    if not python.exists():
        subprocess.run([sys.executable, "-m", "venv", VENV], check=True)
    subprocess.run([python, "-m", "pip", "install", "--quiet", *PACKAGES], check=True)
    os.execv(python, [python, "-m", "bench.tracking"])


def run_peer(name, frames):
    import supervision
    import trackers

    tracker = getattr(trackers, f"{name}Tracker")(frame_rate=mot.RATE)
    for rows in frames:
        found = tracker.update(supervision.Detections(rows[:, :4], confidence=rows[:, 4]))
        pairs = zip(found.tracker_id, found.xyxy, strict=True)
        yield [(number + 1, box) for number, box in pairs if number >= 0]


def crowd(count, frames=30):
    """People who drift about, and overlap."""
    random = np.random.default_rng(1)
    places = random.uniform([40, 80], [1880, 1040], (count, 2))
    paces = random.normal(0, 1, (count, 2))
    return [[standing(x, y) for x, y in places + paces * index] for index in range(frames)]


def compare_cost(folder, count):
    """Milliseconds a frame: ours by the command's profile."""
    frames = crowd(count)
    write_script(folder / "crowd.txt", [Frame(f, size=(1920, 1080)) for f in frames], mot.RATE)
    pipeline = write_pipeline("crowd", [{"replay": {"path": folder / "crowd.txt"}}, "track"])
    environment = os.environ | {"FOVEA_PLUGIN_PATH": str(PROBES)}
    command = [FOVEA, "run", pipeline, "--profile"]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
    ours = float(re.search(r"track +\d+ +(\S+)", done.stderr)[1])
    rows = [np.array([[*item.box, item.score] for item in frame]) for frame in frames]
    began = time.perf_counter()
    list(run_peer("ByteTrack", rows))
    theirs = (time.perf_counter() - began) * 1000 / len(frames)
    print(f"| {count} | {ours:.3f} | {theirs:.2f} | {theirs / ours:.0f} |")


def print_row(name, scores):
    print(f"| {name} |", *(f"{scores[key]:.1f} |" for key in mot.TARGETS), scores["IDSW"], "|")


def main():
    require_data()
    enter_environment()
    folder = FOLDER / "tracking"
    folder.mkdir(parents=True, exist_ok=True)
    print("| Tracker | HOTA | MOTA | IDF1 | Identity switches |\n|---|---|---|---|---|")
    ours = mot.score(folder, lambda sequence: mot.track(folder, sequence))
    print_row("Fovea", ours)
    print_row("Fovea, `every: 3`", mot.score(folder, lambda name: mot.track(folder, name, 3)))
    for peer in PEERS:
        print_row(peer, mot.score(folder, lambda s, peer=peer: run_peer(peer, mot.detections(s))))
    print("\n| Objects | Fovea, ms a frame | ByteTrack | Ratio |\n|---|---|---|---|")
    for count in (10, 100, 1000):
        compare_cost(folder, count)
    if any(ours[key] < target for key, target in mot.TARGETS.items()):
        sys.exit(f"Fovea falls short of {mot.TARGETS}")


if __name__ == "__main__":
    main()
