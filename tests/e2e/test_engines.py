"""Choosing an engine, OpenVINO against ONNX Runtime's own package, and a user's engine."""

import json
import os
import re

import numpy as np
import onnx
import onnxruntime
import pytest
from command import fovea, run_steps, write_pipeline
from jobs import make_photos
from media import picture
from onnx.helper import make_node
from safetensors.numpy import load_file
from toy import patch_finder, save_model

from support import BUILD, DATA, needs_data, release_only

GAIN = BUILD / "lib/test/gain_engine.so"
HAS_OPENVINO = (BUILD / "lib/fovea/openvino.so").exists()
needs_openvino = pytest.mark.skipif(not HAS_OPENVINO, reason="built without FOVEA_OPENVINO")
ENGINES = ["onnxruntime", pytest.param("openvino", marks=needs_openvino)]

PIXELS = np.random.default_rng(0).integers(0, 256, (8, 8, 3), np.uint8)
PLANES = np.float32(PIXELS).transpose(2, 0, 1)[None]

DIMS = "<dim>1</dim><dim>3</dim><dim>8</dim><dim>8</dim>"
IR = f"""<?xml version="1.0"?>
<net name="scale" version="11"><layers>
<layer id="0" name="image" type="Parameter" version="opset1">
<data shape="1,3,8,8" element_type="f32"/>
<output><port id="0" precision="FP32" names="image">{DIMS}</port></output></layer>
<layer id="1" name="factor" type="Const" version="opset1">
<data element_type="f32" shape="" offset="0" size="4"/>
<output><port id="0" precision="FP32"/></output></layer>
<layer id="2" name="product" type="Multiply" version="opset1"><data auto_broadcast="numpy"/>
<input><port id="0">{DIMS}</port><port id="1"/></input>
<output><port id="2" precision="FP32" names="out">{DIMS}</port></output></layer>
<layer id="3" name="result" type="Result" version="opset1">
<input><port id="0">{DIMS}</port></input></layer>
</layers><edges>
<edge from-layer="0" from-port="0" to-layer="2" to-port="0"/>
<edge from-layer="1" from-port="0" to-layer="2" to-port="1"/>
<edge from-layer="2" from-port="2" to-layer="3" to-port="0"/>
</edges></net>
"""


@pytest.fixture(autouse=True)
def sanitizers(isolated_cache, monkeypatch):
    """ASan refuses TBB's RTLD_DEEPBIND, and GCC 12's misreads OpenVINO's thread-local storage."""
    monkeypatch.setenv("TBB_ENABLE_SANITIZERS", "1")
    monkeypatch.setenv("ASAN_OPTIONS", os.environ["ASAN_OPTIONS"] + ":intercept_tls_get_addr=0")


def ir_model(folder, factor):
    (folder / "scale.xml").write_text(IR)
    np.float32(factor).tofile(folder / "scale.bin")
    return "scale.xml"


def steps_for(folder, infer, pixels=PIXELS):
    source = {"decode": {"uri": picture(folder / "in.png", pixels)}}
    return [source, {"infer": infer}, {"write_tensors": "out.safetensors"}]


def output_of(folder, infer, pixels=PIXELS, env=None):
    run_steps(folder, steps_for(folder, infer, pixels), env=env)
    return load_file(folder / "out.safetensors")["out"]


def convolution(folder, side=8):
    weights = np.float32(np.random.default_rng(1).normal(0, 0.1, (32, 3, 3, 3)))
    nodes = [make_node("Conv", ["image", "weights"], ["out"], pads=[1] * 4)]
    shapes = {"image": [1, 3, side, side]}, {"out": [1, 32, side, side]}
    return save_model(folder / f"conv{side}.onnx", nodes, *shapes, weights=weights)


def expected_of(model):
    return onnxruntime.InferenceSession(model).run(None, {"image": PLANES})[0]


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("engine", ENGINES)
def test_it_computes_in_fp32(tmp_path, engine, threads):
    model = convolution(tmp_path)
    found = output_of(tmp_path, {"model": model, "engine": engine, "threads": threads})
    np.testing.assert_allclose(found, expected_of(model), atol=1e-3)  # too close for bf16


@pytest.mark.parametrize("engine", ENGINES)
def test_multiple_of_frees_the_declared_size(tmp_path, engine):
    letterbox = {"fit": "letterbox", "width": 8, "height": 8, "multiple_of": 4}
    infer = {"model": convolution(tmp_path, 16), "engine": engine, "input": letterbox}
    found = output_of(tmp_path, infer)
    np.testing.assert_allclose(found, expected_of(convolution(tmp_path)), atol=1e-3)


