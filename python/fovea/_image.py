"""Images, as the decoder made them, and their pixels as arrays."""

from __future__ import annotations

import os
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, NoReturn

from ._arrays import view_plane
from ._errors import InvalidError
from ._library import Pointer, c, check, ffi, new, own, peek, take, words
from ._numpy import NDArray, np

Format = Literal["gray8", "rgb", "bgr", "i420", "nv12"]
_FORMATS: dict[int, Format] = words("fv_format")
_MATRICES, _RANGES = words("fv_matrix"), words("fv_range", "FV_RANGE_")
_FORMAT_NUMBERS = {name: number for number, name in _FORMATS.items()}
_PICTURE_TYPES = {name: number for number, name in words("fv_picture_type").items()}


class Image:
    """Upright 8-bit pixels that never change. Its arrays are read-only, and may outlive it."""

    def __init__(self, handle: Pointer) -> None:
        """Private: images come from results, `from_array` and `decode`."""
        self._handle = handle
        info = peek.fv_image_describe(handle)
        self.format: Format = _FORMATS[info.format]
        self.width: int = info.width
        self.height: int = info.height
        # Of i420 and nv12 only.
        self.matrix: Literal["bt601", "bt709"] = _MATRICES[info.matrix]
        self.range: Literal["limited", "full"] = _RANGES[info.range]

    @classmethod
    def from_array(cls, array: NDArray[np.uint8], format: Literal["bgr", "rgb"] = "bgr") -> Image:
        """A copy of [height, width, 3] bytes in that order, or of [height, width] grey ones."""
        array = np.asarray(array)
        check_pixels(array)
        made, pixels = ffi.new("fv_image **"), ffi.new("fv_pixels *")
        check(c.fv_image_new([describe(array, format)], made, pixels))
        handle = own(made[0], c.fv_image_unref)
        target = view_plane(handle, pixels.planes[0], writable=True)
        np.copyto(target, array.reshape(target.shape))
        return cls(handle)

    @classmethod
    def decode(cls, picture: bytes) -> Image:
        """Reads the bytes of a JPEG, PNG, WebP, GIF, BMP, TIFF or PNM file."""
        data = ffi.from_buffer(picture)
        return cls(take(c.fv_picture_decode, data, len(data), release=c.fv_image_unref))

    @cached_property
    def planes(self) -> tuple[NDArray[np.uint8], ...]:
        """Views of the pixels where they lie. Those on a GPU are fetched first."""
        pixels = ffi.new("fv_pixels *")
        check(c.fv_image_pixels(self._handle, pixels))
        planes = pixels.planes[0 : pixels.plane_count]
        return tuple(view_plane(self._handle, plane) for plane in planes)

    def convert(self, format: Format) -> Image:
        """By the image's own matrix and range. It is the image itself if the format is the same."""
        if format == self.format:
            return self
        if format not in _FORMAT_NUMBERS:
            raise InvalidError(f"there is no format {format!r}; give one of {[*_FORMAT_NUMBERS]}")
        number = _FORMAT_NUMBERS[format]
        return Image(take(c.fv_image_convert, self._handle, number, release=c.fv_image_unref))

    def rgb(self) -> NDArray[np.uint8]:
        """[height, width, 3], as Pillow and Matplotlib take it."""
        return self.convert("rgb").planes[0]

    def bgr(self) -> NDArray[np.uint8]:
        """[height, width, 3], as OpenCV takes it."""
        return self.convert("bgr").planes[0]

    def gray(self) -> NDArray[np.uint8]:
        """[height, width], over all of 0..255."""
        return self.convert("gray8").planes[0]

    def encode(self, type: Literal["jpeg", "png"] = "jpeg", quality: int = 90) -> bytes:
        """The bytes of a file. `quality` is JPEG's, from 1 to 100."""
        if type not in _PICTURE_TYPES:
            raise InvalidError(f"a picture's type cannot be {type!r}; give 'jpeg' or 'png'")
        options = new("fv_picture_options", type=_PICTURE_TYPES[type], quality=quality)
        data, size = ffi.new("void **"), ffi.new("size_t *")
        check(c.fv_picture_encode(self._handle, options, data, size))
        with own(data[0], c.fv_free):
            return bytes(ffi.buffer(data[0], size[0]))

    def save(self, path: str | os.PathLike[str], quality: int = 90) -> None:
        """As JPEG or PNG, by the path's suffix."""
        suffix = Path(path).suffix.lower()
        if suffix not in (".jpg", ".jpeg", ".png"):
            raise InvalidError(f"cannot tell how to save '{path}'; end it in .jpg or .png")
        Path(path).write_bytes(self.encode("png" if suffix == ".png" else "jpeg", quality))

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        """`rgb()`, as for Pillow's images; of a grey image, `gray()`."""
        array = self.gray() if self.format == "gray8" else self.rgb()
        converted = self.format not in ("gray8", "rgb") or np.dtype(dtype or "u1") != array.dtype
        if copy is False and converted:
            raise ValueError(f"this {self.format} image must be converted, and so copied")
        return array.astype(dtype or array.dtype, copy=bool(copy))

    def _repr_jpeg_(self) -> bytes:
        return self.encode()

    def __reduce__(self) -> NoReturn:
        raise TypeError("an image is the library's memory; copy or pickle its arrays instead")

    def __repr__(self) -> str:
        return f"<fovea.Image {self.width}x{self.height} {self.format}>"


def check_pixels(array: NDArray[Any]) -> None:
    if array.dtype != np.uint8:
        fix = "give pixels from 0 to 255 with .astype('uint8'), or send a tensor as [array]"
    elif array.shape[2:] == (4,):
        fix = "drop its alpha with array[..., :3]"
    elif array.ndim == 1:
        fix = "give a file's bytes with .tobytes()"
    elif array.ndim == 0 or array.shape[2:] not in ((), (1,), (3,)):
        fix = "put its channels last, or send a tensor as [array]"
    else:
        return
    raise InvalidError(
        "an image is uint8 [height, width, 3] or [height, width], and this is "
        f"{array.dtype} {list(array.shape)}; {fix}"
    )


def describe(array: NDArray[np.uint8], format: Literal["bgr", "rgb"]) -> tuple[int, int, int]:
    """The first fields of its `fv_image_info`."""
    if format not in ("bgr", "rgb"):
        raise InvalidError(f"an array's format cannot be {format!r}; give 'bgr' or 'rgb'")
    height, width, *channels = array.shape
    number = _FORMAT_NUMBERS[format if channels == [3] else "gray8"]
    return number, min(width, 2**31 - 1), min(height, 2**31 - 1)


def share_image(image: Pointer) -> Image:
    """Takes a reference of its own to an image that the library lent."""
    return Image(own(peek.fv_image_ref(image), c.fv_image_unref))
