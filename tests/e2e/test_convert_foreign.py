"""Other frameworks' models. To run their converters, name a Python with them in FOVEA_PYTHON."""

import importlib
import subprocess

import cv2
import numpy as np
import pytest
from converting import PYTHON, convert, tensors_of

from support import ROOT

IMAGENET = {
    "do_rescale": True,
    "rescale_factor": 1 / 255,
    "do_normalize": True,
    "image_mean": [0.485, 0.456, 0.406],
    "image_std": [0.229, 0.224, 0.225],
}

# Each saves a model, and what its own framework gives for in.npy.
KERAS = """
import keras, numpy as np, tensorflow as tf
keras.utils.set_random_seed(1)
layers = keras.layers
model = keras.Sequential([keras.Input((32, 32, 3)), layers.Conv2D(8, 3, activation="relu"),
                          layers.GlobalAveragePooling2D(), layers.Dense(5)])
np.save("expected.npy", model(np.load("in.npy")[None].astype("float32")))
model.export("saved")
model.save("whole.keras")
open("lite.tflite", "wb").write(tf.lite.TFLiteConverter.from_saved_model("saved").convert())
"""
TRANSFORMERS = """
import numpy as np, torch, transformers as t
torch.manual_seed(1)
config = t.ResNetConfig(hidden_sizes=[16, 32], depths=[1, 1], id2label={0: "no", 1: "a, b", 2: "c"})
model = t.ResNetForImageClassification(config).eval()
processor = t.ConvNextImageProcessor(size={"shortest_edge": 56}, image_mean=[0.2, 0.4, 0.6])
for part in model, processor:
    part.save_pretrained("tiny")
np.save("expected.npy", model(**processor(np.load("in.npy"), return_tensors="pt")).logits.detach())
"""


def make_model(folder, module, script, shape):
    probe = f"import importlib.util as u, sys; sys.exit(not u.find_spec('{module}'))"
    if subprocess.run([PYTHON, "-c", probe]).returncode:
        pytest.skip(f"{module} is absent: name a Python that has it in FOVEA_PYTHON")
    picture = np.random.default_rng(1).integers(0, 256, (*shape, 3), np.uint8)
    np.save(folder / "in.npy", picture)
    cv2.imwrite(str(folder / "in.png"), picture[..., ::-1])
    subprocess.run([PYTHON, "-c", script], cwd=folder, check=True, capture_output=True)
    return np.load(folder / "expected.npy")


def test_tensorflow_models_give_what_keras_does(tmp_path):
    expected = make_model(tmp_path, "tf2onnx", KERAS, (32, 32))
    for model in ("lite.tflite", "saved", "whole.keras"):
        card = convert(tmp_path, model, timeout=600).out.strip()
        (ours,) = tensors_of(
            tmp_path, card, "in.png", input={"mean": 0, "std": 1, "zoom": 1}
        ).values()
        np.testing.assert_allclose(ours, expected, rtol=1e-4)


def test_a_hugging_face_model_and_its_card_give_what_transformers_does(tmp_path):
    expected = make_model(tmp_path, "optimum", TRANSFORMERS, (64, 96))
    convert(tmp_path, "tiny", timeout=600)
    np.testing.assert_allclose(
        tensors_of(tmp_path, "tiny", "in.png")["logits"], expected, atol=1e-4
    )
    assert "[no, 'a, b', c]" in (tmp_path / "models/tiny.card").read_text()


@pytest.mark.parametrize(
    ("preprocessor", "expected"),
    [
        (
            {"size": {"shortest_edge": 224}, "crop_pct": 0.875},
            {"fit": "cover", "zoom": 256 / 224, "width": 224, "height": 224},
        ),
        ({"size": {"shortest_edge": 384}, "crop_pct": 0.875}, {"fit": "stretch", "width": 384}),
        (
            {
                "size": {"shortest_edge": 256},
                "do_center_crop": True,
                "crop_size": {"width": 192, "height": 192},
            },
            {"fit": "cover", "zoom": 4 / 3, "width": 192},
        ),
        (
            {"size": {"shortest_edge": 800, "longest_edge": 1333}},
            {"fit": "short-side", "short_side": 800, "max_aspect": 1333 / 800},
        ),
        (
            {"size": {"width": 640, "height": 480}, "do_normalize": False},
            {"fit": "stretch", "width": 640, "height": 480, "mean": [0], "std": [255]},
        ),
    ],
)
def test_a_preprocessor_becomes_a_cards_input(monkeypatch, preprocessor, expected):
    monkeypatch.syspath_prepend(ROOT / "python/convert")
    card_of = importlib.import_module("fovea_convert.hugging_face").card_of
    config = {"model_type": "rt_detr", "id2label": {"2": "cat", "0": "dog"}}
    card, _ = card_of(config, IMAGENET | preprocessor, "object-detection")
    assert card["output"] == {
        "decoder": "detr",
        "activation": "sigmoid",
        "labels": ["dog", "1", "cat"],
    }
    levels = {"mean": [123.675, 116.28, 103.53], "std": [58.395, 57.12, 57.375]}
    for key, value in (levels | expected).items():
        given = card["input"][key]
        assert given == value or np.allclose(np.array(given, float), value), key
