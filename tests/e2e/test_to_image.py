"""`to_image`, on models that enlarge, invert or measure a picture."""

import cv2
import numpy as np
import pytest
from command import fovea, run_steps, write_pipeline
from onnx import helper
from PIL import Image
from toy import constant_model, found, patch_finder, patches, save_model

from support import DATA, needs_data

node = helper.make_node
ANY = {"fit": "native"}


def doubler(folder, channels=3, side="side"):
    """Repeats each pixel twice each way."""
    resize = node(
        "Resize",
        ["image", "", "scales"],
        ["large"],
        nearest_mode="floor",
        coordinate_transformation_mode="asymmetric",
    )
    shape = [1, channels, *([side, side] if isinstance(side, int) else ["h", "w"])]
    outputs = {"large": [1, channels, "y", "x"]}
    scales = np.float32([1, 1, 2, 2])
    return save_model(folder / "double.onnx", [resize], {"image": shape}, outputs, scales=scales)


def inverter(folder):
    invert = node("Sub", ["white", "image"], ["inverse"])
    shape = [1, "h", "w", 3]
    return save_model(
        folder / "invert.onnx",
        [invert],
        {"image": shape},
        {"inverse": shape},
        white=np.float32(255),
    )


def doubled(picture):
    return picture.repeat(2, 0).repeat(2, 1)


def noise(width, height):
    return np.random.default_rng(1).integers(0, 256, (height, width, 3), np.uint8)


def image_after(folder, picture, *steps):
    cv2.imwrite(str(folder / "in.png"), picture)
    run_steps(folder, [{"decode": "in.png"}, *steps, {"write_images": "out.png"}])
    return cv2.imread(str(folder / "out.png"), cv2.IMREAD_UNCHANGED)


@pytest.mark.parametrize("color", ["rgb", "bgr"])
def test_the_output_is_read_as_the_input_was_made_less_its_padding(tmp_path, color):
    card = {"color": color, "fit": "letterbox", "mean": [10, 120, 90], "std": [50, 60, 70]}
    infer = {"infer": {"model": doubler(tmp_path, side=32), "input": card}}
    picture = noise(32, 20)
    assert (image_after(tmp_path, picture, infer, "to_image") == doubled(picture)).all()


def test_a_scale_gives_that_size_whatever_the_letterbox_rounds(tmp_path):
    infer = {"infer": {"model": doubler(tmp_path, side=32), "input": {"fit": "letterbox"}}}
    result = image_after(tmp_path, noise(301, 97), infer, {"to_image": {"scale": 3}})
    assert result.shape == (291, 903, 3)


def test_tiles_are_joined_with_no_seam(tmp_path):
    infer = {"infer": {"model": doubler(tmp_path), "input": ANY, "tiles": [3, 2], "whole": False}}
    picture = noise(131, 90)
    assert (image_after(tmp_path, picture, infer, "to_image") == doubled(picture)).all()


def test_a_model_of_luma_alone_leaves_the_colours(tmp_path):
    infer = {"infer": {"model": doubler(tmp_path, 1), "input": ANY | {"color": "gray"}}}
    picture = noise(24, 16) // 4 + 96
    ours = cv2.cvtColor(image_after(tmp_path, picture, infer, "to_image"), cv2.COLOR_BGR2YCrCb)
    given = cv2.cvtColor(picture, cv2.COLOR_BGR2YCrCb)
    meant = np.array(Image.fromarray(given).resize((48, 32), Image.BICUBIC))
    meant[..., 0] = doubled(given[..., 0])
    assert np.abs(np.int32(ours) - meant).max() <= 2


def test_a_later_detector_answers_in_the_source_s_pixels(tmp_path):
    cv2.imwrite(str(tmp_path / "in.png"), patches(100, 80, red=(40, 30, 60, 50)))
    steps = [{"decode": "in.png"}, {"crop": {"x": 20, "y": 10, "width": 64, "height": 64}}]
    steps += [{"infer": {"name": "larger", "model": doubler(tmp_path), "input": ANY}}, "to_image"]
    steps += [{"infer": patch_finder(tmp_path)}, "boxes", "write_json"]
    assert found(run_steps(tmp_path, steps).results[0]) == {"red": [40, 30, 60, 50]}


