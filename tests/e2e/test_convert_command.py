"""`fovea convert` from ONNX files and cards to offline models."""

import os
import platform
import shlex
import venv

import cv2
import numpy as np
import onnx
import pytest
import yaml
from command import fovea, run_steps, write_pipeline
from converting import convert, tensors_of
from onnx import helper, numpy_helper
from toy import found, patch_finder, patches, save_model

from support import release_only

pytestmark = release_only

RANDOM = np.random.default_rng(1)
KERNEL = RANDOM.normal(size=(32, 3, 1, 1)).astype(np.float32)
GAIN, BIAS, MEAN, VARIANCE = RANDOM.uniform(0.5, 2, (4, 32)).astype(np.float32)
PICTURE = RANDOM.integers(0, 256, (32, 64, 3), np.uint8)


def normed_model(folder):
    """A batch norm to fold, and a shape that the optimiser would take for a constant."""
    node = helper.make_node
    nodes = [
        node("Conv", ["image", "kernel"], ["mixed"]),
        node("BatchNormalization", ["mixed", "gain", "bias", "mean", "variance"], ["normed"]),
        node("Relu", ["normed"], ["features"]),
        node("Shape", ["image"], ["shape"]),
    ]
    path = save_model(
        folder / "normed.onnx",
        [*nodes, node("Cast", ["shape"], ["size"], to=onnx.TensorProto.FLOAT)],
        {"image": [1, 3, 64, 64]},
        {"features": [1, 32, 64, 64], "size": [4]},
        **{"kernel": KERNEL, "gain": GAIN, "bias": BIAS, "mean": MEAN, "variance": VARIANCE},
    )
    feeding = "color: bgr, std: 255, fit: letterbox, width: 64, height: 32, multiple_of: 32"
    (folder / "normed.card").write_text(f"input: {{{feeding}}}")
    cv2.imwrite(str(folder / "in.png"), PICTURE)
    return path


def assert_computes_the_same(folder):
    mixed = PICTURE / 255 @ KERNEL[..., 0, 0].T
    expected = ((mixed - MEAN) / np.sqrt(VARIANCE + 1e-5) * GAIN + BIAS).clip(0)
    tensors = tensors_of(folder, "normed", "in.png")
    np.testing.assert_allclose(tensors["features"][0].transpose(1, 2, 0), expected, atol=1e-4)
    assert tensors["size"].tolist() == [1, 3, 32, 64]


def test_a_new_model_becomes_standard_onnx_that_loads_here_and_takes_any_size(tmp_path):
    path = normed_model(tmp_path)
    model = onnx.load(path)
    model.ir_version, model.opset_import[0].version = (
        onnx.IR_VERSION,
        onnx.defs.onnx_opset_version(),
    )
    onnx.save(model, path, save_as_external_data=True, size_threshold=0)

    (report,) = convert(tmp_path, "normed.card", "--json").results
    assert (report["card"], report["model"]) == ("models/normed.card", "models/normed.onnx")
    assert min(report["load_ms"].values()) > 0
    made = onnx.load(tmp_path / report["model"], load_external_data=False)
    assert "BatchNormalization" not in {node.op_type for node in made.graph.node}
    assert made.ir_version <= 10
    assert [(opset.domain, opset.version) for opset in made.opset_import] == [("", 21)]
    assert_computes_the_same(tmp_path)


@pytest.mark.skipif(platform.machine() != "x86_64", reason="only x86 keeps channels in blocks")
def test_a_native_model_runs_here_and_not_where_blocks_have_another_size(tmp_path):
    normed_model(tmp_path)
    convert(tmp_path, "normed.card", "--native")
    assert_computes_the_same(tmp_path)

    path = tmp_path / "models/normed.onnx"
    model = onnx.load(path)
    (size,) = (tensor for tensor in model.graph.initializer if tensor.name == "fovea/block_size")
    size.CopyFrom(numpy_helper.from_array(24 - numpy_helper.to_array(size), size.name))
    onnx.save(model, path)
    steps = [{"decode": {"uri": "in.png"}}, {"infer": {"model": "normed"}}]
    refusal = fovea("check", write_pipeline(tmp_path, steps), expect=2)
    assert "for another kind of processor" in refusal.err


