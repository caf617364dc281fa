"""A packet as the application sees it. Each part is read from the library when first asked for."""

from __future__ import annotations

import json
import math
from collections.abc import Callable, Iterable, Mapping
from datetime import datetime, timezone
from functools import cached_property
from typing import Any, NoReturn

from . import _interop
from ._arrays import read_transform, view_tensor
from ._errors import InvalidError
from ._image import Image, share_image
from ._library import (
    Pointer,
    c,
    check,
    decode,
    decode_path,
    each,
    encode,
    ffi,
    own,
    peek,
    take,
    take_text,
    text,
    words,
)
from ._numpy import NDArray, np
from ._pipeline import to_yaml
from ._records import Box, Classification, ClassMap, Event, Inference, Keypoint, Mask, Object, Shape

_USUAL_OBJECTS = 64
_SHAPE_KINDS = words("fv_shape_kind", "FV_SHAPE_")


class Result:
    """One frame and all that is known about it. It stays valid after its stream has gone."""

    def __init__(self, packet: Pointer) -> None:
        """Private: results come from `run`, managers and tickets."""
        self._packet = packet

    @cached_property
    def _frame(self) -> Pointer:
        return peek.fv_packet_frame(self._packet)

    @property
    def stream(self) -> str:
        return decode_path(self._frame.stream)

    @property
    def source(self) -> str | None:
        return decode_path(self._frame.source) if self._frame.source else None

    @property
    def frame(self) -> int | None:
        """None in a result that only carries events, as when a camera is silent."""
        return self._frame.index if self._frame.index >= 0 else None

    @property
    def time(self) -> float | None:
        return _known(self._frame.time)

    @property
    def duration(self) -> float | None:
        return self._frame.duration or None

    @property
    def utc(self) -> datetime | None:
        return datetime.fromtimestamp(self._frame.utc, timezone.utc) if self._frame.utc else None

    @property
    def discontinuity(self) -> bool:
        return bool(self._frame.discontinuity)

    @property
    def skipped(self) -> bool:
        return bool(self._frame.skipped)

    @property
    def searched(self) -> bool:
        """A detector looked, so no objects means that there are none."""
        return bool(self._frame.searched)

    @property
    def error(self) -> str | None:
        return text(self._frame.error)

    @property
    def last(self) -> bool:
        """It carries the events that steps raised as the stream ended."""
        return bool(self._frame.last)

    @cached_property
    def image(self) -> Image | None:
        """The source image, which coordinates refer to. A corrupt picture's result has none."""
        address = peek.fv_packet_source_image(self._packet)
        return share_image(address) if address else None

    @cached_property
    def current_image(self) -> Image | None:
        """As the last step left it: resized, filtered or drawn on."""
        address = peek.fv_packet_image(self._packet, 0)
        return share_image(address) if address else None

    @property
    def current_to_source(self) -> NDArray[np.float64]:
        """The 3x3 map from `current_image` to `image`."""
        transform = ffi.new("fv_transform *")
        found = peek.fv_packet_image(self._packet, transform)
        return read_transform(transform) if found else np.eye(3)

    @property
    def width(self) -> int | None:
        return self.image.width if self.image else None

    @property
    def height(self) -> int | None:
        return self.image.height if self.image else None

    @cached_property
    def objects(self) -> list[Object]:
        """Those of the whole frame. What was found within one is among its `children`."""
        outermost: list[Object] = []
        by_id: dict[int, Object] = {}
        for item in each(peek.fv_packet_object, self._packet):
            found, parent = read_object(item, self), by_id.get(item.parent)
            (parent.children if parent else outermost).append(found)
            by_id[found.id] = found
        return outermost

    # The same objects as arrays, with a row for each of `objects`.

    @cached_property
    def _table(self) -> tuple[Pointer, NDArray[np.float32]]:
        capacity = _USUAL_OBJECTS
        while True:
            objects, boxes = ffi.new("fv_object *[]", capacity), np.empty((capacity, 4), "f")
            rows = ffi.from_buffer("fv_box[]", boxes)
            count = c.fv_packet_outermost(self._packet, objects, rows, capacity)
            if count <= capacity:
                return objects, boxes[:count]
            capacity = count

    @property
    def _outermost(self) -> Iterable[Pointer]:
        return _items(self._table[0], len(self.boxes))

    @property
    def boxes(self) -> NDArray[np.float32]:
        """[objects, 4], as x0, y0, x1, y1."""
        return self._table[1]

    @cached_property
    def scores(self) -> NDArray[np.float32]:
        return np.array([item.score for item in self._outermost], np.float32)

    @cached_property
    def labels(self) -> list[str]:
        return [decode(item.label) for item in self._outermost]

    @cached_property
    def class_ids(self) -> NDArray[np.int64]:
        """-1 for an object that has none."""
        return np.array([item.class_id for item in self._outermost], np.int64)

    @cached_property
    def track_ids(self) -> NDArray[np.int64]:
        """-1 for an object that has none."""
        return np.array([item.track or -1 for item in self._outermost], np.int64)

    # Each of these is None if there are objects and none of them has one. Missing numbers are NaN.

    @cached_property
    def masks(self) -> NDArray[np.bool_] | None:
        """[objects, height, width], and all false for an object that has none."""
        rows = [found.mask and found.mask.to_array() for found in self.objects]
        return _stack(rows, (self.height or 0, self.width or 0), np.False_)

    @cached_property
    def keypoints(self) -> NDArray[np.float32] | None:
        """[objects, keypoints, 3], as x, y and score."""
        return _stack([found.keypoints or None for found in self.objects], (0, 3), _nan())

    @cached_property
    def corners(self) -> NDArray[np.float32] | None:
        """[objects, 4, 2], of oriented boxes."""
        return _stack([found.corners for found in self.objects], (4, 2), _nan())

    @cached_property
    def object_embeddings(self) -> NDArray[np.float32] | None:
        """[objects, length]. Raises InvalidError if they are from several models."""
        names = {name for found in self.objects for name in found.embeddings}
        if len(names) > 1:
            raise InvalidError(f"there are embeddings of {sorted(names)}; read them from `objects`")
        rows = [next(iter(found.embeddings.values()), None) for found in self.objects]
        return _stack(rows, (0,), _nan())

    @property
    def embedding(self) -> NDArray[np.float32] | None:
        """That of the whole frame, for the usual stream with one model."""
        if len(self.embeddings) > 1:
            raise InvalidError("this result has several embeddings; read its `embeddings`")
        return next(iter(self.embeddings.values()), None)

    @cached_property
    def meta(self) -> Mapping[str, Any]:
        """The frame's metadata of plugins' own types, as it is in the JSON line."""
        return _read_meta(peek.fv_packet_meta_to_json(self._packet))

    @cached_property
    def classes(self) -> list[Classification]:
        """What classifiers made of the whole frame, each one's best first."""
        return [_read_class(item) for item in each(peek.fv_packet_class, self._packet)]

    @cached_property
    def embeddings(self) -> Mapping[str, NDArray[np.float32]]:
        """Those of the whole frame, by their models' names."""
        return _read_embeddings(peek.fv_packet_embedding, self._packet)

    @cached_property
    def events(self) -> list[Event]:
        return [_read_event(item) for item in each(peek.fv_packet_event, self._packet)]

    @cached_property
    def shapes(self) -> list[Shape]:
        return [_read_shape(item) for item in each(peek.fv_packet_shape, self._packet)]

    @cached_property
    def payloads(self) -> dict[str, bytes]:
        """What steps such as `encode` made, by their names."""
        found = each(peek.fv_packet_payload, self._packet)
        return {decode(item.step): _read_bytes(item.bytes, item.byte_count) for item in found}

    @cached_property
    def class_map(self) -> ClassMap | None:
        found = peek.fv_packet_class_map(self._packet)
        if not found:
            return None
        labels = [decode(label) for label in _items(found.labels, found.label_count)]
        return ClassMap(share_image(found.image).planes[0], labels, read_transform(found.to_source))

    @cached_property
    def inferences(self) -> list[Inference]:
        """The raw outputs that no step, such as `boxes`, has used up."""
        return [read_inference(item) for item in each(peek.fv_packet_inference, self._packet)]

    @property
    def tensors(self) -> Mapping[str, NDArray[Any]]:
        """Those of the one inference, for the usual stream with one model."""
        if len(self.inferences) > 1:
            raise InvalidError("this result has several sets of tensors; read its `inferences`")
        return self.inferences[0].tensors if self.inferences else {}

    def to_json(self) -> str:
        """The line that `write_json` writes, with no newline."""
        return take_text(c.fv_packet_to_json(self._packet))

    def to_dict(self) -> dict[str, Any]:
        """That line's keys and values."""
        parsed: dict[str, Any] = json.loads(self.to_json())
        return parsed

    def to_pandas(self) -> Any:
        """A DataFrame with a row for each object and child, or for each of the frame's classes."""
        return _interop.to_pandas(self)

    def to_supervision(self) -> Any:
        """The `objects`, as a `supervision.Detections`."""
        return _interop.to_supervision(self)

    def plot(self, **options: Any) -> Image:
        """The source image as the step `draw` paints it. The options are that step's properties."""
        if self.image is None:
            raise InvalidError(f"this result has no image{f': {self.error}' if self.error else ''}")
        step = encode(to_yaml({"draw": options}))
        with take(c.fv_harness_new, step, ffi.NULL, release=c.fv_harness_free) as harness:
            check(c.fv_harness_push(harness, c.fv_packet_copy(self._packet)))
            drawn = take(c.fv_harness_pull, harness, release=c.fv_packet_free)
        return share_image(peek.fv_packet_image(drawn, 0))

    def _repr_jpeg_(self) -> bytes | None:
        """Jupyter's picture of it: what a model made of the image, or else what was found in it."""
        if self.image is None or self.current_image is None:
            return None
        found = self.searched or self.objects or self.classes or self.class_map or self.shapes
        return (self.plot() if found else self.current_image)._repr_jpeg_()

    def __reduce__(self) -> NoReturn:
        raise TypeError("a result is the library's memory; copy to_dict() or the arrays instead")

    def __repr__(self) -> str:
        outcome = f"error={self.error!r}" if self.error else f"objects={len(self.objects)}"
        return f"<fovea.Result stream={self.stream!r} frame={self.frame} {outcome}>"


