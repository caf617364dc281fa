"""Whole pipelines with `device: cuda`, on the emulator. None of this runs on a GPU."""

import json
import re

import cv2
import numpy as np
import pytest
from command import PROBES, fovea, write_pipeline
from toy import found, patch_finder, patches

from support import BUILD, DATA, needs_data

FRAMES, WIDTH, HEIGHT = 4, 160, 96
PREPROCESS = [{"resize": {"width": 120}}, "equalize", "mean_filter"]
PRETEND_RUNTIME = BUILD / "lib" / "test" / "pretend_runtime.so"


@pytest.fixture(autouse=True)
def emulator(tmp_path, monkeypatch):
    monkeypatch.setenv("FOVEA_CUDA_MODULE", str(BUILD / "lib" / "test" / "cuda_emulated.so"))
    monkeypatch.setenv("FOVEA_EMULATOR_REPORT", str(tmp_path / "counts.json"))
    monkeypatch.setenv("PRETEND_LOG", str(tmp_path / "runtime.log"))
    # On a machine with a GPU, its decoder and ONNX Runtime must not meet emulated memory.
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def clip(tmp_path):
    writer = cv2.VideoWriter("in.mp4", cv2.VideoWriter_fourcc(*"mp4v"), 10, (WIDTH, HEIGHT))
    for i in range(FRAMES):
        writer.write(patches(WIDTH, HEIGHT, green=(10 + 9 * i, 20, 70 + 9 * i, 80)))
    writer.release()
    return {"decode": {"uri": "in.mp4"}}


def detector(folder, batch=1, **keys):
    return [{"infer": {"model": patch_finder(folder, batch=batch), **keys}}, "boxes", "write_json"]


def counts():
    """The emulator's own, which owe nothing to Fovea's."""
    with open("counts.json") as report:
        return json.load(report)


def asked_of_runtime(kind):
    with open("runtime.log") as log:
        return [line.split()[1:] for line in log if line.startswith(kind)]


def transfers(outcome):
    """Each step's device, uploads and downloads, from the profile."""
    rows = re.findall(r"^  (\S+) +\d+(?: +\S+){3}  (\S+) +(\d+) +\S+ +(\d+) ", outcome.err, re.M)
    return {step: (device, int(up), int(down)) for step, device, up, down in rows}


def on_both(path, *arguments, **options):
    """The run on the GPU, once it has given exactly the CPU's results."""
    expected = fovea("run", path, *arguments, "--device", "cpu", **options).results
    outcome = fovea("run", path, *arguments, "--profile", **options)
    assert expected and sorted(map(str, outcome.results)) == sorted(map(str, expected))
    return outcome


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
        "decode": ("cuda:0", 0, 0),
        "resize": ("cuda:0", FRAMES, 0),
        "equalize": ("cuda:0", 0, 0),
        "mean_filter": ("cuda:0", 0, 0),
        "infer": ("cuda:0", 0, FRAMES),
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
    path = write_pipeline(tmp_path, [{"decode": {"uri": "${input}"}}, *detector(tmp_path)])
    errors = on_both(path, "in.mp4", "in.mp4", "in.mp4").err
    assert errors.count("so the CPU decodes") == 1
    assert errors.count("models run on the CPU") == 1 and "FOVEA_ONNXRUNTIME" in errors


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
    assert drawn == {step: device for step, (device, _, _) in moved.items()}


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
    assert re.search("CUDA models +absent .*FOVEA_ONNXRUNTIME", report)


class TestWithPretendedProviders:
    @pytest.fixture(autouse=True)
    def runtime(self, monkeypatch, tmp_path):
        monkeypatch.setenv("FOVEA_ONNXRUNTIME", str(PRETEND_RUNTIME))
        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
        monkeypatch.setenv("GST_REGISTRY", str(tmp_path.parent / "registry.bin"))

    def test_the_input_is_bound_where_it_was_made(self, tmp_path, clip):
        path = write_pipeline(tmp_path, [clip, *PREPROCESS, *detector(tmp_path)], device="cuda:1")
        assert "models run on the CPU" not in on_both(path).err
        assert "device_id=1" in asked_of_runtime("CUDA")[0]
        assert asked_of_runtime("input")[FRAMES:] == [["Cuda:1", "1"]] * FRAMES

    def test_waiting_crops_are_one_batch_and_one_launch(self, tmp_path, clip):
        regions = {"regions": {"model": patch_finder(tmp_path, batch="batch")}}
        steps = [clip, regions, "boxes", "write_json"]
        on_both(write_pipeline(tmp_path, steps, plugins=[PROBES]))
        assert asked_of_runtime("input Cuda") == [["Cuda:0", "8"]] * FRAMES
        assert (counts()["uploads"], counts()["launches"]) == (FRAMES, FRAMES)

    def test_streams_share_one_model_and_its_batches(self, tmp_path, clip):
        steps = [{"decode": {"uri": "${input}"}}, *detector(tmp_path, batch="batch")]
        on_both(write_pipeline(tmp_path, steps), *["in.mp4"] * 12)
        sizes = [int(size) for _, size in asked_of_runtime("input Cuda")]
        assert len(asked_of_runtime("CUDA")) == 1
        assert sum(sizes) == 12 * FRAMES and max(sizes) > FRAMES

    def test_tensorrt_engines_are_cached_by_model_and_options(self, tmp_path, clip):
        def options(**keys):
            on_both(write_pipeline(tmp_path, [clip, *detector(tmp_path, **keys)]))
            return dict(option.split("=") for option in asked_of_runtime("TensorRT")[-1])

        half = options(precision="fp16")
        assert (half["trt_fp16_enable"], half["trt_engine_cache_enable"]) == ("1", "1")
        assert half["trt_engine_cache_path"].startswith(f"{tmp_path}/cache/fovea/engines/")
        assert options(precision="fp16") == half
        full, batched = options(provider="tensorrt"), options(precision="fp16", batch="batch")
        assert len({each["trt_engine_cache_path"] for each in (half, full, batched)}) == 3
        assert full["trt_fp16_enable"] == "0"
        assert batched["trt_profile_min_shapes"] == "image:1x3x128x128"
        assert batched["trt_profile_max_shapes"] == "image:32x3x128x128"

    def test_a_model_that_tensorrt_takes_in_parts_loads_without_a_profile(self, tmp_path, clip):
        steps = [clip, *detector(tmp_path, precision="fp16", batch="batch")]
        outcome = on_both(write_pipeline(tmp_path, steps), env={"PRETEND_PARTS": 1})
        assert "trt_profile" not in str(asked_of_runtime("TensorRT")[-1])
        assert "as larger ones come" in outcome.err and asked_of_runtime("input Cuda")

    def test_a_missing_provider_is_a_notice_unless_it_was_named(self, tmp_path, clip):
        broken = {"PRETEND_BROKEN": "TensorRT"}
        path = write_pipeline(tmp_path, [clip, *detector(tmp_path, precision="fp16")])
        assert "'precision: fp16' needs TensorRT" in on_both(path, env=broken).err
        assert len(asked_of_runtime("input Cuda")) == FRAMES
        path = write_pipeline(tmp_path, [clip, *detector(tmp_path, provider="tensorrt")])
        assert "a library is missing" in fovea("run", path, env=broken, expect=1).err
