"""A synthetic camera with a count, and reading what its writers leave."""

import json
from pathlib import Path

from command import PROBES, write_pipeline

CAMERA = {"counter": {"frames": 10**9, "period": "10ms", "live": True}}
CROSSING = {"act": {"action": "event", "label": "cross", "every": 5, "name": "door"}}
COUNT = {"count": {"period": "1d"}}


def burst(frames):
    """A camera that ends by itself."""
    return {"counter": CAMERA["counter"] | {"frames": frames}}


def pipeline(*steps):
    return write_pipeline(Path.cwd(), steps, plugins=[PROBES])


def results_in(path):
    """Less a last line that is still being written."""
    lines = Path(path).read_text().split("\n")[:-1] if Path(path).is_file() else []
    return [json.loads(line) for line in lines]


def frames_of(results):
    return [result["frame"] for result in results if "frame" in result]


def events_of(results, kind):
    return [e for result in results for e in result.get("events", []) if e["type"] == kind]


def total_of(results):
    return sum(event["data"]["total"] for event in events_of(results, "count"))
