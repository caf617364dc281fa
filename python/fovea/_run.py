"""A whole pipeline as a loop over its results."""

from __future__ import annotations

import contextlib
import itertools
import queue
import threading
from collections.abc import AsyncIterator, Generator, Iterable, Iterator, Mapping
from typing import Any

from ._errors import EndOfStream, Error, FailedError, InvalidError
from ._image import Image
from ._manager import Manager, catch_ending_signals
from ._pictures import Picture, check_kind, is_path, is_several, load
from ._pipeline import SENT, Inputs, PathLike, Pipeline, PipelineSource
from ._result import Result
from ._statistics import Statistics


def run(
    source: PipelineSource,
    /,
    *,
    input: Inputs | Picture | Iterable[Picture] = None,
    device: str | None = None,
    settings: Mapping[str, object] | None = None,
    **params: object,
) -> Run:
    """Checks a pipeline now, and runs it as its results are asked for.

    The arguments are those of `Pipeline`. `input` may also be pictures in memory, one or any
    iterable of them, which then go in order through one stream. One array is copied now, and each
    of several when its turn comes.
    """
    chosen = {**(settings or {}), **params}
    inputs, pictures = _sort_out(input)
    pipeline = Pipeline(source, input=inputs, device=device, settings=chosen, capture=True)
    return Run(pipeline, pictures)


def _sort_out(input: Any) -> tuple[Inputs, Iterable[Picture] | None]:
    """Paths alone are for `decode` to read, as a stream each. Anything else is sent."""
    if input is None or is_path(input):
        return input, None
    if not is_several(input):
        if isinstance(input, int):
            raise TypeError("`input` cannot be a number; a camera is '/dev/video0'")
        check_kind(input)
        # The run starts later, when the caller may have used its array again.
        return SENT, [Image.from_array(input) if hasattr(input, "dtype") else input]
    rest = iter(input)
    paths: list[PathLike] = []
    for item in rest:
        if not is_path(item):
            check_kind(item)
            return SENT, itertools.chain(paths, [item], rest)
        paths.append(item)
    return paths, None


class Run:
    """The results of all of a pipeline's streams, each stream's in order. For one thread.

    Leaving a `for` loop over it stops the streams and finishes their outputs. A stream that fails
    lets the others end, and then raises FailedError. With asyncio, `async for`, `async with` and
    `await` stand for `for`, `with` and `wait()`, and cancelling one is as leaving the loop.
    """

    def __init__(self, pipeline: Pipeline, pictures: Iterable[Picture] | None = None) -> None:
        """Private: runs come from `run`."""
        self._manager = Manager()
        self._closing = threading.Lock()
        self._final: dict[str, Statistics] = {}
        self._manager.add(pipeline)
        self.streams: tuple[str, ...] = pipeline.streams
        for name, statistics in self.statistics.items():
            if statistics.takes_input and pictures is None:
                raise InvalidError(
                    f"stream '{name}' starts with 'input', so give it pictures as `input`, or "
                    "feed it through a fovea.Manager"
                )
        self._results = _all_results(self._manager, self._final, pictures)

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

    def __await__(self) -> Generator[Any, None, Mapping[str, Statistics]]:
        from ._awaiting import in_thread

        catch_ending_signals()
        return in_thread(self.wait, self._interrupt).__await__()

    async def __aiter__(self) -> AsyncIterator[Result]:
        from ._awaiting import in_thread

        catch_ending_signals()
        async with self:
            while result := await in_thread(lambda: next(self._results, None), self._interrupt):
                yield result

    async def __aenter__(self) -> Run:
        return self

    async def __aexit__(self, *_exception: object) -> None:
        from ._awaiting import in_thread

        await in_thread(self._close_unless_stuck, self._interrupt)

    def _interrupt(self) -> None:
        """Makes another thread's wait for a result end."""
        with contextlib.suppress(Error):
            self._manager.stop(timeout=0)

    def _close_unless_stuck(self) -> None:
        with self._closing, contextlib.suppress(ValueError):  # the generator is still executing
            self.close()


def _statistics(manager: Manager) -> dict[str, Statistics]:
    return {name: manager.statistics(name) for name in manager.streams}


def _all_results(
    manager: Manager, final: dict[str, Statistics], pictures: Iterable[Picture] | None
) -> Generator[Result, None, None]:
    failures: list[BaseException] = []
    try:
        manager.start()
        if pictures is not None:
            arguments = manager, pictures, failures
            threading.Thread(target=_feed, args=arguments, name="fovea", daemon=True).start()
        first, *others = manager.streams
        yield from _interleave(manager) if others else manager.results(first)
    finally:
        manager._stop_all()
        final.update(_statistics(manager))
        manager._forget(None)
    if failures:
        raise failures[0]


def _feed(manager: Manager, pictures: Iterable[Picture], failures: list[BaseException]) -> None:
    """On a thread of its own, since a stream takes no more until its results are read."""
    with manager._lock:
        fed = [name for name, stream in _statistics(manager).items() if stream.takes_input]
    try:
        for picture in pictures:
            data, source = load(picture)
            for name in list(fed):
                try:
                    manager.send(name, data, source=source)
                except (EndOfStream, FailedError):
                    fed.remove(name)  # its own results say how it ended
            if not fed:
                return
    except BaseException as failure:
        failures.append(failure)
    for name in fed:
        with contextlib.suppress(Error):
            manager.drain(name, timeout=0)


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
