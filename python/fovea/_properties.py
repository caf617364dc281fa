"""The parameters of a Python step or decoder, as the library's table of properties."""

from __future__ import annotations

import dataclasses
import enum
import inspect
import json
import math
import os
import re
import sys
import types
import typing
from collections.abc import Callable, Mapping, Sequence
from datetime import timedelta
from pathlib import Path
from typing import Any

from ._errors import InvalidError
from ._library import Pointer, c, decode_path, encode, ffi, new

SLOT = 32  # bytes of the state for each property. The first slot is the library's.
_NO_INT = -(2**31)
_EMPTY = inspect.Parameter.empty
_SINGLES: dict[object, tuple[int, str]] = {
    bool: (c.FV_TYPE_BOOL, "bool"),
    int: (c.FV_TYPE_INT, "int32_t"),
    float: (c.FV_TYPE_NUMBER, "double"),
    timedelta: (c.FV_TYPE_DURATION, "double"),
    str: (c.FV_TYPE_TEXT, "char *"),
    Path: (c.FV_TYPE_INPUT_PATH, "char *"),
}
_TYPES = (
    "bool, int, float, str, Path, timedelta, a Literal, an Enum, a list or tuple of numbers, "
    "texts or (x, y) points, or dict[str, str]"
)


class Property:
    """`row` describes it to the library, and `read` takes its value from a state."""

    _field: str  # its type in C
    _convert: Callable[[Any], Any]

    def __init__(self, name: str, hint: Any, default: Any, help: str | None, offset: int) -> None:
        self.name, self._offset, self._default = name, offset, default
        self._has_default = default is not _EMPTY and default is not None
        hint, bounds = _unwrap(hint)
        fields: dict[str, Any] = dict(zip(("min", "max"), bounds, strict=False))
        origin = typing.get_origin(hint) or hint
        if hint in _SINGLES:
            fields |= self._single(hint)
        elif origin is typing.Literal or isinstance(hint, enum.EnumMeta):
            fields |= self._choice(hint)
        elif origin in (list, tuple, Sequence):
            fields |= self._list(origin, typing.get_args(hint))
        elif origin in (dict, Mapping) and typing.get_args(hint) in ((), (str, str)):
            self._field, self._convert = "fv_map", _read_map
            fields |= {"type": c.FV_TYPE_MAP}
        else:
            raise TypeError(f"it cannot be {getattr(hint, '__name__', hint)}; make it {_TYPES}")
        if self._has_default and self._field.startswith("fv_"):
            fields["initial_text"] = json.dumps(default, ensure_ascii=False).encode()
        self.row = new(
            "fv_property",
            name=encode(name),
            help=help and help.encode(),
            offset=offset,
            required=default is _EMPTY,
            **fields,
        )

    def read(self, state: Pointer) -> Any:
        value = ffi.cast(f"{self._field} *", ffi.cast("char *", state) + self._offset)[0]
        return None if self._default is None and self._is_unset(value) else self._convert(value)

    def _is_unset(self, value: Any) -> bool:
        if self._field.startswith("fv_"):
            return not value.count
        if self._field == "double":
            return math.isnan(value)
        return not value if self._field == "char *" else bool(value == _NO_INT)

    def _single(self, hint: Any) -> dict[str, Any]:
        kind, self._field = _SINGLES[hint]
        default = self._default
        self._convert = hint
        if self._field == "char *":
            self._convert = lambda value: hint(decode_path(value))
            return {"type": kind, "initial_text": encode(default) if self._has_default else None}
        if hint is timedelta:
            self._convert = lambda value: timedelta(seconds=value)
            default = default.total_seconds() if isinstance(default, timedelta) else default
        if default is None and hint is bool:
            raise TypeError("a bool cannot be None; give it True or False")
        if not self._has_default:
            return {"type": kind, "initial": _NO_INT if hint is int else math.nan}
        if hint is int and not (default == int(default) and abs(default) < -_NO_INT):
            raise TypeError(f"an int of 32 bits cannot be {default}; make it a float")
        return {"type": kind, "initial": float(default)}

    def _choice(self, hint: Any) -> dict[str, Any]:
        values = list(typing.get_args(hint) or hint)
        words = [encode(_spell_choice(value)) for value in values]
        if self._has_default and self._default not in values:
            raise TypeError(f"its default, {self._default!r}, is not among its choices")
        self._field, self._convert = "int32_t", values.__getitem__
        initial = values.index(self._default) if self._has_default else _NO_INT
        return {"type": c.FV_TYPE_CHOICE, "choices": words, "initial": initial}

    def _list(self, origin: Any, items: tuple[Any, ...]) -> dict[str, Any]:
        count = len(items) if origin is tuple and ... not in items else 0
        kinds = set(items) - {...} or {_hint_of(self._default[0]) if self._has_default else str}
        item = kinds.pop() if len(kinds) == 1 else None
        collect = tuple if origin is tuple else list
        read: Callable[[Any], Any]
        if item is str:
            kind, self._field, read = c.FV_TYPE_TEXTS, "fv_texts", decode_path
        elif item in (int, float):
            kind, self._field, read = c.FV_TYPE_NUMBERS, "fv_numbers", _number_reader(item)
        elif (typing.get_origin(item) or item) in (tuple, list):
            kind, self._field, read = c.FV_TYPE_POINTS, "fv_points", _point_reader(item)
        else:
            raise TypeError("its items must all be numbers, texts or (x, y) points")
        self._convert = lambda value: collect(read(value.items[i]) for i in range(value.count))
        return {"type": kind, "min_count": count, "max_count": count}


