import subprocess

import numpy as np
import pytest
from command import run_steps
from media import distance, ffmpeg, picture, read_frames, read_picture
from toy import constant_model, patch_finder, patches

GREY = 100
CLASS_COLORS = [(0x40, 0xC4, 0xFF), (0xFF, 0xB0, 0x00)]
SKIP_ALL = {"gst": {"launch": "identity drop-probability=1", "geometry": "same"}}


def detector(folder, boxes):
    """Steps that find each label's box, given in hundredths of the image, whatever they see."""
    model = constant_model(
        folder / "fixed.onnx", 100, scores=[np.eye(len(boxes)) * 0.87], boxes=[list(boxes.values())]
    )
    output = {"decoder": "corners", "units": "pixels", "labels": list(boxes)}
    return [{"infer": {"model": model, "input": {"fit": "stretch"}, "output": output}}, "boxes"]


def blank(folder, width=400, height=200, channels=(3,)):
    return picture(folder / "blank.png", np.full((height, width, *channels), GREY, np.uint8))


def drawn(folder, source, *steps, **properties):
    save = {"write_images": {"path": "drawn.png"}}
    run_steps(folder, [{"decode": {"uri": source}}, *steps, {"draw": properties}, save])
    return read_picture(folder / "drawn.png")


def extent(mask):
    """x0, y0, x1, y1 of what is true."""
    rows, columns = np.nonzero(mask)
    return columns.min(), rows.min(), columns.max() + 1, rows.max() + 1


def touched(pixels):
    return distance(pixels, GREY).max(axis=2) > 3


def ink(pixels):
    return pixels.max(axis=2) < GREY - 10


def caption(folder, label, **size):
    pixels = drawn(folder, blank(folder, **size), *detector(folder, {label: [5, 50, 90, 90]}))
    x0, y0, x1, y1 = extent(ink(pixels))
    return ink(pixels)[y0:y1, x0:x1]


@pytest.mark.parametrize(
    "coding",
    [
        "-pix_fmt rgb24 -c:v png",
        "-pix_fmt bgr24 -c:v rawvideo",
        "-pix_fmt gray -c:v rawvideo",
        "-pix_fmt nv12 -c:v rawvideo",
        "-pix_fmt yuv420p -qp 0 -c:v libx264 -colorspace bt709",
        "-pix_fmt yuvj420p -qp 0 -c:v libx264",
    ],
)
def test_boxes_have_their_classes_colors_in_any_format(tmp_path, coding):
    ffmpeg("-i", blank(tmp_path), *coding.split(), tmp_path / "a.nut")
    boxes = {"a": [10, 30, 40, 80], "b": [60, 50, 90, 90]}
    pixels = drawn(tmp_path, "a.nut", *detector(tmp_path, boxes))
    free = np.ones((200, 400), bool)
    for box, color in zip(boxes.values(), CLASS_COLORS, strict=True):
        x0, y0, x1, y1 = np.multiply(box, [4, 2, 4, 2])
        outline = np.zeros_like(free)
        outline[y0:y1, x0:x1] = True
        outline[y0 + 2 : y1 - 2, x0 + 2 : x1 - 2] = False
        assert distance(pixels[outline], color).max() <= 2
        assert ink(pixels)[y0 - 20 : y0, x0:x1].any()
        free[outline] = free[y0 - 20 : y0, x0:x1] = False
    assert not touched(pixels)[free].any()


def test_boxes_go_on_the_source_unless_a_step_is_named(tmp_path):
    source = picture(tmp_path / "a.png", patches(256, 128, green=(96, 64, 224, 112)))
    find = [{"infer": {"model": patch_finder(tmp_path)}}, "boxes"]
    crop = {"crop": {"x": 64, "y": 32, "width": 192, "height": 96}}
    steps = [crop, {"resize": {"width": 96, "name": "small"}}, *find, "equalize"]
    for properties, shape, box in [
        ({}, (128, 256, 3), (96, 112)),
        ({"image": "small"}, (48, 96, 3), (16, 40)),
    ]:
        pixels = drawn(tmp_path, source, *steps, **properties)
        assert pixels.shape == shape
        x0, _, _, y1 = extent((pixels == CLASS_COLORS[1]).all(axis=2))
        assert (x0, y1) == box


