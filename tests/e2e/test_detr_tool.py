"""`fovea convert detr-resnet-50` on seeded weights, against DETR's paper in NumPy."""

import sys

import numpy as np
import onnx
import onnxruntime
import pytest
from command import fovea
from numpy.lib.stride_tricks import sliding_window_view
from safetensors.numpy import save_file

from support import release_only

BACKBONE = "model.backbone.conv_encoder.model"
WEIGHTS = "detr-resnet-50.safetensors"
NARROW = 8  # stands for the backbone's and the feed-forward layers' widths


class Reference:
    """Runs the network on one picture, and invents each weight when it is first needed."""

    def __init__(self):
        self.weights = {}
        self.random = np.random.default_rng(1)

    def weight(self, name, *shape, mean=0.0, spread=0.1):
        if name not in self.weights:
            self.weights[name] = self.random.normal(mean, spread, shape).astype(np.float32)
        return self.weights[name]

    def linear(self, x, name, width=256, gain=1):
        matrix = self.weight(
            f"{name}.weight", width, x.shape[-1], spread=gain * x.shape[-1] ** -0.5
        )
        return x @ matrix.T + self.weight(f"{name}.bias", width)

    def affine(self, x, name):
        width = x.shape[-1]
        return x * self.weight(f"{name}.weight", width, mean=1) + self.weight(f"{name}.bias", width)

    def layer_norm(self, x, name):
        centred = x - x.mean(-1, keepdims=True)
        return self.affine(centred / np.sqrt(x.var(-1, keepdims=True) + 1e-5), name)

    def windows(self, x, size, stride):
        padded = np.pad(x, [(size // 2,) * 2] * 2 + [(0, 0)])
        return sliding_window_view(padded, (size, size), (0, 1))[::stride, ::stride]

    def convolve(self, x, name, size, stride=1, width=NARROW):
        shape = x.shape[-1], size, size
        kernel = self.weight(f"{name}.weight", width, *shape, spread=np.prod(shape) ** -0.5)
        return np.tensordot(self.windows(x, size, stride), kernel, ([2, 3, 4], [1, 2, 3]))

    def unit(self, x, convolution, norm, size, stride=1):
        x = self.convolve(x, convolution, size, stride) - self.weight(
            f"{norm}.running_mean", NARROW
        )
        variance = self.weight(f"{norm}.running_var", NARROW, mean=1.2)
        return self.affine(x / np.sqrt(variance + 1e-5), norm)

    def features(self, x):
        x = self.unit(x, f"{BACKBONE}.conv1", f"{BACKBONE}.bn1", 7, 2).clip(0)
        x = self.windows(x, 3, 2).max((3, 4))
        for stage, strides in enumerate([[1] * 3, [2, 1, 1, 1], [2] + [1] * 5, [2, 1, 1]], 1):
            for index, stride in enumerate(strides):
                block = f"{BACKBONE}.layer{stage}.{index}"
                y = self.unit(x, f"{block}.conv1", f"{block}.bn1", 1).clip(0)
                y = self.unit(y, f"{block}.conv2", f"{block}.bn2", 3, stride).clip(0)
                y = self.unit(y, f"{block}.conv3", f"{block}.bn3", 1)
                if index == 0:
                    x = self.unit(x, f"{block}.downsample.0", f"{block}.downsample.1", 1, stride)
                x = (x + y).clip(0)
        projected = self.convolve(x, "model.input_projection", 1, width=256)
        return projected + self.weight("model.input_projection.bias", 256)

    def attend(self, x, name, *inputs):
        q, k, v = (
            self.linear(value, f"{name}.{part}_proj").reshape(-1, 8, 32).swapaxes(0, 1)
            for part, value in zip("qkv", inputs, strict=True)
        )
        scores = np.exp(q @ k.swapaxes(1, 2) / np.sqrt(32))
        mixed = (scores / scores.sum(-1, keepdims=True) @ v).swapaxes(0, 1).reshape(-1, 256)
        added = self.linear(mixed, f"{name}.out_proj", gain=0.3)
        return self.layer_norm(x + added, f"{name}_layer_norm")

    def feed_forward(self, x, layer):
        y = self.linear(self.linear(x, f"{layer}.fc1", NARROW).clip(0), f"{layer}.fc2")
        return self.layer_norm(x + y, f"{layer}.final_layer_norm")

    def run(self, picture):
        features = self.features(picture.transpose(1, 2, 0).astype(float))
        grid = np.array(features.shape[:2])
        places = (np.indices(grid).reshape(2, -1).T + 1) / grid * 2 * np.pi
        angles = places[..., None] / 10000 ** (np.arange(64) / 64)
        code = np.stack([np.sin(angles), np.cos(angles)], -1).reshape(-1, 256)

        memory = features.reshape(-1, 256)
        for layer in (f"model.encoder.layers.{index}" for index in range(6)):
            memory = self.attend(memory, f"{layer}.self_attn", memory + code, memory + code, memory)
            memory = self.feed_forward(memory, layer)
        slots = self.weight("model.query_position_embeddings.weight", 100, 256, spread=1)
        x = np.zeros((100, 256))
        for layer in (f"model.decoder.layers.{index}" for index in range(6)):
            x = self.attend(x, f"{layer}.self_attn", x + slots, x + slots, x)
            x = self.attend(x, f"{layer}.encoder_attn", x + slots, memory + code, memory)
            x = self.feed_forward(x, layer)
        x = self.layer_norm(x, "model.decoder.layernorm")

        logits = self.linear(x, "class_labels_classifier", 92)
        for index in range(2):
            x = self.linear(x, f"bbox_predictor.layers.{index}").clip(0)
        return logits, 1 / (1 + np.exp(-self.linear(x, "bbox_predictor.layers.2", 4)))


def convert(folder, expect=0):
    environment = {"FOVEA_MODEL_PATH": folder, "FOVEA_PYTHON": sys.executable}
    return fovea("convert", "detr-resnet-50", "--json", cwd=folder, env=environment, expect=expect)


@release_only
def test_graph_computes_detr_at_any_batch_and_size(tmp_path):
    reference = Reference()
    batches = [
        reference.random.normal(size=shape).astype(np.float32)
        for shape in [(2, 3, 70, 100), (1, 3, 97, 40)]
    ]
    expected = [[reference.run(picture) for picture in batch] for batch in batches]
    save_file(reference.weights, tmp_path / WEIGHTS)
    path = tmp_path / "detr-resnet-50.onnx"
    assert convert(tmp_path).results[0]["model"] == str(path)
    assert set(tmp_path.iterdir()) == {path, tmp_path / WEIGHTS}
    assert f"ready: {path}" in fovea("models", env={"FOVEA_MODEL_PATH": tmp_path}).out

    model = onnx.load(path)
    onnx.checker.check_model(model)
    assert (model.ir_version, model.opset_import[0].version) == (8, 17)
    session = onnxruntime.InferenceSession(path)
    assert session.get_inputs()[0].shape == ["batch", 3, "height", "width"]
    for batch, pictures in zip(batches, expected, strict=True):
        outputs = session.run(["logits", "pred_boxes"], {"pixel_values": batch})
        for ours, theirs in zip(outputs, zip(*pictures, strict=True), strict=True):
            np.testing.assert_allclose(ours, theirs, atol=1e-4)


@pytest.mark.parametrize(("kept", "message"), [(-50, "download it again"), (None, "does not hold")])
@release_only
def test_wrong_weights_are_explained_and_write_nothing(tmp_path, kept, message):
    weights = tmp_path / WEIGHTS
    save_file({"other": np.zeros(100, np.float32)}, weights)
    weights.write_bytes(weights.read_bytes()[:kept])
    assert message in convert(tmp_path, expect=1).err
    assert list(tmp_path.iterdir()) == [weights]
