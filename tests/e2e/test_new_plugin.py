"""From `fovea new-plugin` to a running step in three commands, with no variable set."""

import os
import subprocess

import cv2
import numpy as np
import pytest
from command import fovea

from support import BUILD


def shell(line, folder, prefix):
    """As typed, with the prefix's `fovea`. A sanitized library needs sanitized programs."""
    names = ("PATH", "HOME", "ASAN_OPTIONS", "LSAN_OPTIONS")
    environment = {name: os.environ[name] for name in names if name in os.environ}
    if BUILD.name == "sanitize":
        environment["CFLAGS"] = "-fsanitize=address"
    if line.startswith("fovea "):
        line = f"'{prefix}/bin/'{line}"
    return subprocess.run(
        line, shell=True, cwd=folder, env=environment, capture_output=True, text=True, timeout=300
    )


@pytest.fixture(params=["build tree", "installed"])
def prefix(request, tmp_path):
    if request.param == "build tree":
        return BUILD
    for component in ("runtime", "command", "development"):
        install = ["--install", BUILD, "--prefix", tmp_path / "my prefix", "--component", component]
        subprocess.run(["cmake", *install], check=True, capture_output=True)
    return tmp_path / "my prefix"


def test_the_two_commands_that_it_prints_run_the_step(tmp_path, prefix):
    picture = np.random.default_rng(2).integers(0, 256, (1, 1, 3), np.uint8).repeat(32, 0)
    cv2.imwrite(str(tmp_path / "photo.jpg"), picture.repeat(32, 1))
    printed = shell("fovea new-plugin glow", tmp_path, prefix).stderr.splitlines()[1:]
    assert len(printed) == 2
    for line in [*printed, "make -C glow test"]:
        done = shell(line.strip(), tmp_path, prefix)
        assert done.returncode == 0 and "warning" not in done.stderr, done.stdout + done.stderr
    expected = np.minimum(cv2.imread(str(tmp_path / "photo.jpg")) + 60.0, 255)
    result = cv2.imread(str(tmp_path / "glow/out/photo-000000.jpg"))
    np.testing.assert_allclose(result, expected, atol=3)

    if prefix == BUILD:
        source = tmp_path / "glow/glow.c"
        source.write_text(source.read_text().replace("? 255 :", "? 254 :"))
        done = shell("make -C glow test", tmp_path, prefix)
        assert done.returncode != 0 and "the pixel is 10 110 254" in done.stdout


@pytest.mark.parametrize(
    ("name", "words"),
    [("My-Filter", "small letters"), ("resize", "already"), ("mine", "is left as it is")],
)
def test_it_refuses_and_writes_nothing(tmp_path, name, words):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/mine.c").write_text("precious")
    assert words in fovea("new-plugin", name, cwd=tmp_path, expect=2).err
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["mine", "mine.c"]
    assert (tmp_path / "mine/mine.c").read_text() == "precious"
