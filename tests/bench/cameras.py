"""Cameras that fail, over real RTSP: `./dev bench cameras [PART...]`. Exits with 1 on a miss."""

import contextlib
import ctypes
import itertools
import json
import logging
import os
import subprocess
import sys
import tempfile
import threading
import time
from datetime import datetime
from pathlib import Path

import numpy as np
from onnx import helper

from e2e.command import fovea
from e2e.media import H264, clip, probe, rtsp_session, serving
from e2e.servers import (
    SECRET,
    SECRET_PART,
    USER,
    MqttBroker,
    RtspServer,
    free_port,
    running,
    wait_for,
)
from e2e.toy import patch_finder, save_model
from support import ROOT

RATE = 25
missed = []


def report(what, value, unit, limit):
    met = value < limit
    print(f"{what:<62} {value:8.2f} {unit:<3} under {limit:<4} {'ok' if met else 'MISSED'}")
    if not met:
        missed.append(what)


def camera_clip(folder, size="320x180", key_frames=2 * RATE):
    options = f"{H264} -bf 0 -g {key_frames} -sc_threshold 0"
    return clip(folder / f"{size}.mp4", options, frames=10 * RATE, rate=RATE, size=size)


def write_streams(folder, sources, *steps):
    streams = {name: [{"decode": source}, *steps] for name, source in sources.items()}
    path = folder / "cameras.pipeline"
    path.write_text(json.dumps({"streams": streams}, default=str))
    return path


def detection(folder):
    return [{"infer": {"model": patch_finder(folder)}}, "boxes"]


def arrivals(run, stream, since=0):
    pairs = zip(run.times, run.results, strict=False)
    return [at for at, r in pairs if r["stream"] == stream and "frame" in r and at > since]


def megabytes(pid):
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE") / 1e6


def heap_kilobytes():
    """In use, which unlike the resident size does not wander as threads' arenas come and go."""

    class Usage(ctypes.Structure):
        _fields_ = (
            ("before", ctypes.c_size_t * 7),
            ("used", ctypes.c_size_t),
            ("after", ctypes.c_size_t * 2),
        )

    mallinfo2 = ctypes.CDLL(None).mallinfo2
    mallinfo2.restype = Usage
    return mallinfo2().used / 1e3


def cpu_seconds(pid):
    tasks = Path(f"/proc/{pid}").joinpath("stat").read_text().rsplit(")")[-1].split()
    return (int(tasks[11]) + int(tasks[12])) / os.sysconf("SC_CLK_TCK")


def outages(folder):
    """Three of eight cameras are away for 15 seconds. Key frames are 2 seconds apart."""
    usual, larger = camera_clip(folder), camera_clip(folder, "640x360")
    with contextlib.ExitStack() as stack:
        names = ("steady", "killed", "frozen", "resized")
        servers = {name: stack.enter_context(RtspServer(folder)) for name in names}
        for server in servers.values():
            server.start().publish(usual)
        steady = [f"steady-{i}" for i in range(5)]
        sources = {
            name: {"uri": servers[name.split("-")[0]].uri()} for name in [*steady, *names[1:]]
        }
        path = write_streams(folder, sources, *detection(folder), "write_json")
        run = stack.enter_context(running(path))
        run.wait_for(lambda: run.events.count("online") == 8)

        began = time.time()
        servers["killed"].kill()
        servers["frozen"].freeze()
        servers["resized"].unpublish("camera")
        time.sleep(15)
        back = time.time()
        servers["frozen"].thaw()
        servers["resized"].publish(larger)
        servers["killed"].start().publish(usual)
        time.sleep(8)
        ended = time.time()
        run.interrupt()

    rates = [
        sum(at < ended for at in arrivals(run, name, began)) / (ended - began) for name in steady
    ]
    report("the slowest of the other five falls short of its camera", RATE - min(rates), "fps", 0.5)
    for name in names[1:]:
        first = min(arrivals(run, name, back), default=np.inf)
        report(f"the {name} one is back after its server by", first - back, "s", 5)
    assert [r["width"] for r in run.results if r["stream"] == "resized" and "frame" in r][-1] == 640