def read_properties(target: Any, parameters: list[inspect.Parameter]) -> list[Property]:
    """Raises InvalidError for one that a pipeline file could not give."""
    docs = [target.__doc__, getattr(vars(target).get("__init__"), "__doc__", None)]
    doc = "\n\n".join(inspect.cleandoc(text) for text in docs if text)
    fields = dataclasses.fields(target) if dataclasses.is_dataclass(target) else ()
    factories = {item.name: item.default_factory for item in fields}
    properties: list[Property] = []
    for parameter in parameters:
        name, default, hint = parameter.name, parameter.default, parameter.annotation
        try:
            if parameter.kind not in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY):
                raise TypeError("it must be a single argument that can be given by name")
            if callable(factory := factories.get(name)):
                default = factory()
            if isinstance(hint, str):
                hint = eval(hint, _namespace_of(target))
            hint = _hint_of(default) if hint is _EMPTY else hint
            offset = SLOT * (1 + len(properties))
            properties.append(Property(name, hint, default, _find_help(doc, name), offset))
        except (TypeError, ValueError, NameError, IndexError) as error:
            raise InvalidError(f"property '{name}' of '{target.__name__}': {error}") from None
    return properties


def _namespace_of(target: Any) -> dict[str, Any]:
    module = sys.modules.get(target.__module__)
    return getattr(inspect.unwrap(target), "__globals__", vars(module) if module else {})


def _hint_of(default: object) -> Any:
    if default is _EMPTY or default is None or default in ((), []):
        raise TypeError(f"its type is not known; annotate it as {_TYPES}")
    return Path if isinstance(default, os.PathLike) else type(default)


def _unwrap(hint: Any) -> tuple[Any, tuple[float, ...]]:
    """Without `| None`, and the bounds of `Annotated[float, (0, 1)]`."""
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if origin is typing.Annotated:
        bounds = [item for item in arguments[1:] if isinstance(item, tuple) and len(item) == 2]
        return _unwrap(arguments[0])[0], bounds[0] if bounds else ()
    others = [item for item in arguments if item is not type(None)]
    if origin in (typing.Union, types.UnionType) and len(others) == 1:
        return _unwrap(others[0])
    return hint, ()


def _spell_choice(value: object) -> str:
    if isinstance(value, enum.Enum):
        return value.value if isinstance(value.value, str) else value.name.lower()
    return str(value)


def _whole(number: float) -> int:
    if not number.is_integer():
        raise InvalidError(f"cannot hold {number:g}; it must be whole numbers")
    return int(number)


def _number_reader(kind: object) -> Callable[[Any], Any]:
    return _whole if kind is int else float


def _point_reader(kind: object) -> Callable[[Any], Any]:
    read = _number_reader(next(iter(typing.get_args(kind)), float))
    return lambda point: (read(point.x), read(point.y))


def _read_map(value: Pointer) -> dict[str, str]:
    return {decode_path(value.keys[i]): decode_path(value.values[i]) for i in range(value.count)}


def _find_help(doc: str, name: str) -> str | None:
    """In Google's, Sphinx's or NumPy's style. Lines that are indented further continue it."""
    heads = rf"{name} : .*|{name}(?: \(.*?\))?:|:param (?:.* )?{name}:"
    found = re.search(rf"^( *)(?:{heads})(.*(?:\n\1 +\S.*)*)", doc, re.MULTILINE)
    return " ".join(found[2].split()).removesuffix(".") if found else None
