"""The filters that look at a window, against OpenCV."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ops.filters import assert_planes, generated, images, photographs, seeded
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


@pytest.mark.parametrize("shape", [(32768, 2), (2, 32768), (1100, 700)])
@pytest.mark.parametrize("size", [3, 5, 31])
def test_long_rows_long_columns_and_several_bands(shape, size):
    image = generated(BGR, *shape, seed=size)
    assert_filters_squares("mean_filter", image, size, blur, 1)


@needs_data
@pytest.mark.parametrize("size", [3, 5, 7, 21])
def test_on_photographs(size):
    for image in photographs():
        assert_filters_squares("mean_filter", image, size, blur, 1)


@pytest.mark.parametrize("function", ["mean_filter"])
@pytest.mark.parametrize("size", [-3, 0, 4, 257])
def test_a_bad_size_is_named(function, size):
    with pytest.raises(FoveaError, match=f"odd and from 1 to 255, not {size}") as caught:
        generated(GRAY8, 4, 4).apply(function, size)
    assert caught.value.status == INVALID
