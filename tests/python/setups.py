"""Pipelines, inputs and scripts that the tests of the Python package share."""

import subprocess
import sys
import time

import cv2

from e2e.media import H264, ffmpeg
from e2e.toy import patch_finder, patches

ENDLESS = {"counter": {"frames": 1_000_000_000}}
PATIENCE = 60


def stream(*steps, **top):
    return {**top, "streams": {"main": list(steps)}}


def started(manager, *steps):
    manager.load(stream(*steps))
    manager.start()
    return manager


def until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.002)


def png(pixels):
    return cv2.imencode(".png", pixels)[1].tobytes()


def person_finder(folder):
    """Stands in for the bundled detector, and takes a red patch for a person."""
    card = patch_finder(folder, labels=("person", "green", "blue"))
    (folder / "patches.onnx").rename(folder / "yolox-nano.onnx")
    return card.rename(folder / "yolox-nano.card")


def walker(path, frames=5):
    """A clip in which frame n has a red patch at (8 + 8n, 16, 40 + 8n, 48)."""
    pictures = [patches(128, 64, red=(8 + 8 * n, 16, 40 + 8 * n, 48)) for n in range(frames)]
    source = "-f rawvideo -pix_fmt bgr24 -s 128x64 -r 10 -i -"
    ffmpeg(*source.split(), *H264.split(), path, stdin=b"".join(map(bytes, pictures)))
    return path


def python(*arguments):
    """Runs a script in a process of its own, which must end well and in silence."""
    done = subprocess.run(
        [sys.executable, *arguments], capture_output=True, text=True, timeout=PATIENCE
    )
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout
