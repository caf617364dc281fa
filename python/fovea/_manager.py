"""Streams by name: loading, starting, sending, receiving and stopping."""

from __future__ import annotations

import atexit
import contextlib
import os
import signal
import threading
import weakref
from collections.abc import Callable, Generator, Iterator
from typing import Any, Literal

from . import _calls
from ._errors import EndOfStream, FailedError, Timeout
from ._library import Pointer, c, check, encode, ffi, logger, own, wait_for
from ._pipeline import Pipeline, PipelineSource
from ._result import Result
from ._sending import Input, Sendable, Tensors
from ._statistics import Statistics, read_statistics

_CLOSE_SECONDS = 10.0


class Ticket:
    """The claim on one send's result, which `Manager.receive` never takes."""

    def __init__(self, handle: Pointer) -> None:
        """Private: tickets come from `Manager.submit`."""
        self._handle = handle
        self._result: Result | None = None
        self._needed: object = None  # what must last until it completes

    def result(self, timeout: float | None = None) -> Result:
        """Waits for it. A corrupt picture gives a result with an `error`.

        Raises EndOfStream or FailedError if the stream stopped or failed first. It may be asked
        for again, by one thread at a time.
        """
        if self._result is None:
            packet = ffi.new("fv_packet **")
            check(wait_for(lambda left: c.fv_ticket_wait(self._handle, left, packet), timeout))
            self._result = Result(own(packet[0], c.fv_packet_free))
        return self._result

    def __await__(self) -> Generator[Any, None, Result]:
        """As `result()`, for asyncio. Cancelling ends only the wait, so it can be awaited again."""
        from ._awaiting import until_done

        yield from until_done(self._handle).__await__()
        return self.result(0)


