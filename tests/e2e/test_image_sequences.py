"""Pictures that are decoded ahead on several threads, or at a reduced size."""

import re

import cv2
import numpy as np
import pytest
from command import run_steps
from media import distance, picture, read_picture
from PIL import ExifTags, Image
from toy import found, patch_finder, patches


@pytest.mark.parametrize("threads", [1, 4])
def test_pictures_and_their_errors_keep_their_order(tmp_path, threads):
    widths = [2000, 10, 20, None, 1500, 30, None, 40]
    for index, width in enumerate(widths):
        path = picture(tmp_path / f"in/{index}.jpg", np.zeros((width or 64, width or 64), np.uint8))
        if not width:
            path.write_bytes(path.read_bytes()[:-20])
    steps = [{"decode": {"uri": "in", "threads": threads, "reduce_to": 16}}, "write_json"]
    results = run_steps(tmp_path, steps, expect=1).results
    assert [result.get("width") for result in results] == widths
    assert [result["source"][-5:] for result in results] == [f"{i}.jpg" for i in range(8)]
    assert ["truncated" in result.get("error", "") for result in results] == [
        not width for width in widths
    ]


def test_files_whose_further_pictures_are_not_read_are_named(tmp_path):
    (tmp_path / "in").mkdir()
    kinds = ["mpo", "png"]
    for kind in kinds:
        first, *others = (Image.fromarray(patches(64, 48, red=(8, 8, x, 40))) for x in (20, 40, 60))
        first.save(tmp_path / f"in/many.{kind}", save_all=True, append_images=others)
        first.save(tmp_path / f"in/one.{kind}")
    preview = [first.reduce(4)]
    first.save(tmp_path / "in/phone.jpg", "MPO", save_all=True, append_images=preview)
    outcome = run_steps(tmp_path, [{"decode": {"uri": "in"}}, "write_json"])
    told = re.findall(r"in/(\S+) has (\d+) pages or frames", outcome.err)
    assert told == [(f"many.{kind}", "3") for kind in kinds]


def test_a_reduced_picture_is_the_smallest_that_keeps_the_side(tmp_path):
    sizes = {99: 99, 199: 199, 200: 100, 799: 200, 800: 100, 2001: 251}
    for width in sizes:
        picture(tmp_path / f"in/{width}.jpg", patches(width, 80, red=(8, 8, 64, 64)))
    picture(tmp_path / "in/other.png", patches(800, 80))
    steps = [{"decode": {"uri": "in", "reduce_to": 100}}, {"write_images": {"path": "{stem}.png"}}]
    run_steps(tmp_path, steps)
    assert {width: read_picture(tmp_path / f"{width}.png").shape[1] for width in sizes} == sizes
    assert read_picture(tmp_path / "other.png").shape[1] == 800
    expected = cv2.imread(tmp_path / "in/800.jpg", cv2.IMREAD_REDUCED_COLOR_8)[..., ::-1]
    assert distance(read_picture(tmp_path / "800.png"), expected).max() == 0


def test_results_and_the_source_image_stay_at_full_size_however_it_is_turned(tmp_path):
    """The sides are one past a multiple of 8, so that the reduced picture overhangs by 7 pixels."""
    stored = Image.fromarray(patches(1017, 609, red=(160, 80, 480, 400))[..., ::-1])
    (tmp_path / "in").mkdir()
    for orientation in range(1, 9):
        exif = Image.Exif()
        exif[ExifTags.Base.Orientation] = orientation
        stored.save(tmp_path / f"in/{orientation}.jpg", exif=exif, subsampling=0)
    steps = [
        {"decode": {"uri": "in", "reduce_to": 127}},
        {"draw": {"name": "source"}},  # with nothing to draw, it just brings the source image back
        {"write_images": {"path": "{stem}.png"}},
        {"infer": {"model": patch_finder(tmp_path), "from": "decode"}},
        "boxes",
        "write_json",
    ]
    results = run_steps(tmp_path, steps).results
    assert len(results) == 8
    for orientation, result in enumerate(results, 1):
        upright = cv2.imread(tmp_path / f"in/{orientation}.jpg")[..., ::-1]
        assert (result["height"], result["width"]) == upright.shape[:2]
        x, y, width, height = cv2.boundingRect(np.uint8(upright[..., 0] > 127))
        assert found(result)["red"] == pytest.approx([x, y, x + width, y + height], abs=1)
        assert distance(read_picture(tmp_path / f"{orientation}.png"), upright).max() == 0
