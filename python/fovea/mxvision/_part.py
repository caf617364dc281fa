"""One native stream of an mxVision stream: its ports, its keys, and a frame from what was sent."""

from __future__ import annotations

import itertools
import json
import re
from collections import deque
from dataclasses import astuple
from typing import Any, NamedTuple

from .._image import Image
from .._library import c, check, decode_path, encode, ffi, text
from .._manager import Manager
from .._numpy import NDArray, np
from .._pipeline import Pipeline
from .._result import Result
from ._inputs import RGB, Declared, Raw, Sent, filled, to_image, to_tensor
from ._outputs import Metadata, Product, Tracks, batch_note, scale_note
from ._types import Code, Refusal

_PLACED = ("objects", "text_objects", "poses", "mask")
_DETECTOR_STEPS = 4  # input, infer, boxes and output


class Piece(NamedTuple):
    """One port's share of a frame."""

    picture: bytes | Image | NDArray[Any] | None
    tensors: list[Raw | NDArray[Any]]
    unique_id: int | None


class Part:
    """Its ports are in the order in which a frame is put together."""

    def __init__(self, manager: Manager, pipeline: Pipeline, name: str) -> None:
        self.name, self._manager = name, manager
        handle, index = pipeline._handle, pipeline.streams.index(name)
        steps: dict[int, str] = {}  # by their positions in the file
        info = ffi.new("fv_step_info *")
        while c.fv_pipeline_step_info(handle, index, len(steps), info):
            steps[info.position] = decode_path(info.name)
        self._step_count = len(steps)
        names = (c.fv_pipeline_input_tensor(handle, index, at) for at in itertools.count())
        self._tensor_ports = [decode_path(port) for port in itertools.takewhile(bool, names)]
        source = next(iter(steps.values()))
        picture_ports = [source] if source != "input" or not self._tensor_ports else []
        self.waiting: dict[str, deque[Piece]] = {
            port: deque() for port in picture_ports + self._tensor_ports
        }
        self.sinks = [step for step in steps.values() if re.fullmatch(r"appsink\d+", step)]

        # A file that was imported has no notes, and so no keys.
        notes = json.loads(text(c.fv_pipeline_dialect_notes(handle)) or "{}")
        self._notes = notes.get(name, {"decodes": True})
        self.products = {
            key: Product(step=steps[entry.pop("position")], **entry)
            for key, entry in self._notes.pop("keys", {}).items()
        }
        self._places = any(product.record in _PLACED for product in self.products.values())
        self._tracks = Tracks()
        self._models: list[list[Declared]] = []

    def start(self) -> None:
        if self.products:
            check(c.fv_manager_keep_snapshots(self._manager._handle, encode(self.name)))
        self._manager.start(self.name)

    def read_models(self) -> None:
        """Once they are open."""
        for step in range(self._step_count):
            if model := c.fv_manager_step_model(self._manager._handle, encode(self.name), step):
                declared = c.fv_model_declared(model)
                inputs = declared.inputs[0 : declared.input_count]
                self._models.append([Declared.read(tensor) for tensor in inputs])

    def piece(self, port: str, sent: Sent, unique_id: int | None) -> Piece:
        boxes: list[Raw | NDArray[Any]] = []
        if sent.boxes:
            boxes.append(np.array([astuple(box) for box in sent.boxes], np.float32))
        buffer, items = sent.buffer, sent.items
        resized = any(isinstance(item, Raw) and item.resized for item in (buffer, *items))
        if resized and self._places:
            raise Refusal(
                Code.FAILURE,
                "results are in the sent image's pixels, and not in those of its preprocessInfo; "
                "send the original to an mxpi_imageresize, or scale them in the script",
            )
        if port in self._tensor_ports:
            if isinstance(buffer, Raw) and (boxes or items or not buffer.data):
                buffer = None
            if buffer is None and not (items or boxes):
                raise Refusal(Code.FAILURE, f"'{port}' takes tensors, and this has no data")
            return Piece(None, [buffer] if buffer is not None else items or boxes, unique_id)
        if isinstance(buffer, np.ndarray):
            return Piece(buffer, boxes, unique_id)
        if isinstance(buffer, Raw) and self._notes.get("decodes"):
            return Piece(buffer.data, boxes, unique_id)
        first, *others = items or [buffer or Raw(b"")]
        if not isinstance(first, Raw):
            return Piece(None, items, unique_id)
        return Piece(self._picture(first), others + boxes, unique_id)

    def _picture(self, raw: Raw) -> bytes | Image:
        if self._notes.get("decodes"):
            return raw.data
        if raw.format == RGB and self._notes.get("normalises"):
            raise Refusal(Code.FAILURE, "mxpi_imagenormalize takes a sent image as BGR; send that")
        return to_image(raw, self._models[0][0] if self._models else None)

    def frame(self, pieces: list[Piece]) -> dict[str, Any]:
        """A send's arguments."""
        picture = pieces[0].picture
        given = [tensor for piece in pieces for tensor in piece.tensors]
        skipped = picture is not None
        fitting = (
            inputs[skipped:] for inputs in self._models if len(inputs) == skipped + len(given)
        )
        declared = next(fitting, [None] * len(given))
        tensors, source = [], None
        for tensor, wanted in zip(given, declared, strict=True):
            if isinstance(tensor, Raw):
                whole = filled(tensor, wanted)
                source = batch_note(tensor.packages, whole.packages) or source
                tensor = to_tensor(whole, wanted)
            tensors.append(tensor)
        if picture is not None:
            return dict(data=picture, tensors=tensors)
        if self._places and given and isinstance(given[0], Raw):
            source = self._scale(given[0], tensors[0].shape, source)
        return dict(data=tensors, source=source)

    def _scale(self, raw: Raw, shape: tuple[int, ...], source: str | None) -> str | None:
        """Results are wanted in the size that an image message gives, whatever its tensor's."""
        if len(shape) != 4 or not (raw.width and raw.height):
            return source
        height, width = shape[1:3] if shape[3] < shape[1] else shape[2:]
        if {raw.width, raw.height} == {width, height}:
            return source
        if source or not self._notes.get("letterboxed") or self._step_count != _DETECTOR_STEPS:
            raise Refusal(
                Code.FAILURE,
                f"results are in the tensor's {width}x{height} pixels, and not in its visionInfo's "
                f"{raw.width}x{raw.height}; give the tensor's size, and scale them in the script",
            )
        return scale_note(max(raw.width / width, raw.height / height))

    def payload(self, result: Result, sink: str | None) -> bytes | None:
        if sink in self.sinks:
            return result.payloads.get(sink)
        return next(iter(result.payloads.values()), None)

    def metadata(self, result: Result) -> Metadata:
        """For each result in turn."""
        channel = self._notes.get("channel", 0)
        return Metadata(result, self.products, channel, self._tracks.advance(result))
