"""The operations that choose levels from a histogram, against OpenCV."""

import cv2
import numpy as np
from hypothesis import given

from ops.filters import assert_planes, generated, images, levels_of, photographs, seeded, stored
from ops.library import BGR, GRAY8, I420, LIMITED, RGB, Image
from support import needs_data

ROUND_TRIPS = {
    RGB: (cv2.COLOR_RGB2YCrCb, cv2.COLOR_YCrCb2RGB),
    BGR: (cv2.COLOR_BGR2YCrCb, cv2.COLOR_YCrCb2BGR),
}


def assert_acts_on_luma(result, image, operation, tolerance):
    if image.info.format in ROUND_TRIPS:
        there, back = ROUND_TRIPS[image.info.format]
        luma, *chroma = cv2.split(cv2.cvtColor(image.planes()[0], there))
        expected = [cv2.cvtColor(cv2.merge([operation(luma), *chroma]), back)]
        tolerance += 1  # OpenCV rounds Cr and Cb on the way
    else:
        expected = [stored(operation(levels_of(image)), image), *image.planes()[1:]]
    assert_planes(result, image, expected, [tolerance, 0, 0])


def assert_equalizes(image):
    assert_acts_on_luma(image.apply("equalize"), image, cv2.equalizeHist, 0)


@seeded
@given(images())
def test_equalize(image):
    assert_equalizes(image)


def test_equalize_adds_up_the_strips_of_a_large_picture():
    for seed, size in enumerate([(1921, 1083), (32768, 3), (3, 32768)]):
        assert_equalizes(generated(GRAY8, *size, seed))


def test_equalize_agrees_all_over_the_colour_cube():
    steps = np.arange(0, 256, 3, dtype=np.uint8)
    cube = np.stack(np.meshgrid(steps, steps, steps), axis=-1).reshape(len(steps), -1, 3)
    assert_equalizes(Image.wrap(BGR, cube))


def test_equalize_fills_limited_range_and_no_more():
    luma = np.arange(40, 104, dtype=np.uint8).reshape(8, 8)
    chroma = np.full((4, 4), 128, np.uint8)
    result = Image.wrap(I420, luma, chroma, chroma, range=LIMITED).apply("equalize").planes()[0]
    assert (result.min(), result.max()) == (16, 235)


@needs_data
def test_on_photographs():
    for image in photographs():
        assert_equalizes(image)
