"""Every built-in plugin keeps the conformance rules, and each rule catches its own fault."""

import contextlib
import json
import re
import subprocess

import cv2
import numpy as np
import pytest
from command import FOVEA, fovea
from mock_kafka import Cluster
from receiver import Receiver
from servers import MqttBroker, RtspServer, find_program
from test_viewing import Display
from toy import constant_model, patch_finder

from support import BUILD

FAULTY = BUILD / "lib" / "test" / "faulty.so"
DETECTOR = "--before|infer: {model: patches.card}"
SQUARE = "[[5, 5], [60, 2], [70, 64], [1, 64]]"

# The arguments of `fovea test-plugin NAME` for each plugin that cannot run on its defaults, and
# for every sink, so that none sends to its default address. Bars divide them, and a list holds
# several setups.
SETUPS = {
    "alert": "objects=person|for=0.1",
    "bays": f"areas=[{SQUARE}]|occupied_after=0.1",
    "boxes": DETECTOR,
    "classify": "--before|infer: {model: scores.onnx, objects: person}",
    "contrast": "points=[[0, 0], [255, 200]]",
    "convert": "format=nv12",
    "crop": "width=40|height=30",
    "decode": ["uri=in.png", "uri=in.mp4"],
    "embed": "--before|infer: {model: scores.onnx, objects: person}",
    "encode": ["format=jpeg", "format=h264"],
    "every": ["frames=2", "period=0.1"],
    "gst": ["launch=identity", "--as-source|launch=videotestsrc"],
    "history": "data=history|snapshots=enter|clips=enter|before=0.1|after=0.1",
    "ignore": f"points={SQUARE}",
    "infer": ["model=patches.card", "model=patches.card|objects=person|once=track"],
    "kafka": "brokers=127.0.0.1:PORT",
    "keypoints": "--before|infer: {model: map.onnx, objects: person}",
    "lines": "points=[[40, 0], [40, 64]]",
    "match": "--before|infer: scores.onnx|--before|embed|model=scores.onnx"
    "|gallery=known|min_score=0.5",
    "mqtt": "host=127.0.0.1|port=PORT",
    "mqtt_state": "host=127.0.0.1|port=PORT",
    "mxvision_json": ["records=objects,tracks,image,frame", "dump={found: objects}"],
    "privacy_mask": f"points={SQUARE}",
    "read_coco": "path=labels.json",
    "read_text": "--before|infer: {model: scores.onnx, objects: person}",
    "recheck": "model=patches.card",
    "resize": "width=40",
    "rtsp_out": "uri=rtsp://127.0.0.1:PORT/out",
    "segment": "--before|infer: {model: map.onnx}",
    "show": "hold=0",
    "speed": f"points={SQUARE}|size=[5, 5]",
    "to_image": "--before|infer: {model: map.onnx}",
    "warp": f"corners={SQUARE}",
    "webhook": "url=http://127.0.0.1:PORT/hook|when=enter",
    "write_clips": "path=clips/{frame}.mp4|events=enter|before=0.1|after=0.1",
    "write_coco": "path=coco.json",
    "write_csv": "path=out.csv",
    "write_images": "path=out/{frame}.jpg",
    "write_json": "path=out.jsonl",
    "write_payload": "--before|encode|path=out.mjpeg",
    "write_tensors": DETECTOR + "|path=out/{frame}.safetensors",
    "write_video": ["path=out.mp4", "path=parts/{frame}.mp4|segment=1"],
    "zones": f"points={SQUARE}",
}
APPLICATION_ENDS = {"input", "output"}  # which tests/api covers


def listed_plugins():
    steps = fovea("plugins", env={"FOVEA_PLUGIN_PATH": ""}).out.split("\n\n")[0]
    return sorted(set(re.findall(r"^  (\S+)", steps, re.M)) - APPLICATION_ENDS)


def arguments_of(setup):
    return [f"--set={word}" if re.match(r"[\w.]+=", word) else word for word in setup.split("|")]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("conformance")
    patch_finder(folder, side=32)
    constant_model(folder / "scores.onnx", 16, scores=[[0.1, 0.7, 0.2]])
    constant_model(folder / "map.onnx", 16, scores=np.random.default_rng(1).random((1, 3, 8, 8)))
    picture = np.full((48, 64, 3), 90, np.uint8)
    cv2.imwrite(str(folder / "in.png"), picture)
    images = [{"id": i, "file_name": f"{i:06}.jpg"} for i in range(200)]
    labels = [{"image_id": i, "category_id": 1, "bbox": [2, 3, 20, 10]} for i in range(200)]
    (folder / "labels.json").write_text(
        json.dumps(
            {"images": images, "annotations": labels, "categories": [{"id": 1, "name": "a"}]}
        )
    )
    (folder / "known").mkdir()
    cv2.imwrite(str(folder / "known" / "grey.png"), picture)
    writer = cv2.VideoWriter(str(folder / "in.mp4"), cv2.VideoWriter_fourcc(*"mp4v"), 10, (64, 48))
    for _ in range(10):
        writer.write(picture)
    writer.release()
    return folder


