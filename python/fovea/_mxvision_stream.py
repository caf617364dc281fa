"""One of mxVision's streams, with its appsrcs and appsinks, over native streams."""

from __future__ import annotations

import contextlib
import itertools
import re
import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Union

from ._errors import EndOfStream, Error, InvalidError, Timeout
from ._library import c, decode_path, ffi, logger
from ._manager import Manager, Ticket
from ._numpy import NDArray, np
from ._pipeline import Pipeline
from ._records import Classification, Object
from ._result import Result

Data = Union[bytes, bytearray, memoryview, "NDArray[Any]", Sequence["NDArray[Any]"]]
Corners = tuple[float, float, float, float]

_FAILURE, _INVALID_PARAMETER, _TIMEOUT = 1001, 1004, 1011
_MOST_LIVE_RESULTS = 256
_POLL_SECONDS = 0.005
_STOP_SECONDS = 10.0


@dataclass
class MxDataOutput:
    errorCode: int = 0
    data: bytes = b"{}"  # what reached the appsink, or the error's text
    # In the place of GetProtobuf:
    tensors: list[NDArray[Any]] = field(default_factory=list)
    objects: list[Object] = field(default_factory=list)
    classes: list[Classification] = field(default_factory=list)

    @property
    def dataSize(self) -> int:
        return len(self.data)


def error_output(error: Error) -> MxDataOutput:
    codes: dict[type[Error], int] = {Timeout: _TIMEOUT, InvalidError: _INVALID_PARAMETER}
    return MxDataOutput(codes.get(type(error), _FAILURE), str(error).encode(errors="replace"))


def _output(result: Result, payload: bytes | None) -> MxDataOutput:
    if result.error:
        return MxDataOutput(_FAILURE, result.error.encode(errors="replace"))
    made = [found for found in result.inferences if found.model]
    tensors = [tensor for found in made for tensor in found.tensors.values()]
    return MxDataOutput(0, payload or b"{}", tensors, result.objects, result.classes)


@dataclass
class _Send:
    picture: bytes | NDArray[Any] | None
    tensors: list[NDArray[Any]]
    unique_id: int | None


class _Part:
    """A native stream. Its ports are in the order in which a frame is put together."""

    def __init__(self, pipeline: Pipeline, name: str) -> None:
        self.name, handle, index = name, pipeline._handle, pipeline.streams.index(name)
        steps: list[str] = []
        step = ffi.new("char **")
        while c.fv_pipeline_step(handle, index, len(steps), step):
            steps.append(decode_path(step[0]))
        names = (c.fv_pipeline_input_tensor(handle, index, at) for at in itertools.count())
        self.tensor_ports = [decode_path(port) for port in itertools.takewhile(bool, names)]
        picture_ports = [steps[0]] if steps[0] != "input" or not self.tensor_ports else []
        self.waiting: dict[str, deque[_Send]] = {
            port: deque() for port in picture_ports + self.tensor_ports
        }
        self.sinks = [step for step in steps if re.fullmatch(r"appsink\d+", step)]

    def payload(self, result: Result, sink: str | None) -> bytes | None:
        if sink in self.sinks:
            return result.payloads.get(sink)
        return next(iter(result.payloads.values()), None)

    def read(self, port: str, data: Data, boxes: list[Corners], unique_id: int | None) -> _Send:
        """Copies it, since the frame may have to wait for its other parts."""
        tensors = [np.array(boxes, np.float32)] if boxes else []
        if isinstance(data, bytes | bytearray | memoryview):
            if port not in self.tensor_ports:
                return _Send(bytes(data), tensors, unique_id)
            if not boxes:
                raise InvalidError(f"'{port}' takes tensors; send NumPy arrays, and not bytes")
            return _Send(None, tensors, unique_id)
        if port not in self.tensor_ports and isinstance(data, np.ndarray):
            return _Send(data.copy(), tensors, unique_id)
        arrays = [data] if isinstance(data, np.ndarray) else data
        return _Send(None, [np.array(array) for array in arrays], unique_id)


