"""ONNX Runtime's quantiser, calibrated once and then asked for any choice of layers."""

from collections.abc import Collection, Iterable, Mapping, Sequence

import numpy as np
import onnxruntime  # type: ignore[import-untyped]
from onnx import ModelProto, NodeProto, TensorProto, helper, numpy_helper
from onnxruntime.quantization import CalibrationMethod, QDQQuantizer, QuantType  # type: ignore[import-untyped]
from onnxruntime.quantization.calibrate import TensorsData  # type: ignore[import-untyped]

from .layers import Layers, with_outputs
from .messages import Failure
from .rounding import Array, Patches

Inputs = Mapping[str, Array]

LOG_ERRORS_ONLY = 3
# By the operators that read a tensor: past these bounds they give the same, so levels there would
# be wasted. The last is SiLU.
USEFUL_RANGES = {
    ("Relu",): (0, np.inf),
    ("Sigmoid",): (-8, 8),
    ("Mul", "Sigmoid"): (-7, np.inf),
}
# A probe costs a load and a few runs, so a large model's layers are probed several at a time.
PROBED_BYTES = 2**31
MIN_PROBES = 16


def run_each(model: ModelProto, pictures: Iterable[Inputs]) -> Iterable[list[Array]]:
    options = onnxruntime.SessionOptions()
    options.log_severity_level = LOG_ERRORS_ONLY
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    session = onnxruntime.InferenceSession(
        model.SerializeToString(), options, providers=["CPUExecutionProvider"]
    )
    return (session.run(None, inputs) for inputs in pictures)


class Quantiser:
    def __init__(self, layers: Layers, pictures: Iterable[Inputs]) -> None:
        self.layers = layers
        self.ranges: dict[str, tuple[float, float]] = {}
        self.rounded: dict[str, list[TensorProto]] = {}  # by layer
        self.calibrate(pictures)

    def owns_its_weights(self, layer: NodeProto) -> bool:
        weights, readers = self.layers.weights, self.layers.readers
        return all(name in weights and len(readers[name]) == 1 for name in layer.input[1:])

    def calibrate(self, pictures: Iterable[Inputs]) -> None:
        layers = self.layers
        nodes = layers.nodes_in_int8({layer.name for layer in layers.all})
        names = sorted(
            {name for node in nodes for name in (*layers.activations(node), *node.output)}
        )
        patches = [
            (layer, Patches(layer, shape))
            for layer in layers.all
            if Patches.suit(layer, shape := tuple(layers.weights[layer.input[1]].dims))
            and self.owns_its_weights(layer)
        ]
        for outputs in run_each(with_outputs(layers.model, names), pictures):
            values = dict(zip(names, outputs, strict=True))
            for name, value in values.items():
                low, high = self.ranges.get(name, (0, 0))
                self.ranges[name] = value.min(initial=low), value.max(initial=high)
            for layer, seen in patches:
                seen.add(values[layer.input[0]])
        for name, bounds in self.ranges.items():
            if not np.isfinite(bounds).all():
                raise Failure(
                    f"even in float, '{name}' overflows; check the card's 'mean' and 'std'"
                )
            self.ranges[name] = tuple(np.clip(bounds, *self.useful_range(name)))
        for layer, seen in patches:
            if seen.count:
                self.round_weights(layer, seen)

    def useful_range(self, name: str) -> tuple[float, float]:
        readers = sorted(self.layers.readers[name], key=lambda node: node.op_type)
        is_output = any(port.name == name for port in self.layers.model.graph.output)
        is_gated_by_another = len(readers) == 2 and readers[1].output[0] not in readers[0].input
        kinds = () if is_output or is_gated_by_another else tuple(n.op_type for n in readers)
        return USEFUL_RANGES.get(kinds, (-np.inf, np.inf))

    def round_weights(self, layer: NodeProto, seen: Patches) -> None:
        kernel, *bias = (numpy_helper.to_array(self.layers.weights[n]) for n in layer.input[1:])
        arrays = seen.round(kernel, bias[0] if bias else None)
        self.rounded[layer.name] = [
            numpy_helper.from_array(array, name)
            for array, name in zip(arrays, layer.input[1:], strict=False)
            if array is not None
        ]

    def quantise(self, chosen: Collection[str], base: ModelProto | None = None) -> ModelProto:
        """A copy of the model, or of `base`, with these layers in INT8."""
        model = ModelProto()
        model.CopyFrom(base or self.layers.model)
        rounded = {tensor.name: tensor for name in chosen for tensor in self.rounded.get(name, ())}
        for tensor in model.graph.initializer:
            if tensor.name in rounded:
                tensor.CopyFrom(rounded[tensor.name])
        nodes = self.layers.nodes_in_int8(chosen)
        ranges = {
            name: tuple(np.array(bound, np.float32) for bound in bounds)
            for name, bounds in self.ranges.items()
        }
        quantiser = QDQQuantizer(
            model,
            per_channel=True,
            reduce_range=False,
            weight_qType=QuantType.QInt8,
            activation_qType=QuantType.QUInt8,
            tensors_range=TensorsData(CalibrationMethod.MinMax, ranges),
            nodes_to_quantize=[node.name for node in nodes],
            nodes_to_exclude=[],
            op_types_to_quantize=list({node.op_type for node in nodes}),
            extra_options={},
        )
        quantised: ModelProto = quantiser.quantize_model()
        return quantised

    def most_sensitive_first(self, pictures: Sequence[Inputs]) -> list[list[str]]:
        """Runs of layers, by how far each one alone in INT8 moves the last layers' outputs."""
        layers = self.layers
        base = with_outputs(layers.model, [])
        base.graph.output.extend(
            helper.make_tensor_value_info(name, TensorProto.FLOAT, None)
            for name in layers.last_outputs()
        )
        exact = list(run_each(base, pictures))

        def damage(run: list[str]) -> float:
            outcomes = zip(exact, run_each(self.quantise(run, base), pictures), strict=True)
            return sum(
                float(np.mean((ours - theirs) ** 2) / (theirs.var() + 1e-12))
                for pair in outcomes
                for theirs, ours in zip(*pair, strict=True)
            )

        probes = min(len(layers.all), max(MIN_PROBES, PROBED_BYTES // base.ByteSize()))
        runs = np.array_split([layer.name for layer in layers.all], probes)
        return sorted((run.tolist() for run in runs), key=damage, reverse=True)
