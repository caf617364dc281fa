"""An element's product as a protobuf message, made from the packet as its step left it."""

from __future__ import annotations

import json
import re
from collections import OrderedDict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from .._arrays import DTYPES
from .._image import Image
from .._library import c, check, each, encode, ffi, new, own, peek, take
from .._numpy import NDArray, np
from .._records import Box, Classification, Inference, Object
from .._result import Result

FRAME_KEY = "ReservedFrameInfo"
_DATA_TYPES = {"float32": 0, "float16": 1, "int8": 2, "int32": 3, "uint8": 4, "int64": 9}
_PIXEL_FORMATS = {"gray8": 0, "nv12": 1, "rgb": 12, "bgr": 13}
_MOST_TRACKS = 10_000


@dataclass(frozen=True)
class Product:
    """Where one key's is; see fv_pipeline_dialect_notes()."""

    record: str
    step: str
    of: str = ""
    color: Any = "bgr"
    pad: tuple[float, ...] = (0, 0, 0)  # red, green, blue


class Life(NamedTuple):
    age: int
    hits: int


class Tracks:
    """mxVision counts each track's frames."""

    def __init__(self) -> None:
        self._frames = 0
        self._seen: OrderedDict[int, tuple[int, int]] = OrderedDict()  # its first frame, its hits

    def advance(self, result: Result) -> dict[int, Life]:
        self._frames += 1
        lives = {}
        for track in {found.track for found in _flattened(result.objects) if found.track}:
            first, hits = self._seen.pop(track, (self._frames, 0))
            self._seen[track] = first, hits + 1
            lives[track] = Life(self._frames - first + 1, hits + 1)
        while len(self._seen) > _MOST_TRACKS:
            self._seen.popitem(last=False)
        return lives


@dataclass
class Metadata:
    """One frame's products."""

    result: Result
    products: Mapping[str, Product]
    channel: int
    lives: Mapping[int, Life]

    def message(self, key: str) -> Any:
        """None if the element made nothing, as when it found no object."""
        import MxpiDataType_pb2 as types

        if key == FRAME_KEY:
            return types.MxpiFrameInfo(channelId=self.channel, frameId=self.result.frame)
        product, left = self.products[key], self._snapshot(key)
        if left is None:
            return None
        match product.record:
            case "tensors":
                made = types.MxpiTensorPackageList(tensorPackageVec=_packages(left, product))
            case "image" | "view":
                made = types.MxpiVisionList(visionVec=_visions(left, product))
            case "tracks":
                made = types.MxpiTrackLetList(trackLetVec=self._tracklets(left, product))
            case "classes" | "text" | "attributes":
                made = self._answers(types, key, left)
            case _:
                made = _dumped(types, left, product.record)
                for found in made.objectVec if product.record == "objects" else ():
                    box = scaled(Box(found.x0, found.y0, found.x1, found.y1), left)
                    found.x0, found.y0, found.x1, found.y1 = box
        return made if made.ListFields() else None

    def _snapshot(self, key: str) -> Result | None:
        packet = c.fv_packet_snapshot(self.result._packet, encode(self.products[key].step))
        if not packet:
            return None
        left = Result(own(c.fv_packet_copy(packet), c.fv_packet_free))
        return None if left.skipped else left

    def _members(self, left: Result, product: Product) -> Iterator[tuple[Object, list[Any]]]:
        """The objects that it was made of, each with the header that points at it."""
        parents = self._snapshot(product.of) if product.of in self.products else None
        if parents is None:
            return
        now = {found.id: found for found in _flattened(left.objects)}
        outermost = {found.id for found in parents.objects}
        nested = self.products[product.of].record == "children"
        listed = [it for it in _flattened(parents.objects) if (it.id in outermost) != nested]
        for member, found in enumerate(listed):
            if found.id in now:
                yield now[found.id], [{"dataSource": product.of, "memberId": member}]

    def _tracklets(self, left: Result, product: Product) -> Iterator[dict[str, Any]]:
        for found, header in self._members(left, product):
            if found.track and found.track in self.lives:
                age, hits = self.lives[found.track]
                flag = int(hits > 1)  # new, or tracked
                yield dict(
                    headerVec=header, trackId=found.track, age=age, hits=hits, trackFlag=flag
                )

    def _answers(self, types: Any, key: str, left: Result) -> Any:
        product = self.products[key]
        answers: list[tuple[Classification, list[Any]]] = [
            (answer, header)
            for found, header in self._members(left, product)
            for name, answer in found.attributes.items()
            if isinstance(answer, Classification) and key in (name, name.rpartition("#")[0])
        ]
        if not product.of:
            of_classes = product.record == "classes"
            answers = [(it, []) for it in left.classes if (it.class_id is not None) == of_classes]
        if product.record == "text":
            texts = [dict(headerVec=header, text=[it.label]) for it, header in answers]
            return types.MxpiTextsInfoList(textsInfoVec=texts)
        if product.record == "attributes":
            attributes = [
                dict(headerVec=header, attrName="label", attrValue=it.label, confidence=it.score)
                for it, header in answers
            ]
            return types.MxpiAttributeList(attributeVec=attributes)
        classes = [
            dict(headerVec=header, classId=it.class_id, className=it.label, confidence=it.score)
            for it, header in answers
        ]
        return types.MxpiClassList(classVec=classes)


