"""OCR and plates, on models for which text is bright and the letters r, g and b are colours."""

import csv
import json
import os
from pathlib import Path

import cv2
import numpy as np
import onnx
import pytest
from command import fovea, run_steps, write_pipeline
from onnx import helper
from toy import constant_model, save_model

from scenes import Frame, Seen, events, replay
from support import DATA, needs_data

MODELS = f"{DATA / 'models'}:{os.environ.get('FOVEA_MODEL_PATH', '')}"
node = helper.make_node
BGR = {"r": (0, 0, 255), "g": (0, 255, 0), "b": (255, 0, 0), " ": (0, 0, 0)}
FINDER = {"model": "finder.onnx", "input": {"fit": "native", "multiple_of": 8, "std": 255}}
FINDER["output"] = {"decoder": "db", "unclip": 0, "labels": ["text"]}
READER = {"name": "reader", "model": "reader.onnx", "input": {"fit": "height", "std": 255}}
READER["output"] = {"labels": list("rgb")}
OCR = [{"infer": FINDER}, "boxes", {"infer": READER | {"objects": "text"}}, "read_text"]


@pytest.fixture
def folder(tmp_path):
    brightest = node("ReduceMax", ["x"], ["map"], axes=[1])
    save_model(
        tmp_path / "finder.onnx", [brightest], {"x": [1, 3, "h", "w"]}, {"map": [1, 1, "h", "w"]}
    )
    nodes = [
        node("ReduceMean", ["x"], ["columns"], axes=[2], keepdims=0),
        node("Pad", ["columns", "first", "blank"], ["scores"]),
        node("Transpose", ["scores"], ["steps"], perm=[0, 2, 1]),
    ]
    constants = {"first": np.int64([0, 1, 0, 0, 0, 0]), "blank": np.float32(0.6)}
    shapes = {"x": ["n", 3, 8, "w"]}, {"steps": ["n", "w", 4]}
    save_model(tmp_path / "reader.onnx", nodes, *shapes, **constants)
    cv2.imwrite(str(tmp_path / "a.png"), np.zeros((64, 96, 3), np.uint8))
    return tmp_path


def write(picture, text, centre, degrees=0):
    """In squares of 16 pixels."""
    strip = np.uint8([[BGR[letter] for letter in text]]).repeat(16, 0).repeat(16, 1)
    middle = np.array([strip.shape[1], 16]) / 2
    turn = cv2.getRotationMatrix2D(tuple(middle), -degrees, 1)
    turn[:, 2] += centre - middle
    picture |= cv2.warpAffine(strip, turn, picture.shape[1::-1])
    return picture


def black(width=256, height=160):
    return np.zeros((height, width, 3), np.uint8)


def spelt(folder, scores, expect=0, output=None, **settings):
    infer = {"model": constant_model(folder / "c.onnx", 8, out=scores), "output": output or {}}
    steps = [{"decode": "a.png"}, {"infer": infer}, {"read_text": settings}, "write_json"]
    outcome = run_steps(folder, steps, expect=expect)
    return outcome.err if expect else outcome.results[0].get("classes", [None])[0]


def test_the_score_is_the_mean_probability_of_the_symbols(folder):
    steps = np.array([[[0.1, 0.8, 0.1], [0.2, 0.7, 0.1], [0.9, 0.05, 0.05], [0.3, 0.3, 0.4]]])
    labels = {"labels": list("-ab")}
    meant = {"name": "text", "label": "ab", "score": pytest.approx(0.6)}
    assert spelt(folder, steps, output=labels) == meant
    assert spelt(folder, np.log(steps) + 5, output=labels) == meant
    assert spelt(folder, steps, output=labels, min_score=0.7) is None


@pytest.mark.parametrize(
    ("lines", "blank", "text"),
    [
        ("-\r\na\r\n \r\nb\r\n", 0, "a b"),
        ("-\na\nb\n \n", 0, "ab "),
        ("a\nb\nc\n", 0, "abc"),
        ("a\nb\nc\n", 3, "bc"),
        ("a\nb\n", 0, "ab "),
    ],
)
def test_a_dictionary_may_hold_a_space_or_lack_it_and_the_blank(folder, lines, blank, text):
    (folder / "keys.txt").write_bytes(lines.encode())
    found = spelt(folder, np.eye(4)[None, 1:], output={"labels": "keys.txt"}, blank=blank)
    assert found["label"] == text


