"""ONNX Runtime's real GPU providers, over stand-ins for NVIDIA's libraries that compute nothing.

They show that the providers load from the wheels' layout, accept Fovea's options, take its graphs
and capture them. FOVEA_GPU_RUNTIME names a folder into which pip has installed onnxruntime-gpu.
"""

import os
import re
import subprocess
from collections import defaultdict
from pathlib import Path

import numpy as np
import pytest
from command import fovea, write_pipeline
from onnx.helper import make_node
from toy import save_model

from gpu import FRAMES, asked_of_runtime, clip, emulator, pretended, transfers
from support import BUILD, DATA, ROOT, needs_data, release_only

__all__ = ["clip", "emulator", "pretended"]  # fixtures
WHEEL = Path(os.environ.get("FOVEA_GPU_RUNTIME", BUILD / "lib/fovea/gpu-runtime")) / "onnxruntime"
pytestmark = [
    pytest.mark.skipif(not WHEEL.is_dir(), reason="no onnxruntime-gpu: set FOVEA_GPU_RUNTIME"),
    release_only,
]
PRELOADED = {  # where each is in the wheels, and what Fovea asks it for
    "libcudart.so.13": ("nvidia/cu13/lib", "cudaGetDeviceCount"),
    "libcublas.so.13": ("nvidia/cu13/lib", "cublasCreate_v2"),
    "libcublasLt.so.13": ("nvidia/cu13/lib", "cublasLtCreate"),
    "libcurand.so.10": ("nvidia/cu13/lib", "curandCreateGenerator"),
    "libcudnn.so.9": ("nvidia/cudnn/lib", "cudnnGetVersion"),
    "libnvinfer.so.10": ("tensorrt_libs", "getInferLibVersion"),
    "libnvonnxparser.so.10": ("tensorrt_libs", "getNvOnnxParserVersion"),
    "libcuda.so.1": ("driver", "cuInit"),
}


def imports():
    """What the providers take from each library, whose symbols have its name for their version."""
    listing = subprocess.check_output(
        ["nm", "-Du", *WHEEL.glob("capi/*_providers_*.so")], text=True
    )
    needed = defaultdict(set)
    for name, version in re.findall(r" U (\w+)@?(\S*)", listing):
        if version in PRELOADED:
            needed[version].add(name)
        elif re.match("cu[A-Z]", name):
            needed["libcuda.so.1"].add(name)
        elif not version and re.match("(create|get|init)", name):
            needed["libnvinfer.so.10"].add(name)
    return needed


@pytest.fixture(scope="module")
def runtime(tmp_path_factory):
    root, needed = tmp_path_factory.mktemp("gpu-runtime"), imports()
    (root / "onnxruntime").symlink_to(WHEEL.resolve())
    for library, (folder, symbol) in PRELOADED.items():
        (root / folder).mkdir(parents=True, exist_ok=True)
        empty = [
            f"__attribute__((weak)) long {n}(void) {{ return 0; }}"
            for n in needed[library] | {symbol}
        ]
        (root / "empty.c").write_text("\n".join(empty))
        (root / "version.map").write_text(f"{library} {{ global: *; }};")
        own = (
            [ROOT / "tests/gpu/stand_in_runtime.c"] if re.search("cudart|nvinfer", library) else []
        )
        flags = [f"-Wl,-soname,{library},--version-script=version.map", "-shared", "-fPIC", "-w"]
        flags += [f"-I{ROOT}/core", f"-I{ROOT}/core/include"]
        subprocess.check_call(
            ["cc", *flags, "empty.c", *own, "-o", f"{folder}/{library}"], cwd=root
        )
    return root


@pytest.fixture(autouse=True)
def real_providers(pretended, runtime, monkeypatch):
    monkeypatch.delenv("FOVEA_ONNXRUNTIME")
    monkeypatch.delenv("FOVEA_NVIDIA_LIBRARIES", raising=False)
    monkeypatch.setenv("FOVEA_GPU_RUNTIME", str(runtime))
    monkeypatch.setenv("LD_LIBRARY_PATH", str(runtime / "driver"))


def infer(folder, clip, **keys):
    model = save_model(
        folder / "silu.onnx",
        [
            make_node("Sigmoid", ["image"], ["gates"]),
            make_node("Mul", ["image", "gates"], ["active"]),
            make_node("Reshape", ["active", "rows"], ["out"]),
        ],
        {"image": [1, 3, 16, 16]},
        {"out": [1, 3, 256]},
        rows=np.int64([1, 3, -1]),
    )
    return write_pipeline(folder, [clip, {"infer": {"model": model, **keys}}])


@pytest.mark.parametrize("provider", ["cuda", "tensorrt"])
def test_they_accept_the_options(tmp_path, clip, provider):
    """A provider first selects its device once it has read them all."""
    path = infer(tmp_path, clip, provider=provider, precision="fp16")
    errors = fovea("run", path, env={"STAND_IN_REFUSES": 1}, expect=1).err
    assert re.search("the stand-in refuses.*cudaSetDevice", errors)
    assert f"{provider}_execution_provider.cc" in errors


def test_a_graph_is_captured_once_and_replayed_on_foveas_stream(tmp_path, clip):
    outcome = fovea("run", infer(tmp_path, clip, workers=1, batch=1), "--profile")
    assert transfers(outcome)["infer"][0] == "cuda:0"
    [stream] = asked_of_runtime("capture")
    assert stream != ["(nil)"] and asked_of_runtime("replay") == [stream] * (FRAMES - 1)


def test_auto_does_not_trust_libraries_that_compute_nothing(tmp_path, clip, monkeypatch):
    monkeypatch.delenv("FOVEA_GPU_CHECK")
    outcome = fovea("run", infer(tmp_path, clip), "--profile")
    assert "a small convolution failed" in outcome.err and transfers(outcome)["infer"][0] == "cpu"


@needs_data
@pytest.mark.parametrize("precision", ["fp32", "fp16"])
def test_the_cuda_provider_takes_every_layer_of_yolox_nano(tmp_path, clip, precision):
    """It then gets as far as its first convolution, for which there is no cuDNN."""
    keys = {"model": "yolox-nano", "provider": "cuda", "precision": precision}
    path = write_pipeline(tmp_path, [clip, {"infer": keys}])
    errors = fovea("run", path, env={"FOVEA_MODEL_PATH": DATA / "models"}, expect=1).err
    assert "running Conv node" in errors and "no GPU kernel" not in errors
    assert "keeps its own precision" not in errors


def test_the_warnings_that_fovea_passes_on_are_the_runtimes():
    for pattern, text in [
        ("libonnxruntime.so.*", "Memcpy nodes are added"),
        ("*_cuda.so", "running in Fallback mode"),
    ]:
        assert text in (ROOT / "plugins/engines/onnxruntime/runtime.c").read_text()
        subprocess.check_call(["grep", "-qaF", text, *WHEEL.glob(f"capi/{pattern}")])
