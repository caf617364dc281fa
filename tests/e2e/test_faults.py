"""A fault gives its cause and exit code 1, spares the other streams and keeps what was written."""

import json
import subprocess
from pathlib import Path

import cv2
import numpy as np
import pytest
from command import FOVEA, PROBES, fovea
from media import probe
from toy import constant_model, patch_finder

ENDLESS = {"counter": {"frames": 10**9}}
ONE = {"counter": {"frames": 1}}
SPARED = [{"counter": {"frames": 30, "period": "10ms"}}, {"write_json": "spared.jsonl"}]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def beside_another(streams):
    document = {"plugins": [PROBES], "streams": {"spared": SPARED, **streams}}
    Path("x.pipeline").write_text(json.dumps(document, default=str))
    return "x.pipeline"


def check_failures(errors, streams, *causes):
    for name in streams:
        [message] = [line for line in errors.splitlines() if f"stream '{name}'" in line]
        assert all(cause in message for cause in causes), message
    assert len(Path("spared.jsonl").read_text().splitlines()) == 30


def writers(folder):
    """A stream for each, which writes ever more, or one large file."""
    large = {"resize": {"width": 2000}}
    infer = {"infer": constant_model(Path("m.onnx"), 8, out=np.zeros((1, 9000)))}
    steps = {
        "json": [{"write_json": f"{folder}/a.jsonl"}],
        "csv": ["act", {"write_csv": f"{folder}/a.csv"}],
        "coco": ["act", {"write_coco": f"{folder}/a.json"}],
        "payload": ["encode", {"write_payload": f"{folder}/a.bin"}],
        "images": [large, {"write_images": {"path": f"{folder}/a.jpg"}}],
        "tensors": [infer, {"write_tensors": f"{folder}/a.safetensors"}],
        "video": [{"write_video": {"path": f"{folder}/a.mp4"}}],
        "clips": [
            {"act": {"action": "event"}},
            {"write_clips": {"path": f"{folder}/{{frame}}.mp4", "events": "thing"}},
        ],
    }
    return {name: [ENDLESS, *rest] for name, rest in steps.items()}


def test_a_full_disk():
    """A limit on the size of files stands in for it."""
    streams = writers("out")
    Path("out").mkdir()
    Path("out/a.jpg").write_text("old")
    fovea("run", beside_another({}))  # so that GStreamer has written its registry
    outcome = fovea("run", beside_another(streams), limits=["--fsize=8000"], expect=1)
    check_failures(outcome.err, streams, "File too large")

    frames = [json.loads(line)["frame"] for line in Path("out/a.jsonl").read_text().splitlines()]
    assert frames == list(range(len(frames))) and len(frames) > 50
    assert Path("out/a.csv").read_text().endswith("\n")
    assert Path("out/a.jpg").read_text() == "old"
    video = probe("out/a.mp4")
    assert len(video["times"]) == round(10 * float(video["duration"])) > 10
    assert Path("out/a.mp4").stat().st_size < 8000
    assert not list(Path("out").glob("*safetensors*"))


def test_a_folder_that_cannot_be_made():
    Path("file").touch()
    streams = writers("file/out")
    errors = fovea("run", beside_another(streams), expect=1).err
    check_failures(errors, streams, "file/out", "Not a directory")


@pytest.mark.parametrize("step", ["write_json", "output", {"write_video": {"path": "-"}}], ids=str)
def test_a_closed_pipe(step):
    command = [FOVEA, "run", beside_another({"piped": [ENDLESS, step]})]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.read(1)
        process.stdout.close()
        errors = process.stderr.read().decode()
    assert process.returncode == 1 and "to standard output: Broken pipe" in errors
    check_failures(errors, [])


