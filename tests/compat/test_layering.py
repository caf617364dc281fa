"""Dependencies point one way: down the table in docs/architecture.md, and within each folder."""

import graphlib
import json
import re
import subprocess
from collections import defaultdict
from pathlib import Path

import pytest

from support import BUILD, ROOT

LAYERS = [
    "base",
    "data",
    "kernels",
    "codec",
    "model",
    "python",
    "graph",
    "mxvision",
    "load",
    "job",
    "testing",
    "stream",
]
PUBLIC = "core/include/"
# The command loads the server as a module, and this header is what they agree on.
EXCEPTIONS = {("tools/cli/serve.c", "tools/serve/serve.h")}
HOMES = {
    "gst/": ("core/stream/",),
    "onnx": ("plugins/engines/onnxruntime/",),
    "openvino/": ("plugins/engines/openvino/",),
    "cuda_runtime": ("core/kernels/cuda/", "samples/"),
    "microhttpd": ("tools/serve/",),
    "mosquitto": ("plugins/sink/modules/",),
    "librdkafka/": ("plugins/sink/modules/",),
}


def allowed_folders(source):
    top, folder, *_ = source.split("/")
    own = f"{top}/{folder}/"
    if top == "plugins":
        return PUBLIC, own, "plugins/common/"
    if folder in LAYERS:
        return PUBLIC, *(f"core/{layer}/" for layer in LAYERS[: LAYERS.index(folder) + 1])
    return PUBLIC, own


def is_wrong(source, name):
    folders = [
        (ROOT / source).parent,
        *(ROOT / f for f in (PUBLIC, "core", "tools/cli", "plugins")),
    ]
    found = next((folder / name for folder in folders if (folder / name).is_file()), None)
    if found:
        header = str(found.resolve().relative_to(ROOT))
        return (source, header) not in EXCEPTIONS and not header.startswith(allowed_folders(source))
    if source.startswith(PUBLIC):
        return not name.startswith("std")
    return any(name.startswith(key) and not source.startswith(home) for key, home in HOMES.items())


def test_every_include_points_the_right_way():
    includes = [
        (str(path.relative_to(ROOT)), name)
        for top in ("core", "plugins", "tools", "samples")
        for path in (ROOT / top).rglob("*")
        if path.suffix in (".c", ".h", ".cu", ".cuh") and "build" not in path.parts[-4:]
        for name in re.findall(r'^#\s*include ["<](.+)[">]', path.read_text(), re.MULTILINE)
    ]
    assert len(includes) > 1000
    assert [include for include in includes if is_wrong(*include)] == []


@pytest.mark.parametrize(
    ("source", "name"),
    [
        ("core/data/packet.c", "graph/node.h"),
        ("core/base/log.c", "../stream/stream.h"),
        ("core/graph/node.c", "gst/gst.h"),
        ("tools/cli/run.c", "base/arena.h"),
        ("core/include/fovea/base.h", "glib.h"),
        ("plugins/infer/infer.c", "model/model.h"),
        ("plugins/common/frame.c", "sink/line_file.h"),
    ],
)
def test_a_wrong_include_is_seen(source, name):
    assert is_wrong(source, name)


def test_the_docs_list_the_layers_in_that_order():
    listed = re.findall(r"^\| `core/(\w+)` ", (ROOT / "docs/architecture.md").read_text(), re.M)
    assert listed == LAYERS


def find_circle(uses):
    try:
        graphlib.TopologicalSorter(uses).prepare()
    except graphlib.CycleError as error:
        return error.args[1]
    return None


def symbols_of(paths, option):
    """By each file's path."""
    command, symbols = ["nm", "-gAP", option, *paths], defaultdict(set)
    listing = subprocess.check_output(command, text=True) if paths else ""
    for path, name in re.findall(r"^(.*): (\S+)", listing, re.MULTILINE):
        symbols[Path(path)].add(name)
    return symbols


def uses_within(folder, objects):
    """What each of a folder's files includes or links to, with NAME.c and NAME.h as one."""
    sources = [path for path in folder.iterdir() if path.suffix in (".c", ".h")]
    uses = defaultdict(set)
    for path in sources:
        for name in re.findall(r'^#include "(.+)"', path.read_text(), re.MULTILINE):
            if Path(name).parent.name in ("", folder.name):
                uses[path.stem].add(Path(name).stem)
    built = {path.stem: objects[path] for path in sources if path in objects}
    defined = symbols_of(built.values(), "--defined-only")
    needed = symbols_of(built.values(), "--undefined-only")
    for name, path in built.items():
        uses[name] |= {other for other in built if needed[path] & defined[built[other]]}
    return {name: others - {name} for name, others in uses.items()}


def test_no_files_of_a_folder_depend_on_each_other_in_a_circle():
    objects = {
        Path(entry["file"]): Path(entry["directory"], re.search(r" -o (\S+)", entry["command"])[1])
        for entry in json.loads((BUILD / "compile_commands.json").read_text())
    }
    objects = {source: built for source, built in objects.items() if built.exists()}
    tops = [ROOT / top for top in ("core", "plugins", "tools")]
    folders = {path.parent for top in tops for path in top.rglob("*.c")}
    uses = {str(folder.relative_to(ROOT)): uses_within(folder, objects) for folder in folders}
    assert "error" in uses["core/base"]["log"]  # by a call alone
    assert {folder: circle for folder in uses if (circle := find_circle(uses[folder]))} == {}
