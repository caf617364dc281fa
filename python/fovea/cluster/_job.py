"""What the command and its workers must agree on."""

import functools
import logging
import math
import os
from collections import deque
from dataclasses import dataclass

from .._library import c, check, decode_path, ffi, logger, new
from .._pipeline import Pipeline


@dataclass(frozen=True)
class Need:
    cpus: float
    gpus: float

    def for_ray(self) -> dict[str, float]:
        """Ray shares out fractions only below 1."""
        shares = {"num_cpus": self.cpus, "num_gpus": self.gpus}
        return {name: round(n, 4) if n < 1 else math.ceil(n - 1e-9) for name, n in shares.items()}


@dataclass(frozen=True)
class Job:
    """A command line's pipeline. Each worker reads the files for itself."""

    file: str
    inputs: tuple[str, ...]
    settings: tuple[tuple[str, str], ...]
    folder: str  # that relative paths start from

    def load(self, device: str | None = "cpu") -> Pipeline:
        inputs, settings = self.inputs or None, dict(self.settings)
        return Pipeline(self.file, input=inputs, device=device, settings=settings)


@dataclass(frozen=True)
class Step:
    name: str
    flags: int
    merge: int  # an fv_merge
    path: str  # that it writes to, or empty


def steps_of(pipeline: Pipeline, stream: int) -> list[Step]:
    steps: list[Step] = []
    info = new("fv_step_info")
    while c.fv_pipeline_step_info(pipeline._handle, stream, len(steps), info):
        path = decode_path(info.output_path)
        steps.append(Step(decode_path(info.name), info.flags, info.merge, path))
    return steps


def files_of(pipeline: Pipeline, stream: int) -> list[bytes]:
    """Its pictures, or none for a video. Raises InvalidError if it cannot be tried twice."""
    files: list[bytes] = []
    callback = ffi.callback("fv_file_fn", lambda path, _user: files.append(ffi.string(path)))
    check(c.fv_pipeline_list_files(pipeline._handle, stream, callback, ffi.NULL))
    return files


@functools.cache
def load_in_worker(job: Job, need: Need) -> Pipeline:
    os.chdir(job.folder)
    os.environ["FOVEA_THREADS"] = str(max(1, math.ceil(need.cpus)))
    logger.addHandler(messages)
    return job.load(None if need.gpus else "cpu")


class Messages(logging.Handler):
    """A worker's log, kept for the command to print."""

    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self._lines: deque[str] = deque(maxlen=1000)

    def emit(self, record: logging.LogRecord) -> None:
        self._lines.append(f"{record.levelname.lower()}: {record.getMessage()}")

    def take(self) -> list[str]:
        return [self._lines.popleft() for _ in range(len(self._lines))]


messages = Messages()
