"""A whole pipeline as a loop over its results."""

from __future__ import annotations

import queue
import threading
from collections.abc import Generator, Iterator, Mapping

from ._errors import FailedError, InvalidError
from ._manager import Manager
from ._pipeline import Inputs, Pipeline, PipelineSource
from ._result import Result
from ._statistics import Statistics


def run(
    source: PipelineSource,
    /,
    *,
    input: Inputs = None,
    device: str | None = None,
    settings: Mapping[str, object] | None = None,
    **params: object,
) -> Run:
    """Checks a pipeline now, and runs it as its results are asked for.

    The arguments are those of `Pipeline`.
    """
    chosen = {**(settings or {}), **params}
    return Run(Pipeline(source, input=input, device=device, settings=chosen, capture=True))


class Run:
    """The results of all of a pipeline's streams, each stream's in order. For one thread.

    Leaving a `for` loop over it stops the streams and finishes their outputs. A stream that fails
    lets the others end, and then raises FailedError.
    """

    def __init__(self, pipeline: Pipeline) -> None:
        """Private: runs come from `run`."""
        self._manager = Manager()
        self._final: dict[str, Statistics] = {}
        self._manager.add(pipeline)
        self.streams: tuple[str, ...] = pipeline.streams
        for name, statistics in self.statistics.items():
            if statistics.takes_input:
                raise InvalidError(
                    f"stream '{name}' starts with 'input', which only a fovea.Manager can feed; "
                    "start it with 'decode'"
                )
        self._results = _all_results(self._manager, self._final)

    @property
    def statistics(self) -> Mapping[str, Statistics]:
        """By stream, during the run or after it."""
        return self._final or _statistics(self._manager)

    def wait(self) -> Mapping[str, Statistics]:
        """Runs to the end, for the sake of the files that the pipeline writes."""
        for _ in self:
            pass
        return self.statistics

    def close(self) -> None:
        """Stops the streams, and finishes their outputs."""
        self._results.close()

    def __iter__(self) -> Iterator[Result]:
        # A loop that is left drops this generator, which closes the one that it delegates to.
        yield from self._results

    def __next__(self) -> Result:
        return next(self._results)

    def __enter__(self) -> Run:
        return self

    def __exit__(self, *_exception: object) -> None:
        self.close()


def _statistics(manager: Manager) -> dict[str, Statistics]:
    return {name: manager.statistics(name) for name in manager.streams}


def _all_results(manager: Manager, final: dict[str, Statistics]) -> Generator[Result, None, None]:
    try:
        manager.start()
        first, *others = manager.streams
        yield from _interleave(manager) if others else manager.results(first)
    finally:
        manager._stop_all()
        final.update(_statistics(manager))
        manager._forget(None)


def _interleave(manager: Manager) -> Iterator[Result]:
    """The library waits for one stream at a time, so a thread forwards the results of each."""
    streams = manager.streams
    # A stream's last entry is its failure, or None.
    arrivals: queue.SimpleQueue[Result | Exception | None] = queue.SimpleQueue()
    room, closed = threading.Semaphore(len(streams)), threading.Event()

    def forward(stream: str) -> None:
        try:
            for result in manager.results(stream):
                room.acquire()
                if closed.is_set():
                    return
                arrivals.put(result)
            arrivals.put(None)
        except Exception as failure:
            arrivals.put(failure)

    failures = []
    try:
        for stream in streams:
            threading.Thread(target=forward, args=[stream], name="fovea", daemon=True).start()
        for _ in streams:
            while isinstance(arrival := arrivals.get(), Result):
                room.release()
                yield arrival
            if arrival:
                failures.append(arrival)
    finally:
        closed.set()
        room.release(len(streams))
    if failures:
        raise FailedError("\n".join(map(str, failures))) from failures[0]
