"""What a stream and its steps have done so far."""

import itertools
from dataclasses import dataclass, fields
from typing import Any, Literal

from ._library import Pointer, c, check, decode, new, text, words

_STATES = words("fv_stream_state", "FV_STREAM_")


@dataclass(frozen=True, slots=True)
class StepStatistics:
    name: str
    device: str  # "cpu" or "cuda:N"
    calls: int
    seconds: float  # inside the plugin, less a source's waits for frames
    uploads: int
    uploaded_bytes: int
    downloads: int
    downloaded_bytes: int
    dropped: int  # what it gave up, such as messages for a broker that was away
    down: bool  # it is a live stream's sink, whose output fails and is being retried


@dataclass(frozen=True, slots=True)
class Statistics:
    state: Literal["new", "starting", "running", "finished", "failed"]
    frames: int  # that went all the way, skipped and failed ones too
    skipped: int
    failed: int
    dropped: int  # at a live source
    expected_frames: int | None
    objects: int
    seconds: float
    takes_input: bool
    gives_results: bool
    stuck_step: str | None  # in one call for 30 seconds, or ignoring a stop
    steps: list[StepStatistics]
    restarts: int  # how often it has failed while live
    restarting: bool
    interrupted: bool  # it is not live, and was drained or stopped with frames still to do
    left_out: int  # entries of its folder that are not read
    lost_packets: int  # of its camera

    @property
    def frames_per_second(self) -> float:
        return self.frames / self.seconds if self.seconds else 0.0


def _values(record: Any, struct: Pointer, **special: object) -> dict[str, Any]:
    names = (field.name for field in fields(record))
    return {name: special[name] if name in special else getattr(struct, name) for name in names}


def read_statistics(manager: Pointer, stream: bytes) -> Statistics:
    """The steps' names are borrowed, so the stream must not be removed meanwhile."""
    whole, step, steps = new("fv_stream_statistics"), new("fv_step_statistics"), []
    check(c.fv_manager_statistics(manager, stream, whole))
    for index in itertools.count():
        if c.fv_manager_step_statistics(manager, stream, index, step) != c.FV_OK:
            break
        device = "cpu" if step.device < 0 else f"cuda:{step.device}"
        values = _values(StepStatistics, step, name=decode(step.name), device=device)
        steps.append(StepStatistics(**values))
    state, expected = _STATES[whole.state], whole.expected_frames or None
    stuck = text(whole.stuck_step)
    special = {"state": state, "expected_frames": expected, "stuck_step": stuck, "steps": steps}
    return Statistics(**_values(Statistics, whole, **special))
