"""Input past a limit of docs/limits.md is refused by its name, under caps on memory and work."""

import io
import json
import struct
import zlib
from pathlib import Path

import cv2
import numpy as np
import pytest
from command import fovea, write_pipeline
from onnx import helper
from PIL import Image
from toy import constant_model, patch_finder, patches, save_model

from support import BUILD

# ASan maps terabytes. The cap on processor seconds only ends a run that would go on and on.
CAPS = [] if BUILD.name == "sanitize" else [f"--data={2**30}", "--cpu=20"]
DECODE = {"decode": {"uri": "in.png"}}
PIXELS = "past the limit of 32768 pixels a side and 268435456 in all"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("FOVEA_THREADS", "2")  # stacks count as memory
    cv2.imwrite("in.png", patches(96, 64))


def capped(*arguments, expect):
    return fovea(*arguments, limits=CAPS, expect=expect)


def huge(name):
    """5 GiB that take no room."""
    with open(name, "wb") as file:
        file.truncate(5 * 2**30)
    return name


def run_each(*streams):
    """The messages of one run, with a stream for each list of steps."""
    Path("x.pipeline").write_text(json.dumps({"streams": dict(enumerate(streams))}, default=str))
    lines = capped("run", "x.pipeline", expect=1).err.splitlines()
    return ["\n".join(m for m in lines if f"stream '{i}'" in m) for i in range(len(streams))]


def entries(count):
    return f"{{{', '.join(f'k{i}: ' for i in range(count))}}}"


def laughs(quote):
    rows = ["params:", "  p0: &p0 [x, x, x, x, x, x, x, x, x]"]
    rows += [f"  p{i}: &p{i} [{', '.join([quote(i - 1)] * 9)}]" for i in range(1, 12)]
    return "\n".join([*rows, 'streams: {s: [input, draw: {image: "${p11}"}]}'])


PIPELINES = {
    "more than 200000 values": laughs(lambda i: f"*p{i}"),
    "past 128 MiB": laughs(lambda i: f'"${{p{i}}}"'),
    "nested more than 32 deep": "[" * 40000,
    "at most 256 steps": f"streams: {{s: [input{', gray' * 256}]}}",
    "more than 1024 streams": f"streams: {{s: {{steps: [input], each: {entries(50000)}}}}}",
    "more than 1024 params": f"{{params: {entries(1025)}, streams: {{s: [input]}}}}",
}


@pytest.mark.parametrize("limit", PIPELINES)
def test_a_pipeline_file(limit):
    Path("x.pipeline").write_text(PIPELINES[limit])
    assert capped("check", "x.pipeline", expect=2).err.count(limit) == 1


def test_the_files_that_describe_a_pipeline_or_a_dataset():
    assert "limit of 1 MiB" in capped("check", huge("a.pipeline"), expect=2).err
    card = patch_finder(Path())
    labelled = {"model": card, "output": {"labels": huge("a.txt")}}
    steps = [DECODE, {"infer": huge("a.card")}, {"infer": labelled}]
    assert capped("check", write_pipeline(Path(), steps), expect=2).err.count("limit of 1 MiB") == 2
    path = write_pipeline(Path(), [DECODE, {"infer": card}, "boxes"])
    assert "limit of 1024 MiB" in capped("eval", path, huge("a.json"), expect=2).err


def test_a_long_label_file_is_read_once_for_all_streams():
    Path("names.txt").write_text("".join(f"{i}\n" for i in range(150000)))
    infer = {"model": patch_finder(Path()), "output": {"labels": "names.txt"}}
    each = {f"s{i}": {} for i in range(1024)}
    path = write_pipeline(Path(), {"steps": [DECODE, {"infer": infer}], "each": each})
    assert "no errors in 1024 streams" in capped("check", path, "--no-models", expect=0).err


def png_header(width, height):
    header = struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0)
    chunks = [b"IHDR" + header, b"IDAT" + zlib.compress(bytes(99)), b"IEND"]
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(c) - 4) + c + struct.pack(">I", zlib.crc32(c)) for c in chunks
    )


def grown(format, layout, before=(), between=(), **settings):
    """A small picture whose header says 30000x30000."""
    file = io.BytesIO()
    Image.new("L", (67, 45)).save(file, format, **settings)
    old, new = (struct.pack(layout, *before, w, *between, h) for w, h in [(67, 45), (30000, 30000)])
    return file.getvalue().replace(old, new)


def test_pixels_are_refused_before_they_are_allocated():
    jpeg = cv2.imencode(".jpg", patches(24, 8))[1].tobytes()
    files = {
        "a.jpg": jpeg.replace(struct.pack(">BHH", 8, 8, 24), struct.pack(">BHH", 8, 30000, 30000)),
        "a.png": png_header(50000, 5000),
        "a.y4m": b"YUV4MPEG2 W40000 H6000 F25:1 C420\nFRAME\n",
        "b.png": png_header(30000, 30000),
        "a.tif": grown("TIFF", "<HHIIHHII", (256, 4, 1), (257, 4, 1), tiffinfo={278: 2**30}),
        "a.j2k": grown("JPEG2000", ">II", no_jp2=True),
        "a.avif": grown("AVIF", ">II"),
    }
    for name, content in files.items():
        Path(name).write_bytes(content)
    size, corners = {"width": 32768, "height": 32768}, [[0, 0], [9, 0], [9, 9], [0, 9]]
    *exact, avif, heavy = run_each(
        [DECODE, {"resize": size}],
        [DECODE, {"warp": {"corners": corners, **size}}],
        *([{"decode": {"uri": name}}] for name in [*files, huge("b.jpg")]),
    )
    assert [PIXELS in message for message in exact] == [True] * 8, exact
    # An older libheif refuses it first, by a limit of its own.
    assert PIXELS in avif or "limit of 16384 pixels" in avif
    assert "limit of 1 GB" in heavy


def negation(side):
    shape, nodes = [1, 3, side, side], [helper.make_node("Neg", ["image"], ["out"])]
    return save_model(Path(f"{side}.onnx"), nodes, {"image": shape}, {"out": shape})


def test_models_and_what_they_take_and_give():
    coco = {"write_coco": {"path": "out.json", "ids": huge("ids.json")}}
    heavy, wide, tiled, ids = run_each(
        [DECODE, {"infer": huge("a.onnx")}],
        [DECODE, {"infer": negation(32768)}],
        [DECODE, {"infer": {"model": negation(320), "tiles": 32}}],
        [DECODE, {"infer": patch_finder(Path())}, "boxes", coco],
    )
    assert "limit of 2 GiB" in heavy and "limit of 8192 pixels a side" in wide
    assert "1025 tiles are past the limit of 1 GiB" in tiled and "limit of 1 GiB" in ids


def test_of_a_flood_of_boxes_the_best_are_kept_and_tracked():
    y, x = np.divmod(np.arange(40000), 200)
    boxes = np.column_stack([x, y, x + 1, y + 1]) / 200
    scores = np.linspace(1, 0.96, len(boxes))[None, :, None]
    model = constant_model(Path("m.onnx"), 8, scores=scores, boxes=[boxes])
    infer = {"infer": {"model": model, "output": {"decoder": "corners"}}}
    steps = [DECODE, infer, {"boxes": {"max_objects": 30000}}, "track", "write_json"]
    outcome = capped("run", write_pipeline(Path(), steps), expect=0)
    objects = outcome.results[0]["objects"]
    assert len(objects) == 30000 and objects[-1]["score"] == 0.97
    assert sum("track" in item for item in objects) == 1000 and "'max_tracks'" in outcome.err
