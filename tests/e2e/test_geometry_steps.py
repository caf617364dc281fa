"""The geometry steps in a pipeline: their pixels, and boxes that find their way to the source."""

import cv2
import numpy as np
import pytest
from command import fovea, run_steps, write_pipeline
from PIL import Image as Pillow
from toy import found, patch_finder, patches

NOISE = np.random.default_rng(0).integers(0, 256, (60, 100, 3), np.uint8)
CORNERS = [[10, 5], [90, 12], [95, 55], [4, 50]]


def picture_after(folder, step):
    cv2.imwrite(str(folder / "in.png"), NOISE)
    run_steps(folder, [{"decode": {"uri": "in.png"}}, step, {"write_images": {"path": "out.png"}}])
    return cv2.imread(str(folder / "out.png"), cv2.IMREAD_UNCHANGED)


def letterboxed(top):
    small = cv2.resize(NOISE, (50, 30))
    return cv2.copyMakeBorder(small, top, 20 - top, 0, 0, cv2.BORDER_CONSTANT, value=[114] * 3)


def warped():
    target = np.float32([[0, 0], [64, 0], [64, 32], [0, 32]])
    matrix = cv2.getPerspectiveTransform(np.float32(CORNERS) - 0.5, target - 0.5)
    return cv2.warpPerspective(NOISE, matrix, (64, 32))


def turned_by_30_degrees():
    matrix = cv2.getRotationMatrix2D((49.5, 29.5), -30, 1)
    matrix[:, 2] += (117 - 100) / 2, (102 - 60) / 2
    return cv2.warpAffine(NOISE, matrix, (117, 102), borderValue=[9] * 3)


@pytest.mark.parametrize(
    ("step", "expected"),
    [
        ({"resize": {"width": 70}}, cv2.resize(NOISE, (70, 42))),
        ({"resize": {"size": 50, "fit": "letterbox"}}, letterboxed(10)),
        ({"resize": {"size": 50, "fit": "letterbox", "align": "top-left"}}, letterboxed(0)),
        ({"resize": {"size": 40, "fit": "cover"}}, cv2.resize(NOISE[:, 20:80], (40, 40))),
        (
            {"resize": {"size": 24, "fit": "short-side", "method": "antialias"}},
            np.array(Pillow.fromarray(NOISE).resize((40, 24), Pillow.BILINEAR)),
        ),
        (
            {"resize": {"width": 30, "height": 14, "method": "area"}},
            cv2.resize(NOISE, (30, 14), interpolation=cv2.INTER_AREA),
        ),
        ({"resize": {"height": 12, "method": "nearest"}}, NOISE[2::5, 2::5]),
        ({"crop": {"x": 0, "y": 7, "width": 31, "height": 99}}, NOISE[7:, :31]),
        ({"crop": {"width": 40, "height": 20}}, NOISE[20:40, 30:70]),
        ({"rotate": {"angle": 90}}, cv2.rotate(NOISE, cv2.ROTATE_90_CLOCKWISE)),
        ({"rotate": {"angle": -90, "flip": "vertical"}}, np.rot90(NOISE)[::-1]),
        ({"rotate": {"flip": "horizontal"}}, NOISE[:, ::-1]),
        ({"rotate": {"angle": 30, "pad": 9}}, turned_by_30_degrees()),
        (
            {"rotate": {"angle": 30, "pad": 9, "flip": "horizontal"}},
            turned_by_30_degrees()[:, ::-1],
        ),
        ({"warp": {"corners": CORNERS, "width": 64, "height": 32}}, warped()),
        ({"convert": {"format": "bgr"}}, NOISE),
        ({"convert": {"format": "gray"}}, cv2.cvtColor(NOISE, cv2.COLOR_BGR2GRAY)),
        ("gray", cv2.cvtColor(NOISE, cv2.COLOR_BGR2GRAY)),
    ],
    ids=lambda value: "" if isinstance(value, np.ndarray) else str(value),
)
def test_pixels(tmp_path, step, expected):
    ours = picture_after(tmp_path, step)
    assert ours.shape == expected.shape
    assert np.abs(ours.astype(int) - expected).max() <= 1


@pytest.mark.parametrize("format", ["rgb", "i420", "nv12"])
def test_boxes_land_on_the_source_after_a_chain_of_steps(tmp_path, format):
    box = [90, 60, 150, 100]
    cv2.imwrite(str(tmp_path / "in.png"), patches(241, 161, red=box))
    steps = [
        {"decode": {"uri": "in.png"}},
        {"convert": {"format": format}},
        {"crop": {"x": 31, "y": 17, "width": 181, "height": 121}},
        {"rotate": {"angle": 90, "flip": "vertical"}},
        {"warp": {"corners": [[111, 5], [10, 5], [10, 170], [111, 170]], "width": 150}},
        {"resize": {"width": 200, "height": 260, "fit": "letterbox", "pad": 0}},
        {"resize": {"size": 256, "fit": "cover"}},
        {"infer": {"model": patch_finder(tmp_path, side=256)}},
        "boxes",
        {"write_json": {"path": "-"}},
    ]
    (result,) = run_steps(tmp_path, steps).results
    assert found(result) == {"red": pytest.approx(box, abs=1)}


@pytest.mark.parametrize(
    ("step", "words"),
    [
        ("resize", "a width, a height or both"),
        ({"resize": {"size": 8, "width": 8}}, "either size"),
        ({"resize": {"width": 8, "fit": "short-side"}}, "as size"),
        ({"resize": {"width": 8, "fit": "cover"}}, "both a width and a height"),
        ({"warp": {"corners": [[0, 0], [8, 0], [0, 8], [8, 8]]}}, "convex"),
    ],
)
def test_the_checker_refuses(tmp_path, step, words):
    cv2.imwrite(str(tmp_path / "in.png"), NOISE)
    pipeline = write_pipeline(tmp_path, [{"decode": {"uri": "in.png"}}, step])
    assert words in fovea("check", pipeline, expect=2).err


def test_a_crop_that_misses_fails_only_that_picture(tmp_path):
    (tmp_path / "in").mkdir()
    cv2.imwrite(str(tmp_path / "in" / "a.png"), NOISE[:, :20])
    cv2.imwrite(str(tmp_path / "in" / "b.png"), NOISE)
    crop = {"crop": {"x": 50, "width": 10, "height": 10}}
    steps = [{"decode": {"uri": "in"}}, crop, {"write_json": {"path": "-"}}]
    small, large = run_steps(tmp_path, steps, expect=1).results
    assert "none of an image of 20x60" in small["error"]
    assert "error" not in large
