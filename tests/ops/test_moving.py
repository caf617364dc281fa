"""Cropping, orienting and warping, against NumPy and OpenCV."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ops.filters import distance, images, photographs, seeded
from ops.geometry import (
    FLIP_X,
    FLIP_Y,
    TRANSPOSE,
    assert_chroma_follows,
    chroma_ramps,
    noise,
    warp,
)
from ops.library import BAD_DATA, BGR, GRAY8, I420, INVALID, LIMITED, NV12, RGB, FoveaError
from support import needs_data

BIGGEST = 2**31 - 1


def assert_leads_back(image, result, to_input):
    """Each pixel of the first plane is the one that the map takes its centre to."""
    ours = result.planes()[0]
    rows, columns = np.indices(ours.shape[:2]) + 0.5
    x, y, _ = np.tensordot(to_input, [columns, rows, np.ones(rows.shape)], 1)
    assert np.array_equal(ours, image.planes()[0][y.astype(int), x.astype(int)])


@seeded
@given(images(), st.data())
def test_crop(image, data):
    x = data.draw(st.integers(-9, image.info.width - 1))
    y = data.draw(st.integers(-9, image.info.height - 1))
    right, bottom = (data.draw(st.integers(max(start, 0) + 1, 160)) for start in (x, y))
    result, to_input = image.move("crop", (x, y, right - x, bottom - y))
    x, y = max(x, 0), max(y, 0)
    (first, *chroma), (source, *source_chroma) = result.planes(), image.planes()
    assert np.array_equal(first, source[y:bottom, x:right])
    assert_leads_back(image, result, to_input)
    for ours, theirs in zip(chroma, source_chroma, strict=True):
        # The mean over each new square of four pixels, of which the last may lack some.
        full = theirs.repeat(2, 0).repeat(2, 1)[y:bottom, x:right][: len(first), : first.shape[1]]
        full = cv2.copyMakeBorder(
            full, 0, len(full) % 2, 0, full.shape[1] % 2, cv2.BORDER_REPLICATE
        )
        # A channel at a time, since with two OpenCV rounds a half to even, and otherwise up.
        size = ours.shape[1::-1]
        means = [cv2.resize(one, size, interpolation=cv2.INTER_AREA) for one in cv2.split(full)]
        assert distance(ours, cv2.merge(means)) == 0


def test_a_crop_may_reach_as_far_as_an_int():
    info = noise(GRAY8, 8, 6).move("crop", (3, 2, BIGGEST, BIGGEST))[0].info
    assert (info.width, info.height) == (5, 4)


@pytest.mark.parametrize(
    "rect", [(8, 0, 4, 4), (0, -4, 4, 4), (1, 1, 0, 3), (4, 4, -2, -2), (BIGGEST, 0, BIGGEST, 1)]
)
def test_an_empty_crop(rect):
    with pytest.raises(FoveaError, match="none of an image of 8x6") as caught:
        noise(GRAY8, 8, 6).move("crop", tuple(rect))
    assert caught.value.status == BAD_DATA


def oriented(plane, orientation):
    plane = plane.swapaxes(0, 1) if orientation & TRANSPOSE else plane
    return plane[:: -1 if orientation & FLIP_Y else 1, :: -1 if orientation & FLIP_X else 1]


def assert_orients(image, orientation):
    result, to_input = image.move("orient", orientation)
    assert_leads_back(image, result, to_input)
    pairs = list(zip(result.planes(), image.planes(), strict=True))
    for ours, source in pairs[: 1 if (image.info.width | image.info.height) % 2 else 3]:
        assert np.array_equal(ours, oriented(source, orientation))


@seeded
@given(images(), st.integers(0, 7))
def test_orient(image, orientation):
    assert_orients(image, orientation)


@pytest.mark.parametrize("orientation", [FLIP_X | FLIP_Y, TRANSPOSE | FLIP_X, TRANSPOSE | FLIP_Y])
@pytest.mark.parametrize(("format", "size"), [(BGR, (1280, 1080)), (NV12, (32768, 66))])
def test_orient_large_images(format, size, orientation):
    assert_orients(noise(format, *size), orientation)


@pytest.mark.parametrize("orientation", range(8))
@pytest.mark.parametrize(("format", "size"), [(I420, (27, 21)), (NV12, (26, 21))])
def test_chroma_stays_with_luma_when_an_odd_side_flips(format, size, orientation):
    image = chroma_ramps(format, *size)
    assert_chroma_follows(image, *image.move("orient", orientation))


def test_an_unknown_orientation():
    with pytest.raises(FoveaError, match="8 is not an orientation") as caught:
        noise(GRAY8, 8, 6).move("orient", 8)
    assert caught.value.status == INVALID


def bounds(width, height):
    return np.float32([(0, 0), (width, 0), (width, height), (0, height)])


def assert_warps(image, corners, width, height):
    result, to_input = warp(image, corners, width=width, height=height, pad=77)
    assert np.allclose(
        cv2.perspectiveTransform(bounds(width, height)[None], to_input), corners, atol=1e-3
    )
    limited = image.info.format in (I420, NV12) and image.info.range == LIMITED
    pads = [round(16 + 77 * 219 / 255) if limited else 77, 128, 128]
    for index, (ours, source) in enumerate(zip(result.planes(), image.planes(), strict=True)):
        pitch = 2 if index else 1
        matrix = cv2.getPerspectiveTransform(
            bounds(width, height) / pitch - 0.5, np.float32(corners) / pitch - 0.5
        )
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        for channel, before in zip(cv2.split(ours), cv2.split(source), strict=True):
            theirs = cv2.warpPerspective(
                before, matrix, channel.shape[::-1], flags=flags, borderValue=pads[index]
            )
            assert distance(channel, theirs) <= 1


def nudged(image, seed):
    """The image's corners, each moved by up to a fifth of it, starting anywhere and either way."""
    random = np.random.default_rng(seed)
    size = (image.info.width, image.info.height)
    corners = bounds(*size) + np.round(random.uniform(-0.2, 0.2, (4, 2)) * size * 64) / 64
    return np.roll(corners, random.integers(4), axis=0)[:: random.choice([1, -1])]


