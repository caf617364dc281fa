"""mxVision's StreamManagerApi, for scripts that were written for it.

from fovea.mxvision import MxDataInput, StreamManagerApi
"""

from __future__ import annotations

import functools
import itertools
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Concatenate, ParamSpec

from ._errors import Error, InvalidError
from ._library import logger
from ._manager import Manager
from ._mxvision_stream import Data, MxDataOutput, Stream, error_output
from ._pipeline import Inputs, Pipeline

__all__ = ["MxDataInput", "MxDataOutput", "RoiBox", "RoiBoxVector", "StreamManagerApi"]

Text = bytes | str
_Arguments = ParamSpec("_Arguments")


@dataclass
class RoiBox:
    x0: float = 0
    y0: float = 0
    x1: float = 0
    y1: float = 0


class RoiBoxVector(list[RoiBox]):
    def push_back(self, box: RoiBox) -> None:
        self.append(box)

    def size(self) -> int:
        return len(self)


@dataclass
class MxDataInput:
    data: Data = b""  # a picture's file, an array, or a list of arrays
    roiBoxs: Sequence[RoiBox] = field(default_factory=RoiBoxVector)
    fragmentId: int = 0
    customParam: Text = b""


def _returns_code(
    method: Callable[Concatenate[StreamManagerApi, _Arguments], None],
) -> Callable[Concatenate[StreamManagerApi, _Arguments], int]:
    """mxVision's calls give a code and log the cause. Negative, since scripts test `< 0` too."""

    @functools.wraps(method)
    def call(self: StreamManagerApi, /, *given: _Arguments.args, **named: _Arguments.kwargs) -> int:
        try:
            method(self, *given, **named)
        except Error as error:
            logger.error("%s", error)
            return -1
        return 0

    return call


class StreamManagerApi:
    """Runs mxVision's files, and those that `fovea import` made of them. Safe from any thread."""

    def __init__(
        self, *, models: Inputs = None, aipp_files: Inputs = None, device: str | None = None
    ) -> None:
        """The arguments are what `--model`, `--aipp` and `--device` take."""
        self._options: dict[str, Any] = dict(models=models, aipp_files=aipp_files, device=device)
        self._manager = Manager()
        self._streams: dict[str, Stream] = {}
        self._ids = itertools.count()

    def InitManager(self, argStrings: object = None) -> int:
        """There is nothing to set up."""
        return 0

    @_returns_code
    def CreateMultipleStreams(self, streamsConfig: Text) -> None:
        """Starts the streams of a file's text: all of them, or none."""
        self._create(Pipeline(os.fsdecode(streamsConfig) + "\n", **self._options))

    @_returns_code
    def CreateMultipleStreamsFromFile(self, streamsFilePath: Text | os.PathLike[str]) -> None:
        self._create(Pipeline(Path(os.fsdecode(streamsFilePath)), **self._options))

    @_returns_code
    def StopStream(self, streamName: Text) -> None:
        self._stream(streamName).close()
        self._streams.pop(os.fsdecode(streamName), None)

    @_returns_code
    def DestroyAllStreams(self) -> None:
        streams, self._streams = self._streams, {}
        for stream in streams.values():
            stream.close()

    @_returns_code
    def SendData(
        self, streamName: Text, inPluginId: int | Text, dataInput: MxDataInput | Data
    ) -> None:
        """A frame starts once each appsrc that it is made of has been sent something."""
        self._send(streamName, inPluginId, dataInput, None)

    def GetResult(self, streamName: Text, outPluginId: int, msTimeOut: int = 3000) -> MxDataOutput:
        try:
            return self._stream(streamName).receive(outPluginId, msTimeOut / 1000)
        except Error as error:
            return error_output(error)

    def SendDataWithUniqueId(
        self, streamName: Text, inPluginId: int | Text, dataInput: MxDataInput | Data
    ) -> int:
        """The id, or -1."""
        unique_id = next(self._ids)
        try:
            self._send(streamName, inPluginId, dataInput, unique_id)
        except Error as error:
            logger.error("%s", error)
            return -1
        return unique_id

    def GetResultWithUniqueId(
        self, streamName: Text, uniqueId: int, timeOutInMs: int = 3000
    ) -> MxDataOutput:
        """After a timeout, it may be asked for again."""
        try:
            return self._stream(streamName).collect(uniqueId, timeOutInMs / 1000)
        except Error as error:
            return error_output(error)

    def SendProtobuf(self, *_arguments: object) -> int:
        raise NotImplementedError("pass NumPy arrays to SendData instead")

    def GetProtobuf(self, *_arguments: object) -> object:
        raise NotImplementedError("read `tensors`, `objects` or `classes` of GetResult's output")

    def _create(self, pipeline: Pipeline) -> None:
        self._manager.add(pipeline)
        # A stream of several sources has a native one for each, called STREAM:SOURCE.
        parts: dict[str, list[str]] = {}
        for name in pipeline.streams:
            parts.setdefault(name.partition(":")[0], []).append(name)
        made = {name: Stream(self._manager, pipeline, names) for name, names in parts.items()}
        try:
            for stream in made.values():
                stream.start()
        except Error:
            for stream in made.values():
                stream.close()
            raise
        self._streams.update(made)

    def _stream(self, name: Text) -> Stream:
        stream = self._streams.get(os.fsdecode(name))
        if stream is None:
            raise InvalidError(
                f"there is no stream '{os.fsdecode(name)}'; there are {list(self._streams)}"
            )
        return stream

    def _send(
        self, name: Text, source: int | Text, sent: MxDataInput | Data, unique_id: int | None
    ) -> None:
        sent = sent if isinstance(sent, MxDataInput) else MxDataInput(sent)
        boxes = [(box.x0, box.y0, box.x1, box.y1) for box in sent.roiBoxs]
        port = source if isinstance(source, int) else os.fsdecode(source)
        self._stream(name).send(port, sent.data, boxes, unique_id)