@pytest.mark.parametrize("labels", ["a", "abcde"])
def test_another_model_s_dictionary_is_refused(folder, labels):
    message = spelt(folder, np.eye(4)[None], expect=1, output={"labels": list(labels)})
    assert f"has 4 classes, but its dictionary has {len(labels)} symbols" in message


def test_symbols_turn_a_letter_into_its_double_and_leave_out_a_sign(folder):
    steps = [[[0, 0.6, 0, 0.4, 0], [0.1, 0, 0.6, 0, 0.3], [0, 0, 0, 0, 1]]]
    found = spelt(folder, steps, output={"labels": list("O:08")}, symbols="0-9")
    assert (found["label"], found["score"]) == ("08", pytest.approx(0.7))


def test_blobs_become_the_rectangles_of_opencv(folder):
    rng = np.random.default_rng(3)
    heat = np.zeros((192, 192), np.float32)
    for _ in range(30):
        centre, axes = rng.integers(25, 167, 2).tolist(), (rng.integers(6, 20), rng.integers(1, 6))
        cv2.ellipse(heat, centre, axes, rng.uniform(0, 180), 0, 360, rng.uniform(0.2, 1), -1)
    model = {"model": constant_model(folder / "c.onnx", 192, map=heat[None, None])}
    cv2.imwrite(str(folder / "a.png"), black(192, 192))
    steps = [{"decode": "a.png"}, {"infer": model | {"output": {"decoder": "db"}}}, "boxes"]
    [result] = run_steps(folder, [*steps, "write_json"]).results
    count, blobs = cv2.connectedComponents(np.uint8(heat > 0.3))
    meant = []
    for y, x in (np.nonzero(blobs == blob) for blob in range(1, count)):
        centre, (w, h), _ = cv2.minAreaRect(np.float32([x, y]).T.copy())
        growth = 1.5 * w * h / (w + h)
        if min(w, h) >= 3:
            meant.append((heat[y, x].mean(), *centre, (w + growth) * (h + growth)))
    ours = [(o["score"], np.float32(o["corners"])) for o in result["objects"]]
    ours = [(score, *corners.mean(0), cv2.contourArea(corners)) for score, corners in ours]
    assert len(meant) > 5 and np.allclose(ours, sorted(meant, reverse=True), rtol=0.015)


def test_lines_of_any_length_and_slant_are_read_into_every_format(folder):
    picture = write(black(), "rgb", (50, 50), 30)
    write(picture, "bgrgbrgbrgbr", (120, 130), -10)
    write(picture, "grb", (230, 50), 90)
    cv2.imwrite(str(folder / "a.png"), picture)
    writers = [{"write_csv": "a.csv"}, {"write_coco": "a.json"}, "write_json"]
    [result] = run_steps(folder, [{"decode": "a.png"}, *OCR, *writers]).results
    meant = {"rgb", "bgrgbrgbrgbr", "grb"}
    assert {o["attributes"]["text"]["label"] for o in result["objects"]} == meant
    rows = csv.DictReader((folder / "a.csv").read_text().splitlines())
    assert {json.loads(row["attributes"])["text"]["label"] for row in rows} == meant
    annotations = json.loads((folder / "a.json").read_text())["annotations"]
    assert {a["attributes"]["text"] for a in annotations} == meant


def test_lines_are_joined_in_reading_order_on_a_page_that_is_askew(folder):
    picture = black()
    for text, centre in {
        "rg": (50, 70),
        "gb": (200, 30),
        "bgr": (66, 105),
        "rb": (210, 67),
    }.items():
        write(picture, text, centre, -15)
    cv2.imwrite(str(folder / "a.png"), picture)
    [result] = run_steps(folder, [{"decode": "a.png"}, *OCR, "join_text", "write_json"]).results
    assert result["text"] == "rg gb\nbgr rb"
    sign = Frame([Seen((0, 0, 256, 160), "sign")], size=(256, 160))
    steps = [{"infer": FINDER | {"objects": "*"}}, *OCR[1:], "join_text"]
    result = replay(folder, [sign], steps, pictures=[picture])[0]
    assert result["objects"][0]["attributes"]["text"]["label"] == "rg gb\nbgr rb"