def test_a_card_as_people_save_it_keeps_its_labels_and_needs_no_other_file(tmp_path):
    source = tmp_path / "my ${models}"
    source.mkdir()
    patch_finder(source)
    (source / "names.txt").write_bytes("\ufeffno\r\n010\r\nnull: 猫 \r\n".encode())
    card = '\ufeffinput: {fit: letterbox, pad: "0"}\r\noutput:\r\n  decoder: corners\r\n'
    (source / "patches.card").write_text(f"{card}  units: pixels\r\n  labels: names.txt\r\n")
    made = convert(tmp_path, "patches", "--name", "é b", env={"FOVEA_MODEL_PATH": source})
    assert made.out == "models/é b.card\n"
    source.rename(tmp_path / "gone")

    boxes = {"red": (8, 8, 40, 40), "green": (50, 8, 90, 40), "blue": (8, 60, 40, 100)}
    cv2.imwrite(str(tmp_path / "in.png"), patches(128, 128, **boxes))
    steps = [{"decode": {"uri": "in.png"}}, {"infer": {"model": "é b"}}, "boxes", "write_json"]
    expected = dict(zip(("no", "010", "null: 猫"), map(list, boxes.values()), strict=True))
    assert found(run_steps(tmp_path, steps).results[0]) == expected


def test_a_bare_model_gets_a_card_and_keeps_its_metadata(tmp_path):
    path = normed_model(tmp_path)
    model = onnx.load(path)
    metadata = {"names": "{0: 'cat', 1: 'dog'}", "stride": "32", "task": "classify"}
    helper.set_model_props(model, metadata)
    onnx.save(model, path)
    convert(tmp_path, path, "-o", "out")
    made = onnx.load(tmp_path / "out/normed.onnx")
    assert {entry.key: entry.value for entry in made.metadata_props} == metadata
    card = yaml.safe_load((tmp_path / "out/normed.card").read_text())
    assert (card["input"]["std"], card["output"]["labels"]) == (255, ["cat", "dog"])


def test_nothing_is_replaced_unasked_and_an_input_never(tmp_path):
    original = normed_model(tmp_path).read_bytes()
    assert "is the input" in convert(tmp_path, "normed.card", "-o", ".", "--force", expect=2).err
    assert (tmp_path / "normed.onnx").read_bytes() == original

    edited = tmp_path / "models/normed.card"
    edited.parent.mkdir()
    edited.write_text("# mine")
    assert "--force" in convert(tmp_path, "normed.onnx", expect=2).err
    assert edited.read_text() == "# mine"
    assert "check 'input'" in convert(tmp_path, "normed.onnx", "--force").err
    assert "check 'input'" in edited.read_text()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("missing.onnx", "there is no model 'missing.onnx'"),
        ("cut.onnx", "not a whole ONNX model"),
        ("best.pt", "torch.onnx.export"),
        ("bad.card", "bad.card:1:9"),
        ("cut.onnx --name ../up", "plain name"),
        ("cut.onnx --max-loss 2", "add --int8"),
        ("cut.onnx --int8 . --max-loss nan", "from 0 to 100"),
        ("cut.onnx --int8 best.pt", "not a folder"),
    ],
)
def test_mistakes_are_explained_and_write_nothing(tmp_path, arguments, message):
    (tmp_path / "cut.onnx").write_bytes(normed_model(tmp_path).read_bytes()[:-99])
    (tmp_path / "best.pt").touch()
    (tmp_path / "bad.card").write_text("input: {colour: rgb}")
    assert message in convert(tmp_path, *arguments.split(), expect=2).err
    assert not (tmp_path / "models").exists()


def test_missing_packages_come_with_the_command_that_installs_them(tmp_path):
    own = tmp_path / "my data/fovea/venv"
    venv.create(own, symlinks=True)
    (tmp_path / "a.tflite").touch()
    environment = {"XDG_DATA_HOME": tmp_path / "my data", "PYTHONPATH": ""}
    told = convert(tmp_path, "a.tflite", "--int8", ".", python="", env=environment, expect=1).err
    python, *words = shlex.split(told.splitlines()[-1])
    assert (python, words[:3]) == (str(own / "bin/python"), ["-m", "pip", "install"])
    assert {"onnx", "onnxruntime", "pyyaml", "tf2onnx", "tensorflow"} <= set(words)
    assert "FOVEA_PYTHON" in convert(tmp_path, "a.tflite", python=os.devnull, expect=1).err
