"""A result in the types of pandas and of supervision, neither of which the package needs."""

from __future__ import annotations

import importlib
from collections.abc import Iterator, Sequence
from typing import Any

from ._numpy import np
from ._records import Classification, Object

# As `write_csv` has them, with pandas' types.
_COLUMNS = {
    "id": "Int64",
    "parent": "Int64",
    "label": "string",
    "class_id": "Int64",
    "score": "float64",
    **dict.fromkeys(("x0", "y0", "x1", "y1"), "float64"),
    "track": "Int64",
    "predicted": "boolean",
    "stationary": "boolean",
}


def _need(package: str) -> Any:
    try:
        return importlib.import_module(package)
    except ModuleNotFoundError as error:
        raise ImportError(f"{error}; install it with: pip install {package}") from None


def _rows(objects: Sequence[Object], parent: int | None = None) -> Iterator[dict[str, Any]]:
    for found in objects:
        row = {name: getattr(found, name) for name in _COLUMNS if hasattr(found, name)}
        row |= {"parent": parent, **found.box._asdict()}
        for name, value in found.attributes.items():
            is_class = isinstance(value, Classification)
            row[f"attributes.{name}"] = value.label if is_class else value  # type: ignore[union-attr]
        yield row
        yield from _rows(found.children, found.id)


def to_pandas(result: Any) -> Any:
    pandas = _need("pandas")
    if result.classes and not result.objects and not result.searched:
        columns = {name: _COLUMNS[name] for name in ("label", "class_id", "score")}
        columns = {"name": "string", **columns, "value": "float64"}
        rows = [{name: getattr(found, name) for name in columns} for found in result.classes]
    else:
        columns, rows = _COLUMNS, list(_rows(result.objects))
    frame = {"stream": "string", "source": "string", "frame": "Int64", "time": "float64"}
    shared = {name: getattr(result, name) for name in frame}
    names = dict.fromkeys([*frame, *columns, *(name for row in rows for name in row)])
    table = pandas.DataFrame([shared | row for row in rows], columns=list(names))
    return table.astype(frame | columns)


def to_supervision(result: Any) -> Any:
    class_ids, labels, tracks = result.class_ids, np.array(result.labels, str), result.track_ids
    # Its annotators take a colour by the class, and refuse one below 0.
    unnumbered = class_ids < 0
    first = class_ids.max(initial=-1) + 1
    class_ids = class_ids.astype(int)
    class_ids[unnumbered] = first + np.unique(labels[unnumbered], return_inverse=True)[1]
    data: dict[str, Any] = {"class_name": labels}
    if len(labels) and result.corners is not None:
        data["xyxyxyxy"] = result.corners.copy()
    return _need("supervision").Detections(
        xyxy=result.boxes.copy(),
        mask=result.masks.copy() if len(labels) and result.masks is not None else None,
        confidence=result.scores.copy(),
        class_id=class_ids,
        tracker_id=tracks.copy() if not len(tracks) or tracks.max() >= 0 else None,
        data=data,
    )
