"""The public image API of libfovea through ctypes, with NumPy arrays for pixels."""

import ctypes as c

import numpy as np

from support import BUILD

GRAY8, RGB, BGR, I420, NV12 = range(1, 6)
BT601, BT709 = range(2)
LIMITED, FULL = range(2)
OK, SKIP, END, TIMEOUT, BAD_DATA, INVALID, FAILED = range(7)

lib = c.CDLL(str(BUILD / "lib" / "libfovea.so"))


def struct(**fields):
    return type("Struct", (c.Structure,), {"_fields_": list(fields.items())})


def options(**fields):
    """A constructor for an options struct, which fills in its size."""
    kind = struct(struct_size=c.c_size_t, **fields)
    return lambda **values: c.byref(kind(struct_size=c.sizeof(kind), **values))


i32 = c.c_int32
Info = struct(format=i32, width=i32, height=i32, matrix=i32, range=i32)
Plane = struct(data=c.c_void_p, stride=c.c_ssize_t, width=i32, height=i32, channels=i32)
Pixels = struct(plane_count=i32, planes=Plane * 3)
Rect = struct(x=i32, y=i32, width=i32, height=i32)
Point = struct(x=c.c_double, y=c.c_double)
Transform = c.c_double * 9

lib.fv_error_message.restype = c.c_char_p
lib.fv_image_describe.restype = c.POINTER(Info)


class FoveaError(Exception):
    def __init__(self, status):
        super().__init__(lib.fv_error_message().decode(errors="replace"))
        self.status = status


def check(status):
    if status != OK:
        raise FoveaError(status)


class Image:
    """An fv_image. `owner` keeps alive the arrays that it may point into."""

    def __init__(self, handle, owner=None):
        self._as_parameter_, self.owner = handle, owner

    @property
    def info(self):
        return Info.from_buffer_copy(lib.fv_image_describe(self).contents)

    def __del__(self, unref=lib.fv_image_unref):
        unref(self._as_parameter_)

    @classmethod
    def wrap(cls, format, *planes, matrix=BT601, range=LIMITED):
        """Over arrays of (height, width) or (height, width, channels), with any row stride."""
        info = Info(format, planes[0].shape[1], planes[0].shape[0], matrix, range)
        data = (c.c_void_p * 3)(*(plane.ctypes.data for plane in planes))
        strides = (c.c_ssize_t * 3)(*(max(plane.strides[0], plane[0].size) for plane in planes))
        handle = c.c_void_p()
        check(lib.fv_image_wrap(c.byref(info), data, strides, None, None, c.byref(handle)))
        return cls(handle, planes)

    def apply(self, function, *arguments):
        """The result of fv_image_FUNCTION(image, arguments..., &result)."""
        return self._call(function, arguments, ())

    def move(self, function, *arguments):
        """The same for a function that also gives `to_input`, returned as a 3x3 array."""
        to_input = Transform()
        return self._call(function, arguments, (to_input,)), np.reshape(list(to_input), (3, 3))

    def _call(self, function, before, after):
        handle = c.c_void_p()
        check(getattr(lib, f"fv_image_{function}")(self, *before, c.byref(handle), *after))
        return Image(handle, self)

    def planes(self):
        """Copies of the planes, shaped as `wrap` takes them."""
        pixels, arrays = Pixels(), []
        check(lib.fv_image_pixels(self, c.byref(pixels)))
        for plane in pixels.planes[: pixels.plane_count]:
            size = plane.stride * (plane.height - 1) + plane.width * plane.channels
            memory = (c.c_uint8 * size).from_address(plane.data)
            shape = (plane.height, plane.width, plane.channels)
            array = np.ndarray(shape, np.uint8, memory, strides=(plane.stride, plane.channels, 1))
            arrays.append((array[..., 0] if plane.channels == 1 else array).copy())
        return arrays
