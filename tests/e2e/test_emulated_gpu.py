"""Whole pipelines with `device: cuda`, on the emulator. None of this runs on a GPU."""

import re

import cv2
import numpy as np
import pytest
from command import fovea, write_pipeline
from toy import found, patches

from gpu import FRAMES, HEIGHT, WIDTH, clip, counts, detector, emulator, on_both, transfers
from support import DATA, needs_data

__all__ = ["clip", "emulator"]  # fixtures
pytestmark = pytest.mark.usefixtures("emulator")
PREPROCESS = [{"resize": {"width": 120}}, "equalize", "mean_filter"]


def test_the_cpus_detections_with_one_upload_a_frame_and_nothing_between_steps(tmp_path, clip):
    path = write_pipeline(tmp_path, [clip, *PREPROCESS, *detector(tmp_path)], device="cuda")
    outcome = on_both(path)
    assert all("green" in found(result) for result in outcome.results)
    seen = counts()
    assert (seen["uploads"], seen["upload_bytes"]) == (FRAMES, FRAMES * WIDTH * HEIGHT * 3 // 2)
    # This ONNX Runtime has only the CPU, so the finished input tensor comes back, and nothing else.
    assert (seen["downloads"], seen["download_bytes"]) == (FRAMES, FRAMES * 3 * 128 * 128 * 4)
    assert seen["allocations"] == seen["releases"]
    assert transfers(outcome) == {
        "decode": ("cpu", 0, 0),
        "resize": ("cuda:0", FRAMES, 0),
        "equalize": ("cuda:0", 0, 0),
        "mean_filter": ("cuda:0", 0, 0),
        "infer": ("cpu", 0, FRAMES),
        "boxes": ("cpu", 0, 0),
        "write_json": ("cpu", 0, 0),
    }


@needs_data
def test_a_real_model_on_real_footage_gives_the_cpus_detections(tmp_path):
    decode = {"decode": {"uri": DATA / "video" / "pedestrians.mp4", "start": 3, "duration": 0.1}}
    steps = [decode, {"resize": {"width": 480}}, "equalize", "mean_filter"]
    steps += [{"infer": {"model": "yolox-nano"}}, "boxes", "write_json"]
    outcome = on_both(write_pipeline(tmp_path, steps), env={"FOVEA_MODEL_PATH": DATA / "models"})
    assert all("person" in found(result) for result in outcome.results)
    assert counts()["uploads"] == len(outcome.results)


def test_each_fallback_is_told_once_however_many_streams(tmp_path, clip):
    path = write_pipeline(
        tmp_path, [{"decode": {"uri": "${input}"}}, *detector(tmp_path)], device="cuda"
    )
    errors = on_both(path, "in.mp4", "in.mp4", "in.mp4").err
    assert errors.count("so the CPU decodes") == 1
    assert errors.count("patches.onnx runs on the CPU") == 1 and "fovea-cuda" in errors


STEPS = [
    {"resize": {"size": 50, "fit": "letterbox"}},
    {"resize": {"width": 37, "method": "area"}},
    {"crop": {"x": 3, "y": 5, "width": 41, "height": 33}},
    {"rotate": {"angle": 90}},
    {"rotate": {"angle": 20}},
    {"convert": {"format": "nv12"}},
    "gray",
    "clahe",
    {"tone": {"gain": 1.5, "gamma": 0.7}},
    {"contrast": {"points": [[40, 0], [200, 255]]}},
    {"threshold": {"method": "otsu"}},
    {"gaussian": {"size": 7}},
    {"median": {"size": 5}},
]


@pytest.mark.parametrize("format", ["bgr", "i420"])
def test_every_step_gives_the_cpus_pixels_and_branches_share_one_upload(tmp_path, format):
    cv2.imwrite("in.png", np.random.default_rng(1).integers(0, 256, (45, 67, 3), np.uint8))
    first = {"convert": {"format": format, "name": "first", "device": "cpu"}}
    steps = [{"decode": {"uri": "in.png"}}, first]
    for number, step in enumerate(STEPS):
        [(plugin, settings)] = step.items() if isinstance(step, dict) else [(step, {})]
        writer = {"write_images": {"path": f"${{to}}/{number}.png"}}
        steps += [{plugin: settings | {"from": "first"}}, writer]
    path = write_pipeline(tmp_path, steps, params={"to": None})
    for device in ("cpu", "cuda"):
        fovea("run", path, "--device", device, "--set", f"to={device}")
    assert (counts()["uploads"], counts()["downloads"]) == (1, len(STEPS))
    for number, step in enumerate(STEPS):
        ours, expected = (cv2.imread(f"{device}/{number}.png") for device in ("cuda", "cpu"))
        np.testing.assert_array_equal(ours, expected, err_msg=str(step))


def test_core_places_the_transfers_for_steps_on_other_devices(tmp_path, clip):
    steps = [clip, "equalize", {"median": {"device": "cpu"}}, "gaussian"]
    steps += [{"mean_filter": {"device": "cuda:1"}}, *detector(tmp_path, device="cpu")]
    path = write_pipeline(tmp_path, steps)
    moved = transfers(on_both(path))
    assert [moved[step] for step in ("equalize", "median", "gaussian", "mean_filter", "infer")] == [
        ("cuda:0", FRAMES, 0),
        ("cpu", 0, FRAMES),
        ("cuda:0", FRAMES, 0),
        ("cuda:1", FRAMES, FRAMES),
        ("cpu", 0, FRAMES),
    ]
    drawn = dict(re.findall(r'label="(\w+).*on (\S+)"', fovea("graph", path).out))
    # It shows what is meant, and the emulator has no NVDEC.
    assert drawn == {step: row[0] for step, row in moved.items()} | {"decode": "cuda:0"}


def test_a_frame_goes_to_another_gpu_once_for_all_its_crops(tmp_path, clip):
    cv2.imwrite("in.png", patches(64, 64, red=(4, 4, 30, 30), green=(34, 34, 60, 60)))
    first, reader, _ = detector(tmp_path)
    steps = [{"decode": {"uri": "in.png"}}, first, reader]
    steps += detector(tmp_path, objects="*", device="cuda:1", name="crops")
    _, uploads, _ = transfers(on_both(write_pipeline(tmp_path, steps)))["crops"]
    assert uploads == 2  # the current image, and the source


def test_drawing_moves_no_frame_unless_it_is_told_to_use_the_cpu(tmp_path, clip):
    steps = [clip, "equalize", *detector(tmp_path), {"draw": {"name": "on_source"}}]
    steps += [{"draw": {"name": "on_gpu", "image": "equalize"}}]
    steps += [{"draw": {"name": "on_cpu", "image": "equalize", "device": "cpu"}}]
    moved = transfers(on_both(write_pipeline(tmp_path, steps)))
    assert [moved[step] for step in ("on_source", "on_gpu", "on_cpu")] == [
        ("cuda:0", 0, 0),  # the CPU decoded it
        ("cuda:0", FRAMES, 0),  # the strokes
        ("cpu", 0, FRAMES),
    ]


def test_without_a_gpu_auto_uses_the_cpu_and_cuda_gives_the_reason(tmp_path, clip):
    path, absent = write_pipeline(tmp_path, [clip, "equalize"]), {"FOVEA_CUDA_MODULE": ""}
    assert transfers(fovea("run", path, "--profile", env=absent))["equalize"][0] == "cpu"
    errors = fovea("run", path, "--device", "cuda", env=absent, expect=2).err
    assert re.search("cuda:0 cannot be used here: .*(driver|GPU|nvcc)", errors)
    assert "warning" in fovea("check", path, "--device", "cuda", env=absent).err
    assert "CUDA sees 2" in fovea("run", path, "--device", "cuda:2", expect=2).err


@pytest.mark.parametrize("fault", ["launch", "allocate"])
def test_a_cuda_error_fails_the_stream_and_gives_no_wrong_result(tmp_path, clip, fault):
    path = write_pipeline(tmp_path, [clip, *PREPROCESS, *detector(tmp_path)])
    expected = fovea("run", path, "--device", "cpu").results
    outcome = fovea("run", path, env={"FOVEA_EMULATOR_FAIL": fault}, expect=1)
    assert re.search(r"step '\w+': .*cuda:0: ", outcome.err)
    assert len(outcome.results) < FRAMES and outcome.results == expected[: len(outcome.results)]


def test_doctor_names_the_gpus_and_what_is_missing():
    report = fovea("doctor").out
    assert re.search(r"CUDA +ok +cuda:1 is .*emulated", report)
    assert re.search("CUDA models +absent .*fovea-cuda", report)
