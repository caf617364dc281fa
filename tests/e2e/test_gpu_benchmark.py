"""The benchmark for a real GPU, on the mocks, so that it still runs when there is a card."""

import os
import subprocess
import sys

import pytest

from support import BUILD, ROOT, needs_data, release_only


@needs_data
@release_only
@pytest.mark.skipif(
    not (BUILD / "lib/test/video_driver.so").exists(), reason="needs libffmpeg-nvenc-dev to build"
)
def test_the_rows_that_run_a_model_reach_their_verdicts():
    rows = ["streams", "loop", "accuracy"]
    done = subprocess.run(
        [sys.executable, "-m", "bench.gpu", "--mocked", *rows],
        env=os.environ | {"PYTHONPATH": str(ROOT / "tests")},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert done.stdout.splitlines()[-3:] == [f"{row}: ran on mocks" for row in rows]
