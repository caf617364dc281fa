"""The C examples of the manual, built and run as it says."""

import os
import re
import subprocess

import cv2
import numpy as np
from command import fovea, write_pipeline
from toy import patch_finder, patches

from support import BUILD, ROOT

APPLICATION, PLUGIN = re.findall(r"```c\n(.*?)```", (ROOT / "docs/c-api.md").read_text(), re.S)


def build(source, target, *options):
    command = ["cc", "-Wall", "-Werror", f"-I{ROOT}/core/include", "-xc", "-", *options]
    subprocess.run([*command, "-o", target], input=source, text=True, check=True)


def test_the_plugin_edits_a_private_copy(tmp_path):
    build(PLUGIN, tmp_path / "binarize.so", "-shared", "-fPIC")
    grey = np.random.default_rng(1).integers(0, 256, (17, 33), np.uint8)
    cv2.imwrite(str(tmp_path / "in.png"), grey)
    steps = [
        {"decode": {"uri": "in.png"}},
        {"binarize": {"level": 100, "name": "edited"}},
        {"write_images": {"path": "mask.png"}},
        {"write_images": {"path": "same.png", "from": ["decode", "edited"]}},
    ]
    fovea("run", write_pipeline(tmp_path, steps, plugins=["./binarize.so"]))
    mask, same = (cv2.imread(str(tmp_path / name), 0) for name in ("mask.png", "same.png"))
    np.testing.assert_array_equal(mask, np.where(grey >= 100, 255, 0))
    np.testing.assert_array_equal(same, grey)


def test_the_application_prints_what_is_in_a_picture(tmp_path):
    sanitize = ["-fsanitize=address"] if BUILD.name == "sanitize" else []
    library = [f"-L{BUILD}/lib", "-lfovea", f"-Wl,-rpath,{BUILD}/lib"]
    build(APPLICATION, tmp_path / "app", *library, *sanitize)
    card = patch_finder(tmp_path)
    card.rename(tmp_path / "yolox-nano.card")
    (tmp_path / "patches.onnx").rename(tmp_path / "yolox-nano.onnx")
    picture = cv2.imencode(".jpg", patches(64, 64, green=(8, 8, 40, 40)))[1].tobytes()
    environment = os.environ | {"FOVEA_MODEL_PATH": str(tmp_path)}
    done = subprocess.run(tmp_path / "app", input=picture, env=environment, capture_output=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, b"green 0.80\n", b"")
