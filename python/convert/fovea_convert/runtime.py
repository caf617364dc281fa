"""The ONNX Runtime that Fovea loads, through its C API.

Python's package is seldom the same version. What a newer one saves, an older one may refuse, and
their speeds differ.
"""

import ctypes
import os
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from ctypes import POINTER, byref, c_char_p, c_int64, c_size_t, c_void_p
from enum import IntEnum
from pathlib import Path
from typing import Any

from numpy.typing import NDArray
from onnx import helper

from .messages import Failure

API_VERSION = 20
LOG_FATAL_ONLY = 4
TIMINGS = 9
TIMING_SECONDS = 2

# Places in the table of functions, OrtApi, which only ever grows at its end.
PLACES = {
    "GetErrorMessage": 2,
    "CreateEnv": 3,
    "DisableTelemetryEvents": 6,
    "CreateSession": 7,
    "Run": 9,
    "CreateSessionOptions": 10,
    "SetOptimizedModelFilePath": 11,
    "SetSessionGraphOptimizationLevel": 23,
    "SetIntraOpNumThreads": 24,
    "CreateTensorWithDataAsOrtValue": 49,
    "CreateCpuMemoryInfo": 69,
    "ReleaseSession": 95,
    "ReleaseValue": 96,
    "ReleaseSessionOptions": 100,
    "AddSessionConfigEntry": 130,
}


class Level(IntEnum):
    BASIC = 1  # leaves only standard operators
    EXTENDED = 2  # fuses them into ONNX Runtime's own, for any CPU
    ALL = 99  # lays weights out for this CPU's vectors


class Runtime:
    def __init__(self, path: str) -> None:
        self.library = ctypes.CDLL(path)
        self.library.OrtGetApiBase.restype = POINTER(c_void_p)
        base = self.library.OrtGetApiBase()
        self.api = ctypes.CFUNCTYPE(POINTER(c_void_p), ctypes.c_uint32)(base[0])(API_VERSION)
        self.version: str = ctypes.CFUNCTYPE(c_char_p)(base[1])().decode()
        self.environment = self.create("CreateEnv", LOG_FATAL_ONLY, b"fovea")
        self.call("DisableTelemetryEvents", self.environment)

    def function(self, name: str, result: Any = None) -> Any:
        return ctypes.CFUNCTYPE(result)(self.api[PLACES[name]])

    def call(self, name: str, *arguments: object) -> None:
        if status := self.function(name, c_void_p)(*arguments):
            message = self.function("GetErrorMessage", c_char_p)(c_void_p(status))
            raise Failure(
                f"ONNX Runtime {self.version} refuses the model: "
                + message.decode(errors="replace").strip()
            )

    def create(self, name: str, *arguments: object) -> c_void_p:
        made = c_void_p()
        self.call(name, *arguments, byref(made))
        return made

    @contextmanager
    def session(
        self, path: Path, level: Level = Level.ALL, save_as: Path | None = None
    ) -> Iterator[c_void_p]:
        """With the options of core/model/engine.c, which says why one fusion is left out."""
        options = self.create("CreateSessionOptions")
        self.call("SetIntraOpNumThreads", options, 1)
        self.call("SetSessionGraphOptimizationLevel", options, int(level))
        if os.uname().machine == "x86_64":
            setting = b"optimization.disable_specified_optimizers", b"QuickGeluFusion"
            self.call("AddSessionConfigEntry", options, *setting)
        if save_as:
            self.call("SetOptimizedModelFilePath", options, bytes(save_as))
        session = self.create("CreateSession", self.environment, bytes(path), options)
        self.function("ReleaseSessionOptions")(options)
        try:
            yield session
        finally:
            self.function("ReleaseSession")(session)

    def optimise(self, source: Path, target: Path, level: Level) -> None:
        with self.session(source, level, target):
            pass

    def load_seconds(self, path: Path) -> float:
        start = time.thread_time()
        with self.session(path):
            return time.thread_time() - start

    def run_seconds(
        self, session: c_void_p, inputs: Mapping[str, NDArray[Any]], outputs: Sequence[str]
    ) -> float:
        memory = self.create("CreateCpuMemoryInfo", 0, 0)
        fed = [
            self.create(
                "CreateTensorWithDataAsOrtValue",
                memory,
                c_void_p(array.ctypes.data),
                c_size_t(array.nbytes),
                (c_int64 * array.ndim)(*array.shape),
                c_size_t(array.ndim),
                helper.np_dtype_to_tensor_dtype(array.dtype),
            )
            for array in inputs.values()
        ]
        results = (c_void_p * len(outputs))()
        feeding = texts(list(inputs)), (c_void_p * len(fed))(*fed), c_size_t(len(fed))
        start = time.thread_time()
        self.call("Run", session, None, *feeding, texts(outputs), c_size_t(len(outputs)), results)
        seconds = time.thread_time() - start
        for value in (*fed, *map(c_void_p, results)):
            self.function("ReleaseValue")(value)
        return seconds


def texts(names: Sequence[str]) -> "ctypes.Array[c_char_p]":
    return (c_char_p * len(names))(*(name.encode() for name in names))


def best_milliseconds(*timers: Callable[[], float]) -> list[float]:
    """The least that each gives, as they take turns."""
    rounds: list[list[float]] = []
    while len(rounds) < 2 or (len(rounds) < TIMINGS and sum(map(sum, rounds)) < TIMING_SECONDS):
        rounds.append([timer() for timer in timers])
    return [round(1000 * min(seconds), 2) for seconds in zip(*rounds, strict=True)]