@pytest.mark.parametrize("engine", ENGINES)
def test_a_model_of_todays_onnx_package_runs(tmp_path, engine):
    path = convolution(tmp_path)
    expected, model = expected_of(path), onnx.load(path)
    model.ir_version = onnx.IR_VERSION
    onnx.save(model, path)
    found = output_of(tmp_path, {"model": path, "engine": engine})
    np.testing.assert_allclose(found, expected, atol=1e-3)


@pytest.mark.parametrize("engine", ENGINES)
def test_many_frames_in_batches_each_get_their_own_result(tmp_path, engine):
    colours = make_photos(tmp_path / "photos", range(30))
    infer = {"model": patch_finder(tmp_path, side=32, batch="batch"), "engine": engine}
    steps = [{"decode": "photos"}, {"infer": infer}, "boxes", "write_json"]
    results = run_steps(tmp_path, steps).results
    assert [sorted(each["label"] for each in result["objects"]) for result in results] == colours


@pytest.mark.parametrize("engine", ENGINES)
def test_only_the_engine_in_use_is_loaded(tmp_path, engine):
    def libraries(steps):
        trace = run_steps(tmp_path, steps, env={"LD_DEBUG": "files"}).err
        return set(re.findall(r"file=\S*lib(onnxruntime|openvino)\.so", trace))

    steps = steps_for(tmp_path, {"model": convolution(tmp_path), "engine": engine})
    assert libraries(steps) == {engine}
    assert libraries([steps[0], "write_json"]) == set()


def test_nesting_without_end_is_refused(tmp_path):
    def length(size):
        return bytes([size & 127 | 128, size >> 7 & 127 | 128, size >> 14])

    # A graph, its node, that one's attribute, its graph, and so on.
    tags = b"\x3a" + b"\x0a\x2a\x32" * 100_000
    parts = (bytes([tag]) + length(4 * (len(tags) - 1 - at)) for at, tag in enumerate(tags))
    (tmp_path / "deep.onnx").write_bytes(b"".join(parts))
    outcome = run_steps(tmp_path, steps_for(tmp_path, "deep.onnx"), expect=1)
    assert "cannot load deep.onnx as an ONNX model" in outcome.err


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ("model: m.onnx, engine: openvno", "there is no engine 'openvno'; did you mean 'openvino'"),
        ("model: mo.xml, engine: onnxruntime", "engine 'onnxruntime' cannot read mo.xml"),
        pytest.param(
            "model: m.onnx, engine: openvino",
            "engine 'openvino' is unavailable: this Fovea was built without it",
            marks=pytest.mark.skipif(HAS_OPENVINO, reason="built with FOVEA_OPENVINO"),
        ),
    ],
)
def test_a_wrong_engine_is_reported_where_it_is_named(tmp_path, keys, message):
    for name in "m.onnx", "mo.xml", "in.png":
        (tmp_path / name).touch()
    text = f"streams:\n  main:\n    - decode: in.png\n    - infer: {{{keys}}}\n"
    (tmp_path / "a.pipeline").write_text(text)
    errors = fovea("check", "a.pipeline", cwd=tmp_path, expect=2).err
    assert "a.pipeline:4:38" in errors and message in errors


def test_a_fixed_batch_is_padded(tmp_path):
    nodes = [make_node("Neg", ["image"], ["out"])]
    model = save_model(tmp_path / "m.onnx", nodes, {"image": [4, 3, 8, 8]}, {"out": [4, 3, 8, 8]})
    np.testing.assert_array_equal(output_of(tmp_path, str(model)), -PLANES)


def test_a_file_with_a_later_ir_version_than_the_runtimes_runs(tmp_path):
    nodes = [make_node("Neg", ["image"], ["out"])]
    path = save_model(tmp_path / "m.onnx", nodes, {"image": [1, 3, 8, 8]}, {"out": [1, 3, 8, 8]})
    model = onnx.load(path)
    model.ir_version = 99
    onnx.save(model, path)
    np.testing.assert_array_equal(output_of(tmp_path, str(path)), -PLANES)


