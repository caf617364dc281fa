"""One model as a function of a picture, over a stream that it sets up for itself."""

from __future__ import annotations

import contextlib
import functools
import os
import re
import threading
from collections import OrderedDict, deque
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Literal, overload

from ._errors import BadDataError, FailedError, InvalidError, Timeout
from ._image import describe
from ._library import c, check, decode, ffi, own, wait_for
from ._manager import Manager, Ticket, claim_threads
from ._numpy import NDArray, np
from ._pictures import Picture, is_several, load
from ._pipeline import Inputs, PathLike, to_yaml
from ._result import Result
from ._run import Run, run
from ._task import RAW, plan

_STREAM = "model"
_KEPT_STREAMS = 8  # one for each set of keywords that was used lately
_PICTURES_IN_FLIGHT = 64
_LONGEST_QUEUE = 100_000  # so that `submit` never holds up an event loop
_START_CHECK_SECONDS = 0.005
# These keep no pixels, and but for `as_image` leave the current image alone.
_TASKS_THAT_BORROW = ("boxes", "classify", "embed", "read_text", "keypoints", "segment", RAW)
_REVERSED: dict[str, Literal["bgr", "rgb"]] = {"bgr": "rgb", "rgb": "bgr"}
# Arrays that a model may still be reading, since their calls were interrupted.
_abandoned: list[object] = []


