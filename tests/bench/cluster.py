"""A real Ray of a head and two workers, on loopback: `./dev bench cluster [loss|live|rate]`."""

import contextlib
import json
import os
import shutil
import signal
import statistics
import subprocess
import sys
import time
from pathlib import Path

from bench.cameras import arrivals
from bench.common import ENVIRONMENT, FOLDER, FOVEA, require_data
from e2e.jobs import ISOLATED, make_job, make_photos, snapshot
from e2e.media import ffmpeg
from e2e.servers import MqttBroker, Process, RtspServer, Watched, wait_for
from support import DATA, ROOT

HOME = FOLDER / "cluster"
HEAD = "127.0.0.2:6379"  # Ray would swap 127.0.0.1 for an address that other machines can reach
CLUSTER = [sys.executable, "-m", "fovea.cluster"]
SETTINGS = {
    "PYTHONPATH": str(ROOT / "python"),
    "RAY_ADDRESS": HEAD,
    "RAY_USAGE_STATS_ENABLED": "0",
    # As the manual has them. By default, Ray waits a minute for a silent node.
    "RAY_health_check_period_ms": "1000",
    "RAY_health_check_timeout_ms": "2000",
}


class Node(Process):
    """All of its processes are in one session, so that they can be lost together."""

    def __init__(self, *options):
        command = [sys.executable, "-m", "ray.scripts.scripts", "start", "--block", *options]
        command += ["--disable-usage-stats", f"--object-store-memory={100 << 20}"]
        said = HOME / "node.log"
        with said.open("w") as log:
            self.process = subprocess.Popen(command, start_new_session=True, stdout=log, stderr=log)
        wait_for(lambda: "runtime started" in said.read_text() or self.process.poll() is not None)
        assert self.process.poll() is None, said.read_text()

    def members(self):
        found = []
        for entry in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(ProcessLookupError):
                if os.getsid(int(entry.name)) == self.process.pid:
                    found.append(int(entry.name))
        return found

    def signal(self, number):
        for pid in self.members():
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, number)

    def freeze(self):
        self.signal(signal.SIGSTOP)

    def kill(self):
        self.freeze()
        self.signal(signal.SIGKILL)
        self.process.wait()


@contextlib.contextmanager
def cluster():
    head = "--head --num-cpus=0 --include-dashboard=false --node-ip-address=127.0.0.2 --port=6379"
    with Node(*head.split()), worker(3) as first, worker(4) as second:
        yield [first, second]


def worker(number):
    low = 20000 + 1000 * number
    ports = [f"--min-worker-port={low}", f"--max-worker-port={low + 999}"]
    return Node(f"--address={HEAD}", f"--node-ip-address=127.0.0.{number}", "--num-cpus=1", *ports)


def megabytes(pid):
    """Its share of what it shares counts."""
    fields = Path(f"/proc/{pid}/smaps_rollup").read_text().split()
    return int(fields[fields.index("Pss:") + 1]) / 1000 if fields else 0


def loss():
    make_photos(HOME / "photos", range(5000))
    job, out = make_job(HOME), HOME / "out"
    subprocess.run([FOVEA, "run", job], check=True)
    expected, lines = snapshot(out), out / "all.jsonl"
    shutil.rmtree(out)
    with cluster() as workers, Watched(*CLUSTER, "run", job) as running:
        running.wait_for(lambda: lines.exists() and lines.read_text().count("\n") > 1000)
        # Each has loaded the model only if it is at work on the job.
        busy = [
            any("onnxruntime" in Path(f"/proc/{pid}/maps").read_text() for pid in node.members())
            for node in workers
        ]
        workers[0].kill()
        merged = len(lines.read_text().splitlines())
        running.process.wait(300)
        running.finish()
    same = snapshot(out) == expected
    print(f"loss: a worker died with {merged} of 5000 merged, when both were at work: {all(busy)}")
    print(f"  all {len(expected)} files are the local run's: {same}", flush=True)
    return same and all(busy)


