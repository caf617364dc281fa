"""Opening libfovea, and the habits of its calls: ownership, text, statuses, waits and the log.

`c` has every function and constant of the headers, through the binding that the build generates.
"""

import atexit
import ctypes
import functools
import itertools
import logging
import math
import operator
import os
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from importlib.util import find_spec, module_from_spec, spec_from_file_location
from pathlib import Path
from typing import Any

from ._errors import BadDataError, EndOfStream, Error, FailedError, InvalidError, Timeout

Pointer = Any  # cffi's, whose type is known only at run time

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
# In a C program that has started Python for its steps, the library that is already running.
_HOST_LIBRARY: str | None = getattr(sys.modules["fovea"], "_host_library", None)
_PATH = _HOST_LIBRARY or str(PREFIX / "lib" / "libfovea.so.1")
_BINDING = Path(_PATH).parent / "fovea" / "python" / "binding.py"

_SIGNAL_CHECK_SECONDS = 0.05


def _open() -> tuple[Any, Any, dict[str, object]]:
    try:
        # Loaded along with GStreamer's libunwind, the C++ library would throw through that, and a
        # C++ extension that is imported later would abort at its first exception.
        ctypes.CDLL("libstdc++.so.6")
        ctypes.CDLL(_PATH)  # never closed, unlike cffi's, since its threads may outlive the module
    except OSError as error:
        fix = (
            "install the system package that has that library (see docs/install.md)"
            if os.path.exists(_PATH)
            else "run ./dev build, or install the package with pip"
        )
        raise ImportError(f"cannot load Fovea's library: {error}; {fix}") from None
    spec = spec_from_file_location("fovea._binding", _BINDING)
    if not (spec and spec.loader and _BINDING.exists()):
        raise ImportError(f"{PREFIX} was built without cffi; install that, and run ./dev build")
    binding = module_from_spec(spec)
    try:
        spec.loader.exec_module(binding)
    except ModuleNotFoundError:
        raise ImportError("Fovea needs cffi; install it with: pip install cffi") from None
    return binding.ffi, binding.ffi.dlopen(_PATH), binding.constants


ffi, _symbols, _constants = _open()


class _Namespace:
    """Makes each of its attributes when it is first asked for."""

    def __init__(self, make: Callable[[str], object]) -> None:
        self._make = make

    def __getattr__(self, name: str) -> Any:
        made = vars(self)[name] = self._make(name)
        return made


def _keeping_the_gil(name: str) -> Callable[..., Any]:
    """cffi releases it around every call, and only ctypes offers not to."""
    cast, word = ffi.cast, ffi.typeof("uintptr_t")
    signature = ffi.typeof(getattr(c, name))
    if not all(kind.kind == "pointer" or _is_integer(kind) for kind in signature.args):
        raise TypeError(f"{name} takes more than pointers and integers")
    result = signature.result
    if not (result.kind == "pointer" or _is_integer(result)):
        raise TypeError(f"{name} gives neither a pointer nor an integer")
    prototype = ctypes.PYFUNCTYPE(ctypes.c_size_t, *[ctypes.c_size_t] * len(signature.args))
    call = prototype(int(cast(word, getattr(c, name))))

    # C leaves the bits above a narrow result undefined, and a cast to _Bool would read them.
    mask = (1 << 8 * ffi.sizeof(result)) - 1

    def getter(*arguments: Any) -> Any:
        return cast(result, call(*[int(cast(word, item)) for item in arguments]) & mask)

    return getter if result.kind == "pointer" else lambda *arguments: int(getter(*arguments))


def _is_integer(kind: Any) -> bool:
    return kind.kind in ("primitive", "enum") and kind.cname not in ("float", "double")


c = _Namespace(lambda name: _constants[name] if name in _constants else getattr(_symbols, name))
# The same functions, for getters that neither wait nor log. They keep the GIL, since getting it
# back from a busy thread takes 5 ms, and a result is read with several calls for each object.
peek = _Namespace(_keeping_the_gil)


def share_symbols() -> None:
    """Lets plugins load that were not linked to libfovea.

    It is not the default: the system's FFmpeg and libjpeg become global with it, and can then
    displace the copies that OpenCV's and Pillow's wheels bring.
    """
    ctypes.CDLL(_PATH, mode=os.RTLD_GLOBAL)


_untrack = ctypes.PYFUNCTYPE(None, ctypes.py_object)(("PyObject_GC_UnTrack", ctypes.pythonapi))