def failures(outcome):
    return dict(re.findall(r"^FAIL  (\w+): (.*)", outcome.out, re.M))


@pytest.fixture
def address(name, tmp_path):
    """Of a server for the sinks that need one."""
    programs = {"mqtt": ("mosquitto", MqttBroker), "rtsp_out": ("mediamtx", RtspServer)}
    programs["mqtt_state"] = programs["mqtt"]
    if name == "kafka":
        with Cluster() as cluster:
            yield cluster.address
    elif name == "webhook":
        with Receiver().start() as receiver:
            yield f"127.0.0.1:{receiver.port}"
    elif name in programs:
        program, kind = programs[name]
        if not find_program(program):
            pytest.skip(f"{program} is not installed")
        with kind(tmp_path).start() as server:
            yield f"127.0.0.1:{server.port}"
    else:
        yield ":"


@pytest.fixture
def display(name, monkeypatch):
    monkeypatch.delenv("DISPLAY", raising=False)
    if name == "show" and not find_program("Xvfb"):
        pytest.skip("Xvfb is not installed")
    with Display() if name == "show" else contextlib.nullcontext() as server:
        if server:
            monkeypatch.setenv("DISPLAY", server.name)
        yield


@pytest.mark.parametrize("name", listed_plugins())
def test_a_built_in_plugin_keeps_the_rules(name, folder, address, display):
    about = fovea("plugins", name).out
    if "(unavailable" in about:
        pytest.skip(about.splitlines()[0])
    assert name in SETUPS or "It is a sink" not in about, f"add '{name}' to SETUPS"
    setups = SETUPS.get(name, "")
    for setup in [setups] if isinstance(setups, str) else setups:
        arguments = arguments_of(setup.replace("PORT", address.split(":")[1])) if setup else []
        command = [FOVEA, "test-plugin", name, *arguments]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=600)
        assert done.returncode == 0 and "ok    frames" in done.stdout, done.stdout + done.stderr


def test_the_faulty_plugin_keeps_them_until_asked_not_to():
    outcome = fovea("test-plugin", FAULTY, expect=1)
    assert "faulty keeps 13 of 13 rules" in outcome.out
    assert failures(outcome) == {"description": "it does not say what it does; give it a .help"}


@pytest.mark.parametrize(
    ("rule", "fault", "words"),
    [
        ("frames", "writes-shared", "pixels that other steps share"),
        ("frames", "undeclared", "add FV_EVENTS to .makes"),
        ("frames", "silent", "without saying why"),
        ("frames", "refuses-all", "too small"),
        ("frames", "waits-for-ever", "no ordinary frame"),
        ("frames", "hangs", "it hung"),
        ("limits", "divides-by-zero", "crashed while trying divisor=0"),
        ("sizes", "one-size", "given a larger frame"),
        ("formats", "three-planes", "crashed"),
        ("strides", "no-stride", "padding"),
        ("order", "counts-in-parallel", "remove FV_PARALLEL"),
        ("objects", "aspect", "must be finite"),
        ("times", "rising-time", "a time that goes back"),
        ("skipped", "trusts-skipped", "crashed"),
        ("failed", "trusts-failed", "crashed"),
        ("frameless", "trusts-frameless", "crashed"),
        ("stop", "needs-a-frame", "crashed"),
        ("stop", "slow-to-stop", "seconds to stop"),
        ("leaks", "keeps-image", "leaves images behind, about 8;"),
        ("leaks", "keeps-file", "leaves open files behind, about 1;"),
        ("leaks", "keeps-thread", "leaves threads behind"),
        ("leaks", "keeps-memory", "leaves bytes behind"),
    ],
)
def test_a_rule_catches_its_fault(rule, fault, words):
    options = ["--rule", rule, "--set", f"fault={fault}", *["--timeout", "1"] * (fault == "hangs")]
    assert words in failures(fovea("test-plugin", FAULTY, "faulty", *options, expect=1))[rule]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["reszie"], "did you mean 'resize'"),
        (["crop"], "'crop' needs 'width'"),
        (["median", "--set", "size"], "write PROPERTY=VALUE"),
        (["boxes"], "--before"),
        (["input"], "test it with a manager"),
        (["./missing.so"], "build it, or correct the path"),
        ([FAULTY, "gray"], "there is no plugin 'gray'"),
    ],
)
def test_what_cannot_be_set_up_is_no_pass(arguments, words):
    assert words in fovea("test-plugin", *arguments, expect=2).err
