import pytest

import fovea
from e2e.command import PROBES
from support import ROOT


@pytest.fixture(autouse=True)
def environment(tmp_path, tmp_path_factory, monkeypatch):
    """No test sees the user's models or plugins, and scripts find the package in the checkout."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.getbasetemp() / "cache"))
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))
    monkeypatch.setenv("FOVEA_MODEL_PATH", str(tmp_path))
    monkeypatch.setenv("FOVEA_PLUGIN_PATH", str(PROBES))
    monkeypatch.setenv("PYTHONPATH", str(ROOT / "python"))
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")
    monkeypatch.chdir(tmp_path)
    # A test that reaches the bundled card by mistake then fails, instead of downloading.
    (tmp_path / "yolox_nano.onnx").touch()


@pytest.fixture
def manager():
    with fovea.Manager() as manager:
        yield manager
