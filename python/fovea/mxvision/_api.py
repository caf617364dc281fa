"""The class StreamManagerApi. Its calls give a code, and log the cause."""

from __future__ import annotations

import itertools
import math
import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, overload

from .._errors import Error, InvalidError, Timeout
from .._library import logger
from .._manager import Manager
from .._pipeline import Inputs, Pipeline
from ._inputs import Sent, from_data, from_messages
from ._stream import Stream
from ._types import (
    Code,
    Data,
    MetadataOutputVector,
    MxBufferAndMetadataOutput,
    MxBufferInput,
    MxBufferOutput,
    MxDataInput,
    MxDataOutput,
    MxMetadataInput,
    MxMetadataOutput,
    MxProtobufIn,
    MxProtobufOut,
    OutProtobufVector,
    Refusal,
    Text,
)


class StreamManagerApi:
    """Runs mxVision's files, and those that `fovea import` made of them. Safe from any thread.

    An element is given by its name, or by its index among the appsrcs or the appsinks.
    """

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

    def CreateMultipleStreams(self, streamsConfig: Text) -> int:
        """Starts the streams of a file's text: all of them, or none."""
        text = os.fsdecode(streamsConfig) + "\n"
        return self._call(lambda: self._create(text), Code.CREATE_FAILED)

    def CreateMultipleStreamsFromFile(self, streamsFilePath: Text | os.PathLike[str]) -> int:
        path = Path(os.fsdecode(streamsFilePath))
        return self._call(lambda: self._create(path), Code.CREATE_FAILED)

    def StopStream(self, streamName: Text) -> int:
        def stop() -> None:
            self._stream(streamName).close()
            self._streams.pop(os.fsdecode(streamName), None)

        return self._call(stop)

    def DestroyAllStreams(self) -> int:
        streams, self._streams = self._streams, {}
        for stream in streams.values():
            stream.close()
        return 0

    @overload
    def SendData(
        self, streamName: Text, inPluginId: int | Text, dataInput: MxDataInput | Data
    ) -> int: ...

    @overload
    def SendData(
        self,
        streamName: Text,
        inPluginId: int | Text,
        dataInput: Iterable[MxMetadataInput],
        databuffer: MxBufferInput,
    ) -> int: ...

    def SendData(
        self,
        streamName: Text,
        inPluginId: int | Text,
        dataInput: Any,
        databuffer: MxBufferInput | None = None,
    ) -> int:
        """A frame starts once each appsrc that it is made of has been sent something."""
        if databuffer is None:
            return self._call(lambda: self._send(streamName, inPluginId, _read(dataInput)))
        messages = [(item.dataType, item.serializedMetadata) for item in dataInput]
        return self._send_messages(streamName, inPluginId, messages, databuffer)

    def SendProtobuf(
        self, streamName: Text, inPluginId: int | Text, protobufVec: Iterable[MxProtobufIn]
    ) -> int:
        """Tensors feed the model's inputs in the order of the ports, and then of the vector."""
        messages = [(item.type, item.protobuf) for item in protobufVec]
        return self._send_messages(streamName, inPluginId, messages, MxBufferInput())

    @overload
    def GetResult(
        self, streamName: Text, outPluginId: int | Text, msTimeOut: float | None = None
    ) -> MxDataOutput: ...

    @overload
    def GetResult(
        self,
        streamName: Text,
        outPluginId: int | Text,
        dataSourceVec: Iterable[Text],
        /,
        msTimeOut: float | None = None,
    ) -> MxBufferAndMetadataOutput: ...

    def GetResult(
        self, streamName: Text, outPluginId: int | Text, *rest: Any, msTimeOut: float | None = None
    ) -> MxDataOutput | MxBufferAndMetadataOutput:
        """With no timeout given, a frame that was sent is waited for, however slow the model."""
        keys, rest = (rest[0], rest[1:]) if rest and isinstance(rest[0], Iterable) else (None, rest)
        sink, timeout = _element(outPluginId), _seconds(*rest or [msTimeOut])
        if keys is None:
            try:
                return self._stream(streamName).receive(sink, timeout).output
            except Error as error:
                return self._error_output(error, Code.INTERNAL)
        output, messages = self._receive_messages(streamName, sink, keys, timeout)
        if output.errorCode:
            return MxBufferAndMetadataOutput(output.errorCode, output.data)
        found = MetadataOutputVector(
            MxMetadataOutput(0, b"", message.DESCRIPTOR.name.encode(), message.SerializeToString())
            for message in messages.values()
        )
        return MxBufferAndMetadataOutput(0, b"", MxBufferOutput(data=output.data), found)

    def GetProtobuf(
        self, streamName: Text, outPluginId: int | Text, keyVec: Iterable[Text]
    ) -> OutProtobufVector:
        """A key with nothing under it is left out; on an error, none is.

        As in mxVision, it waits with no limit, but not at all before the stream's first send.
        """
        keys, stream = list(keyVec), self._streams.get(os.fsdecode(streamName))
        if stream and stream.awaits_first_send():
            logger.warning("GetProtobuf has nothing to wait for, since nothing has been sent")
            return OutProtobufVector()
        output, messages = self._receive_messages(streamName, _element(outPluginId), keys, math.inf)
        if output.errorCode:
            logger.error("%s", output.data.decode())
            return OutProtobufVector(
                MxProtobufOut(output.errorCode, os.fsencode(key)) for key in keys
            )
        return OutProtobufVector(
            MxProtobufOut(0, os.fsencode(key), message.SerializeToString())
            for key, message in messages.items()
        )

    def SendDataWithUniqueId(
        self, streamName: Text, inPluginId: int | Text, dataInput: MxDataInput | Data
    ) -> int:
        """The id, or -1."""
        unique_id = next(self._ids)
        failed = self._call(lambda: self._send(streamName, inPluginId, _read(dataInput), unique_id))
        return -1 if failed else unique_id

    def GetResultWithUniqueId(
        self, streamName: Text, uniqueId: int, timeOutInMs: float | None = None
    ) -> MxDataOutput:
        """After a timeout, it may be asked for again."""
        try:
            return self._stream(streamName).collect(uniqueId, _seconds(timeOutInMs))
        except Error as error:
            return self._error_output(error, Code.STREAM_TIMEOUT)

    def _call_code(self, error: Error, usual: Code) -> int:
        return int(error.code if isinstance(error, Refusal) else usual)

    def _result_code(self, error: Error, on_timeout: Code) -> int:
        usual = on_timeout if isinstance(error, Timeout) else Code.FAILURE
        return int(error.code if isinstance(error, Refusal) else usual)

    def _call(self, work: Callable[[], None], usual: Code = Code.FAILURE) -> int:
        try:
            work()
        except Error as error:
            logger.error("%s", error)
            return self._call_code(error, usual)
        return 0

    def _error_output(self, error: Error, on_timeout: Code) -> MxDataOutput:
        return MxDataOutput(
            self._result_code(error, on_timeout), str(error).encode(errors="replace")
        )

    def _create(self, source: str | Path) -> None:
        try:
            pipeline = Pipeline(source, **self._options)
        except InvalidError as error:
            raise Refusal(Code.INVALID_CONFIG, str(error)) from None
        # A stream of several sources has a native one for each, called STREAM:SOURCE.
        parts: dict[str, list[str]] = {}
        for name in pipeline.streams:
            parts.setdefault(name.partition(":")[0], []).append(name)
        if taken := sorted(parts.keys() & self._streams.keys()):
            raise Refusal(
                Code.STREAM_EXISTS, f"there is a stream '{taken[0]}' already; stop it first"
            )
        self._manager.add(pipeline)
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
            raise Refusal(
                Code.NO_STREAM,
                f"there is no stream '{os.fsdecode(name)}'; there are {list(self._streams)}",
            )
        return stream

    def _send(
        self, name: Text, source: int | Text, sent: Sent, unique_id: int | None = None
    ) -> None:
        self._stream(name).send(_element(source), sent, unique_id)

    def _send_messages(
        self,
        name: Text,
        source: int | Text,
        messages: list[tuple[Text, bytes]],
        buffer: MxBufferInput,
    ) -> int:
        def send() -> None:
            self._stream(name).uses_messages = True
            self._send(name, source, from_messages(messages, buffer.data, buffer.mxpiVisionInfo))

        return self._call(send)

    def _receive_messages(
        self, name: Text, sink: int | str, keys: Iterable[Text], timeout: float | None
    ) -> tuple[MxDataOutput, dict[str, Any]]:
        try:
            return self._stream(name).receive_messages(sink, [*map(os.fsdecode, keys)], timeout)
        except Error as error:
            return self._error_output(error, Code.FAILURE), {}


def _read(sent: MxDataInput | Data) -> Sent:
    sent = sent if isinstance(sent, MxDataInput) else MxDataInput(sent)
    return from_data(sent.data, sent.roiBoxs)


def _element(given: int | Text) -> int | str:
    return os.fsdecode(given) if isinstance(given, bytes | str) else given


def _seconds(milliseconds: float | None) -> float | None:
    return None if milliseconds is None else milliseconds / 1000
