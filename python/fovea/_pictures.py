"""The forms in which programs hold pictures: arrays, Pillow's images, files and their bytes."""

from __future__ import annotations

import io
import os
import sys
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, BinaryIO, TypeGuard, Union

from ._errors import InvalidError
from ._image import Image, check_pixels
from ._library import c, ffi
from ._numpy import NDArray, np

if TYPE_CHECKING:
    import PIL.Image

Picture = Union[
    "NDArray[np.uint8]",
    "PIL.Image.Image",
    Image,
    str,
    os.PathLike[str],
    bytes,
    bytearray,
    memoryview,
    BinaryIO,
]

_FILES = io.BufferedIOBase, io.RawIOBase
_KINDS = Image, str, os.PathLike, bytes, bytearray, memoryview, *_FILES
_FORMAT_BYTES = 32


def is_pillow(value: object) -> TypeGuard[PIL.Image.Image]:
    """Pillow is optional, and whoever has one of its images has imported it."""
    return isinstance(value, getattr(sys.modules.get("PIL.Image"), "Image", ()))


def is_path(value: object) -> TypeGuard[str | os.PathLike[str]]:
    return isinstance(value, str | os.PathLike)


def is_several(value: object) -> TypeGuard[Iterable[Picture]]:
    """Whether it is a list of pictures, a generator, or an array of [count, height, width, 3]."""
    if hasattr(value, "ndim") and not isinstance(value, memoryview):
        return bool(value.ndim == 4)
    one = isinstance(value, str | bytes | bytearray | memoryview | Mapping | io.IOBase)
    return isinstance(value, Iterable) and not one


def load(picture: object) -> tuple[Any, str | None]:
    """What `Manager.send` takes for it, and the name of its file."""
    if is_path(picture):
        return _read(os.fspath(picture)), os.fspath(picture)
    if isinstance(picture, _FILES):
        name = getattr(picture, "name", None)
        return picture.read(), name if isinstance(name, str) else None
    if is_pillow(picture):
        return from_pillow(picture), os.fsdecode(getattr(picture, "filename", "")) or None
    check_kind(picture)
    return picture, None


def check_kind(picture: object) -> None:
    """Raises unless it is a picture, and reads nothing."""
    if isinstance(picture, np.ndarray):
        check_pixels(picture)
    elif not (isinstance(picture, _KINDS) or is_pillow(picture)):
        raise TypeError(
            "a picture is an array, a Pillow image, a fovea.Image, a path, bytes or a binary "
            f"file, not {type(picture).__name__}"
        )


def _read(path: str) -> bytes:
    if "://" not in path and not os.path.isdir(path):
        with open(path, "rb") as file:
            head = file.read(_FORMAT_BYTES)
            if c.fv_picture_format(ffi.from_buffer(head), len(head)) or not _is_video(path):
                return head + file.read()
    raise InvalidError(
        "a video, a folder or a URL is no picture; give it to run(), and not among pictures"
    )


def _is_video(path: str) -> bool:
    import mimetypes

    return (mimetypes.guess_type(path)[0] or "").startswith("video/")


def from_pillow(picture: PIL.Image.Image) -> Image:
    """As the library would read its file: upright, and white where it is transparent."""
    import PIL.Image
    import PIL.ImageOps

    picture = PIL.ImageOps.exif_transpose(picture)
    if picture.mode[0] in "IF":
        # Pillow would clip these at 255, where the library scales them by their values.
        deep, file = np.asarray(picture), io.BytesIO()
        PIL.Image.fromarray(deep.astype(deep.dtype.newbyteorder("="))).save(file, "TIFF")
        return Image.decode(file.getvalue())
    if picture.mode in ("RGBA", "RGBa", "LA", "La", "P", "PA") or "transparency" in picture.info:
        picture = picture.convert("LA") if picture.mode == "La" else picture
        white = PIL.Image.new("RGBA", picture.size, "white")
        picture = PIL.Image.alpha_composite(white, picture.convert("RGBA"))
    if picture.mode not in ("L", "RGB"):
        picture = picture.convert("L" if picture.mode == "1" else "RGB")
    return Image.from_array(np.asarray(picture), "rgb")