def test_box_outside_the_named_image_is_left_out(tmp_path):
    crop = {"crop": {"x": 0, "y": 0, "width": 100, "height": 100, "name": "corner"}}
    steps = [*detector(tmp_path, {"a": [50, 10, 90, 40]}), crop]
    assert not touched(drawn(tmp_path, blank(tmp_path), *steps, image="corner")).any()


def test_other_branches_do_not_see_the_drawing(tmp_path):
    clean = {"write_images": {"path": "clean.png", "from": "boxes", "name": "clean"}}
    steps = [*detector(tmp_path, {"a": [10, 30, 40, 80]}), {"draw": {"name": "first"}}, clean]
    assert touched(drawn(tmp_path, blank(tmp_path), *steps)).any()
    assert not touched(read_picture(tmp_path / "clean.png")).any()


def test_nothing_found_leaves_the_source_as_it_is(tmp_path):
    infer, _ = detector(tmp_path, {"a": [10, 30, 40, 80]})
    steps = [{"resize": {"width": 40}}, infer, {"boxes": {"min_score": 0.9}}]
    pixels = drawn(tmp_path, blank(tmp_path, channels=()), *steps)
    assert np.array_equal(pixels, np.full((200, 400), GREY))


def test_caption_in_a_corner_stays_whole(tmp_path):
    pixels = drawn(tmp_path, blank(tmp_path), *detector(tmp_path, {"person": [98, 0, 100, 40]}))
    x0, y0, x1, y1 = extent(ink(pixels))
    assert np.array_equal(ink(pixels)[y0:y1, x0:x1], caption(tmp_path, "person"))


@pytest.mark.parametrize(
    ("width", "height", "least", "most"),
    [(160, 90, 8, 12), (1920, 1080, 16, 22), (3840, 2160, 32, 44)],
)
def test_capitals_are_legible_at_any_size(tmp_path, width, height, least, most):
    assert least <= len(caption(tmp_path, "HE", width=width, height=height)) <= most


def needs_font(language):
    found = subprocess.run(["fc-list", f":lang={language}"], capture_output=True).stdout
    return pytest.mark.skipif(not found, reason=f"no font for the language {language}")


@needs_font("zh")
def test_chinese_is_drawn_as_its_own_strokes(tmp_path):
    first_character = caption(tmp_path, "三", width=1920, height=1080)[:, 6:14]
    strokes = np.diff(first_character.all(axis=1), prepend=False, append=False).sum() // 2
    assert strokes == 3
    assert not first_character.all(axis=0).any()


@needs_font("ar")
def test_arabic_letters_are_joined(tmp_path):
    columns = caption(tmp_path, "سسسس", width=1920, height=1080).any(axis=0)
    assert columns[:70].all()


@pytest.mark.parametrize("size", ["1x1", "33x17"])
def test_long_caption_is_clipped_to_a_tiny_odd_frame(tmp_path, size):
    coding = f"-s {size} -pix_fmt yuv420p -c:v rawvideo"
    ffmpeg("-i", blank(tmp_path), *coding.split(), tmp_path / "a.nut")
    pixels = drawn(tmp_path, "a.nut", *detector(tmp_path, {"<b>\n" + "W" * 5000: [0, 0, 100, 100]}))
    assert distance(pixels[0, 0], CLASS_COLORS[0]).max() <= 2


def test_skipped_and_failed_frames_are_drawn_and_kept_in_the_video(tmp_path):
    for name in "a.png", "a.bmp":
        picture(tmp_path / "in" / name, np.full((200, 400, 3), GREY, np.uint8))
    start = [{"decode": {"uri": "in"}}, *detector(tmp_path, {"a": [10, 30, 40, 80]})]
    fail_second = {"write_images": {"path": "out/{stem}.png"}}
    for step, code in (SKIP_ALL, 0), (fail_second, 1):
        run_steps(tmp_path, [*start, step, "draw", {"write_video": {"path": "a.mp4"}}], expect=code)
        assert distance(read_frames(tmp_path / "a.mp4")[1, 120, 40], GREY).max() > 40
