"""`fovea-cluster serve` and `status`: a Ray actor for each group of live streams."""

import json
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from io import BufferedIOBase
from typing import Any

from .._errors import FailedError, InvalidError
from .._library import c
from ._console import say
from ._job import Job, Need, steps_of
from ._ray import Ray, warn_if_too_large

_POLL_SECONDS = 1
_SILENCE_SECONDS = 5
_CLOSE_SECONDS = 15

Place = dict[str, Any]


@dataclass
class Group:
    streams: tuple[str, ...]
    need: Need
    actor: Any = None
    question: Any = None
    answered: float = field(default_factory=time.monotonic)


def plan(job: Job, cpus: Mapping[str, float], gpus: Mapping[str, float], size: int) -> list[Group]:
    """The needs are by stream, with "" for all others."""
    pipeline = job.load()
    for index, stream in enumerate(pipeline.streams):
        for step in steps_of(pipeline, index):
            if step.path == "-" or step.flags & c.FV_APPLICATION:
                raise InvalidError(
                    f"step '{step.name}' of stream '{stream}' would lose its results on a worker; "
                    "send them with 'mqtt' or 'kafka', or to a file"
                )
    if unknown := {*cpus, *gpus} - {"", *pipeline.streams}:
        raise InvalidError(f"there is no stream '{min(unknown)}' to give CPUs or GPUs to")

    def total(shares: Mapping[str, float], streams: Sequence[str]) -> float:
        return sum(shares.get(stream, shares[""]) for stream in streams)

    groups = [pipeline.streams[at : at + size] for at in range(0, len(pipeline.streams), size)]
    return [Group(group, Need(total(cpus, group), total(gpus, group))) for group in groups]


def serve(ray: Ray, job: Job, groups: list[Group], stdout: BufferedIOBase) -> None:
    """Prints a line whenever a stream moves or changes its state, until all have finished."""
    from ._host import Host

    shown: dict[str, Place] = {stream: {} for group in groups for stream in group.streams}
    if taken := [stream for streams in _served(ray) for stream in streams if stream in shown]:
        raise InvalidError(f"stream '{taken[0]}' is being served already; stop that, or rename it")
    for need in {group.need for group in groups}:
        warn_if_too_large(ray, need)
    host = ray.remote(max_restarts=-1, scheduling_strategy="SPREAD")(Host)
    try:
        for group in groups:
            placed = host.options(name=json.dumps(group.streams), **group.need.for_ray())
            group.actor = placed.remote(job, group.need, group.streams)
        while any(place.get("state") != "finished" for place in shown.values()):
            for place in _poll(ray, groups):
                steady = {key: place[key] for key in place if key not in ("frames", "dropped")}
                if shown.get(place["stream"]) != steady:
                    shown[place["stream"]] = steady
                    _print(steady, stdout)
            time.sleep(_POLL_SECONDS)
    except KeyboardInterrupt:
        say("interrupted: finishing the outputs")
    finally:
        closing = [group.actor.close.remote() for group in groups if group.actor]
        ray.wait(closing, num_returns=len(closing), timeout=_CLOSE_SECONDS)


def status(ray: Ray, stdout: BufferedIOBase) -> None:
    asked = {}
    for streams in sorted(_served(ray)):
        asked[ray.get_actor(json.dumps(streams)).places.remote()] = streams
    if not asked:
        say("no stream is being served")
        return
    ray.wait(list(asked), num_returns=len(asked), timeout=_SILENCE_SECONDS)
    for question, streams in asked.items():
        try:
            places = ray.get(question, timeout=0)
        except ray.exceptions.RayError:
            places = _waiting(streams)
        for place in places:
            _print(place, stdout)


def _served(ray: Ray) -> list[list[str]]:
    """An actor's name is the list of its streams."""
    return [json.loads(name) for name in ray.util.list_named_actors()]


def _waiting(streams: Sequence[str]) -> list[Place]:
    return [{"stream": stream, "state": "waiting"} for stream in streams]


def _print(place: Place, stdout: BufferedIOBase) -> None:
    stdout.write(f"{json.dumps(place, separators=(',', ':'))}\n".encode())
    stdout.flush()


def _poll(ray: Ray, groups: list[Group]) -> Iterator[Place]:
    for group in groups:
        group.question = group.question or group.actor.report.remote()
    questions = [group.question for group in groups]
    ready = set(ray.wait(questions, num_returns=len(questions), timeout=_POLL_SECONDS)[0])
    for group in groups:
        if group.question in ready:
            yield from _read_report(ray, group)
        elif time.monotonic() > group.answered + _SILENCE_SECONDS:
            yield from _waiting(group.streams)


def _read_report(ray: Ray, group: Group) -> list[Place]:
    question, group.question = group.question, None
    try:
        report: tuple[list[Place], list[str]] = ray.get(question)
    except ray.exceptions.RayActorError as error:
        if not error.actor_init_failed:
            return _waiting(group.streams)
        cause = str(error).strip().splitlines()[-1]
        raise FailedError(
            f"stream '{group.streams[0]}' cannot start on its node: {cause}; every machine needs "
            "Fovea, and the same files at the same paths"
        ) from None
    group.answered = time.monotonic()
    places, messages = report
    for message in messages:
        say(message)
    return places
