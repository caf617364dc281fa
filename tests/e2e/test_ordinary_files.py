"""Files as people have them, all the way to boxes and to the files that are written."""

import csv
import json
import os
from urllib.parse import unquote_to_bytes

import cv2
import numpy as np
import pytest
from command import fovea, run_steps, write_pipeline
from media import H264, ffmpeg, picture, read_frames
from PIL import Image
from toy import found, patch_finder, patches

from dialect import chain, color_model, write

BOX = (16, 8, 64, 40)
SCENE = patches(128, 96, red=BOX)[..., ::-1]


def detecting(folder, uri="${input}"):
    return [{"decode": {"uri": uri}}, {"infer": {"model": patch_finder(folder)}}, "boxes"]


def red_box(rgb):
    x, y, width, height = cv2.boundingRect(np.uint8(rgb[..., 0] > 127))
    return [x, y, x + width, y + height]


def film(path, options):
    source = "-f rawvideo -pix_fmt rgb24 -s 128x96 -r 25 -i -"
    ffmpeg(*source.split(), *options.split(), path, stdin=SCENE.tobytes() * 10)


def test_boxes_are_where_ffmpeg_shows_the_object(tmp_path):
    kinds = {
        "raw.h264": H264,
        "interlaced.ts": f"{H264} -flags +ildct+ilme",
        "odd.webm": "-vf crop=127:95:0:0 -pix_fmt yuv420p -deadline realtime",
        "ten-bits.mkv": "-c:v libx264 -pix_fmt yuv420p10le",
        "editing.MOV": "-c:v prores",
        "animated.gif": "",
    }
    for name, options in kinds.items():
        film(tmp_path / name, options)
    copy = ["-i", tmp_path / "ten-bits.mkv", "-c", "copy", "-metadata:s:v", "rotate=90"]
    ffmpeg(*copy, tmp_path / "phone.mov")
    names = [*kinds, "phone.mov"]
    path = write_pipeline(tmp_path, [*detecting(tmp_path), "write_json"], params={"input": None})
    results = fovea("run", path, *names, cwd=tmp_path).results
    for name in names:
        ours = [result for result in results if result["source"] == name]
        for result, frame in zip(ours, read_frames(tmp_path / name), strict=True):
            assert (result["height"], result["width"]) == frame.shape[:2], name
            assert found(result) == {"red": pytest.approx(red_box(frame), abs=1.1)}, name


def test_boxes_are_on_pictures_of_every_kind(tmp_path):
    (tmp_path / "in").mkdir()
    scene = Image.fromarray(SCENE)
    scene.convert("CMYK").save(tmp_path / "in/print.jpg", progressive=True)
    scene.convert("P").save(tmp_path / "in/palette.png")
    for name in ["deep.png", "deep.tif"]:
        cv2.imwrite(tmp_path / "in" / name, SCENE[..., ::-1].astype(np.uint16) * 257)
    for name in ["moving.gif", "moving.png", "pages.tiff", "phone.mpo"]:
        scene.save(tmp_path / "in" / name, save_all=True, append_images=[scene.rotate(180)])
    results = run_steps(tmp_path, [*detecting(tmp_path, "in"), "write_json"]).results
    firsts = [found(result) for result in results if result.get("page") != 2]
    assert firsts == [{"red": pytest.approx(BOX, abs=1)}] * 8 and len(results) == 10


def test_odd_names_reach_every_output_and_stay_apart(tmp_path):
    plain = ["a b", "100%s%d", "cam:1", 'it\'s "x"', "-dash", "s[1]*", "{frame}", "a,b\n", "行人"]
    others = [os.fsdecode(word.encode("gbk")) for word in ["行人", "车辆"]]
    names = sorted((f"{stem}.png" for stem in plain + others), key=os.fsencode)
    folder = "-shots [1] 100%"
    for name in names:
        picture(tmp_path / folder / name, SCENE)
    writers = ["write_json", {"write_csv": "a.csv"}, {"write_coco": "a.json"}]
    writers += [{"write_images": {"path": "out/{stem}.png"}}]
    path = write_pipeline(tmp_path, detecting(tmp_path) + writers, params={"input": None})
    results = fovea("run", path, "--", folder, cwd=tmp_path, env={"LC_ALL": "C"}).results

    assert sorted(os.listdir(tmp_path / "out"), key=os.fsencode) == names
    sources = [result["source"] for result in results]
    for source, name in zip(sources, names, strict=True):
        spelt = source if name[:-4] in plain else os.fsdecode(unquote_to_bytes(source))
        assert spelt == f"{folder}/{name}"
    with open(tmp_path / "a.csv", encoding="utf-8-sig", newline="") as table:
        assert [row["source"] for row in csv.DictReader(table)] == [f"'{s}" for s in sources]
    images = json.loads((tmp_path / "a.json").read_text())["images"]
    assert [image["file_name"] for image in images] == [s.split("/")[1] for s in sources]


