"""A step in Python, which reports tracked people who stay close together."""

import itertools
import math
import sys

import fovea


@fovea.step(needs="tracks", events="too_close")
class KeepApart:
    """Raise an event when two people have been close for a while.

    heights: The least distance between their feet, in their own heights
    seconds: How long they may be closer
    """

    def __init__(self, heights: float = 0.5, seconds: float = 2) -> None:
        self.heights, self.seconds = heights, seconds
        self.since: dict[frozenset[int], float] = {}  # infinite once it has been reported

    def __call__(self, frame: fovea.Frame) -> None:
        now, close = frame.time or 0, {}
        for a, b in itertools.combinations([x for x in frame.objects if x.track], 2):
            feet = [((x.box.x0 + x.box.x1) / 2, x.box.y1) for x in (a, b)]
            if math.dist(*feet) >= self.heights * (a.box.height + b.box.height) / 2:
                continue
            a.attributes["distance"] = b.attributes["distance"] = "close"
            pair = frozenset((a.track, b.track))
            close[pair] = self.since.get(pair, now)
            if now - close[pair] >= self.seconds:
                frame.event("too_close", a, other=b.track)
                close[pair] = math.inf
        self.since = close


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit("Usage: keep_apart.py VIDEO ANNOTATED_VIDEO")
    steps = [
        {"decode": sys.argv[1]},
        {"infer": "yolox-nano"},
        {"boxes": {"labels": ["person"]}},
        "track",
        KeepApart,
        "draw",
        {"write_video": sys.argv[2]},
    ]
    for result in fovea.run({"streams": {"main": steps}}):
        for event in result.events:
            if event.type == "too_close":
                print(f"{result.time:.1f} s: tracks {event.track} and {event.data['other']}")
