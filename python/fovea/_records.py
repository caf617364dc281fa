"""The parts of a result, as plain values. Coordinates are in the source image's pixels."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from ._numpy import NDArray, np


class Box(NamedTuple):
    x0: float
    y0: float
    x1: float
    y1: float

    @property
    def width(self) -> float:
        return self.x1 - self.x0

    @property
    def height(self) -> float:
        return self.y1 - self.y0


class Keypoint(NamedTuple):
    x: float
    y: float
    score: float | None  # None if the model gives none


@dataclass(frozen=True, slots=True)
class Classification:
    """A classifier's answer for an object or for a whole frame."""

    name: str | None  # of the question, such as "colour"
    label: str | None
    class_id: int | None
    score: float
    value: float | None = None  # of a frame's measurement, which has no label


@dataclass(frozen=True, slots=True)
class Mask:
    """The pixels of the source image that an object covers, run-length encoded."""

    width: int  # of that image
    height: int
    area: int  # in pixels
    _runs: bytes = field(repr=False)  # an array of fv_mask_run

    def to_array(self) -> NDArray[np.bool_]:
        """[height, width], true on the object."""
        x, y0, y1 = np.frombuffer(self._runs, np.int32).reshape(-1, 3).T
        array = np.zeros((self.height, self.width), bool)
        if len(x):
            # Only within its bounds, which are mostly a small part of the image.
            left, top = x.min(), y0.min()
            ends = np.zeros((y1.max() - top + 1, x.max() - left + 1), bool)
            for y in (y0, y1):
                np.logical_xor.at(ends, (y - top, x - left), True)
            part = array[top : y1.max(), left : x.max() + 1]
            part[:] = np.logical_xor.accumulate(ends)[: part.shape[0], : part.shape[1]]
        return array


@dataclass(frozen=True, slots=True)
class Object:
    id: int  # unique in the frame
    label: str
    class_id: int | None
    score: float
    box: Box
    track: int | None
    predicted: bool  # no model saw it in this frame; a tracker expects it here
    attributes: Mapping[str, Classification | float]  # a number is a measurement
    keypoints: list[Keypoint]
    children: list[Object]  # what was found within it
    mask: Mask | None = None
    corners: list[tuple[float, float]] | None = None  # of an oriented box, from its top left
    skeleton: list[tuple[int, int]] = field(default_factory=list)  # the keypoints to join
    # By their models' names. Arrays have no one answer to ==, so they are not compared.
    embeddings: Mapping[str, NDArray[np.float32]] = field(default_factory=dict, compare=False)
    # Of plugins' own types, as it is in the JSON line.
    meta: Mapping[str, Any] = field(default_factory=dict)

    @property
    def stationary(self) -> bool:
        """Whether `track` has seen it keep its place."""
        return bool(self.meta.get("stationary"))


@dataclass(frozen=True, slots=True)
class Event:
    type: str
    step: str | None
    name: str | None  # of the line, zone or rule
    track: int | None
    label: str | None
    data: Mapping[str, Any]


@dataclass(frozen=True, slots=True)
class Shape:
    """What a step asks `draw` to show, such as a counting line."""

    kind: Literal["line", "polygon", "note", "box", "dots", "text", "mask", "arrow"]
    points: list[tuple[float, float]]
    caption: str | None
    active: bool


@dataclass(frozen=True, slots=True, eq=False)
class ClassMap:
    classes: NDArray[np.uint8]  # [height, width], at the model's own size
    labels: list[str]  # by class
    to_source: NDArray[np.float64]  # 3x3, applied to the column (x, y, 1)


@dataclass(frozen=True, slots=True, eq=False)
class Inference:
    """The raw outputs of a model for one region of a frame."""

    model: str | None  # None for tensors that were sent
    tensors: Mapping[str, NDArray[Any]]  # in the model's order; with no name, by position
    input_width: int
    input_height: int
    content: Box  # the part of the model's input that is not padding
    to_source: NDArray[np.float64]  # from the model's input
    parent: int | None  # the id of the object whose crop it was
    step: str | None  # that ran the model
