"""The fused pass, against the separate steps in OpenCV and NumPy."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ops.filters import distance, images, photographs, seeded
from ops.geometry import NCHW, NHWC, TensorOptions, noise, opencv_bgr, opencv_gray, to_tensor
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
    c,
    ffi,
)
from support import needs_data

PAD = (114, 7, 250)


def colours(image, color):
    if color == GRAY8:
        return opencv_gray(image)
    return cv2.cvtColor(opencv_bgr(image), cv2.COLOR_BGR2RGB) if color == RGB else opencv_bgr(image)


def assert_agrees(image, size, crop, target, color=BGR, **options):
    ours = to_tensor(image, *size, crop=crop, target=target, color=color, pad=PAD, **options)
    x, y, width, height = crop
    part = cv2.resize(colours(image, color)[y : y + height, x : x + width], target[2:])
    x, y, width, height = target
    inside = ours[y : y + height, x : x + width]
    assert distance(inside, np.atleast_3d(part)) <= 1
    inside[:] = PAD[: ours.shape[2]]
    assert np.all(ours == PAD[: ours.shape[2]])


@st.composite
def parts(draw, width, height):
    x, y = draw(st.integers(0, width - 1)), draw(st.integers(0, height - 1))
    right, bottom = draw(st.integers(0, width - x - 1)), draw(st.integers(0, height - y - 1))
    return x, y, width - x - right, height - y - bottom


@seeded
@given(
    images().filter(lambda image: image.info.range == LIMITED),
    st.tuples(st.integers(1, 120), st.integers(1, 120)),
    st.sampled_from([GRAY8, RGB, BGR]),
    st.sampled_from([NCHW, NHWC]),
    st.sampled_from([np.float32, np.float16, np.uint8]),
    st.data(),
)
def test_any_part_to_any_place(image, size, color, layout, dtype, data):
    crop = data.draw(parts(image.info.width, image.info.height))
    assert_agrees(image, size, crop, data.draw(parts(*size)), color, layout=layout, dtype=dtype)


@pytest.mark.parametrize("format", [GRAY8, RGB, BGR, I420, NV12])
def test_full_hd(format):
    image = noise(format, 1920, 1080)
    assert_agrees(image, (640, 640), (0, 0, 1920, 1080), (0, 140, 640, 360))
    assert_agrees(image, (416, 416), (0, 0, 1920, 1080), (0, 0, 416, 234))
    assert_agrees(image, (224, 224), (1001, 333, 171, 519), (75, 0, 74, 224), RGB)


@pytest.mark.parametrize(("before", "after"), [(32768, 5), (32768, 32767), (5, 32768)])
def test_the_longest_sides(before, after):
    for turn in 1, -1:
        source, size = (before, 2)[::turn], (after, 3)[::turn]
        image = noise(NV12, *source)
        assert_agrees(image, size, (0, 0, *source), (0, 0, *size))


@needs_data
def test_photographs():
    for image in photographs():
        whole = (0, 0, image.info.width, image.info.height)
        assert_agrees(image, (416, 416), whole, (0, 0, 416, 311))


@pytest.mark.parametrize(("matrix", "range"), [(BT601, FULL), (BT709, LIMITED), (BT709, FULL)])
def test_other_matrices_and_ranges_are_those_of_convert(matrix, range):
    planes = noise(I420, 150, 90).planes()
    image = Image.wrap(I420, *planes, matrix=matrix, range=range)
    expected = cv2.resize(image.apply("convert", RGB).planes()[0], (64, 48))
    assert distance(to_tensor(image, 64, 48), expected) <= 1


@pytest.mark.filterwarnings("ignore:overflow encountered in cast")
@pytest.mark.parametrize("layout", [NCHW, NHWC])
@pytest.mark.parametrize("dtype", [np.float32, np.float16])
@pytest.mark.parametrize(
    ("mean", "std"),
    [
        ((123.675, 116.28, 103.53), (58.395, 57.12, 57.375)),
        ((0, 127.5, 255), (255, 127.5, -1)),
        ((100, 0, -2048), (1e6, 0.0038, 1)),  # halves that are subnormal, infinite and ties
    ],
)
def test_normalising_gives_numpys_bits(layout, dtype, mean, std):
    levels = np.uint8([np.arange(256)])
    ours = to_tensor(Image.wrap(GRAY8, levels), 256, 1, dtype, layout=layout, mean=mean, std=std)
    expected = (np.float32(levels)[..., None] - np.float32(mean)) / np.float32(std)
    assert ours.tobytes() == expected.astype(dtype).tobytes()


def test_bytes_are_not_normalised():
    image = noise(RGB, 40, 9)
    ours = to_tensor(image, 40, 9, np.uint8, mean=(9, 9, 9), std=(2, 2, 2))
    assert np.array_equal(ours, image.planes()[0])


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"width": 0}, "0x4"),
        ({"width": 32769}, "32768"),
        ({"color": I420}, "colour"),
        ({"layout": 2}, "layout"),
        ({"dtype": np.int8}, "float32, float16 or uint8"),
        ({"std": (1, np.nan, 1)}, "finite"),
        ({"crop": (1, 0, 8, 6)}, "crop of 8x6 at .1, 0. is not a part of an image of 8x6"),
        ({"crop": (-1, 0, 4, 4)}, "crop"),
        ({"crop": (2, 2, 0, 0)}, "crop"),
        ({"target": (2**31 - 1, 0, 2**31 - 1, 1)}, "target"),
    ],
)
def test_wrong_options(options, words):
    with pytest.raises(FoveaError, match=words) as caught:
        to_tensor(noise(RGB, 8, 6), **{"width": 4, "height": 4} | options)
    assert caught.value.status == INVALID


@pytest.mark.parametrize("offset", [None, 2])
def test_missing_or_misaligned_memory(offset):
    memory = np.zeros(8, np.float32)
    address = ffi.cast("void *", memory.ctypes.data + offset if offset else 0)
    image, options = noise(RGB, 8, 6), TensorOptions(width=1, height=1)
    assert c.fv_image_to_tensor(image.handle, options, address) == INVALID
