"""fovea/geometry.h through ctypes."""

import ctypes as c

import numpy as np

from ops.library import GRAY8, Image, Info, Point, Rect, check, i32, lib, options

STRETCH, LETTERBOX, COVER, SHORT_SIDE = range(4)
BILINEAR, NEAREST, AREA, ANTIALIAS = range(4)
CENTER, TOP_LEFT = range(2)
FLIP_X, FLIP_Y, TRANSPOSE = 1, 2, 4
NCHW, NHWC = range(2)
DTYPES = [np.float32, np.float16, np.uint8, np.int8]

ResizeOptions = options(width=i32, height=i32, fit=i32, method=i32, align=i32, pad=c.c_uint8)
WarpOptions = options(corners=Point * 4, width=i32, height=i32, pad=c.c_uint8)
TensorOptions = options(
    width=i32,
    height=i32,
    crop=Rect,
    target=Rect,
    color=i32,
    layout=i32,
    dtype=i32,
    pad=c.c_uint8 * 3,
    mean=c.c_float * 3,
    std=c.c_float * 3,
)


def resize(image, width, height, **values):
    return image.move("resize", ResizeOptions(width=width, height=height, **values))


def warp(image, corners, **values):
    return image.move("warp", WarpOptions(corners=tuple(map(tuple, corners)), **values))


def to_tensor(image, width, height, dtype=np.float32, **values):
    """The tensor as (height, width, channels), whatever its layout in memory."""
    channels = 1 if values.get("color") == GRAY8 else 3
    data = np.empty(height * width * channels, dtype)
    given = TensorOptions(width=width, height=height, dtype=DTYPES.index(dtype), **values)
    check(lib.fv_image_to_tensor(image, given, c.c_void_p(data.ctypes.data)))
    if values.get("layout") == NHWC:
        return data.reshape(height, width, channels)
    return data.reshape(channels, height, width).transpose(1, 2, 0)


def from_16bit(format, planes, bits):
    info, handle = Info(format, planes[0].shape[1], planes[0].shape[0]), c.c_void_p()
    data = (c.c_void_p * 3)(*(plane.ctypes.data for plane in planes))
    strides = (c.c_ssize_t * 3)(*(plane.strides[0] for plane in planes))
    check(lib.fv_image_from_16bit(c.byref(info), data, strides, bits, c.byref(handle)))
    return Image(handle)
