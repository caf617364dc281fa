"""A camera whose scene a test acts out while the stream runs."""

import os

from servers import wait_for

from scenes import Frame, standing, write_script

ODD = 'a "b"\\n\n/+#} é'  # a name that breaks whatever does not escape it
DOOR = {"lines": {"name": "door", "points": [[0, 240], [640, 240]]}}
TILL = {"zones": {"name": "till", "points": [[0, 300], [640, 300], [640, 480], [0, 480]]}}
LOT = {
    "bays": {
        "name": "lot",
        "areas": {"A": [[400, 20], [600, 20], [600, 120], [400, 120]]},
        "split": {"A": 2},
        "occupied_after": 0.2,
    }
}
CAR = standing(450, 100, 80, 60, label="car")


def walk(label="person"):
    """Down across DOOR and into TILL, to stay there."""
    return [[standing(100, min(y, 380), label=label)] for y in range(160, 500, 8)]


class Scene:
    """A stream that begins with `steps` shows what is played, and waits in between."""

    def __init__(self, folder):
        self.path, self.seen, self.time = folder / "scene", folder / "seen.jsonl", 0
        os.mkfifo(self.path)
        self.pipe = os.open(self.path, os.O_RDWR)
        self.steps = {"replay": {"path": self.path, "live": True}}, {"write_json": self.seen}

    def play(self, frames):
        for objects in frames:
            self.show(Frame(objects), 0.04)

    def go_dark(self):
        for _ in range(4):
            self.show(Frame(kind="failed"), 1)

    def show(self, frame, seconds):
        """One at a time, since a live source drops what the steps have no time for."""
        frame.time = self.time = round(self.time + seconds, 2)
        part = self.path.with_suffix(".txt")
        write_script(part, [frame], 25)
        os.write(self.pipe, part.read_bytes())
        mark = f'"time":{frame.time:g}'
        wait_for(lambda: self.seen.exists() and mark in self.seen.read_text())

    def __enter__(self):
        return self

    def __exit__(self, *_):
        """Ends the stream."""
        os.close(self.pipe)
