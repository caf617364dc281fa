"""The filters, each beside what a user of OpenCV would write for the same job."""

from functools import partial

import cv2
import numpy as np

from ops.filters import OTSU, Gaussian, Threshold, Tone, points
from ops.library import BGR, GRAY8, Image


def scene():
    """A 1080p picture with detail at every scale, flat patches and a little sensor noise."""
    rng = np.random.default_rng(1)
    picture = rng.normal(115, 1.5, (1080, 1920, 3))
    for side in (4, 12, 40, 130, 400):
        layer = rng.normal(0, 1, (side, side * 16 // 9, 1)) + rng.normal(0, 0.3, (side, 1, 3))
        picture += cv2.resize(layer, (1920, 1080), interpolation=cv2.INTER_CUBIC) * 50 / side**0.4
    picture[:200, :700] = 250
    picture[900:, 1200:] = 8
    return picture.clip(0, 255).astype(np.uint8)


def on_luma(operation, bgr):
    """OpenCV's way to apply `operation(source, target)` to the luma of a colour picture."""
    ycrcb, result = np.empty_like(bgr), np.empty_like(bgr)
    before, after = np.empty(bgr.shape[:2], np.uint8), np.empty(bgr.shape[:2], np.uint8)

    def run():
        cv2.cvtColor(bgr, cv2.COLOR_BGR2YCrCb, ycrcb)
        operation(cv2.extractChannel(ycrcb, 0, before), after)
        cv2.cvtColor(cv2.insertChannel(after, ycrcb, 0), cv2.COLOR_YCrCb2BGR, result)

    return run


def cases():
    bgr = scene()
    gray = cv2.cvtColor(bgr, cv2.COLOR_BGR2GRAY)
    arrays = {"grey": gray, "BGR": bgr}
    images = {"grey": Image.wrap(GRAY8, gray), "BGR": Image.wrap(BGR, bgr)}
    targets = {kind: np.empty_like(array) for kind, array in arrays.items()}

    def case(name, kind, ours, function, *arguments):
        theirs = partial(function, arrays[kind], *arguments, dst=targets[kind])
        return f"{name}, {kind}", partial(images[kind].apply, *ours), theirs

    def luma_cases(name, ours, function):
        yield case(name, "grey", ours, function)
        yield f"{name}, BGR", partial(images["BGR"].apply, *ours), on_luma(function, bgr)

    yield from luma_cases("equalize", ["equalize"], cv2.equalizeHist)
    clahe = cv2.createCLAHE(2, (8, 8))
    yield from luma_cases("clahe", ["clahe", None], clahe.apply)

    ramp = np.arange(256)
    stretch = np.interp(ramp, [50, 200], [0, 255]).round().astype(np.uint8)
    gamma = (255 * (ramp / 255) ** 0.5).round().astype(np.uint8)
    yield case("contrast", "grey", ["contrast", *points((50, 0), (200, 255))], cv2.LUT, stretch)
    yield case("tone gamma", "BGR", ["tone", Tone(gamma=0.5)], cv2.LUT, gamma)
    scale = partial(cv2.convertScaleAbs, alpha=1.5, beta=10)
    yield case("tone linear", "grey", ["tone", Tone(gain=1.5, offset=10)], scale)
    yield case("tone invert", "grey", ["tone", Tone(invert=True)], cv2.bitwise_not)
    yield case("threshold", "grey", ["threshold", None], cv2.threshold, 127, 255, cv2.THRESH_BINARY)
    otsu = ["threshold", Threshold(method=OTSU)]
    yield case("threshold otsu", "grey", otsu, cv2.threshold, 0, 255, cv2.THRESH_OTSU)

    for size, kind in [(3, "grey"), (5, "grey"), (15, "grey"), (101, "grey"), (5, "BGR")]:
        yield case(f"mean_filter {size}", kind, ["mean_filter", size], cv2.blur, (size, size))
    for size, kind in [(3, "grey"), (5, "grey"), (21, "grey"), (5, "BGR")]:
        ours = ["gaussian", Gaussian(size=size)]
        yield case(f"gaussian {size}", kind, ours, cv2.GaussianBlur, (size, size), 0)
    for size, kind in [(3, "grey"), (5, "grey"), (7, "grey"), (15, "grey"), (3, "BGR")]:
        yield case(f"median {size}", kind, ["median", size], cv2.medianBlur, size)
