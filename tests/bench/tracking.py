"""`track` against the trackers of the PyPI package `trackers`, on MOT15, scored by TrackEval.

The peers want an OpenCV of their own, so all runs in another environment: FOVEA_PEERS_VENV, or else
one that is made in the build folder.
"""

import os
import subprocess
import sys
from pathlib import Path

import mot
from bench.common import FOLDER, require_data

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
    if any(ours[key] < target for key, target in mot.TARGETS.items()):
        sys.exit(f"Fovea falls short of {mot.TARGETS}")


if __name__ == "__main__":
    main()
