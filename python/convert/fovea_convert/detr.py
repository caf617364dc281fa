"""Builds an ONNX model from the safetensors weights of facebook/detr-resnet-50, without PyTorch.

The model takes `pixel_values` [batch, 3, height, width], normalised RGB with no padding, and gives
`logits` [batch, 100, 92] and `pred_boxes` [batch, 100, 4].
"""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from onnx import ModelProto, NodeProto, TensorProto, helper, numpy_helper
from safetensors import SafetensorError
from safetensors.numpy import load_file

from .messages import Failure

OPSET = 17
IR_VERSION = 8

BACKBONE = "model.backbone.conv_encoder.model"
BLOCKS_BY_STAGE = (3, 4, 6, 3)
LAYERS = 6
HEADS = 8
WIDTH = 256
QUERIES = 100
CLASSES = 92
EPSILON = 1e-5

Array = NDArray[Any]


class Graph:
    """Gathers nodes. Methods take and return the names of values, and find weights by prefix."""

    def __init__(self, weights: Mapping[str, Array]) -> None:
        self.weights = weights
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []

    def add(self, operator: str, *inputs: str, output: str = "", **attributes: Any) -> str:
        output = output or f"{operator}_{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, inputs, [output], **attributes))
        return output

    def constant(self, values: ArrayLike, dtype: type = np.float32) -> str:
        name = f"constant_{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.asarray(values, dtype), name))
        return name

    def integers(self, *values: int) -> str:
        return self.constant(values, np.int64)

    def reshape(self, x: str, *shape: int) -> str:
        """A 0 keeps that axis as it is."""
        return self.add("Reshape", x, self.integers(*shape))

    def parameters(self, prefix: str) -> tuple[Array, Array]:
        return self.weights[f"{prefix}.weight"], self.weights[f"{prefix}.bias"]

    def convolve(self, x: str, kernel: Array, bias: Array, stride: int = 1) -> str:
        inputs = x, self.constant(kernel), self.constant(bias)
        return self.add("Conv", *inputs, strides=[stride] * 2, pads=[kernel.shape[-1] // 2] * 4)

    def convolve_and_norm(self, x: str, convolution: str, norm: str, stride: int = 1) -> str:
        """One convolution, with the batch norm that follows it folded in."""
        gain, bias = self.parameters(norm)
        gain = gain / np.sqrt(self.weights[f"{norm}.running_var"] + EPSILON)
        kernel = self.weights[f"{convolution}.weight"] * gain.reshape(-1, 1, 1, 1)
        return self.convolve(x, kernel, bias - self.weights[f"{norm}.running_mean"] * gain, stride)

    def linear(self, x: str, prefix: str, scale: float = 1, output: str = "") -> str:
        weight, bias = self.parameters(prefix)
        product = self.add("MatMul", x, self.constant(weight.T * scale))
        return self.add("Add", product, self.constant(bias * scale), output=output)

    def layer_norm(self, x: str, prefix: str) -> str:
        gain, bias = map(self.constant, self.parameters(prefix))
        return self.add("LayerNormalization", x, gain, bias, epsilon=EPSILON)


def bottleneck(graph: Graph, x: str, prefix: str, stride: int, first: bool) -> str:
    y = graph.add("Relu", graph.convolve_and_norm(x, f"{prefix}.conv1", f"{prefix}.bn1"))
    y = graph.add("Relu", graph.convolve_and_norm(y, f"{prefix}.conv2", f"{prefix}.bn2", stride))
    y = graph.convolve_and_norm(y, f"{prefix}.conv3", f"{prefix}.bn3")
    if first:
        x = graph.convolve_and_norm(x, f"{prefix}.downsample.0", f"{prefix}.downsample.1", stride)
    return graph.add("Relu", graph.add("Add", y, x))


def backbone(graph: Graph, x: str) -> str:
    """ResNet-50, projected to [batch, WIDTH, rows, columns]."""
    x = graph.add("Relu", graph.convolve_and_norm(x, f"{BACKBONE}.conv1", f"{BACKBONE}.bn1", 2))
    x = graph.add("MaxPool", x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
    for stage, blocks in enumerate(BLOCKS_BY_STAGE, start=1):
        for block in range(blocks):
            stride = 2 if block == 0 and stage > 1 else 1
            x = bottleneck(graph, x, f"{BACKBONE}.layer{stage}.{block}", stride, block == 0)
    return graph.convolve(x, *graph.parameters("model.input_projection"))


def position_code(graph: Graph, features: str) -> str:
    """[rows * columns, WIDTH]: sines and cosines of each cell's row, then of its column."""
    channel = np.arange(WIDTH // 2)
    frequency = graph.constant(2 * math.pi / 10000 ** (channel // 2 * 2 / len(channel)))
    phase = graph.constant(channel % 2 * math.pi / 2)  # makes every second sine a cosine
    grid = graph.add("Shape", features, start=2)
    grid = graph.add("Concat", grid, graph.integers(1), axis=0)
    ones = graph.add("Expand", graph.constant(1), grid)
    halves = []
    for axis in (0, 1):
        place = graph.add("CumSum", ones, graph.constant(axis, np.int64))
        fraction = graph.add("Div", place, graph.add("ReduceMax", place))
        angle = graph.add("Add", graph.add("Mul", fraction, frequency), phase)
        halves.append(graph.add("Sin", angle))
    return graph.reshape(graph.add("Concat", *halves, axis=2), -1, WIDTH)


def attend(graph: Graph, prefix: str, x: str, queries: str, keys: str, values: str) -> str:
    """Adds multi-head attention to `x`, and normalises the sum."""
    depth = WIDTH // HEADS

    def heads(source: str, name: str, order: list[int], scale: float = 1) -> str:
        split = graph.reshape(graph.linear(source, f"{prefix}.{name}", scale), 0, 0, HEADS, depth)
        return graph.add("Transpose", split, perm=order)

    queries = heads(queries, "q_proj", [0, 2, 1, 3], scale=depth**-0.5)
    scores = graph.add("MatMul", queries, heads(keys, "k_proj", [0, 2, 3, 1]))
    mixed = graph.add("MatMul", graph.add("Softmax", scores), heads(values, "v_proj", [0, 2, 1, 3]))
    joined = graph.reshape(graph.add("Transpose", mixed, perm=[0, 2, 1, 3]), 0, 0, WIDTH)
    total = graph.add("Add", x, graph.linear(joined, f"{prefix}.out_proj"))
    return graph.layer_norm(total, f"{prefix}_layer_norm")


def attend_to_self(graph: Graph, layer: str, x: str, positions: str) -> str:
    placed = graph.add("Add", x, positions)
    return attend(graph, f"{layer}.self_attn", x, placed, placed, x)


def feed_forward(graph: Graph, layer: str, x: str) -> str:
    y = graph.linear(graph.add("Relu", graph.linear(x, f"{layer}.fc1")), f"{layer}.fc2")
    return graph.layer_norm(graph.add("Add", x, y), f"{layer}.final_layer_norm")


def encoder(graph: Graph, features: str, positions: str) -> str:
    x = graph.add("Transpose", graph.reshape(features, 0, 0, -1), perm=[0, 2, 1])
    for index in range(LAYERS):
        layer = f"model.encoder.layers.{index}"
        x = feed_forward(graph, layer, attend_to_self(graph, layer, x, positions))
    return x


def decoder(graph: Graph, memory: str, positions: str) -> str:
    slots = graph.constant(graph.weights["model.query_position_embeddings.weight"])
    keys = graph.add("Add", memory, positions)
    batch = graph.add("Shape", memory, end=1)
    shape = graph.add("Concat", batch, graph.integers(QUERIES, WIDTH), axis=0)
    x = graph.add("Expand", graph.constant(0), shape)
    for index in range(LAYERS):
        layer = f"model.decoder.layers.{index}"
        x = attend_to_self(graph, layer, x, slots)
        x = attend(graph, f"{layer}.encoder_attn", x, graph.add("Add", x, slots), keys, memory)
        x = feed_forward(graph, layer, x)
    return graph.layer_norm(x, "model.decoder.layernorm")


def build(weights: Mapping[str, Array]) -> ModelProto:
    """Raises KeyError with the name of a weight that is missing."""
    graph = Graph(weights)
    features = backbone(graph, "pixel_values")
    positions = position_code(graph, features)
    x = decoder(graph, encoder(graph, features, positions), positions)
    graph.linear(x, "class_labels_classifier", output="logits")
    for index in range(2):
        x = graph.add("Relu", graph.linear(x, f"bbox_predictor.layers.{index}"))
    graph.add("Sigmoid", graph.linear(x, "bbox_predictor.layers.2"), output="pred_boxes")

    shapes: dict[str, list[str | int]] = {
        "pixel_values": ["batch", 3, "height", "width"],
        "logits": ["batch", QUERIES, CLASSES],
        "pred_boxes": ["batch", QUERIES, 4],
    }
    ports = [helper.make_tensor_value_info(n, TensorProto.FLOAT, s) for n, s in shapes.items()]
    return helper.make_model(
        helper.make_graph(graph.nodes, "detr-resnet-50", ports[:1], ports[1:], graph.constants),
        opset_imports=[helper.make_opsetid("", OPSET)],
        ir_version=IR_VERSION,
        producer_name="fovea",
    )


def build_from(weights: Path) -> ModelProto:
    try:
        return build(load_file(weights))
    except SafetensorError as error:
        raise Failure(
            f"{weights} is not a whole safetensors file; remove it, to download it again ({error})"
        ) from error
    except KeyError as error:
        raise Failure(
            f"{weights} does not hold facebook/detr-resnet-50: it has no {error}"
        ) from error
