"""Plugins from other releases, and libraries that are none."""

import re
import shutil
from pathlib import Path

import cv2
import numpy as np
import pytest
from abi import FROZEN, output_of

from e2e.command import fovea, write_pipeline

SOURCE = (Path(__file__).parent / "old_plugin.c").read_text()


def run_built(folder, source, *edits, expect=0):
    """Builds `source` from the frozen headers, edited by regular expression, and runs its step."""
    include = shutil.copytree(FROZEN, folder / "include")
    for header, pattern, replacement in edits:
        path = include / "fovea" / header
        text, count = re.subn(pattern, replacement, path.read_text(), flags=re.S)
        assert count == 1
        path.write_text(text)
    compiler = ["cc", "-shared", "-fPIC", "-Wall", "-Werror", f"-I{include}", "-xc", "-"]
    output_of(*compiler, "-o", folder / "old.so", input=source)
    return run_step(folder, expect)


def run_step(folder, expect):
    cv2.imwrite(str(folder / "in.png"), np.arange(35, dtype=np.uint8).reshape(5, 7))
    steps = [
        {"decode": {"uri": "in.png"}},
        {"old": {"label": "relic", "corners": [[1, 2], [6, 4]]}},
        {"write_json": {"path": "-"}},
    ]
    return fovea("run", write_pipeline(folder, steps, plugins=["./old.so"]), expect=expect)


SHORTER = [
    ("plugin.h", r"const char \*main_property;.*?(\} fv_plugin;)", r"\1"),
    ("packet.h", r"const char \*label; /\* of the object.*?(\} fv_event;)", r"\1"),
]
LONGER = [
    ("plugin.h", r"\} fv_plugin;", r"char later[64]; \g<0>"),
    ("property.h", r"\} fv_property;", r"char later[64]; \g<0>"),
]


@pytest.mark.parametrize("edits", [[], SHORTER, LONGER], ids=["frozen", "shorter", "longer"])
def test_a_plugin_from_other_headers_runs(tmp_path, edits):
    (result,) = run_built(tmp_path, SOURCE, *edits).results
    relic = {"label": "relic", "class": 34, "score": 0.25, "box": [1, 2, 6, 4], "track": 100}
    assert result["objects"] == [relic]
    assert result["events"] == [{"type": "seen", "step": "old", "name": "main"}]


@pytest.mark.parametrize("abi", [1, 99])
def test_a_plugin_from_another_abi_is_named_as_one(tmp_path, abi):
    other = ("plugin.h", r"#define FV_ABI_VERSION \d+", f"#define FV_ABI_VERSION {abi}")
    message = run_built(tmp_path, SOURCE, other, expect=2).err
    assert re.search(rf"cannot load './old.so': .*built for plugin ABI {abi},.*rebuild it", message)


def test_a_plugin_that_is_linked_to_an_older_library_is_to_be_rebuilt(tmp_path):
    shared = ["cc", "-shared", "-fPIC", "-xc", "-", "-o"]
    output_of(*shared, tmp_path / "gone.so", "-Wl,-soname,libfovea.so.0", input="int x;")
    link = ["-xnone", "-Wl,--no-as-needed", tmp_path / "gone.so"]
    output_of(*shared, tmp_path / "old.so", *link, input="int y;")
    assert re.search(r"another Fovea .*libfovea.so.0.*rebuild", run_step(tmp_path, expect=2).err)


def test_a_plugin_cannot_pass_for_the_applications_end_of_a_stream(tmp_path):
    source = SOURCE.replace(".start = start", ".flags = FV_APPLICATION, .start = start")
    assert "'old' has FV_APPLICATION" in run_built(tmp_path, source, expect=2).err


def test_a_plugin_that_calls_a_newer_function_is_refused_before_it_runs(tmp_path):
    source = SOURCE + "FV_API void fv_later(void); void use(void) { fv_later(); }"
    message = run_built(tmp_path, source, expect=2).err
    assert re.search(r"load './old.so': .*for a newer Fovea.*fv_later.*upgrade Fovea", message)


def test_a_library_that_is_no_plugin_is_named_as_one(tmp_path):
    message = run_built(tmp_path, "int answer = 42;", expect=2).err
    assert "cannot load './old.so': it is not a Fovea plugin" in message
