"""Decoding threads follow the cores that a stream has to itself."""

import os
import subprocess

import pytest
from command import FOVEA, write_pipeline
from media import clip


def threads_of(folder, cores, **decode):
    """Of the process, while a full pipe holds its stream up."""
    steps = [{"decode": {"uri": "a.mp4", **decode}}, "write_json"]
    command = [FOVEA, "run", write_pipeline(folder, steps)]
    environment = os.environ | {"FOVEA_THREADS": str(cores)}
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=environment, cwd=folder) as run:
        for _ in range(100):
            next(run.stdout)
        count = len(os.listdir(f"/proc/{run.pid}/task"))
        run.kill()
    return count


@pytest.mark.parametrize(("cores", "threads"), [(2, 1), (12, 6), (64, 8)])
def test_a_file_gets_half_of_the_cores(tmp_path, cores, threads):
    clip(tmp_path / "a.mp4", frames=2000, size="32x32")
    usual = threads_of(tmp_path, cores)
    assert usual == threads_of(tmp_path, cores, threads=threads)
    assert usual < threads_of(tmp_path, cores, threads=threads + 1)
