"""The sub-commands that describe things, and the command line itself."""

import json
import subprocess

import pytest
from command import PROBES, fovea, write_pipeline
from toy import patch_finder


def test_graphviz_reads_the_graph_with_its_branches_and_odd_names(tmp_path):
    odd = 'a "b" \\ c'
    steps = [
        {"decode": {"uri": "in.mp4"}},
        {"equalize": {"name": odd}},
        {"resize": {"width": 8, "enabled": False, "from": "decode"}},
        "mean_filter",
        {"write_json": {"from": [odd, "mean_filter"]}},
    ]
    dot = fovea("graph", write_pipeline(tmp_path, steps)).out
    drawn = subprocess.run(["dot", "-Tjson"], input=dot, text=True, capture_output=True, check=True)
    graph = json.loads(drawn.stdout)
    names = [
        next(op["text"] for op in node["_ldraw_"] if "text" in op) for node in graph["objects"]
    ]
    assert {(names[edge["tail"]], names[edge["head"]]) for edge in graph["edges"]} == {
        ("decode", f"{odd} (equalize)"),
        ("decode", "mean_filter"),
        (f"{odd} (equalize)", "write_json"),
        ("mean_filter", "write_json"),
    }


def test_plugins_lists_a_users_too_and_describes_from_the_table():
    environment = {"FOVEA_PLUGIN_PATH": PROBES}
    listed = {
        line.split()[0] for line in fovea("plugins", env=environment).out.splitlines() if line
    }
    assert {"decode", "input", "gst", "yolox", "echo"} <= listed
    described = fovea("plugins", "echo", env=environment).out
    assert "a whole number from 0 to 100; default 7" in described
    assert "did you mean 'boxes'?" in fovea("plugins", "boxs", expect=2).err


def test_models_says_which_are_ready_and_what_the_others_need(tmp_path):
    patch_finder(tmp_path)
    listing = fovea("models", env={"FOVEA_MODEL_PATH": tmp_path}).out
    assert f"ready: {tmp_path}/patches.onnx" in listing
    assert "downloaded when first used" in listing and "fovea convert detr-resnet-50" in listing


def test_doctor_says_why_something_is_unavailable():
    assert "BROKEN" not in fovea("doctor").out
    report = fovea("doctor", env={"FOVEA_ONNXRUNTIME": "/nowhere/lib.so"}, expect=1).out
    assert "BROKEN   cannot load ONNX Runtime: /nowhere/lib.so" in report


def test_a_file_of_settings_is_read_as_saved_and_set_overrides_it(tmp_path):
    path = write_pipeline(tmp_path, ["counter", "act", "write_json"], plugins=[PROBES])
    settings = tmp_path / "my.settings"
    settings.write_text("# mine\r\n\r\ncounter.frames = 2\r\nact.label=a\r\n", encoding="utf-16")
    results = fovea("run", path, "--set", "act.label=b", "--settings", settings).results
    assert [result["objects"][0]["label"] for result in results] == ["b", "b"]
    settings.write_text("\ncounter.frames: 2\n")
    assert "my.settings:2: " in fovea("run", path, "--settings", settings, expect=2).err


@pytest.mark.parametrize(
    "arguments",
    [[], ["rnu"], ["run"], ["run", "gone.pipeline"], ["run", "x", "--sett"], ["models", "get"]],
)
def test_a_wrong_command_line_exits_with_2_and_prints_no_data(arguments):
    outcome = fovea(*arguments, expect=2)
    assert outcome.out == "" and outcome.err


def test_run_refuses_a_stream_that_only_an_application_can_feed(tmp_path):
    path = write_pipeline(tmp_path, ["input", "output"])
    assert "only an application can feed" in fovea("run", path, expect=2).err
