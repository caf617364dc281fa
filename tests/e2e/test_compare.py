"""`fovea compare`, and the dump that it shares with `run`."""

import json
import os
import subprocess

import cv2
import numpy as np
import pytest
from command import FOVEA, PROBES, fovea, write_pipeline
from toy import constant_model, patch_finder, patches

from support import BUILD

RED, GREEN = (8, 8, 56, 40), (64, 64, 120, 112)


@pytest.fixture
def detector(tmp_path, monkeypatch):
    """On two pictures, of which only the second has red in it."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in").mkdir()
    cv2.imwrite("in/a.png", patches(128, 128, green=GREEN))
    cv2.imwrite("in/b.png", patches(128, 128, green=GREEN, red=RED))
    steps = [{"decode": {"uri": "in"}}, {"tone": {"gain": 0.9}}]
    steps += [{"infer": {"model": patch_finder(tmp_path)}}, "boxes", {"write_json": {"path": "o"}}]
    return write_pipeline(tmp_path, steps)


def compare(*arguments, **options):
    [line] = fovea("compare", *arguments, "--json", **options).results
    return line | {"steps": {step["step"]: step for step in line["steps"]}}


def test_with_red_and_blue_swapped_it_names_the_model_and_the_picture(tmp_path, detector):
    report = fovea("compare", detector, "--versus", "infer.input.color=bgr", expect=1).out
    assert "The first step that differs is 'infer', from frame 1 of " in report
    assert "in/b.png" in report and "its card's 'input'" in report
    assert "tone             identical" in report
    assert "boxes            differs in 1 of 2: 2 found by one side alone" in report
    assert not (tmp_path / "o").exists()


def test_it_says_by_how_much_and_the_tolerance_decides(detector):
    arguments = [detector, "in/b.png", "--versus", "tone.gain=0.8", "--set", "tone.offset=1"]
    line = compare(*arguments, expect=1)
    assert (line["first_difference"], line["frames"]) == ("tone", [1, 1])
    assert line["steps"]["tone"]["pixels"] == pytest.approx(255 * 0.9 - (255 * 0.8 + 1), abs=0.5)
    assert compare(*arguments, "--tolerance", "0.1")["agree"]


def test_a_step_that_only_one_file_has_is_named(tmp_path, detector):
    document = json.loads(detector.read_text())
    document["streams"]["main"].insert(2, {"crop": {"x": 2, "y": 0, "width": 126, "height": 128}})
    (tmp_path / "other.pipeline").write_text(json.dumps(document))
    report = fovea("compare", detector, "--versus", "other.pipeline", expect=1).out
    assert "an image of 128x128 against an image of 126x128" in report
    assert "It comes after 'crop', which only 2 has." in report


def test_the_cpu_and_the_emulated_gpu_agree(detector):
    emulator = {
        "FOVEA_CUDA_MODULE": BUILD / "lib/test/cuda_emulated.so",
        "CUDA_VISIBLE_DEVICES": "",
    }
    arguments = [detector, "--device", "cpu", "--versus", "--device", "cuda", "--dump", "d"]
    counted = emulator | {"FOVEA_EMULATOR_REPORT": "counts.json"}
    assert "No step differs in 2 frames." in fovea("compare", *arguments, env=counted).out
    with open("counts.json") as counts:
        assert json.load(counts)["uploads"] == 2
    np.testing.assert_array_equal(*(np.load(f"d/{side}/000001/01-tone.npy") for side in "12"))


def test_nan_and_overflow_are_flagged_even_where_both_sides_have_them(tmp_path):
    constant_model(tmp_path / "sound.onnx", 8, values=[1, 2, 3, 4])
    constant_model(tmp_path / "broken.onnx", 8, values=[np.nan, -np.inf, 65504, 4.5])
    path = write_pipeline(
        tmp_path, ["counter", {"infer": {"model": "broken.onnx"}}], plugins=[PROBES]
    )
    report = fovea("compare", path, "--frames", "3", "--versus", expect=1).out
    assert "In 1, 'infer' gave 3 NaN and 6 overflowed values." in report
    other = f"infer.model={tmp_path}/sound.onnx"
    infer = compare(path, "--frames", "1", "--versus", other, expect=1)["steps"]["infer"]
    assert (infer["nan"], infer["overflow"], infer["tensors"]) == ([1, 0], [2, 0], 65504 - 3)
    assert infer["mismatch"] == "NaN against a number"


def test_inputs_of_two_lengths_and_live_ones_do_not_pass_for_the_same(tmp_path):
    path = write_pipeline(tmp_path, ["counter", "equalize"], plugins=[PROBES])
    report = fovea("compare", path, "--versus", "counter.frames=5", expect=1).out
    assert "2 ended after 5 frames, and 1 after 20." in report
    assert "recording" in fovea("compare", path, "--versus", "counter.live=true", expect=2).err


@pytest.mark.skipif(BUILD.name == "sanitize", reason="ASan holds on to freed memory")
def test_a_fast_side_waits_for_a_slow_one_instead_of_piling_up_frames(tmp_path):
    steps = [{"counter": {"frames": 150}}, {"resize": {"width": 1600, "method": "nearest"}}]
    path = write_pipeline(tmp_path, [*steps, {"act": {"action": "wait"}}], plugins=[PROBES])
    stall = ["--versus", "act.seconds=0.5", "--set", "act.at=0"]
    process = subprocess.Popen(
        [FOVEA, "compare", path, *stall], env=os.environ | {"FOVEA_THREADS": "2"}
    )
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = status
    all_frames_kb = 150 * 1600 * 1200 / 1024
    assert status == 0 and usage.ru_maxrss < all_frames_kb * 0.7


def test_the_dump_has_each_steps_own_output_as_numpy_and_opencv_read_it(tmp_path, detector):
    fovea("run", detector, "--set", "decode.uri=in/b.png", "--dump", "d")
    folder = tmp_path / "d" / "main" / "000000"
    picture = cv2.imread("in/b.png")
    np.testing.assert_array_equal(cv2.imread(str(folder / "00-decode.png")), picture)
    np.testing.assert_array_equal(np.load(folder / "00-decode.npy"), picture[..., ::-1])
    np.testing.assert_allclose(np.load(folder / "01-tone.npy"), picture[..., ::-1] * 0.9, atol=0.5)
    np.testing.assert_array_equal(np.load(folder / "02-infer.boxes.npy")[0, :2], [RED, GREEN])
    objects = np.load(folder / "03-boxes.objects.npy")
    np.testing.assert_allclose(objects, [[*RED, 0.9, 0], [*GREEN, 0.8, 1]], rtol=1e-6)
    assert (folder / "03-boxes.json").read_text() == (tmp_path / "o").read_text().strip()
    assert sorted(path.name for path in folder.glob("*.png")) == ["00-decode.png", "01-tone.png"]


def test_the_dump_keeps_to_its_folder_and_its_frames_and_tells_of_a_failure(tmp_path):
    path = write_pipeline(tmp_path, [{"counter": {"name": "../up"}}], plugins=[PROBES])
    fovea("run", path, "--dump", "d", "--dump-frames", "2", cwd=tmp_path)
    written = sorted(str(path.relative_to(tmp_path)) for path in tmp_path.rglob("*.png"))
    assert written == [f"d/main/00000{i}/00-_._up.png" for i in (0, 1)]
    (tmp_path / "d" / "main" / "000002").touch()
    assert "incomplete" in fovea("run", path, "--dump", "d", cwd=tmp_path, expect=1).err


def test_a_users_source_gets_the_input_and_a_step_that_says_it_sends_is_left_out(tmp_path):
    cv2.imwrite(str(tmp_path / "given.png"), patches(32, 32))
    steps = [{"gallery": {"picture": "deployed.png"}}, {"alternate": {"touch": "sent"}}, "gray"]
    path = write_pipeline(tmp_path, steps, plugins=[PROBES])
    [line] = fovea("compare", path, "given.png", "--json", "--versus", cwd=tmp_path).results
    assert (line["frames"], line["failed"]) == ([1, 1], [0, 0])
    assert [step["step"] for step in line["steps"]] == ["gallery", "gray"]
    assert not (tmp_path / "sent").exists()