def _flattened(objects: list[Object]) -> Iterator[Object]:
    for found in objects:
        yield found
        yield from _flattened(found.children)


def _dumped(types: Any, left: Result, record: str) -> Any:
    """Through the step that writes mxVision's JSON, so that the two forms agree."""
    from google.protobuf import json_format

    step = encode(json.dumps({"mxvision_json": {"dump": {"key": record}}}))
    with take(c.fv_harness_new, step, ffi.NULL, release=c.fv_harness_free) as harness:
        check(c.fv_harness_push(harness, c.fv_packet_copy(left._packet)))
        written = Result(take(c.fv_harness_pull, harness, release=c.fv_packet_free))
    [payload] = written.payloads.values()
    [entry] = json.loads(payload)["metaData"]
    return json_format.Parse(entry["content"], getattr(types, entry["protoDataType"])())


def batch_note(sent: int, batch: int) -> str | None:
    """A frame's `source`, if it is a batch of which the first packages were sent."""
    return f"{sent} of a batch of {batch}" if batch > 1 else None


def scale_note(scale: float) -> str:
    """A frame's `source`, if its tensor was made of a picture that many times as large."""
    return f"to be scaled by {scale}"


def scaled(box: Box, result: Result) -> Box:
    """In that picture's pixels."""
    noted = re.fullmatch(r"to be scaled by ([\d.e+-]+)", result.source or "")
    return Box(*(side * float(noted[1]) for side in box)) if noted else box


def _members_of_batch(arrays: list[NDArray[Any]], source: str | None) -> list[list[NDArray[Any]]]:
    noted = re.fullmatch(r"(\d+) of a batch of (\d+)", source or "")
    sent, batch = map(int, noted.groups()) if noted else (1, 1)
    if batch == 1 or any(not array.ndim or len(array) % batch for array in arrays):
        return [arrays]
    parts = [np.split(array, batch) for array in arrays]
    return [[part[member] for part in parts] for member in range(sent)]


def _packages(left: Result, product: Product) -> Iterator[dict[str, Any]]:
    members = []
    pointers = each(peek.fv_packet_inference, left._packet)
    for inference, pointer in zip(left.inferences, pointers, strict=True):
        if inference.step != product.step:
            continue
        declared = c.fv_model_declared(pointer.model).outputs
        # The library widens half precision, and a script reads what the model gives.
        arrays = [
            array.astype(DTYPES[declared[at].dtype], copy=False)
            for at, array in enumerate(inference.tensors.values())
        ]
        members += _members_of_batch(arrays, left.source)
    for member, arrays in enumerate(members):
        tensors = [
            dict(
                tensorShape=array.shape,
                tensorDataType=_DATA_TYPES[array.dtype.name],
                tensorDataSize=array.nbytes,
                dataStr=array.tobytes(),
            )
            for array in arrays
        ]
        yield dict(headerVec=[{"memberId": member}], tensorVec=tensors)


def _visions(left: Result, product: Product) -> Iterator[dict[str, Any]]:
    if left.image is None or left.current_image is None:
        return
    images = [left.current_image]
    if product.record == "view":
        made = [found for found in left.inferences if found.step == product.step]
        images = [_view(left.image, inference, product.pad) for inference in made]
    for image in images:
        first, *others = image.convert(product.color).planes
        if others:
            first = np.pad(first, [(0, side % 2) for side in first.shape], "edge")
        data = b"".join(plane.tobytes() for plane in (first, *others))
        info = dict(format=_PIXEL_FORMATS[product.color], width=image.width, height=image.height)
        info |= dict(widthAligned=first.shape[1], heightAligned=first.shape[0])
        yield dict(visionInfo=info, visionData=dict(dataSize=len(data), dataStr=data))


def _view(source: Image, inference: Inference, pad: tuple[float, ...]) -> Image:
    """What the model was shown, which was made in one pass with its input and not kept."""
    x0, y0, x1, y1 = map(round, inference.content)
    ends = (inference.to_source @ [[x0, x1], [y0, y1], [1, 1]]).round().clip(0).astype(int)
    (left, right), (top, bottom), _ = ends
    part = Image.from_array(source.bgr()[top:bottom, left:right])
    options, made = new("fv_resize_options", width=x1 - x0, height=y1 - y0), ffi.new("fv_image **")
    check(c.fv_image_resize(part._handle, options, made, ffi.NULL))
    shape = inference.input_height, inference.input_width, 3
    canvas: NDArray[np.uint8] = np.full(shape, pad[::-1], np.uint8)
    canvas[y0:y1, x0:x1] = Image(own(made[0], c.fv_image_unref)).bgr()
    return Image.from_array(canvas)
