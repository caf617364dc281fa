"""What a step in Python gets: a result that can be changed until the step returns."""

from __future__ import annotations

import json
import numbers
import weakref
from collections.abc import Callable, Iterable, Iterator, Mapping, MutableMapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

from . import _detections
from ._detections import Detections, add_objects, as_detections, shaped
from ._errors import InvalidError
from ._image import Image
from ._library import Pointer, c, check, decode, each, encode, ffi, new, own, peek
from ._numpy import NDArray, np
from ._records import Box, Classification, Keypoint, Mask, Object
from ._result import Result, read_object
from ._steps import Definition

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

_CACHED = {name for name, item in vars(Result).items() if isinstance(item, cached_property)}


class _Edits:
    """What a frame and its objects share. With no cycle among them, the pixels go with the last."""

    def __init__(self, frame: Frame, packet: Pointer) -> None:
        self.frame, self.packet = weakref.ref(frame), packet
        self.open, self.made, self.skips = True, False, False
        self.removed: list[Pointer] = []

    def begin(self, moves_objects: bool = False) -> None:
        frame = self.frame()
        if not self.open or frame is None:
            raise InvalidError("this frame has moved on; change it only within the step's call")
        self.made = True
        for name in _CACHED.intersection(vars(frame)):
            if moves_objects or name != "objects":
                del vars(frame)[name]

    def size(self) -> tuple[int, int] | None:
        image = peek.fv_packet_source_image(self.packet)
        info = image and peek.fv_image_describe(image)
        return (info.height, info.width) if info else None


class _Values(MutableMapping[str, Any]):
    """A dict whose changes go straight to the frame."""

    def __init__(
        self, read: Callable[[], Mapping[str, Any]], write: Callable[[bytes, Any], None]
    ) -> None:
        self._read, self._write = read, write

    def __getitem__(self, key: str) -> Any:
        return self._read()[key]

    def __setitem__(self, key: str, value: Any) -> None:
        if not isinstance(key, str):
            raise TypeError(f"a key must be text, not {type(key).__name__}")
        self._write(encode(key), value)

    def __delitem__(self, key: str) -> None:
        raise TypeError("a step can add values and replace them, but cannot remove one")

    def __iter__(self) -> Iterator[str]:
        return iter(self._read())

    def __len__(self) -> int:
        return len(self._read())

    def __repr__(self) -> str:
        return repr(self._read())


class FrameObject:
    """An object of a Frame. It reads as an Object does, and these can also be assigned."""

    label: str
    class_id: int | None
    score: float
    box: Box
    keypoints: list[Keypoint]
    mask: Mask | None  # or an array the size of the image
    corners: list[tuple[float, float]] | None

    _edits: _Edits
    _pointer: Pointer
    children: tuple[FrameObject, ...]

    def __init__(self, edits: _Edits, pointer: Pointer) -> None:
        """Private: objects come from `Frame.objects` and `Frame.add`."""
        vars(self).update(_edits=edits, _pointer=pointer, children=())

    @property
    def attributes(self) -> MutableMapping[str, Any]:
        """Each is set to a label, a (label, score) or a number. `draw` shows them."""
        return _Values(lambda: self._record().attributes, self._set_attribute)

    @property
    def meta(self) -> MutableMapping[str, Any]:
        """Values that JSON can hold, each under its key in the results. They are copied."""
        return _Values(lambda: self._record().meta, self._set_meta)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        read = _READERS.get(name)
        return read(self._pointer) if read else getattr(self._record(), name)

    def __setattr__(self, name: str, value: Any) -> None:
        self._edits.begin()
        target = self._pointer
        if name == "label":
            c.fv_object_set_label(target, encode(value))
        elif name == "class_id":
            target.class_id = -1 if value is None else int(value)
        elif name == "score":
            _detections.check_scores(value)
            target.score = float(value)
        elif name == "box":
            box = shaped(value, "box", np.float32, 4)
            _detections.check_boxes(box[None])
            target.box = box.tolist()
        elif name == "keypoints":
            _detections.set_keypoints(target, value)
        elif name == "corners":
            _detections.set_corners(target, value)
        elif name == "mask":
            _detections.set_mask(target, value, self._edits.size())
        else:
            raise AttributeError(f"'{name}' cannot be set; put a value of your own in .meta['...']")

    def __repr__(self) -> str:
        return repr(self._record())

    def _record(self) -> Object:
        return read_object(self._pointer, Result(self._edits.packet))

    def _set_attribute(self, name: bytes, value: Any) -> None:
        self._edits.begin()
        if isinstance(value, str):
            value = (value, 1)
        fields: dict[str, Any] = {"class_id": -1, "score": 1}
        if isinstance(value, Classification) and value.label is not None:
            fields["class_id"] = -1 if value.class_id is None else value.class_id
            value = (value.label, value.score)
        if isinstance(value, numbers.Real | np.bool_):
            fields["value"] = float(value)
        elif isinstance(value, tuple) and len(value) == 2:
            fields |= {"label": encode(value[0]), "score": float(value[1])}
        else:
            raise TypeError(
                f"an attribute is a label, a (label, score) or a number, not "
                f"{type(value).__name__}; put other values in .meta"
            )
        check(peek.fv_object_set_attribute(self._pointer, new("fv_attribute", name=name, **fields)))

    def _set_meta(self, key: bytes, value: object) -> None:
        self._edits.begin()
        texts = [ffi.new("char[]", text) for text in (key, _to_json(value))]
        check(peek.fv_object_set_json(self._pointer, *texts))