def test_a_margin_follows_a_slanted_line(folder):
    cv2.imwrite(str(folder / "a.png"), write(black(), "rgbr", (100, 80), 40))
    reader = {"infer": READER | {"objects": "text", "margin": [-0.55, 0, 0, 0]}}
    [result] = run_steps(
        folder, [{"decode": "a.png"}, *OCR[:2], reader, "read_text", "write_json"]
    ).results
    assert result["objects"][0]["attributes"]["text"]["label"] == "br"


def test_pp_ocr_s_files_need_no_card(folder):
    """The reader is for BGR from -1 to 1, so red is its third channel."""
    shapes = {"x": ["n", 3, 48, "w"]}, {"steps": ["n", "w", 5]}
    nodes = [
        node("ReduceMean", ["x"], ["columns"], axes=[2], keepdims=0),
        node("Pad", ["columns", "ends", "blank"], ["scores"]),
        node("Transpose", ["scores"], ["steps"], perm=[0, 2, 1]),
    ]
    constants = {"ends": np.int64([0, 1, 0, 0, 1, 0]), "blank": np.float32(0.1)}
    model = onnx.load(save_model(folder / "rec.onnx", nodes, *shapes, **constants))
    helper.set_model_props(model, {"character": "蓝\n绿\n红"})
    onnx.save(model, folder / "rec.onnx")
    cv2.imwrite(str(folder / "a.png"), write(black(48, 16), "rgb", (24, 8)))
    steps = [{"decode": "a.png"}, {"infer": "rec.onnx"}, "read_text", "write_json"]
    assert run_steps(folder, steps).results[0]["classes"][0]["label"] == "红绿蓝"


@pytest.mark.parametrize(("corners", "key"), [(True, "corners"), (False, "keypoints")])
def test_yolov5_face_has_its_points_before_its_classes(folder, corners, key):
    points = [[10, 12], [40, 10], [41, 20], [11, 23]]
    rows = np.zeros((1, 20, 15))
    rows[0, 7] = [25, 16, 30, 12, 0.8, *np.ravel(points), 0.1, 0.5]
    output = {"decoder": "yolov5-face", "keypoints": 4, "corners": corners}
    infer = {"model": constant_model(folder / "c.onnx", 64, out=rows), "output": output}
    cv2.imwrite(str(folder / "a.png"), black(128, 128))
    [result] = run_steps(
        folder, [{"decode": "a.png"}, {"infer": infer}, "boxes", "write_json"]
    ).results
    [found] = result["objects"]
    assert (found["class"], found["score"], found[key]) == (1, 0.4, (2 * np.array(points)).tolist())


def voted(folder, readings, vote, **timing):
    frames = [Frame([Seen((10, 10, 90, 70), "car", colour=text)], **timing) for text in readings]
    results = replay(folder, frames, ["track", {"vote": {"attribute": "colour"} | vote}])
    shown = [
        o.get("attributes", {}).get("colour", {}).get("label")
        for r in results
        for o in r.get("objects", [])
    ]
    return shown, [event["data"] for event in events(results, "vote")]


def test_characters_outvote_readings_that_are_each_wrong(folder):
    readings = ["-"] * 5 + ["XÖ123", "AÖ723", "AÖ12", "AÖ128", "-"]
    shown, [outcome] = voted(folder, readings, {"by": "character"})
    assert shown[5] == "XÖ123" and shown[-1] == outcome["value"] == "AÖ123"
    assert outcome["votes"] == 4
    assert voted(folder, ["-"] * 5 + ["ann", "bob", "bob", "eve"], {})[1][0]["value"] == "bob"


def test_photographs_do_not_vote_on_each_other(folder):
    readings = ["A1"] * 8 + ["B2"]
    shown, outcomes = voted(folder, readings, {}, time=float("nan"))
    assert shown == readings == [outcome["value"] for outcome in outcomes]


