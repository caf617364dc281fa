"""Includes point one way: down the table in docs/architecture.md."""

import re

import pytest

from support import ROOT

LAYERS = [
    "base",
    "data",
    "kernels",
    "codec",
    "model",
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
