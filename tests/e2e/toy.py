"""Tiny ONNX models whose right answers a test can work out for itself."""

import json

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper


def save_model(path, nodes, inputs, outputs, **constants):
    """`inputs` and `outputs` map names to shapes of float tensors, or to (dtype, shape)."""

    def declare(tensors):
        typed = {n: s if isinstance(s, tuple) else ("float32", s) for n, s in tensors.items()}
        return [
            helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(np.dtype(t)), shape)
            for name, (t, shape) in typed.items()
        ]

    weights = [numpy_helper.from_array(np.asarray(v), name) for name, v in constants.items()]
    graph = helper.make_graph(nodes, path.stem, declare(inputs), declare(outputs), weights)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    onnx.save(model, path)
    return path


def constant_model(path, side, **outputs):
    """Takes a square image and gives these arrays, whatever it sees; as float32 by default."""
    nodes = [helper.make_node("Identity", [f"{name}_value"], [name]) for name in outputs]
    arrays = {
        name: a if getattr(a, "dtype", "float64") != "float64" else np.float32(a)
        for name, a in outputs.items()
    }
    values = {f"{name}_value": array for name, array in arrays.items()}
    shapes = {name: (array.dtype, list(array.shape)) for name, array in arrays.items()}
    return save_model(path, nodes, {"image": [1, 3, side, side]}, shapes, **values)


def patch_finder(folder, labels=("red", "green", "blue"), side=128, batch=1, **card_input):
    """A real detector: the box around the bright pixels of each channel is an object of that class.

    Returns the path of its card, which letterboxes unless `card_input` says otherwise.
    """
    node, nodes = helper.make_node, []
    nodes += [
        node("Greater", ["image", "half"], ["bright"]),
        node("Cast", ["bright"], ["mask"], to=TensorProto.FLOAT),
        node("ReduceMax", ["mask"], ["columns"], axes=[2], keepdims=0),
        node("ReduceMax", ["mask"], ["rows"], axes=[3], keepdims=0),
        node("ReduceMax", ["rows"], ["present"], axes=[2]),
        node("Mul", ["present", "confidence"], ["scores"]),
    ]
    for axis, profile in (("x", "columns"), ("y", "rows")):
        nodes += [
            node("Mul", [profile, "rising"], [f"{axis}_up"]),
            node("ReduceMax", [f"{axis}_up"], [f"{axis}1"], axes=[2]),
            node("Mul", [profile, "falling"], [f"{axis}_down"]),
            node("ReduceMax", [f"{axis}_down"], [f"{axis}_from_end"], axes=[2]),
            node("Sub", ["side", f"{axis}_from_end"], [f"{axis}0"]),
        ]
    nodes.append(node("Concat", ["x0", "y0", "x1", "y1"], ["boxes"], axis=2))
    ramp = np.arange(1, side + 1, dtype=np.float32)
    save_model(
        folder / "patches.onnx",
        nodes,
        {"image": [batch, 3, side, side]},
        {"scores": [batch, 3, 3], "boxes": [batch, 3, 4]},
        half=np.float32(127.5),
        side=np.float32(side),
        confidence=np.diag(np.float32([0.9, 0.8, 0.7])),
        rising=ramp,
        falling=ramp[::-1].copy(),
    )
    card = {
        "input": {"color": "rgb", "fit": "letterbox"} | card_input,
        "output": {"decoder": "corners", "units": "pixels", "labels": list(labels)},
    }
    path = folder / "patches.card"
    path.write_text(json.dumps(card, ensure_ascii=False))
    return path


def patches(width, height, **boxes):
    """A black BGR picture with a patch for each of `red`, `green` and `blue` that has a box."""
    picture = np.zeros((height, width, 3), np.uint8)
    for colour, (x0, y0, x1, y1) in boxes.items():
        picture[y0:y1, x0:x1, ("blue", "green", "red").index(colour)] = 255
    return picture


def found(result):
    """A result's boxes by label."""
    return {item["label"]: item["box"] for item in result["objects"]}
