"""fovea/geometry.h, and what its tests share."""

import cv2
import numpy as np

from ops.library import GRAY8, I420, LIMITED, NV12, RGB, Image, address_of, c, check, options

STRETCH, LETTERBOX, COVER, SHORT_SIDE = range(4)
BILINEAR, NEAREST, AREA, ANTIALIAS, BICUBIC, BICUBIC_ANTIALIAS = range(6)
CENTER, TOP_LEFT = range(2)
FLIP_X, FLIP_Y, TRANSPOSE = 1, 2, 4
NCHW, NHWC = range(2)
DTYPES = [np.float32, np.float16, np.uint8, np.int8]

ResizeOptions = options("fv_resize_options")
WarpOptions = options("fv_warp_options")
TensorOptions = options("fv_tensor_options")


def resize(image, width, height, **values):
    return image.move("resize", ResizeOptions(width=width, height=height, **values))


def warp(image, corners, **values):
    return image.move("warp", WarpOptions(corners=tuple(map(tuple, corners)), **values))


def to_tensor(image, width, height, dtype=np.float32, **values):
    """The tensor as (height, width, channels), whatever its layout in memory."""
    channels = 1 if values.get("color") == GRAY8 else 3
    data = np.empty(height * width * channels, dtype)
    given = TensorOptions(width=width, height=height, dtype=DTYPES.index(dtype), **values)
    check(c.fv_image_to_tensor(image.handle, given, address_of(data)))
    if values.get("layout") == NHWC:
        return data.reshape(height, width, channels)
    return data.reshape(channels, height, width).transpose(1, 2, 0)


def from_16bit(format, planes, bits):
    info = [(format, planes[0].shape[1], planes[0].shape[0])]
    data, strides = [*map(address_of, planes)], [plane.strides[0] for plane in planes]
    return Image.made_by(c.fv_image_from_16bit, info, data, strides, bits)


def noise(format, width, height, range=LIMITED):
    """Random levels, on which the smallest slip in a position shows."""
    random = np.random.default_rng(0)
    full, half = (height, width), ((height + 1) // 2, (width + 1) // 2)
    shapes = {GRAY8: [full], I420: [full, half, half], NV12: [full, (*half, 2)]}
    planes = [random.integers(0, 256, s, np.uint8) for s in shapes.get(format, [(*full, 3)])]
    return Image.wrap(format, *planes, range=range)


def opencv_bgr(image):
    """The image as OpenCV converts it, which for YUV is as BT.601 in limited range."""
    first, *chroma = image.planes()
    if not chroma:
        code = {GRAY8: cv2.COLOR_GRAY2BGR, RGB: cv2.COLOR_RGB2BGR}.get(image.info.format)
        return first if code is None else cv2.cvtColor(first, code)
    height, width = first.shape
    even = np.pad(first, ((0, height % 2), (0, width % 2)))
    nv12 = np.vstack([even, np.dstack(chroma).reshape(-1, even.shape[1])])
    return cv2.cvtColor(nv12, cv2.COLOR_YUV2BGR_NV12)[:height, :width]


def opencv_gray(image):
    """Of YUV, the grey that its luma has with no chroma."""
    first, *chroma = image.planes()
    if chroma:
        image = Image.wrap(image.info.format, first, *(np.full_like(p, 128) for p in chroma))
    return cv2.cvtColor(opencv_bgr(image), cv2.COLOR_BGR2GRAY)


def chroma_at(x, y):
    """U and V that tell where they are, steeply enough to show a fraction of a pixel."""
    return 8 * x + 10, 8 * y + 10


def chroma_ramps(format, width, height):
    rows, columns = np.indices(((height + 1) // 2, (width + 1) // 2))
    chroma = np.uint8(chroma_at(2 * columns + 1, 2 * rows + 1))
    luma = np.zeros((height, width), np.uint8)
    return Image.wrap(format, luma, *([np.dstack(chroma)] if format == NV12 else chroma))


def assert_chroma_follows(image, result, to_input):
    """Away from the edges, each chroma sample is that of the place that its luma came from."""
    u, v = np.moveaxis(np.dstack(result.planes()[1:]), 2, 0)
    rows, columns = np.indices(u.shape)
    x, y, depth = np.tensordot(to_input, [2 * columns + 1, 2 * rows + 1, np.ones(u.shape)], 1)
    x, y = x / depth, y / depth
    inside = (x > 2) & (x < image.info.width - 2) & (y > 2) & (y < image.info.height - 2)
    inside[[0, -1]] = inside[:, [0, -1]] = False
    assert inside.sum() > 10
    assert np.abs(np.array([u, v]) - chroma_at(x, y))[:, inside].max() <= 1
