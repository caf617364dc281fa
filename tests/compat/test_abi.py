"""The headers and the library's ABI, and proof that the guard tells additions from breaks."""

import re
import shutil

import pytest
from abi import FROZEN, breaks, describe, exports, output_of

from support import BUILD, ROOT

INCLUDE = ROOT / "core" / "include"
# Those in fovea-private/ are for Fovea's own tools, and are not installed.
HEADERS = sorted(str(path.relative_to(INCLUDE)) for path in INCLUDE.glob("*/*.h"))
LIBRARY = BUILD / "lib" / "libfovea.so"


@pytest.mark.parametrize(
    ("language", "standard"), [("c", "c11"), ("c++", "c++11"), ("c++", "c++20")]
)
def test_each_header_compiles_alone(language, standard):
    warnings = ["-Wall", "-Wextra", "-Wpedantic", "-Wshadow", "-Wundef", "-Werror"]
    options = [f"-x{language}", f"-std={standard}", "-fsyntax-only", f"-I{INCLUDE}", *warnings]
    for header in HEADERS:
        output_of("cc", *options, "-", input=f"#include <{header}>\n" * 2)


def test_the_library_exports_what_the_headers_declare_and_no_more(tmp_path):
    """Linking from C++ also shows that every function has C linkage."""
    text = "".join((INCLUDE / header).read_text() for header in HEADERS)
    declared = re.findall(r"^FV_API[^(;]*?(\w+)\(", text, re.M)
    assert all(name.startswith("fv_") for name in declared)
    assert sorted(exports(LIBRARY)) == sorted(declared)
    source = [f"#include <{header}>" for header in HEADERS]
    source += [f"auto *use_{name} = {name};" for name in declared]
    link = ["-shared", "-fPIC", "-Wl,--no-undefined", f"-L{LIBRARY.parent}", "-lfovea"]
    compiler = ["c++", f"-I{INCLUDE}", "-xc++", "-", "-o", tmp_path / "user.so"]
    output_of(*compiler, *link, input="\n".join(source))


def test_no_installed_header_needs_a_private_one():
    assert not [path for path in INCLUDE.glob("fovea/*.h") if "fovea-private" in path.read_text()]


@pytest.fixture(scope="module")
def today(tmp_path_factory):
    return describe(INCLUDE, exports(LIBRARY), tmp_path_factory.mktemp("abi"))


def test_nothing_of_the_frozen_abi_is_broken(today, tmp_path):
    report = breaks((FROZEN / "libfovea.abi").read_text(), today, tmp_path)
    assert not report, f"{report}\nIf that break is meant, see Compatibility in docs/testing.md."


@pytest.fixture
def edited(today, tmp_path):
    """Gives the report on headers with some text replaced, against the same without."""

    def report(*edits, added=(), removed=()):
        include = shutil.copytree(INCLUDE, tmp_path / "include")
        functions = exports(LIBRARY)
        for header, old, new in edits:
            path = include / "fovea" / header
            assert old in path.read_text()
            path.write_text(path.read_text().replace(old, new, 1))
        functions = [name for name in [*functions, *added] if name not in removed]
        return breaks(today, describe(include, functions, tmp_path), tmp_path)

    return report


def appended(header, struct, field="double later;"):
    return header, f"}} {struct};", f"{field}\n}} {struct};"


def test_additions_pass(edited):
    assert not edited(
        appended("fovea.h", "fv_input"),
        appended("plugin.h", "fv_plugin"),
        appended("packet.h", "fv_object"),
        appended("property.h", "fv_property"),
        appended("base.h", "fv_status", "FV_NEWER = 99,"),
        ("base.h", "FV_API void fv_free(", "FV_API void fv_later(void);\nFV_API void fv_free("),
        added=["fv_later"],
    )


def test_a_removed_function_fails(edited):
    assert "fv_ticket_free" in edited(removed=["fv_ticket_free"])


BREAKS = {
    "parameter": (
        "fv_ticket_wait",
        [("fovea.h", "*ticket, double timeout", "*ticket, int timeout")],
    ),
    "result": (
        "fv_thread_count",
        [("base.h", "int32_t fv_thread_count", "double fv_thread_count")],
    ),
    "fixed size": ("fv_tensor", [appended("tensor.h", "fv_tensor")]),
    "in padding": ("fv_harness_options", [appended("harness.h", "fv_harness_options", "bool b;")]),
    "insertion": ("fv_input", [("fovea.h", "size_t byte_count;", "size_t early, byte_count;")]),
    "order": ("fv_plugin", [("plugin.h", "needs, makes", "makes, needs")]),
    "removal": ("fv_plugin", [("plugin.h", "const char *main_property;", "")]),
    "enumerator": ("FV_TIMEOUT", [("base.h", "FV_TIMEOUT = 3", "FV_TIMEOUT = 30")]),
    "flag": ("FV_PARALLEL", [("plugin.h", "FV_PARALLEL = 1 << 1", "FV_PARALLEL = 1 << 20")]),
    "change beside an addition": (
        "fv_object",
        [appended("packet.h", "fv_object"), ("packet.h", "uint32_t id;", "float id;")],
    ),
}


@pytest.mark.parametrize("kind", BREAKS)
def test_a_break_fails(edited, kind):
    culprit, edits = BREAKS[kind]
    assert culprit in edited(*edits)
