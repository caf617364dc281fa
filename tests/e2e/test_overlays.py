"""What `blur` hides, and what `draw` shows of tracks, lines and zones."""

import cv2
import numpy as np
import pytest
from command import fovea, run_steps, write_pipeline
from toy import patch_finder, patches

BOX = (41, 31, 101, 91)


@pytest.fixture
def noisy(tmp_path):
    """Dark noise, with a red patch that has noise in its other channels."""
    picture = np.random.default_rng(5).integers(0, 100, (128, 128, 3), np.uint8) | patches(
        128, 128, red=BOX
    )
    cv2.imwrite(str(tmp_path / "in.png"), picture)
    return picture


def roughness(pixels):
    return np.abs(np.diff(pixels[..., 1].astype(int))).mean()


def after(folder, *steps):
    first = [{"decode": {"uri": "in.png"}}, {"infer": {"model": patch_finder(folder)}}, "boxes"]
    path = write_pipeline(folder, [*first, *steps, {"write_images": {"path": "out.png"}}])
    fovea("run", path)
    return cv2.imread(str(folder / "out.png"))


@pytest.mark.parametrize("method", ["smooth", "mosaic"])
def test_blur_hides_the_object_and_nothing_else_and_draw_cannot_undo_it(tmp_path, noisy, method):
    blur = {"blur": {"objects": "red", "method": method}}
    hidden = after(tmp_path, blur)
    assert roughness(hidden[25:97, 35:107]) < roughness(noisy) / 20
    np.testing.assert_array_equal(hidden[:24], noisy[:24])
    np.testing.assert_array_equal(hidden[:, 108:], noisy[:, 108:])
    np.testing.assert_array_equal(after(tmp_path, blur, "draw")[55:85, 45:97], hidden[55:85, 45:97])


def test_no_later_step_can_ask_for_an_image_from_before_the_blur(tmp_path):
    steps = [
        {"decode": {"uri": "in.png"}},
        {"infer": "yolox-nano"},
        "boxes",
        "blur",
        {"draw": {"image": "decode"}},
    ]
    assert (
        "no image of a step 'decode'"
        in fovea("check", write_pipeline(tmp_path, steps), expect=2).err
    )


def test_blur_leaves_a_frame_in_which_a_detector_found_nothing(tmp_path, noisy):
    np.testing.assert_array_equal(after(tmp_path, {"blur": "green"}), noisy)


def video_of(folder, frames, steps):
    height, width = frames[0].shape[:2]
    writer = cv2.VideoWriter(
        str(folder / "in.mp4"), cv2.VideoWriter_fourcc(*"mp4v"), 10, (width, height)
    )
    for frame in frames:
        writer.write(frame)
    writer.release()
    run_steps(folder, [{"decode": {"uri": "in.mp4"}}, *steps, {"write_video": {"path": "out.mp4"}}])
    video = cv2.VideoCapture(str(folder / "out.mp4"))
    return [video.read()[1] for _ in frames]


def test_blur_hides_the_whole_of_a_frame_that_no_detector_saw(tmp_path, noisy):
    steps = [{"every": 2}, {"infer": {"model": patch_finder(tmp_path)}}, "boxes", {"blur": "red"}]
    seen, unseen = video_of(tmp_path, [noisy] * 2, steps)
    assert roughness(seen[35:87, 45:97]) < 3 and roughness(seen[:20]) > 10
    assert roughness(unseen[:20]) < 3


def test_draw_shows_a_tracks_trail_a_line_and_a_zone(tmp_path):
    frames = [patches(320, 240, red=(20 + 8 * i, 60, 60 + 8 * i, 120)) for i in range(20)]
    line = {"lines": {"name": "door", "points": [[110, 230], [10, 140]]}}
    zone = {"zones": {"name": "till", "points": [[200, 170], [300, 170], [300, 220], [200, 220]]}}
    steps = [
        {"infer": {"model": patch_finder(tmp_path)}},
        {"boxes": {"labels": "red"}},
        "track",
        line,
        zone,
    ]
    lit = video_of(tmp_path, frames, [*steps, "draw"])[-1].max(2) > 120
    assert lit[116:125, 80:160].any(0).all()
    assert lit[185, 60] and lit[203, 80] and not lit[185, 80]
    assert lit[195, 199:202].any() and lit[219:222, 250].any() and not lit[195, 250]
    assert not (
        video_of(tmp_path, frames, [*steps, {"draw": {"trail": 0}}])[-1][110:130, 80:160] > 120
    ).any()