def test_a_vehicle_keeps_the_text_that_was_found_in_it(folder):
    pictures = [write(black(), text, (100, 80)) for text in ["rgb"] * 6 + ["rgr", " "]]
    frames = [Frame([Seen((32, 32, 192, 128), "car")], size=(256, 160))] * len(pictures)
    steps = ["track", {"infer": FINDER | {"objects": "*"}}, *OCR[1:], "vote"]
    results = replay(folder, frames, steps, pictures=pictures)
    misread, hidden = (result["objects"][0] for result in results[6:8])
    assert misread["children"][0]["attributes"]["text"]["label"] == "rgr"
    assert {car["attributes"]["text"]["label"] for car in (misread, hidden)} == {"rgb"}
    assert [(e["label"], e["data"]["value"]) for e in events(results, "vote")] == [("car", "rgb")]


def test_a_close_up_is_searched_whole(folder):
    close_up = [Frame(size=(256, 160), time=time) for time in (float("nan"), 1)]
    steps = [{"infer": FINDER | {"objects": "*", "fallback": True}}, "boxes"]
    results = replay(folder, close_up, steps, pictures=[write(black(), "rgb", (100, 80))] * 2)
    assert [len(result["objects"]) for result in results[:2]] == [1, 0]


def evaluated(folder, steps, dataset, expect=0):
    pipeline = write_pipeline(folder, [{"decode": "a.png"}, *steps])
    outcome = fovea("eval", pipeline, folder / dataset, "--task", "text", "--json", expect=expect)
    return outcome.err if expect else outcome.results[0]


LABELS = {(8, 8): "R.G,B", (8, 40): "rgg", (8, 72): "###", (150, 8): "missed"}


def around(x, y):
    return [[x, y], [x + 48, y], [x + 48, y + 16], [x, y + 16]]


@pytest.mark.parametrize("kind", ["icdar", "paddle", "openalpr"])
def test_eval_counts_as_icdar_does(folder, kind):
    """Of four that are reported, one is right, one misspelt, one unreadable and one extra."""
    picture = black()
    for y in (8, 40, 72, 104):
        write(picture, "rgb", (32, y + 8))
    (folder / "set/images").mkdir(parents=True)
    cv2.imwrite(str(folder / "set/images/a b.png"), picture)
    if kind == "icdar":
        name, lines = (
            "gt_a b.txt",
            [",".join([*map(str, np.ravel(around(*at))), text]) for at, text in LABELS.items()],
        )
    elif kind == "paddle":
        items = [{"transcription": text, "points": around(*at)} for at, text in LABELS.items()]
        name, lines = "Label.txt", [f"images/a b.png\t{json.dumps(items)}"]
    else:
        name, lines = (
            "labels.tsv",
            [f"a b.png\t{x}\t{y}\t48\t16\t{t}" for (x, y), t in LABELS.items()],
        )
    (folder / "set" / name).write_text("\r\n".join(lines) + "\r\n", "utf-8-sig")
    score = evaluated(folder, OCR, "set")
    counts = [score[key] for key in ("labelled", "reported", "found", "read", "exact")]
    assert counts == [3, 3, 2, 1, 0]
    assert [score["detection_f1"], score["f1"], score["cer"]] == pytest.approx(
        [200 / 3, 100 / 3, 100 / 6]
    )


def test_eval_scores_crops_and_names_a_bad_line(folder):
    cv2.imwrite(str(folder / "b.png"), write(black(48, 16), "rgb", (24, 8)))
    (folder / "crops.txt").write_text("b.png\trgb\na.png\tgg\n")
    score = evaluated(folder, [{"infer": READER}, "read_text"], "crops.txt")
    assert (score["recall"], score["cer"]) == (50, 40)
    (folder / "crops.txt").write_text("b.png\trgb\nb.png\t1\t2\tthree\n")
    assert "crops.txt:2: after the picture" in evaluated(folder, OCR, "crops.txt", expect=2)


@needs_data
def test_the_plates_pipeline_reads_real_plates():
    """Its two models, under ONNX Runtime and OpenCV, find all 30 and read 21."""
    if not any(Path(folder, "PP-OCRv6_rec_small.onnx").exists() for folder in MODELS.split(":")):
        pytest.skip("PP-OCRv6_rec_small.onnx is absent: put it with the test data's models")
    arguments = "plates", DATA / "plates", "--task", "text", "--json"
    [score] = fovea("eval", *arguments, env={"FOVEA_MODEL_PATH": MODELS}).results
    assert score["found"] == 30 and score["read"] >= 21
