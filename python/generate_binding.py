"""Writes the cffi module that declares all of libfovea, from its headers.

Usage: generate_binding.py COMPILER INCLUDE_FOLDER OUTPUT

The module is plain Python (cffi's out-of-line ABI mode), so one serves every interpreter.
"""

import ast
import contextlib
import io
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import cffi


def preprocess(compiler: str, include: Path) -> Iterator[str]:
    """The lines that come from our headers, with their #defines. cffi knows the system's types."""
    source = "".join(f'#include "{header}"\n' for header in sorted(include.glob("*/*.h")))
    command = [compiler, "-E", "-dD", f"-I{include}", "-D__attribute__(x)=", "-xc", "-"]
    done = subprocess.run(command, input=source, stdout=subprocess.PIPE, text=True, check=True)
    ours = False
    for line in done.stdout.splitlines():
        if marker := re.match(r'# \d+ "(.*)"', line):
            ours = bool(re.search(r"/fovea(-private)?/[^/]+$", marker[1]))
        elif ours:
            yield line


def declare(line: str) -> str:
    """A macro for an integer becomes an enumerator, whose expression cffi evaluates."""
    if integer := re.fullmatch(r"#define (FV_\w+) ([-+*<| ()]*\d[-+*<| ()\d]*)", line):
        return f"enum {{ {integer[1]} = {integer[2]} }};"
    return "" if line.startswith("#") else line


def other_constants(lines: list[str]) -> dict[str, float | str]:
    """The macros for floats and strings, which cffi has no way to declare."""
    constants = {}
    for line in lines:
        if macro := re.fullmatch(r"#define (FV_\w+) (.+)", line):
            with contextlib.suppress(SyntaxError, ValueError):
                if isinstance(value := ast.literal_eval(macro[2]), float | str):
                    constants[macro[1]] = value
    return constants


def main(compiler: str, include: str, output: str) -> None:
    lines = list(preprocess(compiler, Path(include).resolve()))
    declarations = "\n".join(map(declare, lines))
    ffi = cffi.FFI()
    # The library has no symbol for an inline function.
    ffi.cdef(re.sub(r"^static inline.*?^}", "", declarations, flags=re.MULTILINE | re.DOTALL))
    ffi.set_source("binding", None)
    path, partial = Path(output), Path(f"{output}.partial")
    path.parent.mkdir(parents=True, exist_ok=True)
    with contextlib.redirect_stdout(io.StringIO()):
        ffi.emit_python_code(str(partial))
    partial.write_text(f"{partial.read_text()}constants = {other_constants(lines)!r}\n")
    partial.replace(path)


if __name__ == "__main__":
    main(*sys.argv[1:])