@seeded
@given(images(), st.integers(0), st.integers(1, 150), st.integers(1, 150))
def test_warp(image, seed, width, height):
    assert_warps(image, nudged(image, seed), width, height)


@pytest.mark.parametrize("format", [RGB, I420])
def test_warp_full_hd(format):
    image = noise(format, 1920, 1080)
    assert_warps(image, nudged(image, 1), 1280, 720)


@needs_data
def test_warp_photographs():
    for seed, image in enumerate(photographs()):
        assert_warps(image, nudged(image, seed), 500, 400)


@pytest.mark.parametrize("size", [(32768, 3), (3, 32768)])
def test_warping_to_its_own_corners_changes_nothing(size):
    image = noise(RGB, *size)
    assert np.array_equal(warp(image, bounds(*size))[0].planes()[0], image.planes()[0])


def test_a_warp_is_as_large_as_its_longer_edges():
    info = warp(noise(GRAY8, 99, 99), [(30, 0), (50, 0), (80, 40), (0, 40)])[0].info
    assert (info.width, info.height) == (80, 50)


@pytest.mark.parametrize(
    ("corners", "width", "words"),
    [
        ([(0, 0)] * 4, 0, "convex"),
        ([(0, 0), (8, 0), (0, 8), (8, 8)], 0, "convex"),
        ([(0, 0), (8, 0), (2, 2), (0, 8)], 0, "convex"),
        ([(0, 0), (4, 4), (8, 8), (0, 8)], 0, "convex"),
        ([(0, 0), (8, 0), (np.nan, 8), (0, 8)], 0, "convex"),
        ([(0, 0), (8, 0), (np.inf, 8), (0, 8)], 0, "convex"),
        (bounds(8, 8), -1, "-1x0"),
        (bounds(8, 8), 32769, "32768"),
    ],
)
def test_wrong_warps(corners, width, words):
    with pytest.raises(FoveaError, match=words) as caught:
        warp(noise(GRAY8, 8, 8), corners, width=width)
    assert caught.value.status == INVALID
