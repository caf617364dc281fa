"""A packet as the application sees it. Each part is read from the library when first asked for."""

from __future__ import annotations

import ctypes
import itertools
import json
import math
import os
from collections.abc import Callable, Iterator, Mapping
from datetime import datetime, timezone
from functools import cached_property
from typing import Any

from . import _structs as s
from ._arrays import read_transform, view_tensor
from ._errors import InvalidError
from ._image import Image, share_image
from ._library import Handle, c, decode, decode_optional, take_text
from ._numpy import NDArray, np
from ._records import Box, Classification, ClassMap, Event, Inference, Keypoint, Mask, Object, Shape


class Result:
    """One frame and all that is known about it. It stays valid after its stream has gone."""

    def __init__(self, packet: Handle) -> None:
        """Private: results come from `run`, managers and tickets."""
        self._packet = packet
        frame = c.fv_packet_frame(packet).contents
        self.stream: str = os.fsdecode(frame.stream)
        self.source: str | None = None if frame.source is None else os.fsdecode(frame.source)
        # None in a result that only carries events, as when a camera is silent.
        self.frame: int | None = frame.index if frame.index >= 0 else None
        self.time: float | None = _known(frame.time)
        self.duration: float | None = frame.duration or None
        self.utc: datetime | None = (
            datetime.fromtimestamp(frame.utc, timezone.utc) if frame.utc else None
        )
        self.discontinuity: bool = frame.discontinuity
        self.skipped: bool = frame.skipped
        # A detector looked, so no objects means that there are none.
        self.searched: bool = frame.searched
        self.error: str | None = decode_optional(frame.error)
        # It carries the events that steps raised as the stream ended.
        self.last: bool = frame.last

    @cached_property
    def image(self) -> Image | None:
        """The source image, which coordinates refer to. A corrupt picture's result has none."""
        address = c.fv_packet_source_image(self._packet)
        return share_image(address) if address else None

    @cached_property
    def current_image(self) -> Image | None:
        """As the last step left it: resized, filtered or drawn on."""
        address = c.fv_packet_image(self._packet, None)
        return share_image(address) if address else None

    @property
    def current_to_source(self) -> NDArray[np.float64]:
        """The 3x3 map from `current_image` to `image`."""
        transform = s.fv_transform()
        found = c.fv_packet_image(self._packet, transform)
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
        for pointer in _each(c.fv_packet_object, self._packet):
            found, parent = _read_object(pointer, self), by_id.get(pointer.contents.parent)
            (parent.children if parent else outermost).append(found)
            by_id[found.id] = found
        return outermost

    @cached_property
    def classes(self) -> list[Classification]:
        """What classifiers made of the whole frame, each one's best first."""
        return [_read_class(item.contents) for item in _each(c.fv_packet_class, self._packet)]

    @cached_property
    def embeddings(self) -> Mapping[str, NDArray[np.float32]]:
        """Those of the whole frame, by their models' names."""
        return _read_embeddings(c.fv_packet_embedding, self._packet)

    @cached_property
    def events(self) -> list[Event]:
        return [_read_event(item.contents) for item in _each(c.fv_packet_event, self._packet)]

    @cached_property
    def shapes(self) -> list[Shape]:
        return [_read_shape(item.contents) for item in _each(c.fv_packet_shape, self._packet)]

    @cached_property
    def payloads(self) -> dict[str, bytes]:
        """What steps such as `encode` made, by their names."""
        found = (item.contents for item in _each(c.fv_packet_payload, self._packet))
        return {decode(item.step): ctypes.string_at(item.bytes, item.byte_count) for item in found}

    @cached_property
    def class_map(self) -> ClassMap | None:
        pointer = c.fv_packet_class_map(self._packet)
        if not pointer:
            return None
        found = pointer.contents
        labels = [decode(label) for label in found.labels[: found.label_count]]
        return ClassMap(share_image(found.image).planes[0], labels, read_transform(found.to_source))

    @cached_property
    def inferences(self) -> list[Inference]:
        """The raw outputs that no step, such as `boxes`, has used up."""
        return [_read_inference(item) for item in _each(c.fv_packet_inference, self._packet)]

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

    def __repr__(self) -> str:
        outcome = f"error={self.error!r}" if self.error else f"objects={len(self.objects)}"
        return f"<fovea.Result stream={self.stream!r} frame={self.frame} {outcome}>"


