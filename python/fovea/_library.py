"""Opening libfovea, and the habits of its calls: ownership, text, statuses, waits and the log."""

import atexit
import ctypes
import functools
import logging
import math
import operator
import os
import threading
import time
from collections.abc import Callable
from ctypes import POINTER, c_bool, c_char_p, c_double, c_int, c_size_t, c_void_p
from importlib.util import find_spec
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from . import _structs as s
from ._errors import BadDataError, EndOfStream, Error, FailedError, InvalidError, Timeout

_PACKAGE = Path(__file__).resolve().parent
# A wheel carries its own prefix. In a checkout, the build folder is laid out as one.
PREFIX = _PACKAGE / "_prefix"
if not PREFIX.is_dir():
    PREFIX = Path(os.environ.get("FOVEA_BUILD", _PACKAGE / "../../build")).resolve()
# ONNX Runtime reads this as it loads. Set here, it is also in what `os.environ` gives to children.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
# NVIDIA's wheels, of the extra `cuda` or of PyTorch, share one namespace package.
for _folder in getattr(find_spec("nvidia"), "submodule_search_locations", None) or ():
    if Path(_folder, "cu13").is_dir() and Path(_folder, "cudnn").is_dir():
        os.environ.setdefault("FOVEA_NVIDIA_LIBRARIES", _folder)
_PATH = str(PREFIX / "lib" / "libfovea.so.1")

_SIGNAL_CHECK_SECONDS = 0.05
_FOREVER = -1.0
_EXCEPTIONS: dict[int, type[Error]] = {
    s.FV_END: EndOfStream,
    s.FV_TIMEOUT: Timeout,
    s.FV_BAD_DATA: BadDataError,
    s.FV_INVALID: InvalidError,
}

_LogHandler = ctypes.CFUNCTYPE(None, c_int, c_char_p, c_void_p)
_handle, _out, _status = c_void_p, POINTER(c_void_p), c_int

# Each signature is the result's type, and then the arguments'.
# These run without the GIL: they may wait, work for long, or log.
WORKING: dict[str, tuple[Any, ...]] = {
    "fv_set_log_handler": (None, _LogHandler, c_void_p),
    "fv_pipeline_load_file": (_status, c_char_p, POINTER(s.fv_load_options), _out),
    "fv_pipeline_load_text": (_status, c_char_p, POINTER(s.fv_load_options), _out),
    "fv_pipeline_capture_results": (_status, _handle),
    "fv_pipeline_to_dot": (c_void_p, _handle),
    "fv_pipeline_list_files": (_status, _handle, c_size_t, s.FileCallback, c_void_p),
    "fv_pipeline_merge_parts": (_status, _handle, c_size_t, c_size_t, POINTER(c_char_p), c_char_p),
    "fv_pipeline_unref": (None, _handle),
    "fv_manager_new": (_handle,),
    "fv_manager_free": (None, _handle),
    "fv_manager_add": (_status, _handle, _handle, c_char_p),
    "fv_manager_set_part": (_status, _handle, c_char_p, POINTER(s.fv_part)),
    "fv_manager_start": (_status, _handle, c_char_p),
    "fv_manager_wait": (_status, _handle, c_char_p, c_double),
    "fv_manager_drain": (_status, _handle, c_char_p, c_double),
    "fv_manager_stop": (_status, _handle, c_char_p, c_double),
    "fv_manager_remove": (_status, _handle, c_char_p, c_double),
    "fv_manager_send": (_status, _handle, c_char_p, POINTER(s.fv_input), c_double, _out),
    "fv_manager_receive": (_status, _handle, c_char_p, c_double, _out),
    "fv_manager_statistics": (_status, _handle, c_char_p, POINTER(s.fv_stream_statistics)),
    "fv_manager_step_statistics": (
        _status,
        _handle,
        c_char_p,
        c_size_t,
        POINTER(s.fv_step_statistics),
    ),
    "fv_ticket_wait": (_status, _handle, c_double, _out),
    "fv_ticket_free": (None, _handle),
    "fv_packet_free": (None, _handle),
    "fv_packet_to_json": (c_void_p, _handle),
    "fv_inference_unref": (None, _handle),
    "fv_picture_decode": (_status, c_void_p, c_size_t, _out),
    "fv_image_new": (_status, POINTER(s.fv_image_info), _out, POINTER(s.fv_pixels)),
    "fv_image_pixels": (_status, _handle, POINTER(s.fv_pixels)),
    "fv_image_convert": (_status, _handle, c_int, _out),
    "fv_image_unref": (None, _handle),
}
# These keep it, since getting it back from a busy thread takes far longer than they do.
INSTANT: dict[str, tuple[Any, ...]] = {
    "fv_version": (c_char_p,),
    "fv_error_message": (c_char_p,),
    "fv_free": (None, c_void_p),
    "fv_pipeline_stream_count": (c_size_t, _handle),
    "fv_pipeline_stream_name": (c_char_p, _handle, c_size_t),
    "fv_pipeline_step": (POINTER(s.fv_plugin), _handle, c_size_t, c_size_t, POINTER(c_char_p)),
    "fv_pipeline_step_info": (c_bool, _handle, c_size_t, c_size_t, POINTER(s.fv_step_info)),
    "fv_thread_count": (c_int,),
    "fv_packet_frame": (POINTER(s.fv_frame), _handle),
    "fv_packet_source_image": (_handle, _handle),
    "fv_packet_image": (_handle, _handle, POINTER(s.fv_transform)),
    "fv_packet_object": (POINTER(s.fv_object), _handle, c_size_t),
    "fv_packet_class": (POINTER(s.fv_attribute), _handle, c_size_t),
    "fv_packet_class_map": (POINTER(s.fv_class_map), _handle),
    "fv_packet_payload": (POINTER(s.fv_payload), _handle, c_size_t),
    "fv_pipeline_input_tensor": (c_char_p, _handle, c_size_t, c_size_t),
    "fv_packet_shape": (POINTER(s.fv_shape), _handle, c_size_t),
    "fv_packet_event": (POINTER(s.fv_event), _handle, c_size_t),
    "fv_packet_inference": (POINTER(s.fv_inference), _handle, c_size_t),
    "fv_object_attribute": (POINTER(s.fv_attribute), POINTER(s.fv_object), c_size_t),
    "fv_object_embedding": (POINTER(s.fv_embedding), POINTER(s.fv_object), c_size_t),
    "fv_packet_embedding": (POINTER(s.fv_embedding), _handle, c_size_t),
    "fv_object_corners": (POINTER(s.fv_point), POINTER(s.fv_object)),
    "fv_object_mask": (POINTER(s.fv_mask), POINTER(s.fv_object)),
    "fv_object_limb": (POINTER(s.fv_limb), POINTER(s.fv_object), c_size_t),
    "fv_mask_area": (ctypes.c_int64, s.fv_mask),
    "fv_inference_ref": (_handle, POINTER(s.fv_inference)),
    "fv_model_name": (c_char_p, _handle),
    "fv_image_ref": (_handle, _handle),
    "fv_image_describe": (POINTER(s.fv_image_info), _handle),
}


