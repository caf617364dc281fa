"""A model runs with denormal numbers flushed to 0, on every one of its threads."""

import platform

import cv2
import numpy as np
import pytest
from command import run_steps
from onnx import helper
from toy import save_model


@pytest.mark.skipif(platform.machine() != "x86_64", reason="only there are they slow")
@pytest.mark.parametrize("threads", [1, 2])
def test_a_denormal_product_is_zero(tmp_path, threads):
    """Kept, the square of 255e-23 would come back as white."""
    factors = [
        ("image", "small", "tiny"),
        ("tiny", "tiny", "denormal"),
        ("denormal", "huge", "out"),
    ]
    nodes = [helper.make_node("Mul", [a, b], [product]) for a, b, product in factors]
    shape, constants = [1, 3, 512, 512], {"small": np.float32(1e-23), "huge": np.float32(1e38)}
    model = save_model(tmp_path / "m.onnx", nodes, {"image": shape}, {"out": shape}, **constants)
    cv2.imwrite(str(tmp_path / "in.png"), np.full((8, 8, 3), 255, np.uint8))
    steps = [{"infer": {"model": model, "threads": threads}}, {"to_image": {"range": [0, 1e-4]}}]
    run_steps(tmp_path, [{"decode": "in.png"}, *steps, {"write_images": "out.png"}])
    assert not cv2.imread(str(tmp_path / "out.png")).any()
