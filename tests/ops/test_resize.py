"""fv_image_resize against OpenCV and Pillow."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image as Pillow

from ops.filters import distance, images, photographs, seeded
from ops.geometry import (
    ANTIALIAS,
    AREA,
    BICUBIC,
    BICUBIC_ANTIALIAS,
    BILINEAR,
    COVER,
    LETTERBOX,
    NEAREST,
    SHORT_SIDE,
    TOP_LEFT,
    assert_chroma_follows,
    chroma_ramps,
    noise,
    resize,
)
from ops.library import BAD_DATA, BGR, FULL, GRAY8, I420, INVALID, LIMITED, NV12, RGB, FoveaError
from support import needs_data

sides = st.integers(1, 6) | st.integers(1, 200)
mixing = st.sampled_from([BILINEAR, AREA, ANTIALIAS, BICUBIC, BICUBIC_ANTIALIAS])


def mean_over_rows(plane, count):
    """The mean over each of `count` equal bands, as a difference of the running integral."""
    edges = np.linspace(0, len(plane), count + 1)
    row = np.minimum(edges.astype(int), len(plane) - 1)
    integral = plane.cumsum(0, np.float64)[row] - plane[row] * (row + 1 - edges)[:, None]
    return np.diff(integral, axis=0) * count / len(plane)


def reference(plane, width, height, method):
    if method == BILINEAR:
        return cv2.resize(plane, (width, height))
    if method == ANTIALIAS:
        return np.array(Pillow.fromarray(plane).resize((width, height), Pillow.BILINEAR))
    if method == BICUBIC:
        return cv2.resize(plane, (width, height), interpolation=cv2.INTER_CUBIC)
    if method == BICUBIC_ANTIALIAS:
        # In floats, since with bytes it clips the overshoot between its two passes.
        exact = Pillow.fromarray(np.float32(plane)).resize((width, height), Pillow.BICUBIC)
        return np.rint(np.clip(exact, 0, 255))
    if width <= plane.shape[1] and height <= plane.shape[0]:
        return cv2.resize(plane, (width, height), interpolation=cv2.INTER_AREA)
    # OpenCV does not average once a side grows.
    return np.rint(mean_over_rows(mean_over_rows(plane, height).T, width).T)


def channels(planes):
    """Apart, since Pillow takes the second of two for alpha."""
    return [channel for plane in planes for channel in cv2.split(plane)]


def assert_agrees(image, width, height, method):
    result, to_input = resize(image, width, height, method=method)
    info = image.info
    assert (result.info.format, result.info.range) == (info.format, info.range)
    assert (result.info.width, result.info.height) == (width, height)
    assert np.allclose(to_input, np.diag([info.width / width, info.height / height, 1]))

    pairs = list(zip(channels(result.planes()), channels(image.planes()), strict=True))
    if info.format in (I420, NV12) and (info.width | info.height | width | height) % 2:
        pairs = pairs[:1]  # OpenCV has no 4:2:0 of an odd size
    for ours, source in pairs:
        assert distance(ours, reference(source, *ours.shape[::-1], method)) <= 1


@seeded
@given(images(), sides, sides, mixing)
def test_any_size(image, width, height, method):
    assert_agrees(image, width, height, method)


@pytest.mark.parametrize("method", [BILINEAR, AREA, ANTIALIAS])
@pytest.mark.parametrize("format", [GRAY8, BGR, I420, NV12])
@pytest.mark.parametrize("size", [(1280, 720), (960, 540), (416, 234)])
def test_full_hd(format, size, method):
    assert_agrees(noise(format, 1920, 1080), *size, method)


@needs_data
@pytest.mark.parametrize("method", [BILINEAR, AREA, ANTIALIAS])
def test_photographs(method):
    for image in photographs():
        assert_agrees(image, 224, 224, method)
        assert_agrees(image, 900, 700, method)


@pytest.mark.parametrize("method", [BILINEAR, AREA, ANTIALIAS])
@pytest.mark.parametrize(("before", "after"), [(32768, 1), (32768, 32767), (1, 32768), (40, 32768)])
def test_the_longest_sides(before, after, method):
    assert_agrees(noise(RGB, before, 3), after, 2, method)
    assert_agrees(noise(GRAY8, 33, before), 32, after, method)


@seeded
@given(images([GRAY8, BGR]), sides, sides)
def test_nearest(image, width, height):
    source = image.planes()[0]
    theirs = np.array(Pillow.fromarray(source).resize((width, height), Pillow.NEAREST))
    ours = resize(image, width, height, method=NEAREST)[0].planes()[0]
    # Where a centre falls exactly between two pixels, Pillow's rounding errors choose.
    rows = (2 * np.arange(height) + 1) * source.shape[0] % (2 * height) != 0
    columns = (2 * np.arange(width) + 1) * source.shape[1] % (2 * width) != 0
    assert np.array_equal(ours[rows][:, columns], theirs[rows][:, columns])


def test_nearest_takes_the_later_pixel_on_a_tie():
    image = noise(BGR, 200, 100)
    result, _ = resize(image, 100, 50, method=NEAREST)
    assert np.array_equal(result.planes()[0], image.planes()[0][1::2, 1::2])


@pytest.mark.parametrize(
    ("before", "asked", "fit", "after"),
    [
        ((1920, 1080), (960, 0), 0, (960, 540)),
        ((1920, 1080), (0, 100), 0, (178, 100)),
        ((1000, 1), (10, 0), LETTERBOX, (10, 1)),
        ((640, 480), (256, 0), SHORT_SIDE, (341, 256)),
        ((480, 640), (256, 256), SHORT_SIDE, (256, 341)),
    ],
)
def test_keeping_the_shape(before, asked, fit, after):
    info = resize(noise(GRAY8, *before), *asked, fit=fit)[0].info
    assert (info.width, info.height) == after


@pytest.mark.parametrize(
    ("size", "options", "box"),
    [
        ((160, 90), {}, (0, 14, 64, 50)),
        ((160, 90), {"align": TOP_LEFT}, (0, 0, 64, 36)),
        ((30, 50), {}, (13, 0, 51, 64)),
        ((64, 20), {}, (0, 22, 64, 42)),
    ],
)
def test_letterbox(size, options, box):
    image, (x0, y0, x1, y1) = noise(BGR, *size), box
    result, to_input = resize(image, 64, 64, fit=LETTERBOX, pad=114, **options)
    expected = np.full((64, 64, 3), 114)
    expected[y0:y1, x0:x1] = cv2.resize(image.planes()[0], (x1 - x0, y1 - y0))
    assert distance(result.planes()[0], expected) <= 1
    assert np.allclose(to_input @ (x0, y0, 1), (0, 0, 1))
    assert np.allclose(to_input @ (x1, y1, 1), (*size, 1))


@pytest.mark.parametrize("format", [I420, NV12])
@pytest.mark.parametrize("range", [LIMITED, FULL])
def test_a_yuv_letterbox_is_grey_and_starts_on_a_chroma_sample(format, range):
    image = noise(format, 30, 50, range=range)
    result, to_input = resize(image, 64, 64, fit=LETTERBOX, pad=200)
    colours = result.apply("convert", RGB).planes()[0]
    assert np.allclose(to_input @ (12, 0, 1), (0, 0, 1))
    assert np.all(colours[:, :12] == 200)
    assert np.all(colours[:, 50:] == 200)
    for ours, alone in zip(result.planes(), resize(image, 38, 64)[0].planes(), strict=True):
        start = 12 * len(ours) // 64
        assert np.array_equal(ours[:, start : start + alone.shape[1]], alone)


@pytest.mark.parametrize(("options", "left"), [({}, 35), ({"align": TOP_LEFT}, 0)])
@pytest.mark.parametrize("side", [64, 90])
def test_cover(options, left, side):
    image = noise(BGR, 160, 90)
    result, to_input = resize(image, side, side, fit=COVER, **options)
    expected = cv2.resize(image.planes()[0][:, left : left + 90], (side, side))
    assert distance(result.planes()[0], expected) <= 1
    assert np.allclose(to_input @ (0, 0, 1), (left, 0, 1))
    assert np.allclose(to_input @ (side, side, 1), (left + 90, 90, 1))


@pytest.mark.parametrize("method", [BILINEAR, ANTIALIAS])
@pytest.mark.parametrize("format", [I420, NV12])
@pytest.mark.parametrize(
    ("size", "fit"), [((41, 37), 0), ((40, 38), 0), ((42, 42), COVER), ((50, 38), COVER)]
)
def test_chroma_stays_with_luma_at_odd_sizes(format, size, fit, method):
    image = chroma_ramps(format, 27, 21)
    assert_chroma_follows(image, *resize(image, *size, fit=fit, method=method))


@pytest.mark.parametrize(
    ("size", "options", "words"),
    [
        ((0, 0), {}, "a width or a height"),
        ((-1, 5), {}, "-1x5"),
        ((40000, 5), {}, "32768"),
        ((5, 5), {"fit": 9}, "fit"),
        ((5, 5), {"method": 9}, "method"),
        ((5, 5), {"align": 2}, "alignment"),
        ((5, 6), {"fit": SHORT_SIDE}, "both 5 and 6"),
    ],
)
def test_wrong_options(size, options, words):
    with pytest.raises(FoveaError, match=words) as caught:
        resize(noise(GRAY8, 8, 8), *size, **options)
    assert caught.value.status == INVALID


def test_a_shape_that_outgrows_the_limits_is_that_images_fault():
    with pytest.raises(FoveaError, match="limit") as caught:
        resize(noise(GRAY8, 32768, 1), 32768, 0, fit=SHORT_SIDE)
    assert caught.value.status == BAD_DATA