def _each(getter: Callable[[Any, int], Any], owner: object) -> Iterator[Any]:
    """The pointers that a getter by index gives before NULL."""
    return itertools.takewhile(bool, (getter(owner, index) for index in itertools.count()))


def _known(number: float) -> float | None:
    return None if math.isnan(number) else number


def _class_id(number: int) -> int | None:
    return number if number >= 0 else None


def _read_box(box: s.fv_box) -> Box:
    return Box(box.x0, box.y0, box.x1, box.y1)


def _read_class(found: s.fv_attribute) -> Classification:
    name, label = decode_optional(found.name), decode_optional(found.label)
    value = found.value if label is None else None
    return Classification(name, label, _class_id(found.class_id), found.score, value)


def _read_mask(mask: s.fv_mask, result: Result) -> Mask:
    runs = ctypes.string_at(mask.runs, mask.count * ctypes.sizeof(s.fv_mask_run))
    return Mask(result.width or 0, result.height or 0, c.fv_mask_area(mask), runs)


def _read_embeddings(
    getter: Callable[[Any, int], Any], owner: object
) -> dict[str, NDArray[np.float32]]:
    found = (item.contents for item in _each(getter, owner))
    return {
        decode(item.name): np.ctypeslib.as_array(item.values, (item.count,)).copy()
        for item in found
    }


def _read_object(pointer: Any, result: Result) -> Object:
    found = pointer.contents
    mask, corners = c.fv_object_mask(pointer), c.fv_object_corners(pointer)
    limbs = _each(c.fv_object_limb, pointer) if found.keypoint_count else ()
    points = found.keypoints[: found.keypoint_count]
    attributes = (item.contents for item in _each(c.fv_object_attribute, pointer))
    return Object(
        id=found.id,
        label=decode(found.label or b""),
        class_id=_class_id(found.class_id),
        score=found.score,
        box=_read_box(found.box),
        track=found.track or None,
        predicted=found.predicted,
        attributes={
            decode(item.name): item.value if item.label is None else _read_class(item)
            for item in attributes
        },
        keypoints=[Keypoint(point.x, point.y, _known(point.score)) for point in points],
        children=[],
        mask=_read_mask(mask.contents, result) if mask else None,
        corners=[(point.x, point.y) for point in corners[:4]] if corners else None,
        skeleton=[(getattr(limb.contents, "from"), limb.contents.to) for limb in limbs],
        embeddings=_read_embeddings(c.fv_object_embedding, pointer),
    )


def _read_event(event: s.fv_event) -> Event:
    return Event(
        type=decode(event.type),
        step=decode_optional(event.step),
        name=decode_optional(event.name),
        track=event.track or None,
        label=decode_optional(event.label),
        data=json.loads(event.data or b"{}"),
    )


def _read_shape(shape: s.fv_shape) -> Shape:
    points = [(point.x, point.y) for point in shape.points[: shape.point_count]]
    return Shape(s.SHAPE_KINDS[shape.kind], points, decode_optional(shape.caption), shape.active)


def _read_inference(pointer: Any) -> Inference:
    found, owner = pointer.contents, Handle(c.fv_inference_unref, c.fv_inference_ref(pointer))
    return Inference(
        model=decode(c.fv_model_name(found.model)) if found.model else None,
        tensors={
            decode_optional(tensor.name) or str(position): view_tensor(owner, tensor)
            for position, tensor in enumerate(found.tensors[: found.tensor_count])
        },
        input_width=found.input_width,
        input_height=found.input_height,
        content=_read_box(found.content),
        to_source=read_transform(found.to_source),
        parent=found.parent or None,
        step=decode_optional(found.step),
    )
