"""The binding's structs, numbers and signatures against what a compiler makes of the headers."""

import ctypes
import subprocess

from fovea import _library, _structs
from support import ROOT

# The library allocates these, so it may add fields at their end, as it may to those with a size.
MAY_GROW = {"fv_frame", "fv_object", "fv_inference"}

# A type's kind, as one number: its size, and whether it is a pointer, a float or neither.
PRELUDE = """
#include <type_traits>
template <class T> constexpr long kind = sizeof(T) * 4 + std::is_pointer_v<T>
                                         + 2 * std::is_floating_point_v<T>;
template <> constexpr long kind<void> = 0;
template <long...> struct kinds {};
template <class R, class... A> kinds<kind<R>, kind<A>...> signature(R (*)(A...));
"""


def kind(ctype):
    if ctype is None:
        return 0
    pointers = ctypes._Pointer, ctypes._CFuncPtr, ctypes.c_void_p, ctypes.c_char_p
    floats = ctypes.c_float, ctypes.c_double
    return ctypes.sizeof(ctype) * 4 + issubclass(ctype, pointers) + 2 * issubclass(ctype, floats)


def claims():
    for name, value in vars(_structs).items():
        if name.startswith("FV_"):
            yield f"{name} == {value}"
        elif name.startswith("fv_"):
            grows = name in MAY_GROW or issubclass(value, _structs.Sized)
            yield f"sizeof({name}) {'>=' if grows else '=='} {ctypes.sizeof(value)}"
            for field, ctype in value._fields_:
                yield f"offsetof({name}, {field}) == {getattr(value, field).offset}"
                yield f"kind<decltype({name}::{field})> == {kind(ctype)}"
    for prefix, words in [
        ("FV_", _structs.FORMATS.items()),
        ("FV_", enumerate(_structs.MATRICES)),
        ("FV_", enumerate(_structs.DTYPES)),
        ("FV_RANGE_", enumerate(_structs.RANGES)),
        ("FV_SHAPE_", enumerate(_structs.SHAPE_KINDS)),
        ("FV_STREAM_", enumerate(_structs.STREAM_STATES)),
        ("FV_LOG_", enumerate(_structs.LOG_LEVELS)),
    ]:
        yield from (f"{prefix}{word.upper()} == {number}" for number, word in words)
    for name, types in (_library.WORKING | _library.INSTANT).items():
        expected = ", ".join(str(kind(ctype)) for ctype in types)
        yield f"std::is_same_v<decltype(signature({name})), kinds<{expected}>>"


def complaints(claims):
    include = ROOT / "core" / "include"
    headers = (
        "fovea/capture",
        "fovea/embedding",
        "fovea/job",
        "fovea/outline",
        "fovea-private/graph",
        "fovea-private/parts",
    )
    source = "".join(f"#include <{header}.h>\n" for header in headers) + PRELUDE
    source += "".join(f'static_assert({claim}, "{claim}");\n' for claim in claims)
    command = ["c++", "-std=c++17", "-fsyntax-only", f"-I{include}", "-xc++", "-"]
    done = subprocess.run(command, input=source, text=True, capture_output=True)
    return [line for line in done.stderr.splitlines() if "error" in line.split(": ")]


def test_the_compiler_agrees_with_all_but_a_planted_mistake():
    planted = f"kind<decltype(fv_object::score)> == {kind(ctypes.c_int32)}"
    found = complaints([*claims(), planted])
    assert len(found) == 1 and planted in found[0], found
