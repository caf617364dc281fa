"""The library's calls to steps and decoders in Python. See fovea-private/python.h."""

from __future__ import annotations

import atexit
import contextlib
import ctypes
import functools
import gc
import io
import os
import stat
import threading
import traceback
from collections.abc import Callable
from typing import Any

from . import _plugin_files
from ._detections import as_detections
from ._errors import InvalidError
from ._frame import Frame
from ._library import Pointer, c, decode_path, encode, ffi, own, peek
from ._result import read_inference
from ._steps import Definition, definitions


class Cancelled(BaseException):
    """Raised in a step whose stream has stopped, and no longer waits for it."""


_raise_in_thread = ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.c_ulong, ctypes.py_object)(
    ("PyThreadState_SetAsyncExc", ctypes.pythonapi)
)


class _Instance:
    """One step of one stream."""

    def __init__(self) -> None:
        self.definition: Definition | None = None
        self.step: Any = None
        self._lock = threading.Lock()
        self._thread: int | None = None  # while it is in the user's code
        self._cancelled = False

    def start(self, definition: Definition, state: Pointer) -> None:
        with self._lock:
            if self._cancelled:  # so the state may be gone
                raise Cancelled
            self.definition = definition
            bound = functools.partial(definition.target, **definition.read(state))
        self.step = self.run(bound) if isinstance(definition.target, type) else bound

    def run(self, work: Callable[[], object]) -> Any:
        try:
            with self._lock:
                if self._cancelled:
                    raise Cancelled
                self._thread = threading.get_ident()
            return work()
        finally:
            with self._lock:
                self._thread = None

    def cancel(self) -> None:
        """Code that is busy or asleep gets the exception at its next line of Python."""
        with self._lock:
            if self._thread and not self._cancelled:
                _raise_in_thread(self._thread, Cancelled)
            self._cancelled = True


_instances: dict[int, _Instance] = {}


def _load(call: Pointer) -> int:
    try:
        exports = _plugin_files.load(decode_path(call.path))
    except InvalidError as error:
        return _fail(c.FV_INVALID, str(error).replace("\n", " "))
    call.module = (c.FV_ABI_VERSION, exports, exports + len(exports))
    return _OK


def _check(call: Pointer) -> int:
    """For what the library's types cannot say, such as that a list's numbers are whole."""
    for item in definitions[call.definition.number].properties:
        try:
            item.read(call.state)
        except (InvalidError, OverflowError) as error:
            message = ffi.new("char[]", encode(f"'{item.name}' {error}"))
            return int(c.fv_node_reject(call.node, encode(item.name), b"%s", message))
    return _OK


def _start(call: Pointer) -> int:
    instance = _instances.setdefault(call.instance, _Instance())
    instance.start(definitions[call.definition.number], call.state)
    return _OK


def _process(call: Pointer) -> int:
    instance = _instances[call.instance]
    assert instance.definition
    packet = own(peek.fv_python_copy_packet(call.packet), c.fv_packet_free)
    frame = Frame(packet, instance.definition)
    edits = frame._edits
    try:
        returned = instance.run(functools.partial(instance.step, frame))
    finally:
        edits.open = False
    if returned is not None and returned is not frame:
        raise TypeError(
            f"it returned {type(returned).__name__}, and a step returns nothing; change the frame, "
            "as with frame.add_all(), frame.keep() or frame.meta"
        )
    if edits.made:
        call.edited = peek.fv_packet_copy(packet)
    return int(c.FV_SKIP) if edits.skips else _OK


def _cancel(call: Pointer) -> int:
    if instance := _instances.get(call.instance):
        instance.cancel()
    return _OK


def _close(call: Pointer) -> int:
    # A call that is still asleep, or a start that has yet to begin, must not go on after this.
    instance = _instances.setdefault(call.instance, _Instance())
    instance.cancel()
    if instance.definition:
        del _instances[call.instance]
        getattr(instance.step, "close", lambda: None)()
    return _OK