def test_the_command_knows_the_engines():
    env = {"FOVEA_PLUGIN_PATH": GAIN}
    listed = fovea("plugins", env=env).out.partition("Engines")[2]
    assert re.findall(r"^  (\w+)", listed, re.M) == ["gain", "onnxruntime", "openvino"]
    assert "reads .xml, .onnx" in fovea("plugins", "openvino").out
    schema = json.loads(fovea("plugins", "--schema", env=env).out)
    assert schema["definitions"]["engine_name"]["enum"] == ["gain", "onnxruntime", "openvino"]
    report = fovea("doctor", env=env).out
    assert re.search("^gain +ok +version 1$", report, re.M)
    assert re.search(f"^OpenVINO +{'ok' if HAS_OPENVINO else 'absent'} ", report, re.M)


class TestAUsersEngine:
    @pytest.fixture(autouse=True)
    def library(self, monkeypatch):
        monkeypatch.setenv("FOVEA_PLUGIN_PATH", str(GAIN))

    def test_it_is_chosen_by_its_suffix_or_by_a_card(self, tmp_path):
        (tmp_path / "m.gain").write_text("3")
        np.testing.assert_array_equal(output_of(tmp_path, "m.gain"), 3 * PLANES)
        (tmp_path / "number.txt").write_text("-2")
        (tmp_path / "m.card").write_text("file: number.txt\nengine: gain\n")
        np.testing.assert_array_equal(output_of(tmp_path, "m.card"), -2 * PLANES)

    @pytest.mark.parametrize(
        ("content", "message"),
        [("none", "m.gain holds no number"), ("0", "gave output 'out' no shape or no data")],
    )
    def test_its_faults_are_told(self, tmp_path, content, message):
        (tmp_path / "m.gain").write_text(content)
        assert message in run_steps(tmp_path, steps_for(tmp_path, "m.gain"), expect=1).err

    def test_an_output_on_the_gpu_is_downloaded(self, tmp_path):
        (tmp_path / "m.gain").write_text("3")
        env = {"FOVEA_CUDA_MODULE": BUILD / "lib/test/cuda_emulated.so"}
        found = output_of(tmp_path, {"model": "m.gain", "device": "cuda:0"}, env=env)
        np.testing.assert_array_equal(found, PLANES)


@needs_openvino
@pytest.mark.parametrize("key, value", [("precision", "fp16"), ("provider", "tensorrt")])
def test_an_engine_with_no_gpu_refuses_the_keys_of_one(tmp_path, key, value):
    steps = steps_for(tmp_path, {"model": ir_model(tmp_path, 3), key: value})
    errors = run_steps(tmp_path, steps, expect=2).err
    assert f"'{key}: {value}' is for a GPU, and engine 'openvino' runs only on the CPU" in errors


@needs_openvino
class TestIRFiles:
    def test_one_runs_with_no_engine_named(self, tmp_path):
        np.testing.assert_array_equal(output_of(tmp_path, ir_model(tmp_path, 3)), 3 * PLANES)

    def test_inspect_reads_one(self, tmp_path):
        outcome = fovea("models", "inspect", ir_model(tmp_path, 3), cwd=tmp_path)
        assert re.search(r"output +out +float32 \[1, 3, 8, 8\]", outcome.err)
        assert outcome.out.startswith('file: "scale.xml"')

    def test_missing_weights_are_named(self, tmp_path):
        steps = steps_for(tmp_path, ir_model(tmp_path, 3))
        (tmp_path / "scale.bin").unlink()
        assert "no .bin file beside it" in run_steps(tmp_path, steps, expect=1).err

    def test_a_job_does_not_resume_with_other_weights(self, tmp_path):
        make_photos(tmp_path / "photos", range(2))
        steps = [{"decode": "photos"}, {"infer": ir_model(tmp_path, 3)}]
        steps.append({"write_tensors": "out/{frame}.safetensors"})
        job = "run", write_pipeline(tmp_path, steps), "--resume"
        fovea(*job, cwd=tmp_path)
        ir_model(tmp_path, 4)
        assert "(weights file)' has changed" in fovea(*job, cwd=tmp_path, expect=2).err


@needs_data
@needs_openvino
@release_only
def test_yolox_has_the_same_map_on_both_engines(tmp_path):
    def measure(engine):
        infer = {"model": "yolox-nano", "engine": engine}
        path = write_pipeline(tmp_path, [{"decode": "in.jpg"}, {"infer": infer}, "boxes"])
        env = {"FOVEA_MODEL_PATH": DATA / "models"}
        return json.loads(fovea("eval", path, DATA / "coco", "--json", env=env).out)["ap"]

    assert measure("openvino") == pytest.approx(measure("onnxruntime"), abs=0.1)
