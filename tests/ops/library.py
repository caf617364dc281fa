"""The public image API of libfovea, with NumPy arrays for pixels."""

from functools import partial

import numpy as np

from fovea._arrays import read_transform, view_plane
from fovea._library import c, decode, ffi, new, own

GRAY8, RGB, BGR, I420, NV12 = c.FV_GRAY8, c.FV_RGB, c.FV_BGR, c.FV_I420, c.FV_NV12
BT601, BT709 = c.FV_BT601, c.FV_BT709
LIMITED, FULL = c.FV_RANGE_LIMITED, c.FV_RANGE_FULL
BAD_DATA, INVALID = c.FV_BAD_DATA, c.FV_INVALID


def options(struct):
    return partial(new, struct)


def address_of(array):
    return ffi.cast("void *", array.ctypes.data)


class FoveaError(Exception):
    def __init__(self, status):
        super().__init__(decode(c.fv_error_message()))
        self.status = status


def check(status):
    if status != c.FV_OK:
        raise FoveaError(status)


class Image:
    """An fv_image. `owner` keeps alive the arrays that it may point into."""

    def __init__(self, handle, owner=None):
        self.handle, self.owner = own(handle, c.fv_image_unref), owner

    @property
    def info(self):
        return ffi.new("fv_image_info *", c.fv_image_describe(self.handle)[0])

    @property
    def info_bytes(self):
        return bytes(ffi.buffer(self.info))

    @classmethod
    def made_by(cls, function, *arguments, after=(), owner=None):
        """The result of function(arguments..., &result, after...). None stands for NULL."""
        made = ffi.new("fv_image **")
        check(function(*(ffi.NULL if item is None else item for item in arguments), made, *after))
        return cls(made[0], owner)

    @classmethod
    def wrap(cls, format, *planes, matrix=BT601, range=LIMITED):
        """Over arrays of (height, width) or (height, width, channels), with any row stride."""
        info = [(format, planes[0].shape[1], planes[0].shape[0], matrix, range)]
        data = [address_of(plane) for plane in planes]
        strides = [max(plane.strides[0], plane[0].size) for plane in planes]
        return cls.made_by(c.fv_image_wrap, info, data, strides, None, None, owner=planes)

    def apply(self, function, *arguments, after=()):
        """The result of fv_image_FUNCTION(image, arguments..., &result)."""
        call = getattr(c, f"fv_image_{function}")
        return Image.made_by(call, self.handle, *arguments, after=after, owner=self)

    def move(self, function, *arguments):
        """The same for a function that also gives `to_input`, returned as a 3x3 array."""
        to_input = ffi.new("fv_transform *")
        return self.apply(function, *arguments, after=[to_input]), read_transform(to_input)

    def planes(self):
        """Copies of the planes, shaped as `wrap` takes them."""
        pixels = ffi.new("fv_pixels *")
        check(c.fv_image_pixels(self.handle, pixels))
        planes = pixels.planes[0 : pixels.plane_count]
        return [np.array(view_plane(self, plane)) for plane in planes]
