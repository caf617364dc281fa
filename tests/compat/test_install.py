"""An installed prefix, moved to somewhere else, and what is built against it."""

import json
import os
import re
import shutil
import subprocess

import cv2
import pytest
from abi import output_of

from e2e.toy import patch_finder, patches
from support import BUILD, ROOT

SAMPLE = ROOT / "samples" / "c-app"


def library_folder(prefix):
    return next(prefix.glob("lib*/**/libfovea.so")).parent


def run(*command, cwd, **variables):
    """With no variable but those given, so that the caller's cannot help."""
    environment = {"HOME": cwd, "PATH": os.defpath} | variables
    return subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)


def test_a_bundled_pipeline_runs_by_name(prefix, tmp_path):
    card = patch_finder(tmp_path, labels=("person", "car", "dog"))
    cv2.imwrite(str(tmp_path / "in.png"), patches(128, 128, red=(8, 16, 40, 96)))
    command = [prefix / "bin/fovea", "run", "pedestrian", "in.png", "--set", f"model={card}"]
    done = run(*command, cwd=tmp_path, LD_DEBUG="files")
    assert done.returncode == 0, done.stderr
    (person,) = json.loads(done.stdout)["objects"]
    assert (person["label"], person["box"]) == ("person", [8, 16, 40, 96])
    loaded = re.findall(r"calling init: (.*)", done.stderr)
    assert f"{library_folder(prefix)}/fovea/builtin.so" in loaded
    assert [path for path in loaded if path.startswith((str(ROOT), str(BUILD)))] == []


def test_its_files_are_found_through_a_link_to_the_library_folder(prefix, tmp_path):
    """As when the loader finds it in /lib, which is a link to /usr/lib."""
    (tmp_path / "lib").symlink_to(library_folder(prefix))
    done = run(prefix / "bin/fovea", "models", cwd=tmp_path, LD_LIBRARY_PATH="lib")
    assert "yolox-nano" in done.stdout


def test_nothing_in_it_points_outside(prefix):
    for path in prefix.rglob("*"):
        assert path.resolve().is_relative_to(prefix)
        if path.suffix in (".pc", ".cmake"):
            assert str(ROOT) not in path.read_text()
        elif path.is_file() and path.read_bytes().startswith(b"\x7fELF"):
            for run_path in re.findall(r"R(?:UN)?PATH +(.*)", output_of("objdump", "-p", path)):
                assert all(part.startswith("$ORIGIN") for part in run_path.split(":")), path


def test_it_has_every_module_and_all_data_of_the_build(prefix):
    def names(folder, pattern):
        return {path.relative_to(folder) for path in folder.glob(pattern)}

    installed = names(library_folder(prefix) / "fovea", "**/*.so")
    assert installed >= names(BUILD / "lib/fovea", "**/*.so")
    assert names(prefix / "share/fovea", "*") == names(BUILD / "share/fovea", "*")


def with_cmake(prefix, folder):
    options = [f"-DCMAKE_PREFIX_PATH={prefix}", "-DCMAKE_C_FLAGS=-Wall -Wextra -Werror"]
    output_of("cmake", "-GNinja", "-B", folder, *options, cwd=folder)
    output_of("cmake", "--build", folder)


def with_pkg_config(prefix, folder):
    (command,) = re.findall(r"^cc .*", (SAMPLE / "README.md").read_text(), re.M)
    (folder / "prefix").symlink_to(prefix)  # the shell would split a path with a space
    search = folder / "prefix" / library_folder(prefix).relative_to(prefix) / "pkgconfig"
    output_of("sh", "-c", command, cwd=folder, env=os.environ | {"PKG_CONFIG_PATH": search})


@pytest.mark.parametrize("build", [with_cmake, with_pkg_config])
@pytest.mark.parametrize("installed", [True, False], ids=["prefix", "build tree"])
def test_the_c_application_gives_each_picture_its_own_result(prefix, tmp_path, build, installed):
    shutil.copytree(SAMPLE, tmp_path, dirs_exist_ok=True, ignore=shutil.ignore_patterns("build"))
    build(prefix if installed else BUILD, tmp_path)
    (tmp_path / "models").mkdir()
    patch_finder(tmp_path / "models").rename(tmp_path / "models/yolox-nano.card")
    (tmp_path / "models/patches.onnx").rename(tmp_path / "models/yolox-nano.onnx")
    boxes = {f"{i}.jpg": (16 * (i % 5), 16 * (i // 5), 112, 96) for i in range(20)}
    for name, box in boxes.items():
        cv2.imwrite(str(tmp_path / name), patches(128, 128, green=box))
    (tmp_path / "cut.jpg").write_bytes((tmp_path / "0.jpg").read_bytes()[:200])

    done = run("./detect", "detect.pipeline", "cut.jpg", *boxes, "absent.jpg", cwd=tmp_path)
    expected = [f"{name}: green 0.80 at {' '.join(map(str, box))}" for name, box in boxes.items()]
    assert sorted(done.stdout.splitlines()) == sorted(expected), done.stderr
    blamed = sorted(line.partition(":")[0] for line in done.stderr.splitlines())
    assert (done.returncode, blamed) == (1, ["absent.jpg", "cut.jpg"])