def _decode(call: Pointer) -> int:
    definition = definitions[call.definition.number]
    returned = definition.target(read_inference(call.inference), **definition.read(call.state))
    if returned is None:
        raise TypeError("it returned None; return boxes, scores, class_ids")
    found = as_detections(returned)
    if found.masks is not None:
        raise InvalidError("a decoder in Python cannot give masks; add them in a step")
    if (found.class_ids < 0).any() and set(found.labels) != {"object"}:
        raise InvalidError(
            "a decoder gives class_ids, not labels; list those in the card's `labels`"
        )
    # A box with no class is of the card's first.
    class_ids, keypoints = found.class_ids.clip(0), found.keypoints
    corners = None if found.corners is None else found.corners.astype(float)
    c.fv_python_add_candidates(
        call.sink,
        len(found),
        ffi.from_buffer("fv_box[]", found.boxes),
        ffi.from_buffer("float[]", found.scores),
        ffi.from_buffer("int32_t[]", class_ids),
        ffi.NULL if keypoints is None else ffi.from_buffer("fv_keypoint[]", keypoints),
        0 if keypoints is None else keypoints.shape[1],
        ffi.NULL if corners is None else ffi.from_buffer("fv_point[]", corners),
    )
    return _OK


_OK: int = c.FV_OK
# Each with the status of an exception in it.
_TASKS: dict[int, tuple[Callable[[Pointer], int], int]] = {
    c.FV_PYTHON_LOAD: (_load, c.FV_INVALID),
    c.FV_PYTHON_CHECK: (_check, c.FV_INVALID),
    c.FV_PYTHON_START: (_start, c.FV_FAILED),
    c.FV_PYTHON_PROCESS: (_process, c.FV_BAD_DATA),
    c.FV_PYTHON_CANCEL: (_cancel, c.FV_FAILED),
    c.FV_PYTHON_CLOSE: (_close, c.FV_FAILED),
    c.FV_PYTHON_DECODE: (_decode, c.FV_BAD_DATA),
}


def _fail(status: int, message: str) -> int:
    text = message.replace("\0", "\\0").encode(errors="backslashreplace")
    return int(c.fv_python_fail(status, text))


def _describe(error: BaseException) -> str:
    """The exception, and then its traceback from the user's code on."""
    link, ours = error.__traceback__, os.path.dirname(__file__)
    while link and os.path.dirname(link.tb_frame.f_code.co_filename) == ours:
        link = link.tb_next
    summary = "".join(traceback.format_exception_only(error)).strip()
    lines = traceback.format_exception(type(error), error, link) if link else []
    return f"{summary}\n{''.join(lines)}".strip()


def _handle(call: Pointer) -> int:
    task, failure = _TASKS[call.task]
    try:
        return task(call)
    except Cancelled:
        return int(c.FV_END)
    except BaseException as error:
        return _fail(failure, _describe(error))


def _ignore_cancelled(kind: type[BaseException], error: BaseException, _traceback: object) -> None:
    """One may land just as the call is returning."""
    if kind is not Cancelled:
        traceback.print_exception(error)


_handler = ffi.callback("fv_python_fn", _handle, c.FV_FAILED, _ignore_cancelled)


def _finish() -> None:
    """A call that is still asleep keeps its module alive, whose files would then not be flushed."""
    if c.fv_python_finish():
        return
    for item in gc.get_objects():
        if issubclass(type(item), io.TextIOWrapper | io.BufferedWriter | io.BufferedRandom):
            # A pipe may be what that call is waiting for.
            with contextlib.suppress(OSError, ValueError):
                if stat.S_ISREG(os.fstat(item.fileno()).st_mode):
                    item.flush()


def install() -> None:
    """Before any other use of `atexit` that stops streams, which must come first at exit."""
    c.fv_python_set_handler(_handler)
    atexit.register(_finish)
