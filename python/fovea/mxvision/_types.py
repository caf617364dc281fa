"""The structs, vectors and codes of mxVision's StreamManagerApi, under its names."""

from __future__ import annotations

import copy
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any, TypeVar, Union

from .._errors import InvalidError
from .._numpy import NDArray
from .._records import Classification, Object

Text = bytes | str
Data = Union[bytes, bytearray, memoryview, "NDArray[Any]", Sequence["NDArray[Any]"]]
_Item = TypeVar("_Item")


class Code(IntEnum):
    FAILURE = 1001
    INTERNAL = 1002
    INVALID_PARAMETER = 1004
    TIMEOUT = 1011
    STREAM_EXISTS = 6001
    NO_STREAM = 6002
    CREATE_FAILED = 6004
    INVALID_CONFIG = 6005
    INVALID_LINK = 6006
    STREAM_TIMEOUT = 6010
    INVALID_ELEMENT = 6011


class Refusal(InvalidError):
    """A wrong argument for which mxVision has a code."""

    def __init__(self, code: Code, message: str) -> None:
        super().__init__(message)
        self.code = code


class _Vector(list[_Item]):
    """As C++'s, it holds copies, so a script may fill one struct again and again."""

    def push_back(self, item: _Item) -> None:
        super().append(copy.copy(item))

    append = push_back

    def pop_back(self) -> None:
        self.pop()

    def size(self) -> int:
        return len(self)

    def empty(self) -> bool:
        return not self

    def front(self) -> _Item:
        return self[0]

    def back(self) -> _Item:
        return self[-1]


class StringVector(_Vector[Text]):
    pass


@dataclass
class RoiBox:
    x0: float = 0
    y0: float = 0
    x1: float = 0
    y1: float = 0


class RoiBoxVector(_Vector[RoiBox]):
    pass


@dataclass
class MxDataInput:
    data: Data = b""  # a picture's file, a model's input, an array, or a list of arrays
    roiBoxs: Sequence[RoiBox] = field(default_factory=RoiBoxVector)
    fragmentId: int = 0
    customParam: Text = b""


@dataclass
class MxDataInputExt(MxDataInput):
    mxpiFrameInfo: bytes = b""
    mxpiVisionInfo: bytes = b""


@dataclass
class MxDataOutput:
    errorCode: int = 0
    data: bytes = b"{}"  # what reached the appsink, or the error's text
    # The same without protobuf, which mxVision lacks:
    tensors: list[NDArray[Any]] = field(default_factory=list)
    objects: list[Object] = field(default_factory=list)
    classes: list[Classification] = field(default_factory=list)

    @property
    def dataSize(self) -> int:
        return len(self.data)


@dataclass
class MxProtobufIn:
    key: Text = b""
    type: Text = b""  # such as b"MxTools.MxpiTensorPackageList"
    protobuf: bytes = b""


class InProtobufVector(_Vector[MxProtobufIn]):
    pass


@dataclass
class MxProtobufOut:
    errorCode: int = 0
    messageName: bytes = b""  # the key
    messageBuf: bytes = b""


class OutProtobufVector(_Vector[MxProtobufOut]):
    pass


@dataclass
class MxBufferInput:
    data: bytes = b""
    mxpiFrameInfo: bytes = b""
    mxpiVisionInfo: bytes = b""


@dataclass
class MxMetadataInput:
    dataSource: Text = b""
    dataType: Text = b""
    serializedMetadata: bytes = b""


class MetadataInputVector(_Vector[MxMetadataInput]):
    pass


@dataclass
class _Outcome:
    errorCode: int = 0
    errorMsg: bytes = b""


@dataclass
class MxBufferOutput(_Outcome):
    data: bytes = b""


@dataclass
class MxMetadataOutput(_Outcome):
    dataType: bytes = b""  # such as b"MxpiObjectList"
    serializedMetadata: bytes = b""


class MetadataOutputVector(_Vector[MxMetadataOutput]):
    pass


@dataclass
class MxBufferAndMetadataOutput(_Outcome):
    bufferOutput: MxBufferOutput = field(default_factory=MxBufferOutput)
    metadataVec: MetadataOutputVector = field(default_factory=MetadataOutputVector)
