"""Eight cameras under `fovea serve`, with churn: `./dev bench soak [MINUTES]`.

Exits with 1 if the server's memory, descriptors or threads grow, or an output is damaged.
"""

import collections
import contextlib
import csv
import itertools
import json
import re
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from bench.cameras import cpu_seconds, missed, report
from e2e.media import H264, ffmpeg
from e2e.servers import MqttBroker, RtspServer
from e2e.toy import patch_finder, patches
from support import ROOT

sys.path.append(str(ROOT / "tests" / "e2e"))

from rest import serve, write_file

STREAMS, LASTING = 8, 2  # one on each camera is never removed
RATE = 5
PARTS = 6  # of the run; the first warms up


def passing_patches(path, width, height):
    """Two patches cross the picture, one after the other, and so make new tracks for ever."""
    frames = []
    for colour, step in itertools.product(("red", "green"), range(3 * RATE)):
        left = step * width // (4 * RATE)
        box = (left, height // 4, left + width // 4, height * 3 // 4)
        frames.append(patches(width, height, **{colour: box}))
    source = f"-f rawvideo -pix_fmt bgr24 -s {width}x{height} -r {RATE} -i - {H264} -bf 0 -g {RATE}"
    ffmpeg(*source.split(), path, stdin=np.array(frames).tobytes())
    return path


def write_pipeline(folder, broker):
    steps = [
        {"decode": {"uri": "${input}", "timeout": 3}},
        {"infer": {"model": patch_finder(folder, side=64)}},
        "boxes",
        {"track": {"max_age": 1}},
        {"lines": {"name": "door", "points": [[0.5, 0], [0.5, 1]]}},
        {"zones": {"name": "till", "points": [[0.6, 0], [1, 0], [1, 1], [0.6, 1]]}},
        {"alert": {"zone": "till", "for": 0.2}},
        {"count": {"period": 10}},
        {"write_json": {"path": "out/${stream}/results.jsonl"}},
        {"write_csv": {"path": "out/${stream}/objects.csv"}},
        {"mqtt": {"host": "127.0.0.1", "port": broker.port, "only_events": True}},
        "draw",
        {"write_images": {"path": "out/${stream}/latest.jpg", "when": "cross"}},
        {"write_clips": {"path": "out/${stream}/{utc}.mp4", "events": ["offline"], "max_age": 60}},
        {"write_video": {"path": "out/${stream}/all/{utc}.mp4", "segment": 10, "max_age": 60}},
    ]
    return write_file(folder, "soak", steps, params={"input": None})


def holdings(pid):
    status = Path(f"/proc/{pid}/status").read_text()
    kilobytes, threads = (int(re.search(rf"{k}:\s+(\d+)", status)[1]) for k in ("VmRSS", "Threads"))
    return kilobytes / 1e3, len(list(Path(f"/proc/{pid}/fd").iterdir())), threads


class Site:
    """The server and what comes and goes around it."""

    def __init__(self, server, cameras, broker, clips):
        self.server, self.cameras, self.broker = server, cameras, broker
        self.clips = itertools.cycle(clips)
        self.numbers = itertools.count()
        self.lasting = [self.add() for _ in range(LASTING)]
        self.passing = collections.deque(self.add() for _ in range(STREAMS - LASTING))
        self.removals = self.outages = 0

    def add(self):
        number = next(self.numbers)
        self.server.add("soak", f"s{number}", input=self.cameras[number % 2].uri())
        return f"s{number}"

    def churn(self, count):
        """Replaces a stream each second, with a viewer and a follower that then walk off."""
        for _ in range(count):
            self.server.remove(self.passing.popleft())
            self.passing.append(self.add())
            self.removals += 1
            with self.server.follow():
                self.server.ask("GET", f"/v1/streams/{self.passing[0]}/view", expect=None)
                self.server.ask("GET", "/metrics")
                time.sleep(1)

    def outage(self):
        """Of the second camera, which comes back from a death in another size, and the broker."""
        camera = self.cameras[1]
        if self.outages % 2:
            camera.freeze()
            self.churn(4)
            camera.thaw()
        else:
            camera.kill()
            self.broker.kill()
            self.churn(4)
            self.broker.start()
            camera.start().publish(next(self.clips))
        self.outages += 1

    def settle(self):
        """Until every stream is giving frames, so that each sample is of the same state."""
        seen = {name: self.server.stream(name)["frames"] for name in (*self.lasting, *self.passing)}
        for name, frames in seen.items():
            self.server.wait_for(name, "running", frames + 2 * RATE)


def soak(site, minutes):
    """Gives a row of seconds, megabytes, descriptors and threads for each round."""
    began, samples = time.monotonic(), []
    while time.monotonic() - began < 60 * minutes:
        site.churn(2)
        site.outage()
        site.settle()
        samples.append((time.monotonic() - began, *holdings(site.server.process.pid)))
        print("{:6.0f} s {:7.1f} MB {:4} descriptors {:4} threads".format(*samples[-1]), flush=True)
    return np.array(samples)


def judge(samples):
    """By the least of each part, since a stall makes pools add threads for a while."""
    parts = [part.min(axis=0) for part in np.array_split(samples, PARTS)]
    for seconds, megabytes, descriptors, threads in parts:
        print(f"from minute {seconds / 60:2.0f}: {megabytes:.1f} MB, ", end="")
        print(f"{descriptors:.0f} descriptors, {threads:.0f} threads")
    _, megabytes, descriptors, threads = parts[-1] - parts[1]
    report("from the second sixth of the run to the last, memory grows by", megabytes, "MB", 5)
    report("descriptors by", descriptors, "", 3)
    report("threads by", threads, "", 3)


def check_outputs(folder):
    frames = crossings = damaged = 0
    for stream in (folder / "out").iterdir():
        results = [json.loads(line) for line in (stream / "results.jsonl").open()]
        numbers = [result["frame"] for result in results if "frame" in result]
        frames += len(numbers)
        crossings += sum(e["type"] == "cross" for r in results for e in r.get("events", []))
        widths = {len(row) for table in stream.glob("*.csv") for row in csv.reader(table.open())}
        damaged += len(widths) > 1 or numbers != sorted(set(numbers))
    assert crossings, "the steps had nothing to work on"
    report(f"of {frames} frames with {crossings} crossings, damaged files:", damaged, "", 1)


def main(minutes=30):
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        clips = [passing_patches(folder / f"{w}.mp4", w, w * 3 // 4) for w in (128, 160)]
        cameras = [stack.enter_context(RtspServer(folder)) for _ in range(2)]
        for camera in cameras:
            camera.start().publish(clips[0])
        broker = stack.enter_context(MqttBroker(folder)).start()
        with serve(folder, write_pipeline(folder, broker), "--allow-camera", "127.0.0.1") as server:
            site = Site(server, cameras, broker, clips)
            samples = soak(site, float(minutes))
            share = cpu_seconds(server.process.pid) / samples[-1, 0]
        print(f"{site.removals} removals and {site.outages} outages, on {share:.0%} of a core")
        judge(samples)
        check_outputs(folder)
    sys.exit(bool(missed))


if __name__ == "__main__":
    main(*sys.argv[1:])
