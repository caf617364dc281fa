"""Putting the parts' files together, into what one run of each stream would have written."""

import codecs
import fcntl
import os
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from io import BufferedIOBase
from pathlib import Path

from .._errors import FailedError
from .._library import c, check, encode, new_texts
from .._pipeline import Pipeline
from ._console import say
from ._job import Step, steps_of
from ._part import STDOUT, Part

_CONCATENATED = (c.FV_MERGE_APPEND, c.FV_MERGE_TABLE)
_BLOCK_BYTES = 16 << 20


def find_obstacle(steps: Sequence[Step]) -> Step | None:
    """The first step that must see all of its stream's pictures in one run."""
    for step in steps[1:]:
        writes = step.flags & (c.FV_REPEATABLE | c.FV_RESUMABLE)
        if step.merge == c.FV_MERGE_NONE and (writes or not step.flags & c.FV_STATELESS):
            return step
        # What an event's file is named depends on whether an earlier frame has taken the name.
        if (
            step.merge == c.FV_MERGE_LATEST
            and "{event}" in step.path
            and "{frame}" not in step.path
        ):
            return step
    return None


class Outputs:
    """Takes the parts in order. It is the only writer of the job's real outputs."""

    def __init__(self, pipeline: Pipeline, scratch: str, stdout: BufferedIOBase) -> None:
        self.refused = 0  # pictures whose path another had taken
        self._pipeline, self._scratch, self._stdout = pipeline, scratch, stdout
        self._owners: dict[str, tuple[str, int]] = {}
        self._waiting: dict[int, list[str]] = {}  # for their step's `merge_part`, by its index

    def add(self, folder: str, part: Part) -> None:
        steps = steps_of(self._pipeline, self._pipeline.streams.index(part.stream))
        for index, path, made in _files_in(folder):
            step, again = steps[index], self._claim(path, part.stream, index)
            if step.merge == c.FV_MERGE_CUSTOM:
                descriptor, kept = tempfile.mkstemp(dir=self._scratch)
                os.close(descriptor)
                self._waiting.setdefault(index, []).append(shutil.move(made, kept))
            elif path == STDOUT or (part.files and step.merge in _CONCATENATED):
                text = made.read_bytes()
                if step.merge == c.FV_MERGE_TABLE and again:
                    text = text.partition(b"\n")[2]
                self._write(path, text, again)
            elif again and (step.merge == c.FV_MERGE_FILES or "{stem}" in step.path):
                say(f"warning: {path} was written for another picture; add {{frame}} to the path")
                self.refused += 1
            else:
                os.makedirs(os.path.dirname(path), exist_ok=True)
                if os.path.isfile(path):
                    shutil.copymode(path, made)
                shutil.move(made, path)
        shutil.rmtree(folder)

    def finish_stream(self, stream: str) -> None:
        handle, at = self._pipeline._handle, self._pipeline.streams.index(stream)
        while self._waiting:
            index, files = self._waiting.popitem()
            with tempfile.TemporaryDirectory(dir=self._scratch) as folder:
                check(
                    c.fv_pipeline_merge_parts(handle, at, index, new_texts(files), encode(folder))
                )
                for _, path, made in _files_in(folder):
                    with made.open("rb") as merged:
                        self._write(path, merged.read(_BLOCK_BYTES), again=False)
                        while block := merged.read(_BLOCK_BYTES):
                            self._write(path, block, again=True)
            for file in files:
                os.remove(file)

    def _claim(self, path: str, stream: str, index: int) -> bool:
        """Whether this step has written it before."""
        owner = self._owners.get(path)
        if owner and owner[0] != stream and path != STDOUT:
            raise FailedError(
                f"'{path}' is written by streams '{owner[0]}' and '{stream}'; "
                "put ${stream} in the path"
            )
        self._owners[path] = stream, index
        return owner == (stream, index)

    def _write(self, path: str, text: bytes, again: bool) -> None:
        if path == STDOUT:
            self._stdout.write(text.removeprefix(codecs.BOM_UTF8))
            self._stdout.flush()
            return
        os.makedirs(os.path.dirname(path), exist_ok=True)
        before = os.path.getsize(path) if again else 0
        try:
            with open(path, "ab") as file:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                file.truncate(before)
                file.write(text)
        except BlockingIOError:
            raise FailedError(
                f"another run is writing {path}; stop it, or write elsewhere"
            ) from None
        except OSError as error:
            if not error.filename:  # it was opened, and a full disk takes a part of a line
                os.truncate(path, before)
            raise FailedError(f"cannot write to {path}: {error.strerror}") from None


def _files_in(folder: str) -> Iterator[tuple[int, str, Path]]:
    """Each with its step's index and its real path."""
    for made in sorted(Path(folder).rglob("*")):
        if made.is_file():
            index, *names = made.relative_to(folder).parts
            yield int(index), os.path.join("/", *names), made
