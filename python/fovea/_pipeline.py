"""Reading and checking a pipeline, with Python's values as its params."""

import json
import os
import re
from collections.abc import Iterable, Mapping
from typing import Any

from ._errors import InvalidError
from ._library import Pointer, c, check, decode_path, encode, new, share_symbols, take, take_text
from ._steps import name_definitions

PathLike = str | os.PathLike[str]
# A bundled pipeline's name, a file's path, a file's text, or its content as a dict.
PipelineSource = PathLike | Mapping[str, Any]
Inputs = PathLike | Iterable[PathLike] | None
# This very list, as `input`, puts the step `input` in the place of the `decode` that reads it.
SENT = ["pictures"]


class Pipeline:
    """Checked streams, which any number of managers may run. Nothing is opened until then."""

    def __init__(
        self,
        source: PipelineSource,
        /,
        *,
        input: Inputs = None,
        device: str | None = None,
        settings: Mapping[str, object] | None = None,
        capture: bool = False,
        models: Inputs = None,
        aipp_files: Inputs = None,
        **params: object,
    ) -> None:
        """Raises InvalidError with every mistake.

        input: the param `input`; several values make a stream each.
        device: "auto", "cpu" or "cuda:N", instead of the file's choice.
        settings: what `--set` takes, such as {"boxes.iou": 0.6}, and so also a param whose name is
            one of these keywords.
        capture: every stream gives results, `output` step or not, and none prints them.
        models, aipp_files: for an mxVision file, what `--model` and `--aipp` take.
        """
        chosen = {**(settings or {}), **params}
        options = new(
            "fv_load_options",
            settings=[f"{name}={_spell(name, value)}" for name, value in chosen.items()],
            inputs=_listed(input),
            sent_input=input is SENT,
            device=None if device is None else encode(device),
            models=_listed(models) if models else None,
            aipp_files=_listed(aipp_files) if aipp_files else None,
        )
        try:
            self._handle = _load(source, options)
        except InvalidError as error:
            if "undefined symbol: fv_" not in str(error):
                raise
            share_symbols()
            self._handle = _load(source, options)
        if capture:
            check(c.fv_pipeline_capture_results(self._handle))
        self.streams: tuple[str, ...] = tuple(
            decode_path(c.fv_pipeline_stream_name(self._handle, index))
            for index in range(c.fv_pipeline_stream_count(self._handle))
        )

    def to_dot(self) -> str:
        """The graph in Graphviz's language."""
        return take_text(c.fv_pipeline_to_dot(self._handle))

    def __repr__(self) -> str:
        return f"<fovea.Pipeline streams={list(self.streams)}>"


def _load(source: PipelineSource, options: Pointer) -> Pointer:
    if isinstance(source, Mapping):
        source = to_yaml(source) + "\n"
    is_text = isinstance(source, str) and re.search(r"\n|(streams|factory)[\"']?\s*:", source)
    load = c.fv_pipeline_load_text if is_text else c.fv_pipeline_load_file
    return take(load, encode(source), options, release=c.fv_pipeline_unref)


def _listed(inputs: Inputs) -> list[PathLike]:
    if inputs is None:
        return []
    if isinstance(inputs, str | os.PathLike):
        return [inputs]
    pixels = isinstance(inputs, bytes) or hasattr(inputs, "ndim")
    if pixels or isinstance(inputs, Mapping) or not isinstance(inputs, Iterable):
        raise TypeError(
            f"`input` takes paths and URLs, not {type(inputs).__name__}; a camera is "
            "'/dev/video0', and pictures in memory go to run() or Manager.send()"
        )
    listed = list(inputs)
    if not listed:
        raise InvalidError("`input` is empty; give at least one path or URL")
    return listed


def _plain(value: object) -> object:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if hasattr(value, "tolist"):  # NumPy's arrays and numbers
        return value.tolist()
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, set | frozenset):
        return sorted(value)
    raise TypeError(f"a pipeline holds text, numbers, lists and maps, not {type(value).__name__}")


def to_yaml(value: object) -> str:
    return json.dumps(name_definitions(value), default=_plain, ensure_ascii=False)


def _spell(name: str, value: object) -> str:
    """A value as it would be typed after `--set name=`."""
    if value is None:
        return ""
    if isinstance(value, str | os.PathLike):
        return str(os.fspath(value))
    try:
        return to_yaml(value)
    except TypeError as error:
        raise TypeError(f"'{name}': {error}") from None
