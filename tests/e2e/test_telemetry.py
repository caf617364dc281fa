"""Nothing that Fovea loads or starts may report home, whatever the user's environment says."""

import os
import subprocess

import pytest
from command import fovea
from converting import convert
from toy import constant_model

SWITCHES = ("ORT_DISABLE_TELEMETRY", "HF_HUB_DISABLE_TELEMETRY", "DO_NOT_TRACK")
RUNTIME = """
#include <stdio.h>
#include <stdlib.h>
__attribute__((constructor)) static void tell(void)
{
    const char *value = getenv("ORT_DISABLE_TELEMETRY");
    fprintf(stderr, "loaded with %s\\n", value ? value : "nothing");
}
"""


@pytest.fixture(autouse=True, params=[None, "0"])
def switches_off(request, monkeypatch):
    for name in SWITCHES:
        monkeypatch.delenv(name)
        if request.param:
            monkeypatch.setenv(name, request.param)


def test_the_runtime_is_loaded_with_its_telemetry_off(tmp_path):
    runtime = tmp_path / "runtime.so"
    compiler = [os.environ.get("CC", "cc"), "-shared", "-fPIC", "-x", "c", "-", "-o", runtime]
    subprocess.run(compiler, input=RUNTIME, text=True, check=True)
    assert "loaded with 1\n" in fovea("doctor", env={"FOVEA_ONNXRUNTIME": runtime}, expect=1).err


def test_convert_imports_its_packages_with_their_telemetry_off(tmp_path):
    constant_model(tmp_path / "a.onnx", 8, out=[[1.0]])
    stand_in = f"import os, sys\nsys.exit(' '.join(os.environ[name] for name in {SWITCHES}))"
    (tmp_path / "onnx.py").write_text(stand_in)
    assert "1 1 1" in convert(tmp_path, "a.onnx", env={"PYTHONPATH": tmp_path}, expect=1).err
