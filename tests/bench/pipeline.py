"""Frames a second and memory of a whole run, against the same job as a Python loop.

usage: ./dev bench pipeline [CLIP]
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from bench.common import ENVIRONMENT, FOLDER, FOVEA, output_of, write_pipeline
from support import DATA

ROUNDS = 3


def camera_clip():
    """The shop video as a camera would send it: 1080p H.264 at 4 Mbit/s."""
    source, clip = DATA / "video" / "shop-1080p-hevc.mp4", FOLDER / "shop.mp4"
    if not source.exists():
        sys.exit("Set FOVEA_TEST_DATA, or name a clip: ./dev bench pipeline CLIP")
    if not clip.exists():
        FOLDER.mkdir(exist_ok=True)
        partial = clip.with_suffix(".part.mp4")
        encode = ["-c:v", "libx264", "-preset", "veryfast", "-b:v", "4M", "-g", "60"]
        output_of("ffmpeg", "-y", "-i", source, *encode, "-pix_fmt", "yuv420p", partial)
        partial.rename(clip)
    return clip


def measure(command):
    """Frames a second from start to exit, peak megabytes, frames and objects."""
    with tempfile.TemporaryFile() as lines:
        started = time.perf_counter()
        process = subprocess.Popen(
            command, env=ENVIRONMENT, stdout=lines, stderr=subprocess.DEVNULL
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        if status:
            sys.exit(f"This failed: {' '.join(map(str, command))}")
        lines.seek(0)
        counts = [len(json.loads(line)["objects"]) for line in lines]
    return len(counts) / seconds, usage.ru_maxrss * 1024 / 1e6, len(counts), sum(counts)


def main():
    clip = Path(sys.argv[1]).resolve() if sys.argv[1:] else camera_clip()
    model = output_of(FOVEA, "models", "fetch", "yolox-nano").strip()
    steps = [{"decode": {"uri": clip}}, {"infer": {"model": "yolox-nano"}}, "boxes", "write_json"]
    loop = [sys.executable, Path(__file__).with_name("loop.py"), model, clip]
    commands = {
        "Fovea": [FOVEA, "run", write_pipeline("speed", steps)],
        "Python loop, default threads": [*loop, "0"],
        "Python loop, one model thread": [*loop, "1"],
    }
    runs = {name: [] for name in commands}
    for _ in range(ROUNDS):
        for name, command in commands.items():
            runs[name].append(measure(command))
    medians = {
        name: [statistics.median(column) for column in zip(*rows, strict=True)]
        for name, rows in runs.items()
    }
    print(f"{clip.name}, every frame, YOLOX-Nano, JSON out; median of {ROUNDS} whole runs\n")
    print(
        "| | Frames a second | Fovea is | Peak MB | Frames | Objects |\n|---|---|---|---|---|---|"
    )
    for name, (rate, megabytes, frames, objects) in medians.items():
        ratio = "" if name == "Fovea" else f"{medians['Fovea'][0] / rate:.2f}x"
        print(f"| {name} | {rate:.1f} | {ratio} | {megabytes:.0f} | {frames} | {objects} |")
    print()
    print(output_of(sys.executable, "-m", "bench.kernels", "fused pass"))


if __name__ == "__main__":
    main()