@contextlib.contextmanager
def clock_camera(server):
    """Films a patch whose place tells the frame's number. Gives the time of each filming."""
    command = f"ffmpeg -v quiet -probesize 32 -f rawvideo -pix_fmt gray -s 128x128 -r {RATE} -i - "
    command += f"{H264} -tune zerolatency -g {RATE} -f rtsp -rtsp_transport tcp {server.uri()}"
    filmed, done = [], threading.Event()

    def film(encoder):
        began = time.time()
        while not done.wait(began + len(filmed) / RATE - time.time()):
            y, x = divmod(len(filmed), 50)
            frame = np.zeros((128, 128), np.uint8)
            frame[2 * y : 2 * y + 16, 2 * x : 2 * x + 16] = 255
            filmed.append(time.time())
            encoder.stdin.write(frame.tobytes())

    with subprocess.Popen(command.split(), stdin=subprocess.PIPE, bufsize=0) as encoder:
        thread = threading.Thread(target=film, args=(encoder,))
        thread.start()
        try:
            yield filmed
        finally:
            done.set()
            thread.join()


def slow_model(folder, layers=16):
    names = ["image", *(f"layer{i}" for i in range(layers))]
    nodes = [helper.make_node("MatMul", [a, "weights"], [b]) for a, b in itertools.pairwise(names)]
    shape, weights = [1, 3, 512, 512], np.eye(512, dtype=np.float32)
    return save_model(
        folder / "slow.onnx", nodes, {"image": shape}, {names[-1]: shape}, weights=weights
    )


def delay(folder):
    """From filming to the result's arrival, so that what waits in the network counts too."""
    slow = {"infer": {"model": slow_model(folder), "input": {"color": "rgb", "fit": "stretch"}}}
    record = {"write_video": {"path": "${stream}.mp4"}}
    steps = [{"convert": {"format": "rgb"}}, *detection(folder), slow, record, "write_json"]
    for count in (1, 8):
        with RtspServer(folder).start() as server, clock_camera(server) as filmed:
            sources = {f"camera-{i}": {"uri": server.uri()} for i in range(count)}
            # The models get one core, so that they do not slow the camera and its server.
            path = write_streams(folder, sources, *steps)
            with running(path, env={"FOVEA_THREADS": "1"}) as run:
                run.wait_for(lambda count=count: run.events.count("online") == count)
                time.sleep(15)
        delays = []
        for at, result in zip(run.times, run.results, strict=False):
            if result.get("objects"):
                x, y = (round(side / 2) for side in result["objects"][0]["box"][:2])
                delays.append(at - filmed[50 * y + x])
        rate = len(delays) / (run.times[-1] - run.times[0]) / count
        assert rate < RATE, "the model has to be slower than the camera"
        what = (
            f"delay, {count} at {rate:.1f} of {RATE} fps (median {np.median(delays):.2f}), at most"
        )
        report(what, max(delays), "s", 1)


def churn(folder):
    """Streams with a model, a recording and a broker, added and removed in this process."""
    sys.path.insert(0, str(ROOT / "python"))
    from fovea import Manager

    logging.getLogger("fovea").setLevel(logging.ERROR)

    def remove(manager):
        began = time.monotonic()
        manager.remove("camera", timeout=30)
        return time.monotonic() - began

    def add(manager, frames=1):
        manager.load(path)
        manager.start()
        wait_for(lambda: manager.statistics("camera").frames >= frames)

    with (
        RtspServer(folder).start() as server,
        MqttBroker(folder).start() as broker,
        Manager() as manager,
    ):
        server.publish(camera_clip(folder, key_frames=1))
        steps = [*detection(folder), {"write_video": {"path": "a.mp4"}}]
        steps += [{"mqtt": {"host": "127.0.0.1", "port": broker.port}}]
        path = write_streams(folder, {"camera": {"uri": server.uri()}}, *steps)
        times, sizes, heaps, handles = [], [], [], []
        for _ in range(550):
            add(manager)
            times.append(remove(manager))
            sizes.append(megabytes("self"))
            heaps.append(heap_kilobytes())
            handles.append(len(os.listdir("/proc/self/fd")))
        report("the slowest of 550 removals", max(times), "s", 1)
        growth = np.median(sizes[-50:]) - np.median(sizes[25:75])
        report(f"memory grows over 500 of them, from {sizes[50]:.0f} MB, by", growth, "MB", 5)
        report("the heap in use by", min(heaps[-50:]) - min(heaps[25:75]), "kB", 500)
        report("and open files by", handles[-1] - handles[50], "", 1)

        add(manager)
        server.freeze()
        broker.freeze()
        time.sleep(1)
        report("removing one whose camera and broker froze", remove(manager), "s", 1)
        add(manager, frames=0)
        time.sleep(1)
        report("and one that is still connecting to them", remove(manager), "s", 1)


