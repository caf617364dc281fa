"""A worker's side of `run`: a video or a batch of pictures, with its outputs set aside."""

import tempfile
from collections import deque
from dataclasses import dataclass
from pathlib import Path

from .._errors import FailedError
from .._library import c, check, encode, new
from .._manager import Manager
from ._job import Job, Need, load_in_worker, messages

STDOUT = "/-"

# A model stays loaded for as long as a stream has it, even one that has ended.
_ended: deque[Manager] = deque(maxlen=4)


@dataclass(frozen=True)
class Part:
    stream: str
    first_frame: int = 0
    files: tuple[bytes, ...] = ()  # none for the whole stream


@dataclass(frozen=True)
class Outcome:
    folder: str | None = None
    frames: int = 0
    failed: int = 0
    objects: int = 0
    broke: bool = False
    messages: tuple[str, ...] = ()


def do_part(job: Job, need: Need, part: Part, scratch: str) -> Outcome:
    """Each try has a folder of its own, so one that was given up for lost can corrupt nothing."""
    pipeline, manager = load_in_worker(job, need), Manager()
    folder = tempfile.mkdtemp(dir=scratch)
    manager.add(pipeline, part.stream)
    options = new(
        "fv_part",
        files=list(part.files) or None,
        first_frame=part.first_frame,
        folder=encode(folder),
    )
    check(c.fv_manager_set_part(manager._handle, encode(part.stream), options))
    manager.start()
    try:
        if manager.statistics(part.stream).gives_results:
            _print_results(manager, part.stream, folder)
        manager.wait()
    except FailedError:
        pass  # the library has logged it
    done = manager.statistics(part.stream)
    _ended.append(manager)
    broke, log = done.state == "failed", tuple(messages.take())
    return Outcome(folder, done.frames, done.failed, done.objects, broke, log)


def _print_results(manager: Manager, stream: str, folder: str) -> None:
    """As the command does for an `output` step, under the source's index."""
    path = Path(f"{folder}/0{STDOUT}")
    path.parent.mkdir(exist_ok=True)
    with path.open("w", encoding="utf-8") as lines:
        lines.writelines(f"{result.to_json()}\n" for result in manager.results(stream))
