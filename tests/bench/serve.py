"""What `fovea serve` and its viewers cost a stream, how long removal takes, and any leak."""

import re
import sys
import tempfile
import threading
import time
from pathlib import Path

from support import ROOT

sys.path.append(str(ROOT / "tests" / "e2e"))

from command import fovea
from media import clip, ffmpeg, serving
from rest import serve, write_file

CYCLES = 500


def holdings(server):
    process = Path(f"/proc/{server.process.pid}")
    megabytes = int(re.search(r"VmRSS:\s+(\d+)", (process / "status").read_text())[1]) / 1024
    return f"{megabytes:.1f} MB, {len(list((process / 'fd').iterdir()))} descriptors"


def timed_removal(server, name):
    began = time.monotonic()
    server.remove(name)
    return time.monotonic() - began


def cycle(folder, video):
    steps = [{"decode": {"uri": video, "duration": "${seconds}"}}, "gray"]
    with serve(folder, write_file(folder, "cycle", steps, params={"seconds": None})) as server:
        slowest = 0
        for number in range(1, CYCLES + 1):
            server.add("cycle", f"s{number}", seconds=0)
            server.view(f"s{number}", "?after=0")
            slowest = max(slowest, timed_removal(server, f"s{number}"))
            if number % 100 == 0:
                print(f"after {number} cycles of add, view and remove: {holdings(server)}")
        print(f"slowest removal: {slowest:.3f} s")


def remove_frozen(folder):
    with serving("rtsp", lambda reader, writer: None, freezes=True) as address:
        streams = {
            "frozen camera": [{"decode": {"uri": address}}],
            "stuck plugin": ["counter", {"act": {"action": "hang"}}],
        }
        with serve(folder, write_file(folder, "frozen", streams), exit_code=1) as server:
            time.sleep(0.5)
            for name in streams:
                print(f"removing a {name}: {timed_removal(server, name):.3f} s")


def served_rate(folder, file, viewers):
    with serve(folder, file) as server:

        def watch():
            while server.stream("speed")["state"] != "finished":
                server.ask("GET", "/v1/streams/speed/view", expect=None)
                time.sleep(1 / 15)

        threads = [threading.Thread(target=watch) for _ in range(viewers)]
        for thread in threads:
            thread.start()
        while (stream := server.stream("speed"))["state"] != "finished":
            time.sleep(0.25)
        for thread in threads:
            thread.join()
    return stream["frames"] / stream["seconds"]


def compare_rates(folder, video):
    file = write_file(folder, "speed", [{"decode": {"uri": video}}, "equalize"])
    rates = {"fovea run": [], "no viewer": [], "one viewer": []}
    for _ in range(3):
        rates["fovea run"].append(float(re.search(r"\((\S+) a second", fovea("run", file).err)[1]))
        rates["no viewer"].append(served_rate(folder, file, 0))
        rates["one viewer"].append(served_rate(folder, file, 1))
    for name, taken in rates.items():
        print(
            f"{name}: {max(taken):.0f} frames a second, {max(taken) / max(rates['fovea run']):.2f}"
        )


def main():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        second = clip(folder / "second.mp4", frames=30, rate=30, size="640x360")
        video = folder / "clip.mp4"
        ffmpeg("-stream_loop", 499, "-i", second, "-c", "copy", video)
        compare_rates(folder, video)
        remove_frozen(folder)
        cycle(folder, video)


if __name__ == "__main__":
    main()
