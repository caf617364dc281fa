"""What the tests of the filters share: options, pictures to try, and limited range."""

import cv2
import numpy as np
from hypothesis import settings
from hypothesis import strategies as st

from ops.library import BGR, FULL, GRAY8, I420, LIMITED, NV12, RGB, Image, options
from support import DATA

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=120)

FORMATS = [GRAY8, RGB, BGR, I420, NV12]

LINEAR, LOG, EXPONENTIAL = range(3)
FIXED, OTSU = range(2)
Clahe = options("fv_clahe_options")
Tone = options("fv_tone_options")
Threshold = options("fv_threshold_options")
Gaussian = options("fv_gaussian_options")


def points(*pairs):
    """The two arguments that give fv_image_contrast its curve."""
    return [tuple(pair) for pair in pairs], len(pairs)


def content(rng, *shape):
    """Noise, a narrow band, extremes, a flat field or a ramp, with gaps between its rows."""
    height, width = shape[:2]
    low = int(rng.integers(0, 256))
    ramp = np.add.outer(np.arange(height), np.arange(width) * 2) + low
    values = [
        rng.integers(0, 256, shape),
        rng.integers(low // 2, low + 1, shape),
        rng.integers(0, 2, shape) * 255,
        np.full(shape, low),
        (ramp.T + rng.integers(0, 9, shape).T).T % 256,
    ][rng.integers(5)]
    array = np.zeros((height, width + rng.integers(0, 9), *shape[2:]), np.uint8)[:, :width]
    array[:] = values
    return array


def generated(format, width, height, seed=0, range=FULL):
    rng = np.random.default_rng(seed)
    half = ((height + 1) // 2, (width + 1) // 2)
    shapes = {
        GRAY8: [(height, width)],
        I420: [(height, width), half, half],
        NV12: [(height, width), (*half, 2)],
    }.get(format, [(height, width, 3)])
    return Image.wrap(format, *(content(rng, *shape) for shape in shapes), range=range)


def images(formats=FORMATS):
    sides = st.integers(1, 6) | st.integers(1, 150)
    ranges = st.sampled_from([LIMITED, FULL])
    return st.builds(generated, st.sampled_from(formats), sides, sides, st.integers(0), ranges)


def photographs():
    """A few real pictures, each as BGR, grey and limited-range I420."""
    for path in sorted((DATA / "coco" / "images").iterdir())[:3]:
        bgr = cv2.imread(str(path))
        yield Image.wrap(BGR, bgr)
        yield Image.wrap(GRAY8, cv2.cvtColor(bgr, cv2.COLOR_BGR2GRAY))
        yield as_i420(bgr)


def as_i420(bgr):
    height, width = bgr.shape[0] // 2 * 2, bgr.shape[1] // 2 * 2
    packed = cv2.cvtColor(bgr[:height, :width], cv2.COLOR_BGR2YUV_I420)
    return Image.wrap(I420, packed[:height], *packed[height:].reshape(2, height // 2, width // 2))


def is_limited(image):
    return image.info.format in (I420, NV12) and image.info.range == LIMITED


def levels_of(image):
    """The first plane from 0 to 255."""
    plane = image.planes()[0]
    if not is_limited(image):
        return plane
    return np.rint((plane.clip(16, 235) - 16.0) * 255 / 219).astype(np.uint8)


def stored(levels, image):
    """The bytes that hold `levels` in the first plane of an image like this one."""
    return np.rint(16 + levels * (219 / 255)).astype(np.uint8) if is_limited(image) else levels


def distance(ours, theirs):
    assert ours.shape == theirs.shape
    return np.abs(ours.astype(int) - theirs).max()


def assert_planes(result, like, expected, tolerances):
    assert result.info_bytes == like.info_bytes
    for ours, theirs, tolerance in zip(result.planes(), expected, tolerances, strict=False):
        assert distance(ours, theirs) <= tolerance
