"""The plugins of samples/custom-plugin, in pipelines."""

import json

import cv2
import numpy as np
from command import fovea, write_pipeline
from toy import constant_model, found, patch_finder, patches

from support import BUILD, ROOT

SAMPLE = ROOT / "samples" / "custom-plugin"
CUSTOM = BUILD / "lib" / "test" / "custom.so"
SOLARIZE = BUILD / "lib" / "test" / "solarize_emulated.so"
NOISE = np.random.default_rng(5).integers(0, 256, (21, 101, 3), np.uint8)


def filtered(folder, library, step, *arguments, **options):
    cv2.imwrite(str(folder / "in.png"), NOISE)
    steps = [{"decode": {"uri": "in.png"}}, step, {"write_images": {"path": "out.png"}}]
    fovea("run", write_pipeline(folder, steps, plugins=[library]), *arguments, **options)
    return cv2.imread(str(folder / "out.png"))


def test_the_filter_is_short_and_right(tmp_path):
    assert len((SAMPLE / "sepia.c").read_text().splitlines()) < 40
    grey = NOISE.astype(int) @ [1, 2, 1] // 4
    expected = np.clip(grey[..., None] + [-50, 0, 50], 0, 255)
    np.testing.assert_array_equal(filtered(tmp_path, CUSTOM, {"sepia": {"warmth": 50}}), expected)


def test_the_pipeline_tells_of_a_crowd_but_not_of_a_flicker(tmp_path):
    red, green, blue = (2, 2, 20, 20), (24, 2, 40, 20), (2, 30, 20, 50)
    kinds = {"2": {"red": red, "green": green}, "1": {"red": red, "blue": blue}}
    (tmp_path / "in").mkdir()
    for index, kind in enumerate("1221222122111"):
        cv2.imwrite(str(tmp_path / f"in/{index:02}.png"), patches(64, 64, **kinds[kind]))
    card = patch_finder(tmp_path, labels=("person", "person", "dog"), side=64)
    settings = [
        f"library={CUSTOM}",
        f"model={card}",
        "pictures=out/{frame}.jpg",
        "crowd.at_least=2",
    ]
    options = [f"--set={setting}" for setting in settings]
    results = fovea("run", SAMPLE / "custom.pipeline", "in", *options, cwd=tmp_path).results
    events = [(r["frame"], e["type"], e["data"]) for r in results for e in r.get("events", [])]
    assert events == [(6, "gathered", {"count": 2}), (12, "dispersed", {"count": 1})]
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["000006.jpg"]


def test_boxes_uses_the_decoder_by_name(tmp_path):
    heat, sizes = np.zeros((1, 2, 8, 8)), np.zeros((1, 2, 8, 8))
    heat[0, 1, 2, 5:7] = 0.9, 0.8
    sizes[0, :, 2, 5:7] = [[3], [1]]
    constant_model(tmp_path / "centres.onnx", 32, heat=heat, sizes=sizes)
    cv2.imwrite(str(tmp_path / "in.png"), patches(160, 80))
    infer = {"model": "centres.onnx", "output": {"decoder": "peaks", "labels": ["car", "bus"]}}
    steps = [{"decode": {"uri": "in.png"}}, {"infer": infer}, "boxes", "write_json"]
    path = write_pipeline(tmp_path, steps, plugins=[CUSTOM])
    [result] = fovea("run", path).results
    assert len(result["objects"]) == 1 and found(result) == {"bus": [80, 20, 140, 30]}
    constant_model(tmp_path / "centres.onnx", 32, heat=heat)
    assert "decoder 'peaks' cannot read 'centres'" in fovea("run", path, expect=1).err


def test_the_kernel_gives_the_cpus_bytes_on_the_emulator(tmp_path):
    report = tmp_path / "counts.json"
    emulator = {"FOVEA_CUDA_MODULE": SOLARIZE, "FOVEA_EMULATOR_REPORT": report}
    emulator["CUDA_VISIBLE_DEVICES"] = ""
    expected = np.where(NOISE >= 100, 255 - NOISE, NOISE)
    for device in ("cpu", "cuda"):
        step = {"solarize": {"level": 100, "device": device}}
        np.testing.assert_array_equal(filtered(tmp_path, SOLARIZE, step, env=emulator), expected)
    assert json.loads(report.read_text())["launches"] == 1
    fovea("test-plugin", SOLARIZE, "--device", "cuda", "--rule", "sizes", env=emulator)


def test_they_keep_the_conformance_rules():
    report = fovea("test-plugin", CUSTOM).out
    assert "crowd keeps 13 of 13" in report and "sepia keeps 14 of 14" in report
