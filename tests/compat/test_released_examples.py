"""What the released manual and samples show, unchanged, with today's build."""

import subprocess

import pytest
import release
from abi import exports
from release import compile_c, like, load, unpack

from e2e.command import fovea
from e2e.media import read_picture
from support import BUILD, ROOT

EXAMPLES, INPUTS, PIPELINES = load("examples"), load("inputs"), load("pipelines")
RESULTS, NAMES = load("results"), load("names")
PACKAGE = ROOT / "python"

# Results that were changed on purpose. The fixtures stay as the release gave them.
# The end of a file does not empty a zone.
PIPELINES["docs/analytics-1"]["results"][6]["events"].remove(
    {"type": "occupancy", "step": "till", "name": "till", "data": {"count": 0}}
)
# The filter takes a tall box to be no faster for its height, and so lags by a tenth of a pixel.
for name in ("analytics-1", "serve-1", "tracking-1", "tracking-2"):
    PIPELINES[f"docs/{name}"]["results"][2]["objects"][0]["box"][1::2] = [19.9, 59.9]
# These defaults are now read from the tensors and labels, and are the same wherever they fitted.
for default in [
    "detr.activation is softmax",
    "nanodet.bins is 8",
    "nanodet.strides is [8, 16, 32, 64]",
    "yolox.strides is [8, 16, 32]",
]:
    NAMES["steps"].remove(default)
# It follows the cores, which changes no result.
NAMES["steps"].remove("decode.threads is 1")
# Left out, they have always centred the part.
NAMES["steps"].remove("crop.x is 0")
NAMES["steps"].remove("crop.y is 0")


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    return release.build_examples(EXAMPLES | INPUTS, tmp_path_factory.mktemp("examples"))


@pytest.mark.parametrize("name", PIPELINES)
def test_a_pipeline_or_card_passes_the_checker(name, built, tmp_path):
    assert release.check(PIPELINES[name], built, tmp_path) == []


@pytest.mark.parametrize("name", [name for name in PIPELINES if "results" in PIPELINES[name]])
def test_a_pipeline_of_the_manual_gives_what_it_did(name, built, tmp_path):
    expected = PIPELINES[name]["results"]
    assert (
        like(release.run_pipeline(PIPELINES[name], INPUTS, built, tmp_path), expected) == expected
    )


@pytest.mark.parametrize("command", list(RESULTS))
def test_an_example_prints_what_it_did(command, built):
    printed = release.run_example(command, built, PACKAGE)
    assert like(printed, RESULTS[command]) == RESULTS[command]


def test_a_project_from_new_plugin_builds_and_passes_its_test_and_runs(tmp_path):
    project = {
        name: text.replace("@PREFIX@", str(BUILD))
        for name, text in EXAMPLES.items()
        if name.startswith("glow/")
    }
    unpack(project | INPUTS, tmp_path)
    subprocess.run(["make", "-C", tmp_path / "glow", "test", "CFLAGS=-Werror"], check=True)
    arguments = "glow.pipeline", "../photos/00013.png", "--set", "output=bright.png"
    fovea("run", *arguments, cwd=tmp_path / "glow")
    expected = (read_picture(tmp_path / "photos/00013.png").astype(int) + 60).clip(max=255)
    assert (read_picture(tmp_path / "glow/bright.png") == expected).all()


def test_every_header_and_c_name_and_field_is_there(tmp_path):
    lines = [f"#include <{header}>" for header in [*NAMES["headers"], "stddef.h"]]
    for name in NAMES["c"]:
        lines += [f"#ifndef {name}", f"typedef __typeof__({name}) *has_{name};", "#endif"]
    for name, field in (each.split(".") for each in NAMES["fields"]):
        lines.append(f"enum {{ has_{name}_{field} = offsetof({name}, {field}) }};")
    (tmp_path / "names.c").write_text("\n".join([*lines, ""]))
    compile_c(tmp_path, "-c", "names.c")


TODAY = {
    "exported": lambda: exports(BUILD / "lib/libfovea.so"),
    "steps": release.step_names,
    "commands": release.command_names,
    "bundled": release.bundled_names,
    "python": lambda: release.python_names(PACKAGE),
}


@pytest.mark.parametrize("kind", TODAY)
def test_no_name_has_gone(kind):
    assert NAMES[kind] and sorted(set(NAMES[kind]) - set(TODAY[kind]())) == []
