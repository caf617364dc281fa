"""ONNX Runtime, from its Python package, set up as Fovea sets up its own."""

import os
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from enum import Enum
from pathlib import Path
from typing import Any

import onnxruntime  # type: ignore[import-untyped]
from numpy.typing import NDArray
from onnxruntime import GraphOptimizationLevel, InferenceSession

from .messages import Failure

VERSION: str = onnxruntime.__version__
LOG_FATAL_ONLY = 4
TIMINGS = 9
TIMING_SECONDS = 2


class Level(Enum):
    BASIC = GraphOptimizationLevel.ORT_ENABLE_BASIC  # leaves only standard operators
    EXTENDED = GraphOptimizationLevel.ORT_ENABLE_EXTENDED  # fuses them, for any CPU
    ALL = GraphOptimizationLevel.ORT_ENABLE_ALL  # lays weights out for this CPU's vectors


@contextmanager
def refusals() -> Iterator[None]:
    try:
        yield
    except Exception as error:  # its errors share no narrower base
        raise Failure(f"ONNX Runtime {VERSION} refuses the model: {str(error).strip()}") from error


def open_session(
    path: Path, level: Level = Level.ALL, save_as: Path | None = None
) -> InferenceSession:
    """With the options of plugins/engines/onnxruntime/engine.c, which says why."""
    onnxruntime.set_default_logger_severity(LOG_FATAL_ONLY)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = LOG_FATAL_ONLY
    options.graph_optimization_level = level.value
    if os.uname().machine == "x86_64":
        options.add_session_config_entry(
            "optimization.disable_specified_optimizers", "QuickGeluFusion"
        )
    if save_as:
        options.optimized_model_filepath = str(save_as)
    with refusals():
        return InferenceSession(str(path), options, ["CPUExecutionProvider"], enable_fallback=0)


def load_seconds(path: Path) -> float:
    start = time.thread_time()
    _session = open_session(path)  # freed only after the time is taken
    return time.thread_time() - start


def run_seconds(
    session: InferenceSession, inputs: Mapping[str, NDArray[Any]], outputs: Sequence[str]
) -> float:
    start = time.thread_time()
    with refusals():
        session.run(outputs, inputs)
    return time.thread_time() - start


def best_milliseconds(*timers: Callable[[], float]) -> list[float]:
    """The least that each gives, as they take turns."""
    rounds: list[list[float]] = []
    while len(rounds) < 2 or (len(rounds) < TIMINGS and sum(map(sum, rounds)) < TIMING_SECONDS):
        rounds.append([timer() for timer in timers])
    return [round(1000 * min(seconds), 2) for seconds in zip(*rounds, strict=True)]
