"""What one more camera costs in cores, memory and results: `./dev bench sizing [1080p|360p]`."""

import json
import sys
import time

from bench.cameras import cpu_seconds, megabytes, write_streams
from bench.common import ENVIRONMENT, FOLDER, output_of
from bench.speed.inputs import camera_clip
from e2e.servers import RtspServer, running

HOME = FOLDER / "sizing"
SECONDS = 15
STEPS = [{"every": {"rate": 5}}, {"infer": "yolox-nano"}, "boxes", "track", "write_json"]


def small_clip():
    """A camera's sub-stream: 10 frames a second at 0.5 Mbit/s."""
    clip = HOME / "360p.mp4"
    if not clip.exists():
        options = "-vf scale=640:360,fps=10 -preset veryfast -b:v 500k -g 20"
        output_of("ffmpeg", "-i", camera_clip(), *options.split(), clip)
    return clip


def measure(server, cameras):
    sources = {f"camera-{number}": {"uri": server.uri()} for number in range(cameras)}
    with running(write_streams(HOME, sources, *STEPS), env=ENVIRONMENT) as run:
        run.wait_for(lambda: run.events.count("online") == cameras)
        time.sleep(3)
        first, spent, began = len(run.results), cpu_seconds(run.process.pid), time.time()
        time.sleep(SECONDS)
        results, seconds = run.results[first:], time.time() - began
        cores = (cpu_seconds(run.process.pid) - spent) / seconds
        memory = megabytes(run.process.pid)
    each = seconds * cameras
    looks = sum(not result.get("skipped") for result in results)
    size = sum(len(json.dumps(result, separators=(",", ":"))) for result in results)
    print(
        f"  {cameras} camera(s): {memory:.0f} MB; each {cores / cameras:.3f} cores, and a second "
        f"{len(results) / each:.1f} results, {looks / each:.1f} looks, {size / each / 1e3:.1f} kB"
    )
    return memory


def main():
    HOME.mkdir(parents=True, exist_ok=True)
    kinds = {"1080p": (camera_clip, 4), "360p": (small_clip, 8)}
    for kind in sys.argv[1:] or kinds:
        clip, cameras = kinds[kind]
        with RtspServer(HOME) as server:
            server.start().publish(clip())
            print(kind)
            alone, several = measure(server, 1), measure(server, cameras)
        print(f"  {(several - alone) / (cameras - 1):.0f} MB for each further camera")


main()
