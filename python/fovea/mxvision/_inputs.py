"""What a script sends, as pictures and tensors.

mxVision copies bytes into a model's input, and checks only their number. So scripts seldom say what
type they are, often give a false format, and the model has to tell.
"""

from __future__ import annotations

import math
import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from .._arrays import DTYPES, view_plane
from .._image import Image
from .._library import Pointer, c, check, ffi, logger, own
from .._numpy import NDArray, np
from ._types import Code, Data, Refusal, RoiBox, Text

NV21, RGB = 2, 12


class Declared(NamedTuple):
    """One of a model's inputs."""

    dtype: str
    shape: tuple[int, ...]  # -1 for a dynamic axis

    @classmethod
    def read(cls, tensor: Pointer) -> Declared:
        return cls(DTYPES[tensor.dtype], tuple(tensor.shape[0 : tensor.rank]))

    def takes(self, shape: tuple[int, ...]) -> bool:
        pairs = zip(self.shape, shape, strict=False)
        return len(shape) == len(self.shape) and all(own in (-1, given) for own, given in pairs)


@dataclass
class Raw:
    """Bytes, with what was said of them."""

    data: bytes
    shape: tuple[int, ...] = ()
    width: int = 0
    height: int = 0
    aligned: tuple[int, int] = (0, 0)  # the width and height with their padding
    format: int = 0
    resized: bool = False  # from a picture of another size, which the script wants results in
    packages: int = 1  # that it was joined from, one after the other


@dataclass
class Sent:
    """One call's data."""

    buffer: Raw | NDArray[Any] | None = None  # a picture's file, pixels or one tensor
    items: list[Raw | NDArray[Any]] = field(default_factory=list)  # pixels, or tensors
    boxes: list[RoiBox] = field(default_factory=list)


def from_data(data: Data, boxes: Iterable[RoiBox]) -> Sent:
    """Copies it, since the frame may have to wait for its other parts."""
    boxes = [RoiBox(box.x0, box.y0, box.x1, box.y1) for box in boxes]
    if isinstance(data, bytes | bytearray | memoryview):
        return Sent(Raw(bytes(data)), boxes=boxes)
    if isinstance(data, np.ndarray):
        return Sent(data.copy(), boxes=boxes)
    return Sent(items=[np.array(array) for array in data], boxes=boxes)


def from_messages(
    messages: Iterable[tuple[Text, bytes]], data: bytes = b"", info: bytes = b""
) -> Sent:
    """Each message is its type's name and its bytes. `info` is the MxpiVisionInfo of `data`."""
    sent = Sent(_pixels(data, _parse("MxpiVisionInfo", info)) if data else None)
    for kind, serialized in messages:
        name = os.fsdecode(kind).removeprefix("MxTools.")
        if name == "MxpiTensorPackageList":
            sent.items += _joined(_parse(name, serialized).tensorPackageVec)
        elif name == "MxpiVisionList":
            vision = _only(_parse(name, serialized).visionVec, name)
            sent.items.append(_pixels(vision.visionData.dataStr, vision.visionInfo))
        elif name == "MxpiObjectList":
            found = _parse(name, serialized).objectVec
            sent.boxes += [RoiBox(box.x0, box.y0, box.x1, box.y1) for box in found]
        elif name != "MxpiFrameInfo":
            raise Refusal(
                Code.FAILURE,
                f"no element takes a '{name}'; send MxTools.MxpiTensorPackageList, "
                "MxTools.MxpiVisionList or MxTools.MxpiObjectList",
            )
    return sent


def _parse(name: str, serialized: bytes) -> Any:
    from google.protobuf.message import DecodeError

    import MxpiDataType_pb2

    try:
        return getattr(MxpiDataType_pb2, name).FromString(serialized)
    except DecodeError:
        raise Refusal(Code.FAILURE, f"these bytes are no {name}; check the type's name") from None


def _joined(packages: Any) -> list[Raw]:
    """Each package is one member of a batch."""
    sizes = {tuple(len(tensor.dataStr) for tensor in package.tensorVec) for package in packages}
    if len(sizes) != 1:
        raise Refusal(Code.FAILURE, "send one tensor package, or several of the same sizes")
    joined = []
    for tensors in zip(*(package.tensorVec for package in packages), strict=True):
        shape = tuple(tensors[0].tensorShape)
        shape = (shape[0] * len(tensors), *shape[1:]) if shape else ()
        data = b"".join(tensor.dataStr for tensor in tensors)
        joined.append(Raw(data, shape, packages=len(tensors)))
    return joined


def _only(entries: Any, name: str) -> Any:
    if len(entries) != 1:
        raise Refusal(Code.FAILURE, f"this {name} has {len(entries)} entries; send one at a time")
    return entries[0]


