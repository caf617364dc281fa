"""From an ONNX model to one that has been optimised already, and so loads faster."""

from contextlib import suppress
from pathlib import Path

import numpy as np
import onnx
from google.protobuf.message import DecodeError
from onnx import GraphProto, ModelProto, TensorProto, helper, numpy_helper, version_converter

from .messages import Failure, Wrong
from .runtime import Level, open_session, run_seconds

# The newest that ONNX Runtime 1.20 reads, which is the oldest that FOVEA_ONNXRUNTIME may name.
NEWEST_IR = 10
NEWEST_OPSET = 21
MAX_BYTES = 2**31 - 2**24  # Protocol Buffers hold 2 GiB
MAX_CHANNELS = 4
BLOCKED = "com.microsoft.nchwc"
BLOCK_SIZES = (8, 16)  # AVX2 and older; AVX-512
OTHER_PROCESSOR = "it was made by 'fovea convert --native' for another kind of processor"


def opset_of(model: ModelProto) -> int:
    return max((s.version for s in model.opset_import if s.domain in ("", "ai.onnx")), default=0)


def with_opset(model: ModelProto, opset: int) -> ModelProto:
    """Raises RuntimeError if an operator has no such version."""
    converted = version_converter.convert_version(model, opset)
    del converted.metadata_props[:]
    converted.metadata_props.extend(model.metadata_props)
    return converted


def read_model(path: Path) -> ModelProto:
    """With its weights, wherever they are, and in a dialect that any Fovea reads if it has one."""
    try:
        model = onnx.load(path, format="protobuf")
    except DecodeError:
        model = ModelProto()
    except onnx.checker.ValidationError as error:
        raise Wrong(f"cannot read the weights that {path} keeps in other files: {error}") from error
    if not model.graph.output:
        raise Wrong(f"{path} is not a whole ONNX model; export or download it again")
    if sum(weights.ByteSize() for weights in model.graph.initializer) > MAX_BYTES:
        raise Wrong(f"{path} has more than 2 GB of weights; give it to 'infer' as it is")
    if opset_of(model) > NEWEST_OPSET:
        with suppress(RuntimeError):  # a newer runtime may take it as it is
            model = with_opset(model, NEWEST_OPSET)
    if opset_of(model) <= NEWEST_OPSET:
        model.ir_version = min(model.ir_version, NEWEST_IR)

    # Old exporters list weights as inputs too, and the runtime then takes none for a constant.
    weights = {tensor.name for tensor in model.graph.initializer}
    inputs = [port for port in model.graph.input if port.name not in weights]
    del model.graph.input[:]
    model.graph.input.extend(inputs)
    model.ir_version = max(model.ir_version, 4)
    return model


def make_dynamic(model: ModelProto) -> None:
    """As the engines do, but before the optimiser can turn a size into a constant."""
    for dimension in model.graph.input[0].type.tensor_type.shape.dim[1:]:
        if dimension.dim_value > MAX_CHANNELS:
            dimension.Clear()
    del model.graph.value_info[:]
    for port in model.graph.output:
        port.type.tensor_type.ClearField("shape")


def computes_in_half(model: ModelProto) -> bool:
    return any(tensor.data_type == TensorProto.FLOAT16 for tensor in model.graph.initializer)


def optimise(model: ModelProto, level: Level, scratch: Path) -> ModelProto:
    source, target = scratch / "unoptimised.onnx", scratch / "optimised.onnx"
    onnx.save(model, source)
    open_session(source, level, target)
    optimised = onnx.load(target)

    # The runtime lists every domain that it knows, at versions that an older one would refuse.
    used = {"", "ai.onnx", *(node.domain for node in optimised.graph.node)}
    declared = {opset.domain for opset in model.opset_import}
    opsets = [opset for opset in optimised.opset_import if opset.domain in used | declared]
    del optimised.opset_import[:]
    optimised.opset_import.extend(opsets)
    if level == Level.ALL:
        refuse_other_processors(optimised, scratch)
    return optimised


def block_test(size: int) -> GraphProto:
    """Pads a pixel to one block of channels, and fails unless it then has this many."""
    pixel = numpy_helper.from_array(np.zeros((1, MAX_CHANNELS, 1, 1), np.float32), "fovea/pixel")
    shape = numpy_helper.from_array(np.array([size]), "fovea/block_size")
    nodes = [
        helper.make_node("ReorderInput", [pixel.name], ["fovea/block"], domain=BLOCKED),
        helper.make_node("Reshape", ["fovea/block", shape.name], ["fovea/fits"], OTHER_PROCESSOR),
    ]
    fits = helper.make_tensor_value_info("fovea/fits", TensorProto.FLOAT, None)
    return helper.make_graph(nodes, "block test", [], [fits], [pixel, shape])


def refuse_other_processors(model: ModelProto, scratch: Path) -> None:
    """Weights in blocks of one size would give wrong numbers where blocks have another."""
    if all(node.domain != BLOCKED for node in model.graph.node):
        return
    path = scratch / "block_test.onnx"
    for test in map(block_test, BLOCK_SIZES):
        dialect = {"opset_imports": model.opset_import, "ir_version": model.ir_version}
        onnx.save(helper.make_model(test, **dialect), path)
        with suppress(Failure):
            run_seconds(open_session(path), {}, [test.output[0].name])
            model.graph.initializer.extend(test.initializer)
            model.graph.node.extend(test.node)
            return
    raise Failure("cannot tell how this processor lays out weights; leave out --native")