def own(pointer: Pointer, release: Callable[[Pointer], object]) -> Pointer:
    """The same pointer, which is released when Python drops it.

    `release` must run no Python code, or a Ctrl-C that came just then would be printed and ignored.
    """
    owned = ffi.gc(pointer, release)
    # The collector finalises a cycle in any order, and would release this while a generator's
    # `finally` or a `__del__` can still use it. Hidden from it, this goes only with its owner.
    _untrack(owned)
    return owned


def take(function: Any, *arguments: object, release: Callable[[Pointer], object]) -> Pointer:
    """Owns what a function puts in its last argument, a `T **`."""
    made = ffi.new(ffi.typeof(function).args[-1])
    check(function(*arguments, made))
    return own(made[0], release)


def keeping(pointer: Pointer, needed: object) -> Pointer:
    """The same pointer, which keeps `needed` alive."""
    return own(pointer, functools.partial(operator.is_, needed))


def new(struct: str, /, **fields: object) -> Pointer:
    """As FV_OPTIONS: a struct with its `struct_size`, and zero for what is left out or None.

    A string is given as bytes, and a list of them that ends in NULL as a list of bytes. The struct
    keeps those alive, and whatever else it points to.
    """
    pointer, needed = ffi.new(f"{struct} *"), []
    if hasattr(pointer, "struct_size"):
        pointer.struct_size = ffi.sizeof(struct)
    for name, value in fields.items():
        if isinstance(value, bytes):
            value = ffi.new("char[]", value)
        elif isinstance(value, list) and ffi.typeof(getattr(pointer, name)).cname == "char * *":
            value = new_texts(value)
        if value is not None:
            setattr(pointer, name, value)
            needed.append(value)
    return keeping(pointer, needed)


def new_texts(texts: Iterable[str | bytes | os.PathLike[str]]) -> Pointer:
    """A `char **` that ends in NULL."""
    strings = [ffi.new("char[]", encode(item)) for item in texts]
    return keeping(ffi.new("char *[]", [*strings, ffi.NULL]), strings)


def encode(text: str | bytes | os.PathLike[str]) -> bytes:
    encoded = os.fsencode(text)
    if b"\0" in encoded:
        raise InvalidError("a name, a value or a pipeline's text cannot hold a NUL character")
    return encoded


def decode(string: Pointer) -> str:
    """A `char *`, which is empty if NULL."""
    return text(string) or ""


def text(string: Pointer) -> str | None:
    return ffi.string(string).decode(errors="replace") if string else None


def decode_path(string: Pointer) -> str:
    """As `decode`, for what must give the same bytes again."""
    return os.fsdecode(ffi.string(string)) if string else ""


def take_text(string: Pointer) -> str:
    """Frees a `char *` that the library handed over."""
    return decode(own(string, c.fv_free))


def each(getter: Callable[[Pointer, int], Pointer], owner: Pointer) -> Iterator[Pointer]:
    """The pointers that a getter by index gives before NULL."""
    return itertools.takewhile(bool, (getter(owner, index) for index in itertools.count()))


def words(enum: str, prefix: str = "FV_") -> dict[int, Any]:
    """By number, an enum's names in lower case."""
    names = ffi.typeof(enum).elements
    return {number: name.removeprefix(prefix).lower() for number, name in names.items()}


def version() -> str:
    return decode(c.fv_version())


_EXCEPTIONS: dict[int, type[Error]] = {
    c.FV_END: EndOfStream,
    c.FV_TIMEOUT: Timeout,
    c.FV_BAD_DATA: BadDataError,
    c.FV_INVALID: InvalidError,
}


# Its `error` is a Ctrl-C that came in a callback, and so made this thread's call fail.
interrupted = threading.local()


def check(status: int) -> None:
    if status != c.FV_OK:
        if error := vars(interrupted).pop("error", None):
            raise error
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
        return attempt(c.FV_FOREVER if left == math.inf else left)
    deadline = time.monotonic() + left
    while True:
        status = attempt(min(left, _SIGNAL_CHECK_SECONDS))
        left = deadline - time.monotonic()
        if status != c.FV_TIMEOUT or left <= 0:
            return status


logger = logging.getLogger("fovea")
_LOG_LEVELS = words("fv_log_level", "FV_LOG_")


def _log(level: int, message: Pointer, _user: Pointer) -> None:
    getattr(logger, _LOG_LEVELS[level])("%s", decode(message))


_log_handler = ffi.callback("fv_log_fn", _log)
if not _HOST_LIBRARY:
    c.fv_set_log_handler(_log_handler, ffi.NULL)
    # A stream that was left behind must not call into an interpreter that is going away.
    atexit.register(c.fv_set_log_handler, ffi.NULL, ffi.NULL)