def _pixels(data: bytes, info: Any) -> Raw:
    aligned = info.widthAligned, info.heightAligned
    sizes = {(step.widthSrc, step.heightSrc) for step in info.preprocessInfo}
    resized = bool(sizes - {(info.width, info.height), (0, 0)})
    return Raw(data, (), info.width, info.height, aligned, info.format, resized)


def filled(raw: Raw, declared: Declared | None) -> Raw:
    """With packages of zeros, up to the fixed batch of a model that takes more."""
    if declared is None or min(declared.shape, default=0) < 1:
        return raw
    batch, each = declared.shape[0], len(raw.data) // raw.packages
    size = math.prod(declared.shape) * np.dtype(declared.dtype).itemsize
    if raw.packages >= batch or each * batch != size or declared.takes(raw.shape):
        return raw
    return Raw(raw.data.ljust(size, b"\0"), packages=batch)


def to_tensor(raw: Raw, declared: Declared | None) -> NDArray[Any]:
    """If it cannot be that input, it stays bytes, and the frame's error says what would do."""
    data = np.frombuffer(raw.data, np.uint8)
    if declared is None or not data.size:
        return data
    dtype = np.dtype(declared.dtype)
    pictures = [(1, 3, raw.height, raw.width), (1, raw.height, raw.width, 3)]
    if declared.takes(raw.shape) and min(raw.shape, default=1) > 0:
        size, rest = divmod(data.size, math.prod(raw.shape))
        # An .om file is often compiled to take narrower numbers than its ONNX file.
        if not rest and (size == dtype.itemsize or (size in (2, 4, 8) and dtype.itemsize > 1)):
            return data.view(f"{dtype.kind}{size}").reshape(raw.shape).astype(dtype, copy=False)
    open_batch = [1 if side < 0 and axis == 0 else side for axis, side in enumerate(declared.shape)]
    for shape in (*filter(declared.takes, pictures), declared.shape, tuple(open_batch)):
        known = dtype.itemsize * abs(math.prod(shape))
        fits = known and data.size % known == 0 if shape.count(-1) == 1 else data.size == known
        if fits and shape.count(-1) <= 1:
            return data.view(dtype).reshape(shape)
    if len(declared.shape) == 4 and data.size == math.prod(declared.shape[1:]):
        logger.warning(
            "these bytes seem to be pixels; if the model was compiled with an AIPP file, give that "
            "the model's name and the suffix .aippconfig"
        )
    return data


def to_image(raw: Raw, declared: Declared | None) -> Image:
    """The number of bytes tells the format. Three channels keep their order, as if BGR."""
    data = np.frombuffer(raw.data, np.uint8)
    width, height = raw.width, raw.height
    if not (width and height):
        shape = raw.shape or (declared.shape if declared else ())
        sides = shape[-2:] if len(shape) < 3 or shape[-1] > 3 else shape[-3:-1]
        height, width = sides if len(sides) == 2 else (0, 0)
    across, down = max(raw.aligned[0], width), max(raw.aligned[1], height)
    for stride, rows in ((across, down), (width, height)) if min(width, height) > 0 else ():
        if data.size in (stride * rows, stride * rows * 3):
            return Image.from_array(data.reshape(rows, stride, -1)[:height, :width])
        if 2 * data.size == stride * rows * 3 and stride % 2 == rows % 2 == 0:
            return _from_nv12(data.reshape(-1, stride), rows, width, height, raw.format == NV21)
    raise Refusal(
        Code.FAILURE,
        f"{data.size} bytes are no {width}x{height} image; send uint8 BGR, NV12 or grey, with its "
        "size. If they are a tensor for a model with an AIPP file, rename that file",
    )


def _from_nv12(data: NDArray[Any], rows: int, width: int, height: int, swapped: bool) -> Image:
    """In full range, as Ascend's decoder and the usual AIPP matrix have it."""
    info = ffi.new("fv_image_info *", (c.FV_NV12, width, height, c.FV_BT601, c.FV_RANGE_FULL))
    made, pixels = ffi.new("fv_image **"), ffi.new("fv_pixels *")
    check(c.fv_image_new(info, made, pixels))
    handle = own(made[0], c.fv_image_unref)
    luma, chroma = (view_plane(handle, plane, writable=True) for plane in pixels.planes[0:2])
    pairs = data[rows:].reshape(rows // 2, -1, 2)[: chroma.shape[0], : chroma.shape[1]]
    luma[:], chroma[:] = data[:height, :width], pairs[..., ::-1] if swapped else pairs
    return Image(handle)