def test_crops_go_back_where_they_came_from(tmp_path):
    picture = patches(128, 128, red=(10, 20, 50, 60), blue=(70, 70, 110, 110))
    crops = {"name": "crops", "model": inverter(tmp_path), "input": ANY, "objects": "red"}
    steps = [{"infer": patch_finder(tmp_path)}, "boxes", {"infer": crops}, "to_image"]
    result = image_after(tmp_path, picture, *steps)
    assert (result[21:59, 11:49] == (255, 255, 0)).all()
    result[20:60, 10:50] = (0, 0, 255)
    assert (result == picture).all()


def test_a_depth_map_is_stretched_and_gives_each_object_its_median(tmp_path):
    depth = np.full((1, 8, 8), 12.0)
    depth[0, :4, :4], depth[0, 4:, 4:] = 2, 4.5
    picture = patches(128, 128, red=(8, 8, 72, 72), blue=(70, 70, 110, 110))
    steps = [{"infer": patch_finder(tmp_path)}, "boxes"]
    steps += [
        {"infer": {"name": "depth", "model": constant_model(tmp_path / "d.onnx", 16, d=depth)}}
    ]
    stretched = image_after(tmp_path, picture, *steps, "to_image")
    assert (stretched == np.rint((depth[0] - 2) * 25.5)).all()
    steps += [{"to_image": {"range": [12, 0], "scale": 1, "attribute": "depth"}}]
    fixed = image_after(tmp_path, picture, *steps)
    assert fixed.shape == (128, 128) and (fixed[0, -1], fixed[-1, -1]) == (0, 159)
    [result] = run_steps(tmp_path, [{"decode": "in.png"}, *steps, "write_json"]).results
    assert [o["attributes"] for o in result["objects"]] == [{"depth": 2}, {"depth": 4.5}]


@pytest.mark.parametrize(
    ("output", "message"),
    [(np.ones((1, 5, 8, 8)), "not a picture"), (np.full((1, 3, 8, 8), np.nan), "NaN")],
)
def test_what_is_no_picture_is_refused(tmp_path, output, message):
    cv2.imwrite(str(tmp_path / "in.png"), noise(8, 8))
    model = constant_model(tmp_path / "m.onnx", 8, out=output)
    steps = [{"decode": "in.png"}, {"infer": model}, "to_image", "write_json"]
    assert message in run_steps(tmp_path, steps, expect=1).err


@needs_data
def test_espcn_enlarges_as_under_onnx_runtime(tmp_path):
    """That gives these 20 patches a mean PSNR of 25.71 dB, and OpenCV's bicubic 25.03."""
    paths = sorted((DATA / "coco" / "images").iterdir())
    greys = (cv2.imread(str(path), cv2.IMREAD_GRAYSCALE) for path in paths)
    truths = [grey[:336, :336].copy() for grey in greys if min(grey.shape) >= 336][:20]
    for i, truth in enumerate(truths):
        small = np.asarray(Image.fromarray(truth).resize((112, 112), Image.BILINEAR))
        cv2.imwrite(str(tmp_path / f"{i}.png"), np.pad(small, (0, 112), "symmetric"))
    card = {"color": "gray", "std": 255}
    infer = {"infer": {"model": DATA / "models" / "super_resolution.onnx", "input": card}}
    crop = {"crop": {"x": 0, "y": 0, "width": 336, "height": 336}}
    run_steps(
        tmp_path, [{"decode": "."}, infer, "to_image", crop, {"write_images": "x3/{stem}.png"}]
    )
    ours = (cv2.imread(str(tmp_path / f"x3/{i}.png"), cv2.IMREAD_GRAYSCALE) for i in range(20))
    scores = [cv2.PSNR(*pair) for pair in zip(truths, ours, strict=True)]
    assert np.mean(scores) == pytest.approx(25.71, abs=0.02)


@pytest.mark.parametrize("reader", ["to_image", {"segment": {"as_image": True}}])
def test_no_image_is_made_of_what_a_model_saw_before_a_blur(tmp_path, reader):
    first = [{"decode": __file__}, {"infer": patch_finder(tmp_path)}, "boxes"]
    infer = {"infer": {"name": "larger", "model": doubler(tmp_path), "input": ANY}}
    fovea("check", write_pipeline(tmp_path, [*first, "blur", infer, reader]))
    errors = fovea("check", write_pipeline(tmp_path, [*first, infer, "blur", reader]), expect=2).err
    assert "would show what 'blur' hides" in errors and "put 'larger' after 'blur'" in errors
