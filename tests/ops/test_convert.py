"""Changes of format, against OpenCV and the formulas of BT.601 and BT.709."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ops.filters import distance, images, levels_of, photographs, seeded
from ops.geometry import from_16bit, noise, opencv_bgr, opencv_gray
from ops.library import (
    BGR,
    BT601,
    BT709,
    FULL,
    GRAY8,
    I420,
    INVALID,
    LIMITED,
    NV12,
    RGB,
    FoveaError,
    Image,
)
from support import needs_data


def converted(image, format):
    return image.apply("convert", format).planes()


def every_colour(**description):
    """I420 with every pair of U and V, and 16 levels of luma for each."""
    u, v = np.uint8(np.indices((512, 512)) // 2)
    luma = np.random.default_rng(0).integers(0, 256, (1024, 1024), np.uint8)
    return Image.wrap(I420, luma, u, v, **description)


def test_every_colour_equals_opencv():
    image = every_colour()
    assert np.array_equal(converted(image, BGR)[0], opencv_bgr(image))


@pytest.mark.parametrize(
    ("matrix", "red", "blue"), [(BT601, 0.299, 0.114), (BT709, 0.2126, 0.0722)]
)
@pytest.mark.parametrize("range", [LIMITED, FULL])
def test_every_colour_follows_the_standard(matrix, red, blue, range):
    image = every_colour(matrix=matrix, range=range)
    luma, *chroma = image.planes()
    cb, cr = ((plane.repeat(2, 0).repeat(2, 1) - 128.0) for plane in chroma)
    y = np.float64(luma)
    if range == LIMITED:
        y, cb, cr = (y.clip(16) - 16) * 255 / 219, cb * 255 / 224, cr * 255 / 224
    r, b = y + 2 * (1 - red) * cr, y + 2 * (1 - blue) * cb
    g = (y - red * r - blue * b) / (1 - red - blue)
    error = np.abs(converted(image, RGB)[0] - np.dstack([r, g, b]).clip(0, 255)).max()
    assert error < (0.75 if (matrix, range) == (BT601, LIMITED) else 0.501)


def assert_converts(image):
    bgr = opencv_bgr(image)
    assert np.array_equal(converted(image, BGR)[0], bgr)
    assert np.array_equal(converted(image, RGB)[0], bgr[..., ::-1])
    assert np.array_equal(converted(image, GRAY8)[0], opencv_gray(image))
    if image.info.format in (I420, NV12):
        return

    # OpenCV takes chroma from the first pixel of four, so for that it is given their mean.
    height, width = bgr.shape[:2]
    even = cv2.copyMakeBorder(bgr, 0, height % 2, 0, width % 2, cv2.BORDER_REPLICATE)
    means = cv2.resize(even, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    chroma = cv2.cvtColor(means.repeat(2, 0).repeat(2, 1), cv2.COLOR_BGR2YUV_I420)[len(even) :]
    expected_luma = cv2.cvtColor(even, cv2.COLOR_BGR2YUV_I420)[:height, :width]
    for format in I420, NV12:
        result = image.apply("convert", format)
        luma, *ours = result.planes()
        assert (result.info.matrix, result.info.range) == (BT601, LIMITED)
        assert distance(luma, expected_luma) <= 1
        assert distance(np.dstack(ours), np.dstack(chroma.reshape(2, *means.shape[:2]))) <= 1


@seeded
@given(images().filter(lambda image: image.info.range == LIMITED))
def test_between_any_formats(image):
    assert_converts(image)


@pytest.mark.parametrize("format", [RGB, NV12])
@pytest.mark.parametrize("size", [(1920, 1080), (32768, 3), (3, 32768)])
def test_large_images(format, size):
    assert_converts(noise(format, *size))


@needs_data
def test_photographs():
    for image in photographs():
        assert_converts(image)


@pytest.mark.parametrize("matrix", [BT601, BT709])
@pytest.mark.parametrize("range", [LIMITED, FULL])
def test_every_luma_as_grey(matrix, range):
    _, u, v = noise(I420, 256, 1).planes()
    image = Image.wrap(I420, np.uint8([np.arange(256)]), u, v, matrix=matrix, range=range)
    assert distance(converted(image, GRAY8)[0], levels_of(image)) <= (range == LIMITED)


@seeded
@given(images([I420]))
def test_i420_and_nv12_lose_nothing(image):
    luma, u, v = image.planes()
    tagged = Image.wrap(I420, luma, u, v, matrix=BT709, range=image.info.range)
    nv12 = tagged.apply("convert", NV12)
    assert np.array_equal(nv12.planes()[1], np.dstack([u, v]))
    back = nv12.apply("convert", I420)
    assert back.info_bytes == tagged.info_bytes
    assert all(map(np.array_equal, back.planes(), (luma, u, v)))


def test_an_unknown_format():
    with pytest.raises(FoveaError, match="not a pixel format") as caught:
        converted(noise(I420, 4, 4), 6)
    assert caught.value.status == INVALID


@seeded
@given(images(), st.integers(9, 16))
def test_narrowing_rounds_to_the_nearest_level(like, bits):
    random = np.random.default_rng(bits)
    deep = [random.integers(0, 2**bits, plane.shape, np.uint16) for plane in like.planes()]
    deep[0][0, 0] = 65535  # more than `bits` can hold, as in a damaged stream
    for ours, samples in zip(from_16bit(like.info.format, deep, bits).planes(), deep, strict=True):
        assert np.array_equal(ours, np.floor(samples / 2 ** (bits - 8) + 0.5).clip(0, 255))


@pytest.mark.parametrize(
    ("dtype", "bits", "words"),
    [(np.uint16, 8, "not 8"), (np.uint16, 17, "not 17"), (np.uint8, 10, "at least 8 bytes")],
)
def test_wrong_narrowing(dtype, bits, words):
    with pytest.raises(FoveaError, match=words) as caught:
        from_16bit(GRAY8, [np.zeros((4, 4), dtype)], bits)
    assert caught.value.status == INVALID