def _bind() -> SimpleNamespace:
    try:
        # Loaded along with GStreamer's libunwind, the C++ library would throw through that, and a
        # C++ extension that is imported later would abort at its first exception.
        ctypes.CDLL("libstdc++.so.6")
        tables = [(ctypes.CDLL(_PATH), WORKING), (ctypes.PyDLL(_PATH), INSTANT)]
    except OSError as error:
        fix = (
            "install the system package that has that library (see docs/python.md)"
            if os.path.exists(_PATH)
            else "run ./dev build, or install the package with pip"
        )
        raise ImportError(f"cannot load Fovea's library: {error}; {fix}") from None
    functions = {}
    for library, signatures in tables:
        for name, (result, *arguments) in signatures.items():
            function = functions[name] = library[name]
            function.restype, function.argtypes = result, arguments
    return SimpleNamespace(**functions)


c = _bind()


def share_symbols() -> None:
    """Lets plugins load that were not linked to libfovea.

    It is not the default: the system's FFmpeg and libjpeg become global with it, and can then
    displace the copies that OpenCV's and Pillow's wheels bring.
    """
    ctypes.CDLL(_PATH, mode=os.RTLD_GLOBAL)


_untrack = ctypes.PYFUNCTYPE(None, ctypes.py_object)(("PyObject_GC_UnTrack", ctypes.pythonapi))


class Handle(c_void_p):
    """A reference that Python owns. Empty, it serves as the `T **` for a call to fill."""

    def __init__(self, release: Callable[[c_void_p], None], address: int | None = None) -> None:
        super().__init__(address)
        self._release = functools.partial(release, c_void_p.from_address(ctypes.addressof(self)))
        # The collector finalises a cycle in any order, and would release this while a generator's
        # `finally` or a `__del__` can still use it. Hidden from it, this goes only with its owner.
        _untrack(self)

    # No Python code runs in it, or a Ctrl-C that came just then would be printed and ignored.
    __del__ = property(operator.attrgetter("_release"))

    def __reduce__(self) -> Any:
        raise TypeError("this is the library's memory; copy to_dict() or the arrays instead")


def encode(text: str | bytes | os.PathLike[str]) -> bytes:
    encoded = os.fsencode(text)
    if b"\0" in encoded:
        raise InvalidError("a name, a value or a pipeline's text cannot hold a NUL character")
    return encoded


def decode(text: bytes) -> str:
    return text.decode(errors="replace")


def decode_optional(text: bytes | None) -> str | None:
    return None if text is None else decode(text)


def take_text(address: int) -> str:
    """Frees a `char *` that the library handed over."""
    owned = Handle(c.fv_free, address)
    return decode(ctypes.string_at(owned))


def version() -> str:
    return decode(c.fv_version())


def check(status: int) -> None:
    if status != s.FV_OK:
        raise _EXCEPTIONS.get(status, FailedError)(decode(c.fv_error_message()))


def wait_for(attempt: Callable[[float], int], timeout: float | None) -> int:
    """The status of a call that waits for up to the seconds that it is given.

    Python handles signals on the main thread, and only between calls, so there a long wait is made
    of short ones.
    """
    if timeout is not None and not timeout >= 0:
        raise InvalidError(f"a timeout cannot be {timeout}; give seconds, or None for no limit")
    left = math.inf if timeout is None else timeout
    if threading.current_thread() is not threading.main_thread():
        return attempt(_FOREVER if left == math.inf else left)
    deadline = time.monotonic() + left
    while True:
        status = attempt(min(left, _SIGNAL_CHECK_SECONDS))
        left = deadline - time.monotonic()
        if status != s.FV_TIMEOUT or left <= 0:
            return status


logger = logging.getLogger("fovea")


def _log(level: int, message: bytes, _user: int | None) -> None:
    getattr(logger, s.LOG_LEVELS[level])("%s", decode(message))


_log_handler = _LogHandler(_log)
c.fv_set_log_handler(_log_handler, None)
# A stream that was left behind must not call into an interpreter that is going away.
atexit.register(c.fv_set_log_handler, _LogHandler(), None)
