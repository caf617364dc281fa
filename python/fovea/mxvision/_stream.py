"""One of mxVision's streams, with its appsrcs and appsinks, over native streams."""

from __future__ import annotations

import contextlib
import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from .._errors import EndOfStream, Error, Timeout
from .._library import logger
from .._manager import Manager, Ticket
from .._pipeline import Pipeline
from .._result import Result
from ._inputs import Sent
from ._outputs import FRAME_KEY, Metadata, scaled
from ._part import Part, Piece
from ._types import Code, MxDataOutput, Refusal

USUAL_SECONDS = 3.0
_MOST_RESULTS = 256
# A result's metadata holds its frame and its tensors, so few are kept for a script that may never
# ask for them.
_MOST_UNASKED_LIVE = 32
_POLL_SECONDS = 0.005
_STOP_SECONDS = 10.0


class Delivery(NamedTuple):
    output: MxDataOutput
    metadata: Metadata | None


class Stream:
    def __init__(self, manager: Manager, pipeline: Pipeline, names: list[str]) -> None:
        self._manager = manager
        self._parts = [Part(manager, pipeline, name) for name in names]
        fed = [part for part in self._parts if manager.statistics(part.name).takes_input]
        self._sources = dict(sorted((port, part) for part in fed for port in part.waiting))
        sinks = sorted({sink for part in self._parts for sink in part.sinks}, key=_sink_number)
        keys: Sequence[str | None] = sinks
        self._results: dict[str | None, deque[Delivery]] = {
            # A camera that no one listens to must not fill the memory.
            sink: deque(maxlen=None if fed else _MOST_RESULTS)
            for sink in keys or [None]
        }
        self._tickets: dict[int, tuple[Part, Ticket] | None] = {}
        self._readers = 0
        self._in_flight = 0  # of the frames that were sent with no id
        self._has_been_sent_to = False
        self.uses_messages = False
        self._told: set[str] = set()
        self._ending: Error = EndOfStream("the stream has no more results")
        self._sending = threading.Lock()
        self._changed = threading.Condition()

    def start(self) -> None:
        """Waits until the models are open, as mxVision does, but not for cameras."""
        for part in self._parts:
            part.start()
            if self._manager.statistics(part.name).gives_results:
                with self._changed:
                    self._readers += 1
                threading.Thread(target=self._read, args=(part,), daemon=True).start()
        for part in dict.fromkeys(self._sources.values()):
            while (state := self._manager.statistics(part.name).state) == "starting":
                time.sleep(_POLL_SECONDS)
            if state == "failed":
                self._manager.wait(part.name)
            part.read_models()

    def close(self) -> None:
        for part in self._parts:
            with contextlib.suppress(Error):
                self._manager.remove(part.name, _STOP_SECONDS)

    def send(self, source: int | str, sent: Sent, unique_id: int | None) -> None:
        port = source if isinstance(source, str) else dict(enumerate(self._sources)).get(source)
        if port is None or port not in self._sources:
            raise Refusal(
                Code.INVALID_LINK, f"there is no appsrc {source!r}; there are {list(self._sources)}"
            )
        part = self._sources[port]
        piece = part.piece(port, sent, unique_id)
        with self._sending:
            self._has_been_sent_to = True
            if unique_id is not None:
                self._tickets[unique_id] = None
            part.waiting[port].append(piece)
            if all(part.waiting.values()):
                self._send_frame(part, [queue.popleft() for queue in part.waiting.values()])

    def receive(self, sink: int | str, timeout: float | None) -> Delivery:
        """With no timeout, it waits for any frame that is on its way, and then the usual time."""
        results = self._sink(sink)
        with self._changed:
            if timeout is None:
                self._changed.wait_for(lambda: results or not (self._in_flight and self._readers))
            seconds = USUAL_SECONDS if timeout is None else timeout
            self._wait(lambda: bool(results) or not self._readers, seconds)
            if not results:
                raise self._ending
            return results.popleft()

    def receive_messages(
        self, sink: int | str, keys: list[str], timeout: float | None
    ) -> tuple[MxDataOutput, dict[str, Any]]:
        """A key under which there is nothing is left out."""
        self.uses_messages = True
        known = [FRAME_KEY, *dict.fromkeys(key for part in self._parts for key in part.products)]
        for key in keys:
            if key not in known:
                self._tell(f"nothing has the key '{key}'; there are {known}")
        output, metadata = self.receive(sink, timeout)
        while not (metadata or self._sources):
            output, metadata = self.receive(sink, timeout)
        if output.errorCode:
            return output, {}
        if metadata is None:
            raise Refusal(
                Code.FAILURE,
                f"over {_MOST_RESULTS} results waited before any message was asked for, so this "
                "one's were not kept; ask sooner",
            )
        there = [key for key in keys if key == FRAME_KEY or key in metadata.products]
        messages = {key: metadata.message(key) for key in there}
        return output, {key: made for key, made in messages.items() if made is not None}

    def awaits_first_send(self) -> bool:
        return bool(self._sources) and not self._has_been_sent_to

    def collect(self, unique_id: int, timeout: float | None) -> MxDataOutput:
        deadline = time.monotonic() + (USUAL_SECONDS if timeout is None else timeout)
        with self._changed:
            self._wait(lambda: self._tickets.get(unique_id, True) is not None, _left(deadline))
            claim = self._tickets.get(unique_id)
        if claim is None:
            raise Refusal(Code.INVALID_PARAMETER, f"no result is due for the id {unique_id}")
        part, ticket = claim
        result = ticket.result(None if timeout is None else _left(deadline))
        self._tickets.pop(unique_id, None)
        return _output(
            result, part.payload(result, min(part.sinks, key=_sink_number, default=None))
        )

    def _sink(self, sink: int | str) -> deque[Delivery]:
        if isinstance(sink, str):
            # A stream's one appsink leaves no name in the native file.
            results = self._results.get(sink, self._results.get(None))
            results = results if sink.startswith("appsink") else None
        else:
            results = dict(enumerate(self._results.values())).get(sink)
        if results is None:
            code = Code.INVALID_ELEMENT if isinstance(sink, str) else Code.INTERNAL
            raise Refusal(code, f"there is no appsink {sink!r}; there are {len(self._results)}")
        return results

    def _wait(self, done: Callable[[], bool], timeout: float) -> None:
        if not self._changed.wait_for(done, min(timeout, threading.TIMEOUT_MAX)):
            lacking = [port for port, part in self._sources.items() if _lacks(part, port)]
            cause = f"; nothing has been sent to {', '.join(lacking)}" if lacking else ""
            raise Timeout(f"there is no result yet{cause}")

    def _count(self, frames: int) -> None:
        with self._changed:
            self._in_flight += frames
            self._changed.notify_all()

    def _send_frame(self, part: Part, pieces: list[Piece]) -> None:
        ids = [piece.unique_id for piece in pieces if piece.unique_id is not None]
        try:
            frame = part.frame(pieces)
            if ids:
                ticket = self._manager.submit(part.name, **frame)
                self._tickets.update(dict.fromkeys(ids, (part, ticket)))
            else:
                self._manager.send(part.name, **frame)
        except Error:
            for unique_id in ids:
                del self._tickets[unique_id]
            self._count(0)
            raise
        self._count(0 if ids else 1)

    def _read(self, part: Part) -> None:
        """Takes results as they come, so that a script may send many before it asks for one."""
        try:
            for result in self._manager.results(part.name):
                self._deliver(part, result)
        except Error as error:
            self._ending = error
        finally:
            with self._changed:
                self._readers -= 1
                self._changed.notify_all()

    def _deliver(self, part: Part, result: Result) -> None:
        if result.frame is None:
            return
        sinks: Sequence[str | None] = part.sinks or [next(iter(self._results))]
        with self._changed:
            if result.error or not result.skipped:
                metadata = part.metadata(result)
                for sink in sinks:
                    payload = part.payload(result, sink)
                    if result.error or payload or not part.sinks:
                        self._keep(part, self._results[sink], _output(result, payload), metadata)
            self._count(-1 if self._sources else 0)

    def _keep(
        self, part: Part, waiting: deque[Delivery], output: MxDataOutput, metadata: Metadata
    ) -> None:
        if len(waiting) == waiting.maxlen:
            self._tell(
                f"stream {part.name!r}: {waiting.maxlen} results are waiting for GetResult, so the "
                "oldest are dropped"
            )
        most = _MOST_RESULTS if self._sources else _MOST_UNASKED_LIVE
        wanted = self.uses_messages or len(waiting) < most
        waiting.append(Delivery(output, metadata if wanted else None))

    def _tell(self, warning: str) -> None:
        if warning not in self._told:
            self._told.add(warning)
            logger.warning("%s", warning)


def _output(result: Result, payload: bytes | None) -> MxDataOutput:
    if result.error:
        return MxDataOutput(int(Code.FAILURE), result.error.encode(errors="replace"))
    made = [found for found in result.inferences if found.model]
    tensors = [tensor for found in made for tensor in found.tensors.values()]
    objects = [replace(found, box=scaled(found.box, result)) for found in result.objects]
    return MxDataOutput(0, payload or b"{}", tensors, objects, result.classes)


def _left(deadline: float) -> float:
    return max(deadline - time.monotonic(), 0)


def _sink_number(name: str) -> int:
    return int(name.removeprefix("appsink"))


def _lacks(part: Part, port: str) -> bool:
    return any(part.waiting.values()) and not part.waiting[port]
