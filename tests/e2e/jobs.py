"""A job with every writer that can be resumed or merged, and Ray kept off the network."""

import random
import subprocess

import cv2

from e2e.command import PROBES, write_pipeline
from e2e.toy import patch_finder, patches

WRITERS = [
    {"write_json": "out/all.jsonl"},
    {"write_json": "out/each/{stem}.json"},
    {"write_csv": "out/all.csv"},
    {"write_coco": "out/coco.json"},
    {"mxvision_json": {"records": ["objects"]}},
    {"write_payload": "out/payloads.jsonl"},
    "draw",
    {"write_images": {"path": "out/drawn/{stem}.png"}},
]

# Runs a command where there is only loopback, and ends whatever it leaves running.
ISOLATED = ["unshare", "--map-root-user", "--net", "--pid", "--kill-child", "--mount-proc"]
ISOLATED += ["sh", "-c", 'PATH=$PATH:/usr/sbin ip link set lo up && "$@"', "sh"]


def can_isolate():
    return subprocess.run([*ISOLATED, "true"], capture_output=True).returncode == 0


def make_photos(folder, numbers):
    """Gives each one's colours. Later ones bring colours that earlier ones lack."""
    folder.mkdir(exist_ok=True)
    colours = []
    for number in numbers:
        chance = random.Random(number)
        seen = [c for c in ("blue", "red", "green")[: 1 + number // 6] if chance.random() < 0.7]
        corners = {c: (chance.randrange(16), chance.randrange(16)) for c in seen}
        boxes = {c: (x, y, x + 12, y + 12) for c, (x, y) in corners.items()}
        cv2.imwrite(str(folder / f"{number:05}.png"), patches(32, 32, **boxes))
        colours.append(sorted(seen))
    return colours


def make_job(folder, writers=WRITERS):
    """The pipeline of a stream `main` over `photos`. It dies at a file named trip-STREAM-FRAME."""
    steps = [{"decode": {"uri": "${input}"}}, {"infer": patch_finder(folder, side=32).name}]
    if writers is WRITERS:
        steps.append({"write_tensors": "out/raw/{frame}.safetensors"})
    steps += ["boxes", *writers, "trip"]
    return write_pipeline(folder, steps, params={"input": "photos"}, plugins=[PROBES]).name


def snapshot(folder):
    """Every file's content, but for journals."""
    files = (path for path in folder.rglob("*") if path.is_file())
    return {str(p.relative_to(folder)): p.read_bytes() for p in files if "journal" not in p.name}
