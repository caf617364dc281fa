"""How fast a history of 10 million events answers, and what storing costs a stream.

`./dev bench history` does all; the script also takes `queries`, `rate` or `cost` alone."""

import contextlib
import itertools
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from bench.common import ENVIRONMENT, FOVEA, require_data
from bench.speed import inputs
from support import ROOT

sys.path.append(str(ROOT / "tests" / "e2e"))

from rest import serve, write_file
from servers import RtspServer
from stored import database, version_1

EVENTS, DAYS, FIRST_DAY = 10_000_000, 30, 20574  # from 2026-05-01
GAP = DAYS * 86_400_000 / EVENTS
KINDS = [
    *(("cross", name, way) for name in ("door", "gate") for way in ("in", "out")),
    *((kind, "till", "") for kind in ("enter", "leave")),
    *(("track_start", "", ""), ("track_end", "", ""), ("alert", "loiter", "")),
]
SERIES = [
    (f"camera{number}", kind, name, label, way)
    for number, (kind, name, way), label in itertools.product(
        range(32), KINDS, ("person", "car", "bicycle")
    )
]
DAY = "from=2026-05-15&to=2026-05-16&zone=Asia/Kolkata"
MONTH = "from=2026-05-01&to=2026-05-31&zone=Europe/Oslo"
QUERIES = {
    "a day's chart, one camera's crossings": f"/counts?{DAY}&stream=camera7&type=cross",
    "a day's chart, every series": f"/counts?{DAY}",
    "the same as CSV": f"/counts?{DAY}&format=csv",
    "a month by day, every series": f"/counts?{MONTH}&by=day",
    "a month by hour, by type": f"/counts?{MONTH}&group=type",
    "3 hours by minute": "/counts?by=minute&group=type&from=2026-05-15T09:00&to=2026-05-15T12:00",
    "a page of alerts": "?type=alert",
    "a page of alerts, weeks back": "?type=alert&to=2026-05-03",
    "a page of everything": "",
    "a page of 1,000": "?limit=1000",
    "a page by name and label": "?name=gate&label=bicycle",
    "a filter that matches one old event": "?stream=old",
    "the status": "/status",
}
ANALYTICS = [
    {"infer": {"model": "yolox-nano", "attention": True}},
    {"boxes": {"labels": ["person"], "min_score": 0.1}},
    "track",
    {"lines": {"points": [[0, 0.5], [1, 0.5]]}},
    {"zones": {"points": [[0, 0.3], [0.6, 0.3], [0.6, 1], [0, 1]]}},
]
ALERT = {"alert": {"for": 3, "cooldown": 10}}
RATE_FRAMES, RATE_SECONDS = 450, 25
NO_ALERT = {"alert": {"for": "1h"}}


def fill(folder):
    """Events come evenly, and take the series in turn."""
    with database(version_1(folder)) as connection:
        connection.executescript("PRAGMA journal_mode = OFF; PRAGMA cache_size = -500000")
        connection.executemany(
            "INSERT INTO series VALUES (?, ?, ?, ?, ?, ?, 0, 0, '')",
            [(number, *keys) for number, keys in enumerate(SERIES, 3)],
        )
        event = {"stream": "camera7", "frame": 123456, "time": 4115.2, "type": "cross"}
        event |= {"utc": "2026-05-15T09:00:00.000Z", "step": "door", "name": "door", "track": 9876}
        event |= {"label": "person", "data": {"direction": "in", "total": 4321}}
        connection.execute(
            "WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n LIMIT ?)"
            " INSERT INTO events (series, time, frame, json)"
            " SELECT 3 + i % ?, ? + CAST(i * ? AS INTEGER), i, ? FROM n",
            (EVENTS, len(SERIES), FIRST_DAY * 86_400_000, GAP, json.dumps(event)),
        )
        tally = np.zeros(96, [("quarter", "<u2"), ("count", "<u4")])
        tally["quarter"] = range(96)
        for index in range(len(SERIES)):
            quarters = (np.arange(index, EVENTS, len(SERIES)) * GAP).astype(int) // 900_000
            for day, counts in enumerate(np.bincount(quarters, None, DAYS * 96).reshape(-1, 96)):
                tally["count"] = counts
                row = 3 + index, FIRST_DAY + day, tally.tobytes()
                connection.execute("INSERT INTO counts VALUES (?, ?, ?)", row)


