"""The decorators that make steps and decoders of functions and classes."""

from __future__ import annotations

import inspect
import re
from collections.abc import Callable, Iterable
from typing import Any, Literal, TypeVar, overload

from ._errors import InvalidError
from ._library import Pointer, c, check, encode, ffi, new
from ._properties import SLOT, read_properties

Target = TypeVar("Target", bound=Callable[..., object])
Need = Literal["image", "tensors", "objects", "tracks", "events"]

_NEEDS = ("image", "tensors", "objects", "tracks", "events")

# All that were ever made, by number, since a pipeline may run one that has been redefined.
definitions: list[Definition] = []
# The modules that are being run for a file's `plugins`, whose steps are for that file alone.
private_modules: set[str] = set()


class Definition:
    """A step or a decoder, and its descriptor for the library."""

    def __init__(self, target: Any, name: str | None, kind: str, **fields: Any) -> None:
        self.target, self.is_step = target, kind == "fv_plugin"
        self.name = name or re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", target.__name__).lower()
        if not re.fullmatch(r"\w[\w-]*", self.name):
            raise InvalidError(f"a pipeline cannot name {self.name!r}; give it name='a_word'")
        self.properties = read_properties(target, _parameters(target, self.is_step))
        self.event_types: list[str] | None = fields.get("events")
        rows = ffi.new("fv_property[]", [item.row[0] for item in self.properties])
        self._rows = rows
        summary = " ".join(inspect.cleandoc(target.__doc__ or "").split("\n\n")[0].split())
        if self.is_step and self.properties:
            fields["main_property"] = encode(self.properties[0].name)
        if self.event_types is not None:
            fields["events"] = [encode(word) for word in self.event_types]
        user = new("fv_python_definition", file=_file_of(target))
        self.descriptor = new(
            kind,
            name=encode(self.name),
            help=summary.removesuffix(".").encode(),
            state_size=SLOT * (1 + len(rows)),
            properties=(rows, len(rows), ffi.sizeof("fv_property")),
            user=user,
            **fields,
        )
        complete = c.fv_python_complete_plugin if self.is_step else c.fv_python_complete_decoder
        complete(self.descriptor)
        definitions.append(self)
        user.number = definitions.index(self)

    def register(self) -> None:
        check((c.fv_register_plugin if self.is_step else c.fv_register_decoder)(self.descriptor))

    def read(self, state: Pointer) -> dict[str, Any]:
        return {item.name: item.read(state) for item in self.properties}


@overload
def step(target: Target, /) -> Target: ...
@overload
def step(
    *,
    name: str | None = None,
    needs: Need | Iterable[Need] = (),
    makes: Literal["objects"] | None = None,
    events: str | Iterable[str] | None = None,
    hides: bool = False,
    keeps_image: bool = False,
) -> Callable[[Target], Target]: ...
def step(
    target: Any = None,
    /,
    *,
    name: str | None = None,
    needs: Need | Iterable[Need] = (),
    makes: Literal["objects"] | None = None,
    events: str | Iterable[str] | None = None,
    hides: bool = False,
    keeps_image: bool = False,
) -> Any:
    """Makes a step of a function that takes a Frame, or of a class whose `__call__` does.

    Its other parameters, or those of `__init__`, are its properties. Each stream has an instance of
    the class, on a thread of its own, whose `close()` is called as the stream ends.

    name: in pipelines; by default its own, in lower case. It replaces any earlier one of that name.
    needs: what earlier steps must make, so that a pipeline without it is refused.
    makes: "objects", if it adds any or gives them new labels. It then counts as a detector.
    events: the types of all the events that it raises, so that a misspelt `when` is refused.
    keeps_image: true if it never sets `current_image`, so that a later recorder need not encode.
    """
    wanted = _listed(needs)
    if unknown := [word for word in wanted if word not in _NEEDS]:
        raise InvalidError(f"a step cannot need {unknown[0]!r}; choose from {', '.join(_NEEDS)}")
    if makes not in (None, "objects"):
        raise InvalidError(f"`makes` cannot be {makes!r}; give 'objects', or leave it out")
    fields = {
        "needs": sum(getattr(c, f"FV_{word.upper()}") for word in set(wanted)),
        "makes": c.FV_EVENTS | (c.FV_OBJECTS if makes else 0),
        "flags": c.FV_REPLACES_SOURCE if hides else c.FV_KEEPS_IMAGE if keeps_image else 0,
        "events": None if events is None else _listed(events),
    }
    return _decorate(target, lambda given: Definition(given, name, "fv_plugin", **fields))


@overload
def decoder(target: Target, /) -> Target: ...
@overload
def decoder(*, name: str | None = None, nms: bool = True) -> Callable[[Target], Target]: ...
def decoder(target: Any = None, /, *, name: str | None = None, nms: bool = True) -> Any:
    """Makes a decoder, for a card to name, of a function from an Inference to Detections.

    Boxes are in the pixels of the model's input. Its other parameters are properties, which are set
    beside `decoder`. Several streams may call it at once.

    nms: false if the model gives each object once, so that overlapping boxes all stay.
    """
    return _decorate(target, lambda given: Definition(given, name, "fv_decoder", distinct=not nms))


def definition_of(value: object) -> Definition | None:
    """Not that of a base class, nor of a function that this one wraps."""
    found = (
        vars(value).get("_fovea") if inspect.isfunction(value) or inspect.isclass(value) else None
    )
    return found if isinstance(found, Definition) and found.target is value else None


def name_definitions(value: Any) -> Any:
    """A pipeline's content, with each step or decoder in it registered and replaced by its name."""
    if found := definition_of(value):
        found.register()
        return found.name
    if isinstance(value, dict):
        return {name_definitions(key): name_definitions(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [name_definitions(item) for item in value]
    if inspect.isfunction(value) or inspect.isclass(value):
        raise TypeError(f"{value.__name__} is not a step; decorate it with @fovea.step")
    return value


def _decorate(target: Any, define: Callable[[Any], Definition]) -> Any:
    if target is None:
        return lambda given: _decorate(given, define)
    if not (inspect.isfunction(target) or inspect.isclass(target)):
        raise TypeError(f"decorate a function or a class, not {target!r}; give options by name")
    definition = define(target)
    target._fovea = definition  # type: ignore[union-attr]
    if target.__module__ not in private_modules:
        definition.register()
    return target


def _listed(words: str | Iterable[str]) -> list[str]:
    return [words] if isinstance(words, str) else list(words)


def _parameters(target: Any, is_step: bool) -> list[inspect.Parameter]:
    """Those that are properties."""
    is_class, first = inspect.isclass(target), "frame" if is_step else "inference"
    if is_class and not is_step:
        raise TypeError(f"a decoder is a function, and {target.__name__} is a class")
    if is_class and not any("__call__" in vars(base) for base in target.__mro__):
        raise TypeError(f"{target.__name__} needs a method __call__(self, frame)")
    called = target.__call__ if is_class else target
    if inspect.iscoroutinefunction(called) or inspect.isgeneratorfunction(called):
        raise TypeError(f"{target.__name__} must be a plain function, with no async or yield")
    parameters = list(inspect.signature(target).parameters.values())
    if not (is_class or parameters):
        raise TypeError(f"{target.__name__} needs a first parameter, for the {first}")
    return parameters if is_class else parameters[1:]


def _file_of(target: Any) -> bytes | None:
    code = getattr(
        inspect.unwrap(target.__call__ if isinstance(target, type) else target), "__code__", None
    )
    return encode(code.co_filename) if code else None
