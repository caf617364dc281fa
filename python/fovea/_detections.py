"""One's own detections, on their way into the library."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from ._errors import InvalidError
from ._library import Pointer, c, check, encode, ffi, own, peek
from ._numpy import NDArray, np

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


class Detections:
    """Arrays with a row for each object, under the names that a Result has for them.

    Wherever one is taken, so is a Result, a `supervision.Detections`, a tuple of these arguments,
    or an array of rows of x0, y0, x1, y1, and then a score and a class if there are any.
    """

    def __init__(
        self,
        boxes: ArrayLike,
        scores: ArrayLike | None = None,
        class_ids: ArrayLike | None = None,
        labels: str | Sequence[str] | Mapping[int, str] | None = None,
        *,
        masks: ArrayLike | None = None,
        keypoints: ArrayLike | None = None,
        corners: ArrayLike | None = None,
    ) -> None:
        """boxes: [objects, 4], as x0, y0, x1, y1 in pixels.
        scores: 1 by default.
        labels: one for all, one for each, or a dict by class. By default, the class's number.
        masks: [objects, height, width], each the size of the image.
        keypoints: [objects, keypoints, 2 or 3], as x, y and score.
        corners: [objects, 4, 2], of oriented boxes, clockwise from the top left.
        """
        self.boxes = shaped(boxes, "boxes", np.float32, None, 4)
        count = len(self.boxes)
        scores = np.ones(count) if scores is None else scores
        class_ids = np.full(count, -1) if class_ids is None else class_ids
        self.scores = shaped(scores, "scores", np.float32, count)
        self.class_ids = shaped(class_ids, "class_ids", np.int32, count)
        self._labels = labels
        if not isinstance(labels, str | Mapping | None) and len(labels) != count:
            raise InvalidError(
                f"there are {len(labels)} labels for {count} boxes; give one for each, or a dict "
                "by class"
            )
        self.masks = None if masks is None else shaped(masks, "masks", None, count, None, None)
        self.keypoints = None if keypoints is None else with_scores(keypoints, count, None)
        self.corners = (
            None if corners is None else shaped(corners, "corners", np.float32, count, 4, 2)
        )

    @property
    def labels(self) -> list[str]:
        given = self._labels
        if isinstance(given, str):
            return [given] * len(self)
        if isinstance(given, Mapping | None):
            names = {-1: "object", **(given or {})}
            return [names.get(number, str(number)) for number in self.class_ids.tolist()]
        return [str(label) for label in given]

    def __len__(self) -> int:
        return len(self.boxes)

    def __repr__(self) -> str:
        return f"<fovea.Detections objects={len(self)}>"


def as_detections(given: Any) -> Detections:
    if isinstance(given, Detections):
        return given
    if isinstance(given, tuple) and given:
        return Detections(*given)
    if hasattr(given, "class_ids"):
        rest = {name: getattr(given, name) for name in ("masks", "keypoints", "corners")}
        return Detections(given.boxes, given.scores, given.class_ids, given.labels, **rest)
    if hasattr(given, "class_id"):
        labels, corners = given.data.get("class_name"), given.data.get("xyxyxyxy")
        return Detections(
            given.xyxy, given.confidence, given.class_id, labels, masks=given.mask, corners=corners
        )
    rows = shaped(given, "detections", np.float32, None, None)
    if not len(rows):
        return Detections([])
    if rows.shape[1] not in (4, 5, 6):
        raise InvalidError(
            f"a detection cannot be {rows.shape[1]} numbers; give x0, y0, x1, y1, and then a score "
            "and a class if there are any"
        )
    return Detections(rows[:, :4], *rows[:, 4:].T)


def shaped(given: Any, name: str, dtype: Any, *shape: int | None) -> NDArray[Any]:
    """A dense array. An axis that is None may have any length."""
    wanted = f"[{', '.join('any' if side is None else str(side) for side in shape)}]"
    try:
        array = np.asarray(given, dtype, order="C")
    except (TypeError, ValueError):
        raise TypeError(
            f"'{name}' must be numbers of the shape {wanted}, unlike this {type(given).__name__}"
        ) from None
    if array.shape == (0,) and not shape[0]:
        return array.reshape([side or 0 for side in shape])
    if array.ndim != len(shape) or any(
        side not in (None, found) for side, found in zip(shape, array.shape, strict=True)
    ):
        raise InvalidError(f"'{name}' must have the shape {wanted}, and has {list(array.shape)}")
    return array


def with_scores(keypoints: Any, *shape: int | None) -> NDArray[np.float32]:
    array = shaped(keypoints, "keypoints", np.float32, *shape, None)
    if array.size and array.shape[-1] not in (2, 3):
        raise InvalidError(f"a keypoint is x, y and maybe a score, not {array.shape[-1]} numbers")
    filled = np.full((*array.shape[:-1], 3), np.nan, np.float32)
    filled[..., : array.shape[-1]] = array
    return filled


def check_boxes(boxes: NDArray[np.float32]) -> None:
    sound = np.isfinite(boxes).all(axis=1) & (boxes[:, 2:] >= boxes[:, :2]).all(axis=1)
    if not sound.all():
        raise InvalidError(
            f"a box cannot be {boxes[~sound][0].tolist()}; give x0, y0, x1, y1, finite and in order"
        )


def check_scores(scores: Any) -> None:
    if not np.isfinite(scores).all():
        raise InvalidError("a score must be a finite number")


def set_keypoints(target: Pointer, keypoints: Any) -> None:
    points = with_scores([] if keypoints is None else keypoints, None)
    count = 0 if np.isnan(points).all() else len(points)
    c.fv_object_set_keypoints(target, ffi.from_buffer("fv_keypoint[]", points), count)


def set_corners(target: Pointer, corners: Any) -> None:
    points = None if corners is None else shaped(corners, "corners", np.float64, 4, 2)
    known = points is not None and np.isfinite(points).all()
    c.fv_object_set_corners(target, ffi.from_buffer("fv_point[]", points) if known else ffi.NULL)


def set_mask(target: Pointer, mask: Any, size: tuple[int, int] | None) -> None:
    """`size` is the image's height and width, if that is known."""
    given = mask.to_array() if hasattr(mask, "to_array") else mask
    inside = shaped(given, "mask", None, *(size or (None, None))) > 0.5
    columns = np.flatnonzero(inside.any(axis=0))
    # Each column that has any is framed in zeros, so its edges come in pairs.
    which, y = np.nonzero(np.diff(inside[:, columns].T, prepend=False, append=False))
    runs = np.column_stack([columns[which[::2]], y[::2], y[1::2]]).astype(np.int32)
    check(c.fv_object_set_mask(target, (ffi.from_buffer("fv_mask_run[]", runs), len(runs))))


def add_objects(packet: Pointer, found: Detections, size: tuple[int, int] | None) -> list[Pointer]:
    """Adds all of them, or raises before the first."""
    check_boxes(found.boxes)
    check_scores(found.scores)
    if found.masks is not None and size and len(found):
        shaped(found.masks, "masks", None, None, *size)
    labels = [ffi.new("char[]", encode(label)) for label in found.labels]
    rows = zip(found.boxes.tolist(), found.scores.tolist(), found.class_ids.tolist(), strict=True)
    added = []
    for i, row in enumerate(rows):
        target = peek.fv_packet_add_object(packet, labels[i])
        target.box, target.score, target.class_id = row
        if found.masks is not None:
            set_mask(target, found.masks[i], size)
        if found.keypoints is not None:
            set_keypoints(target, found.keypoints[i])
        if found.corners is not None:
            set_corners(target, found.corners[i])
        added.append(target)
    return added


def packet_of(detections: object, size: tuple[int, int] | None) -> Pointer:
    """For the `objects` of an fv_input."""
    packet = own(peek.fv_packet_new_empty(), c.fv_packet_free)
    add_objects(packet, as_detections(detections), size)
    return packet