CARD = """file: patches.onnx

input: {color: rgb, fit: letterbox, pad: "0"}
output:
  <<: {decoder: corners, units: pixels}
  labels:\tnames.txt
"""


def run_with_labels(folder, labels, **options):
    picture(folder / "in.png", SCENE | SCENE[..., ::-1])
    steps = [*detecting(folder, "in.png"), "write_json"]
    (folder / "patches.card").write_text(CARD, encoding="utf-16", newline="\r\n")
    (folder / "names.txt").write_bytes(labels)
    return run_steps(folder, steps, **options)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_a_card_and_its_labels_as_notepad_saves_them(tmp_path, encoding):
    labels = "\ufeffred\r\ngreen\r\n蓝 车\t\r\n\r\n".encode(encoding)
    [result] = run_with_labels(tmp_path, labels).results
    assert found(result) == dict.fromkeys(["red", "蓝 车"], pytest.approx(BOX, abs=1))


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (b"a\n\nb\n", "names.txt:2:1: error: a blank line would shift the classes"),
        ("a\nb\n车".encode("gbk"), "names.txt' is not UTF-8"),
    ],
    ids=["gap", "gbk"],
)
def test_labels_that_could_be_misread_are_refused(tmp_path, labels, message):
    assert message in run_with_labels(tmp_path, labels, expect=2).err


AIPP = "# levels\naipp_op {\n  input_format: RGB888_U8\n  var_reci_chn_0: 0.5\n}\n"
SIDE_FILES = {"net.aippconfig": AIPP, "a.cfg": "CLASS_NUM=3\nTOP_K=2\n", "a.names": "a\nb\n行人\n"}


def classify_as_mxvision(folder, **options):
    color_model(folder / "net.onnx")
    picture(folder / "in.png", np.full((16, 16, 3), (90, 10, 100), np.uint8))
    library = {"postProcessLibPath": "libresnet50postprocess.so", "labelPath": "a.names"}
    stream = chain(
        "appsrc",
        ("imagedecoder", {"handleMethod": "opencv"}),
        ("tensorinfer", {"modelPath": "net.om"}),
        ("classpostprocessor", library | {"postProcessConfigPath": "a.cfg"}),
        ("dataserialize", {"outputDataKeys": "classpostprocessor0"}),
        "appsink",
    )
    return fovea("run", write(folder, stream), "in.png", cwd=folder, **options)


@pytest.mark.parametrize(
    ("encoding", "newline"), [("utf-8-sig", "\r\n"), ("utf-8", "\r"), ("utf-16", "\r\n")]
)
def test_mxvisions_side_files_as_people_save_them(tmp_path, encoding, newline):
    for name, text in SIDE_FILES.items():
        (tmp_path / name).write_text(text + "\n", encoding=encoding, newline=newline)
    [result] = classify_as_mxvision(tmp_path).results
    classes = [(item["className"], item["confidence"]) for item in result["MxpiClass"]]
    assert classes == [("行人", 90), ("a", 50)]


def test_a_side_file_in_an_unmarked_encoding_is_never_passed_over(tmp_path):
    for name, text in SIDE_FILES.items():
        (tmp_path / name).write_text(text, encoding="utf-16-le")
    messages = classify_as_mxvision(tmp_path, expect=2).err
    assert [name for name in SIDE_FILES if f"{name}' is not UTF-8" not in messages] == []