def _nan() -> np.float32:
    return np.float32(math.nan)


def _stack(rows: list[Any], empty: tuple[int, ...], missing: Any) -> NDArray[Any] | None:
    """A row that is None, or shorter than the others, is filled with `missing`."""
    shapes = [np.shape(row) for row in rows if row is not None]
    if rows and not shapes:
        return None
    stacked = np.full((len(rows), *max(shapes, default=empty)), missing)
    for target, row in zip(stacked, rows, strict=True):
        if row is not None:
            target[: len(row)] = np.asarray(row, stacked.dtype)
    return stacked


def _read_meta(written: Pointer) -> dict[str, Any]:
    return json.loads(take_text(written)) if written else {}


def _items(first: Pointer, count: int) -> Iterable[Pointer]:
    return first[0:count] if count else ()


def _read_bytes(first: Pointer, count: int) -> bytes:
    return bytes(ffi.buffer(first, count)) if count else b""


def _known(number: float) -> float | None:
    return None if math.isnan(number) else number


def _class_id(number: int) -> int | None:
    return number if number >= 0 else None


def _read_box(box: Pointer) -> Box:
    return Box(box.x0, box.y0, box.x1, box.y1)


def _read_class(found: Pointer) -> Classification:
    name, label = text(found.name), text(found.label)
    value = found.value if label is None else None
    return Classification(name, label, _class_id(found.class_id), found.score, value)