class Stream:
    def __init__(self, manager: Manager, pipeline: Pipeline, names: list[str]) -> None:
        self._manager = manager
        self._parts = [_Part(pipeline, name) for name in names]
        fed = [part for part in self._parts if manager.statistics(part.name).takes_input]
        self._sources = dict(sorted((port, part) for part in fed for port in part.waiting))
        sinks = sorted({sink for part in self._parts for sink in part.sinks}, key=_sink_number)
        keys: Sequence[str | None] = sinks
        self._results: dict[str | None, deque[MxDataOutput]] = {
            # A camera that no one listens to must not fill the memory.
            sink: deque(maxlen=None if fed else _MOST_LIVE_RESULTS)
            for sink in keys or [None]
        }
        self._tickets: dict[int, tuple[_Part, Ticket] | None] = {}
        self._readers = 0
        self._told_of_drops = False
        self._ending: Error = EndOfStream("the stream has no more results")
        self._sending = threading.Lock()
        self._changed = threading.Condition()

    def start(self) -> None:
        """Waits until the models are open, as mxVision does, but not for cameras."""
        for part in self._parts:
            self._manager.start(part.name)
            if self._manager.statistics(part.name).gives_results:
                with self._changed:
                    self._readers += 1
                threading.Thread(target=self._read, args=(part,), daemon=True).start()
        for part in self._sources.values():
            while (state := self._manager.statistics(part.name).state) == "starting":
                time.sleep(_POLL_SECONDS)
            if state == "failed":
                self._manager.wait(part.name)

    def close(self) -> None:
        for part in self._parts:
            with contextlib.suppress(Error):
                self._manager.remove(part.name, _STOP_SECONDS)

    def send(
        self, source: int | str, data: Data, boxes: list[Corners], unique_id: int | None
    ) -> None:
        port = dict(enumerate(self._sources)).get(source) if isinstance(source, int) else source
        if port is None or port not in self._sources:
            raise InvalidError(f"there is no appsrc {source!r}; there are {list(self._sources)}")
        part = self._sources[port]
        sent = part.read(port, data, boxes, unique_id)
        with self._sending:
            if unique_id is not None:
                self._tickets[unique_id] = None
            part.waiting[port].append(sent)
            if all(part.waiting.values()):
                self._send_frame(part, [queue.popleft() for queue in part.waiting.values()])

    def receive(self, sink: int, timeout: float) -> MxDataOutput:
        results = dict(enumerate(self._results.values())).get(sink)
        if results is None:
            raise InvalidError(f"there is no appsink {sink!r}; there are {len(self._results)}")
        with self._changed:
            self._wait(lambda: bool(results) or not self._readers, timeout)
            if not results:
                raise self._ending
            return results.popleft()

    def collect(self, unique_id: int, timeout: float) -> MxDataOutput:
        deadline = time.monotonic() + timeout
        with self._changed:
            self._wait(lambda: self._tickets.get(unique_id, True) is not None, timeout)
            claim = self._tickets.get(unique_id)
        if claim is None:
            raise InvalidError(f"no result is due for the id {unique_id}")
        part, ticket = claim
        result = ticket.result(max(deadline - time.monotonic(), 0))
        self._tickets.pop(unique_id, None)
        return _output(
            result, part.payload(result, min(part.sinks, key=_sink_number, default=None))
        )

    def _wait(self, done: Callable[[], bool], timeout: float) -> None:
        if not self._changed.wait_for(done, min(timeout, threading.TIMEOUT_MAX)):
            lacking = [port for port, part in self._sources.items() if _lacks(part, port)]
            cause = f"; nothing has been sent to {', '.join(lacking)}" if lacking else ""
            raise Timeout(f"there is no result yet{cause}")

    def _send_frame(self, part: _Part, sends: list[_Send]) -> None:
        tensors = [tensor for sent in sends for tensor in sent.tensors]
        picture = sends[0].picture
        data, others = (tensors, None) if picture is None else (picture, tensors)
        ids = [sent.unique_id for sent in sends if sent.unique_id is not None]
        if not ids:
            self._manager.send(part.name, data, tensors=others)
            return
        try:
            ticket = self._manager.submit(part.name, data, tensors=others)
            self._tickets.update(dict.fromkeys(ids, (part, ticket)))
        except Error:
            for unique_id in ids:
                del self._tickets[unique_id]
            raise
        finally:
            with self._changed:
                self._changed.notify_all()

    def _read(self, part: _Part) -> None:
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

    def _deliver(self, part: _Part, result: Result) -> None:
        if result.frame is None or (result.skipped and not result.error):
            return
        sinks: Sequence[str | None] = part.sinks or [next(iter(self._results))]
        with self._changed:
            for sink in sinks:
                payload = part.payload(result, sink)
                if result.error or payload or not part.sinks:
                    self._keep(part, self._results[sink], _output(result, payload))
            self._changed.notify_all()

    def _keep(self, part: _Part, waiting: deque[MxDataOutput], output: MxDataOutput) -> None:
        if len(waiting) == waiting.maxlen and not self._told_of_drops:
            self._told_of_drops = True
            logger.warning(
                "stream %r: %d results are waiting for GetResult, so the oldest are dropped",
                part.name,
                waiting.maxlen,
            )
        waiting.append(output)


def _sink_number(name: str) -> int:
    return int(name.removeprefix("appsink"))


def _lacks(part: _Part, port: str) -> bool:
    return any(part.waiting.values()) and not part.waiting[port]