YUNET = {"cls": 1, "obj": 1, "bbox": 4, "kps": 10}
# The shapes that each decoder or step reads, of a 32x32 input.
DECODERS = {
    "yolox": {"out": (21, 7)},
    "yolov5": {"out": (63, 7)},
    "yolov8": {"out": (6, 21)},
    "end-to-end": {"out": (9, 6)},
    "detr": {"logits": (9, 3), "pred_boxes": (9, 4)},
    "corners": {"scores": (9, 2), "boxes": (9, 4)},
    "nanodet": {"out": (22, 34)},
    "yunet": {f"{k}_{s}": ((32 // s) ** 2, n) for k, n in YUNET.items() for s in (8, 16, 32)},
    "ssd": {"boxes": (9, 4), "scores": (9, 2)},
    "rcnn": {"rows": (9, 5), "classes": (9,), "used": (9,)},
}
READERS = {"classify": {"out": (5,)}, "segment": {"out": (3, 8, 8)}, "read_text": {"out": (9, 4)}}


@pytest.mark.parametrize("number", [np.nan, np.inf])
def test_a_model_that_gives_no_numbers_fails_its_frames(number):
    streams = {}
    for name, shapes in (DECODERS | READERS).items():
        outputs = {key: np.full((1, *shape), number) for key, shape in shapes.items()}
        infer = {"model": constant_model(Path(f"{name}.onnx"), 32, **outputs)}
        infer["output"] = {"decoder": name} if name in DECODERS else {}
        streams[name] = [ONE, {"infer": infer}, "boxes" if name in DECODERS else name, "write_json"]
    outcome = fovea("run", beside_another(streams), expect=1)
    check_failures(outcome.err, streams, "infinite or NaN")
    results = [json.loads(line, parse_constant=pytest.fail) for line in outcome.out.splitlines()]
    assert {r["stream"] for r in results if "error" in r and "objects" not in r} == set(streams)


def test_a_logit_of_minus_infinity_is_a_number_unless_all_are():
    def classified(name, logits):
        infer = {"infer": constant_model(Path(f"{name}.onnx"), 8, out=np.float16([logits]))}
        return [ONE, infer, "classify", "write_json"]

    streams = {"some": classified("some", [-np.inf, 2]), "all": classified("all", [-np.inf] * 2)}
    results = {r["stream"]: r for r in fovea("run", beside_another(streams), expect=1).results}
    assert results["some"]["classes"][0]["score"] == 1 and "NaN" in results["all"]["error"]


def test_a_damaged_model():
    patch_finder(Path())
    whole = Path("patches.onnx").read_bytes()
    files = {"half": whole[: len(whole) // 2], "empty": b"", "zeros": bytes(len(whole))}
    for name, content in files.items():
        Path(f"{name}.onnx").write_bytes(content)
    streams = {name: [ONE, {"infer": f"{name}.onnx"}] for name in files}
    check_failures(fovea("run", beside_another(streams), expect=1).err, streams, "cannot load")


def test_names_stay_one_part_of_a_path():
    streams = {
        f"s{i}": [
            ONE,
            {"act": {"action": "event", "label": label}},
            {"write_json": {"path": "out/${stream}/{event}/a", "when": "act"}},
        ]
        for i, label in enumerate(["../../up", "..", "{frame}%s"])
    }
    fovea("run", beside_another(streams))
    made = sorted(str(path) for path in Path().rglob("a"))
    assert made == ["out/s0/.._.._up/a", "out/s1/_/a", "out/s2/{frame}%s/a"]

    steps = [{"decode": {"uri": "${input}"}}, {"write_json": "out/${stream}/b"}]
    Path("x.pipeline").write_text(json.dumps({"streams": {"s": steps}}))
    for name in ("...png", "c.png"):
        cv2.imwrite(name, np.zeros((8, 8), np.uint8))
    fovea("run", "x.pipeline", "...png", "c.png")
    assert sorted(str(path) for path in Path().rglob("b")) == ["out/__/b", "out/c/b"]


def test_running_out_of_descriptors_is_named_with_the_limit():
    streams = {"many": [ONE, *({"write_json": f"{i}.jsonl"} for i in range(20))]}
    told = fovea("run", beside_another(streams), limits=["--nofile=16"], expect=1).err
    errors = [line for line in told.splitlines() if line.startswith("error")]
    assert errors and all("out of file descriptors: raise its limit of 16" in e for e in errors)