def _read_mask(mask: Pointer, result: Result) -> Mask:
    runs = _read_bytes(mask.runs, mask.count * ffi.sizeof("fv_mask_run"))
    numbers = memoryview(runs).cast("i")
    area = sum(numbers[2::3]) - sum(numbers[1::3])
    return Mask(result.width or 0, result.height or 0, area, runs)


def _read_embeddings(
    getter: Callable[[Any, int], Any], owner: object
) -> dict[str, NDArray[np.float32]]:
    return {
        decode(item.name): np.frombuffer(ffi.buffer(item.values, 4 * item.count), np.float32).copy()
        for item in each(getter, owner)
    }


def read_object(found: Pointer, result: Result) -> Object:
    mask, corners = peek.fv_object_mask(found), peek.fv_object_corners(found)
    limbs = each(peek.fv_object_limb, found) if found.keypoint_count else ()
    points = _items(found.keypoints, found.keypoint_count)
    attributes = each(peek.fv_object_attribute, found)
    return Object(
        id=found.id,
        label=decode(found.label),
        class_id=_class_id(found.class_id),
        score=found.score,
        box=_read_box(found.box),
        track=found.track or None,
        predicted=found.predicted,
        attributes={
            decode(item.name): _read_class(item) if item.label else item.value
            for item in attributes
        },
        keypoints=[Keypoint(point.x, point.y, _known(point.score)) for point in points],
        children=[],
        mask=_read_mask(mask, result) if mask else None,
        corners=[(point.x, point.y) for point in corners[0:4]] if corners else None,
        skeleton=[(getattr(limb, "from"), limb.to) for limb in limbs],
        embeddings=_read_embeddings(peek.fv_object_embedding, found),
        meta=_read_meta(peek.fv_object_meta_to_json(found)),
    )


def _read_event(event: Pointer) -> Event:
    return Event(
        type=decode(event.type),
        step=text(event.step),
        name=text(event.name),
        track=event.track or None,
        label=text(event.label),
        data=json.loads(decode(event.data) or "{}"),
    )


def _read_shape(shape: Pointer) -> Shape:
    points = [(point.x, point.y) for point in _items(shape.points, shape.point_count)]
    return Shape(_SHAPE_KINDS[shape.kind], points, text(shape.caption), shape.active)


def read_inference(found: Pointer) -> Inference:
    owner = own(peek.fv_inference_ref(found), c.fv_inference_unref)
    return Inference(
        model=decode(peek.fv_model_name(found.model)) if found.model else None,
        tensors={
            text(tensor.name) or str(position): view_tensor(owner, tensor)
            for position, tensor in enumerate(_items(found.tensors, found.tensor_count))
        },
        input_width=found.input_width,
        input_height=found.input_height,
        content=_read_box(found.content),
        to_source=read_transform(found.to_source),
        parent=found.parent or None,
        step=text(found.step),
    )
