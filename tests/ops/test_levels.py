"""The operations on luma, most of which go by its histogram, against OpenCV."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ops.filters import (
    OTSU,
    Clahe,
    Threshold,
    assert_planes,
    generated,
    images,
    levels_of,
    photographs,
    seeded,
    stored,
)
from ops.library import BGR, GRAY8, I420, INVALID, LIMITED, RGB, FoveaError, Image
from support import needs_data

ROUND_TRIPS = {
    RGB: (cv2.COLOR_RGB2YCrCb, cv2.COLOR_YCrCb2RGB),
    BGR: (cv2.COLOR_BGR2YCrCb, cv2.COLOR_YCrCb2BGR),
}


def assert_acts_on_luma(result, image, operation, tolerance):
    if image.info.format in ROUND_TRIPS:
        there, back = ROUND_TRIPS[image.info.format]
        luma, *chroma = cv2.split(cv2.cvtColor(image.planes()[0], there))
        changed = operation(luma)
        shifted = image.planes()[0] + (changed.astype(int) - luma)[..., None]
        assert_planes(result, image, [shifted.clip(0, 255)], [tolerance])
        expected = [cv2.cvtColor(cv2.merge([changed, *chroma]), back)]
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


def assert_clahe(image, clip_limit, columns, rows):
    result = image.apply("clahe", Clahe(clip_limit=clip_limit, columns=columns, rows=rows))
    assert_acts_on_luma(result, image, cv2.createCLAHE(clip_limit, (columns, rows)).apply, 1)


tiles = st.integers(1, 8) | st.integers(1, 64)


@seeded
@given(images(), st.sampled_from([0.01, 1, 2, 3.5, 40, 256]), tiles, tiles)
def test_clahe(image, clip_limit, columns, rows):
    assert_clahe(image, clip_limit, columns, rows)


def test_clahe_defaults_and_extreme_shapes():
    for seed, size in enumerate([(1280, 720), (32768, 3), (3, 32768)]):
        image = generated(GRAY8, *size, seed)
        assert_acts_on_luma(image.apply("clahe", None), image, cv2.createCLAHE(2, (8, 8)).apply, 1)
        assert_clahe(image, 4, 1, 1)


def gray_levels(image):
    code = {RGB: cv2.COLOR_RGB2GRAY, BGR: cv2.COLOR_BGR2GRAY}.get(image.info.format)
    return levels_of(image) if code is None else cv2.cvtColor(levels_of(image), code)


def assert_threshold(image, options, above, kind):
    result = image.apply("threshold", options)
    assert result.info.format == GRAY8
    assert np.array_equal(
        result.planes()[0], cv2.threshold(gray_levels(image), above, 255, kind)[1]
    )


@seeded
@given(images(), st.integers(1, 255), st.booleans())
def test_threshold(image, level, invert):
    kind = cv2.THRESH_BINARY_INV if invert else cv2.THRESH_BINARY
    assert_threshold(image, Threshold(level=level, invert=invert), level - 1, kind)
    assert_threshold(image, None, 127, cv2.THRESH_BINARY)


def variance_between(levels, mask):
    light, dark = levels[mask > 0], levels[mask == 0]
    return light.size * dark.size and light.size * dark.size * (light.mean() - dark.mean()) ** 2


@seeded
@given(images())
def test_otsu_parts_the_levels_as_well_as_opencv(image):
    """Small pictures often have two best levels, between which OpenCV's rounding errors choose."""
    levels, mask = gray_levels(image), image.apply("threshold", Threshold(method=OTSU)).planes()[0]
    theirs = cv2.threshold(levels, 0, 255, cv2.THRESH_OTSU)[1]
    assert variance_between(levels, mask) == pytest.approx(variance_between(levels, theirs))
    assert np.array_equal(mask, (levels > levels[mask == 0].max(initial=0)) * 255)
    inverted = image.apply("threshold", Threshold(method=OTSU, invert=True)).planes()[0]
    assert np.array_equal(inverted, 255 - mask)


@pytest.mark.parametrize(
    ("function", "options", "cause"),
    [
        ("clahe", Clahe(clip_limit=-1), "clip limit must be above 0, not -1"),
        ("clahe", Clahe(clip_limit=np.nan), "clip limit"),
        ("clahe", Clahe(columns=65), "not 65x8"),
        ("clahe", Clahe(rows=-1), "not 8x-1"),
        ("threshold", Threshold(level=256), "from 1 to 255, not 256"),
        ("threshold", Threshold(method=2), "2 is not a threshold method"),
        ("threshold", Threshold(method=OTSU, level=9), "chooses the level"),
    ],
)
def test_bad_options_are_named(function, options, cause):
    with pytest.raises(FoveaError, match=cause) as caught:
        generated(GRAY8, 4, 4).apply(function, options)
    assert caught.value.status == INVALID


@needs_data
def test_on_photographs():
    for image in photographs():
        assert_equalizes(image)
        assert_clahe(image, 2, 8, 8)
        assert_threshold(image, Threshold(method=OTSU), 0, cv2.THRESH_OTSU)
