"""Putting the parts' files together, into what one run of each stream would have written."""

import codecs
import fcntl
import json
import os
import re
import shutil
from collections.abc import Iterator, Mapping, Sequence
from io import BufferedIOBase
from pathlib import Path

from .. import _structs as s
from .._errors import FailedError
from ._console import say
from ._job import Step
from ._part import STDOUT, Part

_LINES = ("write_json", "write_csv", "write_payload")
_JOINABLE = (*_LINES, "write_coco", "write_images", "write_tensors")


def find_obstacle(steps: Sequence[Step]) -> Step | None:
    """The first step that must see all of its stream's pictures in one run."""
    for step in steps[1:]:
        writes = step.flags & (s.FV_REPEATABLE | s.FV_RESUMABLE)
        if step.plugin not in _JOINABLE and (writes or not step.flags & s.FV_STATELESS):
            return step
    return None


class Coco:
    """Renumbers the lines of `write_coco`, each of which is an entry or what lies between lists."""

    def __init__(self) -> None:
        self._annotations = 0
        self._images: list[bytes] = []  # each from after its id
        self._names: set[str] = set()
        self._categories: dict[bytes, int] = {}
        self._between: list[bytes] = []

    @staticmethod
    def _entry(number: int, rest: bytes) -> bytes:
        return b'%s{"id":%d,%s' % (b" " if number == 1 else b",", number, rest)

    def _name_apart(self, image: bytes, paths: Mapping[str, str]) -> bytes:
        """A picture whose name an earlier one has keeps its folder."""
        entry = json.loads(b"{" + image)
        name = entry["file_name"]
        if name not in self._names:
            self._names.add(name)
            return image
        entry["file_name"] = paths.get(name, name)
        return f"{json.dumps(entry, ensure_ascii=False, separators=(',', ':'))[1:]}\n".encode()

    def add(self, part: bytes, files: Sequence[bytes]) -> bytes:
        """What is to be written now. No two of `files` may have the same name."""
        between: list[bytes] = []
        lists: list[list[bytes]] = []
        for line in part.splitlines(keepends=True):
            if entry := re.match(rb'[ ,]\{"id":\d+,', line):
                lists[-1].append(line[entry.end() :])
            else:
                between.append(line)
                lists.append([])
        lists += [[], []]  # results to score have neither images nor categories
        annotations, images, names = lists[:3]
        ids = [self._categories.setdefault(name, len(self._categories) + 1) for name in names]

        def renumber(old: re.Match[bytes]) -> bytes:
            image, category = int(old[1]) + len(self._images), ids[int(old[2]) - 1]
            return b'"image_id":%d,"category_id":%d' % (image, category)

        lines = [] if self._between else between[:1]
        for rest in annotations:
            self._annotations += 1
            own = re.sub(rb'^"image_id":(\d+),"category_id":(\d+)', renumber, rest) if ids else rest
            lines.append(self._entry(self._annotations, own))
        paths = {os.path.basename(p): p for p in (file.decode(errors="replace") for file in files)}
        self._images += [self._name_apart(image, paths) for image in images]
        self._between = between
        return b"".join(lines)

    def finish(self) -> bytes:
        lines = []
        for line, entries in zip(
            self._between[1:], [self._images, self._categories, []], strict=False
        ):
            lines += [line, *(self._entry(n, rest) for n, rest in enumerate(entries, 1))]
        return b"".join(lines)


class Outputs:
    """Takes the parts in order. It is the only writer of the job's real outputs."""

    def __init__(self, stdout: BufferedIOBase) -> None:
        self.refused = 0  # pictures whose path another had taken
        self._stdout = stdout
        self._owners: dict[str, tuple[str, int]] = {}
        self._cocos: dict[str, Coco] = {}

    def add(self, folder: str, part: Part, steps: Sequence[Step]) -> None:
        whole = not part.files
        for index, path, made in _files_in(folder):
            step, again = steps[index], self._claim(path, part.stream, index)
            if step.plugin == "write_coco" and not whole:
                coco = self._cocos.setdefault(path, Coco())
                self._write(path, coco.add(made.read_bytes(), part.files), again)
            elif path == STDOUT or (step.plugin in _LINES and not whole):
                text = made.read_bytes()
                if step.plugin == "write_csv" and again:
                    text = text.partition(b"\n")[2]
                self._write(path, text, again)
            elif again and (step.plugin == "write_tensors" or "{stem}" in step.path):
                say(f"warning: {path} was written for another picture; add {{frame}} to the path")
                self.refused += 1
            else:
                os.makedirs(os.path.dirname(path), exist_ok=True)
                if os.path.isfile(path):
                    shutil.copymode(path, made)
                shutil.move(made, path)
        shutil.rmtree(folder)

    def finish_stream(self) -> None:
        while self._cocos:
            path, coco = self._cocos.popitem()
            self._write(path, coco.finish(), again=True)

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
