"""What every suite of tests needs. The GPU kit has no pytest, so the places stand apart."""

import pytest

from places import BUILD, DATA, ROOT

__all__ = ["BUILD", "DATA", "ROOT", "needs_data", "release_only"]

needs_data = pytest.mark.skipif(
    not DATA.is_dir(), reason="real pictures, clips and models are absent: set FOVEA_TEST_DATA"
)
release_only = pytest.mark.skipif(
    BUILD.name == "sanitize", reason="its time goes on Python or a real model, not on Fovea's C"
)
