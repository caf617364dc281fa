"""`track` against the trackers of the PyPI package `trackers`, on MOT15, scored by TrackEval; and
what each of its settings is worth on MOTChallenge's videos.

The peers want an OpenCV of their own, so all runs in another environment: FOVEA_PEERS_VENV, or else
one that is made in the build folder.
"""

import json
import os
import re
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

import mot
from bench.common import FOLDER, FOVEA, output_of, require_data, write_pipeline
from scenes import PROBES, Frame, standing, write_script
from support import BUILD, DATA

PACKAGES = ["trackers==2.6.1", "trackeval==1.3.0", "pytest"]
PEERS = ["SORT", "ByteTrack", "OCSORT", "BoTSORT", "CBIoU", "McByte"]
REID = "person-reidentification-retail-0288"
DEMO_CLIP = BUILD / "clips/vtest.avi"  # PETS09's video, which `./dev demo` fetches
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


def score_footage(folder, sequence, video, variants):
    """HOTA for each variant's `track` properties, on one run of YOLOX-Nano."""
    steps = [{"decode": {"uri": video}}, {"infer": {"model": "yolox-nano"}}]
    steps.append({"boxes": {"name": "found", "labels": "person", "min_score": 0.1}})
    for index, properties in enumerate(variants):
        source = "found"
        if properties.get("appearance") == REID:
            steps.append({"infer": {"from": source, "model": REID, "objects": "person"}})
            steps.append({"embed": {"name": (source := "embedded"), "write": False}})
            properties = properties | {"appearance": True}
        steps.append({"track": {"from": source, **properties}})
        steps.append({"write_json": {"path": folder / f"{index}.jsonl"}})
    output_of(FOVEA, "run", write_pipeline("footage", steps))
    for index in range(len(variants)):
        results = map(json.loads, (folder / f"{index}.jsonl").read_text().splitlines())
        yield mot.score_results(folder, sequence, results)["HOTA"]


def compare_settings(folder):
    variants = {
        "the defaults": {},
        "`appearance: false`": {"appearance": False},
        "`camera_motion: false`": {"camera_motion": False},
        "`occlusion: 500ms`": {"occlusion": 0.5},
        "that, with embeddings": {"occlusion": 0.5, "appearance": REID},
    }
    videos = {path.parent.name: path for path in sorted(DATA.glob("mot/*/video.mp4"))}
    if DEMO_CLIP.exists():
        videos["PETS09-S2L1"] = DEMO_CLIP
    columns = [list(score_footage(folder, *item, variants.values())) for item in videos.items()]
    print("| `track` |", *(f"{name} |" for name in videos), "Mean |")
    for name, row in zip(variants, zip(*columns, strict=True), strict=True):
        print(f"| {name} |", *(f"{value:.1f} |" for value in (*row, np.mean(row))))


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
    print()
    compare_settings(folder)
    if any(ours[key] < target for key, target in mot.TARGETS.items()):
        sys.exit(f"Fovea falls short of {mot.TARGETS}")


if __name__ == "__main__":
    main()
