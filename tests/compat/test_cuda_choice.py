"""What a build does about CUDA, by FOVEA_CUDA and the driver. Nothing can be downloaded here."""

import ctypes.util
import os
import subprocess

import pytest

from support import BUILD, ROOT

# CUDA 11's, which knows no architecture of ours, so that no compiler is ever enabled.
NVCC = """#!/bin/sh
echo "$@" >>"$0.calls"
echo "Cuda compilation tools, release 11.8, V11.8.89"
"""
PROJECT = f"""cmake_minimum_required(VERSION 3.22)
project(choice LANGUAGES NONE)
include("{ROOT}/cmake/cuda.cmake")
"""
without_driver = pytest.mark.skipif(
    bool(ctypes.util.find_library("cuda")) and os.path.exists("/dev/nvidiactl"),
    reason="this machine has an NVIDIA driver",
)


@pytest.fixture
def configure(tmp_path):
    """Gives CMake's status, what it said, and whether it ran nvcc."""
    (tmp_path / "CMakeLists.txt").write_text(PROJECT)
    (tmp_path / "nvcc").write_text(NVCC)
    (tmp_path / "nvcc").chmod(0o755)

    def run(mode, driver=None):
        environment = {"PATH": f"{tmp_path}:{os.environ['PATH']}", "PIP_NO_INDEX": "1"}
        if driver:
            environment["LD_LIBRARY_PATH"] = str(BUILD / "lib/test/stand-in-driver")
            environment["STAND_IN_DRIVER_VERSION"] = str(driver)
        command = ["cmake", "-S", tmp_path, "-B", tmp_path / "build", f"-DFOVEA_CUDA={mode}"]
        done = subprocess.run(command, env=environment, capture_output=True, text=True)
        return done.returncode, " ".join(done.stderr.split()), (tmp_path / "nvcc.calls").exists()

    return run


@without_driver
def test_with_no_driver_no_time_is_spent_on_cuda(configure):
    assert configure("AUTO") == (0, "", False)


@without_driver
def test_a_developer_uses_the_nvcc_that_is_there_and_fetches_nothing(configure):
    status, said, ran_nvcc = configure("ON")
    assert (status, ran_nvcc) == (0, True)
    assert "Fetching" not in said


def test_too_old_a_driver_is_named_with_the_fix(configure):
    status, said, _ = configure("AUTO", driver=12020)
    assert status == 0
    assert "runs CUDA 12" in said and "Install driver 580 or later" in said
    assert "Fetching" not in said


def test_with_a_driver_nvcc_is_fetched_and_a_failure_leaves_a_build_for_the_cpu(configure):
    status, said, _ = configure("AUTO", driver=13000)
    assert status == 0
    assert "nvidia-cuda-nvcc==" in said and "Cannot get nvcc" in said


def test_a_build_for_another_machine_fails_rather_than_leave_the_gpu_out(configure):
    status, said, _ = configure("FULL")
    assert status != 0
    assert "Cannot get nvcc" in said
