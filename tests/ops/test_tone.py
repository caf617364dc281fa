"""The fixed curves, against their formulas."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ops.filters import (
    EXPONENTIAL,
    LOG,
    Tone,
    as_i420,
    assert_planes,
    distance,
    generated,
    images,
    is_limited,
    levels_of,
    photographs,
    points,
    seeded,
    stored,
)
from ops.library import BGR, GRAY8, INVALID, FoveaError, Image
from support import needs_data

RAMP = np.arange(256.0)


def assert_maps(result, image, curve, chroma_gain=1):
    """`curve` is unrounded, so a half may go either way."""
    bounds = [stored(np.rint(curve + nudge).clip(0, 255), image) for nudge in (-1e-9, 1e-9)]
    low, high = (bound[levels_of(image)] for bound in bounds)
    first = result.planes()[0]
    assert ((low <= first) & (first <= high)).all()
    chroma = image.planes()[1:]
    if chroma_gain != 1:
        ends = (16, 240) if is_limited(image) else (0, 255)
        chroma = [np.rint(128 + (plane - 128.0) * chroma_gain).clip(*ends) for plane in chroma]
    assert_planes(result, image, [first, *chroma], [0] * 3)


@seeded
@given(images(), st.dictionaries(st.integers(0, 255), st.integers(0, 255), min_size=1, max_size=5))
def test_contrast(image, corners):
    old, new = zip(*sorted(({0: 0, 255: 255} | corners).items()), strict=True)
    result = image.apply("contrast", *points(*sorted(corners.items())))
    assert_maps(result, image, np.interp(RAMP, old, new))


TONES = [
    ({}, RAMP),
    ({"gain": 2.5, "offset": -30}, RAMP * 2.5 - 30),
    ({"offset": 40}, RAMP + 40),
    ({"curve": LOG}, 255 * np.log(1 + RAMP) / np.log(256)),
    ({"curve": LOG, "strength": 9}, 255 * np.log10(1 + 9 * RAMP / 255)),
    ({"curve": EXPONENTIAL}, 256 ** (RAMP / 255) - 1),
    ({"gamma": 0.45}, 255 * (RAMP / 255) ** 0.45),
    ({"gamma": 2}, RAMP**2 / 255),
    ({"invert": True}, 255 - RAMP),
    ({"levels": 2}, RAMP // 128 * 255),
    ({"levels": 4}, RAMP // 64 * 85),
    ({"gain": 2, "gamma": 2, "invert": True}, 255 - np.minimum(RAMP * 2, 255) ** 2 / 255),
    ({"invert": True, "offset": 10, "levels": 4}, np.maximum(245 - RAMP, 0) // 64 * 85),
]


def assert_tones(image):
    for settings, curve in TONES:
        chroma_gain = settings.get("gain", 1) * (-1 if settings.get("invert") else 1)
        assert_maps(image.apply("tone", Tone(**settings)), image, curve, chroma_gain)


@seeded
@given(images())
def test_tone(image):
    assert_tones(image)


def test_tone_at_every_level():
    assert_tones(Image.wrap(GRAY8, RAMP.astype(np.uint8)[None]))


@needs_data
def test_on_photographs():
    for image in photographs():
        assert_tones(image)


@pytest.mark.parametrize("settings", [{"invert": True}, {"gain": 2, "offset": 10}])
def test_a_straight_line_gives_video_the_colours_that_it_gives_a_picture(settings):
    colours = np.random.default_rng(0).integers(0, 120, (8, 8, 3), np.uint8)
    bgr = colours.repeat(2, axis=0).repeat(2, axis=1)
    planes = as_i420(bgr).apply("tone", Tone(**settings)).planes()
    packed = np.concatenate([plane.ravel() for plane in planes]).reshape(-1, 16)
    expected = Image.wrap(BGR, bgr).apply("tone", Tone(**settings)).planes()[0]
    assert distance(cv2.cvtColor(packed, cv2.COLOR_YUV2BGR_I420), expected) <= 4


@pytest.mark.parametrize(
    ("function", "arguments", "cause"),
    [
        ("contrast", points(), "at least one point"),
        ("contrast", points((10, 256)), r"from 0 to 255, not \(10, 256\)"),
        ("contrast", points((np.nan, 0)), "from 0 to 255"),
        ("contrast", points((90, 0), (90, 255)), "must rise, but 90 follows 90"),
        ("tone", [Tone(gain=-1)], "gain must be finite and above 0, not -1"),
        ("tone", [Tone(gamma=np.nan)], "gamma"),
        ("tone", [Tone(strength=np.inf)], "strength"),
        ("tone", [Tone(offset=np.nan)], "offset"),
        ("tone", [Tone(curve=3)], "3 is not a tone curve"),
        ("tone", [Tone(levels=1)], "from 2 to 256 levels, not 1"),
    ],
)
def test_bad_arguments_are_named(function, arguments, cause):
    with pytest.raises(FoveaError, match=cause) as caught:
        generated(GRAY8, 4, 4).apply(function, *arguments)
    assert caught.value.status == INVALID
