"""What recording adds to a 1080p camera's processor time: `./dev bench recording`.

It exits with 1 on a miss. The streams only decode, so the share is at its largest. All but
the one that encodes read the same camera at the same time, over RTSP on loopback.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from bench.common import ENVIRONMENT, FOVEA
from bench.speed.inputs import AS_A_CAMERA, converted
from e2e.media import ffmpeg
from e2e.servers import RtspServer
from places import DATA

SECONDS = 20
LIMIT = 0.10
SEGMENTS = {"path": "{utc}.mp4", "segment": 6}
CLIPS = {"path": "{utc}.mp4", "events": "online", "after": "1h"}


def camera_clip():
    """The shop, as a camera would send it."""
    return converted("shop-6s.mp4", DATA / "video/shop-1080p-hevc.mp4", f"-t 6 -an {AS_A_CAMERA}")


def pictures_in(path):
    """Its coded pictures, as ffmpeg finds them."""
    units = re.split(b"\0?\0\0\1", ffmpeg("-i", path, "-c", "copy", "-f", "h264", "-"))
    return [unit for unit in units[1:] if unit[0] & 0x1F in (1, 5)]


def start(folder, uri, steps, seconds):
    folder.mkdir()
    source = {"decode": {"uri": uri, "duration": seconds, "threads": 1}}
    (folder / "a.pipeline").write_text(json.dumps({"streams": {"camera": [source, *steps]}}))
    command = [FOVEA, "run", "a.pipeline"]
    return subprocess.Popen(command, cwd=folder, env=ENVIRONMENT, stderr=subprocess.PIPE, text=True)


def processor_share(process, seconds):
    """Of a core."""
    messages = process.stderr.read()
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(messages)
    return (usage.ru_utime + usage.ru_stime) / seconds


def main():
    clip = camera_clip()
    copies = {"segments": [{"write_video": SEGMENTS}], "clips": [{"write_clips": CLIPS}]}
    with tempfile.TemporaryDirectory() as name, RtspServer(Path(name)) as server:
        folder, uri = Path(name), server.start().publish(clip).uri()
        time.sleep(1)
        runs = {k: start(folder / k, uri, v, SECONDS) for k, v in ({"none": []} | copies).items()}
        shares = {key: processor_share(process, SECONDS) for key, process in runs.items()}
        encoding = [{"write_video": SEGMENTS | {"copy": False}}]
        shares["encoded"] = processor_share(start(folder / "encoded", uri, encoding, 8), 8)
        kept = {
            key: [
                unit for path in sorted((folder / key).glob("*.mp4")) for unit in pictures_in(path)
            ]
            for key in copies
        }

    sent = pictures_in(clip)
    met = True
    print(f"decoding alone: {shares['none']:.1%} of a core")
    for key, found in kept.items():
        first = sent.index(found[0])
        whole = found == [sent[(first + i) % len(sent)] for i in range(len(found))]
        cost = shares[key] / shares["none"] - 1
        met &= whole and cost < LIMIT
        verdict = "all the camera's own, in order" if whole else "NOT the camera's"
        print(f"{key} by copy: {cost:+.1%} (under {LIMIT:.0%}); {len(found)} frames, {verdict}")
    print(f"segments, encoded: {shares['encoded'] / shares['none'] - 1:+.0%}, or more if it lagged")
    return not met


if __name__ == "__main__":
    sys.exit(main())
