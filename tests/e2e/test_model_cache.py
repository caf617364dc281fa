"""Models with SiLU are rewritten and cached; they must still give what ONNX Runtime gives."""

import platform

import numpy as np
import onnx
import onnxruntime
import pytest
from command import run_steps
from media import picture
from onnx.helper import make_node
from safetensors.numpy import load_file
from toy import save_model

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="SiLU is fused only on x86")

SIDE = 37  # not a whole number of vectors, and more than one thread's share


def silu_model(folder, seed=1, outputs=("out",)):
    random = np.random.default_rng(seed)
    nodes = [
        make_node("Conv", ["image", "first"], ["a"]),
        make_node("Sigmoid", ["a"], ["a_gate"]),
        make_node("Mul", ["a", "a_gate"], ["b"]),
        make_node("Conv", ["b", "second"], ["c"]),
        make_node("Sigmoid", ["c"], ["c_gate"]),
        make_node("Mul", ["c_gate", "c"], ["d"]),
        make_node("Sigmoid", ["d"], ["d_gate"]),
        make_node("Mul", ["d_gate", "b"], ["out"]),  # a gate, but not of its own input
    ]
    return save_model(
        folder / "silu.onnx",
        nodes,
        {"image": [1, 3, SIDE, SIDE]},
        {name: [1, 32, SIDE, SIDE] for name in outputs},
        first=np.float32(random.normal(0, 0.02, (32, 3, 1, 1))),
        second=np.float32(random.normal(0, 0.2, (32, 32, 1, 1))),
    )


def check(folder, model, side=SIDE, **keys):
    """Compares the outputs, and gives what is in the cache."""
    pixels = np.random.default_rng(0).integers(0, 256, (side, side, 3), np.uint8)
    steps = [{"decode": {"uri": picture(folder / "in.png", pixels)}}]
    steps += [{"infer": {"model": model, **keys}}, {"write_tensors": "out.safetensors"}]
    run_steps(folder, steps, env={"XDG_CACHE_HOME": folder / "cache"})
    session = onnxruntime.InferenceSession(model)
    expected = session.run(None, {"image": np.float32(pixels).transpose(2, 0, 1)[None]})
    found = load_file(folder / "out.safetensors")
    for output, values in zip(session.get_outputs(), expected, strict=True):
        np.testing.assert_allclose(found[output.name], values, atol=1e-4)
    return sorted(folder.glob("cache/fovea/engines/*"))


def count_fused(path, operator="Silu"):
    return sum(node.op_type == operator for node in onnx.load(path).graph.node)


