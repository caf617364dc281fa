"""Images, as the decoder made them, and their pixels as arrays."""

from __future__ import annotations

from functools import cached_property
from typing import Literal

from . import _structs as s
from ._arrays import view_plane
from ._errors import InvalidError
from ._library import Handle, c, check
from ._numpy import NDArray, np
from ._structs import Format as Format

_FORMAT_NUMBERS = {name: number for number, name in s.FORMATS.items()}


class Image:
    """Upright 8-bit pixels that never change. Its arrays are read-only, and may outlive it."""

    def __init__(self, handle: Handle) -> None:
        """Private: images come from results, `from_array` and `decode`."""
        self._handle = handle
        info = c.fv_image_describe(handle).contents
        self.format: Format = s.FORMATS[info.format]
        self.width: int = info.width
        self.height: int = info.height
        # Of i420 and nv12 only.
        self.matrix: Literal["bt601", "bt709"] = s.MATRICES[info.matrix]
        self.range: Literal["limited", "full"] = s.RANGES[info.range]

    @classmethod
    def from_array(cls, array: NDArray[np.uint8], format: Literal["bgr", "rgb"] = "bgr") -> Image:
        """A copy of [height, width, 3] bytes in that order, or of [height, width] grey ones."""
        if format not in ("bgr", "rgb"):
            raise InvalidError(f"an array's format cannot be {format!r}; give 'bgr' or 'rgb'")
        array = np.asarray(array)
        if array.dtype != np.uint8 or array.ndim < 2 or array.shape[2:] not in ((), (1,), (3,)):
            raise InvalidError(
                "an image is uint8 [height, width, 3] or [height, width], and this is "
                f"{array.dtype} {list(array.shape)}; convert it, or send a tensor as [array]"
            )
        height, width = (min(side, 2**31 - 1) for side in array.shape[:2])
        number = _FORMAT_NUMBERS[format if array.shape[2:] == (3,) else "gray8"]
        handle, pixels = Handle(c.fv_image_unref), s.fv_pixels()
        check(c.fv_image_new(s.fv_image_info(number, width, height), handle, pixels))
        target = view_plane(handle, pixels.planes[0], writable=True)
        np.copyto(target, array.reshape(target.shape))
        return cls(handle)

    @classmethod
    def decode(cls, picture: bytes) -> Image:
        """Reads the bytes of a JPEG, PNG, WebP, GIF, BMP, TIFF or PNM file."""
        data, handle = np.frombuffer(picture, np.uint8), Handle(c.fv_image_unref)
        check(c.fv_picture_decode(data.ctypes.data, data.size, handle))
        return cls(handle)

    @cached_property
    def planes(self) -> tuple[NDArray[np.uint8], ...]:
        """Views of the pixels where they lie. Those on a GPU are fetched first."""
        pixels = s.fv_pixels()
        check(c.fv_image_pixels(self._handle, pixels))
        planes = pixels.planes[: pixels.plane_count]
        return tuple(view_plane(self._handle, plane) for plane in planes)

    def convert(self, format: Format) -> Image:
        """By the image's own matrix and range. It is the image itself if the format is the same."""
        if format == self.format:
            return self
        if format not in _FORMAT_NUMBERS:
            raise InvalidError(f"there is no format {format!r}; give one of {[*_FORMAT_NUMBERS]}")
        handle = Handle(c.fv_image_unref)
        check(c.fv_image_convert(self._handle, _FORMAT_NUMBERS[format], handle))
        return Image(handle)

    def rgb(self) -> NDArray[np.uint8]:
        """[height, width, 3], as Pillow and Matplotlib take it."""
        return self.convert("rgb").planes[0]

    def bgr(self) -> NDArray[np.uint8]:
        """[height, width, 3], as OpenCV takes it."""
        return self.convert("bgr").planes[0]

    def gray(self) -> NDArray[np.uint8]:
        """[height, width], over all of 0..255."""
        return self.convert("gray8").planes[0]

    def __repr__(self) -> str:
        return f"<fovea.Image {self.width}x{self.height} {self.format}>"


def share_image(address: int) -> Image:
    """Takes a reference of its own to an image that the library lent."""
    return Image(Handle(c.fv_image_unref, c.fv_image_ref(address)))
