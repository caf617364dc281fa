"""The emulated GPU and the pretended runtime, and what they have seen."""

import json
import re

import cv2
import pytest
from command import fovea
from toy import patch_finder, patches

from support import BUILD

FRAMES, WIDTH, HEIGHT = 4, 160, 96


@pytest.fixture
def emulator(tmp_path, monkeypatch):
    monkeypatch.setenv("FOVEA_CUDA_MODULE", str(BUILD / "lib" / "test" / "cuda_emulated.so"))
    monkeypatch.setenv("FOVEA_EMULATOR_REPORT", str(tmp_path / "counts.json"))
    # On a machine with a GPU, its decoder and ONNX Runtime must not meet emulated memory.
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    monkeypatch.setenv(
        "FOVEA_ONNXRUNTIME", str(BUILD / "lib/fovea/onnxruntime/libonnxruntime.so.1")
    )
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def pretended(emulator, tmp_path, monkeypatch):
    monkeypatch.setenv("FOVEA_ONNXRUNTIME", str(BUILD / "lib" / "test" / "pretend_runtime.so"))
    monkeypatch.setenv("PRETEND_LOG", str(tmp_path / "runtime.log"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("GST_REGISTRY", str(tmp_path.parent / "registry.bin"))
    (tmp_path / "runtime.log").touch()


@pytest.fixture
def clip(emulator):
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
        return [line.split()[1:] for line in log if line.split()[0] == kind]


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
