"""Scripts for the `replay` plugin of tests/plugins, which stands for a camera and a detector."""

import json
import subprocess
from dataclasses import dataclass, field

from support import BUILD

PROBES = BUILD / "lib/test/probes.so"


@dataclass
class Seen:
    box: tuple
    label: str = "person"
    score: float = 0.99
    colour: str = "-"  # an attribute


@dataclass
class Frame:
    objects: list = field(default_factory=list)
    kind: str = "searched"  # or skipped, failed, or silence: no frame for `time` seconds
    time: float | None = None  # by default, from the frame's number
    size: tuple = (640, 480)
    discontinuity: bool = False


def standing(x, y, width=40, height=80, **traits):
    """An object with the middle of its bottom edge at (x, y)."""
    return Seen((x - width / 2, y - height, x + width / 2, y), **traits)


def write_script(path, frames, rate):
    """Each of `frames` is a Frame, or just its objects."""
    lines = []
    for index, given in enumerate(frames):
        frame = given if isinstance(given, Frame) else Frame(given)
        time = index / rate if frame.time is None else frame.time
        lines.append((frame.kind, time, *frame.size, int(frame.discontinuity), len(frame.objects)))
        lines += [(item.label, item.score, *item.box, item.colour) for item in frame.objects]
    path.write_text("".join(" ".join(map(str, line)) + "\n" for line in lines))


def replay(folder, frames, steps, rate=25, live=False, pictures=None):
    """The results of the steps, for these frames: black ones, unless there are BGR `pictures`."""
    write_script(folder / "scene.txt", frames, rate)
    stream = [{"replay": {"path": "scene.txt", "live": live}}, *steps, "write_json"]
    if pictures:
        (folder / "scene.bgr").write_bytes(b"".join(picture.tobytes() for picture in pictures))
        stream[0]["replay"]["pixels"] = "scene.bgr"
    document = {"plugins": [str(PROBES)], "streams": {"main": stream}}
    (folder / "scene.pipeline").write_text(json.dumps(document))
    command = [BUILD / "bin/fovea", "run", folder / "scene.pipeline"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    failures = any(isinstance(frame, Frame) and frame.kind == "failed" for frame in frames)
    assert done.returncode == int(failures), done.stderr
    return [json.loads(line) for line in done.stdout.splitlines()]


def events(results, *types):
    """The events of these types, each with the `frame` that it came on: None at the very end."""
    return [
        event | {"frame": result.get("frame")}
        for result in results
        for event in result.get("events", [])
        if event["type"] in types
    ]