# The usual fields, which then cost no more than themselves.
_READERS: dict[str, Callable[[Pointer], object]] = {
    "id": lambda found: found.id,
    "label": lambda found: decode(found.label),
    "class_id": lambda found: found.class_id if found.class_id >= 0 else None,
    "score": lambda found: found.score,
    "box": lambda found: Box((box := found.box).x0, box.y0, box.x1, box.y1),
    "track": lambda found: found.track or None,
    "predicted": lambda found: found.predicted,
}


def _read_only(name: str) -> Any:
    """Changing such an array would change nothing in the frame, so it must not seem to."""

    def read(frame: Frame) -> NDArray[Any] | None:
        array: NDArray[Any] | None = getattr(super(Frame, frame), name)
        if array is not None:
            array.flags.writeable = False
        return array

    return property(read)


class Frame(Result):
    """A Result that its step can change. It and its arrays may be kept, and stay readable.

    Coordinates are in the pixels of `image`. If the step raises, none of its changes are made.
    """

    _edits: _Edits
    _views: dict[int, FrameObject]
    _step: Definition

    boxes, scores = _read_only("boxes"), _read_only("scores")
    class_ids, track_ids = _read_only("class_ids"), _read_only("track_ids")
    masks, keypoints, corners = _read_only("masks"), _read_only("keypoints"), _read_only("corners")

    def __init__(self, packet: Pointer, step: Definition) -> None:
        """Private: frames come to steps."""
        vars(self).update(_packet=packet, _step=step, _edits=_Edits(self, packet), _views={})

    @cached_property
    def objects(self) -> tuple[FrameObject, ...]:  # type: ignore[override]
        """Those of the whole frame. Assign some of them to remove the others."""
        outermost: list[FrameObject] = []
        children: dict[int, list[FrameObject]] = {}
        for item in each(peek.fv_packet_object, self._packet):
            is_child = item.parent in self._views
            (children.setdefault(item.parent, []) if is_child else outermost).append(
                self._view(item)
            )
        for number, found in children.items():
            vars(self._views[number])["children"] = tuple(found)
        return tuple(outermost)

    @property
    def meta(self) -> MutableMapping[str, Any]:
        """Values that JSON can hold, each under its key in the results. They are copied."""
        return _Values(lambda: Result(self._packet).meta, self._set_meta)

    def add(
        self,
        box: ArrayLike,
        label: str,
        score: float = 1.0,
        *,
        class_id: int | None = None,
        parent: FrameObject | None = None,
    ) -> FrameObject:
        """Adds an object at x0, y0, x1, y1, and gives it, so that more can be set on it."""
        boxes = shaped(box, "box", np.float32, 4)[None]
        found = Detections(boxes, [score], None if class_id is None else [class_id], [label])
        return self.add_all(found, parent=parent)[0]

    def add_all(self, detections: Any, *, parent: FrameObject | None = None) -> list[FrameObject]:
        """Adds Detections, or anything that stands for them."""
        if not self._step.descriptor.makes & c.FV_OBJECTS:
            raise InvalidError('a step that adds objects needs @fovea.step(makes="objects")')
        within, found = self._ids([parent] if parent else []), as_detections(detections)
        self._edits.begin(moves_objects=True)
        added = [self._view(item) for item in add_objects(self._packet, found, self._edits.size())]
        if parent:
            vars(parent)["children"] += tuple(added)
            for view in added:
                (view._pointer.parent,) = within
        return added

    def remove(self, *objects: FrameObject) -> None:
        """Removes them, with their children."""
        self._remove(self._ids(objects))

    def keep(self, which: ArrayLike) -> None:
        """Removes all of `objects` but those that this selects, as in `frame.scores > 0.5`."""
        ids = np.array([item.id for item in self._outermost], np.int64)
        chosen = np.asarray(which)
        if chosen.ndim == 0 and chosen.dtype == bool:  # as `frame.labels == "person"` gives
            raise TypeError(
                f"keep() takes a bool for each object, and got one {chosen}; by label, give "
                'np.isin(frame.labels, ["person"])'
            )
        chosen = np.atleast_1d(chosen)
        self._remove(set(ids.tolist()) - set(ids[chosen].tolist() if chosen.size else ()))

    def event(
        self,
        type: str,
        about: FrameObject | None = None,
        /,
        *,
        name: str | None = None,
        **data: Any,
    ) -> None:
        """Raises an event, which later steps' `when` can name by its type or its name."""
        if self._step.event_types is not None and type not in self._step.event_types:
            raise InvalidError(f"'{type}' is not among the step's `events`; add it there")
        self._edits.begin()
        event = new(
            "fv_event",
            type=encode(type),
            name=None if name is None else encode(name),
            track=about and about.track,
            label=about and encode(about.label),
            data=_to_json(data) if data else None,
        )
        check(peek.fv_packet_add_event(self._packet, event))

    def skip(self) -> None:
        """Marks the frame as skipped, as `every` does, so that later models leave it out."""
        self._edits.begin()
        self._edits.skips = True

    def __setattr__(self, name: str, value: Any) -> None:
        if name == "objects":
            self._remove({item.id for item in self._outermost} - self._ids(value))
        elif name in ("image", "current_image"):
            hides = self._step.descriptor.flags & c.FV_REPLACES_SOURCE
            if self._step.descriptor.flags & c.FV_KEEPS_IMAGE:
                raise AttributeError(f"'{name}' cannot be set by a step that has keeps_image=True")
            if hides and name != "image":
                raise AttributeError("a step that hides things sets `image`, not `current_image`")
            if name == "image" and not hides:
                raise AttributeError(
                    "'image' cannot be set; set `current_image`, or to hide things for good, "
                    "use @fovea.step(hides=True)"
                )
            image = value if isinstance(value, Image) else Image.from_array(value)
            (self._set_source_image if hides else self._set_image)(image)
        else:
            raise AttributeError(
                f"'{name}' cannot be set; set `objects` or `current_image`, or put a value of your "
                "own in .meta['...']"
            )

    def _view(self, pointer: Pointer) -> FrameObject:
        view = self._views.get(pointer.id)
        return view or self._views.setdefault(pointer.id, FrameObject(self._edits, pointer))

    def _ids(self, objects: Iterable[FrameObject]) -> set[int]:
        given = list(objects)
        if not all(isinstance(item, FrameObject) and item._edits is self._edits for item in given):
            raise InvalidError("that is not one of this frame's `objects`; add it with frame.add()")
        return {item.id for item in given}

    def _remove(self, ids: set[int]) -> None:
        self._edits.begin(moves_objects=True)
        places = []
        for place, item in enumerate(each(peek.fv_packet_object, self._packet)):
            if item.id in ids or item.parent in ids:
                ids.add(item.id)
                places.append(place)
        for place in reversed(places):
            taken = peek.fv_python_take_object(self._packet, place)
            self._edits.removed.append(own(taken, c.fv_python_free_object))
            if parent := self._views.get(taken.parent):
                vars(parent)["children"] = tuple(x for x in parent.children if x.id != taken.id)

    def _set_meta(self, key: bytes, value: object) -> None:
        self._edits.begin()
        texts = [ffi.new("char[]", text) for text in (key, _to_json(value))]
        check(peek.fv_packet_set_json(self._packet, *texts))

    def _set_source_image(self, image: Image) -> None:
        if (image.width, image.height) != (self.width, self.height):
            raise InvalidError(
                f"the new image is {image.width}x{image.height}; keep the size of `image`"
            )
        self._edits.begin()
        c.fv_packet_set_source_image(self._packet, peek.fv_image_ref(image._handle))

    def _set_image(self, image: Image) -> None:
        """It shows what the current image did, or else, by its size, what the source image does."""
        size = (image.width, image.height)
        sizes = [(old.width, old.height) for old in (self.current_image, self.image) if old]
        if size not in sizes:
            raise InvalidError(
                f"the new image is {size[0]}x{size[1]}; keep the size of `current_image` or of "
                "`image`, and use the step `resize`"
            )
        self._edits.begin()
        if size != sizes[0]:
            check(peek.fv_packet_restore_image(self._packet, 0))
        c.fv_packet_set_image(self._packet, peek.fv_image_ref(image._handle), ffi.NULL)


def _plain(value: object) -> object:
    if hasattr(value, "tolist"):  # NumPy's arrays and numbers
        return value.tolist()
    raise TypeError(f"JSON holds text, numbers, lists and dicts, not {type(value).__name__}")


def _to_json(value: object) -> bytes:
    """What is not finite becomes null, as it does in the library's own values."""
    text = json.dumps(value, default=_plain)
    if "NaN" in text or "Infinity" in text:
        text = json.dumps(json.loads(text, parse_constant=lambda _: None))
    return text.encode()
