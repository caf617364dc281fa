import os
import sys

import pytest

from support import ROOT


@pytest.fixture(autouse=True)
def isolated_cache(tmp_path_factory, monkeypatch):
    """No test sees the user's models or plugins, and a sanitizer's report has its own exit code."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.getbasetemp() / "cache"))
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))
    monkeypatch.delenv("FOVEA_MODEL_PATH", raising=False)
    monkeypatch.delenv("FOVEA_PLUGIN_PATH", raising=False)
    # Steps in Python run in the first python3, which must have NumPy and cffi.
    monkeypatch.setenv("PATH", os.path.dirname(sys.executable), prepend=os.pathsep)
    # The check of a GPU at its first use would add to the emulator's counts.
    monkeypatch.setenv("FOVEA_GPU_CHECK", "0")
    monkeypatch.setenv("ASAN_OPTIONS", "exitcode=99")
    suppressions = ROOT / "tests" / "lsan.supp"
    monkeypatch.setenv("LSAN_OPTIONS", f"suppressions='{suppressions}':print_suppressions=0")
    monkeypatch.setenv("UBSAN_OPTIONS", "exitcode=99:print_stacktrace=1")
