"""Results of a plugin's own types: in JSON and CSV, through joins and resizes, and drawn."""

import csv
import json

import cv2
import numpy as np
import pytest
from command import PROBES, fovea, write_pipeline
from media import read_frames
from toy import constant_model, patch_finder, patches

from support import BUILD, ROOT

CUSTOM = BUILD / "lib" / "test" / "custom.so"
CYAN = (255, 255, 0)  # as BGR


@pytest.fixture
def detect(tmp_path):
    """An L of red, whose centroid is not its box's centre."""
    picture = patches(320, 240, red=(80, 40, 240, 80)) | patches(320, 240, red=(80, 40, 120, 200))
    cv2.imwrite(str(tmp_path / "in.png"), picture)
    return [{"decode": "in.png"}, {"infer": patch_finder(tmp_path)}, {"boxes": {"name": "found"}}]


def run(folder, *steps, **options):
    return fovea("run", write_pipeline(folder, steps, plugins=[PROBES, CUSTOM]), **options)


def centre_of(mask):
    moments = cv2.moments(mask.astype(np.uint8))
    return [moments["m10"] / moments["m00"] + 0.5, moments["m01"] / moments["m00"] + 0.5]


def is_near(picture, colour):
    return np.abs(picture.astype(int) - colour).max(2) < 45


def test_the_sample_type_survives_a_join_and_resizes_and_is_drawn(tmp_path, detect):
    assert len((ROOT / "samples/custom-plugin/centroid.c").read_text().splitlines()) < 60
    steps = [*detect, {"resize": {"width": 160}}, {"centroid": {"name": "measured"}}]
    steps += [{"resize": {"width": 640, "name": "large", "from": ["found", "measured"]}}]
    steps += ["write_json", {"write_csv": "a.csv"}, {"draw": {"image": "large"}}]
    [result] = run(tmp_path, *steps, {"write_video": {"path": "a.mp4", "quality": 100}}).results
    expected = centre_of(cv2.imread(str(tmp_path / "in.png"))[..., 2] > 0)
    assert result["objects"][0]["centroid"] == pytest.approx(expected, abs=0.5)

    with open(tmp_path / "a.csv", encoding="utf-8-sig") as table:
        [row] = csv.DictReader(table)
    assert json.loads(row["attributes"]) == {"centroid": result["objects"][0]["centroid"]}
    [frame] = read_frames(tmp_path / "a.mp4")
    assert centre_of(is_near(frame, CYAN[::-1])) == pytest.approx(np.multiply(expected, 2), abs=2)


def test_a_join_merges_keeps_or_lists_as_the_type_says(tmp_path, detect):
    left = {"annotate": {"word": "a", "name": "left"}}
    right = {"annotate": {"word": "b", "name": "right", "from": "found"}}
    [result] = run(
        tmp_path, *detect, left, right, {"write_json": {"from": ["left", "right"]}}
    ).results
    assert [result[key] for key in ("merged", "first", "listed")] == ["ab", "a", ["a", "b"]]

    again = [{"gray": {"name": "one"}}, {"gray": {"name": "two", "from": "left"}}]
    [result] = run(
        tmp_path, *detect, left, *again, {"write_json": {"from": ["one", "two"]}}
    ).results
    assert [result[key] for key in ("merged", "listed")] == ["a", ["a"]]


def test_what_holds_pixels_does_not_outlast_a_blur(tmp_path, detect):
    def has_thumbnail(*steps):
        [result] = run(tmp_path, *detect, *steps).results
        return "thumbnail" in result["objects"][0]

    assert has_thumbnail("annotate", "write_json")
    assert not has_thumbnail("annotate", "blur", "write_json")
    branches = ["annotate", {"blur": {"from": "found"}}]
    for order in (["annotate", "blur"], ["blur", "annotate"]):
        assert not has_thumbnail(*branches, {"write_json": {"from": order}})
    assert has_thumbnail("blur", "annotate", {"write_json": {"from": ["blur", "annotate"]}})


def test_a_frames_measurement_reaches_json_and_csv(tmp_path, detect):
    steps = [detect[0], {"annotate": "light"}, "write_json", {"write_csv": "a.csv"}]
    assert run(tmp_path, *steps).results[0]["classes"] == [{"name": "light", "value": 12.5}]
    with open(tmp_path / "a.csv", encoding="utf-8-sig") as table:
        rows = list(csv.DictReader(table))
    assert {row["status"] for row in rows} == {"empty"}
    cells = [json.loads(row["attributes"]) for row in rows]
    assert cells == [{"merged": "light", "first": "light", "listed": ["light"]}, {"light": 12.5}]


def test_a_type_cannot_take_a_key_of_cores(tmp_path, detect):
    outcome = run(tmp_path, detect[0], {"annotate": "objects"}, expect=1)
    assert "already have a key 'objects'" in outcome.err


@pytest.mark.parametrize("format", ["rgb", "i420"])
def test_shapes_have_colours_fills_and_placed_text(tmp_path, format):
    cv2.imwrite(str(tmp_path / "in.png"), np.zeros((200, 200, 3), np.uint8))
    steps = [{"decode": "in.png"}, {"convert": {"format": format}}, "annotate"]
    run(tmp_path, *steps, {"draw": {"image": "convert"}}, {"write_images": "a.png"})
    drawn = cv2.imread(str(tmp_path / "a.png"))
    inside = cv2.fillPoly(
        np.zeros((200, 200), np.uint8), [np.int32([[0, 100], [60, 100], [0, 160]])], 1
    )
    deep, around = (step(inside, np.ones((9, 9))) for step in (cv2.erode, cv2.dilate))
    deep[:, :4] = 0
    filled = np.abs(drawn.astype(int) - (128, 0, 0)).max(2) < 8
    assert filled[deep > 0].all() and not filled[around == 0].any()
    assert (drawn[99:101, 10:50].argmax(2) == 1).all() and drawn[99:101, 10:50, 1].min() > 150
    rows, columns = np.nonzero(is_near(drawn, (0, 255, 255))[50:])
    assert abs(columns.min() - 100) <= 2 and abs(rows.max() + 50 - 150) <= 2


def test_a_decoder_is_called_again_only_for_what_survives_nms(tmp_path, detect):
    model = constant_model(tmp_path / "m.onnx", 32, out=np.zeros((1, 1)))
    infer = {"infer": {"model": model, "output": {"decoder": "finisher", "labels": ["a"]}}}
    [result] = run(tmp_path, detect[0], infer, "boxes", "write_json").results
    assert [found["attributes"] for found in result["objects"]] == [
        {"row": 1, "left": 8, "calls": 1}
    ]
