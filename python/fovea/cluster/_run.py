"""`fovea-cluster run`: a Ray task for each video and for each batch of pictures."""

import contextlib
import itertools
import tempfile
import time
from collections import Counter, deque
from collections.abc import Generator
from dataclasses import dataclass
from io import BufferedIOBase
from typing import Any

from .._errors import FailedError
from .._pipeline import Pipeline
from ._console import say, show_progress
from ._job import Job, Need, files_of, steps_of
from ._merge import Outputs, find_obstacle
from ._part import Outcome, Part, do_part
from ._ray import Ray, count_places, warn_if_too_large

_RETRIES = 5  # so that an input which crashes every worker ends the stream, and not the cluster
_QUEUED_PER_WORKER = 4


@dataclass(frozen=True)
class Plan:
    job: Job
    pipeline: Pipeline
    parts: list[Part]


def _split(stream: str, files: list[bytes], batch: int) -> Generator[Part, None, None]:
    """A file is listed once for each page, and those stay together."""
    first = 0
    while first < len(files):
        end = first + batch
        while end < len(files) and files[end] == files[end - 1]:
            end += 1
        yield Part(stream, first, tuple(files[first:end]))
        first = end


def plan(job: Job, batch: int) -> Plan:
    pipeline, parts = job.load(), []
    for index, stream in enumerate(pipeline.streams):
        try:
            files = files_of(pipeline, index)
        except FailedError:
            files = []  # the stream fails alone, and says why
        obstacle = find_obstacle(steps_of(pipeline, index))
        if obstacle and len(files) > batch:
            say(
                f"warning: stream '{stream}' goes to one worker, since step '{obstacle.name}' "
                "may depend on earlier frames"
            )
        if obstacle or not files:
            parts.append(Part(stream))
        else:
            parts += _split(stream, files, batch)
    return Plan(job, pipeline, parts)


def run(ray: Ray, plan: Plan, need: Need, scratch: str, stdout: BufferedIOBase) -> bool:
    """True if all went well."""
    warn_if_too_large(ray, need)
    sound, broken = True, set[str]()
    aside = tempfile.TemporaryDirectory("", ".fovea-parts-", scratch, ignore_cleanup_errors=True)
    outputs = Outputs(plan.pipeline, aside.name, stdout)
    with aside, contextlib.closing(_outcomes(ray, plan, need, aside.name, broken)) as outcomes:
        for stream, parts in itertools.groupby(plan.parts, lambda part: part.stream):
            counts = Counter[str]()
            try:
                for part in parts:
                    done = next(outcomes)
                    if stream in broken:
                        continue
                    for message in done.messages:
                        say(message)
                    if done.folder:
                        outputs.add(done.folder, part)
                    if done.broke:
                        broken.add(stream)
                    counts.update(frames=done.frames, objects=done.objects, failed=done.failed)
            finally:
                outputs.finish_stream(stream)
            told = [f"{count} {what}" for what, count in counts.items() if count]
            ending = "; the stream failed" if stream in broken else ""
            say(f"{stream}: {', '.join(told) or '0 frames'}{ending}")
            sound &= not counts["failed"]
    return sound and not broken and not outputs.refused


def _outcomes(
    ray: Ray, plan: Plan, need: Need, scratch: str, broken: set[str]
) -> Generator[Outcome, None, None]:
    """In the parts' order, whichever order they end in."""
    # Ray would otherwise end a process, and so unload its models, after each task on a GPU.
    task = ray.remote(max_retries=_RETRIES, max_calls=0, **need.for_ray())(do_part)
    waiting, running = deque(enumerate(plan.parts)), dict[Any, int]()
    ended: dict[int, Outcome] = {}
    began, frames, room, recount = time.monotonic(), 0, 0, 0.0
    try:
        for wanted in range(len(plan.parts)):
            while wanted not in ended:
                if time.monotonic() > recount:  # since nodes come and go
                    room = _QUEUED_PER_WORKER * (count_places(ray, need) + 1)
                    recount = time.monotonic() + 1
                while waiting and len(running) < room:
                    index, part = waiting.popleft()
                    if part.stream in broken:
                        ended[index] = Outcome()
                    else:
                        running[task.remote(plan.job, need, part, scratch)] = index
                for ready in ray.wait(list(running), timeout=1)[0]:
                    index = running.pop(ready)
                    ended[index] = _collect(ray, ready, plan.parts[index])
                    frames += ended[index].frames
                rate = frames / (time.monotonic() - began)
                count = f"{wanted + len(ended)} of {len(plan.parts)} parts"
                show_progress(f"{count}, {frames} frames, {rate:.1f} a second")
            yield ended.pop(wanted)
    finally:
        for unfinished in running:
            ray.cancel(unfinished, force=True)


def _collect(ray: Ray, ready: Any, part: Part) -> Outcome:
    try:
        outcome: Outcome = ray.get(ready)
    except ray.exceptions.RayTaskError as error:
        cause = f"{error.cause}; every machine needs Fovea, and the same files at the same paths"
    except ray.exceptions.RayError as error:
        cause = f"its worker was lost {_RETRIES + 1} times ({type(error).__name__})"
    else:
        return outcome
    where = f"stream '{part.stream}', from frame {part.first_frame}"
    return Outcome(broke=True, messages=(f"error: {where}: {cause}",))
