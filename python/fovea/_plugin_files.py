"""Running the Python files that a pipeline names under `plugins`."""

from __future__ import annotations

import importlib.util
import itertools
import os
import sys
import threading
import traceback
from pathlib import Path
from types import ModuleType

from ._errors import InvalidError
from ._library import Pointer, c, ffi, interrupted
from ._steps import Definition, definition_of, definitions, private_modules

_lock = threading.RLock()
_numbers = itertools.count(1)
# By path, its size and time, and its fv_exports; or None while it runs.
_files: dict[Path, tuple[tuple[int, int], Pointer] | None] = {}
_exports: list[Pointer] = []  # of earlier versions too, which another thread may be reading


def load(name: str) -> Pointer:
    """The file's steps and decoders. It is run again only if it has changed."""
    path = Path(name).resolve()
    with _lock:
        stamp = (path.stat().st_size, path.stat().st_mtime_ns)
        is_new, known = path not in _files, _files.get(path)
        if not (is_new or known):
            raise InvalidError("it names itself; run pipelines under if __name__ == '__main__'")
        if known and known[0] == stamp:
            return known[1]
        _files[path] = None
        try:
            found = _find_definitions(path, is_new)
            kinds = [c.FV_EXPORT_PLUGIN if item.is_step else c.FV_EXPORT_DECODER for item in found]
            rows = [(kind, item.descriptor) for kind, item in zip(kinds, found, strict=True)]
            _exports.append(ffi.new("fv_export[]", rows))
            known = (stamp, _exports[-1])
        finally:
            _files[path] = known
            if not known:
                del _files[path]
        return known[1]


def _find_definitions(path: Path, is_new: bool) -> list[Definition]:
    # So that it can import the files beside it. Last, or one of those could hide a package.
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))
    importlib.invalidate_caches()
    name = path.stem if _is_importable(path) else f"_fovea_plugin_{next(_numbers)}"
    first = len(definitions)
    module = (sys.modules.get(name) if is_new else None) or _run(path, name)
    own = [item for item in definitions[first:] if item.target.__module__ == name]
    imported = filter(None, map(definition_of, list(vars(module).values())))
    # The library takes the first of a name, and Python the last.
    found = list(dict.fromkeys([*reversed(own), *imported]))
    if not found:
        raise InvalidError("it defines no step or decoder; decorate one with @fovea.step")
    return found


def _is_importable(path: Path) -> bool:
    """Under its own name, the program and its child processes can import the same module."""
    try:
        spec = importlib.util.find_spec(path.stem) if path.stem.isidentifier() else None
    except ValueError:
        return False
    return bool(spec and spec.origin and Path(spec.origin).resolve() == path)


def _run(path: Path, name: str) -> ModuleType:
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    private_modules.add(name)
    try:
        # Not from cached bytecode, which misses a change of the same size within a second.
        exec(compile(path.read_bytes(), path, "exec", dont_inherit=True), vars(module))
    except BaseException as error:
        del sys.modules[name]
        if isinstance(error, KeyboardInterrupt):
            interrupted.error = error
        raise InvalidError(_describe(error, path)) from None
    finally:
        private_modules.discard(name)
    return module


def _describe(error: BaseException, path: Path) -> str:
    """On one line, with the place in the user's file."""
    frames = traceback.extract_tb(error.__traceback__)
    lines = [frame.lineno for frame in frames if frame.filename == str(path)]
    if isinstance(error, SyntaxError) and error.filename:
        place, message = f"{os.path.basename(error.filename)}:{error.lineno}", error.msg
    else:
        place, message = f"{path.name}:{lines[-1]}" if lines else path.name, str(error)
    if isinstance(error, ModuleNotFoundError):
        message += f" in {sys.executable}"
    return f"{place}: {type(error).__name__}: {message}"
