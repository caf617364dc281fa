"""Python's pictures, arrays and tensors as the library's input."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, Union

from ._arrays import DTYPES
from ._detections import packet_of
from ._errors import InvalidError
from ._image import Image
from ._library import Pointer, c, encode, ffi, new
from ._numpy import NDArray, np
from ._pictures import from_pillow, is_pillow

if TYPE_CHECKING:
    import PIL.Image

Tensors = Mapping[str, "NDArray[Any]"] | Sequence["NDArray[Any]"]
# A picture's file, an image, an array of pixels, or tensors by name or by position.
Sendable = Union[
    bytes, bytearray, memoryview, Image, "PIL.Image.Image", "NDArray[np.uint8]", Tensors
]

_DTYPE_NUMBERS = {name: number for number, name in DTYPES.items()}


class Input:
    """An `fv_input`, with whatever it points into."""

    def __init__(
        self,
        data: Sendable,
        format: Literal["bgr", "rgb"],
        source: str | os.PathLike[str] | None,
        time: float | None,
        tensors: Tensors | None = None,
        detections: object = None,
    ) -> None:
        self.struct = new(
            "fv_input",
            source=None if source is None else encode(source),
            has_time=time is not None,
            time=time or 0,
        )
        self._borrowed: list[object] = []
        if isinstance(data, np.ndarray):
            data = Image.from_array(data, format)
        elif is_pillow(data):
            data = from_pillow(data)
        if isinstance(data, Image):
            self._borrowed.append(data)
            self.struct.image = data._handle
        elif isinstance(data, bytes | bytearray | memoryview):
            picture = ffi.from_buffer(data)
            self.struct.bytes, self.struct.byte_count = self._lend(picture), len(picture)
        elif isinstance(data, Mapping | list | tuple) and not tensors:
            self._set_tensors(data)
        else:
            raise TypeError(
                f"cannot send {type(data).__name__}; send a picture's bytes, as from "
                "Path.read_bytes(), an array of pixels, an Image, or a dict or list of tensors"
            )
        if tensors:
            self._set_tensors(tensors)
        if detections is not None:
            size = (data.height, data.width) if isinstance(data, Image) else None
            self.struct.objects = self._lend(packet_of(detections, size))

    def _lend(self, memory: Pointer) -> Pointer:
        self._borrowed.append(memory)
        return memory

    def _set_tensors(self, given: Tensors) -> None:
        named = given.items() if isinstance(given, Mapping) else ((None, item) for item in given)
        tensors = [self._tensor(name, array) for name, array in named]
        self.struct.tensors = self._lend(ffi.new("fv_tensor[]", tensors))
        self.struct.tensor_count = len(tensors)

    def _tensor(self, name: str | None, given: NDArray[Any]) -> Pointer:
        array = np.asarray(given)
        if array.dtype.name not in _DTYPE_NUMBERS or array.ndim > c.FV_MAX_RANK:
            raise InvalidError(
                f"a tensor cannot be {array.dtype.name} {list(array.shape)}; give it at most "
                f"{c.FV_MAX_RANK} axes, and one of the types {', '.join(_DTYPE_NUMBERS)}"
            )
        dense = np.ascontiguousarray(array, array.dtype.newbyteorder("="))
        tensor = new(
            "fv_tensor",
            name=None if name is None else encode(name),
            dtype=_DTYPE_NUMBERS[array.dtype.name],
            rank=array.ndim,
            shape=array.shape,
            data=ffi.from_buffer(dense),
        )
        return self._lend(tensor)[0]