def reconnects(folder):
    video = clip(folder / "a.h264", f"{H264} -bf 0", size="320x180").read_bytes()
    with serving("rtsp", rtsp_session(video, RATE)) as uri:
        path = write_streams(folder, {"camera": {"uri": uri}}, *detection(folder), "write_json")
        with running(path) as run:
            sizes = []
            for count in range(1, 241):
                run.wait_for(lambda count=count: run.events.count("online") >= count)
                sizes.append(megabytes(run.process.pid))
    growth = np.median(sizes[-20:]) - np.median(sizes[20:40])
    report(f"memory grows over 200 reconnections, from {sizes[30]:.0f} MB, by", growth, "MB", 5)


def idle(folder):
    steps = [*detection(folder), "track", "write_json"]
    with RtspServer(folder).start() as frozen:
        frozen.freeze()
        for what, port in (("refuse", free_port()), ("never answer", frozen.port)):
            login = {"user": USER, "password": SECRET}
            sources = {f"c{i}": {"uri": f"rtsp://127.0.0.1:{port}/{i}", **login} for i in range(64)}
            with running(write_streams(folder, sources, *steps)) as run:
                run.wait_for(lambda: run.events.count("offline") == 64)
                time.sleep(4)
                began, before = time.monotonic(), cpu_seconds(run.process.pid)
                time.sleep(10)
                share = (cpu_seconds(run.process.pid) - before) / (time.monotonic() - began)
            report(f"64 cameras that {what} take, of one core,", 100 * share, "%", 2)


def secrets(folder):
    """Right and wrong passwords, as properties and in addresses, for servers up and down."""
    with RtspServer(folder, guarded=True).start() as server:
        server.publish(camera_clip(folder))
        away, login = free_port(), {"user": USER, "password": SECRET}
        sources = {
            "right": {"uri": server.uri(), **login},
            "wrong": {"uri": server.uri(), "user": USER, "password": f"{SECRET}2"},
            "inside": {"uri": server.uri(login=True)},
            "pasted": {"uri": f"rtsp://{USER}:{SECRET_PART}@t!@127.0.0.1:{away}/a"},
            "query": {"uri": f"http://127.0.0.1:{away}/a?user={USER}&pwd={SECRET_PART}"},
        }
        steps = [
            {"mqtt": {"host": "127.0.0.1", "port": away, **login}},
            {"kafka": {"brokers": f"127.0.0.1:{away}", **login}},
            {"rtsp_out": {"uri": server.uri("out-${stream}"), **login}},
            {
                "write_video": {
                    "path": "out/${stream}-{stem}-{utc}.mp4",
                    "segment": 1,
                    "max_age": 60,
                }
            },
            "write_json",
        ]
        path = write_streams(folder, sources, *steps)
        with running(path, "--verbose", "--profile") as run:
            run.wait_for(lambda: run.events.count("online") == 2)
            time.sleep(3)
            server.kill()
            time.sleep(2)
            run.process.terminate()
            run.finish(expect=1)
    texts = [json.dumps(run.results), run.err, fovea("graph", path).out, fovea("check", path).err]
    texts += [f"{file}{file.read_bytes()}" for file in (folder / "out").iterdir()]
    encoded = server.login.split(":")[1][:12]
    count = sum(text.count(SECRET_PART) + text.count(encoded) for text in texts)
    report(f"passwords in {sum(map(len, texts)) // 1000} kB of all outputs", count, "", 1)


def crash(folder):
    lost = []
    with RtspServer(folder).start() as server:
        server.publish(camera_clip(folder, key_frames=5))
        for seconds in (2.5, 2.75, 3, 3.25, 4.1):
            steps = ["write_json", {"write_video": {"path": "a.mp4"}}]
            with running(write_streams(folder, {"camera": {"uri": server.uri()}}, *steps)) as run:
                run.wait_for(lambda: "online" in run.events)
                time.sleep(seconds)
                killed = time.time()
            first = next(result for result in run.results if "frame" in result)
            began = datetime.fromisoformat(first["utc"].replace("Z", "+00:00")).timestamp()
            lost.append(killed - began - probe(folder / "a.mp4")["times"][-1])
    report("video lost to SIGKILL, at most of five times", max(lost), "s", 2)


def main():
    parts = {p.__name__: p for p in (outages, delay, churn, reconnects, idle, secrets, crash)}
    if unknown := set(sys.argv[1:]) - set(parts):
        sys.exit(f"There is no part '{unknown.pop()}'; there are {', '.join(parts)}.")
    for name in sys.argv[1:] or parts:
        with tempfile.TemporaryDirectory() as folder:
            parts[name](Path(folder))
    sys.exit(bool(missed))


if __name__ == "__main__":
    main()