class Model:
    """A model with the steps that feed and read it. It is safe from any thread.

    result = fovea.Model("yolo11n.onnx")("photo.jpg", min_score=0.5)
    """

    def __init__(
        self,
        model: PathLike,
        /,
        *,
        task: str | None = None,
        device: str | None = None,
        **options: Any,
    ) -> None:
        """Loads it, and downloads a card's weights if need be.

        model: a card's name, a card's path, or a model file.
        task: the step that reads it, such as "boxes", "classify" or "embed", or "tensors" for
            none. By default it goes by the model.
        device: "auto", "cpu" or "cuda:N".
        options: properties of that step, such as `min_score`, and of `infer`, such as `tiles`; and
            keys of a card, such as `input` and `threads`.
        """
        self._name, self._device = os.fspath(model), device
        # A later call may set up another stream, from another working folder.
        is_file = "." in self._name and os.path.isfile(self._name)
        self._model = (os.path.abspath(self._name) if is_file else self._name).replace("${", "$${")
        if not isinstance(options.get("input", {}), Mapping):
            raise TypeError("`input` is a dict of a card's keys; to give pictures, call the model")
        keys = {key: value for key, value in options.items() if key in ("input", "engine")}
        if isinstance(options.get("output"), Mapping):
            keys["output"] = options["output"]
        with _without_places():
            chosen = plan({"model": self._name, **keys}, task)
        self.task: str = chosen.task
        self._options = {**options, **chosen.card}
        self._managers: OrderedDict[str, Manager] = OrderedDict()
        self._lock = threading.Lock()
        self._manager({})

    @overload
    def __call__(
        self, pictures: Picture, /, *, format: Literal["bgr", "rgb"] = "bgr", **options: Any
    ) -> Result: ...

    @overload
    def __call__(
        self,
        pictures: Iterable[Picture],
        /,
        *,
        format: Literal["bgr", "rgb"] = "bgr",
        **options: Any,
    ) -> list[Result]: ...

    def __call__(
        self, pictures: Any, /, *, format: Literal["bgr", "rgb"] = "bgr", **options: Any
    ) -> Result | list[Result]:
        """The result for a picture, or a list of them for several, which run side by side.

        A corrupt picture raises BadDataError; among several, it is only its result's `error`.
        format: the order of an array's channels.
        options: as the constructor's, for this call alone.
        """
        manager = self._manager(options)
        try:
            sets_image = "as_image" in options or "as_image" in self._options
            if self.task in _TASKS_THAT_BORROW and not sets_image and _has_dense_rows(pictures):
                return _infer_in_place(manager, pictures, format)
            if is_several(pictures):
                return list(_each_result(manager, pictures, format))
            return _checked(_submit(manager, pictures, format).result())
        except FailedError:
            with self._lock:  # the next call gets a new stream
                self._managers.pop(to_yaml(options), None)
            raise

    def submit(
        self, picture: Picture, /, *, format: Literal["bgr", "rgb"] = "bgr", **options: Any
    ) -> Ticket:
        """Returns without waiting for the model: `await` the ticket, or ask for its `result()`."""
        return _submit(self._manager(options), picture, format)

    def run(self, input: Inputs, /, **options: Any) -> Run:
        """The results for a video, a camera, a folder or a glob, as `fovea.run` gives them."""
        steps = [{"decode": {"uri": "${input}"}}, *self._steps(options)]
        with _without_places():
            return run({"streams": {_STREAM: steps}}, input=input, device=self._device)

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process loads the model for itself."""
        options = {"task": self.task, "device": self._device, **self._options}
        return functools.partial(Model, self._model.replace("$${", "${"), **options), ()

    def __repr__(self) -> str:
        return f"<fovea.Model {self._name!r} task={self.task!r}>"

    def _steps(self, options: Mapping[str, Any]) -> list[object]:
        infer: dict[str, Any] = {"model": self._model}
        reader: dict[str, Any] = {}
        if "device" in options:
            raise TypeError("`device` is for the model as a whole; give it to Model()")
        for key, value in {**self._options, **options}.items():
            if isinstance(value, Mapping):
                value = {**self._options.get(key, {}), **value}
            (infer if self.task == RAW or _is_for_infer(key, value) else reader)[key] = value
        if self.task == "keypoints":
            # That step is for the crops of a detector's objects. Here the picture is the crop.
            infer["output"] = {"decoder": "single-pose", **infer.get("output", {})}
            return [{"infer": infer}, {"boxes": reader}]
        return [{"infer": infer}] + ([] if self.task == RAW else [{self.task: reader}])

    def _manager(self, options: Mapping[str, Any]) -> Manager:
        """The streams of all of them share the loaded model."""
        claim_threads()
        key = to_yaml(options) if options else "{}"
        with self._lock:
            if key in self._managers:
                self._managers.move_to_end(key)
                return self._managers[key]
        steps = [{"input": {"queue": _LONGEST_QUEUE}}, *self._steps(options), "output"]
        manager = Manager()
        with _without_places():
            manager.load({"streams": {_STREAM: steps}}, device=self._device)
        manager.start()
        while manager.statistics(_STREAM).state != "running":
            with contextlib.suppress(Timeout):
                manager.wait(timeout=_START_CHECK_SECONDS)
        with self._lock:
            self._managers[key] = manager
            if len(self._managers) > _KEPT_STREAMS:
                self._managers.popitem(last=False)
        return manager


def _submit(manager: Manager, picture: object, format: Literal["bgr", "rgb"]) -> Ticket:
    data, source = load(picture)
    ticket = manager.submit(_STREAM, data, format=format, source=source)
    ticket._needed = manager
    return ticket


def _each_result(
    manager: Manager, pictures: Iterable[Picture], format: Literal["bgr", "rgb"]
) -> Iterator[Result]:
    tickets: deque[Ticket] = deque()
    for picture in pictures:
        tickets.append(_submit(manager, picture, format))
        if len(tickets) == _PICTURES_IN_FLIGHT:
            yield tickets.popleft().result()
    yield from (ticket.result() for ticket in tickets)


def _checked(result: Result) -> Result:
    if result.error:
        raise BadDataError(f"{result.source}: {result.error}" if result.source else result.error)
    return result


def _has_dense_rows(value: object) -> bool:
    """As in a whole colour picture, a crop of one, or one with its channels reversed."""
    if not isinstance(value, np.ndarray) or value.shape[2:] != (3,) or value.dtype.char != "B":
        return False
    row, pixel, channel = value.strides
    return pixel == 3 and channel in (1, -1) and row >= 3 * value.shape[1] and value.size > 0


def _infer_in_place(
    manager: Manager, array: NDArray[np.uint8], format: Literal["bgr", "rgb"]
) -> Result:
    """The model reads the caller's array, so that another core can make the result's copy."""
    if array.strides[2] < 0:
        array, format = array[..., ::-1], _REVERSED.get(format, format)
    pixels = ffi.from_buffer("uint8_t[]", array[0])
    call = ffi.new("fv_call *", (describe(array, format), pixels, array.strides[0]))
    attempt = functools.partial(c.fv_manager_call, manager._handle, _STREAM.encode(), call)
    try:
        check(wait_for(attempt, None))
    except BaseException:
        if call.ticket:
            _abandoned.append(pixels)
        c.fv_ticket_free(call.ticket)
        c.fv_image_unref(call.copy)
        c.fv_packet_free(call.result)
        raise
    result = Result(own(call.result, c.fv_packet_free))
    return _checked(result) if call.failed else result


def _is_for_infer(key: str, value: object) -> bool:
    """A card's `output` is a map. That of a step is the name of a tensor."""
    return isinstance(value, Mapping) if key == "output" else key in _keys_of_infer()


@functools.cache
def _keys_of_infer() -> frozenset[str]:
    catalog, infer = own(c.fv_catalog_new(), c.fv_catalog_free), ffi.new("fv_plugin **")
    check(c.fv_catalog_find_plugin(catalog, b"infer", infer))
    tables = infer[0].properties, c.fv_card_keys(c.FV_CARD_RUNNING)
    names = {decode(row.name) for table in tables for row in table.items[0 : table.count]}
    return frozenset(names | {"input", "engine"})


@contextlib.contextmanager
def _without_places() -> Iterator[None]:
    """The lines and columns are those of a pipeline that the caller never saw."""
    try:
        yield
    except InvalidError as error:
        raise InvalidError(re.sub(r"(?m)^pipeline[:\d]*: error: ", "", str(error))) from None