def time_queries(folder):
    fill(folder / "data")
    size = (folder / "data/history.db").stat().st_size / 1e6
    print(f"{EVENTS:,} events of {len(SERIES)} series over {DAYS} days, in {size:.0f} MB")
    with serve(folder, write_file(folder, "idle", ["input", "output"]), "--data", "data") as server:
        for name, query in QUERIES.items():
            taken = []
            for _ in range(7):
                began = time.perf_counter()
                with server.connect() as connection:
                    connection.request("GET", f"/v1/history{query}")
                    response = connection.getresponse()
                    assert response.read() and response.status == 200
                taken.append(1000 * (time.perf_counter() - began))
            print(f"{name}: {np.median(taken):.1f} ms, the first time {taken[0]:.1f}")
        total = server.get("/v1/history/counts?group=&by=day&from=2026-04-30&to=2026-06-02")
        assert total["series"][0]["total"] == EVENTS


def time_run(folder, steps):
    """The seconds that it takes, on the clock and of the processor."""
    command = [FOVEA, "run", write_file(folder, "rate", steps)]
    before, began = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    subprocess.run(command, cwd=folder, env=ENVIRONMENT, check=True, capture_output=True)
    taken, after = time.perf_counter() - began, resource.getrusage(resource.RUSAGE_CHILDREN)
    return taken, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def measure_rate(folder):
    """A file, since a camera sets its own rate; and `fovea run`, since a server always stores."""
    require_data()
    plain = [{"decode": {"uri": str(inputs.opening(RATE_FRAMES))}}, *ANALYTICS, ALERT]
    runs, pairs = [plain, [*plain, {"history": "data"}]], []
    time_run(folder, runs[1])
    with database(folder / "data") as connection:
        events, clips = connection.execute("SELECT count(*), count(clip) FROM events").fetchone()
    assert events and clips
    end = time.monotonic() + RATE_SECONDS
    while len(pairs) < 2 or time.monotonic() < end:
        order = -1 if len(pairs) % 2 else 1
        pairs.append([time_run(folder, steps) for steps in runs[::order]][::order])
    print(f"{RATE_FRAMES} frames of 1080p, {events} events, {clips} clips; {len(pairs)} pairs:")
    for name, taken in zip(
        ("a second", "a processor second"), np.transpose(pairs, (2, 1, 0)), strict=True
    ):
        without, storing = np.median(RATE_FRAMES / taken, axis=1)
        low, median, high = np.percentile(100 * (1 - taken[0] / taken[1]), (25, 50, 75))
        print(
            f"frames {name}: {without:.1f} without storing, {storing:.1f} with; it costs "
            f"{median:.1f}% (quartiles {low:.1f} to {high:.1f})"
        )


def watch_threads(process, seconds):
    """Each thread's name and processor time, of those that end meanwhile too."""
    threads, end = {}, time.monotonic() + seconds
    while time.monotonic() < end:
        time.sleep(0.1)
        for task in Path(f"/proc/{process.pid}").glob("task/*"):
            with contextlib.suppress(OSError, IndexError):
                taken = int((task / "schedstat").read_text().split()[0])
                threads[task.name] = (task / "comm").read_text().strip(), taken
    return threads.values()


def camera_share(folder, name, uri, steps):
    """The store's thread and the step's, against the whole server, since they take far less than
    runs differ by. The step's queues are the stream's last, and an encoder inherits their name."""
    file = write_file(folder, "camera", [{"decode": {"uri": uri}}, *steps])
    with serve(folder, file, env=ENVIRONMENT) as server:
        last = server.wait_for("camera", frames=1)["steps"][-1]
        threads = watch_threads(server.process, 5)
        frames = server.stream("camera")["frames"]
        events = server.get("/v1/history?limit=1000")["events"]
    queues = sorted({thread for thread, _ in threads if thread.startswith("queue")})
    own = ["history", *(queues[-len(last["from"]) :] if last["plugin"] == "history" else [])]
    share = sum(taken for thread, taken in threads if thread in own) / sum(t for _, t in threads)
    clips = sum("clip" in event for event in events)
    print(f"{name}: {100 * share:.2f}% ({frames} frames, {len(events)} events, {clips} clips)")


def measure_cost(folder):
    require_data()
    print("storing, as a share of the processor's time for a 1080p stream with a detector:")
    with RtspServer(folder) as cameras:
        uri = cameras.start().publish(inputs.camera_clip()).uri()
        camera_share(folder, "a camera", uri, ANALYTICS)
        camera_share(folder, "a camera with alerts", uri, [*ANALYTICS, ALERT])
        blur = {"blur": {"heads": ["person"], "strict": False}}
        camera_share(folder, "blurred, between alerts", uri, [*ANALYTICS, NO_ALERT, blur])
        camera_share(folder, "blurred, with alerts", uri, [*ANALYTICS, ALERT, blur])


def main():
    for part, measure in ("queries", time_queries), ("rate", measure_rate), ("cost", measure_cost):
        if sys.argv[1:] in ([], [part]):
            with tempfile.TemporaryDirectory() as name:
                os.environ["XDG_STATE_HOME"] = ENVIRONMENT["XDG_STATE_HOME"] = name
                measure(Path(name))


if __name__ == "__main__":
    main()