def test_the_cached_model_is_fused_reused_and_repaired(tmp_path):
    model = silu_model(tmp_path)
    [kept] = check(tmp_path, model)
    assert count_fused(kept) == 2
    written, whole = kept.stat().st_mtime_ns, kept.read_bytes()
    assert check(tmp_path, model, threads=2) == [kept]
    assert kept.stat().st_mtime_ns == written

    weights = max((tensor.raw_data for tensor in onnx.load(kept).graph.initializer), key=len)
    for corrupt in whole[: len(whole) // 2], whole.replace(weights, bytes(len(weights))):
        kept.write_bytes(corrupt)
        check(tmp_path, model)
        assert count_fused(kept) == 2
    assert len(check(tmp_path, silu_model(tmp_path, seed=2))) == 2


def test_a_gate_that_is_also_an_output_stays(tmp_path):
    [kept] = check(tmp_path, silu_model(tmp_path, outputs=("out", "a_gate")))
    assert count_fused(kept) == 1


def mobile_model(folder, side, kernel):
    """A stem, depthwise and pointwise layers, a concatenation, and what is left to ONNX Runtime."""
    random, nodes, weights = np.random.default_rng(3), [], {}

    def layer(name, source, shape, **attributes):
        spread = (0.01 if source == "image" else 1) / np.sqrt(np.prod(shape[1:]))
        weights[f"{name}_w"] = np.float32(random.normal(0, spread, shape))
        weights[f"{name}_b"] = np.float32(random.normal(0, 1, shape[0]))
        inputs = [source, f"{name}_w", f"{name}_b"]
        nodes.append(make_node("Conv", inputs, [f"{name}_sum"], **attributes))
        nodes.append(make_node("Sigmoid", [f"{name}_sum"], [f"{name}_gate"]))
        nodes.append(make_node("Mul", [f"{name}_sum", f"{name}_gate"], [name]))

    layer("stem", "image", (16, 3, kernel, kernel), strides=[2, 2], pads=[(kernel - 1) // 2] * 4)
    layer("halved", "stem", (16, 1, 3, 3), group=16, strides=[2, 2], pads=[1] * 4)
    layer("wide", "halved", (112, 16, 1, 1))
    layer("deep", "wide", (112, 1, 3, 3), group=112, pads=[1] * 4)
    nodes.append(make_node("Concat", ["halved", "deep"], ["both"], axis=1))
    layer("joined", "both", (32, 128, 1, 1))
    layer("dense", "joined", (32, 32, 3, 3), pads=[1] * 4)
    layer("dilated", "dense", (32, 1, 3, 3), group=32, pads=[2] * 4, dilations=[2, 2])
    layer("uneven", "dilated", (32, 1, 3, 3), group=32, pads=[0, 0, 2, 2])
    layer("out", "uneven", (20, 32, 1, 1))
    inputs, outputs = {"image": [1, 3, side, side]}, {"out": [1, 20, None, None]}
    return save_model(folder / "mobile.onnx", nodes, inputs, outputs, **weights)


@pytest.mark.parametrize(("side", "kernel", "threads"), [(70, 6, 1), (61, 3, 2), (7, 3, 1)])
def test_light_convolutions_are_fused_with_their_silu(tmp_path, side, kernel, threads):
    [kept] = check(tmp_path, mobile_model(tmp_path, side, kernel), side, threads=threads)
    counts = [count_fused(kept, operator) for operator in ("ConvSilu", "Silu", "Concat")]
    assert counts == [6, 3, 0]


def focus_model(folder, order):
    """YOLOX's first layer, with the checkerboards that begin at these rows and columns."""
    nodes = [
        make_node("Slice", ["image", f"n{y}", "end", "n2", "n2"], [f"rows{y}"]) for y in (0, 1)
    ]
    nodes += [
        make_node("Slice", [f"rows{y}", f"n{x}", "end", "n3", "n2"], [y + x]) for y, x in order
    ]
    nodes += [
        make_node("Concat", order, ["stack"], axis=1),
        make_node("Conv", ["stack", "weights", "bias"], ["a"], pads=[1] * 4),
        make_node("Sigmoid", ["a"], ["gate"]),
        make_node("Mul", ["a", "gate"], ["out"]),
    ]
    random = np.random.default_rng(1)
    return save_model(
        folder / "focus.onnx",
        nodes,
        {"image": [1, 3, 12, 12]},
        {"out": [1, 16, 6, 6]},
        weights=np.float32(random.normal(0, 0.005, (16, 12, 3, 3))),
        bias=np.float32(random.normal(0, 1, 16)),
        end=np.int64([2**63 - 1]),
        **{f"n{number}": np.int64([number]) for number in range(4)},
    )


@pytest.mark.parametrize(("order", "folded"), [("00 10 01 11", True), ("00 01 10 11", False)])
def test_only_yolox_s_own_slices_fold_into_its_first_convolution(tmp_path, order, folded):
    [kept] = check(tmp_path, focus_model(tmp_path, order.split()), side=12)
    # Where they stay, ONNX Runtime may make one SpaceToDepth of them.
    assert (count_fused(kept, "Slice") + count_fused(kept, "SpaceToDepth") > 0) != folded


def test_it_runs_where_the_cache_cannot_be_written(tmp_path):
    (tmp_path / "cache").touch()
    assert check(tmp_path, silu_model(tmp_path)) == []


def test_weights_in_another_file_are_never_cached(tmp_path):
    model = silu_model(tmp_path)
    onnx.save(onnx.load(model), model, save_as_external_data=True, location="weights")
    assert check(tmp_path, model) == []


@pytest.mark.parametrize(("kind", "fused"), [(np.uint8, 2), (np.int8, 0)])
def test_a_quantised_silu_becomes_a_table(tmp_path, kind, fused):
    def quantised(operator, *names):
        inputs = [part for name in names for part in (name, f"{name}_scale", f"{name}_zero")]
        output = inputs.pop(-3)
        return make_node(operator, inputs, [output], domain="com.microsoft")

    nodes = [
        make_node("QuantizeLinear", ["image", "one", "gate_zero"], ["x"]),
        quantised("QLinearSigmoid", "x", "gate"),
        quantised("QLinearMul", "x", "gate", "y"),
        quantised("QLinearSigmoid", "y", "second"),
        quantised("QLinearMul", "second", "y", "z"),
        quantised("QLinearSigmoid", "z", "third"),
        quantised("QLinearMul", "third", "x", "last"),  # a gate, but not of its own input
        make_node("DequantizeLinear", ["last", "last_scale", "last_zero"], ["out"]),
    ]
    codings = {"x": (0.047, 120), "y": (0.025, 12), "z": (0.023, 9), "last": (0.045, 77)}
    codings |= dict.fromkeys(["gate", "second", "third"], (1 / 255, 0))
    constants = {"one": np.float32(1)}
    for name, (scale, zero) in codings.items():
        constants[f"{name}_scale"] = np.float32(scale)
        constants[f"{name}_zero"] = kind(zero + np.iinfo(kind).min)
    shape = [1, 3, 2 * SIDE + 1, 2 * SIDE + 1]
    path = save_model(tmp_path / "int8.onnx", nodes, {"image": shape}, {"out": shape}, **constants)
    model = onnx.load(path)
    model.opset_import.add(domain="com.microsoft", version=1)
    onnx.save(model, path)
    kept = check(tmp_path, path, shape[-1])
    assert sum(count_fused(each, "QuantisedSilu") for each in kept) == fused


def test_fields_newer_than_fovea_s_schema_survive_the_rewrite(tmp_path):
    model = silu_model(tmp_path)
    newer = onnx.load(model)
    newer.graph.input[0].metadata_props.add(key="since", value="IR 10")
    # A function with an overload is found only by that field, which IR 10 added.
    twice = [make_node("Add", ["x", "x"], ["y"])]
    newer.functions.append(
        onnx.helper.make_function(
            "own", "Scale", ["x"], ["y"], twice, newer.opset_import, overload="two"
        )
    )
    newer.functions.append(
        onnx.helper.make_function(
            "own", "Scale", ["x"], ["y"], [make_node("Neg", ["x"], ["y"])], newer.opset_import
        )
    )
    newer.graph.node[-1].output[0] = "unscaled"
    newer.graph.node.append(make_node("Scale", ["unscaled"], ["out"], domain="own", overload="two"))
    newer.opset_import.add(domain="own", version=1)
    newer.ir_version = 10
    onnx.save(newer, model)
    [kept] = check(tmp_path, model)
    assert count_fused(kept) == 2
