"""Each way to install, from a fresh copy of the checkout, on a machine with a stand-in driver and
too old an nvcc. It must fetch the real GPU runtime, and load it from what it installed.

usage: ./dev test gpu-install [demo|deb|pip|docker]

Each downloads 1.3 GB and takes minutes, so ./dev test leaves them out.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from support import BUILD, ROOT

FOLDER = BUILD / "install-route"
SOURCE = FOLDER / "source"
DRIVER = BUILD / "lib/test/stand-in-driver"
OLD_NVCC = '#!/bin/sh\necho "Cuda compilation tools, release 11.8, V11.8.89"\n'
LIBRARIES = [
    "cuda.so",
    "libonnxruntime_providers_cuda.so",
    "libcublas.so.13",
    "libcublasLt.so.13",
    "libcudart.so.13",
    "libcudnn.so.9",
    "libcurand.so.10",
]


def run(*command, driver=True, **variables):
    """Its standard output and error together, which are shown too."""
    environment = {
        name: value
        for name, value in os.environ.items()
        if name == "FOVEA_MODEL_PATH" or not re.match("FOVEA_|CUDA|PYTHONPATH|LD_", name)
    }
    environment["PATH"] = f"{FOLDER}:{os.environ['PATH']}"
    if driver:
        environment["LD_LIBRARY_PATH"] = str(DRIVER)
    done = subprocess.run(
        command,
        cwd=SOURCE,
        env=environment | variables,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    print(re.sub(r"(?m)^ *(\d+:\t|\[\d+/\d+\]).*\n", "", done.stdout))
    assert done.returncode == 0
    return done.stdout


@pytest.fixture(autouse=True)
def fresh_copy():
    shutil.rmtree(FOLDER, ignore_errors=True)
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    for name in subprocess.check_output(listing, cwd=ROOT, text=True).split("\0"):
        if (ROOT / name).is_file():
            (SOURCE / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, SOURCE / name)
    (FOLDER / "nvcc").write_text(OLD_NVCC)
    (FOLDER / "nvcc").chmod(0o755)
    if (ROOT / "build/clips").is_dir():
        shutil.copytree(ROOT / "build/clips", SOURCE / "build/clips")


def check_loaded(trace, home):
    """`trace` is the loader's, of `fovea doctor`. The machine's own CUDA must have had no part."""
    loaded = {Path(path).name: path for path in re.findall(r"calling init: (.*)", trace)}
    for name in LIBRARIES:
        print(f"{name} came from {loaded.get(name)}")
        assert loaded.get(name, "").startswith(str(home))


def check_packages():
    (SOURCE / "build/nvcc/bin/nvcc").stat()
    root = FOLDER / "root"
    packages = sorted(SOURCE.glob("build/deb/fovea*.deb"))
    assert [path.name.partition("_")[0] for path in packages] == ["fovea-cuda", "fovea"]
    for package in packages:
        run("dpkg-deb", "--extract", package, root)
    shutil.rmtree(SOURCE / "build")
    folder = next(root.glob("usr/lib/**/libfovea.so")).parent
    search = f"{DRIVER}:{folder}"
    check_loaded(
        run(root / "usr/bin/fovea", "doctor", LD_LIBRARY_PATH=search, LD_DEBUG="files"), root
    )


def test_demo():
    said = run("./dev", "demo")
    assert "Found people" in said and "where each step ran: decode cpu, infer cpu" in said
    (SOURCE / "build/nvcc/bin/nvcc").stat()
    check_loaded(run("build/bin/fovea", "doctor", LD_DEBUG="files"), SOURCE / "build")


def test_deb():
    """They are unpacked into a folder, so that this machine stays as it is."""
    run("./dev", "package")
    check_packages()


def test_pip():
    """With `convert`, whose onnxruntime is for the CPU alone."""
    venv = FOLDER / "venv"
    run(sys.executable, "-m", "venv", venv)
    run(venv / "bin/pip", "install", "--quiet", "--no-compile", ".[cuda,convert]")
    (SOURCE / "build/nvcc/bin/nvcc").stat()
    shutil.rmtree(SOURCE / "build")
    check_loaded(run(venv / "bin/fovea", "doctor", LD_DEBUG="files"), venv)


def test_docker():
    """With no engine, just the image's own command, which sees no driver."""
    if subprocess.run("docker info", shell=True, capture_output=True).returncode != 0:
        recipe = (SOURCE / "deploy/Dockerfile").read_text()
        command = re.search(r"AS build-cuda\n(?:ARG .*\n)*RUN (.*)", recipe)[1]
        run("sh", "-c", command, driver=False)
        check_packages()
        pytest.skip(f"no Docker engine, so no image was built; '{command}' passed")
    run("docker", "build", "-f", "deploy/Dockerfile", "-t", "fovea-cuda", "--target", "cuda", ".")
    options = [f"--volume={DRIVER}:/driver:ro", "-eLD_LIBRARY_PATH=/driver", "-eLD_DEBUG=files"]
    check_loaded(run("docker", "run", "--rm", *options, "fovea-cuda", "doctor"), "/usr/lib/")