class Manager:
    """Runs streams side by side, sharing their models. Every method is safe from any thread.

    Where `stream` may be None, that means all of them. Timeouts are seconds, and None is no limit.
    """

    def __init__(self) -> None:
        # Freed only with this object, so no call on another thread can overlap that.
        self._handle = own(c.fv_manager_new(), c.fv_manager_free)
        self._names: dict[str, None] = {}
        self._lock = threading.RLock()  # held while streams come and go, but never in a wait
        _managers.add(self)

    @property
    def streams(self) -> tuple[str, ...]:
        with self._lock:
            return tuple(self._names)

    def load(self, source: PipelineSource, /, **options: Any) -> tuple[str, ...]:
        """Adds the streams of `Pipeline(source, **options)`, and returns their names."""
        pipeline = Pipeline(source, **options)
        self.add(pipeline)
        return pipeline.streams

    def add(self, pipeline: Pipeline, stream: str | None = None) -> None:
        """Adds one of a pipeline's streams, or all of them or none, without starting them."""
        with self._lock:
            check(c.fv_manager_add(self._handle, pipeline._handle, _name(stream)))
            self._names.update(dict.fromkeys(pipeline.streams if stream is None else [stream]))

    def start(self, stream: str | None = None) -> None:
        """Returns at once. A stream runs once; to run it again, remove it and add it anew."""
        claim_threads()
        catch_ending_signals()
        check(c.fv_manager_start(self._handle, _name(stream)))

    def wait(self, stream: str | None = None, timeout: float | None = None) -> None:
        """Until the streams have ended and their outputs are complete, as do the next three.

        Raises FailedError if one failed. A stream whose results no one reads comes to wait too.
        """
        self._finish(c.fv_manager_wait, stream, timeout)

    def drain(self, stream: str | None = None, timeout: float | None = None) -> None:
        """Ends the sources, so that the frames already read or sent are the last."""
        self._finish(c.fv_manager_drain, stream, timeout)

    def stop(self, stream: str | None = None, timeout: float | None = None) -> None:
        """Ends the sources, and abandons the frames on their way."""
        self._finish(c.fv_manager_stop, stream, timeout)

    def remove(self, stream: str | None = None, timeout: float | None = None) -> None:
        """Stops the streams and frees their names, whatever it raises."""
        try:
            self.stop(stream, timeout)
        finally:
            self._forget(stream)

    def close(self) -> None:
        """Removes every stream, leaving behind any that is stuck. Failures go only to the log."""
        self._stop_all()
        self._forget(None)

    def send(
        self,
        stream: str,
        data: Sendable,
        *,
        format: Literal["bgr", "rgb"] = "bgr",
        source: str | os.PathLike[str] | None = None,
        time: float | None = None,
        tensors: Tensors | None = None,
        detections: Any = None,
        timeout: float | None = None,
    ) -> None:
        """Feeds a stream that starts with `input`, waiting while its queue is full.

        data: it is copied, so its memory may be used again at once. An Image is shared instead.
        format: the order of the channels, if it is an array of pixels.
        source, time: they come back in the result. A time makes it a frame of a video.
        tensors: further ones that go with a picture.
        detections: one's own, as Detections, for a stream that has `input: {objects: true}`.
        """
        self._send(
            stream, Input(data, format, source, time, tensors, detections), timeout, ffi.NULL
        )

    def submit(
        self,
        stream: str,
        data: Sendable,
        *,
        format: Literal["bgr", "rgb"] = "bgr",
        source: str | os.PathLike[str] | None = None,
        time: float | None = None,
        tensors: Tensors | None = None,
        detections: Any = None,
        timeout: float | None = None,
    ) -> Ticket:
        """As `send`, with a ticket that ties the result to this call."""
        ticket = ffi.new("fv_ticket **")
        self._send(stream, Input(data, format, source, time, tensors, detections), timeout, ticket)
        return Ticket(own(ticket[0], c.fv_ticket_free))

    def receive(self, stream: str, timeout: float | None = None) -> Result:
        """The next result. After the last: EndOfStream, or FailedError if the stream failed."""
        name, packet = encode(stream), ffi.new("fv_packet **")
        status = wait_for(
            lambda left: c.fv_manager_receive(self._handle, name, left, packet), timeout
        )
        if status == c.FV_END:
            raise EndOfStream(f"stream '{stream}' has no more results")
        check(status)
        return Result(own(packet[0], c.fv_packet_free))

    def results(self, stream: str) -> Iterator[Result]:
        """Receives until the stream ends. Leaving the loop leaves the stream running."""
        with contextlib.suppress(EndOfStream):
            while True:
                yield self.receive(stream)

    def statistics(self, stream: str) -> Statistics:
        with self._lock:
            return read_statistics(self._handle, encode(stream))

    def __enter__(self) -> Manager:
        return self

    def __exit__(self, *_exception: object) -> None:
        self.close()

    def _stop_all(self) -> None:
        try:
            with contextlib.suppress(FailedError):
                self.stop(timeout=_CLOSE_SECONDS)
        except Timeout as error:
            logger.warning("%s, and is left behind", error)

    def _forget(self, stream: str | None) -> None:
        with self._lock:
            c.fv_manager_remove(self._handle, _name(stream), 0)
            self._names = {name: None for name in self._names if stream not in (name, None)}

    def _finish(self, call: Callable[..., int], stream: str | None, timeout: float | None) -> None:
        name = _name(stream)
        check(wait_for(lambda left: call(self._handle, name, left), timeout))

    def _send(self, stream: str, sent: Input, timeout: float | None, ticket: Pointer) -> None:
        name = encode(stream)
        check(
            wait_for(
                lambda left: c.fv_manager_send(self._handle, name, sent.struct, left, ticket),
                timeout,
            )
        )


def _name(stream: str | None) -> Pointer:
    return ffi.NULL if stream is None else encode(stream)


def claim_threads() -> None:
    """The library keeps pooled threads and models' workers, which a forked child would wait for."""
    global _threads_pid
    _threads_pid = _threads_pid or os.getpid()
    if _threads_pid != os.getpid():
        raise FailedError(
            "this process was forked from one that had run a stream, and lacks the library's "
            "threads; start it with multiprocessing.get_context('spawn')"
        )


_threads_pid = 0  # of the process that first started a stream
_managers: weakref.WeakSet[Manager] = weakref.WeakSet()

_calls.install()


@atexit.register
def _close_all() -> None:
    """Finishes the outputs of streams that are still running."""
    for manager in list(_managers):
        manager.close()


def _close_and_die(number: int, _frame: object) -> None:
    signal.signal(number, signal.SIG_DFL)
    _close_all()
    signal.raise_signal(number)


def catch_ending_signals() -> None:
    """Those that would end the process past `atexit`. A program's own handlers stay."""
    for number in (signal.SIGTERM, signal.SIGHUP):
        is_main = threading.current_thread() is threading.main_thread()
        if is_main and signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, _close_and_die)


def _disown_all() -> None:
    """A forked child has none of the streams' threads, and would wait for them in vain."""
    for manager in _managers:
        ffi.gc(manager._handle, None)
        manager._handle = own(c.fv_manager_new(), c.fv_manager_free)
        manager._names, manager._lock = {}, threading.RLock()


os.register_at_fork(after_in_child=_disown_all)
