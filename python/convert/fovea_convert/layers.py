"""A graph as layers: the convolutions and matrix products, where INT8 saves the time."""

from collections import defaultdict
from collections.abc import Collection, Iterable

from onnx import ModelProto, NodeProto, helper

LAYER_TYPES = ("Conv", "Gemm", "MatMul")
# These stay in INT8 between two layers that are. Anything else is always float.
FOLLOWER_TYPES = (
    *("Relu", "Clip", "LeakyRelu", "Sigmoid", "Add", "Mul", "Concat", "Split", "Resize"),
    *("MaxPool", "AveragePool", "GlobalAveragePool", "Reshape", "Transpose", "Flatten"),
)


def name_nodes(model: ModelProto) -> None:
    """The quantiser goes by names, which ONNX lets be missing."""
    for node in model.graph.node:
        node.name = node.name or f"{node.op_type}/{node.output[0]}"


def with_outputs(model: ModelProto, names: Iterable[str]) -> ModelProto:
    """A copy that gives these tensors instead."""
    copy = ModelProto()
    copy.CopyFrom(model)
    del copy.graph.output[:]
    copy.graph.output.extend(helper.make_empty_tensor_value_info(name) for name in names)
    return copy


class Layers:
    """For a model whose nodes have names, and whose constants are all initializers."""

    def __init__(self, model: ModelProto) -> None:
        self.model = model
        self.weights = {tensor.name: tensor for tensor in model.graph.initializer}
        self.readers: dict[str, list[NodeProto]] = defaultdict(list)
        for node in model.graph.node:
            for name in node.input:
                self.readers[name].append(node)
        self.all = [
            node
            for node in model.graph.node
            if node.op_type in LAYER_TYPES and node.input[1] in self.weights
        ]

    def activations(self, node: NodeProto) -> list[str]:
        """Resize and Reshape also read sizes, which are no activations."""
        inputs = node.input[:1] if node.op_type in ("Resize", "Reshape", "Split") else node.input
        return [name for name in inputs if name and name not in self.weights]

    def nodes_in_int8(self, layers: Collection[str]) -> list[NodeProto]:
        """Those layers, and what lies wholly between them.

        What leads only to the outputs stays float: scores and pixels often share a tensor there.
        """
        reached: list[NodeProto] = []
        in_int8: set[str] = set()
        for node in self.model.graph.node:
            follows = node.op_type in FOLLOWER_TYPES and in_int8.issuperset(self.activations(node))
            if node.name in layers or follows:
                reached.append(node)
                in_int8.update(node.output)
        chosen: list[NodeProto] = []
        wanted: set[str] = set()
        for node in reversed(reached):
            if node.name in layers or not wanted.isdisjoint(node.output):
                chosen.append(node)
                wanted.update(self.activations(node))
        return chosen[::-1]

    def last_outputs(self) -> list[str]:
        """Of the layers that no other layer follows."""
        names = {layer.name for layer in self.all}
        feeding: set[str] = set()
        for node in reversed(self.model.graph.node):
            if node.name in names or not feeding.isdisjoint(node.output):
                feeding.update(node.input)
        return [layer.output[0] for layer in self.all if layer.output[0] not in feeding]
