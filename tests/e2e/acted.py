"""A camera whose scene a test acts out while the stream runs."""

import os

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
    """The source `step` shows what is played, and waits in between."""

    def __init__(self, folder):
        self.path, self.time = folder / "scene", 0
        os.mkfifo(self.path)
        self.pipe = os.open(self.path, os.O_RDWR)
        self.step = {"replay": {"path": str(self.path), "live": True}}

    def play(self, frames):
        """With pauses, since a live source drops what the steps cannot take."""
        script = []
        for objects in frames:
            self.time += 0.04
            script += [Frame(objects, time=self.time), Frame(kind="silence", time=0.005)]
        self.write(script)

    def go_dark(self):
        self.time += 1
        self.write([Frame([], kind="failed", time=self.time + i) for i in range(4)])
        self.time += 4

    def write(self, script):
        part = self.path.with_suffix(".txt")
        write_script(part, script, 25)
        os.write(self.pipe, part.read_bytes())

    def __enter__(self):
        return self

    def __exit__(self, *_):
        """Ends the stream."""
        os.close(self.pipe)
