"""--set STEP.PROPERTY, and bundled pipelines by name."""

import cv2
from command import fovea, write_pipeline
from toy import found, patch_finder, patches


def two_patches(folder):
    cv2.imwrite(str(folder / "in.png"), patches(64, 64, red=(4, 4, 20, 20), green=(30, 30, 60, 60)))
    steps = [{"decode": {"uri": "in.png"}}, {"infer": {"model": patch_finder(folder).name}}]
    return write_pipeline(folder, [*steps, {"boxes": {"name": "finder"}}, "write_json"])


def test_a_setting_reaches_a_step_by_its_name_or_its_plugins(tmp_path):
    path = two_patches(tmp_path)

    def labels(*settings):
        [result] = fovea("run", path, *(f"--set={setting}" for setting in settings)).results
        return sorted(found(result))

    assert labels("finder.min_score=0.85") == ["red"]
    assert labels("boxes.labels=[green, blue]") == ["green"]
    assert labels("boxes.labels=green,blue") == ["green"]
    assert labels("boxes.min_score=0.85", "finder.min_score=0.5") == ["green", "red"]
    assert labels("infer.input.color=bgr") == ["blue", "green"]
    assert fovea("run", path, "--set", "write_json.enabled=false").out == ""


def test_a_wrong_setting_is_named(tmp_path):
    path = two_patches(tmp_path)
    settings = ["--set=findr.iou=0.5", "--set=boxes.iuo=0.5", "--set=boxes.min_score=7"]
    errors = fovea("check", path, *settings, expect=2).err
    assert "no step 'findr'; did you mean 'finder'?" in errors
    assert "--set boxes.iuo: error: 'boxes' has no property 'iuo'" in errors
    assert "--set boxes.min_score: error:" in errors


def test_a_bundled_pipeline_goes_by_its_name_unless_a_file_has_it(tmp_path):
    (tmp_path / "mask").mkdir()
    assert "face-mask" in fovea("graph", "mask", cwd=tmp_path).out
    two_patches(tmp_path).rename(tmp_path / "vehicle")
    assert "finder" in fovea("graph", "vehicle", cwd=tmp_path).out


def test_unnamed_steps_of_one_plugin_go_by_number(tmp_path):
    cv2.imwrite(str(tmp_path / "in.png"), patches(64, 64))
    resize = {"resize": {"width": 32}}
    steps = [{"decode": {"uri": "in.png"}}, resize, {"write_images": {"path": "a.png"}}]
    path = write_pipeline(tmp_path, [*steps, resize, {"write_images": {"path": "b.png"}}])
    fovea("run", path, "--set", "resize#2.width=8")
    assert [cv2.imread(str(tmp_path / name)).shape[1] for name in ("a.png", "b.png")] == [32, 8]