def move(fault, job, broker):
    listen = ["mosquitto_sub", "-h", "127.0.0.1", "-p", str(broker.port), "-t", "fovea/#"]
    with (
        cluster() as workers,
        Watched(*listen) as heard,
        Watched(*CLUSTER, "serve", job, "--cpus", "0.5") as serving,
    ):

        def places():
            return {place["stream"]: place for place in serving.results}

        def running():
            return {name: p["pid"] for name, p in places().items() if p["state"] == "running"}

        serving.wait_for(
            lambda: len(running()) == 2 and len({r["stream"] for r in heard.results}) == 2
        )
        before = running()
        lost, other = workers if before["door"] in workers[0].members() else workers[::-1]
        apart = before["yard"] in other.members()
        sizes = megabytes(before["yard"]), sum(map(megabytes, other.members()))
        fault(lost)
        died = time.time()

        def later(stream):
            return arrivals(heard, stream, since=died + 1)

        deadline = died + 120
        while not later("door") and time.time() < deadline:
            time.sleep(0.05)
        away = time.time() - died
        serving.wait_for(lambda: running().get("door") in other.members())
        told = subprocess.check_output([*CLUSTER, "status"], text=True).splitlines()
        shown = {place["stream"]: place["pid"] for place in map(json.loads, told)} == running()
        undisturbed = running()["yard"] == before["yard"] and later("yard")[0] < died + 3
        serving.interrupt()
    print(f"live, {fault.__name__}: results came again by MQTT after {away:.1f} s")
    print(f"  placed apart: {apart}; the other went on: {undisturbed}; status agrees: {shown}")
    print(
        "  a stream's process has {:.0f} MB, and its whole node {:.0f}".format(*sizes), flush=True
    )
    return away < 30 and apart and undisturbed and shown


def live():
    with RtspServer(HOME).start() as cameras, MqttBroker(HOME).start() as broker:
        clip = HOME / "camera.mp4"
        source = DATA / "video" / "pedestrians.mp4"
        ffmpeg("-i", source, "-r", "10", "-g", "20", "-an", "-preset", "veryfast", clip)
        cameras.publish(clip)
        steps = [{"decode": {"uri": cameras.uri()}}, {"every": {"rate": 5}}]
        steps += [{"infer": "yolox-nano"}, "boxes", "track"]
        steps += [{"mqtt": {"host": "127.0.0.1", "port": broker.port}}]
        job = HOME / "live.pipeline"
        job.write_text(json.dumps({"streams": {"door": steps, "yard": steps}}))
        return all([move(fault, job, broker) for fault in (Node.kill, Node.freeze)])


def steady_rate(*command):
    """From the 128th result to the last, and how long the first took."""
    began = time.time()
    with Watched(*command, "run", "pedestrian", "many") as running:
        running.process.wait(600)
        running.finish()
    times = running.times
    return (len(times) - 128) / (times[-1] - times[127]), times[0] - began, running.results


def rate(rounds=3):
    (HOME / "many").mkdir()
    pictures = sorted((DATA / "coco" / "images").iterdir())
    for number in range(1280):
        (HOME / "many" / f"{number:05}.jpg").symlink_to(pictures[number % len(pictures)])
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    shares, same = [], True
    for _ in range(rounds):
        alone, _, expected = steady_rate(FOVEA)
        with cluster():
            spread, start, results = steady_rate(*CLUSTER)
        shares.append(spread / alone)
        same &= results == expected
        print(
            f"rate: {alone:.1f} a second alone, {spread:.1f} on Ray, which began in {start:.1f} s",
            flush=True,
        )
    share = statistics.median(shares)
    print(f"  median share {share:.1%}, from {min(shares):.1%} to {max(shares):.1%}; same: {same}")
    return share >= 0.85 and same


def main():
    require_data()
    if os.getppid() != 1 or "RAY_ADDRESS" not in os.environ:
        command = [*ISOLATED, sys.executable, "-m", "bench.cluster", *sys.argv[1:]]
        settings = SETTINGS | {"PYTHONPATH": f"{SETTINGS['PYTHONPATH']}:{ROOT / 'tests'}"}
        sys.exit(subprocess.run(command, env=ENVIRONMENT | settings).returncode)
    shutil.rmtree(HOME, ignore_errors=True)
    HOME.mkdir(parents=True)
    os.chdir(HOME)
    checks = {"loss": loss, "live": live, "rate": rate}
    sys.exit(not all([checks[name]() for name in sys.argv[1:] or checks]))


main()
