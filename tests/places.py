"""Where the tests and benchmarks find the build and the optional test data."""

import os
from pathlib import Path

# Before any test or benchmark imports ONNX Runtime, or starts a program that does.
os.environ.update(ORT_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1", DO_NOT_TRACK="1")

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("FOVEA_BUILD", ROOT / "build"))
DATA = Path(os.environ.get("FOVEA_TEST_DATA", ROOT.parent / "shared" / "data")).resolve()
