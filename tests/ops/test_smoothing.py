"""The filters that look at a window, against OpenCV."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ops.filters import Gaussian, assert_planes, generated, images, photographs, seeded
from ops.library import BGR, GRAY8, INVALID, FoveaError, Image
from support import needs_data

sizes = (st.integers(0, 6) | st.integers(0, 127)).map(lambda radius: 2 * radius + 1)


def exact_mean(plane, size):
    sums = cv2.boxFilter(plane.astype(np.float64), -1, (size, size), normalize=False)
    return np.rint(sums / size**2)


def blur(plane, size):
    return cv2.blur(plane, (size, size))


def assert_filters_squares(function, image, size, reference, tolerance):
    first, *chroma = image.planes()
    expected = [reference(first, size), *(reference(plane, size // 4 * 2 + 1) for plane in chroma)]
    assert_planes(image.apply(function, size), image, expected, [tolerance] * 3)


@seeded
@given(images(), sizes)
def test_mean_filter(image, size):
    assert_filters_squares("mean_filter", image, size, exact_mean, 0)
    assert_filters_squares("mean_filter", image, size, blur, 1)


def test_mean_filter_keeps_white_at_every_size():
    white = Image.wrap(GRAY8, np.full((2, 40), 255, np.uint8))
    for size in range(1, 256, 2):
        assert white.apply("mean_filter", size).planes()[0].min() == 255


def exact_median(plane, size):
    # OpenCV takes no planes of two channels.
    return cv2.merge([cv2.medianBlur(channel, size) for channel in cv2.split(plane)])


@seeded
@given(images(), sizes)
def test_median(image, size):
    assert_filters_squares("median", image, size, exact_median, 0)


def assert_gaussian(image, size, sigma):
    first, *chroma = image.planes()
    expected = [cv2.GaussianBlur(first, (size, size), sigma)]
    radius = (size or round(6 * sigma + 1) | 1) // 2
    half_size, half_sigma = (radius + 1) // 2 * 2 + 1, (sigma or 0.3 * radius + 0.5) / 2
    expected += [cv2.GaussianBlur(plane, (half_size, half_size), half_sigma) for plane in chroma]
    assert_planes(
        image.apply("gaussian", Gaussian(size=size, sigma=sigma)), image, expected, [1] * 3
    )


@seeded
@given(images(), sizes, st.floats(0.01, 3) | st.floats(3, 42))
def test_gaussian(image, size, sigma):
    assert_gaussian(image, size, 0)
    assert_gaussian(image, 0, sigma)
    assert_gaussian(image, size, sigma)


def test_gaussian_is_3_wide_by_default():
    image = Image.wrap(GRAY8, np.pad(np.array([[160]], np.uint8), 2))
    expected = np.pad(np.outer([1, 2, 1], [1, 2, 1]) * 10, 1)
    assert np.array_equal(image.apply("gaussian", None).planes()[0], expected)


@pytest.mark.parametrize("level", [0, 1, 127, 255])
def test_gaussian_keeps_a_flat_field_at_every_size(level):
    flat = Image.wrap(GRAY8, np.full((2, 70), level, np.uint8))
    for size in range(1, 256, 2):
        assert (flat.apply("gaussian", Gaussian(size=size)).planes()[0] == level).all()


def assert_all_filters(image, size):
    assert_filters_squares("mean_filter", image, size, blur, 1)
    assert_filters_squares("median", image, size, exact_median, 0)
    assert_gaussian(image, size, 0)


@pytest.mark.parametrize("shape", [(32768, 2), (2, 32768), (1100, 700)])
@pytest.mark.parametrize("size", [3, 5, 31])
def test_long_rows_long_columns_and_several_bands(shape, size):
    assert_all_filters(generated(BGR, *shape, seed=size), size)


@needs_data
@pytest.mark.parametrize("size", [3, 5, 7, 21])
def test_on_photographs(size):
    for image in photographs():
        assert_all_filters(image, size)


@pytest.mark.parametrize("function", ["mean_filter", "median"])
@pytest.mark.parametrize("size", [-3, 0, 4, 257])
def test_a_bad_size_is_named(function, size):
    with pytest.raises(FoveaError, match=f"odd and from 1 to 255, not {size}") as caught:
        generated(GRAY8, 4, 4).apply(function, size)
    assert caught.value.status == INVALID


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (Gaussian(size=6), "odd and from 1 to 255, not 6"),
        (Gaussian(sigma=-1), "sigma must be from 0 to 42, not -1"),
        (Gaussian(sigma=43), "not 43"),
        (Gaussian(sigma=np.nan), "not nan"),
    ],
)
def test_bad_gaussian_options_are_named(options, cause):
    with pytest.raises(FoveaError, match=cause):
        generated(GRAY8, 4, 4).apply("gaussian", options)
